"""A user's own criterion: an ASP file that derives `redundant(R)` from the documented facts."""

import re
from pathlib import Path

import clingo.ast
import numpy as np

from kbr.core.rules import RuleTable
from kbr.engines.asp.engine import ClingoEngine
from kbr.engines.asp.facts import facts, quoted, rule_facts
from kbr.engines.asp.solver import solve_apart
from kbr.knowledge.theory import Theory
from kbr.messages.errors import InputError, LimitError
from kbr.runtime.arrays import Flags

MOST_RULES = 1_000_000

_FACTS = (
    "implication/2 left/3 right/2 negated/1 value/2 link/2 end/3 open/1 member/2 rule/4 negative/3 count/2"
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_VERDICT = re.compile(r"(?<!\S)redundant\((\S*)\)(?!\S)")


def redundant_under(path: str, theory: Theory, rules: RuleTable) -> Flags:
    """All the rules are in one program, since the criterion may compare them with each other."""
    check_criterion(path)
    if len(rules) > MOST_RULES:
        raise LimitError(
            f"{path} can judge {MOST_RULES:,} rules, and there are {len(rules):,}. Raise --support."
        )
    output, messages = solve_apart(
        _program(theory, rules), "--models=2", f"./{path}" if path[0] == "-" else path
    )
    if messages:
        raise _refusal(path, messages)
    *answers, _, _ = _STRING.sub('""', output).split("\n")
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


def check_criterion(path: str) -> None:
    """Refuse a file that cannot be read or parsed, or that has or includes a script."""
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}, which --criterion names.")
    try:
        Path(path).read_text("utf-8")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    statements: list[clingo.ast.AST] = []
    messages: list[str] = []
    try:
        clingo.ast.parse_files([path], statements.append, logger=lambda _, message: messages.append(message))
    except (RuntimeError, UnicodeError) as error:
        raise _refusal(path, "".join(messages) or str(error)) from error
    for script in (each for each in statements if each.ast_type == clingo.ast.ASTType.Script):
        file, line, _ = script.location.begin
        raise InputError(f"{file}:{line}: a criterion cannot have a #script. kbr runs only its rules.")


def _program(theory: Theory, rules: RuleTable) -> str:
    engine = ClingoEngine(theory)
    items = enumerate(engine.theory.items(range(engine.theory.atom_count)))
    counts = np.zeros(0, np.int64) if rules.set_counts is None else rules.set_counts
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
    """A warning is refused too: a misspelt predicate would change the verdicts in silence."""
    if re.search(r"no atoms over signature.*\s+redundant/1", messages):
        return InputError(f"{path} has no rule that derives redundant(R).")
    return InputError(f"clingo cannot use the criterion {path}:\n{messages.strip()}")
