//! From an [`Ask`] to a [`Query`]: the table's types, names and rows settle what the request leaves unsaid.

mod changes;
mod combine;
mod coverage;
mod form;
mod links;
mod order;
mod time;

use itertools::Itertools;
use veduta_core::text::Language;
use veduta_table::Value;
use veduta_table::query::Answer;

use crate::ask::{Ask, Expr, Mention, Named, Test};
use crate::lexer::Columns;
use crate::sql::Writer;
use crate::view::{Place, Role, View};
use crate::{Gap, Probe, words};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    /// The table's own rows, each by its name.
    Rows,
    /// A figure for each value of the keys.
    #[default]
    Groups,
    /// One amount against another.
    Points,
    /// How one amount is spread.
    Bins,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    pub form: Form,
    pub keys: Vec<Mention>,
    pub values: Vec<Expr>,
    /// Shown beside what was asked for: what picked the rows, or a profile's facts.
    pub extras: Vec<Expr>,
    pub is_grouped: bool,
    /// Its one key is a number that the values were measured at.
    pub has_axis: bool,
    /// It shows every column, since the request names none.
    pub is_whole_table: bool,
    /// What a list's rows stand under.
    pub section: Option<Expr>,
    pub filter: Vec<Test>,
    pub having: Vec<Test>,
    /// Tests that apply after shares are worked out.
    pub last_tests: Vec<Test>,
    /// Rows are first summed for each of these steps.
    pub inner_step: Option<Expr>,
    /// With whether it is descending.
    pub order: Option<(Expr, bool)>,
    pub limit: Option<u32>,
    pub skipped: u32,
    /// The limit holds within each value of these.
    pub within: Vec<Expr>,
    /// The order to show a top N in, where it is not the one that picked them.
    pub shown_order: Option<(Expr, bool)>,
    /// The request gave the order.
    pub is_ordered: bool,
    /// What a convention chose, and another author might fairly choose otherwise.
    pub assumes_aggregate: bool,
    pub assumes_step: bool,
    pub gaps: Vec<Gap>,
    pub remarks: Vec<String>,
    /// What whoever sees only the page must be told.
    pub caveats: Vec<String>,
}

struct Resolver<'a, 'p> {
    view: &'a View<'a>,
    columns: &'a Columns,
    language: Language,
    probe: Probe<'p>,
    ask: Ask,
    query: Query,
}

type Resolved<T = ()> = Result<T, String>;

impl Query {
    pub fn key_exprs(&self) -> Vec<Expr> {
        self.keys.iter().map(|key| key.expr.clone()).collect()
    }

    /// The values of a field that the request itself sets side by side.
    pub fn listed(&self, field: usize) -> Option<&[Named]> {
        self.filter
            .iter()
            .filter(|test| matches!(test, Test::Among { is_either: false, .. }))
            .find_map(|test| test.values_of(field))
    }

    pub fn outputs(&self) -> Vec<Expr> {
        let all = self.key_exprs().into_iter().chain(self.values.clone()).chain(self.extras.clone());
        all.unique().collect_vec()
    }

    /// With `change` applied to every measure that it shows, tests or orders by.
    pub fn map(&self, change: &dyn Fn(&Expr) -> Expr) -> Self {
        let tests = |tests: &[Test]| tests.iter().map(|test| test.map_exprs(change)).collect();
        let order = |order: &Option<(Expr, bool)>| {
            order.as_ref().map(|(by, is_descending)| (change(by), *is_descending))
        };
        Self {
            keys: self.keys.iter().map(|key| Mention { expr: change(&key.expr), how: key.how }).collect(),
            values: self.values.iter().map(change).collect(),
            extras: self.extras.iter().map(change).collect(),
            filter: tests(&self.filter),
            having: tests(&self.having),
            order: order(&self.order),
            shown_order: order(&self.shown_order),
            ..self.clone()
        }
    }

