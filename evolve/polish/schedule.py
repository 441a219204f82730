"""Which sizes of machine the polish works on next, and when it stops.

Work is counted in world steps. Each size that could still improve the result gets chains until it
has gone its patience without a gain.
"""

from collections import Counter

import numpy as np

from mooreforge.evolve.guide import Guide, to_go
from mooreforge.evolve.polish.elites import Elite, Elites
from mooreforge.evolve.run import Run
from mooreforge.worlds.world import World

# These three are scaled by the `effort` setting.
TOTAL_WORK = 9e9
LEAST_PATIENCE, MOST_PATIENCE = 1e8, 3e9
# Between them, patience is this times an episode's steps squared times the states to the fifth.
_HAYSTACK = 0.3

_LADDER = 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64
# On a trail, more states always buy fewer steps, until the machine is a recording of the route.
_MOST_STATES_FOR_SPEED_ON_TRAILS = 16
_WORK_FOR_A_RUNG = 5e7


class Schedule:
    def __init__(self, world: World, guide: Guide, run: Run) -> None:
        self.run, self.elites, self.episodes = run, Elites(), len(world.starts)
        self.budget = TOTAL_WORK * run.settings.effort
        self.spent = 0.0
        self.fewest_states = 1  # proved: no solution has fewer
        self.settled = 0  # proved: no solution of this size is better

        floors = [
            int(to_go(guide, *start)) for start in zip(world.starts, world.needs, strict=True)
        ]
        self.fewest_steps = sum(floors)
        self.most_reward = np.inf
        if guide.has_goal and not guide.earns_on_the_way:
            self.most_reward = self.episodes * guide.goal_reward + world.bonus * world.needs.sum()
        capped = (run.prefer == "steps" or run.settings.front) and not len(guide.distance)
        default = _MOST_STATES_FOR_SPEED_ON_TRAILS if capped else _LADDER[-1]
        self.most_states = run.settings.max_states or default
        self._too_far = bool((np.array(floors) > world.limits).any())
        self._stale: Counter[int] = Counter()  # work at each size since its last gain
        self._hardness = 0.0  # the work that it took to find a solution at all

    @property
    def best(self) -> Elite | None:
        leaders = self.elites.leaders()
        if not leaders:
            return None
        return leaders[-1] if self.run.prefer == "steps" else self._smallest(leaders)

    def charge(self, size: int, work: float) -> None:
        self.spent += work
        self._stale[size] += int(work)

    def meet(self, elite: Elite) -> None:
        before = self.best
        if not self.elites.add(elite):
            return
        leads = self.best is elite
        if leads and elite.solved and not (before and before.solved):
            self._hardness = self.spent
        if leads and (
            not before or elite.merit[:2] != before.merit[:2] or elite.size < before.size
        ):
            self._stale.clear()
        elif leads or (elite.solved and self.run.settings.front):
            self._stale[elite.size] = 0

    def open_sizes(self) -> list[int]:
        best = self.best
        if self.spent >= self.budget:
            return []
        if best is None or not best.solved:
            return self._sizes_while_unsolved(best)
        patience = self.patience(best.size)
        fastest = best.steps <= self.fewest_steps and best.merit[1] >= self.most_reward
        speed_first = self.run.prefer == "steps" and not fastest
        wanted: dict[int, float] = {}
        if self.run.settings.front:
            leaders = self.elites.leaders()
            top = leaders[-1].size if leaders[-1].steps <= self.fewest_steps else self.most_states
            sizes = range(self._smallest(leaders).size - 1, top + 1)
            wanted |= {size: self.patience(size) / 2 for size in sizes}
        if speed_first or best.merit[1] < self.most_reward:
            larger = [size for size in self._ladder() if size > best.size][:2]
            wanted |= {size: self.patience(size) / 2 for size in larger}
        if not fastest:
            wanted[best.size] = patience if speed_first else patience / 2
        wanted[best.size - 1] = patience / 6 if speed_first else patience
        return [
            size
            for size, allowed in wanted.items()
            if size >= self.fewest_states and size != self.settled and self._stale[size] < allowed
        ]

    def patience(self, size: int) -> float:
        best, effort = self.best, self.run.settings.effort
        if best is None or not best.solved:
            hopeless = self._too_far or self.fewest_states > self.most_states
            return effort * (2 * LEAST_PATIENCE if hopeless else MOST_PATIENCE)
        haystack = _HAYSTACK * (best.steps / self.episodes) ** 2 * size**5
        wanted = max(haystack, LEAST_PATIENCE, 2 * self._hardness / effort)
        return effort * min(wanted, MOST_PATIENCE)

    def _sizes_while_unsolved(self, best: Elite | None) -> list[int]:
        """Climb the ladder as work goes by without a gain; the lower rungs stay in play."""
        stale, ladder = self._stale.total(), self._ladder()
        if stale >= self.patience(0):
            return []
        rung = min(2 + int(np.log2(1 + stale / _WORK_FOR_A_RUNG)), len(ladder) - 1)
        reach = max(ladder[rung], best.size * 3 // 2 if best else 0)
        return [size for size in ladder if size <= reach][-4:]

    def _ladder(self) -> list[int]:
        rungs = [size for size in _LADDER if self.fewest_states <= size < self.most_states]
        return [*rungs, self.most_states]

    @staticmethod
    def _smallest(leaders: list[Elite]) -> Elite:
        return next(elite for elite in leaders if elite.merit[:2] == leaders[-1].merit[:2])
