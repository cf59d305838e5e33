"""Atlas's JSON for type definitions and entities."""

from collections.abc import Iterator
from typing import Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from lineage.formats.documents import Document, NameText

Json = dict[str, Any]
CATEGORIES = {
    "enumDefs": "ENUM",
    "structDefs": "STRUCT",
    "classificationDefs": "CLASSIFICATION",
    "entityDefs": "ENTITY",
    "relationshipDefs": "RELATIONSHIP",
    "businessMetadataDefs": "BUSINESS_METADATA",
}


class AtlasDocument(Document):
    """A JSON object with names in camel case. Unknown fields are kept, to be given back."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow")

    def dump(self) -> Json:
        """Return it as Atlas writes it, without nulls."""
        return self.model_dump(by_alias=True, exclude_none=True)


class AttributeDef(AtlasDocument):
    name: NameText
    type_name: str = "string"
    is_optional: bool = True
    is_unique: bool = False
    cardinality: str = "SINGLE"
    description: str | None = None
    default_value: str | None = None
    constraints: list[Json] = Field(default_factory=list)
    options: Json = Field(default_factory=dict)

    @property
    def item_type(self) -> str:
        """Its type or, if it is an array, that of its items."""
        return self.type_name.removeprefix("array<").removesuffix(">")


class EndDef(AtlasDocument):
    """One end of a relationship: a type, and the attribute that it gains."""

    type: str
    name: str
    cardinality: str = "SINGLE"
    is_container: bool = False


class Element(AtlasDocument):
    """One value of an enum."""

    value: str


class Definition(AtlasDocument):
    """A type definition of any category."""

    name: NameText
    category: str = ""
    description: str = ""
    super_types: list[str] = Field(default_factory=list)
    attribute_defs: list[AttributeDef] = Field(default_factory=list)
    element_defs: list[Element] | None = None
    entity_types: list[str] | None = None
    relationship_category: str | None = None
    propagate_tags: str | None = None
    end_def1: EndDef | None = None
    end_def2: EndDef | None = None


class Definitions(AtlasDocument):
    enum_defs: list[Definition] = Field(default_factory=list)
    struct_defs: list[Definition] = Field(default_factory=list)
    classification_defs: list[Definition] = Field(default_factory=list)
    entity_defs: list[Definition] = Field(default_factory=list)
    relationship_defs: list[Definition] = Field(default_factory=list)
    business_metadata_defs: list[Definition] = Field(default_factory=list)

    def all(self) -> Iterator[Definition]:
        """Yield every definition, with the category of the list that it is in."""
        for name, field in type(self).model_fields.items():
            for definition in getattr(self, name):
                yield definition.model_copy(update={"category": CATEGORIES[field.alias or ""]})


class Period(AtlasDocument):
    start_time: str = ""
    end_time: str = ""


class Classification(AtlasDocument):
    type_name: NameText
    attributes: Json = Field(default_factory=dict)
    entity_guid: str = ""
    propagate: bool | None = None
    validity_periods: list[Period] = Field(default_factory=list)


class Reference(AtlasDocument):
    """A pointer to an entity, by its guid or by its type and qualified name."""

    guid: str = ""
    type_name: str = ""
    unique_attributes: Json = Field(default_factory=dict)
    qualified_name: str = ""
    relationship_status: str = ""

    @property
    def unique_name(self) -> str:
        return str(self.unique_attributes.get("qualifiedName") or self.qualified_name)


class Entity(AtlasDocument):
    guid: str = ""
    type_name: NameText
    status: str = "ACTIVE"
    attributes: Json = Field(default_factory=dict)
    relationship_attributes: Json = Field(default_factory=dict)
    classifications: list[Classification] = Field(default_factory=list)
    labels: list[str] = Field(default_factory=list)
    business_attributes: dict[str, Json] = Field(default_factory=dict)
    custom_attributes: dict[str, str] = Field(default_factory=dict)

    @property
    def qualified_name(self) -> str:
        return str(self.attributes.get("qualifiedName") or "")


class Entities(AtlasDocument):
    """One entity or several, as a request or a file of an export holds them."""

    entity: Entity | None = None
    entities: list[Entity] = Field(default_factory=list)
    referred_entities: dict[str, Entity] = Field(default_factory=dict)

    def all(self) -> list[Entity]:
        """List the main entities, and then those that they refer to."""
        referred = (
            entity.model_copy(update={"guid": entity.guid or guid})
            for guid, entity in self.referred_entities.items()
        )
        single = [self.entity] if self.entity else []
        return [*single, *self.entities, *referred]
