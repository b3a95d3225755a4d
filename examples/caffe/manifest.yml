name: caffe
description: A 784-128-10 network on Fashion-MNIST, in Caffe
memory: 1GB

# With no `connection`, the buckets are in the platform's own store. examples/fashion-mlp says how to fill this one.
data_stores:
  - id: fashion-mnist
    type: mount_cos
    training_data:
      container: fashion-mnist

framework:
  name: caffe
  version: cpu
  command: bash train.sh

# A pattern starts at the start of a line of the log, and may span `line_lookahead` of them. Caffe's threads that read
# the data print lines of their own in the middle of a test, and more of them on a busy machine.
evaluation_metrics:
  type: regex_extractor
  line_lookahead: 16
  groups:
    train:
      regex: '[^\n]*\] Iteration %{INT:iteration} \([^\n]*\), loss = %{FLOAT:loss}'
      etimes:
        iteration: {type: INT, value: $iteration}
      scalars:
        loss: {type: FLOAT, value: $loss}
    test:
      regex: '[^\n]*\] Iteration %{INT:iteration}, Testing net.*?accuracy = %{FLOAT:accuracy}'
      etimes:
        iteration: {type: INT, value: $iteration}
      scalars:
        accuracy: {type: FLOAT, value: $accuracy}
