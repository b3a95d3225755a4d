#!/bin/sh
# Usage: backup.sh KEEP [FLAG...]
# Takes a backup, and only then removes all but the newest KEEP of those that are whole.
set -eu
keep=$1
shift
ffdl-server backup "/backups/ffdl-$(date -u +%Y%m%d-%H%M%S)" "$@"
printf '%s\n' /backups/ffdl-????????-??????/SHA256SUMS | head -n "-$keep" | while read -r sums; do
    rm -r "${sums%/*}"
    echo "Removed ${sums%/*}."
done
