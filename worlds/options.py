"""Options of a world, given in its file's header or by the caller."""

from typing import Annotated, Literal

import msgspec

from mooreforge.errors import InputError
from mooreforge.worlds.sensors import Thresholds
from mooreforge.worlds.world import MAX_STEPS


class WorldOptions(msgspec.Struct, frozen=True):
    """None leaves the choice to the file, and then to the default."""

    steps: Annotated[int, msgspec.Meta(ge=1, le=MAX_STEPS)] | None = None
    kind: Literal["trail", "maze"] | None = None
    heading: Literal["west", "north", "east", "south"] | None = None
    wrap: bool | None = None
    moves: Literal[4, 8] | None = None
    thresholds: Thresholds | None = None

    def given(self) -> dict[str, object]:
        return {k: v for k, v in msgspec.structs.asdict(self).items() if v is not None}

    def refuse(self, source: str, kind: str, *names: str) -> None:
        """Refuse any of these that was given, since it has no meaning in this kind of world."""
        for name in names:
            if name in self.given():
                raise InputError.at(source, None, f"the option {name!r} does not apply to {kind}")
