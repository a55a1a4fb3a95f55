"""Loading pylsl. Only this module imports it, so it is always kept off the network first."""

import configparser
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from labapp.errors import LabappError
from labapp.link.runtimes import missing_runtime_advice

# With no settings, or with one line that it cannot read, liblsl multicasts across the whole site.
_CONFIG = """
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
[ports]
IPv6 = disable
MulticastPort = {lab.search_port}
BasePort = {lab.first_port}
PortRange = {lab.port_count}
[lab]
SessionID = {lab.session_id}
KnownPeers = {{{peers}}}
[log]
level = -3
"""
_peers = {"127.0.0.1"}


@dataclass(frozen=True)
class LabSettings:
    """What a lab's lsl_api.cfg says about finding streams. The defaults are liblsl's."""

    file: Path | None = None
    session_id: str = "default"
    peers: tuple[str, ...] = ()
    search_port: int = 16571
    first_port: int = 16572
    port_count: int = 32

    @property
    def ports(self) -> str:
        """The ports that a firewall must let through, as text for a message."""
        return f"{self.search_port} and {self.first_port} to {self.first_port + self.port_count}"


@cache
def load_lsl() -> ModuleType:
    """Return the pylsl module, set to look for streams on this computer only."""
    try:
        import pylsl

        _configure(pylsl, LabSettings())
    except (ImportError, RuntimeError) as error:
        reinstall = (
            "Run labapp's installer again or, if you did not use that, run: "
            "python -m pip install --force-reinstall --no-deps pylsl"
        )
        raise LabappError(
            "Recording needs the LSL library (liblsl 1.17.7 or later), which could not be loaded. "
            f"{missing_runtime_advice(2015) or reinstall}"
        ) from error
    return pylsl


def join_lab_network(hosts: Iterable[str] = ()) -> None:
    """Apply the lab's LSL settings, and add `hosts` to the computers that are asked for streams.

    Call this before the first search or outlet, because liblsl reads its settings only once.
    """
    lab = lab_settings()
    _peers.update(hosts, lab.peers)
    _configure(load_lsl(), lab)


def lab_settings() -> LabSettings:
    """Read the lsl_api.cfg that liblsl would find, which the lab's other programs use too."""
    home = os.environ.get("HOME") or Path.home()  # liblsl takes HOME on Windows too.
    places = [os.environ.get("LSLAPICFG", ""), "lsl_api.cfg"]
    places += [f"{home}/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg"]
    file = next((Path(place).absolute() for place in places if Path(place).is_file()), None)
    if file is None:
        return LabSettings()
    parser, defaults = configparser.ConfigParser(interpolation=None), LabSettings()
    try:
        parser.read_file(map(str.strip, file.read_text("utf-8-sig", "replace").splitlines()), "it")
        peers = parser.get("lab", "KnownPeers", fallback="").strip("{}")
        lab = LabSettings(
            file,
            parser.get("lab", "SessionID", fallback="") or defaults.session_id,
            tuple(peers.replace(",", " ").split()),
            parser.getint("ports", "MulticastPort", fallback=defaults.search_port),
            parser.getint("ports", "BasePort", fallback=defaults.first_port),
            parser.getint("ports", "PortRange", fallback=defaults.port_count),
        )
        if not all(0 < n < 2**16 for n in (lab.search_port, lab.first_port, lab.port_count)):
            raise ValueError("ports are numbers from 1 to 65535")
    except (configparser.Error, ValueError) as error:
        problem = " ".join(str(error).split())
        raise LabappError(f"Correct LSL's settings in {file}: {problem}.") from error
    return lab


def _configure(pylsl: ModuleType, lab: LabSettings) -> None:
    pylsl.set_config_content(_CONFIG.format(lab=lab, peers=", ".join(sorted(_peers))))
