import subprocess
import sys

import pytest

from catalog.models import OperationList
from headwater.recorder import Recorder
from lineage.formats.runs.operations import Operations
from lineage.formats.runs.recordings import read_recording
from tests.support.needs import ROOT

JSON = "application/json"
ROUTE = "/v3/namespaces/ns/datasets"
ALWAYS = "start=0&end=now%2B1d"


def passengers(run="1"):
    recorder = Recorder("tidy", "ns", run)
    recorder.read("Read", "passengerList", ["id", "firstName", "lastName", "address", "age"])
    recorder.transform("Concat", [("Read", "firstName"), ("Read", "lastName")], ["fullName"])
    recorder.transform("Normalize", [("Read", "address")], ["address"])
    recorder.transform("Forget", [("Read", "age")], [])
    recorder.transform("Stamp", [], ["loaded"])
    inputs = [("Read", "id"), ("Concat", "fullName"), ("Normalize", "address"), ("Stamp", "loaded")]
    recorder.write("Write", "passenger", inputs)
    return recorder


@pytest.fixture
def recorded(catalog, cast):
    for run, time in (("1", 1000), ("2", 2000)):
        body = passengers(run).as_json() | {"time": time}
        body["operations"] = body["operations"][:: 1 if run == "1" else -1]
        assert cast.steward.post("/api/v1/field-operations", body, JSON).status_code == 202
    return lambda path, query="": cast.viewer.get(f"{ROUTE}/{path}?{ALWAYS}&{query}").json()


def test_the_passenger_example(catalog, recorded):
    def sources(field):
        return {name for name in catalog.impact(f"passenger.{field}", upstream=True) if "." in name}

    assert sources("id") == {"passengerList.id"}
    assert sources("fullName") == {"passengerList.firstName", "passengerList.lastName"}
    assert sources("address") == {"passengerList.address"}
    assert sources("loaded") == set()
    assert OperationList.objects.count() == 1


def test_the_routes_give_fields_summaries_and_operations(recorded):
    source = {"namespace": "ns", "dataset": "passengerList"}
    assert recorded("passenger/lineage/fields", "prefix=FULL") == ["fullName"]
    assert recorded("passenger/lineage/fields/fullName", "direction=Incoming") == {
        "incoming": [{"dataset": source, "fields": ["firstName", "lastName"]}]
    }
    dropped = recorded("passengerList/lineage/fields/age", "direction=outgoing")
    assert dropped == {"outgoing": [{"dataset": None, "fields": [None]}]}
    (made,) = recorded("passenger/lineage/fields/fullName/operations")["incoming"]
    assert [operation["name"] for operation in made["operations"]] == ["Read", "Concat", "Write"]
    assert made["programs"] == [{"program": "tidy", "lastExecutedTimeInSeconds": 2000}]
    (used,) = recorded("passengerList/lineage/fields/id/operations")["outgoing"]
    assert [operation["name"] for operation in used["operations"]] == ["Read", "Write"]
    (side,) = recorded("passenger/lineage/allfieldlineage", "direction=both")["incoming"]
    assert (side["entityId"], len(side["relations"])) == (source, 4)
    relations = recorded("passenger/lineage", "collapse=run")["relations"]
    assert sorted((r["accesses"], r["runs"]) for r in relations) == [
        (["read"], ["1", "2"]),
        (["write"], ["1", "2"]),
    ]
    assert recorded("nowhere/lineage/fields") == []


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("start=1000&end=1001", ["id"]),
        ("start=1001&end=2000", []),
        ("start=now-1d%2B4h&end=now", []),
        ("start=2&end=1", 400),
        ("start=-1&end=1", 400),
        ("start=NOW&end=now", 400),
        ("end=now", 400),
    ],
)
def test_a_range_holds_the_runs_that_started_in_it(cast, recorded, query, answer):
    response = cast.viewer.get(f"{ROUTE}/passenger/lineage/fields?prefix=id&{query}")
    assert (response.json() if response.status_code == 200 else response.status_code) == answer


def test_the_page_draws_a_field_and_hides_lists_that_name_what_is_hidden(catalog, cast, recorded):
    url = f"/entities/{catalog.id('passenger')}/operations?field=fullName"
    page = cast.viewer.get(url).text
    assert "Read › firstName" in page
    assert "generated" in page
    cast.admin.post("/grants", {"holder": "viewer", "path": "passenger"})
    assert "passengerList" not in cast.viewer.get(url).text
    assert recorded("passenger/lineage/fields/id/operations")["incoming"] == []


@pytest.mark.parametrize(
    ("index", "change", "message"),
    [
        (1, {"name": "Read"}, "Two operations are named “Read”"),
        (0, {"source": None}, "has no source"),
        (5, {"destination": None}, "has no destination"),
        (5, {"type": "TRANSFORM", "destination": None}, "no WRITE"),
        (1, {"inputs": [{"origin": "Nope", "name": "x"}]}, "“Nope”, which is no operation"),
        (1, {"inputs": [{"origin": "Read", "name": "x"}]}, "which does not output it"),
        (1, {"inputs": [{"origin": "Concat", "name": "fullName"}]}, "cycle"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(cast, index, change, message):
    body = passengers().as_json()
    body["operations"][index] |= change
    answer = cast.steward.post("/api/v1/field-operations", body, JSON)
    assert (answer.status_code, message in answer.json()["detail"]) == (400, True)


def sources_in(recorder):
    operations = Operations.load(read_recording(recorder.as_json()).facets["operations"])
    sources = {
        end.field: {f"{start.name}.{start.field}" for start in starts}
        for end, starts in operations.written.items()
    }
    return sources, operations


def test_stages_pass_fields_through_merge_branches_and_join():
    recorder = Recorder("pipeline")
    for name in ("a", "b", "c.1"):
        recorder.stage(name).read("Read", name, ["id", "x"])
    recorder.stage("both", ["b", "a"]).transform("Trim", ["x"], ["x"])
    recorder.stage("joined", ["both", "c.1"], join=True).transform("Pick", ["c.1.x"], ["y"])
    recorder.stage("sink", ["both"]).write("Write", "out", ["id", "x"])
    recorder.stage("other", ["joined"]).write("Write", "out", ["y"])
    sources, operations = sources_in(recorder)
    assert sources == {"id": {"a.id", "b.id"}, "x": {"a.x", "b.x"}, "y": {"c.1.x"}}
    assert operations.by_name["both.Trim"].inputs[0].origin == "a,b.merge.x"


def test_five_hundred_steps_from_all_to_all():
    recorder = Recorder("long")
    fields = [f"f{n}" for n in range(100)]
    recorder.read("Read", "a", fields)
    for step in range(500):
        recorder.transform(f"Mix {step}", fields, fields)
    recorder.write("Write", "b", fields)
    assert sources_in(recorder)[0]["f7"] == {f"a.{field}" for field in fields}


def test_the_recorder_needs_no_package_and_its_file_imports(catalog, tmp_path):
    code = "from headwater.recorder import Recorder"
    subprocess.run([sys.executable, "-S", "-c", code], cwd=ROOT, check=True)
    passengers().save(tmp_path / "runs.jsonl")
    catalog.import_path(tmp_path / "runs.jsonl")
    assert "passenger.fullName" in catalog.impact("passengerList.lastName")
