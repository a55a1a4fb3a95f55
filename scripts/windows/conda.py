"""Python for Windows and Microsoft's redistributable runtimes, from conda-forge."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import rattler

PYTHON = (
    "python=3.11.16",
    "bzip2=1.0.8",
    "libexpat=2.8.1",
    "libffi=3.7.0",
    "liblzma=5.8.3",
    "libsqlite=3.53.4",
    "libzlib=1.3.2",
    "openssl=3.6.4",
    "vc14_runtime=14.51.36247",
    "vcomp14=14.51.36247",
)
MISSING_FROM_WINE = ("icu=78.3", "ucrt=10.0.26100.0")


def fetch(specs: Sequence[str], folder: Path, cache: Path) -> list[Path]:
    """Install these packages, without their dependencies. Return their folders in `cache`."""
    return asyncio.run(_fetch(specs, folder, cache))


async def _fetch(specs: Sequence[str], folder: Path, cache: Path) -> list[Path]:
    windows_10 = rattler.GenericVirtualPackage(
        rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
    )
    solved = await rattler.solve(
        ["conda-forge"], specs, platforms=["win-64", "noarch"], virtual_packages=[windows_10]
    )
    names = {spec.partition("=")[0] for spec in specs}
    records = [record for record in solved if record.name.normalized in names]
    platform = rattler.Subdir("win-64")
    await rattler.install(records, folder, cache, platform=platform, show_progress=False)
    return [cache / f"{each.name.normalized}-{each.version}-{each.build}" for each in records]
