"""`check`: what fails the gate, what never does, and what is trouble."""

import json
import re
import shutil
import xml.etree.ElementTree as ElementTree

import pytest

from support.fixtures import ROOT, compile_cuda

SOURCE = "tests/fixtures/gate.cu"


def build(*flags, arch="sm_90"):
    return compile_cuda(SOURCE, "-cubin", f"-arch={arch}", "-lineinfo", *flags)


class Gate:
    def __init__(self, program, folder):
        self.program, self.baseline, self.rules = program, folder / "base line 기준.json", folder / "rules.toml"
        self.update(build())

    def update(self, *arguments, status=0):
        return self.program("check", *arguments, "--baseline", self.baseline, "--update", status=status)

    def run(self, *arguments, rules=None, status=0):
        if rules is not None:
            self.rules.write_text(rules)
            arguments += ("--rules", self.rules)
        return self.program("check", *arguments, "--baseline", self.baseline, status=status)

    def json(self, *arguments, rules=None):
        done = self.run(*arguments, "--format", "json", rules=rules, status=None)
        document = json.loads(done.stdout)
        assert done.returncode == (0 if document["passed"] else 1)
        return document

    def failures(self, *arguments, rules=None):
        failures = self.json(*arguments, rules=rules)["failures"]
        return {(re.search(r"(\w+)(\(\w+\*|$)", failure["demangled"])[1], failure["rule"]) for failure in failures}

    def edit(self, change):
        document = json.loads(self.baseline.read_text())
        change(document)
        self.baseline.write_text(json.dumps(document, indent=2))


@pytest.fixture
def gate(sassscope, tmp_path):
    return Gate(sassscope, tmp_path)


def test_the_baseline_is_sorted_and_the_same_from_another_folder(gate, tmp_path):
    text = gate.baseline.read_text()
    lines = [line for line in text.splitlines() if "demangled" in line]
    assert len(lines) == 4 and lines == sorted(lines) and json.loads(text)["schema"] == 1
    gate.update(compile_cuda(shutil.copy(ROOT / SOURCE, tmp_path), "-cubin", "-arch=sm_90"), "-j", "1")
    assert gate.baseline.read_text() == text
    assert gate.run(build()).stdout == "Passed: 4 kernels checked.\n"


def test_by_default_spills_stack_and_occupancy_fail(gate):
    assert gate.failures(build("-DWORSE")) == {
        ("tile", "spills"),
        ("tile", "stack"),
        ("staged", "occupancy"),
        ("newcomer", "spills"),
    }
    text = gate.run(build("-DWORSE"), status=1).stdout
    assert "occupancy went from 100% to 25%" in text and re.search(
        r"spill bytes went from 0 to \d+ at gate.cu:1\d", text
    )


def test_an_improvement_never_fails(gate):
    gate.update(build("-DWORSE"))
    document = gate.json(build(), "-k", "staged", rules="[[rule]]\nshared_tolerance = 0\ninstructions_tolerance = 0")
    assert document["passed"] and {entry["rule"] for entry in document["improvements"]} == {"occupancy", "shared"}
    assert document["gone"] == []
    assert ("tile", "spills") not in gate.failures(build())


def test_new_and_gone_kernels_and_another_compiler_are_named(gate):
    gate.edit(lambda document: document.update(compilers=["12.4"]))
    text = gate.run(build("-DOTHERS")).stdout
    assert "New: arrived (sm_90)." in text and "Gone: left (sm_90)." in text and "from ptxas 12.4 to ptxas 13" in text


def test_a_new_signature_or_variant_is_still_checked(gate):
    rules = "[[rule]]\nkernel = 'scale'\ninstructions_tolerance = '10%'\nforbid_new_findings = true"
    assert gate.failures(build("-DOTHERS"), rules=rules) == {("scale", "instructions"), ("scale", "findings")}
    assert ("tile", "stack") in gate.failures(build("-DWORSE", arch="sm_90a"))


def test_a_finding_that_comes_by_accident_fails_without_a_rule(gate):
    def builds(*flags):
        return compile_cuda("tests/fixtures/gate_accidents.cu", "-cubin", "-arch=sm_90", *flags)

    gate.update(builds())
    failures = {each["name"]: each["message"] for each in gate.json(builds("-DWORSE"))["failures"]}
    assert set(failures) == {"decays", "guarded"}  # `divides` has a new finding too, and `arrives` is new.
    assert "double-in-float-kernel" in failures["decays"] and "stub-kernel" in failures["guarded"]
    gate.run(builds("-DWORSE"), rules="[[rule]]\nforbid_new_findings = false")
    # A debug build's other findings were not recorded, so they cannot be called new.
    gate.edit(lambda document: [kernel.update(findings=["debug-build"]) for kernel in document["kernels"]])
    gate.run(builds("-DWORSE"))
    gate.update(builds("-DWORSE"))
    gate.run(builds("-DWORSE"))


