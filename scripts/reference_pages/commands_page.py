"""Every command with its arguments and options, from the command line's own help."""

import inspect
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from labapp.cli import app
from reference_pages.markdown_blocks import code, escaped, table


def commands_page() -> Iterator[str]:
    commands = dict(_commands_from("labapp", get_command(app)))
    yield "# Commands"
    yield (
        "`labapp COMMAND --help` prints the same. In a checkout, write `python scripts/launch.py` "
        "in place of `labapp`. [The command line](../command-line.md) goes through a whole study."
    )
    yield table(
        ("Command", "What it does"),
        (
            (f"[{code(name)}](#{name.replace(' ', '-')})", _help_of(command).partition("\n\n")[0])
            for name, command in commands.items()
        ),
    )
    for name, command in commands.items():
        parameters = [parameter for parameter in command.params if not parameter.hidden]
        arguments = [_usage(parameter) for parameter in parameters if not _is_option(parameter)]
        yield f"## {name}"
        yield f"```\n{' '.join([name, *arguments, '[OPTIONS]'])}\n```"
        yield _help_of(command)
        yield table(
            ("Argument or option", "Meaning"),
            ((code(_as_typed(parameter)), _meaning(parameter)) for parameter in parameters),
        )


# Typer keeps the classes of its commands and parameters private, so they are typed as Any.
def _commands_from(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    """Yield a command and those under it, without groups that do nothing themselves."""
    below = getattr(command, "commands", {})
    if not below or command.invoke_without_command:
        yield name, command
    for word, inner in below.items():
        if not inner.hidden:
            yield from _commands_from(f"{name} {word}", inner)


def _help_of(command: Any) -> str:
    """Return the help text. A paragraph that is marked to keep its lines becomes a code block."""
    paragraphs = inspect.cleandoc(command.help or "").split("\n\n")
    return "\n\n".join(
        f"```{paragraph[1:]}\n```" if paragraph.startswith("\b") else escaped(paragraph)
        for paragraph in paragraphs
    )


def _is_option(parameter: Any) -> bool:
    return parameter.param_type_name == "option"


def _as_typed(parameter: Any) -> str:
    placeholder = parameter.metavar or parameter.name.upper()
    if not _is_option(parameter):
        return placeholder
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {placeholder}"


def _usage(argument: Any) -> str:
    words = _as_typed(argument).strip("[].") + ("..." if argument.nargs == -1 else "")
    return words if argument.required else f"[{words}]"


def _meaning(parameter: Any) -> str:
    meaning = escaped(parameter.help or "")
    if _is_option(parameter) and parameter.required:
        return f"{meaning} Required."
    is_plain = type(parameter.default) in (int, float, str) and parameter.default != ""
    if is_plain and parameter.show_default:
        return f"{meaning} Default: {code(parameter.default)}."
    return meaning
