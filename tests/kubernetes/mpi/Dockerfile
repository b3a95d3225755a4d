# A framework's image for the tests of MPI jobs. Like a user's, it has nothing of the platform's, and no sshd.
FROM debian:bookworm-slim
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends openmpi-bin python3-mpi4py \
 && rm -rf /var/lib/apt/lists/*
