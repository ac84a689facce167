"""Runs the formatters, linters and type checkers of each language, and the layering check, on all or some files.

Most of clang-tidy's time goes into parsing the same headers again, so it gets the files of many modules together, as
the presets' unity builds do. That also finds names that would clash there. It needs a built build/ folder.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# They only compile a library's own functions.
OTHERS_CODE = ("fmt_functions.cpp", "toml.cpp")
# The modules that clang-tidy gets together. The others of src/ go with cli/.
UNITS = ("base model container image isa analysis diff toolchain", "bindgen recording guide inputs study")


def tracked_files() -> list[Path]:
    listing = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT)
    return [Path(name) for name in listing.decode().split("\0") if (ROOT / name).is_file()]


def llvm_tool(name: str) -> str:
    pinned = ROOT / ".tools/python/bin" / name
    return str(pinned) if pinned.exists() else shutil.which(f"{name}-22") or name


def compiler_flags() -> list[str]:
    """Every include folder and definition that some file of the build uses."""
    flags = {f"-I{ROOT / 'tests'}": None, '-DSASSSCOPE_PYTHON=""': None, '-DSASSSCOPE_SOURCE_DIR=""': None}
    for folder in (Path(sysconfig.get_path("purelib"), "nanobind/include"), sysconfig.get_path("include")):
        flags[f"-isystem{folder}"] = None
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        for word in shlex.split(entry["command"].replace("-isystem ", "-isystem")):
            if word.startswith(("-I", "-isystem", "-D")) and not word.startswith(("-DNDEBUG", "-DNB_")):
                flags[word] = None
    return ["-std=c++20", "-w", *flags]


def is_for_windows(path: Path) -> bool:
    return path.stem.endswith("win32")


def unit_of(path: Path) -> str:
    """A name for the files that clang-tidy gets together."""
    top, *rest = path.parts
    for modules in UNITS:
        if top == "src" and rest[0] in modules.split():
            return modules
    # The one has macros with short names, and the other a using-directive.
    for apart in ("src/profile/injection", "src/prediction"):
        if path.is_relative_to(apart):
            return apart
    if top in ("src", "cli", "include"):
        return "cli"
    return "tests" if top in ("tests", "fuzz") else str(path.parent)


def tidy_commands(files: list[Path], scratch: Path) -> list[list[str]]:
    modules: dict[str, list[Path]] = defaultdict(list)
    for path in files:
        if not is_for_windows(path) and path.name not in OTHERS_CODE:
            modules[unit_of(path)].append(path)
    commands: list[list[str]] = []
    flags = compiler_flags() if modules else []
    for paths in sorted(modules.values(), key=len, reverse=True):
        unit = scratch / f"unit{len(commands)}.cpp"
        unit.write_text("".join(f'#include "{ROOT / path}"\n' for path in sorted(paths, key=lambda path: path.suffix)))
        commands.append([llvm_tool("clang-tidy"), "--quiet", "--config-file=.clang-tidy", str(unit), "--", *flags])
    return commands


def windows_commands(files: list[Path], scratch: Path) -> list[list[str]]:
    """The files that only MinGW's headers can parse. `./dev windows` asks for these, having built them."""
    entries = json.loads((ROOT / "build/windows/compile_commands.json").read_text())
    words = (word for entry in entries for word in shlex.split(entry["command"].replace("-isystem ", "-isystem")))
    flags = dict.fromkeys(
        word for word in words if word.startswith(("-I", "-isystem", "-DNOMINMAX", "-D_WIN32", "-DWIN32"))
    )
    runtime = Path(
        subprocess.check_output(["x86_64-w64-mingw32-g++-posix", "-print-libgcc-file-name"], text=True)
    ).parent
    flags |= dict.fromkeys(f"-isystem{runtime}/include/c++/{part}" for part in ("", "x86_64-w64-mingw32"))
    unit = scratch / "windows.cpp"
    unit.write_text("".join(f'#include "{ROOT / path}"\n' for path in files if is_for_windows(path)))
    target = ["--target=x86_64-w64-mingw32", "-std=c++20", "-w"]
    return [[llvm_tool("clang-tidy"), "--quiet", "--config-file=.clang-tidy", str(unit), "--", *target, *flags]]


