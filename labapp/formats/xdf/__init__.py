"""XDF, the format of a session's raw files and of other LSL recorders.

An XDF file is a series of chunks: a header for each stream, then samples and clock offsets.

- `xdf_writer.XdfWriter` appends chunks, so that the file is readable wherever it is cut.
- `xdf_reader.read_xdf` returns every whole chunk's samples and time stamps, stream by stream. It
  decodes them with `samples`.
- `xdf_recording.read_xdf_recording` puts those streams on one time line, for an import.
- `header.read_file_header` reads only the first chunk, which says whose session the file holds.
"""
