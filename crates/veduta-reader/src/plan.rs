//! What the reader makes of a request: a query, and the page that draws its answer.

use itertools::Itertools;
use veduta_core::action::{Compose, Item, Layout, Order, Variant};
use veduta_core::fact::Missing;
use veduta_core::text::Language;
use veduta_table::Value;
use veduta_table::query::Answer;

use crate::ask::{Aggregate, Expr, Look, Step, Use};
use crate::resolve::{Form, Query};
use crate::sql::Writer;
use crate::view::{Role, View};

const MAX_CARDS: usize = 20;
const MAX_TABLE_ROWS: usize = 60;
const MAX_BARS: usize = 100;
const MAX_DATED_BARS: usize = 24;
const MAX_COLOURS: usize = 24;
const MAX_FIGURES: usize = 8;
const MAX_DISCS: usize = 12;

/// Something that was asked and is not in the picture, or not surely. It makes the run partial.
#[derive(Debug, Clone, PartialEq)]
pub struct Gap {
    pub missing: Missing,
    /// What to tell the user.
    pub remark: String,
}

impl Gap {
    fn new(subject: String, label: (&str, &str), remark: String, language: Language) -> Self {
        Self { missing: Missing { subject, label: language.pick(label.0, label.1).into() }, remark }
    }

    pub(crate) fn choice(between: String, remark: String, language: Language) -> Self {
        Self::new(between, ("a choice", "选择"), remark, language)
    }

    pub(crate) fn meaning(words: &str, remark: String, language: Language) -> Self {
        Self::new(format!("\"{words}\""), ("the meaning", "含义"), remark, language)
    }

    pub(crate) fn layout(words: &str, language: Language) -> Self {
        let remark = language.pick(
            format!("There is no \"{words}\" layout, so the same rows are drawn another way."),
            format!("没有“{words}”这种版式，因此用别的方式画出了同样的数据。"),
        );
        Self::new(format!("\"{words}\""), ("a layout", "版式"), remark, language)
    }

    pub(crate) fn row(name: String, language: Language) -> Self {
        let remark = language.pick(
            format!("{name} is named there, and has no row of its own."),
            format!("其中提到{name}，但没有它的数据。"),
        );
        Self::new(name, ("a row", "数据"), remark, language)
    }

    pub(crate) fn period(measure: String, year: i32, known: &str, language: Language) -> Self {
        let remark = language.pick(
            format!("\"{measure}\" has no figure for {year}, only for {known}."),
            format!("“{measure}”没有{year}年的数据，只有{known}。"),
        );
        Self { missing: Missing { subject: measure, label: year.to_string() }, remark }
    }
}

/// One block of a page of several.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Rows(Box<Plan>),
    /// What the request itself gives. A picture block's one item names the picture to find.
    Given(Box<Compose>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub sql: String,
    /// The same with only as many rows as a page has room for.
    pub shortened: String,
    /// Queries that differ only where a convention chose.
    pub equals: Vec<String>,
    /// How many of the first columns are keys, and how many the request asks for in all.
    pub keys: usize,
    pub asked: usize,
    /// The request gives the order of the rows.
    pub is_ordered: bool,
    /// It asks only which row is first, so a page may show the others after it.
    pub picks_one: bool,
    /// The kind of chart that it names.
    pub layout: Option<Layout>,
    /// The kind of picture to show beside each subject: none, any that there are, or the one that it names.
    pub pictures: Option<Option<&'static str>>,
    pub gaps: Vec<Gap>,
    pub remarks: Vec<String>,
    /// Its words were all understood, or most were and it names a measure.
    pub is_sure: bool,
    /// The blocks of a page of several. The plan's own query is then one that could stand for them all.
    pub parts: Vec<Part>,
    /// The request leaves the blocks to its reader.
    pub is_open: bool,
    pub(crate) suits_discs: bool,
    /// The words that asked for it, as a block of a listed page.
    pub(crate) wording: String,
    /// Its title, look and emphasis.
    pub(crate) heading: Compose,
    form: Form,
    look: Look,
    uses: Vec<Use>,
    runs_in_time: bool,
    /// Which column its rows are set in sections by.
    section: Option<usize>,
    is_trend: bool,
    /// The subjects, in the order that the request names them.
    named: Vec<String>,
}

