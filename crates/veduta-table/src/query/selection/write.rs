//! From a selection to SQL, and to a title.

use itertools::Itertools;

use super::{Filter, Named, Selection, Step, Summary, Term, Test};
use crate::names::in_words;
use crate::query::quoted;
use crate::text::{Language, capitalised};
use crate::{Table, Value};

/// A title names no more values of a filter.
const NAMED_VALUES: usize = 3;

impl Step {
    fn name(self, language: Language) -> &'static str {
        match self {
            Self::Year => language.pick("Year", "年份"),
            Self::Quarter => language.pick("Quarter", "季度"),
            Self::Month => language.pick("Month", "月份"),
            Self::Week => language.pick("Week", "周"),
            Self::Day => language.pick("Day", "日期"),
            Self::Weekday => language.pick("Weekday", "星期"),
            Self::Hour => language.pick("Hour", "小时"),
        }
    }
}

impl Term {
    fn sql(&self) -> String {
        let column = self.column.as_ref().map_or_else(|| "*".to_owned(), |name| quoted(name, '"'));
        let stepped = match self.step {
            None => column,
            Some(Step::Weekday) => format!("dayname({column})"),
            Some(Step::Hour) => format!("hour({column})"),
            Some(step) => format!("date_trunc('{}', {column})", step.name(Language::English).to_lowercase()),
        };
        match self.aggregate {
            None => stepped,
            Some(Summary::Sum) => format!("SUM({stepped})"),
            Some(Summary::Mean) => format!("AVG({stepped})"),
            Some(Summary::Median) => format!("MEDIAN({stepped})"),
            Some(Summary::Minimum) => format!("MIN({stepped})"),
            Some(Summary::Maximum) => format!("MAX({stepped})"),
            Some(Summary::Count) => format!("COUNT({stepped})"),
            Some(Summary::Different) => format!("COUNT(DISTINCT {stepped})"),
        }
    }

    fn name(&self, language: Language) -> String {
        let Some(column) = self.column.as_deref().map(in_words) else {
            return language.pick("Count", "数量").into();
        };
        let (before, after) = match (self.aggregate, self.step) {
            (None, Some(step)) => return step.name(language).into(),
            (None, None) => ("", ""),
            (Some(Summary::Sum), _) if column.to_lowercase().starts_with("total") => ("", ""),
            (Some(Summary::Sum), _) => language.pick(("Total ", ""), ("", "合计")),
            (Some(Summary::Mean), _) => language.pick(("Average ", ""), ("平均", "")),
            (Some(Summary::Median), _) => language.pick(("Median ", ""), ("", "中位数")),
            (Some(Summary::Minimum), _) => language.pick(("Lowest ", ""), ("最低", "")),
            (Some(Summary::Maximum), _) => language.pick(("Highest ", ""), ("最高", "")),
            (Some(Summary::Count), _) => language.pick(("Rows with ", ""), ("有", "的行数")),
            (Some(Summary::Different), _) => language.pick(("", " count"), ("", "个数")),
        };
        format!("{before}{column}{after}")
    }
}

impl Filter {
    fn sql(&self, table: &Table) -> Result<String, String> {
        let literal = |value: &Value| match value {
            Value::Text(text) => quoted(text, '\''),
            Value::Number(number) => number.to_string(),
            Value::Blank => "NULL".into(),
        };
        let (column, all) = (quoted(&self.column, '"'), self.values.iter().map(literal).join(", "));
        let condition = match (self.test, &self.values[..]) {
            (Test::IsBlank, []) => format!("{column} IS NULL"),
            (Test::IsNotBlank, []) => format!("{column} IS NOT NULL"),
            (Test::Is, [_]) => format!("{column} = {all}"),
            (Test::Is, [_, ..]) => format!("{column} IN ({all})"),
            (Test::IsNot, [_]) => format!("{column} <> {all}"),
            (Test::IsNot, [_, ..]) => format!("{column} NOT IN ({all})"),
            (Test::AtLeast, [_]) => format!("{column} >= {all}"),
            (Test::AtMost, [_]) => format!("{column} <= {all}"),
            (Test::Above, [_]) => format!("{column} > {all}"),
            (Test::Below, [_]) => format!("{column} < {all}"),
            (Test::Contains, [words]) if words.to_string().contains(['%', '_']) => {
                return Err("words to look for cannot hold % or _; pick the values instead".into());
            }
            (Test::Contains, [words]) => format!("{column} LIKE {}", quoted(&format!("%{words}%"), '\'')),
            (_, values) => {
                return Err(format!("the filter on {column} cannot take {} values", values.len()));
            }
        };
        // SQL would drop the blank rows along with those that are named.
        let has_blanks = table.columns.iter().any(|own| own.name == self.column && own.blanks > 0);
        Ok(if self.test == Test::IsNot && has_blanks {
            format!("({condition} OR {column} IS NULL)")
        } else {
            condition
        })
    }
}

