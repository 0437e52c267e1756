//! Running a checked query, and what comes of it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::plan::{ColumnOf, Expr, Op, Plan, Relation};
use super::probes::{Blanks, Prober};
use super::reading::{Words, say};
use super::sql::{SAMPLED_ROWS, Writer};
use super::{Context, Engine, MAX_RESULT_ROWS, check};
use crate::period::{Grain, Period};
use crate::quantity::written;
use crate::text::Language;
use crate::{Column, Field, Kind, Reason, Table, Type, Value};

/// How many source rows are kept in all, from the result's first rows on.
const MAX_SOURCE_ROWS: usize = 5000;
const MAX_CITED_PAGES: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub columns: Vec<Heading>,
    pub rows: Vec<Vec<Value>>,
    /// One for each row.
    pub lineage: Vec<Lineage>,
    pub reading: String,
    /// No title could mislead about it: it uses every row and leaves nothing out, or repeats one row.
    #[serde(default)]
    pub is_plain: bool,
    /// The months that its table covers, where its figures sum over them without saying so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
    /// What picks the source rows, in words.
    pub conditions: Option<String>,
    /// The tables' columns that pick, join, group or order the rows.
    #[serde(default)]
    pub picked_by: Vec<String>,
    /// The query chose the order of its rows.
    pub is_ordered: bool,
    /// Each file read, with its SHA-256.
    pub files: Vec<(String, String)>,
    /// What a page calls each table that was read.
    #[serde(default)]
    pub citations: Vec<String>,
    /// Why it may not be what the files mean.
    pub doubts: Vec<String>,
    /// Subjects that were passed over, each with the column in which it is blank.
    pub blanks: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub name: String,
    /// What it is, in the words of the reading.
    pub meaning: String,
    pub ty: Type,
    /// Rows were grouped by it.
    pub is_group: bool,
    /// It was worked out over several rows.
    pub is_summary: bool,
    /// The table's column that it repeats unchanged.
    pub source: Option<String>,
    /// The tables' columns that it is worked out from.
    #[serde(default)]
    pub reads: Vec<String>,
    /// The width of the bins whose lower edges it holds.
    pub bin: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// How many source rows stand behind a row.
    pub count: usize,
    /// The first of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<SourceRow>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct SourceRow {
    pub file: String,
    /// Its sheet, if it has one, and its row.
    pub place: String,
    /// The columns that the query uses, with the cells as the file writes them.
    pub cells: Vec<(String, String)>,
}

impl Answer {
    /// Each row keeps its lineage, and equal rows their order.
    pub fn sort_rows_by(&mut self, order: impl Fn(&[Value], &[Value]) -> std::cmp::Ordering) {
        let rows = self.rows.drain(..).zip(self.lineage.drain(..));
        (self.rows, self.lineage) = rows.sorted_by(|(a, _), (b, _)| order(a, b)).unzip();
    }

    /// A table with its columns and their values, and no rows to query.
    pub fn outline(&self, name: String) -> Table {
        let column = |(at, heading): (usize, &Heading)| {
            let values =
                self.rows.iter().filter_map(|row| row[at].text()).filter(|_| heading.ty.kind == Kind::Text);
            Column {
                name: heading.name.clone(),
                ty: heading.ty.clone(),
                values: values.unique().take(Column::MAX_LISTED).map(str::to_owned).collect(),
                blanks: self.rows.iter().filter(|row| row[at].is_blank()).count(),
                ..Column::default()
            }
        };
        Table {
            name,
            rows: self.rows.len(),
            columns: self.columns.iter().enumerate().map(column).collect(),
            ..Table::default()
        }
    }

    /// The files to credit: a folder's own pages, where its rows come from a few.
    pub fn cited(&self) -> Vec<String> {
        let traced =
            self.lineage.iter().flat_map(|lineage| &lineage.rows).map(|row| &row.file).unique().collect_vec();
        let is_whole = self.lineage.iter().all(|lineage| lineage.rows.len() >= lineage.count);
        let is_of_pages = traced.iter().all(|page| self.files.iter().all(|(file, _)| file != *page));
        match is_of_pages && is_whole && (1..=MAX_CITED_PAGES).contains(&traced.len()) {
            true => traced.into_iter().cloned().collect(),
            false => self.files.iter().map(|(file, _)| file.clone()).collect(),
        }
    }

