import json

import pytest
import requests
from apache_atlas.client.base_client import AtlasClient
from apache_atlas.model.discovery import AtlasUserSavedSearch, SearchParameters
from apache_atlas.model.instance import AtlasClassification, AtlasEntityWithExtInfo
from apache_atlas.model.typedef import AtlasTypesDef
from apache_atlas.utils import type_coerce
from pyapacheatlas import core
from pyapacheatlas.auth import BasicAuthentication
from pyapacheatlas.core.typedef import ClassificationTypeDef
from pyapacheatlas.core.util import AtlasException

from tests.support.dataworks import dataworks, link
from tests.support.installation import PASSWORD
from tests.support.needs import sample


def py_atlas(live, password=PASSWORD):
    return core.AtlasClient(f"{live.url}/api/atlas/v2", BasicAuthentication("operator", password))


def test_the_sample_application_through_apache_atlas(live):
    def body(name, model):
        return type_coerce(json.loads(sample(f"atlas/requests/{name}.json").read_text()), model)

    atlas = AtlasClient(live.url, ("operator", PASSWORD))
    guids = {}
    assert (
        len(atlas.typedef.create_atlas_typedefs(body("typedef_create", AtlasTypesDef)).entityDefs)
        == 4
    )
    assert atlas.typedef.get_entitydef_by_name("sample_table").superTypes == ["DataSet"]
    for name in ("db", "table_us", "table_canada", "process"):
        entity = body(f"entity_create_{name}", AtlasEntityWithExtInfo)
        guids[name] = atlas.entity.create_entity(entity).mutatedEntities["CREATE"][0].guid
        assert not atlas.entity.create_entity(entity).mutatedEntities
    table = atlas.entity.get_entity_by_attribute(
        "sample_table", {"qualifiedName": "employee_db.employees_us@cl1"}
    )
    assert (table.entity.attributes["tableType"], len(table.referredEntities)) == ("MANAGED", 3)
    assert table.entity.relationshipAttributes["db"]["guid"] == guids["db"]
    assert (
        atlas.entity.get_entity_by_guid(guids["db"]).entity.attributes["createTime"]
        == 1607476058882
    )

    atlas.entity.add_classifications_by_guid(
        guids["table_us"], [AtlasClassification({"typeName": "sample_pii"})]
    )
    (inherited,) = atlas.entity.get_classifications(guids["table_canada"]).list
    assert (inherited["typeName"], inherited["entityGuid"]) == ("sample_pii", guids["table_us"])
    relations = atlas.lineage.get_lineage_info(guids["table_canada"], "INPUT", 3).relations
    assert {(r.fromEntityId, r.toEntityId) for r in relations} == {
        (guids["table_us"], guids["process"]),
        (guids["process"], guids["table_canada"]),
    }
    wanted = SearchParameters({"classification": "sample_pii"})
    assert {each.guid for each in atlas.discovery.faceted_search(wanted).entities} == set(
        guids.values()
    ) - {guids["db"]}
    saved = atlas.discovery.add_saved_search(
        AtlasUserSavedSearch({"name": "mine", "searchParameters": wanted})
    )
    assert atlas.discovery.execute_saved_search_with_search_guid(saved.guid).approximateCount == 3

    atlas.entity.add_or_update_business_attributes(
        guids["db"], False, {"sample_bm": {"attr1": True}}
    )
    assert atlas.entity.get_entity_by_guid(guids["db"]).entity.businessAttributes == {
        "sample_bm": {"attr1": True}
    }
    assert len(atlas.entity.delete_entity_by_guid(guids["table_us"]).mutatedEntities["DELETE"]) == 4
    assert atlas.entity.get_entity_by_guid(guids["table_us"]).entity.status == "DELETED"
    assert not atlas.entity.get_classifications(guids["table_canada"]).list


def test_a_chain_through_pyapacheatlas(live):
    atlas = py_atlas(live)
    for _ in range(2):
        kinds = {"entityDefs": [core.EntityTypeDef("feed", superTypes=["DataSet"])]}
        atlas.upload_typedefs(
            **kinds, classificationDefs=[ClassificationTypeDef("Secret")], force_update=True
        )
        feeds = [
            core.AtlasEntity("same name", "feed", f"feed://{n}", guid=-1 - n) for n in range(4)
        ]
        steps = [
            core.AtlasProcess(
                "step", "Process", f"step://{n}", [feeds[n]], [feeds[n + 1]], guid=-9 - n
            )
            for n in range(3)
        ]
        answer = atlas.upload_entities([*steps, *feeds])
    assert "mutatedEntities" not in answer
    first = answer["guidAssignments"]["-1"]
    last = answer["guidAssignments"]["-4"]
    assert [len(atlas.get_entity_lineage(first, depth=d)["relations"]) for d in (2, 3)] == [4, 6]
    atlas.classify_entity(first, [core.AtlasClassification("Secret", propagate=True)])
    assert atlas.get_entity_classification(last, "Secret")["entityGuid"] == first
    atlas.update_entity_labels(["hot"], guid=last)
    atlas.partial_update_entity(guid=last, attributes={"description": "The end"})
    (found,) = atlas.get_entity(qualifiedName="feed://3", typeName="feed")["entities"]
    assert (found["labels"], found["attributes"]["name"], found["attributes"]["description"]) == (
        ["hot"],
        "same name",
        "The end",
    )
    atlas.delete_entity(answer["guidAssignments"]["-10"])
    assert atlas.get_entity_classifications(last)["list"] == []
    with pytest.raises(AtlasException, match="not supported"):
        atlas.glossary.get_glossary()
    with pytest.raises(AtlasException, match="ATLAS-401"):
        py_atlas(live, "wrong").get_all_typedefs()


def test_pii_from_the_pages_flows_along_a_dataworks_edge_to_an_atlas_client(live):
    link(dataworks(live), "custom-api:users", "custom-report:mails")
    start = live.installation.json("show", "custom-api.users")["id"]
    with requests.Session() as browser:
        browser.get(f"{live.url}/accounts/login/")
        for path, form in (
            ("accounts/login/", {"username": "operator", "password": PASSWORD}),
            ("tags/assign", {"entity": start, "tag": 1, "propagates": "on"}),
        ):
            browser.post(
                f"{live.url}/{path}", form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            )
    found = py_atlas(live).get_entity(
        qualifiedName="/DataWorks/custom-report/mails", typeName="DataSet"
    )
    assert [each["typeName"] for each in found["entities"][0]["classifications"]] == ["PII"]
