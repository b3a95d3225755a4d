# A small transformer that learns to predict the next character of a text.
data:
  format: text
  train: input.txt
  context: 64

layers:
  - embedding: 128
  - positions
  - repeat:
      times: 4
      layers:
        - residual: [layer_norm, attention: {heads: 4}]
        - residual: [layer_norm, dense: 512, gelu, dense: 128]
  - layer_norm
  - dense: classes

loss: cross_entropy
optimizer: adamw
learning_rate: 0.001
warmup_steps: 100
schedule: {cosine: {floor: 0.1}}
batch_size: 12
epochs: 3
