"""The recall study's paragraphs of the methods text."""

from collections.abc import Iterator, Mapping, Sequence

from labapp.analysis.chance import PERMUTATIONS
from labapp.analysis.fcbf import THRESHOLD_Z
from labapp.analysis.recall.classifiers import SVM_COST
from labapp.analysis.recall.folds import FOLDS, MAX_Z
from labapp.analysis.recall.recall_accuracies import FUSION, MIN_TRIALS_PER_CLASS, SELECTED
from labapp.features.recall.eeg_features import MIN_DURATION_TO_SKIP_S, SKIPPED_S, split_name
from labapp.features.registry import Feature
from labapp.report.methods.permutation_text import FINER, GROUP_TEST, INTERVALS, P_VALUES
from labapp.report.page_parts import Block, Note
from labapp.report.recall.recall_findings import RecallFindings
from labapp.report.session_overview import Sessions
from labapp.signals import eeg
from labapp.wording import counted

_DEFAULTS = (
    "The study follows Chanel, Ansari-Asl and Pun (2007), doi:10.1109/ICSMC.2007.4413638. Only its "
    "abstract was available. The trial counts, timings, features and classifiers are labapp's "
    "defaults, so these accuracies are not a replication of that paper's."
)


def methods_paragraphs(
    findings: RecallFindings, sessions: Sessions, features: Mapping[str, Feature]
) -> Sequence[Block]:
    chose = "Participants chose a pleasant and an unpleasant memory, which were not recorded."
    paragraphs = [
        chose if all(session.record.plan.trials for session in sessions) else "",
        " ".join(_features(features, sessions)),
    ]
    if findings.targets:
        paragraphs += [" ".join(_classifiers(findings)), _chance(findings)]
    return [Note(_DEFAULTS), *paragraphs]


def _features(features: Mapping[str, Feature], sessions: Sessions) -> Iterator[str]:
    baseline_s = sessions[0].measures.scoring.baseline_s
    of_eeg = [name for name, feature in features.items() if feature.role == "eeg"]
    if count := len(features) - len(of_eeg):
        yield (
            f"Each trial gave {count} peripheral features: levels, spreads and slopes during the "
            f"recall, and changes from the {baseline_s:g} s or the breath before it."
        )
    if of_eeg:
        channels = {split_name(name)[0] for name in of_eeg}
        yield (
            f"The EEG of {counted(len(channels), 'scalp channel')} gave {len(of_eeg):,} features. "
            f"Its power was taken in Hann windows of {eeg.WINDOW_S:g} s that overlapped by half, "
            f"every 2 Hz from {eeg.FREQUENCIES_HZ[0]} to {eeg.FREQUENCIES_HZ[-1]} Hz, averaged "
            f"over each third of the recall, and put in decibels. The first {SKIPPED_S:g} s were "
            f"left out of recalls of {MIN_DURATION_TO_SKIP_S:g} s or more. A channel was left out "
            f"of a trial if its broadband power was below {eeg.FLAT_BELOW:g} or above "
            f"{eeg.NOISY_ABOVE:g} times the median channel's. With "
            f"{eeg.MIN_CHANNELS_TO_REREFERENCE} channels or more, the reference was the average "
            "of the remaining ones."
        )
        with_eyes = sum(bool(session.measures.eyes.features) for session in sessions)
        yield (
            f"In the {counted(with_eyes, 'session')} with eye channels, these were regressed out "
            "of each scalp channel, with weights fitted below 8 Hz to all trials and without their "
            "labels. Muscle artefacts were not removed."
            if with_eyes
            else "Eye and muscle artefacts were not removed."
        )


def _classifiers(findings: RecallFindings) -> Iterator[str]:
    feature_sets = {feature_set for feature_set, _ in findings.methods}
    yield (
        f"Each session with at least {MIN_TRIALS_PER_CLASS} usable trials per class was "
        f"cross-validated on its own, in {FOLDS} folds of consecutive trials. The trial on either "
        "side of a test fold was not used for training. Features were standardised by the "
        f"training trials and limited to ±{MAX_Z:g}; a missing value took the training mean. The "
        "classifiers were linear discriminant analysis (LDA), with shrunk correlations and class "
        f"differences, and a linear support vector machine (SVM; C = {SVM_COST:g} over the number "
        "of features). Both weighed the classes equally, and nothing was tuned. Three classes "
        "were decided by summing the probabilities of a classifier for each pair."
    )
    if SELECTED in feature_sets:
        yield (
            "The fast correlation-based filter (FCBF) ran on the training trials of each fold and "
            f"pair. It kept features whose absolute correlation with the class was {THRESHOLD_Z:g}"
            "/√n or more (or else the best one), unless they were as strongly correlated with a "
            "better one that it kept. LDA then used a diagonal covariance."
        )
    if FUSION in feature_sets:
        yield (
            "Fusion summed the probabilities from all EEG features and from the peripheral ones, "
            "after calibrating each on two halves of the training trials."
        )
    yield "The score was the balanced accuracy of all of a participant's held-out predictions."


def _chance(findings: RecallFindings) -> str:
    group = GROUP_TEST if findings.is_group else ""
    return (
        f"Chance was the mean score over {PERMUTATIONS} permutations of the labels within "
        f"sessions, among the classes compared, with every step fitted anew. {FINER} {P_VALUES} "
        "The leading result was fixed beforehand, as the SVM on all signals together (the fusion, "
        "or else the only source). The others were corrected for feature sets and classifiers by "
        "the largest standardised score of each permutation, and all by Bonferroni's method for "
        f"{counted(len(findings.targets), 'comparison')}.{group} " + INTERVALS
    )
