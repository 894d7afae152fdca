"""Kinds of item set and bases of rules, read straight from their definitions."""

from tests import naive


def itemsets(rows, min_count, kind):
    """{items: count}"""
    return of_kind(rows, naive.frequent_itemsets(rows, min_count), kind)


def of_kind(rows, frequent, kind):
    with_empty = frequent | {frozenset(): len(rows)}
    tests = {
        "frequent": lambda s: True,
        "closed": lambda s: closure(rows, s) == s,
        "maximal": lambda s: not any(s < other for other in frequent),
        "generators": lambda s: all(with_empty[s - {item}] > frequent[s] for item in s),
    }
    return {items: count for items, count in frequent.items() if tests[kind](items)}


def closure(rows, items):
    return frozenset.intersection(*(frozenset(row) for row in rows if items <= set(row)))


def basis(rows, name, min_count, confidence, **limits):
    """The rules that no other of the same support and confidence outdoes, of the kind that `name` keeps."""
    rules = naive.rules(rows, min_count, confidence, **limits)
    alike = {}
    for (x, y), count in rules.items():
        alike.setdefault((count, naive.count(rows, x)), []).append((x, y))
    minmax = {
        (x, y)
        for group in alike.values()
        for x, y in group
        if not any(x1 <= x and y <= y1 and (x1, y1) != (x, y) for x1, y1 in group)
    }
    exact = {(x, y) for x, y in minmax if y <= closure(rows, x)}
    closed = itemsets(rows, min_count, "closed")
    covers = {
        (x, y)
        for x, y in minmax - exact
        for lower, upper in [(closure(rows, x), closure(rows, x | y))]
        if not any(lower < between < upper for between in closed)
    }
    return {"minmax": minmax, "generic": exact, "informative": minmax - exact, "reduced": covers}[name]
