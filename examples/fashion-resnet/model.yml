# A residual network of three stages that sorts Fashion-MNIST's pictures of clothes into ten classes.
data:
  format: idx
  train:
    images: train-images-idx3-ubyte.gz
    labels: train-labels-idx1-ubyte.gz
  test:
    images: t10k-images-idx3-ubyte.gz
    labels: t10k-labels-idx1-ubyte.gz

layers:
  - conv: {filters: 16, size: 3, bias: false}
  - batch_norm
  - relu

  - residual:
      - conv: {filters: 16, size: 3, bias: false}
      - batch_norm
      - relu
      - conv: {filters: 16, size: 3, bias: false}
      - batch_norm
  - relu

  - residual:
      skip:
        - conv: {filters: 32, size: 1, stride: 2, bias: false}
        - batch_norm
      layers:
        - conv: {filters: 32, size: 3, stride: 2, bias: false}
        - batch_norm
        - relu
        - conv: {filters: 32, size: 3, bias: false}
        - batch_norm
  - relu

  - residual:
      skip:
        - conv: {filters: 64, size: 1, stride: 2, bias: false}
        - batch_norm
      layers:
        - conv: {filters: 64, size: 3, stride: 2, bias: false}
        - batch_norm
        - relu
        - conv: {filters: 64, size: 3, bias: false}
        - batch_norm
  - relu

  - global_pool
  - dense: 10

loss: cross_entropy
optimizer:
  sgd: {momentum: 0.9}
learning_rate: 0.05
batch_size: 128
epochs: 2
