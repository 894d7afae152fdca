"""The definition of a finding, read literally: on rows, with every regression run to the end.

It covers complete tables, and baskets without companions, with links between whole variables.
"""

from itertools import combinations
from math import comb, log

import numpy as np
from scipy.special import expit, xlogy
from scipy.stats import hypergeom, norm


def level(length, item_count, targets, alpha=0.05, max_length=3):
    if targets:
        return alpha / (max_length - 1) / (len(targets) * comb(item_count, length - 1))
    return alpha / (max_length - 1) / (comb(item_count, length) * (length if length > 2 else 1))


def candidates(held, targets=(), min_count=5, max_length=3, alpha=0.05):
    """Each as (conditions, conclusion), in the order of the visits. `held` has a line for each item."""
    frequent = [item for item, rows in enumerate(held) if rows.sum() >= min_count]
    found = []
    for length in range(2, max_length + 1):
        for items in combinations(frequent, length):
            if held[list(items)].all(axis=0).sum() < min_count:
                continue
            for y in set(items).intersection(targets or items):
                x = tuple(item for item in items if item != y)
                if length == 2 and not targets and (held[y].sum(), y) < (held[x[0]].sum(), x[0]):
                    continue
                tests = [_condition_test(held, x, condition, y) for condition in x]
                if max(p for p, _ in tests) < level(length, len(frequent), targets, alpha, max_length):
                    lift = held[y][held[list(x)].all(axis=0)].mean() / held[y].mean()
                    found.append((length, -round(min(g for _, g in tests), 6), -round(lift, 9), x, y))
    return [rule[-2:] for rule in sorted(found)]


def _condition_test(held, x, condition, y):
    rows = held[[item for item in x if item != condition]].all(axis=0)
    table = np.bincount(2 * held[condition][rows] + held[y][rows], minlength=4).reshape(2, 2)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    p = hypergeom.sf(table[1, 1] - 1, table.sum(), table[1].sum(), table[:, 1].sum())
    return p, 2 * (xlogy(table, table) - xlogy(table, expected)).sum()


def findings(held, variable, known=(), targets=(), baskets=False):
    """Each finding, and its expected confidence. `variable` names the variable of each item."""
    item_count = int((held.sum(axis=1) >= 5).sum())

    def span(items):
        return frozenset(variable[item] for item in items)

    def joint(variables):
        return 2 ** np.arange(len(held)) * [name in variables for name in variable] @ held

    def trial(x, y, features):
        parts = [joint(part) for size in range(1, len(x)) for part in combinations(span(x), size)]
        columns = [np.ones(held.shape[1])]
        columns += [codes == value for codes in parts + features for value in np.unique(codes)[1:]]
        if baskets:
            rest = held.sum(axis=0) - held[[*x, y] if len(x) == 1 else [y]].sum(axis=0)
            columns += [rest == 0, np.log1p(rest), np.log1p(rest) ** 2]
        inside = held[list(x)].all(axis=0)
        _, before, rates = _logistic(np.column_stack(columns), held[y])
        slopes, after, _ = _logistic(np.column_stack([*columns, inside]), held[y])
        evidence, observed, expected = 2 * (before - after), held[y][inside].mean(), rates[inside].mean()
        is_visible = len(x) == 1 or observed - expected >= min(0.02, min(expected, 1 - expected) / 5)
        needed = norm.isf(level(len(x) + 1, item_count, targets)) ** 2
        return (evidence, expected) if evidence >= needed and slopes[-1] >= log(1.5) and is_visible else None

    def directions(x, y):
        return [(x, y), ((y,), x[0])] if len(x) == 1 and not targets else [(x, y)]

    def trials(x, y):
        own, goal = span(x), variable[y]
        near = own.union(*(tie for tie in ties if tie & own and goal not in tie))
        sides = [link - {goal} for link in links if goal in link and not own <= link]
        features = [joint(side) for side in sides if (targets or side <= near) and not side < own]
        chosen = {0, 1, 2, len(features)}
        return [trial(x, y, list(some)) for size in chosen for some in combinations(features, size)]

    links, ties, found = list(known), list(known), {}
    for x, y in candidates(held, targets):
        if span([*x, y]) not in links:
            forward, *backward = (trials(*rule) for rule in directions(x, y))
            if all(forward) and all(map(all, backward)):
                found[x, y] = min(forward)[1]
                links.append(span([*x, y]))
            if len(x) == 1 or (x, y) in found:
                ties.append(span([*x, y]))

    def stands_alone(x, y):
        longer = [{*left, right} for left, right in found if {*x, y} < {*left, right}]
        return all(
            trial(left, right, [held[list(items - {right})].all(axis=0) for items in longer])
            for left, right in directions(x, y)
        )

    return {rule: expected for rule, expected in found.items() if stands_alone(*rule)}


def _logistic(design, hits, ridge=1e-4):
    slopes = np.zeros(design.shape[1])
    for _ in range(40):
        rates = expit(design @ slopes)
        curvature = (design.T * (rates * (1 - rates))) @ design + ridge * np.eye(len(slopes))
        step = np.linalg.solve(curvature, design.T @ (hits - rates) - ridge * slopes)
        slopes += step / max(1, abs(step).max())
        if abs(step).max() < 1e-4:
            break
    scores = design @ slopes
    return slopes, (np.logaddexp(0, scores) - hits * scores).sum(), expit(scores)
