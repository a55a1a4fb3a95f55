"""A protocol says what a study is: its conditions, its steps and its scoring.

`Protocol` is a lab's own. The three published kinds are short ways to write one, and supply their
conditions and steps from a few numbers.

- `protocol_files` has `load_protocol`, which reads a study's file, and `stored_protocol`, which
  rebuilds the protocol that a session stored.
- `base_protocol` and `kinds` have the models, and `protocol_tables` has their smaller tables.
- `rules` checks a protocol as a whole, and `placeholders` fills in its texts.
"""

from labapp.study.protocol.base_protocol import Protocol
from labapp.study.protocol.kinds import (
    QUADRANTS,
    RECALL_CONDITIONS,
    PictureProtocol,
    RecallProtocol,
    SceneProtocol,
)
from labapp.study.protocol.protocol_files import (
    ProtocolRevision,
    load_protocol,
    parse_protocol,
    protocol_name,
    stored_protocol,
    with_counts,
)
from labapp.study.protocol.protocol_tables import MAX_TRIALS, Condition, Quadrants

__all__ = [
    "MAX_TRIALS",
    "QUADRANTS",
    "RECALL_CONDITIONS",
    "Condition",
    "PictureProtocol",
    "Protocol",
    "ProtocolRevision",
    "Quadrants",
    "RecallProtocol",
    "SceneProtocol",
    "load_protocol",
    "parse_protocol",
    "protocol_name",
    "stored_protocol",
    "with_counts",
]
