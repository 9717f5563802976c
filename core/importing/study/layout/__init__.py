"""First step of an import: deciding how each table is to be read."""
