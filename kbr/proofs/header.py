"""The first line of an audit, in either format. `docs/verifying.md` describes the file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from kbr.core.items import Item
from kbr.knowledge.groups import Group
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import GroupsFile, Knowledge, Statement
from kbr.options.pruning import PruneOptions
from kbr.proofs.record import item_spelled

FORMAT_KEY = "kbr_audit"
FORMAT_VERSION = 2

Record = Mapping[str, Any]
Role = Literal["data", "rules", "knowledge", "criterion"]


class Input(NamedTuple):
    role: Role
    name: str
    sha256: str | None


class Withheld(NamedTuple):
    """What is counted and not spelled out, because of `--only` or `--exclude`."""

    removed: int = 0
    spared: int = 0
    kept: int = 0
    added: int = 0  # how many of all those were cores that `--rewrite` added


@dataclass(frozen=True)
class Header:
    format: int
    options: Record
    pruning: PruneOptions  # those of `options` that say how rules were removed
    mined_with: Record | None  # if the rules were mined before the knowledge could bear on the bins
    inputs: list[Input]
    rules: int
    kept: int
    withheld: Withheld
    knowledge: Knowledge
    set_aside: list[Record]
    unnamed_set_aside: int  # claims about items that are in none of the audit's rules
    cased: list[Item]

    @classmethod
    def of(cls, record: Record) -> "Header":
        """Raises a built-in error or a `KbrError` if a field is missing or wrong."""
        knowledge = Knowledge(tuple(map(_statement, record["statements"])))
        version, options = int(record[FORMAT_KEY]), dict(record["options"])
        withheld = Withheld(**{name: int(count) for name, count in record.get("withheld", {}).items()})
        if min(withheld) < 0:
            raise ValueError(withheld)
        is_old = version == 1
        return cls(
            version,
            options,
            PruneOptions.taken_from(options),
            options if is_old else record["mined_with"] and dict(record["mined_with"]),
            _old_inputs(record, knowledge) if is_old else [Input(**entry) for entry in record["inputs"]],
            int(record["rules"]),
            int(record["kept"]),
            withheld,
            knowledge,
            list(record["set_aside"]),
            int(record.get("unnamed_set_aside", 0)),
            list(map(item_spelled, record["cased"])),
        )

    @property
    def may_repeat_rules(self) -> bool:
        """Saved rules can list one twice, and mined rules cannot. Format 1 does not say which they were."""
        if self.format == 1:
            return not (self.options.get("support") or self.options.get("min_count"))
        return any(each.role == "rules" for each in self.inputs)


def statement_to_json(number: int, statement: Statement) -> dict[str, Any]:
    span, listed = statement.span, statement.groups if isinstance(statement, GroupsFile) else ()
    groups = [group._asdict() | {"item": str(group.item)} for group in listed]
    record = {"statement": number, "name": statement.name, "file": span.file, "line": span.line}
    return record | {"text": str(statement)} | ({"groups": groups} if groups else {})


def _statement(record: Record) -> Statement:
    groups = tuple(
        Group(item_spelled(group["item"]), str(group["attribute"]), tuple(map(str, group["values"])))
        for group in record.get("groups", ())
    )
    statement = parse_statement(record["text"], str(record["file"]), int(record["line"]))
    if isinstance(statement, GroupsFile):
        statement = replace(statement, groups=groups)
    return replace(statement, name=record["name"])


def _old_inputs(record: Record, knowledge: Knowledge) -> list[Input]:
    """Format 1 lists the input, then any data behind it, then the knowledge files."""
    files = {statement.span.file for statement in knowledge}
    inputs = [
        Input("knowledge" if name in files or (place and name.endswith(".kbr")) else "data", name, digest)
        for place, (name, digest) in enumerate((entry["name"], entry["sha256"]) for entry in record["inputs"])
    ]
    if [each.role for each in inputs[:2]] == ["data", "data"]:
        inputs[0] = inputs[0]._replace(role="rules")
    return inputs
