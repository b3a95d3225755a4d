"""Data for the examples, in files with the names that they expect, and small enough to load many times.

If FFDL_TEST_DATA names a folder with tinyshakespeare.txt, adult.data and adult.test, those take the place of what is
made up here.
"""
import os
import random
import shutil
import string
import struct
from pathlib import Path

from peers.census import CATEGORIES, COLUMNS
from peers.data import FASHION, read_idx

REAL = os.environ.get("FFDL_TEST_DATA")
TEST_CHARACTERS = 1000


def write_fashion(folder):
    for prefix, count in ("train", 5200), ("t10k", 50):
        for name in f"{prefix}-images-idx3-ubyte", f"{prefix}-labels-idx1-ubyte":
            array = read_idx(FASHION / name)[:count]
            (folder / name).write_bytes(struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) +
                                        array.tobytes())


def write_text(folder):
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_letters + "éß'", k=draw.randint(1, 8))) for _ in range(200)]
    made = "".join(draw.choice(words) + draw.choice("    ,.\n") for _ in range(8000))
    text = Path(REAL, "tinyshakespeare.txt").read_text() if REAL else made
    (folder / "input.txt").write_text(text)
    (folder / "test.txt").write_text(text[:TEST_CHARACTERS])


def census_row(draw):
    row = {name: draw.choice(["?", *(f"{name.title()}-{value}" for value in range(6))])
           for name in (*CATEGORIES, "race", "sex", "native_country")}
    row.update(age=draw.randint(17, 80), fnlwgt=draw.randint(1, 10**6), education_num=draw.randint(1, 16),
               capital_gain=draw.choice([0, 0, draw.randint(1, 20000)]), capital_loss=draw.choice([0, 0, 0, 1900]),
               hours_per_week=draw.choice([40, draw.randint(1, 99)]))
    row["income"] = ">50K" if row["age"] + 3 * row["education_num"] + draw.gauss(0, 10) > 85 else "<=50K"
    return ", ".join(str(row[name]) for name in COLUMNS)


def write_census(folder):
    draw = random.Random(0)
    for name, start, end, count in ("adult.data", "", "\n", 2000), ("adult.test", "|1x3 Cross validator\n", ".\n", 200):
        if REAL:
            shutil.copy(Path(REAL, name), folder)
        else:
            (folder / name).write_text(start + "".join(census_row(draw) + end for _ in range(count)))
