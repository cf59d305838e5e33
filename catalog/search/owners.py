"""Who owns an entity: whoever it names, or else whoever its nearest ancestor names."""

import json
from collections import defaultdict

from catalog.access.gate import View
from catalog.arrays import Ints
from catalog.database.bulk import among
from catalog.models import SearchText
from catalog.search.postings import postings_of


def owner_lists(view: View, entities: Ints) -> Ints:
    """An id for each entity's list of owners; 0 if it has none that the reader may know of."""
    postings = postings_of(view.snapshot)
    lists = postings.owners[entities]
    return lists * view.visible[postings.owner_holder[entities]] if view.restricted else lists


def lists_by_owner(lists: Ints) -> dict[str, list[int]]:
    """Each owner, and which of these lists name them."""
    found = defaultdict(list)
    if lists.any():
        for list_id, owners in SearchText.objects.filter(id__in=among(lists)).values_list(
            "id", "owners"
        ):
            for owner in json.loads(owners):
                found[owner].append(list_id)
    return found
