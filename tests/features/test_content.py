"""Content features against what was planted in a clip, and against a plain computation."""

import itertools
import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import rgb_to_hsv
from scipy import fft, signal, stats

from labapp.errors import LabappError
from labapp.features.content.audio import SoundMeter
from labapp.features.content.clip_content import content_features
from labapp.features.scenes.scene_dictionary import CONTENT
from labapp.simulation.generated_clips import stand_in_clip
from labapp.study.stimuli.media import clip_duration_s
from testbed.inputs.film_clips import hiss, landscape, panned_shots, tone, write_clip

SIZE = (256, 144)
GREY = np.full((36, 64, 3), 128, np.uint8)


@pytest.fixture
def measured(tmp_path):
    def measured(frames, sound=None, suffix=".mkv", **options):
        return content_features(write_clip(tmp_path / f"clip{suffix}", frames, sound, **options))

    return measured


@pytest.mark.parametrize("step_px", [(0, 0), (0.5, 0), (1, 0), (-3, 0), (6, 0), (0, 2), (2, -2)])
def test_a_pan_has_its_speed_and_cuts_are_counted_apart(measured, step_px):
    features = measured(panned_shots(SIZE, 4, 25, step_px))
    widths_per_s = np.hypot(*step_px) * 25 / SIZE[0]
    assert features["VIDEO-motion"] == pytest.approx(widths_per_s, rel=0.12, abs=0.003)
    assert features["VIDEO-shot-rate"] == pytest.approx(3 / 4 * 60)


def test_a_fade_a_flash_and_grain_are_no_cuts(measured):
    picture, random = landscape(*SIZE, seed=0), np.random.default_rng(0)
    gains = [*np.linspace(0, 1, 25), *[1] * 20, *[2] * 4, *[1] * 20]
    frames = (picture * gain + random.normal(0, 8, picture.shape) for gain in gains)
    assert measured(frame.clip(0, 255).astype(np.uint8) for frame in frames)["VIDEO-shot-rate"] == 0


def test_a_cut_between_colours_of_one_brightness_counts(measured):
    red, green = (np.full_like(GREY, rgb) for rgb in ((200, 60, 60), (40, 140, 60)))
    features = measured([red] * 25 + [green] * 25)
    assert features["VIDEO-shot-rate"] == pytest.approx(30)
    assert features["VIDEO-motion"] == features["VIDEO-colour-variance"] == 0


def test_light_and_colour_match_a_plain_computation(measured):
    tiles = np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)
    picture = tiles.repeat(96, axis=0).repeat(128, axis=1)
    features = measured([picture] * 5, codec="ffv1", pixel_format="bgr0")
    rgb = picture.reshape(-1, 3) / 255
    _, saturation, value = rgb_to_hsv(rgb).T
    luma = rgb @ (0.299, 0.587, 0.114)
    expected = {
        "brightness": value.mean(),
        "saturation": saturation.mean(),
        "lighting-key": value.mean() * value.std(),
        "colour-variance": np.var((rgb[:, 2] - luma) / 1.772) + np.var((rgb[:, 0] - luma) / 1.402),
    }
    assert {name: features[f"VIDEO-{name}"] for name in expected} == pytest.approx(expected, 0.04)


@pytest.mark.parametrize(
    ("size", "rate", "codec", "pixel_format", "suffix"),
    [
        ((641, 361), 25, "libx264", "yuv444p", ".mp4"),
        ((320, 240), Fraction(30000, 1001), "libx264", "yuv420p10le", ".mp4"),
        ((320, 136), 60, "mpeg4", "yuv420p", ".avi"),
        ((320, 180), 12, "mjpeg", "yuvj422p", ".mov"),
        ((320, 180), 25, "mpeg2video", "yuv420p", ".mpg"),
        ((320, 180), 24, "libvpx", "yuv420p", ".webm"),
        ((320, 180), 25, "ffv1", "gray", ".mkv"),
    ],
)
def test_the_file_format_does_not_change_the_picture(
    measured, size, rate, codec, pixel_format, suffix
):
    frames = list(panned_shots(size, 2, round(rate), (size[0] * 0.2 / rate, 0)))
    features = measured(frames, None, suffix, rate=rate, codec=codec, pixel_format=pixel_format)
    assert features["VIDEO-motion"] == pytest.approx(0.2, rel=0.12)
    assert features["VIDEO-shot-rate"] == pytest.approx(30, rel=0.03)
    shots = np.array([frames[0], frames[-1]])
    expected = (shots @ (0.299, 0.587, 0.114) if pixel_format == "gray" else shots.max(-1)).mean()
    assert features["VIDEO-brightness"] == pytest.approx(expected / 255, abs=0.02)