/// The query as other authors might fairly have written it.
fn equals(query: &Query) -> Vec<Query> {
    let swapped = |expr: &Expr| {
        expr.map(&|part| match part {
            Expr::Aggregate(Aggregate::Sum, of) => Some((**of).clone().aggregate(Aggregate::Mean)),
            Expr::Aggregate(Aggregate::Mean, of) => Some((**of).clone().aggregate(Aggregate::Sum)),
            _ => None,
        })
    };
    let aggregates =
        [Some(query.clone()), query.assumes_aggregate.then(|| query.map(&swapped))].into_iter().flatten();
    let steps = if query.assumes_step {
        &[Step::Day, Step::Week, Step::Month, Step::Quarter, Step::Year][..]
    } else {
        &[]
    };
    let stepped = |own: &Query, step: Step| {
        own.map(&|expr| if let Expr::Step(_, at) = expr { Expr::Step(step, *at) } else { expr.clone() })
    };
    aggregates
        .flat_map(|own| steps.iter().map(|step| stepped(&own, *step)).chain([own.clone()]).collect_vec())
        .filter(|other| other != query)
        .collect()
}

impl Plan {
    /// The start of its query, which tells what its rows stand for.
    pub(crate) fn key_columns(&self) -> Vec<&str> {
        self.sql.split("\", ").take(self.keys).collect()
    }

    /// What picks its rows.
    pub(crate) fn filter(&self) -> &str {
        let rest = self.sql.split_once(" WHERE ").map_or("", |(_, rest)| rest);
        &rest[..[" GROUP BY ", " HAVING ", " QUALIFY ", " ORDER BY ", " LIMIT "]
            .iter()
            .filter_map(|next| rest.find(next))
            .min()
            .unwrap_or(rest.len())]
    }

    pub(crate) fn new(
        view: &View,
        query: Query,
        look: Look,
        is_trend: bool,
        language: Language,
    ) -> Result<Self, String> {
        let implied = (query.is_whole_table || query.section.is_some()).then_some(Layout::Table);
        let drawn = Look {
            layout: look.layout.or(implied).or(query.has_axis.then_some(Layout::Chart)),
            ..look.clone()
        };
        let write = |query: &Query| Writer::new(view, query, language).statement();
        let first = query.keys.first().and_then(|key| key.expr.field());
        let named = first
            .filter(|_| query.order.is_none() && query.form == Form::Rows)
            .and_then(|at| query.listed(at));
        let room = if query.outputs().len() == 2 && look.layout != Some(Layout::Table) {
            MAX_TABLE_ROWS / 2
        } else {
            MAX_CARDS
        };
        Ok(Self {
            sql: write(&query)?,
            shortened: write(&Query { limit: Some(room as u32), within: Vec::new(), ..query.clone() })?,
            equals: equals(&query).iter().filter_map(|other| write(other).ok()).collect(),
            keys: query.keys.len(),
            asked: query.key_exprs().into_iter().chain(query.values.clone()).unique().count(),
            is_ordered: query.is_ordered,
            picks_one: query.limit == Some(1) && query.skipped == 0 && query.within.is_empty(),
            layout: look.kind.or(look.layout).filter(|layout| *layout != Layout::Profile),
            pictures: look.pictures,
            is_sure: true,
            parts: Vec::new(),
            is_open: false,
            wording: String::new(),
            suits_discs: false,
            heading: Compose {
                options: Vec::from_iter(look.is_doughnut.then_some(Variant::Doughnut)),
                subtitle: Some(query.caveats.join(language.pick(". ", "；"))).filter(|own| !own.is_empty()),
                ..Compose::default()
            },
            form: query.form,
            uses: query.keys.iter().map(|key| key.how).collect(),
            runs_in_time: first.is_some_and(|at| view.fields[at].role == Role::Time) && query.order.is_none(),
            section: query.outputs().iter().position(|shown| Some(shown) == query.section.as_ref()),
            is_trend,
            named: named.into_iter().flatten().flat_map(|value| value.cells.clone()).collect(),
            look: drawn,
            gaps: query.gaps,
            remarks: query.remarks,
        })
    }

    pub(crate) fn with_parts(
        self,
        heading: Compose,
        parts: Vec<Part>,
        gaps: Vec<Gap>,
        is_sure: bool,
    ) -> Self {
        Self { heading, parts, gaps, is_sure, layout: None, ..self }
    }

    /// Has the same rows drawn as another kind of chart.
    pub(crate) fn redraw(&mut self, layout: Layout, is_doughnut: bool) {
        (self.look.layout, self.look.kind, self.layout) = (Some(layout), Some(layout), Some(layout));
        self.heading.options = Vec::from_iter(is_doughnut.then_some(Variant::Doughnut));
    }

    pub fn heading(&self) -> &Compose {
        &self.heading
    }

