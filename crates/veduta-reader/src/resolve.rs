//! From a parse to a query and a page. Whether rows must be combined is learnt from the rows themselves.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::text::{Language, capitalised, split_bracket};
use veduta_table::period::Grain;
use veduta_table::query::{Answer, quoted};
use veduta_table::{Column, Form, Kind, Table, Value, names};

use crate::grammar::{Condition, Parse, is_measure, only_date};
use crate::words;

const MAX_RANKED: usize = 20;
const MAX_DATED_BARS: usize = 24;

/// Runs a query, to learn something of the rows. None if it is refused.
pub type Probe<'a> = &'a mut dyn FnMut(&str) -> Option<Answer>;

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub sql: String,
    pub title: String,
    /// Each row of the result combines several of the table's.
    pub is_grouped: bool,
    /// Rows repeat, and nothing says whether their sum or their average is meant. It gives the average.
    pub is_guess: bool,
    /// The words that were not understood.
    pub leftover: Vec<String>,
    /// A value that was named, with a longer one that ends in it and is not counted: "Asia" and "Southeast Asia".
    pub near_values: Vec<(String, String)>,
    named_layout: Option<Layout>,
    runs_in_time: bool,
}

impl Plan {
    /// For a result of so many rows.
    pub fn layout(&self, rows: usize) -> Layout {
        match self.named_layout {
            Some(layout) => layout,
            None if self.runs_in_time && rows > MAX_DATED_BARS => Layout::Chart,
            None if self.is_grouped || self.runs_in_time || rows > MAX_RANKED => Layout::Bars,
            None => Layout::Ranking,
        }
    }
}

struct Resolver<'a> {
    table: &'a Table,
    parse: Parse,
    is_guess: bool,
    /// The request is for the table's own rows, though they have no names: "the top 3 orders".
    lists_rows: bool,
}

fn differs_in_most_rows(table: &Table, column: usize) -> bool {
    table.columns[column].values.len() * 4 >= table.rows.min(Column::MAX_LISTED) * 3
}

/// Whether values of a column are named, to be kept or to be left out.
fn names_values_of(conditions: &[Condition], at: usize) -> bool {
    conditions.iter().any(|condition| matches!(condition, Condition::Among { column, .. } if *column == at))
}

