"""`predict`, and predictions in the other commands. Counts come from arithmetic, and no fitted time is asserted."""

import csv
import json
import shutil

import pytest

from support.amd import code_object
from support.fixtures import ROOT, compile_cuda
from support.recordings import DATA

pytestmark = pytest.mark.usefixtures("lean_headers")

SOURCE = "tests/cases/launches.cu"
H100 = ("--gpu", "H100")
TRANSPOSE = ("-k", "transpose", *H100, "--grid-size", "64,64", "--block-size", "32,32", "--arg", "2=2048")
ROW = (*H100, "--grid-size", "1000", "--block-size", "256")
ROW_WARPS = 1000 * 256 // 32
COUNTS = ("executed", "executed_threads", "sectors", "ideal_sectors", "wavefronts", "ideal_wavefronts")


def cubin(*flags):
    return compile_cuda(SOURCE, "-cubin", "-arch=sm_90", "-lineinfo", *flags)


def line_of(text):
    return next(n for n, line in enumerate((ROOT / SOURCE).read_text().splitlines(), 1) if text in line)


def predicted(sassscope, *arguments):
    (kernel,) = sassscope.json("predict", *arguments)["kernels"]
    return kernel


def refusal(sassscope, *arguments):
    done = sassscope("predict", *arguments, status=2)
    assert done.stdout == ""
    return done.stderr


def test_a_transpose_has_the_counts_of_arithmetic(sassscope):
    kernel = predicted(sassscope, cubin(), *TRANSPOSE)
    warps = 2048 * 2048 // 32
    assert (kernel["sectors"], kernel["ideal_sectors"]) == (2 * 4 * warps, 2 * 4 * warps)
    assert (kernel["wavefronts"], kernel["ideal_wavefronts"]) == ((1 + 32) * warps, 2 * warps)
    assert {each["executed"] for each in kernel["instructions"]} - {0} == {warps}
    for key in COUNTS:
        assert type(kernel[key]) is int and kernel[key] == sum(each[key] for each in kernel["instructions"])
    assert (kernel["arch"], kernel["grid"], kernel["block"]) == ("sm_90", [64, 64, 1], [32, 32, 1])
    assert "H100" in kernel["gpu"] and not kernel["data_dependent"] and kernel["assumptions"] == []
    assert sum(line["time_share"] for line in kernel["lines"]) == pytest.approx(1, abs=0.01)
    finding = kernel["findings"][0]
    assert (finding["id"], finding["line"]) == ("bank-conflict", line_of("= tile[threadIdx.x]"))
    assert 0 < finding["saves_ns"] < kernel["duration_ns"]


def test_every_format_has_the_prediction(sassscope, tmp_path):
    kernel = predicted(sassscope, cubin(), *TRANSPOSE)
    for name in ("text", "markdown"):
        text = sassscope("predict", cubin(), *TRANSPOSE, "--format", name).stdout
        assert all(part in text for part in ("bound by", "a fix saves", "launches.cu:", "Busy", "4,325,376 wavefronts"))
    (row,) = csv.DictReader(sassscope("predict", cubin(), *TRANSPOSE, "--format", "csv").stdout.splitlines())
    assert (float(row["duration_ns"]), row["bound"]) == (kernel["duration_ns"], kernel["bound"])
    assert [int(row[key]) for key in COUNTS] == [kernel[key] for key in COUNTS]
    sassscope("predict", cubin(), *TRANSPOSE, "--format", "html", "-o", tmp_path / "page.html")
    assert "bound by" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("stride", ["8", "8.0", "0x8", "8e0"])
def test_an_integer_is_known_by_its_use(sassscope, stride):
    assert (
        predicted(sassscope, cubin(), "-k", "strided", *ROW, "--arg", f"2={stride}")["sectors"] == (32 + 4) * ROW_WARPS
    )


def test_an_argument_takes_its_parameters_type(sassscope):
    def stored(value):
        return predicted(sassscope, cubin(), "-k", "thresholded", *ROW, "--arg", f"1={value}")["sectors"]

    assert [stored(value) for value in ("1", "1.0", "0x3f800000", "2")] == [4 * ROW_WARPS] * 3 + [0]
    assert "takes a whole number" in refusal(sassscope, cubin(), *TRANSPOSE, "--arg", "2=2.5")


def test_a_source_has_the_names_of_parameters(sassscope):
    strided = (SOURCE, "-k", "strided", *ROW)
    assert "parameter 2 (stride): add --arg stride=VALUE" in refusal(sassscope, *strided)
    assert predicted(sassscope, *strided, "--arg", "stride=2")["sectors"] == (8 + 4) * ROW_WARPS
    assert "named out, in and stride" in refusal(sassscope, *strided, "--arg", "n=2")
    assert "names are not known" in refusal(sassscope, cubin(), *strided[1:], "--arg", "stride=2")


