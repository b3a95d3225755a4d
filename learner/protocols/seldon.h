/* What a SeldonMessage means, in JSON or in protobuf. */
#pragma once

#include "protocols/request.h"

#define SELDON_NO_DATA \
    "the request has no data; give `data` with `ndarray` or `tensor`, or strData, binData or jsonData"

/* An object of inputs or columns by name; a list of such objects, one for each row; or what `ndarray` could be. */
MUST_USE struct err *seldon_take_json_data(struct question *question, struct item *data);
/* Only a model of a table reads the names of columns. */
bool seldon_takes_names(const struct request *request);
/* Makes room for the names of `count` columns, if there are any. */
MUST_USE struct err *seldon_expect_names(struct question *question, size_t count);

struct seldon_answer {
    enum seldon_form form; /* that of the request, if the data can take it */
    struct payload data;
    const char **names; /* of its last axis */
    size_t n_names;
    struct payload classes; /* with no name if the model gives none */
};

/* It lives in the request's arena. */
struct seldon_answer seldon_answer(const struct request *request);
