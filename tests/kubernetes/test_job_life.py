"""The end-to-end tests of a job's life, the very same functions, with Kubernetes as the executor and /job on a
ReadWriteMany claim. Each of their files is a class here, so `-k TestGangs` runs one."""
from importlib import import_module

import pytest

from site_of_jobs import Site, shared_volumes
from test_running import bucket  # noqa: F401
from user import User

DEBIAN, MPI = "localhost/debian:bookworm-slim", "localhost/mpi:1"


def collected(file, *only):
    """All of a file's tests, or those with one of these words in their names."""
    tests = {name: test for name, test in vars(import_module(file)).items()
             if name.startswith("test_") and (not only or any(words in name for words in only))}
    assert not only or len(tests) == len(only), (file, list(tests))
    return type(file, (), {name: staticmethod(pytest.mark.skip(test.one_machine)(test) if "one_machine" in vars(test)
                                              else test) for name, test in tests.items()})


TestRunning = collected("test_running")
TestGangs = collected("test_gangs")
TestRetries = collected("test_retries")
TestResume = collected("test_resume")
TestSnapshots = collected("test_snapshots")
TestRecovery = collected("test_recovery")
TestLogs = collected("test_logs")
TestMergedLogs = collected("test_merged_logs")
TestMetrics = collected("test_metrics")
TestMpi = collected("test_mpi")
TestContract = collected("test_contract_jobs", "the_log_opens")
TestIsolation = collected("test_isolation", "a_long_command", "a_link_in_the_results", "folder_that_became_a_link")
TestUsage = collected("test_usage", "writes_more_than_its_disk")


@pytest.fixture(scope="module")
def stack(cluster):
    frameworks = {"plain": {"image": DEBIAN}, "pytorchmpi": {"image": MPI}, "horovod": {"image": DEBIAN}}
    with (shared_volumes(cluster) as name,
          Site(cluster, idle_period=2, frameworks=frameworks,
               kubernetes={"shared_storage": {"class": name}}) as site):
        yield site


@pytest.fixture
def user(stack):
    with User(stack) as someone:
        yield someone


@pytest.fixture
def owner(user):
    return user


@pytest.fixture
def operator(user):
    return user


@pytest.fixture
def either_user(user):
    return user
