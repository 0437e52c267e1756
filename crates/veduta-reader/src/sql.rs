//! A [`Query`] as the SQL that any policy could have written.

use itertools::Itertools;
use veduta_core::quantity::Quantity;
use veduta_core::text::{Language, fold, name_key};
use veduta_table::period::{Grain, WEEKDAYS};
use veduta_table::query::quoted;
use veduta_table::{Column, Kind, Value, unit};

use crate::ask::{Aggregate, Cycle, Expr, Named, Operand, Operator, Sign, Span, Step, Test, When};
use crate::lexer::figures::part_of_cycle;
use crate::resolve::Query;
use crate::view::{Place, Role, View};
use crate::wording::Wording;

type Sql = Result<String, String>;

/// Of the columns for each period, the one for `when`.
pub fn member_for<'a>(members: &'a [(Value, String)], when: &When) -> Option<&'a str> {
    let is_it = |(period, _): &&(Value, String)| match (period, when) {
        (Value::Number(own), When::Year(year)) => *own == f64::from(*year),
        (Value::Text(own), When::Period(_, written)) => name_key(own) == name_key(written),
        (Value::Text(own), When::Part(cycle, first, last)) => {
            first == last && part_of_cycle(own) == Some((*cycle, *first))
        }
        _ => false,
    };
    members.iter().find(is_it).map(|(_, name)| name.as_str())
}

/// What narrows the aggregates inside an expression.
#[derive(Clone, Default)]
struct Scope {
    when: Option<When>,
    tests: Vec<String>,
}

#[derive(Clone)]
pub struct Writer<'a> {
    view: &'a View<'a>,
    query: &'a Query,
    language: Language,
    /// It reads the table with a row for each period.
    is_long: bool,
    /// In the long table's place, some fields are reached through the wide one.
    joins_wide: bool,
    joins: Vec<usize>,
    /// Once rows are grouped by a step of time, that step stands for their dates.
    step: Option<String>,
}

fn listed(values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    values.into_iter().map(|value| quoted(value.as_ref(), '\'')).join(", ")
}

impl<'a> Writer<'a> {
    pub fn new(view: &'a View<'a>, query: &'a Query, language: Language) -> Self {
        let exprs = query.exprs();
        let in_no_period =
            exprs.iter().map(|expr| expr.map(&|part| matches!(part, Expr::At(..)).then_some(Expr::Count)));
        let is_long = in_no_period
            .flat_map(|expr| expr.fields())
            .any(|at| matches!(view.fields[at].place, Place::Periods | Place::Yearly(_)));
        let mut used = exprs.iter().flat_map(Expr::fields).collect_vec();
        let mut joins = Vec::new();
        for (at, join) in view.joins.iter().enumerate().rev() {
            if used.iter().any(|field| view.fields[*field].place == Place::Joined(at)) {
                joins.insert(0, at);
                used.push(join.from);
            }
        }
        let mut writer = Self { view, query, language, is_long, joins_wide: false, joins, step: None };
        writer.joins_wide =
            is_long && used.iter().any(|at| view.fields[*at].place == Place::Own && !writer.is_in_long(*at));
        writer
    }

    fn is_in_long(&self, at: usize) -> bool {
        self.view.long.is_some_and(|long| {
            long.columns.iter().any(|column| column.name == self.view.fields[at].column.name)
        })
    }

    fn column(&self, table: &str, name: &str) -> String {
        if self.joins.is_empty() && !self.joins_wide {
            quoted(name, '"')
        } else {
            format!("{}.{}", quoted(table, '"'), quoted(name, '"'))
        }
    }

    fn field(&self, at: usize) -> String {
        let field = &self.view.fields[at];
        let long =
            self.view.long.filter(|_| self.is_long && field.place == Place::Own && self.is_in_long(at));
        self.column(&long.unwrap_or(field.table).name, &field.column.name)
    }

    fn source(&self) -> String {
        let view = self.view;
        let mut sql = quoted(&view.long.filter(|_| self.is_long).unwrap_or(view.table).name, '"');
        if let Some(subject) = view.subject.filter(|_| self.joins_wide) {
            let own = self.column(&view.table.name, &view.fields[subject].column.name);
            sql += &format!(" JOIN {} ON {} = {own}", quoted(&view.table.name, '"'), self.field(subject));
        }
        for join in self.joins.iter().map(|at| &view.joins[*at]) {
            sql += &format!(
                " LEFT JOIN {} ON {} = {}",
                quoted(&join.table.name, '"'),
                self.field(join.from),
                self.column(&join.table.name, &join.key.name)
            );
        }
        sql
    }

