#include <stdio.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/file.h"
#include "data.h"
#include "nets.h"

/* Trains on `images` and tests on `test`, for a model that scores `classes`. */
static struct err *load_both(struct arena *arena, const char *images, const char *labels, const char *test,
                             int64_t classes, struct loaded *loaded)
{
    const char *data = arena_printf(arena, "{train: {images: %s, labels: %s}, test: {images: %s, labels: %s}}", images,
                                    labels, test, labels);
    AUTO(dataset) dataset = NULL;
    TRY(open_data(arena, data, LABELS_CLASSES, NULL, &dataset));
    TRY(dataset_check_classes(&dataset->parts[PART_TRAIN], classes));
    return load_samples(arena, &dataset->parts[PART_TRAIN], loaded);
}

static struct err *load(const char *images, const char *labels, int64_t classes)
{
    AUTO(arena) arena = arena_new();
    return load_both(arena, images, labels, images, classes, &(struct loaded){ 0 });
}

static struct buf contents(const char *path)
{
    struct buf bytes = { 0 };
    CHECK_OK(file_read(path, MIB, &bytes));
    return bytes;
}

Test(dataset, gives_the_same_bytes_gzipped_or_not_under_either_name)
{
    AUTO(arena) arena = arena_new();
    const char *path = write_idx(arena, "xs", SHAPE(400, 30, 25), 256);
    write_idx(arena, "ys", SHAPE(400), 3);
    AUTO_BUF file = contents(path);
    for (int round = 0; round < 4; round++) {
        if (round == 2)
            compress_file(arena, path);
        struct loaded loaded;
        CHECK_OK(load_both(arena, round % 2 ? "xs.gz" : "xs", "ys", "xs", 3, &loaded));
        cr_assert(shape_equal(&loaded.fields[0].shape, &SHAPE(30, 25, 1)) && loaded.count == 400);
        cr_assert_arr_eq(loaded.data[0], file.data + 16, file.length - 16);
    }
}

Test(dataset, a_file_cut_off_anywhere_is_refused)
{
    AUTO(arena) arena = arena_new();
    const char *path = write_idx(arena, "whole", SHAPE(3, 2, 2), 256);
    write_idx(arena, "ys", SHAPE(3), 2);
    for (int zipped = 0; zipped < 2; zipped++) {
        AUTO_BUF file = contents(zipped ? compress_file(arena, path) : path);
        for (size_t length = 0; length < file.length; length++) {
            test_file(arena, "xs", file.data, length);
            CHECK_ERR(load("xs", "ys", 2), ERR_INVALID, "/xs is cut off");
        }
    }
    cr_assert_eq(truncate(write_idx(arena, "xs", SHAPE(3, 2, 2), 256), 16 + 9), 0);
    CHECK_ERR(load("xs", "ys", 2), ERR_INVALID, "cut off after 2 of its 3 samples");
}

Test(dataset, a_wrong_checksum_is_refused)
{
    AUTO(arena) arena = arena_new();
    write_idx(arena, "ys", SHAPE(3), 2);
    AUTO_BUF file = contents(compress_file(arena, write_idx(arena, "whole", SHAPE(3, 2, 2), 256)));
    file.data[file.length - 6] ^= 1;
    test_file(arena, "xs", file.data, file.length);
    CHECK_ERR(load("xs", "ys", 2), ERR_INVALID, "/xs: the gzip data is damaged");
}

Test(dataset, a_wrong_header_is_refused_with_its_cause)
{
    static const struct {
        const char *bytes;
        size_t count;
        const char *message;
    } cases[] = {
        { BYTES("<html>Not found"), "is not an idx file: it starts with 3c 68 74 6d" },
        { BYTES("\0\0\x0d\2\0\0\0\1\0\0\0\1...."), "holds numbers of type 0x0d; save them as unsigned bytes" },
        { BYTES("\0\0\x08\2\0\0\0\0\0\0\0\1"), "holds nothing" },
        { BYTES("\0\0\x08\3\x60\xea\0\0\x1c\0\0\0\x1c\0\0\0"), "sizes must be big-endian" },
        { BYTES("\0\0\x08\2\xff\0\0\0\0\0\0\1"), "more than the limit of 2147483647 samples" },
        { BYTES("\0\0\x08\2\0\0\0\1\x10\0\0\0"), "a sample has more than the limit" },
        { BYTES("\0\0\x08\2\0\0\0\1\0\0\0\2abc"), "goes on after the 1 samples that its header announces" },
    };
    AUTO(arena) arena = arena_new();
    write_idx(arena, "ys", SHAPE(1), 2);
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_file(arena, "xs", cases[i].bytes, cases[i].count);
        CHECK_ERR(load("xs", "ys", 2), ERR_INVALID, cases[i].message);
    }
}

Test(dataset, files_that_do_not_belong_together_are_refused)
{
    AUTO(arena) arena = arena_new();
    write_idx(arena, "xs", SHAPE(3, 2, 2), 256);
    write_idx(arena, "wide", SHAPE(3, 2, 5), 256);
    write_idx(arena, "four", SHAPE(4), 2);
    test_file(arena, "ys", BYTES("\0\0\x08\1\0\0\0\3\1\7\0"));
    CHECK_ERR(load("xs", "absent", 8), ERR_NOT_FOUND, "/absent, gzipped or not; check its name");
    CHECK_ERR(load("ys", "xs", 8), ERR_INVALID, "are images and labels swapped?");
    CHECK_ERR(load("xs", "xs", 8), ERR_INVALID, "a label is one class number");
    CHECK_ERR(load("xs", "four", 8), ERR_INVALID, "holds 4 labels, but");
    CHECK_ERR(load("xs", "ys", 7), ERR_INVALID, "sample 2 has the label 7, but the model scores only classes 0 to 6");
    CHECK_OK(load("xs", "ys", 8));
    CHECK_ERR(load_both(arena, "xs", "ys", "wide", 8, &(struct loaded){ 0 }), ERR_INVALID,
              "/wide are 2x5x1, but those of");
}
