"""Run and analyse psychophysiology studies.

Sessions are run from the console or the command line. These ten names read and analyse them, and
need no display. They keep working between versions; everything else in the package may change.

From a study's folder to its report in one call:

- `analyze` measures every session, tests whether the conditions differ, and writes the report.

The same way, a step at a time:

- `load_session` opens a session's signals, trials and events.
- `extract_features` measures a session, and returns a table with a row for each trial.
- `evaluate` says how well such a table tells valence and arousal apart, beside chance.
- `ForwardPredictor` learns from earlier days, and predicts one trial at a time.

The building blocks, for arrays and tables of your own:

- `find_r_peaks` finds the heartbeats in an ECG.
- `aubt_features` computes the Augsburg Biosignal Toolbox's features of one window.
- `chi_square_scores` ranks features as WEKA does.
- `WinnowEnsemble` is the picture study's classifier, as a scikit-learn estimator.

`LabappError` is raised for any problem that you can fix, and its message says how.

Examples
--------
In a study's folder, after `labapp simulate S01`:

>>> import labapp
>>> session = labapp.load_session("sessions/S01/iaps-01")
>>> ecg = session.signals["ecg"]
>>> beats_s = labapp.find_r_peaks(ecg.samples, ecg.rate) / ecg.rate
>>> table = labapp.extract_features(session)
>>> len(session.trials), len(table)
(80, 80)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labapp.analysis.chi_square import chi_square_scores as chi_square_scores
    from labapp.analysis.evaluate import evaluate as evaluate
    from labapp.analysis.pictures.forward import ForwardPredictor as ForwardPredictor
    from labapp.analysis.pictures.winnow import WinnowEnsemble as WinnowEnsemble
    from labapp.errors import LabappError as LabappError
    from labapp.features.aubt.toolbox import aubt_features as aubt_features
    from labapp.features.table import extract_features as extract_features
    from labapp.signals.beats import find_r_peaks as find_r_peaks
    from labapp.store.session import load_session as load_session
    from labapp.workflows.analyze import analyze as analyze

# Each name is imported on first use, so that the command line starts without NumPy.
_MODULE_OF = {
    "LabappError": "errors",
    "WinnowEnsemble": "analysis.pictures.winnow",
    "analyze": "workflows.analyze",
    "aubt_features": "features.aubt.toolbox",
    "chi_square_scores": "analysis.chi_square",
    "evaluate": "analysis.evaluate",
    "extract_features": "features.table",
    "find_r_peaks": "signals.beats",
    "ForwardPredictor": "analysis.pictures.forward",
    "load_session": "store.session",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'labapp' has no attribute {name!r}")
    return getattr(import_module(f"labapp.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
