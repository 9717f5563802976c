"""Settings, each from an environment variable: `cache_gb` is STOOK_CACHE_GB."""

import os
from pathlib import Path

import platformdirs
from pydantic import BaseModel, Field, HttpUrl, ValidationError

from stook.core.model.errors import StookError


class Settings(BaseModel, frozen=True):
    workspace: Path = platformdirs.user_data_path("stook", appauthor=False)
    url: HttpUrl | None = None
    """Where people reach the server, if that is through a reverse proxy."""
    jobs: int = Field(2, gt=0)
    """How many run at once."""
    cache_gb: float = Field(4, gt=0, allow_inf_nan=False)


def settings() -> Settings:
    """The settings from the environment, where an empty variable counts as not set."""
    given = {name: os.environ.get(f"STOOK_{name.upper()}") for name in Settings.model_fields}
    try:
        return Settings.model_validate({name: text for name, text in given.items() if text})
    except ValidationError as error:
        first = error.errors()[0]
        name = f"STOOK_{first['loc'][0]}".upper()
        raise StookError(f'{name} is "{first["input"]}". {first["msg"]}.') from None
