"""Knowledge about order in time, beside two DECLARE checkers that must give the same verdicts."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import kbr
from benchmarks import logs
from benchmarks.harness import Result, best_times, run_kbr
from kbr.io.sequences.readers import read_sequences
from kbr.options.reading import ReadOptions

ACTIVITIES = [f"a{number}" for number in range(12)]
PAIRS = list(permutations(ACTIVITIES, 2))

# For each form of law, DECLARE's name for it in pm4py and in Declare4Py. The nearest that pm4py has to
# `not later` is the negation of succession, which is another claim, and it has no limits on time.
FORMS = {
    "each [{0}] -> later [{1}]": ("response", "Response"),
    "each [{1}] -> earlier [{0}]": ("precedence", "Precedence"),
    "each [{0}] -> next [{1}]": ("chainresponse", "Chain Response"),
    "each [{0}] -> not later [{1}]": (None, "Not Response"),
}
RUNS_WITH_NOTHING_TO_FIND = 20


def run(data: Path) -> Iterator[Result]:
    yield _beside_declare4py()
    yield _beside_pm4py()
    yield from _ten_million_events()
    yield from _pruning(data)
    yield from _outcomes()


def random_log(cases: int, seed: int = 0) -> pd.DataFrame:
    """Cases of 5 to 15 events in random order. No two events of a case share a time."""
    random = np.random.default_rng(seed)
    lengths = random.integers(5, 16, cases)
    ids = pd.Categorical.from_codes(np.repeat(np.arange(cases), lengths), [f"c{n}" for n in range(cases)])
    activities = pd.Categorical.from_codes(random.integers(len(ACTIVITIES), size=len(ids)), ACTIVITIES)
    # The waits start afresh every thousand cases, so that a long log stays within a few years.
    seconds = pd.Series(random.integers(1, 3600, len(ids))).groupby(ids.codes // 1000).cumsum()
    times = logs.START.tz_localize("UTC") + pd.to_timedelta(seconds, "s")
    names = {"case:concept:name": ids.astype(str), "concept:name": activities.astype(str)}
    return pd.DataFrame(names | {"time:timestamp": times})


def _broken(texts: list[str], log: pd.DataFrame) -> list[int]:
    """For each law, the cases that break it."""
    review = kbr.check(kbr.parse_knowledge("\n".join(texts)), data=log)
    return [law.share.rows - law.share.hits for law in review.laws]


def _beside_pm4py() -> Result:
    import pm4py

    laws = [(form, name, pair) for form, (name, _) in FORMS.items() if name for pair in PAIRS[::7]][:50]
    texts, log = [form.format(*pair) for form, _, pair in laws], random_log(50_000)
    model = {name: {pair: {} for _, its, pair in laws if its == name} for _, name, _ in laws}
    found = Counter(
        (name, pair) for case in pm4py.conformance_declare(log, model) for name, pair in case["deviations"]
    )
    assert _broken(texts, log) == [found[name, pair] for _, name, pair in laws]
    knowledge = kbr.parse_knowledge("\n".join(texts))
    ours, theirs = best_times(
        lambda: kbr.rows(None, log, knowledge=knowledge).summary,
        lambda: pm4py.conformance_declare(log, model),
    )
    workload = f"Check {len(log):,} events in a DataFrame against {len(laws)} laws"
    return Result(workload, ours, "pm4py", theirs, target=10, note="the counts agree")


def _beside_declare4py() -> Result:
    import pm4py
    from Declare4Py.D4PyEventLog import D4PyEventLog
    from Declare4Py.ProcessMiningTasks.ConformanceChecking.MPDeclareAnalyzer import MPDeclareAnalyzer
    from Declare4Py.ProcessModels.DeclareModel import DeclareModel

    texts, lines = [], [f"activity {name}" for name in ACTIVITIES]
    for form, (_, name) in FORMS.items():
        for pair in PAIRS[::40]:
            texts += [form.format(*pair), f"{form.format(*pair)} within 40m"]
            lines += [f"{name}[{pair[0]}, {pair[1]}] | | |{limit}" for limit in ("", "0,40,m")]
    log, model = random_log(1000), DeclareModel().parse_from_string("\n".join(lines))
    events = pm4py.convert_to_event_log(log)
    events.properties.update(
        {"pm4py:param:timestamp_key": "time:timestamp", "pm4py:param:activity_key": "concept:name"}
    )

    def theirs() -> list[int]:
        checked = MPDeclareAnalyzer(D4PyEventLog(log=events), model, consider_vacuity=True).run()
        return (checked.get_metric("num_violations") > 0).sum().tolist()

    assert _broken(texts, log) == theirs()
    seconds = best_times(lambda: _broken(texts, log), theirs)
    workload = f"Check {len(log):,} events against {len(texts)} laws of every form, with and without a limit"
    return Result(workload, seconds[0], "Declare4Py", seconds[1], target=10, note="the counts agree")


def _ten_million_events() -> Iterator[Result]:
    forms = [*FORMS, "each [{0}] -> later [{1}] within 2h"]
    texts = [form.format(*pair) for form in forms for pair in PAIRS[::14]]
    with TemporaryDirectory() as folder:
        log, laws = random_log(1_000_000), Path(folder, "laws.kbr")
        laws.write_text("\n".join(texts))
        log.to_parquet(Path(folder, "log.parquet"))
        log.to_csv(Path(folder, "log.csv"), index=False)
        for name in ("log.parquet", "log.csv"):
            process = run_kbr("rows", "-k", laws, "--data", Path(folder, name), repeats=1)
            workload = f"`kbr rows`, {len(log):,} events of {name} against {len(texts)} laws"
            yield Result(workload, process.seconds, "the limit", 30, target=1, peak_bytes=process.peak_bytes)


def _pruning(data: Path) -> Iterator[Result]:
    path = data / "sequences" / "sepsis.csv.gz"
    log = read_sequences(path, ReadOptions())
    laws = kbr.suggest(log).knowledge
    for noun, options in (("patterns", {}), ("patterns", {"support": 0.05}), ("rules", {"confidence": 0.8})):
        pruned, mined = best_times(
            lambda: kbr.mine_sequences(log, knowledge=laws, **options),  # noqa: B023
            lambda: kbr.mine_sequences(log, **options),  # noqa: B023
        )
        workload = (
            f"Mine and prune {len(kbr.mine_sequences(log, **options)):,} sepsis {noun} by {len(laws)} laws"
        )
        yield Result(workload, pruned, "mining alone", mined, target=1 / 1.5)
    with TemporaryDirectory() as folder:
        Path(folder, "laws.kbr").write_text(str(laws))
        pruned, mined = (
            run_kbr("sequences", path, *more).seconds for more in (["-k", Path(folder, "laws.kbr")], [])
        )
    yield Result("`kbr sequences -k`, sepsis", pruned, "without -k", mined, target=1 / 1.5)


def _outcomes() -> Iterator[Result]:
    """The seeds start after those of the tests."""
    seeds = range(100, 100 + RUNS_WITH_NOTHING_TO_FIND)
    for make, target, until in [*logs.NOTHING_TO_FIND, *logs.ONE_THING_TO_FIND]:
        frames = [make(np.random.default_rng(seed)) for seed in seeds]
        start = time.perf_counter()
        showing = sum(bool(kbr.discover(frame, target=target, until=until).findings) for frame in frames)
        seconds = (time.perf_counter() - start) / len(seeds)
        workload = f"`discover`, {make.__name__.replace('_', ' ')}, until {until}"
        yield Result(workload, seconds, note=f"{showing} of {len(seeds)} runs show a finding")
