from typing import Any

from django.db import migrations

CONTAINER, DATASET, FIELD, PROCESS, TERM = range(5)

# Name, role, supertypes, description and attributes. "!" marks one that is required, and commas an enum.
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
    ("Lake provider", CONTAINER, "", "A provider whose files are loaded into a lake.", "DatabaseName Image:text CreationDate:date"),
    (
        "Lake dataset", DATASET, "Table", "A lake's table, with the settings that load it.",
        "RegularExpression StartValidDate:date EndValidDate:date SourcePath FilesPerDrop:int Format:csv,parquet "
        "Encoding HeaderLines:int FieldDelimiter RowDelimiter NullText Serde SerdeProperties:text TableName "
        "TableFormat:Orc,Parquet,Delta ViewDefinition:text IsMerged:boolean GenerateDeltaTable:boolean "
        "ReCreateTableOnDeployment:boolean EncryptionKeyReference DeltaAttribute DeltaIsDate:boolean LastDeltaValue "
        "AuxiliaryDeltaAttribute LastAuxiliaryDeltaValue CustomGetMaxValueExpression:text "
        "CustomExtractDataExpression:text Detail:text Image:text AdditionalProperties:json CreationDate:date "
        "LastUpdated:date LastDeployed:date",
    ),
    (
        "Lake column", FIELD, "Column", "A column in a lake, with the rules that fill it.",
        "SourceName Order:int HiveType SQLType MaxLen:int IsNullable:boolean NeedTrim:boolean RemoveQuotes:boolean "
        "TreatEmptyAsNull:boolean ReplacedText ReplacementText Formats:json SpecialFormat:text ValidationText:text "
        "IsPrimaryKey:boolean IsPartitionColumn:boolean IsCalculated:boolean IsMetadata:boolean IsEncrypted:boolean",
    ),
]
HIDDEN = ("Image", "Detail")  # pages show these in places of their own
HINTS = {
    "RegularExpression": "A file whose name matches becomes its asset. Groups named year, month and day date it.",
    "EndValidDate": "The last day that counts, such as 2030-12-31.",
    "FilesPerDrop": "How many files complete a day.",
    "FieldDelimiter": r"Write a tab as \t, and any character as \uXXXX.",
    "NullText": "The text that means null.",
    "IsMerged": "Load only the rows whose primary key is new.",
    "GenerateDeltaTable": "Also keep a table of what each asset added.",
    "EncryptionKeyReference": "The name of the Spark setting that holds the key. Never the key itself.",
    "DeltaAttribute": "The column that marks how far an incremental load has come.",
    "Image": "A PNG, JPEG, GIF or WebP in base64, or an address.",
    "Detail": "Markdown works.",
    "Formats": 'Such as [{"SourceValue": "1", "HQLExpression": "TRUE"}].',
    "SpecialFormat": "A date pattern such as dd/MM/yyyy, or Spark SQL: a check, a conversion or a calculation.",
    "ValidationText": "A condition in Spark SQL. It replaces the generated checks.",
}


def add_types(apps: Any, schema_editor: Any) -> None:
    types = apps.get_model("catalog", "EntityType").objects
    for number, (name, role, supertypes, description, attributes) in enumerate(TYPES, 1):
        made = types.create(id=number, name=name, role=role, description=description, origin="built in")
        for supertype in supertypes.split():
            made.supertypes.add(types.get(name=supertype))
        for written in attributes.split():
            attribute, _, kind = written.removesuffix("!").partition(":")
            options = kind.split(",") if "," in kind else []
            made.attributes.create(
                name=attribute,
                kind="enum" if options else kind or "string",
                options=options,
                required=written.endswith("!"),
                shown=attribute not in HIDDEN,
                description=HINTS.get(attribute, ""),
            )


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_built_in_tags")]
    operations = [migrations.RunPython(add_types, migrations.RunPython.noop)]
