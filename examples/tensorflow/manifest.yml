name: tensorflow
description: A small convolutional network on Fashion-MNIST, in TensorFlow 2
memory: 2GB

# With no `connection`, the buckets are in the platform's own store. examples/fashion-mlp says how to fill this one.
data_stores:
  - id: fashion-mnist
    type: mount_cos
    training_data:
      container: fashion-mnist

framework:
  name: tensorflow
  version: "2.19.0"
  command: python3 train.py

hyperparams:
  EPOCHS: 2

evaluation_metrics:
  type: tensorboard
