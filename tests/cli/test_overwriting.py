"""Results never replace an input or a more complete result, and a file that is rewritten keeps its mode."""

import os
import shutil
import stat
import subprocess

import pytest

from support.binaries import resources_cubin, resources_fatbin
from support.fixtures import ROOT

pytestmark = pytest.mark.usefixtures("lean_headers")

REFUSAL = "it is an input, so -o will not overwrite it"


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def work(tmp_path):
    (tmp_path / "build").mkdir()
    cubin = tmp_path / "build/k.cubin"
    shutil.copy(resources_cubin(), cubin)
    (tmp_path / "link").symlink_to("build/k.cubin")
    (tmp_path / "hard").hardlink_to(cubin)
    (tmp_path / "cut.cubin").write_bytes(cubin.read_bytes()[:500])
    (tmp_path / "thin.a").write_text(f"!<thin>\n{'hard/':<48}{cubin.stat().st_size:<10}`\n")
    (tmp_path / "rules.toml").write_text("[[rule]]\nmax_registers = 255\n")
    (tmp_path / "rules_link").hardlink_to(tmp_path / "rules.toml")
    (tmp_path / "runs").mkdir()
    shutil.copy(ROOT / "tests/recording/data/h200.raw.base.csv", tmp_path / "runs/a.csv")
    shutil.copy(resources_fatbin(), tmp_path / "runs/sass.txt")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "list build -o build/k.cubin",
        "disasm build -o link",
        "analyze link -o hard",
        "size thin.a -o build/k.cubin",
        "bindgen build -o hard",
        "check build --rules rules.toml -o rules_link",
        "counters runs --format csv -o runs/a.csv",
        "dump runs -o runs",
        "profile --force -o rules.toml -- cat rules.toml",
    ],
)
def test_an_input_is_not_overwritten(sassscope, work, line):
    before = contents_of(work)
    assert REFUSAL in sassscope(*line.split(), cwd=work, status=2).stderr
    assert contents_of(work) == before


def test_nor_is_the_file_behind_standard_input(sassscope, work):
    with (work / "hard").open("rb") as source:
        command = [sassscope.path, "list", "-", "-o", work / "hard"]
        done = subprocess.run(command, stdin=source, capture_output=True, text=True, check=False)
    assert REFUSAL in done.stderr
    assert (work / "hard").read_bytes() == resources_cubin().read_bytes()


def test_nor_is_a_source_of_an_experiment(sassscope, tmp_path):
    sassscope("new", "trial", cwd=tmp_path)
    before = contents_of(tmp_path)
    for command in ("list", "run"):
        assert REFUSAL in sassscope(command, "trial", "-o", "trial/src/kernels.cu", cwd=tmp_path, status=2).stderr
    assert contents_of(tmp_path) == before


def test_a_report_inside_the_input_folder_can_be_rewritten(sassscope, work):
    (work / "build/report.txt").write_text("earlier")
    sassscope("list", "build", "-o", "build/report.txt", cwd=work)
    assert (work / "build/report.txt").read_text() == sassscope("list", "build", cwd=work).stdout


def test_a_partial_result_replaces_no_earlier_one(sassscope, work):
    sassscope("list", "hard", "-o", "earlier.txt", cwd=work)
    sassscope("dump", "runs/sass.txt", "-o", "dumped", cwd=work)
    before = contents_of(work)
    for command, output in (("list", "earlier.txt"), ("dump", "dumped")):
        assert "left unchanged" in sassscope(command, "link", "cut.cubin", "-o", output, cwd=work, status=2).stderr
    assert contents_of(work) == before


def test_without_an_earlier_result_the_partial_one_is_written(sassscope, work):
    sassscope("list", "link", "cut.cubin", "-o", "new.txt", cwd=work, status=2)
    assert (work / "new.txt").read_text() == sassscope("list", "link", "cut.cubin", cwd=work, status=2).stdout
    sassscope("dump", "link", "cut.cubin", "-o", "dumped", cwd=work, status=2)
    assert "Function :" in (work / "dumped/sass.txt").read_text()


