"""Writes the man page. See groff_man(7)."""

from interface import Argument, Command, Interface
from template import fill

# groff would otherwise print these as typographic characters, which no shell takes.
LITERALS = {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}


def escape(text: str) -> str:
    escaped = "".join(
        LITERALS.get(letter, letter if letter.isascii() else rf"\[u{ord(letter):04X}]") for letter in text
    )
    return rf"\&{escaped}" if escaped.startswith(".") else escaped


def item(argument: Argument) -> list[str]:
    names = ", ".join(rf"\fB{escape(name)}\fR" for name in argument.names)
    placeholder = rf"\fI{escape(argument.placeholder)}\fR" if argument.placeholder else ""
    return [".TP", f"{names} {placeholder}".strip(), escape(argument.help)]


def examples(lines: list[str]) -> list[str]:
    # Filled, with a hanging indent, so that a long one fits a narrow terminal.
    return [".PP", ".PD 0", *(part for line in lines for part in (".HP 4", escape(line))), ".PD"]


def section(command: Command) -> list[str]:
    lines = [f'.SS "sassscope {escape(command.name)} {escape(command.usage)}"', escape(command.summary) + "."]
    for argument in (command.positional, *command.options, command.after_dashes):
        if argument and "--help" not in argument.names:
            lines += item(argument)
    return lines + examples(command.examples)


def man_page(interface: Interface) -> str:
    overview = [line for c in interface.commands for line in (".TP 10", f".B {escape(c.name)}", escape(c.summary))]
    return fill(
        "sassscope.1",
        version=escape(interface.version),
        description="\n".join(map(escape, [interface.summary, *interface.notes])),
        default_command=escape(interface.default_command.name),
        overview="\n".join(overview),
        commands="\n".join(line for command in interface.commands for line in section(command)),
        examples="\n".join(examples(interface.examples)),
    )
