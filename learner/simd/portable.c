/* Four lanes, which the compiler lowers to SSE2, NEON or scalars. */
#define LANES 4
#if defined __aarch64__ /* which has thirty-two registers, and needs one for each row of a tile too */
#define TILE_ROWS 6
#define TILE_VECTORS 3
#else
#define TILE_ROWS 6
#define TILE_VECTORS 2
#endif
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#include "simd/plain.h"
#include "simd/table.h"

const struct simd simd_portable = SIMD_TABLE("portable");
