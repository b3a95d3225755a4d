"""Container engines that have the images of images.build(), each in a box of its own that reaches nothing."""
import shutil
import subprocess
from contextlib import contextmanager

import pytest

import images
from box import Box
from podman import Podman

PATIENCE = 300  # seconds
SOCKET = "/run/engine.sock"
DAEMONS = {
    "podman": "exec podman system service --time=0 $DOCKER_HOST",
    # The machine's own settings are hidden.
    "docker": "mount --mkdir -t tmpfs none /etc/docker && exec dockerd --host $DOCKER_HOST",
}
START = """
{{ {daemon}; }} >~/log/engine.log 2>&1 &
until docker-compose ls; do
    kill -0 $! || {{ cat ~/log/engine.log; exit 1; }}
    sleep 0.5
done
"""


class Engine:
    def __init__(self, name, box):
        self.name, self.box = name, box
        unmask = {"FFDL_UNMASK": "unmask=ALL"} if name == "podman" else {}
        self.podman = Podman(box, images_from=images.STORE, DOCKER_HOST=f"unix://{SOCKET}", HOME=box.folder,
                             FFDL_TAG=images.TAG, FFDL_POSTGRES_IMAGE=images.POSTGRES, **unmask)

    def run(self, *argv, check=True):
        """Any command, in the box."""
        done = subprocess.run(self.podman.command(*argv), stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=PATIENCE)
        assert done.returncode == 0 or not check, (argv, done.stdout[-3000:], done.stderr[-3000:])
        return done

    def __call__(self, *words):
        return self.run(self.name, *words).stdout

    @contextmanager
    def compose(self, file):
        """Gives a function that runs `docker compose` on a file in docker/."""
        def compose(*words):
            return self.run("docker-compose", "--file", images.PROJECT / "docker" / file, *words).stdout
        try:
            yield compose
        finally:
            print(compose("logs", "--tail", "30"))  # shown if the test fails
            compose("down", "--volumes")


@pytest.fixture(scope="module", params=["podman", "docker"])
def engine(request, tmp_path_factory):
    if request.param == "docker" and not shutil.which("dockerd"):
        pytest.skip("Docker is not installed")
    with Box(tmp_path_factory.mktemp(request.param)) as box:
        started = Engine(request.param, box)
        started.run("sh", "-c", START.format(daemon=DAEMONS[request.param]))
        if request.param == "docker":
            started.run("bash", "-eo", "pipefail", "-c", 'podman save --multi-image-archive "$@" | docker load', "-",
                        images.POSTGRES, *map(images.name_of, images.TARGETS))
        yield started
    shutil.rmtree(box.folder)
