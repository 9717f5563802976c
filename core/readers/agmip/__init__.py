"""The tables in which AgMIP collects many models' results."""
