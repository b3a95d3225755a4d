name: fashion-sweep
description: A search by ASHA for the learning rate and width of fashion-mlp
cpus: 1 # for each trial
memory: 512MB

# fashion-mlp's manifest says how to fill this bucket.
data_stores:
  - id: fashion-mnist
    type: mount_cos
    training_data:
      container: fashion-mnist

framework:
  name: native
  version: "1"
  command: ffdl-learner train model.yml --train_steps $steps --learning_rate $learning_rate --hidden_units $hidden_units

sweep:
  method: asha
  metric: test/accuracy
  goal: maximize
  trials: 27
  parallel: 2
  space:
    learning_rate: {log: [1.0e-5, 1.0e-1]}
    hidden_units: {log_integer: [16, 256]}
  # Each trial trains for 400 steps. The best third go on from their checkpoints to 1,200, and a third of those to 4,800.
  rungs: {variable: steps, min: 400, max: 4800, factor: 3}
