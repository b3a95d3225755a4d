# Labels that are numbers, which no example has.
data:
  format: csv
  train: adult.data
  test: adult.test
  columns: [age, workclass, fnlwgt, education, education_num, marital_status, occupation, relationship, race, sex,
            capital_gain, capital_loss, hours_per_week, native_country, income]
  label: age
  inputs:
    amounts:
      numeric: [education_num, capital_gain, hours_per_week]

layers: [dense: 8, batch_norm, sigmoid, dense: 1]
loss: squared_error
optimizer: sgd
learning_rate: 0.01
clip_norm: 50
