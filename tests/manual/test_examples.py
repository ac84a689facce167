"""Runs the commands of README.md and docs/, and checks their options against the help.

`pytest tests/manual/test_examples.py --refresh` rewrites the quoted outputs and docs/commands.md from the program.
"""

import re

import pytest

from manual.command_reference import PAGE, read_program, refreshed
from manual.pages import PAGES, Example, buried_commands, examples, listed_files, mentions, working_folder
from manual.quotes import refreshed_quote, shows
from manual.workspace import furnish
from support.fixtures import LEAN_HEADERS, ROOT

# Each table is by a pattern for the start of an example's arguments.
NOT_RUN = {
    r".* --watch": "it runs until it is interrupted; tests/cli/test_revisions.py covers it",
    r".* --run ": "it runs a Triton project; tests/cli/test_triton_scripts.py covers it",
    r"calibrate ": "it needs an NVIDIA GPU; tests/profile/test_calibrate.py covers the command",
    r"profile .*-- \S": "it needs an NVIDIA GPU or a Mac; tests/profile and tests/gpu cover the command",
    r"counters gemm\.trace ": "only xctrace, on a Mac, opens a .trace",
}
# Each compiles for seconds, so it takes --long. Without a GPU, `run` does its static half.
LONG = (
    r"run ",
    r"compare specimens/",
    r"compare experiments/.*gfx",
    r"dump experiments/",
)
# These sources need none of the CUDA headers that take most of a compile.
LEAN = (r"(?!bindgen|.*experiments/).*\b(kernels|gemm|naive|coalesced|tiled|blocked|launches)\.cu",)
# All others end with 0.
STATUS_1 = {
    r"diff ": "the two sides differ",
    r"runs-on .*--driver 5[0-7]": "the stand-ins come from CUDA 13, which needs driver 580",
    r"runs-on torch\.whl --gpu MI300X": "the stand-in has only NVIDIA's code",
    r"runs-on .*--gpu T4": "it shows a GPU that the build has no code for",
    r"check .*-maxrregcount": "it shows the gate failing",
}


def among(patterns, example):
    return any(re.match(pattern, example.text) for pattern in patterns)


def everywhere(extract):
    return [(page.name, example) for page in PAGES for example in extract(page.read_text("utf-8"))]


def run_example(sassscope, example, folder):
    """Returns what it printed."""
    arguments = example.arguments
    environment = {"CUDA_VISIBLE_DEVICES": "-1"} | example.variables
    if among(LEAN, example):
        environment["NVCC_PREPEND_FLAGS"] = LEAN_HEADERS
    target = folder / arguments[arguments.index("-o") + 1] if "-o" in arguments else None
    earlier = target.stat().st_ino if target and target.is_file() else None
    done = sassscope(*arguments, status=int(among(STATUS_1, example)), env=environment, cwd=folder)
    if target is None:
        assert done.stdout.strip()
    elif target.is_dir():
        assert any(path.stat().st_size for path in target.iterdir())
    else:
        assert target.stat().st_size > 0 and target.stat().st_ino != earlier
    return done.stdout


def test_the_examples_run(sassscope, tmp_path, subtests, request):
    """One test and one folder for all pages, since the compile cache is by working folder."""
    skipped = [*NOT_RUN, *(() if request.config.getoption("--long") else LONG)]
    refresh = request.config.getoption("--refresh")
    for page in PAGES:
        text = page.read_text("utf-8")
        chosen = [example for example in examples(text) if not among(skipped, example)]
        if not any(example.shown or not refresh for example in chosen):
            continue
        furnish(tmp_path / "work", listed_files(text))
        fresh_quotes = []
        for example in chosen:
            with subtests.test(f"{page.relative_to(ROOT)}: {example.line}"):
                printed = run_example(sassscope, example, tmp_path / "work" / working_folder(text))
                if example.shown.strip() and refresh:
                    fresh_quotes.append((example, refreshed_quote(example.shown, printed)))
                elif example.shown.strip():
                    assert shows(example.shown, printed), f"--refresh updates the page, if this is right:\n{printed}"
        for example, quote in reversed(fresh_quotes):
            text = text[: example.shown_at] + quote + text[example.shown_at + len(example.shown) :]
            page.write_text(text, "utf-8")


@pytest.fixture(scope="module")
def interface(sassscope):
    return read_program(sassscope.path)


def unknown_words(example, interface):
    """The options that its command lacks, and the values that are none of an option's choices."""
    words = example.arguments
    words = words[: words.index("--")] if "--" in words else words
    if not words or words[0] in ("--version", "help"):
        return []
    command = next((each for each in interface.commands if each.name == words[0]), None)
    if command is None and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        return words[:1]
    options = {name: option for option in (command or interface.default_command).options for name in option.names}
    unknown = []
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if name in options and options[name].placeholder:
            value = value if equals else next(remaining, "")
            if options[name].choices and value not in options[name].choices:
                unknown.append(value)
        elif name not in options and re.match(r"-.", name):
            unknown.append(name)
    return unknown


def test_every_command_on_a_page_has_only_options_that_exist(interface):
    commands = everywhere(examples) + everywhere(mentions)
    assert [(page, example.line) for page, example in commands if unknown_words(example, interface)] == []


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("sassscope profile --count -o a -- app --its-own", ["--count"]),
        ("sassscope list a --format xml --flags=-G | head -n 3  # --comment", ["xml"]),
        ("NO_COLOR=1 sassscope lst a", ["lst"]),
    ],
)
def test_a_wrong_option_is_noticed(interface, line, unknown):
    assert unknown_words(Example(line), interface) == unknown


def test_no_example_escapes_being_run(interface):
    names = [command.name for command in interface.commands]
    assert buried_commands("```sh\nmake && sassscope list a\nsassscope list a\n```", names) == [
        "make && sassscope list a"
    ]
    assert everywhere(lambda text: buried_commands(text, names)) == [], "give each command a line of its own"


def test_every_command_has_an_example_and_every_exception_is_needed(interface):
    found = [example for _, example in everywhere(examples)]
    assert {command.name for command in interface.commands} <= {example.text.split(" ")[0] for example in found}
    assert [each for each in (*NOT_RUN, *LONG, *STATUS_1) if not any(among([each], one) for one in found)] == []


def test_the_command_reference_is_current(interface, request):
    current = refreshed(PAGE.read_text("utf-8"), interface)
    if request.config.getoption("--refresh"):
        PAGE.write_text(current, "utf-8")
    assert PAGE.read_text("utf-8") == current, "--refresh updates it"


def test_the_command_reference_has_every_variable_that_the_program_reads():
    sources = "".join(path.read_text("utf-8") for top in ("src", "cli") for path in (ROOT / top).rglob("*.cpp"))
    read = set(re.findall(r'(?:environment_variable|program_from_variable)\("([A-Z_]+)"', sources)) - {"PATH"}
    assert "SASSSCOPE_CACHE" in read
    assert [name for name in sorted(read) if f"`{name}" not in PAGE.read_text("utf-8")] == []