def test_a_debug_build_fails_without_a_rule(gate):
    gate.update(compile_cuda("tests/analysis/kernels/loops.cu", "-cubin", "-arch=sm_90a", "-lineinfo", "-Xptxas=-v"))
    document = gate.json(compile_cuda("tests/analysis/kernels/loops.cu", "-cubin", "-arch=sm_90", "-G"))
    blamed = {each["name"] for each in document["failures"] if "debug-build" in each["message"]}
    assert blamed == {kernel["name"] for kernel in json.loads(gate.baseline.read_text())["kernels"]}


def test_an_assert_that_serializes_wgmma_fails_without_a_rule(gate):
    def builds(*flags):
        return compile_cuda("tests/analysis/kernels/lookalikes.cu", "-cubin", "-arch=sm_90a", "-lineinfo", *flags)

    gate.update(builds("-DNDEBUG"), "-k", "wgmma")
    (failure,) = gate.json(builds(), "-k", "wgmma")["failures"]
    assert (failure["name"], failure["rule"]) == ("wgmma_with_assert", "findings")
    assert "serialized-wgmma" in failure["message"]


def test_a_renumbered_lambda_is_not_held_against_another(gate):
    base, inserted = (
        compile_cuda(f"tests/cases/diff/{name}.cu", "-cubin", "--extended-lambda", "-arch=sm_90")
        for name in ("base", "lambda_inserted")
    )
    gate.update(base)
    document = gate.json(inserted, rules="[[rule]]\nkernel = '*lambda*'\ninstructions_tolerance = 0")
    assert (document["failures"], len(document["new"]), document["gone"]) == ([], 1, [])


def test_namesakes_are_paired_worst_with_worst(gate):
    good, worse = build(), build("-DWORSE")
    gate.update(good, worse)
    assert gate.failures(worse, good) == set()
    assert ("tile", "spills") in gate.failures(worse, shutil.copy(worse, gate.baseline.parent))


def test_a_figure_that_becomes_unknown_fails(gate, tmp_path):
    data = build("-DWORSE").read_bytes()
    gate.update(build("-DWORSE"))
    unknown, count = re.subn(b"(?s)(\x04\x12\x08\x00....)....", b"\\1\xff\xff\xff\xff", data)  # As for recursion.
    (tmp_path / "unknown.cubin").write_bytes(unknown)
    assert count == 5 and "stack bytes went from 0 to unknown" in gate.run(tmp_path / "unknown.cubin", status=1).stdout


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("max_registers = 32", {("tile", "registers")}),
        ("min_occupancy = '75%'\nblock_size = 128", {("tile", "occupancy")}),
        ("max_shared_bytes = 1023\nmax_stack_bytes = 0", {("staged", "shared")}),
        ("kernel = 'tile'\nmax_instructions = 50", {("tile", "instructions")}),
        ("kernel = ['tile', 'scale']\nrequire_opcodes = ['FFMA', 'LDG.E']", {("scale", "opcodes")}),
        ("forbid_opcodes = ['BAR.SYNC', 'LDG.128']", {("staged", "opcodes")}),
        ("forbid_opcodes = 'BAR'\n[[rule]]\nforbid_opcodes = 'LDL'", {("staged", "opcodes")}),
        ("forbid_opcodes = 'BAR'\n[[rule]]\nkernel = 'staged'\nforbid_opcodes = []", set()),
        ("kernel = 'scale'\ndynamic_shared_bytes = 200000", {("scale", "occupancy")}),
        ("max_registers = 32\n[[rule]]\nkernel = 'tile'\narch = 'sm_90'\nmax_registers = 128", set()),
    ],
)
def test_rules(gate, rules, expected):
    assert gate.failures(build(), rules="[[rule]]\n" + rules) == expected


def test_tolerances_and_limits_replace_the_default(gate):
    rules = "[[rule]]\nmax_spill_bytes = 5000\nstack_tolerance = 'any'\noccupancy_tolerance = {}"
    assert gate.failures(build("-DWORSE"), rules=rules.format(0.75)) == set()
    assert gate.failures(build("-DWORSE"), rules=rules.format(0.74)) == {("staged", "occupancy")}


