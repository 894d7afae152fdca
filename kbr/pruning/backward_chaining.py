"""The premises of every argument that the knowledge has for a conclusion, by backward chaining.

Given `-> [a]`, `[a] -> [z]` and `[b] -> [z]`, the only minimal premise set of z is the empty one, yet
`[b] -> [z]` is an argument in its own right. The search starts from the conclusion, and replaces one atom at
a time by the left side of an implication that gives it (SLD resolution, without circular arguments). It so
finds each premise set that is minimal under some of the statements. A further statement can only add to them.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from kbr.knowledge.claims import parts_of
from kbr.knowledge.theory import Implication, Theory

# Tangled knowledge has exponentially many arguments for one conclusion. The shortest are tried first, and
# a longer one that is missed can only leave a rule spared.
_MOST_TRIES = 3_000


class Chain(NamedTuple):
    """An argument for a conclusion: if the atoms `needed` hold, the `implications` lead to it."""

    needed: frozenset[int]  # items and wildcards
    derived: frozenset[int]  # the atoms that the argument gives, and so may not assume
    implications: tuple[Implication, ...]


class BackwardChainer:
    """Finds the arguments of one theory, and the item sets that meet their needs."""

    def __init__(self, theory: Theory) -> None:
        self._wildcard_of: list[int] = theory.wildcard_of.tolist()
        self._denials = [each for each in theory.implications if each.negated]
        self._giving: dict[int, list[Implication]] = defaultdict(list)
        self._given_values: dict[int, list[int]] = defaultdict(list)  # by their wildcard
        for implication in theory.implications:
            if not implication.negated:
                for part in parts_of(implication):
                    self._giving[part.right[0]].append(part)
        for atom in self._giving:
            if not self._is_wildcard(atom):
                self._given_values[self._wildcard_of[atom]].append(atom)

    def chains_to(self, item: int) -> Iterator[Chain]:
        """The arguments that end in `item`, or in a wildcard that determines its attribute."""
        last_steps = [*self._giving[item], *self._giving[self._wildcard_of[item]]]
        starts = [
            Chain(frozenset(last.left), frozenset([item]), (last,))
            for last in last_steps
            if item not in last.left
        ]
        return self._unfolded(starts, assumed=frozenset())

    def chains_against(self, items: Sequence[int]) -> Iterator[Chain]:
        """The arguments that `items` lead to both sides of a negative statement, and so cannot all hold."""
        assumed = self.atoms_met_by(items)
        starts = [Chain(frozenset(each.left + each.right), frozenset(), (each,)) for each in self._denials]
        for chain in self._unfolded(starts, assumed):
            if chain.needed & assumed:
                yield chain._replace(needed=chain.needed - assumed)

    def atoms_met_by(self, items: Iterable[int]) -> frozenset[int]:
        """The items themselves, and the wildcards of their attributes."""
        return frozenset(atom for item in items for atom in (item, self._wildcard_of[item]) if atom >= 0)

    def premise_sets(self, chain: Chain, items: Sequence[int]) -> Iterator[frozenset[int]]:
        """Each part of `items` that meets the needs of `chain`, with one value for each wildcard."""
        usable = [item for item in items if item not in chain.derived]
        named = [atom for atom in chain.needed if not self._is_wildcard(atom)]
        open_wildcards = chain.needed - self.atoms_met_by(named)
        choices = [
            [item for item in usable if self._wildcard_of[item] == wildcard] for wildcard in open_wildcards
        ]
        for values in product(*choices):
            yield frozenset([*named, *values])

    def _unfolded(self, starts: list[Chain], assumed: frozenset[int]) -> Iterator[Chain]:
        """`starts` and all that they unfold into, breadth first. The atoms `assumed` need no argument."""
        queue = deque(starts)
        derived_sets_by_need: dict[frozenset[int], list[frozenset[int]]] = defaultdict(list)
        tries = 0
        while queue:
            chain = queue.popleft()
            earlier = derived_sets_by_need[chain.needed]
            # An earlier chain with the same needs and fewer derived atoms unfolds into all that this would.
            if any(derived <= chain.derived for derived in earlier):
                continue
            earlier.append(chain.derived)
            yield chain
            if tries < _MOST_TRIES:
                needs = sorted(chain.needed - assumed)
                longer_chains = [longer for atom in needs for longer in self._deriving(atom, chain)]
                queue.extend(longer_chains)
                tries += len(longer_chains)

    def _deriving(self, atom: int, chain: Chain) -> Iterator[Chain]:
        """The chains that derive `atom`, which `chain` needs, and need its premises instead."""
        for given in (atom, *self._given_values[atom]):
            if given in chain.derived:
                continue
            derived = chain.derived | {atom, given}
            for implication in self._giving[given]:
                if derived.isdisjoint(implication.left):
                    needed = (chain.needed - derived).union(implication.left)
                    yield Chain(needed, derived, (implication, *chain.implications))

    def _is_wildcard(self, atom: int) -> bool:
        return self._wildcard_of[atom] == atom
