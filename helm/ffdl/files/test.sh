#!/bin/sh
# Checks every part, and then runs a job as a user who is disabled again afterwards.
set -eu
ffdl-server doctor --api-only --config /etc/ffdl/settings.yml

DLAAS_USERNAME=ffdl-helm-test DLAAS_PASSWORD=$(cat /proc/sys/kernel/random/uuid)
export DLAAS_USERNAME DLAAS_PASSWORD
action=add
if ffdl-server user enable "$DLAAS_USERNAME" >/dev/null 2>&1; then
    action=password
fi
echo "$DLAAS_PASSWORD" | ffdl-server user "$action" "$DLAAS_USERNAME" --password-stdin >/dev/null

finish() {
    for job in $(ffdl list --quiet); do
        ffdl delete "$job"
    done
    ffdl-server user disable "$DLAAS_USERNAME"
}
trap finish EXIT

mkdir /tmp/model
cd /tmp/model
cat >manifest.yml <<'END'
name: helm-test
cpus: 50m
memory: 64MB
framework: {name: native, version: "1", command: ffdl-learner --help}
END
ffdl train manifest.yml .
ffdl wait helm-test --timeout 240 || { ffdl show helm-test && false; }
