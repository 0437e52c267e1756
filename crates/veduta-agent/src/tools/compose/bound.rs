//! A block whose data is a query's result. Nobody copies a value: each comes from its cell.

use itertools::Itertools;
use veduta_core::action::{Item, Layout, Order};
use veduta_core::episode::Episode;
use veduta_core::evidence::ResultId;
use veduta_core::fact::{Basis, Fact, Missing};
use veduta_core::gate::Gate;
use veduta_core::page::{Block, Channels};
use veduta_core::quantity::{self, Notation};
use veduta_core::text::{Language, clip, contains_phrase, name_key, stem};
use veduta_core::work::{Check, Checker};
use veduta_table::query::Answer;
use veduta_table::{Kind, Value};
use veduta_typeset::Sheet;

use super::data_file::DataFile;
use super::{Filled, channels, diagrams, emphasis, figures, listing, map, number, plot, sheet};
use crate::Run;
use crate::brief::Shown;

const MAX_READING_CHARS: usize = 400;
/// With more rows, marks are too small to pick one by hand.
const MAX_PICKED: usize = 1000;

/// Puts the rows in the order that the block asks for, if it asks.
fn sort(answer: &mut Answer, block: &Block, language: Language) -> Result<(), String> {
    let named =
        block.sort_by.as_deref().map(|wanted| channels::column(answer, "sort_by", wanted)).transpose()?;
    if block.order == Some(Order::Given) && !block.items.is_empty() {
        let place = |row: &[Value]| {
            let is_named = |item: &Item| row.iter().any(|cell| cell.text() == Some(&item.subject));
            block.items.iter().position(is_named).unwrap_or(usize::MAX)
        };
        answer.sort_rows_by(|a, b| place(a).cmp(&place(b)));
    }
    let was_ordered = answer.is_ordered;
    answer.is_ordered |= block.order.or(named.map(|_| Order::Given)).is_some();
    let fits = |at: &usize| {
        if block.layout == Some(Layout::Timeline) {
            answer.columns[*at].ty.kind.is_date()
        } else {
            channels::is_amount(answer, *at)
        }
    };
    let by = named.or_else(|| block.order.and((0..answer.columns.len()).find(fits)));
    let Some(at) = by.filter(|_| block.order != Some(Order::Given)) else { return Ok(()) };
    let (kind, name) = (answer.columns[at].ty.kind, &answer.columns[at].name);
    if was_ordered {
        answer.reading +=
            &language.pick(format!("; drawn in order of {name}"), format!("；图中按{name}排列"));
    }
    let is_descending = block.order.map_or(kind.is_measure(), |order| order == Order::Descending);
    answer.sort_rows_by(|a, b| {
        let places = figures::position(&a[at], kind).zip(figures::position(&b[at], kind));
        let order = places.map_or_else(|| a[at].text().cmp(&b[at].text()), |(a, b)| a.total_cmp(&b));
        a[at].is_blank().cmp(&b[at].is_blank()).then(if is_descending { order.reverse() } else { order })
    });
    Ok(())
}

/// A pattern shows only where the fullest rows and columns come first.
fn sort_by_totals(answer: &mut Answer) {
    let Some(value) = (0..answer.columns.len()).rfind(|at| channels::is_amount(answer, *at)) else { return };
    for at in answer.columns.iter().positions(|column| column.ty.kind == Kind::Text).collect_vec() {
        let totals = answer
            .rows
            .iter()
            .map(|row| (row[at].to_string(), row[value].number().unwrap_or(0.0)))
            .into_grouping_map()
            .sum();
        answer.sort_rows_by(|a, b| totals[&b[at].to_string()].total_cmp(&totals[&a[at].to_string()]));
    }
}

