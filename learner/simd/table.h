/* Compiles every loop at the including file's width. */
#pragma once

#include "simd/rows.h"
#include "simd/tiles.h"

#define SIMD_TABLE(set_name) \
    { \
        .name = (set_name), .lanes = LANES, .tile_vectors = TILE_VECTORS, .tile = tile_any, .pack = pack, \
        .sparse_add = sparse_add_any, .add = row_add, .add_rows = row_add_rows, .gate = row_gate, \
        .scale_bytes = row_scale_bytes, .exp = row_exp, .dropout = row_dropout, .sgd = row_sgd, .adam = row_adam, \
        .pool = row_pool, .unpool = row_unpool, \
    }
