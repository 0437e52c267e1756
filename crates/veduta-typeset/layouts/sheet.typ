// A reference sheet for an image model: large pictures, plainly captioned.
#import "frame.typ": *
#import "facts.typ": *

#let draw() = frame(plated: true, margin: calc.round(28 * unit), title-size: 36, (width, height) => {
  let gap = 24 * unit
  let captions = described-subjects()
  let options = grids(items.len()).map(((across, down)) => {
    let (w, h) = (share-of(width, across, gap), share-of(height, down, gap))
    if calc.min(w, h) <= 0 { return () }
    let plan(share) = (size, exact) => {
      let caption = field-height(captions, size, w, exact) + 0.35 * size
      verdict((caption, share * h), (narrowest(captions.runs, size), w)) + (grid: (across, down), tile: (w, h), caption: caption)
    }
    if not pictured { return (plan: plan(1), merit: 1) }
    (0.15, 0.3, 0.5, 0.75).map(share => (
      plan: plan(share),
      merit: total(pictures.map(it => contained(it, w, (1 - share) * h).product())),
    ))
  }).flatten()
  let plan = choose(options, unit * if pictured { 28 } else { 48 })
  let (w, h) = plan.tile
  let slot = most(pictures.map(it => contained(it, w, h - plan.caption).at(1)))
  let inset = calc.max(0, h - slot - plan.caption) / 2
  for (index, (column, row)) in seats(items.len(), ..plan.grid).enumerate() {
    region(column * (w + gap), row * (h + gap), w, h, {
      picture(items.at(index).image, 0, inset, w, slot, anchor: (0.5, 1))
      write(captions.cells.at(index), plan.size, 0, inset + slot + 0.3 * plan.size, w, side: center)
    })
  }
})