pub(crate) fn default_layout(answer: &Answer) -> Layout {
    let amounts = (0..answer.columns.len()).filter(|at| channels::is_amount(answer, *at)).count();
    match (amounts, answer.columns.len(), answer.columns[0].ty.kind) {
        (1.., _, _) if answer.rows.len() == 1 && amounts == answer.columns.len() && amounts <= 4 => {
            Layout::Number
        }
        (1, 2 | 3, Kind::Date(_)) if answer.rows.len() > 3 => Layout::Chart,
        (1, 2 | 3, _) => Layout::Bars,
        _ => Layout::Table,
    }
}

/// Whether some choice of columns fills a layout. Only the first rows are tried.
pub(crate) fn can_draw(answer: &Answer, layout: Layout) -> bool {
    let rows = answer.rows.len().min(MAX_PICKED);
    let first = Answer {
        columns: answer.columns.clone(),
        rows: answer.rows[..rows].to_vec(),
        lineage: answer.lineage[..rows].to_vec(),
        ..Answer::default()
    };
    let of_values =
        std::iter::once(None).chain(answer.columns.iter().map(|column| Some(column.name.clone())));
    let mut choices = of_values.take(channels::MAX_SERIES).map(|y| Channels { y, ..Channels::default() });
    let fills = |channels: Channels| match layout.is_plot() {
        true => plot::from_rows(&first, layout, &channels, None, Language::English).is_ok(),
        false => listing::fill(&mut Sheet::default(), &first, layout, &channels, Language::English).is_ok(),
    };
    choices.any(fills)
}

pub(crate) fn fact(
    answer: &Answer,
    id: ResultId,
    (row, column): (usize, usize),
    subject: &str,
    printed: &str,
    language: Language,
) -> Fact {
    let (heading, lineage, written) =
        (&answer.columns[column], &answer.lineage[row], answer.written(row, column));
    let (value, remark) = listing::written(answer, row, column).unwrap_or((printed, None));
    let count = quantity::written(lineage.count as f64);
    let rows = match &lineage.rows[..] {
        [only] if lineage.count == 1 => only.place.clone(),
        _ => language.pick(format!("{count} rows"), format!("{count}行")),
    };
    let exact = answer.rows[row][column].number().filter(|_| heading.ty.kind.is_measure());
    let quantity = exact.zip(quantity::parse(printed, Notation::DecimalPoint, None));
    Fact {
        subject: subject.to_owned(),
        label: heading.name.clone(),
        value: value.to_owned(),
        source: id.to_string(),
        quote: written.map_or_else(|| answer.rows[row][column].to_string(), str::to_owned),
        context: [answer.conditions_of(row, language), rows]
            .iter()
            .filter(|part| !part.is_empty())
            .join(language.pick("; ", "；")),
        location: lineage.rows.iter().map(|row| &row.file).unique().join(", "),
        basis: Basis::Queried,
        notes: remark.map(str::to_owned).into_iter().collect(),
        source_label: heading.meaning.clone(),
        display: (printed != value).then(|| printed.to_owned()),
        quantity: quantity
            .map(|(exact, shown)| quantity::Quantity { value: exact * heading.ty.scale, ..shown }),
        ..Fact::default()
    }
}

/// The blanks of subjects that the user named.
fn missing(episode: &Episode, answer: &Answer, blanks: &[(usize, usize)]) -> Vec<Missing> {
    let request = episode.user_words();
    // A subject with other values lacks nothing that was asked for by its name alone.
    let is_lone = |subject: &str| {
        answer.rows.iter().filter(|row| row.iter().any(|value| value.text() == Some(subject))).count() <= 1
    };
    let of_rows = blanks.iter().flat_map(|&(row, at)| {
        answer.rows[row]
            .iter()
            .filter_map(Value::text)
            .map(move |subject| (subject, &answer.columns[at].name))
    });
    let passed_over = answer.blanks.iter().map(|(subject, column)| (subject.as_str(), column));
    let named = of_rows.chain(passed_over).unique().filter(|(subject, _)| {
        request.to_lowercase().contains(&subject.to_lowercase())
            && contains_phrase(&request, subject)
            && is_lone(subject)
    });
    named.map(|(subject, label)| Missing { subject: subject.to_owned(), label: label.clone() }).collect()
}

