"""AIR's instructions through the LLVM helper, against llvm-dis: on IR of our own, and on Apple's real libraries."""

import json
import os
import re
import struct
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from support.fixtures import sample_wheel
from support.metal import (
    TILED,
    UNLINKED,
    assemble,
    disassemble,
    instructions_reached,
    library,
    listed_functions,
    metallib,
    opcode_counts,
    tiny,
)

SAMPLES = sorted(Path(os.environ.get("SASSSCOPE_SAMPLES", "/nonexistent")).glob("metallib/*.metallib"))
STAGES = {0: "vertex", 1: "fragment", 2: "compute", 4: "visible", 5: "extern", 6: "intersection", 7: "mesh"}


@pytest.fixture
def tiled(tmp_path):
    path = tmp_path / "tiled.metallib"
    path.write_bytes(library(tiled=TILED, other=tiny("other")))
    return path


def assert_equal_to_llvm_dis(sassscope, path, modules):
    """`modules` has each kernel's bitcode. Returns the rows of `list`, and llvm-dis's texts."""
    rows = {row["name"]: row for row in sassscope.json("list", path, "--mix")["kernels"]}
    listings = {row["name"]: row["instructions"] for row in sassscope.json("disasm", path)["kernels"]}
    assert list(rows) == list(modules)
    assert list(listings) == list(modules) or path.suffix == ".air"
    texts = {name: disassemble(module) for name, module in modules.items()}
    for name, text in texts.items():
        expected = instructions_reached(text, name)
        assert sorted(line["text"] for line in listings[name]) == sorted(expected), name
        assert rows[name]["instructions"] == len(expected), name
        counts = Counter()
        for opcode, count in rows[name]["opcodes"].items():
            counts["call" if "." in opcode else opcode] += count
        assert counts == opcode_counts(expected), name
    return rows, texts


def test_text_and_counts_equal_llvm_diss(sassscope, tiled, tmp_path):
    assert_equal_to_llvm_dis(sassscope, tiled, {"tiled": assemble(TILED), "other": assemble(tiny("other"))})
    (unlinked := tmp_path / "unlinked.air").write_bytes(module := assemble(UNLINKED))
    assert_equal_to_llvm_dis(sassscope, unlinked, dict.fromkeys(["uses_small", "uses_both", "uses_none"], module))


def test_the_mix_follows_calls_once_and_has_no_machine_figures(sassscope, tiled):
    (row,) = sassscope.json("list", tiled, "-k", "tiled", "--mix")["kernels"]
    intrinsics = {name: count for name, count in row["opcodes"].items() if "." in name}
    assert intrinsics == {"air.fma": 1, "air.wg.barrier": 1, "air.simdgroup_matrix_8x8_multiply_accumulate": 1}
    assert (row["opcodes"]["call"], row["opcodes"]["fadd"]) == (2, 1)
    assert (row["loops"], row["barriers"], row["branches"], row["fma_chain_depth"]) == (1, 1, 4, 2)
    assert {tuple(access.values()) for access in row["memory_accesses"]} == {
        ("load", "global", 16, 1),
        ("load", "shared", 4, 1),
        ("load", "constant", 4, 3),
        ("store", "global", 4, 1),
        ("store", "shared", 2, 1),
        ("store", "shared", 4, 2),
    }
    for figure in ("registers", "spill_store_bytes", "spill_load_bytes", "occupancy"):
        assert row[figure] is None


@pytest.mark.parametrize("command", [["list", "--mix"], ["compare"], ["disasm"], ["analyze", "-k", "tiled"]])
def test_figures_are_labelled_as_ir_level(sassscope, tiled, command):
    assert re.search(r"\bIR\b", sassscope(*command, tiled).stdout)


def test_a_listing_names_blocks_callees_and_arguments(sassscope, tiled):
    listing = sassscope("disasm", tiled, "-k", "tiled").stdout
    assert re.search(r"^loop:\n.*%i = phi i32", listing, re.MULTILINE)
    assert re.search(r"scale.*:\n.*%factor = load", listing)
    assert re.search(r"store float %again, ptr addrspace\(1\) %y.* y$", listing, re.MULTILINE)


def test_source_lines_come_from_the_debug_information(sassscope, tmp_path):
    (path := tmp_path / "unlinked.air").write_bytes(assemble(UNLINKED))
    listing = sassscope("disasm", path, "-k", "uses_small", "--lines").stdout
    assert re.findall(r"unlinked\.metal:(\d+)", listing) == ["3", "11", "12"]


