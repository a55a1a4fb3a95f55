"""Playing sounds for the system check, so that their level can be set with a meter.

`python -m labapp.present.sound_test` reads the sounds as JSON, and plays one after another.
"""

import json
import sys
import time

from labapp.present.sounds import sound_track
from labapp.present.speaker import NO_DEVICE, open_speaker

_PAUSE_S = 1.0


def main(sounds: list[tuple[str, float | None, float]]) -> None:
    """Play each sound, which is given as its file, its length in seconds and its volume."""
    if (speaker := open_speaker()) is None:
        sys.exit(NO_DEVICE)
    for sound in sounds:
        track = sound_track(*sound, speaker.rate_hz)
        voice = speaker.voice(track)
        voice.start(speaker.lead_s)
        time.sleep(speaker.lead_s + len(track) / speaker.rate_hz + _PAUSE_S)
        voice.close()
    speaker.close()


if __name__ == "__main__":
    main(json.load(sys.stdin))
