"""Times the validation set on a GPU, and counts what it executes with Nsight Compute.

measure.py build FOLDER        compiles the kernels, and needs nvcc and Triton but no GPU
measure.py times FOLDER        writes times.jsonl
measure.py counters FOLDER     writes counters.jsonl: the traffic of DRAM, L2 and L1
measure.py source FOLDER       writes source.jsonl: the counts and stall samples of each instruction
measure.py totals FOLDER       writes totals.jsonl: only the sums of those counts, for what source.jsonl lacks
measure.py collect FOLDER      merges those into launches.json, and keeps the times of other GPUs
measure.py fixture FOLDER      writes measured.json here from launches.json, for the tests
"""

import argparse
import csv
import ctypes
import json
import pickle
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import cuda_cases
from validation_set import COUNTS, FIXTURE, Case, source_page, write_launches

REPEATS = 5
REPEAT_NS = 4e6
MOST_IN_A_REPEAT = 60
HUNG_SECONDS = 4
# Few enough for one pass, because a replay would disturb what the warm launch left in L2.
COUNTERS = [
    "gpu__time_duration.sum",
    "sm__cycles_elapsed.max",
    "smsp__inst_executed.sum",
    "dram__bytes_read.sum",
    "dram__bytes_write.sum",
    "lts__t_sectors.sum",
    "l1tex__data_pipe_lsu_wavefronts.sum",
]
# L1 starts empty in every launch, so these can be replayed.
L1_COUNTERS = [
    "smsp__thread_inst_executed.sum",
    "l1tex__t_sectors_lookup_hit.sum",
    "l1tex__t_sectors_lookup_miss.sum",
    "l1tex__m_xbar2l1tex_read_sectors.sum",
    "l1tex__m_l1tex2xbar_write_bytes.sum",
]
# The source page takes six passes and 0.4 seconds for a launch. These are its sums, in fewer.
TOTALS = {
    "smsp__inst_executed.sum": "executed",
    "smsp__thread_inst_executed.sum": "executed_threads",
    "memory_l2_theoretical_sectors_global": "sectors",
    "memory_l2_theoretical_sectors_global_ideal": "ideal_sectors",
    "memory_l1_wavefronts_shared": "wavefronts",
    "memory_l1_wavefronts_shared_ideal": "ideal_wavefronts",
}
NCU_OPTIONS = {
    "totals": ["--metrics", ",".join(TOTALS)],
    "counters": ["--metrics", ",".join(COUNTERS)],
    "source": ["--section", "SourceCounters", "--metrics", ",".join(L1_COUNTERS)],
}


