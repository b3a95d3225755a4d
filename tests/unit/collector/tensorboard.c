#include <limits.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "events/events.h"
#include "rig.h"

#define TRAIN "/job/logs/tb/train/events.out.tfevents.1.host"

static const struct evaluation_metrics tensorboard = { .type = COLLECT_TENSORBOARD };

static void add(const char *path, int64_t step, const char *tag, float value)
{
    AUTO_BUF record = { 0 };
    rig_scalar(&record, step, tag, value);
    rig_append(path, record.data, record.length);
}

Test(tensorboard, a_record_is_a_folders_step_in_ffdls_shape)
{
    AUTO(rig) rig = rig_new(tensorboard);
    add(TRAIN, 1, "loss", 0.1f);
    add(TRAIN, 2, "loss", NAN);
    add(TRAIN, 1, "late", -INFINITY);
    add(TRAIN "2", 2, "other\tfile\xff", 1e-7f);
    add("/job/logs/learner-2/test/events.out.tfevents.1.host", 1, "loss", 16777216);
    add("/job/data/events.out.tfevents.1.host", 1, "data", 1);
    cr_assert_str_eq(rig_finish(rig), "test/learner-2@1 loss=16777216; train@1 loss=0.1 late=-Infinity; "
                                      "train@2 loss=NaN other file?=1e-07");
    json_t *record = json_array_get(rig->records, 1);
    cr_assert_str_eq(json_member_text(record, "run"), "tb/train");
    cr_assert_str_eq(json_print(rig->arena, json_object_get(record, "etimes")),
                     "{\"iteration\":{\"type\":\"INT\",\"value\":\"1\"},"
                     "\"timestamp\":{\"type\":\"STRING\",\"value\":\"2018-02-20T14:07:59.722Z\"},"
                     "\"wall_time\":{\"type\":\"FLOAT\",\"value\":\"1519135679.722\"}}");
}

Test(tensorboard, a_step_is_sent_once_it_is_quiet_and_one_that_looks_unfinished_waits_longer)
{
    AUTO(rig) rig = rig_new(tensorboard);
    add(TRAIN, 1, "a", 1);
    cr_assert_str_empty(rig_poll(rig, 0));
    add(TRAIN, 1, "b", 1);
    add(TRAIN, 2, "a", 2);
    cr_assert_str_empty(rig_poll(rig, 0.5));
    cr_assert_str_eq(rig_poll(rig, 1.5), "train@1 a=1 b=1");
    cr_assert_str_empty(rig_poll(rig, 9));
    add(TRAIN, 2, "b", 2);
    add(TRAIN, 3, "a", 3);
    cr_assert_str_empty(rig_poll(rig, 10));
    cr_assert_str_eq(rig_poll(rig, 11), "train@2 a=2 b=2");
    cr_assert_str_eq(rig_poll(rig, 20), "train@3 a=3");
}

Test(tensorboard, nothing_is_lost_of_a_tag_without_steps_or_of_a_step_with_very_many)
{
    AUTO(rig) rig = rig_new(tensorboard);
    AUTO_BUF file = { 0 };
    for (int i = 0; i < 5000; i++)
        rig_scalar(&file, i < 2500 ? 0 : 1, i < 2500 ? "loss" : arena_printf(rig->arena, "weight %d", i), 1);
    rig_append(TRAIN, file.data, file.length);
    rig_finish(rig);
    cr_assert_eq(json_array_size(rig->records), 2500 + 3);
    cr_assert_eq(json_object_size(json_object_get(json_array_get(rig->records, 2502), "values")), 500);
    cr_assert_eq(rig->notices.length, 0);
}

Test(tensorboard, a_file_that_grows_by_single_bytes_gives_each_point_once)
{
    AUTO(rig) rig = rig_new(tensorboard);
    AUTO_BUF file = { 0 };
    for (int step = 1; step <= 3; step++)
        rig_scalar(&file, step, "a", (float)step);
    for (size_t i = 0; i < file.length; i++) {
        rig_append(TRAIN, &file.data[i], 1);
        cr_assert_str_empty(rig_poll(rig, 0));
    }
    cr_assert_str_eq(rig_finish(rig), "train@1 a=1; train@2 a=2; train@3 a=3");
    cr_assert_eq(rig->notices.length, 0);
}

