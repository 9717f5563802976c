"""Errors in the terms of the command line."""

from stook.core.model.errors import StookError

_COMMANDS = {"restore": "`stook restore`"}
"""The remedies that are another command, not an option of this one."""


def for_terminal(error: StookError) -> str:
    """The error's message, with the option that would put it right."""
    if not (remedy := error.remedy):
        return error.statement
    option = _COMMANDS.get(remedy.setting, f"--{remedy.setting}")
    if remedy.answers:
        option = " or ".join(f"{option} {answer}" for answer in remedy.answers)
    elif remedy.example:
        option += f' "{remedy.example}"'
    return f"{error.statement} {remedy.advice}: {option}."