def test_rules_alone_need_no_baseline(sassscope, tmp_path):
    (tmp_path / "r.toml").write_text("[[rule]]\nforbid_findings = ['spill-in-loop']")
    sassscope("check", build(), "--rules", tmp_path / "r.toml")
    sassscope("check", build("-DWORSE"), "--rules", tmp_path / "r.toml", status=1)
    (tmp_path / "r.toml").write_text("[[rule]]\nstack_tolerance = 8")
    assert "give --baseline" in sassscope("check", build(), "--rules", tmp_path / "r.toml", status=2).stderr
    sassscope("check", build(), status=2)


def test_the_baseline_remembers_the_launch_and_keeps_what_a_filter_leaves_out(gate):
    gate.update(build(), "-k", "scale", "--block-size", "32")
    kernels = json.loads(gate.baseline.read_text())["kernels"]
    assert [kernel.get("block_size") for kernel in kernels] == [None, None, 32, None]
    assert gate.run(build()).stdout == "Passed: 4 kernels checked.\n"


def test_ci_formats(gate):
    def output(name):
        return gate.run(build("-DWORSE"), "--format", name, status=1).stdout

    suite = ElementTree.fromstring(output("junit")).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("5", "3") and len(suite.findall("testcase/failure")) == 3
    (run,) = json.loads(output("sarif"))["runs"]
    assert len(run["results"]) == 4
    for result in run["results"]:
        assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
        assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == SOURCE
    assert len(re.findall(rf"^::error file={SOURCE},line=\d+,title=sassscope \w+::", output("github"), re.M)) == 4
    assert output("csv").count("\n") == 5 and "### Failures" in output("markdown")


def test_without_lines_annotations_point_into_the_baseline(gate, sassscope):
    path = compile_cuda(SOURCE, "-cubin", "-arch=sm_90", "-DWORSE")
    arguments = ("check", path, "-k", "staged", "--baseline", gate.baseline.name, "--format")
    text = sassscope(*arguments, "github", cwd=gate.baseline.parent, status=1).stdout
    line = int(re.match(r"::error file=base line 기준.json,line=(\d+),", text)[1])
    assert "staged" in gate.baseline.read_text().splitlines()[line - 1]
    assert '"base%20line%20%EA' in sassscope(*arguments, "sarif", cwd=gate.baseline.parent, status=1).stdout


@pytest.mark.parametrize("indent", [None, 2])
def test_a_long_baseline_is_read_whole_in_any_layout(gate, indent):
    document = json.loads(gate.baseline.read_text())
    names = [f'gone{number}<"]}},\\>' for number in range(1500)]
    document["kernels"][:0] = [document["kernels"][0] | {"demangled": name, "name": name} for name in names]
    text = json.dumps(document, indent=indent)
    gate.baseline.write_text(text)
    for jobs in ("1", "4"):
        result = json.loads(gate.run(build(), "--format", "json", "-j", jobs).stdout)
        assert result["checked"] == 4 and [kernel["demangled"] for kernel in result["gone"]] == names
    before, _, after = text.rpartition('"findings":')
    gate.baseline.write_text(before + '"findings";' + after)
    assert f"not valid JSON at line {len(before.splitlines())}" in gate.run(build(), status=2).stderr


def test_names_stay_text(gate):
    gate.edit(lambda document: document["kernels"][1].update(demangled='<a b="&">\n::error::x%\x1b'))
    cases = ElementTree.fromstring(gate.run(build(), "--format", "junit").stdout).iter("testcase")
    assert any(case.get("name").startswith('<a b="&">') for case in cases)
    assert not re.search(r"^::error|\x1b", gate.run(build(), "--format", "github").stdout, re.MULTILINE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
def test_files_saved_on_windows_read_the_same(gate, encoding):
    rules = "# 한글 😀\n[[rule]]\nmax_registers = 32\n"
    expected = gate.json(build("-DWORSE"), rules=rules)
    for path in (gate.baseline, gate.rules):
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert gate.json(build("-DWORSE"), "--rules", gate.rules) == expected
    gate.update(build())


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("[[rule]]\nmax_regs = 3", ":2: max_regs: is not a rule"),
        ("[[rule]]\nkernel = ['tile', 'tyle']\nmax_registers = 3", "'tyle' matches no kernel"),
        ("[[rule]]\narch = 'sm_80'\nmax_registers = 3", "matches no kernel"),
        ("[[rule]]\nmax_registers = '3'", "whole number"),
        ("[[rule]]\nmin_occupancy = 50", "from 0 to 1"),
        ("[[rule]]\ninstructions_tolerance = 0.05", "percentage"),
        ("[[rule]]\nforbid_findings = ['spils']", "there is no finding"),
        ("[[rule]]\nforbid_opcodes = ['ldl']", "not a SASS opcode"),
        ("[[rule]]\nforbid_opcodes = ['LDG.182']", "not a SASS modifier"),
        ("[[rule]]\nkernel = 'tile'", "sets no requirement"),
        ("[rule]\nmax_registers = 3", "[[rule]]"),
        ("schema = 2\n[[rule]]\nmax_registers = 3", "schema 1"),
        ("[[rule]\n", "not valid TOML"),
        ("", "no [[rule]]"),
    ],
)
def test_a_wrong_rule_is_an_error(gate, rules, message):
    done = gate.run(build(), rules=rules, status=2)
    assert message in done.stderr and "rules.toml" in done.stderr and done.stdout == ""


