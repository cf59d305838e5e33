"""Layers, resources and nodes as the entities of a batch: providers first, then nodes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog import limits
from catalog.arrays import NO_ROW, Ints, Mask, ints, levels_of, mask_of, pick
from catalog.batch import ENTITIES
from catalog.batch.builder import BatchBuilder
from catalog.batch.properties import factorise
from catalog.vocabulary import DESCRIPTION, LAYER, LAYER_TYPE, TECHNOLOGY, Retraction, Strength
from lineage.formats.manta.ids import rows_with, unusable_names, with_sound_ids
from lineage.formats.manta.sheets import Sheet, letters
from lineage.formats.tables import as_mask, is_empty

SKIPPED = -2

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
    node_ids: pa.Array
    row_of_node: Ints  # in `entities`, or SKIPPED

    def rows_of(self, ids: pa.Array) -> Ints:
        """NO_ROW for an id that no node has, SKIPPED for that of a bad one."""
        return pick(self.row_of_node, rows_with(ids, self.node_ids), NO_ROW)


def read_nodes(layers: Sheet, resources: Sheet, nodes: Sheet) -> Nodes:
    resource_ids, providers, provider_properties = _read_providers(layers, resources)
    nodes = with_sound_ids(nodes)
    ids, parent_ids, types = nodes.word("id"), nodes.word("parent"), nodes.word("type")
    is_root = is_empty(parent_ids)
    parent, provider = rows_with(parent_ids, ids), rows_with(nodes.word("resource"), resource_ids)
    code, spellings = factorise(nodes.word("flag"))
    retracts = ints([_FLAGS.get(letters(flag) or flag, NO_ROW) for flag in spellings])[code]

    bad = unusable_names(nodes)
    long_type = as_mask(pc.greater(pc.utf8_length(types), limits.TYPE_LENGTH))
    for wrong, message, *cells in (
        (is_empty(types), "The node has no type."),
        (long_type, f"The type is over the limit of {limits.TYPE_LENGTH} characters."),
        (~is_root & (parent == NO_ROW), "The parent {} is not among the nodes.", parent_ids),
        (provider == NO_ROW, "The resource {} is not among the resources.", nodes.word("resource")),
        (
            retracts == NO_ROW,
            "The row has a cell too many: {} is neither remove nor removeMyself.",
            nodes.word("flag"),
        ),
    ):
        nodes.report(wrong, message, *cells)
        bad |= wrong
    kept = _placed_in_tree(nodes, parent, bad)

    row_of_node = ints(np.where(kept, len(providers) + np.cumsum(kept) - 1, SKIPPED))
    count = int(kept.sum())
    columns = {
        "parent": np.where(is_root, provider, pick(row_of_node, parent, NO_ROW))[kept],
        "name": nodes.text("name").filter(kept),
        "type": types.filter(kept),
        "provider": provider[kept],
        "strength": np.full(count, Strength.DECLARES, np.int8),
        "retracts": retracts[kept].astype(np.int8),
        "step": np.zeros(count, np.int32),
    }
    entities = pa.concat_tables([providers, pa.table(columns, schema=ENTITIES)])
    return Nodes(entities, provider_properties, resource_ids, ids, row_of_node)


def _read_providers(layers: Sheet, resources: Sheet) -> tuple[pa.Array, pa.Table, pa.Table]:
    layers, resources = with_sound_ids(layers), with_sound_ids(resources)
    layer_ids = resources.word("layer")
    dangling = (rows_with(layer_ids, layers.word("id")) == NO_ROW) & ~is_empty(layer_ids)
    resources.report(dangling, "The layer {} is not among the layers.", layer_ids)
    resources = resources.where(~(dangling | unusable_names(resources)))

    layer = rows_with(resources.word("layer"), layers.word("id"))
    in_layer = pa.array(layer, mask=layer == NO_ROW)
    described = {
        TECHNOLOGY: resources.word("type").to_pylist(),
        DESCRIPTION: resources.text("description").to_pylist(),
        LAYER: layers.word("name").take(in_layer).to_pylist(),
        LAYER_TYPE: layers.word("type").take(in_layer).to_pylist(),
    }
    builder = BatchBuilder()
    for row, name in enumerate(resources.text("name").to_pylist()):
        builder.provider(name, {key: cells[row] for key, cells in described.items() if cells[row]})
    batch = builder.build()
    return resources.word("id"), batch.entities, batch.entity_properties


def _placed_in_tree(nodes: Sheet, parent: Ints, bad: Mask) -> Mask:
    """The good nodes whose ancestors are all good."""
    levels = levels_of(parent)
    unrooted = ~mask_of(np.concatenate([ints(), *levels]), len(parent))
    in_cycle = _in_cycles(parent, unrooted)
    nodes.report(in_cycle, "The node {} is its own ancestor: a parent cycle.", nodes.word("id"))
    too_deep = mask_of(np.concatenate([ints(), *levels[limits.TREE_DEPTH :][:1]]), len(parent))
    nodes.report(too_deep, f"The tree is deeper here than the limit of {limits.TREE_DEPTH} levels.")

    bad = bad | in_cycle | too_deep
    kept = np.zeros(len(parent), np.bool_)
    for depth, level in enumerate(levels[: limits.TREE_DEPTH]):
        kept[level] = ~bad[level] & (depth == 0 or kept[parent[level]])
    nodes.report(
        ~kept & ~bad, "Its parent {} has a problem, or lies below one.", nodes.word("parent")
    )
    return kept


def _in_cycles(parent: Ints, unrooted: Mask) -> Mask:
    """Going up far enough from anything unrooted lands in a cycle, and on every node of it."""
    if not unrooted.any():
        return unrooted
    far_up = np.where(unrooted, parent, 0)
    for _ in range(len(parent).bit_length()):
        far_up = far_up[far_up]
    return mask_of(far_up[unrooted], len(parent))
