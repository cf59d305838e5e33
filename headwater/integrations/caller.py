"""One request from a program, whichever protocol it speaks."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from catalog.access.models import User
from catalog.read.reader import CatalogReader
from catalog.write.editor import Editor
from lineage.imports.attribute_values import AttributeValidator
from lineage.programs.writer import Writer, writing


@dataclass
class Caller:
    source: ClassVar[str]
    user: User

    @cached_property
    def reader(self) -> CatalogReader:
        return CatalogReader.for_user(self.user)

    @cached_property
    def attributes(self) -> AttributeValidator:
        return AttributeValidator()

    @property
    def editor(self) -> Editor:
        return Editor(str(self.user))

    def writing(self, summary: str) -> AbstractContextManager[Writer]:
        self.__dict__.pop("reader", None)  # it will be out of date
        return writing(self.source, self.user, summary)
