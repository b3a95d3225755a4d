"""The executor against the real API server and its scheduler, on registered nodes, and through a proxy that fails.

No pod runs on those nodes, so a job that is placed stays PENDING until it is deleted. The platform is a local one,
which reaches the cluster with a kubeconfig and has only the permissions that the manual lists.
"""
import base64
import json
import os
import signal
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from api_server import POOL, Admin, Pool, Proxy, expire_version, lose_reply, refuse
from cluster import PATIENCE
from conftest import reachable_folder
from ports import free_port
from stack import Stack, psql, wait_until
from user import User, manifest_of, zip_of

RBAC = "/apis/rbac.authorization.k8s.io/v1"
WIDE_RULES = [{"apiGroups": [""], "resources": ["nodes", "pods"], "verbs": ["list", "watch"]}]
RULES = [{"apiGroups": [""], "resources": ["pods", "services"], "verbs": ["create", "delete"]},
         {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}]


class Platform(ExitStack):
    def __init__(self, cluster):
        super().__init__()
        self.cluster, self.admin = cluster, self.enter_context(Admin(cluster))

    def start(self):
        self.namespace = self.enter_context(self.cluster.namespace())
        self.folder, self.pool = self.enter_context(reachable_folder()), self.enter_context(Pool(self.cluster))
        self.proxy = self.enter_context(Proxy(self.cluster))
        self.make_account()
        self.renew_token()
        authority = base64.b64encode((self.admin.pki / "ca.crt").read_bytes()).decode()
        self.configure("config.yml", {"server": self.proxy.url, "certificate-authority-data": authority},
                       {"tokenFile": "token"})
        self.port = free_port()
        self.stack = Stack(self.folder / "state")
        started = self.stack.server("up", "--port", "0", "--detach", "--config", self.folder / "config.yml",
                                    "--scheduler-port", str(self.port))
        assert started.returncode == 0, started.stderr
        self.callback(self.stack.down)
        self.user = User(self.stack)

    def configure(self, name, cluster, user):
        (self.folder / f"{name}.kube").write_text(json.dumps({
            "current-context": "c", "clusters": [{"name": "k", "cluster": cluster}],
            "users": [{"name": "u", "user": user}],
            "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u", "namespace": self.namespace}}]}))
        (self.folder / name).write_text(json.dumps({
            "frameworks": {"conda": {"prefix": "/opt/conda"}},
            "kubernetes": {"kubeconfig": str(self.folder / f"{name}.kube"), "runner_image": "localhost/none:1",
                           "learner_image": "localhost/none:1", "placement_timeout": "1h", "lost_node_timeout": "2s",
                           **self.pool.settings}}))

    def make_account(self):
        here, name = f"namespaces/{self.namespace}", {"metadata": {"name": self.namespace}}
        subjects = [{"kind": "ServiceAccount", "name": self.namespace, "namespace": self.namespace}]
        self.admin.call("POST", f"/api/v1/{here}/serviceaccounts", name)
        for kind, path, rules in (("Role", f"{RBAC}/{here}/role", RULES),
                                  ("ClusterRole", f"{RBAC}/clusterrole", WIDE_RULES)):
            self.admin.call("POST", f"{path}s", {**name, "rules": rules})
            self.admin.call("POST", f"{path}bindings", {**name, "subjects": subjects,
                                                        "roleRef": {"kind": kind, "name": self.namespace}})
            for resource in f"{path}s", f"{path}bindings":
                self.callback(self.admin.call, "DELETE", f"{resource}/{self.namespace}")

    def allow(self, rules):
        self.admin.call("PATCH", f"{RBAC}/namespaces/{self.namespace}/roles/{self.namespace}", {"rules": rules})

    def renew_token(self):
        path = f"/api/v1/namespaces/{self.namespace}/serviceaccounts/{self.namespace}/token"
        token = self.admin.call("POST", path, {"spec": {"expirationSeconds": 7200}})["status"]["token"]
        (self.folder / "token.new").write_text(token + "\n")
        (self.folder / "token.new").rename(self.folder / "token")
        return token

    def nodes(self):
        return {node["name"]: node for node in self.user.get("/v1/nodes").json()["nodes"]}

    def add_nodes(self, *names, **options):
        names = self.pool.add(*names, **options)
        wait_until(lambda: set(names) <= {name for name, node in self.nodes().items() if "unfit" not in node}, PATIENCE,
                   "the platform to have the nodes")
        return names

    def submit(self, **fields):
        return self.user.submit("true", **fields)

    def pods(self, job):
        return self.admin.items(self.namespace, "pods", f"training_id={job}")

    def await_placement(self, job, learners=1, attempt=1):
        """The nodes to which the cluster's scheduler has bound its pods."""
        def bound():
            nodes = [pod["spec"].get("nodeName") for pod in self.pods(job)
                     if pod["metadata"]["name"].endswith(f"-try{attempt}")]
            return len(nodes) == learners and all(nodes) and sorted(nodes)
        return wait_until(bound, PATIENCE, f"the pods of {job} to be bound")

    def await_reason(self, job, words):
        def told():
            status = self.user.status(job)
            return status["status"] == "QUEUED" and words in status.get("status_message", "")
        wait_until(told, PATIENCE, f"{job} to wait because {words}")

    def attempts(self, job):
        """What spoilt each, or `live`."""
        return psql(self.stack.database_url,
                    f"SELECT coalesce(cause, 'live') FROM attempts WHERE job_id = '{job}' ORDER BY number").split()

    def delete(self, job):
        assert self.user.call("DELETE", f"/v1/models/{job}").ok
        wait_until(lambda: not self.admin.objects_of(self.namespace, job), PATIENCE, f"the objects of {job} to go")

    def lodge(self, name, node, **requests):
        """Another workload's pod."""
        container = {"name": "c", "image": "localhost/none:1", "resources": {"limits": requests},
                     "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}}
        self.admin.call("POST", f"/api/v1/namespaces/{self.namespace}/pods", {"metadata": {"name": name}, "spec": {
            "nodeName": node, "containers": [container], "tolerations": [{"key": POOL, "operator": "Exists"}],
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}}})

    def await_lodger(self, node):
        wait_until(lambda: "other_workloads" in self.nodes()[node], PATIENCE, "the other workload to be seen")

    def remove_pod(self, name=""):
        self.admin.call("DELETE", f"/api/v1/namespaces/{self.namespace}/pods/{name}?gracePeriodSeconds=0")

    def readiness(self):
        with requests.Session() as session:
            session.trust_env = False
            reply = session.get(f"http://127.0.0.1:{self.port}/readyz", timeout=PATIENCE)
        assert reply.json()["ready"] == (reply.status_code == 200)
        return reply.json()

    def doctor(self, *flags):
        findings = json.loads(self.stack.server("doctor", "--json", *flags).stdout)["findings"]
        return next(finding for finding in findings if finding["check"] == "cluster")

    def restart_scheduler(self):
        old = self.stack.pid("scheduler")
        os.kill(old, signal.SIGKILL)
        wait_until(lambda: self.stack.pid("scheduler") not in (old, None), PATIENCE, "another scheduler")


