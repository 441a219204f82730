import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mooreforge.evolve.graphs.lines import Turn
from mooreforge.evolve.learning.lives import Lives
from mooreforge.evolve.places.nests import OtherRelease, fingerprint, from_plain, to_plain


def test_a_nest_comes_back_with_its_types():
    table = np.arange(6, dtype=np.uint32).reshape(2, 3).T
    nest = Lives(table, (np.float64(0.1), 0.1, -np.inf, True, None, "array", (), np.zeros((0, 2))))
    back = from_plain(msgspec.msgpack.decode(msgspec.msgpack.encode(to_plain(nest))))
    assert repr(back) == repr(nest)
    assert back.figures.flags.writeable and back.figures.flags.c_contiguous


def test_only_a_nest_can_be_stored():
    with pytest.raises(TypeError, match="cannot hold a list"):
        to_plain((1, [2]))


@pytest.mark.parametrize(
    "plain",
    [["os:system", "true"], ["builtins:list"], ["this:s"], ["array", "|O", [1], bytes(8)], []],
)
def test_stored_data_can_name_nothing_but_tuples_and_numbers(plain):
    with pytest.raises(ValueError):
        from_plain(plain)


def test_a_tuple_with_other_fields_is_refused():
    with pytest.raises(OtherRelease):
        from_plain(to_plain(Lives(1, 2))[:-1])


WORDS = st.sampled_from(
    ["array", "number", "<f8", "|i1", "i4,(", "builtins:tuple", "os:stat_result"]
)


@given(st.recursive(WORDS | st.integers() | st.binary(max_size=8), st.lists))
def test_any_data_is_read_or_refused(plain):
    try:
        nest = from_plain(plain)
    except (ValueError, TypeError):
        return
    assert not isinstance(nest, list)


def test_fingerprints_tell_work_apart_but_not_deadlines():
    long = np.zeros(5000)
    changed = long.copy()
    changed[2500] = 1
    values = [long, changed, long.reshape(2, -1), long.view(np.int64), (1, 23), (12, 3), ((1,), 23)]
    assert len(set(map(fingerprint, values))) == len(values)
    turn = Turn(long, 0.0, (2**70,), 1.0)
    assert fingerprint(turn) == fingerprint(turn._replace(deadline=5.0))
    assert fingerprint(turn) != fingerprint(turn._replace(work=2.0))
