# A small fully connected network that sorts Fashion-MNIST's pictures of clothes into ten classes.
data:
  format: idx
  train:
    images: train-images-idx3-ubyte.gz
    labels: train-labels-idx1-ubyte.gz
  test:
    images: t10k-images-idx3-ubyte.gz
    labels: t10k-labels-idx1-ubyte.gz

layers:
  - dense: 100
  - relu
  - dense: 10

loss: cross_entropy
optimizer: adam
learning_rate: 0.001
batch_size: 100
epochs: 2
