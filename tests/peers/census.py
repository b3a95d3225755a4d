"""The inputs of census-wide-deep, worked out from the CSV files without ffdl-learner."""
import csv
from pathlib import Path

import numpy as np

from peers.data import Data
from peers.randomness import random_at, random_key

COLUMNS = ("age workclass fnlwgt education education_num marital_status occupation relationship race sex capital_gain "
           "capital_loss hours_per_week native_country income").split()
CATEGORIES = "workclass", "education", "marital_status", "occupation", "relationship"
AMOUNTS = "age", "education_num", "capital_gain", "capital_loss", "hours_per_week"
AGES = 18, 25, 30, 35, 40, 45, 50, 55, 60, 65
BUCKETS, CROSSED_TEXT_BUCKETS, RESERVOIR = 1000, 1 << 24, 1 << 14


def read_columns(path):
    with open(path, newline="") as file:
        rows = [row for row in csv.reader(file, skipinitialspace=True) if len(row) == len(COLUMNS)]
    return {name: np.char.lower(cells) for name, cells in zip(COLUMNS, zip(*rows))}


# Each feature is its ids, in which 0 is missing or unknown, and how many there can be.

def categorical(cells, training_cells):
    ids = {value: place + 1 for place, value in enumerate(sorted(set(training_cells) - {"?"}))}
    return np.array([ids.get(cell, 0) for cell in cells]), len(ids) + 1


def bucketed(cells, boundaries):
    return np.searchsorted(boundaries, cells.astype(float), side="right") + 1, len(boundaries) + 2


def equal_shares(cells, buckets):
    """Boundaries, of which each is above the last, from a reservoir of the cells."""
    drawn = cells[:RESERVOIR].astype(float)
    for seen in range(RESERVOIR, len(cells)):
        if (place := random_at(0, seen) % (seen + 1)) < RESERVOIR:
            drawn[place] = float(cells[seen])
    values, boundaries, last = np.sort(drawn), [], 0
    for place in (share * len(values) // buckets for share in range(1, buckets)):
        above = max(place, np.searchsorted(values, values[last], side="right"))
        if last < place and above < len(values):
            boundaries.append(values[last := above])
    return boundaries


def hashed(cells, buckets=BUCKETS):
    ids = {cell: 0 if cell == "?" else 1 + random_key(0, cell) % buckets for cell in set(cells)}
    return np.array([ids[cell] for cell in cells]), buckets + 1


def crossed(*features):
    hashes = [0] * len(features[0][0])
    for ids, _ in features:
        hashes = [random_at(key, counter) for key, counter in zip(hashes, ids.tolist())]
    return np.array([1 + each % BUCKETS for each in hashes]), BUCKETS + 1


def join(features):
    ends = np.cumsum([0, *(size for _, size in features)])
    return np.stack([ids + start for (ids, _), start in zip(features, ends)], 1), int(ends[-1])


def load_census(folder, split="train"):
    known = read_columns(Path(folder, "adult.data"))
    table = known if split == "train" else read_columns(Path(folder, "adult.test"))
    categories = [categorical(table[name], known[name]) for name in CATEGORIES]
    age = bucketed(table["age"], AGES)
    hours = bucketed(table["hours_per_week"], equal_shares(known["hours_per_week"], 8))
    job = [hashed(table[name], CROSSED_TEXT_BUCKETS) for name in ("education", "occupation")]
    hashes = [hashed(table[name]) for name in ("capital_gain", "capital_loss", "native_country")]
    wide, wide_ids = join([*categories, age, hours, *hashes, crossed(*job), crossed(age, *job)])
    deep, deep_ids = join(categories)
    amounts, usual = (np.stack([columns[name].astype(float) for name in AMOUNTS], 1) for columns in (table, known))
    amounts = ((amounts - usual.mean(0)) / usual.std(0)).astype(np.float32)
    labels = np.char.startswith(table["income"], ">").astype(np.float32)[:, None]
    return Data({"wide": wide, "categories": deep, "amounts": amounts}, labels, 2,
                {"wide": wide_ids, "categories": deep_ids})
