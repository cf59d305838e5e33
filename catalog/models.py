"""Django looks for an app's models here; each is defined beside its subject."""

from catalog.edges.models import Edge
from catalog.entities.models import Entity, Provider, StorageUnit, Text
from catalog.history.models import Claim, Redirect, Revision, Source
from catalog.search.models import SearchText, SearchWord
from catalog.tags.models import Assignment, Block, Tag
from catalog.types.models import AttributeDefinition, EntityType

__all__ = [
    "Assignment",
    "AttributeDefinition",
    "Block",
    "Claim",
    "Edge",
    "Entity",
    "EntityType",
    "Provider",
    "Redirect",
    "Revision",
    "SearchText",
    "SearchWord",
    "Source",
    "StorageUnit",
    "Tag",
    "Text",
]
