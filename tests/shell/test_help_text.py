"""The generator of the man page and the completions, on the help of a stand-in program."""

import pytest

OVERVIEW = """SASSScope shows what the compiler made of GPU kernels.
Usage: sassscope COMMAND [OPTIONS] INPUT...
       sassscope INPUT...    (the same as run)

Commands:
  run       Build, verify and time

Examples:
  sassscope run --help
"""
END = """
After the options:
  [-- ARGUMENT...]          For its program

Examples:
  sassscope run softmax -- 'a\\b'
"""
# As CLI11 2.1 lays it out.
OLD = """Build, verify and time
Usage: sassscope run [OPTIONS] RECORDING...

Positionals:
  RECORDING ...             Ours, Nsight Compute's, rocprof's or Instruments', a CSV of your own, or - for input

Options:
  -h,--help                 Show this help
  --all                     A page for every kernel
  -t,--time-limit SECONDS   .5 ends the program after half a second, if it has not ended by then with --all
  --format WORD             The output's format: text, json, csv, markdown, html, junit, sarif, github
"""
# As CLI11 2.7 does.
NEW = """Build, verify and time


sassscope run [OPTIONS] RECORDING...


POSITIONALS:
  RECORDING ...             Ours, Nsight Compute's, rocprof's or Instruments', a CSV of your
                            own, or - for input

OPTIONS:
  -h,    --help             Show this help
         --all              A page for every kernel
  -t,    --time-limit SECONDS\x20
                            .5 ends the program after half a second, if it has not ended by then with
                            --all
         --format WORD      The output's format: text, json, csv, markdown, html, junit,
                            sarif, github
"""


@pytest.fixture
def generate_from(generate, tmp_path):
    def run(text, name="out"):
        for file, content in {"--version": "sassscope 1.2.3\n", "--help": OVERVIEW, "run": text}.items():
            (tmp_path / file).write_text(content)
        program = tmp_path / "program"
        program.write_text(f'#!/bin/sh\nexec cat "{tmp_path}/$1"\n')
        program.chmod(0o755)
        return generate(program, tmp_path / name)

    return run


def test_old_and_new_layouts_give_the_same_files(generate_from, tmp_path):
    files = {}
    for name, text in {"old": OLD, "new": NEW}.items():
        assert generate_from(text + END, name).stderr == ""
        files[name] = {path.name: path.read_text() for path in (tmp_path / name).iterdir()}
    assert files["old"] == files["new"]
    assert files["new"].keys() == {"sassscope.1", "sassscope.bash", "_sassscope", "sassscope.ps1"}
    assert "'text json csv markdown html junit sarif github'" in files["new"]["sassscope.bash"]
    assert "\n\\&.5 ends" in files["new"]["sassscope.1"]
    assert r"softmax \-\- \(aqa\eb\(aq" in files["new"]["sassscope.1"]


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("--all      ", "--all{true}", "this line is not understood: '--all{true}"),
        ("Positionals:", "Subcommands:", "this heading is not understood: 'subcommands'"),
        ("format: text", "format, such as text", "the description of --format does not end with its choices"),
        ("A page for every kernel", "", "--all has no description"),
        ("\nOptions:", "\nMind this.\nOptions:", "a summary and a usage line were expected"),
    ],
)
def test_help_that_is_not_understood_stops_it(generate_from, tmp_path, right, wrong, complaint):
    done = generate_from(OLD.replace(right, wrong) + END)
    assert done.returncode == 1
    assert f"program run --help: {complaint}" in done.stderr
    assert not (tmp_path / "out").exists()
