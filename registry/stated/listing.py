"""Text with a package on each line, alone or somewhere in a bug report."""

import re

from repro.registry.stated import requirement_lines
from repro.registry.stated.conda import take_conda_row, take_conda_spec
from repro.registry.stated.environment import Statements
from repro.registry.stated.labels import VERSION, known_as, note_mentions, take_labelled, version_blocks
from repro.registry.stated.requirement_lines import (
    NOT_FROM_AN_INDEX,
    Include,
    note_not_understood,
    take_include,
    take_option_or_location,
    take_requirement,
)
from repro.registry.util import printable

_LONGEST_LINE = 2000
_DECORATION = re.compile(r"^(?:[>*•|+│├└─]\s*|-\s+|\d+[.)]\s+|\[(?:pip3?|conda)\]\s*)+|`|\*\*|\s*\|$", re.IGNORECASE)
_TABLE_HEAD = re.compile(r"(?i)(package|name|library)[\s|]+version\b.*")
_TABLE_ROW = re.compile(r"([A-Za-z0-9][\w.-]*)[\s|]+(v?\d[\w.+!-]*)(?:\s+\d\w*)?(?:\s+((?:[/~]|[A-Za-z]:\\).*))?")
_RULE = re.compile(r"[-=:|\s]*|(~~~|```)\w*")
_CONDA = re.compile(
    r"(?im)^\W{0,9}(packages in environment at|name version build|\$ conda create|(channels|dependencies):$)"
)
_CONDA_KEY = re.compile(r"(?i)(name|channels|prefix):.*|(dependencies|pip):|@explicit")
_HEADING = re.compile(r"(?i)(?:#+ |\*\*)?([a-z][\w.-]* version):?(?:\*\*)?:?")
_TREE_ROW = re.compile(r"([\w.-]+) \[required: .*, installed: (\S+)\]")
_EDITABLE_NAME = re.compile(r"(?i)#+ Editable .*\(([\w.-]+)==")
_INSTALL = re.compile(r"(?i)(?:[!%$]\s*)?(?:uv |python3? -m )?pip3? install\s(.*)")
_INCLUDING_OPTION = re.compile(r"(?<!\S)(?:-[rc] ?|--(?:requirement|constraint)[ =])\S+")
_INSTALLED = re.compile(r"(?i)(?:Successfully installed|related packages:)\s(.*)")
_PYTHON_IN_PATHS = re.compile(r"(?i)[/\\]python(3)\.?(\d+)[/\\](?:lib[/\\])?(?:site|dist)-packages")
_PYTHON_STATED = re.compile(
    r"(?im)^\W{0,9}python(?: version)?\W{1,30}(3\.\d+)(?![\d.]*\s*(?:or|and|\+))|pip-compile with python (3\.\d+)"
)


def read_listing(found: Statements, text: str, include: Include, is_report: bool = False) -> None:
    """`is_report` says that it is no plain list, however many of its lines look like packages."""
    text = printable(text).replace("\ufeff", "").replace("\u200b", "")
    lines = [" ".join(line.split()) for line in text.split("\n")]
    for number, line in enumerate(lines, 1):
        if len(line) > _LONGEST_LINE:
            # Without the word that the cut runs through, which could read as another version.
            lines[number - 1] = line[:_LONGEST_LINE].rpartition(" ")[0]
            if re.search(r"\w(==|-)\d+\.\d", line[len(lines[number - 1]) :]):
                found.cannot_read(line[:_LONGEST_LINE], "too long to read to its end", number, unread="reference")
    _join_docker_commands(lines)
    text = "\n".join(lines)
    # First, since it settles the markers of the lines above it too.
    if stated := _PYTHON_STATED.search(re.sub(r"(?im)^python ?[<>~!].*", "", text)):
        found.state_python(stated[1] or stated[2])
    listing = _Listing(found, lines, _CONDA.search(text) is not None, include)
    listing.is_plain = listing.is_plain and not is_report
    unread = [(number, line) for number, line in enumerate(lines, 1) if line and not listing.take(line, number)]
    for number, line in unread:
        if listing.is_plain:
            note_not_understood(found, _bare(line), number)
        else:
            note_mentions(found, line, number)
    if len(in_paths := set(_PYTHON_IN_PATHS.findall(text))) == 1:
        found.state_python(".".join(in_paths.pop()))


