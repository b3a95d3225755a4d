"""Writes small ONNX files with nothing but Python, as the wire format of protocol buffers."""
import math
import random
import struct

FLOAT, INT64, FLOAT16 = 1, 7, 10


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def message(*fields):
    """Of (number, value) pairs. A list is a repeated field, and bytes may be a message."""
    packed = b""
    for number, values in fields:
        for value in values if isinstance(values, (list, tuple)) else [values]:
            value = value.encode() if isinstance(value, str) else value
            if isinstance(value, bytes):
                packed += varint(number << 3 | 2) + varint(len(value)) + value
            elif isinstance(value, float):
                packed += varint(number << 3 | 5) + struct.pack("<f", value)
            else:
                packed += varint(number << 3) + varint(value)
    return packed


def pack_floats(numbers):
    return struct.pack(f"<{len(numbers)}f", *numbers)


def floats(name, dims, numbers=None):
    """Its numbers are drawn by its name, unless they are given."""
    draw = random.Random(name)
    numbers = [draw.uniform(-0.3, 0.3) for _ in range(math.prod(dims))] if numbers is None else numbers
    return message((1, dims), (2, FLOAT), (8, name), (9, pack_floats(numbers)))


def integers(name, numbers):
    dims = [len(numbers)] if isinstance(numbers, list) else []
    return message((1, dims), (2, INT64), (7, numbers), (8, name))


def external(name, dims, location, offset=0):
    entries = [message((1, "location"), (2, str(location))), message((1, "offset"), (2, str(offset)))]
    return message((1, dims), (2, FLOAT), (8, name), (13, entries), (14, 1))


def attribute(name, value):
    field, kind = {float: (2, 1), int: (3, 2), str: (4, 3), bytes: (6, 5), list: (8, 7)}[type(value)]  # bytes: a graph
    return message((1, name), (field, value), (20, kind))


def node(kind, inputs, outputs, domain="", **attributes):
    """Names are separated by spaces."""
    return message((1, inputs.split()), (2, outputs.split()), (4, kind),
                   (5, [attribute(*item) for item in attributes.items()]), (7, domain))


def port(name, dims, kind=FLOAT):
    axes = [message((2 if isinstance(size, str) else 1, size)) for size in dims]
    return message((1, name), (2, message((1, message((1, kind), (2, message((1, axes))))))))


def model(nodes, initializers, dims, kind=FLOAT, opset=18):
    """From x, with these dims, to y."""
    graph = message((1, nodes), (2, "net"), (5, initializers), (11, port("x", dims, kind)), (12, message((1, "y"))))
    return message((1, 8), (7, graph), (8, message((1, ""), (2, opset))))


def linear(weight=None, batch="batch", features=24, classes=3, **settings):
    nodes = [node("Flatten", "x", "flat"), node("Gemm", "flat fc.weight fc.bias", "y", transB=1)]
    initializers = [weight or floats("fc.weight", [classes, features]), floats("fc.bias", [classes])]
    return model(nodes, initializers, [batch, features], **settings)


def convolutional(batch="batch", classes=3):
    """For grey images of 6 x 4."""
    nodes = [node("Conv", "x conv.weight", "a", pads=[1, 1, 1, 1]),
             node("BatchNormalization", "a norm.weight norm.bias norm.running_mean norm.running_var", "b"),
             node("Relu", "b", "c"), node("MaxPool", "c", "d", kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1]),
             node("Reshape", "d /rows", "e"), node("Dropout", "e /rate", "f"),
             node("Gemm", "f fc.weight fc.bias", "y", transB=1)]
    initializers = [floats("conv.weight", [4, 1, 3, 3]), floats("norm.weight", [4], [1] * 4), floats("norm.bias", [4]),
                    floats("norm.running_mean", [4]), floats("norm.running_var", [4], [1] * 4),
                    integers("/rows", [batch if isinstance(batch, int) else -1, 24]), floats("/rate", [], [0.1]),
                    floats("fc.weight", [classes, 24]), floats("fc.bias", [classes])]
    return model(nodes, initializers, [batch, 1, 6, 4])


def attentive(batch=2, between=()):
    """Causal attention of two heads, over 5 of 7 ids, with tied weights. `between` turns the weights p into r."""
    heads = [step for part in "qkv" for step in (node("Reshape", f"{part} /heads", f"{part}1"),
                                                 node("Transpose", f"{part}1", f"{part}2", perm=[0, 2, 1, 3]))]
    nodes = [node("Gather", "words.weight x", "a"), node("Add", "a places", "b"),
             node("LayerNormalization", "b norm.weight", "c"), node("MatMul", "c qkv.weight", "d"),
             node("Split", "d", "q k v", axis=2), *heads, node("Transpose", "k2", "k3", perm=[0, 1, 3, 2]),
             node("MatMul", "q2 k3", "s"), node("Div", "s /root", "s1"), node("Expand", "/never /square", "m"),
             node("Trilu", "m /one", "mask"), node("Add", "s1 mask", "s2"), node("Softmax", "s2", "p"),
             *(between or [node("Identity", "p", "r")]), node("MatMul", "r v2", "e"),
             node("Transpose", "e", "f", perm=[0, 2, 1, 3]), node("Reshape", "f /joined", "g"),
             node("Add", "g b", "h"), node("Transpose", "words.weight", "head"), node("MatMul", "h head", "y")]
    initializers = [floats("words.weight", [7, 8]), floats("places", [5, 8]), floats("norm.weight", [8], [1] * 8),
                    floats("qkv.weight", [8, 24]), integers("/heads", [batch, 5, 2, 4]), floats("/root", [], [2]),
                    floats("/never", [], [-math.inf]), integers("/square", [5, 5]), integers("/one", 1),
                    integers("/joined", [batch, 5, 8])]
    return model(nodes, initializers, [batch, 5], INT64)


def miscellany():
    """For grey images of 6 x 4, through many of the operators that no layer has."""
    nodes = [node("Pad", "x /pads", "a"), node("AveragePool", "a", "b", kernel_shape=[2, 2]),
             node("Tile", "b /twice", "c"), node("Slice", "c /first /end /axis /step", "d"),
             node("Concat", "d c", "e", axis=2), node("HardSwish", "e", "f"), node("Mul", "f gain", "g"),
             node("InstanceNormalization", "g norm.weight norm.bias", "h"), node("Gelu", "h", "i", approximate="tanh"),
             node("ReduceMean", "i /axis", "j", keepdims=0), node("Shape", "j", "size", end=1),
             node("Concat", "size /rest", "rows", axis=0), node("Reshape", "j rows", "k"),
             node("MatMul", "k fc.weight", "l"), node("LogSoftmax", "l", "y")]
    initializers = [integers("/pads", [0, 0, 1, 0, 0, 0, 0, 1]), integers("/twice", [1, 2, 1, 1]),
                    integers("/first", [1]), integers("/end", [9]), integers("/axis", [2]), integers("/step", [2]),
                    integers("/rest", [-1]), floats("gain", [2, 1, 1]), floats("norm.weight", [2]),
                    floats("norm.bias", [2]), floats("fc.weight", [8, 3])]
    return model(nodes, initializers, ["batch", 1, 6, 4], opset=20)
