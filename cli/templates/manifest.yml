# In this folder, `ffdl train manifest.yml . --follow` runs the job.
name: @
description: Tells the three arms of a spiral apart
cpus: 1
memory: 1GB

framework:
  name: @
  version: @
  command: @

# Real data belongs in a bucket, which the command finds in $DATA_DIR. After `ffdl data put FOLDER my-data`:
# data_stores:
#   - training_data:
#       container: my-data