    fn expr(&self, expr: &Expr) -> Sql {
        self.scoped(expr, &Scope::default())
    }

    fn all(&self, exprs: &[Expr]) -> Sql {
        Ok(exprs.iter().map(|expr| self.expr(expr)).collect::<Result<Vec<_>, _>>()?.join(", "))
    }

    fn partition(&self, keys: &[Expr]) -> Sql {
        Ok(if keys.is_empty() { String::new() } else { format!("PARTITION BY {} ", self.all(keys)?) })
    }

    fn scoped(&self, expr: &Expr, scope: &Scope) -> Sql {
        let filter = if scope.tests.is_empty() {
            String::new()
        } else {
            format!(" FILTER (WHERE {})", scope.tests.join(" AND "))
        };
        let inner = |inner: &Expr| self.scoped(inner, scope);
        let narrowed = |test: String| Scope { tests: [&scope.tests[..], &[test]].concat(), ..scope.clone() };
        Ok(match expr {
            Expr::Field(at) => match (&self.view.fields[*at].place, &scope.when) {
                (Place::Yearly(members), Some(when)) => {
                    let periods = members.iter().map(|(period, _)| period.to_string()).join(", ");
                    let absent = || {
                        crate::Gap::period(
                            self.view.fields[*at].name(),
                            when.position().0,
                            &periods,
                            self.language,
                        )
                        .remark
                    };
                    self.column(&self.view.table.name, member_for(members, when).ok_or_else(absent)?)
                }
                _ => self.field(*at),
            },
            Expr::Main => {
                return Err(self
                    .language
                    .pick("Say which column the condition is on.", "请说明条件针对哪一列。")
                    .into());
            }
            Expr::Step(Step::Year, at) => format!("year({})", self.field(*at)),
            Expr::Step(Step::Hour, at) if self.view.fields[*at].is_clock() => {
                self.expr(&Expr::Bin(*at, 3600.0))?
            }
            Expr::Step(Step::Hour, at) => format!("hour({})", self.field(*at)),
            Expr::Step(Step::Weekday, at) => format!("dayname({})", self.field(*at)),
            Expr::Step(step, at) => {
                format!("date_trunc('{}', {})", format!("{step:?}").to_lowercase(), self.field(*at))
            }
            Expr::Bin(at, width) => format!("floor({} / {width}) * {width}", self.field(*at)),
            Expr::Count => format!("COUNT(*){filter}"),
            Expr::Different(at) => format!("COUNT(DISTINCT {}){filter}", self.field(*at)),
            Expr::Links(at) => {
                let [links, pages] = [self.view.links.unwrap_or(self.view.table), self.view.table]
                    .map(|table| quoted(&table.name, '"'));
                format!(
                    "(SELECT COUNT(*) FROM {links} WHERE \"Page\" = {pages}.\"Name\" AND \"Key\" = {})",
                    quoted(&self.view.fields[*at].column.name, '\'')
                )
            }
            Expr::Aggregate(aggregate, of) => {
                let name = ["SUM", "AVG", "MEDIAN", "MIN", "MAX"][*aggregate as usize];
                format!("{name}({}){filter}", self.scoped(of, &Scope { tests: Vec::new(), ..scope.clone() })?)
            }
            Expr::Across(aggregate, fields) => {
                let sum = fields.iter().map(|at| self.field(*at)).join(" + ");
                if *aggregate == Aggregate::Mean {
                    format!("({sum}) / {}", fields.len())
                } else {
                    format!("({sum})")
                }
            }
            Expr::At(of, when) if self.view.long.is_some() && !self.is_long => {
                self.scoped(of, &Scope { when: Some(when.clone()), ..scope.clone() })?
            }
            Expr::At(of, when) => self
                .scoped(of, &narrowed(self.dated(self.view.time.unwrap_or_default(), Sign::Equal, when)?))?,
            Expr::Only(of, test) => self.scoped(of, &narrowed(self.test(test)?))?,
            Expr::Combined(operator, a, b) => {
                // In a ledger, a period with no rows had nothing. In a table of figures, its figure is unknown.
                let is_ledger = self.view.time.is_some_and(|time| {
                    matches!(self.view.fields[time].column.ty.kind, Kind::Date(Grain::Day | Grain::Time))
                });
                let is_tally = |of: &Expr| {
                    is_ledger
                        && *operator == Operator::Minus
                        && matches!(of, Expr::Aggregate(Aggregate::Sum, _))
                };
                let [a, b] = [a, b].map(|side| {
                    inner(side).map(|sql| match &**side {
                        Expr::Combined(..) => format!("({sql})"),
                        Expr::At(of, _) if is_tally(of) => format!("coalesce({sql}, 0)"),
                        _ => sql,
                    })
                });
                let (a, b) = (a?, b?);
                match operator {
                    Operator::Ratio => format!("{a} / {b}"),
                    Operator::Percent => format!("{a} / {b} * 100"),
                    Operator::Plus => format!("{a} + {b}"),
                    Operator::Minus => format!("{a} - {b}"),
                    Operator::Growth => format!("({a} - {b}) / abs({b}) * 100"),
                    Operator::Times => format!("{a} * {b}"),
                }
            }
            Expr::Overall(of, keys) => {
                format!("SUM({}) OVER ({})", inner(of)?, self.partition(keys)?.trim_end())
            }
            Expr::Running(of, keys) => format!(
                "SUM({}) OVER ({}ORDER BY {})",
                inner(of)?,
                self.partition(&keys[1..])?,
                self.expr(&keys[0])?
            ),
            Expr::Previous(of, keys, in_year) => {
                let (step, others) = (self.expr(&keys[0])?, self.partition(&keys[1..])?);
                let partition = match in_year.map(|part| format!("{part:?}").to_lowercase()) {
                    None => others,
                    Some(part) if others.is_empty() => format!("PARTITION BY {part}({step}) "),
                    Some(part) => format!("{}, {part}({step}) ", others.trim_end()),
                };
                format!("lag({}) OVER ({partition}ORDER BY {step})", inner(of)?)
            }
            Expr::Converted(of, factor, _) if *factor < 1.0 => {
                format!("{} / {}", inner(of)?, Value::without_noise(1.0 / factor))
            }
            Expr::Converted(of, factor, _) => format!("{} * {}", inner(of)?, Value::without_noise(*factor)),
        })
    }

