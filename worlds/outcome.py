"""All that a machine does in a world without chance, without playing any stretch again and again.

A lost machine would otherwise circle until the step limit, once for each start.
"""

from dataclasses import dataclass, field

from mooreforge.machine import Machine
from mooreforge.worlds.world import GOAL, NO_ITEM, RUNNING, Episode, World

Transition = tuple[int, int]  # state, observation
Point = tuple[int | None, int]  # position, state
# From points of episodes that ended: the steps and the reward that were still to come, and the end.
Endings = dict[Point, tuple[int, float, int]]

_SPACING = 16  # steps between the points that are kept


@dataclass
class Outcome:
    """Summed over the starts."""

    reward: float = 0.0
    steps: int = 0
    solved: int = 0
    transitions: set[Transition] = field(default_factory=set)  # those taken


def outcome(machine: Machine, world: World) -> Outcome:
    total = Outcome()
    # With consumables, what follows a point depends on the way there.
    endings: Endings | None = {} if len(world.starts) > 1 and not world.items else None
    for index in range(len(world.starts)):
        episode = world.episode(index)
        total.reward += _finish(machine, episode, total.transitions, endings)
        total.steps += episode.steps
        total.solved += episode.end == GOAL
    return total


def _finish(
    machine: Machine, episode: Episode, transitions: set[Transition], endings: Endings | None
) -> float:
    """Bring the episode's `steps` and `end` to their last values, and return its reward."""
    states, state, reward = machine.states, machine.start, 0.0
    passed: list[tuple[Point, int, float]] = []
    mark, mark_steps, mark_reward, wait = None, 0, 0.0, 1  # Brent's search for a cycle
    while not episode.done:
        point, steps = (episode.position, state), episode.steps
        if endings is not None:
            ending = endings.get(point)
            if ending and steps + ending[0] <= episode.limit:
                episode.steps += ending[0]
                reward, episode.end = reward + ending[1], ending[2]
                break
            if steps % _SPACING == 0:
                passed.append((point, steps, reward))
        if point == mark:
            laps = (episode.limit - steps - 1) // (steps - mark_steps)
            episode.steps += laps * (steps - mark_steps)
            reward += laps * (reward - mark_reward)
            mark, wait = None, episode.limit
        elif steps >= mark_steps + wait:
            mark, mark_steps, mark_reward, wait = point, steps, reward, 2 * wait

        transitions.add((state, episode.observation))
        state = states[state].next[episode.observation]
        reward += episode.step(states[state].action)
        if episode.taken != NO_ITEM:
            mark, mark_steps, wait = None, episode.steps, 1
    if endings is not None and episode.end != RUNNING:
        for point, steps, earned in passed:
            endings[point] = episode.steps - steps, reward - earned, episode.end
    return reward
