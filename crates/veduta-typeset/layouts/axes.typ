// Scaled axes: choosing a scale, laying it along a panel, and drawing its ticks.
#import "figure.typ": *

#let grid-colour = theme.rule
#let axis-colour = theme.muted

#let tick-label(tick) = run(tick.text, "tick")
#let share-along(scale, value) = if scale.high > scale.low { (value - scale.low) / (scale.high - scale.low) } else { 0.5 }

// Lays scale `index` of an axis from one place to another. A value is at `from + (value - low) * per`.
// Even ticks are brought a whole number of pixels apart, which makes gridlines both crisp and true.
#let ruler(axis, index, from, to) = {
  let (low, high, ticks) = axis.scales.at(index)
  if high <= low { (low, high) = (low - 1, low + 1) }
  let per = (to - from) / (high - low)
  let steps = ticks.windows(2).map(((a, b)) => b.value - a.value)
  if steps != () and calc.abs(steps.first() * per) > 8 and steps.all(step => calc.abs(step / steps.first() - 1) < 1e-6) {
    per = calc.trunc(steps.first() * per) / steps.first()
  }
  if ticks != () {
    let edge = from + (ticks.first().value - low) * per - hairline / 2
    from += calc.round(edge) - edge
  }
  (index: index, ticks: ticks, low: low, high: high, per: per, from: from, to: from + (high - low) * per)
}

#let along(ruler, value) = ruler.from + (value - ruler.low) * ruler.per

// The densest scale that is comfortable, or else the sparsest.
#let densest(axis, comfortable) = {
  let index = axis.scales.position(comfortable)
  if index == none { axis.scales.len() - 1 } else { index }
}

#let rising-scale(axis, length, size) = densest(axis, scale => scale.ticks.len() <= 9 and scale.ticks.windows(2).all(((a, b)) => (
  (share-along(scale, b.value) - share-along(scale, a.value)) * length >= size * if scale.ticks.len() > 5 { 2.5 } else { 1.7 }
)))

// The room left of a panel for the labels of a rising scale.
#let tick-gutter(axis, index, size) = calc.ceil(widest(axis.scales.at(index).ticks.map(tick-label).flatten(), size) + 0.5 * size)
#let tick-foot(size) = calc.ceil(1.7 * size)

// A scale laid across `from..to`, drawn in so that its end labels stay within `bounds`.
// It `fits` unless even the sparsest labels touch.
#let running-ruler(axis, from, to, bounds, size, most-ticks: 11) = {
  for (index, scale) in axis.scales.enumerate() {
    let (count, last) = (scale.ticks.len(), index == axis.scales.len() - 1)
    if not last and (count > most-ticks or count * 2 * size > to - from) { continue }
    let labels = scale.ticks.map(tick => (share: share-along(scale, tick.value), half: widest(tick-label(tick), size) / 2))
    let (start, end) = (from, to)
    for (share, half) in labels {
      if share > 0.5 { end = calc.min(end, from + (bounds.last() - half - 1 - from) / share) }
    }
    for (share, half) in labels {
      if share <= 0.5 { start = calc.max(start, end - (end - bounds.first() - half - 1) / (1 - share)) }
    }
    let clearance = calc.min(to - from, ..labels.windows(2).map(((a, b)) => (b.share - a.share) * (end - start) - a.half - b.half))
    if last or clearance >= size * if count > 5 { 1.5 } else { 0.8 } {
      return ruler(axis, index, start, calc.max(end, start + 1)) + (fits: end > start and clearance >= 0.3 * size)
    }
  }
}

#let level-line(y, from, to, fill) = bar(from, y - hairline / 2, to - from, hairline, fill)
#let plumb-line(x, from, to, fill) = bar(x - hairline / 2, from, hairline, to - from, fill)

// Gridlines across `from..to`, labelled at the left in the first panel of a row.
#let rising-ticks(seat, name, ruler, from, to, size) = for (index, tick) in ruler.ticks.enumerate() {
  let y = along(ruler, tick.value)
  tagged(tag("tick", seat.index, name, ruler.index, index), {
    level-line(y, from, to, if tick.value == 0 { axis-colour } else { grid-colour })
    if seat.leftmost { pin(tick-label(tick), size, -0.45 * size, y, (1, 0.5)) }
  })
}

// Labels under `floor`, with gridlines up to `ceiling` or, without one, short marks.
#let running-ticks(seat, name, ruler, floor, size, ceiling: none) = for (index, tick) in ruler.ticks.enumerate() {
  let x = along(ruler, tick.value)
  tagged(tag("tick", seat.index, name, ruler.index, index), {
    if ceiling == none { plumb-line(x, floor, floor + calc.round(0.3 * size), axis-colour) } else {
      plumb-line(x, ceiling, floor, if tick.value == 0 { axis-colour } else { grid-colour })
    }
    if seat.footed { pin(tick-label(tick), size, x, floor + 0.4 * size, (0.5, 0)) }
  })
}

// Clears the gridlines from behind a label's `(x, y, width, height)`.
#let clearing((x, y, width, height)) = bar(x - 1, y, width + 2, height, backdrop)
