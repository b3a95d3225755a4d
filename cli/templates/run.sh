#!/bin/bash
# Put the training here. Whatever it writes to $RESULT_DIR is kept.
set -euo pipefail

points=$(($(wc -l <spiral.csv) - 1))
echo "The job $TRAINING_ID has $points points to learn from." | tee "$RESULT_DIR/report.txt"
