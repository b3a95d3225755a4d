"""Trains with Keras, and writes TensorBoard scalars under LOG_DIR, where `ffdl emetrics` finds them as it runs."""
import gzip
import os
from pathlib import Path

import numpy as np
import numpy.typing as npt
import tensorflow as tf

DATA, LOGS, RESULTS = (Path(os.environ[name]) for name in ("DATA_DIR", "LOG_DIR", "RESULT_DIR"))
WRITERS = {group: tf.summary.create_file_writer(str(LOGS / "tb" / group)) for group in ("train", "test")}


def read(part: str) -> tuple[npt.NDArray[np.uint8], npt.NDArray[np.uint8]]:
    images = np.frombuffer(gzip.decompress((DATA / f"{part}-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16)
    labels = np.frombuffer(gzip.decompress((DATA / f"{part}-labels-idx1-ubyte.gz").read_bytes()), np.uint8, offset=8)
    return images.reshape(-1, 28, 28, 1), labels


def record(group: str, step: int, scalars: dict[str, float]) -> None:
    with WRITERS[group].as_default(step):
        for name, value in scalars.items():
            tf.summary.scalar(name, value)
    WRITERS[group].flush()  # or they would show only every two minutes


class Recorder(tf.keras.callbacks.Callback):  # type: ignore[misc]  # Keras has no annotations
    step = 0

    def on_train_batch_end(self, batch: int, logs: dict[str, float]) -> None:
        self.step += 1
        if self.step % 50 == 0:
            record("train", self.step, logs)

    def on_test_end(self, logs: dict[str, float]) -> None:
        record("test", self.step, logs)


model = tf.keras.Sequential([
    tf.keras.Input((28, 28, 1)),
    tf.keras.layers.Rescaling(1 / 255),
    tf.keras.layers.Conv2D(16, 5, strides=2, activation="relu"),
    tf.keras.layers.Flatten(),
    tf.keras.layers.Dense(64, activation="relu"),
    tf.keras.layers.Dense(10, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(*read("train"), batch_size=100, epochs=int(os.environ["EPOCHS"]), validation_data=read("t10k"),
          callbacks=[Recorder()], verbose=2)
model.save(RESULTS / "model.keras")
