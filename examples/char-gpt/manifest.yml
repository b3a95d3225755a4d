name: char-gpt
description: A small transformer that predicts the next character of a text
memory: 1GB # `cpus` is left out, and so is all that the machine has, up to 8

# Any text will do, such as data/tinyshakespeare/input.txt in https://github.com/karpathy/char-rnn
# With no `connection`, the buckets are in the platform's own store. To fill this one:
#   aws --endpoint-url "$AWS_ENDPOINT_URL" s3 mb s3://char-gpt
#   aws --endpoint-url "$AWS_ENDPOINT_URL" s3 cp input.txt s3://char-gpt
data_stores:
  - id: char-gpt
    type: mount_cos
    training_data:
      container: char-gpt

framework:
  name: native
  version: "1"
  command: ffdl-learner train model.yml
