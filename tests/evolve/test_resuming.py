import json
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import msgspec
import pytest

from mooreforge import api
from mooreforge.errors import InputError
from mooreforge.evolve.learning import lives
from mooreforge.evolve.places import checkpoints
from mooreforge.evolve.places.checkpoints import Checkpoint, checkpoint
from mooreforge.evolve.places.resuming import ResumingWorkers
from mooreforge.evolve.places.workers import Workers
from tests.evolve.runs import EXAMPLES, RUNS, SOS

LEARN = RUNS["islands"]


@pytest.fixture
def eager(monkeypatch):
    """Each result is a segment."""
    record = Checkpoint.record
    monkeypatch.setattr(
        Checkpoint,
        "record",
        lambda self, *entry: (record(self, *entry), self.folder and self.save()),
    )


@pytest.fixture
def work(monkeypatch):
    """The items that workers were given."""
    given, real = [], Workers.map

    def counting(self, function, items, *shared):
        return real(self, function, (given.append(item) or item for item in items), *shared)

    monkeypatch.setattr(Workers, "map", counting)
    return given


def amount(items):
    return sum(len(item.size) if isinstance(item, lives.Brood) else 1 for item in items)


def segments(folder):
    return sorted(Path(folder).glob("checkpoint-*.bin"))


@pytest.mark.parametrize("name", RUNS)
def test_a_run_does_only_the_work_that_its_checkpoint_lacks(name, tmp_path, eager, work):
    run = RUNS[name]
    expected = run(jobs=2)
    assert run(jobs=2, resume=tmp_path) == expected
    done = work[len(work) // 2 :]
    whole, total = len(done), amount(done)
    assert len(segments(tmp_path)) == whole > 2
    for kept in whole, whole // 2:
        for segment in segments(tmp_path)[kept:]:
            segment.unlink()
        work.clear()
        assert run(jobs=1, resume=tmp_path) == expected
        assert amount(work) == total - amount(done[:kept])


def test_lives_resume_in_pieces_of_another_size(tmp_path, eager, work, monkeypatch):
    with monkeypatch.context() as single:
        single.setattr(lives, "PIECE_UPDATES", 1)
        expected = LEARN(population=100, generations=2, resume=tmp_path)
    total = amount(work)
    for segment in segments(tmp_path)[37:]:
        segment.unlink()
    work.clear()
    assert LEARN(population=100, generations=2, resume=tmp_path) == expected
    assert amount(work) == total - 37 > len(work)


def test_results_in_another_releases_form_are_made_again_and_the_rest_kept(tmp_path, work):
    run = RUNS["macroactions"]
    expected = run(resume=tmp_path)
    chains = [item for item in work if not isinstance(item, lives.Brood)]
    assert 0 < len(chains) < len(work)
    for segment in segments(tmp_path):
        entries = msgspec.msgpack.decode(zlib.decompress(segment.read_bytes()))
        for _, plain in entries:
            if plain[0].endswith(":Records"):
                plain.pop()
        segment.write_bytes(zlib.compress(msgspec.msgpack.encode(entries)))
    for left in len(chains), 0:
        work.clear()
        assert run(resume=tmp_path) == expected
        assert len(work) == left


def test_lives_in_a_black_box_are_not_lived_again(tmp_path, monkeypatch):
    pytest.importorskip("gymnasium")
    small = {"method": "sos", "population": 4, "generations": 2, "trials": 10, "steps": 20}
    small["thresholds"] = "spin=3:0"
    expected = api.learn("gym:CartPole-v1", **small).machine
    assert api.learn("gym:CartPole-v1", resume=tmp_path, **small).machine == expected
    monkeypatch.delattr(lives, "live_brood")
    assert api.learn("gym:CartPole-v1", resume=tmp_path, **small).machine == expected
    with pytest.raises(InputError, match="the world's fingerprint was"):
        api.learn("gym:CartPole-v1", resume=tmp_path, **small | {"thresholds": "spin=3:0.1"})


def test_after_kill_9_the_same_file_is_written(cli, tmp_path):
    command = ["learn", "losaltos", "--method", "sos", "--generations", "6", "--trials", "50"]
    cli(*command, "-o", "unbroken.json")
    command += ["-o", "resumed.json", "--resume", "held"]
    # However fast this computer is, the run is still going when a segment appears.
    script = (
        "import sys, time; from mooreforge.cli.main import main;"
        "from mooreforge.evolve.run import Run;"
        "Run.report = lambda *_: time.sleep(0.05); main(sys.argv[1:])"
    )
    for jobs in "12":
        before = len(segments("held"))
        with subprocess.Popen([sys.executable, "-c", script, *command, "--jobs", jobs]) as process:
            while len(segments("held")) == before and process.poll() is None:
                time.sleep(0.01)
            process.kill()
        assert process.returncode == -9 and not Path("resumed.json").exists()
    assert "resuming from held" in cli(*command).err
    assert Path("resumed.json").read_bytes() == Path("unbroken.json").read_bytes()


def interrupt_at(stage):
    def listen(progress):
        if progress.stage == stage:
            raise KeyboardInterrupt

    return listen


def test_a_run_ended_by_ctrl_c_or_time_can_go_on(tmp_path):
    assert api.learn("santafe", **SOS, resume=tmp_path, time=1e-6).machine.to_json() != LEARN()
    stopped = api.learn("santafe", **SOS, resume=tmp_path, on_progress=interrupt_at("generation 2"))
    assert stopped.interrupted and len(segments(tmp_path)) >= 2
    assert LEARN(resume=tmp_path) == LEARN()


class Hurried(NamedTuple):
    deadline: float


def test_work_that_a_deadline_cut_short_is_not_kept(tmp_path):
    items = [Hurried(time.time() + 1e6), Hurried(0.0), Hurried(time.time() + 1e6)]
    with checkpoint(tmp_path, dict) as held:
        assert list(ResumingWorkers(Workers(1), held).map(len, items)) == [1, 1, 1]
    with checkpoint(tmp_path, dict) as held:
        assert len(list(iter(held.recall, None))) == 1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 3}, "seed was 0, and is now 3"),
        ({"mutation": 0.1}, "mutation was not set, and is now 0.1"),
        ({"islands": (5, 9)}, r"islands was \[5, 8\], and is now \[5, 9\]"),
        ({"steps": 400}, "steps was 500, and is now 400"),
    ],
)
def test_other_settings_are_refused_by_name(tmp_path, change, named):
    LEARN(resume=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    with pytest.raises(InputError, match=named):
        LEARN(resume=tmp_path, **change)
    assert before == {path: path.read_bytes() for path in tmp_path.glob("*.*")}


def test_a_world_may_move_but_not_change(cli):
    Path("a.txt").write_text("S#.#\n...#\n")
    assert cli("learn", "a.txt", "--resume", "held").status == 0
    Path("a.txt").rename("b.txt")
    assert cli("learn", "b.txt", "--resume", "held").status == 0
    Path("b.txt").write_text("S#.#\n..#.\n")
    refused = cli("learn", "b.txt", "--resume", "held")
    assert refused.status == 2 and "the world's fingerprint was" in refused.err
    assert (
        'command was "learn", and is now "prove". ' in cli("prove", "b.txt", "--resume", "held").err
    )


def test_an_edited_agent_world_is_refused(cli):
    file = Path(shutil.copy(EXAMPLES / "beacon.py", "."))
    command = "plan", "beacon.py:Beacon", "--episodes", 1, "--effort", 0.1, "--resume", "held"
    assert cli(*command).status == 0
    file.write_text(file.read_text().replace("0.002", "0.02"))
    assert "the fingerprint of its code was" in cli(*command).err


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes()[:-2] + b"xx"),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(zlib.compress(b"\x91" * 100_000)),
        Path.unlink,
    ],
)
def test_the_work_of_a_damaged_segment_is_done_again(tmp_path, eager, damage, work):
    expected = LEARN(resume=tmp_path)
    damage(segments(tmp_path)[3])
    assert LEARN(resume=tmp_path) == expected
    work.clear()
    assert LEARN(resume=tmp_path) == expected and not work


