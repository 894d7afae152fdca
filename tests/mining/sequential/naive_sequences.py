"""Sequential patterns, read straight from their definition."""

from collections import Counter
from itertools import combinations


def patterns_in(sequence, max_length=None, max_gap=None):
    """Every pattern that a sequence holds, each a tuple of sorted tuples."""
    ending_at = []
    for step in sequence:
        parts = [part for size in range(len(step)) for part in combinations(sorted(step), size + 1)]
        earlier = {()}.union(*(ending_at if max_gap is None else ending_at[-max_gap - 1 :]))
        grown = {(*prefix, part) for prefix in earlier for part in parts}
        ending_at.append({p for p in grown if max_length is None or sum(map(len, p)) <= max_length})
    return set().union(*ending_at)


def frequent(sequences, min_count, max_length=None, max_gap=None):
    counts = Counter(p for sequence in sequences for p in patterns_in(sequence, max_length, max_gap))
    return {pattern: count for pattern, count in counts.items() if count >= min_count}


def holds(sequence, pattern, max_gap):
    ends = [at for at, step in enumerate(sequence) if set(pattern[0]) <= set(step)]
    for part in pattern[1:]:
        reached = range(len(sequence))
        reached = [at for at in reached if any(0 <= at - end - 1 <= max_gap for end in ends)]
        ends = [at for at in reached if set(part) <= set(sequence[at])]
    return bool(ends)


def closed(sequences, min_count, max_length=None, max_gap=None):
    counts = frequent(sequences, min_count, max_length, max_gap)
    longest_first = sorted(counts, key=lambda pattern: -sum(map(len, pattern)))
    return {
        pattern: count
        for rank, pattern in enumerate(longest_first)
        for count in [counts[pattern]]
        if not any(
            counts[other] == count and holds(other, pattern, len(other) if max_gap is None else max_gap)
            for other in longest_first[:rank]
        )
    }
