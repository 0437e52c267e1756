// The sheet, and what follows from it alone. Everywhere, lengths are plain
// numbers of points until the moment they are drawn.
#import "themes.typ": neutral, themes

#let sheet = json("sheet.json")
// Typst hashes all that a function refers to, so a plot's many marks are kept apart from the rest.
#let plot = sheet.remove("plot", default: none)
#let panels = if plot == none { () } else { plot.remove("panels") }
#let items = sheet.items.enumerate().map(((index, item)) => item + (index: index))
#let theme = if sheet.layout == "sheet" { neutral } else { themes.at(sheet.theme) }
#let painted = sheet.background != none

#let short-side = calc.min(sheet.width, sheet.height)
// One point on a 1536 x 1024 page. Strips scale by their short side.
#let unit = calc.min(calc.sqrt(sheet.width * sheet.height), 1.6 * short-side) / 1254
// A hair above the checker's limit, so that rounding cannot cross it.
#let smallest-type = calc.max(9, short-side / 100) + 0.02
#let hairline = calc.max(1, calc.round(unit))

#let most(numbers) = calc.max(0, ..numbers)
#let total(numbers) = numbers.sum(default: 0)
#let clamp(value, low, high) = calc.max(low, calc.min(value, high))

#let number-of(cell) = if cell != none { cell.number }
#let series-colour(index) = theme.series.at(calc.rem(index, theme.series.len()))
#let subject-colour(index) = series-colour(if theme.colourful { index } else { 0 })

#let pictures = items.map(item => item.image).filter(picture => picture != none)
#let pictured = pictures.len() > 0
// Width over height of the median picture; slots are shaped for it.
#let picture-aspect = if pictured {
  pictures.map(it => it.width / it.height).sorted().at(calc.quo(pictures.len(), 2))
} else { 1 }
