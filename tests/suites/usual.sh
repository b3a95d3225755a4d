# shellcheck shell=bash disable=SC2154 # tests/run sources this, and sets its variables
# The suites that CI runs.

sources() { find "$@" -type f -print0 | sort -z; }

# tidy STATES: how many the analyzer may visit in one function. A function with loops uses all that it is given.
tidy() {
    sources "${CODE[@]}" \( -name '*.c' -o -name '*.cc' \) |
        xargs -0 -n 8 -P "$(nproc)" clang-tidy -p "$SANITIZED" --quiet \
            --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes="$1"} 2>&1 | { grep -v ' generated\.$' || true; }
}

# Of two libraries' functions with one name, the linker would take either and say nothing.
defined_twice() {
    local names
    names=$(sources "$@" -name '*.a' | xargs -0 nm --defined-only --extern-only --portability |
        awk '$2 ~ /^[BDRT]$/ && $1 !~ /^_/ { print $1 }' | sort | uniq -d)
    [[ -z $names ]] || { echo "Defined twice in $*: $names" >&2 && exit 1; }
}

suite_lint() {
    local layer mypy=("${python[@]}" -m mypy --strict --ignore-missing-imports --cache-dir build/mypy)
    build_sanitized
    sources "${CODE[@]}" -regextype egrep -regex '.*\.(c|h|cc|cu|cuh)' | xargs -0 clang-format --dry-run -Werror
    shellcheck -x quickstart tests/run tests/suites/* tests/neon/run .ci/run scripts/* cli/shells/ffdl.bash \
        cli/templates/run.sh examples/*/*.sh helm/*/files/*.sh tests/kubernetes/*.sh tests/kubernetes/*/*.sh \
        docker/cluster-test docker/tools/* packaging/control/p* packaging/in-subgroup tests/install/*.sh
    "${python[@]}" -m flake8
    sources services -name '*.py' | xargs -0 "${mypy[@]}"
    sources cli examples helm -name '*.py' | xargs -0 -n 1 "${mypy[@]}" # each is a program of its own
    install_node_modules
    npm run --silent lint
    for layer in services learner cli; do
        defined_twice "$SANITIZED"/{lib,"$layer"}
    done
    if conda_environment "$PEER-helm" kubernetes-helm; then
        "$PEER-helm/bin/helm" lint --strict --quiet helm/*/
    fi
    tidy 20000
}

run_units() {
    local program
    for program in "$1"/tests/test-*; do
        case $program in
        *_live) ;;                    # e2e drives these, against real servers
        */test-cuda | */test-leak) ;; # these are run by name
        *) echo "$program" && "$program" --timeout 120 --jobs "$WORKERS" ;;
        esac
    done
}

suite_quick() {
    build_sanitized
    if ("$SANITIZED"/tests/test-leak) >"$scratch/leak.log" 2>&1 || ! grep -q LeakSanitizer "$scratch/leak.log"; then
        echo "The planted leak went unseen, and so would any other." >&2
        exit 1
    fi
    run_units "$SANITIZED"
}

has_cuda_toolkit() { command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; }

# With the tests, so that a register spill is an error.
build_for_gpu() {
    build "$OPTIMISED" -DFFDL_CUDA=ON -DFFDL_TESTS=ON -DFFDL_CUDA_ARCHITECTURES="$1" -- ffdl-learner "${@:2}"
}

suite_cuda() {
    build_sanitized
    "$SANITIZED"/tests/test-cuda --timeout 300 --jobs "$WORKERS"
    if has_cuda_toolkit; then
        build_for_gpu 90 test-cuda_live
    else
        echo "Skipped: the plug-in itself, since there is no CUDA toolkit."
        [[ -z ${CI:-} ]]
        build_for_gpu 90
    fi
    FFDL_SANITIZED=$PWD/$SANITIZED FFDL_GPU_BUILD=$PWD/$OPTIMISED PYTHONPATH=tests/e2e \
        run_pytest tests/cuda --numprocesses "$WORKERS" "$@"
}

suite_e2e() {
    build_sanitized
    install_programs
    run_e2e "$@"
}

suite_browser() {
    install_node_modules
    install_programs
    npm run --silent test:browser -- "$@"
}
