import pytest

from tests.support.lake import dataset, load
from tests.web.test_gate import allow

DATED = r"^sales_\w*?(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)\.csv$"


@pytest.fixture
def send(catalog, cast):
    load(
        catalog,
        dataset(
            "old", RegularExpression=DATED, StartValidDate="2020-01-01", EndValidDate="2024-06-30"
        ),
        dataset("new", RegularExpression=DATED, StartValidDate="2024-07-01", FilesPerDrop=2),
        dataset("tests", RegularExpression="_test"),
        dataset("greedy", RegularExpression="^(a+)+$"),
    )

    def post(name, client=cast.steward, **more):
        return client.post("/api/v1/assets", {"name": name, **more}, "application/json").json()

    return post


def test_name_and_date_find_the_dataset(send):
    assert send("sales_20240630.csv")["entity"]["path"] == "/Lake/old"
    assert send(r"C:\in\sales_20240701.csv")["entity"]["path"] == "/Lake/new"
    assert send("sales_20240701.csv", date="2024-01-01")["entity"]["path"] == "/Lake/old"


@pytest.mark.parametrize(
    ("name", "date", "message"),
    [
        ("other.csv", "2024-01-01", "No dataset's RegularExpression matches"),
        ("a" * 400 + "!", "2024-01-01", "No dataset's RegularExpression matches"),
        ("sales_20190101.csv", "2019-01-01", "(valid from 2024-07-01), but not on 2019-01-01"),
        ("sales_test20240801.csv", "2024-08-01", "several datasets: /Lake/new"),
    ],
)
def test_none_or_several_is_an_error(send, name, date, message):
    assert message in send(name, date=date)["detail"]


def test_a_drop_is_complete_once_enough_files_have_arrived(catalog, cast, send):
    def state():
        found = cast.viewer.get("/api/v1/assets?entity=new&date=2024-08-01").json()
        page = cast.viewer.get(f"/entities/{catalog.id('new')}").text
        assert ("Complete:" in page) == found["drops"][0]["complete"]
        return found["total"], found["drops"][0]["complete"]

    for part in ("p1", "p2", "p2"):
        first = send("sales_a20240801.csv", parts=[{"name": part, "byte_size": 5}])
    assert (first["byte_size"], len(first["parts"]), state()) == (10, 2, (1, False))
    url = f"/api/v1/assets/{send('sales_b20240801.csv', status='Error')['id']}"
    assert state() == (2, False)
    change = {"status": "2", "validation_errors": 3}
    assert cast.steward.patch(url, change, "application/json").json()["status"] == "MovedToDataLake"
    assert state() == (2, True)
    cast.steward.delete(url)
    catalog.rename("new", "newer")
    assert cast.viewer.get("/api/v1/assets?entity=newer").json()["total"] == 1


def test_assets_are_behind_the_gate(catalog, cast, send):
    asset = send("sales_20240801.csv")["id"]
    assert "Only stewards" in send("sales_20240802.csv", cast.viewer)["detail"]
    allow(catalog, "steward", "old")
    assert "new" not in send("sales_20240802.csv")["detail"]
    hidden = catalog.id("new")
    for url in (
        f"/api/v1/assets/{asset}",
        f"/assets/{asset}/edit",
        f"/entities/{hidden}/deliveries",
        f"/entities/{hidden}/loading",
        "/api/v1/transfer-query?entity=new&file=x",
    ):
        assert (cast.admin.get(url).status_code, cast.steward.get(url).status_code) == (200, 404)


def test_the_form_changes_an_asset_and_the_datasets_totals(catalog, cast, send):
    asset = send("sales_20240801.csv", byte_size=5)["id"]
    assert 'value="5"' in cast.steward.get(f"/assets/{asset}/edit").text
    change = {"status": "0", "byte_size": "7", "notes": "Cut short"}
    assert cast.steward.post(f"/assets/{asset}/edit", change).status_code == 302
    shown = cast.viewer.get(f"/api/v1/assets/{asset}").json()
    assert (shown["status"], shown["rows"], shown["notes"]) == ("Error", None, "Cut short")
    deliveries = f"/entities/{catalog.id('new')}/deliveries"
    assert "1 file, 7\xa0bytes" in cast.viewer.get(deliveries).text
    assert cast.steward.post(f"/assets/{asset}/delete").url == deliveries
    assert "No file has been delivered" in cast.viewer.get(deliveries).text
