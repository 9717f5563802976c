"""Commands that run the dashboard and look after its accounts."""

import gc
import sys
from typing import Annotated

import typer
from typer import Option

from .options import HOME, WorkspaceFolder
from .terminal import note


def serve(
    host: Annotated[str, Option(envvar="STOOK_HOST")] = "127.0.0.1",
    port: Annotated[int, Option(envvar="STOOK_PORT", min=0, max=65535)] = 8050,
    workspace: WorkspaceFolder = HOME,
    browser: Annotated[bool, Option(help="Open the dashboard in a browser.")] = True,
) -> None:
    """Run the dashboard. This is what `stook` alone does."""
    gc.disable()  # while the libraries load; the app enables it again
    from stook import app as dashboard

    dashboard.serve(host, port, workspace, browser)


def admin(name: str, workspace: WorkspaceFolder = HOME) -> None:
    """Make NAME an administrator of the team's server, with a new password.

    The password is asked for, or read from standard input.
    """
    from stook.core.workspace.workspace import open_workspace

    people = open_workspace(workspace).people
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    note(f"{people.appoint(name, password).name} is an administrator, and can sign in now.")
