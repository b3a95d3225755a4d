import pytest

from cases import NAMES, make_case


@pytest.fixture(scope="session", params=NAMES)
def case(request, tmp_path_factory):
    return make_case(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture
def measured(record_property):
    """Checks an error against its limit, and keeps both for the table at the end."""
    def check(what, error, limit):
        record_property(what, f"{error:.1e} of {limit:.1e}")
        assert error <= limit, what

    return check


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for what, figures in report.user_properties:
            terminalreporter.line(f"{report.nodeid.partition('[')[2][:-1]:26} {what:50} {figures}")
