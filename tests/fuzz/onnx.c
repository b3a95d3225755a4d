/* An ONNX file. One that is accepted, and is small, must also run, train and be saved, and its copy must open. */
#include "fuzz.h"

#include "compile/passes.h"
#include "device/host.h"
#include "import/imported.h"

enum { BATCH = 3, BYTES_MAX = 1 << 20, FLOPS_MAX = 1 << 22, NODES_MAX = 500 };

static struct value *new_batch(struct graph *graph, const struct imported_port *port)
{
    const char *name = arena_printf(graph->arena, "given/%s", port->name);
    struct value *batch =
        graph_value(graph, VALUE_INPUT, name, port->ids ? DTYPE_I32 : DTYPE_F32, shape_stack(BATCH, &port->shape));
    batch->ids = port->ids;
    return batch;
}

static void run(const struct imported *file, const struct graph *graph, const struct value *samples)
{
    AUTO(device) device = host_reference_device();
    AUTO(session) session = session_new(device);
    struct program *program;
    if (graph->n_nodes > NODES_MAX || graph_flops(graph) > FLOPS_MAX)
        return;
    FUZZ_CHECK(fuzz_accepts(session_compile(session, graph, &program)));
    if (session_bytes(session) > BYTES_MAX)
        return;
    FUZZ_CHECK(fuzz_accepts(session_reserve(session, 0)));
    FUZZ_CHECK(fuzz_accepts(program_write(program, samples, &(int32_t){ BATCH })));
    FUZZ_CHECK(fuzz_accepts(program_run(program)));
    FUZZ_CHECK(fuzz_accepts(imported_save(file, graph, program, "{}", fuzz_file(graph->arena, "saved.onnx", "", 0))));
}

static void train(struct arena *arena, const struct imported *file, const struct imported_ports *ports,
                  const struct imported_changes *changes)
{
    struct graph *graph = graph_new(arena);
    struct imported_input inputs[IMPORTED_INPUTS_MAX];
    for (size_t i = 0; i < ports->n_inputs; i++)
        inputs[i] = (struct imported_input){ ports->inputs[i].name, new_batch(graph, &ports->inputs[i]) };
    struct imported_batch batch = {
        .inputs = inputs,
        .n_inputs = ports->n_inputs,
        .step = graph_value(graph, VALUE_INPUT, "step", DTYPE_I64, SHAPE(1)),
        .samples = graph_value(graph, VALUE_INPUT, "batch/samples", DTYPE_I32, SHAPE(1)),
        .as_in_file = true,
    };
    struct value *output;
    if (!fuzz_accepts(imported_build(file, changes, graph, &batch, &output)))
        return;
    simplify_graph(graph);
    gradients_derive(graph, output);
    run(file, graph, batch.samples);
}

void fuzz(struct arena *arena, struct input input)
{
    const struct imported *file, *again;
    struct imported_ports ports;
    fuzz_file(arena, "net.data", (float[72]){ 0 }, sizeof(float[72]));
    if (!fuzz_accepts(imported_open(arena, fuzz_file(arena, "net.onnx", input.bytes, input.count), &file)) ||
        !fuzz_accepts(imported_ports(file, &ports)))
        return;
    train(arena, file, &ports, &(struct imported_changes){ 0 });
    train(arena, file, &ports, &(struct imported_changes){ .new_weights = true, .head_units = 5 });

    const char *copy = fuzz_file(arena, "copy.onnx", "", 0);
    FUZZ_CHECK(fuzz_accepts(imported_copy(file, copy)) && fuzz_accepts(imported_open(arena, copy, &again)));
    FUZZ_CHECK(fuzz_accepts(imported_ports(again, &ports)));
}
