"""Tables in no model's format, whose columns are told by their headings and cells."""