def test_a_damaged_baseline_is_an_error(gate):
    text = gate.baseline.read_text()
    damaged = [text[:length] for length in range(0, len(text) - 2, 37)]
    damaged += [text.replace(f'"{key}"', '"x"', 1) for key in ("kind", "schema", "kernels", "stack_bytes", "arch")]
    damaged += [text.replace('"stack_bytes": 0', f'"stack_bytes": {value}', 1) for value in ("-1", '"0"', "1e999")]
    damaged += [text + "\0junk", "[]", "[" * 100000 + "]" * 100000]
    for each in damaged:
        gate.baseline.write_text(each)
        assert gate.baseline.name in gate.run(build(), status=2).stderr
    gate.baseline.unlink()
    assert "no such baseline" in gate.run(build(), status=2).stderr


def test_a_newer_baseline_is_neither_read_nor_overwritten(gate):
    gate.edit(lambda document: document.update(schema=2))
    assert "newer sassscope" in gate.run(build(), status=2).stderr
    assert "newer sassscope" in gate.update(build(), status=2).stderr


def test_nothing_in_common_is_an_error(gate):
    assert "it has sm_90; the input has sm_80" in gate.run(build(arch="sm_80"), status=2).stderr
    assert "only PTX" in gate.run(compile_cuda(SOURCE, "-ptx", "-arch=sm_90"), status=2).stderr


def test_update_loses_nothing(gate, tmp_path):
    before = gate.baseline.read_text()
    (tmp_path / "cut.cubin").write_bytes(build().read_bytes()[:900])
    gate.update(build("-DWORSE"), tmp_path / "cut.cubin", status=2)
    assert gate.run(build(), tmp_path / "cut.cubin", status=2).stdout.startswith("Incomplete")
    gate.run(build(), "-o", gate.baseline, status=2)
    assert gate.baseline.read_text() == before and len(list(tmp_path.iterdir())) == 2
    gate.baseline.write_text("my notes")
    assert "will not overwrite" in gate.update(build(), status=2).stderr
    assert gate.baseline.read_text() == "my notes"


def test_the_rules_in_the_docs_are_valid(gate):
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/check.md").read_text(), re.DOTALL)
    (rules,) = [block for block in blocks if "require_opcodes" in block]  # tests/manual runs the others.
    assert ("tile", "opcodes") in gate.failures(build(), rules=rules)


def test_a_separately_compiled_callee_is_checked(gate):
    roomy, tight = (
        compile_cuda(
            "tests/analysis/kernels/callees.cu", "-cubin", "-arch=sm_90", "-rdc=true", f"-maxrregcount={limit}"
        )
        for limit in (255, 32)
    )
    gate.update(roomy)
    assert gate.failures(roomy, rules="[[rule]]\nmin_occupancy = 0.01") == set()
    assert ("heavy", "spills") in gate.failures(tight)
    assert ("heavy", "spills") in gate.failures(tight, "-k", "caller")
    assert gate.failures(roomy, "-k", "caller") == set()


def test_a_baseline_of_the_first_release_still_gates(sassscope, tmp_path):
    """The file is as that release wrote it. Never write it again."""
    baseline = ROOT / "tests/cli/data/baseline_version_1.json"
    assert sassscope.json("check", build(), "--baseline", baseline)["passed"]
    (tmp_path / "better.json").write_text(baseline.read_text().replace('"occupancy": 0.625', '"occupancy": 1'))
    assert not sassscope.json("check", build(), "--baseline", tmp_path / "better.json", status=1)["passed"]
