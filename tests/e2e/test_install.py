"""`cmake --install`, the one version number, and the packages' configuration. tests/install tries the packages."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from stack import Stack

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["FFDL_BUILD"]).resolve()
VERSION = re.search(r"project\(ffdl VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
PROGRAMS = ["ffdl", "ffdl-launcher", "ffdl-learner", "ffdl-runner", "ffdl-server", "ffdl-shim"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged as a packager would, by somebody with a strict umask, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", "/opt/first place"], umask=0o077, check=True,
                   env={**os.environ, "DESTDIR": str(folder / "stage")}, stdout=subprocess.DEVNULL)
    moved = (folder / "stage/opt/first place").rename(folder / "the second place")
    assert [path.name for path in (folder / "stage").rglob("*")] == ["opt"], "something ignores the prefix"
    return moved


def test_every_program_tells_the_one_version(prefix):
    assert sorted(path.name for path in (prefix / "bin").iterdir() if not path.is_symlink()) == PROGRAMS
    for name in PROGRAMS:
        assert subprocess.check_output([prefix / "bin" / name, "--version"], text=True) == f"{name} {VERSION}\n"


def test_configuring_again_changes_no_command_and_so_rebuilds_nothing(tmp_path):
    def commands():
        subprocess.run(["cmake", "-S", SOURCE, "-B", tmp_path, "-DFFDL_CUDA=OFF", "-DFFDL_TESTS=ON"], check=True)
        return {entry["command"] for entry in json.loads((tmp_path / "compile_commands.json").read_text())}

    assert commands() == commands()


def test_nothing_installed_names_where_it_came_from_or_is_closed_to_other_users(prefix):
    for path in prefix.rglob("*"):
        assert path.resolve().is_relative_to(prefix) and path.exists(), path
        if path.is_file():
            held = path.read_bytes()
            assert not [place for place in (SOURCE, BUILD, "/opt/first place") if f"{place}/".encode() in held], path
            assert path.stat().st_mode & 0o004, path


def test_a_moved_platform_runs_a_job_with_its_own_learner(prefix, tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "job/manifest.yml").write_text(
        "name: moved\nmemory: 128MB\nframework: {name: native, version: 1, command: ffdl-learner --version}\n")
    with Stack(tmp_path / "state", bin=prefix / "bin") as stack:
        def ffdl(*words):
            return subprocess.check_output([prefix / "bin/ffdl", *words], env=stack.env, cwd=tmp_path, text=True)

        job = re.search(r"Model ID: (\S+)", ffdl("train", "job/manifest.yml", "job"))[1]
        assert f"ffdl-learner {VERSION}\n" in ffdl("logs", "--follow", job)


def test_what_cannot_be_given_the_version_by_the_build_names_the_same():
    for chart in (SOURCE / "helm").glob("*/Chart.yaml"):
        fields = yaml.safe_load(chart.read_text())
        assert fields["version"] == fields["appVersion"] == VERSION, chart
    files = [SOURCE / "README.md", *SOURCE.glob("docs/*.md"), *SOURCE.glob("docker/*.*"), SOURCE / "docker/Dockerfile"]
    named = {(file.name, version) for file in files
             for version in re.findall(r"(?:\bffdl[a-z-]*[:_ ]|FFDL_TAG\D{1,40})(\d+\.\d+\.\d+)", file.read_text())}
    assert ("compose.yaml", VERSION) in named
    assert [(file, version) for file, version in named if version != VERSION] == []


def read_by_the_server(prefix, file, text):
    file.write_text(text)
    return subprocess.run([prefix / "bin/ffdl-server", "gpus", "--config", file], capture_output=True, text=True)


def test_the_packages_configuration_is_accepted_as_it_is_and_with_its_examples(prefix, tmp_path):
    shipped, file = (SOURCE / "packaging/config.yml").read_text(), tmp_path / "config.yml"
    examples = re.sub(r"(?m)^#(?!#)", "", shipped).replace("/opt/conda/envs/pytorch", str(prefix))  # which must exist
    assert yaml.safe_load(shipped) is None and {"api", "machine", "outside"} <= set(yaml.safe_load(examples))
    for text in shipped, examples:
        done = read_by_the_server(prefix, file, text)
        assert done.returncode == 0, done.stderr
    assert "prot" in read_by_the_server(prefix, file, examples.replace(" port:", " prot:")).stderr
