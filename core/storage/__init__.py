"""Studies and data sets on disk: revisions, manifests, checksums and atomic writes."""
