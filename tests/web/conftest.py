import pytest
from serving import PASSWORD

from stook.core.workspace.workspace import Workspace


@pytest.fixture
def team(workspace):
    """Each person's workspace, by name. The first is the administrator."""
    names = ("admin", "owner", "other")
    return {n: Workspace(workspace.root, workspace.people.add(n, PASSWORD).id) for n in names}
