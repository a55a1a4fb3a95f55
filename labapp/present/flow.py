"""The order of a session: consent, instructions, practice, trials, breaks and the debrief."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial

from labapp.errors import LabappError
from labapp.present.players import Player, RestPlayer
from labapp.present.questions import QuestionPlayer
from labapp.present.scene import Scene
from labapp.present.sounds import Sounds
from labapp.present.speaker import NO_DEVICE, open_speaker
from labapp.present.stage import Stage, Stopped
from labapp.study.plan import PlannedTrial
from labapp.study.script import last_event
from labapp.study.steps import Clip, Rest
from labapp.study.steps.step import Asking, Cue
from labapp.study.stimuli.assets import needs_sound

_SILENT = "No sound device was found, so this rehearsal is silent."


def present_session(stage: Stage) -> None:
    """Present a whole session. Raises `Stopped` if the run is ended before its last step."""
    refresh, protocol, briefing = stage.refresh, stage.script.protocol, stage.link.briefing
    has_clips = any(isinstance(step, Clip) for step in protocol.every_step)
    wants_sound = (protocol.has_sounds or has_clips) and stage.clock.speed == 1
    if wants_sound:
        stage.sounds = Sounds(open_speaker(), stage.clock)
    stage.send(
        stage.clock.now(),
        "display",
        refresh_rate_hz=round(refresh.rate_hz, 2),
        implausible=refresh.problem is not None,
        warning=refresh.problem,
        width_px=stage.window.size[0],
        height_px=stage.window.size[1],
    )
    lacks_speaker = wants_sound and stage.sounds.speaker is None
    if briefing.record.rehearsal:
        setup_warning = _SILENT if lacks_speaker else None
    elif lacks_speaker and needs_sound(protocol, briefing.record.plan, briefing.study.protocols):
        raise LabappError(NO_DEVICE)  # The device was unplugged after the session was prepared.
    else:
        setup_warning = refresh.problem
    with closing(stage.sounds):
        _Flow(stage).run(setup_warning)


def player_for(stage: Stage, cue: Cue) -> Player:
    if isinstance(cue.step, Clip):
        from labapp.present.films import ClipPlayer  # FFmpeg is slow to load.

        return ClipPlayer(stage, cue)
    if isinstance(cue.step, Asking):
        return QuestionPlayer(stage, cue)
    return (RestPlayer if isinstance(cue.step, Rest) else Player)(stage, cue)


class _Flow:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._script, self._plan = stage, stage.script, stage.script.plan
        self._briefing = stage.link.briefing
        self._last_run: PlannedTrial | None = None  # the trial whose blank is still to come

    def run(self, setup_warning: str | None) -> None:
        """Present the session. The experimenter sees `setup_warning` until the trials start."""
        if self._briefing.only_trials:
            self._page("instructions", "instructions")
            self._run_trials()
            self._stage.settle()
            return
        self._stage.setup_warning = setup_warning
        self._introduce()
        self._stage.setup_warning = None
        self._run_trials()
        if self._script.closing:
            self._let_response_settle()
            self._run_steps(self._script.closing)
        with suppress(Stopped):
            self._let_response_settle()
            self._page("debrief", "debrief")

    def _page(self, key: str, name: str, **fields: object) -> None:
        self._stage.page(self._script.text(key, **fields), name)

    def _introduce(self) -> None:
        """Present what comes before the first trial, without what a resumed session has had."""
        past, settling = self._briefing.past_events, self._script.settling
        if self._briefing.finished_trials or "introduced" in past:
            self._page("resumed", "resuming")
        else:
            self._instruct()
        if self._briefing.finished_trials or any(last_event(cue) in past for cue in settling[-1:]):
            return
        self._run_steps(settling)
        self._page("start", "start")

    def _instruct(self) -> None:
        stage = self._stage
        self._page("consent", "consent")
        stage.send(stage.clock.now(), "consent")
        self._run_steps(self._script.opening)
        self._page("instructions", "instructions")
        if self._plan.practice:
            self._page("practice", "practice")
        for trial in self._plan.practice:
            self._run_trial(trial, is_practice=True)
        self._last_run = None
        stage.settle()
        stage.send(stage.clock.now(), "introduced")

    def _run_steps(self, cues: Sequence[Cue]) -> None:
        """Play steps outside the trials. A finished rest or question is not repeated."""
        for cue in cues:
            if last_event(cue) not in self._briefing.past_events:
                with closing(player_for(self._stage, cue)) as player:
                    if self._stage.hold:
                        self._stage.blank(0)
                    player.play(lambda: None)

    def _run_trials(self) -> None:
        every, total = self._script.protocol.design.break_every_trials, len(self._plan.trials)
        for done, trial in enumerate(self._plan.trials):
            if trial.trial in self._briefing.finished_trials:
                continue
            if self._last_run and every and done % every == 0:
                self._let_response_settle()
                self._stage.send(self._stage.clock.now(), "break_start")
                self._page("short_break", "break", done=done, total=total)
                self._stage.send(self._stage.clock.now(), "break_end")
            self._run_trial(trial, is_practice=False)

    def _run_trial(self, trial: PlannedTrial, is_practice: bool) -> None:
        stage, lead_in_s = self._stage, self._script.lead_in_s(trial)
        players: list[Player] = []
        with ExitStack() as held:

            def prepare() -> None:
                players.clear()
                for cue in self._script.trial(trial, is_practice):
                    players.append(held.enter_context(closing(player_for(stage, cue))))
                players[0].preload()

            if not self._is_barred(trial):
                blank_s = self._last_run.blank_s if self._last_run else lead_in_s
                stage.blank(blank_s, prepare, lead_in_s)
            if not self._is_barred(trial):  # An exclusion may have been typed in during a pause.
                self._play(players)
                self._last_run = trial
            elif not is_practice:
                stage.send(stage.clock.now(), "end", trial=trial.trial, skipped=True, excluded=True)

    def _play(self, players: Sequence[Player]) -> None:
        """Play a trial. It ends when its last data are stored, and if skipped asks no questions."""
        last = [player for player in players if player.cue.records][-1]
        was_skipped = False

        def finish(player: Player) -> None:
            if player is last or player.was_skipped:
                player.send(self._stage.clock.now(), "end", skipped=player.was_skipped)

        for player in players:
            if not (was_skipped and player.cue.records):
                player.play(partial(finish, player))
                was_skipped |= player.was_skipped

    def _is_barred(self, trial: PlannedTrial) -> bool:
        return any(map(self._stage.link.is_barred, (trial.stimulus, trial.baseline_stimulus)))

    def _let_response_settle(self) -> None:
        """Show the last trial's blank, when something other than a trial follows."""
        if self._last_run:
            self._stage.wait(self._stage.show(Scene(), "blank") + self._last_run.blank_s)
            self._last_run = None
