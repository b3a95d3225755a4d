"""What docs/docker.md says of the images."""
import re

import pytest

import images
from engines import engine  # noqa: F401

SERVER = {"ffdl", "ffdl-runner", "ffdl-server", "ffdl-shim"}


@pytest.mark.parametrize("target, programs", [
    ("server", SERVER),
    ("store", SERVER),
    ("learner", {"ffdl-learner"}),
    ("executor", SERVER | {"ffdl-launcher", "ffdl-learner"}),
])
def test_an_image_has_its_programs_and_their_libraries_but_no_root_or_compiler(engine, target, programs):  # noqa: F811
    user, found, libraries, tools = engine(
        "run", "--rm", "--network=none", images.name_of(target), "bash", "-c",
        "id -u; echo =; ls /usr/local/bin; echo =; ldd /usr/local/bin/*; echo =; type -p cc cmake; :").split("=\n")
    assert user == "65532\n"
    assert set(found.split()) == programs
    assert "libc.so" in libraries and "not found" not in libraries
    assert tools == ""


@pytest.mark.parametrize("file", ["docker/compose.yaml", "docker/compose-distributed.yaml", "docker/Dockerfile",
                                  "helm/distributed-training/Chart.yaml"])
def test_default_tags_are_the_projects_version(file):
    version = re.search(r"project\(ffdl VERSION (\S+)", (images.PROJECT / "CMakeLists.txt").read_text())[1]
    tags = re.findall(r"(?:FFDL_TAG:-|ffdl-learner:|appVersion: )([\d.]+)", (images.PROJECT / file).read_text())
    assert set(tags) == {version}
