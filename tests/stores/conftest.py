"""The stores that the suite runs on. tests/run puts tests/ and tests/e2e on the path."""
import os
import random
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from e2e.conftest import folder, reachable_folder, stack, user  # noqa: F401
from fault_proxy import FaultProxy
from store_client import LOCAL, MIB, Client
from store_servers import Keystone, Minio


@dataclass
class Peer:
    """A bucket of its own in one store, reached in one way."""
    name: str
    direct: Client
    proxied: Client
    proxy: FaultProxy


@pytest.fixture(scope="session")
def keystone():
    with reachable_folder() as path, Keystone(path) as running:
        yield running


@pytest.fixture(scope="session")
def minio():
    program = os.environ.get("FFDL_MINIO")
    if not program:
        assert not os.environ.get("CI"), "FFDL_MINIO is not set"
        pytest.skip("MinIO is on conda-forge alone, and FFDL_MINIO does not name it")
    with reachable_folder() as path, Minio(Path(program), path) as running:
        yield running


@pytest.fixture(params=[*LOCAL, "keystone", "minio"])
def peer(request, folder):  # noqa: F811
    name, bucket = request.param, f"bucket-{uuid.uuid4().hex}"
    if name in LOCAL:
        url = store_url = request.getfixturevalue("stack").env["AWS_ENDPOINT_URL"]
        options = LOCAL[name]
    else:
        server = request.getfixturevalue(name)
        url, store_url, options = server.url, server.store_url, server.options
    with FaultProxy(store_url) as proxy:
        direct = Client(url, bucket, folder, **options)
        detour = {"region": server.add_region(proxy.url)} if name == "keystone" else {"endpoint": proxy.url}
        direct.call("bucket")
        yield Peer(name, direct, Client(folder=folder, **{**direct.options, **detour}), proxy)


@pytest.fixture(scope="session")
def large():
    """Just large enough to go in parts: four whole ones and one of a byte."""
    with reachable_folder() as path:
        (path / "large").write_bytes(random.Random(3).randbytes(64 * MIB + 1))
        yield path / "large"
