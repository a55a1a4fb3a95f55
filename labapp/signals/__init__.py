"""Detectors and quality checks that work on plain arrays, and know nothing of sessions.

Each takes samples and a rate in Hz. NaN marks a gap, and nothing is carried across a gap.

- `beats.detect_beats` finds R peaks in an ECG, in the stages of `beat_stages`.
  `pulse.find_pulse_peaks` does the same for a plethysmogram, and `variability.band_power` takes
  the spectrum of the intervals.
- `skin.detect_skin_responses` finds the rises of skin conductance. `skin_responses` keeps those
  that reach a threshold, and `jumps` tells them from changes of contact.
- `emg.muscle_activity` makes an EMG envelope, and `blinks.score_blinks` scores startle blinks.
- `breathing.detect_breaths` finds breaths, and `eeg` computes the power of an epoch.
- `quality.judge_quality` says whether a stretch of signal is usable, by the tests in `fault_tests`.

`traces`, `spans` and `runs` hold the array helpers that these share. `labapp.features` runs the
detectors on a session, and turns their results into tables.
"""
