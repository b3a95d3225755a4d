"""The published JSON Schema says what the server's parser does."""
import copy
import json
import re
from pathlib import Path

import jsonschema
import pytest
import requests
import yaml

REPOSITORY = Path(__file__).parents[2]
SCHEMA = json.loads((REPOSITORY / "lib/manifest/manifest.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
LOGIN = {"auth_url": "https://store.invalid", "user_name": "u", "password": "p"}
NO_BUCKET = {"container": "?"}  # so that no store is ever tried
BASE = {
    "name": "n",
    "framework": {"name": "native", "version": 1, "command": "true"},
    "data_stores": [
        {"training_data": NO_BUCKET, "connection": LOGIN},
        {"type": "swift_datastore", "training_data": NO_BUCKET, "connection": LOGIN},
        {"training_data": NO_BUCKET, "connection": {"type": "host_mount", "path": "/srv"}},
        {"training_results": {"container": "results"}}],
    "env": {},
    "hyperparams": {},
    "evaluation_metrics": {"type": "regex_extractor",
                           "groups": {"g": {"regex": "%{FLOAT:x}", "scalars": {"x": {"value": "$x"}}}}},
}
SWEEP = {"method": "asha", "metric": "x", "goal": "minimize", "trials": 1, "space": {"a": {"log": [1, 2]}},
         "rungs": {"min": 1, "max": 9}}  # is added for the fields within it
GONE = object()
# A field, values that are right for it, and values that are wrong.
CASES = [
    ("name", ["My job", 7], ["", " ", None, GONE, ["a"], "x" * 257]),
    ("description", ["", None, 1.5], [{}, "x" * 16385]),
    ("cpus", [1, 0.25, "500m", 0, None], [-1, 0.001, 5000, "two", [1]]),
    ("memory", ["1Gb", "1.5 GB", "512Mi", "2g", 0], [1024, "1024", "1,5GB", "-1GB", "GB"]),
    ("storage", ["10GB"], ["lots"]),
    ("gpus", [0, None], [-1, 0.5, "one", 1025]),
    ("learners", [1, 0, 2], [-1, 1.5, "many", 251]),
    ("ps", [0, 2, None, {}, {"number": 2, "cpus": "250m", "memory": "64MB", "gpus": 0, "port": 3000, "command": "x",
                             "env": {"A": "${URL}"}}],
     [-1, 1.5, "many", [1], 250, {"port": 80}, {"command": " "}, {"env": {"PATH": "x"}}, {"memory": 5}]),
    ("chief", [1, True, False, {"number": 1}], [2, {"number": 2}]),
    ("evaluator", [1, {"cpus": 0.1}], [2]),
    ("completion", ["all", "chief", None], ["some"]),
    ("priority", [-100, 100, "low", "high"], [101, 1.5, "urgent", [1]]),
    ("time_limit", [0, 90, "90s", "1.5h", "1d 2h30m"], [-1, "", "soon", "1h30", "30m1h", [1]]),
    ("retries", [0, 100], [-1, 101, 0.5, "often"]),
    ("disk", ["500MB", "1GiB"], [10, "lots"]),
    ("grace_period", [0, 2.5, "10s"], [-1, 3601, "2m"]),
    ("framework", [], ["native", None, GONE]),
    ("framework.name", [], ["", GONE]),
    ("framework.version", ["1.10", 2], [None, GONE, [1]]),
    ("framework.command", ["a;\nb"], [" ", GONE, ["a", "b"]]),
    ("data_stores", [[], None], [{}, [None], [{"id": "x"}], [{"training_data": "b"}], [{"type": "mount_volume"}]]),
    ("data_stores.0.type", ["mount_cos", "s3_datastore", "bluemix_objectstore"], ["s3"]),
    ("data_stores.0.connection", [None, {"auth_url": "http://s3.default.svc.cluster.local"}], [{}, "x"]),
    ("data_stores.0.connection.auth_url", ["http://h:9000/", "${URL}"], ["test", "http://h/b", "http://k:s@h", GONE]),
    ("data_stores.0.connection.password", [7, "${URL}"], ["", GONE]),
    ("data_stores.0.connection.addressing", ["auto", "path", "virtual"], ["host"]),
    ("data_stores.0.connection.signature", ["v2", "v4"], [2]),
    ("data_stores.0.connection.session_token", ["t"], [["t"]]),
    ("data_stores.0.connection.ca_certificate", [PEM], ["ca.pem"]),
    ("data_stores.1.connection.auth_url", ["https://h/identity/v3"], ["h/v3", "https://h/v3?x"]),
    ("data_stores.1.connection.project_id", ["p", 7], [{}]),
    ("data_stores.1.connection.session_token", [], ["t"]),
    ("data_stores.2.connection.path", [], ["srv", "/srv/../etc", GONE]),
    ("data_stores.3.training_results.container", ["a_b/c/", "s3://abc"], ["/abc", "a b", "abc/../c", GONE]),
    ("env", [{"A": 1, "_b": None, "C": "${URL}"}], [["A=1"], {"1A": 1}, {"a-b": 1}, {"A": []}]),
    ("hyperparams", [{"rate": 1e-5, "on": True, "tag": "1.10"}], [{"a": None}, {"a": [1]}, {"": 1}]),
    ("sweep", [None, {"method": "grid", "metric": "g/x", "goal": "maximize", "space": {"a": [1]}}], [{}, "grid"]),
    ("sweep.method", [], ["bayes", "random"]),
    ("sweep.goal", ["maximize"], ["up", GONE]),
    ("sweep.trials", [5000], [0, 5001, GONE]),
    ("sweep.parallel", [1, 250], [0, 251]),
    ("sweep.seed", [0, 2**32 - 1], [-1, 2**32]),
    ("sweep.max_failures", [1], [0]),
    ("sweep.space", [], [{}, [], {"PATH": [1]}, GONE]),
    ("sweep.space.a", [[1, "b", True], {"choices": [1]}, {"uniform": [-1, "1e-5"], "points": 2}, {"integer": [3, 3]},
                       {"log_integer": [1, 9]}],
     [1, [], [1, 1], [[1]], {}, {"log": [0, 1]}, {"log": [1]}, {"integer": [0.5, 1]}, {"log": [1, 2], "points": 1},
      {"log": [1, 2], "uniform": [1, 2]}]),
    ("sweep.rungs", [{"variable": "n", "min": 1, "max": 2, "factor": 2}],
     [GONE, {"min": 1}, {"min": 0, "max": 2}, {"min": 1, "max": 2, "factor": 1},
      {"variable": "1", "min": 1, "max": 2}]),
    ("env", [], [{name: "x"} for name in SCHEMA["definitions"]["variable"]["not"]["enum"]]),
    ("evaluation_metrics", [{"type": name} for name in ("tensorboard", "file", "none", None)], ["tensorboard"]),
    ("evaluation_metrics.type", [], ["my/collector"]),
    ("evaluation_metrics.line_lookahead", [0, 100], [101, -1, 1.5]),
    ("evaluation_metrics.groups.g.regex", [], ["", GONE]),
    ("evaluation_metrics.groups.g.scalars.x", [{"type": "INT", "value": 3}], ["$x", {}, {"type": "REAL", "value": 1}]),
]


def steps_of(field):
    return [int(step) if step.isdigit() else step for step in field.split(".")]


def changed(field, value):
    manifest = parent = json.loads(json.dumps({**BASE, "sweep": SWEEP} if field.startswith("sweep.") else BASE))
    *way, last = steps_of(field)
    for step in way:
        parent = parent[step]
    if value is GONE:
        del parent[last]
    else:
        parent[last] = copy.deepcopy(value)
    return manifest


@pytest.fixture(scope="module")
def findings_of(stack):
    with requests.Session() as session:
        session.trust_env = False
        session.auth = stack.env["DLAAS_USERNAME"], stack.env["DLAAS_PASSWORD"]

        def dry_run(manifest):
            parts = {"manifest": json.dumps(manifest), "variables": '{"URL": "https://store.invalid"}'}
            reply = session.post(stack.env["DLAAS_URL"] + "/v1/models?dry_run=true", files=parts, timeout=120)
            return {(finding["field"], finding["message"]) for finding in reply.json()["findings"]}
        yield dry_run


def schema_faults(manifest):
    return {(error.json_path, error.message) for error in VALIDATOR.iter_errors(manifest)}


def test_the_schema_is_served_and_installed(user):
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert user.get("/v1/manifest.schema.json", auth=None).json() == SCHEMA
    assert json.loads((user.stack.bin.parent / "share/ffdl/manifest.schema.json").read_text()) == SCHEMA


def test_the_schema_and_the_parser_agree_on_every_value(findings_of):
    known_findings, known_faults = findings_of(BASE), schema_faults(BASE)
    for field, right, wrong in CASES:
        for value, is_wrong in [(value, False) for value in right] + [(value, True) for value in wrong]:
            manifest = changed(field, value)
            verdicts = findings_of(manifest) - known_findings, schema_faults(manifest) - known_faults
            assert tuple(map(bool, verdicts)) == (is_wrong, is_wrong), (field, value, verdicts)


def test_they_know_the_same_keys(findings_of):
    top, parts = SCHEMA["properties"], SCHEMA["definitions"]
    for field, schema in {
        "": SCHEMA, "framework.": top["framework"], "data_stores.0.": parts["store"],
        "data_stores.3.training_results.": parts["container"], "data_stores.0.connection.": parts["s3"],
        "data_stores.1.connection.": parts["swift"], "data_stores.2.connection.": parts["volume"],
        "evaluation_metrics.": top["evaluation_metrics"], "evaluation_metrics.groups.g.": parts["group"],
        "evaluation_metrics.groups.g.scalars.x.": parts["fields"]["additionalProperties"],
        "sweep.": top["sweep"], "sweep.rungs.": top["sweep"]["properties"]["rungs"],
    }.items():
        message, = [message for where, message in findings_of(changed(field + "zzzzzz", 1)) if where.endswith("zzzzzz")]
        assert set(message.removeprefix("unknown key; the keys here are ").split(", ")) == set(schema["properties"])


def test_the_examples_and_the_manual_follow_it():
    texts = [path.read_text() for path in REPOSITORY.glob("examples/*/manifest*.yml")]
    manual = re.findall(r"```yaml\n(name:.*?)```", (REPOSITORY / "docs/manifest.md").read_text(), re.DOTALL)
    assert texts and manual
    for text in texts + manual:
        VALIDATOR.validate(yaml.safe_load(text))
