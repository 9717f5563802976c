"""Second step of an import: every table's rows, under one numbering of names."""
