"""Which indexes to ask: uv's settings, else pip's index-url, else the public one."""

import configparser
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import platformdirs

from repro.registry.errors import InputError
from repro.registry.util import digest_of, read_text, read_toml, without_credentials


@dataclass(frozen=True)
class Index:
    url: str
    """Without credentials, so it may be shown."""
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, address: str, name: str | None = None) -> Self:
        """`address` may hold credentials; an index with a `name` may have them in uv's variables."""
        url = without_credentials(address.strip())
        try:
            parts = urlsplit(address.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise InputError(f"The index {url.rpartition('@')[2]!r} is not an http(s) address.")
        prefix = "UV_INDEX_" + re.sub(r"\W", "_", name or "").upper()
        username = os.environ.get(f"{prefix}_USERNAME") or unquote(parts.username or "")
        password = os.environ.get(f"{prefix}_PASSWORD") or unquote(parts.password or "")
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        return cls(bare.rstrip("/") + "/", username or None, password or None)


@dataclass(frozen=True)
class IndexSettings:
    indexes: tuple[Index, ...]
    """A package comes from the first that has it. The last is the default."""
    torch_backend: str | None = None
    """One of uv's names for torch's own builds, such as cpu, or the address of an index of them."""
    offline: bool = False
    dates_from: tuple[Index | Path, ...] = ()
    """Where upload dates come from, for indexes that give none."""
    bundle: Path | None = None
    """It stands in for the indexes."""

    @property
    def digest(self) -> str:
        if self.bundle:
            return digest_of(str(self.bundle))
        return digest_of([index.url for index in self.indexes] + ([self.torch_backend] if self.torch_backend else []))


def discover_indexes(torch_backend: str | None = None, dates_from: Sequence[str] = ()) -> IndexSettings:
    extras = [_named(url) for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL") for url in os.environ.get(name, "").split()]
    defaults = [_named(os.environ[name]) for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL") if os.environ.get(name)]
    for table in _uv_tables():
        for entry in table.get("index", ()):
            if not entry.get("explicit") and entry.get("format", "simple") == "simple" and "url" in entry:
                (defaults if entry.get("default") else extras).append(Index.parse(entry["url"], entry.get("name")))
        for section in (table.get("pip", {}), table):
            defaults += [Index.parse(section["index-url"])] if "index-url" in section else []
            extras += map(Index.parse, section.get("extra-index-url", ()))
    default = defaults[0] if defaults else Index.parse(_pip_index_url() or _public_index_url())
    dates = tuple(Index.parse(source) if "://" in source else Path(source).expanduser() for source in dates_from)
    return IndexSettings((*dict.fromkeys(extras), default), torch_backend, _is_set("UV_OFFLINE"), dates)


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")


def _public_index_url() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # Slow to import.

    return PYPI_SIMPLE_ENDPOINT


def _named(address: str) -> Index:
    named = re.fullmatch(r"([\w.-]+)=(.*)", address)
    return Index.parse(named[2], named[1]) if named else Index.parse(address)


def _uv_tables() -> Iterator[dict[str, Any]]:
    """uv's configuration, the most specific first."""
    if given := os.environ.get("UV_CONFIG_FILE"):
        yield read_toml(Path(given))
        return
    if _is_set("UV_NO_CONFIG"):
        return
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "uv.toml").is_file():
            yield read_toml(folder / "uv.toml")
            break
        if (folder / "pyproject.toml").is_file() and (
            table := read_toml(folder / "pyproject.toml").get("tool", {}).get("uv")
        ):
            yield table
            break
    for folder in (*_config_folders(), Path("/etc")):
        if (folder / "uv/uv.toml").is_file():
            yield read_toml(folder / "uv/uv.toml")


def _config_folders() -> list[Path]:
    user = os.environ.get("APPDATA") or os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    system = os.environ.get("PROGRAMDATA") or os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    return [Path(user), *map(Path, system.split(os.pathsep))]


def _pip_index_url() -> str | None:
    if url := os.environ.get("PIP_INDEX_URL"):
        return url
    given = os.environ.get("PIP_CONFIG_FILE")
    if given == os.devnull:
        return None
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    user, *system = (folder / "pip" for folder in _config_folders())
    own = (platformdirs.user_config_path("pip"), user, Path.home() / ".pip")
    folders = (Path(sys.prefix), *own, Path("/etc"), *system)
    for path in filter(Path.is_file, [*([Path(given)] if given else []), *(folder / name for folder in folders)]):
        parser = configparser.RawConfigParser()
        try:
            parser.read_string(read_text(path))
        except configparser.Error as error:
            raise InputError(f"{path} is not a valid pip configuration ({type(error).__name__}).") from error
        for section in ("install", "global"):
            for key in ("index-url", "index_url"):
                if parser.has_option(section, key):
                    return parser.get(section, key)
    return None