def tagged_clip(path, colorspace, levels):
    with av.open(str(path), "w") as clip:
        video = clip.add_stream("libx264", rate=25, width=64, height=36, pix_fmt="yuv444p")
        video.codec_context.colorspace, video.codec_context.color_range = colorspace, 2
        for _ in range(10):
            planes = np.tile(np.uint8(levels)[:, None, None], (1, 36, 64))
            frame = av.VideoFrame.from_ndarray(planes, format="yuv444p")
            frame.colorspace, frame.color_range = colorspace, 2
            clip.mux(video.encode(frame))
        clip.mux(video.encode())
    return path


def test_ycgco_gives_its_true_colour(tmp_path):
    path = tagged_clip(tmp_path / "a.mp4", 8, (110, 118, 208))  # RGB 200, 100, 40
    features = content_features(path)
    assert clip_duration_s(path) == 0.4
    assert features["VIDEO-brightness"] == pytest.approx(200 / 255, abs=0.01)
    assert features["VIDEO-saturation"] == pytest.approx(0.8, abs=0.01)


def test_colours_that_cannot_be_shown_are_refused_before_a_session(tmp_path):
    with pytest.raises(LabappError, match="Save it as H"):
        clip_duration_s(tagged_clip(tmp_path / "ictcp.mp4", 14, (110, 118, 208)))


@given(st.integers(1, 90), st.integers(1, 90), st.integers(1, 12))
def test_any_small_clip_gives_every_picture_feature(measured, width, height, count):
    frames = np.random.default_rng(count).integers(0, 256, (count, height, width, 3), np.uint8)
    features = measured(frames, pixel_format="yuv444p")
    assert list(features) == list(CONTENT)
    assert all(0 <= value < np.inf for name, value in features.items() if "VIDEO" in name)


@pytest.mark.parametrize(
    "audio",
    [
        ("aac", 48_000, "stereo"),
        ("aac", 44_100, "mono"),
        ("pcm_u8", 8_000, "mono"),
        ("pcm_s24le", 96_000, "stereo"),
        ("mp2", 32_000, "stereo"),
    ],
)
def test_a_tone_has_its_energy_and_pitch_in_any_format(measured, audio):
    features = measured([GREY] * 125, tone(1000, 0.4), audio=audio)
    assert features["AUDIO-energy"] == pytest.approx(0.4**2 / 2, rel=0.04)
    assert features["AUDIO-zero-crossings"] == pytest.approx(2000, rel=0.03)
    assert features["AUDIO-centroid"] == pytest.approx(1000, rel=0.02)
    assert features["AUDIO-flatness"] < 0.01


def test_surround_sound_is_mixed_down_to_what_was_heard(measured):
    features = measured([GREY] * 125, tone(1000, 0.1), audio=("flac", 48_000, "5.1"))
    each_side = 0.1 * (1 + 2 * np.sqrt(0.5))  # front, and centre and rear at −3 dB
    assert features["AUDIO-energy"] == pytest.approx(each_side**2 / 2, rel=0.02)


def test_sound_that_changes_its_format_in_mid_stream_is_all_measured(tmp_path):
    halves = [
        write_clip(tmp_path / f"{at}.ts", [GREY] * 100, tone(500, size), audio=audio).read_bytes()
        for at, (size, audio) in enumerate(
            [(0.1, ("mp2", 48_000, "stereo")), (0.3, ("mp2", 32_000, "mono"))]
        )
    ]
    (tmp_path / "both.ts").write_bytes(b"".join(halves))
    features = content_features(tmp_path / "both.ts")
    assert features["AUDIO-energy"] == pytest.approx((0.1**2 + 0.3**2) / 4, rel=0.05)


