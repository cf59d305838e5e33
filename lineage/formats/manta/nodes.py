"""Turns layers, resources and nodes into a batch's entities: providers first, then nodes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog import limits
from catalog.arrays import NO_ROW, Ints, Mask, ints, levels_of, mask_of, pick
from catalog.batch import ENTITIES
from catalog.batch.builder import BatchBuilder
from catalog.batch.properties import factorise
from catalog.vocabulary import (
    DESCRIPTION,
    INTERNAL,
    LAYER,
    LAYER_TYPE,
    TECHNOLOGY,
    Retraction,
    Strength,
)
from lineage.formats.manta.extensions import RESOURCE_NODE, is_filled_in
from lineage.formats.manta.ids import IdIndex, check_names, rows_with, with_valid_ids
from lineage.formats.manta.sheets import Sheet, letters
from lineage.formats.tables import as_mask, is_empty

SKIPPED = -2  # instead of a row, for what is left out

_FLAGS = {
    "": Retraction.NOTHING,
    "remove": Retraction.BELOW,
    "removemyself": Retraction.ITSELF_AND_BELOW,
}


@dataclass(frozen=True)
class Nodes:
    entities: pa.Table
    provider_properties: pa.Table
    resource_ids: pa.Array
    node_ids: IdIndex
    row_of_node: Ints  # in `entities`, or SKIPPED

    def rows_of(self, ids: pa.Array) -> Ints:
        """Return each id's row: NO_ROW if no node has it, and SKIPPED if a bad one does."""
        return pick(self.row_of_node, self.node_ids.rows_with(ids), NO_ROW)


def read_nodes(layers: Sheet, resources: Sheet, nodes: Sheet) -> Nodes:
    resource_ids, providers, provider_properties = _read_providers(layers, resources)
    nodes, ids = with_valid_ids(nodes)
    parent_ids = nodes.trimmed("parent")
    types = nodes.trimmed("type")
    is_root = is_empty(parent_ids)
    parent = ids.rows_with(parent_ids)
    provider = rows_with(nodes.trimmed("resource"), resource_ids)
    code, spellings = factorise(nodes.trimmed("flag"))
    retracts = ints([_FLAGS.get(letters(flag) or flag, NO_ROW) for flag in spellings])[code]

    bad = check_names(nodes)
    long_type = as_mask(pc.greater(pc.utf8_length(types), limits.TYPE_LENGTH))
    for wrong, message, *cells in (
        (is_empty(types), "The node has no type."),
        (long_type, f"The type is over the limit of {limits.TYPE_LENGTH} characters."),
        (~is_root & (parent == NO_ROW), "The parent {} is not among the nodes.", parent_ids),
        (
            provider == NO_ROW,
            "The resource {} is not among the resources.",
            nodes.trimmed("resource"),
        ),
        (
            retracts == NO_ROW,
            "The row has a cell too many: {} is neither remove nor removeMyself.",
            nodes.trimmed("flag"),
        ),
    ):
        nodes.add_problems(wrong, message, *cells)
        bad |= wrong
    kept = _check_tree(nodes, parent, bad)

    is_resource = kept & is_root & as_mask(pc.equal(types, RESOURCE_NODE))
    kept &= ~is_resource
    row_of_node = ints(np.where(kept, len(providers) + np.cumsum(kept) - 1, SKIPPED))
    row_of_node[is_resource] = provider[is_resource]
    good = nodes.where(kept)
    count = len(good)
    columns = {
        "parent": np.where(is_root, provider, pick(row_of_node, parent, NO_ROW))[kept],
        "name": good.text("name"),
        "type": good.trimmed("type"),
        "provider": provider[kept],
        "strength": np.full(count, Strength.DECLARES, np.int8),
        "retracts": retracts[kept].astype(np.int8),
        "step": np.zeros(count, np.int32),
    }
    entities = pa.concat_tables([providers, pa.table(columns, schema=ENTITIES)])
    return Nodes(entities, provider_properties, resource_ids, ids, row_of_node)


def _read_providers(layers: Sheet, resources: Sheet) -> tuple[pa.Array, pa.Table, pa.Table]:
    """Return the valid resources' ids, their entities and their properties."""
    layers, layer_index = with_valid_ids(layers)
    resources, _ = with_valid_ids(resources)
    layer_ids = resources.trimmed("layer")
    dangling = (layer_index.rows_with(layer_ids) == NO_ROW) & ~is_empty(layer_ids)
    resources.add_problems(dangling, "The layer {} is not among the layers.", layer_ids)
    resources = resources.where(~(dangling | check_names(resources)))

    layer = layer_index.rows_with(resources.trimmed("layer"))
    has_no_layer = (layer == NO_ROW) | as_mask(pc.starts_with(resources.trimmed("layer"), INTERNAL))
    in_layer = pa.array(layer, mask=has_no_layer)
    types = resources.trimmed("type").to_pylist()
    described = {
        TECHNOLOGY: ["" if is_filled_in(cell) else cell for cell in types],
        DESCRIPTION: resources.text("description").to_pylist(),
        LAYER: layers.trimmed("name").take(in_layer).to_pylist(),
        LAYER_TYPE: layers.trimmed("type").take(in_layer).to_pylist(),
    }
    builder = BatchBuilder()
    for row, name in enumerate(resources.text("name").to_pylist()):
        builder.provider(name, {key: cells[row] for key, cells in described.items() if cells[row]})
        own_type = types[row].removeprefix(INTERNAL).strip()
        if is_filled_in(types[row]) and 0 < len(own_type) <= limits.TYPE_LENGTH:
            builder.amend(row, type=own_type)
    batch = builder.build()
    return resources.trimmed("id"), batch.entities, batch.entity_properties


def _check_tree(nodes: Sheet, parent: Ints, bad: Mask) -> Mask:
    """Return a mask of the good nodes whose ancestors are all good. The others are problems."""
    levels = levels_of(parent)
    unrooted = ~mask_of(np.concatenate([ints(), *levels]), len(parent))
    in_cycle = _in_cycles(parent, unrooted)
    nodes.add_problems(
        in_cycle, "The node {} is its own ancestor: a parent cycle.", nodes.trimmed("id")
    )
    first_too_deep = levels[limits.TREE_DEPTH] if len(levels) > limits.TREE_DEPTH else ints()
    too_deep = mask_of(first_too_deep, len(parent))
    nodes.add_problems(
        too_deep, f"The tree is deeper here than the limit of {limits.TREE_DEPTH} levels."
    )

    bad = bad | in_cycle | too_deep
    kept = np.zeros(len(parent), np.bool_)
    for depth, level in enumerate(levels[: limits.TREE_DEPTH]):
        kept[level] = ~bad[level] & (depth == 0 or kept[parent[level]])
    nodes.add_problems(
        ~kept & ~bad, "Its parent {} has a problem, or lies below one.", nodes.trimmed("parent")
    )
    return kept


def _in_cycles(parent: Ints, unrooted: Mask) -> Mask:
    """Return a mask of the nodes that are their own ancestors.

    Going up far enough from all unrooted nodes lands in the cycles, and on every node of them.
    """
    if not unrooted.any():
        return unrooted
    far_up = np.where(unrooted, parent, 0)
    for _ in range(len(parent).bit_length()):
        far_up = far_up[far_up]
    return mask_of(far_up[unrooted], len(parent))
