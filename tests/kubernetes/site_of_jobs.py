"""A release as the tests of a job's life need it: what e2e/machine.py sees and does on one machine, on a cluster. From
inside the box every pod's processes are in sight."""
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import machine
from cluster import PATIENCE
from release import Release, merged
from stack import wait_until

CLAIMS = 80  # one is used up by each attempt of a job of several learners


def read(pid, name):
    """Empty if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


class Site(Release):
    """With one API, and leave to call the tests' own servers."""

    warnings = ""

    def __init__(self, cluster, **settings):
        super().__init__(cluster, api={"replicas": 1}, settings=merged(
            {"allow_addresses": [cluster.address], "shutdown": {"notice": "0s"}}, settings))

    def processes(self, words):
        ours = f" {self.namespace}.svc"
        return [pid for pid in machine.processes(words) if ours in read(pid, "root/etc/resolv.conf")]

    def pid(self, part):
        pid, = self.processes(f"ffdl-server {part}")
        return pid

    @property
    def database_url(self):
        [pod] = self.pods("postgres")
        return f"postgresql://ffdl:{self.secrets['database-password']}@{pod['status']['podIP']}/ffdl"

    def down(self):
        """As when every node is drained, and for the jobs much like `ffdl-server down`."""
        self.kubectl("scale", "deployment/ffdl-scheduler", "--replicas=0")
        wait_until(lambda: not self.processes("ffdl-server scheduler"), PATIENCE, "the scheduler to go")
        self.kubectl("delete", "pods", "--selector", "training_id")

    def up(self):
        self.kubectl("scale", "deployment/ffdl-scheduler", "--replicas=1")
        wait_until(self.is_reached, PATIENCE, "a scheduler")


@contextmanager
def shared_volumes(cluster):
    """Gives the name of a ReadWriteMany class, whose volumes are folders of the node."""
    with cluster.namespace() as name:
        folders = [Path("/var/lib/volumes", name, str(number)) for number in range(CLAIMS)]
        for folder in folders:
            folder.mkdir(parents=True)
            folder.chmod(0o777)
        cluster.create(*({"apiVersion": "v1", "kind": "PersistentVolume",
                          "metadata": {"name": f"{name}-{folder.name}", "labels": {"class": name}},
                          "spec": {"capacity": {"storage": "1Ti"}, "accessModes": ["ReadWriteMany"],
                                   "storageClassName": name, "hostPath": {"path": str(folder)}}} for folder in folders))
        try:
            yield name
        finally:
            cluster.kubectl("delete", "persistentvolumes", "--selector", f"class={name}", "--wait=false")
            shutil.rmtree(folders[0].parent, ignore_errors=True)


@machine.runners.register
def runners(site: Site):
    return site.processes("ffdl-runner --pod")


@machine.runner_of.register
def runner_of(site: Site, job, number=1):
    host = f"\0HOSTNAME={job.replace('training-', 'learner-')}-{number - 1}\0"
    runner, = [pid for pid in runners(site) if host in read(pid, "environ")]
    return runner


@machine.job_folder.register
def folder_of(site: Site, job, number=1):
    return Path(f"/proc/{runner_of(site, job, number)}/root/work/root/job")


@machine.work_folders.register
def work_folders(site: Site):
    return [pod["metadata"]["name"] for pod in site.get("pods", "--selector", "training_id")]


def cpus_of(quantity):
    number, milli = re.fullmatch(r"([\d.]+)(m?)", quantity).groups()
    return float(number) / (1000 if milli else 1)


@machine.all_cpus.register
def all_cpus(site: Site):
    """Less a little, which is not enough for any of the tests' jobs."""
    cluster = site.cluster
    pods = cluster.get("pods", "--all-namespaces", "--field-selector", f"spec.nodeName={cluster.node}")
    others = [pod for pod in pods if pod["status"]["phase"] in ("Pending", "Running")
              and not (pod["metadata"]["namespace"] == site.namespace and "training_id" in pod["metadata"]["labels"])]
    taken = sum(cpus_of(container["resources"].get("requests", {}).get("cpu", "0"))
                for pod in others for container in pod["spec"]["containers"])
    return round(cpus_of(cluster.get("node", cluster.node)["status"]["allocatable"]["cpu"]) - taken - 0.2, 3)


@machine.own_address.register
def own_address(site: Site):
    return site.cluster.address


@machine.of_killed_runner.register
def of_killed_runner(site: Site, name=None):
    return f"the runner in {f'the pod of {name}' if name else 'its pod'} exited with 137"


@machine.of_down.register
def of_down(site: Site, name):
    return f"the pod of {name} was deleted or evicted, so the job starts again"


@machine.kill.register
def kill(site: Site, part):
    """A container that is only killed comes back ever more slowly."""
    selector = ["--selector", f"app.kubernetes.io/component={part}"]
    site.kubectl("delete", "pods", *selector, "--grace-period=1")
    wait_until(lambda: any(status["ready"] for pod in site.pods(part)
                           for status in pod["status"].get("containerStatuses", [])), PATIENCE, f"another {part}")
    wait_until(site.is_reached, PATIENCE, "the platform to be whole")
