// A line chart, with each series named at its end.
#import "frame.typ": *
#import "facts.typ": *

#let cell-at(item, column) = item.cells.at(column, default: none)
#let places = range(sheet.columns.len())

// Where each column falls, from 0 to 1.
#let fractions = {
  let labels = sheet.columns.map(it => it.label.trim())
  let numeric = labels.all(label => label.contains(regex("^-?[0-9]+(\.[0-9]+)?$")))
  let values = if numeric { labels.map(float) } else { places }
  if values != values.dedup().sorted() and values != values.dedup().sorted().rev() { values = places }
  let span = values.last() - values.first()
  values.map(value => if span == 0 { 0.5 } else { (value - values.first()) / span })
}

// What cannot be said inside the plot: gaps, notes and captions.
#let remarks() = {
  let naming(columns) = columns.map(column => sheet.columns.at(column).label).join(", ")
  let gaps = ()
  let notes = sheet.columns.filter(it => present(it.note)).map(it => it.note).dedup().map(note => {
    let noted = places.filter(column => sheet.columns.at(column).note == note)
    if noted == places { note } else { naming(noted) + ": " + note }
  })
  for item in items {
    let cells = places.map(column => cell-at(item, column))
    let absent = places.filter(column => cells.at(column) == none)
    if absent != () { gaps.push(item.subject + " (" + naming(absent) + ")") }
    let remarks = cells.map(cell => if cell != none {
      (if cell.number == none { cell.text }, cell.note).filter(present).join(", ")
    })
    for remark in remarks.filter(present).dedup() {
      let noted = places.filter(column => remarks.at(column) == remark)
      notes.push(item.subject + if noted != places { " (" + naming(noted) + ")" } + ": " + remark)
    }
    if present(item.caption) { notes.push(item.subject + ": " + item.caption) }
  }
  run(listed(notes), "foot") + if gaps != () { run("× " + sheet.words.missing, "foot", after: listed(gaps), fill: theme.ink) }
}

// The line on which each axis label goes; neighbours that would touch step down.
#let tiers(spans, gap) = {
  let ends = ()
  for (start, width) in spans {
    let tier = ends.position(end => end + gap <= start)
    if tier == none {
      tier = ends.len()
      ends.push(0)
    }
    ends.at(tier) = start + width
    (tier,)
  }
}

// Tops for boxes of these heights, in order, as near their wanted tops as they can be without touching.
#let spread(wanted, heights, limit) = {
  let groups = ()
  for (top, height) in wanted.zip(heights) {
    let group = (pull: top, count: 1, height: height)
    let top-of(group) = clamp(group.pull / group.count, 0, limit - group.height)
    while groups != () and top-of(groups.last()) + groups.last().height > top-of(group) {
      let above = groups.pop()
      group = (pull: above.pull + group.pull - group.count * above.height, count: above.count + group.count, height: above.height + group.height)
    }
    groups.push(group + (top: top-of(group)))
  }
  let index = 0
  for group in groups {
    let y = group.top
    for _ in range(group.count) {
      (y,)
      y += heights.at(index)
      index += 1
    }
  }
}

// Each series' name and last value, in the margin right of the plot.
#let end-labels(lines, size, edge, x, width, height) = {
  let thumb = if pictured { 2.1 * size } else { 0 }
  let lines = lines.sorted(key: it => it.end.at(1))
  let heights = lines.map(it => height-of(it.label, size, width - thumb, exact: true) + 0.45 * size)
  let tops = spread(lines.map(it => it.end.at(1) - 0.6 * size), heights, height)
  for (line, y) in lines.zip(tops) {
    if line.reaches-edge {
      polyline(((edge + 0.4 * size, line.end.at(1)), (x - 0.25 * size, y + 0.6 * size)), (paint: line.colour, thickness: 1.5 * hairline * 1pt, dash: "dotted"))
    }
    picture(line.image, x, y + 0.08 * size, 1.65 * size, 1.1 * size)
    write(line.label, size, x + thumb, y, width - thumb)
  }
}

// Values beside their points, wherever they touch no line and no other value.
#let point-labels(lines, size, bounds) = {
  let segments = lines.map(it => it.points.windows(2).filter(pair => none not in pair) + it.points.filter(it => it != none).map(it => (it, it))).join()
  let crosses((x, y, w, h), ((ax, ay), (bx, by))) = {
    let slope = if bx == ax { 0 } else { (by - ay) / (bx - ax) }
    let ys = (calc.max(ax, x), calc.min(bx, x + w)).map(at => ay + slope * (at - ax))
    calc.max(..ys) > y and calc.min(..ys) < y + h
  }
  let taken = ()
  for line in lines {
    for (column, spot) in line.points.enumerate() {
      if spot == none or column == line.last or (column > 0 and lines.len() * places.len() > 48) { continue }
      let label = run(line.cells.at(column).text, "heading", fill: line.colour)
      let w = widest(label, size)
      let h = height-of(label, size, w)
      let (px, py) = spot
      let (above, below) = (py - h - 0.32 * size, py + 0.32 * size)
      for (x, y) in ((px - w / 2, above), (px - w / 2, below), (px - w, above), (px, below), (px, above), (px - w, below)) {
        let halo = (x - 0.12 * size, y - 0.05 * size, w + 0.24 * size, h + 0.1 * size)
        if overlap((x, y, w, h), bounds) < 0.999 * w * h or taken.any(it => overlap(it, halo) > 0) { continue }
        // A value that is nearer to another series' point would be read as that one's.
        let away((sx, sy)) = calc.abs(sy - y - h / 2)
        if lines.any(it => it.points.at(column) != none and away(it.points.at(column)) < 1.25 * away(spot) and it.points.at(column) != spot) { continue }
        if segments.any(it => it.at(1).at(0) >= x - 0.12 * size and it.at(0).at(0) <= x + w + 0.12 * size and crosses(halo, it)) { continue }
        taken.push(halo)
        write(label, size, x, y, w)
        break
      }
    }
  }
}

