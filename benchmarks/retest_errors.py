"""How often `retest` is wrong, on simulated data in which the truth is known."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

import kbr

TARGET = "[y].[yes]"
ALARMS = {"gone", "weaker", "stronger"}

# The share of rows that hold each condition.
SHARES = {"a": 0.1, "b": 0.3, "c": 0.5, "d": 0.9}


def sample(random: np.random.Generator, rows: int, odds_ratio: float, customers: int = 0) -> pd.DataFrame:
    """Rows in which each condition multiplies the odds of the outcome by `odds_ratio`.

    With `customers`, the rows belong to so many people. Each keeps her conditions, and has a risk of her own.
    """
    owners = random.integers(customers, size=rows) if customers else np.arange(rows)
    held = (random.random((customers or rows, len(SHARES))) < list(SHARES.values()))[owners]
    # The intercept makes up for the mean effect, so that the base rate stays near 20%.
    mean_conditions = sum(SHARES.values())
    log_odds = np.log(0.2) + np.log(odds_ratio) * (held.sum(axis=1) - mean_conditions)
    if customers:
        log_odds += random.normal(0, 1.5, customers)[owners]
    table = pd.DataFrame(np.where(held, "on", "off"), columns=list(SHARES))
    table["y"] = np.where(random.logistic(size=rows) < log_odds, "yes", "no")
    return table.assign(customer_id=[f"c{owner}" for owner in owners]) if customers else table


def rules_in(table: pd.DataFrame) -> kbr.Rules:
    """The rule from each condition to the outcome."""
    rules = kbr.mine(table, min_count=1, confidence=0.01, max_length=2, target=TARGET)
    return rules.only(*(f"[{name}].[on] ->" for name in SHARES))


def findings_in(table: pd.DataFrame) -> kbr.Rules:
    return kbr.discover(table, target=TARGET).rules()


def verdicts(
    find: Callable[[pd.DataFrame], kbr.Rules],
    new_rows: int,
    new_odds_ratio: float,
    runs: int,
    customers: int = 0,
) -> tuple[Counter[str], int]:
    """Find effects of 3 in 2,000 rows, and retest them. Count the verdicts, and the runs with an alarm."""
    totals, alarms = Counter[str](), 0
    for seed in range(runs):
        random = np.random.default_rng([seed, new_rows])
        old, new = sample(random, 2000, 3, customers), sample(random, new_rows, new_odds_ratio, customers)
        result = kbr.retest(find(old), new)
        totals.update(result.changes)
        alarms += bool(ALARMS.intersection(result.changes)) or "base rate" in result.summary
    return totals, alarms


def main(runs: int = 400) -> None:
    for find in rules_in, findings_in:
        for rows in 30, 100, 500, 2000, 20_000:
            totals, _ = verdicts(find, rows, 1, runs)
            print(f"{find.__name__}, effect removed, {rows:,} rows: {_shares(totals)}")
        for rows, customers in (100, 0), (2000, 0), (20_000, 0), (2000, 200):
            totals, alarms = verdicts(find, rows, 3, runs, customers)
            sizes = f"{rows:,} rows" + (f" of {customers} customers" if customers else "")
            print(f"{find.__name__}, no change, {sizes}: {alarms} alarms in {runs} runs; {_shares(totals)}")


def _shares(totals: Counter[str]) -> str:
    return ", ".join(f"{count / totals.total():.1%} {verdict}" for verdict, count in totals.most_common())


if __name__ == "__main__":
    main()
