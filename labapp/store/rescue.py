"""Where a run saves its session when the study's folder is no longer there."""

import os
from pathlib import Path

from labapp.study.folder import Study

_ID_DIGITS = 12


def rescue_study(study_id: str) -> Study:
    """Return the spare study in the user's home folder, from which a restore can fetch sessions."""
    parent = Path(os.environ.get("LABAPP_RESCUE") or Path.home() / "labapp-rescued")
    return Study(parent / (study_id[:_ID_DIGITS] or "study"))
