"""The files of a stored study, in each format version."""
