"""The words of a text, reduced so that their forms agree."""

import re

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are aren as at be because been before being between both bug but by can
    cannot cant could couldn did didn do does doesn doesnt don dont each error errors even every fail failed fails for
    from get gets getting give gives got had has have how i if in into is isn issue it its just longer me more my no not
    now of on once one only or other our problem same since so some t than that the their them then there these they
    this those to too use used uses using ve very was way we were what when where which while who why will with without
    won wont work works would you your
    anymore anyone break breaking breaks broke broken bump bumped bumping crash crashed crashes crashing failing failure
    fine fix happens help hello hi keep keeps latest please seem seems should started stopped suddenly thanks throws
    today tried try trying unable update updated updating upgrade upgraded upgrading version versions want worked
    working yesterday instead produce produces producing really return returned returns somehow
    """.split()  # noqa: SIM905
)
"""Those of the second part say that something went wrong, which is so of every case."""
COMMONPLACE = frozenset(
    """
    argument arguments attribute defined given import keyword missing module name named object positional required takes
    type unexpected
    """.split()  # noqa: SIM905
)
"""Python's own messages are made of these, so they tell no error from another."""
SYNONYMS = {
    **{"bf16": "bfloat16", "fp16": "float16", "fp32": "float32", "fp8": "float8", "int8": "8bit"},
    **{"pytorch": "torch", "bnb": "bitsandbytes", "hf": "huggingface", "np": "numpy", "cv2": "opencv"},
    **{"ram": "memory", "oom": "memory", "whitespace": "space", "sluggish": "slow", "slower": "slow"},
    **{"incorrect": "wrong", "dictionary": "dict", "int": "integer", "ints": "integer", "grad": "gradient"},
    **{"older": "old", "newer": "new", "padding": "pad", "loses": "lost", "lose": "lost", "cli": "command"},
    **{"garbage": "wrong", "gibberish": "wrong", "nonsense": "wrong", "disabled": "off", "restarts": "start"},
}
_WORD = re.compile(r"[0-9]+\.[0-9]+|[a-z0-9_]+")
_LETTERS = re.compile(r"[a-z]{2,}")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ing|e[ds]?|(?<!s)s)$")
_HUMP = re.compile(r"[A-Z][a-z]{2,}(?=[A-Z])|(?<=[A-Za-z0-9])[A-Z][a-z]{2,}|[A-Z]{3,}(?=[A-Z][a-z])")
_LONGEST_WORD = 60
EVERYDAY_MESSAGE = re.compile(
    r"\b(?:NoneType|bool|bytes|dict|float|function|int|list|set|str|tuple|Tensor|ndarray)'? object"
    r"|^No module named '?\w+'?$|^\[(?:Errno|WinError)|^unsupported operand|not supported between"
    r"|values to unpack|^can only concatenate|indices must be|^invalid literal|^maximum recursion"
    r"|^(?:__init__|__call__|forward)\(\)|out of (?:memory|range|bounds)|timed out|^CUDA error"
    r"|size of tensor|sizes of tensors|\bmat[12]\b|invalid for input of size|same (?:device|dtype)"
    r"|expected scalar type|does not require grad|could not be broadcast|invalid combination of"
    r"|^Could not import module|requires the \w+ library",
    re.IGNORECASE,
)
"""Long or full of names as they may be, these come from unrelated code every day."""


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def humps_of(text: str) -> list[str]:
    """The parts of names such as DataLoader, so that "data loader" finds it."""
    return _HUMP.findall(text)


def terms_of(text: str) -> list[str]:
    """In order, with repeats. A name such as use_cache or gemma2 gives itself and its parts, and 3.1 itself."""
    terms = []
    for word in (SYNONYMS.get(word, word) for word in words_of(text)):
        parts = _LETTERS.findall(word) if len(word) <= _LONGEST_WORD else []
        if "." in word or (parts and parts != [word]):
            terms.append(word)
        terms += [_stem(SYNONYMS.get(part, part)) for part in parts if part not in STOP_WORDS]
    return terms


def is_compound(term: str) -> bool:
    return not term.isalpha()


def _stem(word: str) -> str:
    return re.sub("iz$", "is", _ENDING.sub("", word))
