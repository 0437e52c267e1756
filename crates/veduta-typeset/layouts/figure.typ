// The frame and type size of plots and tables, whose data need more of the page than their titles.
#import "frame.typ": *

// Type shrinks more slowly than the page, since a small page is not seen from any nearer.
#let type-unit = if unit < 1 { calc.pow(unit, 0.66) } else { unit }
#let body-size = calc.max(smallest-type, 22 * type-unit)

// `body(width, height)` starts on a whole pixel, so that its lines can be crisp.
#let figure-frame(body) = frame(plated: true, title-size: 46 * type-unit / unit * if crowded { 1.1 } else { 1 }, head-share: 0.2, (width, height) => {
  let (x, y) = if painted or theme.plated { (plate-padding, 0.75 * plate-padding) } else { (0, 0) }
  put(calc.ceil(x) - x, calc.ceil(y) - y, body(calc.floor(width - 1), calc.floor(height - 1)))
})

// Unwrapped text by a point. `anchor` is the share of its width and height that lies before the point.
#let pin(passage, size, x, y, anchor) = {
  let width = widest(passage, size)
  write(passage, size, x - anchor.at(0) * width, y - anchor.at(1) * height-of(passage, size, width), width)
}
