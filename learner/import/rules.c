#include "import/rules.h"

#include "ops/activations.h"
#include "ops/relu.h"

#define FOLD(name, result) \
    static double name(double a, double b) \
    { \
        (void)b; \
        return (result); \
    }

FOLD(both, a != 0 && b != 0)
FOLD(ceiling, ceil(a))
FOLD(cosine, cos(a))
FOLD(either, a != 0 || b != 0)
FOLD(equal, a == b)
FOLD(floored, floor(a))
FOLD(greater, a > b)
FOLD(less, a < b)
FOLD(negation, a == 0)
FOLD(not_greater, a <= b)
FOLD(not_less, a >= b)
FOLD(remainder_of, a - b * floor(a / b))
FOLD(sine, sin(a))

#define ALL INPUTS_FROM(0)
#define CURVE(name, ...) \
    { \
        name, lower_curve, 1, .curve = { __VA_ARGS__ } \
    }
#define FOLDED(name, inputs, function) \
    { \
        name, lower_fold, inputs, .fixed = ALL, .takes_empty = true, .fold = (function) \
    }
#define SHAPING(name, function, inputs) \
    { \
        name, function, inputs, .fixed = INPUTS_FROM(1), .takes_empty = true \
    }

static const struct rule rules[] = {
    CURVE("Abs", .kind = CURVE_ABS),
    { "Add", lower_add, 2, .takes_scores = true },
    FOLDED("And", 2, both),
    { "AveragePool", lower_average_pool, 1, .lacks = average_pool_lacks },
    { "BatchNormalization", lower_batch_norm, 5, .weights = INPUTS_FROM(1) },
    { "Cast", lower_cast, 1, .takes_empty = true, .takes_scores = true },
    { "CastLike", lower_cast, 2, .unread = INPUT(1), .takes_empty = true, .takes_scores = true },
    FOLDED("Ceil", 1, ceiling),
    { "Clip", lower_clip, 1, .fixed = INPUTS_FROM(1) },
    { "Concat", lower_concat, 1, .takes_empty = true },
    { "Constant", lower_constant, .required = 0 },
    { "ConstantOfShape", lower_constant_of_shape, 1, .fixed = ALL, .takes_empty = true },
    { "Conv", lower_conv, 2, .weights = INPUTS_FROM(1), .lacks = conv_lacks },
    FOLDED("Cos", 1, cosine),
    { "Div", lower_divide, 2, .takes_scores = true },
    { "Dropout", lower_dropout, 1, .fixed = INPUTS_FROM(1), .takes_scores = true },
    CURVE("Elu", CURVE_ELU, .a = 1),
    FOLDED("Equal", 2, equal),
    CURVE("Erf", .kind = CURVE_ERF),
    CURVE("Exp", .kind = CURVE_EXP),
    SHAPING("Expand", lower_expand, 2),
    { "Flatten", lower_flatten, .required = 1 },
    FOLDED("Floor", 1, floored),
    { "Gather", lower_gather, 2, .weights = INPUT(0) },
    { "Gelu", lower_gelu, .required = 1 },
    { "Gemm", lower_gemm, 2, .weights = INPUTS_FROM(1) },
    { "GlobalAveragePool", lower_global_average_pool, .required = 1 },
    { "GlobalMaxPool", lower_global_max_pool, .required = 1 },
    FOLDED("Greater", 2, greater),
    FOLDED("GreaterOrEqual", 2, not_less),
    { "HardSigmoid", lower_hard_sigmoid, .required = 1 },
    { "HardSwish", lower_hard_swish, .required = 1 },
    { "Identity", lower_identity, 1, .takes_empty = true, .takes_scores = true },
    { "InstanceNormalization", lower_instance_norm, 3, .weights = INPUTS_FROM(1) },
    { "IsNaN", lower_is_nan, 1, .unread = ALL, .takes_scores = true },
    { "LayerNormalization", lower_layer_norm, 2, .weights = INPUTS_FROM(1) },
    CURVE("LeakyRelu", CURVE_LEAKY, .a = 0.01f),
    FOLDED("Less", 2, less),
    FOLDED("LessOrEqual", 2, not_greater),
    CURVE("Log", .kind = CURVE_LOG),
    { "LogSoftmax", lower_log_softmax, .required = 1 },
    { "MatMul", lower_matmul, 2, .weights = INPUT(1), .takes_scores = true },
    { "Max", lower_extreme, 1, .fixed = INPUTS_FROM(1) },
    { "MaxPool", lower_max_pool, 1, .lacks = window_lacks },
    { "Min", lower_extreme, 1, .fixed = INPUTS_FROM(1) },
    FOLDED("Mod", 2, remainder_of),
    { "Mul", lower_multiply, 2, .takes_scores = true },
    CURVE("Neg", CURVE_LINE, .a = -1),
    FOLDED("Not", 1, negation),
    FOLDED("Or", 2, either),
    { "Pad", lower_pad, 1, .fixed = INPUTS_FROM(1), .lacks = pad_lacks },
    { "Pow", lower_power, 2, .fixed = INPUT(1) },
    { "Range", lower_range, 3, .fixed = ALL },
    CURVE("Reciprocal", CURVE_POWER, .a = -1),
    SHAPING("ReduceMean", lower_reduce, 1),
    SHAPING("ReduceSum", lower_reduce, 1),
    { "Relu", lower_activation, 1, .layer = &layer_relu },
    SHAPING("Reshape", lower_reshape, 2),
    { "SequenceAt", lower_sequence_at, 2, .fixed = INPUT(1) },
    { "Shape", lower_shape, 1, .unread = ALL, .takes_empty = true, .takes_scores = true },
    { "Sigmoid", lower_activation, 1, .layer = &layer_sigmoid },
    FOLDED("Sin", 1, sine),
    { "Size", lower_size, 1, .unread = ALL, .takes_empty = true, .takes_scores = true },
    SHAPING("Slice", lower_slice, 1),
    { "Softmax", lower_softmax, 1, .takes_scores = true },
    CURVE("Softplus", .kind = CURVE_SOFTPLUS),
    SHAPING("Split", lower_split, 1),
    SHAPING("SplitToSequence", lower_identity, 1),
    CURVE("Sqrt", CURVE_POWER, .a = 0.5f),
    SHAPING("Squeeze", lower_squeeze, 1),
    { "Sub", lower_subtract, .required = 2 },
    { "Tanh", lower_activation, 1, .layer = &layer_tanh },
    { "Tile", lower_tile, 2, .fixed = INPUT(1) },
    { "Transpose", lower_transpose, .required = 1 },
    { "Trilu", lower_trilu, 1, .fixed = ALL },
    SHAPING("Unsqueeze", lower_unsqueeze, 1),
    { "Where", lower_where, 3, .fixed = INPUT(0), .takes_scores = true },
};

const struct rule *rule_find(const Onnx__NodeProto *node)
{
    for (size_t i = 0; i < COUNT(rules); i++)
        if (proto_is(node, rules[i].type))
            return &rules[i];
    return NULL;
}