    /// Everything that it reads.
    pub fn exprs(&self) -> Vec<Expr> {
        let tests = self.filter.iter().chain(&self.having).chain(&self.last_tests).flat_map(Test::exprs);
        let orders = self.order.iter().chain(&self.shown_order).map(|(by, _)| by.clone());
        self.outputs().into_iter().chain(tests).chain(orders).chain(self.inner_step.clone()).collect()
    }
}

impl Resolver<'_, '_> {
    fn say(&self, english: &str, chinese: &str) -> String {
        self.language.pick(english, chinese).to_owned()
    }

    fn run(&mut self, query: &Query) -> Resolved<Answer> {
        (self.probe)(&Writer::new(self.view, query, self.language).statement()?)
    }

    /// One row of summaries of the rows that pass the filter.
    fn summary(&mut self, values: Vec<Expr>) -> Resolved<Vec<Value>> {
        let is_plain = |test: &&Test| {
            !test.exprs().iter().any(|expr| {
                expr.any(&|part| matches!(part, Expr::Main | Expr::At(..))) || self.is_yearly(expr)
            })
        };
        let filter = self.query.filter.iter().filter(is_plain).cloned().collect();
        Ok(self
            .run(&Query { values, filter, is_grouped: true, ..Query::default() })?
            .rows
            .pop()
            .unwrap_or_default())
    }

