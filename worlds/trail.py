"""The rules of a trail: an ant that sees the cell ahead must eat all the food."""

import numpy as np

from mooreforge.worlds.grid_file import Grid
from mooreforge.worlds.world import FAILED, MAX_STEPS, NO_ITEM, Scene, World

ACTIONS = ("nop", "left", "right", "move")
OBSERVATIONS = ("empty", "food")
NOP, LEFT, RIGHT, MOVE = range(4)
# Clockwise, as (row, column) steps.
HEADINGS = {"west": (0, -1), "north": (-1, 0), "east": (0, 1), "south": (1, 0)}


def trail_world(grid: Grid, name: str) -> World:
    """Position `(row * width + column) * 4 + heading`; without wrap, one more for "fell off"."""
    grid.options.refuse(grid.source, "a trail", "moves")
    cells = grid.cells
    height, width = cells.shape
    for row, _ in np.argwhere(cells == b"G")[:1]:
        raise grid.error(row, "a trail has no goal G; for a maze, leave out 'kind: trail'")
    start = grid.start()
    if start is None:
        raise grid.error(None, "the trail has no start S (a maze would need a goal G)")
    food = (cells == b"#").ravel()
    count = int(food.sum())
    if not count:
        raise grid.error(None, "the trail has no food #")

    wraps = grid.options.wrap is not False
    inside = 4 * cells.size
    positions = inside if wraps else inside + 1
    here = np.arange(inside, dtype=np.int32).reshape(height, width, 4)
    padded = np.pad(here, ((1, 1), (1, 1), (0, 0)), "wrap")
    if not wraps:
        padded[[0, -1]] = padded[:, [0, -1]] = inside
    following = np.full((positions, 4), inside, np.int32)
    moves = following[:inside].reshape(height, width, 4, 4)
    moves[..., NOP] = here
    moves[..., LEFT] = np.roll(here, 1, axis=2)
    moves[..., RIGHT] = np.roll(here, -1, axis=2)
    for heading, (down, across) in enumerate(HEADINGS.values()):
        moves[..., heading, MOVE] = padded[1 + down :, 1 + across :, heading][:height, :width]

    takes = np.full(positions, NO_ITEM, np.int32)
    takes[:inside].reshape(-1, 4)[food] = np.arange(count)[:, None]
    end = np.zeros(positions, np.int8)
    end[inside:] = FAILED
    facing = list(HEADINGS).index(grid.options.heading or "east")
    steps = grid.options.steps or min(10 * count + 2 * (height + width), MAX_STEPS)
    return World(
        name,
        ACTIONS,
        OBSERVATIONS,
        starts=np.array([here[(*start, facing)]], np.int32),
        limits=np.array([steps], np.int32),
        needs=np.array([count], np.int32),
        next=following,
        reward=np.zeros((positions, 4)),
        observation=np.zeros(positions, np.int32),
        end=end,
        takes=takes,
        sees=takes[following[:, MOVE]],
        observation_with=np.ones(positions, np.int32),
        items=count,
        bonus=1.0,
        scenes=(Scene(name, "trail", grid.rows, 4),),
    )
