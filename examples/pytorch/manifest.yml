name: pytorch
description: A 784-128-10 network on Fashion-MNIST, in PyTorch
memory: 2GB

# With no `connection`, the buckets are in the platform's own store. examples/fashion-mlp says how to fill this one.
data_stores:
  - id: fashion-mnist
    type: mount_cos
    training_data:
      container: fashion-mnist

framework:
  name: pytorch
  version: latest
  command: python3 train.py

hyperparams:
  EPOCHS: 3

evaluation_metrics:
  type: emetrics_file
