import csv
import io
import re
import struct
import subprocess
import zipfile

import pytest

from support.binaries import RESOURCES, RESOURCES_KERNELS, resources_cubin, resources_fatbin
from support.cuobjdump import assert_same_resources, opcode_counts, resource_usage
from support.fixtures import compile_cuda, sample_wheel


def by_name(document):
    return {row["name"]: row for row in document["kernels"]}


def names(sassscope, *arguments):
    return [row["demangled"] for row in sassscope.json("list", *arguments)["kernels"]]


@pytest.mark.parametrize("arch", ["sm_75", "sm_86", "sm_90", "sm_90a", "sm_100f", "sm_120"])
def test_resources_and_opcodes_equal_cuobjdumps(sassscope, arch):
    cubin = compile_cuda(RESOURCES, "-cubin", f"-arch={arch}")
    rows = sassscope.json("list", cubin, "--functions", "--mix")["kernels"]
    assert {row["arch"] for row in rows} == {arch}
    assert_same_resources(rows, resource_usage(cubin))
    assert [(row["name"], row["opcodes"]) for row in rows] == opcode_counts(cubin)
    assert all(row["instructions"] == sum(row["opcodes"].values()) for row in rows)


def test_kernels_share_their_mix_only_if_their_code_is_the_same(sassscope, tmp_path):
    operators = {"add": "+", "add_again": "+", "multiply": "*"}
    kernels = (
        f'extern "C" __global__ void {name}(float* x) {{ x[0] {sign}= x[1]; }}\n' for name, sign in operators.items()
    )
    (source := tmp_path / "twins.cu").write_text("".join(kernels))
    cubin = compile_cuda(source, "-cubin", "-arch=sm_90")
    rows = sassscope.json("list", cubin, "--mix", "-j1")["kernels"]
    assert [(row["name"], row["opcodes"]) for row in rows] == opcode_counts(cubin)
    assert {(row["fma_chain_depth"], row["loads"], row["stores"], row["spill_load_bytes"]) for row in rows} == {
        (1, 2, 1, 0)
    }


def test_figures_follow_from_the_source(sassscope):
    rows = by_name(sassscope.json("list", resources_cubin()))
    assert len(rows) == RESOURCES_KERNELS
    assert rows["shared_1024"]["shared_bytes"] == 1024
    assert rows["shared_dynamic"]["shared_bytes"] == rows["empty"]["shared_bytes"] == 0
    assert rows["stack_256"]["stack_bytes"] == 256
    assert (rows["bounded"]["max_threads"], rows["bounded"]["parameter_bytes"]) == (192, 66)
    assert rows["empty"]["max_threads"] is None
    assert rows["_ZN5outer5scaleIfLi3EEEvPT_"]["demangled"] == "void outer::scale<float, 3>(float*)"


def test_relocatable_code_has_device_functions_and_no_stack_yet(sassscope):
    cubin = compile_cuda(RESOURCES, "-cubin", "-rdc=true", "-arch=sm_90")
    rows = sassscope.json("list", cubin, "--functions")["kernels"]
    assert_same_resources(rows, resource_usage(cubin), linked=False)
    (helper,) = (row for row in rows if row["kind"] == "function")
    assert helper["demangled"] == "helper(float)"
    assert helper["registers"] > 0
    assert "helper(float)" not in names(sassscope, cubin)
    assert "--functions selects 1 device function" in sassscope("list", cubin, "-k", "helper", status=2).stderr


@pytest.mark.parametrize("wheel", ["nvidia_cuda_nvcc_cu11-*", "nvidia_cuda_nvcc_cu12-*"])
@pytest.mark.parametrize("arch", ["sm_75", "sm_90"])
def test_old_layout_agrees_with_the_assembler_that_wrote_it(sassscope, tmp_path, wheel, arch):
    path = sample_wheel(wheel)
    if path is None:
        pytest.skip("./dev test downloads the older assemblers")
    ptxas = tmp_path / "ptxas"
    ptxas.write_bytes(zipfile.ZipFile(path).read("nvidia/cuda_nvcc/bin/ptxas"))
    ptxas.chmod(0o755)
    ptx = compile_cuda(RESOURCES, "-ptx", "-arch=sm_75").read_text()
    (tmp_path / "a.ptx").write_text(re.sub(r"\.version \S+", ".version 7.8", ptx))
    command = [ptxas, "-v", f"-arch={arch}", "a.ptx", "-o", "a.cubin"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    ptxas.unlink()

    expected = {}
    for part in log.split("Compiling entry function '")[1:]:
        figures = [
            re.search(pattern, part) for pattern in (r"(\d+) registers", r"(\d+) bytes stack", r"(\d+) bytes smem")
        ]
        expected[part.split("'")[0]] = [arch, *(int(found[1]) if found else 0 for found in figures)]
    rows = by_name(sassscope.json("list", tmp_path / "a.cubin"))
    assert {
        name: [row[key] for key in ("arch", "registers", "stack_bytes", "shared_bytes")] for name, row in rows.items()
    } == expected


@pytest.mark.parametrize("flags", [("-ptx", "-arch=sm_90"), ("-fatbin", "-gencode=arch=compute_90,code=compute_90")])
def test_ptx_has_null_for_what_the_assembler_decides(sassscope, flags):
    rows = by_name(sassscope.json("list", compile_cuda(RESOURCES, *flags), "--mix"))
    compiled = by_name(sassscope.json("list", resources_cubin()))
    assert rows.keys() == compiled.keys()
    for name, row in rows.items():
        assert (row["arch"], row["format"]) == ("sm_90", "ptx")
        for key in ("registers", "stack_bytes", "shared_bytes", "instructions", "opcodes", "fma_chain_depth"):
            assert row[key] is None
        assert row["parameter_bytes"] == compiled[name]["parameter_bytes"]
        assert row["max_threads"] == compiled[name]["max_threads"]


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        ([], {("sm_80", "cubin"), ("sm_90a", "cubin")}),
        (["--arch", "sm_90"], {("sm_90a", "cubin")}),
        (["--arch", "8.0"], {("sm_80", "cubin")}),
        (["--arch", "compute_90"], {("sm_90a", "ptx")}),
        (["--arch", "sm_80,compute_90a"], {("sm_80", "cubin"), ("sm_90a", "ptx")}),
    ],
)
def test_arch_selects(sassscope, arch, expected):
    rows = sassscope.json("list", resources_fatbin(), *arch)["kernels"]
    assert {(row["arch"], row["format"]) for row in rows} == expected
    assert len(rows) == RESOURCES_KERNELS * len(expected)


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["shared_"], 3),
        (["shared_*[0-9]"], 2),
        (["scale<float"], 1),
        (["5scaleId"], 1),
        (["outer::scale<*, ?>"], 2),
        (["(float*)"], 1),
        (["empty", "stack", "emp"], 2),
    ],
)
def test_kernel_patterns(sassscope, patterns, expected):
    assert len(names(sassscope, resources_cubin(), *(f"--kernel={pattern}" for pattern in patterns))) == expected