def test_results_of_other_work_are_refused(tmp_path, eager):
    LEARN(resume=tmp_path)
    first, second, *_ = segments(tmp_path)
    second.write_bytes(first.read_bytes())
    with pytest.raises(InputError, match="has left the path"):
        LEARN(resume=tmp_path)


def test_a_header_of_another_format_or_none_is_refused(tmp_path):
    LEARN(resume=tmp_path)
    header = tmp_path / checkpoints.HEADER
    for text, cause in [
        (json.dumps({"format": "mooreforge-checkpoint/2"}), 'format was "mooreforge-checkpoint/2"'),
        ("[", "it is no checkpoint"),
    ]:
        header.write_text(text)
        with pytest.raises(InputError, match=cause):
            LEARN(resume=tmp_path)
    header.unlink()
    with pytest.raises(InputError, match=r"checkpoint\.json: cannot read it"):
        LEARN(resume=tmp_path)


def test_a_folder_in_use_or_a_file_is_refused(tmp_path):
    with checkpoint(tmp_path, dict), pytest.raises(InputError, match="another run is using"):
        LEARN(resume=tmp_path)
    with pytest.raises(InputError, match="cannot keep a checkpoint folder there"):
        LEARN(resume=tmp_path / checkpoints.HEADER)
    with pytest.raises(InputError, match="resume is the path of a folder"):
        LEARN(resume=True)


def test_a_full_checkpoint_ends_but_the_run_goes_on(tmp_path, eager, monkeypatch, caplog):
    monkeypatch.setattr(checkpoints, "MAX_BYTES", 1000)
    with caplog.at_level("INFO", "mooreforge"):
        assert LEARN(resume=tmp_path) == LEARN(resume=tmp_path) == LEARN()
    assert 1000 < sum(path.stat().st_size for path in segments(tmp_path)) < 2000
    assert caplog.text.count("the checkpoint ends here") == 2


def test_a_long_run_keeps_a_checkpoint_unasked_until_it_is_done(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MOOREFORGE_CACHE", str(tmp_path))
    expected = LEARN()
    assert not list(tmp_path.glob("checkpoints/*"))
    monkeypatch.setattr(checkpoints, "LONG_RUN_SECONDS", 0)
    with caplog.at_level("INFO", "mooreforge"):
        api.learn("santafe", **SOS, on_progress=interrupt_at("generation 2"))
    (folder,) = tmp_path.glob("checkpoints/*")
    assert f"--resume {folder}" in caplog.text and segments(folder)
    assert LEARN(resume=folder) == LEARN() == expected
    assert list(tmp_path.glob("checkpoints/*")) == [folder]
    monkeypatch.setenv("MOOREFORGE_CACHE", str(folder / checkpoints.HEADER))  # cannot be written
    assert LEARN() == expected
