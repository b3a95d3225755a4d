"""No job is ever without its own zip: not if its commit fails or goes unanswered, nor if it draws another's id."""
import os
import uuid

import pytest

from s3_client import S3
from stack import psql
from test_parts import Parts
from user import manifest_of, zip_of


@pytest.fixture
def parts(stack, folder):
    with Parts(stack, folder) as parts:
        assert parts.run("migrate").returncode == 0
        psql(parts.env["FFDL_DATABASE_URL"], "INSERT INTO nodes VALUES ('local', 2000, 1 << 30, 0)")
        yield parts


def stored_zips(parts, name):
    store = S3(parts.env["FFDL_STORE_URL"], "test", "test")
    return store.find("Key", "GET", "ffdl-system", prefix=f"training-{name}-")


@pytest.mark.parametrize("at_commit, status, zips", [
    ("RAISE 'no'", 500, 0),
    ("PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)", 503, 1),  # the API cannot know that it failed
])
def test_the_zip_of_a_job_whose_commit_fails_is_removed_only_if_that_is_certain(parts, at_commit, status, zips):
    name, url = uuid.uuid4().hex[:8], parts.env["FFDL_DATABASE_URL"]
    psql(url, f"""
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {at_commit}; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON jobs INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()""")
    parts.start_api()
    assert parts.user.post(manifest_of("true", name=name), zip_of({"a": ""})).status_code == status
    assert parts.user.jobs() == [] and len(stored_zips(parts, name)) == zips

    psql(url, "DROP FUNCTION fail CASCADE")
    job = parts.user.submit("true", name=name)
    assert [each["model_id"] for each in parts.user.jobs()] == [job]
    assert f"{job}/model.zip" in stored_zips(parts, name)


def test_a_job_that_draws_the_id_of_another_draws_again(parts):
    parts.env["LD_PRELOAD"] = f"{os.environ['FFDL_TEST_BIN']}/stand-in-uuid.so"
    parts.env["ASAN_OPTIONS"] = parts.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    parts.start_api()
    name, zips = uuid.uuid4().hex[:8], [zip_of({"first": ""}), zip_of({"second": ""})]
    jobs = [parts.user.post(manifest_of("true", name=name), each).json()["model_id"] for each in zips]
    assert jobs == [f"training-{name}-{digit * 8}" for digit in "01"]
    assert [parts.user.get(f"/v1/models/{job}/definition").content for job in jobs] == zips
