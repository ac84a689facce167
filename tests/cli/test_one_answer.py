"""Two commands that answer the same question give the same answer."""

import json
import zipfile

import pytest

from support.fixtures import ROOT, compile_cuda
from support.pages import parts_of
from support.recordings import BOUNDS

ANSWERS = "tests/cases/one_answer.cu"
NAIVE = ROOT / "tests/manual/data/naive.sassrec"


def answers(version=1):
    return compile_cuda(ANSWERS, "-cubin", "-arch=sm_90", "-lineinfo", f"-DV={version}")


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_an_address_is_followed_through_a_spill(sassscope, arch):
    cubin = compile_cuda("tests/analysis/kernels/findings.cu", "-cubin", f"-arch={arch}", "-lineinfo")
    gpu = {"sm_80": "a100", "sm_90": "h100"}[arch]
    launch = (cubin, "-k", "spill_slow", "--gpu", gpu, "--grid-size", "8", "--block-size", "256", "--arg", "2=4")
    [analyzed] = sassscope.json("analyze", *launch)["kernels"]
    [predicted] = sassscope.json("predict", *launch)["kernels"]
    counts = {each["address"]: each for each in predicted["instructions"]}
    [store] = [each for each in analyzed["accesses"]["patterns"] if each["opcode"] == "STG"]
    # A warp stores 32 neighboring floats, which are 4 sectors.
    assert (store["status"], store["sectors"]) == ("resolved", 4)
    assert counts[store["address"]]["sectors"] == 4 * counts[store["address"]]["executed"] > 0


@pytest.mark.parametrize(
    ("options", "kept"),
    [((), True), (("--dynamic-shared", "16"), False), (("--grid-size", "3"), False)],
)
def test_measurements_hold_for_the_same_launches(sassscope, options, kept):
    # The report has no arguments, so giving one changes nothing that it recorded.
    launch = (BOUNDS, "-k", "size_few_blocks", "--arg", "1=4096", *options)
    [analyzed] = sassscope.json("analyze", *launch)["kernels"]
    [predicted] = sassscope.json("predict", *launch)["kernels"]
    assert any(each["measured"] for each in analyzed["accesses"]["patterns"]) == kept
    assert (predicted["measured_ns"] is not None) == kept
    assert ("by the recorded counts" in sassscope("analyze", *launch).stdout) == kept


@pytest.mark.parametrize(("fp16_percent", "doubles", "flops"), [(0, 0, 4000), (0, 500, 6000), (80, 0, None)])
def test_the_flops_are_those_of_fp32_and_fp64_unless_the_work_is_fp16(
    sassscope, tmp_path, fp16_percent, doubles, flops
):
    operations = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum"
    metrics = [
        ("gpu__time_duration.sum", "ns", 10000),
        ("sm__inst_executed_pipe_fp16.avg.pct_of_peak_sustained_active", "%", fp16_percent),
        *((operations.format(name), "inst", 1000) for name in ("fadd", "fmul", "ffma")),
        *((operations.format(name), "inst", doubles) for name in ("dadd", "dmul", "dfma")),
    ]
    page = tmp_path / "page.csv"
    page.write_text(
        '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n'
        + "".join(f'"0","halves","{name}","{unit}","{value}"\n' for name, unit, value in metrics)
    )
    [workload] = sassscope.json("counters", page)["workloads"]
    assert workload["flops"] == flops


def test_list_and_analyze_give_one_occupancy(sassscope, tmp_path):
    # Its registers limit its blocks, and all of its shared memory is dynamic.
    source = tmp_path / "sums.cu"
    source.write_text("""
        extern "C" __global__ void sums(float* data, int n) {
          extern __shared__ float sized[];
          float own[64] = {};
          for (int i = 0; i < n; ++i)
            for (int j = 0; j < 64; ++j) own[j] += sized[i + j];
          for (int j = 0; j < 64; ++j) data[threadIdx.x + j * n] = own[j];
        }""")
    launch = (compile_cuda(source, "-cubin", "-arch=sm_90"), "--block-size", "128")
    [analyzed] = sassscope.json("analyze", *launch)["kernels"]
    [listed] = sassscope.json("list", "--mix", *launch)["kernels"]
    assert analyzed["dynamic_shared_unknown"] and analyzed["occupancy"]["next_step"]["fewer_registers"] > 0
    assert analyzed["occupancy"] == listed["occupancy"]


