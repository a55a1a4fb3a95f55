"""The public Python names, from their signatures and NumPy-style docstrings."""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import labapp
from reference_pages.markdown_blocks import escaped

_LISTS = ("Parameters", "Returns", "Yields", "Raises", "Attributes", "See Also")


def python_page() -> Iterator[str]:
    yield "# Python names"
    yield (
        "These names are public, and keep working between versions. The examples run in a study "
        "after `labapp simulate S01`. [Python](../python.md) shows them together."
    )
    for name in sorted(labapp.__all__, key=str.lower):
        public = getattr(labapp, name)
        yield f"## {name}"
        yield from _described(f"labapp.{name}", public)
        for method_name, method in vars(public).items() if inspect.isclass(public) else ():
            is_ours = inspect.isfunction(method) and method.__module__ == public.__module__
            if is_ours and method.__doc__ and not method_name.startswith("_"):
                yield f"### {name}.{method_name}"
                yield from _described(method_name, method)


def _described(name: str, public: Callable[..., Any]) -> Iterator[str]:
    if not (inspect.isclass(public) and issubclass(public, Exception)):
        parameters = inspect.signature(public).parameters.values()
        listed = ", ".join(_with_default(p) for p in parameters if p.name != "self")
        yield f"```python\n{name}({listed})\n```"
    summary, *sections = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(public) or "")
    yield escaped(summary.strip())
    for heading, body in zip(sections[::2], map(str.strip, sections[1::2]), strict=True):
        yield f"**{heading}**"
        if heading in _LISTS:
            yield "\n".join(map(_list_item, re.split(r"\n+(?=\S)", body)))
        else:
            for paragraph in body.split("\n\n"):
                is_code = paragraph.startswith(">>>")
                yield f"```pycon\n{paragraph}\n```" if is_code else escaped(paragraph)


def _with_default(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return str(parameter.replace(annotation=parameter.empty))
    return f"{parameter.name}={getattr(parameter.default, '__name__', repr(parameter.default))}"


def _list_item(entry: str) -> str:
    """Turn `name : type` and the indented lines under it into one item."""
    first_line, _, meaning = entry.partition("\n")
    name, _, kind = first_line.partition(" : ")
    head = f"`{name}` ({escaped(kind)})" if kind else f"`{name}`"
    return f"- {head}: {escaped(' '.join(meaning.split()))}" if meaning else f"- {head}"
