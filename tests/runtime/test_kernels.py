"""When a kernel is compiled, and what becomes of a cache that is out of order."""

import math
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
from kbr.runtime.kernels import SMALL_WORK, Kernel

COMPILING = "Compiling kernels"
SCRIPT = """
import sys
import numpy as np
from kbr.runtime.kernels import kernel

@kernel
def total(values):
    return values[0] + values[1]

print(total.sized(float(sys.argv[1]))(np.array([2, 4])), "numba" in sys.modules)
"""
SMALL, LARGE = SMALL_WORK, 2 * SMALL_WORK


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("script") / "job.py"
    path.write_text(SCRIPT)
    return path


def run(script, steps, cache, **environment):
    """Whether Numba was loaded, and what was said."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | environment
    command = [sys.executable, script, str(steps)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    count, loaded = result.stdout.split()
    assert count == "6"
    return loaded == "True", result.stderr


def test_only_large_work_loads_numba_and_the_first_compiles(script, tmp_path):
    assert run(script, SMALL, tmp_path) == (False, "")
    assert COMPILING in run(script, LARGE, tmp_path)[1]
    assert run(script, LARGE, tmp_path) == (True, "")

    (index,) = tmp_path.glob("*/*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert COMPILING in run(script, LARGE, tmp_path)[1], "a damaged cache is compiled again"
    assert run(script, LARGE, tmp_path) == (True, ""), "and is mended"


def test_many_small_calls_are_large_work():
    kernel = Kernel(lambda: None)
    assert [kernel.stays_small(0.3 * SMALL_WORK) for _ in range(5)] == [True, True, True, False, False]
    assert not Kernel(lambda: None).stays_small(math.inf)


@pytest.mark.parametrize(
    "arguments",
    [
        "mine {data}/tables/titanic.csv",
        "mine {data}/baskets/groceries.csv --support 0.001 --confidence 0.5",
        "mine {data}/baskets/retail.dat --support 0.001 --confidence 0.3",
        "prune {data}/tables/adult.csv -k {examples}/census.kbr",
        "compare {data}/tables/adult.csv -k {examples}/census.kbr",
        "sequences {data}/baskets/member-visits.csv --support 0.02",
    ],
)
def test_everyday_jobs_do_not_compile(arguments, data, examples, run_kbr, monkeypatch):
    for kernel in all_kernels():
        monkeypatch.setattr(kernel, "_steps", 0)
        monkeypatch.setattr(kernel, "_compiled", None)
    monkeypatch.setattr(Kernel, "compiled", property(lambda kernel: pytest.fail(kernel._function.__name__)))
    words = [word.format(data=data, examples=examples) for word in arguments.split()]
    assert run_kbr(*words, "-o", "rules.csv").exit_code == 0


def test_plain_mining_loads_nothing_that_it_does_not_need(loans, tmp_path):
    """The second run replaces the results of the first, which it must check for knowledge."""
    program = "import atexit, sys, kbr.cli; atexit.register(lambda: print(*sys.modules)); kbr.cli.main()"
    command = [sys.executable, "-c", program, "mine", loans, "-o", tmp_path / "rules.csv"]
    subprocess.run(command, check=True, capture_output=True)
    loaded = set(subprocess.check_output(command, text=True).split())
    assert {"numpy", "numba", "pandas", "scipy", "clingo", "lark", "kbr.discovery"} & loaded == {"numpy"}


def test_helpers_count_no_references():
    import numba

    from kbr.runtime.compiler import CompiledKernel

    def total(rows):
        return _sum_of_first_row(rows)

    CompiledKernel(total, {_sum_of_first_row: "borrowing"})
    compiled = numba.njit(total)
    assert compiled(Ragged.of([[1, 2], [4]])) == 3
    assert "call void @NRT_incref" not in compiled.inspect_llvm(compiled.signatures[0])


def _sum_of_first_row(rows):
    total, row = 0, rows.values[: rows.offsets[1]]
    while len(row):
        total, row = total + row[0], row[1:]
    return total


def all_kernels():
    names = [found.name for found in pkgutil.walk_packages(kbr.__path__, "kbr.")]
    modules = [import_module(name) for name in names if name != "kbr.__main__"]
    return {each for module in modules for each in vars(module).values() if isinstance(each, Kernel)}


@pytest.mark.parametrize("fails", ["at once", "when saving"])
def test_kernels_run_where_no_cache_can_be_written(script, tmp_path, fails):
    if fails == "at once":
        _, said = run(
            script, LARGE, "/dev/null/cache", NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator"
        )
    else:
        run(script, LARGE, tmp_path)
        (code,) = tmp_path.glob("*/*.nbc")
        code.unlink()
        code.mkdir()
        _, said = run(script, LARGE, tmp_path)
    assert "NUMBA_CACHE_DIR" in said
    assert COMPILING in said


def test_warmup_reaches_every_kernel(run_kbr, monkeypatch):
    missed = {kernel._function for kernel in all_kernels()}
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
