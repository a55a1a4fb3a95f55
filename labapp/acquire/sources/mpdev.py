"""BIOPAC's hardware API, mpdev.dll: its functions, their types and their return codes."""

import ctypes
import sys
from pathlib import Path

from labapp.controls import in_the_rig
from labapp.errors import LabappError
from labapp.link.runtimes import missing_runtime_advice

# BOOL and DWORD are four bytes wide; `c_bool` is one.
Switches = ctypes.c_int32 * 16
DWORD = ctypes.c_uint32
SUCCESS = 1
UNIT_AND_CABLE = {"MP150": (101, 11), "MP160": (103, 11), "MP36": (102, 10)}  # 11 UDP, 10 USB

_ARGUMENTS: dict[str, list[type]] = {
    "connectMPDev": [ctypes.c_int, ctypes.c_int, ctypes.c_char_p],
    "setAcqChannels": [Switches],
    "setDigitalAcqChannels": [Switches],
    "setSampleRate": [ctypes.c_double],
    "startMPAcqDaemon": [],
    "startAcquisition": [],
    "receiveMPData": [ctypes.POINTER(ctypes.c_double), DWORD, ctypes.POINTER(DWORD)],
    "getMPDaemonLastError": [],
    "stopAcquisition": [],
    "disconnectMPDev": [],
}

_RESTART = "Switch the unit off and on, wait for its lights to settle, and try again."
_REINSTALL = "Install BIOPAC's hardware API again."
_EXPLANATIONS = {  # by the return codes of mpdev.h; `check` fills in {rig}
    2: "BIOPAC's driver does not answer. Check the cable, or install the driver.",
    3: "Another program is using the unit. Close AcqKnowledge and any other run.",
    4: "The unit refused a setting. Check the model, rate and inputs {rig}.",
    5: "The unit is not connected. Check its power and cable, and the model {rig}.",
    6: f"The unit is idle when it should be sampling. {_RESTART}",
    7: f"The unit is gathering samples ahead of a start trigger. {_RESTART}",
    8: f"The unit is waiting for a start trigger. {_RESTART}",
    9: f"The unit is still sampling for an earlier recording. {_RESTART}",
    10: "No input is switched on. List at least one channel {rig}.",
    11: "The link to the unit failed. Check its power and cable.",
    12: "This kind of unit cannot do that. Check the model {rig}.",
    13: "The unit was not found on the network. Switch it on, check its Ethernet cable and the "
    "serial number {rig}, and let Python through the firewall.",
    14: "Samples were lost because the computer fell behind the unit. Close other programs, "
    "give the unit a network card of its own, or lower the rate {rig}.",
    15: "BIOPAC's library ran out of memory. Close other programs.",
    16: "The network connection failed. Check the cable and the firewall.",
    17: f"The unit sent fewer samples than it should. Check its cable. {_RESTART}",
    18: f"A channel preset could not be applied. {_REINSTALL}",
    19: f"The file of channel presets could not be read. {_REINSTALL}",
}
_PARSER = "xerces-c_3_1.dll"
_NOT_A_64_BIT_LIBRARY = 193  # Windows' error number


def load_library(path: Path) -> ctypes.CDLL:
    loader = getattr(ctypes, "WinDLL", ctypes.CDLL)
    try:
        # Given a full path, Windows also looks beside it for the libraries that it needs.
        library = loader(str(path.resolve() if path.exists() else path))
        for name, arguments in _ARGUMENTS.items():
            function = getattr(library, name)
            function.argtypes, function.restype = arguments, ctypes.c_int
    except (OSError, AttributeError) as error:
        raise LabappError(
            f"BIOPAC's hardware API could not be loaded from {path}. {_advice(path, error)}"
        ) from error
    return library


def _advice(path: Path, error: Exception) -> str:
    """Say why the library did not load. Windows says only "not found", whichever file it lacks."""
    name_it = f"Give the full path of the 64-bit mpdev.dll {in_the_rig()}."
    if sys.platform != "win32":
        return f"It runs on Windows only. {name_it}"
    if not path.is_file():
        return f"There is no such file. {name_it}"
    if getattr(error, "winerror", None) == _NOT_A_64_BIT_LIBRARY:
        return f"It, or the {_PARSER} beside it, is not a 64-bit library. {name_it}"
    if isinstance(error, AttributeError):
        return f"That is another library. {name_it}"
    if not path.with_name(_PARSER).is_file():
        return f"It needs BIOPAC's 64-bit {_PARSER} in the same folder. Copy that there."
    return missing_runtime_advice(2010) or f"A library that it needs is missing. {_REINSTALL}"


def check(code: int, model: str) -> None:
    """Raise LabappError with advice, unless the library's return code means success."""
    if code != SUCCESS:
        unknown = f"BIOPAC's library gave an answer that labapp does not know ({code}). {_RESTART}"
        raise LabappError(f"{model}: {_EXPLANATIONS.get(code, unknown).format(rig=in_the_rig())}")
