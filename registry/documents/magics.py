"""IPython's magics and shell commands as Python, line for line. The functions that they call are in shell.py."""

import re
from dataclasses import dataclass, field
from functools import partial

from repro.registry.documents.document import OmittedCode, Piece, Position
from repro.registry.documents.installs import Installs
from repro.registry.documents.syntax import (
    CELL_MAGIC,
    RUN_THEIR_CELL,
    Magic,
    as_typed,
    measured_statement,
    parsed,
    replace_magics,
)

FAILED_COMMANDS = "_failed_commands"
_ONLY_FOR_THE_EYE = re.compile(
    r"%%?(matplotlib|autoreload|aimport|config|tensorboard|watermark|who(s|_ls)?|pinfo2?|psource|pdoc|hist(ory)?|lsmagic"
    r"|precision|pprint|xmode|pdb|debug|tb|autosave|clear|colors|env|html|HTML|markdown|latex|svg|javascript|js)\b.*"
    r"|%(re)?load_ext +(autoreload|tensorboard|watermark|\w+_profiler|\w+_black|google\.colab\S*)\s*(#.*)?"
    r"|\?.*|[\w.*]+\?+"
)
_COMMANDS = ("pip", "pip3", "uv", "conda", "mamba", "micromamba", "git", "wget", "ls", "cat", "mkdir", "rm", "cp", "mv")


def literal(text: str) -> str:
    """A string that takes as many lines as its text."""
    escaped = re.sub(r"\\|'(?='|\Z)", lambda found: "\\" + found[0], text)
    return f"'''{escaped}'''"


@dataclass
class Translator:
    installs: Installs
    omissions: list[OmittedCode]
    runs_files: list[str] = field(default_factory=list)

    def python(self, piece: Piece) -> str:
        text = as_typed(piece.text)
        if cell := CELL_MAGIC.match(text):
            above = cell[0].count("\n")
            return "\n" * above + self._cell(cell, text[cell.end() :], piece, piece.place.below(above))
        if parsed(text) and not re.fullmatch(r"ls( -\w+)?|pwd", text):
            return text
        return replace_magics(text, partial(self._line, piece.place))

    def _cell(self, cell: re.Match[str], rest: str, piece: Piece, place: Position) -> str:
        """`rest` begins with the end of the magic's own line."""
        name, arguments = cell["name"], cell["arguments"].split()
        if name == "script" and arguments:
            name = arguments[0]
        if name in RUN_THEIR_CELL:
            setup = measured_statement(f"%timeit {cell['arguments']} ;") if name == "timeit" else None
            if name == "capture" and (kept := [word for word in arguments if word.isidentifier()]):
                self.omissions.append(OmittedCode(place, cell[0], f"the cell is run, but {kept[0]} is not set"))
            return (setup or "").rstrip("; ") + self.python(Piece(place, rest, piece.echo))
        if name in ("writefile", "file") and arguments:
            mode = "a" if {"-a", "--append"} & {*arguments} else "w"
            path = re.sub(r"^\s*(-a|--append)\s", "", cell["arguments"]).strip()
            return f"_write_file({_expanded(path)}, {mode!r}, {literal(rest)}[1:] + '\\n')"
        if name in ("bash", "sh", "shell", "sx"):
            lines = re.sub(r"(?m)^((?:.*\\\n)+.*)", lambda long: _on_one_line(long[0]), rest).split("\n")
            script = "\n".join(self._shell_line(line, place.below(number)) for number, line in enumerate(lines))
            return f"_shell({literal(script)}, {FAILED_COMMANDS}, check={'--no-raise-error' not in arguments});"
        if name in ("python", "python3"):
            script = f"python - <<'END_OF_CELL'{rest}"
            return f"_shell({literal(script)} + '\\nEND_OF_CELL', {FAILED_COMMANDS}, check=True);"
        self._leave_out(cell[0].strip().rpartition("\n")[2], place, "the whole cell")
        return "\n" * rest.count("\n")

    def _shell_line(self, line: str, place: Position) -> str:
        self.runs_files += re.findall(r"(?<![\w/.-])[\w.][\w./-]*\.(?:py|sh)\b", line)
        return self.installs.take(line, place) or ("true" if line.strip() else "")

    def _line(self, start: Position, magic: Magic) -> str:
        place, text = start.below(magic.line), magic.text.strip()
        name, arguments = re.split(r"\s+|$", text.removeprefix("%"), maxsplit=1)
        if statement := measured_statement(text):
            inner = replace_magics(statement, partial(self._line, place))
            if text.startswith("%time ") or not magic.targets:
                return magic.targets + inner
            self.omissions.append(OmittedCode(place, text, "it is run once, and gives None in place of its timings"))
            return f"{inner}; {magic.targets}None"
        if text.startswith("!") or name in (*_COMMANDS, "sx", "system"):
            command = self._shell_line(arguments if name in ("sx", "system") else text.lstrip("!%"), place).strip()
            call = "[]" if command == "true" else f"_shell({_expanded(command)}, {FAILED_COMMANDS})"
            return magic.targets + call if magic.targets else "pass" if call == "[]" else f"{call};"
        value = self._built_in(name, arguments)
        if value is None:
            self._leave_out(text, place, "it")
        return magic.targets + (value or "None") if value or magic.targets else "pass"

    def _built_in(self, name: str, arguments: str) -> str | None:
        if name == "cd":
            return f"_cd({_expanded(arguments.removeprefix('-q').strip())})"
        if name == "pwd":
            return "__import__('os').getcwd()"
        if name in ("env", "set_env") and re.search(r"[= ]", arguments):
            return f"_set_variable({_expanded(arguments)})"
        if name == "env" and arguments:
            return f"__import__('os').environ.get({arguments!r})"
        script = re.fullmatch(r"(-i +)?(([^-\s]\S*)(?<!\.ipynb)(?: .*)?)", arguments)
        if name == "run" and script:
            self.runs_files.append(script[3].strip("'\"").removesuffix(".py") + ".py")
            return f"_run_file({_expanded(script[2])}, {bool(script[1])})"
        return None

    def _leave_out(self, magic: str, place: Position, what: str) -> None:
        harmless = _ONLY_FOR_THE_EYE.fullmatch(magic.strip()) is not None
        reason = "it only changes what is shown" if harmless else f"only IPython can run {what}"
        self.omissions.append(OmittedCode(place, magic, reason, harmless))


def _expanded(text: str) -> str:
    return f"_expand({text!r})" if re.search(r"[{$]", text) else repr(text)


def _on_one_line(continued: str) -> str:
    """Only an installer's command, since a backslash may be part of a here-document."""
    return continued.replace("\\\n", " ") + "\n" * continued.count("\n") if " install " in continued else continued
