"""Opening picture, film and sound files, to see that they can be shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labapp.errors import LabappError

if TYPE_CHECKING:
    import numpy as np
    from av.container import InputContainer
    from av.video import VideoFrame, VideoStream

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff")
CLIP_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm", ".mpg", ".mpeg", ".wmv")
SOUND_SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".m4a", ".aif", ".aiff")
SUFFIXES = {"picture": PICTURE_SUFFIXES, "clip": CLIP_SUFFIXES, "sound": SOUND_SUFFIXES}
MAX_PICTURE_PIXELS = 60_000_000
MAX_CLIP_S = 3600
_CUT_SHORT_S = 1.0  # A clip that ends this much before its header says is damaged.
_CHECK_RATE_HZ = 8000
# Colour matrices, as H.273 numbers them.
_UNSPECIFIED, _RESERVED, _YCGCO = 2, 3, 8
_RGB_OF_YCGCO = (1, -1, 1, 0, 1, 1, 0, -128, 1, -1, -1, 256)  # for Pillow: 3 rows of 4


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """List the files in a folder and its subfolders, without the hidden ones that macOS leaves."""
    if not folder.is_dir():
        raise LabappError(f"There is no folder {folder}. Check its name.")
    named = (path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes)
    return sorted(path for path in named if path.is_file())


def decode_picture(path: Path) -> None:
    """Refuse a picture that cannot be decoded, or is too large."""
    from PIL import Image

    too_large = LabappError(f"{path} has more than 60 million pixels. Save a smaller copy.")
    try:
        with Image.open(path) as picture:
            if picture.width * picture.height > MAX_PICTURE_PIXELS:
                raise too_large
            picture.load()
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError):
        raise LabappError(f"{path} cannot be decoded as a picture.") from None


@contextmanager
def opened_clip(path: Path) -> Iterator["InputContainer"]:
    """Open a clip that has video and is not too long. A failure to decode is a `LabappError`."""
    import av

    try:
        with av.open(str(path), metadata_errors="replace") as clip:
            if not clip.streams.video:
                raise LabappError(f"{path} has no video.")
            container_s = (clip.duration or 0) / av.time_base
            check_not_too_long(path, max(_declared_s(clip.streams.video[0]), container_s))
            yield clip
    except av.FFmpegError:
        raise LabappError(f"{path} cannot be decoded as a film clip. Save it as H.264.") from None


def rgb_pixels(frame: "VideoFrame", width: int, height: int, **options: Any) -> "np.ndarray":
    """Convert a frame to rows × columns × RGB, even with two colour tags that FFmpeg refuses."""
    is_ycgco = frame.colorspace == _YCGCO
    if is_ycgco or frame.colorspace == _RESERVED:
        frame.colorspace = _UNSPECIFIED
    if not is_ycgco:
        return frame.reformat(width, height, "rgb24", **options).to_ndarray()

    import numpy as np
    from PIL import Image

    planes = frame.reformat(width, height, "yuv444p", dst_color_range="JPEG", **options)
    picture = Image.fromarray(planes.to_ndarray(channel_last=True))
    return np.array(picture.convert("RGB", _RGB_OF_YCGCO))


def check_not_too_long(path: Path, duration_s: float) -> None:
    if duration_s > MAX_CLIP_S:
        raise LabappError(f"{path} is longer than an hour. Cut the scene out of it.")


def check_whole(path: Path, video: "VideoStream", frame_count: int, duration_s: float) -> None:
    """Refuse a clip of which less could be read than its header promises."""
    if not frame_count or duration_s < _declared_s(video) - _CUT_SHORT_S:
        raise LabappError(f"{path} ends too early: it was cut short or is damaged.")


def _declared_s(video: "VideoStream") -> float:
    return float((video.duration or 0) * (video.time_base or 0))


def clip_duration_s(path: Path) -> float:
    """Return the length of a clip's video, and refuse a clip that was cut short.

    Every packet is read but only key frames are decoded, which is far faster than playing it.
    """
    with opened_clip(path) as clip:
        video = clip.streams.video[0]
        video.codec_context.skip_frame = "NONKEY"
        key_frames, starts_s, ends_s = 0, [], []
        for packet in clip.demux(video):
            for frame in packet.decode():
                rgb_pixels(frame, 16, 16)  # Some colour systems decode but cannot be shown.
                key_frames += 1
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                starts_s.append(float(stamp * packet.time_base))
                ends_s.append(float((stamp + (packet.duration or 0)) * packet.time_base))
        duration_s = max(ends_s, default=0) - min(starts_s, default=0)
        check_whole(path, video, key_frames, duration_s)
    return round(duration_s, 3)


def read_sound(path: Path, rate_hz: int) -> "np.ndarray":
    """Decode a sound to samples × 2. A mono file is put on both sides at its own level."""
    import av
    import numpy as np

    pieces = []
    try:
        with av.open(str(path), metadata_errors="replace") as file:
            check_not_too_long(path, (file.duration or 0) / av.time_base)
            for stream in file.streams.audio[:1]:
                width = min(stream.channels, 2)
                resampler = av.AudioResampler("flt", ("mono", "stereo")[width - 1], rate_hz)
                for frame in (*file.decode(stream), None):
                    pieces += [p.to_ndarray().reshape(-1, width) for p in resampler.resample(frame)]
    except av.FFmpegError:
        pieces = []
    if not pieces:
        raise LabappError(f"{path} cannot be decoded as a sound. Save it as a WAV file.")
    samples = np.concatenate(pieces)
    return np.ascontiguousarray(np.broadcast_to(samples, (len(samples), 2)))


def checked_duration_s(path: Path, medium: str) -> float:
    """Decode a file to see that it can be presented, and return its length: NaN for a picture."""
    if medium == "clip":
        return clip_duration_s(path)
    if medium == "sound":
        return len(read_sound(path, _CHECK_RATE_HZ)) / _CHECK_RATE_HZ
    decode_picture(path)
    return float("nan")


def has_sound_track(path: Path) -> bool:
    with opened_clip(path) as clip:
        return bool(clip.streams.audio)
