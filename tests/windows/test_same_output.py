"""The Windows build gives the bytes that the Linux build gives."""

import subprocess
import zipfile

import pytest

from support.binaries import resources_fatbin
from support.fixtures import ROOT, compile_cuda, sample_wheel
from support.recordings import DATA

FEW = ("--arch", "sm_90", "-k", "forwardDct")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A folder with NVIDIA's nvJPEG for Windows, in its wheel and out of it, and a few files of ours."""
    wheel = sample_wheel("nvidia_nvjpeg-*win_amd64.whl")
    assert wheel, "./dev windows downloads it"
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "nvjpeg.whl").symlink_to(wheel)
    with zipfile.ZipFile(wheel) as archive:
        (dll,) = (name for name in archive.namelist() if name.endswith(".dll"))
        (folder / "nvjpeg.dll").write_bytes(archive.read(dll))
    gate = ("tests/fixtures/gate.cu", "-cubin", "-arch=sm_90", "-lineinfo")
    ours = {"old.cubin": compile_cuda(*gate), "new.cubin": compile_cuda(*gate, "-DWORSE")}
    ours |= {"k.fatbin": resources_fatbin(), "a.ncu-rep": DATA / "h200.ncu-rep", "a.csv": DATA / "h200.raw.de_DE.csv"}
    for name, path in ours.items():
        (folder / name).write_bytes(path.read_bytes())
    return folder


def outcome(program, arguments, folder):
    """Without Python's translation of line ends."""
    done = subprocess.run([program.path, *arguments], cwd=folder, env=program.environment, capture_output=True)
    assert done.returncode in (0, 1) and done.stdout, done.stderr
    return done.returncode, done.stdout.split(b"\n"), done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("list", "nvjpeg.dll", "--format", "json"),
        ("list", "nvjpeg.whl", "--arch", "sm_75,sm_120", "--mix", "--block-size", "256", "--format", "json", "-j", "4"),
        ("disasm", "nvjpeg.dll", "--arch", "sm_90", "--format", "json"),
        ("disasm", "nvjpeg.dll", "-k", "forwardDct", "--format", "json"),
        ("list", "k.fatbin", "--level", "ptx", "--mix"),
        ("disasm", "new.cubin", "--color", "always"),
        ("compare", "nvjpeg.dll", *FEW, "--format", "csv"),
        ("analyze", "nvjpeg.dll", *FEW, "--block-size", "256", "--format", "json"),
        ("analyze", "new.cubin"),
        ("diff", "old.cubin", "new.cubin"),
        ("size", "nvjpeg.whl"),
        ("runs-on", "nvjpeg.dll", "--gpu", "sm_86", "--format", "json"),
        ("counters", "a.ncu-rep", "a.csv", "--format", "json"),
        ("explain", "FFMA"),
        ("bindgen", "k.fatbin"),
    ],
    ids=" ".join,
)
def test_standard_output(sassscope, windows, inputs, arguments):
    assert outcome(windows, arguments, inputs) == outcome(sassscope, arguments, inputs)


def written(program, arguments, folder):
    folder.mkdir()
    program(*arguments, cwd=folder)
    files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert files
    return files


@pytest.mark.parametrize(
    "arguments",
    [
        ("dump", "k.fatbin", "-o", "a/b"),
        ("extract", "nvjpeg.dll", "--arch", "sm_90", "-o", "images"),
        ("check", "nvjpeg.dll", *FEW, "--baseline", "base.json", "--update"),
        ("compare", "new.cubin", "--format", "html", "-o", "report.html"),
        ("analyze", "nvjpeg.dll", *FEW, "--format", "html", "-o", "report.html"),
    ],
    ids=" ".join,
)
def test_files(sassscope, windows, inputs, tmp_path, arguments):
    arguments = [arguments[0], inputs / arguments[1], *arguments[2:]]
    assert written(windows, arguments, tmp_path / "windows") == written(sassscope, arguments, tmp_path / "linux")


@pytest.mark.parametrize("form", ["text", "sarif", "junit", "github"])
def test_a_gate_that_fails_against_a_baseline_from_linux(sassscope, windows, inputs, tmp_path, form):
    sassscope("check", inputs / "old.cubin", "--baseline", tmp_path / "base.json", "--update")
    arguments = ["check", inputs / "new.cubin", "--baseline", tmp_path / "base.json", "--format", form]
    expected = outcome(sassscope, arguments, ROOT)
    assert expected[0] == 1
    assert outcome(windows, arguments, ROOT) == expected
