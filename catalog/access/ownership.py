"""Who may curate what: stewards all that they see, and a dataset's owners that dataset."""

from collections.abc import Iterable

import numpy as np

from catalog.access.gate import View
from catalog.access.models import User
from catalog.arrays import Ints, Mask
from catalog.errors import ForbiddenError
from catalog.search.owners import lists_by_owner
from catalog.search.postings import postings_of
from catalog.vocabulary import Role


def _lists_naming(user: User, lists: Ints) -> list[int]:
    """An owner is a user's name or email address, or a group's name, in any letter case."""
    if not (owners := lists_by_owner(lists)):
        return []
    names = (user.username, user.email, *user.groups.values_list("name", flat=True))
    own = {name.casefold() for name in names if name}
    return [id_ for owner, ids in owners.items() if owner.strip().casefold() in own for id_ in ids]


def curatable(view: View, entities: Ints) -> Mask:
    allowed: Mask = view.visible[entities]
    if view.reader and not view.reader.may_curate:
        datasets = view.state.unit[entities]
        lists = postings_of(view.snapshot).owners[datasets] * (
            view.state.role[datasets] == Role.DATASET
        )
        allowed &= np.isin(lists, _lists_naming(view.reader, np.unique(lists)))
    return allowed


def require_curatable(view: View, entities: Iterable[int]) -> Ints:
    wanted = view.require_visible(entities)
    if not curatable(view, wanted).all():
        raise ForbiddenError("Only stewards, admins and a dataset's owners may change it.")
    return wanted


def curates_anything(user: User, view: View) -> bool:
    return user.may_curate or bool(_lists_naming(user, postings_of(view.snapshot).owner_lists))
