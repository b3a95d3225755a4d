"""The same models in TensorFlow, for the benchmark alone: their weights have Keras's names and layouts."""
from functools import partial

import keras
import tensorflow as tf
from keras import layers

from peers.data import load_fashion, load_text


def chain(x, *steps):
    for step in steps:
        x = step(x)
    return x


def mlp(x, classes, hidden):
    return chain(x, layers.Flatten(), *(layers.Dense(units, "relu") for units in hidden), layers.Dense(classes))


def conv(filters, size):
    return layers.Conv2D(filters, size, padding="same", activation="relu")


def fashion_cnn(x, classes):
    return chain(x, conv(32, 5), layers.MaxPool2D(), conv(64, 5), layers.MaxPool2D(), layers.Flatten(),
                 layers.Dense(1024, "relu"), layers.Dropout(0.5), layers.Dense(classes))


def other_vgg(x, classes):
    x = chain(x, conv(48, 3), conv(48, 3), layers.AvgPool2D(2), conv(96, 3), conv(96, 3), layers.AvgPool2D(2))
    return mlp(x, classes, [200])


def fashion_resnet(x, classes):
    def conv_norm(x, filters, size, stride=1):
        return chain(x, layers.Conv2D(filters, size, stride, "same", use_bias=False), layers.BatchNormalization())

    relu = keras.ops.relu
    x = relu(conv_norm(x, 16, 3))
    for filters, stride in (16, 1), (32, 2), (64, 2):
        skip = conv_norm(x, filters, 1, stride) if stride > 1 else x
        x = relu(skip + conv_norm(relu(conv_norm(x, filters, 3, stride)), filters, 3))
    return chain(x, layers.GlobalAvgPool2D(), layers.Dense(classes))


class Positions(layers.Layer):
    def build(self, shape):
        self.table = self.add_weight(shape[1:], "random_normal")

    def call(self, x):
        return x + self.table


def gpt(x, classes, width, heads, depth):
    x = chain(x, layers.Embedding(classes, width), Positions())
    for _ in range(depth):
        normed = layers.LayerNormalization()(x)
        x += layers.MultiHeadAttention(heads, width // heads)(normed, normed, use_causal_mask=True)
        x += chain(x, layers.LayerNormalization(), layers.Dense(4 * width, "gelu"), layers.Dense(width))
    return chain(x, layers.LayerNormalization(), layers.Dense(classes))


class Twin:
    def __init__(self, build, optimizer, load, steps_per_call=1):
        """A small model takes many steps in each call, as with Keras's steps_per_execution."""
        self.build, self.optimizer, self.load, self.steps_per_call = build, optimizer, load, steps_per_call

    def steps(self, data, batch_size, xla):
        """Trains for ever on random batches, and yields the samples and the loss of each call."""
        (inputs,) = data.inputs.values()
        inputs = inputs.transpose(0, 2, 3, 1) if inputs.ndim == 4 else inputs
        sample = keras.Input(inputs.shape[1:], dtype=inputs.dtype.name)
        model, optimizer = keras.Model(sample, self.build(sample, data.classes)), self.optimizer()
        optimizer.build(model.trainable_variables)
        tables = [tf.Variable(table, trainable=False) for table in (inputs, data.labels)]

        @tf.function(jit_compile=xla)
        def update(x, labels):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, model(x, training=True)))
            optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
            return loss

        @tf.function
        def call():
            loss = 0.0
            for _ in tf.range(self.steps_per_call) if self.steps_per_call > 1 else range(1):
                rows = tf.random.uniform([batch_size], maxval=len(inputs), dtype=tf.int32)
                loss = update(*(tf.gather(table, rows) for table in tables))
            return loss

        while True:
            yield batch_size * self.steps_per_call, call().numpy()


ADAM = partial(keras.optimizers.Adam, 1e-3)
ADAMW = partial(keras.optimizers.AdamW, 1e-3)
MOMENTUM = partial(keras.optimizers.SGD, momentum=0.9)

TWINS = {
    "fashion-mlp": Twin(partial(mlp, hidden=[100]), ADAM, load_fashion, steps_per_call=50),
    "fashion-mlp-wide": Twin(partial(mlp, hidden=[1024, 1024]), ADAM, load_fashion),
    "fashion-cnn": Twin(fashion_cnn, ADAM, load_fashion),
    "fashion-resnet": Twin(fashion_resnet, partial(MOMENTUM, 0.05), load_fashion),
    "char-gpt": Twin(partial(gpt, width=128, heads=4, depth=4), ADAMW, partial(load_text, context=64)),
    "other-vgg": Twin(other_vgg, partial(MOMENTUM, 0.01, weight_decay=5e-4), load_fashion),
    "other-gpt": Twin(partial(gpt, width=320, heads=5, depth=2), ADAMW, partial(load_text, context=150)),
}
