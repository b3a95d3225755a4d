# Predicts from a census record whether someone earns over $50,000 a year. A wide, linear part remembers particular
# values and pairs of them, and a deep part generalises from embeddings; their scores are added.
data:
  format: csv
  train: adult.data
  test: adult.test
  columns: [age, workclass, fnlwgt, education, education_num, marital_status, occupation, relationship, race, sex,
            capital_gain, capital_loss, hours_per_week, native_country, income]
  label: income
  inputs:
    wide:
      categorical: [workclass, education, marital_status, occupation, relationship]
      bucketed:
        age: [18, 25, 30, 35, 40, 45, 50, 55, 60, 65]
        hours_per_week: 8
      hashed: {capital_gain: 1000, capital_loss: 1000, native_country: 1000}
      crossed:
        - {columns: [education, occupation], buckets: 1000}
        - {columns: [age, education, occupation], buckets: 1000}
    categories:
      categorical: [workclass, education, marital_status, occupation, relationship]
    amounts:
      numeric: [age, education_num, capital_gain, capital_loss, hours_per_week]

layers:
  - embedding: {input: wide, size: 1}
  - flatten
  - dense: {units: 1, name: wide_score}

  - embedding: {input: categories, size: 8}
  - flatten
  - concatenate: amounts
  - dense: 100
  - relu
  - dense: 50
  - relu
  - dense: 1
  - add: wide_score

loss: binary_cross_entropy
optimizer: adam
learning_rate: 0.003
batch_size: 128
epochs: 6
