// Sets sheet.json on exactly one page.
#import "type.typ": items, latin-fonts, painted, plot, sheet, theme
#import "reading.typ": reading

#set document(title: sheet.title)
#set page(
  width: sheet.width * 1pt,
  height: sheet.height * 1pt,
  margin: 0pt,
  fill: if not (painted and sheet.background.cutout) { theme.ground },
  background: if painted { image(sheet.background.path, width: 100%, height: 100%, fit: "cover") },
)
// Strings are data: they print as typed.
#set text(
  font: latin-fonts,
  lang: sheet.lang,
  hyphenate: false,
  ligatures: false,
  features: (calt: 0),
  overhang: false,
  cjk-latin-spacing: none,
)
#set smartquote(enabled: false)
#set par(leading: 0pt, spacing: 0pt, linebreaks: "simple")
#set block(spacing: 0pt, breakable: false)

// A layout that lacks what it is made of gives way to one that can show the rest.
#let layout = if plot != none { sheet.layout } else if reading != none { "verse" } else if sheet.layout in ("poster", "labels") {
  sheet.layout
} else if items == () { "poster" } else if sheet.layout in ("ranking", "timeline", "chart") and sheet.columns == () {
  "comparison"
} else if sheet.layout in ("bars", "chart", "scatter", "histogram") { "table" } else if sheet.layout in ("comparison", "profile") {
  if items.len() == 1 { "profile" } else { "comparison" }
} else { sheet.layout }

#context {
  import layout + ".typ" as chosen
  block(width: 100%, height: 100%, chosen.draw())
}
