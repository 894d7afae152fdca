"""Statements that follow from the others, and knowledge with nothing to spare."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, product

from kbr.authoring.checking.reasoner import Reasoner, by_statement, cited
from kbr.authoring.checking.wording import duplicates, removal
from kbr.core.vocabulary import Vocabulary
from kbr.engines.derivations import Derivation
from kbr.knowledge.grounding import Atoms, ground
from kbr.knowledge.statements import Knowledge, Law, Statement
from kbr.knowledge.theory import Implication, Theory
from kbr.messages.diagnostics import Diagnostic

_MOST_STEPS_PROVED = 8  # a longer derivation only names its statements


def implied_statements(theory: Theory) -> dict[int, Diagnostic]:
    """A warning for each law that follows from the others, by its index.

    All of those laws can be removed together, since each proof draws only on the laws that stay.
    """
    reasoner, groups = Reasoner(theory), by_statement(theory)
    found = {}
    for index in _mute_implied(reasoner):
        claims = [theory.implications[implication] for implication in groups[index]]
        if diagnostic := _explained(reasoner, theory.knowledge[index], claims):
            found[index] = diagnostic
    return found


def _mute_implied(reasoner: Reasoner) -> list[int]:
    """Mute each law that follows from those not yet muted, last first, and return their indices in order.

    Other statements stay, since a definition or a group does more than imply. So does a law that is partly
    set aside, since it says more than is left of it.
    """
    written = reasoner.written
    implied, groups, claims = [], by_statement(reasoner.theory), by_statement(written)
    needed = _pendant_equivalences(reasoner.theory, groups)
    needed |= {implication.statement for implication in written.set_aside}
    needed |= {index for index, each in enumerate(written.knowledge) if not isinstance(each, Law)}
    for statement, indices in reversed(groups.items()):
        if statement in needed or any(map(reasoner.is_only_source, indices)):
            continue
        reasoner.mute(indices)
        if all(reasoner.entails(written.implications[index]) for index in claims[statement]):
            implied.append(statement)
        else:
            reasoner.unmute(indices)
    return implied[::-1]


def _pendant_equivalences(theory: Theory, groups: dict[int, list[int]]) -> set[int]:
    """Statements that cannot follow from the others, found without a closure. They make up trees of `<->`.

    An equivalence that shares only one atom with the rest gives them nothing, and can be cut off. It is
    needed if it concludes an atom of its own.
    """
    users = defaultdict(set)
    for left, right, statement, _ in theory.implications:
        for atom in left + right:
            users[atom].add(statement)
    waiting = {index for index, law in theory.knowledge.numbered(Law) if law.both_ways and index in groups}
    plain = set(waiting) - {user for atom in users if theory.wildcard_of[atom] >= 0 for user in users[atom]}
    needed = set()
    while waiting:
        statement = waiting.pop()
        parts = [theory.implications[index] for index in groups[statement]]
        shared = {atom for part in parts for atom in part.left + part.right if len(users[atom]) > 1}
        if len(shared) > 1 or statement not in plain:
            continue
        if any({*part.right} - {*part.left} - shared for part in parts):
            needed.add(statement)
        for atom in shared:
            users[atom].discard(statement)
            waiting |= users[atom] if len(users[atom]) == 1 else set()
    return needed


def _explained(reasoner: Reasoner, statement: Statement, claims: list[Implication]) -> Diagnostic | None:
    """The warning for a muted law, with the proof of its hardest claim if that is short."""
    theory = reasoner.theory
    traces = [reasoner.derivation(claim) for claim in claims]
    claim, fired = max(zip(claims, traces, strict=True), key=lambda pair: len(pair[1]))
    if not fired:  # its right side repeats its left, which has a message of its own
        return None
    is_plain = all(max(theory.implications[index].right) < reasoner.written.atom_count for index in fired)
    proof = _proof(reasoner, claim, fired) if is_plain and len(fired) <= _MOST_STEPS_PROVED else []
    message = f"this follows from {cited(theory, traces)}"
    return Diagnostic("implied", "warning", message, statement.span, tuple(proof), removal(statement))


def _proof(reasoner: Reasoner, claim: Implication, fired: list[int]) -> list[str]:
    """The lines of the proof of a claim, from the implications that lead to it."""
    theory, last = reasoner.theory, reasoner.theory.implications[fired[-1]]
    if not claim.negated:
        proof = Derivation(theory, claim.left, ()).fire(fired).proof_of(claim.right)
    elif reasoner.denied_directly(claim):
        proof = Derivation(theory, claim.left, ()).fire(fired[:-1]).proof_against(last)
    else:
        derivation = Derivation(theory, claim.right + claim.left, ()).fire(fired[:-1])
        proof = derivation.proof_by_contraposition(last, claim.left, claim.right[0])
    return str(proof).split("\n")


def minimal_cover(knowledge: Knowledge) -> Knowledge:
    """Knowledge with the same closures, from which no implication and no term can be taken.

    This is the minimal cover of database theory (Maier, 1980): split each law, drop the conditions that are
    not needed, drop the laws that follow from the rest, and join what is left. Other kinds of statement stay
    as they are, unless they repeat one. No column is assumed to have one value in a row.
    """
    origins, parts = [], []
    nothing = Vocabulary.of([])
    repeats = duplicates(knowledge, nothing)
    for index, statement in enumerate(knowledge):
        if index in repeats and not isinstance(statement, Law):
            continue
        for part in _parts(statement):
            origins.append(index)
            parts.append(part)
    whole = Knowledge(tuple(parts))
    reasoner, atoms = Reasoner(ground(whole, nothing, assume_one_value=False)), Atoms(nothing, whole)
    parts = [_with_least_conditions(part, reasoner, atoms) for part in parts]
    implied = set(_mute_implied(Reasoner(ground(Knowledge(tuple(parts)), nothing, assume_one_value=False))))
    kept = [index for index in range(len(parts)) if index not in implied]
    groups = groupby(kept, origins.__getitem__)
    joined = (_joined(knowledge[origin], [parts[index] for index in group]) for origin, group in groups)
    return Knowledge(tuple(statement for statements in joined for statement in statements))


def _parts(statement: Statement) -> Iterator[Statement]:
    """A law for each direction and conclusion of a law. Any other statement is its own only part."""
    if not isinstance(statement, Law):
        yield statement
        return
    for left, right in statement.directions(Knowledge()):
        for conclusion in [right] if statement.negated else [(term,) for term in right]:
            yield Law(left, conclusion, statement.span, negated=statement.negated)


def _with_least_conditions(part: Statement, reasoner: Reasoner, atoms: Atoms) -> Statement:
    """A part of a law without the conditions that it does not need, which are tried last first."""
    if not isinstance(part, Law):
        return part
    right, left = tuple(atoms.of(term.items[0]) for term in part.right), part.left
    for place in reversed(range(len(left))):
        rest = left[:place] + left[place + 1 :]
        cases = list(product(*map(atoms.choices, rest)))
        claims = [Implication(chosen, right, 0, part.negated) for chosen in cases]
        if part.negated and len(right) == 1 and right[0] in reasoner.theory.absences:
            # The shorter law would give the absence as well, so that must follow too.
            claims += (Implication(chosen, (reasoner.theory.absences[right[0]],), 0) for chosen in cases)
        if all(map(reasoner.entails, claims)):
            left = rest
    return replace(part, left=left, right=tuple(dict.fromkeys(part.right)))


def _joined(original: Statement, parts: list[Statement]) -> list[Statement]:
    """What is left of a statement, on as few lines as its left sides allow."""
    if parts == list(_parts(original)):
        return [original]
    lines: dict[object, Statement] = {}
    for part in parts:
        earlier = lines.get(part.left)
        lines[part.left] = replace(earlier, right=earlier.right + part.right) if earlier else part
    first, *others = lines.values()
    return [replace(first, name=original.name, comment=original.comment), *others]
