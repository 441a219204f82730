"""Workers on a Dask cluster.

What the items of a `map` share is published once on the scheduler, and each worker fetches it when
it first needs it. Tasks so depend on nothing that a worker holds: Dask may place them anywhere, and
simply runs those of a lost worker again.
"""

import logging
import pickle
import re
import sys
import time
import uuid
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from importlib.metadata import PackageNotFoundError, version
from itertools import count, islice
from threading import Lock
from typing import Any

from distributed import Client, Future, KilledWorker, get_client

from mooreforge.errors import InputError, ToolError
from mooreforge.evolve.places.workers import Result, Workers
from mooreforge.worlds.python_file import MODULE_PREFIX, run_module

CONNECT_SECONDS = 10
_MOST_ITEMS = 10  # in a task: about a second of lives, so that one scheduler feeds many workers
_MOST_SHARES = 256  # dividing the work any finer would keep the scheduler busier than the workers
_TASKS_AHEAD = 8  # for each thread
_GATHER_SECONDS = 0.5


@contextmanager
def cluster(scheduler: Any) -> Iterator["Cluster"]:
    """Connect to an address, or borrow a client, which stays open."""
    with ExitStack() as stack:
        if isinstance(scheduler, str):
            if not re.fullmatch(r"((tcp|tls|wss?)://)?[^/\s]+:\d{1,5}|inproc://\S+", scheduler):
                raise InputError(f"{scheduler!r} is no address such as tcp://HOST:8786")
            try:
                client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            except (ValueError, TypeError, RuntimeError) as error:
                raise InputError(f"cannot connect to {scheduler}: {error}") from None
            except OSError:
                raise ToolError(f"no Dask scheduler answers at {scheduler}") from None
            scheduler = stack.enter_context(client)
        if not isinstance(scheduler, Client):
            raise InputError(f"scheduler is an address or a Dask client, not {scheduler!r}")
        workers = Cluster(scheduler)
        stack.callback(workers.withdraw)
        yield workers


class Cluster(Workers):
    def __init__(self, client: Client) -> None:
        self._client = client
        self._pending: deque[Future] = deque()  # of the latest `map`
        self._published: dict[tuple[int, ...], tuple[str, tuple[Any, ...]]] = {}
        with _explained():
            self._require_our_version()
            super().__init__(self._threads() or 1)

    def map(
        self, function: Callable[..., Result], items: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        pending = self._pending = deque()
        with _explained():
            if not (threads := self._threads()):  # workers may join and leave at any time
                logging.getLogger("mooreforge").info("waiting for a Dask worker to join")
            self.jobs = threads or 1
            name, ahead = self._publish(shared), _TASKS_AHEAD * self.jobs
            group, numbers = f"{function.__name__}-{uuid.uuid4().hex}", count()
            batches = (pickle.dumps((function, batch)) for batch in batched(items, self.jobs))
            exhausted = False
            while pending or not exhausted:
                if len(pending) <= ahead // 2 and not exhausted:
                    more = list(islice(batches, ahead))
                    exhausted = len(more) < ahead
                    # As one large group, tasks wait on the scheduler for whichever worker is free.
                    keys = [(group, next(numbers)) for _ in more]
                    pending += self._client.map(_work, more, key=keys, shared=name) if more else ()
                else:
                    ready = _finished(pending, len(pending) - (0 if exhausted else ahead // 2))
                    for results in self._client.gather(ready, direct=False):
                        yield from pickle.loads(results)

    def withdraw(self) -> None:
        """Leave nothing of this run on the cluster."""
        with suppress(ToolError), _explained():
            self._client.cancel(list(self._pending))
            for name, _ in self._published.values():
                self._client.unpublish_dataset(name)

    def _publish(self, shared: tuple[Any, ...]) -> str:
        # Holding on to `shared` keeps the ids from being used again.
        key = tuple(value if isinstance(value, int) else id(value) for value in shared)
        if key not in self._published:
            name = f"mooreforge-{uuid.uuid4().hex}"
            self._client.publish_dataset(packed(shared), name=name)
            self._published[key] = name, shared
        return self._published[key][0]

    def _threads(self) -> int:
        return sum(self._client.nthreads().values())

    def _require_our_version(self) -> None:
        ours = version("mooreforge")
        for worker, theirs in self._client.run(version, "mooreforge", on_error="return").items():
            if isinstance(theirs, str | PackageNotFoundError) and theirs != ours:
                found = f"Mooreforge {theirs}" if isinstance(theirs, str) else "no Mooreforge"
                raise ToolError(f"the Dask worker {worker} has {found}; install {ours} there")


def _finished(pending: deque[Future], wanted: int) -> list[Future]:
    """Take at least one from the front, and wait a moment for more: fetching has a fixed cost."""
    until = time.monotonic() + _GATHER_SECONDS
    pending[0].exception()  # waits; Ctrl-C inside `gather` would log a traceback
    ready = [pending.popleft()]
    with suppress(TimeoutError):
        while pending and (len(ready) < wanted or pending[0].done()):
            if not pending[0].done():
                pending[0].exception(timeout=max(until - time.monotonic(), 1e-3))
            ready.append(pending.popleft())
    return ready


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        cause = "one piece of work has killed several Dask workers; they may lack memory"
        raise ToolError(f"{cause} (the last was {error.last_worker.address})") from None
    except (CancelledError, OSError) as error:
        raise ToolError(f"the Dask scheduler was lost: {error}") from None


def batched(items: Iterable[Any], threads: int) -> Iterator[list[Any]]:
    """Batches shrink to single items towards the end, so that all threads finish together."""
    rest, waiting, share = iter(items), deque[Any](), min(4 * threads, _MOST_SHARES)
    while True:
        waiting += islice(rest, share * _MOST_ITEMS - len(waiting))
        if not waiting:
            return
        yield [waiting.popleft() for _ in range(max(1, len(waiting) // share))]


def packed(shared: tuple[Any, ...]) -> bytes:
    """A world from a user's file goes with that file's text, as workers cannot import it."""
    sources = {}
    for kind in map(type, shared):
        if kind.__module__ == "__main__":
            raise InputError(
                f"workers cannot import {kind.__name__}; give it as FILE.py:{kind.__name__}"
            )
        if kind.__module__.startswith(MODULE_PREFIX):
            module = sys.modules[kind.__module__]
            sources[kind.__module__] = module.__file__, module.__source__
    return zlib.compress(pickle.dumps((sources, pickle.dumps(shared))), 1)


# All below runs on the workers.
_fetching = Lock()


def _work(batch: bytes, shared: str) -> bytes:
    with _fetching:
        arguments = _fetched(shared)
    function, items = pickle.loads(batch)
    return pickle.dumps([function(*arguments, item) for item in items])


@lru_cache(maxsize=4)
def _fetched(name: str) -> tuple[Any, ...]:
    sources, shared = pickle.loads(zlib.decompress(get_client().get_dataset(name)))
    for module, (path, text) in sources.items():
        if getattr(sys.modules.get(module), "__source__", None) != text:
            run_module(module, path, text)
    return pickle.loads(shared)
