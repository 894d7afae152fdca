"""What the tests of reading share."""

import pytest

import kbr
from kbr.io.inputs import read_input
from kbr.messages.questions import AmbiguityError
from kbr.options.reading import ReadOptions

LOANS = [
    ["income", "age", "rate", "zip"],
    ["high", "31", "1.5", "007"],
    ["low", "45", "2", "120"],
    ["high", "31", "1.5", "007"],
    ["NA", "60", "", "120"],
]
LOAN_ROWS = [
    {"income=high", "age=31", "rate=1.5", "zip=007"},
    {"income=low", "age=45", "rate=2", "zip=120"},
    {"income=high", "age=31", "rate=1.5", "zip=007"},
    {"income=NA", "age=60", "zip=120"},
]


def read(source, **options):
    return read_input(source, ReadOptions(**options))


def choices_for(reader, source, **options):
    with pytest.raises(AmbiguityError) as question:
        reader(source, **options)
    return [choice.options for choice in question.value.choices]


def breaches(statement, source):
    """How many rows break a statement."""
    return len(kbr.rows(None, source, knowledge=kbr.parse_knowledge(statement)))


def rows_of(data):
    """Each row as a set of labels, once it is checked against the counts that came with it."""
    rows = list(data.rows.rows())
    assert all(len(row) == len(set(row)) for row in rows)
    assert data.item_counts.tolist() == [sum(i in row for row in rows) for i in range(len(data.vocabulary))]
    return [{data.vocabulary[item].label for item in row} for row in rows]


def counts_of(data, attribute):
    return {data.vocabulary.values[i]: data.item_counts[i] for i in data.vocabulary.values_of(attribute)}


def notes_of(data):
    return " ".join(data.reading.notes)


def as_text(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)
