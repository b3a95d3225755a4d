# A convolutional network that sorts Fashion-MNIST's pictures of clothes into ten classes.
data:
  format: idx
  train:
    images: train-images-idx3-ubyte.gz
    labels: train-labels-idx1-ubyte.gz
  test:
    images: t10k-images-idx3-ubyte.gz
    labels: t10k-labels-idx1-ubyte.gz

layers:
  - conv: {filters: 32, size: 5, padding: same}
  - relu
  - max_pool: 2
  - conv: {filters: 64, size: 5, padding: same}
  - relu
  - max_pool: 2
  - dense: 1024
  - relu
  - dropout: 0.5
  - dense: 10

loss: cross_entropy
optimizer: adam
learning_rate: 0.001
schedule: cosine
batch_size: 128
epochs: 4
