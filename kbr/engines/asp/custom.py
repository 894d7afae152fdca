"""A user's own criterion: an ASP file that derives `redundant(R)` from the documented facts."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kbr.core.rules import RuleTable
from kbr.engines.asp.arithmetic import LARGEST_INTEGER
from kbr.engines.asp.engine import ClingoEngine
from kbr.engines.asp.facts import facts, quoted, rule_facts
from kbr.engines.asp.solver import solve_in_child
from kbr.knowledge.theory import Theory
from kbr.messages.errors import InputError, LimitError
from kbr.runtime.arrays import Flags
from kbr.runtime.decoding import decode

MOST_RULES = 1_000_000

_FACTS = (
    "implication/2 left/3 right/2 negated/1 value/2 place/4 link/2 end/3 open/1 opposed/1 "
    "member/2 rule/4 negative/3 count/2"
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_VERDICT = re.compile(r"(?<!\S)redundant\((\S*)\)(?!\S)")


def redundant_under(path: str, theory: Theory, rules: RuleTable) -> Flags:
    """Whether the criterion in the file `path` calls each rule redundant.

    All the rules are in one program, since the criterion may compare them with each other.
    """
    if len(rules) > MOST_RULES:
        raise LimitError(
            f"{path} can judge {MOST_RULES:,} rules, and there are {len(rules):,}. Raise --support."
        )
    output, messages = _solve(path, _program(theory, rules))
    if messages:
        raise _refusal(path, messages)
    # An item's name could pass for a verdict, so strings are emptied. The last line is clingo's status.
    *answers, _status, _after_last_line = _STRING.sub('""', output).split("\n")
    if len(answers) != 1:
        raise InputError(
            f"{path} must have exactly one answer set, and has {'several' if answers else 'none'}."
        )
    redundant = np.zeros(len(rules), np.bool_)
    for rule in _VERDICT.findall(answers[0]):
        if not rule.isdecimal() or int(rule) >= len(rules):
            raise InputError(f"{path} derives redundant({rule}), but {rule} is not the number of a rule.")
        redundant[int(rule)] = True
    return redundant


def _solve(path: str, program: str) -> tuple[str, str]:
    """What clingo prints for `program` with the criterion in `path`, and its messages.

    clingo reads plain UTF-8 only, so it gets a copy of a file that was saved with a byte-order mark.
    """
    try:
        saved = Path(path).read_bytes()
        plain = decode(saved).encode()
    except OSError as error:
        raise InputError(f"The criterion {path} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    with TemporaryDirectory() as folder:
        if plain == saved:
            file = Path(path).absolute()
        else:
            file = Path(folder, "criterion.lp")
            file.write_bytes(plain)
        output, messages = solve_in_child(program, "--models=2", str(file))
    return output, messages.replace(str(file), path)


def _program(theory: Theory, rules: RuleTable) -> str:
    """All the facts that a criterion may use: knowledge, rules, counts and the names of items."""
    engine = ClingoEngine(theory)
    items = enumerate(engine.theory.items(range(engine.theory.atom_count)))
    counts = np.zeros(0, np.int64) if rules.set_counts is None else rules.set_counts
    if counts.max(initial=0) > LARGEST_INTEGER:
        raise LimitError(
            f"A criterion takes counts of up to {LARGEST_INTEGER:,}, and one here is {counts.max():,}. "
            "Scale the weights down."
        )
    counted = np.flatnonzero(counts >= 0)
    return "".join(
        [
            *(f"#defined {name}.\n" for name in _FACTS.split()),
            engine.knowledge_facts,
            rule_facts(rules, np.arange(len(rules))),
            facts("count", counted, counts[counted]),
            *(f"item({atom},{quoted(attribute)},{quoted(value)}).\n" for atom, (attribute, value) in items),
            "#defined item/3. #show redundant/1.",
        ]
    )


def _refusal(path: str, messages: str) -> InputError:
    """The error for clingo's messages.

    A warning is refused too, since a misspelt predicate would change the verdicts in silence.
    """
    if re.search(r"no atoms over signature.*\s+redundant/1", messages):
        return InputError(f"{path} has no rule that derives redundant(R).")
    return InputError(f"clingo cannot use the criterion {path}:\n{messages.strip()}")
