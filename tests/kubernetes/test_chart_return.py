"""A release that is uninstalled under a running job, and comes back. It has TLS, and is Helm 3's."""
import os
import subprocess
from contextlib import closing

import pytest

from cluster import PATIENCE
from release import SMALL, Release
from stack import wait_until
from user import User


def certify(release, folder):
    """A Secret `tls` such as cert-manager makes, with a certificate that is its own authority."""
    names = f"DNS:ffdl-restapi.{release.namespace}.svc,IP:{release.cluster.address}"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=ffdl", "-addext", f"subjectAltName={names}", "-keyout", folder / "tls.key",
                    "-out", folder / "tls.crt"], check=True, capture_output=True)
    release.kubectl("create", "secret", "generic", "tls", *[
        f"--from-file={key}={folder}/{file}"
        for key, file in [("tls.key", "tls.key"), ("tls.crt", "tls.crt"), ("ca.crt", "tls.crt")]])
    release.authority = folder / "tls.crt"


def claim(release, name):
    folder = release.enter_context(release.cluster.volume(release.namespace, name))
    release.cluster.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": {
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}, namespace=release.namespace)
    return folder


def await_job(release, name):
    def ending():
        return {each["type"] for each in release.get("job", name)["status"].get("conditions", [])}
    assert "Complete" in wait_until(lambda: ending() & {"Complete", "Failed"}, PATIENCE, name), release.troubles()


class Verifying(User):
    def call(self, method, path, **options):
        return super().call(method, path, verify=self.stack.env["FFDL_CA_FILE"], **options)


@pytest.fixture
def secure(cluster, tmp_path):
    """Not yet installed."""
    with closing(Release(cluster, tls={"secret": "tls", "privateAuthority": True}, api={"replicas": 1},
                         backup={"claim": "backups", "keep": 1}, settings={"shutdown": {"notice": "0s"}})) as release:
        release.helm_program = os.environ["FFDL_HELM_3"]
        release.prepare()
        certify(release, tmp_path)
        yield release


def take_backup(release, backups):
    old = backups / "ffdl-20200101-000000"
    old.mkdir()
    old.chmod(0o777)
    (old / "SHA256SUMS").touch()
    release.kubectl("create", "job", "now", "--from", "cronjob/ffdl-backup")
    await_job(release, "now")
    [kept] = backups.iterdir()
    assert kept != old
    return kept


def uninstall(release, left):
    release.helm("uninstall", "ffdl")
    wait_until(lambda: release.objects() == left, PATIENCE, f"only {left} to be left")
    assert release.namespace not in release.kubectl("get", "clusterroles,clusterrolebindings", "--output=name")


def restore(release, backup):
    for part in "postgres", "store":
        claim(release, f"new-{part}")
        release.values[part] = {**release.values[part], "volume": {"existingClaim": f"new-{part}"}}
    release.values["secretKey"] = (backup / "secret-key").read_text()
    assert release.apply("install", backup={"restore": backup.name}).returncode == 0
    await_job(release, "ffdl-restore")
    release.upgrade()


def test_an_uninstall_leaves_only_the_volumes_and_all_comes_back_from_them_or_from_a_backup(secure):
    backups = claim(secure, "backups")
    left = secure.objects() | {"PersistentVolumeClaim/ffdl-postgres", "PersistentVolumeClaim/ffdl-store"}
    secure.install()
    user, secrets = Verifying(secure), secure.secrets
    assert user.call("PUT", "/v1/data/kept/rows", data=b"123").ok
    keys = user.call("POST", "/v1/store_keys").json()
    job = user.submit("echo $HIDDEN; sleep 600", env={"HIDDEN": "sealed"}, grace_period=1, **SMALL)
    user.await_output(job, "sealed")
    backup = take_backup(secure, backups)

    for come_back in secure.install, lambda: restore(secure, backup):
        uninstall(secure, left)
        come_back()
        assert secure.secrets["secret-key"] == secrets["secret-key"]
        Verifying(secure, user.login).await_output(job, "sealed", times=2)
        assert secure.aws("s3", "cp", "s3://kept/rows", "-", AWS_ACCESS_KEY_ID=keys["access_key"],
                          AWS_SECRET_ACCESS_KEY=keys["secret_key"]) == "123"
