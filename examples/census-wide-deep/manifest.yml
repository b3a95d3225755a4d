name: census-wide-deep
description: A wide and deep model of income on census records
memory: 1GB # `cpus` is left out, and so is all that the machine has, up to 8

# The data is Adult, from the UCI Machine Learning Repository: https://doi.org/10.24432/C5XW20
# With no `connection`, the buckets are in the platform's own store. To fill this one:
#   aws --endpoint-url "$AWS_ENDPOINT_URL" s3 mb s3://census
#   aws --endpoint-url "$AWS_ENDPOINT_URL" s3 cp adult.data s3://census
#   aws --endpoint-url "$AWS_ENDPOINT_URL" s3 cp adult.test s3://census
data_stores:
  - id: census
    type: mount_cos
    training_data:
      container: census

framework:
  name: native
  version: "1"
  command: ffdl-learner train model.yml
