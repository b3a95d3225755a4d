"""Runs that are stopped, killed, damaged or changed, and then taken up again."""
import os
import random
import re
import shutil
import signal
import time

import pytest

from test_learner import MODEL, RESULTS, SAMPLES, Job, stripes, write_idx, write_split

# Every kind of state: Adam's, batch norm's, dropout's, a schedule, and a best model that is not the last, since the
# test labels are mostly noise.
STATEFUL = MODEL.replace("  - relu", "  - batch_norm\n  - relu", 1) + "schedule: cosine\nwarmup_steps: 7\n"
OF_THE_MACHINE = {"train_seconds", "samples_per_second", "train_loss", "train_accuracy", "peak_memory_bytes"}


class KeptJob(Job):
    def __init__(self, folder):
        super().__init__(folder)
        self.shelf = folder / "shelf"
        self.model.write_text(STATEFUL)
        images, labels = stripes(2)
        write_split(folder / "test-x", folder / "test-y", images, labels[:45] + labels[:45])

    def start(self, *flags, **options):
        return super().start("--threads", 2, "--checkpoint_dir", self.shelf, *flags, **options)

    def steps_kept(self):
        return sorted(int(re.fullmatch(r"checkpoint-(\d+)\.safetensors", name)[1]) for name in os.listdir(self.shelf))

    def shelf_bytes(self):
        return {path: path.read_bytes() for path in self.shelf.iterdir()}

    def outcome(self):
        return self.saved(), {key: value for key, value in self.summary().items() if key not in OF_THE_MACHINE}

    def unbroken(self, *flags):
        self.run("--checkpoint_dir", "", *flags)
        outcome = self.outcome()
        shutil.rmtree(self.out)
        assert not self.shelf.exists()
        return outcome

    def interrupt(self, number, line, *flags, delay=0):
        """Signals it once such a line has come, unless it ends first. Gives its exit status and the rest of its log."""
        with self.start(*flags) as process:
            try:
                any(re.match(line, text) for text in process.stdout)
                time.sleep(delay)
                process.send_signal(number)
                log = process.stdout.read()
                return process.wait(), log
            finally:
                process.kill()


@pytest.fixture
def job(tmp_path):
    return KeptJob(tmp_path)


@pytest.mark.parametrize("setting, cadence", [
    ("", ("--save_checkpoint_steps", 3)),
    ("early_stopping: 50\n", ("--save_checkpoint_secs", 1e-6)),
])
def test_a_run_killed_at_random_moments_ends_with_the_bytes_of_an_unbroken_one(job, setting, cadence):
    job.model.write_text(STATEFUL + setting)
    expected = job.unbroken("--epochs", 100)
    assert expected[0][0] != expected[0][1] and expected[1]["stopped_early"] == bool(setting)
    draw, kills = random.Random(1), 0
    for _ in range(25):
        line = draw.choice(["data: ", "step ", "test ", "checkpoint at "])
        status, _ = job.interrupt(signal.SIGKILL, line, "--epochs", 100, *cadence, delay=draw.uniform(0, 0.004))
        kills += status == -signal.SIGKILL
        if draw.random() < 0.3:  # as on the platform, where each attempt starts with no results
            shutil.rmtree(job.out)
    assert "resuming after step" in job.run("--epochs", 100)
    assert kills > 0 and job.outcome() == expected
    assert not list(job.out.glob("*.draft"))
    assert len(job.steps_kept()) in (2, 3)  # a kill may fall between the last save and the removal of the oldest


def test_sigterm_leaves_a_checkpoint_of_the_very_step(job):
    job.model.write_text(STATEFUL.replace("cosine", "{cosine: {steps: 50}}"))
    status, log = job.interrupt(signal.SIGTERM, "step 1 ", "--train_steps", 0)
    step = job.summary()["steps"]
    assert status == 0 and job.steps_kept() == [step] and f"checkpoint at step {step}\n" in log
    job.run("--train_steps", step + 33)
    resumed = job.outcome()
    shutil.rmtree(job.shelf)
    assert resumed == job.unbroken("--train_steps", step + 33)


def test_raising_the_limit_continues_a_finished_run_and_its_last_test_has_no_say(job):
    job.model.write_text(STATEFUL.replace("schedule: cosine", "test_every: 50"))
    expected = job.unbroken()
    first = job.train("--train_steps", 8)
    assert "resuming after step 8 " in job.run()
    assert first["best_test_loss"] < job.summary()["best_test_loss"] and job.outcome() == expected
    assert job.summary()["samples"] == 12 * SAMPLES


def test_a_finished_run_only_writes_its_results_again(job):
    first, saved, shelf = job.train(), job.saved(), job.shelf_bytes()
    shutil.rmtree(job.out)
    assert not re.search("^step ", job.run("--device", "reference"), re.MULTILINE)
    assert (job.saved(), job.shelf_bytes()) == (saved, shelf)
    assert all(job.summary()[key] == first[key] for key in ("steps", "train_loss", "train_seconds", "best_step"))
    assert sorted(path.name for path in job.out.iterdir()) == RESULTS


def test_a_damaged_checkpoint_gives_way_to_the_one_before_and_two_are_refused(job):
    job.run("--save_checkpoint_steps", 25)
    expected = job.outcome()
    assert job.steps_kept() == [50, 60]
    newest = job.shelf / "checkpoint-60.safetensors"
    newest.write_bytes(newest.read_bytes()[:-40] + bytes(40))
    log = job.run()
    assert f"warning: passing over a damaged checkpoint: {newest}: its checksum is wrong" in log
    assert "resuming after step 50 " in log and job.outcome() == expected

    for path in job.shelf.iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    shelf = job.shelf_bytes()
    assert "is damaged; put back a good copy" in job.run(status=1) and job.shelf_bytes() == shelf


