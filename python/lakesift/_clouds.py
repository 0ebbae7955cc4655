"""Credentials as each cloud's own library finds them. The engine asks for them, from any thread."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from datetime import timezone
from functools import lru_cache
from typing import Any, TypeAlias

# A key's id, its secret, a token, and when they expire.
Found: TypeAlias = "tuple[str, str, str, int | None]"
Finder: TypeAlias = "Callable[[], Found]"

_NONE: Found = ("", "", "", None)
_VARIABLES = ("AWS_", "GOOGLE_", "CLOUDSDK_", "GCE_", "AZURE_", "IDENTITY_", "MSI_", "HOME")


def _aws(profile: str) -> Finder:
    from botocore.session import Session

    credentials = Session(profile=profile or None).get_credentials()

    def current() -> Found:
        if credentials is None:
            return _NONE
        # botocore renews them at least ten minutes early, and does not tell when they expire.
        keys = credentials.get_frozen_credentials()
        return keys.access_key, keys.secret_key, keys.token or "", int(time.time()) + 600

    return current


def _gcs(_: str) -> Finder:
    import google.auth
    from google.auth.transport.requests import Request

    credentials: Any
    try:
        credentials = google.auth.default(["https://www.googleapis.com/auth/devstorage.read_only"])[
            0
        ]
    except google.auth.exceptions.DefaultCredentialsError:
        if os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
            raise
        return lambda: _NONE

    def current() -> Found:
        if not credentials.valid:
            credentials.refresh(Request())
        expiry = credentials.expiry and credentials.expiry.replace(tzinfo=timezone.utc)
        return "", "", credentials.token, expiry and int(expiry.timestamp())

    return current


def _azure(_: str) -> Finder:
    from azure.core.exceptions import ClientAuthenticationError
    from azure.identity import DefaultAzureCredential

    credential = DefaultAzureCredential()

    def current() -> Found:
        token = credential.get_token("https://storage.azure.com/.default")
        return "", "", token.token, token.expires_on

    try:
        current()
    except ClientAuthenticationError:
        # It has one error for an identity that fails and for none at all.
        if os.environ.get("AZURE_CLIENT_ID"):
            raise
        return lambda: _NONE
    return current


@lru_cache(maxsize=16)
def _finder(cloud: str, profile: str, *_: object) -> Finder | None:
    try:
        return {"aws": _aws, "gcs": _gcs, "azure": _azure}[cloud](profile)
    except ImportError:
        return None


def find(cloud: str, profile: str) -> Found | None:
    """None if the cloud's library is not installed.

    Searching can take seconds, so a process does it again only in another environment, or after
    five minutes, in which someone may have signed in."""
    environment = frozenset(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
    finder = _finder(cloud, profile, environment, os.getpid(), time.monotonic() // 300)
    return None if finder is None else finder()
