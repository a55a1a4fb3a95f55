"""The constants of XDF 1.0."""

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, FOOTER = range(1, 7)
BOUNDARY_ID = bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4")
# The byte before each sample says how long its time stamp is.
STAMPED, UNSTAMPED = 8, 0
