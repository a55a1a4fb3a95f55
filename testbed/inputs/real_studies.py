"""The mimicry and fear studies, from their files by the command line, as a lab would do it."""

import subprocess
import sys
from pathlib import Path

from labapp.study.folder import Study

MIMICRY = """
title = "Facial mimicry under oxazepam"
roles = ["cor", "zyg", "sc"]
conditions = { happy = { count = 4 }, neutral = { count = 4 }, angry = { count = 4 } }
trial = [{ step = "picture", seconds = 6 }]

[analysis]
primary = ["ZYG-EMG-change", "COR-EMG-change"]
leave_out = "included_by_authors=False"
contrasts = [{ a = "happy", b = "angry" }, { a = "happy", b = "angry", groups = "treatment" }]
"""
FEAR = """
title = "Category fear conditioning"
roles = ["sc"]
sessions = 3
conditions = { "CS+" = { count = 24 }, "CS-" = { count = 24 } }
trial = [{ step = "picture", seconds = [4, 5] }]
scoring = { skin_transforms = "sqrt", bins_until_s = 8 }

[analysis]
primary = "SC-response-magnitude"
within = "phase"
leave_out = "shock=1"
leave_out_after = "shock=1"
"""
_PHASES = ("acquisition", "extinction", "renewal")


def _study(root: Path, name: str, protocol: str) -> Study:
    study = Study.create(root)
    (study.protocols / f"{name}.toml").write_text(protocol, encoding="utf-8")
    return study


def _labapp(study: Study, *arguments: object) -> None:
    """Not everybody has every phase, so an import may end with some files failed."""
    command = [sys.executable, "-m", "labapp", *map(str, arguments)]
    subprocess.run(command, cwd=study.root, check=False, capture_output=True)


def mimicry(root: Path, data: Path) -> Study:
    study, files = _study(root, "mimicry", MIMICRY), data / "facial_emg_mimicry"
    _labapp(
        study,
        *("import", files / "s{participant}.npz", "--events", files / "events.csv.gz"),
        *("--protocol=mimicry", "--channel=cor=cor_env", "--channel=zyg=zyg_env"),
        *("--unit=cor=mV", "--unit=zyg=mV", "--unit=sc=uS"),
    )
    _labapp(study, "participants", files / "subjects.csv.gz")
    return study


def fear(root: Path, data: Path) -> Study:
    study, files = _study(root, "fear", FEAR), data / "fear_conditioning"
    for number, phase in enumerate(_PHASES, 1):
        _labapp(
            study,
            *("import", files / "{participant}.npz", "--events", files / "events.csv.gz"),
            *("--protocol=fear", f"--session={number}", f"--session-name={phase}={number}"),
            *(f"--channel=sc={phase}_nS", "--unit=sc=0.001 uS"),
            *("--column=session=phase", "--column=onset=onset_s"),
        )
    return study
