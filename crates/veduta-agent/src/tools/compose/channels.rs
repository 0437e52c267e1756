//! Which of a result's columns goes where: as named, or else by their types and order.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::page::Channels;
use veduta_table::query::Answer;
use veduta_table::{Kind, names};

pub const MAX_SERIES: usize = 24;
/// A third number with no more values than this is a kind of dot, such as a grade or a 0 or 1.
const MAX_LEVELS: usize = 12;

#[derive(Debug, Default)]
pub struct Chosen {
    /// Without one, each of `y` is a bar of its own.
    pub x: Option<usize>,
    /// Several are a series each.
    pub y: Vec<usize>,
    pub color: Option<usize>,
    pub facet: Option<usize>,
    /// What names each dot.
    pub label: Option<usize>,
}

pub fn column(answer: &Answer, role: &str, wanted: &str) -> Result<usize, String> {
    let names = || answer.columns.iter().map(|column| column.name.as_str());
    let by_meaning = || names::matching(wanted, answer.columns.iter().map(|column| column.meaning.as_str()));
    let found = names::matching(wanted, names()).into_iter().chain(by_meaning()).next();
    found.ok_or_else(|| {
        format!(
            "`{role}` is \"{wanted}\", which is no column of the result; the nearest are {}",
            names::nearest(wanted, names(), '"')
        )
    })
}

/// Only what is named.
pub fn named(answer: &Answer, channels: &Channels) -> Result<Chosen, String> {
    let find = |role: &str, wanted: &Option<String>| {
        wanted.as_deref().map(|wanted| column(answer, role, wanted)).transpose()
    };
    Ok(Chosen {
        x: find("x", &channels.x)?,
        y: Vec::from_iter(find("y", &channels.y)?),
        color: find("color", &channels.color)?,
        facet: find("facet", &channels.facet)?,
        label: None,
    })
}

impl Chosen {
    fn keys(&self) -> Vec<usize> {
        [self.x, self.color, self.facet].into_iter().flatten().collect()
    }

    pub fn all(&self) -> Vec<usize> {
        self.keys().into_iter().chain(self.y.iter().copied()).chain(self.label).sorted().dedup().collect()
    }

    /// The columns that have no place yet.
    pub fn spare(&self, answer: &Answer) -> Vec<usize> {
        (0..answer.columns.len())
            .filter(|at| {
                !self.keys().contains(at)
                    && !self.y.contains(at)
                    && answer.columns[*at].ty.kind != Kind::Picture
            })
            .collect()
    }
}

pub fn is_amount(answer: &Answer, at: usize) -> bool {
    let column = &answer.columns[at];
    column.ty.kind.is_measure()
        && !column.is_group
        && !column.source.as_deref().is_some_and(names::is_identifier)
}

fn count_of(answer: &Answer, columns: &[usize]) -> usize {
    answer.rows.iter().map(|row| columns.iter().map(|at| row[*at].to_string()).collect_vec()).unique().count()
}

/// The columns of values: all that are left, which must share a unit. A scatter takes the first.
fn amounts(answer: &Answer, chosen: &Chosen, layout: Layout) -> Result<Vec<usize>, String> {
    let spare = chosen.spare(answer).into_iter().filter(|at| is_amount(answer, *at)).collect_vec();
    let are_alike = spare.iter().map(|at| &answer.columns[*at].ty).all_equal() && chosen.color.is_none();
    match spare.len() {
        0 => Err(format!(
            "the layout {layout} needs a column of numbers for `y`; select one, or count the rows"
        )),
        _ if layout == Layout::Scatter => Ok(spare[..1].to_vec()),
        1 => Ok(spare),
        _ if are_alike => Ok(spare),
        _ => Err(format!(
            "name one column as `y`: {} cannot share an axis",
            spare.iter().map(|at| format!("\"{}\"", answer.columns[*at].name)).join(" and ")
        )),
    }
}

