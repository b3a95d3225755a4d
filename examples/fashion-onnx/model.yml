# Trains whatever net.onnx lies beside this file on Fashion-MNIST. export.py writes one.
data:
  format: idx
  train:
    images: train-images-idx3-ubyte.gz
    labels: train-labels-idx1-ubyte.gz
  test:
    images: t10k-images-idx3-ubyte.gz
    labels: t10k-labels-idx1-ubyte.gz

onnx: net.onnx

loss: cross_entropy
optimizer: adam
learning_rate: 0.001
batch_size: 128
epochs: 2
