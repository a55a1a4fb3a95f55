import pandas as pd
import pytest

from labapp.exchange.options import ImportOptions
from labapp.store.session import load_session
from labapp.workflows.import_recording import import_recording


@pytest.fixture
def bring(study, tmp_path):
    """Import a file, perhaps with an events table, and open the session."""

    def run(path, table=None, **options):
        if table is not None:
            options["events"] = tmp_path / "events.csv"
            text = (
                table
                if isinstance(table, bytes)
                else pd.DataFrame(table).to_csv(index=False).encode()
            )
            options["events"].write_bytes(text)
        options = {"protocol": "iaps"} | options
        done = import_recording(study, path, "P01", ImportOptions(**options))
        session = load_session(done.folder)
        assert session.record.warnings == list(done.warnings)
        return session, " ".join(done.warnings)

    return run
