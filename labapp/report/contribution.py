"""What a published study adds to a report."""

from collections.abc import Sequence
from dataclasses import dataclass

from labapp.report.page_parts import Block, Section


@dataclass(frozen=True)
class OwnAnswer:
    """The answer to a paper's question: a section, and a few sentences for the headline."""

    section: Section
    headline: Sequence[str]
    is_given: bool = True


def unanswered(question: str, why_not: str, files: Sequence[Block] = ()) -> OwnAnswer:
    """Return one line in place of an answer. The tables in `files` are still written."""
    return OwnAnswer(Section(question, [why_not, *files]), [why_not], is_given=False)


@dataclass(frozen=True)
class Contribution:
    """A published study's parts of a report. For a lab's own study, it may be empty.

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