@pytest.mark.parametrize(
    ("kernel", "level", "is_idle"),
    [("look_up", "sass", False), ("bounded", "sass", False), ("scale", "ptx", False), ("two_loops", "ptx", True)],
)
def test_a_sweep_sees_the_changes_that_diff_sees(sassscope, lean_headers, kernel, level, is_idle):
    done = sassscope("compare", ANSWERS, "-k", kernel, "--arch", "sm_90", "--level", level, "--sweep", "V=1,4")
    assert ("every value gives the same code" in done.stderr) == is_idle


def test_another_guess_at_the_block_is_a_regression_neither_to_diff_nor_to_check(sassscope, tmp_path):
    old, new, baseline = answers(1), answers(0), ("-k", "turn", "--baseline", tmp_path / "baseline.json")
    guesses = [sassscope.json("analyze", each, "-k", "turn")["kernels"][0]["accesses"]["block"] for each in (old, new)]
    assert guesses[0] != guesses[1]
    sassscope("check", old, *baseline, "--update")
    sassscope("check", new, *baseline)
    for sides in ((old, new), (new, old)):
        assert "bank conflicts" not in sassscope("diff", *sides, "-k", "turn", status=1).stdout


def test_a_page_has_the_minor_finding_that_was_asked_for(sassscope):
    arguments = ("analyze", answers(), "--finding", "slow-division")
    [analyzed] = sassscope.json(*arguments)["kernels"]
    details = parts_of(sassscope(*arguments, "--format", "html").stdout)["kernel-0"]
    assert [each["id"] for each in details["analysis"]["findings"]] == [each["id"] for each in analyzed["findings"]]
    assert "slow-division" not in sassscope("analyze", answers(), "-k", "divide").stdout


@pytest.mark.parametrize(("first", "second", "hot"), [(2, 10000, 1), (10000, 2, 0)])
def test_the_hot_loop_is_where_the_predicted_time_goes(sassscope, first, second, hot):
    launch = ("--gpu", "h100", "--grid-size", "1", "--block-size", "32", "--arg", f"2={first}", "--arg", f"3={second}")
    [kernel] = sassscope.json("analyze", answers(), "-k", "two_loops", *launch)["kernels"]
    assert kernel["loops"][hot]["hot"] and kernel["loops"][hot]["work_share"] > 0.99


def test_analyze_and_predict_ask_for_the_same_missing_options(sassscope):
    for command in ("analyze", "predict"):
        done = sassscope(command, answers(), "-k", "scale", "--gpu", "h100", "--block-size", "256", status=None)
        assert "--grid-size" in done.stderr and "--block-size" not in done.stderr


@pytest.mark.parametrize(("value", "kept"), [("0x1000", True), ("4096.0", True), ("4097", False)])
def test_the_spelling_of_an_argument_makes_no_other_launch(sassscope, value, kept):
    [kernel] = sassscope.json("predict", NAIVE, "--grid-size", "128,128", "--arg", f"3={value}")["kernels"]
    assert (kernel["measured_ns"] is not None) == kept


def test_a_slow_first_launch_counts_for_the_group_that_analyze_studies(sassscope, tmp_path):
    with zipfile.ZipFile(NAIVE) as original, zipfile.ZipFile(tmp_path / "two.sassrec", "w") as copy:
        description = json.loads(original.read("recording.json"))
        [usual] = description["workloads"]
        total = usual["durations_ns"]["total"]
        quick = {"total": total / 2}
        usual["first_launch_ns"] = 1
        description["workloads"].append(
            usual | {"block": [32, 8, 1], "first_launch_ns": total, "durations_ns": usual["durations_ns"] | quick}
        )
        copy.writestr("recording.json", json.dumps(description))
        for name in original.namelist()[1:]:
            copy.writestr(name, original.read(name))
    [kernel] = sassscope.json("analyze", tmp_path / "two.sassrec")["kernels"]
    assert kernel["occupancy"]["block_size"] == 256
