# Run `python export.py` first, which writes net.onnx here.
name: fashion-onnx
description: A PyTorch module, exported as net.onnx, on Fashion-MNIST
memory: 2GB # `cpus` is left out, and so is all that the machine has, up to 8

# With no `connection`, the buckets are in the platform's own store. To fill this one:
#   aws --endpoint-url "$AWS_ENDPOINT_URL" s3 mb s3://fashion-mnist
#   aws --endpoint-url "$AWS_ENDPOINT_URL" s3 cp --recursive /usr/share/datasets/fashion-mnist s3://fashion-mnist
data_stores:
  - id: fashion-mnist
    type: mount_cos
    training_data:
      container: fashion-mnist

framework:
  name: native
  version: "1"
  command: ffdl-learner train model.yml
