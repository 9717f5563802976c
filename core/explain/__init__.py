"""Why the models differ, and under which conditions."""
