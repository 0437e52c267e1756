// A plain table, in headed sections if it has panels, and in lanes side by side if it is long.
#import "figure.typ": *
#import "facts.typ": *
#import "legend.typ": *
#import "rows.typ": column-widths

#let groups = (legend: none, series: (), panels: ()) + sheet.at("groups", default: none)
#let series-of(item) = if groups.series != () { item.at("series", default: none) }
#let sections = items.map(item => if groups.panels != () { item.at("panel", default: none) })
#let swatched = items.any(item => series-of(item) != none)

#let table-columns() = {
  let names = subjects(if sheet.columns == () { "cell" } else { "value" })
  (names + (heading: run(sheet.at("corner", default: none), "column"), side: left),)
  for (index, column) in sheet.columns.enumerate() {
    let numeric = column.at("numeric", default: false)
    let cells = items.map(item => {
      let cell = item.cells.at(index, default: none)
      // A free period or an item with no description lacks nothing.
      if cell == none { run("–", "missing") } else { cell-passage(cell, if numeric { "number" } else { "cell" }, item.index, index) }
    })
    (field(cells) + (heading: run(column.label, "column") + run(column.note, "note"), side: if numeric { right } else { left }),)
  }
}

// The rows of each lane, a heading counting as a row and a half. A lane ends with a section if one ends nearby.
#let lanes-of(parts) = {
  let depths = range(items.len()).map(row => row + 1 + 1.5 * sections.slice(0, row + 1).dedup().filter(it => it != none).len())
  let cuts = range(1, parts).map(part => {
    let even = 1 + depths.position(depth => depth >= part * depths.last() / parts)
    let near = (0, 1, -1, 2, -2).map(shift => even + shift).find(cut => 0 < cut and cut < items.len() and sections.at(cut) != sections.at(cut - 1))
    if near == none { even } else { near }
  })
  (0, ..cuts.sorted(), items.len()).windows(2).map(((from, to)) => range(from, to)).filter(lane => lane != ())
}

#let opens-section(lane, row) = sections.at(row) != none and (row == lane.first() or sections.at(row) != sections.at(row - 1))

// With `unbroken`, no cell may wrap.
#let lane-plan(columns, headings, lanes, unbroken, width, height) = (size, exact) => {
  let roomy = size > 1.4 * smallest-type
  let (gap, lane-gap) = (size * if roomy { 1.2 } else { 0.7 }, size * if roomy { 3 } else { 1.5 })
  let lane = share-of(width, lanes.len(), lane-gap)
  let thumb = if pictured { size * clamp(1.2 * picture-aspect, 1.2, 2) } else { 0 }
  let indent = if swatched { 1.2 * size } else { 0 } + if pictured { thumb + 0.5 * size } else { 0 }
  // Numbers and the words right of them stand back to back, so they need a wider gap.
  let gaps = columns.windows(2).map(((a, b)) => gap * if a.side == right and b.side == left { 1.5 } else { 1 })
  let fixed = indent + total(gaps)
  let whole = columns.map(it => calc.max(widest(it.runs, size), narrowest(it.heading, size)))
  let least = if unbroken { whole } else { columns.map(it => calc.max(narrowest(it.runs, size), narrowest(it.heading, size))) }
  let natural = columns.map(it => calc.max(widest(it.runs, size), widest(it.heading, size)))
  // The eye loses a row across a very wide gap.
  let ample = calc.max(0.5 * width, fixed + total(natural) + 9 * size * gaps.len())
  if lanes.len() == 1 and ample < 0.8 * width { lane = ample }
  // Headings wrap before cells do, and spare width goes between the columns.
  let room = calc.min(lane - fixed, total(natural) + 0.1)
  let widths = column-widths(..if total(whole) <= room { (whole, natural) } else { (least, whole) }, columns.map(_ => 1), room)
  let spare = calc.max(0, lane - fixed - total(widths)) / calc.max(gaps.len(), 1)
  let lefts = range(columns.len()).map(index => indent + total(widths.slice(0, index) + gaps.slice(0, index)) + spare * index)

  let head = most(columns.zip(widths).map(((it, width)) => height-of(it.heading, size, width, exact: exact)))
  if head > 0 { head += 0.4 * size }
  let rows = items.map(_ => 1.26 * size)
  for (column, width) in columns.zip(widths) {
    if not exact and tallest(column.extremes, size, width) <= 1.27 * size { continue }
    for (row, cell) in column.cells.enumerate() { rows.at(row) = calc.max(rows.at(row), height-of(cell, size, width, exact: exact)) }
  }
  let section = tallest(headings, size, lane, exact: exact) + size * if roomy { 0.9 } else { 0.4 }
  let bulks = lanes.map(lane => head + total(lane.map(row => rows.at(row) + if opens-section(lane, row) { section } else { 0 })))
  let padding = calc.min(..lanes.zip(bulks).map(((lane, bulk)) => (height - bulk) / lane.len()))
  let least-padding = size * if roomy { 0.45 } else if size > 1.1 * smallest-type { 0.25 } else { 0.05 }
  let need = most(lanes.zip(bulks).map(((lane, bulk)) => bulk + least-padding * lane.len()))
  verdict((total(least) + fixed, lane), (need, height)) + (
    lanes: lanes,
    lane: lane,
    pitch: lane + lane-gap,
    thumb: thumb,
    lefts: lefts,
    widths: widths,
    head: head,
    rows: rows,
    section: section,
    padding: clamp(padding, least-padding, 2.4 * size),
  )
}

