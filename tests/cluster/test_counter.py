import pandas as pd
import pytest

import kbr


@pytest.mark.parametrize(("name", "target"), [("members", "left=yes"), ("baskets", None)])
def test_a_cluster_discovers_what_one_machine_does(scheduler, examples, monkeypatch, name, target):
    monkeypatch.setattr("kbr.cluster.sources.BLOCK_BYTES", 40_000 if name == "baskets" else 100_000)
    arguments = examples / f"{name}.csv", examples / f"{name}.kbr"
    here, there = (
        kbr.discover(*arguments, target=target, scheduler=address) for address in (None, scheduler)
    )
    assert len(there.run.data.partitions) > 1
    assert there.combined == here.combined
    pd.testing.assert_frame_equal(there.to_frame("all"), here.to_frame("all"), check_exact=True)
