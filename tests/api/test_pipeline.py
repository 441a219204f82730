from pathlib import Path

import pytest

from mooreforge import CheckFailed, Machine, api
from mooreforge.api import hardware, pipeline

MAZE = "#######\n#S..#G#\n#.#.#.#\n#.#...#\n#######\n"


def test_from_a_users_maze_to_a_bitstream(cli):
    Path("my maze.txt").write_text(MAZE)
    result = cli("run", "my maze.txt", "--board", "icestick", "--json")
    assert result.status == 0
    expected = {"solved": True, "steps": 8, "proved": True, "matched": True, "wiring": "world"}
    assert expected.items() <= result.json.items()
    folder = Path("out/my_maze")
    assert sorted(path.name for path in folder.iterdir()) == sorted(pipeline.OUTPUTS)
    assert Path(result.json["bitstream"]) == folder / "controller.bin"
    assert b"\x7e\xaa\x99\x7e" in (folder / "controller.bin").read_bytes()
    assert api.sim(folder / "machine.json", "my maze.txt", verilog=folder / "controller.v").matched


def test_a_failed_run_keeps_the_earlier_outputs_and_the_new_machine(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise CheckFailed("timing missed")

    monkeypatch.setattr(hardware, "build", fail)
    for name in pipeline.OUTPUTS:
        (tmp_path / name).write_text("earlier")
    with pytest.raises(CheckFailed):
        api.run("aliased28", output=tmp_path, prove=False)
    assert {(tmp_path / name).read_text() for name in pipeline.OUTPUTS} == {"earlier"}
    assert len(Machine.load(tmp_path / "unfinished.json").states) == 4


def test_an_unknown_board_is_refused_before_learning(cli):
    result = cli("run", "losaltos", "--board", "icebraker")
    assert (result.status, list(Path().iterdir())) == (2, [])
    assert "did you mean 'icebreaker'" in result.err


@pytest.mark.parametrize("name", ["machine.json", "unfinished.json"])
@pytest.mark.parametrize("in_settings", [False, True])
def test_a_macroactions_file_is_not_overwritten(cli, name, in_settings):
    ant = api.learn("santafe", output=Path("kept", name)).path.read_bytes()
    macro = f"x = kept/{name} exit 0"
    Path("search.toml").write_text(f"macros = [{macro!r}]")
    given = ("--settings", "search.toml") if in_settings else ("--macro", macro)
    result = cli("run", "santafe", "-o", "kept", *given)
    assert (result.status, Path("kept", name).read_bytes()) == (2, ant)
    assert "also an input" in result.err
