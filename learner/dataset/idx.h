/* The idx files of MNIST and its kin, gzipped or not: a header that gives a shape, and then unsigned bytes. */
#pragma once

#include "base/err.h"
#include "graph/tensor.h"

struct idx;

/* Reads only the header. Every error of this module names the file. */
MUST_USE struct err *idx_open(const char *path, struct idx **idx);
void idx_free(struct idx *idx);
DEFINE_AUTO(idx)

const char *idx_path(const struct idx *idx);
/* Of rank 1 to 4, with no axis of 0. */
const struct shape *idx_shape(const struct idx *idx);
/* The next `count` bytes. Reading the last of them also checks that the file ends there, with the right checksum. */
MUST_USE struct err *idx_read(struct idx *idx, uint8_t *to, size_t count);
