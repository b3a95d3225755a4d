"""What `ffdl-server gpus`, and so the scheduler, makes of a stand-in driver."""
import ctypes.util
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from driver import Card, Driver

CARDS = [Card(2, "NVIDIA A100-SXM4-40GB"), Card(0, "Tesla V100-SXM2-16GB", "old")]


@pytest.fixture
def driver(folder):
    return Driver(folder, CARDS)


def given(output, kind):
    """The places of each paragraph's devices or files."""
    return [re.findall(rf"^  {kind} (\S+)", paragraph, re.M) for paragraph in output.split("\n\n")[1:]]


def libraries(*names):
    return [f"/opt/ffdl/driver/lib/{name}.so.{version}" for name in names for version in ("1", "580.1")]


def driver_files(output):
    return sorted(place for place in given(output, "file")[-1] if "libffdl" not in place)


@pytest.mark.skipif(bool(ctypes.util.find_library("nvidia-ml")) or Path("/proc/driver/nvidia").exists(),
                    reason="this machine has a driver")
def test_with_no_driver_there_is_no_warning():
    result = subprocess.run([Path(os.environ["FFDL_BIN"]) / "ffdl-server", "gpus"], env={}, capture_output=True)
    assert (result.stdout, result.stderr) == (b"No GPUs: this machine has no working NVIDIA driver.\n", b"")


def test_a_card_gets_the_node_of_its_minor_number_and_the_drivers_files(driver):
    result = driver.survey()
    assert result.stderr == ""
    assert f"GPU 0: NVIDIA A100-SXM4-40GB, {CARDS[0].uuid}, 16384 MiB\n" in result.stdout
    assert given(result.stdout, "device") == [["/dev/nvidia2"], ["/dev/nvidia0"],
                                              ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"]]
    assert driver_files(result.stdout) == ["/opt/ffdl/driver/bin/nvidia-smi",
                                           *libraries("libcuda", "libnvidia-ml", "libnvidia-ptxjitcompiler")]


def test_a_card_that_cannot_be_given_whole_is_left_out_with_the_cause(driver):
    driver.report([Card(4, "a", "mig"), Card(5, "b", "lost"), Card(6, "c", "prohibited"), Card(7, "d"), CARDS[0]])
    result = driver.survey()
    assert "Jobs may have 1 of 5 cards" in result.stdout
    causes = ["MIG mode", "GPU is lost", "Prohibited", "dev/nvidia7: No such file"]
    for index, (warning, cause) in enumerate(zip(result.stderr.splitlines(), causes, strict=True)):
        assert warning.startswith(f"Warning: GPU {index} is not given to jobs: ") and cause in warning


@pytest.mark.parametrize("harm, cause", [
    (lambda driver: driver.report(CARDS, "mismatch"), "Driver/library version mismatch"),
    (lambda driver: driver.report(CARDS, "crash"), "NVML crashed"),
    (lambda driver: (driver.lib / "libnvidia-ml.so.1").write_text("cut"), "libnvidia-ml.so.1: file too short"),
    (lambda driver: shutil.copy(next(Path("/usr/lib").glob("*/libz.so.1")), driver.lib / "libnvidia-ml.so.1"),
     "libnvidia-ml.so.1 lacks nvml"),
    (lambda driver: (driver.lib / "libcuda.so.1").write_text("cut"), "libcuda.so.1 does not load"),
    (lambda driver: (driver.dev / "nvidia-uvm").unlink(), "nvidia-modprobe -u -c 0"),
])
def test_a_broken_driver_gives_one_warning_with_the_cause(driver, harm, cause):
    harm(driver)
    result = driver.survey()
    [warning] = result.stderr.splitlines()
    assert warning.startswith("Warning: jobs get no GPUs") and cause in warning
    assert "device /dev" not in result.stdout


def test_the_operator_chooses_cards_by_index_or_uuid(driver):
    for use in ([1], [CARDS[1].uuid.upper()]):
        result = driver.survey(use=use)
        assert (given(result.stdout, "device")[:2], result.stderr) == ([[], ["/dev/nvidia0"]], "")
    assert "gpus.use names 2, and there is no such card" in driver.survey(use=[0, 2]).stderr
    driver.report(CARDS, "crash")
    result = driver.survey(use=[])
    assert (result.stdout, result.stderr) == ("No GPUs: the configuration's gpus.use is empty.\n", "")


@pytest.mark.parametrize("name, write", [("nvidia.yaml", lambda spec: yaml.dump(spec, explicit_start=True)),
                                         ("gpu.json", lambda spec: json.dumps(spec, indent="\t"))])
def test_a_cdi_spec_is_followed_by_node_and_not_by_a_stale_index(driver, name, write):
    spec = driver.spec()
    spec["devices"] = spec["devices"][:3]
    spec["devices"][1]["name"], spec["devices"][2]["name"] = "1", "0"
    (driver.cdi / name).write_text(write(spec))
    (driver.cdi / "other-vendor.json").write_text("{ broken")
    result = driver.survey()
    assert result.stderr == "" and f"comes from {driver.cdi / name}" in result.stdout
    assert given(result.stdout, "device") == [["/dev/nvidia2"], ["/dev/nvidia0"],
                                              [f"/dev/{node}" for node in driver.COMMON_NODES]]
    assert driver_files(result.stdout) == ["/etc/vulkan/icd.d/nvidia_icd.json", "/opt/ffdl/driver/bin/nvidia-smi",
                                           *libraries("libcuda", "libnvidia-ml"), "/run/nvidia-persistenced/socket"]


@pytest.mark.parametrize("harm, cause", [
    (lambda spec: spec["containerEdits"]["mounts"][0].update(hostPath="/gone/libcuda.so.1"), "cannot find /gone/"),
    (lambda spec: spec["containerEdits"]["mounts"].append("text"), "'containerPath' must be an absolute path"),
    (lambda spec: spec["containerEdits"]["mounts"].pop(0), "it gives no libcuda.so.1"),
    (lambda spec: spec["containerEdits"]["deviceNodes"].pop(0), "it gives no nvidia-uvm,"),
    (lambda spec: spec["containerEdits"]["env"].append({}), "expected NAME=value"),
    (lambda spec: spec.update(devices=spec["devices"][:2]), "no device stands for card 1 alone"),
    (lambda spec: spec.update(devices=[{**spec["devices"][0], "name": "0"}]), "no device stands for card 0 alone"),
    (lambda spec: spec.update(containerEdits=spec["devices"][1]["containerEdits"]), "the same card to every job"),
])
def test_a_spec_that_is_wrong_or_out_of_date_is_passed_over_with_a_warning(driver, harm, cause):
    without = driver.survey().stdout
    spec = driver.spec()
    harm(spec)
    (driver.cdi / "nvidia.json").write_text(json.dumps(spec))
    result = driver.survey()
    [warning] = result.stderr.splitlines()
    assert "nvidia.json:1: " in warning and cause in warning and "nvidia-ctk cdi generate" in warning
    assert result.stdout == without
