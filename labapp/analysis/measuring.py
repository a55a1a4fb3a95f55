"""Measuring many sessions on every core, for a report or a feature table."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from labapp.analysis.parallel import run_in_processes, run_jobs
from labapp.features.session_measures import Measures
from labapp.features.table import is_surveyed, session_measures
from labapp.progress import Progress
from labapp.store.record import read_record

_WORTH_PROCESSES = 12  # sessions whose raw signals must be read
_STEP = "Measuring sessions"


def measure_in_parallel(
    folders: Sequence[Path], progress: Progress, keep_flagged: bool = False
) -> list[Measures]:
    """Return each session's measures, in the order of `folders`."""
    jobs = [partial(session_measures, folder, keep_flagged) for folder in folders]
    unread = [folder for folder in folders if not is_surveyed(folder)]
    if not unread or any("eeg" in read_record(folder).timing.signals for folder in folders):
        return run_jobs(jobs, _STEP, progress, threads=1)  # An hour of EEG can take a gigabyte.
    run = run_jobs if len(unread) < _WORTH_PROCESSES else run_in_processes
    return run(jobs, _STEP, progress)
