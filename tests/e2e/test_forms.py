"""Forms as other languages' HTTP libraries write them."""
from user import manifest_of, zip_of

MODEL = zip_of({"README": "hello"})
PART = b"--an edge\r\nContent-Disposition: form-data; name=%s; filename=a; filename*=utf-8''a\r\n\r\n%s\r\n"
PARTS = [(b"model_definition", MODEL), (b"notes", b"not asked for"), (b"manifest", manifest_of("true").encode())]


def post(user, parts, end=b"--an edge--\r\n\r\nthe end"):
    body = b"".join(PART % part for part in parts)
    return user.call("POST", "/v1/models", data=body + end,
                     headers={"Content-Type": 'multipart/form-data; boundary="an edge"; charset=UTF-8'})


def test_unquoted_names_a_parameter_after_the_boundary_and_an_epilogue_are_read(user):
    reply = post(user, PARTS)
    assert reply.status_code == 201, reply.text
    assert user.get(reply.headers["Location"] + "/definition").content == MODEL


def test_a_form_that_is_cut_off_or_has_a_part_twice_is_refused(user):
    assert "cut off" in post(user, PARTS, end=b"").json()["error"]
    assert "more than one part 'manifest'" in post(user, [(b"manifest", b""), *PARTS]).json()["error"]
    assert user.jobs() == []
