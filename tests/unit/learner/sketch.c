/* Nets from a letter for each layer. A number after a letter is its width, and all else is chosen to be awkward.
 *
 *   c conv        v valid conv    s strided conv   w 3x3 conv      g grouped conv  h depthwise conv
 *   C conv, and D dense, as wide as at the bracket d dense         e embedding     n positions      A attention
 *   p max_pool    a avg_pool      m global_pool    f flatten       j random_crop   k random_flip    o dropout
 *   r relu        u gelu          i sigmoid        t tanh          l layer_norm    b batch_norm     z the same, frozen
 *   G the general op of that number
 *   (...) adds its input to its output, and [...] concatenates them; with a = anywhere, the input is the label */
#include <stdlib.h>

#include "nets.h"
#include "ops/curve.h"
#include "ops/matmul.h"
#include "ops/multiply.h"
#include "ops/softmax.h"
#include "ops/strided.h"
#include "ops/window_max.h"

#define PICK(pen, ...) ((const int[]){ __VA_ARGS__ }[test_random(&(pen)->seed) % COUNT(((const int[]){ __VA_ARGS__ }))])
#define WITH(...) ((const struct given[]){ __VA_ARGS__, { 0 } })

struct given {
    const char *name;
    double value;
};

struct pen {
    struct net net;
    uint64_t seed;
    struct value *last, *opened;
    bool frozen;
};

static const struct form *find_form(const struct form *const *forms, const char *name, const struct given *given,
                                    double *settings)
{
    while (strcmp((*forms)->name, name) != 0)
        forms++;
    for (int i = 0; (*forms)->settings[i].name; i++) {
        settings[i] = (*forms)->settings[i].fallback;
        for (const struct given *one = given; one && one->name; one++)
            settings[i] = strcmp(one->name, (*forms)->settings[i].name) == 0 ? one->value : settings[i];
    }
    return *forms;
}

static void draw(struct pen *pen, const char *name, const struct given *given)
{
    struct graph *graph = pen->net.graph;
    double settings[SETTINGS_MAX];
    const struct layer_type *type = (const struct layer_type *)find_form(catalog_layers, name, given, settings);
    struct layer layer = { arena_printf(graph->arena, "%s%zu", name, graph->n_nodes),
                           settings,
                           pen->frozen ? NULL : pen->net.step,
                           pen->seed,
                           pen->net.samples,
                           VALUES(pen->opened) };
    CHECK_OK(type->build(graph, &layer, pen->last, &pen->last));
}

static int some_divisor(struct pen *pen, int count)
{
    int divisor = PICK(pen, 2, 3, 4, 7);
    while (count % divisor != 0)
        divisor--;
    return divisor;
}

/* Before a batch norm, the gradient of a bias would be nothing but rounding. */
static void draw_conv(struct pen *pen, char letter, int width, bool bias)
{
    int channels = (int)shape_last(&pen->last->tensor.shape), size = PICK(pen, 1, 3, 3, 5), stride = 1, groups = 1;
    int filters = width > 0 ? width : letter == 'w' ? PICK(pen, 8, 17, 21) : PICK(pen, 1, 3, 7, 16, 17, 21, 35);
    bool valid = letter == 'v' || (letter == 'w' && width == 0 && PICK(pen, 0, 0, 1));
    if (letter == 'v' || letter == 'w')
        size = letter == 'w' ? 3 : PICK(pen, 2, 3, 4);
    if (letter == 's' || letter == 'g' || letter == 'h')
        stride = letter == 's' ? PICK(pen, 2, 3) : PICK(pen, 1, 2);
    if (letter == 'g' || letter == 'h')
        groups = letter == 'h' ? channels : some_divisor(pen, channels);
    if (letter == 'g' || letter == 'h' || letter == 'C')
        filters = letter == 'g' ? groups * PICK(pen, 1, 2, 5, 17) : channels;
    draw(pen, "conv",
         WITH({ "filters", filters }, { "size", size }, { "stride", stride }, { "padding", valid },
              { "groups", groups }, { "bias", bias }));
}

static struct value *apply_curve(struct graph *graph, struct value *x, enum curve_kind kind)
{
    if (kind == CURVE_POWER || kind == CURVE_LOG)
        x = curve_apply(graph, "positive", x, (struct curve){ .kind = CURVE_EXP });
    return curve_apply(graph, "curve", x, (struct curve){ kind, -0.32f, 0.48f });
}

