//! Each form of chart, as a plan over some of a table's columns and the words for it.

use veduta_core::action::Layout;
use veduta_table::period::Grain;
use veduta_table::query::selection::{Selection, Sorting, Step, Summary, Term};
use veduta_table::{Column, Kind, names};

use super::columns::{Columns, groups_of, is_measure, is_time, most_groups};
use crate::tasks::words::Words;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    By,
    ByTwo,
    Shares,
    Top,
    Figure,
    Trend,
    Trends,
    Points,
    PointsBy,
    Spread,
}

/// Each with its weight.
const FORMS: [(Form, usize); 10] = [
    (Form::By, 22),
    (Form::ByTwo, 16),
    (Form::Shares, 3),
    (Form::Top, 7),
    (Form::Figure, 2),
    (Form::Trend, 10),
    (Form::Trends, 9),
    (Form::Points, 9),
    (Form::PointsBy, 15),
    (Form::Spread, 7),
];

impl Form {
    pub fn pick(seed: u64) -> Self {
        let all = FORMS.iter().flat_map(|(form, weight)| std::iter::repeat_n(*form, *weight));
        fastrand::Rng::with_seed(seed).choice(all.collect::<Vec<_>>()).unwrap_or(Self::By)
    }

    /// The rules that say what it shows begin so.
    pub fn rule(self) -> &'static str {
        match self {
            Self::By => "by",
            Self::ByTwo => "by_two",
            Self::Shares => "shares",
            Self::Top => "top",
            Self::Figure => "figure",
            Self::Trend => "trend",
            Self::Trends => "trends",
            Self::Points => "points",
            Self::PointsBy => "points_by",
            Self::Spread => "spread",
        }
    }
}

pub struct Plan {
    pub selection: Selection,
    /// What the request leaves open: other aggregates, and other steps of its dates.
    pub aggregates: Vec<Summary>,
    pub steps: Vec<Option<Step>>,
    /// Those that suit it, the usual one first.
    pub layouts: Vec<Layout>,
    /// The rule that names its kind of chart.
    pub chart: &'static str,
    /// Its words must name that kind.
    pub is_named: bool,
    pub is_stacked: bool,
    pub facet: Option<String>,
    pub is_ordered: bool,
}

pub struct Planner<'a, 'b> {
    pub columns: &'b mut Columns<'a>,
    pub words: &'b mut Words,
    pub plan: Plan,
}

impl<'a, 'b> Planner<'a, 'b> {
    pub fn new(columns: &'b mut Columns<'a>, words: &'b mut Words) -> Self {
        let selection = Selection { table: columns.table.name.clone(), ..Selection::default() };
        let (aggregates, steps, layouts) = Default::default();
        let (is_named, is_stacked, facet, is_ordered) = Default::default();
        let plan = Plan {
            selection,
            aggregates,
            steps,
            layouts,
            chart: "chart.bars",
            is_named,
            is_stacked,
            facet,
            is_ordered,
        };
        Self { columns, words, plan }
    }

