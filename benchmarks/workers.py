"""Fresh processes that prepare side by side, and then time one after another."""

import contextlib
import inspect
import multiprocessing
import os
import traceback
from collections import deque
from multiprocessing.connection import wait

MY_TURN = "my turn"


def _work(connection, environment, function, arguments):
    os.environ.update(environment)
    try:
        result = function(*arguments)
        if inspect.isgenerator(result):
            next(result)
            connection.send(MY_TURN)
            connection.recv()
            result = next(result)
    except Exception as error:
        traceback.print_exc()
        result = {"error": f"{type(error).__name__}: {error}"}
    connection.send(result)
    connection.recv()  # leaving now would disturb the next one's timing


def _receive(connection):
    try:
        return connection.recv()
    except EOFError:
        return {"error": "the process died"}


def _signal(connection):
    with contextlib.suppress(BrokenPipeError):
        connection.send(None)


def in_processes(tasks, jobs):
    """Run each task in a process of its own, `jobs` at a time, and return the results by key.

    A task is (environment variables, function, arguments). A generator function yields twice: when
    it is prepared, and with its result. Between the two it has the machine to itself.
    A task that fails gives {"error": why}.
    """
    spawn, todo = multiprocessing.get_context("spawn"), deque(tasks)
    busy, prepared, processes, results = {}, {}, [], {}
    while todo or busy:
        while todo and len(busy) + len(prepared) < jobs:
            key, (ours, theirs) = todo.popleft(), spawn.Pipe()
            processes.append(spawn.Process(target=_work, args=(theirs, *tasks[key])))
            processes[-1].start()
            theirs.close()
            busy[ours] = key
        for connection in wait(busy):
            key = busy.pop(connection)
            results[key] = _receive(connection)
            if results[key] == MY_TURN:
                prepared[connection] = key
            else:
                _signal(connection)
        if not busy:
            for connection, key in prepared.items():
                _signal(connection)
                results[key] = _receive(connection)
            while prepared:
                _signal(prepared.popitem()[0])
            while processes:
                processes.pop().join()
    return {key: results[key] for key in tasks}
