#include "dataset/idx.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

enum { IDX_UNSIGNED_BYTES = 0x08, IDX_RANK_MAX = 4, BUFFER_BYTES = 128 * 1024 };
#define IDX_BYTES_MAX (1024 * GIB)

struct idx {
    char *path;
    gzFile file;
    struct shape shape;
    int64_t done; /* bytes read after the header */
};

/* Gives fewer than `count` bytes only at the end of the file, whether or not that was cut off. */
static struct err *read_some(struct idx *idx, void *to, size_t count, size_t *got)
{
    *got = gzfread(to, 1, count, idx->file);
    int code;
    gzerror(idx->file, &code);
    if (code == Z_ERRNO)
        return err_errno("cannot read %s", idx->path);
    if (code != Z_OK && code != Z_BUF_ERROR)
        return err_new(ERR_INVALID, "%s: the gzip data is damaged; copy the file again", idx->path);
    return NULL;
}

static struct err *read_header_bytes(struct idx *idx, void *to, size_t count)
{
    size_t got;
    TRY(read_some(idx, to, count, &got));
    return got < count ? err_new(ERR_INVALID, "%s is cut off within its header; copy the file again", idx->path) : NULL;
}

static struct err *read_shape(struct idx *idx)
{
    double bytes = 1;
    for (int axis = 0; axis < idx->shape.rank; axis++) {
        uint32_t length;
        TRY(read_header_bytes(idx, &length, sizeof length));
        idx->shape.dims[axis] = be32toh(length);
        bytes *= be32toh(length);
    }
    if (bytes == 0)
        return err_new(ERR_INVALID, "%s holds nothing: its header gives a size of 0", idx->path);
    if (bytes > (double)IDX_BYTES_MAX)
        return err_new(ERR_INVALID, "%s: its header announces more than the limit of 1 TiB; sizes must be big-endian",
                       idx->path);
    return NULL;
}

static struct err *read_header(struct idx *idx)
{
    uint8_t magic[4];
    TRY(read_header_bytes(idx, magic, sizeof magic));
    if (magic[0] != 0 || magic[1] != 0 || magic[3] < 1 || magic[3] > IDX_RANK_MAX)
        return err_new(ERR_INVALID,
                       "%s is not an idx file: it starts with %02x %02x %02x %02x, not 00 00 08 and 01 to 04",
                       idx->path, magic[0], magic[1], magic[2], magic[3]);
    if (magic[2] != IDX_UNSIGNED_BYTES)
        return err_new(ERR_INVALID, "%s holds numbers of type 0x%02x; save them as unsigned bytes (0x08)", idx->path,
                       magic[2]);
    idx->shape.rank = magic[3];
    return read_shape(idx);
}

struct err *idx_open(const char *path, struct idx **out)
{
    AUTO(idx) idx = memory_new(sizeof *idx);
    idx->path = memory_strdup(path);
    idx->file = gzopen(path, "rbe");
    if (!idx->file)
        return err_errno("cannot open %s", path);
    gzbuffer(idx->file, BUFFER_BYTES);
    TRY(read_header(idx));
    *out = TAKE(idx);
    return NULL;
}

void idx_free(struct idx *idx)
{
    if (idx->file)
        gzclose(idx->file);
    free(idx->path);
    free(idx);
}

const char *idx_path(const struct idx *idx)
{
    return idx->path;
}

const struct shape *idx_shape(const struct idx *idx)
{
    return &idx->shape;
}

static struct err *check_end(struct idx *idx)
{
    size_t extra;
    TRY(read_some(idx, &(char){ 0 }, 1, &extra));
    if (extra > 0)
        return err_new(ERR_INVALID,
                       "%s goes on after the %" PRId64 " samples that its header announces; mend the header", idx->path,
                       idx->shape.dims[0]);
    int code;
    gzerror(idx->file, &code);
    if (code == Z_BUF_ERROR)
        return err_new(ERR_INVALID, "%s is cut off before its checksum; copy the file again", idx->path);
    return NULL;
}

struct err *idx_read(struct idx *idx, uint8_t *to, size_t count)
{
    int64_t total = shape_count(&idx->shape), samples = idx->shape.dims[0];
    size_t got;
    TRY(read_some(idx, to, count, &got));
    idx->done += (int64_t)got;
    if (got < count)
        return err_new(ERR_INVALID, "%s is cut off after %" PRId64 " of its %" PRId64 " samples; copy the file again",
                       idx->path, idx->done / (total / samples), samples);
    return idx->done == total ? check_end(idx) : NULL;
}
