"""Output is the same for any -j. `./dev threads` runs these under ThreadSanitizer too."""

import zipfile

import pytest

from support.amd import code_object
from support.binaries import ar_archive, resources_cubin, resources_fatbin, resources_object
from support.fixtures import ROOT, compile_cuda
from support.metal import TILED, library, tiny

pytestmark = pytest.mark.usefixtures("lean_headers")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two wheels with every vendor's code, nested archives, a recording and some damage."""
    folder = tmp_path_factory.mktemp("builds")
    for name, source in [("old", "base.cu"), ("new", "sign_and_constant.cu")]:
        with zipfile.ZipFile(folder / f"{name}.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.writestr("many.fatbin", resources_fatbin().read_bytes() * 6)
            wheel.writestr("lib.a", ar_archive("k.o", resources_object().read_bytes()))
            wheel.write(
                compile_cuda(f"tests/cases/diff/{source}", "-cubin", "-arch=sm_90", "--extended-lambda"),
                "changing.cubin",
            )
            wheel.write(code_object("kernels.hip", "gfx942"), "amd.hsaco")
            wheel.writestr("a.metallib", library(tiled=TILED, other=tiny("other")))
            wheel.write(ROOT / "tests/profile/data/linear.sassrec", "linear.sassrec")
    (folder / "cut.cubin").write_bytes(resources_cubin().read_bytes()[:5000])
    (folder / "one_kernel.cu").write_text((ROOT / "tests/fixtures/one_kernel.cu").read_text())
    (folder / "rules.toml").write_text("[[rule]]\nmax_registers = 20\n")
    return folder


COMMANDS = [
    "list old.whl cut.cubin new.whl --mix --functions --format json",
    "list old.whl --sort registers --top 30",
    "list old.whl --format html",
    "compare old.whl --arch sm_80,gfx942",
    "disasm old.whl cut.cubin --lines",
    "disasm old.whl --style cuobjdump --arch sm_90",
    "analyze old.whl --format json",
    "analyze old.whl --all --listing",
    "diff old.whl new.whl --all",
    "diff old.whl new.whl --format html",
    "check old.whl --rules rules.toml --format sarif",
    "size new.whl --base old.whl --format json",
    "runs-on old.whl --gpu A100 --format csv",
    "bindgen old.whl --arch sm_80",
    "guide --for old.whl",
    "dump old.whl -o out",
    "extract old.whl -o out",
    "compare one_kernel.cu --arch sm_80,sm_86",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_output_is_the_same_for_any_number_of_threads(sassscope, builds, tmp_path, command):
    def outcome(jobs):
        folder = tmp_path / str(jobs)
        folder.mkdir()
        for path in builds.iterdir():
            (folder / path.name).symlink_to(path)
        done = sassscope(*command.split(), "-j", jobs, cwd=folder, status=None)
        return (
            done.returncode,
            done.stdout,
            done.stderr,
            {path.name: path.read_bytes() for path in folder.glob("out/*")},
        )

    alone = outcome(1)
    assert alone[0] in ((2,) if "cut.cubin" in command else (0, 1)), alone[2]
    assert alone[1]
    assert outcome(3) == alone
    assert outcome(16) == alone
