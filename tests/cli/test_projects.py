"""compile_commands.json. The kernel has 4 * TILE * FACTOR bytes of shared memory."""

import json
import subprocess

import pytest

from support.fixtures import tool, toolkit
from support.llvm import llvm_tool
from support.projects import KERNEL, make_project, set_command, snapshot, write

pytestmark = pytest.mark.usefixtures("lean_headers")

BASE = "-I../include -DFACTOR=2"
CLANG = {"SASSSCOPE_CLANG": str(llvm_tool("clang"))}


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "my project")


def rows(sassscope, project, *arguments):
    return [(row["arch"], row["shared_bytes"]) for row in sassscope.json("list", *arguments, cwd=project)["kernels"]]


def test_a_cmake_project(sassscope, project):
    lists = """
    cmake_minimum_required(VERSION 3.20)
    project(demo CUDA)
    add_executable(app src/k.cu src/main.cu)
    target_include_directories(app PRIVATE include)
    target_compile_definitions(app PRIVATE FACTOR=3 "NAME=\\"a b\\"")
    """
    write(project, {"CMakeLists.txt": lists, "src/main.cu": "int main() {}\n"})
    (project / "src/k.cu").write_text(KERNEL + "static_assert(sizeof(NAME) == 4);\n")
    options = [
        f"-DCMAKE_CUDA_COMPILER={tool('nvcc')}",
        "-DCMAKE_CUDA_ARCHITECTURES=86",
        "-DCMAKE_CUDA_COMPILER_WORKS=1",
    ]
    options += ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DCMAKE_CUDA_FLAGS=-L{toolkit() / 'lib'}", "-GNinja"]
    subprocess.run(["cmake", "-S", project, "-B", project / "build", *options], check=True, capture_output=True)
    before = snapshot(project)
    done = sassscope("list", "src/k.cu", "--format", "json", cwd=project)
    assert [(row["arch"], row["shared_bytes"]) for row in json.loads(done.stdout)["kernels"]] == [("sm_86", 384)]
    assert done.stderr == "sassscope: src/k.cu: compiled with the flags of entry 1 in build/compile_commands.json\n"
    assert snapshot(project) == before


def test_response_files_targets_and_the_users_own_flags(sassscope, project):
    write(project, {"build/a.rsp": '-I"../include" @b.rsp', "build/b.rsp": "-Xcompiler=-DFACTOR=2,-Wall"})
    targets = "-gencode arch=compute_80,code=sm_80 --generate-code=arch=compute_90a,code=[sm_90a]"
    set_command(project, f"CCACHE_DIR=x ccache nvcc --options-file a.rsp {targets} -c ../src/k.cu")
    assert rows(sassscope, project, "src/k.cu") == [("sm_80", 256), ("sm_90a", 256)]
    assert rows(sassscope, project, "src/k.cu", "--arch=sm_90", "--flags=-DFACTOR=4 -w") == [("sm_90a", 512)]
    assert "tile.cuh" in sassscope("list", "src/k.cu", "-p", "none", cwd=project, status=2).stderr
    (project / "build").rename(project / "out")
    (project / "out/compile_commands.json").write_text(
        json.dumps([{"directory": ".", "file": "../src/k.cu", "arguments": ["nvcc", "@a.rsp", "-arch", "sm_86"]}])
    )
    assert rows(sassscope, project, "src/k.cu", "-p", "out") == [("sm_86", 256)]
    write(project, {".clangd": "CompileFlags:\n  CompilationDatabase: out\n"})
    assert rows(sassscope, project, "src/k.cu") == [("sm_86", 256)]


def test_a_header_is_compiled_through_a_source(sassscope, project):
    write(project, dict.fromkeys(("include/inner.h", "include/unused.cuh", "include/off.cuh"), "#pragma once\n"))
    with (project / "include/tile.cuh").open("a") as file:
        file.write('#include "inner.h"\n#if 0\n#include "off.cuh"\n#endif\n')
    done = sassscope("analyze", "include/inner.h", cwd=project)
    assert "through src/k.cu" in done.stderr and "reverse" in done.stdout
    assert "includes this header" in sassscope("list", "include/unused.cuh", cwd=project, status=2).stderr
    assert "does not include it" in sassscope("analyze", "include/off.cuh", cwd=project, status=2).stderr


def test_bindgen_takes_the_flags_too(sassscope, project):
    write(
        project,
        {"src/k.cu": '#include "t.h"\nextern "C" __global__ void k(T count) {}', "include/t.h": "using T = short;"},
    )
    assert "count: i16" in sassscope("bindgen", "src/k.cu", cwd=project).stdout


def test_pytorchs_build_file(sassscope, project):
    (project / "build/compile_commands.json").unlink()
    folder = str(project).replace(" ", "$ ")
    ninja = f"""nvcc = /somewhere/nvcc
cuda_cflags = '-I{project}/include'
cuda_post_cflags = --compiler-options ''"'"'-fPIC'"'"'' -DFACTOR=2 '-DABI="_gcc"' -gencode=arch=compute_86,code=sm_86
build {folder}/k.o: cuda_compile {folder}/src/k.cu
"""
    write(project, {"setup.py": "", "build/temp.linux-x86_64-cpython-312/build.ninja": ninja})
    assert rows(sassscope, project, "src/k.cu") == [("sm_86", 256)]


