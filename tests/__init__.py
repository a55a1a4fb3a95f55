"""A package, so that `tests.console` is ours and not that of an installed library."""
