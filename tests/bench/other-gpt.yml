# Shapes that no example has, to show that the speed is general: a wider transformer, a longer context, an odd batch.
data:
  format: text
  train: input.txt
  context: 150

layers:
  - embedding: 320
  - positions
  - repeat:
      times: 2
      layers:
        - residual: [layer_norm, attention: {heads: 5}]
        - residual: [layer_norm, dense: 1280, gelu, dense: 320]
  - layer_norm
  - dense: classes

optimizer: adamw
learning_rate: 0.001
batch_size: 7
