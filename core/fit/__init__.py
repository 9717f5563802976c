"""Goodness of fit against observations."""


def __getattr__(name: str) -> object:
    if name != "fit_indices":
        raise AttributeError(name)
    from .indices import fit_indices  # loads NumPy

    return fit_indices