class Timer(source_page.Driver):
    def __init__(self) -> None:
        super().__init__()
        self.stream, self.device = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuStreamCreate", ctypes.byref(self.stream), 1)
        self.events = [ctypes.c_void_p() for _ in range(REPEATS + 1)]
        for event in self.events:
            self.call("cuEventCreate", ctypes.byref(event), 0)
        name = ctypes.create_string_buffer(256)
        self.call("cuDeviceGetName", name, len(name), 0)
        self.gpu = name.value.decode()
        self.nvml = ctypes.CDLL("libnvidia-ml.so.1")
        self.nvml.nvmlInit_v2()
        self.nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(self.device))

    def sm_clock_mhz(self) -> int | None:
        clock = ctypes.c_uint()
        return None if self.nvml.nvmlDeviceGetClockInfo(self.device, 1, ctypes.byref(clock)) else clock.value

    def repeat(self, enqueue: Callable[[], None], repeats: int, count: int) -> list[float]:
        """Nanoseconds for one launch, in each of `repeats` runs of `count` launches."""
        # The stream sleeps while its queue fills, so that the GPU never waits for Python.
        microseconds = 300 + 12 * repeats * count
        self.call("cuLaunchHostFunc", self.stream, ctypes.CDLL(None).usleep, ctypes.c_void_p(microseconds))
        for index in range(repeats + 1):
            for _ in range(count if index else 1 + count // 4):  # The first few warm the caches.
                enqueue()
            self.call("cuEventRecord", self.events[index], self.stream)
        self.call("cuCtxSynchronize")
        times, milliseconds = [], ctypes.c_float()
        for index in range(repeats):
            self.call("cuEventElapsedTime", ctypes.byref(milliseconds), *self.events[index : index + 2])
            times.append(milliseconds.value * 1e6 / count)
        return times

    def time(self, case: Case) -> dict[str, Any]:
        with self.prepared(case.launch, self.stream) as enqueue:
            rough = self.repeat(enqueue, 1, 1)[0]
            times = self.repeat(enqueue, REPEATS, max(1, min(MOST_IN_A_REPEAT, round(REPEAT_NS / rough))))
        result = {"gpu": self.gpu, "sm_clock_mhz": self.sm_clock_mhz(), "ns": round(statistics.median(times))}
        return result | {"repeats": list(map(round, times))}


def read_lines(path: Path) -> dict[str, dict[str, Any]]:
    return {line["name"]: line for line in map(json.loads, path.read_text().splitlines())} if path.exists() else {}


def append_line(path: Path, name: str, line: dict[str, Any]) -> None:
    with path.open("a") as output:
        output.write(json.dumps({"name": name} | line, separators=(",", ":")) + "\n")


def time_cases(cases: list[Case], path: Path, deadline: float) -> None:
    """Times the cases that `path` lacks. A case counts as failed until its time follows."""
    timer, done = Timer(), read_lines(path)
    for case in cases:
        if case.name not in done and time.time() < deadline:
            append_line(path, case.name, {})
            signal.alarm(HUNG_SECONDS)
            append_line(path, case.name, timer.time(case))
    signal.alarm(0)


def launch_for_profiler(cases: list[Case], deadline: float) -> None:
    driver = source_page.Driver()
    for case in cases:
        if time.time() < deadline:
            with driver.prepared(case.launch) as enqueue:
                enqueue()
                enqueue()
                driver.call("cuCtxSynchronize")
                driver.call("cuProfilerStart")
                enqueue()
                driver.call("cuCtxSynchronize")
                driver.call("cuProfilerStop")


def read_metrics(page: str) -> list[dict[str, float]]:
    rows = list(csv.DictReader(line for line in page.splitlines() if line.startswith('"')))[1:]  # After the units.
    wanted = [*COUNTERS, *L1_COUNTERS, *TOTALS, "profiler__replayer_passes"]
    return [{key: float(row[key].replace(",", "")) for key in wanted if row.get(key, "")[:1].isdigit()} for row in rows]


def profile(step: str, cases: list[Case], folder: Path, deadline: float) -> None:
    # The source page lists a kernel once, so its launches go to different processes. Those that count L2's traffic
    # cannot share the GPU.
    shards: list[list[Case]] = [[] for _ in range({"source": 10, "totals": 4, "counters": 1}[step])]
    for case in cases:
        kernel = case.launch.cubin, case.launch.symbol
        free = [s for s in shards if all((other.launch.cubin, other.launch.symbol) != kernel for other in s)]
        min(free if step == "source" else shards, key=len).append(case)

    def profile_shard(index: int) -> list[tuple[Case, dict[str, Any]]]:
        plan, report, page = (folder / f"{step}{index}.{suffix}" for suffix in ("pickle", "ncu-rep", "csv"))
        plan.write_bytes(pickle.dumps(shards[index]))
        options = ["--clock-control", "none", "--cache-control", "none", "--profile-from-start", "off", "-f", "-o"]
        application = [sys.executable, __file__, "launch", str(plan), "--deadline", str(deadline)]
        subprocess.run(["ncu", *NCU_OPTIONS[step], *options, report, *application], check=False)
        export = ["ncu", "--import", str(report), "--csv", "--page"]
        raw = subprocess.run(
            [*export, "raw", "--print-units", "base"], capture_output=True, text=True, check=False
        ).stdout
        page.with_suffix(".raw.csv").write_text(raw)
        lines: list[dict[str, Any]] = [{"counts": counts} for counts in read_metrics(raw)]
        if step == "totals":
            lines = [
                {"counts": {TOTALS[m]: round(n) for m, n in line["counts"].items() if m in TOTALS}} for line in lines
            ]
        if step == "source":
            with page.open("w") as output:
                subprocess.run([*export, "source", "--print-source", "sass"], stdout=output, check=False)
            for line, rows in zip(lines, source_page.read(page), strict=False):
                line["counts"] |= {key: sum(row.counts[key] for row in rows) for key in [*COUNTS, "local_sectors"]}
                line["instructions"] = {row.address: +Counter(row.counts) for row in rows if row.counts["executed"]}
        return list(zip(shards[index], lines, strict=False))

    with ThreadPoolExecutor(len(shards)) as pool:
        for results in pool.map(profile_shard, [index for index, shard in enumerate(shards) if shard]):
            for case, line in results:
                append_line(folder / f"{step}.jsonl", case.name, line)


def collect(cases: list[Case], folder: Path, path: Path) -> None:
    known = {launch["name"]: launch for launch in json.loads(path.read_text())} if path.exists() else {}
    launches = {
        case.name: case.describe() | {key: known.get(case.name, {}).get(key, {}) for key in ("ns", "counts")}
        for case in cases
    }
    for step in "times", "counters", "source", "totals":
        for name, line in read_lines(folder / f"{step}.jsonl").items():
            if name in launches:
                launches[name]["ns"] |= {line["gpu"].split()[1]: line["ns"]} if "ns" in line else {}
                launches[name]["counts"] = line.get("counts", {}) | launches[name]["counts"]
    write_launches(launches.values(), path)


def write_fixture(launches: list[dict[str, Any]]) -> None:
    """Only the CUDA kernels, because CI has no Triton. The launches themselves are in cuda_cases.py."""
    lines = [
        {
            "name": each["name"],
            "ns": each["ns"],
            "counts": [each["counts"][key] for key in COUNTS if key in each["counts"]],
        }
        for each in launches
        if each["origin"] == "own"
    ]
    write_launches(lines, FIXTURE)


def build(folder: Path) -> None:
    import triton_application_cases  # The other steps need no Triton.
    import triton_cases
    import triton_layer_cases
    import triton_operator_cases
    import triton_serving_cases

    folder.mkdir(parents=True, exist_ok=True)
    cases = [case for source in cuda_cases.SOURCES for case in cuda_cases.build(source)]
    for cubin in {case.launch.cubin for case in cases}:
        shutil.copy(cubin, folder)
    for module in (
        triton_cases,
        triton_application_cases,
        triton_serving_cases,
        triton_layer_cases,
        triton_operator_cases,
    ):
        cases += module.build(folder)
    (folder / "plan.pickle").write_bytes(pickle.dumps(cases))


def read_plan(folder: Path) -> list[Case]:
    """The cases that `build` wrote, on this machine or another."""
    cases = pickle.loads((folder / "plan.pickle").read_bytes())
    return [replace(case, launch=replace(case.launch, cubin=folder / case.launch.cubin.name)) for case in cases]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["build", "times", *NCU_OPTIONS, "collect", "fixture", "time", "launch"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=3600, help="start no launch after this long")
    parser.add_argument("--deadline", type=float, help=argparse.SUPPRESS)
    options = parser.parse_args()
    step, folder, deadline = options.step, options.folder.resolve(), options.deadline or time.time() + options.seconds
    times = folder / "times.jsonl"
    if step == "build":
        build(folder)
    elif step == "launch":
        launch_for_profiler(pickle.loads(folder.read_bytes()), deadline)
    elif step == "time":
        time_cases(read_plan(folder), times, deadline)
    elif step == "times":  # A fault ends the process, so start another for as long as that gets further.
        command, before = [sys.executable, __file__, "time", str(folder), "--deadline", str(deadline)], -1
        while len(read_lines(times)) > before:
            before = len(read_lines(times))
            if subprocess.run(command, check=False).returncode == 0:
                break
        print("Failed:", *[name for name, line in read_lines(times).items() if "ns" not in line] or ["none"])
    elif step == "fixture":
        write_fixture(json.loads((folder / "launches.json").read_text()))
    elif step == "collect":
        collect(read_plan(folder), folder, folder / "launches.json")
    else:
        failed = {name for name, line in read_lines(times).items() if "ns" not in line}
        skipped = failed | set(read_lines(folder / f"{step}.jsonl"))
        skipped |= set(read_lines(folder / "source.jsonl")) if step == "totals" else set()
        profile(step, [case for case in read_plan(folder) if case.name not in skipped], folder, deadline)


if __name__ == "__main__":
    main()
