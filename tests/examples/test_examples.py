"""The examples of other frameworks, as shipped, run through the platform in conda-forge environments.

FFDL_PEER_PREFIX names PyTorch's; the others are that name with -tf, -caffe, -h2o, -mpi and -horovod. tests/e2e must be
on PYTHONPATH.
"""
import json
import os
import re
from pathlib import Path

import pytest

from conftest import reachable_folder
from stack import Stack, wait_until
from user import FINAL, User

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PEER = os.environ["FFDL_PEER_PREFIX"].rstrip("/")
FRAMEWORKS = {
    "tensorflow": {"prefix": f"{PEER}-tf"},
    "pytorch": {"prefix": PEER},
    "caffe": {"prefix": f"{PEER}-caffe", "env": {"LD_LIBRARY_PATH": f"{PEER}-caffe/opencv/lib"}},
    "h2o3": {"prefix": f"{PEER}-h2o"},
    "pytorchmpi": {"prefix": f"{PEER}-mpi"},
    "horovod": {"prefix": f"{PEER}-horovod"},
}
SETTINGS = {"machine": {"cpus": 4, "memory": "6GB"}, "gpus": {"use": []}, "images": {"enabled": False},
            "network": {"outbound": False}, "frameworks": FRAMEWORKS}
STYLES = {path.name: path.read_text() for path in Path(__file__).with_name("styles").iterdir()}
PATIENCE = 900


@pytest.fixture(scope="module")
def stack():
    with reachable_folder() as folder:
        config = folder / "config.yml"
        config.write_text(json.dumps(SETTINGS))
        with Stack(folder / "state", config) as running:
            running.aws("s3", "mb", "s3://fashion-mnist")
            running.aws("s3", "cp", "--recursive", "/usr/share/datasets/fashion-mnist", "s3://fashion-mnist")
            yield running


@pytest.fixture
def user(stack):
    with User(stack) as someone:
        yield someone


def start(user, name, manifest="manifest.yml"):
    started = user.cli("train", manifest, ".", cwd=EXAMPLES / name)
    assert (started.returncode, started.stderr) == (0, "")
    return started.stdout.partition("Model ID: ")[2].split()[0]


def complete(user, job):
    wait_until(lambda: user.status(job)["status"] in FINAL, PATIENCE, f"{job} to end")
    user.finish(job)
    return job


def train(user, name):
    return complete(user, start(user, name))


def series(user, job, group, key):
    """The values of one scalar, by iteration."""
    messages = [json.loads(line) for line in user.get(f"/v1/models/{job}/metrics").text.splitlines()]
    return {message["iteration"]: message["Values"][key] for message in messages if message["type"] == group}


@pytest.mark.parametrize("name, model, steps, every", [("tensorflow", "model.keras", 1200, 50),
                                                       ("pytorch", "model.pt", 1800, 100),
                                                       ("caffe", "fashion_iter_1800.caffemodel", 1800, 100)])
def test_a_network_learns_and_its_collector_misses_nothing(user, name, model, steps, every):
    job = train(user, name)
    losses, accuracies = series(user, job, "train", "loss"), series(user, job, "test", "accuracy")
    print(f"{name}: test accuracy {accuracies[steps]}, after:", *user.output(job)[-100:], sep="\n")
    assert set(range(every, steps, every)) <= set(losses) and min(losses.values()) < 0.6
    assert set(range(600, steps + 1, 600)) <= set(accuracies) and accuracies[steps] > 0.8
    assert len(user.results(job)[model]) > 100_000


def test_a_new_pytorch_project_has_a_curve_and_goes_on_from_its_checkpoint(user, tmp_path):
    assert user.cli("init", "new", "--type=pytorch", cwd=tmp_path).returncode == 0
    script = tmp_path / "new/train.py"
    script.write_text(script.read_text().replace("\ntorch.save(", "\n    assert done or epoch < 5\ntorch.save("))
    assert user.cli("train", "new", "--follow", cwd=tmp_path).returncode == 4
    resumed = user.cli("resume", "new", "--follow")
    assert resumed.returncode == 0 and "resuming after epoch 5\n" in resumed.stdout
    [curve] = json.loads(user.cli("curves", "new", "--json").stdout)["curves"]
    assert curve["steps"] == list(range(1, 21)) and curve["values"][-1] > 0.9


def test_h2o_learns(user):
    results = user.results(train(user, "h2o3"))
    print(f"h2o3: {results['summary.json']}")
    assert json.loads(results["summary.json"])["test_auc"] > 0.97 and results["ball.zip"].startswith(b"PK")


def test_tensorflows_scalars_are_in_emetrics_while_it_trains(user, tmp_path):
    endless = tmp_path / "manifest.yml"
    endless.write_text((EXAMPLES / "tensorflow/manifest.yml").read_text().replace("EPOCHS: 2", "EPOCHS: 100000"))
    job = start(user, "tensorflow", endless)
    wait_until(lambda: series(user, job, "train", "loss") or user.status(job)["status"] in FINAL, PATIENCE, "scalars")
    shown = user.cli("emetrics", job)
    assert shown.returncode == 0 and "loss" in shown.stdout and "accuracy" in shown.stdout, shown
    assert user.status(job)["status"] == "PROCESSING"