    /// Weekdays, months or quarters of any year.
    fn parts(&self, at: usize, cycle: Cycle, keeps: &dyn Fn(i32) -> bool) -> Sql {
        let (name, column) = (self.field(at), self.view.fields[at].column);
        let periods = match &self
            .view
            .fields
            .iter()
            .find(|field| matches!(field.place, Place::Yearly(_)))
            .map(|field| &field.place)
        {
            Some(Place::Yearly(members)) if self.view.fields[at].place == Place::Periods => {
                members.iter().map(|(period, _)| period.to_string()).collect()
            }
            _ => column.values.clone(),
        };
        let is_kept = |value: &String| {
            part_of_cycle(value).is_some_and(|(own, place)| {
                own == cycle && keeps(place)
                    || (own, cycle) == (Cycle::Month, Cycle::Quarter) && keeps((place + 2) / 3)
            })
        };
        let places = |count: i32| (1..=count).filter(|place| keeps(*place));
        Ok(match (column.ty.kind, cycle) {
            (Kind::Date(Grain::Named), _) if !periods.iter().any(is_kept) => {
                return Err(self.language.pick(
                    format!("\"{}\" has only {}.", column.name, periods.join(", ")),
                    format!("“{}”中只有{}。", column.name, periods.join("、")),
                ));
            }
            (Kind::Date(Grain::Named), _) => {
                format!("{name} IN ({})", listed(periods.into_iter().filter(is_kept)))
            }
            (_, Cycle::Weekday) => {
                format!("dayname({name}) IN ({})", listed(places(7).map(|day| WEEKDAYS[day as usize - 1])))
            }
            (Kind::Date(Grain::Quarter), Cycle::Month) => {
                format!("quarter({name}) IN ({})", places(12).map(|month| (month + 2) / 3).dedup().join(", "))
            }
            (_, Cycle::Month) => format!("month({name}) IN ({})", places(12).join(", ")),
            (_, Cycle::Quarter) => format!("quarter({name}) IN ({})", places(4).join(", ")),
        })
    }

    fn dated(&self, at: usize, sign: Sign, when: &When) -> Sql {
        let name = self.step.clone().unwrap_or_else(|| self.field(at));
        Ok(match when {
            // A column of years that is no date gives them in two digits.
            When::Year(year) if self.view.fields[at].column.ty.kind == Kind::Number => {
                format!("{name} {} {}", sign.sql(), year % 100)
            }
            When::Year(year) => format!("{name} {} {year}", sign.sql()),
            When::Period(_, written) => format!("{name} {} {}", sign.sql(), quoted(written, '\'')),
            When::Part(cycle, first, last) => self.parts(at, *cycle, &|place| match sign {
                Sign::Below => place < *first,
                Sign::AtMost => place <= *last,
                Sign::Equal => (*first..=*last).contains(&place),
                Sign::AtLeast => place >= *first,
                Sign::Above => place > *last,
            })?,
        })
    }

