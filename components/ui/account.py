"""The foot of the menu on a team's server: who is signed in."""

from dash import html

from stook.core.workspace.workspace import Workspace


def account(workspace: Workspace) -> list[html.Div]:
    if workspace.user is None:
        return []
    name = workspace.people.roster().by_id(workspace.user).name
    content = [html.Span(name, title=name), html.Button("Sign out", className="sign-out")]
    return [html.Div(content, className="account")]
