#!/bin/bash
set -euo pipefail

# In bvlc/caffe's image the converter is among the examples, and not on PATH.
convert=$(command -v convert_mnist_data || echo "$CAFFE_ROOT/build/examples/mnist/convert_mnist_data.bin")
for part in train t10k; do
    "$convert" <(zcat "$DATA_DIR/$part-images-idx3-ubyte.gz") <(zcat "$DATA_DIR/$part-labels-idx1-ubyte.gz") "$part.lmdb"
done

caffe train --solver solver.prototxt
cp net.prototxt ./*.caffemodel "$RESULT_DIR"
