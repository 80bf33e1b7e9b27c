"""Reading a whole project."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from repro.registry.api.syntax import without_collecting
from repro.registry.code.claims import Claim, Use
from repro.registry.code.collecting import UseCollector
from repro.registry.code.files import Rules, code_files
from repro.registry.code.modules import OwnModules
from repro.registry.code.resolving import ExpressionResolver
from repro.registry.code.sources import parse_file
from repro.registry.code.walking import Walked
from repro.registry.errors import InputError
from repro.registry.util import absolute


@dataclass(frozen=True)
class ProjectCode:
    files: int
    unparsed: Mapping[Path, str]
    """Each with the reason."""
    claims: Sequence[Claim]
    """Guarded or not."""
    uses_of: Callable[[Claim], Sequence[Use]]
    """The places that make a claim with nothing to guard them."""
    names: Set[str]
    """Every name and attribute that it reads or defines."""
    strings: Set[str]
    """Short ones, and the keywords of its calls."""

    @property
    def imported(self) -> set[str]:
        """The top-level modules of other packages."""
        return {claim.root for claim in self.claims if claim.is_import}

    @property
    def unguarded_imports(self) -> list[str]:
        """The dotted names whose absence would stop it."""
        return [claim.name for claim in self.claims if claim.is_import and self.uses_of(claim)]


def read_code(
    paths: Sequence[str | Path], excluded: Rules = (), is_installed: Callable[[str], bool] = lambda module: False
) -> ProjectCode:
    """`is_installed` says whether a top-level module is known to come from a package."""
    files, walked, unparsed = code_files(paths, excluded), Walked(), {}
    with without_collecting():
        for path in files:
            try:
                walked.add(path, parse_file(path))
            except InputError as error:
                unparsed[path] = error.message.rstrip(".")
            except RecursionError:
                unparsed[path] = "it is nested too deeply"
        modules = OwnModules(walked.modules, (absolute(Path(path)) for path in paths), is_installed)
        collector = UseCollector(walked, ExpressionResolver(modules))
    names = walked.references.keys() | walked.given_attributes
    return ProjectCode(len(files), unparsed, collector.claims, cache(collector.uses_of), names, walked.strings)