/// Gives rows the pictures and notes of `items`.
fn add_items(episode: &Episode, block: &Block, sheet: &mut Sheet, layout: Layout) -> Result<(), String> {
    let gate = Gate::new(episode, block.items.iter().map(|item| item.subject.as_str()));
    let is_idle =
        |item: &Item| item.image.is_none() && item.caption.is_none() && block.order != Some(Order::Given);
    for item in &block.items {
        if !item.facts.is_empty() || is_idle(item) {
            return Err(
                "with `data`, an item has only a `subject`, and its `image` or a note as `caption`".into()
            );
        }
        if let Some(words) = &item.caption {
            emphasis::note(sheet, &item.subject, words, layout.has_axes() && layout != Layout::Histogram)?;
        }
        let Some(image) = item.image else { continue };
        gate.check_picture(&item.subject, image)?;
        let rows = sheet.items.iter_mut().map(|row| (&row.subject, &mut row.image));
        let series = sheet
            .plot
            .iter_mut()
            .flat_map(|plot| &mut plot.series)
            .map(|series| (&series.name, &mut series.image));
        let (_, place) = rows
            .chain(series)
            .find(|(name, _)| name_key(name) == name_key(&item.subject))
            .ok_or_else(|| format!("no row or series is called \"{}\"", item.subject))?;
        *place = Some(sheet::placed(episode, image));
    }
    Ok(())
}

/// What a layout makes of a result.
#[derive(Default)]
struct Bound {
    facts: Vec<(Option<usize>, Fact)>,
    /// The row and column of each blank, and of those that left a row undrawn.
    blanks: Vec<(usize, usize)>,
    undrawn: Vec<(usize, usize)>,
    unplaced: Vec<Missing>,
    data: DataFile,
    /// For each mark, its row.
    rows: Vec<Option<usize>>,
}

struct Binding<'a> {
    run: &'a Run,
    block: &'a Block,
    channels: &'a Channels,
    id: ResultId,
    language: Language,
}

