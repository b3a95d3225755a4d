"""docker/cluster-test, in each of its modes."""
import re
import subprocess

import pytest

import images
from engines import engine  # noqa: F401

SCRIPT = images.PROJECT / "docker/cluster-test"


@pytest.fixture
def cluster_test(engine):  # noqa: F811
    """Checks, after the test, that no container or network is left."""
    yield lambda *flags: engine.run(SCRIPT, "--engine", engine.name, "--image", images.name_of("learner"), *flags,
                                    check=False)
    assert "ffdl-test" not in engine("ps", "--all") + engine("network", "ls")


def write_census(folder, rewrite):
    for seed, name in enumerate(["adult.data", "adult.test"]):
        records = subprocess.check_output(["awk", "-v", "records=1000", "-v", f"seed={seed}", "-f",
                                           SCRIPT.with_name("census.awk")], text=True)
        (folder / name).write_text(rewrite(name, records))
        (folder / name).chmod(0o600)


@pytest.mark.parametrize("flags, workers, servers, strategy", [
    ([], 2, 2, ", asynchronous"),
    (["--num_workers=3", "--num_parameter_servers", "1", "--sync_replicas"], 3, 1, ", synchronous"),
    (["--num_parameter_servers", "0"], 2, 0, "all-reduce"),
    (["--model_name", "CENSUS_WIDENDEEP"], 2, 2, ", asynchronous"),
], ids=["default", "synchronous", "all-reduce", "census"])
def test_it_trains(cluster_test, flags, workers, servers, strategy):
    done = cluster_test(*flags)
    assert done.returncode == 0, done.stdout + done.stderr
    assert set(re.findall(r"^\[(.*?)\]", done.stdout, re.M)) == \
        {f"worker-{i}" for i in range(workers)} | {f"ps-{i}" for i in range(servers)}
    assert strategy in done.stdout
    assert ("wide_score" in done.stdout) == ("CENSUS_WIDENDEEP" in flags)
    assert done.stdout.splitlines()[-1].startswith("PASS")


def test_it_leaves_containers_running_and_says_how_to_remove_them(cluster_test, engine):  # noqa: F811
    done = cluster_test("--num_workers=1", "--num_parameter_servers=1", "--leave_container_running")
    assert done.returncode == 0, done.stdout + done.stderr
    running = sorted(engine("ps", "--format", "{{.Names}}").split())
    assert [name.split("-", 4)[4] for name in running] == ["ps-0", "worker-0"]
    assert "model.safetensors" in engine("exec", running[1], "ls", "results")
    engine.run("sh", "-c", done.stdout.splitlines()[-1])


def test_it_fails_if_the_model_learns_nothing(cluster_test, tmp_path):
    write_census(tmp_path, lambda name, records: records.replace(">50K", "<=50K") if name == "adult.test" else records)
    done = cluster_test("--model_name=CENSUS_WIDENDEEP", "--data", tmp_path, "--num_workers=1",
                        "--num_parameter_servers=0")
    assert done.returncode == 1
    assert "FAIL: a test accuracy of 0." in done.stderr


def test_it_fails_if_a_member_does(cluster_test, tmp_path):
    write_census(tmp_path, lambda name, records: "")
    done = cluster_test("--model_name=CENSUS_WIDENDEEP", "--data", tmp_path, "--num_workers=1",
                        "--num_parameter_servers=1")
    assert done.returncode == 1
    assert "worker-0 with 1" in done.stderr and "adult.data" in done.stdout


@pytest.mark.parametrize("flags, message", [
    (["--num_workers", "0"], "--num_workers must be a number from 1 to 64, not '0'"),
    (["--num_workers=two"], "--num_workers must be a number from 1 to 64, not 'two'"),
    (["--num-parameter-servers=65"], "--num_parameter_servers must be a number from 0 to 64, not '65'"),
    (["--num_workers"], "--num_workers needs a value"),
    (["--sync_replicas=maybe"], "--sync_replicas must be true or false"),
    (["--model_name", "CIFAR"], "--model_name must be MNIST or CENSUS_WIDENDEEP"),
    (["--workers", "2"], "unknown flag --workers"),
    (["--data", "/nowhere"], "cannot read /nowhere/train-images-idx3-ubyte.gz"),
    ([], "no-such-engine is not installed"),
])
def test_a_wrong_flag_is_refused_by_name(flags, message):
    done = subprocess.run([SCRIPT, "--engine=no-such-engine", *flags], capture_output=True, text=True)
    assert done.returncode == 2
    assert message in done.stderr
