"""Findings that must tell lookalikes apart, stub kernels, and the ranking of a library."""

import re

import pytest

from support.fixtures import compile_cuda

LOOKALIKES = "tests/analysis/kernels/lookalikes.cu"
STUBS = "tests/analysis/kernels/stubs.cu"
WORTH = "tests/analysis/kernels/worth.cu"
USUAL = "tests/analysis/kernels/usual.cu"
INSTANCES = "tests/analysis/kernels/instances.cu"
VECTORS = "tests/analysis/kernels/vectors.cu"
GUARDED = {"traps": "traps", "asserts": "traps", "empty": "empty", "prints": "only_prints"}


def cubin(arch="sm_90a"):
    return compile_cuda(LOOKALIKES, "-cubin", f"-arch={arch}", "-lineinfo")


def findings(sassscope, *arguments):
    kernels = sassscope.json("analyze", *arguments)["kernels"]
    return {kernel["name"]: {finding["id"]: finding for finding in kernel["findings"]} for kernel in kernels}


def having(found, finding_id):
    return {name for name, each in found.items() if finding_id in each}


@pytest.mark.parametrize("arch", ["sm_90a", "sm_120"])
def test_loads_are_narrow_only_if_a_wide_one_could_replace_them(sassscope, arch):
    found = findings(sassscope, cubin(arch))
    assert having(found, "narrow-loads") == {"plain_loads", "record_by_data", "aliased"}
    assert found["plain_loads"]["narrow-loads"]["figures"]["may_alias"] == 0
    first, *others = found["aliased"].values()
    assert "may alias" in first["evidence"] and first["advice"].startswith("If the data is aligned, ")
    assert "__restrict__ alone" in first["advice"]
    assert all("struct of arrays" not in other["advice"] for other in others)
    assert found["copied_first"] == {}


