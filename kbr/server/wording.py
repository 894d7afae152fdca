"""The words that the workbench's scripts put on the page, and kbr's messages in the terms of that page.

The phrases have slots as those of `kbr.render.report.wording` do.
"""

import re

from kbr.options.base import flag_of

PHRASES = {
    "server.stopped": "kbr serve has stopped. What was saved is in the file. Start it again to go on.",
    # Whether the results are up to date.
    "fresh.first": "Working out the results…",
    "fresh.working": "Updating…",
    "fresh.progress": "{step}… {seconds} s.",
    "fresh.someStep": "Working",
    "fresh.old": "The results on show are from before.",
    "fresh.cancelled": "You cancelled the run.",
    "fresh.question": "kbr has a question for you, at the top of the page.",
    "fresh.held": "This list is from before your marks, so that its rows stay put.",
    "fresh.unsaved": "Your edit is not saved, so the results do not allow for it.",
    # What an action did.
    "add.done": "Added to {file}.",
    "add.nothing": "The file already says that.",
    "settings.changed": "The settings are changed.",
    "settings.question": "{doubt} Which is right?",
    "report.writing": "Writing the report…",
    "report.saved": "The report is in your downloads, as {name}.",
    "change.findings": "{count:finding}",
    "change.rules": "{count:rule}",
    "change.went": "{what} went",
    "change.came": "{what} came",
    "change.amongListed": " among those listed",
    "change.sameFindings": "The findings are the same.",
    "change.sameRules": "The rules are the same.",
    # The names of the actions that can be taken back.
    "undo.button": "Undo {name}",
    "undo.done": "Took back {name}.",
    "undo.nothing": "There is nothing to undo.",
    "undo.adding": "adding {statements}",
    "undo.discard": "discarding your edit",
    "undo.settings": "the change of target or thresholds",
    "undo.role": "the new role of {name}",
    "undo.answer": "the answer “{meaning}”",
    "editor.saved": "Saved",
    "editor.unsaved": "Not saved",
    "editor.savedAs": "Saved {file}.",
    "editor.discarded": "Your edit is discarded.",
    "editor.place": "{severity}, line {line}",
    "editor.line": "Line {line}: ",
    "editor.more": "More",
    "compose.another": "One more",
    "suggest.looking": "Looking…",
    "suggest.accept": "Accept",
    "suggest.hide": "Hide",
    "columns.none": "These data are lists of items, so they have no columns.",
    "columns.roleOf": "The role of {name}",
    "why.looking": "Working out the answer…",
    "why.title": "About this rule",
    "why.none": "There is no answer",
    "rows.heading": "The rows behind it",
    "rows.group": "All in the group",
    "rows.holding": "Those with the conclusion",
    "rows.breaking": "Those without it",
    "rows.download": "Download them as CSV",
}

THRESHOLD_TITLES = {
    "support": "Support (0–1)",
    "min_count": "Least rows",
    "confidence": "Confidence (0–1)",
    "max_length": "Most items",
    "min_odds": "Least odds ratio",
    "alpha": "Risk of chance",
}

_ROLE_OPTIONS = (
    "column",
    "no_cut",
    "ignore",
    "unit",
    "id_column",
    "item_column",
    "quantity_column",
    "weight_column",
)
_CONTROLS = {
    flag_of("target"): "“Outcome”",
    **{flag_of(name): f"“{title}”" for name, title in THRESHOLD_TITLES.items()},
    **{flag_of(name): "“Columns”" for name in _ROLE_OPTIONS},
}
_FLAG = re.compile(r"(?<![\w\[-])--[a-z]+(?:-[a-z]+)*")

# A flag does something, and a panel is a place. So advice on roles is reworded whole, and not flag by flag.
_ADVICE = {
    r"--no-cut keeps a column": "To keep a column, give it another role under “Columns”",
    r"--ignore drops a column": "To leave a column out, give it that role under “Columns”",
    r"--no-cut .+ keeps each of its values": "to keep each value, make it “Categories” under “Columns”",
    r"--ignore would drop it": "it can be left out under “Columns”",
    r"--weight-column takes (.+) as a count": r"\1 is taken as a count",
    r"`kbr columns` shows how it was read, and --column .+ changes that": "change its role under “Columns”",
    r"with --(ignore|quantity-column)\b": "under “Columns”",
}


def naming_controls(message: str) -> str:
    """A message with the page's control in place of each flag. It says where the other flags belong."""
    for advice, replacement in _ADVICE.items():
        message = re.sub(advice, replacement, message)
    reworded = _FLAG.sub(lambda flag: _CONTROLS.get(flag[0], flag[0]), message)
    if others := dict.fromkeys(_FLAG.findall(reworded)):
        reworded += (
            f" (This page has no control for {' or '.join(others)}. Give it when you start kbr serve.)"
        )
    return reworded
