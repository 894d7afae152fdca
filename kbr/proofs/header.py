"""The first line of an audit, in any of its formats. `docs/verifying.md` describes the file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from kbr.core.items import Item
from kbr.knowledge.groups import Group
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import GroupsFile, Knowledge, Statement
from kbr.options.pruning import PruneOptions
from kbr.options.run import SelectOptions
from kbr.proofs.record import item_spelled

FORMAT_KEY = "kbr_audit"
# An audit of this format must match, line by line, a run that is made again. So a change to what the
# safeguards decide needs a new format too.
FORMAT_VERSION = 3
# An audit of sequences has this under "about", the second key of its first line.
ABOUT_SEQUENCES = "sequences"

Record = Mapping[str, Any]
Role = Literal["data", "rules", "knowledge", "criterion"]


class Input(NamedTuple):
    """One input of the run, with its hash if it was a file."""

    role: Role
    name: str
    sha256: str | None


class Withheld(NamedTuple):
    """The numbers of rules that `--only` or `--exclude` kept out of the audit."""

    removed: int = 0
    spared: int = 0
    kept: int = 0
    added: int = 0  # how many of all those were cores that `--rewrite` added


@dataclass(frozen=True)
class Header:
    """What an audit says about its run as a whole."""

    format: int
    options: Record
    pruning: PruneOptions  # those of `options` that say how rules were removed
    selection: SelectOptions  # those that say which rules are listed; formats 1 and 2 do not record them
    mined_with: Record | None  # the options of mining, if the rules were mined before the knowledge was given
    inputs: list[Input]
    rules: int
    kept: int
    withheld: Withheld
    knowledge: Knowledge  # from format 3 on, its groups have only the members that the proofs need
    inner_groups: dict[Item, list[Item]] | None  # the groups inside each group; None if all members are there
    set_aside: list[Record]
    unnamed_set_aside: int  # the number of further claims, about items that the audit does not name
    cased: list[Item]  # the items that only their case tells from another

    @classmethod
    def of(cls, record: Record) -> "Header":
        """Read a header. Raises a built-in error or a `KbrError` if a field is missing or wrong."""
        version, options = int(record[FORMAT_KEY]), dict(record["options"])
        statements = record["statements"]
        knowledge = Knowledge(tuple(_statement(entry, number) for number, entry in enumerate(statements, 1)))
        if version == 1:
            mined_with, inputs = options, _inputs_of_format_1(record, knowledge)
            withheld, unnamed_set_aside = Withheld(), 0
        else:
            mined_with = record["mined_with"] and dict(record["mined_with"])
            inputs = [Input(**entry) for entry in record["inputs"]]
            withheld = Withheld(*(_count(record["withheld"][name]) for name in Withheld._fields))
            unnamed_set_aside = _count(record["unnamed_set_aside"])
        return cls(
            format=version,
            options=options,
            pruning=PruneOptions.taken_from(options),
            selection=SelectOptions.taken_from(options),
            mined_with=mined_with,
            inputs=inputs,
            rules=_count(record["rules"]),
            kept=_count(record["kept"]),
            withheld=withheld,
            knowledge=knowledge,
            inner_groups=_inner_groups(statements) if version >= 3 else None,
            set_aside=list(record["set_aside"]),
            unnamed_set_aside=unnamed_set_aside,
            cased=list(map(item_spelled, record["cased"])),
        )

    @property
    def is_current(self) -> bool:
        """Whether the audit was written under the safeguards of this version of kbr."""
        return self.format == FORMAT_VERSION

    @property
    def lacks_group_members(self) -> bool:
        """Whether the run had a groups file, of which the audit holds too little to make the run again."""
        return self.inner_groups is not None and bool(self.knowledge.of_type(GroupsFile))

    @property
    def may_repeat_rules(self) -> bool:
        """Whether one rule may be there twice, as saved rules can be and mined rules cannot."""
        if self.format == 1:  # It does not say which they were, but only mining needs a support.
            return not (self.options.get("support") or self.options.get("min_count"))
        return any(each.role == "rules" for each in self.inputs)


def _count(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise ValueError(f"{value} is no count")
    return value


def _statement(record: Record, number: int) -> Statement:
    """The statement that an entry of the header describes, which must be the one with this number."""
    if record["statement"] != number:
        raise ValueError(f"statement {number} is out of place")
    statement = parse_statement(record["text"], str(record["file"]), int(record["line"]))
    if isinstance(statement, GroupsFile):
        groups = (
            Group(item_spelled(group["item"]), str(group["attribute"]), tuple(map(str, group["values"])))
            for group in record.get("groups", ())
        )
        statement = replace(statement, groups=tuple(groups))
    return replace(statement, name=record["name"])


def _inner_groups(statements: list[Record]) -> dict[Item, list[Item]]:
    """For each group of these entries of the header, the groups that are said to lie inside it."""
    return {
        item_spelled(group["item"]): list(map(item_spelled, group["inside"]))
        for statement in statements
        for group in statement.get("groups", ())
    }


def _inputs_of_format_1(record: Record, knowledge: Knowledge) -> list[Input]:
    """Format 1 gives no roles. It lists the input, then any data behind it, and then the knowledge files."""
    knowledge_files = {statement.span.file for statement in knowledge}
    inputs = []
    for place, entry in enumerate(record["inputs"]):
        name = entry["name"]
        is_knowledge = name in knowledge_files or (place > 0 and name.endswith(".kbr"))
        inputs.append(Input("knowledge" if is_knowledge else "data", name, entry["sha256"]))
    if [each.role for each in inputs[:2]] == ["data", "data"]:
        inputs[0] = inputs[0]._replace(role="rules")
    return inputs
