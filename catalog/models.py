"""Django looks for an app's models here; each is defined beside its subject."""

from catalog.edges.models import Edge
from catalog.entities.models import Entity, ExternalId, Provider, StorageUnit, Text
from catalog.history.models import Claim, Redirect, Revision, Source
from catalog.lake.models import Asset, AssetPart, Intake
from catalog.runs.models import OperationList, Reporter, Run, Sighting, Touch
from catalog.search.models import SearchText, SearchWord
from catalog.tags.models import Assignment, Block, Tag
from catalog.types.models import AtlasDefinition, AttributeDefinition, EntityType

__all__ = [
    "Asset",
    "AssetPart",
    "Assignment",
    "AtlasDefinition",
    "AttributeDefinition",
    "Block",
    "Claim",
    "Edge",
    "Entity",
    "EntityType",
    "ExternalId",
    "Intake",
    "OperationList",
    "Provider",
    "Redirect",
    "Reporter",
    "Revision",
    "Run",
    "SearchText",
    "SearchWord",
    "Sighting",
    "Source",
    "StorageUnit",
    "Tag",
    "Text",
    "Touch",
]