impl Binding<'_> {
    fn plotted(&self, sheet: &mut Sheet, answer: &mut Answer, layout: &mut Layout) -> Result<Bound, String> {
        let language = self.language;
        let mut plotted =
            plot::from_rows(answer, *layout, self.channels, self.block.line.as_deref(), language)?;
        let marks = plotted
            .plot
            .marks()
            .filter_map(|mark| Some((mark, mark.text.as_ref()?, plotted.cells[mark.row].as_ref()?)));
        let facts = marks
            .map(|(mark, text, (row, column, subject))| {
                (Some(mark.row), fact(answer, self.id, (*row, *column), subject, text, language))
            })
            .collect_vec();
        let stems = |text: &str| name_key(text).split(' ').map(stem).join(" ");
        let is_titled = |name: &str| contains_phrase(&stems(&sheet.title), &stems(name));
        plotted.plot.x.title.take_if(|title| *layout == Layout::Bars && is_titled(title));
        // On a page about one subject, its only series needs no key.
        if let [only] = &mut plotted.plot.series[..]
            && answer.conditions.as_ref().is_some_and(|own| contains_phrase(own, &only.name))
            && only.image.is_none()
            && self.block.items.is_empty()
            && self.block.highlight.is_empty()
            && layout.has_axes()
        {
            (only.name, plotted.plot.legend) = Default::default();
        }
        if let Some(width) = plotted.bin {
            answer.reading +=
                &language.pick(format!("; counted in bins of {width}"), format!("；按组距{width}计数"));
        }
        if *layout == Layout::Pie && plotted.plot.marks().any(|mark| mark.label.is_some()) {
            answer.reading += language.pick("; shares are of those shown", "；占比按图中各项之和计算");
        }
        (*layout, sheet.plot) = (plotted.layout, Some(plotted.plot));
        Ok(Bound {
            rows: plotted.cells.iter().map(|cell| Some(cell.as_ref()?.0)).collect(),
            facts,
            blanks: plotted.blanks.clone(),
            undrawn: plotted.blanks,
            data: plotted.data,
            ..Bound::default()
        })
    }

    fn mapped(&self, sheet: &mut Sheet, whole: &Answer) -> Result<Bound, String> {
        let x = channels::for_plot(whole, self.channels, Layout::Map)?
            .x
            .ok_or("a map needs a column of places")?;
        let name = |row: &[Value]| figures::label(&row[x], &whole.columns[x], self.language);
        let names = whole.rows.iter().map(|row| name(row)).unique().collect_vec();
        let (shapes, mut answer) =
            (map::Chosen::among(self.run, &whole.columns[x].name, &names)?, whole.clone());
        let kept = whole.rows.iter().positions(|row| shapes.find(&name(row)).is_some()).collect_vec();
        (answer.rows, answer.lineage) =
            kept.iter().map(|row| (whole.rows[*row].clone(), whole.lineage[*row].clone())).unzip();
        let mut bound = self.plotted(sheet, &mut answer, &mut Layout::Map)?;
        bound
            .blanks
            .iter_mut()
            .map(|(row, _)| row)
            .chain(bound.rows.iter_mut().flatten())
            .for_each(|row| *row = kept[*row]);
        bound.unplaced = shapes.draw(
            sheet,
            names.into_iter().filter(|name| shapes.find(name).is_none()).collect(),
            self.language,
        )?;
        Ok(bound)
    }

    fn listed(&self, sheet: &mut Sheet, answer: &Answer, layout: Layout) -> Result<Bound, String> {
        let listed = listing::fill(sheet, answer, layout, self.channels, self.language)?;
        let cells = sheet.items.iter().zip(&listed.rows).flat_map(|(item, row)| {
            item.cells.iter().zip(&listed.columns).map(move |(cell, column)| (item, cell, (*row, *column)))
        });
        let mut facts = cells
            .filter_map(|(item, cell, at)| {
                Some(fact(answer, self.id, at, &item.subject, &cell.as_ref()?.text, self.language))
            })
            .collect_vec();
        if layout == Layout::Number {
            number::check_room(sheet)?;
            facts.extend(number::with_change(sheet, answer, &listed, &facts, self.language));
        }
        let undrawn = listed.blanks.iter().copied().filter(|(row, _)| !listed.rows.contains(row)).collect();
        let facts = facts.into_iter().map(|fact| (None, fact)).collect();
        let rows = listed.rows.into_iter().map(Some).collect();
        Ok(Bound { facts, rows, blanks: listed.blanks, undrawn, data: listed.data, ..Bound::default() })
    }

    /// The last cell of a result's only row, as a paragraph.
    fn quoted(&self, sheet: &mut Sheet, answer: &Answer) -> Result<Bound, String> {
        let (at, rows) = (answer.columns.len() - 1, &answer.rows[..]);
        let text = rows
            .iter()
            .exactly_one()
            .ok()
            .and_then(|row| row[at].text())
            .ok_or("a result for the layout text has one row, which ends in its words")?;
        let (text, subject) = (
            clip(text, super::grid::MAX_TEXT_CHARS),
            if at > 0 { rows[0][0].to_string() } else { String::new() },
        );
        let quoted = Fact {
            value: text.clone(),
            display: None,
            notes: Vec::new(),
            ..fact(answer, self.id, (0, at), &subject, &text, self.language)
        };
        sheet.items = vec![veduta_typeset::Entry { subject: text, ..Default::default() }];
        let columns = answer.columns.iter().map(|column| (column.name.clone(), column.ty.kind)).collect();
        Ok(Bound {
            facts: vec![(None, quoted)],
            data: DataFile { columns, rows: rows.to_vec(), shown: (0..=at).collect() },
            ..Bound::default()
        })
    }
}

