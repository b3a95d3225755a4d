# The whole platform on one machine. See docs/docker.md.
#
#     docker compose --file docker/compose.yaml up --detach
#     eval "$(docker compose --file docker/compose.yaml exec -T api cat /secrets/env)"
name: ffdl

x-confined: &confined
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  restart: unless-stopped

x-server: &server
  <<: *confined
  image: localhost/ffdl-server:${FFDL_TAG:-0.1.0}
  volumes:
    - &secrets secrets:/secrets:ro
    - &config ./ffdl.yml:/etc/ffdl/ffdl.yml:ro,z
    - &scratch scratch:/var/tmp # uploads on their way to the store, which may be too large for memory
  environment: &environment
    FFDL_DATABASE_URL: postgresql://ffdl@postgres/ffdl
    PGPASSWORD_FILE: /secrets/database-password
    FFDL_SECRET_KEY_FILE: /secrets/secret-key
    FFDL_STORE_URL: http://store:9000
    FFDL_STORE_ACCESS_KEY: ffdl-platform
    FFDL_STORE_SECRET_KEY_FILE: /secrets/store-key
    FFDL_API_URL: http://api:8080
  depends_on:
    prepare: &done {condition: service_completed_successfully}
    store: {condition: service_started}

services:
  # Draws each password once, and keeps it. PostgreSQL is another user, and may read only its own.
  secrets:
    <<: *confined
    image: localhost/ffdl-server:${FFDL_TAG:-0.1.0}
    build: {context: .., dockerfile: docker/Dockerfile, target: server}
    restart: "no"
    network_mode: none
    volumes: ["secrets:/var/lib/ffdl"]
    command:
      - bash
      - -euc
      - |
        umask 077
        for name in admin-password database-password secret-key store-key; do
          [[ -s $$name ]] || head -c 20 /dev/urandom | basenc --base32 >$$name
        done
        chmod a+r database-password
        printf 'export %s\n' >env \
          DLAAS_URL=http://127.0.0.1:${FFDL_PORT:-8080} DLAAS_USERNAME=admin DLAAS_PASSWORD=$$(<admin-password) \
          AWS_ENDPOINT_URL=http://127.0.0.1:${FFDL_STORE_PORT:-8081} AWS_DEFAULT_REGION=us-east-1 \
          AWS_ACCESS_KEY_ID=ffdl-platform AWS_SECRET_ACCESS_KEY=$$(<store-key)

  postgres:
    <<: *confined
    image: ${FFDL_POSTGRES_IMAGE:-docker.io/library/postgres:15}
    pull_policy: missing
    user: "999:999"
    read_only: false
    shm_size: 256m
    volumes: [*secrets, "database:/var/lib/postgresql/data"]
    environment: {POSTGRES_USER: ffdl, POSTGRES_PASSWORD_FILE: /secrets/database-password}
    depends_on: {secrets: *done}

  store:
    <<: *server
    image: localhost/ffdl-store:${FFDL_TAG:-0.1.0}
    build: {context: .., dockerfile: docker/Dockerfile, target: store}
    command: ffdl-server store --state /var/lib/ffdl/store --host 0.0.0.0 --port 9000 --config /etc/ffdl/ffdl.yml
    volumes: [*secrets, *config, *scratch, "objects:/var/lib/ffdl"]
    ports: ["${FFDL_ADDRESS:-127.0.0.1}:${FFDL_STORE_PORT:-8081}:9000"]
    depends_on: {secrets: *done}

  # Waits for the database, migrates it, and adds the first user.
  prepare:
    <<: *server
    restart: "no"
    command: ffdl-server prepare
    environment:
      <<: *environment
      FFDL_ADMIN_NAME: admin
      FFDL_ADMIN_PASSWORD_FILE: /secrets/admin-password
    depends_on: [postgres]

  api:
    <<: *server
    command: ffdl-server api --host 0.0.0.0 --port 8080 --config /etc/ffdl/ffdl.yml
    ports: ["${FFDL_ADDRESS:-127.0.0.1}:${FFDL_PORT:-8080}:8080"]

  # Each job is a container within this one, in a user namespace. That takes no root, capability, device or socket of
  # the engine's, but the engine's filters must let it make namespaces, and mount a /proc and a /sys in them.
  scheduler:
    <<: *server
    image: localhost/ffdl-executor:${FFDL_TAG:-0.1.0}
    build: {context: .., dockerfile: docker/Dockerfile, target: executor}
    command: ffdl-server scheduler --state /var/lib/ffdl/scheduler --config /etc/ffdl/ffdl.yml
    volumes: [*secrets, *config, *scratch, "jobs:/var/lib/ffdl"]
    security_opt:
      - no-new-privileges
      - seccomp=unconfined
      - apparmor=unconfined
      - label=disable
      - ${FFDL_UNMASK:-systempaths=unconfined} # podman calls it unmask=ALL

volumes: {secrets: {}, database: {}, objects: {}, jobs: {}, scratch: {}}
