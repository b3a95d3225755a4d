# Shapes that no example has, to show that the speed is general: wider 3x3 convolutions, and average pooling.
data:
  format: idx
  train: {images: train-images-idx3-ubyte.gz, labels: train-labels-idx1-ubyte.gz}
  test: {images: t10k-images-idx3-ubyte.gz, labels: t10k-labels-idx1-ubyte.gz}

layers:
  - repeat: {times: 2, layers: [conv: {filters: 48, size: 3}, relu]}
  - avg_pool: 2
  - repeat: {times: 2, layers: [conv: {filters: 96, size: 3}, relu]}
  - avg_pool: 2
  - dense: 200
  - relu
  - dense: 10

optimizer:
  sgd: {momentum: 0.9, weight_decay: 0.0005}
learning_rate: 0.01
batch_size: 50