pub fn fill(
    run: &Run,
    sheet: &mut Sheet,
    block: &Block,
    channels: &Channels,
    id: ResultId,
    mut answer: Answer,
    is_alone: bool,
) -> Result<Filled, String> {
    let (episode, language) = (&run.episode, run.episode.language());
    if answer.rows.is_empty() {
        return Err(format!("{id} has no rows ({}); query again with wider conditions", answer.reading));
    }
    let stored = if answer.rows.len() <= MAX_PICKED { answer.rows.clone() } else { Vec::new() };
    sort(&mut answer, block, language)?;
    let (binding, mut layout) = (
        Binding { run, block, channels, id, language },
        block.layout.unwrap_or_else(|| default_layout(&answer)),
    );
    if layout == Layout::Heatmap && !answer.is_ordered {
        sort_by_totals(&mut answer);
    }
    // A ranking has no axis for a line to cross.
    if layout == Layout::Ranking && block.line.is_some() {
        layout = Layout::Bars;
    }
    let Bound { facts, blanks, undrawn, unplaced, data, rows } = match layout {
        Layout::Sheet | Layout::Panels | Layout::Poster | Layout::Picture | Layout::Qr => {
            return Err(format!(
                "the layout {layout} draws no result; use one such as bars, chart, table, ranking or number"
            ));
        }
        Layout::Flow | Layout::Labels => {
            Bound { data: diagrams::of_rows(sheet, &answer, layout)?, ..Bound::default() }
        }
        Layout::Text => binding.quoted(sheet, &answer)?,
        Layout::Map => binding.mapped(sheet, &answer)?,
        _ if layout.is_plot() => binding.plotted(sheet, &mut answer, &mut layout)?,
        _ => binding.listed(sheet, &answer, layout)?,
    };
    add_items(episode, block, sheet, layout)?;
    let is_told = |column: &str| {
        answer.reading.contains(&language.pick(format!("a blank {column}"), format!("{column}为空")))
    };
    let counts = undrawn
        .iter()
        .counts_by(|(_, at)| *at)
        .into_iter()
        .sorted()
        .map(|(at, count)| (&answer.columns[at].name, count));
    let left_out = counts.filter(|(column, _)| !is_told(column)).map(|(column, count)| {
        language.pick(
            format!("{count} with a blank {column} not drawn"),
            format!("未画出{column}为空的{count}项"),
        )
    });
    let reading = std::iter::once(clip(&answer.reading, MAX_READING_CHARS))
        .chain(left_out)
        .join(language.pick("; ", "；"));
    sheet.subtitle = sheet.subtitle.take().or(answer.period.clone());
    if is_alone || !answer.is_plain || !undrawn.is_empty() {
        sheet.notes.insert(0, reading.clone());
    }
    let (cited, own) = (answer.cited(), answer.citations.iter().cloned());
    let sites = cited
        .iter()
        .filter(|file| file.contains("://"))
        .map(|address| sheet::site(address).to_owned())
        .unique()
        .collect_vec();
    // Results of earlier versions know only their files.
    let titles = own.chain(
        cited.iter().filter(|_| answer.citations.is_empty()).map(|file| veduta_table::title_of_file(file)),
    );
    sheet.sources.splice(0..0, if sites.is_empty() { titles.unique().collect() } else { sites });
    let doubt = (!answer.doubts.is_empty()).then(|| answer.doubts.join("; "));
    let checks = vec![Check::by(Checker::Code, "The rows can be read in only one way", doubt)];
    let order = data.rows.iter().filter_map(|row| row.first().cloned()).collect();
    let as_stored =
        |row: Option<usize>| stored.iter().position(|own| Some(own) == row.map(|row| &answer.rows[row]));
    Ok(Filled {
        rows: rows.into_iter().filter(|_| !stored.is_empty()).map(as_stored).collect(),
        shown: Some(Shown { order, ..Shown::of_result(&answer, &data.shown) }),
        layout,
        facts,
        missing: [missing(episode, &answer, &blanks), unplaced].concat(),
        data: Some((reading, data)),
        checks,
    })
}
