"""What must hold of deployments on any executor, with each replica in a pod."""
import pytest

from deployments import *  # noqa: F401, F403
from user import User


@pytest.fixture(scope="module")
def owner(release):
    with User(release) as admin:
        yield admin


@pytest.fixture
def kill(release):
    return lambda replica: release.kubectl("delete", "pod", "--selector", f"training_id={replica}", "--force")
