// Exact wording. Over a painting it keeps to the top and bottom; on a plain ground it is centred.
#import "frame.typ": *
#import "facts.typ": *

#let nothing = (height: 0, drawing: none)

#let wording(item) = subject-passage(item, "wording") + details(item)

// Centred passages, in columns if they are many, on a plate over a painting: `(height, drawing)`.
#let notice(passages, width, height, high) = {
  let passages = passages.filter(it => it != ())
  if passages == () { return nothing }
  let options = range(1, calc.min(3, calc.ceil(passages.len() / 4)) + 1).map(across => (
    merit: calc.pow(0.85, across),
    plan: (size, exact) => {
      let padding = if painted { calc.min(0.6 * size, 36 * unit) } else { 0 }
      let room = share-of(width - 3.2 * padding, across, 1.5 * size)
      let rows = passages.chunks(across).map(row => tallest(row, size, room, exact: exact))
      let need = total(rows) + 0.45 * size * (rows.len() - 1) + 2 * padding
      verdict((need, height), (narrowest(passages.flatten(), size), room)) + (across: across, room: room, rows: rows, need: need, padding: padding)
    },
  ))
  let (size, across, room, rows, need, padding) = choose(options, high)
  let widths = passages.map(it => balanced-width(it, size, room))
  let pitch = most(widths) + 1.5 * size
  let used = across * pitch - 1.5 * size + 3.2 * padding
  let words = for (index, (passage, w)) in passages.zip(widths).enumerate() {
    let (column, row) = (calc.rem(index, across), calc.quo(index, across))
    let x = 1.6 * padding + column * pitch + (most(widths) - w) / 2
    write(passage, size, x, padding + total(rows.slice(0, row)) + 0.45 * size * row, w, side: center)
  }
  let x = (width - used) / 2
  (height: need, drawing: if painted { plate(x, 0, used, need, words) } else { put(x, 0, words) })
}

// Locked pictures side by side, each whole and above its own wording.
#let showcase(shown, width, height) = {
  if shown == () { return nothing }
  let gap = 32 * unit
  let tile((across, down)) = (share-of(width, across, gap), share-of(height, down, gap))
  let grid = grids(shown.len()).sorted(key: it => contained((width: picture-aspect, height: 1.4), ..tile(it)).first()).last()
  let (w, h) = tile(grid)
  let labels = shown.map(item => notice((wording(item),), w, 0.36 * h, 34 * unit))
  let label = most(labels.map(it => it.height)) + 0.5 * gap
  let slot = most(shown.map(it => contained(it.image, w, h - label).at(1)))
  let pitch = slot + label + gap
  (height: pitch * grid.at(1) - gap, drawing: for (item, words, (column, row)) in shown.zip(labels, seats(shown.len(), ..grid)) {
    picture(item.image, column * (w + gap), row * pitch, w, slot, anchor: (0.5, 1), edged: false)
    put(column * (w + gap), row * pitch + slot + 0.5 * gap, words.drawing)
  })
}

#let border() = for (inset, weight) in ((28, 3), (38, 1)) {
  let inset = calc.round(inset * unit)
  let stroke = weight * hairline * 1pt + series-colour(0)
  region(inset, inset, sheet.width - 2 * inset, sheet.height - 2 * inset, stroke: stroke, none)
}

#let composition(width, height) = {
  let lines = items.filter(item => item.image == none).map(wording)
  let gap = unit * if painted or pictured { 40 } else { 64 }
  let busy = pictured or lines.len() > 5
  let title = run(sheet.title, "title", fill: if theme.colourful { series-colour(1) } else { auto }) + run(sheet.subtitle, "subtitle")
  let title-share = if painted or busy { 0.25 } else if lines == () { 0.7 } else { 0.45 }
  let head = notice((title,), width, title-share * height, unit * if painted { 100 } else { 140 })
  let lines-share = if pictured { 0.24 } else if painted { calc.min(0.5, 0.18 + 0.03 * lines.len()) } else { 1 - (head.height + 3 * gap) / height }
  let words = notice(lines, width, lines-share * height, unit * if title == () { 84 } else if painted { 42 } else { 50 })
  let free = height - head.height - words.height - 2 * gap
  // A wide picture is mostly a logo, and an upright one the product that the poster is about.
  let shown-share = if picture-aspect < 0.95 { 0.6 } else { 0.32 }
  let shown = showcase(items.filter(item => item.image != none), width, if painted { calc.min(free, shown-share * height) } else { free })

  if painted {
    head.drawing
    put(0, height - words.height, words.drawing)
    put(0, height - words.height - shown.height - if lines != () { gap } else { 0 }, shown.drawing)
  } else {
    let flourish = if title != () and lines != () and not pictured {
      (height: 6 * unit, drawing: bar(width / 2 - 60 * unit, 0, 120 * unit, 6 * unit, series-colour(0)))
    } else { nothing }
    let parts = (head, flourish, shown, words).filter(it => it.height > 0)
    let y = 0.46 * calc.max(0, height - total(parts.map(it => it.height + gap)) + gap)
    for part in parts {
      put(0, y, part.drawing)
      y += part.height + gap
    }
  }
}

#let draw() = {
  if not painted { border() }
  frame(composition, title: none, subtitle: none, margin: calc.round(unit * if painted { 64 } else { 104 }))
}
