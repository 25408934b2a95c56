"""Compiled kernels on disk. A damaged, missing or unwritable entry only costs a compile."""

import contextlib
import hashlib
import itertools
import os
import re
import uuid
from pathlib import Path

import platformdirs

_DIGEST_SIZE = hashlib.sha256().digest_size
_ENTRY = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{32})?")  # whole, or being written

# Beyond this size the entries that have gone unused longest are deleted, down to three quarters.
LIMIT = 512 << 20
_SAVES_BETWEEN_PRUNINGS = 64
_saves = itertools.count()


def cache_dir() -> Path:
    """Return the folder for compiled kernels and tuning results."""
    chosen = os.environ.get("CLARRAY_CACHE_DIR") or platformdirs.user_cache_dir("clarray")
    return Path(chosen).expanduser()


def _path(key: str) -> Path:
    return cache_dir() / "kernels" / hashlib.sha256(key.encode()).hexdigest()


def load(key: str) -> bytes | None:
    """Return what was saved under a key, if it is there and whole."""
    path = _path(key)
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    digest, data = entry[:_DIGEST_SIZE], entry[_DIGEST_SIZE:]
    return data if hashlib.sha256(data).digest() == digest else None


def _prune(folder: Path) -> None:
    """Keep the cache within its limit. Other processes may be doing the same."""
    entries = []
    with contextlib.suppress(OSError), os.scandir(folder) as listing:
        for entry in listing:
            with contextlib.suppress(OSError):
                if _ENTRY.fullmatch(entry.name):  # the folder may hold someone else's files too
                    entries.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    total = sum(size for _, size, _ in entries)
    if total <= LIMIT:
        return
    for _, size, path in sorted(entries):
        if total <= LIMIT * 3 // 4:
            break
        total -= size
        with contextlib.suppress(OSError):
            os.unlink(path)


def save(key: str, data: bytes) -> None:
    """Save bytes under a key, so that other processes see all of them or none."""
    path = _path(key)
    if next(_saves) % _SAVES_BETWEEN_PRUNINGS == 0:
        _prune(path.parent)
    partial = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(hashlib.sha256(data).digest() + data)
        partial.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()
