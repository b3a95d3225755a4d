"""A machine and its neighbour, made of namespaces that no route leaves: every address there is the test's own."""
import ctypes
import os
import socket
import struct
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer

from stack import Stack

MACHINE_ADDRESS, NEIGHBOUR_ADDRESS, RESOLVER = "203.0.113.1", "203.0.113.2", "127.0.0.53"
METADATA_ADDRESSES = ["169.254.169.254", "100.100.100.200"]  # also the neighbour's

# As on most machines, anyone may open this one's /dev/net/tun. What podman keeps outside its storage goes with it.
SET_UP = """
    mount --bind "$1/resolv.conf" /etc/resolv.conf
    for folder in /run /dev/shm /dev/net /var/lib; do mount -t tmpfs tmpfs $folder; done
    mknod -m 666 /dev/net/tun c 10 200
    ip link set lo up
    echo ready; read -r || true
"""


@contextmanager
def inside(namespace):
    """This thread, and all that it starts, is in that network namespace for a while."""
    def enter(file):
        assert ctypes.CDLL(None).setns(file.fileno(), 0) == 0

    with open("/proc/thread-self/ns/net") as home, open(namespace) as other:
        enter(other)
        try:
            yield
        finally:
            enter(home)


def ip(commands):
    subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)


class Island(ExitStack):
    """While it is open the test is on its machine's network. Closing it ends every process on that machine."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def hold(self, *command):
        process = self.enter_context(subprocess.Popen(["unshare", "--net", *command], stdin=subprocess.PIPE,
                                                      stdout=subprocess.PIPE, text=True))
        assert process.stdout.readline() == "ready\n"
        return Path(f"/proc/{process.pid}/ns")

    def start(self):
        (self.folder / "resolv.conf").write_text(f"search island.test\nnameserver {RESOLVER}\n")
        machine = self.hold("--mount", "--pid", "--fork", "--mount-proc", "bash", "-ec", SET_UP, "-", self.folder)
        self.enter = ["nsenter", f"--mount={machine}/mnt", f"--pid={machine}/pid_for_children", f"--net={machine}/net"]
        self.neighbour = self.hold("sh", "-c", "echo ready; cat") / "net"
        self.enter_context(inside(machine / "net"))
        ip(f"link add wire type veth peer name wire netns {self.neighbour}\n"
           f"address add {MACHINE_ADDRESS}/24 dev wire\nlink set wire up\nroute add default via {NEIGHBOUR_ADDRESS}\n")
        with inside(self.neighbour):
            ip("".join(f"address add {address}/24 dev wire\n" for address in [NEIGHBOUR_ADDRESS, *METADATA_ADDRESSES])
               + "link set wire up\n")
        self.serve_names()

    def serve_names(self):
        """Knows neighbour.island.test, and no other name."""
        server = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        server.bind((RESOLVER, 53))

        def answer():
            while (asked := server.recvfrom(512))[0]:
                query, client = asked
                question = query[12:query.index(b"\0", 12) + 5]
                known = question.startswith(b"\x09neighbour\x06island\x04test\0")
                record = b""
                if known and question.endswith(b"\0\1\0\1"):
                    record = struct.pack("!HHHIH", 0xc00c, 1, 1, 60, 4) + socket.inet_aton(NEIGHBOUR_ADDRESS)
                head = struct.pack("!5H", 0x8180 if known else 0x8183, 1, bool(record), 0, 0)
                server.sendto(query[:2] + head + question + record, client)

        thread = threading.Thread(target=answer)
        thread.start()
        self.callback(thread.join)
        self.callback(server.sendto, b"", (RESOLVER, 53))


@contextmanager
def web_server(port, find, namespace):
    """On every address of that namespace. `find` gives the type and bytes for a path, or None."""
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind, body = find(self.path) or (None, b"")
            self.send_response(200 if kind else 404)
            self.send_header("Content-Type", kind or "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with inside(namespace):
        server = ThreadingTCPServer(("0.0.0.0", port), Handler)
    with server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        try:
            yield
        finally:
            server.shutdown()
            thread.join()


class IslandStack(Stack):
    """A platform on the island's machine, whose podman keeps its images in the test's folder."""

    def __init__(self, island, user):
        home = island.folder / "podman"
        super().__init__(island.folder / "state", island.folder / "config.yml", user, variables={
            "CONTAINERS_STORAGE_CONF": f"{home}/storage.conf", "CONTAINERS_CONF": f"{home}/containers.conf",
            "CONTAINERS_REGISTRIES_CONF": f"{home}/registries.conf", "TMPDIR": str(home),
            **{name: "*" for name in ("no_proxy", "NO_PROXY")}})
        self.island = island
        home.mkdir()
        (home / "storage.conf").write_text(f'[storage]\ndriver = "overlay"\nrunroot = "{home}/run"\n'
                                           f'graphroot = "{home}/images"\nrootless_storage_path = "{home}/images"\n')
        (home / "containers.conf").write_text('[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
                                              f'[network]\nnetwork_config_dir = "{home}/networks"\n')
        (home / "registries.conf").write_text(f'[[registry]]\nlocation = "{NEIGHBOUR_ADDRESS}:5000"\ninsecure = true\n')
        if user:
            subprocess.run(["chown", "-R", user, island.folder], check=True)

    def command(self, verb, *flags):
        return [*self.island.enter, *super().command(verb, *flags)]

    def run(self, *command):
        """As the platform's user, on its machine."""
        up = self.command("up")
        result = subprocess.run([*up[:up.index(str(self.bin / "ffdl-server"))], *map(str, command)], text=True,
                                env={**os.environ, **self.variables}, capture_output=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return result.stdout