    /// What picks the source rows of one row of the result.
    pub fn conditions_of(&self, row: usize, language: Language) -> String {
        let words = Words(language);
        let keys = self.columns.iter().zip(&self.rows[row]).filter(|(column, _)| column.is_group);
        let keys = keys.map(|(column, value)| {
            say!(words, "{} is {}", "{}为{}", column.meaning, words.value(value, column.ty.kind))
        });
        keys.chain(self.conditions.clone()).join(language.pick(" and ", "且"))
    }

    /// A cell as its file writes it, where it is one cell of the file.
    pub fn written(&self, row: usize, column: usize) -> Option<&str> {
        let heading = &self.columns[column];
        let source = heading.source.as_ref().filter(|_| self.lineage[row].count == 1)?;
        let cells = self.lineage[row].rows.iter().flat_map(|row| &row.cells);
        cells.filter(|(name, _)| name == source).exactly_one().ok().map(|(_, text)| text.as_str())
    }
}

/// The expression behind an output, and the plan that computes it.
fn behind<'a>(plan: &'a Plan, expr: &'a Expr) -> (&'a Plan, &'a Expr) {
    match &expr.op {
        Op::Column(ColumnOf { relation: Relation::Plan(inner), at, .. }) if plan.groups.is_none() => {
            behind(inner, &inner.outputs[*at].expr)
        }
        _ => (plan, expr),
    }
}

fn columns_behind(expr: &Expr) -> Vec<String> {
    let names = |column: &ColumnOf| match &column.relation {
        Relation::Table(table) => vec![table.columns[column.at].name.clone()],
        Relation::Plan(plan) => columns_behind(&plan.outputs[column.at].expr),
    };
    expr.columns().flat_map(names).unique().collect()
}

fn headings(plan: &Plan, words: Words) -> Vec<Heading> {
    let heading = |output: &super::plan::Output| {
        let (owner, expr) = behind(plan, &output.expr);
        Heading {
            name: output.name.clone(),
            meaning: words.expr(expr),
            ty: expr.ty.clone(),
            is_group: owner.is_distinct || owner.groups.as_ref().is_some_and(|groups| groups.contains(expr)),
            is_summary: expr.is_summary(),
            source: expr.source_column().map(|column| column.name.clone()),
            reads: columns_behind(expr),
            bin: if let Op::Bin(width) = expr.op { Some(width) } else { None },
        }
    };
    plan.outputs.iter().map(heading).collect()
}

fn source_row(prober: &mut Prober, plans: &[&Plan], id: u64) -> Result<Option<SourceRow>, String> {
    let Some((table, part, row)) = prober.writer.row_of(id) else { return Ok(None) };
    let stored = prober.engine.written(&part.stored, row)?;
    let inputs =
        plans.iter().flat_map(|plan| plan.tables()).filter(|(_, own)| std::sync::Arc::ptr_eq(own, table));
    let used = inputs.flat_map(|(input, _)| prober.writer.used_columns(input)).sorted().dedup();
    let cell = |at: usize| {
        let text = match &part.fields[at] {
            Field::Stored(column) => stored.get(*column).cloned().unwrap_or_default(),
            Field::Constant(value) => value.to_string(),
        };
        (table.columns[at].name.clone(), text)
    };
    let place = match (part.is_turned, table.form) {
        (true, _) => format!("column {}", crate::grid::column_letters(row as usize - 1)),
        (_, crate::Form::Pages) => String::new(),
        _ => format!("row {row}"),
    };
    // A page's own file is stored after its cells.
    let file = stored.last().filter(|_| table.form == crate::Form::Pages).unwrap_or(&part.file).clone();
    Ok(Some(SourceRow {
        file,
        place: [part.sheet.as_str(), &place].iter().filter(|part| !part.is_empty()).join(", "),
        cells: used.map(cell).collect(),
    }))
}

