"""Small pieces that pages put in their own cards and toolbars."""

from typing import Any

from dash import html


def link_button(
    content: Any, target: str, className: str = "button", **attributes: Any
) -> html.Button:
    """A button that applies a `link`."""
    return html.Button(content, className=className, **{"data-link": target, **attributes})


def folded(title: str, controls: list[Any], id: str) -> html.Details:
    """Controls behind a button."""
    return html.Details(
        [html.Summary(title), html.Div(controls)], id=f"folded-{id}", className="more"
    )


def drop_zone(title: str, hint: str, folder: str = "", target: str = "?") -> html.Div:
    """Streams dropped files and folders into the upload batch that the URL's `batch` names.

    It starts a batch if there is none. Files land under `folder`; then `target`, a `link` or an
    `address`, is applied together with the batch.
    """
    attributes: dict[str, Any] = {"data-folder": folder, "data-target": target}
    buttons = [
        html.Button("Choose files", className="button choose-files"),
        html.Button("Choose a folder", className="button choose-folder"),
    ]
    content = [html.Strong(title), html.Span(hint), html.Div(buttons)]
    return html.Div(content, className="drop-zone", **attributes)
