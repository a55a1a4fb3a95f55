"""What the tests and the benchmarks share. It imports neither of them.

`standins` replaces devices and people, and `inputs` makes data whose truth is known.
"""

from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
"""Real recordings and reference values, which belong to their authors, not to labapp."""
