"""Single S3 requests, for tests that make too many to start `aws` for each."""
import hashlib
import hmac
import re
import time
from urllib.parse import quote, urlencode, urlsplit

import requests


class S3:
    def __init__(self, url, access_key, secret_key, region="us-east-1"):
        self.url, self.access_key, self.secret_key, self.region = url, access_key, secret_key, region

    def call(self, method, path="", body=b"", headers=(), **query):
        path, query = quote(f"/{path}"), urlencode(sorted(query.items()), quote_via=quote)
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = dict(sorted({**dict(headers), "host": urlsplit(self.url).netloc, "x-amz-date": now,
                               "x-amz-content-sha256": "UNSIGNED-PAYLOAD"}.items()))
        scope, names = f"{now[:8]}/{self.region}/s3/aws4_request", ";".join(headers)
        canonical = "\n".join([method, path, query, *map(":".join, headers.items()), "", names, "UNSIGNED-PAYLOAD"])
        claim = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(canonical.encode()).hexdigest()}"
        key = f"AWS4{self.secret_key}".encode()
        for text in *scope.split("/"), claim:
            key = hmac.digest(key, text.encode(), "sha256")
        headers["authorization"] = (f"AWS4-HMAC-SHA256 Credential={self.access_key}/{scope}, SignedHeaders={names}, "
                                    f"Signature={key.hex()}")
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, f"{self.url}{path}?{query}", data=body, headers=headers, timeout=120)

    def status(self, *words, **query):
        return self.call(*words, **query).status_code

    def find(self, element, *words, **query):
        """The texts of these elements in the answer, which must be a success."""
        reply = self.call(*words, **query)
        assert reply.ok, reply.text
        return re.findall(f"<{element}>(.*?)</{element}>", reply.content.decode())
