import pytest

from repro.registry.lookup.matching import Pasted
from repro.registry.lookup.wording import PastedErrors
from repro.registry.model import Frame, Raised
from repro.registry.util import canonical_json

IMPORT = "ImportError: cannot import name 'glue_gun' from 'glue.tools' (<site-packages>/glue/tools.py)"
LONG = "ValueError: The option dry_fast was removed from glue. Pass drying='fast' instead, or hold glue at 1.4."
KEYWORD = "TypeError: WidgetFactory.build_everything() got an unexpected keyword argument 'use_glue'"
LIBRARY = "OSError: <site-packages>/glue/libglue.so: cannot open shared object file: No such file or directory"
NONE = "AttributeError: 'NoneType' object has no attribute 'shape'"
HERE = '  File "/venv/lib/python3.11/site-packages/lib/widget.py", line 90, in bend\n    rod.shape\n'
TORCH = '  File "/venv/site-packages/torch/nn.py", line 3, in linear\n'


def agreement(measured, text, modules=("lib.widget:bend",)):
    kind, _, message = measured.partition(": ")
    places = [place.split(":") for place in modules]
    frames = tuple(Frame(file="f.py", line=7, module=module, function=function) for module, function in places)
    raised, errors = Raised(types=(kind, "Exception"), message=message, frames=frames), PastedErrors(Pasted(text))
    found = errors.agreement(raised, "lib")
    assert found is None or errors.may_be_in(canonical_json(raised.plain()))
    return found


@pytest.mark.parametrize(
    ("measured", "text"),
    [
        (IMPORT, "ImportError: cannot import name 'glue_gun' from 'glue.tools'"),
        (IMPORT, "importerror: Cannot import name \u201cglue_gun\u201d from `glue.tools` (/opt/glue/tools.py)\nbye"),
        (IMPORT, r"ImportError: cannot import name 'glue_gun' from 'glue.tools' (C:\Program Files\glue\tools.py)"),
        (IMPORT, "ImportError: cannot import name 'glue_\ngun' from\n'glue.tools' (/opt/site-\npackages/tools.py)"),
        (IMPORT, "[rank0]: ImportError: cannot import name 'glue_gun'\n[rank0]: from 'glue.tools'"),
        (IMPORT, "I get ImportError: cannot import name 'glue_gun' from 'glue.tools'. Did you mean: 'glue_guns'?"),
        ("ValueError: <Glue_Pot at 0x7f12> is empty", "E   ValueError: <Glue_Pot at 0xabc0> is empty"),
        ("Stuck: the glue_pot is empty", "glue.errors.Stuck: the glue_pot is empty"),
        ("ImportError: \nRod needs glue_gun.\nInstall it.\n", "ImportError: \nRod needs glue_gun.\nInstall it."),
        (LIBRARY, LIBRARY.replace("<site-packages>", "/opt/venv")),
        (LONG, "ValueError: The option dry_fast was removed from glue."),
        (LONG, "ValueError: The option dry_fast was removed from glue. Pass...\nWhat now?"),
        ("NameError: name 'Adhesive' is not defined", "NameError: name 'Adhesive' is not defined"),
    ],
)
def test_the_same_error_in_another_form(measured, text):
    assert agreement(measured, text) == "error"


@pytest.mark.parametrize(
    ("measured", "text"),
    [
        (IMPORT, "ValueError: cannot import name 'glue_gun' from 'glue.tools'"),
        (IMPORT, "cannot import name 'glue_gun' from 'glue.tools'"),
        (IMPORT, "ImportError: cannot import name 'glue_gun' from 'glue'"),
        (IMPORT, "ImportError: cannot import name 'glue_gun' from 'glue.tools.hot'"),
        (LIBRARY, LIBRARY.replace("<site-packages>/glue/libglue", "/opt/libpaste")),
        (KEYWORD, KEYWORD.replace("use_glue", "use")),
        (KEYWORD, KEYWORD.removesuffix(" 'use_glue'")),
        (LONG, "ValueError: The option dry_fast"),
        (LONG, LONG.replace("1.4", "1.5")),
        (LONG, "ValueError: The option dry_fast was removed from glue.\nThere is no other way."),
        ("NameError: name 'Adhesive' is not defined", TORCH + "NameError: name 'Adhesive' is not defined"),
    ],
)
def test_another_error(measured, text):
    assert agreement(measured, text) is None


@pytest.mark.parametrize(
    "error",
    [
        NONE,
        "AssertionError",
        "KeyError: 'use_cache'",
        "TimeoutError: timed out",
        "AttributeError: 'NoneType' object has no attribute 'to_dict'",
        "ModuleNotFoundError: No module named 'glue_gun'",
        "TypeError: unsupported operand type(s) for +: 'int' and 'NoneType'",
        "RuntimeError: mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)",
    ],
)
def test_a_commonplace_error_needs_its_place(error):
    assert agreement(error, HERE + error) == "error-and-place"
    for above in ("", HERE.replace("bend", "fold"), HERE.replace("lib/widget", "mine/widget"), HERE + TORCH):
        assert agreement(error, above + error) is None
    assert agreement(error, f"{HERE}OSError: something else\n{error}") is None


@pytest.mark.parametrize(
    "frame",
    [
        r'File "C:\Python\Lib\site-packages\lib\widget.py", line 9, in bend',
        "File ~/venv/lib/widget.py:9, in Widget.bend(self)",
        "/venv/lib/widget.py in bend(self)",
        "\u2502 /venv/lib/widget.py:9 in bend \u2502",
        "lib/widget.py:9: in bend",
    ],
)
def test_the_forms_of_a_frame(frame):
    assert agreement(NONE, f"{frame}\n{NONE}") == "error-and-place"


def test_torch_and_the_script_itself_are_no_place():
    through = ("lib.widget:bend", "torch.nn:linear")
    assert agreement(NONE, TORCH + NONE, through) is None
    assert agreement(NONE, HERE + TORCH + NONE, through) == "error-and-place"
    assert agreement(NONE, f'File "__main__.py", line 1, in run\n{NONE}', ["__main__:run"]) is None
