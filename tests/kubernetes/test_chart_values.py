"""Values that must fail at `helm install`, by name; and those whose objects only the API server can judge here."""
import json
import os

import pytest
import yaml

from release import CHART

OUTSIDE = ("postgres.url=postgresql://me@db/x,postgres.password=hunter2,store.url=https://s3.example.com,"
           "store.accessKey=a,store.secretKey=hunter2")


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("values, words", [
    ("replicas=3,api.replica=3,settings.jobs.dsk=1GB", ["replicas", "replica", "dsk"]),
    ("api.replicas=many,image.pullPolicy=Sometimes,store.volume.size=10GB,settings.cache.size=20,"
     "settings.retention.logs=90,settings.kubernetes.owner=x,networkPolicy.open={10.0.0.1},backup.schedule=daily",
     ["replicas", "pullPolicy", "volume", "cache", "logs", "owner", "open", "schedule"]),
    ("postgres.url=postgresql://me:hunter2@db/x,store.region=eu,secretKey=hunter2,tls.privateAuthority=true,"
     "backup.restore=x,services.expose_node_port=false,services.nodePorts.ui=30000",
     ["postgres.url holds a password", "needs postgres.password", "store.region is for an outside store",
      "secretKey is too short", "needs tls.secret", "need backup.claim", "nodePorts.ui needs"]),
    ("store.authority=PRIVATE KEY hunter2", ["store.authority is for an outside store", "holds a private key"]),
    (f"{OUTSIDE},existingSecret=mine,settings.network.outbound=false", ["leave those out", "networkPolicy.open"]),
    ("namespace=elsewhere,docker.namespace=ffdl,restapi.port=30000,lcm.milli_cpu=60,mongo.password=hunter2,env=dev",
     ["add --namespace elsewhere", "image.registry", "services.nodePorts.api", "settings.kubernetes.runner.cpus",
      "mongo.password is a value of FfDL's", "env is a value"]),
])
def test_every_wrong_value_is_named_at_once_and_no_password_is_shown(cluster, version, values, words):
    helm = os.environ["FFDL_HELM_3"] if version == 3 else "helm"
    result = cluster.run(helm, "install", "ffdl", CHART, "--dry-run=server", "--set", values, check=False)
    assert result.returncode != 0 and "hunter2" not in result.stderr
    assert [word for word in words if word not in result.stderr] == [], result.stderr


def objects(cluster, namespace, values):
    """By kind and name, once the API server has found no fault with them, and no breach of `restricted`."""
    text = cluster.helm("template", "ffdl", CHART, "--namespace", namespace, "--set", values)
    cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
    cluster.kubectl("create", "--dry-run=server", "--warnings-as-errors", "--filename", "-", input=text)
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text) if each}


def test_the_values_of_ffdls_own_install_command_work(cluster, namespace):
    made = objects(cluster, namespace, f"namespace={namespace},lcm.shared_volume_storage_class=nfs,"
                                       "services.expose_node_port=false,settings.network.outbound=false")
    settings = yaml.safe_load(made["ConfigMap", "ffdl"]["data"]["settings.yml"])
    assert (settings["kubernetes"]["shared_storage"], settings["network"]) == ({"class": "nfs"}, {"outbound": False})
    assert "persistentvolumeclaims" in json.dumps(made["Role", "ffdl-scheduler"])
    assert {made["Service", name]["spec"]["type"] for name in ("ffdl-restapi", "ffdl-ui", "s3")} == {"ClusterIP"}
    assert "ipBlock" not in json.dumps(made["NetworkPolicy", "ffdl-learners"])


def test_an_ingress_leads_to_the_api_and_to_the_store(cluster, namespace):
    made = objects(cluster, namespace, "ingress.host=ml.example.com,ingress.storeHost=s3.example.com,tls.secret=inner,"
                                       "ingress.tlsSecret=outer,backup.claim=b,backup.schedule=@daily")
    for name, host in ("ffdl-restapi", "ml.example.com"), ("s3", "s3.example.com"):
        spec = made["Ingress", name]["spec"]
        port = made["Service", name]["spec"]["ports"][0]["port"]
        assert spec["tls"] == [{"hosts": [host], "secretName": "outer"}] and spec["rules"][0]["host"] == host
        assert spec["rules"][0]["http"]["paths"][0]["backend"]["service"] == {"name": name, "port": {"number": port}}


def test_outside_parts_leave_nothing_bundled_and_their_passwords_only_in_the_secret(cluster, namespace):
    made = objects(cluster, namespace, OUTSIDE)
    assert not {"StatefulSet", "PersistentVolumeClaim"} & {kind for kind, _ in made}
    assert "hunter2" not in json.dumps(list(made.values()))
    assert made["Secret", "ffdl"]["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}


def test_an_outside_stores_authority_is_where_the_parts_are_told_to_find_it(cluster, namespace):
    made = objects(cluster, namespace, OUTSIDE + ",store.authority=PEM")
    api, = made["Deployment", "ffdl-api"]["spec"]["template"]["spec"]["containers"]
    assert {"name": "FFDL_STORE_CA_FILE", "value": "/etc/ffdl/store-ca.crt"} in api["env"]
    assert made["ConfigMap", "ffdl"]["data"]["store-ca.crt"] == "PEM"


def test_an_operators_proxy_is_not_used_inside_the_cluster(cluster, namespace):
    made = objects(cluster, namespace, "variables.https_proxy=http://proxy.example.com,variables.NO_PROXY=example.org")
    scheduler, = made["Deployment", "ffdl-scheduler"]["spec"]["template"]["spec"]["containers"]
    assert {"name": "no_proxy", "value": "example.org,.svc,$(KUBERNETES_SERVICE_HOST)"} in scheduler["env"]
