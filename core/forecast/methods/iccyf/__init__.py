"""`iccyf`: the forecast paper's method, a robust regression for each region."""