    /// A number of the request, in the unit and scale of what it is compared with.
    fn number(&self, measure: &Expr, number: &Quantity) -> Sql {
        let is_plain = !measure.any(&|part| matches!(part, Expr::Count | Expr::Different(_)) || matches!(part, Expr::Combined(operator, ..) if !matches!(operator, Operator::Plus | Operator::Minus)));
        let Some(Column { name, ty, .. }) =
            measure.field().filter(|_| is_plain).map(|at| self.view.fields[at].column)
        else {
            return Ok(number.value.to_string());
        };
        let factor = if number.unit.is_empty() || ty.unit.is_empty() {
            Some(1.0)
        } else {
            unit::conversion(&number.unit, &ty.unit)
        };
        let unlike = || {
            self.language.pick(
                format!("\"{name}\" is in {}, and cannot be compared with {}.", ty.unit, number.unit),
                format!("“{name}”的单位是{}，不能与{}比较。", ty.unit, number.unit),
            )
        };
        // Under "Revenue (million)", a bare 5 is five million.
        let in_header = [("（万", 1e4), ("(万", 1e4), ("（亿", 1e8), ("(亿", 1e8)]
            .iter()
            .find(|(mark, _)| name.contains(mark));
        let scale = in_header.map_or(ty.scale, |(_, scale)| ty.scale.max(*scale));
        let scale = if number.value.abs() < scale && number.step <= 1.0 { 1.0 } else { scale };
        Ok(Value::without_noise(number.value * factor.ok_or_else(unlike)? / scale).to_string())
    }

    fn among(&self, values: &[Named], is_denied: bool) -> Sql {
        let (name, column) = (self.field(values[0].field), self.view.fields[values[0].field].column);
        let cells = values.iter().flat_map(|value| &value.cells).unique().collect_vec();
        // "Contains" reads better than every cell that does, where it picks the same ones.
        let contains = |value: &Named| {
            let holding = column.values.iter().filter(|cell| fold(cell).contains(&fold(&value.text))).count();
            value.is_member
                && holding == value.cells.len()
                && !value.text.contains(['%', '_'])
                && (value.text.is_ascii() || value.cells.iter().all(|cell| cell.contains(&value.text)))
        };
        let test = match (&cells[..], is_denied) {
            ([], _) => {
                return Err(self.language.pick(
                    format!("No row has {} in \"{}\".", values[0].text, column.name),
                    format!("没有哪一行的“{}”里有{}。", column.name, values[0].text),
                ));
            }
            _ if values.iter().all(contains) => format!(
                "{}({})",
                if is_denied { "NOT " } else { "" },
                values
                    .iter()
                    .map(|value| format!("{name} LIKE {}", quoted(&format!("%{}%", value.text), '\'')))
                    .join(" OR ")
            ),
            ([only], _) => format!("{name} {} {}", if is_denied { "<>" } else { "=" }, quoted(only, '\'')),
            _ => format!("{name} {}IN ({})", if is_denied { "NOT " } else { "" }, listed(cells)),
        };
        Ok(if is_denied && column.blanks > 0 { format!("({test} OR {name} IS NULL)") } else { test })
    }

    fn has(&self, at: usize, is_denied: bool) -> String {
        let (name, field) = (self.field(at), &self.view.fields[at]);
        let nothing = field
            .column
            .values
            .iter()
            .filter(|cell| ["none", "no", "nil", "无", "没 有"].contains(&name_key(cell).as_str()))
            .collect_vec();
        let (has, lacks) = match field.role {
            Role::Flag => (name.clone(), format!("NOT {name}")),
            Role::Amount => (format!("{name} <> 0"), format!("{name} = 0")),
            _ if nothing.is_empty() => {
                return format!("{name} IS {}NULL", if is_denied { "" } else { "NOT " });
            }
            _ => {
                (format!("{name} NOT IN ({})", listed(&nothing)), format!("{name} IN ({})", listed(&nothing)))
            }
        };
        match (is_denied, field.column.blanks) {
            (false, _) => has,
            (true, 0) => lacks,
            (true, _) => format!("({lacks} OR {name} IS NULL)"),
        }
    }

