// A comic or storyboard: pictures that fill their panels, with speech and captions.
#import "frame.typ": *

#let outline-colour = rgb("#16181d")
#let outline-width = calc.max(1, 2.5 * unit)
#let gutter = calc.round(20 * unit)
// A painting that is checked in its panel may be cut to it, by this factor. Any other was checked whole, and is shown whole.
#let is-cut = items.len() == 1 and pictured and items.first().image.path == "background"
#let crop-limit = if is-cut { 1.45 } else { 1 }

// The box that covers the panel, slid to keep the speakers in view.
#let cover(source, speakers, width, height) = {
  if source == none { return (0, 0, width, height) }
  let scale = (if is-cut { calc.max } else { calc.min })(width / source.width, height / source.height)
  let (w, h) = (source.width * scale, source.height * scale)
  if not is-cut { return ((width - w) / 2, (height - h) / 2, w, h) }
  let offset(axis, full, shown) = {
    let offset = (shown - full) * (0.5, 0.3).at(axis)
    for at in speakers { offset = clamp(offset, (0.15, 0.35).at(axis) * shown - at.at(axis) * full, 0.85 * shown - at.at(axis) * full) }
    clamp(offset, shown - full, 0)
  }
  (offset(0, w, width), offset(1, h, height), w, h)
}

// Places bubbles in reading order: high up, near their speakers, clear of every head and each other.
#let arrange(speeches, faces, size, width, height, share) = {
  let edge = 0.6 * size
  let reach = 0.11 * calc.min(width, height)
  let heads = if faces != () { faces } else {
    speeches.filter(it => it.head != none).map(it => (it.head.at(0) - reach, it.head.at(1) - reach, 2 * reach, 2 * reach))
  }
  if faces != () { reach = 0.55 * most(faces.map(it => calc.max(it.at(2), it.at(3)))) }
  let placed = ()
  let clear = true
  for speech in speeches {
    let limit = calc.min(14 * size, share * width - 2 * size)
    let inner = balanced-width(speech.words, size, calc.max(limit, narrowest(speech.words, size)))
    let (w, h) = (inner + 1.6 * size, height-of(speech.words, size, inner, exact: true) + 1.1 * size)
    let wanted = if speech.head == none { if speeches.len() == 1 { (width - w) / 2 } else { edge } } else { speech.head.at(0) - w / 2 }
    let xs = (wanted, edge, width, wanted - w / 2 - reach - edge, wanted + w / 2 + reach + edge) + (placed + faces).map(it => it.at(0) + it.at(2) + edge)
    let ys = (edge,) + (placed + heads).map(it => it.at(1) + it.at(3) + edge)
    let best = (cost: calc.inf)
    for y in ys.map(y => clamp(y, edge, height - edge - h)).dedup() {
      for x in xs.map(x => clamp(x, edge, width - edge - w)).dedup() {
        let covered = total((placed + heads).map(it => overlap(it, (x - 2, y - 2, w + 4, h + 4))))
        let out-of-turn = placed.any(it => y < it.at(1) - 0.5 * size or (y < it.at(1) + 0.7 * it.at(3) and x < it.at(0)))
        let cost = 1000 * covered + 2 * y + calc.abs(x - wanted) + if out-of-turn { height } else { 0 }
        if cost < best.cost { best = (cost: cost, box: (x, y, w, h), covered: covered) }
      }
    }
    clear = clear and best.covered == 0 and w + 2 * edge <= width and h + 2 * edge <= height
    placed.push(best.box)
  }
  (
    boxes: placed,
    fits: clear and total(placed.map(it => it.at(2) * it.at(3))) <= 0.34 * width * height,
    depth: most(placed.map(it => it.at(1) + it.at(3))),
    reach: reach,
    clear: clear,
  )
}

// A triangle from inside the bubble that stops short of the head.
#let tail((x, y, w, h), (hx, hy), size, reach) = {
  let (inset-x, inset-y) = (calc.min(1.4 * size, w / 2), calc.min(0.8 * size, h / 2))
  let (rx, ry) = (clamp(hx + (x + w / 2 - hx) * 0.35, x + inset-x, x + w - inset-x), clamp(hy, y + inset-y, y + h - inset-y))
  let distance = calc.max(calc.norm(hx - rx, hy - ry), 0.01)
  let (ux, uy) = ((hx - rx) / distance, (hy - ry) / distance)
  let length = calc.min(calc.max(distance - reach, calc.min(1.7 * size, 0.7 * distance)), 4.2 * size)
  let half = 0.55 * size
  (point(rx - uy * half, ry + ux * half), point(rx + ux * length, ry + uy * length), point(rx + uy * half, ry - ux * half))
}

// Of wide and narrow bubbles, those that stay highest in the panel.
#let bubble-plan(speeches, faces, size, width, height) = {
  let highest(size, _) = (0.9, 0.48, 0.38).map(share => arrange(speeches, faces, size, width, height, share)).sorted(
    key: it => it.depth + if it.fits { 0 } else { height },
  ).first()
  confirm(highest, size)
}

