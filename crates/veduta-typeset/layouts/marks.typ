// Tags, by which the checker finds what stands for each value. A labelled block becomes a labelled
// group in the laid-out page. Tags do not nest.
//
// Subjects: `subject:ITEM`, `value:ITEM:COLUMN`, `bar:ITEM:COLUMN` and `swatch:ITEM`.
// Plots: `bar:ROW`, `value:ROW`, `label:ROW`, `line:PANEL:SERIES`, `dots:PANEL:SERIES`,
// `category:PANEL:INDEX` and `tick:PANEL:AXIS:SCALE:INDEX`. Both: `key:SERIES` and `panel:PANEL`.
// Pies, heat maps and maps: `fill:ROW`, `class:CLASS` and `row:SERIES`. Emphasis: `reference:PANEL` and `note:ROW`.
// Diagrams: `disc:ITEM:COLUMN`, `node:ITEM`, `number:ITEM`, `leader:ITEM`, `edge:EDGE`, `drawing` and `qr`.
// Panels: `art:ITEM`, `face` and `bubble`.
// `block:BLOCK` and `plot` are no tags, and may hold some: they mark out a part of the page.

#let labelled(name, container) = if name == none { container } else [#container#label(name)]

// Around placed things. The block has no extent, so it neither moves nor confines them.
#let tagged(name, body) = if name == none { body } else { place(top + left, labelled(name, block(body))) }

// A block that is its own rectangle costs half as much as one around a `rect`.
#let tagged-bar(name, x, y, width, height, fill) = place(
  top + left,
  dx: x * 1pt,
  dy: y * 1pt,
  [#block(width: width * 1pt, height: height * 1pt, fill: fill)#label(name)],
)

// A passage whose first run `write` will tag.
#let tagged-run(name, passage) = {
  if passage != () { passage.at(0).insert("tag", name) }
  passage
}

#let tag(..parts) = parts.pos().map(str).join(":")

#let marked-out(name, width, height, body) = place(top + left, labelled(name, block(width: width * 1pt, height: height * 1pt, body)))