def test_without_the_helper_names_and_resources_remain(sassscope, tiled):
    done = sassscope(
        "list", tiled, "--mix", "--format", "json", status=2, env={"SASSSCOPE_LLVM_HELPER": "/nonexistent"}
    )
    rows = json.loads(done.stdout)["kernels"]
    assert [(row["shared_bytes"], row["instructions"]) for row in rows] == [(608, None), (0, None)]
    assert "helper" in done.stderr


def test_a_body_that_llvm_refuses_hides_no_other(sassscope, tmp_path):
    # The only function block of this module has id 12 and comes last. We overwrite its instructions.
    good = assemble(
        tiny("bad").replace("ret void", "%slot = alloca [7 x i8]\n" + "store i64 1, ptr %slot\n" * 99 + "ret void")
    )
    repeated = re.search(rb"(.{1,64}?)\1{6,}", good.replace(b"\0", b"\1")[1000:], re.DOTALL)
    at = 1000 + repeated.start()
    bad = good[:at] + b"\xff" * 16 + good[at + 16 :]
    (path := tmp_path / "input").write_bytes(metallib({"bad": bad, "tiled": assemble(TILED)}))
    done = sassscope("list", path, "--mix", "--format", "json", status=2)
    assert [row["instructions"] is None for row in json.loads(done.stdout)["kernels"]] == [True, False]
    assert re.search(r"> bad: LLVM cannot read its bitcode", done.stderr)


def test_the_mix_of_a_module_does_not_depend_on_those_before_it(sassscope, tmp_path):
    def with_struct(name, members):
        body = "%known = call i1 @llvm.is.constant.s_pairs(%pair zeroinitializer)\n  ret void"
        declared = f"%pair = type {{ {members} }}\ndeclare i1 @llvm.is.constant.s_pairs(%pair)\n"
        return tiny(name).replace("define", declared + "define").replace("ret void", body)

    (path := tmp_path / "input").write_bytes(library(one=with_struct("one", "i8"), two=with_struct("two", "i16, i16")))
    rows = sassscope.json("list", path, "--mix", "-j1")["kernels"]
    assert [row["opcodes"] for row in rows] == [{"llvm.is.constant.s_pairs": 1, "ret": 1}] * 2


def assert_real_library_is_read(sassscope, path, functions):
    rows, texts = assert_equal_to_llvm_dis(sassscope, path, {name: tags[b"module"] for name, tags in functions.items()})
    for name, tags in functions.items():
        row, text = rows[name], texts[name]
        versions = "{}.{} {}.{}".format(*struct.unpack("<4H", tags[b"VERS"]))
        assert f"{row['air_version']} {row['language_version']}" == versions
        assert row["stage"] == STAGES[tags[b"TYPE"][0]]
        arguments = re.findall(r'= !{i32 \d+, !"air\..*!"air.arg_name", !"([^"]*)"', text)
        assert sorted(argument["name"] for argument in row["arguments"]) == sorted(arguments)
        arrays = re.findall(r"addrspace\(3\) global (.*) \S+, align", text)
        plain = [re.fullmatch(r"\[(\d+) x (float|i32|half|bfloat|i16)]", array) for array in arrays]
        if all(plain):
            assert row["shared_bytes"] == sum(
                int(each[1]) * (4 if each[2] in ("float", "i32") else 2) for each in plain
            )


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_sample_libraries(sassscope, path):
    assert_real_library_is_read(sassscope, path, listed_functions(path.read_bytes()))


def test_the_library_of_mlx(sassscope, tmp_path, request):
    wheel = sample_wheel("mlx_metal-*") or pytest.skip("./dev test downloads the wheel")
    with zipfile.ZipFile(wheel) as archive:
        functions = listed_functions(archive.read("mlx/lib/mlx.metallib"))
    assert [row["name"] for row in sassscope.json("list", wheel)["kernels"]] == list(functions)

    chosen = list(functions.items())[:: 1 if request.config.getoption("--all-libraries") else 250]
    for first in range(0, len(chosen), 500):
        some = dict(chosen[first : first + 500])
        (path := tmp_path / "some").write_bytes(metallib({name: tags[b"module"] for name, tags in some.items()}))
        assert_real_library_is_read(sassscope, path, some)