def test_tritons_cache_has_them_too(sassscope, tmp_path):
    shutil.copy(cubin(), tmp_path / "strided.cubin")
    (tmp_path / "strided.json").write_text('{"name": "strided", "num_warps": 8, "shared": 0}')
    (tmp_path / "strided.ttir").write_text(
        'tt.func public @strided(%y: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("y"(#loc)), %x: !tt.ptr<f32>, '
        '%step: i32 loc("step"(#loc))) attributes {noinline = false} {\n}\n'
    )
    kernel = predicted(sassscope, tmp_path, "-k", "strided", *H100, "--grid-size", "1000", "--arg", "step=2")
    assert kernel["sectors"] == (8 + 4) * ROW_WARPS


def test_trips_are_assumed_or_given(sassscope):
    line = line_of("starts[row + 1]")
    spmv = (cubin(), "-k", "spmv", *ROW)
    kernel = predicted(sassscope, *spmv)
    (assumed,) = (each for each in kernel["assumptions"] if each["kind"] == "trip_count")
    assert kernel["data_dependent"] and assumed["line"] == line and f"--trips launches.cu:{line}=N" in assumed["text"]
    for given in ("7", f"{line}=7", f"launches.cu:{line}=7", f"{assumed['address']:#x}=7"):
        (loop,) = predicted(sassscope, *spmv, "--trips", given)["loops"]
        assert loop["iterations"] == 7 * ROW_WARPS
    for wrong in ("2=7", f"other.cu:{line}=7", "0x0=7"):
        assert f"matches no loop: it has loops at launches.cu:{line}" in refusal(sassscope, *spmv, "--trips", wrong)
    for wrong in ("0", "many", "here=3", "=3", "-1"):
        assert "not a number of iterations" in refusal(sassscope, *spmv, f"--trips={wrong}")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-k bounded --grid-size 1 --block-size 32", "no GPU was named: give --gpu"),
        ("-k bounded --gpu H100", "give --grid-size and --block-size"),
        ("-k bounded --gpu H999 --grid-size 1 --block-size 32", "no machine file for the GPU 'H999'"),
        ("-k bounded --gpu H100 --grid-size 1 --block-size 256", "launch bounds allow 128 threads"),
        ("-k spmv --gpu H100 --grid-size 1 --block-size 1,1,128", "at most 64 threads in z"),
        ("-k spmv --gpu H100 --grid-size 1 --block-size 64,32", "from 1 to 1024 threads"),
        ("-k spmv --gpu H100 --grid-size 1 --block-size 32 --dynamic-shared 232449", "and can have 232,448"),
        ("-k clustered --gpu H100 --grid-size 3 --block-size 32", "does not divide into its clusters of 2"),
        ("-k transpose --gpu H100 --grid-size 2,2 --block-size 32,32", "parameter 2 (int): add --arg 2=VALUE"),
        ("-k stepping --gpu H100 --grid-size 1 --block-size 32 --arg 1=5 --arg 2=0", "does not end"),
    ],
)
def test_a_wrong_launch_is_named(sassscope, arguments, cause):
    assert cause in refusal(sassscope, cubin(), *arguments.split())


def test_the_gpu_chooses_the_code(sassscope):
    codes = ("-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=[sm_90,compute_90]")
    fatbin = compile_cuda(SOURCE, "-fatbin", *codes)
    launch = ("-k", "bounded", *H100, "--grid-size", "1", "--block-size", "32")
    assert predicted(sassscope, fatbin, *launch)["arch"] == "sm_90"
    assert "is for sm_80, which the NVIDIA H100" in refusal(sassscope, fatbin, *launch, "--arch", "sm_80")
    assert "only PTX" in refusal(sassscope, fatbin, *launch, "--arch", "compute_90")
    amd = code_object('extern "C" __global__ void bounded(int* y) { *y = 1; }', "gfx90a")
    assert "an AMD GPU" in refusal(sassscope, amd, *launch)


def test_a_source_is_compiled_for_what_it_needs(sassscope, tmp_path):
    source = tmp_path / "fence.cu"
    source.write_text('__global__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); }\n')
    assert predicted(sassscope, source, *H100, "--grid-size", "1", "--block-size", "128")["arch"] == "sm_90a"


