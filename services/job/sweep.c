#include "job/sweep.h"

const char *const value_type_names[] = { "text", "number", "boolean", NULL };

static json_t *dimension_to_json(const struct dimension *dimension)
{
    json_t *choices = json_array();
    for (size_t i = 0; i < dimension->n_choices; i++)
        json_array_append_new(choices, json_pack("{ss ss}", "value", dimension->choices[i].text, "type",
                                                 value_type_names[dimension->choices[i].type]));
    return json_pack("{ss ss sf sf si so}", "name", dimension->name, "kind", dimension_kind_names[dimension->kind],
                     "low", dimension->low, "high", dimension->high, "points", dimension->points, "choices", choices);
}

json_t *sweep_to_json(const struct sweep *sweep)
{
    if (!sweep)
        return NULL;
    const struct rungs *rungs = &sweep->rungs;
    json_t *space = json_array();
    for (size_t i = 0; i < sweep->space.count; i++)
        json_array_append_new(space, dimension_to_json(&sweep->space.dimensions[i]));
    return memory_check(json_pack(
        "{ss ss ss si si si sI so s{ss* sI sI si}}", "method", sweep_method_names[sweep->method], "metric",
        sweep->metric, "goal", sweep_goal_names[sweep->goal], "trials", sweep->trials, "parallel", sweep->parallel,
        "max_failures", sweep->max_failures, "seed", (json_int_t)sweep->seed, "space", space, "rungs", "variable",
        rungs->variable, "min", (json_int_t)rungs->min, "max", (json_int_t)rungs->max, "factor", rungs->factor));
}

static struct err *dimension_from_json(struct arena *arena, const json_t *json, struct dimension *dimension)
{
    int kind, type;
    TRY(json_member_choice(json, "kind", dimension_kind_names, &kind));
    *dimension = (struct dimension){ .name = json_member_copy(arena, json, "name"),
                                     .kind = kind,
                                     .low = json_member_number(json, "low"),
                                     .high = json_member_number(json, "high"),
                                     .points = (int)json_member_int(json, "points") };
    size_t index;
    const json_t *choice;
    json_array_foreach (json_object_get(json, "choices"), index, choice) {
        TRY(json_member_choice(choice, "type", value_type_names, &type));
        *ARENA_PUSH(arena, dimension->choices, dimension->n_choices) =
            (struct value){ json_member_copy(arena, choice, "value"), type };
    }
    return NULL;
}

struct err *sweep_from_json(struct arena *arena, const json_t *json, struct sweep **out)
{
    *out = NULL;
    if (!json)
        return NULL;
    int method, goal;
    TRY(json_member_choice(json, "method", sweep_method_names, &method));
    TRY(json_member_choice(json, "goal", sweep_goal_names, &goal));
    const json_t *rungs = json_object_get(json, "rungs"), *dimension;
    struct sweep *sweep = *out = ARENA_NEW(arena, struct sweep, 1);
    *sweep = (struct sweep){
        .method = method,
        .metric = json_member_copy(arena, json, "metric"),
        .goal = goal,
        .trials = (int)json_member_int(json, "trials"),
        .parallel = (int)json_member_int(json, "parallel"),
        .max_failures = (int)json_member_int(json, "max_failures"),
        .seed = json_member_int(json, "seed"),
        .rungs = { json_member_copy(arena, rungs, "variable"), json_member_int(rungs, "min"),
                   json_member_int(rungs, "max"), (int)json_member_int(rungs, "factor") },
    };
    size_t index;
    json_array_foreach (json_object_get(json, "space"), index, dimension)
        TRY(dimension_from_json(arena, dimension, ARENA_PUSH(arena, sweep->space.dimensions, sweep->space.count)));
    return NULL;
}
