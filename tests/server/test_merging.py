from hypothesis import given
from hypothesis import strategies as st

from kbr.server.merging import merged

lines = st.lists(st.sampled_from(["", "a", "b", "c", "d", "e"]), max_size=8)


@given(lines, lines, lines)
def test_no_new_line_is_lost_and_one_edit_alone_is_itself(base, mine, theirs):
    assert merged(base, mine, base) == merged(base, base, mine) == merged(base, mine, mine) == mine
    assert {*mine, *theirs} - {*base} <= {*merged(base, mine, theirs)} <= {*mine, *theirs}


def test_each_change_stays_in_its_place():
    assert merged(list("abcd"), list("xabd"), list("aBcdy")) == list("xaBdy")
    assert merged(list("abc"), list("axc"), list("ayc")) == list("axyc")
