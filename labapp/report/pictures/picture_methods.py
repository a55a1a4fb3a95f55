"""The picture study's paragraphs of the methods text."""

from collections.abc import Iterator, Sequence

from labapp.analysis.chance import PERMUTATIONS
from labapp.analysis.pictures.picture_accuracies import PERMUTATIONS_FOR_CHANCE
from labapp.analysis.pictures.picture_trials import has_our_features
from labapp.features.picture_dictionary import HEADLINE_FEATURES, TOOLBOX_FEATURES
from labapp.report.methods.permutation_text import FINER, GROUP_TEST, INTERVALS, P_VALUES
from labapp.report.page_parts import Block
from labapp.report.pictures.picture_findings import PictureFindings
from labapp.report.session_overview import Sessions
from labapp.wording import counted


def methods_paragraphs(
    findings: PictureFindings, sessions: Sessions, source: str
) -> Sequence[Block]:
    """Return the paragraphs. `source` names the feature table, if there are no sessions."""
    paragraphs = [] if sessions else [_table(findings, source)]
    if findings.tested:
        paragraphs += [" ".join(_features(findings)), _classifiers(findings), _chance(findings)]
    return paragraphs


def _table(findings: PictureFindings, source: str) -> str:
    people = findings.people
    return (
        f"The data were the feature table {source}, with "
        f"{counted(sum(len(x.numbers) for x in people), 'trial')} in "
        f"{counted(sum(len(x.days) for x in people), 'session')} of "
        f"{counted(len(people), 'participant')}. [Describe the participants, the stimuli, the "
        "recording and how the features were made.]"
    )


def _features(findings: PictureFindings) -> Iterator[str]:
    features = findings.people[0].features
    if not has_our_features(features):
        yield f"All strategies used all {counted(features.shape[1], 'feature')}."
        return
    standard = features.columns.isin(HEADLINE_FEATURES).sum()
    toolbox = features.columns.isin(TOOLBOX_FEATURES).sum()
    yield (
        f"Each trial gave {standard} standard measures for labapp's strategies, and {toolbox} "
        "features as the Augsburg Biosignal Toolbox defines them, for the paper's. Known "
        "directions were fixed beforehand: zygomaticus less corrugator for valence, and the skin "
        "response's magnitude for arousal, each as normal scores of its ranks within the day. "
        "Known-directions used that rule with no training. Day-adaptive and forward-only started "
        "from it, and the training days corrected its size and sign. D-CV-standard was D-CV on "
        "the standard measures, scored by balanced accuracy."
    )


def _classifiers(findings: PictureFindings) -> str:
    balancing = ""
    if any(target.endswith("_self") for target in findings.tested):
        balancing = (
            " For these strategies, ratings were balanced within each day by random subsampling."
        )
    days = "" if findings.on_separate_days else " Each session counted as a day [give their dates]."
    return (
        "Each participant was analysed separately, with one whole day held out at a time and all "
        "selection and fitting done on the other days. For day-adaptive, the headline strategy, "
        "each feature was normalised within its day, without labels; a missing value took the "
        "day's middle. Linear discriminants with equal class weights, shrunk correlations and "
        "empirical-Bayes shrinkage of the class differences were fitted to normal scores of the "
        "ranks and to whitened z-scores (limited to ±3), each with and without slow drift (on "
        "days of 30 trials or more), and mixed by their evidence on the training days. "
        "Forward-only fitted the discriminant on ranks to earlier days, and ranked each trial "
        "among those before it. Both were scored by balanced accuracy over all usable, labelled "
        "trials. For D-CV, W-PF and W-SF, the five best features by WEKA's chi-square method "
        "(ties by column order) entered linear SVMs (C = 1; training means for missing values; "
        "scaled to the training range). Winnow had one SVM per training day and alpha = 2. Its "
        "weights started at 1 on each test day, trials ran in time order, each was predicted "
        "before its label was revealed, and a tied vote went to the last training day's SVM."
        f"{balancing}{days}"
    )


def _chance(findings: PictureFindings) -> str:
    group = GROUP_TEST if findings.is_group else ""
    return (
        "Chance was the mean score after permuting the labels of whole blocks within days, among "
        f"blocks of the same planned length, with everything refitted: {PERMUTATIONS} times for "
        f"all channels together, and {PERMUTATIONS_FOR_CHANCE} times for a single channel and for "
        f"rationed feedback. {FINER} {P_VALUES} The headline's were corrected by Holm's method "
        f"for {counted(len(findings.corrected_p()), 'target')}.{group} " + INTERVALS
    )