def test_sound_features_match_a_plain_computation(measured):
    def sound(times_s):
        return (hiss(times_s) * times_s / 8 + tone(440, 0.2)(times_s)) * (times_s > 2.048)

    features = measured([GREY] * 240, sound, audio=("pcm_f32le", 16_000, "mono"))
    samples = np.concatenate([sound(part / 16_000) for part in np.arange(153_600).reshape(240, -1)])
    windows = samples.reshape(-1, 512)
    levels = 10 * np.log10(np.mean(windows**2, axis=1).clip(1e-6))
    heard = windows[levels > -60]
    hz, power = signal.periodogram(heard, 16_000, "hann", detrend=False, return_onesided=False)
    hz, power = np.abs(hz[:257]), power[:, :257] / power[:, :257].sum(axis=1, keepdims=True)
    edges = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 28) / 2595) - 1)
    bank = [
        np.minimum((hz - low) / (top - low), (high - hz) / (high - top)).clip(0)
        for low, top, high in zip(edges, edges[1:], edges[2:], strict=False)
    ]
    cepstra = fft.dct(np.log(power @ np.transpose(bank)), norm="ortho").mean(axis=0)
    expected = {
        "energy": np.mean(samples**2),
        "level": levels.mean(),
        "level-std": levels.std(),
        "silence": 64 / 300,
        "zero-crossings": np.diff(heard < 0).mean() * 16_000,
        "centroid": np.mean(power @ hz),
        "spread": np.mean([np.sqrt(np.cov(hz, aweights=row, ddof=0)) for row in power]),
        "roll-off": np.mean([hz[row.cumsum().searchsorted(0.85)] for row in power]),
        "flatness": np.mean(stats.gmean(power, axis=1) / power.mean(axis=1)),
    } | {f"mfcc-{number}": cepstra[number] for number in range(1, 13)}
    ours = {name: features[f"AUDIO-{name}"] for name in expected}
    assert ours == pytest.approx(expected, rel=1e-3)


def test_sound_that_starts_late_or_cancels_between_channels_gives_finite_features():
    wave = tone(1000, 0.4)(np.arange(160_000) / 16_000) * (np.arange(160_000) > 80_000)
    frame = av.AudioFrame.from_ndarray(np.float32([wave, -wave]), format="fltp", layout="stereo")
    frame.sample_rate, meter = 16_000, SoundMeter()
    meter.add(frame)
    features = meter.features()
    assert features["silence"] == pytest.approx(0.5, abs=0.01)
    assert np.isfinite(list(features.values())).all()


def test_a_clip_without_sound_is_a_silent_one(measured):
    without, silent = measured([GREY] * 30), measured([GREY] * 30, np.zeros_like)
    assert without == pytest.approx(silent, nan_ok=True)
    assert (without["AUDIO-energy"], without["AUDIO-silence"]) == (0, 1)
    assert np.isnan(without["AUDIO-centroid"]) and np.isnan(without["AUDIO-mfcc-1"])


def test_memory_does_not_grow_with_the_clip(tmp_path):
    peaks = []
    for seconds in (20, 20, 200):  # The first run loads the compiled loops.
        path = stand_in_clip("scene", seconds, tmp_path)
        tracemalloc.start()
        content_features(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_a_file_that_is_no_whole_clip_is_refused(tmp_path):
    whole = write_clip(tmp_path / "whole.mp4", panned_shots((480, 270), 1, 100, (1, 0)))
    cut = tmp_path / "cut.mp4"
    with (
        av.open(str(whole)) as old,
        av.open(str(cut), "w", options={"movflags": "faststart"}) as new,
    ):
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in itertools.takewhile(lambda packet: packet.size, old.demux()):
            packet.stream = stream
            new.mux(packet)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (tmp_path / "text.mp4").write_text("not a film")
    for name in ("cut.mp4", "text.mp4", "absent.mp4"):
        with pytest.raises(LabappError, match=f"{name} (cannot be decoded|ends too early)"):
            content_features(tmp_path / name)


@pytest.mark.parametrize("bars_px", [(28, 0), (4, 0), (0, 60), (20, 40)])
@pytest.mark.parametrize("opening", ["plain", "black", "title"])
def test_black_bars_are_left_out(measured, bars_px, opening):
    frames = list(panned_shots(SIZE, 2, 25, (2, 0)))
    title = np.pad(frames[0][40:-40, 20:-20], ((40, 40), (20, 20), (0, 0)))
    frames = {"plain": [], "black": [0 * title] * 8, "title": [title] * 8}[opening] + frames
    padding = (*((size, size) for size in bars_px), (0, 0))
    plain, barred = measured(frames), measured(np.pad(frame, padding) for frame in frames)
    for name in (name for name in CONTENT if name.startswith("VIDEO")):
        assert barred[name] == pytest.approx(plain[name], rel=0.12), name
