"""One `Source` for each kind of device, and the bindings that it needs.

- `mp150` reads a BIOPAC unit directly, through the library that `mpdev` loads.
- `acqknowledge` receives a running AcqKnowledge's data, and steers it with `acqknowledge_control`.
- `lsl` reads one LSL stream, which `lsl_streams` finds and describes.
- `replay` and `simulated` need no device, and serve rehearsals. Each is a `source.PlayedSource`.
"""
