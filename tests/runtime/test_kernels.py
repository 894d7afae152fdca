"""When a kernel is compiled, and what becomes of a cache that is out of order. Each run is a process."""

import os
import subprocess
import sys

import pytest

COMPILING = "Compiling kernels"
SCRIPT = """
import sys
import numpy as np
from kbr.core.counting import _intersect_lines

bits, lines, counts = np.full((1, 2), 7, np.uint64), np.zeros(1, int), np.zeros(1, int)
_intersect_lines.sized(float(sys.argv[1]))(bits, lines, bits, lines, bits.copy(), counts)
print(counts[0], "numba" in sys.modules)
"""
SMALL, MIDDLING, LARGE = 1e3, 5e5, 1e9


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
