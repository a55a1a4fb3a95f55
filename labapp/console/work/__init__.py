"""The worker processes, and the tasks that they run so that the window never waits.

A task is a function whose last argument is the progress callback. A view binds the other arguments
with `functools.partial`, and gives the task to `Shell.ask` or `TaskDialog.work`.
`worker.without_progress` makes a task of a workflow that takes no such callback.

`jobs.Worker` is the window's end of the pipe, and `worker.serve` is the process at the other end.
The tasks are in `menu_tasks`, `protocol_tasks` and `session_tasks`. They import a slow workflow
only when they are called, to keep it out of the window's process. `log` stores tracebacks.
"""
