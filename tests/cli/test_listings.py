"""Listings of cuobjdump, nvdisasm and `dump` as inputs. The binary that each was made from is the reference."""

import re
import shutil
from pathlib import Path

import pytest

from support.fixtures import compile_cuda, reference

SOURCE = """
__constant__ float table[4] = {1, 2, 3, LAST};
extern "C" __global__ void look_up(float* y) { y[threadIdx.x] = table[threadIdx.x & 3]; }
extern "C" __global__ void __launch_bounds__(128) strided(float* y, const float* x, int n) {
  __shared__ float tile[512];
  for (int i = threadIdx.x; i < n; i += 128) tile[i & 511] = x[i * STRIDE] / x[0];
  __syncthreads();
  y[threadIdx.x] = tile[threadIdx.x + 1];
}
"""
PRINTERS = {
    "cuobjdump -sass": (),
    "cuobjdump -sass -res-usage": ("registers", "stack_bytes", "shared_bytes"),
    "nvdisasm -hex -c": (),
    "nvdisasm -hex": ("registers", "stack_bytes", "shared_bytes", "frame_bytes", "parameter_bytes", "max_threads"),
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listings")
    (folder / "k.cu").write_text(SOURCE)

    def compiled(last=4, stride=32):
        cubin = compile_cuda(folder / "k.cu", "-cubin", "-arch=sm_90a", f"-DLAST={last}", f"-DSTRIDE={stride}")
        return Path(shutil.copy(cubin, folder / f"{last}-{stride}.cubin"))

    return compiled


def listed(binary, command="cuobjdump -sass", folder=None):
    program, *options = command.split()
    path = (folder or binary.parent) / f"{binary.stem}{''.join(options)}.txt"
    path.write_text(reference(program, *options, binary))
    return path


def by_name(document):
    return {kernel["name"]: kernel for kernel in document["kernels"]}


@pytest.mark.parametrize("command", PRINTERS)
def test_a_figure_is_the_binarys_or_null(sassscope, build, command):
    listing = listed(build(), command)
    real, told = (by_name(sassscope.json("list", path))["strided"] for path in (build(), listing))
    for key in real.keys() - {"origin"}:
        is_resource = (key.endswith("_bytes") and key != "code_bytes") or key in ("registers", "max_threads")
        assert told[key] == (real[key] if key in PRINTERS[command] or not is_resource else None), key

    real, told = (by_name(sassscope.json("analyze", path))["strided"] for path in (build(), listing))
    assert (told["occupancy"] is None) == (not PRINTERS[command])
    assert told["accesses"]["sector_ratio"] == pytest.approx(real["accesses"]["sector_ratio"], rel=0.1)
    found = {finding["id"] for finding in told["findings"]}
    assert "uncoalesced-access" in found and found <= {finding["id"] for finding in real["findings"]}
    assert sassscope("disasm", listing).stdout.count(";") == sassscope("disasm", build()).stdout.count(";")


@pytest.mark.parametrize("command", ["cuobjdump -sass", "nvdisasm -hex"])
def test_device_functions_and_their_calls_are_recognized(sassscope, tmp_path, command):
    cubin = compile_cuda("tests/fixtures/resources.cu", "-cubin", "-rdc=true", "-arch=sm_90")
    real, told = (
        {name: kernel["kind"] for name, kernel in by_name(sassscope.json("list", path, "--functions")).items()}
        for path in (cubin, listed(cubin, command, tmp_path))
    )
    assert told == real and "function" in real.values()


def test_a_pasted_listing_is_printed_as_cuobjdump_printed_it(sassscope, build, tmp_path):
    text = listed(build()).read_text()
    quoted = "".join(f"> {re.sub(' +', ' ', line)}\r\n" for line in text.splitlines())
    (tmp_path / "mail.txt").write_bytes(f"Is this slow?\r\n```\r\n{quoted}```\r\nThanks".encode("utf-16"))
    assert sassscope("disasm", tmp_path / "mail.txt", "--style", "cuobjdump").stdout.split() == text.split()


def test_what_dump_wrote_is_an_input_unless_a_binary_lies_beside_it(sassscope, build, tmp_path):
    sassscope("dump", compile_cuda("tests/fixtures/one_kernel.cu", "-fatbin", "-arch=sm_90"), "-o", tmp_path / "one")
    assert [kernel["format"] for kernel in sassscope.json("list", tmp_path / "one")["kernels"]] == ["cubin"]
    assert [kernel["format"] for kernel in sassscope.json("list", tmp_path / "one/ptx.txt")["kernels"]] == ["ptx"]
    sassscope("dump", build(), "-o", tmp_path / "a")
    sassscope("dump", tmp_path / "a", "-o", tmp_path / "b")
    sassscope("dump", tmp_path / "a/sass.txt", "-o", tmp_path / "c")
    registers = by_name(sassscope.json("list", build()))["strided"]["registers"]
    for folder, figures in (("a", (registers, 2048)), ("b", (registers, 2048)), ("c", (None, None))):
        kernel = by_name(sassscope.json("list", tmp_path / folder))["strided"]
        assert (kernel["registers"], kernel["shared_bytes"]) == figures
    (tmp_path / "a/k.cubin").write_bytes(build().read_bytes())
    assert len(sassscope.json("list", tmp_path / "a")["kernels"]) == 2


def test_diff_finds_changed_code_and_never_passes(sassscope, build):
    def verdicts(old, new, *options, status=1):
        document = sassscope.json("diff", old, new, *options, status=status)
        assert document["instructions_only"]
        return {
            row["new"]: (row["verdict"], *(each["kind"] for each in row.get("reasons", [])[:1]))
            for row in document["kernels"]
        }

    same = {"look_up": ("changed", "unseen"), "strided": ("identical",)}
    assert verdicts(listed(build()), listed(build(last=5))) == same
    assert verdicts(build(), listed(build(), "nvdisasm -hex")) == same
    assert verdicts(listed(build()), build(stride=1))["strided"] == ("changed", "code")
    assert verdicts(listed(build()), listed(build()), "-k", "strided", status=2) == {"strided": ("identical",)}


def test_check_passes_only_what_the_listing_tells(sassscope, build, tmp_path):
    def check(listing, rule, status):
        (tmp_path / "rules.toml").write_text(f"[[rule]]\n{rule}\n")
        sassscope("check", listing, "--rules", tmp_path / "rules.toml", status=status)

    listing = listed(build())
    check(listing, 'forbid_opcodes = ["DFMA"]', 0)
    check(listing, 'forbid_opcodes = ["LDS"]', 1)
    check(listing, 'forbid_findings = ["printf"]', 2)
    for rule in ("max_registers = 255", "max_stack_bytes = 64", "max_shared_bytes = 9999", "min_occupancy = 0.01"):
        check(listing, rule, 1)
        check(listed(build(), "nvdisasm -hex"), rule, 0)

    baseline = tmp_path / "baseline.json"
    assert "not written" in sassscope("check", listing, "--baseline", baseline, "--update", status=2).stderr
    sassscope("check", build(), "--baseline", baseline, "--update", "-k", "look_up")
    done = sassscope("check", listing, "--baseline", baseline, status=1)
    assert "cannot be determined from this listing" in done.stdout
    sassscope("check", listed(build(), "nvdisasm -hex"), "--baseline", baseline, "-k", "look_up")


def test_commands_about_the_binary_refuse_a_listing(sassscope, build, tmp_path):
    listing = listed(build())
    for command in (
        ["size"],
        ["bindgen"],
        ["extract", "-o", tmp_path],
        ["runs-on", "--gpu", "H100", "--driver", "580"],
    ):
        assert "it is a listing" in sassscope(command[0], listing, *command[1:], status=2).stderr
    assert not list(tmp_path.iterdir())
    sassscope("runs-on", listing, "--gpu", "A100", status=1)


@pytest.mark.parametrize("command", ["cuobjdump -sass", "nvdisasm -hex"])
def test_a_damaged_listing_gets_one_message_with_the_cause(sassscope, build, tmp_path, command):
    text = listed(build(), command).read_text()
    last_exit = text.rindex("EXIT")
    damaged = {
        "truncated": text[: text.index("\n", text.index("\n", last_exit) + 1)],
        "lines are missing": re.sub(r".*/\*0020\*/ +[A-Z].*\n.*\n", "", text, count=1),
        "lack their encodings": re.sub(r"/\* 0x\w+ \*/", "", text),
        "gives the target": re.sub(r".*(code for|\.target|\.headerflags).*\n", "", text),
    }
    for cause, contents in damaged.items():
        (tmp_path / "bad.txt").write_text(contents)
        (message,) = sassscope("list", tmp_path / "bad.txt", status=2).stderr.splitlines()
        assert "bad.txt: line " in message and cause in message
