"""Podman in a box, with settings and storage of its own, and no registry."""
import subprocess

ENGINE = """
[containers]
log_driver = "k8s-file"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
[network]
network_backend = "netavark"
network_config_dir = "/run/containers/networks"
"""
STORAGE = """
[storage]
driver = "overlay"
runroot = "/run/containers/storage"
graphroot = "{store}"
[storage.options]
additionalimagestores = [{borrowed}]
"""


class Podman:
    def __init__(self, box, store="/var/lib/containers/storage", images_from=None, **variables):
        """One box at a time may use `store`. The store `images_from` is only read."""
        self.box, self.variables = box, variables
        settings = {
            "CONTAINERS_CONF": ENGINE,
            "CONTAINERS_STORAGE_CONF": STORAGE.format(store=store, borrowed=f'"{images_from}"' if images_from else ""),
            "CONTAINERS_REGISTRIES_CONF": "unqualified-search-registries = []\n",
        }
        for name, text in settings.items():
            self.variables[name] = box.folder / name.lower()
            self.variables[name].write_text(text)

    def command(self, *argv):
        """What to run in order to run `argv` in the box, where any podman that it starts is this one."""
        return self.box.command("env", *(f"{name}={value}" for name, value in self.variables.items()), *argv)

    def __call__(self, *arguments, **how):
        """Returns what it prints."""
        done = subprocess.run(self.command("podman", *arguments), capture_output=True, text=True, **how)
        assert done.returncode == 0, f"podman {arguments[0]} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
        return done.stdout
