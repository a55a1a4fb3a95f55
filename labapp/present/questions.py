"""Asking a step's questions, one screen each."""

from collections.abc import Callable

from labapp.present import answer_boxes, drawings
from labapp.present.pictures import image_of
from labapp.present.players import Player
from labapp.present.scene import Click, Input, Scene
from labapp.simulation.ratings import model_answer
from labapp.study.steps.displays import Cells
from labapp.study.steps.step import Asking
from labapp.study.steps.step_data import Answer, Question

_CONFIRM_S = 0.5
_NO_ANSWER_S = 1.5


class QuestionPlayer(Player):
    """Asks a step's questions, and stores each answer as soon as it is given."""

    def play(self, when_recorded: Callable[[], object]) -> None:
        stage, cue, step = self.stage, self.cue, self.cue.step
        assert isinstance(step, Asking)
        questions = step.questions(cue)
        answers: list[Answer | None] = []
        for question in questions:
            answers.append(self._ask(question, is_first=not answers))
            for name, fields in step.stored(cue, answers):
                self.send(stage.clock.now(), name, **(fields if cue.trial else {"answers": fields}))
            if len(answers) == len(questions):
                stage.sounds.drop_waiting()
                when_recorded()
            self._confirm(question, answers[-1])

    def _ask(self, question: Question, is_first: bool) -> Answer | None:
        stage, size = self.stage, self.stage.window.size
        image = self.image if is_first else image_of(question.cells, size)
        sounds = self.sounds if is_first else ()
        shown_s = stage.show(Scene(pointer=True), question.title, image, sounds=sounds)
        self._typed = ""
        return stage.answer(
            shown_s,
            lambda pressed: self._choice(question.cells, pressed),
            model_answer(stage.script, self.cue, question),
            question.timeout_s,
        )

    def _choice(self, shown: Cells, pressed: Input) -> int | None:
        """Return the answer that an input gives, or None. A typed number needs Enter."""
        window = self.stage.window
        if isinstance(pressed, Click):
            return answer_boxes.cell_at(shown, window.size, pressed)
        if shown.keys:
            return shown.keys.index(pressed) if pressed in shown.keys else None
        if pressed == "return" and self._typed:
            return shown.captions.index(self._typed)
        if pressed == "backspace" or pressed.isdecimal():
            # A digit that would give too large a number starts a new one.
            longer = self._typed[:-1] if pressed == "backspace" else self._typed + pressed
            self._typed = next((x for x in (longer, pressed) if x in shown.captions), "")
            marked = shown.captions.index(self._typed) if self._typed else None
            window.load(answer_boxes.draw_cells(window.size, shown, marked))
            self.stage.frames.flip()
        return None

    def _confirm(self, question: Question, answer: Answer | None) -> None:
        """Briefly show the chosen answer, or the text for a time-out."""
        stage, size = self.stage, self.stage.window.size
        if answer:
            image = answer_boxes.draw_cells(size, question.cells, answer.choice)
            stage.keep_up(stage.show(Scene(), f"{question.title} given", image) + _CONFIRM_S)
        else:
            image = drawings.page(size, stage.script.text("no_answer"))
            stage.keep_up(stage.show(Scene(), "no answer", image) + _NO_ANSWER_S)
