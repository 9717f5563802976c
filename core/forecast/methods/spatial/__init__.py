"""`spatial`: one hierarchical model of all regions."""
