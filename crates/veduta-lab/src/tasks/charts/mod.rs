//! Tasks that are drawn as a query plan, whose rows are then the answer.

mod columns;
mod filters;
mod forms;

use std::ops::RangeInclusive;

use itertools::Itertools;
use veduta_core::action::{Condition, Layout, Order, Query};
use veduta_core::lexicon::concepts;
use veduta_core::text::Language;
use veduta_table::period::Grain;
use veduta_table::query::Answer;
use veduta_table::query::selection::{Filter, Selection, Summary, Term, Test};
use veduta_table::{Column, Form as TableForm, Kind as ColumnKind, Table, Value, names};

use self::columns::Columns;
use self::forms::{Form, Plan, Planner};
use super::outline::Outline;
use super::words::Words;
use super::{Library, Shape};
use crate::task::{Kind, Wanted, rows_of};

/// A task holds its answer, so a chart of single rows is drawn only from so many.
const MAX_POINTS: usize = 1000;

fn rows_for(form: Form, is_report: bool) -> RangeInclusive<usize> {
    match form {
        _ if is_report => 2..=8,
        Form::Figure => 1..=1,
        Form::By | Form::Shares | Form::Top => 2..=20,
        Form::ByTwo => 4..=40,
        Form::Trend => 4..=80,
        Form::Trends => 8..=240,
        Form::Points | Form::PointsBy | Form::Spread => 12..=MAX_POINTS,
    }
}

/// The same plan as a call, which is written apart from its SQL so that the expert's page checks the answer.
fn as_call(selection: &Selection, names_table: bool) -> Query {
    let written = |term: &Term| {
        let column = term.column.as_deref().unwrap_or("*");
        match (term.step, term.aggregate) {
            (Some(step), _) => format!("{}({column})", format!("{step:?}").to_lowercase()),
            (_, Some(Summary::Sum)) => format!("SUM({column})"),
            (_, Some(Summary::Mean)) => format!("AVG({column})"),
            (_, Some(Summary::Median)) => format!("MEDIAN({column})"),
            (_, Some(Summary::Minimum)) => format!("MIN({column})"),
            (_, Some(Summary::Maximum)) => format!("MAX({column})"),
            (_, Some(_)) => format!("COUNT({column})"),
            (None, None) => column.to_owned(),
        }
    };
    let (summed, plain): (Vec<_>, Vec<_>) =
        selection.measures.iter().partition(|term| term.aggregate.is_some());
    let columns = if plain.len() > 1 {
        plain.into_iter().chain(&selection.groups).collect_vec()
    } else {
        selection.groups.iter().chain(plain).collect()
    };
    let condition = |own: &Filter| Condition {
        column: own.column.clone(),
        test: own.test,
        values: own.values.iter().map(Value::to_string).collect(),
    };
    let order = selection.order.filter(|order| order.by >= selection.groups.len());
    Query {
        table: names_table.then(|| selection.table.clone()),
        columns: columns.into_iter().map(written).collect(),
        summary: summed.first().map(|term| written(term)),
        conditions: selection.filters.iter().map(condition).collect(),
        order: order.map(|order| if order.descending { Order::Descending } else { Order::Ascending }),
        limit: selection.limit,
        ..Query::default()
    }
}

fn title(selection: &Selection, words: &Words) -> String {
    let mut own = selection.clone();
    for name in own.groups.iter_mut().chain(&mut own.measures).filter_map(|term| term.column.as_mut()) {
        let meant = if names::is_name(name) { &selection.table } else { &*name };
        if let Some(said) = words.label(meant).filter(|_| words.language == Language::Chinese) {
            *name = said;
        }
    }
    own.title(&Vec::new(), words.language)
}

fn answer(library: &Library, table: &Table, selection: &Selection) -> Option<Answer> {
    let sql = selection.sql(table, &Vec::new(), Language::English).ok()?;
    library.tables.answer(&sql, &[], "", Language::English).ok().filter(|answer| answer.doubts.is_empty())
}

