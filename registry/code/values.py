"""What an expression in a project stands for, as far as reading can follow it."""

import re
from dataclasses import dataclass
from pathlib import Path

from repro.registry.code.scopes import CodeScope


@dataclass(frozen=True)
class Named:
    """A module of another package, or something that is reached from one by names alone."""

    dotted: str
    firm: bool = True
    """False if it may well be something else, as after an import that has a fallback."""


@dataclass(frozen=True)
class Instance:
    of: Named | CodeScope
    exact: bool = True
    """False if it may be of any subclass."""
    firm: bool = True


@dataclass(frozen=True)
class Inherited:
    """A member that an object has from the classes of other packages, in the order in which Python searches them."""

    bases: tuple[str, ...]
    leaf: str
    exact: bool = True
    firm: bool = True
    on_instance: bool = True


@dataclass(frozen=True)
class OwnModule:
    path: Path
    """Without a suffix."""


Meaning = Named | Instance | Inherited | OwnModule | CodeScope
"""A scope stands for the project's own class or function."""

FACTORIES = re.compile(r"from_(pretrained|config|dict|list|pandas|json_file|file|single_file|legacy_cache)")
"""Class methods that return an instance of their class."""
RETURN_THEIR_OBJECT = {"to", "cuda", "cpu", "eval", "half", "float", "bfloat16"}
_AUTO_CLASSES = {
    r"transformers\.(.+\.)?AutoTokenizer": "transformers.PreTrainedTokenizerFast",
    r"transformers\.(.+\.)?AutoModel\w*": "transformers.PreTrainedModel",
    r"transformers\.(.+\.)?AutoConfig": "transformers.PretrainedConfig",
}


def made_by_factory(maker: Named) -> Instance | None:
    """Some classes choose another class by the checkpoint."""
    for pattern, base in _AUTO_CLASSES.items():
        if re.fullmatch(pattern, maker.dotted):
            return Instance(Named(base), exact=False, firm=maker.firm)
    leaf = maker.dotted.rpartition(".")[2]
    return None if leaf.startswith("Auto") else Instance(maker, exact=False, firm=maker.firm)
