/* The loops at the shape that they have for AVX-512, compiled for processors that lack it. */
#pragma once

#include "simd/simd.h"

/* NULL without AVX2. */
const struct simd *lowered_simd(void);
