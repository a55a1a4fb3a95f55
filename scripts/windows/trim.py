"""Leaving out of the Windows runtime what labapp cannot reach.

Nothing here lists what to keep. That follows from pyproject.toml and from labapp's imports, so a
new dependency, or a new part of an old one, is kept without a change here.
"""

import ast
import re
import shutil
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

import pefile
from launch import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_FOR_DEVELOPERS = ("test", "tests", "demos", "examples")
_FOR_COMPILERS = (".pdb", ".lib", ".a", ".chm")
_MICROSOFT_RUNTIME = re.compile(r"(msvcp|msvcr|vcruntime|vcomp|concrt)\d")
_WINDOWS = {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "extra": ""}


def imports_of_labapp() -> list[str]:
    """Return every import of another package in labapp's source, even inside functions."""
    found = set()
    for file in (ROOT / "labapp").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {f"import {alias.name}" for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module != "__future__":
                found |= {f"from {node.module} import {alias.name}" for alias in node.names}
    return sorted(line for line in found if not line.split()[1].startswith("labapp"))


def packages_in(site: Path) -> dict[str, Distribution]:
    return {canonicalize_name(each.name): each for each in distributions(path=[str(site)])}


def files_of(package: Distribution) -> set[Path]:
    return {Path(str(package.locate_file(file))) for file in package.files or ()}


def with_requirements(
    names: Iterable[str], site: Path, extra: str = "", but_not_those_of: str = ""
) -> set[str]:
    """Return these packages and all that they require on Windows, with labapp's `extra`."""
    packages, waiting, found = packages_in(site), list(names), set()
    while waiting:
        name = canonicalize_name(waiting.pop())
        if name not in found and name != but_not_those_of:
            markers = _WINDOWS | {"extra": extra if name == "labapp" else ""}
            for needed in map(Requirement, packages[name].requires or ()):
                if needed.marker is None or needed.marker.evaluate(markers):
                    waiting.append(needed.name)
        found.add(name)
        if not extra:  # bioread lists pytest among its requirements, and does not use it.
            waiting = [each for each in waiting if each != "pytest"]
    return set(found)


def needed_packages(site: Path, loaded: set[Path]) -> set[str]:
    """Return the packages that labapp declares or loads, with all that they require.

    PsychoPy's requirements are not followed, because most serve its editor and other unused parts.
    """
    in_use = [name for name, package in packages_in(site).items() if files_of(package) & loaded]
    return with_requirements(["labapp", *in_use], site, but_not_those_of="psychopy")


def trim_inside_packages(runtime: Path, loaded: set[Path]) -> None:
    """Remove tests, examples, files for compilers and the parts of Qt that are not loaded."""
    library_names = {file.name.lower() for file in runtime.rglob("*.dll")}
    in_use = {folder for file in loaded for folder in file.parents}
    for path in sorted(runtime.rglob("*"), reverse=True):
        if path.is_dir() and path.name in _FOR_DEVELOPERS and path not in in_use:
            shutil.rmtree(path)
        elif path.is_file() and path.suffix in _FOR_COMPILERS:
            path.unlink()
    _trim_qt(runtime / "Lib/site-packages/PyQt6", loaded)
    _check_libraries(runtime, library_names)


def _trim_qt(qt: Path, loaded: set[Path]) -> None:
    """Keep the loaded modules, the libraries that they link to, and the plug-ins for those."""
    libraries = {file.name.lower(): file for file in (qt / "Qt6/bin").glob("*.dll")}
    kept = set(qt.glob("*.pyd")) & loaded
    while linked := {libraries[name] for name in _links(kept) & libraries.keys()} - kept:
        kept |= linked
    left_out = {name for name, file in libraries.items() if file not in kept and name[:3] == "qt6"}
    kept |= {file for file in qt.glob("Qt6/plugins/*/*.dll") if not _links([file]) & left_out}
    kept |= {libraries[name] for name in _links(kept) & libraries.keys()}
    for file in {*qt.rglob("*.pyd"), *qt.rglob("*.dll")} - kept:
        file.unlink()
    for folder in ("bindings", "Qt6/qml", "Qt6/qsci", "Qt6/translations"):
        shutil.rmtree(qt / folder, ignore_errors=True)


def _check_libraries(runtime: Path, names_before: set[str]) -> None:
    """Fail if a needed DLL is missing. A trial run would find Wine's or the developer's copy."""
    binaries = [file for file in runtime.rglob("*") if file.suffix in (".dll", ".pyd")]
    present = {file.name.lower() for file in binaries}
    for file in binaries:
        for name in _links([file]) - present:
            if name in names_before or _MICROSOFT_RUNTIME.match(name):
                raise SystemExit(f"{file} needs {name}, which the installer would lack.")


def _links(files: Iterable[Path]) -> set[str]:
    return {name for file in files for name in _linked_names(file)}


def _linked_names(file: Path) -> Iterator[str]:
    with pefile.PE(file, fast_load=True) as binary:
        table = pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]
        binary.parse_data_directories([table], import_dllnames_only=True)
        for entry in getattr(binary, "DIRECTORY_ENTRY_IMPORT", ()):
            yield entry.dll.decode().lower()