@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("list link -o r.txt", "r.txt"),
        ("check link --baseline b.json --update", "b.json"),
        ("dump link -o dumped", "dumped/sass.txt"),
        ("extract link -o images", "images/*"),
    ],
)
def test_a_rewritten_file_keeps_its_mode(sassscope, work, line, written, mode):
    sassscope(*line.split(), cwd=work)
    (path,) = work.glob(written)
    path.chmod(mode)
    sassscope(*line.split(), cwd=work)
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_the_temporary_file_is_no_more_open_than_its_target(sassscope, work):
    (work / "private").mkdir()
    (work / "private/r.txt").touch(0o600)
    os.mkfifo(work / "fifo")
    with subprocess.Popen([sassscope.path, "list", "fifo", "-o", "private/r.txt"], cwd=work) as process:
        with (work / "fifo").open("wb") as fifo:
            modes = [stat.S_IMODE(path.stat().st_mode) for path in (work / "private").iterdir()]
            fifo.write(resources_cubin().read_bytes())
        assert process.wait() == 0
    assert modes == [0o600, 0o600]


def test_a_link_is_written_through_even_if_it_leads_to_no_file_yet(sassscope, work):
    (work / "latest").symlink_to("build/r.txt")
    for _ in range(2):
        sassscope("list", "link", "-o", "latest", cwd=work)
        assert (work / "latest").is_symlink()
        assert (work / "build/r.txt").read_text() == sassscope("list", "link", cwd=work).stdout


def test_a_log_that_the_shell_appends_to_keeps_its_lines(sassscope, work):
    (work / "log").write_text("earlier\n")
    with (work / "log").open("a") as log:
        subprocess.run([sassscope.path, "list", "link", "-o", "/dev/stderr"], cwd=work, stderr=log, check=True)
    assert (work / "log").read_text() == "earlier\n" + sassscope("list", "link", cwd=work).stdout


@pytest.mark.parametrize("cache", [{}, {"SASSSCOPE_CACHE": "off"}])
def test_an_included_header_is_not_overwritten(sassscope, tmp_path, cache):
    (tmp_path / "k.cl").write_text('#include "k.h"\nkernel void fill(global int* x) { *x = VALUE; }\n')
    (tmp_path / "k.h").write_text("#define VALUE 1\n")
    for _ in range(2):  # The second run may come from the cache.
        done = sassscope("list", "k.cl", "--arch", "gfx90a", "-o", "k.h", cwd=tmp_path, env=cache, status=2)
        assert REFUSAL in done.stderr
    assert (tmp_path / "k.h").read_text() == "#define VALUE 1\n"


@pytest.mark.parametrize("name", ["outer.txt", "inner.txt"])
def test_nor_is_a_file_of_compiler_options(sassscope, tmp_path, name):
    (tmp_path / "outer.txt").write_text("-Xptxas=--options-file=inner.txt\n")
    (tmp_path / "inner.txt").write_text("-maxrregcount=32\n")
    before = contents_of(tmp_path)
    arguments = (ROOT / "tests/fixtures/one_kernel.cu", "--flags=-optf outer.txt", "-o", name)
    assert REFUSAL in sassscope("list", *arguments, cwd=tmp_path, env={"SASSSCOPE_CACHE": "off"}, status=2).stderr
    assert contents_of(tmp_path) == before


@pytest.mark.parametrize(
    "line", ["list build/k.cubin --mix --format json -o build/k.json", "counters runs --format html -o runs/r.html"]
)
def test_a_result_that_was_only_looked_at_can_be_rewritten(sassscope, work, line):
    """NAME.json could be Triton's metadata, and any file of a folder could be a recording."""
    sassscope(*line.split(), cwd=work)
    first = contents_of(work)
    sassscope(*line.split(), cwd=work)
    assert contents_of(work) == first