    /// Each block that draws rows.
    pub fn plans(&self) -> Vec<&Self> {
        let of_parts = self
            .parts
            .iter()
            .filter_map(|part| if let Part::Rows(plan) = part { Some(&**plan) } else { None });
        of_parts.chain(self.parts.is_empty().then_some(self)).collect()
    }

    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.plans()
            .into_iter()
            .chain([self])
            .flat_map(|plan| [Some(plan.heading.title.as_str()), plan.heading.subtitle.as_deref()])
            .flatten()
    }

    /// Whether its rows are values that are yet to be counted into bins.
    pub fn is_spread(&self) -> bool {
        self.form == Form::Bins && self.asked == self.keys
    }

    /// Whether its rows are points or values with no names.
    pub fn draws_each_row(&self) -> bool {
        self.form == Form::Points || self.is_spread()
    }

    pub fn lists_subjects(&self) -> bool {
        self.form == Form::Rows || self.form == Form::Groups && self.keys == 1
    }

    fn choose_layout(&self, answer: &Answer) -> Layout {
        let (rows, values) = (answer.rows.len(), &answer.columns[self.keys..]);
        let are_alike = !values.is_empty()
            && values.iter().all(|column| column.ty.kind.is_measure() && !column.ty.is_mixed)
            && values.iter().map(|column| &column.ty).all_equal();
        let can_plot = are_alike
            && (values.len() == 1 || self.keys == 1)
            && self.keys <= 3
            && (!self.uses.contains(&Use::With)
                || self.keys == 1
                || self.look.layout.is_some_and(Layout::is_plot));
        let is_single = can_plot && values.len() == 1;
        let has_names = answer.columns[0].ty.kind == veduta_table::Kind::Text;
        let is_whole = |row: &Vec<Value>| {
            row[self.keys..].iter().all(|value| value.number().is_some_and(|number| number >= 0.0))
        };
        let (are_parts, levels) = (answer.rows.iter().all(is_whole), |at: usize| {
            answer.rows.iter().map(|row| row[at].to_string()).unique().count()
        });
        let suits = |kind: &Layout| match kind {
            Layout::Pie => {
                can_plot
                    && are_parts
                    && (self.keys == 1 && is_single && rows <= MAX_COLOURS || self.keys == 0)
            }
            Layout::Area => can_plot && self.keys > 0 && (self.keys == 1 && is_single || are_parts),
            Layout::Heatmap => {
                can_plot
                    && (self.keys == 2 || self.keys == 1 && !is_single)
                    && (0..self.keys).any(|at| levels(at) <= MAX_TABLE_ROWS)
            }
            Layout::Map => self.keys > 0,
            Layout::Number => {
                rows.min(values.len()) == 1 && rows.max(values.len()) <= MAX_FIGURES && self.keys <= 1
            }
            Layout::Ranking | Layout::Steps => rows <= MAX_CARDS,
            _ => true,
        };
        let are_near = || {
            let peak = |at: usize| answer.rows.iter().filter_map(|row| row[at].number()).fold(0.0, f64::max);
            (self.keys..answer.columns.len())
                .map(peak)
                .minmax()
                .into_option()
                .is_some_and(|(least, most)| most <= 4.0 * least)
        };
        let is_to_scale = self.heading.options.contains(&Variant::ToScale) || self.has_discs(answer);
        match (self.form, self.look.layout) {
            _ if let Some(kind) = self.look.kind.filter(suits) => kind,
            _ if is_to_scale && self.keys == 1 && rows <= MAX_CARDS => Layout::Ranking,
            (Form::Points, _) => Layout::Scatter,
            (Form::Bins, _) => Layout::Histogram,
            (_, Some(Layout::Table)) if self.keys > 0 => Layout::Table,
            (_, Some(Layout::Timeline)) if rows <= MAX_CARDS => Layout::Timeline,
            (_, Some(Layout::Chart)) if can_plot && self.keys > 0 => Layout::Chart,
            (_, Some(Layout::Bars | Layout::Histogram))
                if can_plot
                    && (self.form == Form::Groups && answer.columns[self.keys].is_summary
                        || rows > MAX_CARDS
                        || !is_single
                        || self.keys != 1
                        || !has_names
                        || self.look.is_flat == Some(false)) =>
            {
                Layout::Bars
            }
            (_, Some(Layout::Bars)) if is_single => Layout::Ranking,
            (Form::Groups, _)
                if rows == 1 && self.keys <= 1 && suits(&Layout::Number) && values.len() <= 4 =>
            {
                Layout::Number
            }
            _ if rows == 1 && self.keys <= 1 => Layout::Profile,
            (Form::Groups, _)
                if can_plot
                    && self.runs_in_time
                    && (self.is_trend
                        || self.keys > 1 && rows > MAX_DATED_BARS / 2
                        || rows > MAX_DATED_BARS) =>
            {
                Layout::Chart
            }
            (Form::Groups, _) if can_plot && self.keys > 1 && !answer.is_ordered => Layout::Bars,
            (Form::Groups, _)
                if can_plot
                    && self.keys == 1
                    && (values[0].is_summary
                        || !has_names
                        || rows > MAX_CARDS
                        || !is_single && self.uses == [Use::By]) =>
            {
                Layout::Bars
            }
            // Like measures of the same things belong on one scale.
            (Form::Rows, None)
                if can_plot
                    && self.keys == 1
                    && (2..=3).contains(&values.len())
                    && rows > 3
                    && self.named.is_empty()
                    && !values[0].ty.unit.is_empty()
                    && !answer.is_ordered
                    && self.pictures.flatten().is_none()
                    && are_near() =>
            {
                Layout::Bars
            }
            _ if is_single
                && self.keys == 1
                && answer.is_ordered
                && answer.rows.iter().all(|row| !row[1].is_blank())
                || is_single && self.keys == 1 && self.named.is_empty() =>
            {
                if rows > MAX_CARDS {
                    Layout::Bars
                } else {
                    Layout::Ranking
                }
            }
            _ if rows > MAX_CARDS || self.keys > 1 || !has_names => Layout::Table,
            _ => Layout::Comparison,
        }
    }

    fn has_discs(&self, answer: &Answer) -> bool {
        let is_sized = |row: &Vec<Value>| row.len() == 2 && row[1].number().is_some_and(|width| width > 0.0);
        self.suits_discs
            && self.layout.is_none()
            && self.heading.line.is_none()
            && (2..=MAX_DISCS).contains(&answer.rows.len())
            && answer.rows.iter().all(is_sized)
    }

    /// Whether a page has room for an answer.
    pub fn has_room(&self, answer: &Answer) -> bool {
        match self.choose_layout(answer) {
            Layout::Table => answer.rows.len() <= MAX_TABLE_ROWS,
            Layout::Bars if self.keys == 1 && !self.runs_in_time => answer.rows.len() <= MAX_BARS,
            _ => true,
        }
    }

    /// The page for an answer, all but the id of its `data`.
    pub fn page(&self, answer: &Answer) -> Compose {
        let layout = self.choose_layout(answer);
        let name = |at: usize| answer.columns.get(at).map(|column| column.name.clone());
        let mut page = Compose { layout: Some(layout), ..self.heading.clone() };
        page.options.retain(|option| *option != Variant::Doughnut || layout == Layout::Pie);
        if self.has_discs(answer) && !page.options.contains(&Variant::ToScale) {
            page.options.push(Variant::ToScale);
        }
        if matches!(layout, Layout::Flow | Layout::Text) {
            return page;
        }
        if layout == Layout::Map {
            let value = answer.columns.get(1).filter(|_| self.asked > 1);
            let (y, color) = if value.is_some_and(|column| column.ty.kind.is_measure()) {
                (name(1), None)
            } else {
                (None, value.and(name(1)))
            };
            return Compose { x: name(0), y, color, ..page };
        }
        if !layout.is_plot() {
            page.x = name(0).filter(|_| self.keys > 0);
            page.facet = self.section.and_then(name).filter(|_| layout == Layout::Table);
            if self.named.len() > 1 {
                page.order = Some(Order::Given);
                let shown = self
                    .named
                    .iter()
                    .filter(|name| answer.rows.iter().any(|row| row[0].text() == Some(name)));
                let mut notes = std::mem::take(&mut page.items);
                let mut noted = |subject: &String| {
                    notes.extract_if(.., |note| note.subject.eq_ignore_ascii_case(subject)).next()
                };

                page.items = shown
                    .map(|subject| Item { subject: subject.clone(), ..noted(subject).unwrap_or_default() })
                    .collect();
                page.items.extend(notes);
            }
            return page;
        }
        let levels = |at: &usize| answer.rows.iter().map(|row| row[*at].to_string()).unique().count();
        let mut keys = (0..self.keys).collect_vec();
        // A heat map is widest along its most values.
        if layout == Layout::Heatmap && self.uses.iter().all(|how| !matches!(how, Use::X | Use::Y)) {
            keys.sort_by_key(|at| std::cmp::Reverse((answer.columns[*at].ty.kind.is_date(), levels(at))));
        }
        if self.form == Form::Points && self.asked > self.keys + 1 {
            (page.x, page.y) = (name(self.keys), name(self.keys + 1));
            keys.retain(|at| levels(at) <= MAX_COLOURS && levels(at) < answer.rows.len());
        } else if !keys.is_empty() {
            // A key of too many values for colours goes along the axis.
            let crowded = keys.iter().position(|at| levels(at) > MAX_COLOURS && layout == Layout::Bars);
            page.x = name(keys.remove(crowded.unwrap_or(0)));
        }
        let facet = keys
            .iter()
            .position(|at| self.uses[*at] == Use::Facet)
            .or((keys.len() > 1).then(|| keys.len() - 1));
        page.facet = facet.and_then(|at| name(keys.remove(at)));
        page.color = keys.first().and_then(|at| name(*at));
        if layout == Layout::Bars {
            (page.stacked, page.flat) = (self.look.is_stacked.then_some(true), self.look.is_flat);
        }
        page
    }
}