#let bubbles(speeches, plan) = {
  let size = plan.size
  // Outlines first and fills over them, so that a bubble and its tail are one shape.
  for stroke in ((paint: outline-colour, thickness: 1.6 * outline-width * 1pt, join: "round"), none) {
    for (speech, box) in speeches.zip(plan.boxes) {
      let (x, y, w, h) = box
      // A lone bubble can point into the picture. Of several, a guessed tail would give words to the wrong speaker.
      let corners = if speech.head != none { tail(box, speech.head, size, plan.reach) } else if speeches.len() == 1 {
        tail(box, (x + w / 2, y + h + 0.9 * size), size, 0)
      }
      if corners != none { put(0, 0, polygon(fill: white, stroke: stroke, ..corners)) }
      region(..box, fill: white, stroke: stroke, radius: 1.1 * size * 1pt, none)
    }
  }
  for (speech, (x, y, w, h)) in speeches.zip(plan.boxes) {
    tagged("bubble", bar(x, y, w, h, white.transparentize(100%)))
    region(x, y, w, h, write(speech.words, size, 0.8 * size, 0.55 * size, w - 1.6 * size + 0.01, side: center))
  }
}

#let draw() = frame(margin: calc.round(44 * unit), title-size: 50, (width, height) => {
  let captions = items.map(item => run(item.caption, "speech"))
  let shapes = grids(items.len()).map(((across, down)) => {
    let (w, h) = (share-of(width, across, gutter), share-of(height, down, gutter)).map(side => calc.max(side, 1))
    let size = calc.max(smallest-type, calc.min(30 * unit, calc.sqrt(w * h) / 20))
    let strip = tallest(captions, size, w - 1.4 * size)
    let shown = contained((width: picture-aspect, height: 1), w, calc.max(h - strip - size, 1))
    (grid: (across, down), cell: (w, h), size: size, shown: shown, score: shown.product() * items.len() / (across * down))
  })
  let (grid, cell, size, shown) = shapes.sorted(key: it => it.score).last()
  let w = calc.floor(if pictured { calc.min(cell.at(0), crop-limit * shown.at(0)) } else { cell.at(0) })
  let (size, strip) = fit((size, exact) => {
    let words = tallest(captions, size, w - 1.4 * size, exact: exact)
    let strip = if words > 0 { calc.ceil(words + size) } else { 0 }
    verdict((strip, 0.3 * cell.at(1))) + (strip: strip)
  }, size)
  let h = calc.floor(calc.min(cell.at(1), if pictured { crop-limit * w / picture-aspect + strip } else { cell.at(1) }))
  let (x0, y0) = ((width, w, grid.at(0)), (height, h, grid.at(1))).map(((room, side, count)) => (room - count * (side + gutter) + gutter) / 2)

  for (index, (item, caption, (column, row))) in items.zip(captions, seats(items.len(), ..grid)).enumerate() {
    let art-height = calc.max(1, if caption == () { h } else { h - strip })
    let type-size = calc.max(size, calc.min(34 * unit, calc.sqrt(w * art-height) / 18))
    let planned((x, y, across, down), is-marked: true) = {
      let speeches = item.speech.filter(it => present(it.text)).map(it => (
        words: run(it.text, "speech", fill: outline-colour),
        head: if it.at != none and is-marked { (x + it.at.at(0) * across, y + it.at.at(1) * down) },
      ))
      let faces = if is-marked {
        item.faces.map(((x0, y0, x1, y1)) => (x + x0 * across, y + y0 * down, (x1 - x0) * across, (y1 - y0) * down))
      } else { () }
      (speeches, faces, bubble-plan(speeches, faces, type-size, w, art-height))
    }
    let art = cover(item.image, item.speech.map(it => it.at).filter(it => it != none), w, art-height)
    let (speeches, faces, plan) = planned(art)
    // With no head marked, a face could be anywhere, so the picture starts below the bubbles. So too where they find no room.
    let is-blind = faces == () and speeches.all(it => it.head == none)
    if item.image != none and speeches != () and (is-blind or faces != () and not plan.clear) {
      let above = if is-blind { plan } else { planned(art, is-marked: false).last() }
      let y = calc.round(calc.min(above.depth + 0.6 * above.size, 0.6 * art-height))
      let across = (art-height - y) * item.image.width / item.image.height
      art = ((w - across) / 2, y, across, art-height - y)
      if not is-blind { (speeches, faces, plan) = planned(art) }
    }
    let edge = outline-width * 1pt + theme.ink
    region(calc.round(x0 + column * (w + gutter)), calc.round(y0 + row * (h + gutter)), w, h, fill: theme.surface, {
      if item.image != none {
        region(0, 0, w, art-height, clip: true, region(..art, {
          image(item.image.path, width: 100%, height: 100%, fit: "stretch")
        }))
        tagged(tag("art", index), bar(..art, white.transparentize(100%)))
      }
      for face in faces { tagged("face", bar(..face, white.transparentize(100%))) }
      if caption != () {
        region(0, art-height, w, strip, stroke: (top: edge), write(caption, size, 0.7 * size, 0, w - 1.4 * size, height: strip))
      }
      region(0, 0, w, h, stroke: edge, none)
      bubbles(speeches, plan)
    })
  }
})
