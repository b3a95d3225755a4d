name: h2o3
description: Gradient-boosted trees in H2O, on a table that the script makes
memory: 2GB

framework:
  name: h2o3
  version: latest
  command: python3 train.py

hyperparams:
  TREES: 40