@pytest.mark.parametrize("compiler", ["/opt/rocm/bin/hipcc", "clang++ -x hip -O2"])
def test_hip_in_a_cpp_file(sassscope, project, compiler):
    source = "__global__ void k(float* y) { __shared__ float t[N]; t[threadIdx.x] = *y; __syncthreads(); *y = t[3]; }"
    write(project, {"src/k.cpp": source})
    set_command(project, f"{compiler} --offload-arch=gfx90a --offload-arch=gfx942 -DN=8 -c k.cpp", "../src/k.cpp")
    done = sassscope.json("list", "src/k.cpp", cwd=project, env=CLANG)
    assert [(row["arch"], row["shared_bytes"]) for row in done["kernels"]] == [("gfx90a", 32), ("gfx942", 32)]


def test_cuda_that_clang_compiles(sassscope, project):
    source = "__attribute__((global)) void k(int* y) { __attribute__((shared)) volatile int t[N]; *y = t[*y] = t[1]; }"
    write(project, {"src/k.cu": "#ifdef __clang__\n" + source + "\n#endif\n"})
    set_command(project, "clang++ --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90 -nocudainc -nocudalib -O2 -DN=8 -c k.cu")
    done = sassscope.json("analyze", "src/k.cu", cwd=project, env=CLANG)
    assert [(row["arch"], row["shared_bytes"]) for row in done["kernels"]] == [("sm_80", 32), ("sm_90", 32)]


def test_an_entry_runs_nothing_and_writes_nothing(sassscope, project):
    trace = project / "ran"
    for name in ("nvcc", "g++", "cc1plus", "ccache"):
        write(project, {f"bin/{name}": f"#!/bin/sh\ntouch '{trace}'\n"})
        (project / "bin" / name).chmod(0o755)
    own = project / "bin"
    write(project, {"build/ptxas.txt": "-o out.cubin", "build/more.rsp": "--keep -ccbin ../bin/g++"})
    words = [f"{own}/ccache", f"{own}/nvcc", *BASE.split(), "-arch=sm_86", "-ccbin", f"{own}/g++", "@more.rsp", "--run"]
    words += ["-Xcompiler", f"-wrapper,{own}/g++", f"-Xcompiler=-B{own}", f"-B{own}", "-Xcompiler=-fplugin=p.so"]
    words += ["-Xcompiler", "-O2;touch ran", "-Xptxas=-O3,-o,out.cubin", "-Xptxas", "--options-file=ptxas.txt"]
    words += ["-Xcompiler=-Wp,-MD,out.d", "-save-temps", "-MD", "-MF", "k.d", "-o", "k.o", "-time", "t.csv"]
    words += [
        "-Xcudafe=--gen_c_file_name=x",
        "-maxrregcount=1;touch ran",
        "-DONE=';touch ran;'",
        '-DTWO=";touch ran;"',
    ]
    set_command(project, words)
    before = snapshot(project)
    done = sassscope("list", "src/k.cu", cwd=project, env={"SASSSCOPE_NVCC": "", "SASSSCOPE_CACHE": "off"})
    assert snapshot(project) == before
    for left_out in ("--run", "-wrapper", "-fplugin=p.so", f"names {own}/nvcc", "names ../bin/g++"):
        assert left_out in done.stderr


@pytest.mark.parametrize(
    "word", ["-DA=$(touch ran)", "-I`touch ran`", r'-DA=\\";touch ran;"', "-DA=1,@more", "-D@more"]
)
def test_what_a_shell_would_expand_is_refused(sassscope, project, word):
    set_command(project, ["nvcc", *BASE.split(), word])
    assert "cannot be passed on safely" in sassscope("list", "src/k.cu", cwd=project, status=2).stderr


def test_a_macro_cannot_become_an_option_of_hipcc(sassscope, project):
    set_command(project, ["hipcc", "-DA=1 -fplugin=p.so"])
    assert "cannot be passed on safely" in sassscope("list", "src/k.cu", cwd=project, status=2).stderr


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('[{"directory": ".", "file"', "it is not valid JSON"),
        ("{}", "it is not a list of compile commands"),
        ({"directory": ".", "command": "nvcc"}, 'entry 1 has no "file"'),
        ({"directory": ".", "file": "../src/k.cu", "arguments": [1]}, "entry 1 has no string for an argument"),
        ({"directory": ".", "file": "../src/k.cu", "command": "nvcc '"}, "entry 1, for k.cu: a quote is not closed"),
        ({"directory": ".", "file": "../src/k.cu", "command": "nvcc @gone"}, "gone is missing"),
        ({"directory": ".", "file": "../src/k.cu", "command": "nvcc @loop"}, "nest deeper than the limit"),
        ({"directory": "gone", "file": "PROJECT/src/k.cu", "command": "nvcc"}, "it is stale, since the folder"),
        ({"directory": "/moved", "file": "src/k.cu", "command": "nvcc"}, "it is stale, since /moved/src/k.cu"),
        ("[]", "it has no entry that compiles src/k.cu"),
    ],
)
def test_a_broken_or_stale_database(sassscope, project, entry, cause):
    text = entry if isinstance(entry, str) else json.dumps([entry]).replace("PROJECT", str(project))
    write(project, {"build/compile_commands.json": text, "build/loop": "@loop"})
    (line,) = sassscope("analyze", "src/k.cu", "-p", "build", cwd=project, status=2).stderr.splitlines()
    assert "build/compile_commands.json: " in line and cause in line