impl Resolver<'_> {
    fn name(&self, column: usize) -> String {
        quoted(&self.table.columns[column].name, '"')
    }

    fn key(&self, &(column, step): &(usize, Option<Grain>)) -> String {
        let name = self.name(column);
        match step {
            None => name,
            Some(Grain::Year) => format!("year({name})"),
            Some(Grain::Quarter) => format!("date_trunc('quarter', {name})"),
            Some(Grain::Month) => format!("date_trunc('month', {name})"),
            Some(_) => format!("date_trunc('day', {name})"),
        }
    }

    fn condition(&self, condition: &Condition) -> String {
        match condition {
            Condition::Among { column, values, is_negated } => {
                let (name, listed) =
                    (self.name(*column), values.iter().map(|value| quoted(value, '\'')).join(", "));
                match (values.len(), is_negated) {
                    (1, false) => format!("{name} = {listed}"),
                    (1, true) => format!("{name} <> {listed}"),
                    _ => format!("{name} {}IN ({listed})", if *is_negated { "NOT " } else { "" }),
                }
            }
            Condition::Compared { column, sign, value } => format!("{} {sign} {value}", self.name(*column)),
        }
    }

    /// Beside an aggregate, a bound that names the measure is a bound on each group's.
    fn bounds_measure(&self, condition: &Condition) -> bool {
        self.parse.is_only_bounded
            && matches!(condition, Condition::Compared { column, .. } if Some(*column) == self.parse.measure)
    }

    fn source(&self, with_bounds: bool) -> String {
        let conditions =
            self.parse.conditions.iter().filter(|condition| with_bounds || !self.bounds_measure(condition));
        let filter = conditions.map(|condition| self.condition(condition)).join(" AND ");
        format!(
            "FROM {}{}{filter}",
            quoted(&self.table.name, '"'),
            if filter.is_empty() { "" } else { " WHERE " }
        )
    }

    fn repeats(&self, keys: &[(usize, Option<Grain>)], probe: Probe) -> Option<bool> {
        let is_key =
            |(column, step): &(usize, Option<Grain>)| step.is_none() && self.table.columns[*column].is_key;
        if keys.iter().any(is_key) {
            return Some(false);
        }
        let keys = keys.iter().map(|key| self.key(key)).join(", ");
        Some(
            !probe(&format!(
                "SELECT {keys} {} GROUP BY {keys} HAVING COUNT(*) > 1 LIMIT 1",
                self.source(false)
            ))?
            .rows
            .is_empty(),
        )
    }

    fn near_values(&self) -> Vec<(String, String)> {
        let named = self.parse.conditions.iter().filter_map(|condition| match condition {
            Condition::Among { column, values, .. } => Some((&self.table.columns[*column], values)),
            Condition::Compared { .. } => None,
        });
        let pairs = named.flat_map(|(column, values)| {
            values.iter().cartesian_product(column.values.iter().filter(|other| !values.contains(other)))
        });
        pairs
            .filter(|(value, other)| other.ends_with(&format!(" {value}")))
            .take(3)
            .map(|(value, other)| (value.clone(), other.clone()))
            .collect()
    }

    fn is_pinned(&self, column: usize) -> bool {
        self.parse.conditions.iter().any(|condition| match condition {
            Condition::Among { column: own, values, is_negated } => {
                *own == column && values.len() == 1 && !is_negated
            }
            Condition::Compared { column: own, sign, .. } => *own == column && *sign == "=",
        })
    }

    /// Fills in the groups and the measure that a request leaves to the table.
    fn complete(&mut self) -> Option<()> {
        let (table, parse) = (self.table, &mut self.parse);
        let is_date = |column: usize| table.columns[column].ty.kind.is_date();
        // In "the number of staff with a salary over 100", salary only picks the rows.
        parse.measure.take_if(|_| parse.counts && parse.is_only_bounded);
        if parse.measure.is_some_and(|at| words::is_place(&table.columns[at].name)) && !parse.has_direction {
            parse.is_low = !parse.is_low;
        }
        // "Orders by month", where an order is only its number.
        if let [(first, None), _, ..] = parse.groups[..]
            && parse.measure.is_none()
            && !parse.counts
            && names::is_identifier(&table.columns[first].name)
        {
            (parse.counts, parse.counted) = (true, Some(parse.groups.remove(0).0));
        }
        // "Students" are known by their names, though only "Student ID" has the word.
        for (column, _) in
            parse.groups.iter_mut().filter(|(column, _)| names::is_identifier(&table.columns[*column].name))
        {
            *column = table.naming_column().filter(|at| table.columns[*at].is_key).unwrap_or(*column);
        }
        if parse.wants_line && !parse.groups.iter().any(|(column, _)| is_date(*column)) {
            parse.groups.push((only_date(table)?, None));
        }
        let several = parse.conditions.iter().filter_map(|condition| match condition {
            Condition::Among { column, values, is_negated: false } if values.len() > 1 => Some(*column),
            _ => None,
        });
        let lacks_subjects = parse.groups.iter().all(|(column, _)| is_date(*column));
        let names_rows = |at: &usize| table.form != Form::AsWritten || differs_in_most_rows(table, *at);
        let own_label =
            table.columns.iter().position(|column| names::is_identifier(&column.name)).or(only_date(table));
        let named = table.naming_column().filter(names_rows);
        let of_rows = named.or(own_label).filter(|_| {
            parse.groups.is_empty() && parse.names_table && parse.aggregate.is_none() && !parse.counts
        });
        self.lists_rows = of_rows.is_some() && named.is_none() && !parse.wants_line;
        let subjects = several
            .exactly_one()
            .ok()
            .filter(|_| lacks_subjects && (parse.ranks || parse.wants_line || parse.wants_bars))
            .or(of_rows);
        parse.groups.extend(subjects.map(|column| (column, None)));
        parse.groups.sort_by_key(|(column, _)| !is_date(*column));
        // Where all figures stand in one column, a value of another names the measure.
        let is_named = |unit: usize| names_values_of(&parse.conditions, unit);
        let in_common = table
            .columns
            .iter()
            .positions(|column| is_measure(column) && column.unit_column.is_some_and(is_named))
            .exactly_one()
            .ok();
        parse.measure = parse.measure.or(in_common.filter(|_| !parse.counts));
        if parse.measure.is_none() && !parse.counts {
            let only = table.columns.iter().positions(is_measure).exactly_one().ok();
            parse.measure = Some(only.filter(|_| {
                parse.leftover.is_empty()
                    && (parse.wants_line
                        || parse.aggregate.is_some()
                        || table.form == Form::Long && parse.ranks && !parse.conditions.is_empty())
            })?);
        }
        // Where a table gives "Both sexes" beside each sex, that is the figure for a request that names none.
        let is_free = |at: usize| {
            parse.groups.iter().all(|(own, _)| *own != at) && !names_values_of(&parse.conditions, at)
        };
        let whole = |(column, own): (usize, &Column)| match &own.totals[..] {
            [all] if is_free(column) && !own.is_key && table.naming_column() != Some(column) => {
                Some(Condition::Among { column, values: vec![all.clone()], is_negated: false })
            }
            _ => None,
        };
        let wholes = table
            .columns
            .iter()
            .enumerate()
            .filter(|_| parse.aggregate.is_none() && !parse.counts)
            .filter_map(whole)
            .collect_vec();
        parse.conditions.extend(wholes);
        // "The number of visitors" is their sum, where visitors are a column.
        if parse.counts && parse.measure.is_some() {
            parse.counted.is_none().then_some(())?;
            (parse.counts, parse.aggregate) = (false, parse.aggregate.or(Some("SUM")));
        }
        (parse.groups.len() <= 2 && (!parse.counts || parse.aggregate.is_none_or(|name| name == "SUM")))
            .then_some(())
    }

    /// The column that tells apart the few rows that share a name, as two towns may.
    fn namesakes(&self) -> Option<usize> {
        let [(column, None)] = self.parse.groups[..] else { return None };
        let are_few = differs_in_most_rows(self.table, column) && self.table.naming_column() == Some(column);
        let other = self
            .table
            .columns
            .iter()
            .enumerate()
            .position(|(at, other)| at != column && matches!(other.ty.kind, Kind::Text | Kind::YEAR));
        other.filter(|_| are_few && self.parse.aggregate.is_none())
    }

    /// Where each group has one value for each period, picks the latest. Nobody means their mean unless they say so.
    fn pin_latest(&mut self, probe: Probe) -> Option<()> {
        let (table, parse) = (self.table, &self.parse);
        let date = only_date(table)
            .filter(|at| !self.is_pinned(*at) && parse.groups.iter().all(|(own, _)| own != at))?;
        let is_bounded = parse
            .conditions
            .iter()
            .any(|condition| matches!(condition, Condition::Compared { column, .. } if *column == date));
        let is_period =
            matches!(table.columns[date].ty.kind, Kind::Date(Grain::Year | Grain::Quarter | Grain::Month));
        (is_period && !is_bounded && !self.repeats(&[&parse.groups[..], &[(date, None)]].concat(), probe)?)
            .then_some(())?;
        let sql = format!(
            "SELECT MAX({}) FILTER (WHERE {} IS NOT NULL) {}",
            self.name(date),
            self.name(parse.measure?),
            self.source(false)
        );
        let value = match probe(&sql)?.rows.pop()?.pop()? {
            Value::Text(period) => quoted(&period, '\''),
            year => year.number()?.to_string(),
        };
        self.parse.conditions.push(Condition::Compared { column: date, sign: "=", value });
        Some(())
    }

    /// How rows are combined, if they are. None where the request is no query.
    fn aggregate(&mut self, probe: Probe) -> Option<Option<&'static str>> {
        let (table, parse) = (self.table, &self.parse);
        let Some(measure) = parse.measure.map(|at| &table.columns[at]) else { return Some(Some("COUNT")) };
        let names_a_row = parse.conditions.iter().any(
            |condition| matches!(condition, Condition::Among { column, .. } if table.columns[*column].is_key),
        );
        if parse.groups.is_empty() {
            return parse
                .aggregate
                .filter(|_| !names_a_row && parse.leftover.is_empty() && table.form == Form::AsWritten)
                .map(Some);
        }
        let must_repeat = parse.conditions.is_empty()
            && matches!(parse.groups[..], [(column, None)] if (1..table.rows.min(Column::MAX_LISTED)).contains(&table.columns[column].values.len()));
        if self.lists_rows
            || !must_repeat && !self.repeats(&parse.groups, probe)?
            || self.namesakes().is_some()
        {
            return Some(None);
        }
        let usual = if measure.ty.unit == "%" {
            Some("AVG")
        } else {
            words::convention(&names::in_words(&measure.name))
        };
        if let Some(name) =
            parse.aggregate.or(usual.filter(|name| *name == "SUM" && table.form != Form::Long))
        {
            return Some(Some(name));
        }
        if self.pin_latest(probe).is_some() {
            return Some(None);
        }
        // A guess is worth showing only for a request that is plainly about groups.
        let parse = &self.parse;
        let is_plain =
            parse.leftover.is_empty() && !parse.names_table && (!parse.has_subject || parse.limit.is_some());
        self.is_guess = usual.is_none();
        usual.or(is_plain.then_some("AVG")).map(Some)
    }

    /// From the columns' own names, for a request whose words cannot be the title.
    fn plain_title(&self, aggregate: Option<&str>, language: Language) -> String {
        let name = |column: usize| names::in_words(split_bracket(&self.table.columns[column].name).0);
        let measure = self.parse.measure.map_or(language.pick("Count", "数量").to_owned(), name);
        let measure = match aggregate {
            Some("AVG") => format!("{}{measure}", language.pick("Average ", "平均")),
            _ => measure,
        };
        let groups =
            self.parse.groups.iter().map(|(column, _)| name(*column)).join(language.pick(" and ", "和"));
        if groups.is_empty() {
            measure
        } else {
            language.pick(format!("{measure} by {groups}"), format!("各{groups}的{measure}"))
        }
    }
}

