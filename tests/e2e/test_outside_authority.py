"""A platform whose outside store has its certificate from a private authority."""
import json
import ssl
import subprocess

import pytest

from fault_proxy import FaultProxy
from operating import configured, examine
from test_store import self_signed
from user import User


def platform_on(url, folder, **more):
    (folder / "key").write_text("test")
    store = {"url": url, "access_key": "test", "secret_key_file": f"{folder}/key", **more}
    return configured(folder, "outside: " + json.dumps({"store": store}))


def refusal_of(platform):
    refused = platform.server("up", "--port", "0", "--detach", "--config", platform.config)
    assert refused.returncode == 1
    return refused.stderr


@pytest.fixture
def front(stack, folder):
    context, certificate = self_signed(folder, "IP:127.0.0.1")
    with FaultProxy(stack.env["AWS_ENDPOINT_URL"], context) as proxy:
        proxy.certificate = certificate
        yield proxy


def test_the_parts_and_runners_and_aws_trust_the_authority_as_windows_saved_it(front, folder):
    authority = folder / "our authority.crt"
    authority.write_text("\ufeff" + front.certificate.read_text(), newline="\r\n")
    with platform_on(front.url, folder, authority=str(authority)) as platform, User(platform) as user:
        assert user.call("PUT", "/v1/data/behind-tls/x", data=b"data\n").ok
        job = user.submit("cp x $RESULT_DIR", data_stores=[{"type": "mount_cos",
                                                            "training_data": {"container": "behind-tls"}}])
        user.finish(job)
        assert user.get(f"/v1/data/training-results/{job}/x").content == b"data\n"
        assert platform.server("backup", folder / "backup").returncode == 0
        assert examine(platform.server("doctor", "--json", "--config", platform.config))["store"] == ""
        script = 'eval "$("$0" env --state "$1")"; /usr/bin/aws --endpoint-url "$AWS_ENDPOINT_URL" s3 cp "$2" -'
        assert subprocess.check_output(["bash", "-c", script, platform.bin / "ffdl-server", platform.state,
                                        "s3://behind-tls/x"], env={"HOME": folder, "PATH": "/usr/bin"}) == b"data\n"


def test_without_the_authority_or_with_another_kind_of_file_nothing_is_sent(front, folder):
    assert "certificate" in refusal_of(platform_on(front.url, folder))
    (folder / "der").write_bytes(ssl.PEM_cert_to_DER_cert(front.certificate.read_text()))
    (folder / "both").write_text(front.certificate.read_text() + (folder / "key.pem").read_text())
    for name, words in {"der": "not a certificate in PEM", "both": "holds a private key", "absent": "absent"}.items():
        assert words in refusal_of(platform_on(front.url, folder, authority=f"{folder}/{name}"))
    assert not front.requests
