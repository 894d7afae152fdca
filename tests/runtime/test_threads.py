import threading

import pytest

from kbr.runtime.threads import chunks, run_tasks, stop_signal


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("is_long", [False, True])
def test_results_come_in_order_and_tasks_may_have_tasks(threads, is_long, monkeypatch):
    monkeypatch.setenv("KBR_THREADS", threads)
    stop = stop_signal() if is_long else None
    found = run_tasks(lambda task: sum(run_tasks(abs, [-task, task], "")), range(50), "", stop)
    assert found == list(range(0, 100, 2))


def test_long_tasks_leave_this_thread_free_to_hear_ctrl_c():
    assert threading.current_thread() not in run_tasks(
        lambda _: threading.current_thread(), [1, 2], "", stop_signal()
    )


def test_a_lot_ends_as_soon_as_it_is_large_enough():
    assert list(chunks(["a", "", "bc", "def", "g"], len, 3)) == [["a", "", "bc"], ["def"], ["g"]]
    assert list(chunks([], len, 3)) == []


def test_an_error_drops_the_tasks_that_are_left(monkeypatch):
    monkeypatch.setenv("KBR_THREADS", "1")
    begun = []
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda task: begun.append(task) or 1 / task, [1, 0, 2], "")
    assert begun == [1, 0]
    assert threading.current_thread() not in run_tasks(
        lambda _: threading.current_thread(), [1], "", stop_signal()
    )
