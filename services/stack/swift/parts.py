"""Removes the parts of multipart uploads that nothing leads to.

The S3 layer keeps the parts of BUCKET/KEY in the container BUCKET+segments, as KEY/UPLOAD/NUMBER, beside a marker
KEY/UPLOAD that lasts until the upload is finished. It removes them when the object is deleted, but not when it is
overwritten, nor when their client is killed.
"""
import itertools
import os
import re
import time
from typing import Any, Iterator
from urllib.parse import quote

import eventlet
from swift.common import swob, utils
from swift.proxy.server import Application

import upkeep
from servers import CONF
from users import SEGMENTS

NAME = re.compile(r"(?P<key>.+)/(?P<upload>[\w-]{48})(/\d+)?", re.ASCII | re.DOTALL)
UPLOAD_HEADER = "X-Object-Sysmeta-S3Api-Upload-Id"
# Seconds with no new part, after which an unfinished upload is given up.
ABANDONED_SECONDS = int(os.environ["FFDL_KEEP_LEFTOVERS"]) or float("inf")
PAGE = 1000


def call(proxy: Any, method: str, *names: str) -> Any:
    """Past the middleware, so with no login, and with the headers that it hides. None if there is no such object."""
    reply = swob.Request.blank(quote("/".join(("/v1", *names))), method=method).get_response(proxy)
    utils.drain_and_close(reply)
    if not reply.is_success and reply.status_int != 404:
        raise RuntimeError(f"{method} gave {reply.status}")
    return reply if reply.is_success else None


def listed(container: Any) -> Iterator[tuple[tuple[str, str], str, float]]:
    """The key and upload, the name, and the time of each part and marker."""
    marker = ""
    while page := container.list_objects_iter(PAGE, marker, None, None, None):
        for name, created, *_ in page:
            if match := NAME.fullmatch(name):
                yield (match["key"], match["upload"]), name, float(utils.decode_timestamps(created)[0])
        marker = page[-1][0]
        eventlet.sleep()


def is_needed(proxy: Any, account: str, segments: str, key: str, upload: str, latest: float) -> bool:
    """The marker is asked for first, since a finishing upload writes the object and then removes the marker."""
    if call(proxy, "HEAD", account, segments, key, upload) and latest > time.time() - ABANDONED_SECONDS:
        return True
    whole = call(proxy, "HEAD", account, segments.removesuffix(SEGMENTS), key)
    if not whole or not utils.config_true_value(whole.headers.get("X-Static-Large-Object")):
        return False
    return str(whole.headers.get(UPLOAD_HEADER, upload)) == upload  # one that names no upload may use any part


def clear() -> None:
    proxy = Application(CONF)
    for container in upkeep.containers():
        with upkeep.carrying_on(container.db_file):
            info = container.get_info()
            account, segments = info["account"], info["container"]
            if not segments.endswith(SEGMENTS):
                continue
            for (key, upload), group in itertools.groupby(listed(container), lambda row: row[0]):
                rows = list(group)
                with upkeep.carrying_on(os.path.join(segments, key)):
                    if not is_needed(proxy, account, segments, key, upload, max(row[2] for row in rows)):
                        for _, name, _ in reversed(rows):
                            call(proxy, "DELETE", account, segments, name)
