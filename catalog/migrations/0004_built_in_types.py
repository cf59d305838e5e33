from typing import Any

from django.db import migrations

CONTAINER, DATASET, FIELD, PROCESS, TERM = range(5)

# Name, role, supertypes, description and attributes. "!" marks one that is required.
TYPES = [
    ("Database", CONTAINER, "", "It holds tables.", ""),
    ("Table", DATASET, "", "Rows, in named columns.", ""),
    ("Column", FIELD, "", "One value of each row.", ""),
    ("Term", TERM, "", "A word of the business, tied to data by MAPS_TO.", ""),
    ("Referenceable", DATASET, "", "Atlas finds it by its qualified name.", "qualifiedName!"),
    ("Asset", DATASET, "Referenceable", "Atlas's base of all that has a name and an owner.", "name! displayName description userDescription:text owner"),
    ("DataSet", DATASET, "Asset", "What a process reads or writes.", ""),
    ("Infrastructure", CONTAINER, "Asset", "A host, a cluster or the like.", ""),
    ("Process", PROCESS, "Asset", "It turns inputs into outputs.", ""),
    ("hive_db", CONTAINER, "Asset Database", "A Hive database.", "clusterName! location parameters:json ownerType"),
    (
        "hive_table", DATASET, "DataSet Table", "A Hive table or view.",
        "createTime:date lastAccessTime:date comment:text retention:int aliases:array parameters:json "
        "viewOriginalText:text viewExpandedText:text tableType temporary:boolean",
    ),
    ("hive_column", FIELD, "DataSet Column", "A column in Hive.", "type:text! comment:text position:int"),
    (
        "hive_process", PROCESS, "Process", "A Hive query.",
        "startTime:date! endTime:date! userName! operationType! queryText:text! queryPlan:text! queryId! "
        "recentQueries:array clusterName queryGraph:text",
    ),
    # Atlas spells it so, and its clients must too.
    ("hive_column_lineage", PROCESS, "Process", "How a query makes one column.", "depenendencyType! expression:text"),
]


def add_types(apps: Any, schema_editor: Any) -> None:
    types = apps.get_model("catalog", "EntityType").objects
    for number, (name, role, supertypes, description, attributes) in enumerate(TYPES, 1):
        made = types.create(id=number, name=name, role=role, description=description, origin="built in")
        for supertype in supertypes.split():
            made.supertypes.add(types.get(name=supertype))
        for written in attributes.split():
            attribute, _, kind = written.removesuffix("!").partition(":")
            made.attributes.create(name=attribute, kind=kind or "string", required=written.endswith("!"))


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_built_in_tags")]
    operations = [migrations.RunPython(add_types, migrations.RunPython.noop)]
