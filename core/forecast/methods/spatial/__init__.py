"""`spatial`: one hierarchical model of all regions."""

from .prediction import predict

__all__ = ["predict"]
