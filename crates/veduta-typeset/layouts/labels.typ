// Callouts over a picture, each joined to its point by a leader line.
#import "frame.typ": *
#import "facts.typ": *

#let edge = calc.round(28 * unit)
#let anchors = items.map(item => if item.at != none {
  (clamp(item.at.at(0), 0, 1) * sheet.width, clamp(item.at.at(1), 0, 1) * sheet.height)
})
#let points = anchors.filter(it => it != none)

#let covers((x, y, w, h), spots, clearance) = spots.any(((px, py)) => (
  px > x - clearance and px < x + w + clearance and py > y - clearance and py < y + h + clearance
))

#let touches((x, y, w, h), boxes, clearance) = boxes.any(((bx, by, bw, bh)) => (
  x < bx + bw + clearance and bx < x + w + clearance and y < by + bh + clearance and by < y + h + clearance
))

#let nearest((x, y, w, h), (px, py), inset) = (clamp(px, x + inset, x + w - inset), clamp(py, y + inset, y + h - inset))

#let cuts(((ax, ay), (bx, by)), (x, y, w, h)) = {
  if calc.max(ax, bx) < x or calc.min(ax, bx) > x + w or calc.max(ay, by) < y or calc.min(ay, by) > y + h { return false }
  let sides = ((x, y), (x + w, y), (x, y + h), (x + w, y + h)).map(((px, py)) => (bx - ax) * (py - ay) > (by - ay) * (px - ax))
  true in sides and false in sides
}

#let crosses((a, b), (c, d)) = {
  let side((ax, ay), (bx, by), (px, py)) = (bx - ax) * (py - ay) > (by - ay) * (px - ax)
  side(a, b, c) != side(a, b, d) and side(c, d, a) != side(c, d, b)
}

// The first free place for a callout, trying near before far and away from the other points first.
#let seat((w, h), anchor, centre, size, taken, leaders) = {
  let (px, py) = if anchor == none { (sheet.width / 2, sheet.height) } else { anchor }
  let outward = calc.atan2(px - centre.at(0) + 0.01, py - centre.at(1))
  let outward = calc.round(outward / 30deg) * 30deg
  let fallback = none
  for distance in (3.2, 5.5, 1.6, 8, 12, 17, 24) {
    for turn in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6) {
      let (dx, dy) = (calc.cos(outward + turn * 30deg), calc.sin(outward + turn * 30deg))
      let x = px + dx * distance * size + (clamp(2 * dx, -1, 1) - 1) * w / 2
      let y = py + dy * distance * size + (clamp(2 * dy, -1, 1) - 1) * h / 2
      let box = (clamp(x, edge, sheet.width - edge - w), clamp(y, edge, sheet.height - edge - h), w, h)
      if touches(box, taken, 0.4 * size) or covers(box, points, size) { continue }
      let leader = if anchor != none { (anchor, nearest(box, anchor, 0.4 * size)) }
      let found = (box: box, leader: leader, tangled: false)
      let tangled = leaders.any(it => cuts(it, box)) or leader != none and (
        taken.any(it => cuts(leader, it)) or leaders.any(it => crosses(it, leader))
      )
      if not tangled { return found }
      if fallback == none { fallback = found + (tangled: true) }
    }
  }
  fallback
}

// The last resort: the free place nearest to the point, anywhere on the page.
#let any-seat((w, h), anchor, taken) = {
  let boxes = for (_, y, _, above) in ((0, edge - 2, 0, 0),) + taken {
    range(int(edge), int(sheet.width - edge - w) + 1, step: calc.ceil(w / 4)).map(x => (x, y + above + 2, w, h))
  }
  let free = boxes.filter(it => it.at(1) + h <= sheet.height and not touches(it, taken, 1) and not covers(it, points, 2))
  let target = if anchor == none { (0, sheet.height) } else { anchor }
  let distance(box) = calc.norm(..nearest(box, target, 0).zip(target).map(((a, b)) => a - b))
  let box = free.sorted(key: distance).at(0, default: (edge, edge, w, h))
  (box: box, leader: if anchor != none { (anchor, nearest(box, anchor, 4)) }, tangled: true)
}

