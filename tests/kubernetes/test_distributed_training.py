"""helm/distributed-training."""
import json
import re
import time

import pytest

from cluster import PATIENCE
from images import PROJECT
from stack import wait_until

CHART = PROJECT / "helm/distributed-training"
CHIEF = "run-worker-0"
FINISHED = "Training has finished."


class Training:
    def __init__(self, cluster, namespace):
        self.cluster, self.namespace = cluster, namespace

    def kubectl(self, *words, **options):
        return self.cluster.kubectl("--namespace", self.namespace, *words, **options)

    def install(self, *flags, check=True, **values):
        """Or upgrades. The values are given as a file's are."""
        tags = f"worker.image.tag={self.cluster.tag},ps.image.tag={self.cluster.tag}"
        return self.cluster.run("helm", "upgrade", "--install", "run", CHART, "--namespace", self.namespace, "--set",
                                tags, "--values", "-", *flags, input=json.dumps(values), check=check)

    def await_log(self, pattern, pod=CHIEF):
        def look():
            time.sleep(0.3)  # kubectl is dear
            return re.search(pattern, self.kubectl("logs", pod, check=False), re.S)
        return wait_until(look, PATIENCE, f"{pod} to log {pattern}")

    def follow_note(self, notes, verb, cwd="/"):
        self.cluster.run("env", "--chdir", cwd, "sh", "-c", re.search(rf"kubectl \S+ \S+ {verb} .*", notes)[0])

    def pods(self):
        return {pod["metadata"]["name"]: pod for pod in self.cluster.get("--namespace", self.namespace, "pods")}

    def restarts(self):
        return {name: pod["status"]["containerStatuses"][0]["restartCount"] for name, pod in self.pods().items()}


@pytest.fixture
def training(cluster, namespace):
    return Training(cluster, namespace)


def test_with_default_values_it_trains_until_stopped_and_outlives_a_pod(training, tmp_path):
    notes = training.install().stdout
    training.await_log("learning rate 0.001, batch size 20.*2 workers.*2 parameter servers.*\ntest at step")

    training.kubectl("delete", "pod", "run-ps-1")
    training.await_log("resuming after step [1-9].*\nstep ")

    training.follow_note(notes, "exec")
    training.await_log(FINISHED)
    training.follow_note(notes, "cp", tmp_path)
    summary = json.loads((tmp_path / "results/summary.json").read_text())
    assert summary["stopped"] and summary["test_accuracy"] > 0.7
    assert (tmp_path / "results/model.safetensors").exists()
    assert training.restarts() == {"run-worker-0": 0, "run-worker-1": 0, "run-ps-0": 0, "run-ps-1": 0}

    training.cluster.helm("uninstall", "run", "--namespace", training.namespace)
    wait_until(lambda: not training.kubectl("get", "all,secrets"), PATIENCE, "every object to go")


def test_on_a_volume_it_ends_by_itself_and_an_upgrade_trains_on(training, cluster, namespace):
    def install(steps):
        training.install(
            worker={"port": 2222, "podManagementPolicy": "OrderedReady", "env": {"OMP_NUM_THREADS": 1}},
            ps={"number": 1, "port": 2223}, args=["--sync_replicas"],
            hyperparams={"batchsize": 50, "learningrate": 0.002, "trainsteps": steps, "hiddenunits": 32,
                         "datadir": "/usr/local/share/ffdl/data/fashion-mnist", "logdir": "/kept/first"},
            volumes=[{"name": "kept", "persistentVolumeClaim": {"claimName": "kept"}}],
            volumeMounts=[{"name": "kept", "mountPath": "/kept"}])

    def summary():
        return json.loads((folder / "first/summary.json").read_text())

    with cluster.volume(namespace, "kept") as folder:
        cluster.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "kept"}, "spec": {
            "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}, namespace=namespace)
        install(200)
        training.await_log(f", synchronous.*{FINISHED}")
        assert {key: summary()[key] for key in ("steps", "stopped", "batch_size", "learning_rate", "parameters")} == \
            {"steps": 200, "stopped": False, "batch_size": 50, "learning_rate": 0.002, "parameters": 785 * 32 + 33 * 10}
        assert summary()["test_accuracy"] > 0.7
        assert set(training.restarts().values()) == {0}

        install(300)
        training.await_log(f"resuming after step 200.*{FINISHED}")
        assert summary()["steps"] == 300


def test_a_failure_shows_in_the_pods_status(training):
    training.install(worker={"number": 1}, ps={"number": 0}, hyperparams={"datadir": "/nowhere"})

    def last_words():
        time.sleep(0.5)
        return training.kubectl("get", "pods", "--output", "jsonpath={..terminated.message}")
    assert "/nowhere" in wait_until(last_words, PATIENCE, "the chief to fail")


def test_the_api_server_takes_pods_with_gpus_and_large_numbers_stay_whole(training):
    training.install("--set", "hyperparams.learningrate=0.05", ps={"number": 0}, hyperparams={"trainsteps": 10 ** 7},
                     worker={"number": 1, "gpuCount": 2, "env": {"MANY": 10 ** 7, "ODD": 'a: "b"'},
                             "nodeSelector": {"no": "node"}, "resources": {"limits": {"memory": "1Gi"}}})
    container, = wait_until(training.pods, PATIENCE, "a pod")[CHIEF]["spec"]["containers"]
    assert container["resources"]["limits"] == {"nvidia.com/gpu": "2", "memory": "1Gi"}
    assert {"--num_gpus=2", "--train_steps=10000000", "--learning_rate=0.05"} <= set(container["args"])
    assert container["env"][-2:] == [{"name": "MANY", "value": "10000000"}, {"name": "ODD", "value": 'a: "b"'}]


@pytest.mark.parametrize("value, name", [
    ("worker.number=0", "/worker/number"),
    ("worker.replicas=2", "replicas"),
    ("ps.gpuCount=1", "gpuCount"),
    ("ps.port=80", "/ps/port"),
    ("ps.podManagementPolicy=Serial", "/ps/podManagementPolicy"),
    ("hyperparams.learningrate=fast", "/hyperparams/learningrate"),
    ("hyperparams.learningrate=0.0", "/hyperparams/learningrate"),
    ("hyperparams.trainsteps=-1", "/hyperparams/trainsteps"),
    ("hyperparams.logdir=/logs", "hyperparams.logdir is /logs, which is on no writable volume"),
    ("volumeMounts[0].name=data,volumeMounts[0].mountPath=/data", 'volumeMounts[0] names the volume "data"'),
    ("worker.env.RESULT_DIR=/tmp", "worker.env.RESULT_DIR is set by the chart"),
])
def test_a_wrong_value_fails_the_install_by_name(cluster, value, name):
    done = cluster.run("helm", "install", "--dry-run=client", "run", CHART, "--set", value, check=False)
    assert done.returncode != 0
    assert name in done.stderr
