"""Where results go, and in what form."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, BinaryIO, ClassVar

from kbr.cli import console
from kbr.cli.destinations import NO_DOCUMENTS, Documents, check_destinations
from kbr.messages.errors import OptionError
from kbr.messages.text import counted
from kbr.options.base import Options, option
from kbr.options.run import RunOptions

if TYPE_CHECKING:
    from kbr.api.records import RecordTable
    from kbr.core.rules import RuleTable
    from kbr.run import Run

_FORMATS = "table, jsonl, csv, tsv, kbr, parquet, xlsx, spmf or pmml"


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """`--format`, `-o` and `--top`: a table of the first results on the terminal, or all in a file."""

    TITLE: ClassVar[str] = "Output"
    USUAL_TOP: ClassVar[int] = 30

    format: str | None = option(None, f"{_FORMATS}. Default: by the extension of -o, or table.", "NAME")
    output: str | None = field(
        default=None, metadata={"help": "Write to this file.", "metavar": "FILE", "aliases": ["-o"]}
    )
    top: int | None = option(None, "Rows of the table; 0 for all. Default: 30.", "N", least=0)

    @property
    def is_table(self) -> bool:
        return self.format == "table" or (self.format is None and self.output is None)

    def emit(
        self,
        count: int,
        noun: str,
        show: Callable[[int], None],
        write: Callable[[str | BinaryIO, str | None], None],
    ) -> None:
        """Send `count` results where the options say.

        `show(n)` prints the first n as a table, and `write(destination, format)` saves them all.
        """
        if not self.is_table:
            self.save(count, noun, write)
            return
        most = self.USUAL_TOP if self.top is None else self.top
        shown = min(count, most) if most else count
        show(shown)
        if rest := count - shown:
            console.show(
                f"... and {counted(rest, 'more ' + noun)}. --top N shows more, and -o FILE saves all."
            )

    def save(self, count: int, noun: str, write: Callable[[str | BinaryIO, str | None], None]) -> None:
        """Have `write(destination, format)` save `count` results, in the file of `-o` or else on stdout."""
        write(self.output or sys.stdout.buffer, self.format)
        if self.output:
            console.tell(f"Wrote {counted(count, noun)} to {self.output}")

    def check(self, *inputs: str | None, beside: Documents = NO_DOCUMENTS) -> None:
        """Refuse now what would otherwise fail after the work, or would overwrite one of `inputs`.

        `beside` has the other outputs of the command.
        """
        from kbr.io.output import FORMATS, format_of
        from kbr.io.overwriting import check_results_path

        if self.format not in (None, "table", *FORMATS):
            raise OptionError(f"--format must be {_FORMATS}, not {self.format!r}.")
        if self.output and self.is_table:
            raise OptionError("The table is for the terminal. Give -o another --format.")
        if self.top is not None and not self.is_table:
            raise OptionError("--top is for the table. Every other format holds all results.")
        if self.output and not self.format:
            format_of(self.output)
        check_destinations([self.output, *beside], inputs)
        beside.check()
        if self.output:
            check_results_path(self.output)

    def checked_run(
        self,
        source: str | None,
        knowledge: list[str] | None,
        options: RunOptions,
        data: str | None = None,
        reads: Sequence[str | None] = (),
        beside: Documents = NO_DOCUMENTS,
    ) -> "Run":
        """Make the command's run, after checking the outputs against its inputs and all else it `reads`."""
        from kbr.api.arguments import run_for

        run = run_for(source, knowledge, options, data)
        self.check(source, data, options.pruning.criterion_file, *run.knowledge.files, *reads, beside=beside)
        return run


@dataclass(frozen=True, kw_only=True)
class RuleOutputOptions(OutputOptions):
    sort: str | None = option(None, "Order by this measure, best first.", "MEASURE")


def emit_rules(rules: "RuleTable", run: "Run", options: RuleOutputOptions) -> None:
    """Show or save the rules that pass `--only` and `--exclude`, in the order of `--sort`."""
    from kbr.core.ranking import best_rules, by_measure
    from kbr.io.output import write_rules
    from kbr.render.tables import rule_columns

    if run.options.selection.given():
        chosen = rules.take(run.select(rules))
        console.tell(f"{len(chosen):,} of {counted(len(rules), 'rule')} pass --only and --exclude")
        rules = replace(chosen, complete=rules.complete and len(chosen) == len(rules))
    if options.sort:
        rules = rules.take(by_measure(rules, options.sort))

    def show(most: int) -> None:
        first = rules.take(slice(most) if options.sort else best_rules(rules, most))
        console.show_table(rule_columns(first, options.sort))

    options.emit(len(rules), "rule", show, partial(write_rules, rules))


def emit_records(result: "RecordTable", noun: str, options: OutputOptions) -> None:
    """Show or save a table of results, between its notes and its summary."""
    console.tell(*result.notes)
    console.tell_diagnostics(result.warnings)
    options.emit(len(result), noun, lambda most: console.show_table(result.columns(most)), result.write)
    console.tell(result.summary)
