"""The rules of a maze: an agent that senses the walls beside it must reach the goal."""

from dataclasses import replace

import numpy as np

from mooreforge.worlds.grid_file import Grid
from mooreforge.worlds.trail import HEADINGS
from mooreforge.worlds.world import GOAL, MAX_STEPS, Ints, Scene, World

GOAL_REWARD = 10.0
WALL_REWARD = -1.0
DIAGONALS = {"northwest": (-1, -1), "northeast": (-1, 1), "southeast": (1, 1), "southwest": (1, -1)}
_INITIALS = ("w", "n", "e", "s", "nw", "ne", "se", "sw")


def maze_world(grid: Grid, name: str) -> World:
    """Position `row * width + column`. Bit `a` of the observation says that move `a` is walled."""
    grid.options.refuse(grid.source, "a maze", "heading")
    cells = grid.cells
    height, width = cells.shape
    moves = HEADINGS | DIAGONALS if grid.options.moves == 8 else HEADINGS
    goal, wall = (cells == b"G").ravel(), (cells == b"#").ravel()
    if not goal.any():
        raise grid.error(None, "the maze has no goal G")
    free = np.flatnonzero(~wall & ~goal)
    if not len(free):
        raise grid.error(None, "the maze has no free cell to start from")

    here = np.arange(cells.size, dtype=np.int32)
    beyond = np.where(wall, -1, here).reshape(height, width)
    beyond = (
        np.pad(beyond, 1, "wrap") if grid.options.wrap else np.pad(beyond, 1, constant_values=-1)
    )
    targets = np.stack(
        [
            beyond[1 + down :, 1 + across :][:height, :width].ravel()
            for down, across in moves.values()
        ],
        axis=1,
    )
    blocked = targets < 0
    following = np.where(blocked, here[:, None], targets)
    reward = np.where(blocked, WALL_REWARD, goal[following] * GOAL_REWARD)

    start = grid.start()
    starts = free if start is None else np.array([start[0] * width + start[1]])
    for position in starts[~_reaches(following, goal.nonzero()[0].tolist())[starts]][:1]:
        row, column = divmod(int(position), width)
        hint = "" if len(moves) == 8 else " (for diagonal moves add the line 'moves: 8')"
        raise grid.error(row, f"the goal cannot be reached from column {column + 1}{hint}")

    world = World.without_items(
        name,
        tuple(moves),
        [_view_name(code) for code in range(2 ** len(moves))],
        starts=starts.astype(np.int32),
        steps=grid.options.steps or min(10 * (len(free) + 1), MAX_STEPS),
        next=following,
        reward=reward,
        observation=np.packbits(blocked, axis=1, bitorder="little")[:, 0].astype(np.int32),
        end=(goal * GOAL).astype(np.int8),
    )
    return replace(world, prefer="steps", scenes=(Scene(name, "maze", grid.rows, 1),) * len(starts))


def _view_name(code: int) -> str:
    walls = [initial for bit, initial in enumerate(_INITIALS) if code >> bit & 1]
    return "_".join(["wall", *walls]) if walls else "open"


def _reaches(following: Ints, goals: list[int]) -> np.ndarray:
    """Which cells lead to a goal. Moves are reversible, so flood out from the goals."""
    reached = bytearray(len(following))
    frontier = list(goals)
    while frontier:
        neighbours, frontier = following[frontier].ravel().tolist(), []
        for position in neighbours:
            if not reached[position]:
                reached[position] = True
                frontier.append(position)
    return np.frombuffer(reached, bool)
