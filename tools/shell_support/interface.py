"""The program's command line, as its help describes it."""

from dataclasses import dataclass, field
from enum import Enum


class Value(Enum):
    """What can be offered for an argument."""

    NONE = "none"  # A flag.
    TEXT = "text"
    CHOICE = "choice"
    FILE = "file"
    FOLDER = "folder"
    PROGRAM = "program"


@dataclass
class Argument:
    """An option, or without names a positional argument."""

    names: list[str]
    placeholder: str
    help: str
    value: Value
    choices: list[str] = field(default_factory=list)


@dataclass
class Command:
    name: str
    summary: str
    usage: str  # What follows the name.
    options: list[Argument]
    positional: Argument | None
    after_dashes: Argument | None
    examples: list[str]


@dataclass
class Interface:
    version: str
    summary: str
    notes: list[str]
    commands: list[Command]
    default_command: Command
    examples: list[str]
