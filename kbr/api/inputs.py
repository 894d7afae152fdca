"""Turning what users pass into data and rules."""

from dataclasses import replace
from typing import Any, TypeVar

from kbr.api.clusters import cluster_for, is_dask_frame
from kbr.api.rules import Rules
from kbr.core.dataset import Dataset, Evidence
from kbr.core.recounting import backed_by
from kbr.core.rules import RuleTable
from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.io.inputs import read_input
from kbr.messages.errors import InputError, OptionError
from kbr.mining.rules import check_for_cluster, explain_no_rules, mine_rules, target_of, with_inference
from kbr.mining.thresholds import meeting
from kbr.options.base import reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.reading import ReadOptions

E = TypeVar("E", bound=Evidence)


def read_rules(source: object, *, data: object = None, **options: Any) -> Rules:
    """Rules that kbr or another tool saved. `data` is the data behind them, which turns the safeguards on."""
    return Rules(
        load_rules(source, data=data, **{"layout": None if data is not None else "rules", **options})
    )


def load_data(source: object, reading: ReadOptions) -> Dataset:
    return _as_data(load_input(source, reading))


def _as_data(loaded: E | RuleTable) -> E:
    if isinstance(loaded, RuleTable):
        name = loaded.reading.source if loaded.reading else "This input"
        raise InputError(f"{name} holds rules, where data are needed. If it is data, say its --layout.")
    return loaded


def load_input(source: object, reading: ReadOptions) -> Dataset | RuleTable:
    if is_dask_frame(source):
        raise InputError("Only mine, prune and verify take a Dask DataFrame. Here, pass its .compute().")
    return source.table if isinstance(source, Rules) else read_input(source, reading)


def load_to_mine(source: Any, reading: ReadOptions, mining: MineOptions) -> Evidence | RuleTable:
    """Like `load_input`, but data go to a cluster where there is one to use."""
    if mining.scheduler is not None:
        check_for_cluster(mining)
    if isinstance(source, Rules | RuleTable) or (cluster := cluster_for(source, mining.scheduler)) is None:
        return load_input(source.compute() if is_dask_frame(source) else source, reading)
    from kbr.cluster.loading import load_on

    return load_on(cluster, source, reading)


def load_rules(source: object, *, data: object = None, **options: Any) -> RuleTable:
    """The rules of any INPUT: mined from data, or read and held to the thresholds given."""
    reject_unknown(options, ReadOptions, MineOptions)
    reading, mining = ReadOptions.taken_from(options), MineOptions.taken_from(options)
    if data is None:
        return rules_of(load_to_mine(source, reading, mining), mining)
    # The options that describe a table are for the data.
    rules = load_input(source, ReadOptions(encoding=reading.encoding, case=reading.case))
    if not isinstance(rules, RuleTable):
        raise OptionError("--data names the data behind saved rules, but the input is itself data.")
    data_reading = replace(reading, layout=None) if reading.layout == "rules" else reading
    loaded: Any = _as_data(load_to_mine(data, data_reading, mining))
    return rules_of(
        backed_by(rules, loaded) if isinstance(loaded, Dataset) else loaded.backing(rules), mining
    )


def rules_of(
    loaded: Evidence | RuleTable, mining: MineOptions, constraint: KnowledgeConstraint | None = None
) -> RuleTable:
    if not isinstance(loaded, RuleTable):
        rules = mine_rules(loaded, mining, constraint)
        return rules if len(rules) else _with_note(rules, explain_no_rules(loaded, mining, bool(constraint)))
    if mining.basis or mining.negative:
        raise OptionError(
            f"--{'basis' if mining.basis else 'negative'} needs data to mine, and the input is rules."
        )
    rules = with_inference(meeting(loaded, mining, target_of(mining, loaded.vocabulary)), mining)
    if mining.confidence is not None:
        rules = replace(rules, min_confidence=max(mining.confidence, loaded.min_confidence or 0))
    if len(rules) == len(loaded):
        return rules
    return _with_note(
        rules, f"{len(loaded) - len(rules):,} of its rules miss the thresholds given, and are left out."
    )


def _with_note(rules: RuleTable, note: str) -> RuleTable:
    return replace(
        rules, reading=rules.reading and replace(rules.reading, notes=(*rules.reading.notes, note))
    )
