"""Playing a frozen machine in a world. Every reported figure comes from here."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from mooreforge.errors import InputError
from mooreforge.machine import Machine
from mooreforge.worlds.outcome import outcome
from mooreforge.worlds.world import GOAL, AnyWorld, BlackBox, Episode, World

SURE_ENOUGH = 0.99  # with chance, the probability of the goal that counts as solved
# Short episodes are cheap, so more of them are played: until this many steps, within these bounds.
SAMPLED_STEPS, SAMPLED_EPISODES = 100_000, (100, 20_000)
TRAINING_SEED = 2**31  # seeds of scored episodes lie below it, those of training from it up


class Step(NamedTuple):
    """The machine read `observation`, entered `state`, did `action`, and arrived at `position`."""

    observation: int
    state: int
    action: int
    reward: float
    position: int | None
    taken: int


class Score(msgspec.Struct, frozen=True, omit_defaults=True):
    """`reward` and `steps` are sums over the starts, or with chance the means of one episode."""

    solved: bool | None
    reward: float
    steps: float
    states: int
    step_limit: int | None  # None where the value counts every step
    episodes: int | None = None  # None where nothing was played, since the figures are exact
    solved_episodes: int | None = None
    value: float | None = None  # the exact expected reward, discounted where the world says so
    cost: float | None = None  # minus the value, for a model that is written in costs
    success: float | None = None  # the probability of reaching the goal
    interval: tuple[float, float] | None = None  # 95% confidence, for a sampled reward
    target: float | None = None  # the reward that counts as solved

    def __str__(self) -> str:
        verdict = {True: "solved", False: "not solved", None: "no goal"}[self.solved]
        if (self.episodes or 0) > 1 and self.solved_episodes is not None:
            verdict += f" ({self.solved_episodes} of {self.episodes} episodes)"
        elif self.success is not None:
            verdict += f" (goal reached with probability {self.success:.4f})"
        if self.target is not None:
            verdict += f" (target {self.target:g})"
        earned = f"reward {self.reward:g}" if self.value is None else f"value {self.value:.7g}"
        if self.cost is not None:
            earned += f" (cost {self.cost:.7g})"
        if self.interval is not None:
            low, high = self.interval
            earned += f" (95%: {low:.5g} to {high:.5g}, {self.episodes} episodes)"
        steps = "" if self.step_limit is None else f", {round(self.steps, 1):.10g} steps"
        return f"{verdict}: {earned}, {self.states} state{'s' * (self.states > 1)}{steps}"


def check_fit(machine: Machine, world: AnyWorld) -> None:
    """Refuse a machine made for other codes. Names may differ, but not change places."""
    for part in "actions", "observations":
        ours, theirs = getattr(machine, part), getattr(world, part)
        if len(ours) != len(theirs):
            raise InputError(
                f"the machine has {len(ours)} {part}, but {world.name} has {len(theirs)}"
            )
        codes = {name: code for code, name in enumerate(theirs)}
        for code, name in enumerate(ours):
            if name != theirs[code] and name in codes:
                raise InputError(
                    f"{name!r} is number {code} of the machine's {part}, "
                    f"but number {codes[name]} in {world.name}"
                )


def play(machine: Machine, episode: Episode) -> Iterator[Step]:
    """Step the machine through the episode until that is done."""
    states, current = machine.states, machine.start
    while not episode.done:
        observation = episode.observation
        current = states[current].next[observation]
        action = states[current].action
        reward = episode.step(action)
        yield Step(observation, current, action, reward, episode.position, episode.taken)


def replay(machine: Machine, world: AnyWorld, episodes: int | None = None, seed: int = 0) -> Score:
    """Score the machine: from every start, exactly where there is chance, or else by sampling.

    A black box plays `episodes` episodes, seeded from `seed` up. Training never uses those seeds.
    """
    check_fit(machine, world)
    if isinstance(world, BlackBox):
        return _sampled(machine, world, episodes, seed)
    return _from_every_start(machine, world) if world.chance is None else _exact(machine, world)


def _from_every_start(machine: Machine, world: World) -> Score:
    total = outcome(machine, world)
    reward, solved = total.reward, total.solved
    return Score(
        solved=solved == len(world.starts) if world.has_goal else None,
        reward=int(reward) if reward.is_integer() else reward,
        steps=total.steps,
        states=len(machine.states),
        step_limit=world.steps,
        episodes=len(world.starts),
        solved_episodes=solved if world.has_goal else None,
    )


def _exact(machine: Machine, world: World) -> Score:
    from mooreforge.worlds.expectation import expectation  # SciPy is slow to import

    chance = world.chance
    assert chance is not None
    value, steps, success = expectation(machine, world)
    return Score(
        solved=_verdict(value, chance.target, success if world.has_goal else None),
        reward=value,
        steps=steps,
        states=len(machine.states),
        step_limit=None if chance.endless else world.steps,
        value=value,
        cost=-value if chance.costs else None,
        success=success if world.has_goal else None,
        target=chance.target,
    )


def _sampled(machine: Machine, world: BlackBox, episodes: int | None, seed: int) -> Score:
    rewards: list[float] = []
    steps = solved = 0
    least, most = (episodes, episodes) if episodes else SAMPLED_EPISODES
    while len(rewards) < least or (len(rewards) < most and steps < SAMPLED_STEPS):
        episode = world.episode(seed + len(rewards))
        rewards.append(sum(step.reward for step in play(machine, episode)))
        steps += episode.steps
        solved += episode.end == GOAL
    count, mean = len(rewards), statistics.fmean(rewards)
    success = solved / count if world.has_goal else None
    return Score(
        solved=_verdict(mean, world.target, success),
        reward=mean,
        steps=steps / count,
        states=len(machine.states),
        step_limit=world.steps,
        episodes=count,
        solved_episodes=solved if world.has_goal else None,
        success=success,
        interval=interval(rewards),
        target=world.target,
    )


def interval(samples: list[float]) -> tuple[float, float] | None:
    """Student's 95% confidence interval of the mean."""
    from scipy.special import stdtrit

    if len(samples) < 2:
        return None
    count, mean = len(samples), statistics.fmean(samples)
    margin = float(stdtrit(count - 1, 0.975)) * statistics.stdev(samples) / count**0.5
    return mean - margin, mean + margin


def _verdict(reward: float, target: float | None, success: float | None) -> bool | None:
    if target is not None:
        return reward >= target
    return None if success is None else success >= SURE_ENOUGH
