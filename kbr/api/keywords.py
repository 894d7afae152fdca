"""The keywords of the public functions, for editors and type checkers. `kbr.options` says what each means."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from kbr.core.items import Item
from kbr.options.mining import Basis, Kind
from kbr.options.pruning import Criterion, EngineName
from kbr.options.reading import DecimalMark, Layout
from kbr.options.sequences import DateOrder, SequenceLayout
from kbr.runtime.files import PathLike

Texts = str | Sequence[str]


class _FileKeywords(TypedDict, total=False):
    no_header: bool
    encoding: str
    separator: str | None
    decimal: DecimalMark | None
    sheet: str | None
    missing: Texts | None
    case: Literal["fold", "keep"] | None


class ReadKeywords(_FileKeywords, total=False):
    layout: Layout | None
    ignore: Texts
    bins: int
    cut: Texts | Mapping[str, Sequence[float]]
    no_cut: Texts
    level: str | None
    id_column: Texts | None
    item_column: Texts | None
    quantity_column: str | None
    weight_column: str | None


class _SearchKeywords(TypedDict, total=False):
    support: float | None
    min_count: int | None
    max_length: int | None
    min_inference: int | None
    max_memory: str | None


class ThresholdKeywords(_SearchKeywords, total=False):
    confidence: float | None
    min_lift: float | None
    target: Texts | Item | None
    min_length: int | None
    max_consequent: int | None
    basis: Basis | None
    negative: bool
    scheduler: str | None


class MineKeywords(ReadKeywords, ThresholdKeywords):
    pass


class JudgeKeywords(MineKeywords, total=False):
    criterion: Criterion | PathLike
    engine: EngineName
    trust: bool


class PruneKeywords(JudgeKeywords, total=False):
    rewrite: bool
    reduce: Texts
    min_improvement: float


class FindingKeywords(TypedDict, total=False):
    alpha: float
    min_odds: float


class DiscoverKeywords(ReadKeywords, FindingKeywords, total=False):
    target: Texts | Item | None
    max_length: int
    min_count: int
    scheduler: str | None


class WhyKeywords(PruneKeywords, FindingKeywords):
    pass


class SuggestKeywords(JudgeKeywords, total=False):
    n: int | None
    min_confidence: float


class RowKeywords(ReadKeywords, total=False):
    scheduler: str | None


class RetestKeywords(RowKeywords, total=False):
    confidence: float


class RecommendKeywords(ReadKeywords, total=False):
    n: int


class ItemsetKeywords(ReadKeywords, _SearchKeywords, total=False):
    kind: Kind
    with_generators: bool


class SequenceKeywords(_FileKeywords, _SearchKeywords, total=False):
    kind: Literal["closed", "frequent"]
    max_gap: int | None
    layout: SequenceLayout | None
    id_column: Texts
    time_column: Texts
    item_column: Texts | None
    date_order: DateOrder | None


class SequenceRuleKeywords(SequenceKeywords, total=False):
    confidence: float | None
    target: Texts | Item | None
    only: Texts
    exclude: Texts