/* Channels first, of every other row and all columns but the first, each twice; or the reverse, for a larger image. */
static struct value *apply_strided(struct graph *graph, struct value *x, bool collects)
{
    const int64_t *n = x->tensor.shape.dims, row = n[2] * n[3];
    struct strided_attributes out = {
        n[3], 5, { { n[0], n[1] * row }, { n[3], 1 }, { 2, 0 }, { divide_up(n[1], 2), 2 * row }, { n[2] - 1, n[3] } }
    };
    struct strided_attributes in = { 1,
                                     4,
                                     { { n[0], (n[2] + 1) * n[3] }, { n[1], 0 }, { n[2], 1 }, { n[3], n[2] + 1 } } };
    if (collects)
        return collect_apply(graph, "collect", x, &in, SHAPE(n[0], n[3], n[2] + 1, 1));
    return spread_apply(graph, "spread", x, &out, SHAPE(n[0], 2 * n[3], divide_up(n[1], 2), n[2] - 1));
}

struct value *general_op(struct graph *graph, struct value *x, int number)
{
    const int64_t *n = x->tensor.shape.dims;
    if (number >= GENERAL_OPS - CURVE_KINDS)
        return apply_curve(graph, x, number - (GENERAL_OPS - CURVE_KINDS));
    if (number < 4) /* each way to turn the factors */
        return matmul_apply(graph, "matmul", x, apply_curve(graph, x, CURVE_LINE),
                            (struct matmul_attributes){ n[0] * n[1], n[2], n[2], n[3], number % 2, number / 2 },
                            SHAPE(n[0], n[1], n[2], n[2]));
    if (number < 6)
        return apply_strided(graph, x, number == 5);
    if (number == 6)
        return multiply_apply(graph, "multiply", x, apply_curve(graph, x, CURVE_LINE));
    if (number == 7)
        return softmax_apply(graph, "softmax", x, 0.7f);
    if (number == 8) {
        struct strided_attributes turned = { 0,
                                             3,
                                             { { n[0], n[1] * n[2] * n[3] }, { n[3], 1 }, { n[1] * n[2], n[3] } } };
        return spread_apply(graph, "turn", x, &turned, SHAPE(n[0], n[3], n[1], n[2]));
    }
    struct window_attributes window = { { 3, 2 }, { 2, 1 }, { 1, 1 } };
    return window_max_apply(graph, "window", x, window, divide_up(n[1], 2), n[2] + 1);
}

static void draw_letter(struct pen *pen, char letter, int width, char next)
{
    static const char *const plain[] = {
        ['n'] = "positions",  ['f'] = "flatten",    ['k'] = "random_flip", ['r'] = "relu",
        ['u'] = "gelu",       ['i'] = "sigmoid",    ['t'] = "tanh",        ['l'] = "layer_norm",
        ['b'] = "batch_norm", ['z'] = "batch_norm", [')'] = "add",         [']'] = "concatenate",
    };
    int channels = (int)shape_last(&(letter == 'D' ? pen->opened : pen->last)->tensor.shape);
    pen->frozen = letter == 'z';
    if (strchr("cCvswgh", letter))
        draw_conv(pen, letter, width, next != 'b');
    else if (letter == 'd' || letter == 'D')
        draw(pen, "dense",
             WITH({ "units", letter == 'D' ? channels
                             : width > 0   ? width
                                           : PICK(pen, 3, 5, 16, 33, 50, 67, 131) }));
    else if (letter == 'e')
        draw(pen, "embedding", WITH({ "size", width > 0 ? width : PICK(pen, 6, 16, 21, 36) }, { "deviation", 1 }));
    else if (letter == 'A')
        draw(pen, "attention", WITH({ "heads", some_divisor(pen, channels) }, { "causal", next != 'A' }));
    else if (letter == 'p' || letter == 'a')
        draw(pen, letter == 'p' ? "max_pool" : "avg_pool", WITH({ "size", PICK(pen, 1, 2, 2, 2, 3) }));
    else if (letter == 'm')
        draw(pen, "global_pool", WITH({ "mode", PICK(pen, 0, 0, 1) }));
    else if (letter == 'j')
        draw(pen, "random_crop", WITH({ "padding", PICK(pen, 1, 3, 13) }));
    else if (letter == 'o')
        draw(pen, "dropout", WITH({ "rate", 0.25 }));
    else if (letter == 'G')
        pen->last = general_op(pen->net.graph, pen->last, width);
    else if (letter == '=')
        pen->net.y = pen->net.x;
    else if (letter == '(' || letter == '[')
        pen->opened = pen->last;
    else
        draw(pen, plain[(int)letter], NULL);
}

