"""Every feature set and classifier side by side, and which classes they confuse."""

from itertools import chain, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.recall.classifiers import CLASSIFIERS
from labapp.analysis.recall.recall_accuracies import EEG, FUSION, PERIPHERAL, SELECTED, TARGETS
from labapp.analysis.scores import ACCURACY_COLUMNS, Score, score_table
from labapp.report.beside_chance import draw_beside_chance
from labapp.report.drawing import BLUE, GREY, PAGE_WIDTH_IN, drawing, finished
from labapp.report.number_text import NOTHING, decimal, p_text, percent, signed, span, star
from labapp.report.page_parts import Block, Figure, Section, Table, shown_table
from labapp.report.recall.recall_findings import (
    CLASS_TITLES,
    PAIRS,
    TARGET_TITLES,
    THREE_CLASSES,
    RecallFindings,
    method_title,
)
from labapp.wording import listed

_EXPLAINED = {
    SELECTED: "EEG-FCBF is the EEG after fast correlation-based selection inside each fold.",
    FUSION: "Fusion adds up the decisions from all EEG features and from the peripheral ones.",
}
_CHANGES = (
    (EEG, PERIPHERAL, "EEG against peripheral signals"),
    (SELECTED, EEG, "EEG after FCBF against all EEG features"),
    (FUSION, EEG, "fusion against EEG alone"),
    (FUSION, PERIPHERAL, "fusion against peripheral signals alone"),
)


def comparison_section(findings: RecallFindings) -> Section:
    sets = dict.fromkeys(feature_set for feature_set, _ in findings.methods)
    about = (
        "Each feature set went to linear discriminant analysis (LDA) and to a linear support "
        "vector machine (SVM)."
    )
    blocks: list[Block] = [
        " ".join((about, *(_EXPLAINED[name] for name in sets if name in _EXPLAINED))),
        _figure(findings),
        _accuracy_table(findings),
    ]
    if changes := _changes(findings):
        blocks.append(
            f"Averaged over comparisons and classifiers, in points of accuracy: {changes}. These "
            "differences are not tested, and a few points can be chance."
        )
    return Section("Feature sets and classifiers", blocks)


def _changes(findings: RecallFindings) -> str:
    texts = []
    for first, second, title in _CHANGES:
        differences = [
            score.accuracy - reference.accuracy
            for target, classifier, who in product(TARGETS, CLASSIFIERS, findings.participants)
            if (score := findings.of(target, first, classifier, who))
            and (reference := findings.of(target, second, classifier, who))
        ]
        if differences:
            points = 100 * float(np.mean(differences))
            texts.append(f"{title}, {signed(points, 1)}")
    return "; ".join(texts)


def _figure(findings: RecallFindings) -> Figure:
    methods = findings.methods
    with drawing(1.0 + 0.27 * len(methods)) as drawn:
        axes = drawn.subplots(1, len(findings.targets), sharex=True, sharey=True, squeeze=False)[0]
        for panel, target in zip(axes, findings.targets, strict=True):
            for score in findings.all_of(target):
                row = methods.index((score.channel, score.strategy))
                draw_beside_chance(panel, row, score, BLUE, findings.beats_chance(score))
            panel.set(title=TARGET_TITLES[target], xlabel="Balanced accuracy (%)")
            panel.set(yticks=range(len(methods)), ylim=(len(methods) - 0.5, -0.5))
            panel.set_yticklabels([method_title(*method) for method in methods])
        panel.set_xlim(max(0, min(20, min(axis.dataLim.x0 for axis in axes) - 3)), 100)
        caption = (
            "Each accuracy, with its 95% interval, beside its own chance. A grey bar holds the "
            "middle 90% of the scores with shuffled labels. A filled dot beats chance after "
            "correction."
        )
        if findings.is_group:
            caption += " The dots are means of the group."
        return finished(drawn, "accuracy", caption)


