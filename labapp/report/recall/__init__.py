"""The recall study's part of a report.

`recall_report.of_sessions` returns its `Contribution`, and `recall_findings` looks up its scores.
The sections are `recall_answer` (the main result), `eye_control` (what the eyes alone predict),
`comparison` (every feature set and classifier) and `differences` (single features).
`recall_methods` has the paragraphs for the methods text.
"""
