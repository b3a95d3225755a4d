/* The tensors that a file holds itself: its initializers and constants. */
#pragma once

#include <onnx.pb-c.h>

#include "base/err.h"
#include "import/view.h"

#define TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name

enum { LITERAL_WHOLE = -1 }; /* a type of our own: integers or truths, held as doubles */

struct literal {
    int type; /* TYPE(FLOAT) and so on */
    struct dims dims;
    const void *data;
};

/* Where external data may lie, and how much more may be read. */
struct literal_source {
    struct arena *arena;
    const char *folder;
    int64_t bytes_left;
};

/* Checks the tensor, and moves its numbers to `raw_data` from wherever they are. */
MUST_USE struct err *literal_settle(struct literal_source *source, Onnx__TensorProto *tensor);
/* Of a tensor that is settled. */
struct literal literal_of(const Onnx__TensorProto *tensor);
double literal_at(const struct literal *literal, int64_t place);

bool type_is_real(int type);
/* "FLOAT16". */
const char *type_name(int type);
