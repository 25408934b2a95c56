"""What tuning leaves on disk. Every change is saved at once, whole or not at all."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._runtime import tuning
from .._runtime.device import Device
from .._runtime.parameters import Values

# For each candidate: its time over the incumbent's while that is undecided, or else a verdict.
Tried = dict[str, float | str]


def _save(path: Path, contents: Any) -> None:
    text = json.dumps(contents, indent=2)
    text = re.sub(r'\{(\s+"[A-Z_0-9]+": \d+,?)+\s+\}', lambda m: json.dumps(json.loads(m[0])), text)
    partial = path.with_suffix(f".{os.getpid()}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("w", encoding="utf-8") as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(file.fileno())  # the next candidate may take the machine down
    partial.replace(path)


class Records:
    """The user's results for a device, and the candidates that have been tried on it."""

    def __init__(self, device: Device) -> None:
        self._device, traits = device, tuning.traits(device)
        keys = "kind", "style", "platform", "architecture", "name"
        self._match = {key: traits[key] for key in keys}
        digest = hashlib.sha256(repr(self._match).encode()).hexdigest()[:8]
        name = "-".join([*re.findall(r"[a-z0-9]+", device.name.lower())[:8], digest])
        self.path = tuning.user_folder() / f"{name}.json"
        self._progress_path = self.path.with_suffix(".progress")
        self._progress: dict[str, Tried] = {}
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):  # then start anew
            saved = json.loads(self._progress_path.read_bytes())[device.driver]
            self._progress = {
                job: {key: x for key, x in tried.items() if isinstance(x, float | str)}
                for job, tried in saved.items()
            }

    def tried(self, job: str) -> Tried:
        """Return a job's candidates so far. Call `save_progress` after changing them."""
        return self._progress.setdefault(job, {})

    def save_progress(self) -> None:
        _save(self._progress_path, {self._device.driver: self._progress})

    def restart(self) -> None:
        self._progress.clear()

    def results(self) -> dict[str, Any] | None:
        return tuning.read(self.path, self._device) if self.path.exists() else None

    def keep(self, family: str, variant: str, values: Values | None, speed: str = "") -> None:
        """Save a variant's speed, and its values if they are new."""
        file = self.results()
        if file is None and self.path.exists():
            self.path.replace(self.path.with_suffix(".damaged"))
        file = file or {"format": tuning.FORMAT, "match": self._match, "parameters": {}}
        if values:
            file["parameters"].setdefault(family, {}).setdefault(variant, {}).update(values)
        if speed:
            old = file.get("measured")
            new = {"driver": self._device.driver, f"{family} {variant}": speed}
            file["measured"] = old | new if isinstance(old, dict) else new
        _save(self.path, file)

    def export(self, target: Path) -> None:
        if not self.results():
            raise ValueError(f"there are no results of yours for {self._device}: run clarray tune")
        target.write_bytes(self.path.read_bytes())
