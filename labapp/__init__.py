"""Run and analyse psychophysiology studies."""

from importlib import import_module

# Loaded on first use, so that the command line starts without NumPy.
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
