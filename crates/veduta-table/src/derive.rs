//! Other ways to see the same rows: several tables as one, and columns for periods as rows.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::period::{Grain, Period, calendar_position};
use crate::text::name_key;
use crate::{Column, Field, Form, Kind, Part, Table, Type, Value, names, unit};

/// The period that a header or a sheet's name gives, and the rest of its words.
fn split_period(name: &str) -> Option<(Period, String, String)> {
    let name = name.replace('_', " ");
    let edges = || {
        let inside = name.char_indices().tuple_windows().filter(|((_, a), (_, b))| {
            !(a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
                || a.is_ascii_alphabetic() && b.is_ascii_digit()
        });
        std::iter::once(0).chain(inside.map(|(_, (at, _))| at)).chain([name.len()]).take(80)
    };
    if !name.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let spans = edges().array_combinations().filter(|[start, end]| {
        let part = &name[*start..*end];
        part.len() <= 30 && part.starts_with(char::is_alphanumeric) && part.ends_with(char::is_alphanumeric)
    });
    let found = spans.filter_map(|[start, end]| Some((Period::parse(&name[start..end])?, start, end)));
    let (period, start, end) = found
        .filter(|(period, ..)| (1500..2200).contains(&period.start.year()))
        .max_by_key(|(_, start, end)| end - start)?;
    let rest = format!("{} {}", &name[..start], &name[end..])
        .replace("( )", "")
        .replace("[ ]", "")
        .replace("（ ）", "");
    let rest = crate::text::single_spaced(&rest);
    let rest = rest.trim_matches([' ', ',', '-', ':']).trim_end_matches(" in");
    Some((period, name[start..end].to_owned(), rest.to_owned()))
}

/// Each name's period as a value of one column, and the rest of its words. A name may be a month of no year.
fn periods_of(names: &[&str]) -> Vec<Option<(Grain, Value, String)>> {
    let mut found = names.iter().map(|name| split_period(name)).collect_vec();
    if found.iter().flatten().count() > 1
        && found.iter().flatten().all(|(period, ..)| period.as_span().is_some())
    {
        found.iter_mut().flatten().for_each(|(period, ..)| *period = period.as_span().unwrap_or(*period));
    }
    let value = |(found, name): (Option<(Period, String, String)>, &&str)| match found {
        Some((period, written, rest)) => Some((period.grain, period.value(period.grain, &written), rest)),
        None => {
            calendar_position(name).map(|_| (Grain::Named, Value::Text((*name).to_owned()), String::new()))
        }
    };
    found.into_iter().zip(names).map(value).collect()
}

fn period_column(grain: Grain, taken: &[Column]) -> Column {
    let name = if grain == Grain::Year { "Year" } else { "Period" };
    let name = names::distinct(taken.iter().map(|column| column.name.clone()).chain([name.to_owned()])).pop();
    Column { name: name.unwrap_or_default(), ty: Kind::Date(grain).into(), ..Column::default() }
}

/// What a table measures, where its headers are bare periods: a cell or a line above the header says.
fn measure_named(table: &Table) -> Option<String> {
    const KEYS: [&str; 7] =
        ["indicator name", "series name", "indicator", "measure", "variable", "series", "指 标"];
    let is_key = |key: &str| KEYS.contains(&name_key(key).as_str());
    let in_cell = table.columns.iter().find(|column| is_key(&column.name) && column.values.len() == 1);
    let in_title =
        || table.title.lines().filter_map(|line| line.split_once([':', '：'])).find(|(key, _)| is_key(key));
    in_cell.map(|column| column.values[0].clone()).or_else(|| Some(in_title()?.1.trim().to_owned()))
}

/// One type for columns that are to be one, unless their units differ. An empty column fits any.
fn common_type<'a>(columns: impl Iterator<Item = (&'a Column, usize)> + Clone) -> Option<Type> {
    let mut filled = columns
        .clone()
        .filter(|(column, rows)| column.blanks < *rows)
        .map(|(column, _)| &column.ty)
        .peekable();
    let Some(&first) = filled.peek() else { return columns.map(|(column, _)| column.ty.clone()).next() };
    filled.try_fold(first.clone(), |common, ty| match () {
        () if (common.kind, common.scale) != (ty.kind, ty.scale) => None,
        () if common.unit == ty.unit || ty.unit.is_empty() => {
            Some(Type { is_mixed: common.is_mixed || ty.is_mixed, ..common })
        }
        () => common.unit.is_empty().then(|| ty.clone()),
    })
}

