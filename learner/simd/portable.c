/* Four lanes, which the compiler lowers to SSE2, NEON or scalars. */
#include <math.h>
#include <string.h>

#define LANES 4
#define TILE_VECTORS 2
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#include "simd/vector.h"

INLINE vec load_part(const void *from, int count)
{
    vec v = { 0 };
    memcpy(&v, from, count * sizeof(float));
    return v;
}

INLINE void store_part(void *to, vec v, int count)
{
    memcpy(to, &v, count * sizeof(float));
}

INLINE vec load_bytes(const uint8_t *from)
{
    return (vec){ from[0], from[1], from[2], from[3] };
}

INLINE vec square_root(vec v)
{
    return (vec){ sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3]) };
}

#include "simd/table.h"

const struct simd simd_portable = SIMD_TABLE("portable");