/// How many rows it rests on, and what it leaves out.
fn remarks(writer: &Writer, plan: &Plan, answer: &Answer, blanks: &[Blanks], words: Words) -> Vec<String> {
    let mut remarks = Vec::new();
    if plan.keeps_ties() && plan.limit.is_some_and(|limit| answer.rows.len() as u64 > limit) {
        remarks.push(say!(words, "{} with a tie at the cut", "因并列共{}项", answer.rows.len()));
    }
    let used: usize = answer.lineage.iter().map(|lineage| lineage.count).sum();
    let own = plan.tables().map(|(_, table)| table.rows).max();
    let all = own.or(writer.tables().map(|table| table.rows).max()).unwrap_or(0);
    let [used_text, all_text] = [used, all].map(|count| written(count as f64));
    remarks.push(match used {
        1 if all <= 1 => words.0.pick("1 row", "共1行").into(),
        _ if used >= all => say!(words, "{used_text} rows", "共{used_text}行"),
        _ => say!(words, "{used_text} of {all_text} rows", "{all_text}行中的{used_text}行"),
    });
    let inputs = plan.plans().into_iter().flat_map(Plan::tables).collect_vec();
    let count = |why: Reason| {
        writer
            .tables()
            .flat_map(|table| &table.set_aside_counts)
            .filter(|(own, _)| *own == why)
            .map(|(_, count)| count)
            .sum::<usize>()
    };
    let names_all_totals =
        inputs.iter().any(|(_, table)| table.columns.iter().any(|column| !column.totals.is_empty()))
            && inputs.iter().all(|(input, table)| writer.totals(*input, table).next().is_none());
    let aside = [
        (Reason::Total, count(Reason::Total) > 0 && !names_all_totals, "totals", "合计行"),
        (Reason::Hidden, count(Reason::Hidden) > 0, "hidden rows", "隐藏行"),
        (Reason::StruckOut, count(Reason::StruckOut) > 0, "struck-out rows", "划掉的行"),
    ];
    let aside = aside
        .into_iter()
        .filter(|(_, is_there, ..)| *is_there)
        .map(|(.., english, chinese)| words.0.pick(english, chinese).to_owned());
    let blank = blanks.iter().map(|blanks| {
        say!(words, "{0} with a blank {1}", "{1}为空的{0}行", written(blanks.count as f64), blanks.column)
    });
    let left_out = words.list(blank.chain(aside), (" and ", "和"));
    // A scale that only a title gives belongs to every figure.
    let gives_scale = |line: &&str| {
        line.len() <= 80
            && ["thousand", "million", "billion", "单位"]
                .iter()
                .any(|word| line.to_lowercase().contains(word))
    };
    let titles = writer.tables().flat_map(|table| table.title.lines().chain([table.label.as_str()]));
    remarks.extend(
        titles
            .filter(gives_scale)
            .map(|line| {
                line.split(' ')
                    .find(|word| word.contains("单位") && word.chars().count() > 3)
                    .unwrap_or(line)
                    .trim_matches(['[', ']'])
                    .to_owned()
            })
            .unique()
            .take(2),
    );
    remarks.extend((!left_out.is_empty()).then(|| say!(words, "{left_out} left out", "未计入{left_out}")));
    remarks
}

fn period(writer: &Writer, answer: &Answer, words: Words) -> Option<String> {
    let dated = writer.tables().flat_map(|table| &table.columns).filter(|column| column.ty.kind.is_date());
    let column = dated.exactly_one().ok()?;
    let mut used = answer.columns.iter().flat_map(|own| &own.reads).chain(&answer.picked_by);
    let is_unsaid = answer.columns.iter().any(|own| own.is_summary) && !used.contains(&column.name);
    let (first, last) = column.extent.as_ref().filter(|_| is_unsaid)?;
    let month = |date: &String| {
        let own = Period::parse(date)?;
        Some(if own.grain < Grain::Month {
            date.clone()
        } else {
            own.start.strftime(words.0.pick("%B %Y", "%Y年%-m月")).to_string()
        })
    };
    let span = [month(first)?, month(last)?].into_iter().dedup().join(words.0.pick(" to ", "至"));
    let is_plain = ["date", "day", "month", "year", "timestamp", "日期", "月份", "年份", "时间"]
        .contains(&crate::names::key(&column.name).as_str());
    Some(if is_plain {
        span
    } else {
        say!(words, "{}: {span}", "{}：{span}", crate::names::in_words(&column.name))
    })
}

