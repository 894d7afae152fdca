"""Writing a file whole or not at all."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kbr.messages.errors import OutputError

PathLike = str | os.PathLike[str]
Stamp = tuple[int, int] | None


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` only once all of them are written."""
    target = Path(path).expanduser()
    try:
        check_writable(path)
        if is_stream(target):
            with target.open("ab") as stream:
                yield stream
            return
        target = target.resolve()
        draft = target.with_name(f".kbr-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_writable(path: PathLike) -> None:
    """Refuse a path that is a folder, lies in no folder, or is read-only.

    The system would let kbr replace a read-only file, so this check is what protects one.
    """
    target = Path(path).expanduser()
    if target.is_dir():
        raise OutputError(f"Cannot write {path}: it is a folder.")
    if not target.resolve().parent.is_dir():
        raise OutputError(f"Cannot write {path}: no such folder.")
    if target.is_file() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise OutputError(f"Cannot write {path}: it is read-only. Choose another name, or make it writable.")


def is_stream(path: Path) -> bool:
    """Whether a path is a device, a pipe, or an open descriptor such as /dev/stdout, even of a file."""
    link = path.parent / path.readlink() if path.is_symlink() else path
    return path.exists() and (not path.is_file() or any(map(_is_descriptor, (path, link))))


def _is_descriptor(path: Path) -> bool:
    """Whether a path names an open descriptor, as /dev/fd/1 and /proc/self/fd/1 do."""
    return path.parent.name == "fd" and path.parent.resolve().parts[1] in ("dev", "proc")


def stamp_of(path: str | None) -> Stamp:
    """A file's size and time, which tell later whether it has changed. None if it is no regular file."""
    try:
        status = Path(path or "").stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None
