# The values of FfDL's three charts that have no meaning here, and what takes the place of each. The longest path that
# matches is the one that counts.
cloud: nothing, since no storage plugin is needed
databroker: image.tag, since the runner moves the data
docker: image.registry, which includes any namespace; the images are ffdl-server, ffdl-store and ffdl-learner
docker.pullPolicy: image.pullPolicy
elasticsearch: postgres, since logs and metrics are kept there
env: nothing, since the platform has no modes; variables sets the pods' environment
etcd: postgres, since all state is kept there
grafana: nothing; the web page has the charts, and /metrics is for your Prometheus
has_static_volumes: nothing; a job's folder is shared if settings.kubernetes.shared_storage.class is set
lcm: scheduler.resources and scheduler.replicas; image.tag for the version
lcm.device_plugin: nothing, since GPUs are always asked for as nvidia.com/gpu
lcm.load_training_data_mem_in_mb: settings.kubernetes.runner.memory
lcm.mem_in_mb: settings.kubernetes.runner.memory
lcm.milli_cpu: settings.kubernetes.runner.cpus
learner: settings.kubernetes.learner_image, and settings.frameworks for other images
learner.kubeSecret: image.pullSecrets
localstorage: postgres.volume.storageClass and store.volume.storageClass
log: nothing; settings.server_log.format picks text or json
mongo: postgres.url and postgres.password, or the bundled database
objectstore: store.url, store.accessKey and store.secretKey, or the bundled store
prometheus: nothing; point your Prometheus at /metrics, for which the pods are annotated
replicaCount: nothing, since no storage plugin is needed
restapi: api.resources and api.replicas; image.tag for the version
restapi.port: services.nodePorts.api
rsaprikey: nothing, since MPI needs no ssh
rsapubkey: nothing, since MPI needs no ssh
static_volume_name: settings.kubernetes.shared_storage.class
trainer: scheduler.resources and scheduler.replicas; image.tag for the version
trainingdata: api.resources and api.replicas, since the API serves logs and metrics
webui: api.resources, since the API serves the web page
webui.port: services.nodePorts.ui