#let draw-lane(plan, columns, headings, lane) = {
  let (size, padding, head) = plan
  let columns = columns.zip(plan.lefts, plan.widths)
  for (index, (column, x, width)) in columns.enumerate() {
    let y = head - 0.35 * size - height-of(column.heading, size, width, exact: true)
    write(column.heading, size, if index == 0 { 0 } else { x }, y, width, side: column.side)
  }
  rule(0, head - hairline, plan.lane, fill: theme.ink, weight: if size > 1.4 * smallest-type { 2 } else { 1 })
  let y = head
  for row in lane {
    let (item, section) = (items.at(row), sections.at(row))
    if opens-section(lane, row) {
      // A section that runs on from the lane before repeats its heading.
      let heading = tagged-run(if row == sections.position(it => it == section) { tag("panel", section) }, headings.at(section))
      y += plan.section
      write(heading, size, 0, y - 0.18 * size - height-of(heading, size, plan.lane, exact: true), plan.lane)
      rule(0, y, plan.lane, fill: theme.muted)
    }
    let top = y + padding / 2
    if row in sheet.lit { lit-band(y, plan.lane, plan.rows.at(row) + padding) }
    if series-of(item) != none { tagged(tag("swatch", row), swatch("square", 0, top + 0.63 * size, size, key-colour(item.series))) }
    picture(item.image, plan.lefts.first() - plan.thumb - 0.5 * size, top + 0.03 * size, plan.thumb, 1.2 * size)
    for (column, x, width) in columns { write(column.cells.at(row), size, x, top, width, side: column.side) }
    y += plan.rows.at(row) + padding
    rule(0, y, plan.lane)
  }
}

#let draw() = figure-frame((width, height) => {
  let key-size = calc.max(smallest-type, body-size * if crowded { 0.8 } else { 1 })
  let key = legend(groups.legend, groups.series.map(name => (name: name)), "square", key-size, width, 0.14 * height)
  let top = calc.round(key.height + if key.height > 0 { 0.6 * key-size } else { 0 })
  let columns = table-columns()
  let headings = groups.panels.map(title => run(title, "name"))
  // One lane of unbroken rows reads best, so anything else has to earn its place with larger type.
  let options = for parts in range(1, clamp(calc.quo(items.len(), 5), 1, 4) + 1) {
    for (unbroken, worth) in ((true, 1), (false, 0.8)) {
      ((plan: lane-plan(columns, headings, lanes-of(parts), unbroken, width, height - top - 2 * hairline), merit: worth * calc.pow(0.8, parts)),)
    }
  }
  let plan = choose(options, body-size * if items.len() <= 5 { 1.7 } else if items.len() <= 8 { 1.45 } else { 1.2 })
  key.drawing
  for (index, lane) in plan.lanes.enumerate() { put(calc.round(index * plan.pitch), top, draw-lane(plan, columns, headings, lane)) }
})
