"""What a run leaves, and what can be done with it: the best model, --init_from, check, evaluate and predict."""
import json
import math
import os
import pty
import random
import re
import shutil
import subprocess

import pytest

from test_learner import CLASSES, LEARNER, MODEL, SAMPLES, Job, scores_as_in_pytorch, stripes, write_idx

TEXT_MODEL = """\
data: {format: text, train: input.txt, context: 8}
layers: [embedding: 16, positions, residual: [layer_norm, attention: {heads: 2}], dense: 64, gelu,
         dense: classes]
learning_rate: 0.02
schedule: cosine
batch_size: 10
epochs: 12
"""
PHRASE = "one café, two cakes.\n"  # of an odd length, so that windows start at each of its characters


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def predictions(job, *arguments):
    return [json.loads(line) for line in job.use("predict", job.out, *arguments).splitlines()]


def given_table(job, label, settings):
    draw = random.Random(1)
    rows = [(draw.uniform(-1, 1), draw.choice("ab")) for _ in range(200)]
    (job.folder / "rows.csv").write_text("x,kind,y\n" + "".join(f"{x},{kind},{label(x, kind)}\n" for x, kind in rows))
    (job.folder / "new.csv").write_text("x,kind\n0.8,a\n-0.8,b\n")
    job.model.write_text("data: {format: csv, train: rows.csv, label: y}\nlayers: [dense: classes]\n"
                         f"learning_rate: 0.05\nbatch_size: 20\nepochs: 30\n{settings}\n")


def test_early_stopping_ends_the_run_and_the_best_model_is_that_of_the_best_test(job):
    labels = stripes(2)[1]
    write_idx(job.folder / "test-y", (SAMPLES,), labels[:45] * 2)
    job.model.write_text(MODEL + "early_stopping: {patience: 3}\ntest_every: 2\n")
    log = job.run()
    summary, best = job.summary(), job.saved()[1]
    losses = {int(step): float(loss) for step, loss in re.findall(r"test at step (\d+) .* test loss (\S+)", log)}
    assert summary["stopped_early"] and not summary["stopped"] and "as 3 tests brought no gain" in log
    assert summary["best_step"] == min(losses, key=losses.get) == summary["steps"] - 3 * 2
    assert json.loads(job.use("evaluate", job.out / "best.safetensors"))["test_loss"] == \
        pytest.approx(summary["best_test_loss"], rel=1e-5)
    job.run("--train_steps", summary["best_step"])
    assert job.saved() == [best, best]


def test_a_schedule_sets_the_rate_of_each_step(job):
    job.model.write_text(MODEL + "warmup_steps: 4\n")
    job.run("--train_steps", 1, "--learning_rate", 0.04)
    warm = job.saved()
    job.model.write_text(MODEL + "schedule: {step: {every: 1, factor: 0.000001, unit: steps}}\n")
    job.run("--train_steps", 1, "--learning_rate", 0.01)
    assert job.saved() == warm
    first = job.weights()[1]["head.weight"][1]
    job.run("--train_steps", 9, "--learning_rate", 0.01)
    assert job.weights()[1]["head.weight"][1] == pytest.approx(first, abs=1e-6)


@pytest.mark.parametrize("setting, words", [
    ("schedule: cosin", "schedule: 'cosin' is not known; did you mean 'cosine'?"),
    ("schedule: step", "'every' is missing"),
    ("early_stopping: {patients: 2}", "did you mean 'patience'?"),
    ("best_by: luck", "best_by"),
])
def test_a_wrong_schedule_is_refused(job, setting, words):
    job.model.write_text(MODEL + setting)
    assert words in job.refusal()


def test_a_results_folder_can_be_moved_and_holds_the_flags_that_made_it(job):
    summary = job.train(*"--hidden_units 7 --seed 3 --train_steps 9 --learning_rate 0.03 --batch_size 8".split())
    saved, moved = job.saved(), shutil.move(job.out, job.folder / "moved")
    job.model.unlink()
    job.model = moved / "model.config.json"
    job.run()
    assert job.saved() == saved
    (job.folder / "train-x").unlink()
    assert json.loads(job.use("evaluate", moved, "--batch_size", 64)) == pytest.approx(
        {"samples": SAMPLES, "test_loss": summary["test_loss"], "test_accuracy": summary["test_accuracy"]}, rel=1e-5)


def test_the_users_model_file_survives_in_the_results_folder(job):
    job.run("--out", job.folder, "--epochs", 1)
    assert job.model.read_text() == MODEL


def test_init_from_takes_what_fits_and_names_the_rest(job):
    job.run()
    trained, source = job.weights()[1], shutil.move(job.out, job.folder / "source")
    job.model.write_text(MODEL.replace("units: 3", "units: 5"))
    log = job.run("--init_from", source, "--train_steps", 1, "--learning_rate", 1e-12)
    assert "took 4 of the model's 6 tensors" in log and "head.weight (3x16 there, 5x16 here)" in log
    for name in "conv1.weight", "dense1.weight", "dense1.bias":
        assert job.weights()[1][name][1] == pytest.approx(trained[name][1], abs=1e-9)

    shutil.rmtree(job.out)
    cut = job.folder / "cut.safetensors"
    cut.write_bytes((source / "model.safetensors").read_bytes()[:-5])
    assert "is cut off in the tensor 'head.bias'" in job.refusal("--init_from", cut)
    assert "No such file" in job.refusal("--init_from", job.folder)


