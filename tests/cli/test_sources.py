"""Compiling sources, and the cache."""

import os
import shutil

import pytest

from support.fixtures import ROOT, tool
from support.llvm import llvm_tool

pytestmark = pytest.mark.usefixtures("lean_headers")

FAULTS = ROOT / "tests/cases/faults"


@pytest.fixture
def project(sassscope, tmp_path):
    """A source whose shared memory is SIZE bytes, and an nvcc that counts its compiles."""
    folder = tmp_path / "내 커널"
    (folder / "my include").mkdir(parents=True)
    (folder / "my include/size.h").write_text("#ifndef SIZE\n#define SIZE 16\n#endif\n")
    (folder / "k 1.cu").write_text(
        '#include "size.h"\n'
        "__global__ void k(char* p) { __shared__ char s[SIZE]; s[p[0]] = p[1]; __syncthreads(); p[2] = s[p[3]]; }\n"
    )
    nvcc = tmp_path / "nvcc"
    nvcc.write_text(
        f'#!/bin/sh\ncase "$*" in *--dryrun) ;; *) echo run >> "{tmp_path}/runs";; esac\nexec "{tool("nvcc")}" "$@"\n'
    )
    nvcc.chmod(0o755)

    class Project:
        root = folder
        cache = tmp_path / "cache"

        def run(self, *arguments, **options):
            env = {"SASSSCOPE_CACHE": str(self.cache), "SASSSCOPE_NVCC": str(nvcc)}
            return sassscope(
                "list", folder / "k 1.cu", f"--flags=-I'{folder}/my include'", *arguments, env=env, **options
            )

        def state(self, *arguments):
            """The shared bytes, and how often nvcc has run."""
            return int(self.run(*arguments).stdout.splitlines()[1].split()[3]), len(
                (tmp_path / "runs").read_text().split()
            )

    return Project()


def test_the_cache_notices_headers_and_flags(project):
    assert project.state() == (16, 1)
    assert project.state() == (16, 1)

    header = project.root / "my include/size.h"
    before = header.stat()
    header.write_text(header.read_text().replace("16", "32"))
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.state() == (32, 2)

    assert project.state("--flags=-DSIZE=48") == (48, 3)
    assert project.state() == (32, 3)

    # This one hides the other, though no file that was read has changed.
    (project.root / "size.h").write_text("#define SIZE 64\n")
    assert project.state() == (64, 4)

    for entry in project.cache.rglob("*.compiled"):
        entry.write_bytes(entry.read_bytes()[:-8])
    assert project.state() == (64, 5)


def test_compiler_messages_pass_through(project):
    (project.root / "size.h").write_text("#warning mind this\n#define SIZE 8\n")
    first = project.run().stderr
    assert "warning: #warning mind this" in first
    assert project.run().stderr == first

    (project.root / "size.h").write_text("#define SIZE nonsense\n")
    done = project.run(status=2)
    assert done.stdout == ""
    assert 'k 1.cu(2): error: identifier "nonsense" is undefined\n' in done.stderr
    assert done.stderr.endswith("k 1.cu: nvcc could not compile it\n")


def test_a_cache_that_cannot_be_written_only_costs_time(project):
    project.cache.write_text("a file in the way")
    assert project.state() == (16, 1)


def test_doctor_says_what_a_missing_piece_would_enable(sassscope):
    def nvcc(**env):
        return next(part for part in sassscope.json("doctor", env=env)["components"] if part["name"] == "nvcc")

    assert (nvcc()["found"], nvcc()["version"][:5], nvcc()["remedy"]) == (True, "13.0.", None)
    missing = nvcc(SASSSCOPE_NVCC="/no/nvcc")
    assert not missing["found"]
    assert "/no/nvcc" in missing["remedy"]
    assert "nvcc would enable using .cu files" in sassscope("doctor", env={"SASSSCOPE_NVCC": "/no/nvcc"}).stdout


@pytest.mark.parametrize(
    ("source", "arch"),
    [("wgmma_unguarded.cu", "sm_90a"), ("tcgen05_unguarded.cu", "sm_100a"), ("tcgen05_unguarded.cu", "sm_100f")],
)
def test_instructions_that_only_the_variant_has_need_no_guard(sassscope, source, arch):
    # --arch overrides a target among the flags.
    (kernel,) = sassscope.json("list", FAULTS / source, "--arch", arch, "--flags=-arch=sm_80")["kernels"]
    assert kernel["arch"] == arch


@pytest.mark.parametrize(("flags", "image"), [("-code=sm_90a", "cubin"), ("-dlto -rdc=true", "ptx")])
def test_the_same_holds_where_the_flags_choose_the_code(sassscope, flags, image):
    kernels = sassscope.json("list", FAULTS / "wgmma_unguarded.cu", "--arch", "sm_90a", f"--flags={flags}")["kernels"]
    assert [(kernel["arch"], kernel["format"]) for kernel in kernels] == [("sm_90a", image)]


def test_the_same_holds_for_ptx_and_for_experiments(sassscope, tmp_path):
    (tmp_path / "src").mkdir()
    shutil.copy(FAULTS / "wgmma_unguarded.cu", tmp_path / "src/kernels.cu")
    (tmp_path / "experiment.toml").write_text("arch_specific = true\n")
    assert "HGMMA" in sassscope("disasm", tmp_path).stdout
    assert "wgmma.mma_async" in sassscope("disasm", FAULTS / "wgmma_unguarded.cu", "--arch", "compute_90a").stdout


@pytest.mark.parametrize(("version", "cause"), [("14.0.6", "needs clang 18 or later"), ("21.0.0", "no such target")])
def test_a_clang_that_cannot_compile_for_amd_is_not_approved(sassscope, tmp_path, version, cause):
    clang = tmp_path / "clang"
    clang.write_text(f'#!/bin/sh\ncase "$1" in *version) echo {version};; *) echo no such target >&2; exit 1;; esac\n')
    clang.chmod(0o755)

    def examined(path):
        components = sassscope.json("doctor", env={"SASSSCOPE_CLANG": str(path)})["components"]
        return next(part for part in components if part["name"] == "clang")

    assert examined(llvm_tool("clang"))["found"]
    assert cause in examined(clang)["remedy"]
    done = sassscope("list", FAULTS / "amd_only.cl", "--arch", "gfx90a", env={"SASSSCOPE_CLANG": str(clang)}, status=2)
    assert cause in done.stderr.splitlines()[0]
