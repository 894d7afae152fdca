"""Refusing an output file before the work starts, so that neither a file nor the wait is lost."""

from collections.abc import Sequence
from glob import glob
from pathlib import Path
from typing import NamedTuple

from kbr.messages.errors import OptionError
from kbr.options.settings import find_settings
from kbr.runtime.files import check_writable


class Documents(NamedTuple):
    """The paths of what a command writes beside its results."""

    report: str | None = None
    audit: str | None = None
    chart: str | None = None

    def check(self) -> None:
        """Refuse a path that is named like another kind of file, or that holds one."""
        from kbr.io.overwriting import AUDIT, CHART, REPORT, check_document_path

        for path, kind in ((self.report, REPORT), (self.audit, AUDIT), (self.chart, CHART)):
            if path:
                check_document_path(path, kind)


NO_DOCUMENTS = Documents()


def check_destinations(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    """Refuse an output that would land on an input or on another output, or that cannot be written."""
    taken = {_identity(file) for name in inputs if name for file in (name, *glob(name))}  # noqa: PTH207
    if settings := find_settings().path:
        taken.add(_identity(settings))
    for name in filter(None, outputs):
        path = Path(name).expanduser().resolve()
        if _identity(name) in taken and not path.is_char_device():
            raise OptionError(f"{name} is already an input or an output of this run. Choose another name.")
        if any(_identity(folder) in taken for folder in path.parents):
            raise OptionError(f"{name} would be read as a part of this run's input. Choose another folder.")
        check_writable(name)
        taken.add(_identity(name))


def _identity(name: str | Path) -> object:
    """A key that is the same for every name of one file, whatever its links and letter case."""
    path = Path(name).expanduser()
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino
