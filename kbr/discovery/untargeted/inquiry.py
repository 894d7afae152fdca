"""The verdict on any rule that someone asks about, whether or not the search tested that very rule."""

from dataclasses import replace

from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.search import LinkSearch
from kbr.discovery.untargeted.verdicts import Verdict


def verdict_on(rule: Candidate, search: LinkSearch) -> Verdict:
    """The search's own verdict if it has one, or else a fresh one beside the final neighbours."""
    if rule.length > 2:
        same = (verdict for verdict in search.longer.verdicts.values() if says_the_same(verdict.rule, rule))
        return next(same, None) or search.longer.verdict_on(rule)
    features = rule.features
    pair = next((pair for pair in search.pairs if pair.first in features and pair.second in features), None)
    recorded = _recorded_verdict(pair, search) if pair else None
    if recorded and says_the_same(recorded.rule, rule):
        return recorded

    plain = search.judge.of_pair(rule, search.settings.of_pair(rule), ())
    if plain.cause == "chance":
        return plain
    settings = search.settings.beside_statements(rule)
    statements = list(search.beliefs.covering(rule))
    if not settings:
        statements += (belief.statement for belief in search.settings.upheld_beliefs(features))
    if statements:
        return Verdict(rule, "known", statement=statements[0])

    neighbours = [*recorded.neighbours, *recorded.displaced_by] if recorded else []
    neighbours += search.graph.with_companions(rule.conditions[0].feature, rule.conclusion.feature)
    verdicts = [search.judge.of_pair(rule, each, list(dict.fromkeys(neighbours))) for each in settings]
    verdict = next((each for each in verdicts if each.stands), verdicts[0])
    return replace(verdict, status="variant") if verdict.stands and recorded and recorded.stands else verdict


def says_the_same(first: Candidate, second: Candidate) -> bool:
    """Whether two rules have the same items and sign. A pair says the same either way round."""
    is_same_way = first.length == 2 or first.conclusion == second.conclusion
    return is_same_way and first.negated == second.negated and set(first.selectors) == set(second.selectors)


def _recorded_verdict(pair: Pair, search: LinkSearch) -> Verdict | None:
    if search.is_screened_out(pair):
        return search.verdict_of_screen(pair)
    return search.of_pairs.get(pair)
