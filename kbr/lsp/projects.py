"""The settings around a file, and the rules that they name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Thread

from kbr.authoring.checking.review import review
from kbr.io.knowledge import KnowledgeLoader
from kbr.messages.errors import KbrError
from kbr.options.reading import ReadOptions
from kbr.options.settings import Settings, find_settings
from kbr.run import Run
from kbr.runtime.files import Stamp, stamp_of


@dataclass
class Project:
    """One `kbr.toml` and the run on its data.

    `run` has no input until the data are mined, and never gets one if there are `problems`.
    """

    settings: Settings
    stamp: Stamp = None  # tells when the data have changed
    run: Run = field(default_factory=lambda: Run(None))
    notes: tuple[str, ...] = ()  # how the data were read
    problems: tuple[str, ...] = ()


class Projects:
    """Mines each project's data once, in the background, and calls `on_loaded` from that thread."""

    def __init__(self, on_loaded: Callable[[Project], object]) -> None:
        self._on_loaded = on_loaded
        self._by_settings: dict[Path | None, Project] = {}

    def around(self, file: Path) -> Project:
        """The project of the nearest `kbr.toml` above a file, loaded again if it or its data changed."""
        try:
            settings = find_settings(file.parent)
        except KbrError as error:
            return Project(Settings(), problems=(str(error),))
        project, stamp = self._by_settings.get(settings.path), stamp_of(str(settings.data or ""))
        if project is None or (project.settings, project.stamp) != (settings, stamp):
            project = self._by_settings[settings.path] = Project(settings, stamp)
            if settings.data:
                with suppress(KbrError):  # Groups files need their encoding even before the data are read.
                    project.run = project.run.using(
                        ReadOptions(encoding=settings.run_options.reading.encoding)
                    )
                Thread(target=self._load, args=(project,), daemon=True).start()
            else:
                with _noting_problems(project):  # such as an unknown name under `reduce`
                    project.run = Run(None, options=settings.run_options)
        return project

    def _load(self, project: Project) -> None:
        """Read and mine a project's data, by checking its saved knowledge once."""
        with _noting_problems(project):
            run = Run(project.settings.data, options=project.settings.run_options)
            quick = replace(run.options.pruning, engine="native")  # the one that keeps up with typing
            # The saved knowledge may add items to the data.
            loader = KnowledgeLoader(encoding=run.options.reading.encoding)
            for file in filter(Path.is_file, project.settings.knowledge):
                loader.add_file(file)
            run = run.using(quick)
            project.notes = review(run, loader.knowledge, loader.errors).notes
            project.run = run
        self._on_loaded(project)


@contextmanager
def _noting_problems(project: Project) -> Iterator[None]:
    """Record an error of kbr's as the project's problem, for the editor to show."""
    try:
        yield
    except KbrError as error:
        project.problems = (str(error),)
