"""Made-up packages, published on the test index and read into an API history that holds nothing else."""

from textwrap import dedent

from repro.registry.api.library import ApiHistory
from repro.registry.api.names import name_history
from repro.registry.checking.project import check_project, read_project
from repro.registry.diagnosis import diagnose
from repro.registry.stated import StatedEnvironment
from repro.runner.reading.extending import read_releases


class MadeUp:
    def __init__(self, index, folder):
        self.index = index
        self.history = ApiHistory([folder])

    def publish(self, name, *releases, first=0, **options):
        """Releases 1.0, 1.1, ... Each is the code of `__init__.py`, or several files by their path in the package."""
        for number, release in enumerate(releases, first):
            files = {"__init__.py": release} if isinstance(release, str) else release
            paths = {path if "{info}" in path else f"{name}/{path}": dedent(text) for path, text in files.items()}
            self.index.add(name, f"1.{number}", files=paths, date=f"2024-01-{number % 28 + 1:02}", **options)

    def read(self, name, *releases, **options):
        self.publish(name, *releases, **options)
        return read_releases(self.history, name)

    def states(self, name):
        """A letter for each release: `y` if it has the name, `n` if not, and `?` if reading cannot tell."""
        letters = {"present": "y", "absent": "n", "unknown": "?"}
        return "".join(letters[item.state] * len(item.versions) for item in name_history(self.history, name).stretches)

    def changes(self, name):
        return [(change.at, change.kind, change.detail) for change in name_history(self.history, name).changes]

    def diagnose(self, text, **versions):
        return diagnose(dedent(text), self.history, StatedEnvironment("a test", versions) if versions else None)

    def check(self, code, before, to):
        """`code` is one script, or several files by their path. `to` is a list of requirements, or versions."""
        folder = self.history.folders[0].with_name("project")
        for path, text in ({"app.py": code} if isinstance(code, str) else code).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(dedent(text))
        old = StatedEnvironment("before", before)
        new = to if isinstance(to, list) else StatedEnvironment("after", to)
        return check_project([], old, new, self.history, read_project([folder], old, self.history))

    def blamed(self, text, **versions):
        blames = self.diagnose(text, **versions).blames
        return [(blame.change.package, blame.change.kind, blame.change.at) for blame in blames]
