"""Users' own keys. The API knows their secrets, and rules on what each may reach: see services/api/store_keys.h.

This stands between the S3 layer and Swift, so it judges each step that an S3 request is turned into, and refuses any
that it does not know. A step that is allowed goes on as the platform's own.
"""
import hashlib
import http.client
import json
import logging
import os
import ssl
from typing import Any, Callable, Iterator
from urllib.parse import quote, urlsplit

from swift.common import swob

Environ = dict[str, Any]
App = Callable[[Environ, Any], Any]

KEY_PREFIX = "ffdl-user-"
SEGMENTS = "+segments"  # the S3 layer keeps the parts of BUCKET/KEY in BUCKET+segments, under KEY/
API = urlsplit(os.environ["FFDL_API_URL"].partition(",")[0])
PROOF = hashlib.sha256(f"ffdl store\n{os.environ['FFDL_STORE_SECRET_KEY']}".encode()).hexdigest()
TRUST = ssl.create_default_context(cafile=os.environ["FFDL_CA_FILE"] or None) if API.scheme == "https" else None
PATIENCE_SECONDS = 30
# Swift's own headers pass through the S3 layer. These could open a bucket to all, or make an object a window on others.
DROPPED = ("HTTP_X_CONTAINER_", "HTTP_X_REMOVE_", "HTTP_X_OBJECT_MANIFEST", "HTTP_X_COPY_FROM_ACCOUNT")


def ask(user: str, path: str = "", question: dict[str, str] | None = None) -> Any:
    """Raises the API's refusal as Swift's own."""
    connection = (http.client.HTTPSConnection(API.netloc, timeout=PATIENCE_SECONDS, context=TRUST) if TRUST else
                  http.client.HTTPConnection(API.netloc, timeout=PATIENCE_SECONDS))
    try:
        connection.request("POST" if question else "GET", f"/internal/v1/store/{quote(user, safe='')}{path}",
                           json.dumps(question).encode() if question else None, {"Authorization": f"Bearer {PROOF}"})
        reply = connection.getresponse()
        status, body = reply.status, reply.read()
    except (OSError, http.client.HTTPException) as error:
        logging.warning("cannot ask the API about a user's keys: %s", error)
        raise swob.HTTPServiceUnavailable()
    finally:
        connection.close()
    if status == 200:
        return json.loads(body)
    # To whoever may not see it, a bucket is not there. Of an object, that would pass for a successful delete.
    if status == 404 and question and question["deed"] in ("see", "list"):
        raise swob.HTTPNotFound()
    if status not in (400, 403, 404):
        raise swob.HTTPServiceUnavailable()
    # A name that has no keys is answered as a wrong signature is, or a stranger could learn who the users are.
    raise swob.HTTPForbidden() if question else swob.HTTPUnauthorized()


def deeds(request: Any, container: str, key: str) -> Iterator[tuple[str, str, str]]:
    """What a step on a container or an object does, to which bucket and key."""
    bucket, method = container.removesuffix(SEGMENTS), request.method
    if source := request.headers.get("X-Copy-From"):
        source_bucket, _, source_key = swob.wsgi_to_str(swob.wsgi_unquote(source)).removeprefix("/").partition("/")
        if not source_key:
            raise swob.HTTPForbidden()
        yield "read", source_bucket, source_key
    if key and method in ("GET", "HEAD"):
        yield "read", bucket, key
    elif method == "HEAD":
        yield "see", bucket, ""
    elif method == "GET":
        folder, slash, _ = swob.wsgi_to_str(request.params.get("prefix", "")).rpartition("/")
        yield "list", bucket, folder + slash
    elif method == "PUT" and not key and bucket == container:
        yield "make", bucket, ""
    elif method in ("PUT", "DELETE"):
        yield "write", bucket, key
    else:
        raise swob.HTTPForbidden()


def check_signature(request: Any, user: str) -> None:
    """Once for all the steps of an S3 request, which share these details."""
    details = request.environ["s3api.auth_details"]
    if "/" in user:  # it would be read as more of the path, by Swift and by the API
        raise swob.HTTPUnauthorized()
    if not details.get("verified") and not details["check_signature"](ask(user)["secret_key"]):
        raise swob.HTTPUnauthorized()
    details["verified"] = True


def own_buckets(request: Any, app: App, user: str) -> Any:
    theirs = {bucket["name"] for bucket in ask(user, "/buckets")["buckets"]}
    reply = request.get_response(app)
    if reply.is_success:
        reply.body = json.dumps([row for row in json.loads(reply.body) if row["name"] in theirs]).encode()
    return reply


def judge(request: Any, app: App, user: str, platform: str) -> Any:
    """Gives what is to answer the step."""
    check_signature(request, user)
    environ = request.environ
    _, version, account, *names = environ["PATH_INFO"].split("/", 4)
    container, key, *_ = *map(swob.wsgi_to_str, names), "", ""
    for deed, bucket, name in deeds(request, container, key) if container else ():
        ask(user, question={"deed": deed, "bucket": bucket, "key": name})

    for header in [name for name in environ if name.startswith(DROPPED)]:
        del environ[header]
    environ["s3api.auth_details"] = {"access_key": platform, "check_signature": lambda secret: True}
    environ["PATH_INFO"] = "/".join(["", version, platform if account == KEY_PREFIX + user else account, *names])
    if container or request.method == "TEST":  # which is how the S3 layer logs in
        return app
    if request.method == "GET":
        return own_buckets(request, app, user)
    raise swob.HTTPForbidden()


def with_users_keys(app: App, platform: str) -> App:
    """`platform` is the access key of the platform's login."""
    def call(environ: Environ, start_response: Any) -> Any:
        access_key = environ.get("s3api.auth_details", {}).get("access_key", "")
        if not API.netloc or not access_key.startswith(KEY_PREFIX):
            return app(environ, start_response)
        try:
            answer = judge(swob.Request(environ), app, access_key.removeprefix(KEY_PREFIX), platform)
        except swob.HTTPException as refusal:
            answer = refusal
        return answer(environ, start_response)
    return call
