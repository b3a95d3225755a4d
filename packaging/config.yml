## The settings of ffdl.service. None is needed, and /usr/share/doc/ffdl/configuration.md describes them all.
## A line that starts with one # is an example: take that off, and off its section's first line too.
## Afterwards: systemctl reload ffdl. Running jobs go on.

## Who can reach the API and the web page.
#api:
#  ## For other machines too. Add a user first, and a certificate.
#  host: 0.0.0.0
#  port: 8080
#  tls:
#    ## The user ffdl must be able to read both. The key has no passphrase.
#    certificate: /etc/ffdl/certificate.pem
#    key: /etc/ffdl/key.pem
#    ## The host that the certificate is for.
#    name: ml.example.com
#  ## Those whose X-Forwarded-For is believed.
#  proxies: [127.0.0.1]

## An outside database or S3 store, in place of the private one. Each secret is in a file that only ffdl may read.
#outside:
#  database:
#    ## It holds a line such as postgresql://ffdl:PASSWORD@db.example.com/ffdl
#    url_file: /etc/ffdl/database-url
#  store:
#    url: https://s3.example.com
#    region: us-east-1
#    access_key: ffdl
#    secret_key_file: /etc/ffdl/store-key
#    ## If the system does not trust its certificate
#    authority: /etc/ffdl/store-ca.pem

## What jobs may use between them. By default all that the machine has, less 1 GiB.
#machine:
#  cpus: 6
#  memory: 24GB

## The cards that jobs may have, as `ffdl-server gpus` lists them. By default all.
#gpus:
#  use: [0, 1]

## What commands run in, besides `native`: a folder such as a conda environment, or an image, which needs podman.
#frameworks:
#  pytorch: {prefix: /opt/conda/envs/pytorch}
#  jax: {image: "registry.example.com/jax:{version}"}

## Folders that manifests may mount. Every user can read what the user ffdl can read there.
#volumes: [/srv/datasets]

## Keeps jobs from reaching other machines.
#network:
#  outbound: false

## The most that one job may write. By default, until 2 GiB of the disk is left.
#jobs:
#  max_disk: 200GB

## Data that is kept for later jobs, in /var/lib/ffdl/cache. By default 20GB.
#cache:
#  size: 100GB

## By default both are kept for ever.
#retention:
#  logs: 90d
#  audit: 365d

## The parts' own logs, in /var/lib/ffdl/log.
#server_log:
#  format: json
