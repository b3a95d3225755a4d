"""Every route of the server's own table, called by everyone who should be refused."""
import os
import re
import subprocess
from collections import namedtuple
from types import SimpleNamespace

import pytest

from machine import runners
from team import bearer, environment, member, new_token, platform

Route = namedtuple("Route", "method pattern access")
ROUTES = [Route(*line.split()) for line in subprocess.check_output(
    [f"{os.environ['FFDL_BIN']}/ffdl-server", "_routes"], text=True).splitlines()]

# All that may be called with no login.
PUBLIC = {("GET", path) for path in [
    "/", "/ui", "/ui/{view...}", "/assets/{name...}", "/health", "/livez", "/readyz", "/metrics", "/openapi.json",
    "/swagger.json", "/docs", "/v1/manifest.schema.json", "/v1/session"]} | {
    ("POST", "/v1/session"), ("DELETE", "/v1/session")}
# The routes whose placeholder is not something of one user's.
NOBODYS = {"/v1/examples/{name}/data"}

PRIVATE = [route for route in ROUTES if route[:2] not in PUBLIC]
RUNNERS = [route for route in PRIVATE if route.pattern.startswith("/internal/")]
USERS = [route for route in PRIVATE if route not in RUNNERS]


@pytest.fixture(scope="module")
def team():
    """Ada has a running job, with a result, a webhook, a bucket and a token."""
    with platform(lambda _: "api: {failed_logins: 10000}\nallow_addresses: [127.0.0.1]") as stack:
        ada = member(stack, "ada-lovelace")
        assert ada.call("PUT", "/v1/data/adas-bucket/ada-lovelace", data=b"adas-secret").ok
        job = ada.submit("echo adas-secret; sleep 600", name="adas-job", grace_period=1)
        ada.await_output(job, "adas-secret")
        assert ada.call("POST", f"/v1/models/{job}/events/logs/ada-lovelace", json={"url": f"{ada.url}/health"}).ok
        new_token(ada, "ada-lovelace")
        [runner_token] = {environment(pid).get("FFDL_RUNNER_TOKEN") for pid in runners(stack)} - {None}
        with ada:
            yield SimpleNamespace(ada=ada, bob=member(stack, "bob"), admin=member(stack, "root", admin=True), job=job,
                                  runner_token=runner_token)


def call(team, user, route, **options):
    words = {"id": team.job, "bucket": "adas-bucket", "type": "logs"}
    path = re.sub(r"{(\w+)\.*}", lambda found: words.get(found[1], "ada-lovelace"), route.pattern)
    return user.call(route.method, path, json=None if route.method == "GET" else {"status": "halt"}, **options)


def exceptions(team, user, routes, statuses, **options):
    assert routes
    replies = {route: call(team, user, route, **options).status_code for route in routes}
    return {route: status for route, status in replies.items() if status not in statuses}


def test_only_the_listed_routes_are_public_and_each_says_who_may_call_it():
    assert {route[:2] for route in ROUTES if route.access == "anyone"} <= PUBLIC
    assert all((route.access in ("runner", "store")) == (route in RUNNERS) for route in PRIVATE)
    assert all((route.access == "store") == route.pattern.startswith("/internal/v1/store/") for route in PRIVATE)
    assert all(route.access.startswith("owner") == ("{id}" in route.pattern) for route in USERS)
    assert [route[:2] for route in ROUTES if route.access == "owner-or-admin"] == [("PATCH", "/v1/models/{id}")]


def test_each_refuses_no_login_and_every_kind_of_wrong_one(team):
    bob = team.bob
    revoked = new_token(bob, "revoked")
    assert bob.call("DELETE", "/v1/tokens/revoked").ok
    cookie = f"ffdl-session-{bob.url.rpartition(':')[2]}={'0' * 64}"
    for options in [{"auth": None}, {"auth": ("ada-lovelace", "wrong")}, {"auth": ("test-user", "test")},
                    {"auth": ("ada-lovelace", new_token(bob, "his"))}, bearer(revoked),
                    bearer(team.runner_token[:-8] + "0" * 8), {"auth": None, "headers": {"Cookie": cookie}},
                    {"auth": None, "headers": {"X-Watson-Userinfo": "bluemix-instance-id=ada-lovelace"}},
                    {"auth": None, "headers": {"X-Watson-Userinfo": "bluemix-instance-id=test-user"}}]:
        assert exceptions(team, bob, PRIVATE, {401}, **options) == {}, options


def test_each_refuses_another_user_or_tells_them_nothing_of_the_first(team):
    naming = [route for route in USERS if "{" in route.pattern and route.pattern not in NOBODYS]
    for route in USERS:
        if route.method == "GET" and route not in naming:
            assert not re.search("ada-lovelace|adas-", call(team, team.bob, route).text), route
    assert exceptions(team, team.bob, naming, {403, 404}) == {}

    # The paths are real ones: their owner is let in, and has lost nothing.
    hers = [route for route in naming if route.method == "GET" and route.access != "admin"]
    assert not any("you have no job" in call(team, team.ada, route).text for route in hers)
    assert exceptions(team, team.ada, hers, {200, 400, 404, 409}) == {}
    assert team.ada.get("/v1/data/adas-bucket/ada-lovelace").text == "adas-secret"
    assert team.ada.get(f"/v1/models/{team.job}/events/logs/ada-lovelace").ok
    assert team.ada.get("/v1/tokens").json()["tokens"]
    assert team.ada.status(team.job)["status"] == "PROCESSING"


def test_an_admins_routes_refuse_a_user_and_a_jobs_refuse_an_admin(team):
    assert exceptions(team, team.bob, [route for route in USERS if route.access == "admin"], {403}) == {}
    assert exceptions(team, team.admin, [route for route in USERS if route.access == "owner"], {404}) == {}


def test_runners_and_users_cannot_stand_in_for_each_other(team):
    for user in [team.ada, team.admin]:
        assert exceptions(team, user, RUNNERS, {401}) == {}
        assert exceptions(team, user, RUNNERS, {401}, **bearer(new_token(user, "for-runners"))) == {}
    assert team.ada.call("GET", "/internal/v1/assignment", **bearer(team.runner_token)).status_code == 200
    assert exceptions(team, team.ada, USERS, {401}, **bearer(team.runner_token)) == {}
    assert exceptions(team, team.ada, USERS, {401}, auth=("ada-lovelace", team.runner_token)) == {}


def test_an_admin_may_halt_anyones_job_and_the_trail_says_who_did(team):
    job = team.ada.submit("sleep 600")
    team.admin.halt(job)
    team.ada.finish(job, "HALTED")
    events = team.admin.get(f"/v1/audit?target={job}").json()["events"]
    assert [(event["user"], event["action"]) for event in events] == [
        ("root", "PATCH /v1/models/{id}"), ("ada-lovelace", "POST /v1/models")]
