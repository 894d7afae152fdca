"""Event logs whose make-up is known, for the tests and benchmarks of knowledge about order."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01")
CARE = ["test", "scan", "drug", "visit", "note"]


def frame_of(cases: list[list[tuple[float, str]]], **columns: list[str]) -> pd.DataFrame:
    """A log under the standard names, from each case's events as hours and activities."""
    rows = [(f"c{number}", *event) for number, events in enumerate(cases) for event in events]
    ids, hours, activities = zip(*rows, strict=True)
    times = START + pd.to_timedelta(np.round(np.array(hours) * 3600), "s")
    frame = pd.DataFrame({"case:concept:name": ids, "concept:name": activities, "time:timestamp": times})
    lengths = list(map(len, cases))
    return frame.assign(**{name: np.repeat(values, lengths) for name, values in columns.items()})


def _care(random: np.random.Generator, events: int, pace: float = 1.0) -> list[tuple[float, str]]:
    """An admission, followed by activities in random order at random times."""
    hours = np.cumsum(random.exponential(pace, events) + 0.001)
    return [(0.0, "admit"), *zip(hours.tolist(), random.choice(CARE, events).tolist(), strict=True)]


def death_ends_the_case(random: np.random.Generator, cases: int = 1500) -> pd.DataFrame:
    """Nothing to find: every case has the same risk each hour. Those that die are shorter."""
    log = []
    for _ in range(cases):
        events, death = _care(random, 25), random.exponential(40)
        stay = random.uniform(2, 20)
        end = (death, "death") if death < stay else (stay, "home")
        log.append([*(event for event in events if event[0] < end[0]), end])
    return frame_of(log)


def consequences_follow(random: np.random.Generator, cases: int = 1500) -> pd.DataFrame:
    """Nothing to find: a random third have a fall, and only they then get an x-ray and a late remark."""
    log = []
    for _ in range(cases):
        events = _care(random, int(random.integers(3, 15)))
        if random.random() < 0.3:
            fall = random.uniform(0, events[-1][0])
            events = sorted([*events, (fall, "fall"), (fall + 0.5, "x-ray")])
        log.append(events)
    frame = frame_of(log)
    return frame.assign(remark=np.where(frame["concept:name"] == "x-ray", "bruised", None))


def long_cases_succeed(random: np.random.Generator, cases: int = 1500) -> pd.DataFrame:
    """Nothing to find but length: the more events a case has, the likelier its outcome."""
    lengths = random.integers(2, 20, cases)
    outcomes = np.where(random.random(cases) < lengths / 25, "yes", "no").tolist()
    return frame_of([_care(random, int(length)) for length in lengths], cured=outcomes)


def only_a_refund_follows(
    random: np.random.Generator, cases: int = 1500, risk_after_reminder: float = 0.15
) -> pd.DataFrame:
    """Nothing to find: 15% of orders are refunded, and a shipped order is seen again only if it is one."""
    log = []
    for _ in range(cases):
        start, is_reminded = random.uniform(0, 5000), random.random() < 0.3
        pay = random.uniform(2, 24)
        events = [(0.0, "order"), *[(1.0, "remind")] * is_reminded, (pay, "pay")]
        events.append((pay + random.uniform(1, 72), "ship"))
        if random.random() < (risk_after_reminder if is_reminded else 0.15):
            events.append((random.uniform(100, 200), "refund"))
        log.append([(start + hours, activity) for hours, activity in events])
    return frame_of(log)


def cases_stop_unrecorded(random: np.random.Generator, cases: int = 4000) -> pd.DataFrame:
    """Nothing to find: every open case has the same risk each hour, but no event says that it has closed."""
    log = []
    for _ in range(cases):
        stay, fall = random.choice([random.uniform(0, 4), 20]), random.exponential(15)
        events = sorted([*_care(random, 12), (fall, "fall")])
        log.append([event for event in events if event[0] <= stay])
    return frame_of(log)


def death_is_a_column(random: np.random.Generator, cases: int = 1500) -> pd.DataFrame:
    """Nothing to find: as `death_ends_the_case`, but the events of a case just stop."""
    frame = death_ends_the_case(random, cases)
    activities = frame["concept:name"]
    endings = activities.groupby(frame["case:concept:name"]).transform("last")
    return frame.assign(died=np.where(endings == "death", "yes", "no"))[~activities.isin(["death", "home"])]


def a_reminder_harms(random: np.random.Generator, cases: int = 1500) -> pd.DataFrame:
    """As `only_a_refund_follows`, but a reminder raises the risk of a refund to 45%."""
    return only_a_refund_follows(random, cases, risk_after_reminder=0.45)


def a_long_wait_harms(random: np.random.Generator, cases: int = 1500) -> pd.DataFrame:
    """A wait of over two hours for the antibiotic raises the risk of death from 10% to 40%."""
    log = []
    for _ in range(cases):
        wait = random.uniform(0.2, 4)
        events = sorted([*_care(random, 4), (wait, "antibiotic")])
        dies = random.random() < (0.4 if wait > 2 else 0.1)
        log.append([*events, (events[-1][0] + 1, "death" if dies else "home")])
    return frame_of(log)


# Each log in which there is nothing to find, with the target and the landmark to ask about.
NOTHING_TO_FIND = [
    (death_ends_the_case, "death", "4h"),
    (death_ends_the_case, "death", "scan"),
    (consequences_follow, "fall", "3h"),
    (long_cases_succeed, "cured=yes", "end"),
    (only_a_refund_follows, "refund", "2d"),
    (cases_stop_unrecorded, "fall", "4h"),
    (death_is_a_column, "died=yes", "4h"),
]
# Each log with one planted effect, likewise.
ONE_THING_TO_FIND = [
    (a_long_wait_harms, "death", "antibiotic"),
    (a_long_wait_harms, "death", "4h"),
    (a_reminder_harms, "refund", "2d"),
    (a_reminder_harms, "refund", "ship"),
]
