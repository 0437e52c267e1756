//! What a query that ran has or lacks against the request's words, and the queries that would mend it.

use itertools::Itertools;
use veduta_core::action::{Call, Condition, Layout, Link, Query};
use veduta_reader::{Mention, Mentions};
use veduta_table::period::Grain;
use veduta_table::query::selection::Test;
use veduta_table::query::{Answer, mend, quoted};
use veduta_table::{Column, Kind, Table, names};

use super::asked::unasked;
use crate::Run;
use crate::holdings::{link_columns, shown};
use crate::surface::written;
use crate::tools::query::columns::{COUNT, NO_SUMMARY, is_nearly_unique};
use crate::tools::{compose, query};

/// A column of no more different numbers, such as years or sizes, sorts rows into groups.
const FEW_LEVELS: usize = 15;
const MANY_DAYS: usize = 62;

/// One thing that is likely wrong with a query that ran.
pub struct Doubt {
    why: String,
    /// The queries that would mend it, the likeliest first.
    mended: Vec<Query>,
    may_stand: bool,
}

impl Doubt {
    fn new(why: impl Into<String>, mended: impl IntoIterator<Item = Query>) -> Self {
        Self { why: why.into(), mended: mended.into_iter().collect(), may_stand: true }
    }

    /// What to say, and the calls to choose from.
    pub fn told(self, query: &Query) -> (String, Vec<Call>) {
        let mended = self.mended.into_iter().map(Call::from).collect_vec();
        let again = mended.first().map(|call| format!(" Query again: {}", written(call))).unwrap_or_default();
        let own = (self.may_stand && !mended.is_empty()).then(|| query.clone().into());
        (format!("{}{again}", self.why), mended.into_iter().chain(own).collect())
    }
}

struct Ran<'a> {
    query: &'a Query,
    answer: &'a Answer,
    mentions: &'a Mentions,
    /// The one that fits the request best.
    table: Option<&'a Table>,
}

