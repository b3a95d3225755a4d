"""A new Debian 12, in a box: the least that debootstrap makes, and systemd.

That, and whatever apt downloads, is kept for the next run, in $FFDL_DEBIAN_CACHE or else build/debian, which
serves one run at a time. With $FFDL_KEEP_DEBIAN set, each Debian is left running, to be looked into. Stop
it with `box.sh down` before pytest has run three more times, since that clears its folder.
"""
import os
import pathlib
import shlex
import shutil
import subprocess

from box import Box
from stack import wait_until

HERE = pathlib.Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
CACHE = pathlib.Path(os.environ.get("FFDL_DEBIAN_CACHE", PROJECT / "build/debian")).resolve()
DOWNLOADS = CACHE / "archives"

NETWORK = "10.213.0"  # not slirp4netns's default, which jobs have
VARIABLES = ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "USER=root",
             "LANG=C.UTF-8", "DEBIAN_FRONTEND=noninteractive"]


def pristine():
    root, draft = CACHE / "base", CACHE / "base.partial"
    (DOWNLOADS / "partial").mkdir(parents=True, exist_ok=True)
    if not root.exists():
        shutil.rmtree(draft, ignore_errors=True)
        subprocess.run(["unshare", "--mount", "debootstrap", f"--cache-dir={DOWNLOADS}", "--variant=minbase",
                        "--include=systemd,systemd-sysv,dbus,procps", "bookworm", draft],
                       check=True, stdout=subprocess.DEVNULL)
        draft.rename(root)
    return root


class Debian:
    """`shared` are folders of the machine, by the places at which they can be read."""

    def __init__(self, folder, systemd=True, shared=None):
        self.folder = pathlib.Path(folder)
        self.root = self.folder / "root"
        self.box = Box(self.folder / "box")
        self.systemd = systemd
        self.shared = shared or {}

    def write(self, path, text):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def make(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-a", "--reflink=auto", pristine(), self.root], check=True)
        self.write("/etc/hostname", "node1\n")
        self.write("/etc/hosts", "127.0.0.1 localhost node1\n::1 localhost\n")
        self.write("/etc/resolv.conf", f"nameserver {NETWORK}.3\n")
        self.write("/etc/dpkg/dpkg.cfg.d/box", "force-unsafe-io\n")
        for unit in "systemd-sysctl.service", "systemd-binfmt.service", "apt-daily.timer", "apt-daily-upgrade.timer":
            (self.root / "etc/systemd/system" / unit).symlink_to("/dev/null")
        # It reaches Debian's packages and npm's as the machine does.
        settings = subprocess.check_output(["apt-config", "dump"], text=True).splitlines(keepends=True)
        self.write("/etc/apt/apt.conf.d/box", 'Acquire::Languages "none";\n' + "".join(
            line for line in settings if line.startswith(("Acquire::http::Proxy", "Acquire::Check-"))))
        for authority in pathlib.Path("/usr/local/share/ca-certificates").glob("*.crt"):
            self.write(str(authority), authority.read_text())

    def boot(self):
        binds = [DOWNLOADS, "/var/cache/apt/archives", "rw"]
        for place, folder in self.shared.items():
            binds += [folder, place, "ro"]
        self.box.up(HERE / "boot.sh", self.root, "systemd" if self.systemd else "idle", *binds)
        init = pathlib.Path(f"/proc/{self.box.init}")
        sign = init / "root/run" / ("systemd/private" if self.systemd else "box/booted")
        wait_until(lambda: sign.exists() or not init.exists(), 120, "the boot")
        assert init.exists(), (self.box.folder / "log/box.log").read_text()
        # Among the box's processes, so that it ends with them.
        subprocess.run(["nsenter", f"--pid={init}/ns/pid", "setsid", "--fork", "slirp4netns", "--configure",
                        "--mtu=65520", "--disable-host-loopback", f"--cidr={NETWORK}.0/24", "--netns-type=path",
                        f"{init}/ns/net", "tap0"], check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)
        wait_until(lambda: "tap0\t00000000" in (init / "net/route").read_text(), 120, "a way out")
        if self.systemd:
            self.run("systemctl is-system-running --wait")

    def command(self, script):
        """What to run, outside and in /, in order to run a script inside, as root and in root's home."""
        return self.box.command("env", "-i", "--chdir=/root", *VARIABLES, "bash", "-euo", "pipefail", "-c", script)

    def attempt(self, script):
        return subprocess.run(self.command(script), cwd="/", text=True, stdin=subprocess.DEVNULL, capture_output=True)

    def run(self, script):
        """Gives what it printed."""
        done = self.attempt(script)
        assert done.returncode == 0, f"{script}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
        return done.stdout.strip()

    def show(self, script):
        """For one that takes long: its output is ours, as it comes."""
        subprocess.run(self.command(script), cwd="/", stdin=subprocess.DEVNULL, check=True)

    def install(self, *packages):
        self.run(f"apt-get install --yes --no-install-recommends {' '.join(packages)}")

    def __enter__(self):
        self.make()
        try:
            self.boot()
            self.run("apt-get -o Acquire::Retries=3 update")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if os.environ.get("FFDL_KEEP_DEBIAN"):
            print(f"\nTo enter it, from /: {shlex.join(self.box.command('bash'))}")
            return
        self.box.down()
        shutil.rmtree(self.root)