def python_commands(files: list[Path]) -> list[list[str]]:
    names = [str(path) for path in files]
    commands = [["ruff", "check", "--quiet", *names], ["ruff", "format", "--quiet", "--diff", *names]] if names else []
    # Tests need no annotations. Folders are checked apart, since scripts in different ones may share a name.
    typed: dict[str, list[str]] = defaultdict(list)
    for path in files:
        if path.parts[0] != "tests" or path.parts[1] == "support":
            typed[path.parts[0]].append(str(path))
    return commands + [
        ["mypy", "--no-error-summary", f"--cache-dir=.mypy_cache/{top}", *group] for top, group in typed.items()
    ]


def rust_commands(files: list[Path]) -> list[list[str]]:
    if not any(path.suffix == ".rs" for path in files):
        return []
    # This is `cargo clippy`, with the settings of tests/support/rust.py: the examples' CUDA is compiled once for both.
    settings = [f"CARGO_TARGET_DIR={ROOT / 'build/rust'}", "SASSSCOPE_ARCH=sm_75"]
    settings += ["RUSTC_WORKSPACE_WRAPPER=clippy-driver", "RUSTFLAGS=-Dwarnings"]
    workspace = ["--manifest-path=rust/Cargo.toml", "--all"]
    clippy = ["check", *workspace, "--offline", "--all-targets", "--all-features"]
    return [["env", *settings, "cargo", *clippy], ["cargo", "fmt", *workspace, "--check"]]


def web_commands(files: list[Path]) -> list[list[str]]:
    """Deno is the formatter, the linter and TypeScript's checker in one program, and needs no Node."""
    if not any(path.parts[0] == "web" for path in files):
        return []
    steps = [["fmt", "--check", "web"], ["lint", "web"], ["check", "web/src/main.js"]]
    return [["deno", step, "--quiet", "--config=web/deno.json", *rest] for step, *rest in steps]


def has_no_typedef(path: Path) -> bool:
    """clang-tidy's modernize-use-using takes a sixth of the time of all its checks."""
    code = re.sub(r'R"(\w*)\(.*?\)\1"|//[^\n]*', "", (ROOT / path).read_text("utf-8"), flags=re.DOTALL)
    if found := re.search(r"\btypedef\b.*", code):
        print(f"{path}: write `using` instead of `{found[0]}`", flush=True)
    return not found


def run(command: list[str]) -> bool:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or f"{command[0]} failed", flush=True)
    return done.returncode == 0


def main(arguments: list[str]) -> int:
    if arguments == ["--windows"]:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if all(map(run, windows_commands(tracked_files(), Path(scratch)))) else 1
    wanted = [Path(argument).resolve() for argument in arguments] or [ROOT]
    files = [path for path in tracked_files() if any((ROOT / path).is_relative_to(place) for place in wanted)]
    if not files:
        sys.exit("lint: no file of the repository was named")
    cpp = [path for path in files if path.suffix in (".cpp", ".hpp") and path.parts[0] != "experiments"]
    # CUDA fixtures are left as they are: known answers depend on their line numbers.
    ours = [path for path in files if path.parts[0] in ("experiments", "rust", "src") and path not in cpp]
    cuda = [path for path in ours if path.suffix in (".cu", ".cuh", ".cpp")]
    cuda += [path for path in files if path.name in ("stand_in_driver.cc", "bare.c")]
    with tempfile.TemporaryDirectory() as scratch:
        commands = tidy_commands(cpp, Path(scratch))
        if cpp or cuda:
            commands.append([llvm_tool("clang-format"), "--dry-run", "--Werror", *map(str, cpp + cuda)])
        commands += python_commands([path for path in files if path.suffix in (".py", ".pyi")])
        commands += rust_commands(files)
        commands += web_commands(files)
        commands.append([sys.executable, "tools/check_layers.py"])
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            passed = all([*pool.map(run, commands), *map(has_no_typedef, cpp)])
    print(f"lint: {'passed' if passed else 'FAILED'}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
