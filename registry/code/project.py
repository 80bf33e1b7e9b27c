"""Reading a whole project."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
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
    uses: Sequence[Use]
    """Those that nothing guards."""
    spelt: Set[Claim]
    """Guarded or not."""
    names: Set[str]
    """Every name and attribute that it reads or defines."""
    strings: Set[str]
    """Short ones, and the keywords of its calls."""

    @property
    def imported(self) -> set[str]:
        """The top-level modules of other packages."""
        return {claim.name.partition(".")[0] for claim in self.spelt if claim.kind in ("module", "import")}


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
        uses = list(collector.uses())
    names = walked.references.keys() | walked.given_attributes
    return ProjectCode(len(files), unparsed, uses, collector.spelt, names, walked.strings)
