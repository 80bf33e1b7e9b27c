"""Putting a commit into a probe: built and installed, or only laid beside the script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from packaging.utils import parse_wheel_filename

from repro.registry.commit_boundary import short
from repro.registry.errors import Inconclusive
from repro.registry.model.release import end_of_day
from repro.registry.verdict import Verdict
from repro.runner.commits.repository import Repository
from repro.runner.events import Remark, StepsLeft
from repro.runner.experiment import Experiment
from repro.runner.measure.prober import Reading
from repro.runner.measure.releases import climb
from repro.runner.planning.plan import Plan
from repro.runner.planning.planner import Request
from repro.runner.session import Session
from repro.runner.sources.archive import Archive
from repro.runner.sources.wheels import BuildFailed, Wheels


@dataclass(frozen=True)
class Checkouts:
    session: Session
    repository: Repository
    package: str
    import_path: str | None = None
    """If set, that folder of each commit goes beside the script, and nothing is built."""
    subdirectory: str = ""
    """Where the project is, for a build."""
    dated_by: str | None = None
    """A commit whose day dates every environment, in place of each commit's own."""

    def of_its_time(self, experiment: Experiment, commit: str, rerun: bool = False) -> Reading:
        """Beside the other packages of its day. For the ends of a search, which must build."""
        try:
            experiment, _ = self.at(experiment, commit, experiment.recipe.python)
        except BuildFailed as failure:
            raise Inconclusive(failure.message, "If the project is not at the top, give --subdirectory.") from failure
        date = self.repository.commit(self.dated_by or commit).date
        prober = self.session.prober

        def read(step: int, plan: Plan) -> Reading:
            return (prober.probe if rerun else prober.read)(experiment, plan, self.label(experiment, commit))

        request = Request(experiment.recipe, end_of_day(date), archives=experiment.archives)
        reading = climb(self.session, experiment, request, read)
        assert reading is not None
        return reading

    def at(self, experiment: Experiment, commit: str, python: str | None) -> tuple[Experiment, Archive | None]:
        """The experiment with that commit in it, and the commit's wheel if it has one. Raises BuildFailed."""
        if self.import_path is not None:
            script = experiment.script
            script = replace(script, files={**self.repository.files(commit, self.import_path), **script.files})
            others = tuple(str(each) for each in experiment.recipe.parsed() if each.name != self.package)
            recipe = experiment.recipe.model_copy(update={"requirements": others})
            # With no package named, importing it from beside the script does not count as shadowing it.
            return replace(experiment, script=script, recipe=recipe, package=None), None
        session = self.session
        self.repository.fetch_files(commit)
        wheels = Wheels(session.home, session.indexes, session.stop, python=python)
        date = end_of_day(self.repository.commit(commit).date)
        archive = wheels.of_commit(self.repository.folder, commit, self.subdirectory, date)
        if archive.name != self.package:
            raise BuildFailed(f"Commit {short(commit)} builds the package {archive.name}, not {self.package}.")
        extras = sorted(
            {extra for each in experiment.recipe.parsed() if each.name == self.package for extra in each.extras}
        )
        archive = replace(archive, extras=f"[{','.join(extras)}]" if extras else "")
        return replace(experiment, archives=(*experiment.archives, archive)), archive

    def label(self, experiment: Experiment, commit: str) -> str:
        return f"{experiment.name}: {self.package} at {short(commit)}"


class CommitSampler:
    """Runs commits with every other package held as in `held`, whatever a commit declares that it needs."""

    def __init__(self, checkouts: Checkouts, experiment: Experiment, held: Plan) -> None:
        self.held = held
        self.readings: dict[str, Reading] = {}
        self._checkouts = checkouts
        self._experiment = experiment

    @property
    def seen(self) -> dict[str, Sequence[Verdict]]:
        return {commit: reading.verdicts for commit, reading in self.readings.items()}

    def sample(self, totals: Mapping[str, int], steps_left: int) -> None:
        session = self._checkouts.session
        session.observer(StepsLeft(steps_left))
        width = session.prober.width(self._experiment)
        self.readings.update(session.prober.each(width, lambda commit: self._read(commit, totals[commit]), totals))

    def _read(self, commit: str, runs: int) -> Reading:
        reading = self.readings.get(commit)
        if reading and len(reading.verdicts) >= runs:
            return reading
        prober, label = self._checkouts.session.prober, self._checkouts.label(self._experiment, commit)
        experiment, plan = self._placed(commit)
        reading = reading or prober.read(experiment, plan, label)
        while len(reading.verdicts) < runs:
            again = prober.probe(experiment, plan, f"{label} (again)")
            reading = Reading(plan, reading.attempts + again.attempts, reading.verdicts + again.verdicts)
        return reading

    def _placed(self, commit: str) -> tuple[Experiment, Plan]:
        environment = self.held.environment
        assert environment is not None
        try:
            experiment, archive = self._checkouts.at(self._experiment, commit, environment.python)
        except BuildFailed as failure:
            self._checkouts.session.observer(Remark(f"  {short(commit)} cannot be tested: it does not build."))
            return self._experiment, self.held.model_copy(update={"environment": None, "refusal": failure.message})
        if archive:
            packages = environment.packages | {archive.name: str(parse_wheel_filename(archive.path.name)[1])}
            sources = environment.sources | {archive.name: archive.source}
            environment = environment.model_copy(update={"packages": packages, "sources": sources})
        return experiment, self.held.model_copy(update={"environment": environment})