def test_one_launch_that_fails_leaves_the_rest(sassscope):
    result = sassscope.json("predict", cubin(), "-k", "spmv", "-k", "strided", *ROW, status=2)
    assert [each["demangled"].split("(")[0] for each in result["kernels"]] == ["spmv"]
    assert [(each["name"], "--arg 2=VALUE" in each["reason"]) for each in result["not_predicted"]] == [
        ("strided", True)
    ]


def test_a_machine_file_that_was_not_measured_is_marked(sassscope, tmp_path):
    machine = tmp_path / "mine.toml"
    machine.write_text((ROOT / "machines/h100.toml").read_text().replace("calibrated = true", "calibrated = false"))
    launch = (cubin(), "-k", "bounded", "--gpu", machine, "--grid-size", "1", "--block-size", "32")
    assert not predicted(sassscope, *launch)["calibrated"]
    for command in ("predict", "analyze", "compare"):
        assert "(uncalibrated)" in sassscope(command, *launch).stdout


def test_a_report_has_predicted_beside_measured(sassscope):
    report = DATA / "h200.ncu-rep"
    measured = {each["name"]: each for each in sassscope.json("counters", report)["workloads"]}
    kernel = predicted(sassscope, report, "-k", "reverse", *H100)
    assert (kernel["grid"], kernel["block"], kernel["dynamic_shared_bytes"]) == ([8192, 4, 1], [512, 1, 1], 1000)
    assert (kernel["measured_ns"], kernel["measured_gpu"]) == (measured["reverse"]["duration_ns"], "NVIDIA H200")
    assert kernel["sectors"] == 2 * 2**24 // 8
    assert predicted(sassscope, report, "-k", "reverse", *H100, "--grid-size", "8")["measured_ns"] is None
    assert predicted(sassscope, report, "-k", "reverse")["gpu"] == "NVIDIA H200"


def test_a_recording_has_the_counts_that_the_gpu_had(sassscope):
    recording = (ROOT / "tests/profile/data/linear.sassrec", "-k", "4_2_relu")
    assert "--arg 4=VALUE" in refusal(sassscope, *recording)
    kernel = predicted(sassscope, *recording, "--arg", f"4={2**24}")
    assert kernel["executed"] == sassscope.json("analyze", *recording)["kernels"][0]["executed"]["instructions"]
    assert kernel["measured_ns"] > 0


def test_analyze_ranks_by_the_time_saved(sassscope):
    kernel = predicted(sassscope, cubin(), *TRANSPOSE)
    (analysis,) = sassscope.json("analyze", cubin(), *TRANSPOSE, "--listing")["kernels"]
    assert analysis["findings"] == kernel["findings"]
    assert analysis["prediction"].items() <= kernel.items()
    assert sum(each["time_share"] for each in analysis["listing"]) == pytest.approx(1, abs=0.01)
    (plain,) = sassscope.json("analyze", cubin(), "-k", "transpose")["kernels"]
    assert "prediction" not in plain and plain["findings"][0]["saves_ns"] is None
    done = sassscope("analyze", cubin(), *TRANSPOSE[:-2], status=2)
    assert "--arg 2=VALUE" in done.stderr and "bank-conflict" in done.stdout


def test_compare_says_which_wins(sassscope):
    builds = (cubin(), cubin("-DPAD=1"))
    result = sassscope.json("compare", *builds, *TRANSPOSE)
    plain, padded = result["kernels"]
    assert (plain["rank"], padded["rank"]) == (2, 1)
    assert padded["differences"]["duration_ns"] == padded["duration_ns"] - plain["duration_ns"]
    assert result["summary"].startswith(f"{padded['label']} is predicted to be fastest")
    assert f"{1 - 2 / 33:.0%} fewer wavefronts" in result["summary"]
    rows = sassscope("compare", *builds, *TRANSPOSE).stdout.splitlines()
    assert rows[2].startswith("Predicted time") and rows[3].startswith("Bound")


def test_a_sweep_refuses_a_macro_that_the_source_defines(sassscope, tmp_path):
    source = tmp_path / "fill.cu"
    source.write_text("#define TILE 16\n__global__ void fill(int* out) { out[threadIdx.x] = TILE; }\n")
    sweep = ("compare", source, "--sweep", "TILE=16,32", *H100, "--grid-size", "1", "--block-size", "TILE")
    for _ in ("compiled", "cached"):
        assert "between #ifndef TILE and #endif" in sassscope(*sweep, status=2).stderr


