#include "manifest/write.h"

#include <inttypes.h>

#include "base/buf.h"
#include "base/text.h"
#include "manifest/reading.h"
#include "yml/write.h"

struct writing {
    struct arena *arena;
    struct yml_writer *out;
    struct variables *secrets;
};

/* The prefix keeps the CLI from taking LANG, say, from its own environment. */
static void put_secret(const struct writing *writing, const char *key, const char *wanted_name, const char *value)
{
    if (!value)
        return;
    struct variables *secrets = writing->secrets;
    const char *name = arena_printf(writing->arena, "KEPT_%s", wanted_name);
    for (int n = 2; variable_named(*secrets, name); n++)
        name = arena_printf(writing->arena, "KEPT_%s_%d", wanted_name, n);
    *ARENA_PUSH(writing->arena, secrets->items, secrets->count) = (struct variable){ name, value };
    yml_put_text(writing->out, key, arena_printf(writing->arena, "${%s}", name));
}

/* For a place where ${ has a meaning. */
static void put_literal(const struct writing *writing, const char *key, const char *text)
{
    if (!text)
        return;
    AUTO_BUF escaped = { 0 };
    for (; *text; text++) {
        if (text_starts_with(text, "${"))
            buf_puts(&escaped, "$");
        buf_append(&escaped, text, 1);
    }
    yml_put_text(writing->out, key, buf_text(&escaped));
}

static void put_number(const struct writing *writing, const char *key, double number)
{
    if (number != 0)
        yml_put_word(writing->out, key, "%.15g", number);
}

static void put_size(const struct writing *writing, const char *key, struct size size)
{
    if (size.value != 0)
        yml_put_word(writing->out, key, "%.15g%s", size.value, size_unit_names[size.unit]);
}

static void put_resources(const struct writing *writing, int64_t millicpus, struct size memory)
{
    put_number(writing, "cpus", (double)millicpus / 1000);
    put_size(writing, "memory", memory);
}

static void put_env(const struct writing *writing, struct variables env)
{
    if (env.count == 0)
        return;
    yml_open(writing->out, "env", YML_MAP);
    for (const struct variable *variable = env.items; variable < env.items + env.count; variable++)
        put_secret(writing, variable->name, variable->name, variable->value);
    yml_close(writing->out);
}

static void put_role(const struct writing *writing, const struct manifest *spec, enum role role)
{
    const struct role_block *block = &spec->roles[role];
    if (block->number == 0)
        return;
    yml_open(writing->out, role_names[role], YML_MAP);
    put_number(writing, "number", block->number);
    put_resources(writing, block->millicpus, block->memory);
    if (block->gpus != 0 || spec->gpus != 0) /* left out, it might be the workers' */
        yml_put_word(writing->out, "gpus", "%.15g", block->gpus);
    put_number(writing, "port", block->port);
    yml_put_text(writing->out, "command", block->command);
    put_env(writing, block->env);
    yml_close(writing->out);
}

static void put_framework(const struct writing *writing, const struct manifest *spec)
{
    yml_open(writing->out, "framework", YML_MAP);
    yml_put_text(writing->out, "name", spec->framework);
    yml_put_text(writing->out, "version", spec->framework_version);
    yml_put_text(writing->out, "command", spec->command);
    yml_close(writing->out);
}

static void put_value(const struct writing *writing, const char *key, struct value value)
{
    if (value.type == VALUE_TEXT)
        yml_put_text(writing->out, key, value.text);
    else
        yml_put_word(writing->out, key, "%s", value.text);
}

static void put_hyperparams(const struct writing *writing, const struct manifest *spec)
{
    if (spec->hyperparams.count == 0)
        return;
    yml_open(writing->out, "hyperparams", YML_MAP);
    for (size_t i = 0; i < spec->hyperparams.count; i++) {
        const struct variable *variable = &spec->hyperparams.items[i];
        put_value(writing, variable->name, (struct value){ variable->value, spec->hyperparam_types[i] });
    }
    yml_close(writing->out);
}

static void put_dimension(const struct writing *writing, const struct dimension *dimension)
{
    if (dimension->kind == DIMENSION_CHOICES) {
        yml_open(writing->out, dimension->name, YML_LIST);
        for (size_t i = 0; i < dimension->n_choices; i++)
            put_value(writing, NULL, dimension->choices[i]);
    } else {
        yml_open(writing->out, dimension->name, YML_MAP);
        yml_open(writing->out, dimension_kind_names[dimension->kind], YML_LIST);
        yml_put_word(writing->out, NULL, "%.15g", dimension->low);
        yml_put_word(writing->out, NULL, "%.15g", dimension->high);
        yml_close(writing->out);
        put_number(writing, "points", dimension->points);
    }
    yml_close(writing->out);
}

static void put_rungs(const struct writing *writing, const struct rungs *rungs)
{
    yml_open(writing->out, "rungs", YML_MAP);
    yml_put_text(writing->out, "variable", rungs->variable);
    put_number(writing, "min", (double)rungs->min);
    put_number(writing, "max", (double)rungs->max);
    put_number(writing, "factor", rungs->factor);
    yml_close(writing->out);
}

static void put_sweep(const struct writing *writing, const struct sweep *sweep)
{
    if (!sweep)
        return;
    yml_open(writing->out, "sweep", YML_MAP);
    yml_put_text(writing->out, "method", sweep_method_names[sweep->method]);
    yml_put_text(writing->out, "metric", sweep->metric);
    yml_put_text(writing->out, "goal", sweep_goal_names[sweep->goal]);
    if (sweep->method != SWEEP_GRID) { /* so that its space can be widened with no other change */
        put_number(writing, "trials", sweep->trials);
        yml_put_word(writing->out, "seed", "%" PRId64, sweep->seed);
    }
    put_number(writing, "parallel", sweep->parallel);
    put_number(writing, "max_failures", sweep->max_failures);
    yml_open(writing->out, "space", YML_MAP);
    for (size_t i = 0; i < sweep->space.count; i++)
        put_dimension(writing, &sweep->space.dimensions[i]);
    yml_close(writing->out);
    if (sweep->method == SWEEP_ASHA)
        put_rungs(writing, &sweep->rungs);
    yml_close(writing->out);
}