def _accuracy_table(findings: RecallFindings) -> Table:
    scores = [score for who in findings.who for x in TARGETS for score in findings.all_of(x, who)]
    table = score_table(scores, (*ACCURACY_COLUMNS, "trials"))
    table["p_corrected"] = [findings.corrected_p(score) for score in scores]
    rows = []
    for method in findings.methods:
        cells = (_cells(findings, findings.of(target, *method)) for target in findings.targets)
        rows.append([method_title(*method), *chain(*cells)])
    headers = [(TARGET_TITLES[x], y) for x in findings.targets for y in ("Accuracy", "p")]
    counts = (
        f"{span(score.trials for score in findings.all_of(x))} ({TARGET_TITLES[x].lower()})"
        for x in findings.targets
    )
    note = (
        "Balanced accuracy in %, with chance in brackets. The main method's p-values are corrected "
        "for the number of comparisons, and the other methods' for all the tests; * marks those "
        f"below {SIGNIFICANCE}. The file has intervals and uncorrected p-values too. Trials: "
        f"{listed(counts)}."
    )
    caption = "Accuracy, as the mean of the group" if findings.is_group else "Accuracy"
    shown = shown_table(rows, ["Method", *headers])
    return Table("accuracy", caption, table, shown, note)


def _cells(findings: RecallFindings, score: Score | None) -> list[str]:
    if score is None:
        return [NOTHING] * 2
    accuracy, chance = (decimal(100 * x, 1) for x in (score.accuracy, score.chance))
    mark = star(findings.beats_chance(score))
    return [f"{accuracy}{mark} ({chance})", p_text(findings.corrected_p(score))]


def confusion_section(findings: RecallFindings) -> Section:
    blocks: list[Block] = [
        "In each matrix, a row is the class that was cued and a column the class that was "
        "predicted, so correct predictions lie on the diagonal."
        + (" The trials of all participants are counted together." if findings.is_group else "")
    ]
    if THREE_CLASSES in findings.targets:
        blocks.append(_three_class_figure(findings))
    return Section("Which classes are confused?", [*blocks, _confusion_table(findings)])


def _three_class_figure(findings: RecallFindings) -> Figure:
    scores = findings.all_of(THREE_CLASSES)
    columns = len(scores) // len(CLASSIFIERS)
    with drawing(4.6, min(PAGE_WIDTH_IN, 1.2 + 2.1 * columns)) as drawn:
        axes = drawn.subplots(len(CLASSIFIERS), columns, sharex=True, sharey=True, squeeze=False)
        for panel, score in zip(axes.T.ravel(), scores, strict=True):
            _draw_matrix(panel, findings.confusion(score))
            panel.set_title(method_title(score.channel, score.strategy), fontsize=9.5)
        drawn.supxlabel("Predicted", fontsize=9.5, color=GREY)
        drawn.supylabel("Cued", fontsize=9.5, color=GREY)
        caption = "Three classes: each row's share of trials, with their number below."
        return finished(drawn, "confusion", caption)


def _draw_matrix(panel: Axes, counts: np.ndarray) -> None:
    shares, names = counts / counts.sum(axis=1, keepdims=True), list(CLASS_TITLES.values())
    panel.pcolormesh(range(3), range(3), shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.55 else "black"
        panel.text(column, row, percent(share), ha="center", va="baseline", color=colour)
        panel.text(column, row + 0.27, str(counts[row, column]), ha="center", color=colour, size=7)
    panel.set(xticks=range(3), xticklabels=names, yticks=range(3), yticklabels=names)
    panel.set_ylim(2.5, -0.5)
    panel.tick_params(length=0, labelsize=8.5)
    panel.spines[:].set_visible(False)


def _confusion_table(findings: RecallFindings) -> Table:
    data = [
        (*key, TARGETS[key[1]][cued], TARGETS[key[1]][predicted], count)
        for key, counts in findings.results.confusions.items()
        for (cued, predicted), count in np.ndenumerate(counts)
    ]
    table = pd.DataFrame(data, columns=[*ACCURACY_COLUMNS[:4], "cued", "predicted", "trials"])
    pairs = [target for target in PAIRS if target in findings.targets]
    rows = []
    for (feature_set, classifier), cued in product(findings.methods, range(2)):
        rows.append([method_title(feature_set, classifier)])
        for target in pairs:
            score = findings.of(target, feature_set, classifier)
            counts = findings.confusion(score)[cued].tolist() if score else [NOTHING] * 2
            rows[-1] += [CLASS_TITLES[TARGETS[target][cued]], *counts]
    headers = [
        (TARGET_TITLES[target], name)
        for target in pairs
        for name in ("Cued", *map(CLASS_TITLES.__getitem__, TARGETS[target]))
    ]
    note = "Numbers of trials. The file has every matrix, for each participant."
    return Table("confusion", "Each pair", table, shown_table(rows, ["Method", *headers]), note, 1)
