import json
from pathlib import Path

import pytest

from mooreforge import Machine, api
from mooreforge.evolve import deterministic
from mooreforge.evolve.polish import schedule
from mooreforge.evolve.polish.chains import run_chain
from mooreforge.evolve.run import Run
from mooreforge.evolve.settings import Settings
from mooreforge.worlds import grid_world


def figures(result):
    return result.solved, result.score.states, result.score.steps


def test_sos_finishes_santa_fe_with_five_states():
    assert figures(api.learn("santafe", method="sos", seed=3)) == (True, 5, 405)


def test_sos_plus_plus_finds_the_shortest_way():
    result = api.learn("aliased28", method="sos++", population=40, generations=6)
    assert (result.solved, result.score.steps) == (True, 28)


@pytest.mark.parametrize(("world", "best"), [("santafe", (5, 405)), ("aliased28", (4, 28))])
def test_auto_reaches_the_proven_optimum(world, best):
    assert figures(api.learn(world, seed=1)) == (True, *best)


def test_preferring_steps_spends_states_and_writes_the_front(tmp_path):
    result = api.learn("santafe", prefer="steps", max_states=7, front=tmp_path, effort=0.5)
    assert result.score.states == 7
    scores = [api.eval(tmp_path / f"{size}-states.json", "santafe") for size in (5, 6, 7)]
    assert 405 == scores[0].steps > scores[1].steps > scores[2].steps == result.score.steps


@pytest.mark.parametrize(
    "options",
    [{"effort": 0.02}, {"method": "sos++", "population": 3, "generations": 7, "trials": 9}],
)
def test_the_same_seed_gives_the_same_bytes_on_any_number_of_cores(options):
    texts = [
        api.learn("sanmateo", seed=4, jobs=jobs, **options).machine.to_json() for jobs in (1, 3)
    ]
    assert texts[0] == texts[1]


def test_a_hierarchy_is_kept_and_its_flat_machine_scored():
    result = api.learn(
        "santafe",
        macros=["scan = right right right right until food"],
        population=40,
        trials=60,
        generations=4,
    )
    assert result.solved
    assert result.top_level_states < result.score.states == len(result.machine.states)
    assert list(result.machine.notes["hierarchy"]["macros"]) == ["scan"]
    assert api.eval(result.machine, "santafe").steps == result.score.steps


def test_sos_plus_ends_with_a_polish_of_the_top_level():
    options = {"method": "sos+", "population": 10, "trials": 20, "generations": 1, "effort": 0.05}
    plain, polished = (api.learn("santafe", polish=polish, **options) for polish in (False, True))
    assert polished.solved
    assert not plain.solved or polished.top_level_states < plain.top_level_states
    assert polished.top_level_states == len(
        polished.machine.notes["hierarchy"]["machine"]["states"]
    )


def test_a_family_is_reported_on_unseen_members(cli):
    result = cli("learn", "family:gaps", "--test", "20", "--effort", "0.2", "--json")
    assert result.json["episodes"] == 2 * 8
    assert result.json["unseen"] == {"worlds": 20, "solved": 20, "fraction": 1.0}


def test_unsolved_saves_its_best_and_exits_1(cli):
    result = cli("learn", "santafe", "--max-states", "3", "--effort", "0.1", "--json")
    assert (result.status, result.json["solved"]) == (1, False)
    assert api.eval("machine.json", "santafe").reward == result.json["reward"] > 0


def test_the_default_name_never_overwrites(cli):
    Path("machine.json").write_text("mine")
    assert "wrote machine-2.json" in cli("learn", "aliased28", "--effort", "0.1").out
    assert Path("machine.json").read_text() == "mine"


@pytest.mark.parametrize("method", ["auto", "sos"])
def test_ctrl_c_saves_the_best_so_far(tmp_path, method):
    def press(progress):
        if progress.best:
            raise KeyboardInterrupt

    result = api.learn("losaltos", method=method, output=tmp_path / "m.json", on_progress=press)
    assert result.interrupted
    assert Machine.load(tmp_path / "m.json") == result.machine


def test_a_tiny_time_limit_still_gives_a_machine():
    assert api.learn("losaltos", time=1e-6).solved is False


def test_flags_take_precedence_over_the_settings_file(cli):
    Path("s.toml").write_text('method = "SOS"\nSeed = 5\ngenerations = 1\nmax-states = 6\n')
    cli("learn", "santafe", "--settings", "s.toml", "--seed", "6")
    settings = json.loads(Path("machine.json").read_text())["provenance"]["settings"]
    assert settings == {"method": "sos", "seed": 6, "generations": 1, "max_states": 6}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("santafee", "did you mean 'santafe'"),
        ("missing.txt", "missing.txt: cannot read"),
        ("", "at least one world"),
        ("santafe aliased28", "one machine cannot serve both"),
        ("santafe --method sso", "did you mean 'sos'"),
        ("santafe --mutation 2", "mutation cannot be 2.0"),
        ("santafe --alpha nan", "alpha cannot be nan"),
        ("santafe --max-states 0", "max_states cannot be 0"),
        ("santafe --seed -1", "seed cannot be -1"),
        ("santafe --jobs 0", "jobs cannot be 0"),
        ("santafe --population 3000000", "at most 2,000,000"),
        ("aliased28 --method sos+", "give your own with --macro"),
        ("family:knight", "did you mean 'knights'"),
        ("own.txt -o own.txt", "also an input"),
        ("santafe --settings own.txt", "own.txt: it is not valid TOML"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, arguments, cause):
    Path("own.txt").write_text("S##")
    result = cli("learn", *arguments.split())
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_reproduce_sets_our_result_beside_the_papers(cli):
    result = cli("reproduce", "santafe", "--seeds", "2", "--quick", "--json")
    (experiment,) = result.json["experiments"]
    assert "5 states" in experiment["paper"]
    assert [run["matches_paper"] for run in experiment["runs"]] == [True, True]


def test_a_long_trail_has_its_small_sizes_proved_not_polished(monkeypatch):
    monkeypatch.setattr(deterministic, "PROOF_WORK", 1e3)
    monkeypatch.setattr(deterministic, "_PROOF_RUNS", 0)
    stages = []
    result = api.learn("santafe", on_progress=lambda progress: stages.append(progress.stage))
    assert figures(result) == (True, 5, 405)
    last_proof = max(n for n, stage in enumerate(stages) if stage == "all machines of 4 states")
    assert any(stage.startswith("polish") for stage in stages[:last_proof])
    assert min(int(stage.split()[2]) for stage in stages[last_proof + 1 :]) == 5


def test_runs_longer_than_a_chain_are_charged_in_full(monkeypatch):
    done = []

    def counted(*arguments):
        records = run_chain(*arguments)
        done.append(int(records.work[0]))
        return records

    monkeypatch.setattr(deterministic, "run_chain", counted)
    corridor = grid_world("." * 1500 + "G", "corridor")
    reports = []
    run = Run(corridor, Settings(effort=0.002), on_progress=reports.append)
    deterministic.search(corridor, run, ["polish"])
    assert max(done) > 1_000_000
    assert sum(done) < 0.002 * schedule.TOTAL_WORK + 12 * max(done)
    assert reports[-1].done == sum(done)


def test_more_starts_than_the_search_could_play_once_are_refused(cli):
    Path("corridor.txt").write_text("." * 200_000 + "G")
    result = cli("learn", "corridor.txt")
    assert result.status == 2
    assert "200,000 starts add up to 20,000,100,000 steps" in result.err
