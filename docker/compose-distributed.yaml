# A master, a worker and a parameter server, with no platform. They run the same command, their image's own, and only
# TF_CONFIG tells them apart. See docs/docker.md.
#
#     docker compose --file docker/compose-distributed.yaml up
#     mkdir results && docker compose --file docker/compose-distributed.yaml cp master:/var/lib/ffdl/. results
name: ffdl-distributed

x-member: &member
  image: localhost/ffdl-learner:${FFDL_TAG:-0.1.0}
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

services:
  master:
    <<: *member
    build: {context: .., dockerfile: docker/Dockerfile, target: learner}
    volumes: ["results:/var/lib/ffdl"]
    environment:
      TF_CONFIG: >-
        {"cluster": {"master": ["master:2222"], "worker": ["worker:2222"], "ps": ["ps:2222"]},
         "task": {"type": "master", "index": 0}}

  worker:
    <<: *member
    environment:
      TF_CONFIG: >-
        {"cluster": {"master": ["master:2222"], "worker": ["worker:2222"], "ps": ["ps:2222"]},
         "task": {"type": "worker", "index": 0}}

  ps:
    <<: *member
    environment:
      TF_CONFIG: >-
        {"cluster": {"master": ["master:2222"], "worker": ["worker:2222"], "ps": ["ps:2222"]},
         "task": {"type": "ps", "index": 0}}

# The members have no key, so nobody else may reach them.
networks:
  default: {internal: true}

volumes: {results: {}}
