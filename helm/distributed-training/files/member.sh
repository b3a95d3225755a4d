#!/bin/bash
# The first process of each pod. Its arguments are those of `ffdl-learner train`.
#
# A cluster's members all end when one does, and must then all start again. Left to the kubelet, that would come with
# ever longer pauses, and again and again after the last step. So they start again here, until the chief has the whole
# model. It then stays, so that the model can be fetched; the others wait for it, in case its pod is replaced.

LOST=75          # the exit status of a member that has lost another
STOPPED=143      # and of one that was stopped before it trained
FAILURE_PAUSE=5s # a rolling upgrade moves on only while pods run, and members fail until all have been upgraded

leaving=false enough=false child=
trap 'leaving=true; stop_child' TERM
trap 'enough=true; stop_child' INT

stop_child() { [[ -z $child ]] || kill -TERM "$child"; }

# Runs a command to its end, whatever signals come meanwhile.
run() {
    local status
    "$@" &
    child=$!
    ! $leaving || stop_child
    while
        wait "$child"
        status=$?
        kill -0 "$child" 2>/dev/null
    do :; done
    child=
    return "$status"
}

# A run that a signal ended, as when a node is drained, exits with 0 too.
is_finished() { [[ $HOSTNAME == "$CHIEF" ]] && { $enough || grep -q '"stopped": *false' "$RESULT_DIR/summary.json"; }; }

while :; do
    enough=false
    run ffdl-learner train "$@" --task_index "${HOSTNAME##*-}"
    status=$?
    $leaving && exit 0
    ((status == 0)) && is_finished && break
    if ((status != 0 && status != LOST && status != STOPPED)); then
        run sleep $FAILURE_PAUSE
        exit "$status"
    fi
    echo "Waiting for the others. If $CHIEF says that training has finished, nothing is left to do."
done

echo "Training has finished. The model is in $RESULT_DIR."
until $leaving; do run sleep infinity; done
exit 0
