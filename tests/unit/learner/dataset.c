#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buf.h"
#include "base/file.h"
#include "nets.h"

struct loaded {
    struct buf tables[2];
    struct shape sample;
};

static struct err *keep(void *context, enum dataset_table table, size_t offset, const uint8_t *bytes, size_t count)
{
    struct buf *buf = &((struct loaded *)context)->tables[table];
    cr_assert_eq(offset, buf->length);
    buf_append(buf, bytes, count);
    return NULL;
}

static struct err *discard(void *context, enum dataset_table table, size_t offset, const uint8_t *bytes, size_t count)
{
    (void)context, (void)table, (void)offset, (void)bytes, (void)count;
    return NULL;
}

static struct err *load(const char *images, const char *labels, int64_t classes, struct loaded *loaded)
{
    AUTO(dataset) dataset = NULL;
    TRY(dataset_open(test_folder(), &(struct dataset_files){ images, labels }, &dataset));
    if (loaded)
        loaded->sample = dataset->sample;
    return dataset_load(dataset, classes, loaded ? keep : discard, loaded);
}

static struct buf contents(const char *path)
{
    struct buf bytes = { 0 };
    CHECK_OK(file_read(path, MIB, &bytes));
    return bytes;
}

/* Replaces the file with PATH.gz. */
static const char *compress_file(struct arena *arena, const char *path)
{
    AUTO_BUF bytes = contents(path);
    const char *zipped = arena_printf(arena, "%s.gz", path);
    gzFile file = gzopen(zipped, "wb1");
    cr_assert(gzwrite(file, bytes.data, bytes.length) > 0 && gzclose(file) == Z_OK && unlink(path) == 0);
    return zipped;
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
        struct loaded loaded = { 0 };
        CHECK_OK(load(round % 2 ? "xs.gz" : "xs", "ys", 3, &loaded));
        AUTO_BUF images = loaded.tables[DATASET_IMAGES];
        AUTO_BUF labels = loaded.tables[DATASET_LABELS];
        cr_assert(shape_equal(&loaded.sample, &SHAPE(30, 25, 1)) && labels.length == 400);
        cr_assert(images.length == file.length - 16 && memcmp(images.data, file.data + 16, images.length) == 0);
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
            CHECK_ERR(load("xs", "ys", 2, NULL), ERR_INVALID, "/xs is cut off");
        }
    }
    cr_assert_eq(truncate(write_idx(arena, "xs", SHAPE(3, 2, 2), 256), 16 + 9), 0);
    CHECK_ERR(load("xs", "ys", 2, NULL), ERR_INVALID, "cut off after 2 of its 3 samples");
}

Test(dataset, a_wrong_checksum_is_refused)
{
    AUTO(arena) arena = arena_new();
    write_idx(arena, "ys", SHAPE(3), 2);
    AUTO_BUF file = contents(compress_file(arena, write_idx(arena, "whole", SHAPE(3, 2, 2), 256)));
    file.data[file.length - 6] ^= 1;
    test_file(arena, "xs", file.data, file.length);
    CHECK_ERR(load("xs", "ys", 2, NULL), ERR_INVALID, "/xs: the gzip data is damaged");
}

#define BYTES(text) text, sizeof(text) - 1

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
        CHECK_ERR(load("xs", "ys", 2, NULL), ERR_INVALID, cases[i].message);
    }
}

Test(dataset, files_that_do_not_belong_together_are_refused)
{
    AUTO(arena) arena = arena_new();
    write_idx(arena, "xs", SHAPE(3, 2, 2), 256);
    write_idx(arena, "wide", SHAPE(3, 2, 5), 256);
    write_idx(arena, "four", SHAPE(4), 2);
    test_file(arena, "ys", BYTES("\0\0\x08\1\0\0\0\3\1\7\0"));
    CHECK_ERR(load("xs", "absent", 8, NULL), ERR_NOT_FOUND, "/absent, gzipped or not; check its name");
    CHECK_ERR(load("ys", "xs", 8, NULL), ERR_INVALID, "are images and labels swapped?");
    CHECK_ERR(load("xs", "xs", 8, NULL), ERR_INVALID, "a label is one class number");
    CHECK_ERR(load("xs", "four", 8, NULL), ERR_INVALID, "holds 4 labels, but");
    CHECK_ERR(load("xs", "ys", 7, NULL), ERR_INVALID,
              "sample 2 has the label 7, but the model scores only classes 0 to 6");
    CHECK_OK(load("xs", "ys", 8, NULL));

    AUTO(dataset) train = NULL;
    AUTO(dataset) test = NULL;
    CHECK_OK(dataset_open(test_folder(), &(struct dataset_files){ "xs", "ys" }, &train));
    CHECK_OK(dataset_open(test_folder(), &(struct dataset_files){ "wide", "ys" }, &test));
    CHECK_ERR(dataset_check_alike(train, test), ERR_INVALID, "/wide are 2x5x1, but those of");
}
