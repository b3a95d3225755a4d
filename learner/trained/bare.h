/* An ONNX file with no results folder around it, such as a PyTorch job leaves. Nothing says how its data was prepared
 * or what its outputs mean, so it takes and gives the file's own tensors. */
#pragma once

#include "trained/trained.h"

/* Sets *file to `path` if that names such a file, or to the one in that folder if it holds no model of ours; else to
 * NULL. ERR_INVALID if the folder has several, of which none is TRAINED_ONNX. */
MUST_USE struct err *bare_find(struct arena *arena, const char *path, const char **file);
MUST_USE struct err *bare_open(struct arena *arena, const char *file, struct trained *trained);
