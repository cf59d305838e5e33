"""One request from a program, whichever protocol it speaks."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from catalog.access.gate import View, view_for
from catalog.access.models import User
from catalog.history.people import Editor
from lineage.programs.values import Attributes
from lineage.programs.writing import Writer, writing


@dataclass
class Caller:
    source: ClassVar[str]
    user: User

    @cached_property
    def view(self) -> View:
        return view_for(self.user)

    @cached_property
    def attributes(self) -> Attributes:
        return Attributes()

    @property
    def editor(self) -> Editor:
        return Editor(str(self.user))

    def writing(self, summary: str) -> AbstractContextManager[Writer]:
        self.__dict__.pop("view", None)  # it will be out of date
        return writing(self.source, self.user, summary)
