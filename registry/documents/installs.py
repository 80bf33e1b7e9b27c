"""Commands that install packages. A probe's environment is shared, so they are read and never run."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement

from repro.registry.documents.document import OmittedCode, Position
from repro.registry.errors import InputError
from repro.registry.stated import read_environment, requirement_lines
from repro.registry.stated.labels import WELL_KNOWN, known_as
from repro.registry.util import parse_requirement

_PYTHON = r"""(?:["']?(?:\S*python[\d.]*|py|\{sys\.executable\}|\$\w+)["']? +-m +)?"""
_PIP = rf"(?:sudo +)?(?:\w+=\S* +)*{_PYTHON}(?:uv +)?(?:\S*/)?pip[\d.]*(?: +-[\w-]+)*"
_INSTALL = re.compile(rf"(?:{_PIP} +install|(?:uv|poetry|pdm) +add|(?P<conda>conda|mamba|micromamba) +install)\s(.*)")
_UNINSTALL = re.compile(rf"{_PIP} +uninstall\s(.*)")
_OTHER_INSTALLER = re.compile(
    rf"(?:sudo|apt|apt-get|dpkg|yum|dnf|brew|conda|mamba|micromamba|uv|uvx|pipx|{_PIP})(\s|$)"
)
_ONLY_LOOKS = re.compile(r"\b(list|show|freeze|check|info|--version)\b")
_OPTIONS_WITH_VALUES = re.compile(
    r"-[cfint]|--(constraint|find-links|(extra-)?index(-url|-strategy)?|target|prefix|channel|name|python|group"
    r"|progress-bar|root-user-action|(no|only)-binary|upgrade-strategy|trusted-host|timeout|retries|cache-dir"
    r"|torch-backend|use-\w+|config-settings)"
)
_PROSE = re.compile(
    r"(?i)\s(and|or|the|an?|is|was|it|this|to|in|on|of|my|me|for|from|with|but|then|also|not|does|did|now|again"
    r"|(fail|work|fix|help|solve|give)(e?s|e?d)?|\w+[.,:!?])(\s|$)"
)


@dataclass
class Installs:
    folder: Path
    """The document's."""
    omissions: list[OmittedCode]
    asked: list[tuple[Position, Requirement]] = field(default_factory=list)
    of_its_project: bool = False

    def take(self, command: str, place: Position) -> str:
        """What is left of a line for a shell, once the installers in it are taken out. Empty if nothing is."""
        parts = _split(command)
        taken = {number for number, part in enumerate(parts) if self._take_one(part.strip(), place)}
        if not taken:
            return command
        is_left = len(taken) < (len(parts) + 1) // 2
        return "".join(" true " if number in taken else part for number, part in enumerate(parts)) if is_left else ""

    def take_from_prose(self, line: str, place: Position) -> bool:
        """Only a line that is a command, since a sentence may as well tell of a version that works."""
        command = re.sub(r"^\s*(?:[-*>]\s+|\d+[.)]\s+)*(?:[Rr]un:? +(?=`))?`*(?:\([\w.-]+\) *)?(?:[!%$>] *)?", "", line)
        parts = [part.strip() for part in _split(command.partition("`")[0])]
        installs = [part for part in parts if _INSTALL.fullmatch(part) and not _reads_as_prose(part)]
        for part in installs:
            self._take_one(part, place)
        return bool(installs)

    def _take_one(self, command: str, place: Position) -> bool:
        if install := _INSTALL.fullmatch(command):
            self._take_arguments(install[2], place, is_conda=bool(install["conda"]))
        elif removal := _UNINSTALL.fullmatch(command):
            gone = {found.name.lower() for word in removal[1].split() if (found := requirement_lines.parsed(word))}
            self.asked = [(where, wanted) for where, wanted in self.asked if wanted.name not in gone]
            self.omissions.append(
                OmittedCode(place, command, "a probe has only what is asked for, and what that needs")
            )
        elif _OTHER_INSTALLER.match(command):
            looks = bool(_ONLY_LOOKS.search(command))
            self.omissions.append(OmittedCode(place, command, "a probe runs no package manager", harmless=looks))
        else:
            return False
        return True

    def _take_arguments(self, arguments: str, place: Position, is_conda: bool) -> None:
        arguments = re.sub(r"\s(?:\d?>|&>|\|)(?:[\s/&>]|$).*", "", requirement_lines.without_comment(arguments))
        try:
            words = iter(shlex.split(arguments))
        except ValueError:
            self.omissions.append(OmittedCode(place, arguments, "a quote is not closed"))
            return
        for word in words:
            if listed := re.fullmatch(r"(?:-[qU]*r|--requirements?=?)(.*)", word):
                self._take_file(listed[1] or next(words, ""), place)
            elif _OPTIONS_WITH_VALUES.fullmatch(word):
                self.omissions.append(OmittedCode(place, f"{word} {next(words, '')}", "an installer option", is_conda))
            elif word == "--no-deps":
                self.omissions.append(OmittedCode(place, word, "a probe gets each package's dependencies"))
            elif not word.startswith("-"):
                (self._take_conda_word if is_conda else self._take_word)(word, place)

    def _take_conda_word(self, word: str, place: Position) -> None:
        """conda's names are not the index's, so only the well-known ones are taken."""
        spec = re.fullmatch(r"(?:.*::)?([\w.-]+)(?:=([\d.]+)(?:=.*)?|([<>=!].*))?", word)
        if not spec or known_as(spec[1]) not in WELL_KNOWN:
            self.omissions.append(OmittedCode(place, word, "a conda package; if pip has it too, give it with --with"))
            return
        series = f"=={spec[2]}{'' if spec[2].count('.') > 1 else '.*'}" if spec[2] else spec[3] or ""
        self._take_word(known_as(spec[1]) + series, place)

    def _take_word(self, word: str, place: Position) -> None:
        wanted = requirement_lines.parsed(word)
        if re.fullmatch(r"\.\.?(/\.\.)*/?(\[.*\])?", word):
            self.of_its_project = True
        elif wanted and not wanted.url and not word.endswith((".whl", ".gz", ".zip")):
            self.asked += [] if wanted.name in ("pip", "python") else [(place, parse_requirement(word))]
        elif re.search(r"[{$]", word):
            self.omissions.append(OmittedCode(place, word, "it depends on a variable; give the package with --with"))
        else:
            self.omissions.append(OmittedCode(place, word, "it is no release on an index; give it with --with"))

    def _take_file(self, name: str, place: Position) -> None:
        try:
            # A device or a pipe would be read for ever, and a folder would be taken for an environment.
            listed = read_environment(self.folder / name) if os.path.isfile(self.folder / name) else None  # noqa: PTH113
        except InputError:
            listed = None
        if listed is None:
            self.omissions.append(OmittedCode(place, f"-r {name}", "that file cannot be read"))
            return
        self.asked += [(place, parse_requirement(text)) for text in listed.requirements]
        self.omissions += [
            OmittedCode(place, line.text, line.reason) for line in listed.uncertain if not line.requirement
        ]


def _split(command: str) -> list[str]:
    """Its commands, with the operators between them."""
    parts = [""]
    for token in re.findall(r"""'[^']*'|"[^"]*"|\s#.*|&&|\|\||.""", command):
        if token in ("&&", "||", ";"):
            parts += [token, ""]
        else:
            parts[-1] += token
    return parts


def _reads_as_prose(command: str) -> bool:
    """Its words must not be installed, as those of "pip install fails on my machine" would be."""
    return _PROSE.search(requirement_lines.without_comment(command)) is not None
