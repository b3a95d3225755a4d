# shellcheck shell=bash disable=SC2154 # tests/run sources this, and sets its variables
# The suites that run only by name.

suite_analyze() {
    build_sanitized
    tidy 225000
}

suite_gpu-pack() {
    has_cuda_toolkit || { echo "Packing needs the CUDA toolkit's nvcc." >&2 && exit 1; }
    build_for_gpu "${1:-90}" test-cuda_live
    "${python[@]}" tests/cuda/pack.py "$OPTIMISED" build/gpu-pack "${@:2}"
}

suite_sanitized() {
    build_sanitized
    install_programs
    install -m 755 "$SANITIZED"/bin/{ffdl,ffdl-runner,ffdl-server} "$FFDL_BIN"
    mkdir -m 1777 "$scratch/reports"
    local options=log_path=$scratch/reports/report:quarantine_size_mb=4 status=0
    ASAN_OPTIONS=$options UBSAN_OPTIONS=$options run_e2e "$@" || status=1
    # A runner that is killed during its leak check leaves a remark that is no finding.
    if grep -rqE 'ERROR: |runtime error' "$scratch/reports"; then
        cat "$scratch"/reports/* >&2
        exit 1
    fi
    return "$status"
}

suite_coverage() {
    local folder=$PWD/build/coverage counts=$scratch/counts status=0
    build "$folder" -DFFDL_CUDA=OFF -DFFDL_TESTS=ON -DFFDL_WERROR=OFF -DFFDL_COUNTS="$counts" \
        -DCMAKE_PROJECT_INCLUDE="$PWD/tests/coverage/Instrument.cmake"
    find "$folder" -name '*.gcda' -delete
    rm -rf "$counts" # the build ran some of the programs
    (umask 0 && find "$folder" -name '*.gcno' -printf "$counts%h\0" | xargs -0 mkdir -p)
    run_units "$folder"
    "$folder"/tests/test-cuda --timeout 300 --jobs "$WORKERS"
    install_from "$folder"
    # gcov's own calls, and the paths that it keeps, would fail the tests that are left out.
    FFDL_TEST_BIN=$folder/tests run_e2e -k 'not (only_what_linux_and_macos_share or names_where_it_came_from)' "$@" ||
        status=1
    cp -r "$counts$folder/." "$folder"
    "${python[@]}" tests/coverage/report.py "$folder"
    return "$status"
}

suite_fuzz() {
    meet_needs "${FUZZ_NEEDS[@]}"
    CC=clang CXX=clang++ build build/fuzz -DFFDL_{SANITIZE,FUZZ}=ON -DFFDL_{CUDA,WERROR}=OFF -- fuzzers
    "${python[@]}" tests/fuzz/run.py build/fuzz "$@"
}

suite_drill() {
    build_sanitized
    install_programs
    PYTHONPATH=tests/e2e "${python[@]}" tests/drill/drill.py "$@"
}

suite_release-set() {
    install_programs
    PYTHONPATH=tests/e2e "${python[@]}" tests/releases/write.py "$@"
}

suite_outages() {
    build_sanitized
    install_programs
    PYTHONPATH=tests/e2e run_pytest -rs tests/outages "$@"
}

suite_neon() {
    meet_needs "${NEON_NEEDS[@]}"
    tests/neon/run build/neon
}

suite_stores() {
    meet_needs "${STORES_NEEDS[@]}"
    if conda_environment "$PEER-minio" minio-server; then
        export FFDL_MINIO=$PEER-minio/bin/minio
    fi
    build_sanitized
    install_programs
    PYTHONPATH=tests:tests/e2e run_pytest -rs tests/stores "$@"
}

install_kubernetes() {
    meet_needs "${KUBERNETES_NEEDS[@]}"
    conda_environment "$PEER-k8s" kubernetes-{server,node,client}=1.34 etcd coredns kubernetes-helm=4 docker-compose
}

suite_kubernetes() {
    ((EUID == 0)) || { echo "A cluster needs root." >&2 && exit 1; }
    install_kubernetes && conda_environment "$PEER-helm3" kubernetes-helm=3 || return 0
    install_programs
    PATH=$PEER-k8s/bin:$PATH FFDL_HELM_3=$PEER-helm3/bin/helm PYTHONPATH=tests:tests/e2e \
        run_pytest -rs tests/kubernetes "$@"
}

suite_install() {
    ((EUID == 0)) || { echo "A new Debian needs root." >&2 && exit 1; }
    meet_needs "${INSTALL_NEEDS[@]}"
    PYTHONPATH=tests/e2e:tests/kubernetes run_pytest -s tests/install "$@"
}

suite_frameworks() {
    conda_environment "$PEER" pytorch-cpu numpy safetensors onnx onnxruntime onnxscript tensorboard pytest pyyaml ||
        return 0
    install_programs
    PYTHONPATH=tests "$PEER/bin/python" -B -m pytest -q -p no:cacheprovider tests/frameworks "$@"
}

suite_examples() {
    conda_environment "$PEER" pytorch-cpu numpy &&
        conda_environment "$PEER-tf" tensorflow-cpu tensorboard &&
        conda_environment "$PEER-mpi" openmpi mpi4py numpy &&
        conda_environment "$PEER-horovod" horovod 'pytorch=2.1.*=cpu*' numpy=1 &&
        conda_environment "$PEER-h2o" h2o-py openjdk=17 &&
        conda_environment "$PEER-caffe" caffe &&
        conda_environment "$PEER-caffe/opencv" --no-deps libopencv=4.2.0 || return 0
    install_programs
    FFDL_PEER_PREFIX=$PEER PYTHONPATH=tests/e2e run_pytest tests/examples "$@"
}

# Its Python is the newest for which conda-forge has Granian.
install_serving_peers() {
    conda_environment "$PEER-serve" python=3.12 pytest numpy grpcurl tritonclient grpcio protobuf geventhttpclient \
        onnxruntime orjson uvicorn uvloop httptools granian
}

suite_serving() {
    install_serving_peers || return 0
    install_programs
    PYTHONPATH=tests/e2e "$PEER-serve/bin/python" -B -m pytest -q -p no:cacheprovider tests/serving "$@"
}
