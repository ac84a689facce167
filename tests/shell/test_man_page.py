"""The man page, as man shows it, against the program's help and its sources."""

import os
import re
import subprocess

from support.fixtures import ROOT


def test_man_shows_every_command_option_and_example_without_a_warning(installed, generated, sassscope):
    command = [installed("man"), "--warnings=w", "--local-file", generated / "sassscope.1"]
    environment = os.environ | {"MANWIDTH": "80", "LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    assert max(map(len, done.stdout.splitlines())) <= 80
    sections = dict(re.findall(r"^   sassscope (\S+)(.*?)(?=^ {0,3}\S)", done.stdout, re.MULTILINE | re.DOTALL))
    assert list(sections) == re.findall(r"^  ([a-z-]+)  ", sassscope("--help").stdout, re.MULTILINE)
    for name, section in sections.items():
        shown = "".join(section.split())
        for line in sassscope(name, "--help").stdout.splitlines():
            if line.startswith(" ") and "Show this help" not in line:
                assert "".join(line.replace(" ... ", "", 1).split()) in shown


def test_it_names_every_variable_of_ours_that_the_program_reads(generated):
    sources = "".join(path.read_text() for folder in ("src", "cli") for path in (ROOT / folder).rglob("*.cpp"))
    read = set(re.findall(r'(?:environment|program_from)_variable\("(SASSSCOPE_\w+)"', sources))
    read |= {f"SASSSCOPE_{tool.upper()}" for tool in re.findall(r'_cuda_tools?\("(\w+)"', sources)}
    assert set(re.findall(r"SASSSCOPE_\w+", (generated / "sassscope.1").read_text())) == read