pub fn for_plot(answer: &Answer, channels: &Channels, layout: Layout) -> Result<Chosen, String> {
    let mut chosen = named(answer, channels)?;
    let kind = |at: usize| answer.columns[at].ty.kind;
    if layout == Layout::Histogram
        && chosen.x.is_none()
        && !answer.columns.iter().any(|column| column.bin.is_some())
    {
        chosen.x = chosen.y.pop();
    }
    let spare = chosen.spare(answer);
    let first = |fits: &dyn Fn(usize) -> bool| spare.iter().copied().find(|at| fits(*at));
    let has_two = || spare.len() + chosen.y.len() > 1;
    chosen.x = chosen.x.or_else(|| match layout {
        Layout::Histogram => first(&|at| answer.columns[at].bin.is_some())
            .or(first(&|at| kind(at).is_measure()))
            .or(first(&|at| kind(at) == Kind::YEAR)),
        Layout::Scatter if spare.iter().filter(|at| kind(**at).is_measure()).count() + chosen.y.len() > 1 => {
            first(&|at| kind(at).is_measure())
        }
        Layout::Heatmap if spare.iter().filter(|at| !is_amount(answer, **at)).count() > 1 => {
            first(&|at| kind(at).is_date())
                .or_else(|| spare.iter().copied().filter(|at| !is_amount(answer, *at)).nth(1))
        }
        Layout::Bars | Layout::Pie | Layout::Heatmap | Layout::Map => {
            first(&|at| !is_amount(answer, at)).or(first(&|_| answer.rows.len() > 1 && has_two()))
        }
        _ => {
            first(&|at| kind(at).is_date()).or(first(&|at| !is_amount(answer, at))).or(first(&|_| has_two()))
        }
    });
    if chosen.x.is_none() && (!matches!(layout, Layout::Bars | Layout::Pie) || answer.rows.len() > 1) {
        return Err(format!("the layout {layout} needs a column for `x`; select one more"));
    }
    if let Some(x) = chosen.x.filter(|x| {
        !kind(*x).holds_numbers()
            && (layout == Layout::Histogram || layout == Layout::Scatter && !kind(*x).is_date())
    }) {
        return Err(format!(
            "the layout {layout} needs numbers for `x`, and \"{}\" holds none; use bars",
            answer.columns[x].name
        ));
    }
    let is_counted = chosen.x.is_some_and(|x| answer.columns[x].is_group);
    // A map may only say where places are, or what kind each is.
    let is_bare = layout == Layout::Map
        && (chosen.color.is_some() || !chosen.spare(answer).iter().any(|at| is_amount(answer, *at)));
    if is_bare && chosen.y.is_empty() {
        chosen.color = chosen.color.or(chosen.spare(answer).first().copied());
        return Ok(chosen);
    }
    if chosen.y.is_empty() && (layout != Layout::Histogram || is_counted) {
        chosen.y = amounts(answer, &chosen, layout)?;
    }
    for column in chosen.y.iter().chain(&chosen.x).map(|at| &answer.columns[*at]) {
        if column.ty.is_mixed {
            return Err(format!(
                "\"{}\" is in several units, so it has no one scale; pick one unit with WHERE",
                column.name
            ));
        }
    }
    if let Some(y) = chosen
        .y
        .iter()
        .find(|y| !kind(**y).is_measure() && (layout != Layout::Scatter || kind(**y) != Kind::YEAR))
    {
        return Err(format!(
            "`y` takes amounts, and \"{}\" holds {}",
            answer.columns[*y].name,
            kind(*y).name()
        ));
    }
    // Any other column that sorts rows into a few groups tells marks apart.
    let sorts_rows = |at: &usize| {
        !is_amount(answer, *at) || layout == Layout::Scatter && count_of(answer, &[*at]) <= MAX_LEVELS
    };
    for at in chosen.spare(answer).into_iter().filter(sorts_rows) {
        let (keys, groups) = (chosen.keys(), count_of(answer, &[at]));
        let is_needed = match layout {
            Layout::Scatter | Layout::Histogram if !is_counted => {
                channels.x.is_none() && keys.len() == 1 && groups * 2 <= answer.rows.len()
            }
            _ => {
                count_of(answer, &keys) * 5 <= count_of(answer, &[&keys[..], &[at]].concat()) * 4
                    || answer.columns[at].is_group
            }
        };
        match (
            is_needed
                && groups > 1
                && (groups <= MAX_SERIES || layout.has_lines() || layout == Layout::Heatmap || is_counted),
            chosen.color,
            chosen.facet,
        ) {
            (true, None, _) if chosen.y.len() <= 1 => chosen.color = Some(at),
            (true, _, None) => chosen.facet = Some(at),
            _ if layout == Layout::Scatter && kind(at) == Kind::Text && groups * 2 > answer.rows.len() => {
                chosen.label = chosen.label.or(Some(at))
            }
            _ => {}
        }
    }
    Ok(chosen)
}
