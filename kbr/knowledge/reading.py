"""Text in the language as a statement, rules, templates or items. Mistakes raise `KnowledgeError`."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

from kbr.core.intervals import as_range
from kbr.core.items import Item
from kbr.core.rules import Rule
from kbr.knowledge.limits import LONGEST_LINE, MOST_ERRORS_SHOWN
from kbr.knowledge.lines import raise_any, read_knowledge_line, read_line, read_terms, split_lines, whole_line
from kbr.knowledge.statements import Law, Statement, Tendency, Term
from kbr.knowledge.syntax import SplitLine, split_line
from kbr.knowledge.terms import TermNames, read_names
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import KnowledgeError

# This ends the comment of a saved finding that does not show without the controls, which the file lacks.
AMONG_LIKE_ROWS = " among like rows"


def parse_statement(text: str, name: str = "<statement>", line: int = 1) -> Statement:
    """One line of knowledge of any kind. No file is opened, so a `groups` line comes without its groups."""
    whole = whole_line(text, name, line)
    content = read_knowledge_line(whole).content if len(split_lines(text)) == 1 else None
    if not isinstance(content, Statement):
        raise _error("not-a-statement", "expected one statement", whole)
    return content


def parse_printed_finding(text: str) -> Tendency | None:
    """`[a] ~ [cost].[*]` for the text `[a] -> [cost].[*]`, which is how a finding about a number is printed.

    It is None for a text of any other shape. Only the data can tell whether the column holds numbers.
    """
    law = read_line(whole_line(text, "<rule>")).content if len(split_lines(text)) == 1 else None
    if not isinstance(law, Law) or law.both_ways or not law.left or len(law.right) != 1:
        return None
    if not law.right[0].is_wildcard or any(term.is_wildcard or term.negated for term in law.left):
        return None
    return Tendency(law.left, law.right, law.span, negated=law.negated)


def parse_terms(text: str) -> tuple[Term, ...]:
    """Items and patterns with commas between them, as written."""
    return read_terms(whole_line(text.strip(), "<items>"))


def parse_items(text: str, wildcards: bool = False) -> tuple[Item, ...]:
    """Items with commas between them, distinct and sorted.

    With `wildcards`, as in a question to the knowledge, `[a].[*]` and `not [a]` are items too, and the text
    may be empty.
    """
    if wildcards and not text.strip():
        return ()
    return _plain(parse_terms(text), wildcards)


def parse_template(text: str) -> Law:
    """A statement in which either side may be empty, and patterns may stand anywhere."""
    return _statement(whole_line(text.strip(), "<template>"))


def parse_rule(text: str) -> Rule:
    """One rule. Its sides are plain items, sorted and disjoint."""
    statement = _statement(whole_line(text.strip(), "<rule>"))
    if not statement.left:
        raise _error("empty-side", "a rule has items on both sides", statement.span)
    return _rule(statement)


def parse_rules(text: str, name: str) -> Iterator[Rule]:
    """The rules of a file, one a line. Its mistakes are raised together, after the last rule.

    Spellings that differ in case stay apart, since `--case` decides about them. A rule may lack
    conditions here, as other tools' base rates do.
    """
    errors: list[Diagnostic] = []
    for number, source in enumerate(split_lines(text), 1):
        if rule := _well_formed_rule(source):
            yield rule
            continue
        line = whole_line(source, name, number)
        try:
            if read_line(line).content:
                yield _finding_about_a_number(line) or _rule(_statement(line))
        except KnowledgeError as error:
            errors += error.diagnostics
        if len(errors) > MOST_ERRORS_SHOWN:
            break
    raise_any(errors)


def _well_formed_rule(source: str) -> Rule | None:
    """The rule on a line, without the cost of the spans that only a message needs.

    It is None for any other line, which the caller then reads again, slowly, to say what is wrong.
    """
    if len(source) > LONGEST_LINE or not isinstance(parts := split_line(source), SplitLine):
        return None
    shape = parts.shape
    if shape.rule != "law" or shape.both_ways or shape.negated_terms:
        return None
    keyed = list(map(_keyed_item, parts.pieces[1::2]))
    left, right = set(keyed[: shape.left]), set(keyed[shape.left :])
    if () in keyed or not right or not left.isdisjoint(right):
        return None
    item = itemgetter(1)
    return Rule(tuple(map(item, sorted(left))), tuple(map(item, sorted(right))), shape.negated)


@lru_cache(maxsize=1 << 16)
def _keyed_item(text: str) -> tuple[object, ...]:
    """The sort key and the item that a term spells, or an empty tuple if it is no plain item."""
    names = read_names(text)
    if not isinstance(names, TermNames) or len(names.values) != 1:
        return ()
    item = Item(names.attribute, names.values[0])
    return item.key, item


def _statement(line: Span) -> Law:
    """Read a line that has an arrow, whatever its sides hold."""
    content = read_line(line).content
    if not isinstance(content, Law):
        raise _error("not-a-rule", "expected a rule such as `[income].[high] -> [loan].[yes]`", line)
    return content


def _finding_about_a_number(line: Span) -> Rule | None:
    """The rule on a line such as `[smoker].[yes] ~ [charges].[*]` or `... ~ [charges].[9000..]`.

    `discover` saves a finding so if it concludes a number, or a range of one.
    """
    content = read_line(line).content
    if not isinstance(content, Tendency) or len(content.right) != 1:
        return None
    item, *alternatives = content.right[0].items
    if alternatives or not (item.is_wildcard or as_range(item.value)):
        return None
    return Rule(_plain(content.left), (item,), content.negated)


def _rule(statement: Law) -> Rule:
    """A law as a mined rule, which has one direction and plain, disjoint sides."""
    if statement.both_ways:
        raise _error("not-a-rule", "a rule has one direction: write `->`", statement.span)
    if not statement.right:
        raise _error("empty-side", "no item follows the arrow", statement.span)
    left, right = _plain(statement.left), _plain(statement.right)
    given = {item.key for item in left}
    for term in statement.right:
        if term.items[0].key in given:
            raise _error("both-sides", f"{term} stands on both sides of the rule", term.span)
    return Rule(left, right, statement.negated)


def _plain(terms: Sequence[Term], wildcards: bool = False) -> tuple[Item, ...]:
    """The distinct items of terms that are one item each, sorted. Of two spellings, the first is kept."""
    for term in terms:
        if len(term.values) > 1 or (term.is_wildcard and not wildcards):
            patterns = "`|`" if wildcards else "`|` or `*`"
            raise _error("misplaced-pattern", f"only plain items can stand here, not {patterns}", term.span)
        if term.negated and not wildcards:
            message = f"a mined rule has no negated condition; define an item by `:= {term}`, and mine that"
            raise _error("misplaced-not", message, term.span)
    items = {term.literals[0].key: term.literals[0] for term in reversed(terms)}
    return tuple(items[key] for key in sorted(items))


def _error(code: str, message: str, span: Span) -> KnowledgeError:
    return KnowledgeError([Diagnostic(code, "error", message, span)])