def test_a_sweep_ranks_its_variants_and_lists_the_rest(sassscope):
    sweep = ("compare", SOURCE, "-k", "transpose", *H100, "--sweep", "TILE=32,64", "--arg", "2=2*1024")
    launch = ("--grid-size", "2048/TILE,(2048+TILE-1)/TILE", "--block-size", "TILE,TILE")
    result = sassscope.json(*sweep, "--sweep", "PAD=0,1,wrong", *launch)
    assert [each["label"] for each in result["kernels"]] == ["TILE=32 PAD=1", "TILE=32 PAD=0"]
    assert [each["prediction"]["wavefronts"] for each in result["kernels"]] == [n * 2048**2 // 32 for n in (2, 33)]
    assert [each["problem"] for each in result["rejected"]] == ["compile", "launch", "launch", "launch"]
    assert '"wrong" is undefined' in result["rejected"][0]["reason"]
    assert "1024 threads" in result["rejected"][1]["reason"]


def test_a_sweep_says_if_a_macro_changes_nothing(sassscope):
    done = sassscope("compare", SOURCE, "-k", "bounded", "--arch", "sm_90", "--sweep", "PAD=0,1")
    assert "--sweep PAD: every value gives the same code" in done.stderr


def test_a_sweep_of_the_launch_takes_a_binary(sassscope):
    sweep = ("compare", cubin(), "-k", "bounded", *H100, "--block-size", "N")
    text = sassscope(*sweep, "--sweep", "N=64,128,256", "--grid-size", "65536/N").stdout
    assert "Rank" in text and "N=256: the NVIDIA H100" in text
    for arguments, cause in [
        ("--sweep N=256,512 --grid-size 1", "launch bounds allow 128"),
        ("--sweep N=64 --grid-size 4096/M", "'M', which is neither a whole number"),
        ("--sweep N=64 --grid-size (4096/N", "closing parenthesis"),
        ("--sweep N=64 --grid-size 1/(N-64)", "divides by zero"),
        ("--sweep N=64 --sweep M=1,2 --grid-size 1", "--sweep M changes nothing"),
        ("--sweep N=64 --sweep N=32", "given twice"),
        ("--sweep N", "not a macro with its values"),
    ]:
        assert cause in sassscope(*sweep, *arguments.split(), status=2).stderr


def test_an_experiment_brings_its_launches(sassscope, tmp_path):
    (tmp_path / "src").mkdir()
    shutil.copy(ROOT / SOURCE, tmp_path / "src/kernels.cu")
    settings = '[[launch]]\ngrid_size = 1000\nblock_size = 256\n[[launch]]\nkernel = "strided"\nargs = ["2=2"]\n'
    (tmp_path / "experiment.toml").write_text(settings)
    (column,) = sassscope.json("compare", tmp_path, "-k", "strided", "--arch", "sm_90")["kernels"]
    assert column["prediction"]["sectors"] == (8 + 4) * ROW_WARPS
    assert column["occupancy"]["block_size_source"] == "experiment"
    assert predicted(sassscope, tmp_path, "-k", "strided", *H100, "--arg", "2=1")["sectors"] == (4 + 4) * ROW_WARPS
    (tmp_path / "experiment.toml").write_text(settings + "grid = 4\n")
    assert "line 7: grid: is unknown" in sassscope("compare", tmp_path, status=2).stderr


def test_check_gates_the_time(sassscope, tmp_path):
    baseline, rules = tmp_path / "baseline.json", tmp_path / "rules.toml"
    rules.write_text('[[rule]]\ntime_tolerance = "5%"\nbank_conflicts_tolerance = "any"\n')
    fast, slow = cubin("-DPAD=1"), cubin()

    def failures(build, *more, status=1):
        result = sassscope.json(
            "check", build, "-k", "transpose", "--baseline", baseline, "--rules", rules, *more, status=status
        )
        return [(each["rule"], each["message"]) for each in result["failures"]]

    sassscope("check", fast, "-k", "transpose", "--baseline", baseline, "--update")
    done = sassscope("check", fast, "-k", "transpose", "--baseline", baseline, "--rules", rules, status=2)
    assert "give --gpu, --grid-size and --block-size" in done.stderr
    ((rule, message),) = failures(fast, *TRANSPOSE[2:])
    assert rule == "time" and "the baseline has none" in message

    sassscope("check", fast, *TRANSPOSE, "--baseline", baseline, "--update")
    (line,) = json.loads(baseline.read_text())["kernels"]
    assert line["duration_ns"] == predicted(sassscope, fast, *TRANSPOSE)["duration_ns"]
    assert failures(fast, status=0) == []
    ((rule, message),) = failures(slow)
    assert rule == "time" and message.startswith("predicted time went from")
    assert "for another GPU" in failures(fast, "--gpu", "H200")[0][1]
    rules.write_text(f"[[rule]]\nmax_duration_ns = {line['duration_ns'] - 1}\n")
    assert "must be at most" in failures(fast)[0][1]
