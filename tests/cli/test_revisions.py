"""--against and --watch. The kernel has 8 * TILE bytes of shared memory."""

import signal
import subprocess
import time

import pytest

from support.projects import KERNEL, commit, git, header, make_project, set_command, snapshot, write

pytestmark = pytest.mark.usefixtures("lean_headers")

WAITING = "sassscope: waiting for a save; press Ctrl-C to stop\n"


@pytest.fixture
def project(tmp_path):
    folder = make_project(tmp_path / "my project")
    commit(folder)
    return folder


def shared_bytes(sassscope, project, *arguments, **options):
    columns = sassscope.json("compare", *arguments, "--against", "HEAD", cwd=project, **options)["kernels"]
    return [(column["label"], column["shared_bytes"]) for column in columns]


def start(sassscope, project, *arguments, **environment):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(
        [sassscope.path, *arguments], cwd=project, env=sassscope.environment | environment, **streams
    )


def test_the_old_side_has_its_own_headers_and_nothing_is_touched(sassscope, project):
    """Asserts hold their files' paths, and the anonymous namespace a hash of one."""
    assert "1 identical" in sassscope("diff", "src/k.cu", "--against", "HEAD", cwd=project).stdout.replace(
        "relocated", "identical"
    )
    trace = project / "ran"
    write(
        project,
        {"build/spy": f"#!/bin/sh\ntouch '{trace}'\n", ".git/info/attributes": "* filter=spy diff=spy export-ignore"},
    )
    (project / "build/spy").chmod(0o755)
    for key in ("core.fsmonitor", "core.pager", "filter.spy.smudge", "filter.spy.clean", "diff.spy.textconv"):
        git(project, "config", key, f"'{project}/build/spy'")
    write(project, {"include/tile.cuh": header(64)})
    before = snapshot(project)
    (kernel,) = sassscope.json("diff", "src/k.cu", "--against", "HEAD", cwd=project, status=1)["kernels"]
    assert (kernel["before"]["shared_bytes"], kernel["after"]["shared_bytes"]) == (256, 512)
    assert shared_bytes(sassscope, project / "include", "tile.cuh") == [("HEAD:tile.cuh", 256), ("tile.cuh", 512)]
    assert snapshot(project) == before


def test_generated_headers_links_submodules_and_given_flags(sassscope, project, tmp_path):
    library = tmp_path / "library"
    write(library, {"factor.h": "#define FACTOR 2\n"})
    commit(library)
    git(project, "submodule", "-q", "add", str(library), "library")
    (project / "linked").symlink_to("include")
    write(project, {"src/k.cu": '#include "../build/made.h"\n#include <factor.h>\n' + KERNEL, "build/made.h": ""})
    commit(project)
    write(project, {"library/factor.h": "#define FACTOR 3\n", "include/tile.cuh": header(64)})
    columns = shared_bytes(sassscope, project, "src/k.cu", "-p", "none", "--flags=-Ilinked -I library")
    assert [size for _, size in columns] == [4 * 32 * 2, 4 * 64 * 3]


def test_an_instance_is_compared_with_the_one_that_replaced_it(sassscope, project):
    source = """
    template <typename T, int N> __global__ void k(T* y) {{ __shared__ volatile T t[N]; *y = t[threadIdx.x] = t[1]; }}
    template __global__ void k<float, {0}>(float*);
    template __global__ void k<double, {0}>(double*);
    """
    write(project, {"src/k.cu": source.format(8)})
    commit(project)
    write(project, {"src/k.cu": source.format(16)})
    columns = sassscope.json("compare", "src/k.cu", "--against", "HEAD", cwd=project)["kernels"]
    pairs = {(columns[it["base"]]["shared_bytes"], it["shared_bytes"]) for it in columns if it["summary"]}
    assert pairs == {(32, 64), (64, 128)}


def test_a_changed_file_of_the_working_tree_never_passes_for_the_old_one(sassscope, project):
    write(project, {"build/tile.cuh": f'#include "{project}/include/tile.cuh"\n', "include/tile.cuh": header(64)})
    set_command(project, "nvcc -I. -DFACTOR=2")
    for _ in ("compiled", "from the cache"):
        done = sassscope("diff", "src/k.cu", "--against", "HEAD", cwd=project, status=2)
        assert "include/tile.cuh: the sources of 'HEAD' reach this changed file" in done.stderr


@pytest.mark.parametrize("command", ["diff", "compare"])
@pytest.mark.parametrize(
    ("path", "revision", "cause"),
    [
        ("src/k.cu", "nowhere", "the repository has no revision 'nowhere'"),
        ("src/k.cu", "--output=x", "the repository has no revision '--output=x'"),
        ("src/new.cu", "HEAD", "src/new.cu: it is not in the revision 'HEAD'"),
        ("src/gone.cu", "HEAD", "src/gone.cu: No such file"),
        (".gitignore", "HEAD", "--against needs a source"),
        ("../outside.cu", "HEAD", "outside.cu: it has no revisions"),
    ],
)
def test_bad_input(sassscope, project, command, path, revision, cause):
    write(project, {"src/new.cu": "", "../outside.cu": ""})
    ceiling = {"GIT_CEILING_DIRECTORIES": str(project.parent.parent)}
    done = sassscope(command, path, f"--against={revision}", cwd=project, env=ceiling, status=2)
    (line,) = done.stderr.splitlines()
    assert cause in line and not done.stdout


def test_a_partial_clone_fetches_nothing(sassscope, project, tmp_path):
    write(project, {"include/tile.cuh": header(64)})
    commit(project)
    git(project, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", project.as_uri(), "clone")
    before = snapshot(tmp_path / "clone")
    done = sassscope("diff", "src/k.cu", "--against", "HEAD~", cwd=tmp_path / "clone", status=2)
    assert "lacks" in done.stderr and snapshot(tmp_path / "clone") == before


@pytest.mark.parametrize("command", ["diff", "compare"])
def test_both_sides_compile_at_once_and_an_interrupt_leaves_nothing(sassscope, project, tmp_path, command):
    started, temporary = tmp_path / "started", tmp_path / "temporary"
    for folder in (started, temporary):
        folder.mkdir()
    write(tmp_path, {"nvcc": f"#!/bin/sh\ntouch '{started}'/$$\nwhile kill -0 $PPID; do sleep 0.1; done\n"})
    (tmp_path / "nvcc").chmod(0o755)
    before = snapshot(project)
    variables = {"SASSSCOPE_NVCC": str(tmp_path / "nvcc"), "TMPDIR": str(temporary), "SASSSCOPE_CACHE": "off"}
    with start(sassscope, project, command, "src/k.cu", "--against=HEAD", "-j2", **variables) as process:
        deadline = time.monotonic() + 120
        while len(list(started.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    assert len(list(started.iterdir())) == 2
    assert not list(temporary.iterdir()) and snapshot(project) == before


@pytest.mark.parametrize("command", [["analyze"], ["compare", "--against=HEAD"]])
def test_watch_says_what_each_save_changed(sassscope, project, command):
    with start(sassscope, project, *command, "src/k.cu", "--watch") as process:

        def next_run():
            return "".join(iter(lambda: process.stdout.readline() or pytest.fail("it ended"), WAITING))

        try:
            assert "reverse" in next_run()
            write(project, {"include/tile.cuh": "#error not yet"})
            assert "not yet" in next_run()
            write(project, {"include/tile.cuh": header(64)})
            text = next_run()
            assert "tile.cuh changed" in text
            assert "reverse: Adds 256 bytes of shared memory." in text.split("Since the last run")[1]
        finally:
            process.terminate()
