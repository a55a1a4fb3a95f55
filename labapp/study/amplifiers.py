"""BIOPAC's amplifiers, and how the values that a device delivers become stored units."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from labapp.formats.recording import RecordedChannel
from labapp.formats.units import in_stored_unit
from labapp.roles import ARBITRARY_UNIT, STORED_UNITS, TITLES
from labapp.study.toml_model import KeyMistake


@dataclass(frozen=True)
class AmplifierScaling:
    """Stored value = value as delivered × `factor` + `offset`, in `unit`."""

    factor: float
    unit: str
    offset: float = 0.0


Quantity = Literal["voltage", "conductance", "temperature", "movement"]


@dataclass(frozen=True)
class Amplifier:
    measures: tuple[Quantity, ...]
    gains: tuple[float, ...] = ()  # the positions of the switch on its front, if it has one


_WITHOUT_A_SWITCH: dict[tuple[Quantity, ...], str] = {
    ("voltage",): "ECG100D EMG100D fEMG100D EEG100D BN-ECG2 BN-EMG2 BN-EEG2 BN-EOG2",
    ("conductance",): "EDA100D",
    ("temperature",): "SKT100D BN-SKT2",
    ("movement",): "RSP100D PPG100D BN-RESP2",
    ("voltage", "movement"): "BN-RSPEC",
    ("conductance", "movement"): "BN-PPGED",
}
AMPLIFIERS = {
    "ECG100C": Amplifier(("voltage",), (500, 1000, 2000, 5000)),
    "EMG100C": Amplifier(("voltage",), (500, 1000, 2000, 5000)),
    "EEG100C": Amplifier(("voltage",), (5000, 10000, 20000, 50000)),
    "EDA100C": Amplifier(("conductance",), (2, 5, 10, 20)),
    "GSR100C": Amplifier(("conductance",), (2, 5, 10, 20)),
    "SKT100C": Amplifier(("temperature",), (0.5, 1, 2, 5)),
    "RSP100C": Amplifier(("movement",), (10, 20, 50, 100)),
    "PPG100C": Amplifier(("movement",), (10, 20, 50, 100)),
    **{
        model: Amplifier(measures)
        for measures, models in _WITHOUT_A_SWITCH.items()
        for model in models.split()
    },
}
MEASURED_IN = {"mV": "voltage", "µV": "voltage", "µS": "conductance", "°C": "temperature"}


def _amplifier_named(name: str) -> Amplifier | None:
    """Find a known model in a name such as "BioNomadix BN-EMG2-R" or "EMG100C-MRI"."""

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text)).upper()

    return next((AMPLIFIERS[model] for model in AMPLIFIERS if plain(model) in plain(name)), None)


def check_amplifier(name: str, gain: float | None, role: str) -> None:
    """Refuse a role or gain that a known amplifier cannot have. Unknown models are accepted."""
    amplifier = _amplifier_named(name)
    if amplifier is None:
        return
    if role in STORED_UNITS and MEASURED_IN[STORED_UNITS[role]] not in amplifier.measures:
        measures = " and ".join(amplifier.measures)
        raise KeyMistake(
            "amplifier", f"the {name} measures {measures}, so it cannot record {TITLES[role]}"
        )
    if gain is not None and amplifier.gains and gain not in amplifier.gains:
        choices = ", ".join(f"{position:g}" for position in amplifier.gains)
        raise KeyMistake("gain", f"the {name} has no gain of {gain:g}; its switch offers {choices}")


def scaling_to_stored(
    role: str, unit: str, gain: float | None, amplifier: str
) -> AmplifierScaling | None:
    """Return the scaling from `unit` to the role's stored unit, or None if there is none.

    A gain applies only to volts. Volts are stored in arbitrary units where their scale is not
    documented: for a temperature, and for an amplifier with no switch unless its gain is given.
    """
    stored_unit = STORED_UNITS.get(role)
    if stored_unit is None or unit == ARBITRARY_UNIT:
        return AmplifierScaling(1.0, "V" if is_volts(unit) else unit or ARBITRARY_UNIT)
    if not is_volts(unit):
        return _rescaling(role, unit)
    known = _amplifier_named(amplifier)
    if stored_unit == "°C" or (gain is None and known is not None and not known.gains):
        return AmplifierScaling(1.0, ARBITRARY_UNIT)
    if gain is None:
        return _rescaling(role, unit)  # An LSL stream's volts are already those at the skin.
    factors = {"mV": 1e3 / gain, "µV": 1e6 / gain, "µS": gain}
    return AmplifierScaling(factors[stored_unit], stored_unit)


def is_volts(unit: str) -> bool:
    return _rescaling("ecg", unit) == AmplifierScaling(1000.0, "mV")


def _rescaling(role: str, unit: str) -> AmplifierScaling | None:
    """Return the scaling that an import would apply to `unit`, if it is linear."""
    probe = RecordedChannel("", unit, 1.0, np.ones(1))
    stored = in_stored_unit(probe, role)
    is_linear = stored.raw is probe.raw  # From ohms to siemens is not linear.
    if is_linear and stored.unit == STORED_UNITS[role]:
        return AmplifierScaling(stored.scale, stored.unit, stored.offset)
    return None
