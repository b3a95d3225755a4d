# docs/kubernetes.md explains these. A key that is not here, or in values.schema.json, is refused.

image:
  registry: localhost  # where ffdl-server, ffdl-store and ffdl-learner were pushed, such as registry.example.com/ml
  tag: ""              # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []      # names; jobs' pods get them too

# The first login. It is added only while nobody has a password.
admin:
  name: admin
  password: ""  # generated

# Seals the secrets of stored jobs. Give it only to restore a backup, or to take over a database.
secretKey: ""
# Start even though the key does not open them.
secretKeyIsLost: false
# A Secret of your own, in place of the chart's, with the keys secret-key, database-password, store-secret-key and
# admin-password. Use one wherever the chart is rendered without a cluster, as by `helm template`.
existingSecret: ""

services:
  expose_node_port: true  # false: ffdl-restapi, ffdl-ui and s3 are reached only from inside, or by the Ingress
  nodePorts: {api: 0, ui: 0, store: 0}  # 0: any
  externalTrafficPolicy: Cluster
  annotations: {}

ingress:
  host: ""       # turns it on
  storeHost: ""  # the same for the bundled store
  className: ""
  tlsSecret: ""
  annotations: {}

# Has the API itself speak TLS. The certificate must also be for ffdl-restapi.NAMESPACE.svc.
tls:
  secret: ""               # with tls.crt and tls.key
  privateAuthority: false  # it also has ca.crt, which jobs are to trust

api:
  replicas: 2
  resources: {requests: {cpu: 100m, memory: 256Mi}}
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

scheduler:
  replicas: 1  # one leads, and any others stand by
  resources: {requests: {cpu: 50m, memory: 64Mi}}
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

postgres:
  url: ""       # an outside database, with no password in it: postgresql://ffdl@db.example.com/ffdl?sslmode=require
  password: ""  # of that
  image: postgres:15
  parameters: {max_connections: 300}
  volume: {size: 10Gi, storageClass: "", existingClaim: ""}
  resources: {requests: {cpu: 100m, memory: 256Mi}}
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

store:
  url: ""  # an outside S3 store, and the next four are its
  region: ""
  accessKey: ""
  secretKey: ""
  authority: ""  # as PEM, if the system does not trust its certificate
  volume: {size: 100Gi, storageClass: "", existingClaim: ""}
  resources: {requests: {cpu: 100m, memory: 128Mi}}
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

networkPolicy:
  enabled: true
  # Jobs may reach anything outside the cluster but these,
  closed: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, 169.254.0.0/16, 168.63.129.16/32, 192.0.0.192/32,
           "fc00::/7", "fe80::/10"]
  # and these in any case. List a store that is on a private network.
  open: []

backup:
  claim: ""     # a PersistentVolumeClaim of yours; turns backups on
  schedule: ""  # as for cron; without it, they are taken by hand
  keep: 7
  restore: ""   # the name of a backup there, to fill a new install from; the API and the scheduler are left out

# Variables for the API, the scheduler and the chart's jobs, such as https_proxy.
variables: {}

# The server's configuration file: see docs/configuration.md.
settings:
  shutdown: {notice: 5s}  # for which a stopping API serves on, until every node has dropped it from the Services
  kubernetes:
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
