"""One cluster for the whole suite, and one release for all the tests that do it no harm.

pytest starts the cluster, and then runs itself again inside it. To use one that is up already, set FFDL_TEST_CLUSTER
to its folder, and FFDL_TEST_TAG to the tag of the images that it has.
"""
import os
import subprocess
import sys
from contextlib import nullcontext

import pytest

from cluster import Cluster, new_cluster, passed_on
from e2e.conftest import MACHINE, folder, new_stack, reachable_folder  # noqa: F401; helpers ask `conftest` for them
from release import Release
from user import User


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    if "FFDL_TEST_INSIDE" in os.environ or config.option.collectonly or config.option.help:
        return None
    given = os.environ.get("FFDL_TEST_CLUSTER")
    with nullcontext(given) if given else new_cluster() as box:
        return subprocess.call([f"{box}/run", "env", *passed_on(), f"FFDL_TEST_INSIDE={box}", "LC_ALL=C.UTF-8",
                                sys.executable, "-B", "-m", "pytest", *config.invocation_params.args])


@pytest.fixture(scope="session")
def cluster():
    return Cluster(os.environ["FFDL_TEST_INSIDE"], os.environ.get("FFDL_TEST_TAG", "test"))


@pytest.fixture
def namespace(cluster):
    with cluster.namespace() as name:
        yield name


@pytest.fixture(scope="session")
def release(cluster):
    with Release(cluster) as installed:
        yield installed


@pytest.fixture
def user(release):
    """The first admin."""
    with User(release) as someone:
        yield someone
