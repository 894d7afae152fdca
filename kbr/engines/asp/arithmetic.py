"""Arithmetic in a user's criterion that cannot overflow in silence.

clingo computes with 32-bit integers, and a result that does not fit wraps around. `100 * N` does so from
about 21 million rows on. So each operation of a criterion is rewritten into a call of `CheckedArithmetic`,
which ends the run at the first result that does not fit.
"""

import operator
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from clingo import Number, String, Symbol, SymbolType, ast

LARGEST_INTEGER = 2**31 - 1

_SUM_SCALE = 1024  # A second sum, of the weights divided by this, shows whether the first has wrapped.
_DIGITS_THAT_ALWAYS_FIT = 9

_CHECKED_OPERATORS = {
    ast.BinaryOperator.Plus: "add",
    ast.BinaryOperator.Minus: "subtract",
    ast.BinaryOperator.Multiplication: "multiply",
    ast.BinaryOperator.Power: "power",
}
_SUMS = (ast.AggregateFunction.Sum, ast.AggregateFunction.SumPlus)


class CriterionError(Exception):
    """A criterion cannot be run. The message begins with the file and line of the cause."""


def _overflow(place: str, what: str) -> CriterionError:
    return CriterionError(
        f"{place}: {what} does not fit into clingo's integers, which end at {LARGEST_INTEGER:,}. "
        "Use smaller factors, or divide the counts first: 2*N < M says the same as 100*N < 50*M."
    )


class CheckedArithmetic:
    """The functions that a rewritten criterion calls with `@`. `place` is the caller's file and line."""

    def add(self, place: Symbol, left: Symbol, right: Symbol) -> Symbol:
        return _checked(place, left, "+", right, operator.add)

    def subtract(self, place: Symbol, left: Symbol, right: Symbol) -> Symbol:
        return _checked(place, left, "-", right, operator.sub)

    def multiply(self, place: Symbol, left: Symbol, right: Symbol) -> Symbol:
        return _checked(place, left, "*", right, operator.mul)

    def power(self, place: Symbol, left: Symbol, right: Symbol) -> Symbol:
        return _checked(place, left, "**", right, _power)

    def total(self, place: Symbol, total: Symbol, scaled: Symbol) -> Symbol:
        """Check a `#sum` against `scaled`, the sum of the same weights divided by `_SUM_SCALE`.

        A sum that has wrapped lies a multiple of 2**32 away from what the scaled one estimates.
        """
        if abs(scaled.number * _SUM_SCALE - total.number) > LARGEST_INTEGER:
            raise _overflow(place.string, "a #sum")
        return total


def _checked(
    place: Symbol, left: Symbol, sign: str, right: Symbol, apply: Callable[[int, int], int]
) -> Symbol:
    """The result of one operation on two of clingo's numbers. Raises CriterionError unless it fits."""
    try:
        result = apply(left.number, right.number)
    except (RuntimeError, ZeroDivisionError) as error:  # `number` raises on a symbol that is no number
        raise CriterionError(f"{place.string}: the operation {left} {sign} {right} is undefined.") from error
    if abs(result) > LARGEST_INTEGER:
        raise _overflow(place.string, f"{left} {sign} {right}")
    return Number(result)


def _power(base: int, exponent: int) -> int:
    """As clingo's `**`, but a huge exponent is lowered to one that is still sure to overflow."""
    if exponent < 0 and base != 0:
        return 0
    return int(base ** (min(exponent, 32) if abs(base) > 1 else exponent))


