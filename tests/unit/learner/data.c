#include "data.h"

#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

const char *compress_file(struct arena *arena, const char *path)
{
    AUTO_BUF bytes = { 0 };
    CHECK_OK(file_read(path, MIB, &bytes));
    const char *zipped = arena_printf(arena, "%s.gz", path);
    gzFile file = gzopen(zipped, "wb1");
    cr_assert(gzwrite(file, bytes.data, bytes.length) > 0 && gzclose(file) == Z_OK && unlink(path) == 0);
    return zipped;
}

struct err *open_data(struct arena *arena, const char *data, enum labels_wanted wanted, const char *schema,
                      struct dataset **dataset)
{
    const char *text = arena_printf(arena, "data: %s", data);
    const struct yml *root;
    struct data_spec *spec = ARENA_NEW(arena, struct data_spec, 1);
    TRY(yml_parse(arena, "model.yml", text, strlen(text), &root));
    TRY(data_spec_read(arena, root, spec));
    spec->wanted = wanted;
    return dataset_open(spec, &(struct dataset_options){ .folder = test_folder(), .schema = schema }, dataset);
}

struct err *load_samples(struct arena *arena, const struct samples *samples, struct loaded *loaded)
{
    *loaded = (struct loaded){
        .count = samples->count,
        .n_fields = samples->n_fields,
        .data = samples_new_buffers(arena, samples, samples->count),
        .schema = schema_print(arena, samples->schema),
    };
    for (size_t i = 0; i < samples->n_fields; i++) {
        loaded->fields[i] = samples->schema->fields[i];
        loaded->fields[i].name = NULL;
    }
    return samples_read(samples, 0, samples->count, loaded->data);
}

struct err *load_data(struct arena *arena, const char *data, enum labels_wanted wanted, struct loaded *parts)
{
    AUTO(dataset) dataset = NULL;
    TRY(open_data(arena, data, wanted, NULL, &dataset));
    TRY(load_samples(arena, &dataset->parts[PART_TRAIN], &parts[PART_TRAIN]));
    return load_samples(arena, &dataset->parts[PART_TEST], &parts[PART_TEST]);
}

struct err *load_unlabelled(struct arena *arena, const char *schema, const char *const *names, struct loaded *loaded)
{
    const char *paths[SCHEMA_FIELDS_MAX] = { 0 };
    for (size_t i = 0; names[i]; i++)
        paths[i] = arena_printf(arena, "%s/%s", test_folder(), names[i]);
    AUTO(dataset) dataset = NULL;
    TRY(dataset_open_unlabelled(schema, paths, &dataset));
    return load_samples(arena, &dataset->parts[PART_TEST], loaded);
}

bool loaded_alike(const struct loaded *a, const struct loaded *b, size_t n_fields)
{
    bool alike = a->count == b->count;
    for (size_t i = 0; alike && i < n_fields; i++)
        alike = shape_equal(&a->fields[i].shape, &b->fields[i].shape) && a->fields[i].kind == b->fields[i].kind &&
                memcmp(a->data[i], b->data[i], a->count * field_bytes(&a->fields[i])) == 0;
    return alike;
}

const char *loaded_text(struct arena *arena, const struct loaded *loaded, size_t field)
{
    AUTO_BUF text = { 0 };
    const void *data = loaded->data[field];
    enum field_kind kind = loaded->fields[field].kind;
    for (int64_t i = 0, each = shape_count(&loaded->fields[field].shape); i < loaded->count * each; i++) {
        double value = kind == FIELD_PIXELS ? (double)((const uint8_t *)data)[i]
                       : kind == FIELD_IDS  ? (double)((const int32_t *)data)[i]
                                            : ((const float *)data)[i];
        buf_printf(&text, "%s%.5g", i == 0 ? "" : i % each ? " " : "|", value);
    }
    return arena_strdup(arena, buf_text(&text));
}
