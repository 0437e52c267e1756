//! Typed rows as marks on axes.

mod bins;
mod classes;
mod items;
mod reference;
mod scales;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::page::Channels;
use veduta_core::text::Language;
use veduta_table::period::{Grain, calendar_position};
use veduta_table::query::{Answer, Heading};
use veduta_table::{Kind, Type, Value};
use veduta_typeset::plot::{Axis, Mark, Panel, Plot, Series, Tick};

pub use self::items::from_items;
use self::scales::Reach;
use super::channels::{self, Chosen, MAX_SERIES};
use super::data_file::DataFile;
use super::figures::{self, Figures};

const MAX_MARKS: usize = 20_000;
const MAX_NAMED_POINTS: usize = 4;
const MAX_PANELS: usize = 16;
pub const MAX_CATEGORIES: usize = 100;
const MAX_ORDERED_CATEGORIES: usize = 400;
const MAX_PLACES: usize = 4000;
const MAX_HEATMAP_ROWS: usize = 60;

#[derive(Clone, Copy)]
struct Point {
    /// The row and column of its value, where it is one cell.
    cell: Option<(usize, usize)>,
    x: f64,
    y: Option<f64>,
    series: usize,
    panel: usize,
}

pub struct Plotted {
    pub layout: Layout,
    /// The width of the bins that its values were counted in.
    pub bin: Option<f64>,
    pub plot: Plot,
    /// For each mark, the row and column of its value, and the words that name it.
    pub cells: Vec<Option<(usize, usize, String)>>,
    /// The row and column of each blank that left a row without a mark.
    pub blanks: Vec<(usize, usize)>,
    pub data: DataFile,
}

/// A column's different values, and each row's place among them. Dates and numbers are in their own order.
struct Levels {
    values: Vec<Value>,
    names: Vec<String>,
    of_row: HashMap<usize, usize>,
}

impl Levels {
    fn of(answer: &Answer, at: Option<usize>, rows: &[usize], keeps_order: bool, language: Language) -> Self {
        let Some(at) = at else {
            return Self { values: Vec::new(), names: vec![String::new()], of_row: HashMap::new() };
        };
        let (column, key) = (&answer.columns[at], |row: &usize| answer.rows[*row][at].to_string());
        let mut firsts = rows.iter().unique_by(|row| key(row)).collect_vec();
        let place =
            |row: &usize| figures::position(&answer.rows[*row][at], column.ty.kind).unwrap_or(f64::INFINITY);
        // Months of no year may start anywhere in the year.
        let is_cycle =
            || firsts.iter().circular_tuple_windows().filter(|(a, b)| place(a) > place(b)).count() < 2;
        if !keeps_order && (column.ty.kind != Kind::Date(Grain::Named) || !is_cycle()) {
            firsts.sort_by(|a, b| place(a).total_cmp(&place(b)));
        }
        let places: HashMap<String, usize> = firsts.iter().map(|row| key(row)).zip(0..).collect();
        let values = firsts.iter().map(|row| answer.rows[**row][at].clone()).collect_vec();
        let names = values.iter().map(|value| figures::label(value, column, language)).collect();
        Self { values, names, of_row: rows.iter().map(|row| (*row, places[&key(row)])).collect() }
    }

    fn place(&self, row: usize) -> usize {
        self.of_row.get(&row).copied().unwrap_or(0)
    }

    /// Each of `columns` as a level.
    fn of_columns(answer: &Answer, columns: &[usize], language: Language) -> Self {
        let values = columns.iter().map(|at| Value::Text(answer.columns[*at].name.clone())).collect();
        Self {
            values,
            names: columns.iter().map(|at| figures::heading(&answer.columns[*at], language)).collect(),
            of_row: HashMap::new(),
        }
    }

    /// Two rows of one name stay two bars.
    fn part_repeats(
        &mut self,
        rows: &[usize],
        group_of: impl Fn(usize) -> (usize, usize),
        keeps_order: bool,
    ) {
        let mut seen = HashMap::<_, usize>::new();
        let repeat = |&row: &usize| {
            (
                self.place(row),
                *seen.entry((self.place(row), group_of(row))).and_modify(|count| *count += 1).or_default(),
            )
        };
        let bands = rows.iter().map(repeat).collect_vec();
        let mut order = bands.iter().copied().unique().collect_vec();
        if !keeps_order {
            order.sort_unstable();
        }
        let places: HashMap<_, _> = order.iter().zip(0..).collect();
        self.of_row = rows.iter().zip(&bands).map(|(row, band)| (*row, places[band])).collect();
        (self.values, self.names) =
            order.iter().map(|(level, _)| (self.values[*level].clone(), self.names[*level].clone())).unzip();
    }
}

