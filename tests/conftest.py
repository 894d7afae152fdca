import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

import kbr
from kbr.cli.app import build_app, shielded
from kbr.runtime.kernels import Kernel

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "quick", max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=5_000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which the repository does not hold."""
    folder = Path(os.environ.get("KBR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets: set KBR_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(params=[False, True], ids=["python", "compiled"])
def both_modes(request, monkeypatch):
    """Run a test with every kernel uncompiled, then with every kernel compiled."""
    monkeypatch.setattr(Kernel, "forced", request.param)


@pytest.fixture
def run_kbr(tmp_path, monkeypatch):
    """Run a command in this process, in an empty folder. The result has exit_code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    app = build_app()
    return lambda *arguments, **options: CliRunner().invoke(app, shielded(map(str, arguments)), **options)


@pytest.fixture(scope="session")
def loans(examples):
    return examples / "loans.csv"


@pytest.fixture(scope="session")
def loan_knowledge(examples):
    return kbr.read_knowledge(examples / "loans.kbr")


@pytest.fixture(scope="session")
def started_browsers():
    """A browser is slow to start, so each serves all the tests."""
    browsers = {}
    yield browsers
    for browser in browsers.values():
        browser.driver.quit()


@pytest.fixture
def browser(request, started_browsers, tmp_path_factory):
    """Chromium, unless the test is parametrised with `in_both`."""
    from tests.browsers import Browser

    name = getattr(request, "param", "chromium")
    if name not in started_browsers:
        started_browsers[name] = Browser(name, tmp_path_factory.mktemp("downloads"))
    yield started_browsers[name]
    started_browsers[name].tidy()