static void put_container(const struct writing *writing, const char *key, struct bucket_path path)
{
    if (!path.bucket)
        return;
    yml_open(writing->out, key, YML_MAP);
    yml_put_text(writing->out, "container",
                 arena_printf(writing->arena, "%s%s%s", path.bucket, *path.prefix ? "/" : "", path.prefix));
    yml_close(writing->out);
}

static void put_connection(const struct writing *writing, const struct connection *connection)
{
    if (!connection->endpoint && !connection->path)
        return;
    yml_open(writing->out, "connection", YML_MAP);
    put_literal(writing, "path", connection->path);
    put_literal(writing, "auth_url", connection->endpoint);
    put_secret(writing, "user_name", "STORE_USER", connection->access_key);
    put_secret(writing, "password", "STORE_PASSWORD", connection->secret_key);
    put_secret(writing, "session_token", "STORE_TOKEN", connection->session_token);
    put_literal(writing, "region", connection->region);
    put_literal(writing, "domain_name", connection->domain);
    put_literal(writing, "project_id", connection->project_id);
    if (connection->addressing != ADDRESSING_AUTO)
        yml_put_text(writing->out, "addressing", connection->addressing == ADDRESSING_PATH ? "path" : "virtual");
    yml_put_text(writing->out, "signature", connection->signature_v2 ? "v2" : NULL);
    put_literal(writing, "ca_certificate", connection->ca_certificate);
    yml_close(writing->out);
}

static void put_stores(const struct writing *writing, const struct manifest *spec)
{
    if (spec->n_stores == 0)
        return;
    yml_open(writing->out, "data_stores", YML_LIST);
    for (const struct data_store *store = spec->stores; store < spec->stores + spec->n_stores; store++) {
        yml_open(writing->out, NULL, YML_MAP);
        yml_put_text(writing->out, "id", store->id);
        yml_put_text(writing->out, "type", store_type_names[store->type]);
        put_container(writing, "training_data", store->data);
        put_container(writing, "training_results", store->results);
        put_connection(writing, &store->connection);
        yml_close(writing->out);
    }
    yml_close(writing->out);
}

static void put_fields(const struct writing *writing, const char *key, const struct metric_field *fields, size_t count)
{
    if (count == 0)
        return;
    yml_open(writing->out, key, YML_MAP);
    for (const struct metric_field *field = fields; field < fields + count; field++) {
        yml_open(writing->out, field->key, YML_MAP);
        yml_put_text(writing->out, "type", metric_type_names[field->type]);
        yml_put_text(writing->out, "value", field->value);
        yml_close(writing->out);
    }
    yml_close(writing->out);
}

static void put_groups(const struct writing *writing, const struct evaluation_metrics *metrics)
{
    yml_open(writing->out, "groups", YML_MAP);
    for (const struct metric_group *group = metrics->groups; group < metrics->groups + metrics->n_groups; group++) {
        yml_open(writing->out, group->label, YML_MAP);
        yml_put_text(writing->out, "regex", group->regex);
        put_fields(writing, "etimes", group->etimes, group->n_etimes);
        put_fields(writing, "scalars", group->scalars, group->n_scalars);
        yml_close(writing->out);
    }
    yml_close(writing->out);
}

static void put_metrics(const struct writing *writing, const struct evaluation_metrics *metrics)
{
    static const char *const types[] = { [COLLECT_NOTHING] = "none",
                                         [COLLECT_TENSORBOARD] = "tensorboard",
                                         [COLLECT_REGEX] = "regex_extractor",
                                         [COLLECT_FILE] = "emetrics_file" };
    if (!metrics->stated)
        return;
    yml_open(writing->out, "evaluation_metrics", YML_MAP);
    yml_put_text(writing->out, "type", types[metrics->type]);
    put_number(writing, "line_lookahead", metrics->line_lookahead);
    if (metrics->n_groups > 0)
        put_groups(writing, metrics);
    yml_close(writing->out);
}

char *manifest_write(struct arena *arena, const struct manifest *spec, struct variables *secrets)
{
    AUTO(yml_writer) out = yml_writer_new();
    const struct writing *writing = &(struct writing){ arena, out, secrets };
    *secrets = (struct variables){ 0 };
    yml_put_text(out, "name", spec->name);
    yml_put_text(out, "description", *spec->description ? spec->description : NULL);
    put_framework(writing, spec);
    put_hyperparams(writing, spec);
    put_sweep(writing, spec->sweep);
    put_env(writing, spec->env);
    put_number(writing, "learners", spec->learners);
    put_resources(writing, spec->millicpus, spec->memory);
    put_number(writing, "gpus", spec->gpus);
    yml_put_text(out, "gpu_type", spec->gpu_type);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        put_role(writing, spec, role);
    yml_put_text(out, "completion", completion_names[spec->completion]);
    yml_put_word(out, "grace_period", "%d", spec->grace_seconds);
    put_number(writing, "priority", spec->priority);
    if (spec->time_limit_seconds > 0)
        yml_put_word(out, "time_limit", "%s", quantity_duration_text(arena, spec->time_limit_seconds));
    put_number(writing, "retries", spec->retries);
    put_size(writing, "disk", spec->disk);
    put_stores(writing, spec);
    put_metrics(writing, &spec->metrics);
    return yml_writer_finish(out, arena);
}
