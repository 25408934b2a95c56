"""A case whose candidates misbehave. It is a module so that the worker process can import it."""

import os
import time
from dataclasses import dataclass

import clarray as xp
from clarray._runtime.tuning import tuned
from clarray._tuner.cases import Axpy
from clarray._tuner.jobs import Job


@dataclass(frozen=True)
class Rigged(Axpy):
    """Takes 15 ms, except with the values of TASK that `behaviours` names."""

    behaviours: tuple = ()

    def run(self, x, y):
        task = tuned(x.device, "reduction", "int8")["TASK"]
        behaviour = dict(self.behaviours).get(task, "slow")
        time.sleep({"slow": 0.015, "hangs": 600}.get(behaviour, 0))
        if behaviour == "crashes":
            os._exit(139)
        if behaviour == "writes nothing":  # and gets a buffer that has just held the right answer
            xp.synchronize(super().run(x, y))
            return xp.empty_like(x)
        if behaviour == "wrong" or (behaviour == "wrong when transposed" and self.transposed):
            return super().run(x, y) * 1.000001
        if behaviour == "wrong when ragged" and x.size % 16:
            return super().run(x, y * 0)
        return super().run(x, y)


class Everything(Job):
    """A job in which all the rigged candidates are neighbours."""

    def neighbours(self, device, values):
        return [{"TASK": task} for task, _ in self.cases[0].behaviours]


def rigged_job(*behaviours):
    """Return a job that starts from a TASK of 0, and has a candidate from 256 up for each."""
    numbered = tuple((256 << i, behaviour) for i, behaviour in enumerate(behaviours))
    case = Rigged("float32", (64, 64), behaviours=numbered)
    return Everything("reduction", "int8", {"TASK": 0}, [case])
