# Every image, each as a target: server, store, learner, learner-cuda and executor. See docs/docker.md.
#
#     docker build --file docker/Dockerfile --target learner --tag localhost/ffdl-learner:0.1.0 .
#
# Packages are installed before programs are copied, and from lists that change only when the packages do. So a change
# to the code installs nothing again.

ARG CUDA_IMAGE=docker.io/nvidia/cuda:13.0.1-devel-ubuntu22.04

FROM debian:bookworm-slim AS base
COPY docker/tools/add-packages /usr/local/sbin/
RUN groupadd --gid 65532 ffdl \
 && useradd --uid 65532 --gid ffdl --no-log-init --no-create-home --home-dir /var/lib/ffdl ffdl \
 && install -d -o ffdl -g ffdl /var/lib/ffdl
WORKDIR /var/lib/ffdl

# Building

FROM base AS needs
COPY scripts/setup.sh /tmp/
RUN bash -c '. /tmp/setup.sh && printf "%s\n" "${TOOL_NEEDS[@]%% *}" "${BUILD_NEEDS[@]%% *}"' >/packages

FROM base AS toolchain
COPY --from=needs /packages /tmp/
RUN xargs add-packages ccache ninja-build </tmp/packages
ENV CCACHE_DIR=/var/cache/ccache CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_GENERATOR=Ninja
WORKDIR /src

FROM toolchain AS build
COPY . .
RUN --mount=type=cache,id=ffdl-ccache,target=/var/cache/ccache \
    cmake -S . -B build -DFFDL_CUDA=OFF && cmake --build build \
 && docker/tools/pack /out/server build/bin/ffdl build/bin/ffdl-server build/bin/ffdl-runner build/bin/ffdl-shim \
 && docker/tools/pack /out/learner build/bin/ffdl-learner \
 && docker/tools/pack /out/launcher build/bin/ffdl-launcher \
 && chmod -R a+rX examples

FROM base AS data
RUN add-packages dataset-fashion-mnist
COPY docker/tools/sample-idx /usr/local/bin/
RUN sample-idx 10000 /out/fashion-mnist /usr/share/datasets/fashion-mnist/train-* \
 && sample-idx 2000 /out/fashion-mnist /usr/share/datasets/fashion-mnist/t10k-* \
 && cp /usr/share/doc/dataset-fashion-mnist/copyright /out/fashion-mnist

# The server: the API, the scheduler on Kubernetes, the runner beside each learner, and the CLI

FROM base AS server-libraries
COPY --from=build /out/server/packages /usr/local/share/ffdl/server.packages
# libs3 is opened only when it is needed, so no program lists it.
RUN xargs add-packages ca-certificates libs3-2 </usr/local/share/ffdl/server.packages

FROM server-libraries AS server
COPY --from=build /out/server/bin /usr/local/bin
USER 65532:65532
EXPOSE 8080
CMD ["ffdl-server", "api", "--host", "0.0.0.0", "--port", "8080"]

# The bundled store, and what a backup needs

FROM server-libraries AS store
RUN add-packages postgresql-client-15 python3-swift
COPY --from=build /out/server/bin /usr/local/bin
USER 65532:65532
EXPOSE 9000
CMD ["ffdl-server", "store", "--state", "/var/lib/ffdl/store", "--host", "0.0.0.0", "--port", "9000"]

# A scheduler that runs jobs in its own container, for the compose file

FROM server-libraries AS executor
COPY --from=build /out/learner/packages /usr/local/share/ffdl/learner.packages
RUN xargs add-packages iproute2 runc </usr/local/share/ffdl/learner.packages
COPY --from=build /out/server/bin /out/learner/bin /out/launcher/bin /usr/local/bin/
USER 65532:65532
CMD ["ffdl-server", "scheduler", "--state", "/var/lib/ffdl/scheduler"]

# The training core

FROM base AS learner
COPY --from=build /out/learner/packages /usr/local/share/ffdl/learner.packages
RUN xargs add-packages </usr/local/share/ffdl/learner.packages
COPY --from=data /out /usr/local/share/ffdl/data
COPY --from=build /src/examples /usr/local/share/ffdl/examples
COPY --from=build /out/learner/bin /usr/local/bin
USER 65532:65532
CMD ["ffdl-learner", "train", "/usr/local/share/ffdl/examples/fashion-mlp/model.yml", \
     "--data", "/usr/local/share/ffdl/data/fashion-mnist"]

# The same with the CUDA plug-in. NVIDIA's image lends its toolkit, so that all else is what the CPU's image has.

FROM ${CUDA_IMAGE} AS cuda

FROM build AS build-cuda
# Such as "80;90". Empty: each that the toolkit has.
ARG CUDA_ARCHITECTURES=
COPY --from=cuda /usr/local/cuda/ /usr/local/cuda/
COPY --from=cuda /usr/include/nccl*.h /usr/include/
RUN --mount=type=cache,id=ffdl-ccache,target=/var/cache/ccache \
    cmake -S . -B build -DFFDL_CUDA=ON -DFFDL_CUDA_ARCHITECTURES="$CUDA_ARCHITECTURES" \
 && cmake --build build --target ffdl-cuda \
 && install -D --strip --target-directory /out/cuda/ffdl build/lib/ffdl/libffdl-cuda.so \
 && cp -P /usr/local/cuda/lib64/libcublas.so.* /usr/local/cuda/lib64/libcublasLt.so.* /out/cuda

FROM learner AS learner-cuda
USER root
COPY --from=cuda /usr/lib/*-linux-gnu/libnccl.so.2 /usr/local/lib/
COPY --from=build-cuda /out/cuda /usr/local/lib
RUN ldconfig
# NVIDIA's runtime adds the driver, and GKE mounts it in /usr/local/nvidia. No card is claimed that was not asked for.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 65532:65532
