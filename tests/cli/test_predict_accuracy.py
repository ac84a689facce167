"""`predict` against what an H100 and an H200 measured of the CUDA kernels in tests/gpu/timing.

Each file's launches are sampled, and with --long all are tried on both GPUs. tests/gpu/timing/accuracy.py -v shows
every launch.
"""

import sys

import pytest

from support.fixtures import ROOT

sys.path.append(str(ROOT / "tests/gpu/timing"))

import accuracy
import cuda_cases

SAMPLE_STEP = 3
# By file, or by family where one has its own. Each is a little above the present error. Those above 10% have launches
# that docs/predict.md names as weak.
MOST_MEAN_ERROR = {
    "streaming": 0.07,
    "stencils": 0.07,
    "reductions": 0.05,
    "gemm": 0.05,
    "wgmma": 0.10,
    "persistent_gemm": 0.15,
    "compute": 0.07,
    "applications": 0.09,
    "networks": 0.07,
    "science": 0.10,
    "signals": 0.08,
    "algebra": 0.09,
    "sequences": 0.10,
    "fixes": 0.12,
    "movement": 0.08,
    "sums": 0.25,
    "products": 0.08,
    "control": 0.24,
    "remedies": 0.07,
}
WRONG_COUNTS = (
    "mma_gemm/pipeline/",  # Nsight Compute leaves out the copies whose guard is P0. A test below has their count.
    "escape/mandelbrot/",  # No sample of a fractal's blocks is within 1%.
    "hailstones/2M/count_hailstones<true>/1056",  # These two are as irregular, and are off by 1.4% and 1.0%.
    "rejection/5/sample_ball<5,false>",
)
LEAST_PAIRS_IN_ORDER = 0.95
LEAST_SPACES_TUNED = 0.9
LEAST_SAVINGS_RIGHT = 0.7


def outcomes_of(sassscope, runs):
    def predict(launch, gpu):
        [kernel] = sassscope.json(*accuracy.arguments_for(launch, gpu))["kernels"]
        return accuracy.Outcome(launch, gpu, kernel)

    return [predict(*run) for run in runs]


def check_counts_and_times(outcomes, source):
    assert [miss for miss in accuracy.score_counts(outcomes).misses if not miss.startswith(WRONG_COUNTS)] == []
    own_limits = MOST_MEAN_ERROR.keys() - cuda_cases.SOURCES.keys()
    groups = accuracy.grouped(outcomes, lambda o: o.launch["family"] if o.launch["family"] in own_limits else source)
    for name, group in groups.items():
        errors = {outcome.name: f"{outcome.error:+.0%}" for outcome in group}
        assert accuracy.mean_error(group) <= MOST_MEAN_ERROR[name], errors


@pytest.mark.parametrize("source", cuda_cases.SOURCES)
def test_a_sample_of_launches(sassscope, source):
    launches = [launch for launch in accuracy.fixture_launches(source) if accuracy.gpus_in_range(launch)]
    runs = []
    for index, launch in enumerate(launches[::SAMPLE_STEP]):
        gpus = accuracy.gpus_in_range(launch)
        runs.append((launch, gpus[index % len(gpus)]))
    check_counts_and_times(outcomes_of(sassscope, runs), source)


def test_the_sectors_of_a_pipeline_are_those_that_l1_looked_up(sassscope):
    [launch] = [each for each in accuracy.fixture_launches("gemm") if each["name"].endswith("gemm_mma<128,128,3,0>")]
    [outcome] = outcomes_of(sassscope, [(launch, "H100")])
    hits, misses = 1_547_522, 34_104_062  # l1tex__t_sectors_lookup_hit and _miss, on an H100.
    assert outcome.prediction["sectors"] == hits + misses


def test_every_launch(sassscope, request):
    if not request.config.getoption("--long"):
        pytest.skip("it takes minutes: run it with --long")
    everything = []
    for source in cuda_cases.SOURCES:
        runs = [(launch, gpu) for launch in accuracy.fixture_launches(source) for gpu in accuracy.gpus_in_range(launch)]
        everything += (outcomes := outcomes_of(sassscope, runs))
        check_counts_and_times(outcomes, source)
    for score, least in (
        (accuracy.score_pairs(everything), LEAST_PAIRS_IN_ORDER),
        (accuracy.score_spaces(everything), LEAST_SPACES_TUNED),
        (accuracy.score_savings(everything), LEAST_SAVINGS_RIGHT),
    ):
        assert score.tried - len(score.misses) >= least * score.tried > 0, score.misses
