// What surrounds every layout: margins, the title and the foot.
#import "kit.typ": *

#let crowded-plot = plot != none and (panels.len() > 6 or (plot.x.categories.len() > 30 and not plot.x.ordered))
#let crowded = crowded-plot or items.len() * (sheet.columns.len() + 1) > 70 or short-side < 500
#let margin = calc.round(unit * if crowded { 44 } else if painted { 96 } else { 64 })
#let plate-padding = unit * if crowded { 20 } else { 32 }

// Text that gets a plate of its own over a painting: `(width, height, draw(x, y))`.
#let banner(passage, size, width, padding, balance: false) = {
  if passage == () { return (width: 0, height: 0, draw: (x, y) => none) }
  let (across, down) = if painted { padding } else { (0, 0) }
  let room = width - 2 * across
  let used = if balance { balanced-width(passage, size, room) } else { calc.min(room, widest(passage, size)) }
  let height = height-of(passage, size, used, exact: true) + 2 * down
  let words = write(passage, size, across, down, used)
  (width: used + 2 * across, height: height, draw: (x, y) => if painted { plate(x, y, used + 2 * across, height, words) } else { put(x, y, words) })
}

#let head(width, title, subtitle, high, share: 0.15) = {
  let title = run(title, "title")
  let passage = title + run(subtitle, "subtitle")
  let room = width - if painted { 2 * plate-padding } else { 0 }
  let one-line = room / calc.max(widest(title, 100) / 100, 1)
  let size = largest(
    if one-line > 0.7 * high { calc.min(high, one-line) } else { 0.8 * high },
    size => narrowest(passage, size) <= room and height-of(passage, size, room) <= calc.max(share * sheet.height, 2 * high),
  )
  banner(passage, size, width, (plate-padding, 0.55 * plate-padding), balance: true)
}

// The dot stays with the words before it.
#let listed(strings) = strings.join("\u{a0}· ")

// Pictures all get the same room, which misleads beside the sizes of what they show.
#let shows-sizes = sheet.layout != "sheet" and pictures.len() > 1 and sheet.columns.enumerate().any(((index, column)) => (
  column.label.contains(size-word)
    and not column.label.contains(duration-word)
    and items.any(item => number-of(item.cells.at(index, default: none)) != none)
))

// Events all get the same room too, however far apart their dates are.
#let uneven-dates = sheet.layout == "timeline" and sheet.measure != none and items.len() > 2 and {
  let dates = items.map(item => number-of(item.cells.at(sheet.measure, default: none)))
  none in dates or {
    let gaps = dates.windows(2).map(((earlier, later)) => later - earlier)
    gaps.any(gap => calc.abs(gap - gaps.first()) > 0.02 * calc.abs(gaps.first()))
  }
}

#let scale-notes = {
  let say(english, chinese) = (if sheet.lang == "zh" { chinese } else { english },)
  ()
  if shows-sizes { say("Pictures are not to scale.", "图片未按比例绘制。") }
  if uneven-dates { say("The time axis is not to scale.", "时间轴未按比例绘制。") }
}

#let foot(width) = {
  let notes = scale-notes + sheet.notes
  if notes.len() > 3 { notes = (listed(notes),) }
  let passage = notes.map(note => run(note, "foot")).sum(default: ())
  if sheet.sources != () {
    passage += run(sheet.words.sources, "foot", after: listed(sheet.sources), fill: theme.ink)
  }
  let size = largest(14 * unit, size => height-of(passage, size, width) <= sheet.height * if crowded { 0.05 } else { 0.08 })
  banner(passage, size, width, (calc.max(size, 0.6 * plate-padding), 0.6 * size), balance: passage.len() == 1)
}

// What a `plated` body is drawn on.
#let backdrop = if painted or theme.plated { theme.surface } else { theme.ground }

// Draws the title and foot, and `body(width, height)` between them. A `plated` body is bare
// text and marks, which need a plate over a painting.
#let frame(body, plated: false, margin: margin, title: sheet.title, subtitle: sheet.subtitle, title-size: 60, head-share: 0.15) = {
  let width = sheet.width - 2 * margin
  let head = head(width, title, subtitle, title-size * unit * if crowded { 0.78 } else { 1 }, share: head-share)
  let foot = foot(width)
  let gap = unit * if crowded { 18 } else { 34 }
  let head-top = 0.85 * margin
  let foot-top = sheet.height - 0.62 * margin - foot.height
  let body-top = calc.round(if head.height > 0 { head-top + head.height + gap } else { margin })
  let body-bottom = if foot.height > 0 { foot-top - 0.8 * gap } else { sheet.height - margin }
  let height = calc.max(body-bottom - body-top, 0.1 * sheet.height)
  (head.draw)(margin, head-top)
  put(margin, body-top, if plated and (painted or theme.plated) {
    let inner = body(width - 2 * plate-padding, height - 1.5 * plate-padding)
    plate(0, 0, width, height, put(plate-padding, 0.75 * plate-padding, inner))
  } else { body(width, height) })
  (foot.draw)(margin, foot-top)
}