/// The plan itself, and then each other that its words allow.
fn readings(plan: &Plan, selection: &Selection) -> Vec<Selection> {
    let aggregates = selection
        .measures
        .iter()
        .take(1)
        .map(|term| term.aggregate)
        .chain(plan.aggregates.iter().copied().map(Some));
    let steps =
        [selection.groups.first().and_then(|term| term.step)].into_iter().chain(plan.steps.iter().copied());
    let reading = |(aggregate, step)| {
        let mut own = selection.clone();
        own.measures[0].aggregate = aggregate;
        own.groups.iter_mut().take(1).for_each(|term| term.step = step);
        own
    };
    aggregates.cartesian_product(steps).map(reading).unique().collect_vec()
}

fn page(
    library: &Library,
    table: &Table,
    plan: &Plan,
    selection: &Selection,
    rows: &RangeInclusive<usize>,
    words: &Words,
) -> Option<(Wanted, String)> {
    let mut answers = readings(plan, selection).into_iter().map(|own| answer(library, table, &own));
    let first = answers.next()??;
    let (own, is_summed) = (rows_of(&first), selection.measures[0].aggregate.is_some());
    let values = || own.iter().filter_map(|row| row.last()?.number());
    let is_whole = plan.is_stacked || plan.layouts == [Layout::Pie];
    let has_groups = (0..selection.groups.len()).all(|at| !own.iter().map(|row| &row[at]).all_equal());
    let is_telling = (own.len() == 1 || !values().all_equal())
        && has_groups
        && (!is_whole || values().all(|value| value > 0.0));
    (rows.contains(&own.len()) && own.len() >= selection.limit.unwrap_or(0) as usize && is_telling)
        .then_some(())?;
    let others =
        answers.flatten().map(|own| rows_of(&own)).filter(|own| (1..=MAX_POINTS).contains(&own.len()));
    let tables = library.tables.list.iter().filter(|own| !veduta_reader::is_links(own)).count();
    let wanted = Wanted {
        title: title(selection, words),
        layouts: plan.layouts.clone(),
        is_stacked: plan.is_stacked,
        color: selection.groups.get(1).and_then(|term| term.column.clone()),
        facet: plan.facet.clone(),
        queries: vec![as_call(selection, tables > 1).into()],
        answers: [own.clone()].into_iter().chain(others).unique().collect_vec(),
        keys: if is_summed || selection.limit.is_some() { selection.groups.len() } else { 0 },
        is_ordered: plan.is_ordered,
        ..Wanted::default()
    };
    Some((wanted, first.reading))
}

/// One selection for each picture of a set, each on its own value of a column.
fn for_each_value(
    selection: &Selection,
    count: usize,
    columns: &mut Columns,
    words: &mut Words,
) -> Option<Vec<Selection>> {
    let language = words.language;
    let column = columns
        .take(|own| filters::has_sayable_values(own, language) && (count..=12).contains(&own.values.len()))?;
    let values = words.random.choose_multiple(column.values.iter().cloned(), count);
    let (said, whom, count) = (columns.said(column, words)?, words.list(&values), words.number(count));
    words.set("c", said).set("whom", whom).set("count", count);
    let filtered = |value| Selection {
        filters: vec![Filter {
            column: column.name.clone(),
            test: Test::Is,
            values: vec![Value::Text(value)],
        }],
        ..selection.clone()
    };
    Some(values.into_iter().map(filtered).collect())
}

/// The tables that a request on these columns could be about.
fn rivals<'a>(
    library: &'a Library,
    table: &'a Table,
    used: &'a [&String],
) -> impl Iterator<Item = &'a Table> {
    let has_all = move |own: &&Table| {
        used.iter().all(|name| own.columns.iter().any(|column| names::key(&column.name) == names::key(name)))
    };
    library.tables.list.iter().map(|own| &**own).filter(move |own| own.name != table.name).filter(has_all)
}