#let arrange(passages, size, fixed) = {
  let centre = (0, 1).map(axis => total(points.map(it => it.at(axis))) / calc.max(points.len(), 1))
  if points.len() < 2 { centre = (sheet.width / 2, sheet.height / 2) }
  let (taken, leaders, callouts) = (fixed, (), ())
  // Points in the thick of the others have the fewest choices, so they choose first.
  let remoteness(index) = if anchors.at(index) == none { calc.inf } else { calc.norm(..anchors.at(index).zip(centre).map(((a, b)) => a - b)) }
  for index in range(items.len()).sorted(key: remoteness) {
    let passage = passages.at(index)
    let thumb = if items.at(index).image != none { 2.6 * size } else { 0 }
    let inner = balanced-width(passage, size, calc.max(narrowest(passage, size), calc.min(13 * size, 0.36 * sheet.width)))
    let shape = (inner + thumb + 1.3 * size, calc.max(height-of(passage, size, inner, exact: true), 0.6 * thumb) + 0.8 * size)
    let found = seat(shape, anchors.at(index), centre, size, taken, leaders)
    if found == none {
      if size > smallest-type { return none }
      found = any-seat(shape, anchors.at(index), taken)
    }
    taken.push(found.box)
    if found.leader != none { leaders.push(found.leader) }
    callouts.push(found + (index: index, inner: inner, thumb: thumb))
  }
  callouts
}

#let draw() = {
  let width = sheet.width - 2 * edge
  let (head, foot) = (head(width, sheet.title, sheet.subtitle, 48 * unit), foot(width))
  let foot-box = (edge, sheet.height - edge - foot.height, foot.width, foot.height)
  // The title takes the first corner where it hides no point.
  let corners = for y in (edge, foot-box.at(1) - head.height - if foot.height > 0 { edge / 2 } else { 0 }) {
    (edge, sheet.width - edge - head.width).map(x => (x, y, head.width, head.height))
  }
  let head-box = (corners.filter(it => not covers(it, points, edge / 2)) + corners).first()
  let fixed = (head-box, foot-box).filter(it => it.at(3) > 0)

  let passages = described-subjects().cells
  let allowance = 0.24 * sheet.width * sheet.height
  let size = largest(30 * unit, size => total(passages.map(it => {
    let inner = calc.min(widest(it, size), 13 * size)
    (inner + 1.3 * size) * (height-of(it, size, inner) + 0.8 * size)
  })) <= allowance)
  let callouts = arrange(passages, size, fixed)
  // Untangling the leaders is worth a little size; keeping callouts apart is worth any.
  let untangle-above = calc.max(smallest-type, 0.75 * size)
  while callouts == none or (size > untangle-above and callouts.any(it => it.tangled)) {
    size = calc.max(smallest-type, 0.86 * size)
    callouts = arrange(passages, size, fixed)
  }

  // A casing in the plate's colour keeps leaders visible on any painting.
  let leaders = callouts.map(it => it.leader).filter(it => it != none)
  for (colour, weight) in ((theme.surface, 0.2), (theme.ink, 0.08)) {
    for leader in leaders { polyline(leader, calc.max(weight * size, 12 * weight) * 1pt + colour) }
  }
  for (index, anchor) in anchors.enumerate().filter(it => it.last() != none) {
    dot(..anchor, 0.3 * size, subject-colour(index), stroke: 0.12 * size * 1pt + theme.surface)
  }
  (head.draw)(..head-box.slice(0, 2))
  (foot.draw)(..foot-box.slice(0, 2))
  for (box, index, inner, thumb) in callouts {
    plate(..box, {
      picture(items.at(index).image, 0.55 * size, 0.4 * size, thumb - 0.4 * size, box.at(3) - 0.8 * size)
      write(passages.at(index), size, 0.65 * size + thumb, 0, inner, height: box.at(3))
    })
  }
}
