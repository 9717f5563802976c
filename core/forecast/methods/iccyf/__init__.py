"""`iccyf`: the forecast paper's method, a robust regression for each region."""

from .prediction import predict

__all__ = ["predict"]
