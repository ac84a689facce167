"""Compiles CUDA fixtures and runs NVIDIA's reference tools, each once: results are cached in build/fixtures/.

The C++ tests call it as a program: `fixtures.py compile SOURCE FLAG...` or `fixtures.py reference TOOL ARGUMENT...`.
"""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("SASSSCOPE_FIXTURE_CACHE", ROOT / "build" / "fixtures"))
SUFFIXES = {"-cubin": ".cubin", "-ptx": ".ptx", "-fatbin": ".fatbin", "-c": ".o", "-dc": ".o", "-shared": ".so"}
LEAN_HEADERS = f"-I{ROOT / 'tests/support/lean_cuda'}"


def tool(name: str) -> Path:
    """The pinned copy that `./dev test` installs (or that SASSSCOPE_REFERENCE_TOOLS holds), else the PATH's."""
    folders = [os.environ.get("SASSSCOPE_REFERENCE_TOOLS"), ROOT / ".tools/reference/nvidia/cu13/bin"]
    folders += [ROOT / ".tools/cuda/nvidia/cu13/bin", os.environ["PATH"], "/usr/local/cuda/bin"]
    found = shutil.which(name, path=os.pathsep.join(str(folder) for folder in folders if folder))
    if found is None:
        raise FileNotFoundError(f"{name} was not found: ./dev test installs it")
    return Path(found)


@functools.cache
def toolkit() -> Path:
    """The folder above nvcc's `bin`. nvcc is asked, because the one on the PATH may be a script that starts it."""
    command = [str(tool("nvcc").resolve()), "--dryrun", "-E", "-x", "cu", os.devnull]
    steps = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    return Path(re.findall(r"_HERE_=(.*)", steps)[0]).resolve().parent


def sample_wheel(pattern: str) -> Path | None:
    """One of the wheels that `./dev test` downloads (tools/requirements/samples.txt)."""
    return next((ROOT / ".tools/samples").glob(pattern), None)


def cache_entry(program: Path, arguments: list[str], inputs: list[Path]) -> Path:
    key = hashlib.sha256(repr([program.name, program.stat().st_size, arguments]).encode())
    for path in inputs:
        key.update(path.read_bytes())
    folder = CACHE / key.hexdigest()[:20]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def compile_cuda(source: str | Path, *flags: str) -> Path:
    """Runs `nvcc FLAGS SOURCE` in the source's folder. What nvcc printed is beside the result, in `log.txt`."""
    path = ROOT / source
    headers = sorted(
        header
        for folder in (path.parent, path.parent.parent / "include")
        for pattern in ("*.h", "*.cuh")
        for header in folder.glob(pattern)
    )
    nvcc = tool("nvcc")
    # Line information records the source's folder.
    folder = cache_entry(nvcc, [str(path), *flags], [path, *headers])
    output = folder / (path.stem + next((SUFFIXES[flag] for flag in flags if flag in SUFFIXES), ""))
    if not output.exists():
        partial = folder / f"{os.getpid()}-{output.name}"
        command = [str(nvcc), *flags, f"-L{nvcc.parent.parent / 'lib'}", path.name, "-o", str(partial)]
        # Debug information would show which headers were read.
        for headers_flag in ([] if "-G" in flags else [[LEAN_HEADERS]]) + [[]]:
            done = subprocess.run(command + headers_flag, cwd=path.parent, capture_output=True, text=True, check=False)
            if done.returncode == 0:
                break
        else:
            raise RuntimeError(f"{' '.join(command)}\n{done.stdout}{done.stderr}")
        (folder / "log.txt").write_text(done.stdout + done.stderr)
        partial.replace(output)
    return output


def compile_together(sources: list[Path], *flags: str) -> Path:
    """Compiles files of one folder as one unit."""
    *others, last = sources
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in others)).hexdigest()
    included = [f"--pre-include={path.name}" for path in others]
    return compile_cuda(last, *flags, *included, f"-DINCLUDED_{digest}")  # The macro keeps the cache in step with them.


def reference(name: str, *arguments: str | Path) -> str:
    """What the tool prints. Arguments that are files count by their contents."""
    program = tool(name)
    words = [str(argument) for argument in arguments]
    output = cache_entry(program, words, [Path(word) for word in words if os.path.isfile(word)]) / "output.txt"
    if not output.exists():
        # cuobjdump looks for nvdisasm on the PATH.
        environment = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run([program, *words], env=environment, capture_output=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{name} {' '.join(words)}\n{done.stderr.decode(errors='replace')}")
        partial = output.with_name(f"{os.getpid()}.txt")
        partial.write_bytes(done.stdout)
        partial.replace(output)
    return output.read_text(errors="replace")


if __name__ == "__main__":
    verb, subject, *rest = sys.argv[1:]
    print(compile_cuda(subject, *rest) if verb == "compile" else reference(subject, *rest), end="")
