"""When a kernel is compiled, and what becomes of a cache that is out of order."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest

import kbr
from kbr.core.ragged import Ragged
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import Kernel

COMPILING = "Compiling kernels"
SCRIPT = """
import sys
import numpy as np
from kbr.core.counting import _count_with_prefixes
from kbr.core.ragged import Ragged

bits, counts = np.full((1, 2), 7, np.uint64), np.zeros(1, int)
_count_with_prefixes.sized(float(sys.argv[1]))(bits, Ragged.of([[0]]), counts)
print(counts[0], "numba" in sys.modules)
"""
SMALL, MIDDLING, LARGE = 1e3, 1e6, 1e9


def run(steps, cache, **environment):
    """Whether Numba was loaded, and what was said."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | environment
    command = [sys.executable, "-c", SCRIPT, str(steps)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    count, loaded = result.stdout.split()
    assert count == "6"
    return loaded == "True", result.stderr


def test_middling_work_is_worth_loading_a_kernel_but_not_compiling_it(tmp_path):
    assert run(MIDDLING, tmp_path) == (False, "")
    assert COMPILING in run(LARGE, tmp_path)[1]
    assert run(MIDDLING, tmp_path) == (True, "")
    assert run(SMALL, tmp_path) == (False, "")


def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path):
    run(LARGE, tmp_path)
    (index,), (code,) = tmp_path.glob("*/*.nbi"), tmp_path.glob("*/*.nbc")
    index.write_bytes(index.read_bytes()[:40])
    assert COMPILING in run(LARGE, tmp_path)[1]
    whole = code.read_bytes()
    code.write_bytes(whole[:2000] + bytes(1000) + whole[3000:])
    assert COMPILING in run(LARGE, tmp_path)[1]
    assert run(LARGE, tmp_path) == (True, "")


@pytest.mark.parametrize("fails", ["at once", "when saving"])
def test_kernels_run_where_no_cache_can_be_written(tmp_path, fails):
    if fails == "at once":
        _, said = run(LARGE, "/dev/null/cache", NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator")
    else:
        run(LARGE, tmp_path)
        (code,) = tmp_path.glob("*/*.nbc")
        code.unlink()
        code.mkdir()
        _, said = run(LARGE, tmp_path)
    assert "NUMBA_CACHE_DIR" in said
    assert COMPILING in said


def test_warmup_reaches_every_kernel(run_kbr, monkeypatch):
    names = [found.name for found in pkgutil.walk_packages(kbr.__path__, "kbr.")]
    members = [
        each for name in names if name != "kbr.__main__" for each in vars(import_module(name)).values()
    ]
    missed = {each._function for each in members if isinstance(each, Kernel)}
    assert len(missed) > 10

    def uncompiled(kernel):
        missed.discard(kernel._function)
        return kernel.uncompiled

    monkeypatch.setattr(Kernel, "compiled", property(uncompiled))
    assert run_kbr("warmup").exit_code == 0
    assert not missed, "add a job to kbr/api/warming.py"


def test_uncompiled_loops_read_arrays_that_are_not_aligned():
    """Dask sends them so."""
    shifted = np.frombuffer(b"\0" + np.array([3, 4]).tobytes(), np.int64, offset=1)
    rows = viewed(Ragged(shifted, np.array([5], np.int32)))
    assert (rows.offsets[1], rows.values[0], type(rows.values[0])) == (4, 5, int)
