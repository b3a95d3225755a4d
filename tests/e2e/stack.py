"""A whole local platform for a test, started and stopped through `ffdl-server` as a user would."""
import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from typing import Callable, TypeVar

T = TypeVar("T")


def wait_until(condition: Callable[[], T], seconds: float, what: str) -> T:
    """Gives the first true result of `condition`, or fails saying what was waited for."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain for {what}"
        time.sleep(0.02)
    return result


def psql(url: str, sql: str) -> str:
    return subprocess.check_output(["psql", "-XAtq", url, "-c", sql], text=True).strip()


class Stack:
    """With `user`, and when the tests run as root, the platform is that user's, who must be able to reach `bin`."""

    def __init__(self, state: Path, config: Path | None = None, user: str | None = None,
                 bin: Path | None = None, variables: dict[str, str] | None = None) -> None:
        self.state = state
        self.config = config
        self.variables = variables or {}
        self.user = user if os.geteuid() == 0 else None
        self.bin = Path(bin or os.environ["FFDL_BIN"])

    def command(self, verb: str, *flags: str) -> list[str]:
        """The command line of `ffdl-server VERB` on this state folder."""
        command = [str(self.bin / "ffdl-server"), verb, "--state", str(self.state), *flags]
        if not self.user:
            return command
        group = subprocess.check_output(["id", "-g", self.user], text=True).strip()
        return ["setpriv", "--reuid", self.user, "--regid", group, "--init-groups",
                "env", "-u", "XDG_RUNTIME_DIR", f"HOME={self.state.parent}", f"USER={self.user}", *command]

    def server(self, verb: str, *flags: str) -> "subprocess.CompletedProcess[str]":
        """Runs `ffdl-server VERB`, which may fail."""
        return subprocess.run(self.command(verb, *flags), stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              cwd="/", env={**os.environ, **self.variables}, timeout=180)

    def up(self) -> "Stack":
        if self.user and not self.state.exists():
            self.state.mkdir(parents=True)
            shutil.chown(self.state, self.user)
        config = ["--config", str(self.config)] if self.config else []
        result = self.server("up", "--port", "0", "--detach", *config)
        assert result.returncode == 0, result.stderr
        self.warnings = result.stderr
        return self

    def down(self) -> None:
        result = self.server("down")
        assert result.returncode == 0, result.stderr

    def __enter__(self) -> "Stack":
        return self.up()

    def __exit__(self, *exception: object) -> None:
        self.down()

    @property
    def env(self) -> dict[str, str]:
        """The variables of the state folder's `env`."""
        words = shlex.split((self.state / "env").read_text())
        return dict(word.split("=", 1) for word in words if word != "export")

    @property
    def database_url(self) -> str:
        return (self.state / "run/database-url").read_text().strip()

    def add_user(self, name: str, password: str, admin: bool = False) -> None:
        subprocess.run(self.command("user", "add", name, "--password-stdin", *["--admin"] * admin), input=password,
                       text=True, check=True, stdout=subprocess.DEVNULL)

    def pid(self, part: str) -> int | None:
        """Of api, scheduler, postgres, store or supervisor; None while it is not running."""
        try:
            return int((self.state / "run" / f"{part}.pid").read_text())
        except FileNotFoundError:
            return None

    def aws(self, *args: object) -> str:
        """Runs Debian's `aws` on the local store, with nothing of the caller's own AWS settings."""
        env = {**self.env, "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "AWS_EC2_METADATA_DISABLED": "true",
               "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull, "AWS_PAGER": ""}
        result = subprocess.run(["/usr/bin/aws", "--endpoint-url", env["AWS_ENDPOINT_URL"], *map(str, args)], env=env,
                                stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        return result.stdout
