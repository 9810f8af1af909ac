"""Expands a document's blocks into the strokes that a CAD program would show.

Each block is flattened once and its size is counted before any copy is made, so that a small file which
would expand without end is refused at once.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import shapely
from ezdxf.document import Drawing
from ezdxf.entities.dimension import Dimension
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.entities.insert import Insert
from ezdxf.entities.mtext import MText
from ezdxf.entities.polyline import Polyline
from ezdxf.entities.text import Text
from shapely.geometry.base import BaseGeometry

from twin.errors import InputError
from twin.plan.dxf.document import DAMAGE
from twin.plan.dxf.entities import FILLS, LINES, entity_label, entity_shapes, require_usable
from twin.plan.dxf.names import hint_from_block_name, is_centre_line_style, role_from_layer_name
from twin.plan.dxf.strokes import Hint, Sketch, Strokes
from twin.plan.model import Label
from twin.plan.shapes import Floats

MAX_NESTING = 32
MAX_SHAPES = 500_000
MAX_POINTS = 10_000_000
MADE_OF_PARTS = {"MLINE", "ACAD_PROXY_ENTITY"}
NEVER_GEOMETRY = {
    "POINT",
    "ATTDEF",
    "VIEWPORT",
    "WIPEOUT",
    "XLINE",
    "RAY",
    "LEADER",
    "MULTILEADER",
    "MLEADER",
}


@dataclass
class Block:
    shapes: list[BaseGeometry] = field(default_factory=list)
    layers: list[str] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)
    arcs: list[Floats] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    references: list["Reference"] = field(default_factory=list)
    dimensions: set[str] = field(default_factory=set)
    """The names of the blocks that drew them. Each is drawn once, or they could multiply."""
    expanded_shapes: int = 1
    expanded_points: int = 0
    depth: int = 0


@dataclass(frozen=True)
class Reference:
    block: Block
    layer: str
    hint: Hint
    placements: Floats
    """(copy, 3, 3): matrices that take a row (x, y, 1) into the coordinates of the parent."""


def sketch_of(document: Drawing) -> Sketch:
    reader = BlockReader(document)
    model = reader.read(document.modelspace(), trail=())
    pieces = list(_expand(model, np.eye(3)[None], "0", Hint.NONE))
    strokes = Strokes(
        *(np.concatenate([getattr(p.strokes, name) for p in pieces]) for name in Strokes.__annotations__)
    )
    return Sketch(strokes, tuple(label for piece in pieces for label in piece.labels), reader.notes())


class BlockReader:
    def __init__(self, document: Drawing) -> None:
        self._spellings = {layer.dxf.name.casefold(): layer.dxf.name for layer in document.layers}
        self._frozen = {layer.dxf.name for layer in document.layers if layer.is_frozen()}
        self._hidden = self._frozen | {layer.dxf.name for layer in document.layers if layer.is_off()}
        self._axis_layers = {
            layer.dxf.name
            for layer in document.layers
            if is_centre_line_style(layer.dxf.linetype) and role_from_layer_name(layer.dxf.name) is None
        }
        self._blocks: dict[tuple[str, bool], Block] = {}
        self._hidden_in_use: set[str] = set()
        self._left_out: Counter[str] = Counter()

    def read(
        self, entities: Iterable[DXFGraphic], trail: tuple[str, ...], hide_zero: bool | None = None
    ) -> Block:
        """`trail` names the blocks down to this one. With `hide_zero`, layer 0 inherits a hidden layer."""
        block = Block()
        for entity in entities:
            try:
                self._add(entity, block, trail, hide_zero)
            except (*DAMAGE, shapely.GEOSException):
                self._left_out[f"damaged {entity.dxftype()}"] += 1
        block.expanded_shapes += len(block.shapes) + len(block.labels)
        block.expanded_points += int(shapely.get_num_coordinates(block.shapes).sum())
        block.expanded_points += sum(len(label.text) for label in block.labels)  # a letter weighs as a point
        _check_size(block, trail)
        return block

    def notes(self) -> tuple[str, ...]:
        notes = []
        if self._hidden_in_use:
            notes.append(f"Left out layers that are off or frozen: {', '.join(sorted(self._hidden_in_use))}.")
        if self._left_out:
            listed = ", ".join(f"{count} × {kind}" for kind, count in self._left_out.most_common())
            notes.append(f"Left out what cannot be read as a plan: {listed}.")
        return tuple(notes)

    def _add(self, entity: DXFGraphic, block: Block, trail: tuple[str, ...], hide_zero: bool | None) -> None:
        kind = entity.dxftype()
        if kind in NEVER_GEOMETRY:
            return
        if not isinstance(entity, DXFGraphic):
            self._left_out[kind] += 1
            return
        layer = self._spellings.setdefault(entity.dxf.layer.casefold(), entity.dxf.layer)
        inherits = layer == "0" and hide_zero is not None
        hidden = bool(hide_zero) if inherits else layer in self._hidden
        if hidden and not inherits:
            self._hidden_in_use.add(layer)
        if entity.dxf.invisible:
            return
        if isinstance(entity, Insert):
            # Freezing a layer hides its blocks whole. Turning it off hides only what inherits it.
            if inherits or layer not in self._frozen:
                self._add_insert(entity, layer, hidden, block, trail)
                for attribute in entity.attribs:
                    if not attribute.is_invisible and not hidden:
                        self._add(attribute, block, trail, False)
        elif not hidden:
            self._add_visible(entity, layer, block, trail)

    def _add_visible(self, entity: DXFGraphic, layer: str, block: Block, trail: tuple[str, ...]) -> None:
        kind = entity.dxftype()
        is_mesh = isinstance(entity, Polyline) and (entity.is_poly_face_mesh or entity.is_polygon_mesh)
        if isinstance(entity, Text | MText):
            label = entity_label(entity)
            if label.text and np.isfinite([label.x, label.y]).all():
                block.labels.append(label)
        elif isinstance(entity, Dimension):
            if (drawn := entity.get_geometry_block()) is not None and drawn.name not in block.dimensions:
                block.dimensions.add(drawn.name)
                self._add_shapes(entity.virtual_entities(), layer, Hint.ANNOTATION, block)
        elif kind in MADE_OF_PARTS or is_mesh:
            self._add_shapes(entity.virtual_entities(), layer, Hint.NONE, block)  # type: ignore[attr-defined]
        elif kind in LINES | FILLS:
            is_axis = is_centre_line_style(entity.dxf.linetype) or layer in self._axis_layers
            self._add_shapes([entity], layer, Hint.CENTRE_LINE if is_axis else Hint.NONE, block)
        else:
            self._left_out[kind] += 1

    @staticmethod
    def _add_shapes(entities: Iterable[DXFGraphic], layer: str, hint: Hint, block: Block) -> None:
        for entity in entities:
            if entity.dxftype() in LINES or entity.dxftype() in FILLS:
                for shape, arc in entity_shapes(entity):
                    block.shapes.append(shape)
                    block.layers.append(layer)
                    block.hints.append(hint)
                    block.arcs.append(arc)

    def _add_insert(
        self, insert: Insert, layer: str, hidden: bool, parent: Block, trail: tuple[str, ...]
    ) -> None:
        layout = insert.block()
        if layout is None or (layout.block_record.is_xref and not len(layout)):
            self._left_out[f"missing block or external reference '{insert.dxf.name}'"] += 1
            return
        name = layout.name
        if name in trail:
            raise InputError(
                f"block '{name}' contains itself: {' > '.join((*trail, name))}. Mend it with AUDIT."
            )
        if (name, hidden) not in self._blocks and len(trail) < MAX_NESTING:
            self._blocks[name, hidden] = self.read(layout, (*trail, name), hidden)
        child = self._blocks.get((name, hidden))
        if child is None or len(trail) + child.depth >= MAX_NESTING:
            raise InputError(f"blocks at '{name}' are nested more than {MAX_NESTING} deep. Explode some.")
        rows = max(1, insert.dxf.row_count) if insert.dxf.row_spacing else 1
        columns = max(1, insert.dxf.column_count) if insert.dxf.column_spacing else 1
        parent.expanded_shapes += rows * columns * child.expanded_shapes
        parent.expanded_points += rows * columns * child.expanded_points
        parent.depth = max(parent.depth, child.depth + 1)
        _check_size(parent, (*trail, name))
        parent.references.append(
            Reference(child, layer, hint_from_block_name(name), _placements(insert, rows, columns))
        )


def _check_size(block: Block, trail: tuple[str, ...]) -> None:
    if block.expanded_shapes > MAX_SHAPES or block.expanded_points > MAX_POINTS:
        place = f"at block '{trail[-1]}' " if trail else ""
        raise InputError(
            f"{place}the drawing grows past the limit of {MAX_SHAPES:,} shapes or {MAX_POINTS:,} points. "
            "Freeze the layers with fine detail and export it again."
        )


def _placements(insert: Insert, rows: int, columns: int) -> Floats:
    in_plane = np.ix_([0, 1, 3], [0, 1, 3])
    placements = np.tile(np.array(list(insert.matrix44().rows()))[in_plane], (rows * columns, 1, 1))
    if rows * columns > 1:
        # An array turns with its block, but its spacing is not scaled.
        row, column = np.divmod(np.arange(rows * columns), columns)
        steps = column * insert.dxf.column_spacing + 1j * row * insert.dxf.row_spacing
        steps = steps * np.exp(1j * np.radians(insert.dxf.rotation))
        ocs = insert.ocs()
        placements[:, 2, :2] += np.outer(steps.real, ocs.ux.xyz[:2]) + np.outer(steps.imag, ocs.uy.xyz[:2])
    require_usable(placements)
    return placements


def _expand(block: Block, placements: Floats, inherited_layer: str, inherited_hint: Hint) -> Iterator[Sketch]:
    """All copies of a block at once, then all copies of the blocks inside it."""

    def placed(points: Floats) -> Floats:
        moved: Floats = (points @ placements[:, :2, :2] + placements[:, 2:, :2]).reshape(-1, 2)
        return moved

    copies = len(placements)
    shapes = np.array(block.shapes, dtype=object)
    layers = np.array([inherited_layer if layer == "0" else layer for layer in block.layers], dtype=str)
    hints = np.array(block.hints, dtype=np.int8)
    # A block's name speaks only for what has no layer of its own: "MACHINE HALL" may hold the walls.
    hints[(hints == Hint.NONE) & (layers == inherited_layer)] = inherited_hint
    strokes = Strokes(
        shapely.set_coordinates(np.tile(shapes, copies), placed(shapely.get_coordinates(shapes))),
        np.tile(layers, copies),
        np.tile(hints, copies),
        placed(np.reshape(block.arcs, (-1, 2))).reshape(-1, 3, 2),
    )
    anchors = placed(np.reshape([(label.x, label.y) for label in block.labels], (-1, 2)))
    texts = [label.text for label in block.labels] * copies
    yield Sketch(
        strokes, tuple(Label(text, x, y) for text, (x, y) in zip(texts, anchors.tolist(), strict=True))
    )

    alike: dict[tuple[int, str, Hint], list[Reference]] = {}
    for reference in block.references:
        alike.setdefault((id(reference.block), reference.layer, reference.hint), []).append(reference)
    for (_, layer, hint), references in alike.items():
        inner = np.concatenate([reference.placements for reference in references])
        yield from _expand(
            references[0].block,
            (inner[None] @ placements[:, None]).reshape(-1, 3, 3),
            inherited_layer if layer == "0" else layer,
            hint or inherited_hint,
        )