    /// Sets a column's words in one slot, and their plural in another.
    fn name(&mut self, column: &Column, [one, many]: [&'static str; 2]) -> Option<Term> {
        let said = self.columns.said(column, self.words)?;
        let plural = self.words.plural(&said);
        self.words.set(one, said).set(many, plural);
        Some(Term::of(&column.name))
    }

    fn group(&mut self, most: usize, slots: [&'static str; 2]) -> Option<&'a Column> {
        let column = self.columns.group(most)?;
        let term = self.name(column, slots)?;
        self.plan.selection.groups.push(term);
        Some(column)
    }

    fn measure(&mut self, slots: [&'static str; 2]) -> Option<&'a Column> {
        let column = self.columns.take(is_measure)?;
        let term = self.name(column, slots)?;
        self.plan.selection.measures.push(term);
        Some(column)
    }

    /// Sets the slot `amount`. `adds_up` keeps to what can be stacked or shared out.
    fn amount(&mut self, adds_up: bool) -> Option<()> {
        if self.words.chance(if adds_up { 40 } else { 24 }) {
            self.plan.selection.measures.push(Term { aggregate: Some(Summary::Count), ..Term::default() });
            self.words.keep("amount", "amount.count");
            return Some(());
        }
        let column = self.measure(["m", "ms"])?;
        let usual = if veduta_reader::is_averaged(&column.name, &column.ty.unit) {
            Summary::Mean
        } else {
            Summary::Sum
        };
        // Few would add up ages or rates, though a request for it must still be obeyed.
        let may_add = usual == Summary::Sum || !adds_up && self.words.chance(15);
        (may_add || !adds_up).then_some(())?;
        let (aggregate, rule) = match self.words.random.u8(..100) {
            0..22 => {
                let other = if usual == Summary::Sum { Summary::Mean } else { Summary::Median };
                self.plan.aggregates = Vec::from_iter((!adds_up).then_some(other));
                (if adds_up { Summary::Sum } else { usual }, "amount.bare")
            }
            roll if adds_up || roll < 48 && may_add => (Summary::Sum, "amount.sum"),
            22..88 => (Summary::Mean, "amount.mean"),
            88..92 => (Summary::Median, "amount.median"),
            92..97 => (Summary::Maximum, "amount.maximum"),
            _ => (Summary::Minimum, "amount.minimum"),
        };
        // "Median rent" cannot ask for the median of a column that is called so.
        let is_in_name = veduta_reader::summaries_in(&names::in_words(&column.name))
            .iter()
            .any(|(own, _)| *own == aggregate);
        (rule == "amount.bare" || !is_in_name).then_some(())?;
        self.plan.selection.measures[0].aggregate = Some(aggregate);
        self.words.keep("amount", rule);
        Some(())
    }

    /// Sets the slot `over`.
    fn time(&mut self) -> Option<()> {
        let column = self.columns.take(is_time)?;
        let term = self.name(column, ["t", "ts"])?;
        let is_only = self.columns.table.columns.iter().filter(|own| is_time(own)).count() == 1;
        let (step, rule) = match column.ty.kind {
            Kind::Date(Grain::Month | Grain::Day | Grain::Time) => {
                is_only.then_some(())?;
                let steps = [
                    (Step::Month, "over.months"),
                    (Step::Quarter, "over.quarters"),
                    (Step::Year, "over.years"),
                ];
                let (step, rule) = self.words.random.choice(steps)?;
                if step == Step::Month && self.words.chance(50) {
                    self.plan.steps = vec![None, Some(Step::Quarter), Some(Step::Year)];
                }
                (Some(step), if self.plan.steps.is_empty() { rule } else { "over.time" })
            }
            Kind::YEAR | Kind::Number if is_only => {
                (None, self.words.random.choice(["over.time", "over.years", "over.column", "over.column"])?)
            }
            _ => (None, "over.column"),
        };
        self.words.keep("over", rule);
        self.plan.selection.groups.push(Term { step, ..term });
        self.plan.selection.order = Some(Sorting { by: 0, descending: false });
        Some(())
    }

    /// Sets the slot `most`.
    fn sort(&mut self) {
        let descending = self.words.chance(72);
        (self.plan.selection.order, self.plan.is_ordered) = (Some(Sorting { by: 1, descending }), true);
        let rules = if descending {
            ["most.high", "sorted.down", "end.top"]
        } else {
            ["most.low", "sorted.up", "end.bottom"]
        };
        self.words.keep("most", rules[0]).keep("sorted", rules[1]).keep("end", rules[2]);
    }

    fn top(&mut self) -> Option<()> {
        let count = self.words.random.choice([3, 3, 4, 5, 5, 5, 8, 10, 10])?;
        let naming = self.columns.table.naming_column().map(|at| &self.columns.table.columns[at].name);
        let rows = self.columns.table.rows;
        // Where few rows share a name, they are namesakes and no group.
        let has_names = |own: &Column| {
            own.values.iter().all(|value| value.starts_with(char::is_alphabetic))
                && if own.is_key { Some(&own.name) == naming } else { groups_of(own) <= most_groups(rows) }
        };
        let column =
            self.columns.take(|own| own.ty.kind == Kind::Text && groups_of(own) > count && has_names(own))?;
        let term = self.name(column, ["g", "gs"])?;
        if names::is_name(&column.name) {
            let things = self.words.label(&self.columns.table.name)?;
            self.words.set("g", &things).set("gs", things);
        }
        self.plan.selection.groups.push(term);
        if column.is_key {
            self.measure(["amount", "ms"])?;
        } else {
            self.amount(false)?;
        }
        let said = self.words.number(count);
        self.plan.selection.limit = Some(count as u32);
        self.words.set("n", said);
        self.sort();
        self.words.set("sorted", "");
        Some(())
    }

    /// The last group is told apart by colour, or gets a panel for each value.
    fn split(&mut self, facet_chance: u8) -> Option<()> {
        let column = self.group(6, ["h", "hs"])?;
        self.plan.facet = self.words.chance(facet_chance).then(|| column.name.clone());
        let rules =
            if self.plan.facet.is_some() { ["split.panels"; 2] } else { ["split.colour", "both.colour"] };
        self.words.keep("split", rules[0]).keep("both", rules[1]);
        Some(())
    }

    pub fn plan(mut self, form: Form) -> Option<Plan> {
        use Layout::{Area, Bars, Chart, Heatmap, Histogram, Number, Pie, Ranking, Scatter, Table};
        let (chart, layouts) = match form {
            Form::By => {
                let column = self.group(20, ["g", "gs"])?;
                self.amount(false)?;
                if column.ty.kind == Kind::Text && self.words.chance(16) {
                    self.sort();
                }
                let adds_up =
                    matches!(self.plan.selection.measures[0].aggregate, Some(Summary::Sum | Summary::Count));
                ("chart.bars", [Bars, Ranking, Table].into_iter().chain(adds_up.then_some(Pie)).collect())
            }
            Form::ByTwo => {
                self.group(10, ["g", "gs"])?;
                let way = self.words.random.u8(..20);
                self.split(if way < 3 { 100 } else { 0 })?;
                (self.plan.is_stacked, self.plan.is_named) = ((3..7).contains(&way), (3..8).contains(&way));
                self.amount(self.plan.is_stacked)?;
                match way {
                    3..7 => ("chart.stacked", vec![Bars]),
                    7 => ("chart.heatmap", vec![Heatmap]),
                    _ => ("chart.grouped", vec![Bars, Heatmap, Table]),
                }
            }
            Form::Shares => {
                self.group(6, ["g", "gs"])?;
                self.amount(true)?;
                self.plan.is_named = true;
                ("chart.pie", vec![Pie])
            }
            Form::Top => self.top().map(|()| ("chart.bars", vec![Bars, Ranking, Table]))?,
            Form::Figure => self.amount(false).map(|()| ("chart.number", vec![Number, Table]))?,
            Form::Trend | Form::Trends => {
                self.time()?;
                if form == Form::Trends {
                    self.split(10)?;
                }
                self.amount(false)?;
                self.plan.is_named = self.words.chance(8);
                if self.plan.is_named {
                    ("chart.bars", vec![Bars])
                } else {
                    ("chart.line", vec![Chart, Area, Bars])
                }
            }
            Form::Points | Form::PointsBy => {
                self.measure(["m", "ms"]).and_then(|_| self.measure(["y", "ys"]))?;
                if form == Form::PointsBy {
                    self.split(35)?;
                }
                ("chart.scatter", vec![Scatter])
            }
            Form::Spread => self.measure(["m", "ms"]).map(|_| ("chart.histogram", vec![Histogram]))?,
        };
        Some(Plan { chart, layouts, ..self.plan })
    }
}
