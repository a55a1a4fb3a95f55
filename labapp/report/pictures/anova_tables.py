"""The analyses of variance, in the paper's layout and as repeated measures."""

from collections.abc import Iterator

import pandas as pd

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.pictures.accuracy_anova import AS_PRINTED, REPEATED, analyse_variance
from labapp.analysis.pictures.picture_accuracies import accuracy_table
from labapp.report.number_text import NOTHING, decimal, f_degrees, p_equals, p_text, percent
from labapp.report.page_parts import Block, Heading, Table, shown_table
from labapp.report.pictures import published
from labapp.report.pictures.picture_findings import PictureFindings
from labapp.wording import listed

_TITLES = {AS_PRINTED: "Paper's layout", REPEATED: "Repeated measures"}


def anova_blocks(findings: PictureFindings) -> Iterator[Block]:
    yield Heading("Analyses of variance")
    anovas = analyse_variance(accuracy_table(findings.scores))
    if anovas.effects.empty:
        yield "There are too few accuracies to compare."
        return
    layouts = anovas.effects["layout"].unique().tolist()
    text = (
        "The paper's layout treats every accuracy as independent, as its degrees of freedom show. "
        "They are not, since they come from the same trials, so its p-values are for comparison "
        "with the paper only. "
    )
    if REPEATED in layouts:
        text += (
            "True repeated measures take the participant as the unit. Their degrees of freedom "
            "and p-values have Greenhouse and Geisser's correction for sphericity."
        )
    else:
        text += "True repeated measures need at least two participants."
    text += (
        " Like the paper's, these tests compare raw accuracies. Strategies and channels differ in "
        "their chance levels, so a significant effect can arise from noise."
    )
    if anovas.left_out:
        text += f" Left out for missing accuracies: {listed(anovas.left_out)}."
    yield text
    yield _effects(anovas.effects, layouts)
    if len(anovas.comparisons):
        yield _comparisons(anovas.comparisons)
    if len(anovas.simple_effects):
        yield _simple_effects(anovas.simple_effects)


def _tests(rows: pd.DataFrame, layouts: list[str]) -> list[str]:
    texts = {}
    for row in rows.dropna(subset="F").itertuples():
        df = f_degrees(row.df_effect, row.df_error, getattr(row, "epsilon", 1))
        texts[row.layout] = f"F({df}) = {decimal(row.F)}, {p_equals(row.p_value)}"
    return [texts.get(layout, NOTHING) for layout in layouts]


def _effects(table: pd.DataFrame, layouts: list[str]) -> Table:
    rows = [
        [*key, *_tests(tests, layouts), published.EFFECTS.get(key, "")]
        for key, tests in table.groupby(["model", "effect"], sort=False)
    ]
    shown = shown_table(rows, ["Model", "Effect", *map(_TITLES.__getitem__, layouts), "Published"])
    note = (
        "Strategy compares D-CV, W-PF and W-SF over all channels and targets. The other models "
        "take W-PF alone; dimension is valence against arousal. A model with one accuracy in each "
        "cell cannot be fitted in the paper's layout."
    )
    return Table("anova", "Effects on accuracy", table, shown, note, key_columns=1)


def _comparisons(table: pd.DataFrame) -> Table:
    layouts = table["layout"].unique().tolist()
    rows = []
    for (factor, first, second), tests in table.groupby(["factor", "first", "second"], sort=False):
        p_values = tests.set_index("layout")["p_bonferroni"].reindex(layouts)
        if factor == "strategy" or p_values.min() < SIGNIFICANCE:
            means = [percent(tests[f"{x}_mean"].iloc[0], 1) for x in ("first", "second")]
            rows.append([f"{first} against {second}", *means, *map(p_text, p_values)])
    headers = [("Mean accuracy", "First"), ("Mean accuracy", "Second")]
    headers += [("Corrected p", _TITLES[layout]) for layout in layouts]
    shown = shown_table(rows, ["Pair", *headers])
    means_published = listed(f"{name} {mean}%" for name, mean in published.STRATEGY_MEANS.items())
    note = (
        f"Pairs of channels are shown where a p-value is under {SIGNIFICANCE}; the file has all. "
        f"Published: {means_published}, with W-PF above both others; COR-EMG and mixed above the "
        "other channels."
    )
    return Table("anova_comparisons", "Bonferroni comparisons", table, shown, note)


def _simple_effects(table: pd.DataFrame) -> Table:
    layouts = table["layout"].unique().tolist()
    rows = []
    for channel, tests in table.groupby("channel", sort=False):
        means = [percent(tests[name].iloc[0], 1) for name in ("valence", "arousal")]
        rows.append([channel, *means, *_tests(tests, layouts), published.SIMPLE_EFFECTS[channel]])
    headers = ["Channel", "Valence", "Arousal", *map(_TITLES.__getitem__, layouts), "Published"]
    note = "Not corrected. The paper's F for ECG and mixed (43 and 70) do not fit its p."
    caption = "Simple effects: valence against arousal in each channel, for W-PF"
    return Table("anova_simple_effects", caption, table, shown_table(rows, headers), note)
