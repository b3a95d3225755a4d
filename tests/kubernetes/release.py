"""The chart, installed in a namespace of its own. It stands in for the end-to-end tests' Stack, so User works on it."""
import base64
import json
import os
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import requests

from cluster import PATIENCE
from stack import Stack, wait_until

CHART = Path(__file__).parents[2] / "helm/ffdl"
KINDS = ("pods,services,configmaps,secrets,persistentvolumeclaims,serviceaccounts,roles,rolebindings,deployments,"
         "replicasets,statefulsets,jobs,cronjobs,networkpolicies,poddisruptionbudgets,ingresses")
KUBERNETES_OWN = {"ConfigMap/kube-root-ca.crt", "ServiceAccount/default"}
SMALL = {"cpus": 0.05, "memory": "64MB"}  # of a job
LITTLE = {"resources": {"requests": {"cpu": "10m", "memory": "32Mi"}}}


def merged(base, more):
    both = {name: merged(base[name], value) for name, value in more.items()
            if isinstance(value, dict) and isinstance(base.get(name), dict)}
    return {**base, **more, **both}


class Release(ExitStack):
    """As a context it is installed and ready, with these values over the tests' own, and afterwards gone."""

    def __init__(self, cluster, **values):
        super().__init__()
        self.cluster = cluster
        self.helm_program = "helm"
        self.authority = None  # the file of a private one, if the API speaks TLS
        self.bin = Path(os.environ["FFDL_BIN"])
        self.values = merged({"image": {"tag": cluster.tag, "pullPolicy": "Never"}, "api": LITTLE, "scheduler": LITTLE,
                              "store": LITTLE, "postgres": {**LITTLE, "image": "localhost/postgres:15"}}, values)

    def __enter__(self):
        try:
            self.prepare()
            self.install()
        except BaseException:
            self.close()
            raise
        return self

    def prepare(self):
        """Makes its namespace and volumes. Whoever calls this must call close()."""
        self.namespace = self.enter_context(self.cluster.namespace())
        for claim in ("ffdl-postgres", "ffdl-store"):
            self.enter_context(self.cluster.volume(self.namespace, claim))
        self.callback(self.helm, "uninstall", "ffdl", check=False)

    def kubectl(self, *words, **options):
        return self.cluster.kubectl("--namespace", self.namespace, *words, **options)

    def get(self, *words):
        return self.cluster.get("--namespace", self.namespace, *words)

    def helm(self, *words, **options):
        return self.cluster.run(self.helm_program, "--namespace", self.namespace, *words, **options)

    def apply(self, verb, *flags, **values):
        """Runs `helm install` or `upgrade` with these values on top, which may fail."""
        return self.helm(verb, "ffdl", CHART, "--values", "-", "--timeout", f"{PATIENCE}s", *flags, check=False,
                         input=json.dumps(merged(self.values, values)))

    def install(self, verb="install"):
        vars(self).pop("env", None)
        result = self.apply(verb, "--wait")
        assert result.returncode == 0, result.stderr + self.troubles()
        self.notes = result.stdout
        wait_until(self.is_reached, PATIENCE, "the NodePorts to lead to a platform with a scheduler")

    def upgrade(self, **values):
        """Returns once the pods that it replaces are gone."""
        self.values = merged(self.values, values)
        self.install("upgrade")
        wait_until(lambda: not any("deletionTimestamp" in pod["metadata"] for pod in self.pods("api,scheduler")),
                   PATIENCE, "the old pods to go")

    def is_reached(self):
        with requests.Session() as session:
            session.trust_env, session.verify = False, self.env.get("FFDL_CA_FILE", True)
            try:
                session.get(self.env["AWS_ENDPOINT_URL"], timeout=2)
                return session.get(self.env["DLAAS_URL"] + "/readyz", timeout=2).json()["scheduler_leads"]
            except requests.RequestException:
                return False

    def troubles(self):
        """For a failure's message."""
        return (self.kubectl("get", "pods") + self.kubectl("events", "--types", "Warning")[-3000:] +
                self.kubectl("logs", "--selector", "app.kubernetes.io/name=ffdl", "--all-containers", "--prefix",
                             "--ignore-errors", check=False))

    def pods(self, components):
        """Of api, scheduler, postgres or store; or of several, with commas."""
        return self.get("pods", "--selector", f"app.kubernetes.io/component in ({components})")

    def objects(self):
        """KIND/NAME of all in its namespace."""
        return {f"{each['kind']}/{each['metadata']['name']}" for each in self.get(KINDS)} - KUBERNETES_OWN

    def learners(self, job):
        return self.get("pods", "--selector", f"training_id={job}")

    @property
    def secrets(self):
        secret = self.get("secret", self.values.get("existingSecret") or "ffdl")
        return {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}

    def url(self, service):
        [port] = self.get("service", service)["spec"]["ports"]
        return f"{port['name']}://{self.cluster.address}:{port['nodePort']}"

    @cached_property
    def env(self):
        """The first admin's login, and the store's own keys."""
        secrets, store = self.secrets, self.values["store"]
        authority = {"FFDL_CA_FILE": str(self.authority)} if self.authority else {}
        return {"DLAAS_URL": self.url("ffdl-restapi"), "DLAAS_USERNAME": "admin",
                "DLAAS_PASSWORD": secrets["admin-password"], "AWS_ENDPOINT_URL": self.store_url(),
                "AWS_ACCESS_KEY_ID": store.get("accessKey", "ffdl-platform"),
                "AWS_SECRET_ACCESS_KEY": secrets["store-secret-key"], "AWS_DEFAULT_REGION": "us-east-1", **authority}

    def store_url(self):
        return self.values["store"].get("url") or self.url("s3")

    def aws(self, *words, **variables):
        """Through the NodePort, with the store's own keys unless others are given."""
        return Stack.aws(SimpleNamespace(env={**self.env, **variables}), *words)

    def add_user(self, name, password, admin=False):
        self.kubectl("exec", "--stdin", "deployment/ffdl-api", "--container", "api", "--",
                     "ffdl-server", "user", "add", name, "--password-stdin", *["--admin"] * admin, input=password)

    def psql(self, sql):
        return self.kubectl("exec", "ffdl-postgres-0", "--container", "postgres", "--",
                            "psql", "-XAtq", "--username", "ffdl", "--command", sql).strip()
