"""Every measure's name, unit and definition, from the registry and the studies' dictionaries."""

from collections.abc import Iterable, Iterator

from labapp.features.picture_dictionary import FEATURES, HEADLINE_FEATURES, TOOLBOX_FEATURES
from labapp.features.recall.recall_table import PERIPHERAL
from labapp.features.registry import Feature, features_of, measure_named
from labapp.features.scenes.scene_dictionary import CONTENT, PHYSIOLOGY
from labapp.features.transforms import with_transforms_described
from labapp.roles import REGISTRY
from labapp.study.scoring import Scoring
from reference_pages.markdown_blocks import code, escaped, table

_ONE_ROLE_OF_EACH_KIND = ("cor", "sc", "ecg", "rsp", "temperature")


def measures_page() -> Iterator[str]:
    yield "# Measures"
    yield (
        "These are the names, units and definitions under the default `[scoring]`. "
        "[Scoring](../features.md) explains the methods, and why a value can be missing."
    )
    yield "## Roles"
    yield (
        "A role says what a channel records. Every muscle has the measures that are listed for the "
        "corrugator, and the pulse has those of the ECG, each under its own prefix."
    )
    yield table(
        ("Role", "Signal", "Prefix of its measures", "Stored in"),
        (
            (
                code(role),
                entry.title,
                entry.prefix,
                entry.unit or "its own unit",
            )
            for role, entry in REGISTRY.items()
        ),
    )
    yield "## For each trial"
    yield (
        f"These are the standard measures. The {len(HEADLINE_FEATURES)} headline measures, which "
        "`day-adaptive` and the live prediction classify, are marked ★."
    )
    standard = features_of(("zyg", *_ONE_ROLE_OF_EACH_KIND), "standard", Scoring(), "stimulus")
    yield _table_of(standard, starred=HEADLINE_FEATURES)
    yield "## For each period"
    yield _table_of(features_of(_ONE_ROLE_OF_EACH_KIND, "period", Scoring(), "period"))
    yield "## For each startle probe"
    yield _table_of(features_of(["orbicularis"], "probe", Scoring(), "probe"))
    yield from _published_studies()


def _published_studies() -> Iterator[str]:
    yield "## The film study"
    yield _table_of([*PHYSIOLOGY.values(), *CONTENT.values()])
    yield "## The recall study"
    yield "These are its peripheral features. [EEG features](../recall.md#eeg-features) join them."
    yield _table_of(
        measure_named(role, name).feature(role, Scoring(), "recall")
        for role in (*_ONE_ROLE_OF_EACH_KIND, "pulse")
        for roles, names in PERIPHERAL
        if role in roles
        for name in names.split()
    )
    yield "## The toolbox features"
    yield "Read [their method and limits](../analysis.md#toolbox-features) before you report any."
    yield _table_of(FEATURES[name] for name in TOOLBOX_FEATURES)


def _table_of(features: Iterable[Feature], starred: tuple[str, ...] = ()) -> str:
    rows = []
    for feature in features:
        name = f"{code(feature.name)} ★" if feature.name in starred else code(feature.name)
        shown = with_transforms_described(feature, "person") if feature.transforms else feature
        rows.append((name, shown.unit, escaped(shown.definition)))
    return table(("Name", "Unit", "Definition"), rows)
