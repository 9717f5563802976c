"""Between the rows and the blocks: the study's cases, and the attributes of cases and runs."""
