# The data's names are relative to `--data`, or without that flag to $DATA_DIR.
data:
  format: csv
  train: spiral.csv
  label: arm

layers:
  - dense: 64
  - relu
  - dense: 64
  - relu
  - dense: classes

optimizer: adam
learning_rate: 0.01
batch_size: 32
epochs: 10
