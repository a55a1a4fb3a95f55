"""Turning the results of `labapp.analysis` into one HTML page, with its CSVs and figures.

`build_report.report_of_sessions` and `report_of_table` return a `Report`: plain sections of text,
tables and figures, which can be cached. `page_parts` defines those parts, and its `write_report`
writes them to a folder.

Every report of sessions has:

* `conditions`: whether the conditions differ;
* `period_tables`: the measures of rests and other named periods;
* `data_quality`: what was left out, and why;
* `methods`: a methods text for a paper.

`pictures`, `recall` and `scenes` each add their paper's analysis, as a `contribution`.
`session_overview` measures the sessions for all of these. `cards`, `number_text`, `drawing` and
`beside_chance` give answers, numbers and figures the same look everywhere.
"""
