from kbr.messages.notes import Note, spelled


def short_rows(*lines):
    return Note("Skipped {count}: {examples}.", len(lines), examples=lines, example_noun="line")


def test_notes_of_one_kind_add_up_and_keep_their_first_examples():
    assert spelled([short_rows("2")]) == ("Skipped 1 row: line 2.",)
    notes = [short_rows("2", "3", "5"), Note("A remark."), short_rows("7", "8", "9"), Note("A remark.")]
    assert spelled(notes) == ("Skipped 6 rows: lines 2, 3, 5, 7, 8 and 1 more.", "A remark.")


def test_subjects_stay_apart_and_a_count_of_nothing_is_dropped():
    notes = [
        Note("Skipped {count} with no {subject}.", n, subject=s) for n, s in [(1, "a"), (2, "b"), (0, "c")]
    ]
    assert spelled(notes) == ("Skipped 1 row with no a.", "Skipped 2 rows with no b.")


def test_braces_in_the_text_of_users_stay_text():
    notes = [Note("Read {count}."), Note("No {subject}.", 1, subject="{count}")]
    assert spelled(notes) == ("Read {count}.", "No {count}.")