Test(tensorboard, damage_to_any_byte_costs_only_its_record)
{
    AUTO(rig) rig = rig_new(tensorboard);
    AUTO_BUF middle = { 0 };
    AUTO_BUF expected = { 0 };
    rig_scalar(&middle, 2, "a", 2);
    for (size_t i = 0; i < middle.length; i++) {
        const char *path = arena_printf(rig->arena, "/results/f%02zu/tfevents", i);
        add(path, 1, "a", 1);
        middle.data[i] ^= 0x10;
        rig_append(path, middle.data, middle.length);
        middle.data[i] ^= 0x10;
        rig_append(path, middle.data, middle.length / 2); /* and a writer that died */
        add(path, 3, "a", 3);
        buf_printf(&expected, "%sf%02zu@1 a=1; f%02zu@3 a=3", i > 0 ? "; " : "", i, i);
    }
    cr_assert_str_eq(rig_finish(rig), expected.data);
    rig_check_one_notice(rig, "/results/f00/tfevents is damaged");
}

static Board__Scalar *tensor_of(struct arena *arena, const char *tag, int dtype, const void *content, size_t count)
{
    Board__Scalar *scalar = ARENA_NEW(arena, Board__Scalar, 1);
    board__scalar__init(scalar);
    board__tensor__init(scalar->tensor = ARENA_NEW(arena, Board__Tensor, 1));
    scalar->tag = (char *)tag;
    scalar->tensor->has_dtype = scalar->tensor->has_content = true;
    scalar->tensor->dtype = dtype;
    scalar->tensor->content = (ProtobufCBinaryData){ count, (uint8_t *)content };
    return scalar;
}

Test(tensorboard, tensors_of_one_number_are_scalars_even_beside_a_large_image)
{
    AUTO(rig) rig = rig_new(tensorboard);
    struct arena *arena = rig->arena;
    Board__Scalar *values[] = {
        tensor_of(arena, "listed_half", 19, "", 0),
        tensor_of(arena, "listed_int8", 6, "", 0),
        tensor_of(arena, "vector", 1, (float[]){ 1, 2 }, 8),
        tensor_of(arena, "hparams", 1, "", 0),
        tensor_of(arena, "image", 7, arena_alloc(arena, 3, MIB), 3 * MIB),
        tensor_of(arena, "float", 1, &(float){ 0.1f }, 4),
        tensor_of(arena, "double", 2, &(double){ 1.0 / 3 }, 8),
        tensor_of(arena, "int16", 5, &(int16_t){ -300 }, 2),
        tensor_of(arena, "int64", 9, &(int64_t){ -(INT64_C(1) << 40) }, 8),
        tensor_of(arena, "uint32", 22, &(uint32_t){ UINT32_MAX }, 4),
        tensor_of(arena, "bool", 10, "\1", 1),
        tensor_of(arena, "bfloat16", 14, "\x20\xc0", 2),
        tensor_of(arena, "half_infinity", 19, "\x00\x7c", 2),
        tensor_of(arena, "half_tiny", 19, "\x00\x01", 2),
        tensor_of(arena, "e4m3_top", 25, "\x7e", 1),
        tensor_of(arena, "e4m3_nan", 25, "\x7f", 1),
        tensor_of(arena, "complex", 8, "12345678", 8),
        tensor_of(arena, "unknown", -1, "1", 1),
    };
    values[0]->tensor->n_halves = values[1]->tensor->n_ints = 1;
    values[0]->tensor->halves = &(int32_t){ 0xc100 };
    values[1]->tensor->ints = &(int32_t){ -7 };
    Board__Tensor__Shape__Dim two = BOARD__TENSOR__SHAPE__DIM__INIT;
    Board__Tensor__Shape shape = BOARD__TENSOR__SHAPE__INIT;
    two.has_size = shape.n_dim = 1;
    two.size = 2;
    shape.dim = (Board__Tensor__Shape__Dim *[]){ &two };
    values[2]->tensor->shape = &shape;
    Board__Metadata__Plugin plugin = BOARD__METADATA__PLUGIN__INIT;
    Board__Metadata metadata = BOARD__METADATA__INIT;
    plugin.name = "hparams";
    metadata.plugin = &plugin;
    values[3]->metadata = &metadata;
    AUTO_BUF file = { 0 };
    rig_event(&file, 5, values, COUNT(values));
    rig_append(TRAIN, file.data, file.length);
    cr_assert_str_eq(rig_finish(rig),
                     "train@5 listed_half=-2.5 listed_int8=-7 float=0.1 double=0.3333333333333333 int16=-300 "
                     "int64=-1099511627776 uint32=4294967295 bool=1 bfloat16=-2.5 half_infinity=Infinity "
                     "half_tiny=1.5258789e-05 e4m3_top=448 e4m3_nan=NaN");
}