/// Checks a query, runs it, and traces each of its rows. The error says what to mend.
pub fn answer(sql: &str, context: Context, engine: &mut dyn Engine) -> Result<Answer, String> {
    let plan = &check(sql, context)?.0;
    let (writer, plans, words) = (Writer::of(plan), plan.plans(), Words(context.language));
    let parts = || writer.tables().flat_map(|table| &table.parts);
    parts().map(|part| &part.stored).unique().try_for_each(|stored| engine.load(stored))?;
    let mut prober = Prober { writer: &writer, engine, context };
    let (mut doubts, mut blanks) = (Vec::new(), Vec::new());
    for plan in plans.iter().rev() {
        prober.values_occur(plan)?;
        prober.joins_hold(plan)?;
        prober.units_agree(plan)?;
        doubts.extend(prober.doubts(plan)?);
        blanks.extend(prober.blanks(plan)?);
    }
    let blanks = blanks.into_iter().unique_by(|blanks| blanks.column.clone()).collect_vec();
    let most = MAX_RESULT_ROWS.min(20 * MAX_RESULT_ROWS / plan.outputs.len());
    let rows = prober.engine.rows(&writer.statement(plan), most + 1)?;
    if rows.len() > most {
        return Err(format!(
            "the result has over {} rows; group or filter them, or add LIMIT",
            written(most as f64)
        ));
    }
    let mut answer = Answer {
        columns: headings(plan, words),
        conditions: words.conditions(plan),
        picked_by: plans
            .iter()
            .flat_map(|plan| plan.exprs().skip(plan.outputs.len()))
            .flat_map(columns_behind)
            .unique()
            .collect(),
        is_ordered: plan.is_ordered(),
        files: parts().map(|part| (part.file.clone(), part.hash.clone())).unique().collect(),
        citations: writer.tables().map(|table| table.citation()).unique().collect(),
        doubts: doubts.into_iter().unique().collect(),
        blanks: blanks
            .iter()
            .flat_map(|blanks| blanks.subjects.iter().map(|subject| (subject.clone(), blanks.column.clone())))
            .collect(),
        ..Answer::default()
    };
    let each = (MAX_SOURCE_ROWS / rows.len().max(1)).clamp(1, SAMPLED_ROWS).max(plan.inputs.len());
    let mut units = Vec::new();
    for (at, mut row) in rows.into_iter().enumerate() {
        let [count, sample, unit] =
            <[Value; 3]>::try_from(row.split_off(plan.outputs.len())).unwrap_or_default();
        let ids = sample.text().unwrap_or_default().split(',').filter_map(|id| id.parse().ok()).unique();
        let traced = ids
            .take(if at < MAX_SOURCE_ROWS { each } else { 0 })
            .filter_map(|id| source_row(&mut prober, &plans, id).transpose());
        answer
            .lineage
            .push(Lineage { count: count.number().unwrap_or(0.0) as usize, rows: traced.try_collect()? });
        for value in &mut row {
            if let Value::Number(number) = *value {
                *value = if number.is_finite() {
                    Value::Number(Value::without_noise(number))
                } else {
                    Value::Blank
                };
            }
        }
        answer.rows.push(row);
        units.extend(unit.text().map(str::to_owned));
    }
    // Units differ in the table, but the rows that were picked may share one.
    if let Ok(shared) = units.iter().all_equal_value() {
        let measure = crate::unit::whole_measure(shared).or_else(|| Some(crate::unit::in_header(shared)?.2));
        for column in answer.columns.iter_mut().filter(|column| column.ty.is_mixed) {
            let (unit, scale) =
                measure.clone().map_or((String::new(), 1.0), |measure| (measure.unit, measure.scale));
            column.ty = Type { unit, scale: scale * column.ty.scale, ..Kind::Number.into() };
        }
    }
    answer.period = period(&writer, &answer, words);
    let remarks = remarks(&writer, plan, &answer, &blanks, words);
    let is_all = answer.conditions.is_none()
        && plans.iter().all(|plan| plan.limit.is_none() && plan.having.is_none() && plan.qualify.is_none());
    answer.is_plain = remarks.len() == 1
        && (is_all || matches!(answer.lineage[..], [Lineage { count: 1, .. }]) && plan.limit.is_none());
    answer.reading = std::iter::once(words.plan(plan)).chain(remarks).join(context.language.pick("; ", "；"));
    Ok(answer)
}
