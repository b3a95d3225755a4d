"""The local store through Swift's own API: a second witness beside S3, and far quicker to call than `aws`."""
from typing import Any
from urllib.parse import quote

import requests

from stack import Stack


class Swift:
    """Logs in with v1 auth. The token does not outlive the store's process."""

    def __init__(self, stack: Stack) -> None:
        self.session = requests.Session()
        self.session.trust_env = False
        login = self.session.get(stack.env["AWS_ENDPOINT_URL"] + "/auth/v1.0", timeout=60,
                                 headers={"X-Auth-User": "test:tester", "X-Auth-Key": "testing"})
        login.raise_for_status()
        self.session.headers["X-Auth-Token"] = login.headers["X-Auth-Token"]
        self.url = login.headers["X-Storage-Url"]

    def call(self, method: str, path: str, body: bytes = b"") -> requests.Response:
        reply = self.session.request(method, f"{self.url}/{quote(path)}", data=body, timeout=60,
                                     headers={"Accept": "application/json"})
        reply.raise_for_status()
        return reply

    def listing(self, container: str = "") -> dict[str, Any]:
        """A container's objects by name, or with no container the account's containers."""
        return {entry["name"]: entry for entry in self.call("GET", container).json()}