fn within(count: usize, most: usize, what: &str) -> Result<(), String> {
    if count > most {
        Err(format!("there is room for {most} {what}, not {count}; group or filter the rows, or add LIMIT"))
    } else {
        Ok(())
    }
}

struct Drawing<'a> {
    answer: &'a Answer,
    layout: Layout,
    chosen: Chosen,
    language: Language,
    series: Levels,
    panels: Levels,
    /// Where x is no scale, or one whose places have names.
    bands: Option<Levels>,
}

impl Drawing<'_> {
    fn x_kind(&self) -> Kind {
        self.chosen.x.map_or(Kind::Text, |x| self.answer.columns[x].ty.kind)
    }

    fn points(&self, rows: &[usize]) -> Vec<Point> {
        let point = |row: usize, nth: usize, y: Option<usize>| {
            let x = match (&self.bands, self.chosen.x) {
                (_, None) => Some(nth as f64),
                (Some(bands), _) => Some(bands.place(row) as f64),
                (None, Some(x)) => figures::position(&self.answer.rows[row][x], self.x_kind()),
            };
            let series =
                if self.chosen.y.len() > 1 && self.chosen.x.is_some() { nth } else { self.series.place(row) };
            Some(Point {
                cell: y.map(|y| (row, y)),
                x: x?,
                y: y.and_then(|y| self.answer.rows[row][y].number()),
                series,
                panel: self.panels.place(row),
            })
        };
        let columns = self.chosen.y.iter().copied().map(Some).pad_using(1, |_| None).enumerate();
        let points = rows.iter().cartesian_product(columns).filter_map(|(row, (nth, y))| point(*row, nth, y));
        points.filter(|point| point.y.is_some() || point.cell.is_none() || self.layout.has_lines()).collect()
    }

    /// A break in its line for each blank row that lies between points.
    fn gaps(&self, rows: &[usize], points: &[Point]) -> Vec<Point> {
        let (low, high) = scales::extent(&points.iter().map(|point| point.x).collect_vec());
        let level = |levels: &Levels, at: Option<usize>, row: usize| {
            at.map_or(Some(0), |at| {
                levels.values.iter().position(|value| *value == self.answer.rows[row][at])
            })
        };
        let gap = |&row: &usize| {
            let x = figures::position(&self.answer.rows[row][self.chosen.x?], self.x_kind())
                .filter(|x| (low..high).contains(x))?;
            let (series, panel) =
                (level(&self.series, self.chosen.color, row)?, level(&self.panels, self.chosen.facet, row)?);
            Some((0..self.chosen.y.len()).map(move |nth| Point {
                cell: None,
                x,
                y: None,
                series: series + nth,
                panel,
            }))
        };
        rows.iter().filter_map(gap).flatten().collect()
    }

    /// A point at zero wherever a series of a stack has none. That is true only of a sum or a count of no rows.
    fn zeros(&self, points: &[Point]) -> Result<Vec<Point>, String> {
        let held: HashSet<_> =
            points.iter().map(|point| (point.panel, point.series, point.x.to_bits())).collect();
        let places = points
            .iter()
            .unique_by(|point| (point.panel, point.x.to_bits()))
            .cartesian_product(0..self.series.names.len());
        let lacking =
            places.filter(|(point, series)| !held.contains(&(point.panel, *series, point.x.to_bits())));
        let zeros =
            lacking.map(|(point, series)| Point { cell: None, y: Some(0.0), series, ..*point }).collect_vec();
        let is_summed = self.chosen.y.iter().all(|y| self.answer.columns[*y].is_summary);
        if points.iter().any(|point| point.y.is_none_or(|value| value < 0.0))
            || !zeros.is_empty() && !is_summed
        {
            return Err(
                "stacked areas need a value of zero or more for every series at every x; use chart for lines"
                    .into(),
            );
        }
        Ok(zeros)
    }

    fn x_axis(&self, points: &[Point], width: Option<f64>) -> Axis {
        let column = self.chosen.x.map(|x| &self.answer.columns[x]);
        let title = column.map(|column| figures::heading(column, self.language));
        let places = points.iter().flat_map(|point| [point.x, point.x + width.unwrap_or(0.0)]).collect_vec();
        let scales = match (&self.bands, column) {
            (Some(bands), _) if self.layout.has_categories() => {
                let places = bands.values.iter().map(|value| figures::position(value, self.x_kind()));
                let ordered =
                    places.tuple_windows().all(|(a, b)| a.is_some() && a < b) && bands.names.len() > 1;
                return Axis { title, categories: bands.names.clone(), ordered, ..Axis::default() };
            }
            (Some(bands), _) => {
                scales::named(&(0..).map(f64::from).zip(bands.names.iter().cloned()).collect_vec())
            }
            (None, Some(column)) => match column.ty.kind {
                Kind::Date(Grain::Span) => {
                    let named = points
                        .iter()
                        .filter_map(|point| Some((point.x, self.x_value(point).text()?.to_owned())));
                    scales::named(
                        &named
                            .sorted_by(|a, b| a.0.total_cmp(&b.0))
                            .dedup_by(|a, b| a.0 == b.0)
                            .collect_vec(),
                    )
                }
                Kind::Date(grain) if grain != Grain::Year => scales::calendar(&places, grain, self.language),
                Kind::Number | Kind::Duration if self.layout == Layout::Scatter => {
                    scales::linear(&places, &column.ty, Reach::Near, self.language)
                }
                _ => scales::linear(&places, &column.ty, Reach::Exact, self.language),
            },
            (None, None) => Vec::new(),
        };
        // Dates say what they are.
        let firsts = points
            .iter()
            .filter(|point| point.cell.is_some() && self.layout.has_lines())
            .sorted_by(|a, b| a.x.total_cmp(&b.x));
        Axis {
            title: title.filter(|_| !self.x_kind().is_date() || !self.layout.has_lines()),
            scales,
            stops: firsts
                .dedup_by(|a, b| a.x == b.x)
                .map(|point| Tick { value: point.x, text: self.x_name(point) })
                .collect(),
            is_dated: matches!(self.x_kind(), Kind::Date(grain) if ![Grain::Year, Grain::Span, Grain::Named].contains(&grain)),
            ..Axis::default()
        }
    }

    fn x_value(&self, point: &Point) -> Value {
        match (&self.bands, self.chosen.x.zip(point.cell)) {
            (Some(bands), _) => bands.values[point.x as usize].clone(),
            (None, Some((x, (row, _)))) => self.answer.rows[row][x].clone(),
            (None, None) => Value::Number(point.x),
        }
    }

    fn x_name(&self, point: &Point) -> String {
        match (&self.bands, self.chosen.x) {
            (Some(bands), _) => bands.names[point.x as usize].clone(),
            (None, x) => x
                .map(|x| figures::label(&self.x_value(point), &self.answer.columns[x], self.language))
                .unwrap_or_default(),
        }
    }

    fn name_of(&self, point: &Point) -> String {
        [&self.panels.names[point.panel], &self.series.names[point.series], &self.x_name(point)]
            .into_iter()
            .filter(|part| !part.is_empty())
            .join(" · ")
    }

    fn data(&self, points: &[Point], width: Option<f64>, y: &Heading) -> DataFile {
        let column = |at: Option<usize>| {
            at.map_or(("Measure".to_owned(), Kind::Text), |at| {
                (self.answer.columns[at].name.clone(), self.answer.columns[at].ty.kind)
            })
        };
        let (x, has) = (column(self.chosen.x), |levels: &Levels| !levels.values.is_empty());
        let edges = if width.is_some() {
            ["from", "to"].map(|edge| (format!("{} {edge}", x.0), x.1)).to_vec()
        } else {
            vec![x]
        };
        let groups = has(&self.series)
            .then(|| column(self.chosen.color))
            .into_iter()
            .chain(has(&self.panels).then(|| column(self.chosen.facet)));
        let has_values = !self.chosen.y.is_empty() || width.is_some();
        let row = |point: &Point| {
            (point.y.is_some() && (point.cell.is_some() || width.is_some()) || !has_values).then_some(())?;
            let upper = width.map(|width| Value::Number(Value::without_noise(point.x + width)));
            let groups = self
                .series
                .values
                .get(point.series)
                .into_iter()
                .chain(self.panels.values.get(point.panel))
                .cloned();
            Some(
                std::iter::once(self.x_value(point))
                    .chain(upper)
                    .chain(groups)
                    .chain(point.y.map(Value::Number))
                    .collect(),
            )
        };
        DataFile {
            columns: edges
                .into_iter()
                .chain(groups)
                .chain(has_values.then(|| (y.name.clone(), y.ty.kind)))
                .collect(),
            rows: points.iter().filter_map(row).collect(),
            shown: self.chosen.all(),
        }
    }

    /// What the axis of values measures.
    fn y_heading(&self) -> Heading {
        match self.chosen.y[..] {
            [] => Heading {
                name: self.language.pick("Count", "数量").into(),
                ty: Kind::Number.into(),
                ..Heading::default()
            },
            [only] => self.answer.columns[only].clone(),
            [first, ..] => Heading {
                name: self.language.pick("Value", "数值").into(),
                ty: self.answer.columns[first].ty.clone(),
                ..Heading::default()
            },
        }
    }

    fn marks(&self, points: &[Point], width: Option<f64>, stacked: bool, y: &Heading) -> Vec<Mark> {
        let values = points.iter().filter_map(|point| point.y).collect_vec();
        let figures = Figures::of(&y.ty, &values, 4, Some(self.language));
        let (sum, percent) = (values.iter().sum::<f64>(), Type { unit: "%".into(), ..Kind::Number.into() });
        let (is_of_100, shares) = (
            y.ty.unit == "%" && (sum - 100.0).abs() < 0.5,
            Figures::with_decimals(&percent, usize::from(values.iter().any(|value| value / sum < 0.03))),
        );
        let mut piles = HashMap::<_, f64>::new();
        let mark = |(row, point): (usize, &Point)| {
            let pile = piles.entry((point.panel, point.x.to_bits(), point.y < Some(0.0))).or_default();
            let base = if stacked { std::mem::replace(pile, *pile + point.y.unwrap_or(0.0)) } else { 0.0 };
            let is_printed = |value: &f64| {
                self.layout != Layout::Scatter
                    && if self.layout == Layout::Histogram { *value != 0.0 } else { point.cell.is_some() }
            };
            let share = (self.layout == Layout::Pie && !is_of_100)
                .then(|| shares.write(point.y.unwrap_or(0.0) / sum * 100.0));
            let label = self
                .chosen
                .label
                .zip(point.cell)
                .and_then(|(at, (row, _))| self.answer.rows[row][at].text().map(str::to_owned));
            let text = point.y.filter(is_printed).map(|value| figures.write(value));
            Mark {
                row,
                series: point.series,
                x: point.x,
                x2: width.map(|width| point.x + width),
                y: point.y,
                base,
                text,
                label: share.or(label),
            }
        };
        points.iter().enumerate().map(mark).collect()
    }
}

