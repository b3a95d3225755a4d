"""What the platform adds, on a cluster, to a bare Job's time to its first output. It fails if that is over the target.

It is run by pytest, for the sake of the suite's cluster, but only when it is named. docs/kubernetes-executor.md
explains the method.
"""
import json
import os
import time
from statistics import median

from api_server import Admin
from cluster import PATIENCE
from stack import wait_until

PAIRS, TARGET_SECONDS = int(os.environ.get("FFDL_BENCH_PAIRS", 9)), 1.5
COMMAND = "echo now $EPOCHREALTIME"
UNDISTURBED_SECONDS = 3  # so that looking does not slow it


def await_no_pods(admin, release, selector):
    wait_until(lambda: not admin.items(release.namespace, "pods", selector), PATIENCE, "the pod to go")
    time.sleep(2)  # for the kubelet to clear up


def through_the_platform(admin, release, user, model):
    began = time.time()
    submitted = user.cli("train", "--json", model / "manifest.yml", model)
    time.sleep(UNDISTURBED_SECONDS)
    job = json.loads(submitted.stdout)["model_id"]
    user.finish(job)
    await_no_pods(admin, release, f"training_id={job}")
    return float(user.output(job)[0].split()[1]) - began


def as_a_bare_job(admin, release):
    container = {"name": "c", "image": f"localhost/ffdl-learner:{release.cluster.tag}", "imagePullPolicy": "Never",
                 "command": ["bash", "-c", COMMAND], "resources": {"limits": {"cpu": "500m", "memory": "256Mi"}},
                 "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}}
    pod = {"restartPolicy": "Never", "containers": [container],
           "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "bare"}, "spec": {"template": {"spec": pod}}}
    began = time.time()
    release.kubectl("create", "--filename", "-", input=json.dumps(job))
    time.sleep(UNDISTURBED_SECONDS)
    wait_until(lambda: admin.items(release.namespace, "pods", "job-name=bare&fieldSelector=status.phase=Succeeded"),
               PATIENCE, "the Job to end")
    printed = release.kubectl("logs", "job/bare")
    release.kubectl("delete", "job/bare")
    await_no_pods(admin, release, "job-name=bare")
    return float(printed.split()[1]) - began


def test_the_platform_adds_little_to_a_bare_job(release, user, tmp_path, capsys):
    framework = {"name": "native", "version": "1", "command": COMMAND}
    (tmp_path / "manifest.yml").write_text(json.dumps({"name": "bench", "cpus": 0.5, "memory": "256MB",
                                                       "framework": framework}))
    with Admin(release.cluster) as admin:
        pairs = [(through_the_platform(admin, release, user, tmp_path), as_a_bare_job(admin, release))
                 for _ in range(PAIRS + 1)][1:]
    ours, bare = zip(*pairs)
    added = median(ours) - median(bare)
    with capsys.disabled():
        print(f"\nTo the first output, {PAIRS} pairs, load {os.getloadavg()[0]:.2f}\n{'':12} median  least   most")
        for name, times in ("ffdl train", ours), ("A bare Job", bare):
            print(f"{name:12} {median(times):6.3f} {min(times):6.3f} {max(times):6.3f} s")
        print(f"{'Added':12} {added:6.3f} s, for at most {TARGET_SECONDS}")
    assert added <= TARGET_SECONDS
