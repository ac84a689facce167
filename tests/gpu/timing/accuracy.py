"""Compares `sassscope predict` with the measurements in launches files, and prints the figures of docs/predict.md.

A launches file is what `measure.py collect` writes, and has its cubins beside it. Without one, the CUDA kernels here
are compiled and compared with measured.json.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cuda_cases
import plot
from validation_set import COUNTS, FIXTURE, HERE, SET_ASIDE

SHORTEST_NS, LONGEST_NS = 1e4, 1e7
COUNT_TOLERANCE = 0.01
PAIR_RATIO = 1.3
NEAR_BEST = 1.03
SAVING_TOLERANCE = 0.2  # Of the slow twin's time.
Launch = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    launch: Launch
    gpu: str
    prediction: dict[str, Any]  # Empty if there is none, and then `problem` says why.
    problem: str = ""
    seconds: float = 0
    megabytes: float = 0

    @property
    def name(self) -> str:
        return f"{self.launch['name']} on {self.gpu}"

    @property
    def measured(self) -> float:
        return self.launch["ns"][self.gpu]

    @property
    def predicted(self) -> float:
        return self.prediction["duration_ns"]

    @property
    def error(self) -> float:
        return self.predicted / self.measured - 1


@dataclass(frozen=True)
class Score:
    tried: int
    misses: list[str]

    def __str__(self) -> str:
        right = self.tried - len(self.misses)
        return f"{right} of {self.tried}" + (f" ({right / self.tried:.1%})" if self.tried else "")


def read_launches(path: Path) -> list[Launch]:
    return [launch | {"cubin": path.parent / launch["cubin"]} for launch in json.loads(path.read_text())]


def fixture_launches(source: str) -> list[Launch]:
    """The launches of one file in kernels/, with their measurements."""
    measured = {line["name"]: line for line in json.loads(FIXTURE.read_text())}
    return [
        case.describe()
        | {"cubin": case.launch.cubin, "ns": measured[case.name]["ns"]}
        | {"counts": dict(zip(COUNTS, measured[case.name]["counts"], strict=False))}
        for case in cuda_cases.build(source)
    ]


def gpus_in_range(launch: Launch) -> list[str]:
    return [gpu for gpu, ns in launch["ns"].items() if SHORTEST_NS <= ns <= LONGEST_NS]


def arguments_for(launch: Launch, gpu: str) -> list[str]:
    symbol = launch["symbol"]
    return [
        *("predict", str(launch["cubin"]), f"--gpu={gpu}", "--jobs=1"),
        f"--kernel=[{symbol[0]}]{symbol[1:]}",  # A glob matches the whole name.
        *(f"--{size}-size={','.join(map(str, launch[size]))}" for size in ("grid", "block")),
        f"--dynamic-shared={launch['dynamic_shared']}",
        *(f"--arg={name}={value}" for name, value in launch["args"].items()),
    ]


def predict(program: Path, launch: Launch, gpu: str) -> Outcome:
    command = [program, *arguments_for(launch, gpu), "--format=json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        [prediction] = json.load(output)["kernels"] if process.returncode == 0 else [{}]
        problem = f"status {process.returncode}: {errors.read().decode().strip()}" if process.returncode else ""
    prediction.pop("instructions", None)  # A child's peak memory starts at this process's, which must stay small.
    return Outcome(launch, gpu, prediction, problem, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], Any]) -> dict[Any, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return groups


def mean_error(outcomes: Iterable[Outcome]) -> float:
    return statistics.mean(abs(outcome.error) for outcome in outcomes)


def score_counts(outcomes: Iterable[Outcome]) -> Score:
    """Launches whose six counts are all right. The GPUs execute the same, so a launch counts once."""
    known = {
        o.launch["name"]: o for o in outcomes if COUNTS[0] in o.launch["counts"] and not o.launch["data_dependent"]
    }
    misses = []
    for name, outcome in known.items():
        pairs = {key: (outcome.prediction[key], outcome.launch["counts"][key]) for key in COUNTS}
        if wrong := [f"{key} {a} for {b}" for key, (a, b) in pairs.items() if abs(a - b) > COUNT_TOLERANCE * b]:
            misses.append(f"{name}: {', '.join(wrong)}")
    return Score(len(known), misses)


def score_pairs(outcomes: Iterable[Outcome]) -> Score:
    pairs = [
        (fast, slow)
        for group in grouped(outcomes, lambda o: (o.launch["group"], o.gpu)).values()
        for fast, slow in itertools.permutations(group, 2)
        if slow.measured >= PAIR_RATIO * fast.measured
    ]
    wrong = [(fast, slow) for fast, slow in pairs if fast.predicted >= slow.predicted]
    return Score(len(pairs), [f"{fast.name} is faster than {slow.launch['name']}" for fast, slow in wrong])


def score_spaces(outcomes: Iterable[Outcome]) -> Score:
    spaces = grouped((o for o in outcomes if o.launch["space"]), lambda o: f"{o.launch['space']} on {o.gpu}")
    misses = []
    for name, space in spaces.items():
        chosen = min(outcome.measured for outcome in sorted(space, key=lambda o: o.predicted)[:3])
        if (loss := chosen / min(outcome.measured for outcome in space)) > NEAR_BEST:
            misses.append(f"{name}: the best of the three is {loss - 1:.1%} slower")
    return Score(len(spaces), misses)


def score_savings(outcomes: Sequence[Outcome]) -> Score:
    """A slow twin that lacks its finding, or a figure for it, is a miss."""
    by_name = {(outcome.launch["name"], outcome.gpu): outcome for outcome in outcomes}
    twins = [(by_name[key], fixed) for fixed in outcomes if (key := (fixed.launch["fix_of"], fixed.gpu)) in by_name]
    misses = []
    for slow, fixed in twins:
        finding, saved = fixed.launch["finding"], slow.measured - fixed.measured
        savings = [each["saves_ns"] for each in slow.prediction["findings"] if each["id"] == finding]
        promised = max((saving for saving in savings if saving is not None), default=None)
        if promised is None or abs(promised - saved) > SAVING_TOLERANCE * slow.measured:
            share = "nothing" if promised is None else f"{promised / slow.measured:.0%}"
            misses.append(f"{slow.name}: {finding} promises {share}, and the fix saves {saved / slow.measured:.0%}")
    return Score(len(twins), misses)


SCORES = {
    "Launches with all six counts within 1%": score_counts,
    "Pairs that differ by 1.3 times, in the right order": score_pairs,
    "Tuning spaces whose predicted best three hold one within 3% of the best": score_spaces,
    "Savings within a fifth of the kernel's time": score_savings,
}


def print_errors(parts: dict[str, list[Outcome]], gpus: list[str]) -> None:
    print("\n| Kernels | Launches |", *(f"Mean error, {gpu} |" for gpu in gpus), "Median | Largest |")
    print("| --- " + "| ---: " * (len(gpus) + 3) + "|")
    for title, part in parts.items():
        if part:
            by_gpu = grouped(part, lambda o: o.gpu)
            means = [f"{mean_error(by_gpu[gpu]):.1%}" if by_gpu[gpu] else "" for gpu in gpus]
            median, largest = statistics.median(abs(o.error) for o in part), max((o.error for o in part), key=abs)
            cells = [title, len({o.launch["name"] for o in part}), *means, f"{median:.1%}", f"{largest:+.0%}"]
            print("|", " | ".join(map(str, cells)), "|")


def report(outcomes: list[Outcome], verbose: bool) -> None:
    aside = [o for o in outcomes if o.launch["family"] in SET_ASIDE]
    others = [o for o in outcomes if o.launch["family"] not in SET_ASIDE]
    gpus = sorted({outcome.gpu for outcome in outcomes})
    if verbose:
        for o in sorted(outcomes, key=lambda o: o.name):
            print(f"{o.measured / 1e3:9.1f} us {o.error:+7.1%} {o.seconds:5.2f} s {o.prediction['bound']:12} {o.name}")
    families = sorted(grouped(outcomes, lambda o: o.launch["family"]).items())
    print_errors({name + " (set aside)" * (name in SET_ASIDE): part for name, part in families}, gpus)
    parts = {
        "All": outcomes,
        "Set aside": aside,
        "Set aside, not depending on data": [o for o in aside if not o.launch["data_dependent"]],
        "Set aside, depending on data": [o for o in aside if o.launch["data_dependent"]],
        "Set aside, on tensor cores": [o for o in aside if o.launch["tensor"]],
    }
    parts |= {"Not set aside": others, "Not set aside, on tensor cores": [o for o in others if o.launch["tensor"]]}
    print_errors(parts | grouped(outcomes, lambda o: f"Origin: {o.launch['origin']}"), gpus)
    print()
    for title, score in SCORES.items():
        print(f"{title}: {score(outcomes)}" + (f"; set aside: {score(aside)}" if aside else ""))
        print("".join(f"    {miss}\n" for miss in score(outcomes).misses if verbose), end="")
    for title, field in ("Processor seconds", "seconds"), ("Megabytes", "megabytes"):
        values = [getattr(outcome, field) for outcome in outcomes]
        print(f"{title} for a prediction: median {statistics.median(values):.2f}, largest {max(values):.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launches", type=Path, nargs="*")
    parser.add_argument(
        "--program", type=Path, default=os.environ.get("SASSSCOPE", HERE.parents[2] / "build/bin/sassscope")
    )
    parser.add_argument("--gpu", help="only this GPU")
    parser.add_argument("--only", default="", help="only the launches whose name has this part")
    parser.add_argument("--plot", type=Path, help="draw predicted against measured time into this SVG file")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    parser.add_argument("-v", "--verbose", action="store_true", help="list every launch and every miss")
    options = parser.parse_args()
    files = map(read_launches, options.launches) if options.launches else map(fixture_launches, cuda_cases.SOURCES)
    launches = [launch for launch in itertools.chain(*files) if options.only in launch["name"]]
    runs = [(launch, gpu) for launch in launches for gpu in gpus_in_range(launch) if options.gpu in (None, gpu)]
    with ThreadPoolExecutor(options.jobs) as pool:
        tried = list(pool.map(lambda run: predict(options.program, *run), runs))
    outcomes = [outcome for outcome in tried if outcome.prediction]
    print(f"Predicted {len(outcomes)} of {len(tried)} measurements from 10 us to 10 ms.")
    print("".join(f"    {outcome.name}: {outcome.problem}\n" for outcome in tried if not outcome.prediction), end="")
    if outcomes:
        report(outcomes, options.verbose)
    if outcomes and options.plot:
        points = [plot.Point(o.measured, o.predicted, o.launch["family"] in SET_ASIDE) for o in outcomes]
        options.plot.write_text(plot.draw(points), encoding="utf-8")
    return 0 if outcomes and len(outcomes) == len(tried) else 1


if __name__ == "__main__":
    sys.exit(main())
