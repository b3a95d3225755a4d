"""The examples' data as NumPy arrays, encoded as ffdl-learner encodes it, with images channels first."""
import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np

FASHION = Path("/usr/share/datasets/fashion-mnist")


class Data(NamedTuple):
    inputs: dict  # by name, in the order in which a twin takes them
    labels: np.ndarray
    classes: int
    ids: dict = {}  # how many an input has, if that is not the number of classes


def read_idx(path):
    """As for ffdl-learner, the file may also be gzipped."""
    raw = path.read_bytes() if path.exists() else gzip.decompress(Path(f"{path}.gz").read_bytes())
    shape = np.frombuffer(raw, ">u4", raw[3], offset=4)
    return np.frombuffer(raw, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def load_fashion(folder=FASHION, split="train"):
    prefix = "train" if split == "train" else "t10k"
    images = read_idx(Path(folder, f"{prefix}-images-idx3-ubyte"))[:, None].astype(np.float32)
    images /= 255
    return Data({"images": images}, read_idx(Path(folder, f"{prefix}-labels-idx1-ubyte")).astype(np.int64), 10)


def load_text(folder, context):
    """Windows of input.txt that do not overlap. A character's id is its rank among those of the text."""
    codes = np.frombuffer(Path(folder, "input.txt").read_text().encode("utf-32-le"), np.uint32)
    alphabet, ids = np.unique(codes, return_inverse=True)
    end = (len(ids) - 1) // context * context
    return Data({"tokens": ids[:end].reshape(-1, context)}, ids[1:end + 1].reshape(-1, context), len(alphabet))