/// Whether a plan merges the periods of a level or a stock, such as a population, where its words do not make that plain.
/// Nobody means their sum, and a bare name or an update may mean the latest.
fn merges_periods(table: &Table, plan: &Plan, is_report: bool) -> bool {
    let (selection, measure) = (&plan.selection, &plan.selection.measures[0]);
    let is_period = |column: &&Column| {
        columns::is_time(column) && !matches!(column.ty.kind, ColumnKind::Date(Grain::Day | Grain::Time))
    };
    let is_merged =
        |column: &Column| selection.groups.iter().all(|own| own.column.as_ref() != Some(&column.name));
    let column = table.columns.iter().find(|own| Some(&own.name) == measure.column.as_ref());
    let (Some(column), Some(aggregate)) = (column, measure.aggregate) else { return false };
    let is_stock = veduta_reader::is_stock(&column.name);
    let is_level = is_stock || veduta_reader::is_averaged(&column.name, &column.ty.unit);
    table.columns.iter().filter(is_period).any(is_merged)
        && (is_stock && aggregate == Summary::Sum || is_level && (is_report || !plan.aggregates.is_empty()))
}

pub fn outline(library: &Library, shape: &Shape, form: u64, words: &mut Words) -> Option<Outline> {
    let is_report = shape.inputs > 0;
    let form = if is_report { Form::By } else { Form::pick(form) };
    let usable = library.tables.list.iter().filter(|own| {
        !veduta_reader::is_links(own) && own.form != TableForm::Stacked && own.overlap.is_none()
    });
    let table = words.random.choice(usable.collect_vec())?;
    let mut columns = Columns::of(table, words);
    let is_a_noun = |name: &String| {
        let is_shared = |column: &Column| {
            concepts(&names::in_words(&column.name)).iter().any(|own| concepts(name).contains(own))
        };
        !name.contains(char::is_numeric) && !table.columns.iter().any(is_shared)
    };
    let own_name = words.label(&table.name).filter(|name| is_a_noun(name) && words.chance(55));
    match own_name.map(|name| words.plural(&name)) {
        Some(name) => words.set("things", name),
        None => words.keep("things", "rows"),
    };
    words.set("filter", "").set("sorted", "").set("lead", "");
    let mut plan = Planner::new(&mut columns, words).plan(form)?;
    (!merges_periods(table, &plan, is_report)).then_some(())?;
    // A report says in its own title how its figures were worked out.
    if is_report {
        plan.aggregates.clear();
    } else if shape.count == 1 && words.chance(18) {
        plan.selection.filters.extend(filters::draw(&mut columns, &library.tables, words));
    }
    let selections = match shape.count {
        1 => vec![plan.selection.clone()],
        count => for_each_value(&plan.selection, count, &mut columns, words)?,
    };
    let used = plan.selection.terms().filter_map(|term| term.column.as_ref()).sorted().collect_vec();
    let drawn = format!("{}: {}", table.name, used.iter().join(", "));
    (library.split_of(&drawn) == shape.split && rivals(library, table, &used).next().is_none())
        .then_some(())?;
    let is_single = shape.count == 1 && !is_report;
    let is_named = is_single && (plan.is_named || form != Form::Figure && words.chance(38));
    if is_named {
        plan.layouts.truncate(1);
        plan.layouts
            .extend((plan.layouts == [Layout::Bars] && form != Form::ByTwo).then_some(Layout::Ranking));
    }
    let (rows, is_count) = (rows_for(form, is_report), plan.selection.measures[0].column.is_none());
    let pages = selections
        .iter()
        .map(|own| page(library, table, &plan, own, &rows, words))
        .collect::<Option<Vec<_>>>()?;
    let (pages, readings) = pages.into_iter().unzip();
    // Where the kind of chart is named, plainer words say enough.
    let is_plain = is_named && matches!(form, Form::Points | Form::PointsBy | Form::Spread);
    words
        .keep("what", &format!("{}.{}", form.rule(), if is_plain { "plain" } else { "what" }))
        .keep("chart", plan.chart);
    let rule = match () {
        () if shape.count > 1 => "charts",
        () if is_named => "named_chart",
        () if form != Form::Shares && words.chance(32) => {
            let way = if is_count && form != Form::Top { "count_question" } else { "question" };
            words.keep("question", &format!("{}.{way}", form.rule()));
            "asked_chart"
        }
        () => "any_chart",
    };
    Some(Outline {
        kind: if is_report {
            Kind::Update
        } else if shape.count > 1 {
            Kind::Set
        } else {
            Kind::Chart
        },
        rule,
        pages,
        readings,
        domain: table.name.clone(),
        source: Some(table.source.clone()),
        columns: Some(drawn),
        ..Outline::default()
    })
}