@pytest.fixture(scope="module")
def shared(cluster):
    with Platform(cluster) as platform:
        platform.start()
        yield platform


@pytest.fixture
def platform(shared):
    with shared.user:
        yield shared
        print((shared.stack.state / "log/scheduler.log").read_text()[-3000:])  # shown if the test fails
    shared.proxy.mend()
    shared.allow(RULES)
    shared.remove_pod()
    shared.pool.clear()
    wait_until(lambda: not shared.nodes(), PATIENCE, "the nodes to go")


def test_a_job_waits_for_the_first_node_that_is_for_jobs(platform):
    platform.pool.add("reserved", taint="reserved")
    job = platform.submit()
    platform.await_reason(job, "the cluster has no node for jobs")
    [cordoned] = platform.add_nodes("a")
    assert platform.await_placement(job) == [cordoned] and list(platform.nodes()) == [cordoned]
    platform.admin.call("PATCH", f"/api/v1/nodes/{cordoned}", {"spec": {"unschedulable": True}})
    wait_until(lambda: "unfit" in platform.nodes()[cordoned], PATIENCE, "the cordon to be seen")
    platform.await_reason(platform.submit(), f"the node {cordoned} is cordoned")
    assert platform.attempts(job) == ["live"]


def test_gpus_go_by_count_and_type_and_other_jobs_keep_off_them(platform):
    [plain] = platform.add_nodes("plain")
    a100s = platform.add_nodes("a1", "a2", gpus=2, card="NVIDIA-A100-SXM4-80GB")
    [t4] = platform.add_nodes("t", gpus=4, card="Tesla-T4")
    platform.lodge("theirs", t4, **{"cpu": "1", "nvidia.com/gpu": "3"})
    platform.await_lodger(t4)
    gang = platform.submit(learners=2, gpus=2, gpu_type="A100", ps={"number": 1})
    assert platform.await_placement(gang, 3) == [*a100s, plain]
    assert [pod["spec"]["containers"][1]["resources"]["limits"].get("nvidia.com/gpu")
            for pod in platform.pods(gang)] == ["2", "2", None]
    assert platform.await_placement(platform.submit(gpus=1)) == [t4]
    pair = platform.submit(gpus=2, gpu_type="T4")
    platform.await_reason(pair, "of which other workloads hold 3 GPUs")
    refusal = platform.user.post(manifest_of("true", gpus=1, gpu_type="H100"), zip_of({"README": ""}))
    assert refusal.status_code == 400 and "4 x NVIDIA-A100-SXM4-80GB, 4 x Tesla-T4" in refusal.text
    platform.remove_pod("theirs")
    assert platform.await_placement(pair) == [t4]


