"""What a published study adds to a report."""

from collections.abc import Sequence
from dataclasses import dataclass

from labapp.report.page_parts import Block, Section


@dataclass(frozen=True)
class OwnAnswer:
    """The paper's own question as a section, and in a few sentences for the console."""

    section: Section
    headline: Sequence[str]
    is_given: bool = True


def unanswered(question: str, why_not: str, files: Sequence[Block] = ()) -> OwnAnswer:
    """One line in place of the answer. `files` are tables that are written even so."""
    return OwnAnswer(Section(question, [why_not, *files]), [why_not], is_given=False)


@dataclass(frozen=True)
class Contribution:
    """A lab's own study without classes has the empty one.

    `remarks` and `tables` join the section on data quality. `methods` are paragraphs.
    """

    answer: OwnAnswer | None = None
    sections: Sequence[Section] = ()
    remarks: Sequence[str] = ()
    tables: Sequence[Block] = ()
    methods: Sequence[Block] = ()

    @property
    def is_answered(self) -> bool:
        return self.answer is not None and self.answer.is_given
