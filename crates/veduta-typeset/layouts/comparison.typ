// Cards or a table, whichever shows type and pictures larger.
#import "frame.typ": *
#import "cards.typ": *
#import "table.typ": draw-table, table-plan

// Type may be somewhat smaller for the sake of larger pictures.
#let picture-merit(side) = if pictured { calc.pow(calc.max(side / (56 * unit), 1), 0.33) } else { 1 }

#let draw() = frame((width, height) => {
  let fields = column-fields(role: "figure")
  let cards = card-options(subjects("name"), fields, width, height)
  let options = (() + cards).map(it => (plan: it.plan, merit: picture-merit(it.picture) * calc.sqrt(it.fill)))

  let plated = painted or theme.plated
  let (across, down) = if plated { (plate-padding, 0.6 * plate-padding) } else { (0, 0) }
  if options == () or (fields != () and items.len() > 2) {
    let plan = table-plan(subjects("row-name"), column-fields(), width - 2 * across, height - 1.5 * down)
    // Labels are said once and values are easier to compare, which is worth a little size.
    options.push((plan: plan, merit: if fields.len() > 1 { 1.08 } else { 0.9 }))
  }

  let plan = choose(options, unit * if items.len() <= 4 { 46 } else { 38 })
  if plan.kind == "cards" { draw-cards(plan) } else if plated {
    plate(0, 0, width, calc.min(height, plan.head + total(plan.rows) + 1.5 * down), put(across, down, draw-table(plan)))
  } else { draw-table(plan) }
})
