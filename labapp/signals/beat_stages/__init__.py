"""The stages of the heartbeat detector, `signals.beats.detect_beats`, in the order of their use.

1. `filters.work_slope` resamples the ECG's slope to 120 Hz, without hum. The later stages search
   this "work slope", and a "position" is an index into it.
2. `search.search_beats` finds roughly where the beats are. `envelope` proposes candidates by their
   size and `templates` by their shape, and `rhythm` chooses the most likely sequence of them.
3. `timing.peak_samples` moves each beat to the recorded sample of its R peak.

The pulse detector shares `filters`, `envelope` and `rhythm`. Loops marked `@kernel` are compiled
by Numba. The limits and weights were tuned on annotated records, so run the `beats` benchmark
after changing any of them.
"""
