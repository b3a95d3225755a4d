"""Starts an H2O node inside the job, and has it learn which points of a cube lie inside a ball."""
import json
import os
import random
from pathlib import Path

import h2o
from h2o.estimators import H2OGradientBoostingEstimator

RESULTS = Path(os.environ["RESULT_DIR"])

random.seed(1)
with open("points.csv", "w") as table:
    print("x,y,z,place", file=table)
    for _ in range(10000):
        point = [random.uniform(-1, 1) for _ in range(3)]
        print(*point, "inside" if sum(axis ** 2 for axis in point) < 1 else "outside", sep=",", file=table)

h2o.init(nthreads=int(os.environ["OMP_NUM_THREADS"]), max_mem_size="1G")
h2o.no_progress()
train, test = h2o.import_file(os.path.abspath("points.csv")).split_frame([0.8], seed=1)
model = H2OGradientBoostingEstimator(model_id="ball", ntrees=int(os.environ["TREES"]), seed=1)
model.train(y="place", training_frame=train)

summary = {"test_auc": model.model_performance(test).auc()}
print(summary)
(RESULTS / "summary.json").write_text(json.dumps(summary))
model.download_mojo(str(RESULTS))
h2o.cluster().shutdown()