class ArithmeticChecker(ast.Transformer):
    """Rewrites one statement of a criterion so that `CheckedArithmetic` does its arithmetic.

    clingo can solve a term such as `P+1` or `2*X` for its variable, which a call would prevent. So such
    a term stays as it is where it is matched against facts: in an atom of a rule's body.
    """

    def __init__(self) -> None:
        self._numbers = count()

    def visit_Rule(self, rule: ast.AST) -> ast.AST:  # noqa: N802 - clingo dispatches on these names
        """Rewrite a rule, whose body may gain the literals that check a sum."""
        body = [self.visit(literal, in_body=True) for literal in rule.body]
        body = [part for literal in body for part in self._with_checked_sum(literal)]
        return rule.update(head=self.visit(rule.head), body=body)

    def visit_SymbolicAtom(self, atom: ast.AST, in_body: bool = False) -> ast.AST:  # noqa: N802
        return atom.update(**self.visit_children(atom, is_matched=in_body))

    def visit_BinaryOperation(self, term: ast.AST, is_matched: bool = False, **_: bool) -> ast.AST:  # noqa: N802
        """Turn `+`, `-`, `*` or `**` into a checked call, unless clingo has to solve it for a variable."""
        term = term.update(**self.visit_children(term, is_matched=is_matched))
        name = _CHECKED_OPERATORS.get(ast.BinaryOperator(term.operator_type))
        operands = {term.left.ast_type, term.right.ast_type}
        is_linear = operands == {ast.ASTType.Variable, ast.ASTType.SymbolicTerm}
        if name is None or (is_matched and is_linear and name != "power"):
            return term
        return _call(name, term.location, term.left, term.right)

    def visit_Function(self, term: ast.AST, **context: bool) -> ast.AST:  # noqa: N802
        if term.external:
            raise CriterionError(f"{_place(term.location)}: a criterion cannot call @{term.name}.")
        return term.update(**self.visit_children(term, **context))

    def visit_SymbolicTerm(self, term: ast.AST, **_: bool) -> ast.AST:  # noqa: N802
        """Refuse a number that is too large. The parser wraps it, so its digits are read from the file."""
        begin, end = term.location
        if term.symbol.type == SymbolType.Number and end.column - begin.column > _DIGITS_THAT_ALWAYS_FIT:
            line = Path(begin.filename).read_bytes().split(b"\n")[begin.line - 1]
            digits = line[begin.column - 1 : end.column - 1].decode()
            if int(digits, 0) > LARGEST_INTEGER:
                raise _overflow(_place(term.location), digits)
        return term

    def visit_Script(self, script: ast.AST) -> ast.AST:  # noqa: N802
        raise CriterionError(f"{_place(script.location)}: a criterion cannot have a #script.")

    def _with_checked_sum(self, literal: ast.AST) -> Iterator[ast.AST]:
        """`S = #sum {...}` becomes three literals: the sum, a scaled sum, and a check that gives S.

        clingo compares a sum with a bound in 64 bits, so only a sum that is assigned can wrap.
        """
        if not _assigns_a_sum(literal):
            yield literal
            return
        atom, guard = literal.atom, literal.atom.left_guard
        location, number = literal.location, next(self._numbers)
        total, scaled = (ast.Variable(location, f"Kbr{name}{number}") for name in ("Total", "Scaled"))
        scaled_elements = [
            _with_scaled_weight(element, location) for element in atom.elements if element.terms
        ]
        yield literal.update(atom=atom.update(left_guard=guard.update(term=total)))
        scaled_sum = atom.update(
            left_guard=guard.update(term=scaled), elements=scaled_elements, right_guard=None
        )
        yield literal.update(atom=scaled_sum)
        checked = ast.Guard(ast.ComparisonOperator.Equal, _call("total", location, total, scaled))
        yield literal.update(atom=ast.Comparison(guard.term, [checked]))


def _assigns_a_sum(literal: ast.AST) -> bool:
    """Whether a literal of a rule's body has the form `S = #sum {...}`."""
    if literal.ast_type != ast.ASTType.Literal or literal.sign != ast.Sign.NoSign:
        return False
    atom = literal.atom
    if atom.ast_type != ast.ASTType.BodyAggregate or atom.function not in _SUMS:
        return False
    return atom.left_guard is not None and atom.left_guard.comparison == ast.ComparisonOperator.Equal


def _with_scaled_weight(element: ast.AST, location: ast.Location) -> ast.AST:
    """An element of a `#sum` whose weight is divided by `_SUM_SCALE`.

    The old weight stays as a further term, or else elements that now weigh the same would count only once.
    """
    scale = ast.SymbolicTerm(location, Number(_SUM_SCALE))
    weight = ast.BinaryOperation(location, ast.BinaryOperator.Division, element.terms[0], scale)
    return element.update(terms=[weight, *element.terms])


def _call(name: str, location: ast.Location, *arguments: ast.AST) -> ast.AST:
    """The term `@name(place, arguments...)`."""
    place = ast.SymbolicTerm(location, String(_place(location)))
    return ast.Function(location, name, [place, *arguments], external=True)


def _place(location: ast.Location) -> str:
    return f"{location.begin.filename}:{location.begin.line}"
