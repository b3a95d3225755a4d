#include "dataset/dataset.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "dataset/idx.h"

enum { CHUNK_BYTES = 256 * 1024 };

static struct err *open_file(const char *folder, const char *name, struct idx **idx)
{
    AUTO(arena) scratch = arena_new();
    const char *path = name[0] == '/' ? name : arena_printf(scratch, "%s/%s", folder, name);
    const char *other = text_ends_with(path, ".gz") ? arena_copy(scratch, path, strlen(path) - strlen(".gz"))
                                                    : arena_printf(scratch, "%s.gz", path);
    AUTO(err) err = idx_open(access(path, F_OK) != 0 && access(other, F_OK) == 0 ? other : path, idx);
    if (err_is(err, ERR_NOT_FOUND))
        return err_new(ERR_NOT_FOUND,
                       "there is no file %s, gzipped or not; check its name in the model file, and the "
                       "data folder (--data, or else $DATA_DIR)",
                       path);
    return TAKE(err);
}

static struct err *find_sample_shape(struct dataset *dataset)
{
    const struct shape *images = idx_shape(dataset->images);
    const char *path = idx_path(dataset->images);
    if (images->rank == 1)
        return err_new(ERR_INVALID, "%s holds one number for each sample, as labels do; are images and labels swapped?",
                       path);
    dataset->samples = images->dims[0];
    dataset->sample = shape_item(images);
    if (dataset->sample.rank == 2)
        dataset->sample.dims[dataset->sample.rank++] = 1;
    if (dataset->samples > DATASET_SAMPLES_MAX)
        return err_new(ERR_INVALID, "%s holds more than the limit of %d samples", path, DATASET_SAMPLES_MAX);
    if (shape_count(&dataset->sample) > DATASET_SAMPLE_BYTES_MAX)
        return err_new(ERR_INVALID, "%s: a sample has more than the limit of %d values; use smaller images", path,
                       DATASET_SAMPLE_BYTES_MAX);
    return NULL;
}

static struct err *check_labels_shape(const struct dataset *dataset)
{
    const struct shape *labels = idx_shape(dataset->labels);
    if (shape_count(labels) != labels->dims[0])
        return err_new(ERR_INVALID, "%s holds several numbers for each sample; a label is one class number, from 0",
                       idx_path(dataset->labels));
    if (labels->dims[0] != dataset->samples)
        return err_new(ERR_INVALID,
                       "%s holds %" PRId64 " labels, but %s holds %" PRId64 " images; name files that "
                       "belong together",
                       idx_path(dataset->labels), labels->dims[0], idx_path(dataset->images), dataset->samples);
    return NULL;
}

struct err *dataset_open(const char *folder, const struct dataset_files *files, struct dataset **out)
{
    AUTO(dataset) dataset = memory_new(sizeof *dataset);
    TRY(open_file(folder, files->images, &dataset->images));
    TRY(open_file(folder, files->labels, &dataset->labels));
    TRY(find_sample_shape(dataset));
    TRY(check_labels_shape(dataset));
    *out = TAKE(dataset);
    return NULL;
}

void dataset_free(struct dataset *dataset)
{
    idx_cleanup(&dataset->images);
    idx_cleanup(&dataset->labels);
    free(dataset);
}

struct err *dataset_check_alike(const struct dataset *train, const struct dataset *test)
{
    if (shape_equal(&train->sample, &test->sample))
        return NULL;
    AUTO(arena) scratch = arena_new();
    return err_new(ERR_INVALID, "the samples of %s are %s, but those of %s are %s; give them one shape",
                   idx_path(test->images), shape_text(scratch, &test->sample), idx_path(train->images),
                   shape_text(scratch, &train->sample));
}

static struct err *check_labels(const struct idx *idx, int64_t first, const uint8_t *labels, int64_t count,
                                int64_t classes)
{
    for (int64_t i = 0; i < count; i++)
        if (labels[i] >= classes)
            return err_new(ERR_INVALID,
                           "%s: sample %" PRId64 " has the label %d, but the model scores only classes 0 to "
                           "%" PRId64 "; give its last dense layer a unit for each class",
                           idx_path(idx), first + i + 1, labels[i], classes - 1);
    return NULL;
}

static struct err *load_table(struct idx *idx, enum dataset_table table, int64_t classes, dataset_sink *sink,
                              void *context)
{
    AUTO_FREE uint8_t *chunk = memory_new(CHUNK_BYTES);
    for (int64_t done = 0, total = shape_count(idx_shape(idx)); done < total; done += CHUNK_BYTES) {
        int64_t count = MIN(total - done, CHUNK_BYTES);
        TRY(idx_read(idx, chunk, count));
        if (table == DATASET_LABELS)
            TRY(check_labels(idx, done, chunk, count, classes));
        TRY(sink(context, table, done, chunk, count));
    }
    return NULL;
}

struct err *dataset_load(struct dataset *dataset, int64_t classes, dataset_sink *sink, void *context)
{
    TRY(load_table(dataset->labels, DATASET_LABELS, classes, sink, context));
    return load_table(dataset->images, DATASET_IMAGES, classes, sink, context);
}
