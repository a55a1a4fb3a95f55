"""The film study's paragraphs of the methods text."""

from collections.abc import Iterator, Sequence

import pandas as pd

from labapp.analysis.chance import PERMUTATIONS, SIGNIFICANCE
from labapp.analysis.scenes.regression import correlation_threshold
from labapp.features.scenes.scene_dictionary import CONTENT, PHYSIOLOGY
from labapp.report.data_quality import QUALITY_TITLE
from labapp.report.methods.permutation_text import FINER, P_VALUES
from labapp.report.number_text import span
from labapp.report.page_parts import Block
from labapp.report.scenes.scene_findings import SceneFindings
from labapp.roles import EMG_ROLES
from labapp.wording import counted, listed

_MEASURES = {
    "zyg": "zygomaticus EMG energy",
    "frontalis": "frontalis EMG energy",
    "cor": "corrugator EMG energy",
    "sc": "the mean and standard deviation of skin conductance",
    "temperature": "mean skin temperature",
    "rsp": "the main breathing frequency",
    "pulse": "the pulse's mean level, rate and variability",
    "ecg": "the ECG's rate and variability",
}


def methods_paragraphs(findings: SceneFindings) -> Sequence[Block]:
    paragraphs = [" ".join(_features(findings.audience.scenes))]
    if findings.validations:
        paragraphs += [_models(findings), _chance(findings)]
    paragraphs.append(
        "The design follows Soleymani, Chanel, Kierkels and Pun, “Valence-Arousal Representation "
        "of Movie Scenes Based on Multimedia Content Analysis and User's Physiological Emotional "
        "Responses”. That paper gives no threshold and no definitions of its features, so those "
        "are labapp's."
    )
    return paragraphs


def _features(scenes: pd.DataFrame) -> Iterator[str]:
    known = set(scenes.dropna(axis=1, how="all"))
    if roles := [feature.role for name, feature in PHYSIOLOGY.items() if name in known]:
        measures = listed(_MEASURES[role] for role in dict.fromkeys(roles))
        yield (
            f"Physiology gave {counted(len(roles), 'feature')}, each minus its value during the "
            f"neutral clip (any exceptions are under “{QUALITY_TITLE}”): {measures}."
        )
        if set(roles) & set(EMG_ROLES):
            yield (
                "Energy was the mean square above 20 Hz, and entered both as it is and as its "
                "logarithm."
            )
        if {"pulse", "ecg"} & set(roles):
            yield "Variability was the standard deviation of the beat intervals."
    if count := len(known & CONTENT.keys()):
        yield (
            f"Decoding the clips gave {counted(count, 'feature')} of content: from the sound at "
            "16 kHz, its energy and level, zero crossings, spectral shape and MFCCs; and from "
            "about six thumbnails a second, motion by block matching, shot rate, colour "
            "variance, lighting key, brightness and saturation."
        )


def _models(findings: SceneFindings) -> str:
    limits = [correlation_threshold(len(x.viewer.scenes) - 1) for x in findings.validations]
    text = (
        "Each participant, scale and source had its own model, and one scene was held out at a "
        "time. On the remaining scenes alone, features were standardised, missing values took "
        "the mean, and features were kept if their absolute correlation with the rating exceeded "
        f"{span(limits, 2)}. These entered a sparse Bayesian linear regression (automatic "
        "relevance determination). Where no feature was kept, the estimate was the training "
        "mean. Estimates were limited to the scale. The score was the mean Euclidean distance "
        "between estimate and rating; the baseline was that of the training mean."
    )
    if "fusion" in findings.sources:
        text += " The fusion selected from the features of both sources together."
    return text


def _chance(findings: SceneFindings) -> str:
    text = (
        f"The whole procedure was repeated {PERMUTATIONS} times with the ratings permuted among "
        f"the scenes of each session. {FINER} {P_VALUES} They were corrected by Holm's method "
        "for the sources. A model counts as better than the baseline if its corrected p is below "
        f"{SIGNIFICANCE} and the 95% t interval of its gain over the scenes is above zero. That "
        "interval is approximate, since the folds share their training scenes."
    )
    if findings.is_group:
        text += (
            " Participants share their clips, so the group's mean was also tested with the clips "
            "permuted alike for everyone, and the larger p is given; its interval treats each clip "
            "as one observation. Both apply to these participants, not to people in general."
        )
    return text