impl Ran<'_> {
    fn distinct(&self, columns: &[usize]) -> usize {
        self.answer
            .rows
            .iter()
            .map(|row| columns.iter().map(|at| row[*at].to_string()).collect_vec())
            .unique()
            .count()
    }

    fn with_summary(&self, summary: String) -> Query {
        Query { summary: Some(summary), ..self.query.clone() }
    }

    /// Rows of a table are mentioned by the name of the column that names them: "for each model".
    fn names_rows(&self, column: &str) -> bool {
        let many = |table: &Table| {
            let naming = table.naming_column().map(|at| &table.columns[at]);
            naming.is_some_and(|own| own.name == column && is_nearly_unique(own, table))
        };
        self.table.is_some_and(many)
    }

    /// Only where the rows are those of the request's own table, and not a step towards them.
    fn is_of_request(&self) -> bool {
        self.table.is_some_and(|table| {
            let has = |name: &String| table.columns.iter().any(|column| column.name == *name);
            self.answer.columns.iter().flat_map(|column| &column.reads).all(has)
        })
    }

    fn left_out(&self) -> Option<Doubt> {
        let used = self
            .answer
            .columns
            .iter()
            .flat_map(|column| &column.reads)
            .chain(&self.answer.picked_by)
            .collect_vec();
        let is_followed = |column: &String| self.answer.conditions.iter().any(|own| own.contains(column));
        let is_unused = |own: &&Mention| match own.values.is_empty() {
            true => {
                !used.contains(&&own.column) && !self.names_rows(&own.column) && !is_followed(&own.column)
            }
            false => self.answer.conditions.is_none(),
        };
        let is_own =
            |own: &&Mention| self.is_of_request() && self.table.is_some_and(|table| table.name == own.table);
        let Mention { words, column, values, stepped, .. } =
            self.mentions.named.iter().filter(is_own).find(is_unused)?;
        let by_columns = Some(self.query).filter(|query| query.sql.is_none());
        if values.is_empty() {
            let with = |query: &Query| Query {
                columns: [&query.columns[..], std::slice::from_ref(stepped.as_ref().unwrap_or(column))]
                    .concat(),
                ..query.clone()
            };
            return Some(Doubt::new(
                format!("The request says \"{words}\", and this leaves out {column}."),
                by_columns.map(with),
            ));
        }
        let values = self
            .mentions
            .named
            .iter()
            .filter(|own| own.column == *column)
            .flat_map(|own| own.values.clone())
            .unique()
            .collect_vec();
        let with = |(query, test): (&Query, Test)| Query {
            conditions: vec![Condition { column: column.clone(), test, values: values.clone() }],
            ..query.clone()
        };
        let mended = by_columns.into_iter().cartesian_product([Test::Is, Test::IsNot]).map(with);
        Some(Doubt::new(
            format!("The request says \"{words}\", and this has no condition on {column}."),
            mended,
        ))
    }

    fn unnamed(&self) -> Option<Doubt> {
        let is_named =
            |name: &str| self.mentions.named.iter().any(|own| names::key(&own.column) == names::key(name));
        let is_spare = |own: &&veduta_table::query::Heading| {
            own.source.as_ref().is_some_and(|name| !is_named(name) && !self.names_rows(name))
                && !own.ty.kind.is_date()
        };
        let is_judged = !self.mentions.has_unknown
            && self.is_of_request()
            && self.query.columns.iter().any(|own| is_named(own) && !self.names_rows(own));
        let spare = self.answer.columns.iter().filter(|_| is_judged).find(is_spare)?.source.as_ref()?;
        let mut without = self.query.clone();
        without.columns.retain(|own| names::key(own) != names::key(spare));
        Some(Doubt::new(format!("The request does not name {spare}."), [without]))
    }

    /// Rows that repeat their names, with nothing to tell them apart but one measure or none.
    fn unsummed(&self) -> Option<Doubt> {
        let (answer, layout) = (self.answer, self.mentions.layout);
        let is_key =
            |at: &usize| !answer.columns[*at].ty.kind.is_measure() || self.distinct(&[*at]) <= FEW_LEVELS;
        let (keys, measures): (Vec<_>, Vec<_>) = (0..answer.columns.len()).partition(is_key);
        let is_raw = self.query.sql.is_none() && answer.columns.iter().all(|column| !column.is_summary);
        let draws_rows = matches!(layout, Some(Layout::Scatter | Layout::Table))
            || layout == Some(Layout::Histogram) && !measures.is_empty();
        if !is_raw
            || draws_rows
            || keys.is_empty()
            || answer.rows.is_empty()
            || self.distinct(&keys) * 2 > answer.rows.len()
        {
            return None;
        }
        let doubt = match measures[..] {
            [] => Doubt::new("These rows repeat, so count them.", [self.with_summary(COUNT.into())]),
            [at] => {
                let measure = answer.columns[at].source.as_ref()?;
                let is_mean = self.mentions.conventions.contains(&(measure.clone(), false));
                let mended = if is_mean { ["AVG", "SUM"] } else { ["SUM", "AVG"] }
                    .map(|function| self.with_summary(format!("{function}({measure})")));
                Doubt::new(
                    "Each group has many rows, so take their SUM, or their AVG if they do not add up.",
                    mended,
                )
            }
            _ => return None,
        };
        Some(Doubt { may_stand: layout.is_none_or(|layout| compose::can_draw(answer, layout)), ..doubt })
    }

    /// A count for each value of a measure, where bins would show its spread, or its sum was meant.
    fn unbinned(&self) -> Option<Doubt> {
        let columns = &self.answer.columns;
        let is_spread = |at: &usize| {
            columns[*at].is_group
                && columns[*at].ty.kind.is_measure()
                && self.distinct(&[*at]) > 2 * FEW_LEVELS
        };
        let name = &columns
            [(0..columns.len()).filter(|_| self.query.summary.as_deref() == Some(COUNT)).find(is_spread)?]
        .name;
        let mut without = self.query.clone();
        without.columns.retain(|own| own != name);
        Some(match columns.len() {
            2 => Doubt::new(
                format!("{name} has many values, and a histogram counts them itself."),
                [self.with_summary(NO_SUMMARY.into())],
            ),
            _ => Doubt::new(
                format!("{name} is a measure, and no group. Add it up, or leave it out to count rows."),
                [self.with_summary(format!("SUM({name})")), without],
            ),
        })
    }

    /// One figure, where the request compares.
    fn ungrouped(&self) -> Option<Doubt> {
        let is_one = self.query.sql.is_none() && self.answer.columns.iter().all(|column| column.is_summary);
        let table =
            self.table.filter(|_| is_one && (self.mentions.compares || self.query.limit.is_some()))?;
        let by = |column: &Column| Query { columns: vec![column.name.clone()], ..self.query.clone() };
        let is_group = |column: &&Column| {
            column.ty.kind == Kind::Text
                && self.query.conditions.iter().all(|own| own.column != column.name || own.values.len() > 1)
        };
        let groups = shown(table, "", self.mentions).into_iter().filter(is_group).collect_vec();
        let why = format!(
            "This is one figure. To compare, add the column that the request means: {}.",
            groups.iter().map(|own| &own.name).join(" or ")
        );
        (!groups.is_empty()).then(|| Doubt {
            may_stand: self.query.limit.is_none(),
            ..Doubt::new(why, groups.into_iter().map(by))
        })
    }

    /// A mean of what adds up, or a sum of what does not, where the request asks for neither.
    fn against_convention(&self) -> Option<Doubt> {
        let summary = self.query.summary.as_deref()?;
        self.mentions.conventions.iter().find_map(|(column, adds)| {
            let [usual, other] = if *adds { ["SUM", "AVG"] } else { ["AVG", "SUM"] }
                .map(|function| format!("{function}({column})"));
            let why = format!("The request does not ask for {other}, and {usual} is usual.");
            (summary == other).then(|| Doubt::new(why, [self.with_summary(usual)]))
        })
    }

    /// Days, where the request names a longer step or a chart could not tell them apart.
    fn unstepped(&self) -> Option<Doubt> {
        for own in self.mentions.named.iter().filter(|_| !self.mentions.picks_time) {
            if let Some((at, stepped)) =
                self.query.columns.iter().position(|name| *name == own.column).zip(own.stepped.clone())
            {
                let mut query = self.query.clone();
                query.columns[at] = stepped;
                return Some(Doubt::new(
                    format!("The request says \"{}\", and this has each date.", own.words),
                    [query],
                ));
            }
        }
        let columns = &self.answer.columns;
        let is_daily = |at: &usize| {
            matches!(columns[*at].ty.kind, Kind::Date(grain) if grain > Grain::Month)
                && self.distinct(&[*at]) > MANY_DAYS
        };
        let name = &columns[(0..columns.len()).find(is_daily)?].name;
        let at = self
            .query
            .columns
            .iter()
            .position(|own| own == name)
            .filter(|_| self.mentions.layout != Some(Layout::Scatter))?;
        let by = |step: &str| {
            let mut query = self.query.clone();
            query.columns[at] = format!("{step}({name})");
            query
        };
        Some(Doubt::new(
            format!("{name} has a row for each day. Unless days were asked for, take a longer step."),
            ["month", "year", "quarter", "week", "weekday"].map(by),
        ))
    }
}

