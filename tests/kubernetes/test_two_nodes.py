"""Jobs on two real kubelets."""
import json

import pytest

import node
from api_server import Admin
from cluster import PATIENCE
from release import Release
from second_node import NAME, TAINT, second_node
from stack import wait_until
from user import User

TRAIN = ("ffdl-learner train /usr/local/share/ffdl/examples/fashion-mlp/model.yml "
         "--data /usr/local/share/ffdl/data/fashion-mnist --train_steps 200")


@pytest.fixture(scope="module")
def pair(cluster):
    if not any(node.ALL_NODES in path.read_text() for path in (cluster.folder / "cni").iterdir()):
        pytest.skip("this cluster's pods have no route to a second node")
    settings = {"kubernetes": {"tolerations": [{"key": TAINT, "operator": "Exists"}], "lost_node_timeout": "1s"}}
    images = [f"localhost/ffdl-{name}:{cluster.tag}" for name in ("server", "learner")]
    with second_node(cluster, images) as box, Release(cluster, settings=settings) as release:
        yield release, box


def over_half_a_node(user):
    return min(machine["size"]["cpus"] for machine in user.get("/v1/nodes").json()["nodes"]) * 0.55


def nodes_of(release, job):
    return sorted(pod["spec"].get("nodeName", "") for pod in release.learners(job))


def test_two_gangs_that_each_need_both_nodes_train_one_after_the_other(pair):
    release, _ = pair
    with User(release) as user:
        gangs = [user.submit(TRAIN, learners=2, cpus=over_half_a_node(user)) for _ in range(2)]
        for gang in gangs:
            user.finish(gang)
            assert json.loads(user.results(gang)["summary.json"])["test_accuracy"] > 0.6
        rows = release.psql("SELECT string_agg(node, ',' ORDER BY node), started_at >= coalesce(lag(ended_at) OVER "
                            "(ORDER BY a.id), started_at) FROM attempts a JOIN learners ON attempt_id = a.id "
                            "GROUP BY a.id ORDER BY a.id")
        assert rows.split() == [f"{node.NAME},{NAME}|t"] * 2


def test_a_job_whose_node_dies_goes_on_elsewhere(pair, cluster):
    release, box = pair
    with User(release) as user, Admin(cluster) as admin:
        assert user.call("PATCH", f"/v1/nodes/{node.NAME}", json={"state": "draining"}).ok
        job = user.submit("echo began; sleep 3600", cpus=0.05)
        user.await_output(job, "began")
        assert nodes_of(release, job) == [NAME]
        assert user.call("PATCH", f"/v1/nodes/{node.NAME}", json={"state": "open"}).ok
        box.down()
        user.await_output(job, "began", times=2)
        assert f"its pod was lost with the node {NAME}" in user.get(f"/v1/models/{job}/timeline").text
        assert nodes_of(release, job) == [node.NAME]
        assert user.call("DELETE", f"/v1/models/{job}").ok
        wait_until(lambda: not admin.objects_of(release.namespace, job), PATIENCE, "its objects to go")
