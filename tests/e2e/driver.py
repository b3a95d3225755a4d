"""A stand-in for NVIDIA's driver, all in one folder: NVML, its other libraries, and device nodes."""
import contextlib
import json
import os
import shutil
import stat
import subprocess
from pathlib import Path
from typing import NamedTuple

SPARE_MAJOR = 120  # kept for experiments, so no driver answers to it
HARMLESS = ["/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"]


class Card(NamedTuple):
    minor: int
    name: str
    state: str = "ok"

    @property
    def uuid(self):
        return f"GPU-{self.minor:08x}-aaaa-bbbb-cccc-0123456789ab"

    @property
    def node(self):
        return f"nvidia{self.minor}"


class Driver:
    COMMON_NODES = ["nvidia-uvm", "nvidia-uvm-tools", "nvidiactl"]
    DISPLAY_NODES = ["nvidia-modeset", "dri/card0"]

    def __init__(self, folder, cards):
        self.folder, self.cards = folder / "driver", cards
        self.lib, self.dev, self.cdi = (self.folder / name for name in ("lib64", "dev", "cdi"))
        for path in (self.lib, self.dev / "dri", self.cdi, self.folder / "bin"):
            path.mkdir(parents=True)
        for name in ("libnvidia-ml", "libcuda", "libnvidia-ptxjitcompiler", "libunrelated"):
            stand_in = "stand-in-cuda.so" if name == "libcuda" else "stand-in-nvml.so"
            shutil.copy(Path(os.environ["FFDL_TEST_BIN"]) / stand_in, self.lib / f"{name}.so.580.1")
            (self.lib / f"{name}.so.1").symlink_to(f"{name}.so.580.1")
        (self.folder / "bin/nvidia-smi").write_text("#!/bin/sh\necho the stand-in\n")
        (self.folder / "bin/nvidia-smi").chmod(0o755)
        for card in cards:
            self.make_node(card.node, card.minor, HARMLESS[card.minor % len(HARMLESS)])
        for minor, name in enumerate(self.COMMON_NODES, 253):
            self.make_node(name, minor, "/dev/null")
        for minor, name in enumerate(self.DISPLAY_NODES, 200):
            self.make_node(name, minor, "/dev/null")
        self.report(cards)
        self.env = {"LD_LIBRARY_PATH": str(self.lib), "STAND_IN_NVML": str(self.folder / "cards")}

    def make_node(self, name, minor, otherwise):
        try:
            os.mknod(self.dev / name, stat.S_IFCHR, os.makedev(SPARE_MAJOR, minor))
            (self.dev / name).chmod(0o666)
        except PermissionError:
            (self.dev / name).symlink_to(otherwise)

    def number(self, node):
        device = (self.dev / node).stat().st_rdev
        return f"{os.major(device)}:{os.minor(device)}"

    def report(self, cards, state="ok"):
        """What NVML says from now on."""
        lines = [state, *(f"{card.minor} {card.state} {card.uuid} {card.name}" for card in cards)]
        (self.folder / "cards").write_text("\n".join(lines) + "\n")

    def config(self, **more):
        return f"gpus: {json.dumps({'device_folder': str(self.dev), 'cdi_folders': [str(self.cdi)], **more})}\n"

    def survey(self, **settings):
        (self.folder / "config.yml").write_text(self.config(**settings))
        command = [Path(os.environ["FFDL_BIN"]) / "ffdl-server", "gpus", "--config", self.folder / "config.yml"]
        return subprocess.run(command, env={**os.environ, **self.env}, capture_output=True, text=True, check=True)

    def spec(self):
        """A CDI spec in the shape that nvidia-ctk gives it for a driver that lies outside /usr."""
        def nodes(*names):
            return [{"path": f"/dev/{name}", "hostPath": str(self.dev / name)} for name in names]

        def device(name, *cards):
            return {"name": name, "containerEdits": {"deviceNodes": nodes(*(card.node for card in cards), "dri/card0")}}

        places = {"lib64/libcuda.so.580.1": "/usr/lib64/libcuda.so.580.1", "bin/nvidia-smi": "/usr/bin/nvidia-smi",
                  "lib64/libnvidia-ml.so.580.1": "/usr/lib64/libnvidia-ml.so.580.1",
                  "icd.json": "/etc/vulkan/icd.d/nvidia_icd.json", "gsp.bin": "/lib/firmware/nvidia/580.1/gsp.bin",
                  "running/socket": "/run/nvidia-persistenced/socket", "mps": "/tmp/nvidia-mps",
                  "stopped/socket": "/run/nvidia-fabricmanager/socket"}
        for name in ("running", "mps"):
            (self.folder / name).mkdir(exist_ok=True)
        with contextlib.suppress(FileExistsError):
            os.mknod(self.folder / "running/socket", stat.S_IFSOCK | 0o666)
        for name in ("icd.json", "gsp.bin"):
            (self.folder / name).write_text(name)
        return {
            "cdiVersion": "0.5.0", "kind": "nvidia.com/gpu",
            "devices": [device("all", *self.cards), *(device(str(i), card) for i, card in enumerate(self.cards)),
                        *(device(card.uuid, card) for card in self.cards)],
            "containerEdits": {
                "deviceNodes": nodes(*self.COMMON_NODES, "nvidia-modeset"),
                "env": ["NVIDIA_VISIBLE_DEVICES=void", "FROM_THE_SPEC=yes"],
                "hooks": [{"hookName": "createContainer", "path": str(self.folder / "bin/nvidia-cdi-hook"),
                           "args": ["nvidia-cdi-hook", "update-ldcache", "--folder", "/usr/lib64"]}],
                "mounts": [{"hostPath": str(self.folder / source), "containerPath": place,
                            "options": ["ro", "nosuid", "nodev", "bind"]} for source, place in places.items()]}}