/// The table with a row for each period, if it has a column for each.
pub fn long(wide: &Table) -> Option<Table> {
    let periods = periods_of(&wide.columns.iter().map(|column| column.name.as_str()).collect_vec());
    let is_amounts =
        |at: usize| wide.columns[at].ty.kind.is_measure() || wide.columns[at].blanks >= wide.rows;
    let dated = || {
        periods
            .iter()
            .enumerate()
            .filter(|(at, _)| is_amounts(*at))
            .filter_map(|(at, found)| Some((at, found.as_ref()?)))
    };
    let grain = dated()
        .map(|(_, (grain, ..))| *grain)
        .counts()
        .into_iter()
        .max_by_key(|(grain, count)| (*count, *grain))?
        .0;
    let mut measures = IndexMap::<&str, Vec<(&Value, usize)>>::new();
    for (at, (_, period, measure)) in dated().filter(|(_, (own, ..))| *own == grain) {
        measures.entry(measure).or_default().push((period, at));
    }
    measures.retain(|_, columns| {
        columns.len() > 1 && columns.iter().map(|(period, _)| period.to_string()).all_unique()
    });
    let keys = (0..wide.columns.len()).filter(|&at| {
        let is_measured = measures.values().flatten().any(|(_, own)| *own == at);
        !is_measured
            && (wide.form != Form::Pages || at == 0)
            && (!wide.columns[at].ty.kind.is_measure() || at == 0 || names::is_code(&wide.columns[at].name))
    });
    let keys = keys.collect_vec();
    let key_column = |at: &usize| Column { is_key: false, unit_column: None, ..wide.columns[*at].clone() };
    let mut columns = keys.iter().map(key_column).collect_vec();
    columns.push(period_column(grain, &columns));
    let mut kept = Vec::new();
    for (name, members) in &measures {
        let of_members = || members.iter().map(|(_, at)| &wide.columns[*at]);
        let Some(mut ty) = common_type(of_members().map(|column| (column, wide.rows))) else { continue };
        let unit_columns = of_members().filter_map(|column| column.unit_column).unique().collect_vec();
        let name = match name.strip_prefix('(') {
            _ if name.is_empty() => measure_named(wide).unwrap_or("Value".into()),
            Some(_) => format!("Value {name}"),
            None => (*name).to_owned(),
        };
        if let Some((.., measure)) = unit::in_header(&name).filter(|_| ty == Kind::Number.into()) {
            (ty.unit, ty.scale) = (measure.unit, measure.scale);
        }
        if unit_columns.len() <= 1 {
            let unit_column = unit_columns.first().and_then(|own| keys.iter().position(|key| key == own));
            let doubt = of_members().find_map(|column| column.doubt.clone());
            columns.push(Column {
                name,
                ty,
                unit_column,
                doubt,
                blanks: of_members().map(|column| column.blanks).sum(),
                ..Column::default()
            });
            kept.push(members);
        }
    }
    let mut steps = kept
        .iter()
        .copied()
        .flatten()
        .map(|(period, _)| *period)
        .unique_by(|period| period.to_string())
        .collect_vec();
    if grain != Grain::Named {
        steps.sort_by_key(|period| period.to_string());
    }
    let part = |(part, period): (&Part, &&Value)| {
        let measured = kept.iter().map(|members| {
            members
                .iter()
                .find(|(own, _)| own == period)
                .map_or(Field::Constant(Value::Blank), |(_, at)| part.fields[*at].clone())
        });
        let keys = keys.iter().map(|at| part.fields[*at].clone());
        let fields = keys.chain([Field::Constant((*period).clone())]).chain(measured).collect_vec();
        let odd =
            part.odd.iter().filter(|cell| fields.contains(&Field::Stored(cell.column))).cloned().collect();
        Part {
            stored: part.stored.clone(),
            file: part.file.clone(),
            sheet: part.sheet.clone(),
            hash: part.hash.clone(),
            is_turned: part.is_turned,
            fields,
            odd,
        }
    };
    let distinct = names::distinct(columns.iter().map(|column| column.name.clone()));
    columns.iter_mut().zip(distinct).for_each(|(column, name)| column.name = name);
    (!steps.is_empty()).then(|| Table {
        name: format!("{}_long", wide.name),
        form: if wide.form == Form::AsWritten { Form::Long } else { wide.form },
        rows: wide.rows * steps.len(),
        columns,
        notes: vec![format!("The rows of {}, one for each period.", wide.name)],
        parts: wide.parts.iter().cartesian_product(&steps).map(part).collect(),
        set_aside: wide.set_aside.iter().filter(|row| row.why == crate::Reason::Note).cloned().collect(),
        ..wide.clone()
    })
}

