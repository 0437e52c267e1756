// Finding room for labels among marks. Boxes are `(x, y, width, height)`.
#import "kit.typ": *

// The first of `spots` that is inside `bounds` and clear, by `air`, of `boxes` and of `segments`, which run left to right.
#let free-spot(spots, bounds, air, boxes, segments: ()) = {
  for spot in spots {
    let (x, y, width, height) = spot
    if overlap(spot, bounds) < 0.999 * width * height { continue }
    let (left, top, right, bottom) = (x - air, y - air / 2, x + width + air, y + height + air / 2)
    let free = true
    for (bx, by, bw, bh) in boxes {
      if bx < right and bx + bw > left and by < bottom and by + bh > top {
        free = false
        break
      }
    }
    if not free { continue }
    for ((ax, ay), (bx, by)) in segments {
      if bx < left or ax > right { continue }
      let (enters, leaves) = if bx == ax { (ay, by) } else {
        let slope = (by - ay) / (bx - ax)
        (ay + slope * (calc.max(ax, left) - ax), ay + slope * (calc.min(bx, right) - ax))
      }
      if calc.max(enters, leaves) > top and calc.min(enters, leaves) < bottom {
        free = false
        break
      }
    }
    if free { return spot }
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