def test_sorting_and_conditions(sassscope):
    cubin = resources_cubin()
    rows = sassscope.json("list", cubin, "--mix")["kernels"]
    by_registers = [row["demangled"] for row in sorted(rows, key=lambda row: -row["registers"])]
    assert names(sassscope, cubin, "--sort", "registers") == by_registers
    assert names(sassscope, cubin, "--sort", "regs", "--top", "2") == by_registers[:2]
    assert names(sassscope, cubin, "--sort", "registers", "--reverse", "--top", "1") == ["empty"]
    assert names(sassscope, cubin, "--sort", "name")[:2] == ["bounded", "empty"]
    assert names(sassscope, cubin, "--where", "stack>0") == ["stack_256"]
    assert names(sassscope, cubin, "--where", "BAR>=1", "--where", "shared_bytes = 0") == ["shared_dynamic"]
    assert "no kernel has registers>255" in sassscope("list", cubin, "--where", "registers>255", status=2).stderr
    assert "fma_chain_depth" in sassscope("list", cubin, "--sort", "speed", status=2).stderr
    assert "should look like" in sassscope("list", cubin, "--where", "registers", status=2).stderr


def test_formats_hold_the_same_figures(sassscope):
    cubin = resources_cubin()
    rows = sassscope.json("list", cubin, "--mix")["kernels"]
    table = list(csv.DictReader(io.StringIO(sassscope("list", cubin, "--mix", "--format", "csv").stdout)))
    text = sassscope(cubin).stdout.splitlines()[1:]
    markdown = sassscope("list", cubin, "--format", "markdown").stdout.splitlines()[2:]
    for row, record, line, marked in zip(rows, table, text, markdown, strict=True):
        for key in ("name", "demangled", "origin", "registers", "instructions", "max_threads"):
            assert record[key] == ("" if row[key] is None else str(row[key]))
        figures = [str(row[key]) for key in ("arch", "registers", "stack_bytes", "shared_bytes", "constant_bytes")]
        assert line.split(maxsplit=5) == [*figures, row["demangled"]]
        assert marked == "| " + " | ".join([*figures, f"`{row['demangled']}`"]) + " |"


def test_fma_chain_depth_follows_from_the_source(sassscope):
    for arch in ("sm_80", "sm_90", "sm_120"):
        rows = sassscope.json("list", compile_cuda("tests/fixtures/chains.cu", "-cubin", f"-arch={arch}"), "--mix")
        depths = {row["name"]: row["fma_chain_depth"] for row in rows["kernels"]}
        assert len(depths) == 8
        assert depths == {name: int(name.rsplit("_", 1)[1]) for name in depths}


def test_code_sections_that_do_not_name_their_symbol(sassscope, tmp_path):
    data = bytearray(resources_cubin().read_bytes())
    (table,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
    executable = [at for at in range(table, table + 64 * count, 64) if data[at + 8] & 4]
    assert len(executable) == RESOURCES_KERNELS
    for at in executable:
        data[at + 44 : at + 47] = bytes(3)
    (tmp_path / "a").write_bytes(data)
    assert sassscope("list", tmp_path / "a").stdout == sassscope("list", resources_cubin()).stdout


def test_a_static_kernel_in_relocatable_code_is_demangled(sassscope):
    cubin = compile_cuda("tests/cases/diff/base.cu", "-cubin", "-rdc=true", "--extended-lambda", "-arch=sm_90")
    (row,) = sassscope.json("list", cubin, "-k", "stat(")["kernels"]
    assert row["name"].startswith("__nv_static_")
    assert row["demangled"] == "stat(float*, int)"


def test_lto_ir_is_named_and_left_alone(sassscope):
    fatbin = compile_cuda(RESOURCES, "-fatbin", "-rdc=true", "-gencode=arch=compute_90,code=lto_90")
    document = sassscope.json("list", fatbin)
    assert document["kernels"] == []
    assert [(image["format"], image["arch"]) for image in document["unopened_images"]] == [("ltoir", "sm_90")]
    assert "LTO-IR" in sassscope("compare", fatbin, status=2).stderr