impl Selection {
    fn name_of(term: &Term, named: &Named, language: Language) -> String {
        named
            .iter()
            .find(|(own, _)| own == term)
            .map_or_else(|| term.name(language), |(_, name)| name.clone())
    }

    /// A term keeps any name that it has in `named`.
    pub fn sql(&self, table: &Table, named: &Named, language: Language) -> Result<String, String> {
        self.sql_where(None, table, named, language)
    }

    /// With one more condition, in SQL.
    pub fn sql_where(
        &self,
        more: Option<String>,
        table: &Table,
        named: &Named,
        language: Language,
    ) -> Result<String, String> {
        let is_summed = self.measures.iter().any(|measure| measure.aggregate.is_some());
        if self.terms().next().is_none() {
            return Err("choose at least one group or measure".into());
        }
        if self.measures.iter().any(|measure| measure.aggregate.is_some() != is_summed) {
            return Err("give every measure an aggregate, or none".into());
        }
        let output = |term: &Term| match Self::name_of(term, named, language) {
            _ if term.step.is_none() && term.aggregate.is_none() => term.sql(),
            name => format!("{} AS {}", term.sql(), quoted(&name, '"')),
        };
        let mut sql =
            format!("SELECT {} FROM {}", self.terms().map(output).join(", "), quoted(&self.table, '"'));
        for (condition, at) in
            self.filters.iter().map(|filter| filter.sql(table)).chain(more.map(Ok)).zip(0..)
        {
            sql += &format!(" {} {}", if at == 0 { "WHERE" } else { "AND" }, condition?);
        }
        if is_summed && !self.groups.is_empty() {
            sql += &format!(" GROUP BY {}", (1..=self.groups.len()).join(", "));
        }
        if let Some(order) = self.order {
            sql += &format!(
                " ORDER BY {}{}",
                order.by.saturating_add(1),
                if order.descending { " DESC" } else { "" }
            );
        }
        Ok(self.limit.map_or(sql.clone(), |limit| format!("{sql} LIMIT {limit}")))
    }

    /// What it shows, and the few values that pick its rows. The reading has the rest.
    pub fn title(&self, named: &Named, language: Language) -> String {
        let [groups, measures] = [&self.groups, &self.measures].map(|terms| {
            terms
                .iter()
                .map(|term| in_words(&Self::name_of(term, named, language)))
                .join(language.pick(" and ", "和"))
        });
        let head = match groups.is_empty() || measures.is_empty() {
            true => format!("{measures}{groups}"),
            false => language.pick(format!("{measures} by {groups}"), format!("各{groups}的{measures}")),
        };
        let is_flag = |value: &Value| value.number().is_some_and(|number| number.abs() < 1000.0);
        let picks =
            self.filters.iter().filter(|own| own.test == Test::Is && own.values.len() <= NAMED_VALUES);
        let cut = self.limit.map(|limit| match self.order {
            Some(order) if order.by >= self.groups.len() && order.descending => {
                language.pick(format!("top {limit}"), format!("前{limit}"))
            }
            Some(order) if order.by >= self.groups.len() => {
                language.pick(format!("bottom {limit}"), format!("后{limit}"))
            }
            _ => language.pick(format!("first {limit}"), format!("前{limit}项")),
        });
        let values = picks.flat_map(|own| &own.values).filter(|value| !is_flag(value)).map(Value::to_string);
        capitalised(&match values.chain(cut).join(language.pick(", ", "，")) {
            scope if scope.is_empty() => head,
            scope => language.pick(format!("{head} ({scope})"), format!("{head}（{scope}）")),
        })
    }
}

impl Selection {
    /// A request for its groups and measures, and follow-ups for as much of the rest as plain words say.
    pub fn requests(&self, language: Language) -> Vec<String> {
        let bare = Self { filters: Vec::new(), limit: None, ..self.clone() };
        let filters = self.filters.iter().filter_map(|Filter { test, values, .. }| {
            let verb = match test {
                Test::Is => language.pick("only ", "只看"),
                Test::IsNot => language.pick("remove ", "去掉"),
                _ => return None,
            };
            Some(format!("{verb}{}", values.iter().join(language.pick(" and ", "和"))))
        });
        let order = self.order.filter(|order| order.by >= self.groups.len()).map(|order| {
            match (self.limit, order.descending) {
                (Some(limit), true) => language.pick(format!("top {limit}"), format!("前{limit}名")),
                (Some(limit), false) => language.pick(format!("bottom {limit}"), format!("后{limit}名")),
                (None, true) => language.pick("largest first", "从大到小").into(),
                (None, false) => language.pick("smallest first", "从小到大").into(),
            }
        });
        [bare.title(&Vec::new(), language)].into_iter().chain(filters).chain(order).collect()
    }
}
