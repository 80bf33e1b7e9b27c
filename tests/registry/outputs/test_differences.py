import base64
import io
import json
import random
import struct
import zipfile

import pytest

from repro.registry.model import Results
from repro.registry.outputs import Printout, differences, steadiness_lost


def printed(*texts, **packages):
    return Printout([Results(stdout=text) for text in texts], packages)


def saved(name, *contents):
    encoded = (text if isinstance(text, str) else base64.b64encode(text).decode() for text in contents)
    return Printout([Results(files={name: content}) for content in encoded], {})


def npy(values, shape=None, kind="<f4", fortran=False):
    header = repr({"descr": kind, "fortran_order": fortran, "shape": shape or (len(values),)}).encode()
    code = {"f2": "e", "f4": "f", "f8": "d", "i8": "q"}[kind[1:]]
    data = struct.pack(f"{kind[0]}{len(values)}{code}", *values)
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def safetensors(metadata, **tensors):
    header, data = {"__metadata__": metadata}, b""
    for name, (kind, values) in tensors.items():
        packed = b"".join(struct.pack("<f", value)[2 if kind == "BF16" else 0 :] for value in values)
        header[name] = {"dtype": kind, "shape": [len(values)], "data_offsets": [len(data), len(data) + len(packed)]}
        data += packed
    return struct.pack("<Q", len(text := json.dumps(header).encode())) + text + data


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["loss 3.4700001"], ["loss 3.4700002"]),
        (["1.0 nan -inf 0.0"], ["1e0 NaN -inf -0.0"]),
        (["tensor([ 1.5, -2.0])"], ["tensor([1.5000, -2.0000])\n\n"]),
        (["<Model at 0x7f3a2c001230>"], ["<Model at 0x5590ab00ff10>"]),
        (["took 0.0 s"], ["took 7.5 s"]),
        (["time: 0.1s"], ["time: 0.2s"]),
        (["{'train_runtime': 0.01, 'loss': 3.5}"], ["{'train_runtime': 0.9, 'loss': 3.5}"]),
        (["seconds 0.11", "seconds 0.12"], ["seconds 9.5", "seconds 9.6"]),
        (["in /tmp/tmpab12cd3e/x", "in /tmp/tmp_9zz1k0q/x"], ["in /tmp/tmp00000000/x"]),
        (["12:00:01 go", "12:00:02 go"], ["18:30:59 go"]),
        (["id 3fa85f64", "id 12345678", "id 99e10000"], ["id abcdefab"]),
        (["loss 2.01", "loss 2.05"], ["loss 2.11"]),
        (["a\nretrying\nb", "a\nb"], ["a\nb"]),
        (["a\nb"], ["a\nretrying\nb", "a\nb"]),
        (["said: one two", "said: three"], ["said: four five six"]),
        (["a"], [" 50%|#####     | 1/2 [00:01<00:01,  1.00it/s]\na"]),
    ],
)
def test_what_is_no_difference(old, new):
    assert differences(printed(*old), printed(*new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["loss 3.47"], ["loss 3.48"]),
        (["loss 3.47"], ["loss nan"]),
        (["lr 1e-09"], ["lr 2e-09"]),
        (["[128000, 5]"], ["[128001, 5]"]),
        (["[1, 2]"], ["[1, 2, 3]"]),
        (["True"], ["False"]),
        (["0x1c291ca3"], ["0xd202ef8d"]),
        (["|acc|91%|"], ["|acc|12%|"]),
        (["He took 3 apples"], ["He took 7 apples"]),
        (["RuntimeError: 3 devices"], ["RuntimeError: 4 devices"]),
        (["\N{LATIN SMALL LETTER DOTLESS I}nf"], ["inf"]),
        (["yes, it works."], ["yes , it works ."]),
        (["Hello"], [" Hello"]),
        (["a b"], ["a  b"]),
        (["1.5"], ["-1.5"]),
        (["2024-01-01 00:00:00"], ["2024-01-01 01:00:00"]),
        (["total_seconds 3600"], ["total_seconds 60"]),
        (["loss 2.01", "loss 2.05"], ["loss 8.1", "loss 8.2"]),
        (["took 0.1 s, loss 1.0", "took 0.2 s, loss 1.0"], ["took 0.3 s, loss 1.1"]),
        (["4711\n0.50", "90210\n0.50"], ["300\n0.51"]),
        (["said: one two", "said: three"], ["wrote: four"]),
        (["a\nb"], ["b\na"]),
        ([""], ["a"]),
    ],
)
def test_what_is_a_difference(old, new):
    assert differences(printed(*old), printed(*new))
    assert differences(printed(*new), printed(*old))


def test_the_tolerance_can_be_set():
    assert differences(printed("1.0"), printed("1.05"), 0.1) == []
    assert differences(printed("1.0"), printed("1.0000001"), 0)


def test_a_printed_version_is_not_output_but_a_number_that_looks_like_one_is():
    assert (
        differences(
            printed("4.46.3 widget 1.0", a="4.46.3", widget="1.0"),
            printed("4.47.0 widget 2.0", a="4.47.0", widget="2.0"),
        )
        == []
    )
    assert differences(printed("loss 1.0", widget="1.0"), printed("loss 2.0", widget="2.0"))


