"""Work that outlasts its estimate uncompiled is stopped, and done again compiled."""

from unittest.mock import Mock

import pytest

import kbr
from kbr.runtime import patience
from kbr.runtime.kernels import Kernel

SEQUENCES = [list("abcabcab"), list("cbacbacb"), list("aabbccaa")]
ROWS = [list(row) for row in ["abc", "abc", "abcd", "abd", "de", "bd"]]


def pruned(source, knowledge=None, **options):
    return kbr.prune(source, knowledge and kbr.parse_knowledge(knowledge), **options).kept


JOBS = {
    "sequences": lambda: kbr.mine_sequences(SEQUENCES, min_count=2),
    "sequences with a gap": lambda: kbr.mine_sequences(SEQUENCES, min_count=2, max_gap=0),
    "definition 4": lambda: pruned(ROWS, "[a] -> [d]\n[d] -> [c]", criterion="definition4", trust=True),
    "dominance": lambda: pruned(ROWS, reduce="representative"),
    "links across gaps": lambda: pruned(ROWS, reduce="representative", basis="minmax"),
    "transitivity": lambda: pruned([list("abc"), list("abc"), ["d"]], reduce="transitive"),
}


def slow_kernel(patience):
    return Mock(repays=lambda steps: False, patience=patience)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_what_was_stopped_leaves_no_trace_in_the_result(job, monkeypatch):
    monkeypatch.setattr(Kernel, "forced", False)
    expected = list(map(str, job()))
    monkeypatch.setattr(patience, "Timer", timer := Mock(side_effect=lambda _, give_up: Mock(start=give_up)))
    assert list(map(str, job())) == expected != []
    assert timer.called


def test_work_that_never_ends_uncompiled_is_given_up():
    kernel = slow_kernel(patience=1)

    def attempt(function, stop):
        while function is kernel.uncompiled and not stop[0]:
            pass
        return function, bool(stop[0])

    assert patience.patiently(kernel, 0, attempt) == (kernel.compiled, False)


def test_time_beyond_the_estimate_counts_against_later_calls(monkeypatch):
    kernel = slow_kernel(patience=10**12)
    monkeypatch.setattr(patience, "perf_counter", iter([0, 5]).__next__)
    assert patience.patiently(kernel, 10**6, lambda function, stop: function) is kernel.uncompiled
    kernel.charge.assert_called_once_with(12 * 10**6)
