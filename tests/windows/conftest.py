"""The `windows` fixture is like `sassscope`, but runs the Windows build with no tools at all."""

import os

import pytest

from windows import wine


@pytest.fixture(scope="session", autouse=True)
def needs_the_windows_build():
    if "SASSSCOPE_WINDOWS" not in os.environ:
        pytest.skip("SASSSCOPE_WINDOWS does not name sassscope.exe: ./dev windows builds and tests it")


@pytest.fixture(scope="session")
def under_wine(sassscope):
    def program(path):
        wrapped = type(sassscope)(wine.script(wine.folder() / f"{path.stem}.sh", path))
        for name in ("SASSSCOPE_NVCC", "CUDA_HOME", "CUDA_PATH", "NVCC_CCBIN"):
            wrapped.environment.pop(name, None)
        wrapped.environment["SASSSCOPE_CACHE"] = "off"
        return wrapped

    wine.settings()
    return program


@pytest.fixture(scope="session")
def windows(under_wine):
    return under_wine(wine.executable())