    fn joined(&self, tests: &[Test], joint: &str) -> Sql {
        Ok(tests.iter().map(|test| self.test(test)).collect::<Result<Vec<_>, _>>()?.join(joint))
    }

    fn test(&self, test: &Test) -> Sql {
        Ok(match test {
            Test::Among { values, .. } => self.among(values, false)?,
            Test::Has(at) => self.has(*at, false),
            Test::Not(inner) => match &**inner {
                Test::Among { values, .. } => self.among(values, true)?,
                Test::Has(at) => self.has(*at, true),
                // Unlike `<>`, this holds of a year that no row has.
                Test::Dated(at, Span::Among(whens)) if matches!(whens[..], [When::Year(_)]) => format!(
                    "({} OR {})",
                    self.dated(*at, Sign::Below, &whens[0])?,
                    self.dated(*at, Sign::Above, &whens[0])?
                ),
                other => format!("NOT ({})", self.test(other)?),
            },
            Test::All(tests) => format!("({})", self.joined(tests, " AND ")?),
            Test::Any(tests) => format!("({})", self.joined(tests, " OR ")?),
            Test::Dated(at, Span::Bound(sign, when)) => self.dated(*at, *sign, when)?,
            Test::Dated(at, Span::Range(When::Part(cycle, first, _), When::Part(_, _, last))) => {
                self.parts(*at, *cycle, &|place| {
                    if first <= last {
                        (*first..=*last).contains(&place)
                    } else {
                        place >= *first || place <= *last
                    }
                })?
            }
            Test::Dated(at, Span::Range(from, to)) => format!(
                "({} AND {})",
                self.dated(*at, Sign::AtLeast, from)?,
                self.dated(*at, Sign::AtMost, to)?
            ),
            Test::Dated(at, Span::Among(whens)) => format!(
                "({})",
                whens
                    .iter()
                    .map(|when| self.dated(*at, Sign::Equal, when))
                    .collect::<Result<Vec<_>, _>>()?
                    .join(" OR ")
            ),
            Test::Compare(left, sign, right) => {
                let of_subject = |name: &str| {
                    self.view.subject.map_or(String::new(), |at| {
                        format!(" WHERE {} = {}", self.field(at), quoted(name, '\''))
                    })
                };
                let periods = self
                    .query
                    .filter
                    .iter()
                    .filter(|test| self.is_long && matches!(test, Test::Dated(..)))
                    .map(|test| Ok::<_, String>(format!(" AND {}", self.test(test)?)));
                let periods: String = periods.collect::<Result<_, _>>()?;
                let right = match right {
                    Operand::Number(number) => self.number(left, number)?,
                    Operand::Subject(name) => format!(
                        "(SELECT {} FROM {}{}{periods})",
                        self.expr(left)?,
                        self.source(),
                        of_subject(name)
                    ),
                    Operand::Expr(Expr::Aggregate(Aggregate::Mean, of))
                        if left.is_summary() && **of == *left =>
                    {
                        format!("AVG({}) OVER ()", self.expr(left)?)
                    }
                    Operand::Expr(overall) if overall.is_summary() && !left.is_summary() => format!(
                        "(SELECT {} FROM {}{})",
                        self.expr(overall)?,
                        self.source(),
                        periods.replacen(" AND", " WHERE", 1)
                    ),
                    Operand::Expr(other) => self.expr(other)?,
                };
                format!("{} {} {right}", self.expr(left)?, sign.sql())
            }
            Test::Linked { .. } => unreachable!("links are followed before any SQL is written"),
        })
    }

    fn clause(&self, keyword: &str, tests: &[Test]) -> Sql {
        Ok(if tests.is_empty() {
            String::new()
        } else {
            format!(" {keyword} {}", self.joined(tests, " AND ")?)
        })
    }

    fn output(&self, expr: &Expr) -> Sql {
        let is_plain = matches!(expr, Expr::Field(_) | Expr::Bin(..));
        let alias = Wording { view: self.view, language: self.language }.heading(expr);
        Ok(if is_plain {
            self.expr(expr)?
        } else {
            format!("{} AS {}", self.expr(expr)?, quoted(&alias, '"'))
        })
    }

    fn order(&self, (by, is_descending): &(Expr, bool), by_place: bool) -> Sql {
        let place = self.query.outputs().iter().position(|shown| shown == by).filter(|_| by_place);
        Ok(format!(
            "ORDER BY {}{}",
            place.map_or_else(|| self.expr(by), |at| Ok((at + 1).to_string()))?,
            if *is_descending { " DESC" } else { "" }
        ))
    }