def test_two_gangs_that_each_fit_but_not_together_take_turns(platform):
    nodes = platform.add_nodes("a", "b", "c")
    gangs = [platform.submit(learners=2, cpus=3) for _ in range(4)]
    for turn, gang in enumerate(gangs):
        assert len(set(platform.await_placement(gang, 2)) & set(nodes)) == 2
        assert [len(platform.pods(later)) for later in gangs[turn + 1:]] == [0] * (3 - turn)
        assert platform.attempts(gang) == ["live"]
        platform.delete(gang)


def test_a_gang_that_loses_its_room_to_another_workload_is_withdrawn_whole_and_at_no_cost(platform):
    a, b = platform.add_nodes("a", "b")
    platform.proxy.events_flow.clear()
    platform.lodge("theirs", b, cpu="2")
    gang = platform.submit(learners=2, cpus=3)
    wait_until(lambda: [pod["spec"].get("nodeName") for pod in platform.pods(gang)] == [a, None], PATIENCE,
               "half of the gang to be placed")
    platform.proxy.events_flow.set()
    platform.await_reason(gang, "other workloads hold 2 CPUs")
    wait_until(lambda: not platform.admin.objects_of(platform.namespace, gang), PATIENCE, "both pods to go")
    history = platform.user.get(f"/v1/models/{gang}/timeline").text
    assert "the cluster did not place the pod of worker 1" in history and "Insufficient cpu" in history
    platform.remove_pod("theirs")
    assert platform.await_placement(gang, 2, attempt=2) == [a, b]
    assert platform.attempts(gang) == ["interruption", "live"]


