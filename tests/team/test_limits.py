"""Each stated limit, against a server and commands whose memory and processor time are capped."""

import gzip
import http.client
import json
import resource
import zipfile
import zlib

import pytest

from tests.support.installation import Installation, migrated

MIB = 2**20
GIB = 2**30
DEEP = b"[" * 100_000 + b"]" * 100_000
JSON_ROUTES = ["/api/v1/lineage", "/api/v1/field-operations", "/api/v1/check", "/api/v1/tags"]


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * GIB, 2 * GIB))
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("limits") / "home") as site:
        site.become(migrated)
        site.token = site.admin_token()
        site.serve("--no-worker", preexec_fn=capped)
        yield site
        assert site.request("/healthz")[0] == 200


@pytest.mark.parametrize(
    ("path", "size", "limit"),
    [
        ("/api/v1/imports", 3 * GIB, "2 GiB"),
        ("/api/v1/tags", GIB, "32 MiB"),
        ("/accounts/login/", GIB, "32 MiB"),
    ],
)
def test_an_oversized_body_is_refused_before_it_is_sent(site, path, size, limit):
    connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=20)
    connection.request("POST", path, headers={"Content-Length": str(size)})
    answer = connection.getresponse()
    assert (answer.status, limit in json.load(answer)["detail"]) == (413, True)


@pytest.mark.parametrize("path", JSON_ROUTES)
def test_json_that_is_too_long_or_too_deep(site, path):
    for body, status, said in (
        (b" " * (32 * MIB + 1), 413, "32 MiB"),
        (DEEP, 400, "nested over 200"),
        (b'{"a":' * 201 + b"1" + b"}" * 201, 400, "nested over 200"),
    ):
        found, answer = site.request(path, site.token, body=body)
        assert (found, said in answer["detail"]) == (status, True)


def test_an_event_that_unpacks_to_gigabytes(site):
    packer = zlib.compressobj(1, wbits=31)
    first = packer.compress(bytes(16 * MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    more = packer.compress(bytes(16 * MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    assert site.request("/api/v1/lineage", site.token, body=first + more * 200)[0] == 413


@pytest.mark.parametrize(
    ("query", "said"),
    [("search?q=a&limit=10001", "10000"), (f"search?q={'a' * 2001}", "2,000 characters")],
    ids=["page", "search"],
)
def test_too_large_a_page_or_a_search(site, query, said):
    status, answer = site.request(f"/api/v1/{query}", site.token)
    assert (status, said in str(answer)) == (400, True), answer


def test_failed_sign_ins_are_throttled(site):
    answers = [site.sign_in("guessed", "wrong") for _ in range(6)]
    assert [answer.status_code for answer in answers] == [200] * 5 + [429]
    assert "Try again in 15 minutes" in answers[-1].text


def claiming(path, sizes):
    """A zip whose directory states these sizes, which is all that may be looked at."""
    with zipfile.ZipFile(path, "w") as archive:
        for number, size in enumerate(sizes):
            archive.writestr(f"{number}/node.csv", b"1,,a,Table,1\n")
            archive.infolist()[-1].file_size = size


def node(name="a", type_name="Table", number=1, parent=""):
    return f"node,{number},{parent},{name},{type_name},1\n"


def manta(*rows):
    return lambda path: path.write_text("resource,1,P,Oracle,,\n" + "".join(rows))


BAD_FILES = {
    "4 GiB": ("a.zip", lambda path: claiming(path, [GIB] * 5)),
    "2 GiB": (
        "a.csv.gz",
        lambda path: path.write_bytes(gzip.compress(b"node,1,,a,T,1\n" * MIB, 1) * 160),
    ),
    "100,000": ("a.zip", lambda path: claiming(path, [13] * 100_001)),
    "16 MiB": ("a.csv", lambda path: manta(node(), f"node_attribute,1,a,{'x' * 17 * MIB}\n")(path)),
    "256": ("a.csv", manta(node(), "node," * 300 + "\n")),
    "64 KiB": ("a.csv", manta(node("x" * 70_000))),
    "200 characters": ("a.csv", manta(node(type_name="t" * 201))),
    "10,000": ("a.csv", manta(*(node(f"n{n}", f"t{n}", n) for n in range(10_001)))),
    "200 levels": ("a.csv", manta(*(node(number=n, parent=n - 1 or "") for n in range(1, 300)))),
    "nested over 200": ("a.json", lambda path: path.write_bytes(b'{"Providers": ' + DEEP + b"}")),
}


@pytest.mark.parametrize("limit", BAD_FILES)
def test_a_file_past_a_limit_is_refused_by_name(site, tmp_path, limit):
    name, write = BAD_FILES[limit]
    write(tmp_path / name)
    assert limit in site.run("import", tmp_path / name, status=2, preexec_fn=capped).stderr
