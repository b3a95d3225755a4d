import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from stack import Stack
from user import User

MACHINE = "machine: {cpus: 2, memory: 4GB}\ngpus: {use: []}\nimages: {enabled: false}\n"  # the same on any machine


@contextmanager
def reachable_folder():
    """pytest's own folders are closed to other users, and PostgreSQL, the store and jobs may each be another."""
    path = Path(tempfile.mkdtemp(prefix="ffdl-e2e-", dir="/var/tmp"))
    path.chmod(0o755)
    try:
        yield path
    finally:
        shutil.rmtree(path)


def new_stack(folder, **options):
    (folder / "config.yml").write_text(MACHINE)
    return Stack(folder / "state", folder / "config.yml", **options)


@pytest.fixture
def folder():
    with reachable_folder() as path:
        yield path


@pytest.fixture(scope="session")
def stack():
    """Shared by the tests that do it no harm."""
    with reachable_folder() as path, new_stack(path) as running:
        yield running


@pytest.fixture
def user(stack):
    with User(stack) as someone:
        yield someone


@pytest.fixture
def operator(folder):
    """A user with a platform of their own, to stop, kill or reconfigure."""
    with new_stack(folder) as running:
        yield User(running)


@pytest.fixture(scope="module", params=["root", "ordinary"] if os.geteuid() == 0 else ["ordinary"])
def either_stack(request):
    """Containers are made in two ways, by whether the platform is root's. Only root can try both."""
    with reachable_folder() as path, new_stack(path, user=None if request.param == "root" else "nobody") as running:
        yield running


@pytest.fixture
def either_user(either_stack):
    with User(either_stack) as someone:
        yield someone
