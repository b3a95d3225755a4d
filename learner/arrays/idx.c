#include <endian.h>

#include "arrays/array.h"

enum { IDX_UNSIGNED_BYTES = 0x08, IDX_RANK_MAX = 4 };

struct err *idx_read_header(struct array *array)
{
    uint8_t magic[4];
    TRY(array_take_header(array, magic, sizeof magic));
    if (magic[0] != 0 || magic[1] != 0 || magic[3] < 1 || magic[3] > IDX_RANK_MAX)
        return err_new(ERR_INVALID,
                       "%s is not an idx file: it starts with %02x %02x %02x %02x, not 00 00 08 and 01 to 04; nor is "
                       "it a .npy file",
                       array->path, magic[0], magic[1], magic[2], magic[3]);
    if (magic[2] != IDX_UNSIGNED_BYTES)
        return err_new(ERR_INVALID, "%s holds numbers of type 0x%02x; save them as unsigned bytes (0x08), or as .npy",
                       array->path, magic[2]);
    array->type = 'u';
    array->width = 1;
    array->shape.rank = magic[3];
    for (int axis = 0; axis < array->shape.rank; axis++) {
        uint32_t length;
        TRY(array_take_header(array, &length, sizeof length));
        array->shape.dims[axis] = be32toh(length);
    }
    return NULL;
}