Test(tensorboard, with_no_setting_only_the_cores_new_charts_are_read_and_a_copy_adds_nothing)
{
    AUTO(arena) arena = arena_new();
    AUTO(events) old = NULL;
    AUTO(events) new = NULL;
    CHECK_OK(events_open(arena_printf(arena, "%s/job/model-code/old", test_folder()), 1, &old));
    CHECK_OK(events_add(old, 1, "train/loss", 9));
    AUTO(rig) rig = rig_new((struct evaluation_metrics){ 0 });
    add(TRAIN, 1, "foreign", 1);
    const char *folder = arena_printf(arena, "%s/job/model-code/new", test_folder());
    CHECK_OK(events_open(folder, 1, &new));
    CHECK_OK(events_add(new, 1, "train/loss", 2));
    CHECK_OK(events_add(new, 1, "train/accuracy", 0.5));
    CHECK_OK(events_add(new, 1, "test/loss", 3));
    cr_assert_str_empty(rig_poll(rig, 0));
    cr_assert_str_eq(rig_poll(rig, 1), "train@1 loss=2 accuracy=0.5; test@1 loss=3");
    CHECK_OK(events_add(new, 2, "train/loss", 1));
    cr_assert_eq(rename(folder, arena_printf(arena, "%s/results", test_folder())), 0);
    cr_assert_str_eq(rig_finish(rig), "train@2 loss=1");
}

Test(tensorboard, in_a_shared_folder_only_this_hosts_files_are_read)
{
    char host[HOST_NAME_MAX + 1] = "";
    cr_assert_eq(gethostname(host, sizeof host - 1), 0);
    AUTO(rig) rig = rig_of_host(tensorboard, host);
    AUTO(events) events = NULL;
    CHECK_OK(events_open(arena_printf(rig->arena, "%s/results", test_folder()), 1, &events));
    CHECK_OK(events_add(events, 1, "train/loss", 2));
    add("/results/tfevents", 1, "foreign", 1);
    cr_assert_str_eq(rig_finish(rig), "train@1 loss=2");
}

Test(tensorboard, links_that_lead_out_and_fifos_are_left_alone)
{
    AUTO(rig) rig = rig_new(tensorboard);
    add("/job/data/secret", 1, "secret", 1);
    add(TRAIN, 1, "a", 1);
    cr_assert_eq(chdir(arena_printf(rig->arena, "%s/job/logs", test_folder())), 0);
    cr_assert_eq(symlink(arena_printf(rig->arena, "%s/job/data/secret", test_folder()), "link.tfevents"), 0);
    cr_assert_eq(symlink(".", "loop"), 0);
    cr_assert_eq(mkfifo("fifo.tfevents", 0644), 0);
    cr_assert_str_eq(rig_finish(rig), "train@1 a=1");
}
