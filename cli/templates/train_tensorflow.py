"""Learns which arm of a spiral a point lies on. Whatever is written to RESULT_DIR is kept."""
import os

import numpy as np
import tensorflow as tf

table = np.loadtxt("spiral.csv", delimiter=",", skiprows=1, dtype="float32")
points, arms = table[:, :2], table[:, 2]

model = tf.keras.Sequential([
    tf.keras.layers.Dense(64, activation="relu"),
    tf.keras.layers.Dense(64, activation="relu"),
    tf.keras.layers.Dense(3, activation="softmax"),
])
model.compile(tf.keras.optimizers.Adam(0.01), loss="sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(points, arms, batch_size=32, epochs=10, verbose=2)
model.save_weights(os.path.join(os.environ.get("RESULT_DIR", "."), "model.weights.h5"))