/// The form under which two tables have the same header.
pub fn header_key(table: &Table) -> Vec<String> {
    table.columns.iter().map(|column| names::key(&column.name)).sorted().collect()
}

/// Tables with one header as one, with their labels in a first column headed `heading`. Or why they cannot be.
pub fn stacked(name: &str, heading: &str, members: &[(String, &Table)]) -> Result<Table, String> {
    let first = members[0].1;
    let periods = periods_of(&members.iter().map(|(label, _)| label.as_str()).collect_vec());
    let periods: Option<Vec<_>> = periods.into_iter().collect();
    // "Budget 2024" and "Actual 2024" are not periods of one thing.
    let periods =
        periods.filter(|all| all.iter().map(|(grain, _, rest)| (grain, name_key(rest))).all_equal());
    let (label_column, labels) = match periods {
        Some(periods) => (
            period_column(periods[0].0, &first.columns),
            periods.into_iter().map(|(_, value, _)| value).collect_vec(),
        ),
        None => {
            let values = members.iter().map(|(label, _)| label.clone()).collect_vec();
            let labels = values.iter().cloned().map(Value::Text).collect();
            let name = names::distinct(
                first.columns.iter().map(|column| column.name.clone()).chain([heading.to_owned()]),
            )
            .pop();
            (Column { name: name.unwrap_or_default(), values, ..Column::default() }, labels)
        }
    };
    let place_in = |table: &Table, column: &Column| {
        table
            .columns
            .iter()
            .position(|own| names::key(&own.name) == names::key(&column.name))
            .unwrap_or_default()
    };
    let mut columns = vec![label_column];
    for column in &first.columns {
        let alike = || members.iter().map(|(_, table)| (&table.columns[place_in(table, column)], table.rows));
        let values =
            alike().flat_map(|(own, _)| &own.values).unique().take(Column::MAX_LISTED).cloned().collect_vec();
        columns.push(Column {
            ty: common_type(alike())
                .ok_or_else(|| format!("\"{}\" differs between them in its type or unit", column.name))?,
            blanks: alike().map(|(own, _)| own.blanks).sum(),
            is_key: values.len() == members.iter().map(|(_, table)| table.rows).sum::<usize>(),
            values,
            totals: alike().flat_map(|(own, _)| &own.totals).unique().cloned().collect(),
            unit_column: alike().find_map(|(own, _)| own.unit_column).map(|at| at + 1),
            doubt: alike().find_map(|(own, _)| own.doubt.clone()),
            levels: alike()
                .map(|(own, _)| Some(own.levels).filter(|levels| *levels > 0))
                .try_fold(0, |most, own| Some(own?.max(most)))
                .unwrap_or(0),
            extent: alike()
                .filter_map(|(own, _)| own.extent.clone())
                .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
            aliases: column.aliases.clone(),
            name: column.name.clone(),
        });
    }
    let parts = members.iter().zip(labels).flat_map(|((_, table), label)| {
        table.parts.iter().map(move |part| {
            let fields = first.columns.iter().map(|column| part.fields[place_in(table, column)].clone());
            Part {
                fields: std::iter::once(Field::Constant(label.clone())).chain(fields).collect(),
                ..part.clone()
            }
        })
    });
    let counts = members
        .iter()
        .flat_map(|(_, table)| table.set_aside_counts.iter().copied())
        .into_grouping_map()
        .sum();
    Ok(Table {
        name: name.to_owned(),
        source: first.source.clone(),
        form: Form::Stacked,
        rows: members.iter().map(|(_, table)| table.rows).sum(),
        columns,
        parts: parts.collect(),
        overlap: members.iter().find_map(|(_, table)| table.overlap.clone()),
        lines: members.iter().find_map(|(_, table)| table.lines.clone()),
        set_aside_counts: counts.into_iter().sorted_by_key(|(why, _)| *why as u8).collect(),
        notes: vec![format!(
            "The rows of {} tables with one header, from {} to {}.",
            members.len(),
            first.name,
            members[members.len() - 1].1.name
        )],
        ..Table::default()
    })
}