    /// The mean of each step's figure.
    fn of_steps(&self, step: &Expr) -> Sql {
        let (query, wording) = (self.query, Wording { view: self.view, language: self.language });
        let keys = query.key_exprs();
        let named = |(expr, at): (&Expr, usize)| Ok::<_, String>(format!("{} AS c{at}", self.expr(expr)?));
        let inner: Vec<String> = query.outputs().iter().zip(0..).map(named).collect::<Result<_, _>>()?;
        let heading = |expr: &Expr| {
            quoted(
                &wording.heading(&if keys.contains(expr) {
                    expr.clone()
                } else {
                    expr.bare().aggregate(Aggregate::Mean)
                }),
                '"',
            )
        };
        let outer = query
            .outputs()
            .iter()
            .enumerate()
            .map(|(at, expr)| {
                if at < keys.len() {
                    format!("c{at} AS {}", heading(expr))
                } else {
                    format!("AVG(c{at}) AS {}", heading(expr))
                }
            })
            .join(", ");
        let groups = if keys.is_empty() {
            String::new()
        } else {
            format!(" GROUP BY {}", (1..=keys.len()).join(", "))
        };
        let (filter, steps) = (
            self.clause("WHERE", &query.filter)?,
            self.all(&[&keys[..], std::slice::from_ref(step)].concat())?,
        );
        Ok(format!(
            "SELECT {outer} FROM (SELECT {} FROM {}{filter} GROUP BY {steps}){groups}",
            inner.join(", "),
            self.source()
        ))
    }

    pub fn statement(&self) -> Sql {
        let query = self.query;
        let outputs: Vec<String> =
            query.outputs().iter().map(|expr| self.output(expr)).collect::<Result<_, _>>()?;
        let mut sql = format!(
            "SELECT {} FROM {}{}",
            outputs.join(", "),
            self.source(),
            self.clause("WHERE", &query.filter)?
        );
        let groups = query.outputs().into_iter().filter(|expr| !expr.is_summary()).collect_vec();
        if query.is_grouped && !groups.is_empty() {
            sql += &format!(" GROUP BY {}", self.all(&groups)?);
        }
        let (windowed, having): (Vec<_>, Vec<_>) = query.having.iter().cloned().partition(|test| matches!(test, Test::Compare(left, _, Operand::Expr(Expr::Aggregate(_, of))) if **of == *left));
        sql += &self.clause("HAVING", &having)?;
        if let Some(step) = &query.inner_step {
            sql = self.of_steps(step)?;
        }
        let mut last = query
            .last_tests
            .iter()
            .chain(&windowed)
            .map(|test| match (test, query.keys.first()) {
                (Test::Dated(..), Some(key)) => {
                    Self { step: Some(self.expr(&key.expr)?), ..self.clone() }.test(test)
                }
                _ => self.test(test),
            })
            .collect::<Result<Vec<_>, _>>()?;
        let within = query.order.as_ref().filter(|_| !query.within.is_empty());
        if let Some(order) = within {
            let rank =
                format!("rank() OVER ({}{})", self.partition(&query.within)?, self.order(order, false)?);
            last.extend((query.skipped > 0).then(|| format!("{rank} > {}", query.skipped)));
            last.extend(query.limit.map(|limit| format!("{rank} <= {}", query.skipped + limit)));
        }
        if !last.is_empty() {
            sql += &format!(" QUALIFY {}", last.join(" AND "));
        }
        if let Some(order) = query.shown_order.as_ref().filter(|_| within.is_some()).or(query.order.as_ref())
        {
            // Several rows of one group stand together.
            let groups = if within.is_some() && query.limit > Some(1) && query.shown_order.is_none() {
                format!("ORDER BY {}, ", self.all(&query.within)?)
            } else {
                "ORDER BY ".into()
            };
            sql += &format!(" {}", self.order(order, true)?.replacen("ORDER BY ", &groups, 1));
        }
        if within.is_some() {
            return Ok(sql);
        }
        sql.extend(query.limit.map(|limit| format!(" LIMIT {limit}")));
        sql.extend((query.skipped > 0).then(|| format!(" OFFSET {}", query.skipped)));
        match &query.shown_order {
            Some(order) => Ok(format!("SELECT * FROM ({sql}) {}", self.order(order, true)?)),
            None => Ok(sql),
        }
    }
}