def test_check_counts_without_training(job):
    report = job.use("check", job.model, "--hidden_units", 8)
    rows = {line.split()[0]: line.split()[1:] for line in report.splitlines() if line.startswith("  ")}
    assert rows["conv1"] == ["6x4x2", "20", str(2 * 24 * 9 * 2)] and rows["head"] == ["3", "27", str(2 * 8 * 3)]
    assert "parameters: 151\n" in report and f"{864 + 192 + 48} to predict, {2 * 864 + 3 * 240} to train" in report
    assert re.search(r"peak memory: about [\d.]+ MiB", report) and not job.out.exists()
    job.model.write_text(MODEL.replace("max_pool: 2", "max_pool: 9"))
    assert "model.yml:7" in job.use("check", job.model, status=1)


def test_predict_gives_the_saved_weights_scores_for_every_sample(job):
    job.run("--epochs", 2)
    answers, tensors = predictions(job, "--input", job.folder / "test-x", "--outputs"), job.weights()[1]
    assert [answer["sample"] for answer in answers] == list(range(1, SAMPLES + 1))
    for answer, image in zip(answers, stripes(2)[0]):
        scores = scores_as_in_pytorch(tensors, image)
        assert answer["outputs"] == pytest.approx(scores, abs=1e-4) and len(scores) == CLASSES
        assert answer["class"] == scores.index(max(scores))
        assert answer["probability"] == pytest.approx(math.exp(max(scores)) / sum(map(math.exp, scores)), abs=1e-4)


def test_predict_names_the_classes_of_a_table(job):
    given_table(job, lambda x, kind: "yes" if x > 0 else "no", "loss: binary_cross_entropy")
    assert job.train()["test_accuracy"] >= 0.9
    answers = predictions(job, job.folder / "new.csv")
    assert [answer["class"] for answer in answers] == ["yes", "no"]
    assert all(0.9 < answer["probability"] <= 1 for answer in answers)


def test_labels_that_are_amounts_have_no_accuracy(job):
    given_table(job, lambda x, kind: 2 * x + (kind == "a"), "loss: squared_error")
    log = job.run()
    assert "accuracy" not in log and job.summary()["test_accuracy"] is None
    assert json.loads(job.use("evaluate", job.out))["test_accuracy"] is None
    outputs = [answer["outputs"][0] for answer in predictions(job, job.folder / "new.csv")]
    assert outputs == pytest.approx([2.6, -1.6], abs=0.05)
    job.model.write_text(job.model.read_text() + "best_by: accuracy\n")
    assert "best_by: labels that are numbers have no accuracy" in job.run(status=1)


def test_a_model_of_text_counts_sequences_and_writes_on_from_a_prompt(job):
    (job.folder / "input.txt").write_text(PHRASE * 81, encoding="utf-8")
    job.model.write_text(TEXT_MODEL)
    windows = int(re.search(r"data: (\d+) training", job.run())[1])
    assert job.summary()["samples"] == 12 * windows

    def write(*flags, **options):
        return job.use("predict", job.out, "--length", 25, *flags, **options)

    assert write("--prompt", "one café, t", "--temperature", 0) == (PHRASE * 2)[:11 + 25] + "\n"
    assert write("--temperature", 0) == (PHRASE * 2)[:25] + "\n"
    assert write("--temperature", 9) == write("--temperature", 9, "--seed", 0) != write("--temperature", 9, "--seed", 1)
    assert "the character 'z' was not in the text" in write("--prompt", "zoo", status=1)


def test_what_is_no_trained_model_or_no_fit_input_is_refused(job):
    assert "name the results folder of `ffdl-learner train`" in job.use("evaluate", job.folder, status=1)
    job.run("--epochs", 1)
    assert "name the samples to predict after" in job.use("predict", job.out, "--prompt", "a", status=1)
    write_idx(job.folder / "small", (1, 2, 2), [0] * 4)
    assert "2x2x1" in job.use("predict", job.out, job.folder / "small", status=1)
    job.model.write_text(MODEL.replace("dense: 16", "dense: 15"))
    assert "dense1.weight is 16x12, but the model's is 15x12" in job.use("evaluate", job.out, "--model", job.model,
                                                                         status=1)


def test_on_a_terminal_a_bar_takes_the_place_of_the_step_lines(job):
    ours, theirs = pty.openpty()
    screen = b""
    with subprocess.Popen([LEARNER, "train", job.model, "--data", job.folder, "--out", job.out], stdout=theirs, env={}):
        os.close(theirs)
        while not re.search(rb"trained on .*\n", screen):
            screen += os.read(ours, 4096)
    os.close(ours)
    assert re.search(rb"\r\[#+-+\]  50%  30/60  \d+:\d\d left  loss \d", screen)
    lines = [line.split(b"\r\x1b[K")[-1] for line in screen.split(b"\r\n")]
    assert sum(line.startswith(b"test at step") for line in lines) == 12 and b"\nstep " not in screen
