"""What a draft of a protocol would be like: its screens, and the length of a session."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from labapp.errors import LabappError
from labapp.study.folder import Study
from labapp.study.plan import PlannedTrial
from labapp.study.planning import make_plan
from labapp.study.protocol import Protocol
from labapp.study.script import Script
from labapp.study.shapes import KeyPath
from labapp.study.steps import Clip, Rest
from labapp.study.steps.displays import Display, Page, PictureFile
from labapp.study.steps.step import Asking, Cue, Step
from labapp.study.stimuli.assets import load_assets
from labapp.study.stimuli.check import manifest_for_run
from labapp.study.stimuli.excluded_pictures import study_exclusions
from labapp.study.stimuli.manifest import Stimulus
from labapp.study.stimuli.selection import History
from labapp.study.stimuli.stand_ins import stand_in_manifest
from labapp.workflows.protocol_editing import Draft


@dataclass(frozen=True)
class Preview:
    """The screens of a draft, and the length of its sessions.

    `screens` has the displays of each text and step, by their keys. A published study's own steps
    are numbered as if the file listed them. No real stimulus is shown, because it may be upsetting.

    `lengths_s` are those of the first and the last session. `stimuli_problem` says why no session
    could be drawn from the study's stimuli, and is empty if one could.
    """

    screens: dict[KeyPath, list[Display]]
    lengths_s: tuple[float, float]
    stimuli_problem: str


class DrawableStimuli(NamedTuple):
    """A manifest to draw a session from. `problem` says why it has stand-ins, or is empty."""

    manifest: list[Stimulus]
    problem: str


def preview_of(study: Study, draft: Draft) -> Preview:
    protocol = draft.protocol(study)
    assets = load_assets(protocol, study.protocols)
    manifest, problem = stimuli_for(study, protocol, draft.stimuli_from)
    scripts = [
        Script(protocol, make_plan(protocol, manifest, n, 0, assets=assets), n, study.protocols)
        for n in dict.fromkeys((1, protocol.sessions))
    ]
    screens = dict(_text_screens(scripts[0]))
    lists = {"before": protocol.before, "trial": protocol.trial_steps, "after": protocol.after}
    for key, steps in lists.items():
        screens |= {(key, at): _step_screens(scripts[0], step) for at, step in enumerate(steps)}
    return Preview(screens, (scripts[0].length_s, scripts[-1].length_s), problem)


def stimuli_for(study: Study, protocol: Protocol, listed_as: str = "") -> DrawableStimuli:
    """Return the study's stimuli if a session can be drawn from them, and otherwise stand-ins.

    `listed_as` names a manifest to use in place of the protocol's own.
    """
    listing = protocol
    if listed_as and protocol.manifest:
        listing = protocol.model_copy(update={"manifest": listed_as})
    try:
        manifest = manifest_for_run(study, listing, rehearsal=True)
        make_plan(protocol, manifest, 1, 0, History(study_exclusions(study, protocol)))
    except LabappError as error:
        return DrawableStimuli(stand_in_manifest(protocol), error.plain)
    return DrawableStimuli(manifest, "")


def _text_screens(script: Script) -> Iterator[tuple[KeyPath, list[Display]]]:
    """Yield each text's screen: that of a step which shows it, or else a page of its own."""
    protocol, footer = script.protocol, script.text("proceed")
    steps = [*protocol.opening_steps, *protocol.trial_steps]
    shown = [display for step in steps for display in _step_screens(script, step)]
    for key, _ in protocol.texts:
        text = script.text(key, done=protocol.design.break_every_trials)
        waits = key not in ("paused", "stopped", "no_answer", "type_answer", "proceed")
        with_text: list[Display] = [page for page in shown if page and text in _words_of(page)]
        yield ("texts", key), with_text[:1] or [Page(text, footer if waits else "")]


def _words_of(display: object) -> list[object]:
    return [*vars(display).values(), *getattr(display, "labels", ())]


def _step_screens(script: Script, step: Step) -> list[Display]:
    trial = PlannedTrial(trial=1, block=1, stimulus="", duration_s=0, blank_s=0)
    cue = Cue(step, "", step.seconds and step.seconds[0], (), script.around, trial)
    if isinstance(step, Clip) or step.medium == "picture":
        return [PictureFile("", f"the trial's {step.step}" if step.medium else "a film clip")]
    if isinstance(step, Asking):
        return [question.cells for question in step.questions(cue)]
    if isinstance(step, Rest):
        return [Page(script.announcement(cue), script.text("proceed")), step.display(cue)]
    return [step.display(cue)]
