"""The examples in the docstrings and in docs/python.md run as they are written."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import labapp
from labapp.store.session import Session
from labapp.store.signal import Signal

PUBLIC = {name: getattr(labapp, name) for name in labapp.__all__}
DOCUMENTED = PUBLIC | {"Session": Session, "Signal": Signal}
MANUAL = Path(__file__).parents[1] / "docs/python.md"


def test_every_public_name_has_an_example():
    assert [name for name, public in PUBLIC.items() if ">>>" not in public.__doc__] == []


@pytest.mark.timeout(480)
def test_the_examples_give_what_they_show(study, monkeypatch):
    monkeypatch.chdir(study.root)
    subprocess.run([sys.executable, "-m", "labapp", "simulate", "S01"], check=True)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    runner.run(doctest.DocTestParser().get_doctest(labapp.__doc__, {}, "labapp", None, None))
    for name, public in DOCUMENTED.items():
        for examples in doctest.DocTestFinder().find(public, name, globs={}):
            runner.run(examples)
    assert runner.failures == 0 and runner.tries > len(DOCUMENTED)

    scripts = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    made = {}
    for script in scripts:
        exec(script, made)
    assert len(made["accuracies"]) and len(made["contrasts"]) and len(made["predicted"]) == 80
