import shutil

import pytest

from kbr.options.mining import MineOptions
from kbr.options.run import RunOptions
from kbr.run import Run
from kbr.server.app import WorkbenchServer
from kbr.server.workbench import Workbench


@pytest.fixture
def known(examples, tmp_path):
    """A copy of the gym's knowledge."""
    return shutil.copy(examples / "members.kbr", tmp_path / "gym.kbr")


@pytest.fixture
def serve(examples, known):
    """Start a workbench on a free port of the loopback address."""
    running = []

    def started(source=examples / "members.csv", path=known, others=(), **mining):
        run = Run(source, options=RunOptions.of(MineOptions(**{"max_length": 3} | mining)))
        server = WorkbenchServer(Workbench(run, str(path), list(map(str, others))))
        running.append(server)
        server.start()
        return server

    yield started
    for server in running:
        server.stop()
