"""Helpers for text, files, names and values that know nothing of cases."""

from repro.registry.util.files import absolute, folder_lock, packaged_files, remove_tree, write_atomically
from repro.registry.util.names import did_you_mean, exact_version, package_name, parse_requirement, parse_version
from repro.registry.util.patterns import PatternTooSlow, compiled_pattern, match_within_limit, search_within_limit
from repro.registry.util.pep723 import as_block, split_script
from repro.registry.util.redaction import printable, redact, without_credentials
from repro.registry.util.sizes import format_size, parse_size
from repro.registry.util.text import MIB, decode, read_bytes, read_text, read_toml
from repro.registry.util.value import Value, canonical_json, digest_of
from repro.registry.util.words import TRIMMED, counted, one_line, option_words, shorten, some_of, span, timestamp, trim
