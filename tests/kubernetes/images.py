"""Builds the images of docker/Dockerfile, on stand-ins for the official ones that are made from Debian's packages.

As a program it builds the targets that are named, or all, and prints their sizes. What it makes is kept for the next
run, in $FFDL_IMAGE_CACHE or else build/images.
"""
import contextlib
import fcntl
import hashlib
import os
import pathlib
import subprocess
import sys
import tempfile

from box import Box
from podman import Podman

HERE = pathlib.Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
CACHE = pathlib.Path(os.environ.get("FFDL_IMAGE_CACHE", PROJECT / "build/images")).resolve()
STORE = CACHE / "store"

TAG = "test"
TARGETS = ("server", "store", "learner", "executor")
DEBIAN = "localhost/debian:bookworm-slim"
POSTGRES = "localhost/postgres:15"
MPI = "localhost/mpi:1"

# What the official slim image leaves out, of its own packages and of later ones.
SLIMMING = """
cat >etc/dpkg/dpkg.cfg.d/slim <<END
force-unsafe-io
path-exclude /usr/share/doc/*
path-include /usr/share/doc/*/copyright
path-exclude /usr/share/info/*
path-exclude /usr/share/locale/*
path-exclude /usr/share/man/*
END
echo 'DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };
Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache ""; Acquire::Languages "none";' >etc/apt/apt.conf.d/slim
find usr/share/doc ! -type d ! -name copyright -delete
rm -rf usr/share/info/* usr/share/locale/* usr/share/man/*
find var/cache/apt var/lib/apt/lists var/log -type f -delete
"""


def name_of(target):
    return f"localhost/ffdl-{target}:{TAG}"


@contextlib.contextmanager
def builder():
    """A podman on the cache's store that can reach Debian's packages. Of two runs, one waits for the other."""
    (CACHE / "tmp").mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        box = Box(CACHE / "box", host_network=True)
        box.down()  # that of a run that was killed
        with box:
            yield Podman(box, STORE, TMPDIR=CACHE / "tmp")  # where it keeps cache mounts


def import_debian(podman, root):
    subprocess.run(["sh", "-ec", SLIMMING], cwd=root, check=True)
    with subprocess.Popen(["tar", "--numeric-owner", "-C", root, "-c", "."], stdout=subprocess.PIPE) as tar:
        podman("import", "--change", "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
               "--change", 'CMD ["bash"]', "-", DEBIAN, stdin=tar.stdout)


def build_image(podman, name, *arguments):
    podman("build", "--pull=never", "--network=host", "--tag", name, *arguments)


def build_stand_ins(podman):
    if not podman("images", "--quiet", DEBIAN):
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            subprocess.run(podman.box.command("debootstrap", "--variant=minbase", "bookworm", f"{folder}/root"),
                           check=True, stdout=subprocess.DEVNULL)
            import_debian(podman, f"{folder}/root")
    build_image(podman, POSTGRES, HERE / "postgres")


def build_targets(podman, targets):
    build_stand_ins(podman)
    for target in targets:
        build_image(podman, name_of(target), "--file", PROJECT / "docker/Dockerfile", "--target", target, PROJECT)


def build():
    """Brings STORE up to date, and returns archives of what a cluster needs. It needs the machine's network."""
    names = [DEBIAN, POSTGRES, MPI, *(name_of(target) for target in TARGETS if target != "executor")]
    with builder() as podman:
        build_targets(podman, TARGETS)
        build_image(podman, MPI, HERE / "mpi")
        ids = podman("image", "inspect", "--format", "{{.Id}}", *names)
        archive = CACHE / f"{hashlib.sha256(ids.encode()).hexdigest()[:16]}.tar"
        if not archive.exists():
            for old in CACHE.glob("*.tar"):
                old.unlink()
            podman("save", "--multi-image-archive", "--output", CACHE / "partial.tar", *names)
            (CACHE / "partial.tar").rename(archive)
    return [archive]


def main(targets):
    with builder() as podman:
        build_targets(podman, targets)
        for name in DEBIAN, *map(name_of, targets):
            print(f'{name:32}{int(podman("image", "inspect", "--format", "{{.Size}}", name)) / 1e6:5.0f} MB')


if __name__ == "__main__":
    main(sys.argv[1:] or TARGETS)
