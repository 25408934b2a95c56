"""Compiled kernels on disk. A damaged, missing or unwritable entry only costs a compile."""

import contextlib
import hashlib
import os
import uuid
from pathlib import Path

import platformdirs

_DIGEST_SIZE = hashlib.sha256().digest_size


def cache_dir() -> Path:
    """Return the folder for compiled kernels and tuning results."""
    chosen = os.environ.get("CLARRAY_CACHE_DIR") or platformdirs.user_cache_dir("clarray")
    return Path(chosen).expanduser()


def _path(key: str) -> Path:
    return cache_dir() / "kernels" / hashlib.sha256(key.encode()).hexdigest()


def load(key: str) -> bytes | None:
    """Return what was saved under a key, if it is there and whole."""
    try:
        entry = _path(key).read_bytes()
    except OSError:
        return None
    digest, data = entry[:_DIGEST_SIZE], entry[_DIGEST_SIZE:]
    return data if hashlib.sha256(data).digest() == digest else None


def save(key: str, data: bytes) -> None:
    """Save bytes under a key, so that other processes see all of them or none."""
    path = _path(key)
    partial = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(hashlib.sha256(data).digest() + data)
        partial.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()