def _join_docker_commands(lines: list[str]) -> None:
    """Each goes onto its first line, so that the other lines keep their numbers."""
    first = None
    for number, line in enumerate(lines):
        if first is not None:
            lines[first], lines[number] = lines[first].removesuffix("\\").rstrip() + " " + line, ""
        elif line.startswith("RUN "):
            first = number
        first = first if line.endswith("\\") else None


class _Listing:
    def __init__(self, found: Statements, lines: list[str], is_conda: bool, include: Include) -> None:
        self._found = found
        self._lines = lines
        self._is_conda = is_conda
        self._is_spec_file = any(line.startswith("# $ conda create") for line in lines[:3])
        self._include = include
        self._in_table = self._in_channels = False
        self._editable: str | None = None
        self._shown: str | None = None
        self._heading: str | None = None
        bare = [line and _bare(line) for line in lines]
        self._among_versions = version_blocks(bare)
        content = [text for text in bare if not _RULE.fullmatch(text)]
        listed = sum(1 for text in content if _looks_listed(text))
        self.is_plain = listed >= 0.6 * len(content)
        """A list, in which every line should be a package; else a report, most of whose lines are something else."""

    def take(self, line: str, number: int) -> bool:
        if editable := _EDITABLE_NAME.match(line):
            self._editable = editable[1]
        if heading := _HEADING.fullmatch(line):
            self._heading = heading[1]
            return True
        text = _bare(line)
        if _RULE.fullmatch(text) or line.startswith("```"):
            return True
        return (
            self._take_answer(text, number)
            or self._take_shown(text, number)
            or self._take_conda(line, text, number)
            or self._take_row(text, number)
            or self._take_command(text, number)
            or self._take_requirement(text, number)
            or take_labelled(self._found, text, number, among_versions=number in self._among_versions)
            or self._take_loose_row(text, number)
        )

    def _take_answer(self, text: str, number: int) -> bool:
        """An issue form, in which the version stands below a heading."""
        heading, self._heading = self._heading, None
        return heading is not None and take_labelled(self._found, f"{heading}: {text}", number)

    def _take_shown(self, text: str, number: int) -> bool:
        """`pip show`."""
        name, self._shown = self._shown, None
        if name and (version := re.fullmatch(r"(?i)version: (\S+)", text)):
            self._found.pin(name, version[1], f"{name} {version[1]}", number)
            return True
        if named := re.fullmatch(r"(?i)name: ([\w.-]+)", text):
            self._shown = named[1]
        return named is not None

    def _take_conda(self, line: str, text: str, number: int) -> bool:
        if self._is_conda and _CONDA_KEY.fullmatch(text):
            self._in_channels = text.lower().startswith("channels")
            return True
        is_conda = self._is_conda or line.lower().startswith("[conda]")
        if self._in_channels or take_conda_row(self._found, text, number, is_conda=is_conda):
            return True
        # In a quoted environment.yml. Any other name means the same to conda and to pip.
        is_quoted_spec = re.match(r"- (\S+::|pytorch\b(?!-)|[\w.-]+=\d)", line)
        is_listed_spec = self._is_spec_file and self.is_plain and re.match(r"[\w.-]+[=<>]", text)
        if (self._is_conda and is_quoted_spec) or is_listed_spec:
            take_conda_spec(self._found, text, number)
            return True
        return False

    def _take_row(self, text: str, number: int) -> bool:
        """`pip list`, pipdeptree, or a Markdown table."""
        if branch := _TREE_ROW.fullmatch(text):
            self._found.pin(branch[1], branch[2], text, number)
            return True
        if _TABLE_HEAD.fullmatch(text):
            self._in_table = True
            return True
        row = _TABLE_ROW.fullmatch(text) if self._in_table else None
        if row:
            self._pin_row(row, number)
        elif not self.is_plain:
            self._in_table = False
        return row is not None

    def _take_loose_row(self, text: str, number: int) -> bool:
        """`pip list | grep`, which has no head."""
        row = _TABLE_ROW.fullmatch(text)
        # In a report, a lone "since 4.42.3" is prose.
        nearby = [_TABLE_ROW.fullmatch(_bare(line)) for line in self._lines[max(0, number - 2) : number + 1]]
        if row and (self.is_plain or sum(1 for word in nearby if word and word[2].count(".") > 1) > 1):
            self._pin_row(row, number)
            return True
        return False

    def _pin_row(self, row: re.Match[str], number: int) -> None:
        name = known_as(row[1])
        if name == "python":
            self._found.state_python(row[2])
        elif row[3] and not re.search("(site|dist)-packages", row[3]):
            self._found.leave_out(row[0], NOT_FROM_AN_INDEX, number, name)
        else:
            self._found.pin(name, row[2], row[0], number)

    def _take_command(self, text: str, number: int) -> bool:
        if installed := _INSTALLED.fullmatch(text):
            for name, _, version in (word.rpartition("-") for word in installed[1].split()):
                if name:
                    self._found.pin(name, version, f"{name}-{version}", number)
            return True
        is_docker = text.startswith("RUN ")
        commands = [part.strip() for part in re.sub(r"^RUN( --\S+)*", "", text).split("&&")] if is_docker else [text]
        installs = [install[1] for command in commands if (install := _INSTALL.fullmatch(command))]
        for arguments in installs:
            for word in (word.strip("'\"") for word in arguments.split()):
                if word.startswith("git+"):
                    take_option_or_location(self._found, word, number)
                elif re.match(r"[\w.\[\],-]+([<>~=!]=|[<>]\d)", word):
                    requirement_lines.take_line(self._found, word.rstrip(";"), number, self._include)
            # A report names files that nobody else has, but a Dockerfile's lie beside it.
            for option in _INCLUDING_OPTION.findall(arguments) if is_docker else ():
                take_include(self._found, option, number, self._include)
        return bool(installs)

    def _take_requirement(self, text: str, number: int) -> bool:
        is_option = self.is_plain or re.fullmatch(r"-\S+[ =]\S+\.(txt|in)", text)
        if is_option and take_include(self._found, text, number, self._include):
            return True
        if (self.is_plain or text.startswith(("-e ", "git+"))) and take_option_or_location(
            self._found, text, number, self._editable
        ):
            self._editable = None
            return True
        parts = [text] if requirement_lines.parsed(text) else re.split(r"(?<=\d)[,;]? (?=[A-Za-z])", text.rstrip(",;"))
        requirements = [found for part in parts if (found := requirement_lines.parsed(part))]
        if len(requirements) < len(parts):
            return False
        # In a report, a lone word is prose and `n == 2` is code.
        if (len(parts) > 1 or not self.is_plain) and not all(
            re.match(rf"[\w.\[\],-]+(=={VERSION}| ?== ?\d+\.\d+\.\d| @ \w+[:+])", part) for part in parts
        ):
            return False
        for part, requirement in zip(parts, requirements, strict=True):
            take_requirement(self._found, requirement, part, number)
        return True


def _bare(line: str) -> str:
    return requirement_lines.without_comment(_DECORATION.sub("", line))


def _looks_listed(text: str) -> bool:
    return bool(
        requirement_lines.parsed(text)
        or re.match(r"--?[a-z]|git\+|\.\.?(/|$)|[\w.-]+=\d[\w.]*=|[\w./-]+::[\w.-]+==?\d", text)
        or re.fullmatch(r"[\w.-]+ v?\d[\w.+!-]*( \S+){0,2}", text)
        or _TABLE_HEAD.fullmatch(text)
    )
