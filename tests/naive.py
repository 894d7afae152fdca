"""The definitions of docs/redundancy.md and docs/mining.md, read literally. Slow, and plainly right.

Items are `Item`s and sets are frozensets. An implication is (left, right, negated).
"""

from fractions import Fraction
from itertools import chain, combinations

from kbr.core.items import Item


def subsets(items, least=1):
    sizes = range(least, len(items) + 1)
    return map(frozenset, chain.from_iterable(combinations(sorted(items), size) for size in sizes))


def count(rows, items):
    return sum(items <= set(row) for row in rows)


def frequent_itemsets(rows, min_count, max_length=None):
    occurring = {itemset for row in rows for itemset in subsets(set(row))}
    counts = {
        itemset: count(rows, itemset) for itemset in occurring if len(itemset) <= (max_length or len(itemset))
    }
    return {itemset: found for itemset, found in counts.items() if found >= min_count}


def rules(rows, min_count, confidence, max_length=None, max_consequent=None, target=None):
    """{(X, Y): count}"""
    return {
        (itemset - right, right): found
        for itemset, found in frequent_itemsets(rows, min_count, max_length).items()
        for right in subsets(itemset)
        if right != itemset
        and len(right) <= (max_consequent or len(right))
        and (target is None or right == {target})
        and Fraction(found, count(rows, itemset - right)) >= Fraction(str(confidence))
    }


def implications_of(theory):
    return [
        (frozenset(theory.items(left)), frozenset(theory.items(right)), negated)
        for left, right, _, negated in theory.implications
    ]


def holds(left, items):
    """`items` may hold wildcards, for attributes that are determined."""
    return all(atom in items or atom in {Item.wildcard(item.attribute) for item in items} for atom in left)


def given(right, under_test):
    return right | {item for item in under_test if Item.wildcard(item.attribute) in right}


def closure(items, implications, under_test):
    while True:
        fired = [
            given(right, under_test)
            for left, right, negated in implications
            if not negated and holds(left, items)
        ]
        if (larger := frozenset(items).union(*fired)) == items:
            return larger
        items = larger


def derivable(items, implications):
    return {item for item in items if item in closure(items - {item}, implications, items)}


def conditions(x, y, implications):
    """{(number, item)} of Definition 4."""
    steps = [
        (left, given(right - left, x | y) - left) for left, right, negated in implications if not negated
    ]
    found = set()
    for left, right in steps:
        found |= {(1, item) for item in right & y if holds(left, x)}
        found |= {(3, item) for item in right & x if holds(left, x - {item})}
        found |= {(4, item) for item in right & y if holds(left, y - {item})}
        if holds(left, x) and any(holds(middle, right) and y <= end for middle, end in steps):
            found |= {(2, item) for item in y}
    return found


def denied(x, y, implications, by_rivals=True):
    """With every attribute single-valued, unless not `by_rivals`."""
    known = closure(x | y, implications, x | y)
    leading = set().union(*(a | b for a, b, negated in implications if negated and holds(a | b, known)))
    values = [item for item in known if by_rivals and item.attribute and item.value]
    leading |= {a for a in values for b in values if a.attribute == b.attribute and a != b}
    for _ in range(len(implications) + 1):
        leading |= {item for item in known if Item.wildcard(item.attribute) in leading}
        for left, right, negated in implications:
            if not negated and holds(left, known) and right & leading:
                leading |= left
    return y & leading


def redundant_items(x, y, implications, criterion="closure", negated=False):
    if negated:
        return redundant_items(x, frozenset(), implications, criterion) | denied(x, y, implications)
    if criterion == "definition4":
        return {item for _, item in conditions(x, y, implications)}
    if criterion == "algorithm1":
        return derivable(x | y, implications)
    return derivable(x, implications) | (derivable(x | y, implications) & y)


def core(x, y, implications):
    for item in sorted(x, key=lambda item: item.key, reverse=True):
        x -= derivable(x, implications) & {item}
    for item in sorted(y, key=lambda item: item.key, reverse=True):
        y -= derivable(x | y, implications) & {item}
    return x, y


def is_surprise(x, y, implications, negated=False):
    """With every attribute single-valued."""
    known = closure(x, implications, x)
    if negated:
        return y <= known
    rivals = (
        a.attribute and a.attribute == b.attribute and a.value not in ("", b.value) for a in known for b in y
    )
    return any(rivals) or bool(denied(x, y, implications, by_rivals=False))