def test_a_version_may_stand_alone_or_after_a_v():
    old = printed("22.0\nv22.0 on 3.11.9", a="22.0", python="3.11")
    assert differences(old, printed("24.0\nv24.0 on 3.12.1", a="24.0", python="3.12")) == []
    assert differences(printed("1.0", a="1.0"), printed("1.0", a="1.1")) == []


def test_a_result_that_is_no_longer_the_same_in_each_run_has_changed():
    steady = printed("12:00:01 loss 1.0, took 0.1 s", "12:00:01 loss 1.0, took 0.1 s")
    (found,) = steadiness_lost(steady, printed("12:00:01 loss 0.2, took 0.1 s", "12:00:01 loss 4.0, took 0.1 s"))
    assert found.new.endswith("(different in each run)")
    assert (
        steadiness_lost(steady, printed("12:00:01 loss 1.0, took 0.2 s", "12:00:09 loss 1.0000001, took 0.3 s")) == []
    )
    assert steadiness_lost(saved("x.npy", npy([1])), saved("x.npy", npy([0.5]), npy([2])))


def test_only_the_lines_that_differ_are_named_and_their_number_can_be_found_again():
    old, new = printed("step 1 loss 3.0\nstep 2 loss 2.5\ndone"), printed("new\nstep 1 loss 3.0\nstep 2 loss 9.5\ndone")
    gained, changed = differences(old, new)
    assert str(gained) == "standard output gains `new`"
    assert (changed.old, changed.new) == ("step 2 loss 2.5", "step 2 loss 9.5")
    assert (old.number_at(changed.place), new.number_at(changed.place)) == (2.5, 9.5)


def test_a_thousand_noisy_numbers_raise_no_alarm_and_hide_no_step():
    noise = random.Random(0)

    def runs(mean):
        return printed(*("\n".join(f"loss {noise.gauss(mean, 0.01)}" for _ in range(1000)) for _ in range(2)))

    assert differences(runs(1), runs(1)) == []
    assert differences(runs(1), runs(1.5))


def test_json_is_compared_by_value():
    assert (
        differences(saved("a.json", '{"a": 1.0, "b": [2]}'), saved("a.json", '{\n "b": [2],\n "a": 1.000001\n}')) == []
    )
    (found,) = differences(saved("a.json", '{"a": {"b": [1, 2]}}'), saved("a.json", '{"a": {"b": [1, 3]}}'))
    assert (found.source, found.old, found.new) == ("a.json", "a.b[1]: 2", "a.b[1]: 3")


def test_arrays_are_compared_by_value_whatever_their_layout():
    rows = saved("x.npy", npy([1, 2, 3, 4, 1e-9, 6], (2, 3)))
    assert differences(rows, saved("x.npy", npy([1, 4, 2, -1e-9, 3, 6.00001], (2, 3), ">f4", fortran=True))) == []
    (found,) = differences(rows, saved("x.npy", npy([1, 2, 3.5, 9, 0, 6], (2, 3))))
    assert (found.old, found.new) == ("[1, 0] = 4", "[1, 0] = 9, the largest change of 2 among 6 values")
    (found,) = differences(rows, saved("x.npy", npy([1, 2, 3, 4, 0, 6], (3, 2), "<f2")))
    assert (found.old, found.new) == ("float32 [2, 3]", "float16 [3, 2]")
    assert differences(saved("x.npy", npy([float("nan"), 1])), saved("x.npy", npy([float("nan"), 1.000001]))) == []
    assert differences(saved("x.npy", npy([10**6], kind="<i8")), saved("x.npy", npy([10**6 + 1], kind="<i8")))


def test_noisy_arrays_must_differ_by_more_than_their_noise():
    noisy = saved("x.npy", npy([1.0, 5.0]), npy([1.1, 5.0]))
    assert differences(noisy, saved("x.npy", npy([1.25, 5.0]))) == []
    assert differences(noisy, saved("x.npy", npy([1.0, 5.1])))


def test_each_tensor_of_a_file_is_named():
    old = saved("m.safetensors", safetensors({"by": "1"}, a=("F32", [1]), b=("BF16", [0.5, 2])))
    (found,) = differences(old, saved("m.safetensors", safetensors({"by": "2"}, b=("BF16", [0.5, 3]), a=("F32", [1]))))
    assert (found.source, found.old) == ("m.safetensors: b", "[1] = 2")

    def npz(value):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("logits.npy", npy([value]))
        return saved("x.npz", content.getvalue())

    assert [str(found) for found in differences(npz(1), npz(2))] == ["in x.npz: logits, `[0] = 1` becomes `[0] = 2`"]


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.safetensors"])
@pytest.mark.parametrize("damaged", [b"", b"\x93NUMPY\x01\x00\xff\xff{", npy([1, 2])[:-3], b"\xff" * 40])
def test_a_damaged_file_is_compared_by_its_bytes(name, damaged):
    assert differences(saved(name, damaged), saved(name, damaged + b"!"))


def test_a_file_that_is_too_large_on_one_side_is_not_taken_for_lost():
    assert differences(saved("x.npy", npy([1])), Printout([Results(too_large=("x.npy",))], {})) == []
    assert differences(saved("x.npy", npy([1])), printed(""))
