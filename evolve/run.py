"""One search in progress: its settings, its workers, and the best that it has found."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mooreforge.evolve.learning.lives import Evaluator, OnWorkers
from mooreforge.evolve.packing import pack
from mooreforge.evolve.places.workers import Result, Workers
from mooreforge.evolve.settings import Prefer, Settings, preference
from mooreforge.evolve.tables import Packed
from mooreforge.machine import Machine
from mooreforge.progress import OnProgress, Progress, ignore_progress
from mooreforge.worlds.replay import Score, replay
from mooreforge.worlds.world import AnyWorld


class OutOfTime(Exception):
    """Ends a search from wherever it stands; the best so far is the result."""


class Found(NamedTuple):
    machine: Machine
    score: Score
    size: int  # states; for a hierarchy, those at the top


@dataclass
class Run:
    world: AnyWorld
    settings: Settings = field(default_factory=Settings)
    evolution: Mapping[str, Any] = field(default_factory=dict)  # what the user set of `Evolution`
    workers: Workers = field(default_factory=Workers)
    evaluator: Evaluator | None = None  # None: lives run on the workers
    on_progress: OnProgress = ignore_progress
    needs_machine: bool = True  # time is not up until there is something to return

    stage: str = ""
    tried: int = 0  # lives and candidate machines: the learning curve's horizontal axis
    best: Found | None = None
    curve: list[dict[str, Any]] = field(default_factory=list)
    _fastest: dict[int, Found] = field(default_factory=dict)
    _began: float = field(default_factory=time.monotonic)

    @cached_property
    def tables(self) -> Packed:
        return pack(self.world)

    @property
    def prefer(self) -> Prefer:
        return preference(self.world, self.settings)

    @property
    def evaluate(self) -> Evaluator:
        return self.evaluator or OnWorkers(self.workers)

    @property
    def seconds_left(self) -> float:
        return (self.settings.time or math.inf) - (time.monotonic() - self._began)

    @property
    def front(self) -> list[Found]:
        """Solutions that no other beats on both states and steps, smallest first."""
        front: list[Found] = []
        for _, found in sorted(self._fastest.items()):
            if not front or _speed(found) > _speed(front[-1]):
                front.append(found)
        return front

    def rank(self, found: Found) -> tuple[float, ...]:
        """Larger is better."""
        score = found.score
        if score.value is not None:
            return round(score.value, 9), -found.size
        costs = (-found.size, -score.steps)
        outcome = score.solved_episodes or 0, round(score.reward, 9)
        return outcome + (costs if self.prefer == "states" else costs[::-1])

    def offer(
        self,
        machine: Machine,
        size: int | None = None,
        *,
        score: Score | None = None,
        force: bool = False,
    ) -> bool:
        """Replay the machine and keep it if it is the best so far, or if `force` says so."""
        found = Found(machine, score or replay(machine, self.world), size or len(machine.states))
        held = self._fastest.get(found.size)
        if found.score.solved and (held is None or _speed(found) > _speed(held)):
            self._fastest[found.size] = found
        if not force and self.best is not None and self.rank(found) <= self.rank(self.best):
            return False
        self.best = found
        figures = {key: getattr(found.score, key) for key in ("solved", "reward", "steps")}
        self.curve.append(
            {"stage": self.stage, "tried": self.tried, "states": found.size, **figures}
        )
        return True

    def report(self, done: float = 0, total: float | None = None) -> None:
        """Show progress in the current stage, and stop the search if its time is up."""
        self.on_progress(
            Progress(self.stage, done, total, str(self.best.score) if self.best else "")
        )
        limit = self.settings.time
        if (
            limit
            and (self.best or not self.needs_machine)
            and time.monotonic() - self._began > limit
        ):
            raise OutOfTime

    def map(
        self, function: Callable[..., Result], items: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        return self.workers.map(function, items, *shared)


def _speed(found: Found) -> tuple[float, float]:
    return found.score.reward, -found.score.steps
