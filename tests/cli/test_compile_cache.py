"""Whatever changes what the compiler would make must miss the cache. The figures are those of the sources and flags."""

import shutil

import pytest

from support.fixtures import ROOT, toolkit
from support.llvm import llvm_tool

pytestmark = pytest.mark.usefixtures("lean_headers")

FAULTS = ROOT / "tests/cases/faults"


@pytest.fixture
def listed(sassscope, tmp_path):
    """Lists a copy of a case with a cache of its own, and gives its one kernel."""

    def run(name, *arguments, **env):
        if not (tmp_path / name).exists():
            shutil.copy(FAULTS / name, tmp_path)
        env = {"SASSSCOPE_CACHE": str(tmp_path / "cache"), "SASSSCOPE_CLANG": str(llvm_tool("clang"))} | env
        (kernel,) = sassscope.json("list", name, *arguments, env=env, cwd=tmp_path)["kernels"]
        return kernel

    return run


def entries(folder):
    return {entry.name: entry.stat().st_ino for entry in folder.rglob("*.compiled")}


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("arch", ["sm_90", "gfx90a"])
def test_a_header_that_appears_and_goes(listed, tmp_path, arch):
    def shared_bytes():
        return listed("cache_has_include.cu", "--arch", arch)["shared_bytes"]

    assert shared_bytes() == 1024
    (tmp_path / "tuning.h").write_text("#define TILE 512\n")
    assert shared_bytes() == 2048
    stored = entries(tmp_path)
    (tmp_path / "tuning.h").unlink()
    assert shared_bytes() == 1024
    assert len(stored) == 2 and entries(tmp_path) == stored


def test_a_header_that_hides_another_from_a_folder_that_no_flag_names(listed, tmp_path):
    for folder in ("first", "second"):
        (tmp_path / folder).mkdir()
    for folder, tile in (("second", 64), ("first", 128)):
        (tmp_path / folder / "tuning.h").write_text(f"#define TILE {tile}\n")
        kernel = listed("cache_has_include.cu", NVCC_APPEND_FLAGS="-Ifirst -Isecond")
        assert kernel["shared_bytes"] == 4 * tile


def test_a_macro_that_the_clock_defines(listed, tmp_path):
    """GCC takes __DATE__ from SOURCE_DATE_EPOCH. The days of January 1970 are the values."""
    (tmp_path / "dated.cu").write_text(
        "__global__ void k(char* out) {\n"
        "  __shared__ char days[16 * (__DATE__[5] - '0')];\n"
        "  days[threadIdx.x] = *out; __syncthreads(); *out = days[1];\n}\n"
    )
    for day in (2, 3):
        assert listed("dated.cu", SOURCE_DATE_EPOCH=str((day - 1) * 86400))["shared_bytes"] == 16 * day


def test_the_variables_of_nvccs_profile(listed):
    assert listed("cache_ptxas_options.cu", "--arch", "sm_90")["registers"] > 40
    assert listed("cache_ptxas_options.cu", "--arch", "sm_90", PTXAS_FLAGS="-maxrregcount=32")["registers"] == 32


@pytest.mark.parametrize(
    ("arguments", "env"),
    [
        (["--flags=-Xptxas=--options-file=o.txt"], {}),
        ([], {"NVCC_APPEND_FLAGS": "-optf for_nvcc.txt"}),
    ],
)
def test_option_files_however_they_are_reached(listed, tmp_path, arguments, env):
    (tmp_path / "for_nvcc.txt").write_text("-Xptxas -optf,for_ptxas.txt\n")
    (tmp_path / "for_ptxas.txt").write_text("--options-file o.txt\n")
    for limit in (32, 40):
        (tmp_path / "o.txt").write_text(f"-maxrregcount={limit}\n")
        assert listed("cache_ptxas_options.cu", "--arch", "sm_90", *arguments, **env)["registers"] == limit


def test_the_programs_that_nvcc_runs(listed, tmp_path):
    """A toolkit of links, in which the GPU, ptxas and the host compiler can be changed."""
    real = toolkit() / "bin"
    own = tmp_path / "toolkit/bin"
    own.mkdir(parents=True)
    for path in [*real.parent.iterdir(), *real.iterdir()]:
        if path.name not in ("bin", "nvcc", "ptxas", "__nvcc_device_query"):
            (own.parent / path.relative_to(real.parent)).symlink_to(path)
    shutil.copy(real / "nvcc", own)

    def kernel(gpu, registers, name):
        (tmp_path / "gpu").write_text(gpu)
        for path, text in (
            (own / "__nvcc_device_query", f'cat "{tmp_path}/gpu"'),
            (own / "ptxas", f'exec "{real}/ptxas" -maxrregcount={registers} "$@"'),
            (tmp_path / "host/gcc", f'exec "{shutil.which("gcc")}" -Dmix={name} "$@"'),
        ):
            if not path.exists() or text not in path.read_text():
                script(path, text)
        found = listed("cache_ptxas_options.cu", "--flags=-arch=native -ccbin host", SASSSCOPE_NVCC=str(own / "nvcc"))
        return found["arch"], found["registers"], found["name"]

    assert kernel("80", 32, "one") == ("sm_80", 32, "one")
    assert kernel("90", 32, "one") == ("sm_90", 32, "one")
    assert kernel("90", 40, "one") == ("sm_90", 40, "one")
    assert kernel("90", 40, "two") == ("sm_90", 40, "two")


def test_an_included_header_is_never_overwritten(sassscope, tmp_path):
    shutil.copy(FAULTS / "cache_has_include.cu", tmp_path)
    (tmp_path / "tuning.h").write_text("#define TILE 512\n")
    for cache in ("off", "cache", "cache"):
        sassscope(
            "list", "cache_has_include.cu", "-o", "tuning.h", env={"SASSSCOPE_CACHE": cache}, cwd=tmp_path, status=2
        )
        assert (tmp_path / "tuning.h").read_text() == "#define TILE 512\n"
