/* Nets from a letter for each layer. A number after a letter is its width, and all else is chosen to be awkward.
 *
 *   c conv        v valid conv    s strided conv   w 3x3 conv      g grouped conv  h depthwise conv
 *   C conv, and D dense, as wide as at the bracket d dense         e embedding     n positions      A attention
 *   p max_pool    a avg_pool      m global_pool    f flatten       j random_crop   k random_flip    o dropout
 *   r relu        u gelu          i sigmoid        t tanh          l layer_norm    b batch_norm     z the same, frozen
 *   (...) adds its input to its output, and [...] concatenates them; with a = anywhere, the input is the label */
#include <stdlib.h>

#include "nets.h"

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
