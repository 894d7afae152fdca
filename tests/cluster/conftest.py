import pytest

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="package")
def workers():
    """Two worker processes on loopback. A nanny restarts one that dies."""
    from kbr.cluster.connection import Cluster

    unprofiled = dask.config.set({"distributed.worker.profile.enabled": False})
    with (
        unprofiled,
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
        ) as local,
    ):
        yield local
        Cluster.at(local.scheduler_address).client.close()


@pytest.fixture
def scheduler(workers, monkeypatch):
    """The address. Small inputs are cut up as large ones would be."""
    monkeypatch.setattr("kbr.cluster.dataset.LEAST_ENTRIES", 1)
    monkeypatch.setattr("kbr.cluster.sources.BLOCK_BYTES", 3000)
    monkeypatch.setattr("kbr.cluster.backend._LEAST_RULES_A_SHARD", 10)
    return workers.scheduler_address