def test_a_job_leaves_a_lost_node_and_one_whose_kubelet_refuses_it(platform):
    nodes = set(platform.add_nodes("a", "b", "c"))
    job = platform.submit()
    [lost] = platform.await_placement(job)
    platform.pool.silence(lost)
    [refusing] = platform.await_placement(job, attempt=2)
    [name] = [pod["metadata"]["name"] for pod in platform.pods(job)]
    platform.admin.call("PATCH", f"/api/v1/namespaces/{platform.namespace}/pods/{name}/status", {"status": {
        "phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "Pod was rejected: no healthy devices"}})
    assert {lost, refusing, *platform.await_placement(job, attempt=3)} == nodes
    assert platform.attempts(job) == ["lost", "interruption", "live"]
    assert f"its pod was lost with the node {lost}" in platform.user.get(f"/v1/models/{job}/timeline").text
    assert "no healthy devices" in platform.nodes()[refusing]["unfit"]


def test_a_hundred_and_fifty_nodes_are_listed_in_pages_and_filled_exactly(platform):
    nodes = platform.add_nodes(*(f"{number:03}" for number in range(150)), gpus=8)
    platform.restart_scheduler()
    gangs = [platform.submit(learners=50, gpus=8) for _ in range(4)]
    placed = Counter(node for gang in gangs[:3] for node in platform.await_placement(gang, 50))
    assert placed == Counter(nodes) and platform.proxy.seen(r"GET /api/v1/nodes\?.*continue=\w")
    platform.await_reason(gangs[3], "waiting for 400 GPUs")
    assert [platform.attempts(gang) for gang in gangs] == [["live"]] * 3 + [[]]


def test_preflight_knows_what_a_cluster_cannot_give(platform):
    platform.add_nodes("a")
    gang = platform.user.post(manifest_of("true", learners=2), zip_of({"README": ""}))
    assert gang.status_code == 201 and "its learners will share no folder" in gang.text
    prefix = platform.user.post(manifest_of("", framework={"name": "conda", "version": "1", "command": "true"}),
                                zip_of({"README": ""}))
    assert prefix.status_code == 400 and "it is a folder of one machine, and jobs run on a cluster" in prefix.text


def test_dropped_watches_and_expired_versions_miss_nothing(platform):
    [a] = platform.add_nodes("a")
    job = platform.submit()
    platform.await_placement(job)
    lists = len(platform.proxy.seen("GET .*limit="))
    platform.proxy.cut()
    platform.add_nodes("b")
    assert len(platform.proxy.seen("GET .*limit=")) == lists
    platform.proxy.events_flow.clear()
    platform.remove_pod(platform.pods(job)[0]["metadata"]["name"])
    for collection in "v1/nodes", "v1/pods", "namespaces":
        platform.proxy.inject(f"{collection}.*watch=true", expire_version)
    platform.proxy.cut()
    platform.proxy.events_flow.set()
    platform.await_placement(job, attempt=2)
    wait_until(lambda: len(platform.proxy.seen("GET .*limit=")) == lists + 3, PATIENCE, "all three to be listed again")
    assert "its pod was deleted" in platform.user.get(f"/v1/models/{job}/timeline").text


def test_a_job_starts_once_through_throttling_faults_lost_replies_and_a_lagging_watch(platform):
    platform.add_nodes("a")
    times = []
    for fault in refuse(429, Retry_After="1"), lose_reply:
        platform.proxy.inject("POST .*/pods",
                              lambda exchange, fault=fault: (times.append(time.monotonic()), fault(exchange)))
    platform.proxy.inject("POST .*/services", lose_reply)
    platform.proxy.inject("POST .*/secrets", refuse(503))
    platform.proxy.events_flow.clear()
    posts = len(platform.proxy.seen("POST .*/pods"))
    gang = platform.submit(learners=2)
    platform.await_placement(gang, 2)
    platform.await_placement(platform.submit())
    assert times[1] - times[0] >= 1 and not platform.proxy.faults
    assert len(platform.proxy.seen("POST .*/pods")) == posts + 3 + 2
    assert platform.attempts(gang) == ["live"] and len(platform.admin.objects_of(platform.namespace, gang)) == 5


def test_a_start_that_a_crash_cut_short_is_finished_by_the_next_scheduler(platform):
    platform.add_nodes("a")
    platform.proxy.inject("POST .*/secrets", lambda exchange: platform.restart_scheduler())
    gang = platform.submit(learners=2)
    wait_until(lambda: len(platform.admin.objects_of(platform.namespace, gang)) == 5, PATIENCE, "all its objects")
    assert platform.attempts(gang) == ["live"] and not platform.proxy.faults


def test_an_api_server_that_is_away_is_told_of_and_costs_no_job(platform):
    platform.add_nodes("a")
    placed, deleted = platform.submit(), platform.submit()
    wait_until(lambda: len(platform.admin.objects_of(platform.namespace, deleted)) == 2, PATIENCE, "both to start")
    platform.proxy.away = True
    platform.proxy.cut()
    wait_until(lambda: "cannot be reached" in platform.readiness().get("executor", ""), PATIENCE, "readiness to tell")
    assert not platform.readiness()["ready"] and "cannot be reached" in platform.doctor()["text"]
    platform.restart_scheduler()
    waiting = platform.submit()
    platform.await_reason(waiting, "the Kubernetes API server cannot be reached")
    [blocker] = platform.user.get(f"/v1/models/{waiting}").json()["waiting"]["blockers"]
    assert blocker["kind"] == "cluster" and platform.user.call("DELETE", f"/v1/models/{deleted}").ok
    wait_until(lambda: platform.user.get("/readyz").json().get("executor") == "failing", PATIENCE, "the API to tell")
    platform.proxy.mend()
    platform.await_placement(waiting)
    wait_until(lambda: not platform.pods(deleted) and platform.readiness()["ready"], PATIENCE, "all to be well")
    assert platform.attempts(placed) == platform.attempts(waiting) == ["live"]


def test_a_missing_permission_is_named_and_costs_no_job(platform):
    platform.add_nodes("a")
    platform.allow(RULES[:1])
    words = f"lacks the permission to create secrets in {platform.namespace}"
    wait_until(lambda: words in platform.doctor()["text"], PATIENCE, "the role to change")
    job = platform.submit()
    platform.await_reason(job, words)
    assert words in platform.readiness()["executor"]
    platform.allow(RULES)
    wait_until(lambda: len(platform.admin.objects_of(platform.namespace, job)) == 2 and
               platform.attempts(job)[-1:] == ["live"], PATIENCE, "its pod and Secret")
    assert set(platform.attempts(job)) <= {"interruption", "live"}


def test_a_rotated_token_is_used_from_the_next_call(platform):
    platform.add_nodes("a")
    token = platform.renew_token()
    platform.await_placement(platform.submit())
    assert platform.proxy.seen("POST .*/pods")[-1] == token != platform.proxy.seen("")[0]
    assert token not in (platform.stack.state / "log/scheduler.log").read_text()


def test_a_client_certificate_works_from_files_and_from_data_and_a_strange_server_is_not_trusted(platform):
    platform.add_nodes("a")
    pki = platform.admin.pki
    files = {"client-certificate": str(pki / "admin.crt"), "client-key": str(pki / "admin.key")}
    data = {f"{key}-data": base64.encodebytes(Path(path).read_bytes()).decode() for key, path in files.items()}
    trusted = {"server": "https://127.0.0.1:6443", "certificate-authority": str(pki / "ca.crt")}
    for cluster, user, words in ((trusted, files, "allows all that is needed"),
                                 (trusted, data, "allows all that is needed"),
                                 (trusted, {"token": "wrong"}, "does not accept our credentials"),
                                 ({"server": trusted["server"]}, files, "certificate")):
        platform.configure("other.yml", cluster, user)
        assert words in platform.doctor("--config", platform.folder / "other.yml")["text"]
