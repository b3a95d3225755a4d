"""Puts the secrets that an earlier install left on the database's volume into the new install's Secret.

Its arguments are the Secret's address at the API server, and the keys that it lacks.
"""
import json
import secrets
import ssl
import sys
import urllib.request
from pathlib import Path

VOLUME = Path("/volume")
ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def value_of(key: str) -> str:
    kept = VOLUME / "ffdl-secrets" / key
    if kept.exists():
        return kept.read_text()
    if (VOLUME / "pgdata").exists():
        sys.exit(f"The volume has a database, but no copy of its {key}. Put the secrets of the install that made it "
                 "into a Secret and name that as existingSecret; or delete the claim, to start afresh.")
    return secrets.token_hex(24)


def main(url: str, *keys: str) -> None:
    patch = json.dumps({"stringData": {key: value_of(key) for key in keys}}).encode()
    headers = {"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}",
               "Content-Type": "application/merge-patch+json"}
    trust = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
    urllib.request.urlopen(urllib.request.Request(url, patch, headers, method="PATCH"), timeout=30, context=trust)
    print("The Secret has", ", ".join(keys))


if __name__ == "__main__":
    main(*sys.argv[1:])
