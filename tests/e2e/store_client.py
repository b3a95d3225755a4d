"""lib/store as a test calls it, and what to put in a store."""
import os
import random
import subprocess
from pathlib import Path

MIB = 1 << 20
FAILED = 10
DATA = random.Random(1).randbytes(300_000)
ODD_KEYS = ["a b", "a+b", "a%20b", "é/日本語/🙂", "tab\tnew\nline\r\x01\x7f", "q?x=1&y#z", "<a>&\"'", "a//b", "../up",
            "./here", "folder/", " edge ", "back\\slash", "~*!$(),;:@=[]", "k" * 1024]
# The local store in each of its protocols. Swift's login needs no path, as version 1 has a usual one.
LOCAL = {"s3": {}, "v2": {"protocol": "v2"}, "swift": {"protocol": "swift", "user": "test:tester", "secret": "testing"}}


class Client:
    """Calls lib/store on one bucket, through the program in tests/unit/store_live."""

    def __init__(self, endpoint, bucket, folder, **options):
        self.options = {"endpoint": endpoint, "bucket": bucket, "patience": 30, **options}
        self.bucket = bucket
        self.output = folder / "output"
        self.input = folder / "input"
        self.input.touch()

    def start(self, verb, key="", source=None, variables=None, **options):
        options = {**self.options, "key": key, **options}
        env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        env.update(variables or {}, ACCESS_KEY=options.pop("user", "test"), SECRET_KEY=options.pop("secret", "test"),
                   SESSION_TOKEN=options.pop("token", ""))
        flags = [f"--{name}={value}" for name, value in options.items()]
        with open(source or self.input, "rb") as stdin, open(self.output, "wb") as stdout:
            return subprocess.Popen([Path(os.environ["FFDL_TEST_BIN"]) / "test-store_live", verb, *flags], stdin=stdin,
                                    stdout=stdout, stderr=subprocess.PIPE, text=True, env=env)

    def ends(self, process, code):
        message = process.communicate(timeout=900)[1]
        assert process.returncode == code, message
        return message

    def call(self, verb, key="", **options):
        self.ends(self.start(verb, key, **options), 0)
        return self.output.read_bytes()

    def failure(self, verb, key="", **options):
        return self.ends(self.start(verb, key, **options), FAILED)

    def put(self, key, data, **options):
        self.input.write_bytes(data)
        self.call("put", key, **options)

    def fill(self, keys, **options):
        """Stores each key under itself."""
        self.input.write_bytes("".join(f"{key}\0" for key in keys).encode())
        self.call("fill", **options)

    def dump(self, prefix="", **options):
        """The text of every object, each read in its listed version."""
        words = self.call("dump", prefix, **options).decode().split("\0")
        return dict(zip(words[::2], words[1::2]))

    def stat(self, key):
        """[bytes, modified_ms, etag, key]"""
        return self.call("stat", key).decode()[:-1].split(" ", 3)

    def pages(self, prefix=""):
        """Lists of what `stat` gives."""
        pages = [[]]
        for record in self.call("list", prefix).decode().split("\0")[:-1]:
            pages[-1].append(record.split(" ", 3)) if record else pages.append([])
        return pages[:-1]

    def keys(self, prefix=""):
        return [entry[3] for page in self.pages(prefix) for entry in page]