/// The request names a page and a column of its links, and the query stays on that page.
async fn unfollowed(run: &Run, ran: &Ran<'_>) -> Option<Doubt> {
    let (query, tables) = (ran.query, &run.local_interpretation().await.ok()?.tables);
    let keys = link_columns(ran.table?, tables, &run.episode.user_words(), ran.mentions);
    let (columns, pages): (Vec<_>, Vec<_>) = ran.mentions.named.iter().partition(|own| own.values.is_empty());
    let by = columns.iter().find(|own| keys.contains(&own.column.as_str()))?.column.clone();
    let from = pages.iter().flat_map(|own| &own.values).unique().exactly_one().ok()?.clone();
    let others = columns.iter().map(|own| own.column.clone()).filter(|own| *own != by).unique().collect_vec();
    // After one hop, the page at hand may be any number of hops on.
    let has_hopped = run.episode.turns.iter().any(|turn| turn.played.call.arguments["linked"].is_object());
    if others.is_empty() || has_hopped || query.sql.is_some() {
        return None;
    }
    let why = format!("These are not the pages that {from} names under {by}.");
    let linked = Query {
        columns: others,
        summary: Some(NO_SUMMARY.into()),
        conditions: Vec::new(),
        linked: Some(Link { from, by }),
        ..query.clone()
    };
    let rows = query::answer_to(run, &query::sql_of(run, linked.clone()).await.ok()??).await.ok()?.rows;
    (!rows.is_empty()).then(|| Doubt::new(why, [linked]))
}

async fn restricted(run: &Run, query: &Query, sql: &str, mentions: &Mentions) -> Option<Doubt> {
    let (restrictions, bare) = unasked(run, sql).await?;
    let (restrictions, mut plain) = (restrictions.join(" or "), query.clone());
    plain.conditions.retain(|own| !restrictions.contains(&quoted(&own.column, '"')));
    plain.limit.take_if(|_| restrictions.contains("LIMIT "));
    let why = match mentions.has_unknown {
        true => format!("The request has no word for {restrictions}. If it means that, keep it."),
        false => format!("The request does not ask for {restrictions}."),
    };
    // Every word is known, and none is a number or picks by rank.
    let may_stand = mentions.has_unknown || !restrictions.starts_with("LIMIT ");
    Some(Doubt { may_stand, ..Doubt::new(why, [if query.sql.is_some() { Query::of(bare) } else { plain }]) })
}

/// A query that was made before has been answered for. A revision's may be its parent's, and a page of blocks has many.
pub async fn doubt(run: &Run, query: &Query, answer: &Answer) -> Option<Doubt> {
    let (episode, mentions) = (&run.episode, run.mentions().await.ok()?);
    let (last, earlier) = episode.turns.split_last()?;
    let was_made = |call: &Call| earlier.iter().any(|turn| turn.played.call == *call);
    if was_made(&last.played.call) || episode.revision.is_some() || run.is_interviewed() {
        return None;
    }
    let sql = query::sql_of(run, query.clone()).await.ok()??;
    let tables = &run.local_interpretation().await.ok()?.tables.list;
    let table =
        tables.iter().find(|table| Some(&table.name) == mentions.table.as_ref()).map(|table| &**table);
    let ran = Ran { query, answer, mentions, table: table.filter(|_| !episode.has_trait("cued_blocks")) };
    let ungrouped = mend::with_groups_shown(&sql)
        .map(|shown| Doubt::new("It groups by a column that it does not select.", [Query::of(shown)]));
    let doubts = [
        unfollowed(run, &ran).await,
        restricted(run, query, &sql, mentions).await,
        ungrouped,
        ran.left_out(),
        ran.ungrouped(),
        ran.unnamed(),
        ran.unstepped(),
        ran.unsummed(),
        ran.unbinned(),
        ran.against_convention(),
    ];
    doubts.into_iter().flatten().find(|doubt| !doubt.mended.iter().any(|own| was_made(&own.clone().into())))
}
