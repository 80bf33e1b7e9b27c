"""Git repositories that tests create, holding a tiny package that builds with no index."""

import os
import subprocess
from pathlib import Path

from tests.index import BEHAVIOURS

PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import zipfile

def build_wheel(folder, *more, **settings):
    with zipfile.ZipFile(folder + "/widget-9-py3-none-any.whl", "w") as wheel:
        wheel.write("src/widget/__init__.py", "widget/__init__.py")
        metadata = "Metadata-Version: 2.1\\nName: widget\\nVersion: 9\\n" + open("requires.txt").read()
        wheel.writestr("widget-9.dist-info/METADATA", metadata)
        wheel.writestr("widget-9.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("widget-9.dist-info/RECORD", "widget/__init__.py,,\\n")
    return "widget-9-py3-none-any.whl"
"""


class Repo:
    """Written in one go by git fast-import. Index it by a commit's name for its hash."""

    def __init__(self, path: Path):
        self.path = path
        self.letters = {}
        self._hashes = {}
        self._stream = []
        path.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")

    def git(self, *arguments, stdin=None):
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        command = ["git", "-C", self.path, *arguments]
        return subprocess.run(command, input=stdin, env=variables, check=True, capture_output=True, text=True).stdout

    def commit(self, name, letter, *parents, subject=None, code=None, requires="", date=1_620_000_000):
        """`letter` is one of BEHAVIOURS, or x for a commit that does not build. The last commit made is HEAD."""
        self.letters[name] = letter
        marks = {each: number for number, each in enumerate(self.letters, 1)}
        files = {
            "pyproject.toml": PROJECT,
            "backend.py": "raise SystemExit('no compiler')" if letter == "x" else BACKEND,
            "requires.txt": f"Requires-Dist: {requires}\n" * bool(requires),
            "src/widget/__init__.py": code or f"# {name}\ndef work():\n    {BEHAVIOURS.get(letter, 'pass')}\n",
        }
        self._stream += ["reset refs/heads/main", "commit refs/heads/main", f"mark :{marks[name]}"]
        self._stream += [f"committer Test <test@example.org> {date + marks[name]} +0000", _data(subject or name)]
        self._stream += [f"{'merge' if number else 'from'} :{marks[each]}" for number, each in enumerate(parents)]
        self._stream += [f"M 644 inline {path}\n{_data(text)}" for path, text in files.items()]
        self._stream += [f"reset refs/tags/{name}\nfrom :{marks[name]}"]
        self._hashes.clear()

    def graph(self, text):
        """Words such as `name=letter<parent,parent`. With no `<`, the parent is the commit before."""
        for word in text.split():
            name, _, rest = word.partition("=")
            letter, forks, parents = rest.partition("<")
            self.commit(name, letter, *(parents.split(",") if forks else list(self.letters)[-1:]))
        return self.written()

    def written(self):
        self.git("fast-import", "--quiet", "--force", stdin="\n".join(self._stream) + "\n")
        tags = self.git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/tags").splitlines()
        self._hashes = dict(map(str.split, tags))
        return self

    def __getitem__(self, name):
        return self._hashes[name]

    def name_of(self, commit):
        return next(name for name in self.letters if self[name] == commit)


def _data(text):
    return f"data {len(text.encode())}\n{text}"


class Checkout:
    """A user's project, whose files tests write and commit."""

    git = Repo.git

    def __init__(self, path: Path):
        self.path = path
        path.mkdir(exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        for key, value in {"user.name": "Test", "user.email": "test@example.org", "commit.gpgSign": "false"}.items():
            self.git("config", key, value)

    def write(self, files):
        """Text or bytes by name. None removes the file."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Change")
        return self.git("rev-parse", "HEAD").strip()