#let stroke-series(line, size) = {
  let stroke = (paint: line.colour, thickness: calc.max(1.5, 0.14 * size) * 1pt, cap: "round", join: "round")
  for stretch in line.points.split(none).filter(it => it != ()) {
    if stretch.len() > 1 { polyline(stretch, stroke) }
    for spot in stretch { dot(..spot, size * if places.len() > 12 { 0.15 } else { 0.21 }, line.colour) }
  }
}

#let draw() = frame(plated: true, (width, height) => {
  let key = remarks()
  let key-size = largest(17 * unit, size => height-of(key, size, width) <= 0.14 * height)
  let key-height = height-of(key, key-size, width, exact: true)
  write(key, key-size, 0, height - key-height, width)
  let height = height - key-height - if key != () { key-size } else { 0 }

  let lines = items.enumerate().map(((index, item)) => {
    let cells = places.map(column => cell-at(item, column))
    let last = places.rev().find(column => number-of(cells.at(column)) != none)
    let reaches-edge = last == places.last()
    let value = if last == none { run(sheet.words.missing, "caption") } else {
      run(cells.at(last).text, "detail", after: if not reaches-edge { "(" + sheet.columns.at(last).label + ")" })
    }
    let colour = series-colour(index)
    let label = run(item.subject, "row-name", fill: colour) + run(item.note, "note") + value
    (cells: cells, last: last, reaches-edge: reaches-edge, colour: colour, label: label, image: item.image)
  })
  let names = lines.map(it => it.label).flatten()
  let thumb(size) = if pictured { 2.1 * size } else { 0 }
  let margin-width(size) = calc.max(narrowest(names, size), calc.min(widest(names, size), 0.24 * width - thumb(size)))
  let size = largest(28 * unit, size => (
    margin-width(size) + thumb(size) <= 0.26 * width
      and total(lines.map(it => height-of(it.label, size, margin-width(size)) + 0.45 * size)) <= 0.88 * height
  ))

  let ticks = sheet.ticks.map(tick => tick + (label: run(tick.text, "label")))
  let values = ticks.map(it => it.value) + lines.map(it => it.cells.map(number-of)).flatten().filter(it => it != none)
  let (low, high) = if values == () { (0, 1) } else { (calc.min(..values), calc.max(..values)) }
  let tick-size = 28 * unit
  let tick-width = most(ticks.map(it => widest(it.label, tick-size)))
  let plot-left = tick-width + 0.5 * tick-size
  let names-left = width - margin-width(size) - thumb(size)
  let (first, edge) = (plot-left + 1.6 * size, names-left - 1.9 * size)
  let xs = fractions.map(fraction => first + fraction * (edge - first))

  let axis-labels = sheet.columns.map(it => run(it.label, "heading"))
  let spans(size) = axis-labels.zip(xs).map(((label, x)) => {
    let w = widest(label, size)
    (clamp(x - w / 2, 0, width - w), w)
  })
  let axis-size = largest(tick-size, size => most(tiers(spans(size), 0.3 * size)) == 0, low: calc.max(smallest-type, 17 * unit))
  let levels = tiers(spans(axis-size), 0.3 * axis-size)
  let axis-line = tallest(axis-labels, axis-size, width)
  let floor = height - (most(levels) + 1) * axis-line - 0.5 * size
  let ceiling = 0.9 * size
  let y-of(value) = if high == low { (floor + ceiling) / 2 } else { floor - (value - low) / (high - low) * (floor - ceiling) }

  for tick in ticks {
    let y = y-of(tick.value)
    rule(plot-left, y, edge - plot-left + 0.3 * size, fill: if tick.value == 0 { theme.muted } else { theme.rule })
    write(tick.label, tick-size, 0, y - size, tick-width, height: 2 * size, side: right)
  }
  rule(plot-left, floor, edge - plot-left + 0.3 * size, fill: theme.muted)
  for (label, x, (start, w), level) in axis-labels.zip(xs, spans(axis-size), levels) {
    upright-rule(x, floor, 0.3 * size, fill: theme.muted)
    write(label, axis-size, start, floor + 0.5 * size + level * axis-line, w)
  }

  let lines = lines.map(line => {
    let points = line.cells.zip(xs).map(((cell, x)) => if number-of(cell) != none { (x, y-of(cell.number)) })
    line + (points: points, end: if line.last == none { (edge, floor) } else { points.at(line.last) })
  })
  let crosses-height = 0
  for (column, x) in xs.enumerate() {
    for (level, line) in lines.filter(it => it.cells.at(column) == none).enumerate() {
      let (y, arm) = (floor - (0.5 + 0.55 * level) * size, 0.18 * size)
      for lean in (arm, -arm) { polyline(((x - arm, y - lean), (x + arm, y + lean)), 2 * hairline * 1pt + line.colour) }
      crosses-height = calc.max(crosses-height, floor - y + arm)
    }
  }
  for line in lines.rev() { stroke-series(line, size) }
  point-labels(lines, size, (plot-left, 0, edge - plot-left, floor - crosses-height))
  end-labels(lines, size, edge, names-left, width - names-left, floor + 0.5 * size)
})