/// Groups that nothing else puts in order go by their size.
fn largest_first(answer: &Answer, chosen: &Chosen, rows: &[usize]) -> Vec<usize> {
    let is_loose = |x: &usize| {
        !answer.is_ordered
            && answer.columns[*x].is_group
            && answer.columns[*x].source.is_some()
            && answer.columns[*x].ty.kind == Kind::Text
    };
    let Some(x) = chosen.x.filter(is_loose) else { return rows.to_vec() };
    let size = |row: &usize| {
        (
            answer.rows[*row][x].text(),
            chosen.y.iter().filter_map(|y| answer.rows[*row][*y].number()).sum::<f64>(),
        )
    };
    let sizes = rows.iter().map(size).into_grouping_map().sum();
    rows.iter().copied().sorted_by(|a, b| sizes[&size(b).0].total_cmp(&sizes[&size(a).0])).collect()
}

fn drawing<'a>(
    answer: &'a Answer,
    layout: Layout,
    chosen: Chosen,
    rows: &[usize],
    language: Language,
) -> Result<Drawing<'a>, String> {
    let levels = |at: Option<usize>, keeps_order: bool| Levels::of(answer, at, rows, keeps_order, language);
    let series = if chosen.y.len() > 1 && chosen.x.is_some() {
        Levels::of_columns(answer, &chosen.y, language)
    } else {
        levels(chosen.color, false)
    };
    let panels = levels(chosen.facet, false);
    let (most, what) =
        if layout == Layout::Heatmap { (MAX_HEATMAP_ROWS, "rows") } else { (MAX_SERIES, "colours") };
    within(series.names.len(), most, what)?;
    let takes_series = layout != Layout::Pie && (layout != Layout::Map || chosen.y.is_empty());
    if !layout.has_axes() && (chosen.facet.is_some() || series.names.len() > 1 && !takes_series) {
        return Err(format!("these rows need more than one {layout}; select fewer columns, or use bars"));
    }
    within(panels.names.len(), MAX_PANELS, "panels")?;
    let bands = match chosen.x.map(|x| answer.columns[x].ty.kind) {
        None => Some(Levels::of_columns(answer, &chosen.y, language)),
        Some(kind) if layout.has_categories() => {
            let keeps_order = answer.is_ordered || kind == Kind::Text;
            let rows = &largest_first(answer, &chosen, rows);
            let mut bands = Levels::of(answer, chosen.x, rows, keeps_order, language);
            if matches!(layout, Layout::Bars | Layout::Pie) {
                bands.part_repeats(rows, |row| (series.place(row), panels.place(row)), keeps_order);
            }
            Some(bands)
        }
        Some(Kind::Text | Kind::YesNo | Kind::Date(Grain::Named)) if layout != Layout::Histogram => {
            Some(levels(chosen.x, true))
        }
        Some(_) => None,
    };
    Ok(Drawing { answer, layout, chosen, language, series, panels, bands })
}