    fn is_amount(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Field(at) => self.view.fields[*at].role == Role::Amount,
            Expr::Step(..) | Expr::Bin(..) => false,
            _ => true,
        }
    }

    fn is_time(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Field(at) | Expr::Step(_, at) if self.view.fields[*at].role == Role::Time)
    }

    fn is_yearly(&self, expr: &Expr) -> bool {
        expr.fields().iter().any(|at| matches!(self.view.fields[*at].place, Place::Yearly(_)))
    }

    /// The values that the request keeps of a field.
    fn named(&self, field: usize) -> &[Named] {
        self.query.filter.iter().find_map(|test| test.values_of(field)).unwrap_or_default()
    }

    /// The measure of a request that names none, if the table leaves no choice.
    fn default_measure(&self) -> Option<Expr> {
        let view = self.view;
        let own =
            || view.with_role(Role::Amount).filter(|at| !matches!(view.fields[*at].place, Place::Joined(_)));
        // Where all figures stand in one column, a value of another names the measure.
        let is_named = |at: &usize| {
            let unit =
                view.fields[*at].column.unit_column.map(|unit| &view.fields[*at].table.columns[unit].name);
            self.query
                .filter
                .iter()
                .flat_map(Test::fields)
                .any(|tested| Some(&view.fields[tested].column.name) == unit)
        };
        let is_yearly = |at: &usize| matches!(view.fields[*at].place, Place::Yearly(_));
        let is_dated =
            self.query.filter.iter().flat_map(Test::fields).any(|at| view.fields[at].place == Place::Periods)
                || self.ask.is_over_time
                || self.ask.change.is_some();
        let is_amount = |at: &usize| {
            ["amount", "value", "total", "金额"].contains(&view.fields[*at].name().to_lowercase().as_str())
        };
        let only = |fits: &dyn Fn(&usize) -> bool| own().filter(|at| fits(at)).exactly_one().ok();
        only(&is_named)
            .or_else(|| only(&is_yearly).filter(|_| is_dated))
            .or_else(|| only(&|_| true))
            .or_else(|| only(&is_amount))
            .map(Expr::Field)
    }

    fn lacks_measure(&self) -> String {
        let amounts = self
            .view
            .with_role(Role::Amount)
            .take(8)
            .map(|at| format!("\"{}\"", self.view.fields[at].name()))
            .join(self.language.pick(", ", "、"));
        match amounts.is_empty() {
            true => self.language.pick(
                format!("{} has no column of numbers.", self.view.table.name),
                format!("{}中没有数值列。", self.view.table.name),
            ),
            false => self.language.pick(
                format!("Say which measure is meant: {amounts}."),
                format!("请说明要看哪个数值：{amounts}。"),
            ),
        }
    }

    /// A moon's planet has a gravity, and that is not the moon's.
    fn note_borrowed_amounts(&mut self) {
        let view = self.view;
        for at in self
            .query
            .values
            .iter()
            .flat_map(Expr::fields)
            .filter(|_| self.query.form == Form::Rows && view.has_names())
            .collect_vec()
        {
            let Place::Joined(join) = view.fields[at].place else { continue };
            let (link, name) = (view.joins[join].from, view.fields[at].name());
            let is_same_thing = Some(link) == view.subject || view.fields[link].column.is_key;
            if view.fields[at].role == Role::Amount
                && !is_same_thing
                && !self.query.values.contains(&Expr::Field(link))
            {
                let owner = view.fields[link].name();
                let remark = self.language.pick(
                    format!("\"{name}\" is that of each row's \"{owner}\", and not its own."),
                    format!("“{name}”属于各行的“{owner}”，而不是各行本身。"),
                );
                self.query.gaps.push(Gap::choice(name, remark, self.language));
                self.query.extras.push(Expr::Field(link));
            }
        }
    }

    /// A group for each combination of answers would pass for a group for each answer.
    fn note_combinations(&mut self) {
        let view = self.view;
        let keys = self.query.key_exprs().into_iter().filter(|_| self.query.is_grouped);
        for field in keys
            .filter_map(|key| Some(&view.fields[key.field()?]))
            .filter(|own| own.is_multiple_choice())
            .collect_vec()
        {
            let name = field.name();
            let remark = self.language.pick(
                format!("Cells of \"{name}\" list several answers, and each combination is one group. To count one answer, name it."),
                format!("“{name}”的单元格列有多个选项，图中每种组合算作一组。如要统计某个选项，请说出它。"),
            );
            self.query.gaps.push(Gap::choice(name, remark, self.language));
        }
    }

    /// Says so where a longer value ends in one that was named. "Southeast Asia" may well be meant by "Asia".
    fn note_near_values(&mut self) {
        let view = self.view;
        let named = self.query.filter.iter().flat_map(Test::leaves).filter_map(|test| {
            if let Test::Among { values, .. } = test { Some(values.clone()) } else { None }
        });
        for values in
            named.filter(|values| Some(values[0].field) != view.subject && !values[0].is_member).collect_vec()
        {
            let kept = values.iter().flat_map(|value| &value.cells).collect_vec();
            let others =
                view.fields[values[0].field].column.values.iter().filter(|other| !kept.contains(other));
            let near = others.cartesian_product(&kept).filter_map(|(other, value)| {
                Some((other, *value, other.strip_suffix(*value)?.strip_suffix(' ')?))
            });
            for (longer, value, before) in
                near.filter(|(_, value, _)| !words::mentions("compass", value)).take(3)
            {
                let remark = self.language.pick(
                    format!("The source also has \"{longer}\", which is not counted as \"{value}\"."),
                    format!("来源中还有“{longer}”，未算作“{value}”。"),
                );
                match words::mentions("compass", before) {
                    true => self.query.gaps.push(Gap::choice(longer.clone(), remark, self.language)),
                    false => self.query.remarks.push(remark),
                }
            }
        }
    }
}

/// The error says why the request has no answer on this table.
pub fn resolve(
    view: &View,
    columns: &Columns,
    ask: Ask,
    language: Language,
    probe: Probe,
) -> Resolved<Query> {
    let query = Query { filter: ask.tests.clone(), ..Query::default() };
    let mut resolver = Resolver { view, columns, language, probe, ask, query };
    resolver.follow_links()?;
    resolver.note_near_values();
    resolver.choose_form()?;
    resolver.choose_measure()?;
    resolver.note_borrowed_amounts();
    resolver.choose_step()?;
    resolver.combine()?;
    resolver.note_combinations();
    resolver.note_compared_parts();
    resolver.order()?;
    resolver.fill_in_facts()?;
    resolver.pick_periods()?;
    resolver.amend_picks()?;
    Ok(resolver.query)
}
