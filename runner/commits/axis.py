"""Commits as an axis. Each is built and installed, or only laid beside the script."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from repro.registry.commit_boundary import short
from repro.registry.errors import Inconclusive
from repro.registry.model import end_of_day
from repro.runner.commits.repository import Repository
from repro.runner.experiment import Experiment
from repro.runner.measure import Probe
from repro.runner.planning import Planner, Refused, Request, Resolved
from repro.runner.sources.archive import Archive
from repro.runner.sources.wheels import BuildFailed, Wheels


@dataclass(frozen=True)
class CommitAxis:
    repository: Repository
    package: str
    planner: Planner
    wheels: Callable[[str | None], Wheels]
    """For a Python version."""
    import_path: str | None = None
    """If set, that folder of each commit goes beside the script, and nothing is built."""
    subdirectory: str = ""
    """Where the project is, for a build."""
    dated_by: str | None = None
    """A commit whose day dates every environment, in place of each commit's own."""
    held: Resolved | None = None
    """The other packages, whatever a commit declares that it needs. Without it, each gets those of its day."""

    def candidates(self, experiment: Experiment, commit: str) -> Iterable[Probe]:
        try:
            python = self.held.environment.python if self.held else experiment.recipe.python
            experiment, wheel = self._with_commit(experiment, commit, python)
        except BuildFailed as failure:
            if self.held:
                return [Probe(experiment, Refused(failure.message))]
            # Only the ends of a search are run in environments of their own, and those must build.
            raise Inconclusive(failure.message, "If the project is not at the top, give --subdirectory.") from failure
        if self.held:
            return [Probe(experiment, self.held.with_wheel(wheel) if wheel else self.held)]
        cutoff = end_of_day(self.repository.commit(self.dated_by or commit).date)
        plans = self.planner.plans(Request(experiment.recipe, cutoff, archives=experiment.archives))
        return (Probe(experiment, plan) for plan in plans)

    def label(self, commit: str) -> str:
        return f"{self.package} at {short(commit)}"

    def _with_commit(
        self, experiment: Experiment, commit: str, python: str | None
    ) -> tuple[Experiment, Archive | None]:
        if self.import_path is not None:
            script = experiment.script
            script = replace(script, files={**self.repository.files(commit, self.import_path), **script.files})
            # With no package named, importing it from beside the script does not count as shadowing it.
            return replace(
                experiment, script=script, recipe=experiment.recipe.without(self.package), package=None
            ), None
        self.repository.fetch_files(commit)
        date = end_of_day(self.repository.commit(commit).date)
        wheel = self.wheels(python).of_commit(self.repository.folder, commit, self.subdirectory, date)
        if wheel.name != self.package:
            raise BuildFailed(f"Commit {short(commit)} builds the package {wheel.name}, not {self.package}.")
        extras = {extra for asked in experiment.recipe.parsed() if asked.name == self.package for extra in asked.extras}
        wheel = replace(wheel, extras=f"[{','.join(sorted(extras))}]" if extras else "")
        return replace(experiment, archives=(*experiment.archives, wheel)), wheel