pub fn from_rows(
    answer: &Answer,
    layout: Layout,
    channels: &Channels,
    line: Option<&str>,
    language: Language,
) -> Result<Plotted, String> {
    let chosen = channels::for_plot(answer, channels, layout)?;
    let is_blank = |(row, at): &(usize, usize)| answer.rows[*row][*at].is_blank();
    let scaled_x = chosen.x.filter(|x| !layout.has_categories() && answer.columns[*x].ty.kind != Kind::Text);
    let blanks = (0..answer.rows.len())
        .cartesian_product(chosen.y.iter().copied().chain(scaled_x))
        .filter(is_blank)
        .collect_vec();
    let has_value = |row: usize| chosen.y.is_empty() || chosen.y.iter().any(|y| !is_blank(&(row, *y)));
    let rows = (0..answer.rows.len()).filter(|row| !scaled_x.is_some_and(|x| is_blank(&(*row, x))));
    let (valued, gaps): (Vec<usize>, Vec<usize>) = rows.partition(|row| has_value(*row));
    if valued.is_empty() {
        return Err(super::ALL_BLANK.into());
    }
    let mut drawing = drawing(answer, layout, chosen, &valued, language)?;
    // A line may skip the labels of steps, but not those of names.
    let is_step =
        |name: &String| name.contains(|c: char| c.is_numeric()) || calendar_position(name).is_some();
    let names = drawing
        .bands
        .as_ref()
        .map(|bands| &bands.names)
        .filter(|names| layout.has_lines() && !names.iter().all(is_step));
    let has_names = names.is_some();
    if names.is_some_and(|names| names.len() > MAX_NAMED_POINTS) {
        return from_rows(answer, Layout::Bars, channels, line, language);
    }
    let mut points = drawing.points(&valued);
    if layout.has_lines() && drawing.bands.is_none() {
        points.extend(drawing.gaps(&gaps, &points));
    }
    let is_piled = layout == Layout::Area && drawing.series.names.len() > 1;
    if is_piled {
        let zeros = drawing.zeros(&points)?;
        points.extend(zeros);
    }
    if layout == Layout::Pie
        && (points.iter().any(|point| point.y < Some(0.0)) || points.iter().all(|point| point.y == Some(0.0)))
    {
        return Err("a pie needs values of zero or more, and one above zero; use bars".into());
    }
    let measured = points
        .iter()
        .filter_map(|point| {
            if layout == Layout::Histogram {
                Some(point.x).filter(|_| point.cell.is_none())
            } else {
                point.cell.and(point.y)
            }
        })
        .collect_vec();
    let mut width = drawing
        .chosen
        .x
        .filter(|_| layout == Layout::Histogram)
        .map(|x| answer.columns[x].bin.unwrap_or(1.0));
    if layout == Layout::Histogram && drawing.chosen.y.is_empty() {
        let (counted, own) = bins::counted(&points, drawing.x_kind());
        (points, width) = (counted, Some(own));
    }
    within(points.len(), MAX_MARKS, "marks")?;
    match layout {
        Layout::Scatter => points.sort_by_key(|point| point.panel),
        Layout::Chart | Layout::Area => {
            points.sort_by(|a, b| (a.panel, a.series).cmp(&(b.panel, b.series)).then(a.x.total_cmp(&b.x)))
        }
        _ => points
            .sort_by(|a, b| a.panel.cmp(&b.panel).then(a.x.total_cmp(&b.x)).then(a.series.cmp(&b.series))),
    }
    let is_repeated = |(a, b): &(&Point, &Point)| {
        (a.panel, a.series, a.x) == (b.panel, b.series, b.x) && layout != Layout::Scatter
    };
    if let Some((repeated, _)) =
        points.iter().filter(|point| point.y.is_some()).tuple_windows().find(is_repeated)
    {
        return Err(format!(
            "several rows stand at {}; aggregate them with GROUP BY, or tell them apart with `color`",
            drawing.name_of(repeated)
        ));
    }
    let (mut x, y) = (drawing.x_axis(&points, width), drawing.y_heading());
    x.scales.truncate(if has_names { 1 } else { usize::MAX });
    let (most, what) = match layout {
        Layout::Pie => (MAX_SERIES, "slices"),
        Layout::Map => (MAX_PLACES, "places"),
        _ => (
            if x.ordered { MAX_ORDERED_CATEGORIES } else { MAX_CATEGORIES },
            if layout == Layout::Bars { "bars" } else { "columns" },
        ),
    };
    within(x.categories.len(), most, what)?;
    let stacked = drawing.series.names.len() > 1
        && (is_piled
            || layout == Layout::Histogram
            || layout == Layout::Bars && channels.stacked == Some(true));
    let marks = drawing.marks(&points, width, stacked, &y);
    let along =
        drawing.chosen.x.filter(|_| layout == Layout::Histogram).map_or(&y.ty, |x| &answer.columns[x].ty);
    let line = line
        .filter(|_| layout.has_axes())
        .map(|line| reference::line(line, &measured, along, language))
        .transpose()?;
    if line.as_ref().zip(x.scales.first()).is_some_and(|(line, scale)| {
        layout == Layout::Histogram && !(scale.low..=scale.high).contains(&line.value)
    }) {
        return Err("the line lies outside the histogram's values".into());
    }
    let across = line.as_ref().filter(|_| layout != Layout::Histogram).map(|line| line.value);
    let ends = marks.iter().filter_map(|mark| Some(mark.base + mark.y?)).chain(across).collect_vec();
    let reach = if matches!(layout, Layout::Bars | Layout::Histogram | Layout::Area) {
        Reach::Zero
    } else {
        Reach::Near
    };
    let cells = points
        .iter()
        .map(|point| point.cell.map(|(row, column)| (row, column, drawing.name_of(point))))
        .collect();
    let data = drawing.data(&points, width, &y);
    let mut panels = std::mem::take(&mut drawing.panels.names)
        .into_iter()
        .map(|title| Panel { title: Some(title).filter(|title| !title.is_empty()), marks: Vec::new() })
        .collect_vec();
    points.iter().zip(marks).for_each(|(point, mark)| panels[point.panel].marks.push(mark));
    let plot = Plot {
        flat: channels.flat,
        stacked,
        x,
        y: Axis {
            title: Some(figures::heading(&y, language)),
            scales: scales::linear(&ends, &y.ty, reach, language),
            ..Axis::default()
        },
        // Lines are named at their ends, where words need no heading.
        legend: drawing
            .chosen
            .color
            .filter(|at| !layout.has_lines() || answer.columns[*at].ty.kind != Kind::Text)
            .map(|at| figures::heading(&answer.columns[at], language)),
        series: drawing.series.names.into_iter().map(|name| Series { name, ..Series::default() }).collect(),
        panels,
        line,
        classes: if matches!(layout, Layout::Heatmap | Layout::Map) {
            classes::of(&ends, &y.ty, language)
        } else {
            Vec::new()
        },
        ..Plot::default()
    };
    Ok(Plotted { layout, bin: width.filter(|_| drawing.chosen.y.is_empty()), plot, cells, blanks, data })
}