pub fn plan(request: &str, table: &Table, parse: Parse, probe: Probe) -> Option<Plan> {
    let mut resolver = Resolver { table, parse, is_guess: false, lists_rows: false };
    resolver.complete()?;
    let aggregate = resolver.aggregate(probe)?;
    let parse = &resolver.parse;
    let counted = parse.counted.map(|at| format!("DISTINCT {}", resolver.name(at)));
    let measure = parse.measure.map(|at| resolver.name(at)).or(counted).unwrap_or("*".to_owned());
    let value = aggregate.map_or(measure.clone(), |name| format!("{name}({measure})"));
    let mut keys = parse.groups.iter().map(|key| resolver.key(key)).collect_vec();
    // "The top two products in each region". Dates are first already.
    let is_within = keys.len() == 2 && parse.limit.is_some() && aggregate.is_some();
    if is_within && !table.columns[parse.groups[0].0].ty.kind.is_date() {
        keys.reverse();
    }
    let is_ranked = parse.ranks || parse.limit.is_some();
    let runs_in_time =
        parse.groups.first().is_some_and(|(column, _)| table.columns[*column].ty.kind != Kind::Text)
            && !is_ranked;
    // The best time may be the least, and the words left over may name a wide table's other columns.
    let is_timed = parse.measure.is_some_and(|at| table.columns[at].ty.kind == Kind::Duration)
        && !parse.has_direction
        && aggregate.is_none();
    if is_ranked && (parse.wants_line || keys.len() != 1 && !is_within || is_timed)
        || table.form == Form::Long && !parse.leftover.is_empty()
        || parse.wants_one && aggregate.is_none()
    {
        return None;
    }
    let apart = resolver
        .namesakes()
        .filter(|_| aggregate.is_none() && !table.columns[parse.groups[0].0].is_key && !parse.wants_bars);
    let apart = apart
        .filter(|_| parse.limit.map_or(table.rows, |limit| limit as usize) <= MAX_RANKED)
        .map(|column| resolver.name(column));
    let mut sql = format!(
        "SELECT {} {}",
        keys.iter().chain([&value]).chain(&apart).join(", "),
        resolver.source(aggregate.is_none())
    );
    if aggregate.is_some() && !keys.is_empty() {
        sql += &format!(" GROUP BY {}", keys.join(", "));
    }
    let bound = |condition: &Condition| resolver.condition(condition).replacen(&measure, &value, 1);
    let bounds = parse
        .conditions
        .iter()
        .filter(|condition| aggregate.is_some() && resolver.bounds_measure(condition))
        .map(bound)
        .join(" AND ");
    if !bounds.is_empty() {
        sql += &format!(" HAVING {}", Some(bounds).filter(|_| !keys.is_empty())?);
    }
    let direction = if parse.is_low { "" } else { " DESC" };
    // Dates are put in order as they are drawn.
    if keys.len() == 1 && !runs_in_time {
        sql += &format!(" ORDER BY {value}{direction}");
    }
    sql.extend(parse.limit.map(|limit| match is_within {
        true => {
            format!(" QUALIFY rank() OVER (PARTITION BY {} ORDER BY {value}{direction}) <= {limit}", keys[0])
        }
        false => format!(" LIMIT {limit}"),
    }));
    let topic = &request[parse.topic.clone()];
    let is_title = parse.leftover.is_empty() && !topic.contains('\n') && topic.chars().count() <= 90;
    Some(Plan {
        title: capitalised(&if is_title {
            topic.to_owned()
        } else {
            resolver.plain_title(aggregate, Language::of(request))
        }),
        sql,
        is_grouped: aggregate.is_some(),
        is_guess: resolver.is_guess,
        leftover: parse.leftover.clone(),
        near_values: resolver.near_values(),
        named_layout: parse
            .wants_line
            .then_some(Layout::Chart)
            .or((parse.wants_bars && aggregate.is_some()).then_some(Layout::Bars)),
        runs_in_time,
    })
}