def check_one_model(user, job, least):
    """Two ranks, which took different samples, have ended with the same weights, and those have learnt."""
    ends = dict(re.findall(r"rank (\d) of 2 ends with weights that sum to (\S+)", user.log(job).decode()))
    assert sorted(ends) == ["0", "1"] and ends["0"] == ends["1"], user.log(job)
    check_accuracy(user, job, least)


def check_accuracy(user, job, least):
    accuracy = json.loads(user.results(job)["summary.json"])["test_accuracy"]
    print(f"{job}: test accuracy {accuracy:.4f}")
    assert accuracy > least


@pytest.mark.parametrize("name, least", [("tensorflow-mirrored", 0.8), ("mpi", 0.78), ("horovod", 0.8)])
def test_two_learners_train_one_model(user, name, least):
    check_one_model(user, train(user, name), least)


def test_tensorflow_trains_on_a_parameter_server(user):
    job = train(user, "tensorflow-ps")
    assert b"The weights are on /job:ps/" in user.log(job)
    check_accuracy(user, job, 0.72)


def test_ddp_under_torchrun_and_ddp_without_it_run_side_by_side_on_one_port(user, tmp_path):
    """The second learner of each is held back, so that the first learners of both hold port 29500 at once."""
    shipped = (EXAMPLES / "pytorch-ddp/manifest.yml").read_text() + "cpus: 1\n"
    hold = ('if ((RANK == 1)); then until (true </dev/tcp/$MASTER_ADDR/29500) 2>/dev/null; do sleep 0.2; done; '
            'echo "port" "taken"; until [[ -e /job/go ]]; do sleep 0.2; done; fi; ')
    jobs = []
    for launcher in "torchrun", "python3":
        manifest = tmp_path / f"{launcher}.yml"
        manifest.write_text(shipped.replace("command: torchrun", f"command: {hold}{launcher}"))
        jobs.append(start(user, "pytorch-ddp", manifest))
    for job in jobs:
        wait_until(lambda: b"port taken" in user.log(job), PATIENCE, "the port to be taken")
    for marker in [path for job in jobs for path in user.stack.state.glob(f"work/**/job/{job}")]:
        marker.with_name("go").touch()
    for job in jobs:
        check_one_model(user, complete(user, job), 0.8)


def run_style(user, framework, command):
    """The log of a job of two learners, written as for FfDL: no roles, and no variable but FfDL's own."""
    job = user.submit(command, STYLES, learners=2, cpus=1, memory="1GB",
                      framework={"name": framework, "version": "1", "command": command})
    return user.log(complete(user, job)).decode()


def test_ffdls_launcher_makes_a_parameter_server_that_never_exits(user):
    log = run_style(user, "tensorflow", "PS_HOSTS_COUNT=1 ./launcher.py python3 count_on_a_server.py")
    assert "counted 21 on /job:ps/task:0" in log


def test_ffdls_shared_file_brings_pytorchs_ranks_together(user):
    log = run_style(user, "pytorch", "python3 sum_ranks.py --shared-file")
    assert "rank 0 has 3" in log and "rank 1 has 3" in log


def test_ffdls_options_for_torch_distributed_launch_win_over_our_variables(user):
    log = run_style(user, "pytorch", "./setup.sh; . env_file.$LEARNER_ID; python3 -m torch.distributed.launch "
                    "--nproc_per_node=1 --nnodes=$NUM_LEARNERS --node_rank=$node_rank --master_addr=$master_node "
                    "--master_port=1234 sum_ranks.py")
    assert "rank 0 has 3 by port 1234" in log and "rank 1 has 3 by port 1234" in log


@pytest.mark.parametrize("framework", ["pytorchmpi", "horovod"], ids=["Open MPI 5", "MPICH"])
def test_a_commands_own_mpirun_finds_the_learners(user, framework):
    log = run_style(user, framework, "mpirun -np 2 bash -c 'echo rank on $(hostname) $DOWNWARD_API_POD_NAME'")
    assert sorted(index for _, index in re.findall(r"rank on (\S+-(\d)) \1\n", log)) == ["0", "1"], log


@pytest.mark.parametrize("framework", ["pytorchmpi", "horovod"], ids=["Open MPI 5", "MPICH"])
def test_a_rank_that_fails_before_mpi_has_started_ends_those_that_wait_for_it(user, framework):
    command = "((RANK == 0)) && exec python3 -c 'from mpi4py import MPI'; echo last words >&2; exit 3"
    job = user.submit(command, learners=2, framework={"name": framework, "version": "1", "command": command})
    assert user.finish(job, "FAILED")["exit_code"] == 3 and b"] last words" in user.log(job)