def test_narrow_stores_rank_by_their_wasted_sectors(sassscope):
    found = findings(sassscope, cubin())
    by_lane, by_block = (found[name]["narrow-stores"] for name in ("stores_by_lane", "stores_by_block"))
    # Four requests in place of one, each over 512 bytes or within one sector.
    assert [each["figures"]["wasted_sectors"] for each in (by_lane, by_block)] == [3 * 512 // 32, 3]
    assert by_lane["severity"] == "high" and by_lane["cost"] > 3 * by_block["cost"]


def test_divisions(sassscope):
    found = findings(sassscope, cubin())
    assert having(found, "integer-division") == {"wide_remainder", "by_warp_size"}
    assert found["wide_remainder"]["integer-division"]["evidence"].startswith("1 division or remainder")
    assert found["by_warp_size"]["integer-division"]["advice"].startswith("Write 32 for warpSize")


def test_what_costs_little_is_found_only_by_its_id(sassscope, tmp_path):
    found = findings(sassscope, cubin())
    assert found["cheap_assert"] == found["cheap_division"] == found["chosen_type"] == {}
    for name, finding_id in (("cheap_assert", "assert"), ("cheap_division", "integer-division")):
        assert name in having(findings(sassscope, cubin(), "--finding", finding_id), finding_id)
        (tmp_path / "rules.toml").write_text(f'[[rule]]\nforbid_findings = ["{finding_id}"]\n')
        assert (
            finding_id in sassscope("check", cubin(), "-k", name, "--rules", tmp_path / "rules.toml", status=1).stdout
        )


@pytest.mark.parametrize(
    ("name", "finding_id"),
    [("division", "slow-division"), ("index", "integer-division"), ("stride", "uncoalesced-access")],
)
def test_a_fault_that_takes_little_of_a_long_kernels_time_is_minor(sassscope, name, finding_id):
    path = compile_cuda(WORTH, "-cubin", "-arch=sm_90")
    assert having(findings(sassscope, path, "-k", name), finding_id) == {f"{name}_hot"}
    asked = findings(sassscope, path, "-k", name, "--finding", finding_id)
    assert having(asked, finding_id) == {f"{name}_hot", f"{name}_cold"}


@pytest.mark.parametrize(
    ("name", "finding_id"),
    [
        ("shape", "bank-conflict"),
        ("tail", "uncoalesced-access"),
        ("copy", "integer-division"),
        ("last", "uncoalesced-access"),
        ("barrier", "bank-conflict"),
        ("doubles", "double-in-float-kernel"),
        ("single", "integer-division"),
    ],
)
def test_a_fault_that_an_ordinary_launch_does_not_feel_is_minor(sassscope, name, finding_id):
    path = compile_cuda(USUAL, "-cubin", "-arch=sm_90")
    found = findings(sassscope, path, "-k", f"{name}_*")
    assert finding_id in found[f"{name}_hot"] and found[f"{name}_cold"] == {}
    assert f"{name}_cold" in having(findings(sassscope, path, "-k", name, "--finding", finding_id), finding_id)


def test_the_block_and_the_gpu_decide_what_is_felt(sassscope):
    path = compile_cuda(USUAL, "-cubin", "-arch=sm_90")
    for block, names in (("32,8", {"shape_cold"}), ("8,32", set())):
        assert having(findings(sassscope, path, "-k", "shape_cold", "--block-size", block), "bank-conflict") == names
    # Doubles run at half the rate of floats on sm_90, and at a 64th on sm_86.
    slow = findings(sassscope, compile_cuda(USUAL, "-cubin", "-arch=sm_86"), "-k", "doubles_cold")
    assert having(slow, "double-in-float-kernel") == {"doubles_cold"}


def test_less_padding_is_named_where_it_removes_more_conflicts(sassscope):
    found = findings(sassscope, compile_cuda(USUAL, "-cubin", "-arch=sm_90"), "-k", "wide_rows")
    advice = found["wide_rows"]["bank-conflict"]["advice"]
    # A column of rows of 36 words lies in 8 banks, and one of rows of 33 in all 32.
    assert "16 bytes of padding after every 128, which gives 4 wavefronts." in advice
    assert "If this array has rows of 32 floats, make them 36." in advice
    assert "4 bytes gives 1 wavefront" in advice


def test_what_only_looks_like_a_fault_has_no_finding(sassscope):
    path = compile_cuda(WORTH, "-cubin", "-arch=sm_90")
    found = findings(sassscope, path)
    assert found["bytes_from_loaded_start"] == found["store_to_any_space"] == found["search"] == {}
    [search] = sassscope.json("analyze", path, "-k", "search")["kernels"]
    assert {each["status"] for each in search["accesses"]["patterns"] if each["opcode"] == "LDS"} == {"data_dependent"}


def test_a_parameter_that_is_copied_to_the_stack(sassscope):
    found = findings(sassscope, cubin())
    assert having(found, "local-array") == {"parameter_copied"}
    finding = found["parameter_copied"]["local-array"]
    assert [finding["figures"][key] for key in ("parameter", "parameter_bytes")] == [1, 48 * 4]
    assert "__grid_constant__" in finding["advice"]


@pytest.mark.parametrize(("arch", "names"), [("sm_90a", {"fp8_product", "int4_product"}), ("sm_120", {"int4_product"})])
def test_emulated_products(sassscope, arch, names):
    assert having(findings(sassscope, cubin(arch)), "emulated-mma") == names


def test_wgmma_is_serialized_where_ptxas_says_so(sassscope):
    reported = set(re.findall(r"C7510.* '(\w+)'", (cubin().parent / "log.txt").read_text()))
    found = findings(sassscope, cubin())
    assert having(found, "serialized-wgmma") == reported == {"wgmma_with_assert"}
    assert "assert" in found["wgmma_with_assert"]["serialized-wgmma"]["advice"]


def test_a_stub_has_that_one_finding(sassscope):
    found = findings(sassscope, compile_cuda(STUBS, "-cubin", "-arch=sm_90"))
    assert having(found, "stub-kernel") == set(GUARDED)
    assert {name: list(found[name]) for name in GUARDED} == {name: ["stub-kernel"] for name in GUARDED}
    assert having(findings(sassscope, compile_cuda(STUBS, "-cubin", "-arch=sm_90a")), "stub-kernel") == set()


def test_an_unused_instance_is_a_stub_only_to_those_who_name_it(sassscope):
    assert having(findings(sassscope, cubin()), "stub-kernel") == set()
    assert having(findings(sassscope, cubin(), "-k", "instance"), "stub-kernel") == {"_Z8instanceILi0EEvPf"}


def test_the_stubs_of_a_build_for_many_targets_are_left_to_runs_on(sassscope):
    fatbin = compile_cuda(STUBS, "-fatbin", *(f"-gencode=arch=compute_{n},code=sm_{n}" for n in ("75", "80", "90a")))
    assert having(findings(sassscope, fatbin, "--arch", "sm_80"), "stub-kernel") == set()
    assert having(findings(sassscope, fatbin, "--arch", "sm_80", "-k", "empty"), "stub-kernel") == {"empty"}
    assert failures(sassscope, "A100", fatbin, status=1) == GUARDED


def failures(sassscope, gpu, *paths, status):
    kernels = sassscope.json("runs-on", *paths, "--gpu", gpu, status=status)["kernels"]
    assert {kernel["reason"] for kernel in kernels} <= {"stub", None}
    return {kernel["name"]: kernel["stub"] for kernel in kernels if kernel["verdict"] == "fails"}


def test_runs_on_fails_stubs(sassscope):
    codes = ["compute_80,code=sm_80", "compute_90a,code=sm_90a", "compute_90,code=compute_90"]
    fatbin = compile_cuda(STUBS, "-fatbin", *(f"-gencode=arch={code}" for code in codes))
    assert failures(sassscope, "H100", fatbin, status=0) == {}
    assert failures(sassscope, "A100", fatbin, status=1) == failures(sassscope, "B200", fatbin, status=1) == GUARDED
    assert "compute_90 is empty" in (text := sassscope("runs-on", fatbin, "--gpu", "B200", status=1).stdout)
    assert "Its body is only in sm_90a" in text


def test_runs_on_passes_a_kernel_that_is_empty_everywhere_and_says_so(sassscope):
    path = compile_cuda(STUBS, "-cubin", "-arch=sm_90")
    assert failures(sassscope, "H100", path, status=1) == {"traps": "traps", "asserts": "traps"}
    assert "empty in every target" in sassscope("runs-on", path, "--gpu", "H100", "-k", "empty").stdout


def test_a_ranking_shows_each_problem_once(sassscope):
    paths = [cubin("sm_90a"), cubin("sm_120")]
    rows = [
        line for line in sassscope("analyze", *paths).stdout.splitlines() if re.search("double-in.*instance<", line)
    ]
    assert [row.split()[2] for row in rows] == ["4"]  # Two instances for each of two targets.
    document = sassscope.json("analyze", *paths)
    problems = {}
    for rank in document["ranking"]:
        problems.setdefault(rank["problem"], []).append(document["kernels"][rank["kernel"]]["demangled"])
    assert list(problems) == list(range(len(problems)))
    assert sum(map(len, problems.values())) == sum(bool(kernel["findings"]) for kernel in document["kernels"])
    assert all(len({name.split("<")[0] for name in names}) == 1 for names in problems.values())


def uncoalesced_instances(sassscope, *arguments):
    kernels = sassscope.json("analyze", compile_cuda(INSTANCES, "-cubin", "-arch=sm_90"), *arguments)["kernels"]
    return {
        kernel["demangled"].removeprefix("void ").split("(")[0]
        for kernel in kernels
        if any(each["id"] == "uncoalesced-access" for each in kernel["findings"])
    }


def test_what_few_instances_have_is_shown_to_those_who_ask(sassscope):
    few = {"few<float, 7>", "few<int, 7>"}
    usual = {f"many<{element}, {n}>" for element in ("char", "float") for n in (0, 2, 4, 6)} | {"each<Gather7>"}
    assert uncoalesced_instances(sassscope) == usual
    assert uncoalesced_instances(sassscope, "-k", "few") == few
    assert uncoalesced_instances(sassscope, "--finding", "uncoalesced-access") == usual | few
    assert uncoalesced_instances(sassscope, "--block-size", "256") == usual | few


def test_a_ranking_shows_a_typical_instance_and_says_what_it_left_out(sassscope):
    path = compile_cuda(INSTANCES, "-cubin", "-arch=sm_90")
    result = sassscope("analyze", path)
    [row] = [line for line in result.stdout.splitlines() if "uncoalesced-access" in line and "many<" in line]
    assert "many<float" in row and row.split()[2] == "8"
    assert "left out, in 2 kernels" in result.stderr


def test_the_advice_for_a_vector_store_that_was_split(sassscope):
    found = findings(sassscope, compile_cuda(VECTORS, "-cubin", "-arch=sm_90"))
    assert having(found, "narrow-stores") == {"cast_address"}
    stores = found["cast_address"]["narrow-stores"]
    assert (
        "((float4*)out)[i / 4]" in stores["advice"]
        and "Every row must then start at a multiple of the" in stores["evidence"]
    )


def test_a_tiny_kernel_has_its_column_walk_and_not_its_one_division(sassscope):
    path = compile_cuda(VECTORS, "-cubin", "-arch=sm_90")
    assert list(findings(sassscope, path)["divide_column"]) == ["uncoalesced-access"]
    assert having(findings(sassscope, path, "--finding", "slow-division"), "slow-division") == {"divide_column"}