@pytest.mark.parametrize("flags, words", [
    ("--hidden_units 5", "the layer dense1 was `dense units=16 on max_pool1` and is now `dense units=5 on max_pool1`"),
    ("--batch_size 10 --seed 1", "batch_size was `20` and is now `10`; seed was `0` and is now `1`"),
    ("--epochs 1", "is past this run's end, at step 5"),
    ("--learning_rate 0.1", "would do nothing: learning_rate was `0.02` and is now `0.1`"),
])
def test_a_checkpoint_of_another_run_is_refused_and_kept(job, flags, words):
    job.run()
    shelf, outcome = job.shelf_bytes(), job.outcome()
    log = job.run(*flags.split(), status=1)
    assert words in log and "choose another --checkpoint_dir" in log
    assert (job.shelf_bytes(), job.outcome()) == (shelf, outcome)


def test_one_changed_label_is_other_data_but_another_spelling_is_the_same_model(job):
    job.run()
    job.model.write_text(STATEFUL.replace("dense: 16", "dense: {units: 16}") + "optimizer: {adam: {beta1: 0.9}}\n")
    assert "resuming" in job.run()
    labels = stripes(1)[1]
    write_idx(job.folder / "train-y", (SAMPLES,), labels[:-1] + [(labels[-1] + 1) % 3])
    assert "the training data was `90 samples of 6x4x1 with the checksum" in job.run(status=1)


def test_two_runs_may_share_no_folder_but_one_run_needs_only_one(job):
    with job.start("--train_steps", 0) as first:
        try:
            next(line for line in first.stdout if line.startswith("step 1 "))
            assert f"another run is using {job.shelf};" in job.run("--out", job.folder / "other", status=1)
            assert f"another run is using {job.out};" in job.run("--checkpoint_dir", "", status=1)
        finally:
            first.kill()
    job.run("--checkpoint_dir", job.out)
    assert (job.out / "checkpoint-60.safetensors").exists()


def test_with_no_folder_named_checkpoints_go_beside_the_results_if_they_are_asked_for(tmp_path):
    job = Job(tmp_path)
    assert "checkpoints: none" in job.run(CHECKPOINT_DIR="") and sorted(os.listdir(job.out)) == RESULTS
    job.run("--save_checkpoint_secs", 30, CHECKPOINT_DIR="")
    assert os.listdir(job.out / "checkpoints") == ["checkpoint-60.safetensors"]


def test_clipping_can_be_added_on_the_way_and_init_from_yields_to_a_checkpoint(job):
    job.run("--epochs", 1)
    job.model.write_text(STATEFUL + "clip_norm: 0.5\n")
    log = job.run("--init_from", job.folder / "gone")
    assert "since then, clip_norm was `0` and is now `0.5`" in log and "--init_from is not used" in log


def test_nan_names_its_step_and_the_run_goes_on_from_the_last_good_checkpoint(job):
    job.model.write_text(MODEL.split("layers:")[0] + "layers: [dense: 9, dense: 9, dense: 3]\noptimizer: sgd")
    job.run("--train_steps", 3)
    saved = job.saved()
    log = job.run("--learning_rate", 1e6, "--train_steps", 0, "--save_checkpoint_steps", 20, status=1)
    assert "since then, learning_rate was `0.001` and is now `1000000`" in log
    assert re.search(r"NaN or infinite .*step [4-9]; .* The last good checkpoint is .*/checkpoint-3\.safetensors", log)
    assert job.steps_kept() == [3] and job.saved() == saved
    assert job.train("--train_steps", 9)["steps"] == 9


def test_a_checkpoint_that_cannot_be_written_costs_a_warning_and_not_the_run(job):
    (job.shelf / "checkpoint-25.safetensors.draft").mkdir(parents=True)
    log = job.run("--save_checkpoint_steps", 25)
    assert "warning: no checkpoint at step 25: " in log and "checkpoint at step 50\n" in log


@pytest.mark.parametrize("first, second", [("never", "always"), ("always", "never")])
def test_a_run_knows_its_data_again_whether_or_not_it_streams(job, first, second):
    job.model.write_text(MODEL.replace("data:", f"data:\n  stream: {first}"))
    job.run("--epochs", 1)
    job.model.write_text(MODEL.replace("data:", f"data:\n  stream: {second}"))
    assert "resuming after step 5 " in job.run()


def test_the_runs_of_a_job_share_its_folder_and_each_finds_its_own_again(tmp_path):
    job, shared = Job(tmp_path), tmp_path / "shared"
    job.run("--out", tmp_path / "source")
    other = tmp_path / "other"
    other.mkdir()
    write_split(other / "train-x", other / "train-y", *stripes(3))
    write_split(other / "test-x", other / "test-y", *stripes(2))
    cosine = MODEL + "schedule: cosine\n"
    runs = [(MODEL, flags) for flags in ([], ["--hidden_units", 5], ["--learning_rate", 0.1], ["--epochs", 2],
                                         ["--init_from", tmp_path / "source"], ["--data", other])]
    runs += [(cosine, ["--epochs", 1]), (cosine, ["--epochs", 2])]
    for again in False, True:
        for number, (model, flags) in enumerate(runs):
            job.model.write_text(model)
            job.run(*flags)
            alone = job.saved()
            log = job.run(*flags, CHECKPOINT_DIR=shared)
            assert ("resuming after step" in log) == again and job.saved() == alone, log
            assert bool(re.search(f"starts anew.*\n  {shared}/run-", log)) == (number > 0 and not again)
    assert len(os.listdir(shared)) == len(runs)
    job.model.write_text(MODEL)
    assert "resuming after step 60 " in job.run("--epochs", 13, CHECKPOINT_DIR=shared)
