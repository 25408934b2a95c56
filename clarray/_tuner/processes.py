"""Starting, calling and ending worker processes."""

import itertools
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any

from .cases import Case
from .worker import Rejected, Setting, open_device, precompile

_START_SECONDS = 120
_PROGRAM = f"from {Rejected.__module__} import serve; serve()"
# NumPy's threads would spin on the cores that a CPU device needs.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Worker:
    """A process that is replaced after any failure, since a driver's state is then unknown."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Make sure that the process is running and has opened the device."""
        if self._process:
            return
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(self._process, self._answers), daemon=True).start()
        try:
            self.call(_START_SECONDS, open_device)
        except Rejected as failure:
            raise ChildProcessError(f"a process that was to open the device {failure}") from None

    def call(self, seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return what a function returns in the process within a deadline, or raise `Rejected`."""
        self.start()
        assert self._process and self._process.stdin
        with suppress(OSError):  # it has crashed, which the listener reports
            self._process.stdin.write(pickle.dumps((function, arguments)))
            self._process.stdin.flush()
        try:
            answer = self._answers.get(timeout=max(seconds, 0))
        except queue.Empty:
            answer = Rejected("missed its deadline")
        if isinstance(answer, Rejected):
            self.stop()
            raise answer
        return answer

    def stop(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            with suppress(OSError):
                process.stdin.close()


def _listen(process: subprocess.Popen[bytes], answers: queue.SimpleQueue[Any]) -> None:
    assert process.stdout
    with process.stdout, suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            answers.put(pickle.load(process.stdout))
    process.kill()
    answers.put(Rejected(f"crashed with status {process.wait()}"))


class Compilers:
    """Processes that compile candidates before their turn. They launch nothing."""

    def __init__(self, count: int, deadline: float) -> None:
        self._tasks: queue.PriorityQueue[Any] = queue.PriorityQueue()
        self._done: dict[Hashable, bool] = {}
        self._order, self._deadline, self._stopped = itertools.count(), deadline, False
        self._workers = [Worker() for _ in range(count)]
        for worker in self._workers:
            threading.Thread(target=self._serve, args=(worker,), daemon=True).start()

    def is_ready(self, key: Hashable, rank: int, setting: Setting, cases: Sequence[Case]) -> bool:
        """Say whether a candidate is compiled, and queue it if it is new. Low ranks go first."""
        if self._workers and key not in self._done:
            self._done[key] = False
            self._tasks.put((rank, next(self._order), key, setting, cases))
        return self._done.get(key, True)

    def _serve(self, worker: Worker) -> None:
        while not self._stopped:
            with suppress(queue.Empty):
                _, _, key, setting, cases = self._tasks.get(timeout=0.2)
                with suppress(Exception):  # a failure will show again in the candidate's turn
                    worker.call(self._deadline * len(cases), precompile, setting, cases)
                self._done[key] = True
        worker.stop()

    def stop(self) -> None:
        self._stopped = True
        for worker in self._workers:
            worker.stop()
