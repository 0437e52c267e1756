//! Headings, titles and advice, from the columns' own names and in the user's language.

use itertools::Itertools;
use veduta_core::text::{Language, capitalised};
use veduta_table::names;

use crate::ask::{Aggregate, Cycle, Expr, Operator, Span, Test, When};
use crate::resolve::{Form, Query};
use crate::view::{Place, Role, View};

const MAX_NAMED_IN_TITLE: usize = 4;
const MAX_SCOPE_BYTES: usize = 30;

#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub view: &'a View<'a>,
    pub language: Language,
}

macro_rules! say {
    ($wording:expr, $english:literal, $chinese:literal) => {
        $wording.language.pick(format!($english), format!($chinese))
    };
}

impl Wording<'_> {
    fn name(self, at: usize) -> String {
        let field = &self.view.fields[at];
        match (field.name(), &field.place) {
            (_, Place::Periods) if field.column.name == "Year" => self.language.pick("Year", "年份").into(),
            (name, Place::Yearly(_)) if names::is_value(&name) => capitalised(
                names::in_words(&self.view.table.name).rsplit([' ', '-']).next().unwrap_or_default(),
            ),
            (name, _) => name,
        }
    }

    pub fn when(self, when: &When) -> String {
        match when {
            When::Year(year) => year.to_string(),
            When::Period(_, written) => written.clone(),
            When::Part(Cycle::Quarter, first, _) => format!("Q{first}"),
            When::Part(Cycle::Month, first, last) => {
                let month = |at: &i32| {
                    self.language.pick(
                        veduta_table::period::MONTHS[*at as usize - 1][..3].to_owned(),
                        format!("{at}月"),
                    )
                };
                [first, last].into_iter().dedup().map(month).join("–")
            }
            When::Part(Cycle::Weekday, first, last) => [first, last]
                .into_iter()
                .dedup()
                .map(|day| veduta_table::period::WEEKDAYS[*day as usize - 1])
                .join("–"),
        }
    }

    fn list(self, items: impl IntoIterator<Item = String>) -> String {
        let mut items = items.into_iter().unique().collect_vec();
        let last = items.pop().unwrap_or_default();
        if items.is_empty() {
            last
        } else {
            format!(
                "{}{}{last}",
                items.join(self.language.pick(", ", "、")),
                self.language.pick(" and ", "和")
            )
        }
    }

    pub fn heading(self, expr: &Expr) -> String {
        let of = |inner: &Expr| self.heading(inner);
        match expr {
            Expr::Field(at) | Expr::Bin(at, _) => self.name(*at),
            Expr::Step(step, _) => self.language.pick(
                format!("{step:?}"),
                ["小时", "星期", "日期", "周", "月份", "季度", "年份"][*step as usize].to_owned(),
            ),
            Expr::Main | Expr::Count => self.language.pick("Count", "数量").into(),
            Expr::Different(at) | Expr::Links(at) => {
                self.language.pick(format!("{} count", self.name(*at)), format!("{}数", self.name(*at)))
            }
            Expr::Aggregate(aggregate, inner) => {
                let inner = of(inner);
                match aggregate {
                    Aggregate::Sum if inner.to_lowercase().starts_with("total") => inner,
                    Aggregate::Sum => say!(self, "Total {inner}", "{inner}合计"),
                    Aggregate::Mean => say!(self, "Average {inner}", "平均{inner}"),
                    Aggregate::Median => say!(self, "Median {inner}", "{inner}中位数"),
                    Aggregate::Minimum => say!(self, "Lowest {inner}", "{inner}最小值"),
                    Aggregate::Maximum => say!(self, "Highest {inner}", "{inner}最大值"),
                }
            }
            Expr::Across(aggregate, fields) => {
                let names = self.list(fields.iter().map(|at| self.name(*at)));
                match aggregate {
                    Aggregate::Mean => say!(self, "Average of {names}", "{names}的平均值"),
                    _ => say!(self, "Total of {names}", "{names}的合计"),
                }
            }
            Expr::At(inner, when) => format!("{} {}", of(inner), self.when(when)),
            Expr::Only(inner, _) | Expr::Overall(inner, _) | Expr::Previous(inner, ..) => of(inner),
            Expr::Converted(inner, _, unit) => format!("{} ({unit})", of(inner)),
            Expr::Running(inner, _) => self.language.pick(
                format!("Running total of {}", of(&inner.bare())),
                format!("累计{}", of(&inner.bare())),
            ),
            Expr::Combined(operator, left, right) => {
                let unsummed = |side: &Expr| {
                    of(&side.map(&|part| {
                        if let Expr::Aggregate(Aggregate::Sum, inner) = part {
                            Some((**inner).clone())
                        } else {
                            None
                        }
                    }))
                };
                let (a, b) = (unsummed(left), unsummed(right));
                match (operator, &**left, &**right) {
                    (Operator::Minus | Operator::Growth, Expr::At(measure, to), Expr::At(_, from)) => {
                        let (measure, from, to) = (unsummed(measure), self.when(from), self.when(to));
                        say!(
                            self,
                            "Change in {measure}, {to} against {from}",
                            "{measure}变化（{to}较{from}）"
                        )
                    }
                    (_, Expr::Only(_, first), Expr::Only(_, second)) => {
                        let name = |test: &Test| {
                            if let Test::Among { values, .. } = test {
                                values[0].cells[0].clone()
                            } else {
                                String::new()
                            }
                        };
                        format!(
                            "{a}: {} {} {}",
                            name(first),
                            if *operator == Operator::Ratio { "÷" } else { "−" },
                            name(second)
                        )
                    }
                    (Operator::Minus | Operator::Growth, _, Expr::Previous(_, _, Some(_))) => {
                        say!(self, "Year-on-year change in {a}", "{a}同比变化")
                    }
                    (Operator::Minus | Operator::Growth, _, Expr::Previous(..)) => {
                        say!(self, "Change in {a}", "{a}变化")
                    }
                    (Operator::Percent, Expr::Count | Expr::Only(..), _)
                        if left.field().is_none() || **right == Expr::Count =>
                    {
                        say!(self, "Share", "占比")
                    }
                    (Operator::Percent, ..) if a == b => say!(self, "Share of {a}", "{a}占比"),
                    (Operator::Percent, ..) => say!(self, "{a} as a share of {b}", "{a}占{b}的比例"),
                    (Operator::Ratio, ..) => format!("{a} ÷ {b}"),
                    (Operator::Plus, ..) => format!("{a} + {b}"),
                    (Operator::Times, ..) => format!("{a} × {b}"),
                    (Operator::Minus | Operator::Growth, ..) => format!("{a} − {b}"),
                }
            }
        }
    }

    /// A title that says no more than the query does.
    pub fn title(self, query: &Query) -> String {
        let headings = |exprs: &[Expr]| self.list(exprs.iter().map(|expr| self.heading(expr)));
        let (keys, values) = (headings(&query.key_exprs()), headings(&query.values));
        let named = query.keys.first().and_then(|key| key.expr.field()).and_then(|at| query.listed(at));
        let named = named
            .map(|named| named.iter().flat_map(|value| value.cells.clone()).collect_vec())
            .filter(|names| names.len() <= MAX_NAMED_IN_TITLE);
        let is_top = query.skipped == 0 && query.within.is_empty();
        let top = query
            .limit
            .filter(|count| is_top && *count > 1)
            .zip(query.order.as_ref())
            .filter(|(_, (by, _))| query.values.first() == Some(by));
        let title = match (query.form, named) {
            (Form::Groups, _) if let Some((count, (_, is_descending))) = top => {
                if *is_descending {
                    say!(self, "{values} by {keys}: the highest {count}", "{values}最高的{count}个{keys}")
                } else {
                    say!(self, "{values} by {keys}: the lowest {count}", "{values}最低的{count}个{keys}")
                }
            }
            (Form::Rows, _) if let Some((count, (by, is_descending))) = top => {
                let by = self.heading(by);
                if *is_descending {
                    say!(self, "Highest {count} by {by}", "{by}最高的{count}个")
                } else {
                    say!(self, "Lowest {count} by {by}", "{by}最低的{count}个")
                }
            }
            (Form::Rows, Some(names)) => self.list(names),
            (Form::Rows, None) => {
                let is_plain = self.view.subject.is_some_and(|at| {
                    names::is_name(&self.view.fields[at].column.name) || self.view.fields[at].is_identifier()
                });
                let rows = if is_plain || query.values.is_empty() {
                    names::in_words(&self.view.table.name).replace('-', " ")
                } else {
                    keys
                };
                if query.values.is_empty() || query.values.len() > 3 {
                    rows
                } else if !is_plain {
                    say!(self, "{values} by {rows}", "各{rows}的{values}")
                } else {
                    self.language.pick(format!("{rows}: {values}"), format!("{rows}：{values}"))
                }
            }
            (Form::Bins, _) => {
                let measure = self.heading(&query.keys[0].expr);
                say!(self, "Distribution of {measure}", "{measure}的分布")
            }
            (Form::Points, _) if query.values.len() > 1 => {
                let (x, y) = (self.heading(&query.values[0]), self.heading(&query.values[1]));
                say!(self, "{y} against {x}", "{y}与{x}")
            }
            _ if keys.is_empty() || values.is_empty() => format!("{values}{keys}"),
            _ => say!(self, "{values} by {keys}", "各{keys}的{values}"),
        };
        let shown = query.last_tests.iter().filter(|test| matches!(test, Test::Dated(_, Span::Among(_))));
        self.scoped(title, &query.filter.iter().chain(shown).cloned().collect_vec())
    }

    /// A title with what some tests keep or leave out.
    pub fn scoped(self, title: String, tests: &[Test]) -> String {
        let scope = tests
            .iter()
            .filter_map(|test| self.scope(test))
            .filter(|scope| !title.contains(scope))
            .take(2)
            .join(self.language.pick(", ", "，"));
        capitalised(&if scope.is_empty() {
            title
        } else {
            say!(self, "{title} ({scope})", "{title}（{scope}）")
        })
    }

    /// The one value or period that a test keeps, or the few values that it leaves out.
    fn scope(self, test: &Test) -> Option<String> {
        match test {
            Test::Among { values, .. } => values
                .iter()
                .filter(|value| !value.is_member)
                .flat_map(|value| &value.cells)
                .exactly_one()
                .ok()
                .filter(|cell| cell.len() < MAX_SCOPE_BYTES)
                .cloned(),
            Test::Dated(_, Span::Among(whens)) => whens.iter().exactly_one().ok().map(|when| self.when(when)),
            Test::Not(denied) if let Test::Among { values, .. } = &**denied => {
                let names = self.list(values.iter().flat_map(|value| value.cells.clone()));
                let is_plain = names.len() < MAX_SCOPE_BYTES && values.iter().all(|value| !value.is_member);
                is_plain.then(|| say!(self, "without {names}", "不含{names}"))
            }
            _ => None,
        }
    }

    /// The columns and values most like a word that was not understood.
    pub fn nearest(self, word: &str) -> Vec<String> {
        let fields = || self.view.fields.iter().filter(|field| field.place != Place::Elsewhere);
        let values = fields()
            .flat_map(|field| field.column.values.iter().take(300))
            .filter(|value| value.len() < 40)
            .take(5000);
        let is_like = |name: &&String| {
            strsim::normalized_damerau_levenshtein(&names::key(word), &names::key(name)) >= 0.5
                || names::key(name).contains(&names::key(word))
        };
        let like = fields().map(|field| &field.column.name).chain(values).filter(is_like).collect_vec();
        let columns = fields().map(|field| &field.column.name).collect_vec();
        let names = if like.is_empty() { columns } else { like }.into_iter().map(String::as_str);
        names::likeliest(word, names).into_iter().map(str::to_owned).collect()
    }

    /// What someone who has just brought this table might want of it.
    pub fn suggestions(self) -> Vec<String> {
        let view = self.view;
        let is_own = |at: &usize| view.fields[*at].place == Place::Own && !view.fields[*at].is_identifier();
        let amounts =
            view.with_role(Role::Amount).filter(is_own).map(|at| self.name(at)).take(2).collect_vec();
        let is_group = |at: &usize| (2..=30).contains(&view.fields[*at].column.values.len());
        let groups = view
            .with_role(Role::Label)
            .filter(is_own)
            .filter(is_group)
            .map(|at| self.name(at))
            .take(2)
            .collect_vec();
        let by = |group: &String| match amounts.first() {
            Some(amount) => say!(self, "{amount} by {group}", "各{group}的{amount}"),
            None => say!(self, "count by {group}", "各{group}的数量"),
        };
        let over_time = amounts
            .first()
            .filter(|_| view.time.is_some())
            .map(|amount| say!(self, "{amount} over time", "{amount}的趋势"));
        let top = amounts.first().filter(|_| view.subject.is_some() && view.table.rows > 10);
        let top = top.map(|amount| say!(self, "top 10 by {amount}", "{amount}最高的十个"));
        let pair = amounts
            .iter()
            .collect_tuple()
            .map(|(a, b)| say!(self, "a scatter of {a} against {b}", "{a}和{b}的散点图"));
        let table = names::in_words(&view.table.name);
        let summary = Some(say!(self, "a summary of {table}", "{table}的概览"));
        [groups.first().map(by), over_time, top, summary, groups.get(1).map(by), pair]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Requests that this table would answer.
    pub fn examples(self) -> Vec<String> {
        let view = self.view;
        let amount = view.with_role(Role::Amount).next().map(|at| self.name(at));
        let is_group = |at: &usize| {
            Some(*at) != view.subject
                && (2..=30).contains(&view.fields[*at].column.values.len())
                && !view.fields[*at].column.is_key
                && !view.fields[*at].is_identifier()
        };
        let group = view.with_role(Role::Label).find(is_group).map(|at| self.name(at));
        let subject =
            view.subject.filter(|_| view.has_names()).and_then(|at| view.fields[at].column.values.first());
        let by_group = group.map(|group| {
            amount.as_ref().map_or(say!(self, "count by {group}", "各{group}的数量"), |amount| {
                say!(self, "average {amount} by {group}", "各{group}的平均{amount}")
            })
        });
        let top = amount
            .as_ref()
            .filter(|_| view.subject.is_some())
            .map(|amount| say!(self, "top 5 by {amount}", "{amount}最高的五个"));
        let over_time = amount
            .filter(|_| view.time.is_some())
            .map(|amount| say!(self, "{amount} over time", "{amount}的趋势"));
        let profile = subject.map(|name| say!(self, "a profile of {name}", "介绍{name}"));
        [by_group, top, profile, over_time].into_iter().flatten().take(3).collect()
    }
}
