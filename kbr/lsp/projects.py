"""The settings around a file, and the rules that they name."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Thread

from kbr.authoring.checking.review import Subject
from kbr.messages.errors import KbrError
from kbr.options.settings import Settings, find_settings
from kbr.run import Run


@dataclass
class Project:
    """`subject` is empty until the data are mined, and stays so if there is a `problem`."""

    settings: Settings
    stamp: object = None  # tells when the data have changed
    subject: Subject = field(default_factory=Subject)
    problem: str | None = None


class Projects:
    """Mines each project's data once, in the background, and calls `on_loaded` from that thread."""

    def __init__(self, on_loaded: Callable[[Project], object]) -> None:
        self._on_loaded = on_loaded
        self._by_settings: dict[Path | None, Project] = {}

    def around(self, file: Path) -> Project:
        try:
            settings = find_settings(file.parent)
        except KbrError as error:
            return Project(Settings(), problem=str(error))
        project, stamp = self._by_settings.get(settings.path), _stamp(settings.data)
        if project is None or (project.settings, project.stamp) != (settings, stamp):
            project = self._by_settings[settings.path] = Project(settings, stamp)
            if settings.data:
                Thread(target=self._load, args=(project,), daemon=True).start()
            else:
                project.subject = Subject.of(Run(None, options=settings.run_options))
        return project

    def _load(self, project: Project) -> None:
        try:
            run = Run(project.settings.data, options=project.settings.run_options)
            quick = replace(run.options.pruning, engine="native")  # the one that keeps up with typing
            project.subject = Subject.of(run.using(quick))
        except KbrError as error:
            project.problem = str(error)
        self._on_loaded(project)


def _stamp(path: Path | None) -> object:
    try:
        status = path and path.stat()
    except OSError:
        return None
    return status and (status.st_mtime_ns, status.st_size)
