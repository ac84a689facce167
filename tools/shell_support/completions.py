"""Writes the tables of the three shells' completions. The code that uses them is in templates/."""

import re
import shlex

from interface import Argument, Command, Interface, Value
from template import fill


def value_of(argument: Argument | None) -> Value:
    return argument.value if argument else Value.NONE


def bash_command(command: Command) -> str:
    names = " ".join(name for option in command.options for name in option.names)
    lines = [
        f"    {command.name})",
        f"      options='{names}'",
        f"      positional={value_of(command.positional).value} after_dashes={value_of(command.after_dashes).value}",
        "      case $previous in",
    ]
    for option in command.options:
        if option.value is not Value.NONE:
            choices = f" choices='{' '.join(option.choices)}'" if option.choices else ""
            lines.append(f"        {' | '.join(option.names)}) value={option.value.value}{choices} ;;")
    return "\n".join([*lines, "      esac", "      ;;"])


def bash_completion(interface: Interface) -> str:
    return fill(
        "sassscope.bash",
        names=" ".join(command.name for command in interface.commands),
        default_command=interface.default_command.name,
        commands="\n".join(map(bash_command, interface.commands)),
    )


def zsh_value(argument: Argument) -> str:
    actions = {Value.CHOICE: f"({' '.join(argument.choices)})", Value.FILE: "_files", Value.FOLDER: "_files -/"}
    return f":{argument.placeholder}:{actions.get(argument.value, ' ')}"


def zsh_command(command: Command) -> str:
    specifications = []
    for option in command.options:
        text = re.sub(r"[\\\[\]:]", r"\\\g<0>", option.help)
        for name in option.names:
            if option.value is Value.NONE:
                specifications.append(f"({' '.join(option.names)}){name}[{text}]")
            else:
                # Any option with a value may be repeated. The value may follow "=", or a short name directly.
                specifications.append(f"*{name}{'=' if name.startswith('--') else '+'}[{text}]{zsh_value(option)}")
    if command.positional:
        specifications.append("*" + zsh_value(command.positional))
    lines = [f"    {command.name})", f"      after_dashes={value_of(command.after_dashes).value}", "      arguments=("]
    return "\n".join([*lines, *(f"        {shlex.quote(text)}" for text in specifications), "      )", "      ;;"])


def zsh_completion(interface: Interface) -> str:
    return fill(
        "_sassscope",
        summaries="\n".join(f"    {shlex.quote(f'{c.name}:{c.summary}')}" for c in interface.commands),
        default_command=interface.default_command.name,
        commands="\n".join(map(zsh_command, interface.commands)),
    )


def powershell_quote(text: str) -> str:
    # PowerShell ends a string at a typographic quote too.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def powershell_command(command: Command) -> str:
    lines = [
        f"        '{command.name}' = @{{",
        f"            Help = {powershell_quote(command.summary)}",
        f"            Positional = '{value_of(command.positional).value}'",
        f"            AfterDashes = '{value_of(command.after_dashes).value}'",
        "            Options = @(",
    ]
    for option in command.options:
        choices = f"; Choices = {', '.join(map(powershell_quote, option.choices))}" if option.choices else ""
        fields = f"Value = '{option.value.value}'; Help = {powershell_quote(option.help)}{choices}"
        lines += [f"                @{{ Name = '{name}'; {fields} }}" for name in option.names]
    return "\n".join([*lines, "            )", "        }"])


def powershell_completion(interface: Interface) -> str:
    return fill(
        "sassscope.ps1",
        default_command=interface.default_command.name,
        commands="\n".join(map(powershell_command, interface.commands)),
    )
