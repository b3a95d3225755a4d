#include "trained/answer.h"

#include <math.h>

static int64_t highest(const float *scores, int64_t classes)
{
    const float *best = scores;
    for (const float *score = scores; score < scores + classes; score++)
        if (*score > *best)
            best = score;
    return best - scores;
}

/* Of the softmax's terms, in which the highest score's is 1. */
static double term(float score, float top, double temperature)
{
    return exp(((double)score - top) / temperature);
}

static double sum_of_terms(const float *scores, int64_t classes, float top, double temperature)
{
    double sum = 0;
    for (int64_t c = 0; c < classes; c++)
        sum += term(scores[c], top, temperature);
    return sum;
}

int64_t answer_draw(const float *scores, int64_t classes, double temperature, double chance)
{
    int64_t best = highest(scores, classes);
    if (temperature == 0)
        return best;
    double left = chance * sum_of_terms(scores, classes, scores[best], temperature);
    for (int64_t c = 0; c < classes; c++) {
        left -= term(scores[c], scores[best], temperature);
        if (left < 0)
            return c;
    }
    return best;
}

static double sigmoid(double score)
{
    return 1 / (1 + exp(-score));
}

static double as_it_is(double output)
{
    return output;
}

static json_t *new_list(const float *outputs, int64_t count, double (*map)(double))
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, json_real(map(outputs[i])));
    return list;
}

/* A lone score is that of class 1 against class 0. */
static void add_class(json_t *classes, json_t *probabilities, const struct schema *schema, const float *scores,
                      int64_t count)
{
    int64_t best = count > 1 ? highest(scores, count) : *scores > 0;
    json_t *name = json_array_get(schema->class_names, best);
    json_array_append_new(classes, name ? json_incref(name) : json_integer(best));
    double probability = count > 1 ? 1 / sum_of_terms(scores, count, scores[best], 1) : sigmoid(fabsf(*scores));
    json_array_append_new(probabilities, json_real(probability));
}

static void fill_classes(json_t *answer, const struct schema *schema, const float *scores, int64_t count, int64_t each)
{
    json_auto_t *classes = json_array();
    json_auto_t *probabilities = json_array();
    for (int64_t first = 0; first < count; first += each)
        add_class(classes, probabilities, schema, scores + first, each);
    json_object_set(answer, "class", count > each ? classes : json_array_get(classes, 0));
    json_object_set(answer, "probability", count > each ? probabilities : json_array_get(probabilities, 0));
}

void answer_fill(json_t *answer, const struct predictor *predictor, enum labels_wanted wanted, int64_t index, bool raw)
{
    const struct schema *schema = predictor->schema;
    int64_t count = shape_count(&predictor->output);
    const float *outputs = predictor->outputs + index * count;
    bool classes = schema_label(schema)->kind == FIELD_IDS;
    if (classes)
        fill_classes(answer, schema, outputs, count, wanted == LABELS_CLASSES ? shape_last(&predictor->output) : 1);
    else if (wanted == LABELS_BINARY)
        json_object_set_new(answer, "probabilities", new_list(outputs, count, sigmoid));
    if (raw || (!classes && wanted != LABELS_BINARY))
        json_object_set_new(answer, "outputs", new_list(outputs, count, as_it_is));
}