static void draw_loss_and_update(struct pen *pen, int number, bool simplify)
{
    static const char *const optimizers[] = { "adam", "sgd", "adamw", "sgd" };
    const struct tensor *labels = &pen->net.y->tensor;
    int choice = PICK(pen, 0, 0, 0, 0, 1, 2),
        each = labels->type == DTYPE_F32 ? (int)(tensor_count(labels) / labels->shape.dims[0]) : 1;
    const struct form *loss = catalog_losses[each > 1 ? 1 + number % 2 : choice];
    draw(pen, "dense", WITH({ "units", loss == catalog_losses[0] ? PICK(pen, 2, 3, 10, 19) : each }));
    CHECK_OK(((const struct loss_type *)loss)->build(pen->net.graph, pen->last, pen->net.y, &pen->net.loss));

    double settings[SETTINGS_MAX], momentum = 0.9 * PICK(pen, 0, 1), decay = 0.1 * PICK(pen, 0, 1);
    const struct form *optimizer =
        find_form(catalog_optimizers, optimizers[number % COUNT(optimizers)],
                  WITH({ "epsilon", 0.01 }, { "momentum", momentum }, { "weight_decay", decay }), settings);
    net_finish(&pen->net, optimizer, settings, number % 5 == 0 ? 0.5 : 0, simplify);
}

struct net net_sketch(struct arena *arena, const char *sketch, struct shape sample, int64_t batch, int number,
                      bool simplify)
{
    struct pen pen = { .seed = number };
    const char *text = arena_printf(arena, "net %d, %s", number, sketch);
    pen.net = net_begin(arena, text, sample, batch, sketch[0] == 'e' ? PICK(&pen, 2, 7, 40) : 0);
    pen.last = pen.opened = pen.net.x;
    while (*sketch) {
        char letter = *sketch, *rest;
        int width = (int)strtol(sketch + 1, &rest, 10);
        sketch = rest + strspn(rest, " ");
        draw_letter(&pen, letter, width, *sketch);
    }
    draw_loss_and_update(&pen, number, simplify);
    return pen.net;
}

struct net net_awkward(struct arena *arena, int number, bool simplify)
{
    static const char *const kinds[NET_KINDS] = {
        "drdr",
        "drodi",
        "crpcrp",
        "cpcp",
        "crvr",
        "cs",
        "corop",
        "csrp",
        "wrwrwrp",
        "c21 gr hr g",
        "c hp g",
        "cbr(Cb)r sb",
        "wbr wb (Cb)",
        "dt brt dt b =",
        "zr(z)rz c",
        "cjk [C] af",
        "c (Ct) r (u) r m",
        "en (lA) (lduD) l",
        "e (AA) [D] du",
    };
    struct pen pen = { .seed = ~(uint64_t)number };
    const char *sketch = kinds[number % NET_KINDS];
    struct shape sample = { .rank = sketch[0] == 'e' ? 1 : 3 };
    sample.dims[0] = sample.rank == 1 ? PICK(&pen, 2, 7, 16, 19) : PICK(&pen, 9, 10);
    sample.dims[1] = PICK(&pen, 9, 11, 12);
    sample.dims[2] = PICK(&pen, 1, 2, 3);
    return net_sketch(arena, sketch, sample, strpbrk(sketch, "bw") ? PICK(&pen, 5, 7) : PICK(&pen, 1, 2, 5, 7), number,
                      simplify);
}

struct net net_general(struct arena *arena, int number)
{
    int op = number % GENERAL_OPS;
    return net_sketch(arena, arena_printf(arena, "c%d G%d", op % 2 ? 3 : 19, op), SHAPE(3, 7, 1), 3, number, true);
}
