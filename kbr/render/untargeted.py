"""The summary of a search without a target: what was found, what else was seen, and what was left out."""

from collections.abc import Iterator

from kbr.discovery.records import SkippedQuestions
from kbr.discovery.untargeted.results import UntargetedDiscovery
from kbr.discovery.untargeted.triples import MOST_PARTNERS
from kbr.messages.text import counted, listed
from kbr.render.figures import share, units_of

_HARDLY_DETECTABLE = 0.75
_MOST_BLOCKS = 3


def untargeted_headline(discovery: UntargetedDiscovery) -> str:
    findings = counted(len(discovery.findings), "finding") if discovery.findings else "No findings"
    return f"{findings} in {counted(discovery.data.size, 'row')}"


def untargeted_summary_lines(discovery: UntargetedDiscovery) -> Iterator[str]:
    tally, headline = discovery.tally, untargeted_headline(discovery)
    variants = "variant" if tally["variant"] == 1 else "variants"
    kinds = {variants: tally["variant"], "known": tally["known"], "explained or weak": tally["explained"]}
    if others := ", ".join(f"{count:,} {words}" for words, count in kinds.items() if count):
        yield f"{headline}. Other rules beyond chance: {others}. --show all lists them."
    elif discovery.findings:
        yield f"{headline}."
    else:
        yield f"{headline}. {_why_nothing(discovery)}"
    yield from remarks_on_the_data(discovery)
    if tally.total() and discovery.tabulation.least_detectable > _HARDLY_DETECTABLE:
        yield f"These are few rows. {_detectable(discovery)}"


def remarks_on_the_data(discovery: UntargetedDiscovery) -> Iterator[str]:
    """What the shape of the data explains or hides. It is neither known nor listed, so it is told here."""
    tabulation, causes = discovery.tabulation, discovery.causes
    if tabulation.sizes.vary and causes["setting"]:
        rules = counted(causes["setting"], "rule")
        yield f"Big baskets hold more of everything, which helps to explain {rules}."
    skipped = tabulation.variables.skipped
    yield from map(_skipped_line, skipped[:_MOST_BLOCKS])
    if len(skipped) > _MOST_BLOCKS:
        yield f"The same goes for {counted(len(skipped) - _MOST_BLOCKS, 'more group')} of columns."
    if (units := tabulation.table.units) is not None:
        all_units = units_of(int(units.max()) + 1, discovery.data.reading.unit or "unit")
        cost = f" That rules out {counted(causes['units'], 'rule')}." if causes["units"] else ""
        yield f"Evidence is counted in {all_units}, and not in rows.{cost}"
    if copies := tabulation.copied_rows:
        yield f"{counted(copies, 'row')} are exact copies of others. If they are no new cases, remove them."
    if causes["thin"]:
        rules = counted(causes["thin"], "rule")
        yield f"The `given` columns leave so few like rows that kbr cannot tell about {rules}."
    if discovery.options.most_items > 2 and not tabulation.triple_screen.tries_all:
        partners = f"the {MOST_PARTNERS} that depend on it most"
        yield f"Every pair was tried. In longer rules, an item or a column was tried only with {partners}."
    if untested := discovery.search.longer.untested:
        yield f"The {untested:,} weakest candidates for longer rules were left untested. Try a --target."


def _skipped_line(block: SkippedQuestions) -> str:
    gate = f", mostly those with {block.gate}" if block.gate else ""
    columns, rows = listed(list(block.columns), 3), counted(block.rows, "row")
    return f"Skipped together in {rows}{gate}: {columns}. They are compared where filled in."


def _why_nothing(discovery: UntargetedDiscovery) -> str:
    if not discovery.tabulation.levels.pair_count:
        least = discovery.options.min_count
        return f"That is too little data: no two items are in {least} rows each (--min-count)."
    if discovery.tabulation.least_detectable > _HARDLY_DETECTABLE:
        return f"That is too little data to tell. {_detectable(discovery)}"
    return f"Every rule could be chance. {_detectable(discovery)}"


def _detectable(discovery: UntargetedDiscovery) -> str:
    least = discovery.tabulation.least_detectable
    if least > 1:
        return "Even a rule without exceptions could be chance. `kbr mine` lists rules without testing them."
    return (
        f"A condition in half of the rows would have to raise a rate of 50% to {share(least)} to stand out."
    )
