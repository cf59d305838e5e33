"""The base of a call to another catalog's API. It hands the call a reader for its user."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from catalog.access.models import User
from catalog.read.reader import CatalogReader
from catalog.write.editor import Editor
from lineage.external_apis.row_resolver import RowResolver
from lineage.external_apis.writer import Writer, open_writer
from lineage.imports.attribute_values import AttributeValidator


@dataclass
class BaseCall:
    """One request, which reads and writes the catalog only as its user may."""

    source: ClassVar[str]  # the name of the source that this API writes as
    user: User

    @cached_property
    def reader(self) -> CatalogReader:
        """Made on first use, so that a small write loads no catalog."""
        return CatalogReader.for_user(self.user)

    @cached_property
    def resolver(self) -> RowResolver:
        """Finds entities by name for a read. A write uses its writer's resolver."""
        return RowResolver(self.reader)

    @cached_property
    def validator(self) -> AttributeValidator:
        return AttributeValidator()

    @property
    def editor(self) -> Editor:
        return Editor.of(self.user)

    @contextmanager
    def writer(self, summary: str) -> Iterator[Writer]:
        """Gather changes under the write lock, and commit them when the block ends."""
        self.forget_reader()
        with open_writer(self.source, self.user, lambda: self.reader, summary) as writer:
            yield writer
        self.forget_reader()

    def forget_reader(self) -> None:
        """Make the next read see what has been written since the last."""
        vars(self).pop("reader", None)
        vars(self).pop("resolver", None)
