"""The methods text, written from the protocol, the scoring and what was really done.

`section.methods_section` joins the paragraphs of `procedure`, `recording_text`, `exclusion_text`
and `statistics_text`. `permutation_text` has sentences that the published studies share.

Whatever labapp cannot know stands in square brackets, for the author to fill in.
"""
