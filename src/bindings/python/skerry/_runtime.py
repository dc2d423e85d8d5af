"""The one thread that runs Kokkos.

Kokkos may be used only by the thread that started it, and must stop after all that it holds is
freed. Callers wait in Python, where Ctrl-C reaches them.
"""

import atexit
import functools
import os
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._core import Error, InputError

Result = TypeVar("Result")

# An endless wait would miss a Ctrl-C that comes just before it, or that another thread receives.
WAIT_SECONDS = 0.2


class Worker:
    def __init__(self) -> None:
        self.backend: str | None = None
        self.threads = 0
        self.device: int | None = None
        self.has_started = False
        # A SimpleQueue, because the garbage collector puts into it at any moment.
        self.jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._refusal = ""

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()

        def job() -> None:
            try:
                if future.set_running_or_notify_cancel():
                    self._start_kokkos()
                    future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        with self._lock:
            if self._refusal:
                raise Error(self._refusal)
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="skerry", daemon=True)
                self._thread.start()
            self.jobs.put(job)
        return future

    def _start_kokkos(self) -> None:
        if self.has_started:
            return
        named = os.environ.get("SKERRY_DEVICE", "") if self.device is None else str(self.device)
        if named and not named.isdecimal():
            raise InputError(f"SKERRY_DEVICE: {named!r} is not a GPU's number")
        _core.start(self.threads, int(named or -1))
        self.has_started = True

    def _serve(self) -> None:
        while (job := self.jobs.get()) is not None:
            job()
            del job  # with the caller's arrays
        _core.stop()

    def stop(self) -> None:
        with self._lock:
            self._refusal = "skerry has stopped, because Python is exiting"
        if self._thread is not None:
            self.jobs.put(None)
            self._thread.join()

    def after_fork(self) -> None:
        self._lock = threading.Lock()
        if self._thread is not None:
            self._thread = None
            self._refusal = (
                "this process was forked from one that had used skerry; "
                "use multiprocessing's 'spawn' or 'forkserver' method"
            )


worker = Worker()
atexit.register(worker.stop)
os.register_at_fork(after_in_child=worker.after_fork)


def call(function: Callable[..., Result], *args: object) -> Result:
    future = worker.submit(lambda: function(*args))
    try:
        while not future.done():
            wait([future], WAIT_SECONDS)
        return future.result()
    except BaseException:
        if not future.cancel():
            wait([future])  # after Ctrl-C the work may still be writing to the caller's arrays
        raise


def pieces(count: int, cost: int, budget: int, backend: _core.Backend) -> Iterator[slice]:
    """Cut a call so that Ctrl-C is felt soon. `budget` is about a second's work on one core."""
    is_gpu = backend in (_core.Backend.cuda, _core.Backend.hip)
    size = max(budget * (64 if is_gpu else 1) // max(cost, 1), 1)
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


class Owned:
    """A model of the extension, which is freed with this object. Its methods run on the worker."""

    def __init__(self, native: Any) -> None:
        self.native = native
        release, put = _core.release, worker.jobs.put  # globals may be gone when Python exits
        self._free: Callable[[], None] = lambda: put(lambda: release(native))

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return functools.partial(call, getattr(self.native, method))

    def __del__(self) -> None:
        self._free()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a skerry model cannot be pickled or copied")


def require_module(name: str) -> None:
    if name not in _core.modules.split(";"):
        raise ImportError(f"this skerry was built with SKERRY_ENABLE_{name.upper()} off")


def backend_named(name: str | None) -> _core.Backend:
    name = name or worker.backend or os.environ.get("SKERRY_BACKEND")
    return _core.parse_backend(name) if name else _core.built_backends()[0]


def kernels_for(dtype: DTypeLike) -> Any:
    real: np.dtype[Any] = np.dtype(dtype)
    if real not in (np.float32, np.float64):
        raise TypeError(f"the type must be float32 or float64, not {real}")
    return _core.float32 if real == np.float32 else _core.float64


def backends() -> list[str]:
    """Return the backends of this build, fastest first: some of cuda, hip, openmp and serial."""
    return [backend.name for backend in _core.built_backends()]


def configure(
    *, backend: str | None = None, threads: int | None = None, device: int | None = None
) -> None:
    """Choose where later work runs. What is left out stays as it is.

    `backend` serves calls that name none; without it, $SKERRY_BACKEND does, or else the fastest.
    `threads` (default: $OMP_NUM_THREADS or all cores) and the GPU's number `device` (default:
    $SKERRY_DEVICE) can only be set before the first computation.
    """
    if threads is not None and threads < 1:
        raise InputError(f"threads is {threads}, but must be at least 1")
    if device is not None and device < 0:
        raise InputError(f"device is {device}, but must not be negative")
    wanted = (threads or worker.threads, worker.device if device is None else device)
    if worker.has_started and wanted != (worker.threads, worker.device):
        raise Error("threads and device must be set before the first computation")
    if backend is not None:
        worker.backend = _core.parse_backend(backend).name
    worker.threads, worker.device = wanted
