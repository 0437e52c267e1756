// One subject: its picture, its name and a grid of facts.
#import "frame.typ": *
#import "facts.typ": *

#let profile-plan(intro, facts, abreast, area, hero) = (size, exact) => {
  let (_, _, width, height) = area
  let each = share-of(width, abreast, 1.2 * size)
  let intro-height = height-of(intro, 1.15 * size, width, exact: exact)
  if intro != () and facts != () { intro-height += 0.7 * size }
  let rows = facts.chunks(abreast).map(row => (facts: row, height: tallest(row, size, each, exact: exact) + size))
  let need = intro-height + total(rows.map(row => row.height))
  verdict((need, height), (narrowest(facts.flatten(), size), each), (narrowest(intro, 1.15 * size), width)) + if exact {
    (area: area, hero: hero, each: each, intro-height: intro-height, rows: rows, spare: calc.max(0, height - need))
  }
}

// Ways to divide the body between the picture and the text, each `(hero, area)`.
#let divisions(source, width, height, wordless) = {
  let whole = (0, 0, width, height)
  if source == none { return ((none, whole),) }
  if wordless { return ((whole, whole),) }
  let gap = 52 * unit
  for share in (0.26, 0.36, 0.48, 0.62) {
    let (w, _) = contained(source, share * width, height)
    let (_, h) = contained(source, width, share * height)
    (
      ((0, 0, w, height), (w + gap, 0, width - w - gap, height)),
      ((0, 0, width, h), (0, h + 0.7 * gap, width, height - h - 0.7 * gap)),
    )
  }
}

#let draw() = {
  let item = items.first()
  let title = if present(sheet.title) { sheet.title } else { item.subject }
  frame(plated: true, title: title, title-size: 72, (width, height) => {
    let name = if title != item.subject { run(item.subject, "name") } else { () }
    let intro = name + run(item.note, "note") + run(item.caption, "caption")
    let facts = column-fields(role: "figure").map(it => run(it.column.label, "label", after: it.column.note) + it.cells.first())
    let options = for (hero, area) in divisions(item.image, width, height, intro == () and facts == ()).dedup() {
      let shown = if hero == none { 1 } else { contained(item.image, ..hero.slice(2)).product() / (width * height) }
      for abreast in range(1, clamp(facts.len(), 1, 4) + 1) {
        let fill = calc.max(facts.len(), 1) / (abreast * calc.max(1, calc.ceil(facts.len() / abreast)))
        ((plan: profile-plan(intro, facts, abreast, area, hero), merit: calc.pow(shown, 0.3) * calc.pow(fill, 0.2)),)
      }
    }
    let plan = choose(options, unit * if item.image == none { 64 } else { 44 })
    let (size, each, rows) = plan
    let (x, y, room, _) = plan.area
    let loosening = calc.min(plan.spare / calc.max(rows.len(), 1), 1.2 * size)
    y += (plan.spare - loosening * rows.len()) / 2
    if plan.hero != none { picture(item.image, ..plan.hero) }
    write(intro, 1.15 * size, x, y, room)
    y += plan.intro-height
    for (number, row) in rows.enumerate() {
      for (place, fact) in row.facts.enumerate() {
        let x = x + place * (each + 1.2 * size)
        if theme.colourful { rule(x, y, each, fill: series-colour(number + place * rows.len()), weight: 4) } else if number == 0 {
          rule(x, y, each, fill: theme.ink, weight: 2)
        } else { rule(x, y, each) }
        write(fact, size, x, y + 0.45 * size + loosening / 2, each)
      }
      y += row.height + loosening
    }
  })
}
