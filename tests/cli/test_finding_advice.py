"""Advice fits the access that it is for, says which accesses those are, and is given once."""

import pytest

from support.fixtures import ROOT, compile_cuda

ADVICE = "tests/analysis/kernels/advice.cu"
TWINS = "tests/gpu/accesses/twins.cu"  # Their times are in docs/accesses.md.

# What Triton emits: one block size, and lines in a Python file. Lanes are 128 bytes apart in both memories.
TRITON_PTX = """
.version 8.0
.target sm_90
.address_size 64
.file 1 "{file}"
.visible .entry spread(.param .u64 data) .reqntid 128 {{
  .reg .b32 %r<4>;
  .reg .b64 %rd<3>;
  .shared .align 4 .b8 tile[16384];
  .loc 1 7 0
  ld.param.u64 %rd0, [data];
  mov.u32 %r0, %tid.x;
  mad.wide.u32 %rd1, %r0, 128, %rd0;
  ld.global.u32 %r1, [%rd1];
  mov.u32 %r2, tile;
  mad.lo.u32 %r3, %r0, 128, %r2;
  st.shared.u32 [%r3], %r1;
  bar.sync 0;
  mad.lo.u32 %r3, %r0, 4, %r2;
  ld.shared.u32 %r1, [%r3];
  st.global.u32 [%rd1], %r1;
  ret;
}}
"""


def cubin(source):
    return compile_cuda(source, "-cubin", "-arch=sm_90")


@pytest.fixture
def findings(sassscope):
    def of(source, name, *options):
        [kernel] = sassscope.json("analyze", cubin(source), "-k", name, *options)["kernels"]
        return {each["id"]: each for each in kernel["findings"]}

    return of


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    instances = ["stage_lines<2>", "stage_lines<8>", "stage_rows<1, false>", "stage_rows<0, true>"]
    instances += ["column_products<false>", "column_products<true>", "align<Index::kPlain>", "align<Index::kPadded>"]
    instances += [f"scale_fours<Four::{form}>" for form in ("kChecked", "kCheckedOnce", "kScalars", "kVector")]
    source = tmp_path_factory.mktemp("twins") / "twins.cu"
    addresses = ", ".join(f"(void*){each}" for each in instances)
    source.write_text(f"{(ROOT / TWINS).read_text()}\nvoid* instances[] = {{{addresses}}};\n")
    return source


@pytest.mark.parametrize(
    ("slow", "fixed", "finding_id", "advice"),
    [
        ("stage_linesILj2", "stage_linesILj8", "bank-conflict", "Let 8 neighboring lanes copy one aligned line"),
        ("stage_rowsILi1", "stage_rowsILi0", "uncoalesced-access", "bypasses L1 fetches a sector twice"),
        ("column_productsILb0", "column_productsILb1", "uncoalesced-access", "Keep that result in a variable"),
        ("alignIL5Index0", "alignIL5Index1", "bank-conflict", "That moves word i of the whole array to i + i / 32."),
        ("scale_foursIL4Four0", "scale_foursIL4Four3", "uncoalesced-access", "check once for the whole vector"),
        ("scale_foursIL4Four1", "scale_foursIL4Four2", "uncoalesced-access", "through a vector type of 16 bytes"),
    ],
)
def test_following_the_advice_removes_the_finding(findings, twins, slow, fixed, finding_id, advice):
    assert advice in findings(twins, slow, "--finding", finding_id)[finding_id]["advice"]
    assert finding_id not in findings(twins, fixed)


@pytest.mark.parametrize(("file", "is_tritons"), [("kernel.py", True), ("kernel.cu", False)])
def test_triton_is_not_told_to_change_what_its_compiler_decides(findings, tmp_path, file, is_tritons):
    source = tmp_path / "spread.ptx"
    source.write_text(TRITON_PTX.format(file=file))
    found = findings(source, "spread", "--block-size", "128")
    for finding_id, usual in ("bank-conflict", "padding"), ("uncoalesced-access", "struct of arrays"):
        assert found[finding_id]["advice"].startswith("In Triton") == is_tritons
        assert (usual in found[finding_id]["advice"]) != is_tritons
    assert ("num_warps" in found["bank-conflict"]["advice"]) == is_tritons
    assert ("n // 8 * 8" in found["uncoalesced-access"]["advice"]) == is_tritons


def test_advice_for_one_array_names_the_accesses_that_it_leaves(findings, twins):
    conflict = findings(ADVICE, "two_arrays")["bank-conflict"]
    assert "This advice is for 1 of the 3 accesses." in conflict["advice"]
    assert f"the one at {conflict['addresses'][1]:#x}, whose lanes are 8 bytes apart" in conflict["advice"]
    assert "This advice is for" not in findings(twins, "alignIL5Index0")["bank-conflict"]["advice"]


def test_narrow_accesses_that_are_uncoalesced_are_explained_once(sassscope, findings, twins):
    name = "scale_foursIL4Four1"
    page = sassscope("analyze", cubin(twins), "-k", name).stdout
    assert page.count("Try:") == 1 and "- uncoalesced-access" in page and "Also narrow-stores" in page
    assert findings(twins, name)["narrow-stores"]["figures"]["repeats_uncoalesced_access"] == 1
    for option in ["--all"], ["--finding", "narrow-stores"]:
        assert "- narrow-stores" in sassscope("analyze", cubin(twins), "-k", name, *option).stdout


def test_an_offset_that_is_added_by_an_or_does_not_hide_the_width(findings):
    assert findings(ADVICE, "two_products")["narrow-loads"]["figures"]["widest_bytes"] == 16


def test_lanes_that_alternate_diverge_in_any_block_of_the_grid(findings):
    figures = findings(ADVICE, "even_and_odd")["divergent-branch"]["figures"]
    assert (figures["lanes_taken"], figures["lanes_not_taken"]) == (16, 16)


@pytest.mark.parametrize(("name", "loops"), [("back_off", 0), ("search_until_found", 1), ("search_flags", 2)])
def test_polling_is_no_loop_even_if_it_votes_and_sleeps(sassscope, name, loops):
    [kernel] = sassscope.json("analyze", cubin(ADVICE), "-k", name)["kernels"]
    assert len(kernel["loops"]) == loops
