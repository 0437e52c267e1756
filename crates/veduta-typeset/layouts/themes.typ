#let sans = (
  latin: "Inter",
  han: ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "Source Han Sans SC"),
  enlarge: 1,
  title-tracking: -0.012em,
)

// Libertinus has a small x-height, so it is set larger to read the same size.
#let serif = (
  latin: "Libertinus Serif",
  han: ("Noto Serif CJK SC", "Source Han Serif SC", "Songti SC") + sans.han,
  enlarge: 1.12,
  title-tracking: 0em,
)

#let light = (
  face: sans,
  ground: rgb("#f6f5f1"),
  surface: rgb("#ffffff"),
  title: rgb("#14213a"),
  ink: rgb("#182234"),
  muted: rgb("#5d6573"),
  rule: rgb("#dcdbd5"),
  track: rgb("#e7e6e1"),
  picture-edge: rgb("#00000038"),
  negative: rgb("#c8502f"),
  series: ("#23609e", "#d0702a", "#23866f", "#a8406f", "#6d58b0", "#8c7a14", "#2a8fb0", "#5d6573").map(rgb),
  radius: 10,
  // Whether tables and charts sit on a plate even with no painting behind them.
  plated: false,
  // Whether each subject has a colour of its own.
  colourful: false,
)

#let dark = light + (
  ground: rgb("#10151e"),
  surface: rgb("#1b2330"),
  title: rgb("#ffffff"),
  ink: rgb("#eef1f6"),
  muted: rgb("#a0abbc"),
  rule: rgb("#313c4d"),
  track: rgb("#2c3646"),
  picture-edge: rgb("#ffffff48"),
  negative: rgb("#f58a70"),
  series: ("#6cb2f5", "#f5b35c", "#5fd0ae", "#f28cb4", "#b3a0f7", "#d3d868", "#6fdbe8", "#b7c0ce").map(rgb),
)

#let paper = light + (
  face: serif,
  ground: rgb("#f2e9d6"),
  surface: rgb("#fbf6ea"),
  title: rgb("#2e2116"),
  ink: rgb("#2e2419"),
  muted: rgb("#6b5c48"),
  rule: rgb("#d6c7a9"),
  track: rgb("#e5d9bf"),
  negative: rgb("#35596b"),
  series: ("#9a3b26", "#35596b", "#5e7032", "#a87418", "#6f4468", "#2f7a70", "#7a5636", "#55524d").map(rgb),
  radius: 2,
)

#let bright = light + (
  ground: rgb("#ffeeb3"),
  title: rgb("#27236e"),
  ink: rgb("#24224f"),
  muted: rgb("#5b5878"),
  rule: rgb("#e6e1ee"),
  track: rgb("#efecf5"),
  negative: rgb("#e0403f"),
  series: ("#1a73dc", "#e0403f", "#0f9658", "#e0700a", "#8449d6", "#0891a3", "#d6368f", "#678c12").map(rgb),
  radius: 22,
  plated: true,
  colourful: true,
)

#let neutral = light + (ground: white, title: black, ink: black, muted: luma(80), radius: 0)

#let themes = (light: light, dark: dark, paper: paper, bright: bright)
