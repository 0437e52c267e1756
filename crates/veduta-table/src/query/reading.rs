//! A plan in plain words, in English or Chinese.

use itertools::Itertools;

use super::plan::{
    Aggregate, Arithmetic, ColumnOf, Comparison, DatePart, Expr, Function, Op, Plan, Ranking, Relation, Sort,
    Window,
};
use crate::period::Grain;
use crate::text::{Language, capitalised};
use crate::{Kind, Value, quantity};

#[derive(Clone, Copy)]
pub struct Words(pub Language);

/// Words in both languages, with the same values in them.
macro_rules! say {
    ($words:expr, $english:literal, $chinese:literal $(, $value:expr)* $(,)?) => {
        match $words.0 {
            Language::English => format!($english $(, $value)*),
            Language::Chinese => format!($chinese $(, $value)*),
        }
    };
}
pub(super) use say;

fn tightness(expr: &Expr) -> u8 {
    match expr.op {
        Op::Or => 0,
        Op::And => 1,
        Op::Arithmetic(Arithmetic::Add | Arithmetic::Subtract) => 2,
        Op::Arithmetic(_) => 3,
        _ => 4,
    }
}

/// The later and the earlier value of `(later − earlier) ÷ abs(earlier) × 100`.
fn growth(expr: &Expr) -> Option<(&Expr, &Expr)> {
    fn sides(expr: &Expr, operator: Arithmetic) -> Option<(&Expr, &Expr)> {
        expr.args.iter().collect_tuple().filter(|_| expr.op == Op::Arithmetic(operator))
    }
    let (ratio, hundred) = sides(expr, Arithmetic::Multiply)?;
    let (change, base) = sides(ratio, Arithmetic::Divide)?;
    let (later, earlier) = sides(change, Arithmetic::Subtract)?;
    let is_on_earlier = base.op == Op::Function(Function::Absolute) && base.args[0] == *earlier;
    (is_on_earlier && hundred.number() == Some(100.0)).then_some((later, earlier))
}

/// Which of a window's partitions makes it step from a month or a quarter to the same one of another year.
fn place_in_year(window: &Window) -> Option<usize> {
    let [Sort { by, is_descending: false, .. }] = &window.order[..] else { return None };
    let part = match by.ty.kind {
        Kind::Date(Grain::Month) => DatePart::Month,
        Kind::Date(Grain::Quarter) => DatePart::Quarter,
        _ => return None,
    };
    window.partition.iter().position(|own| own.op == Op::Function(Function::Part(part)) && own.args[0] == *by)
}

impl Words {
    pub fn list(self, items: impl IntoIterator<Item = String>, last: (&str, &str)) -> String {
        let mut items = items.into_iter().collect_vec();
        let Some(end) = items.pop() else { return String::new() };
        if items.is_empty() {
            end
        } else {
            format!("{}{}{end}", items.join(self.0.pick(", ", "、")), self.0.pick(last.0, last.1))
        }
    }

    fn all<'a>(self, exprs: impl IntoIterator<Item = &'a Expr>) -> String {
        self.list(exprs.into_iter().map(|expr| self.expr(expr)), (" and ", "和"))
    }

    pub fn value(self, value: &Value, kind: Kind) -> String {
        match (value, kind) {
            (Value::Blank, _) => self.0.pick("blank", "空白").into(),
            (Value::Number(number), Kind::YesNo) => {
                if *number == 0.0 { self.0.pick("no", "否") } else { self.0.pick("yes", "是") }.into()
            }
            (Value::Number(number), Kind::Number | Kind::Duration)
                if number.abs() >= 10_000.0 && number.fract() == 0.0 =>
            {
                quantity::written(*number)
            }
            (value, _) => value.to_string(),
        }
    }

    fn inside(self, inner: &Expr, least: u8) -> String {
        if tightness(inner) < least { format!("({})", self.expr(inner)) } else { self.expr(inner) }
    }

    fn compared(self, comparison: Comparison, is_date: bool, a: String, b: String) -> String {
        match (comparison, is_date) {
            (Comparison::Equal, _) => say!(self, "{a} is {b}", "{a}为{b}"),
            (Comparison::NotEqual, _) => say!(self, "{a} is not {b}", "{a}不是{b}"),
            (Comparison::Less, true) => say!(self, "{a} is before {b}", "{a}早于{b}"),
            (Comparison::Greater, true) => say!(self, "{a} is after {b}", "{a}晚于{b}"),
            (Comparison::AtMost, true) => say!(self, "{a} is {b} or earlier", "{a}不晚于{b}"),
            (Comparison::AtLeast, true) => say!(self, "{a} is {b} or later", "{a}不早于{b}"),
            (Comparison::Less, false) => say!(self, "{a} is under {b}", "{a}小于{b}"),
            (Comparison::Greater, false) => say!(self, "{a} is over {b}", "{a}大于{b}"),
            (Comparison::AtMost, false) => say!(self, "{a} is at most {b}", "{a}不超过{b}"),
            (Comparison::AtLeast, false) => say!(self, "{a} is at least {b}", "{a}不低于{b}"),
        }
    }

    fn function(self, function: Function, args: &[Expr]) -> String {
        let x = self.inside(&args[0], 4);
        let of = |english: &str, chinese: &str| {
            self.0.pick(format!("{english} of {x}"), format!("{x}的{chinese}"))
        };
        match function {
            Function::Round(0) => say!(self, "{}, rounded", "{}（取整）", self.expr(&args[0])),
            Function::Round(places) => {
                say!(self, "{} to {places} decimals", "{}（保留{places}位小数）", self.expr(&args[0]))
            }
            Function::Floor => say!(self, "{x} rounded down", "{x}向下取整"),
            Function::Ceiling => say!(self, "{x} rounded up", "{x}向上取整"),
            Function::Absolute => of("size", "绝对值"),
            Function::Lower | Function::Upper | Function::Trim | Function::AsText => x,
            Function::Length => of("length", "字数"),
            Function::Substring(from, Some(length)) => {
                say!(self, "{length} characters of {x} from {from}", "{x}第{from}位起的{length}个字")
            }
            Function::Substring(from, None) => say!(self, "{x} from character {from}", "{x}第{from}位起"),
            Function::Joined => args.iter().map(|arg| self.expr(arg)).join(" "),
            Function::FirstGiven => say!(self, "{x} (or else {})", "{x}（空白时为{}）", self.all(&args[1..])),
            Function::BlankIf => say!(self, "{x} (unless {})", "{x}（为{}时除外）", self.expr(&args[1])),
            Function::Truncate(Grain::Year) => of("year", "年份"),
            Function::Truncate(Grain::Quarter) => of("quarter", "季度"),
            Function::Truncate(Grain::Month) => of("month", "月份"),
            Function::Truncate(_) => of("day", "日期"),
            Function::Week => of("week", "周"),
            Function::Part(DatePart::Quarter) => of("quarter of the year", "季度（不分年）"),
            Function::Part(DatePart::Month | DatePart::MonthName) => {
                of("month of the year", "月份（不分年）")
            }
            Function::Part(DatePart::Day) => of("day of the month", "日"),
            Function::Part(DatePart::Weekday | DatePart::DayName) => of("weekday", "星期"),
            Function::Part(DatePart::Hour) => of("hour", "小时"),
            Function::DaysBetween => say!(self, "days from {} to {x}", "{}至{x}的天数", self.expr(&args[1])),
        }
    }

    fn window(self, inner: &Expr, window: &Window) -> String {
        let (x, by) = (self.expr(inner), self.all(window.order.iter().map(|sort| &sort.by)));
        let mut partition = window.partition.iter().collect_vec();
        let core = match (&inner.op, window.rows) {
            (Op::Lag(1), _) if let Some(at) = place_in_year(window).filter(|_| inner.args[1].is_null()) => {
                partition.remove(at);
                say!(self, "{} at that time in the previous year", "上年同期{}", self.expr(&inner.args[0]))
            }
            (Op::Rank(_), _) if !by.is_empty() => {
                say!(self, "{x} ({})", "{x}（{}）", self.order(&window.order, None))
            }
            (Op::Aggregate { .. }, Some([Some(back), ahead])) => {
                let span = ahead.map_or("…".into(), |ahead| (back + ahead + 1).to_string());
                say!(self, "{x} over {span} rows along {by}", "沿{by}的{span}行滑动{x}")
            }
            (Op::Aggregate { .. }, rows) if !by.is_empty() && rows != Some([None, None]) => {
                say!(self, "running {x} along {by}", "沿{by}累计的{x}")
            }
            (Op::Aggregate { .. }, _) => say!(self, "overall {x}", "总体的{x}"),
            _ if by.is_empty() => x,
            _ => say!(self, "{x} along {by}", "{x}（按{by}）"),
        };
        if partition.is_empty() {
            core
        } else {
            say!(self, "{core} within each {}", "各{}内{core}", self.all(partition))
        }
    }

    fn negation(self, inner: &Expr) -> String {
        let x = inner.args.first().map(|first| self.expr(first)).unwrap_or_default();
        match &inner.op {
            Op::IsBlank => say!(self, "{x} is not blank", "{x}不为空"),
            Op::Among => say!(
                self,
                "{x} is not {}",
                "{x}不是{}",
                self.list(inner.args[1..].iter().map(|value| self.expr(value)), (" or ", "或"))
            ),
            Op::Column(_) => say!(self, "{} is no", "{}为否", self.expr(inner)),
            _ => say!(self, "not ({})", "并非（{}）", self.expr(inner)),
        }
    }

    pub fn expr(self, expr: &Expr) -> String {
        let arg = |at: usize| self.expr(&expr.args[at]);
        match &expr.op {
            // An alias is the author's word, so the reading says what the column really is.
            Op::Column(ColumnOf { relation: Relation::Plan(plan), at, .. }) => {
                self.inside(&plan.outputs[*at].expr, 4)
            }
            // Import gives these names, whatever the file's language.
            Op::Column(column) if column.name() == "Year" => self.0.pick("Year", "年份").into(),
            Op::Column(column) if column.name() == "Period" => self.0.pick("Period", "时期").into(),
            Op::Column(column) => column.name().to_owned(),
            Op::Literal(value) => self.value(value, expr.ty.kind),
            Op::Negate => format!("−{}", self.inside(&expr.args[0], 4)),
            _ if let Some((later, earlier)) = growth(expr) => say!(
                self,
                "percentage change to {} from {}",
                "{}较{}的增长率",
                self.inside(later, 4),
                self.inside(earlier, 4)
            ),
            Op::Arithmetic(operator) => {
                let sign = ["+", "−", "×", "÷", "mod"][*operator as usize];
                format!(
                    "{} {sign} {}",
                    self.inside(&expr.args[0], tightness(expr)),
                    self.inside(&expr.args[1], tightness(expr) + 1)
                )
            }
            Op::Bin(width) => say!(self, "{} in steps of {width}", "{}（每{width}一组）", arg(0)),
            Op::Compare(comparison) => {
                self.compared(*comparison, expr.args[0].ty.kind.is_date(), arg(0), arg(1))
            }
            Op::Same => self.compared(Comparison::Equal, false, arg(0), arg(1)),
            Op::During(Comparison::Equal, period, written)
                if Kind::Date(period.grain) != expr.args[0].ty.kind =>
            {
                say!(self, "{} is in {written}", "{}在{written}内", arg(0))
            }
            Op::During(comparison, _, written) => self.compared(*comparison, true, arg(0), written.clone()),
            Op::And
                if let [from, to] = &expr.args[..]
                    && let Op::During(Comparison::AtLeast, _, first) = &from.op
                    && let Op::During(Comparison::AtMost, _, last) = &to.op
                    && from.args == to.args =>
            {
                say!(self, "{} is from {first} to {last}", "{}在{first}至{last}", self.expr(&from.args[0]))
            }
            Op::And => expr.args.iter().map(|part| self.inside(part, 1)).join(self.0.pick(" and ", "且")),
            Op::Or => expr.args.iter().map(|part| self.inside(part, 2)).join(self.0.pick(" or ", "或")),
            Op::Not => self.negation(&expr.args[0]),
            Op::IsBlank => say!(self, "{} is blank", "{}为空", arg(0)),
            Op::Among => self.compared(
                Comparison::Equal,
                false,
                arg(0),
                self.list((1..expr.args.len()).map(arg), (" or ", "或")),
            ),
            Op::Like => match arg(1).strip_prefix('%').and_then(|rest| rest.strip_suffix('%')) {
                Some(part) => say!(self, "{} contains {part}", "{}包含{part}", arg(0)),
                None => say!(self, "{} is like {}", "{}形如{}", arg(0), arg(1)),
            },
            Op::Case => {
                let whens = expr.args.iter().tuples().map(|(when, then)| {
                    say!(self, "{1} if {0}", "{0}时为{1}", self.expr(when), self.expr(then))
                });
                let otherwise = expr
                    .args
                    .last()
                    .filter(|last| !last.is_null())
                    .map(|last| say!(self, "otherwise {}", "否则为{}", self.expr(last)));
                format!("({})", whens.chain(otherwise).join(self.0.pick(", ", "，")))
            }
            Op::Function(function) => self.function(*function, &expr.args),
            Op::Aggregate { function, is_distinct, is_filtered } => {
                let over = expr
                    .args
                    .first()
                    .filter(|_| expr.args.len() > usize::from(*is_filtered))
                    .map(|over| self.inside(over, 3));
                let over = over.map(|over| {
                    if *is_distinct { say!(self, "different {over}", "不同{over}") } else { over }
                });
                let core = match (function, over) {
                    (_, None) => self.0.pick("number of rows", "行数").into(),
                    (Aggregate::Count, Some(x)) => say!(self, "number of {x}", "{x}的个数"),
                    (Aggregate::Sum, Some(x)) if x.ends_with("合计") => say!(self, "sum of {x}", "{x}之和"),
                    (Aggregate::Sum, Some(x)) => say!(self, "sum of {x}", "{x}的合计"),
                    (Aggregate::Mean, Some(x)) => say!(self, "average of {x}", "{x}的平均值"),
                    (Aggregate::Minimum, Some(x)) => say!(self, "lowest {x}", "{x}的最小值"),
                    (Aggregate::Maximum, Some(x)) => say!(self, "highest {x}", "{x}的最大值"),
                    (Aggregate::Median, Some(x)) => say!(self, "median of {x}", "{x}的中位数"),
                };
                if *is_filtered {
                    say!(self, "{core} (where {})", "{core}（{}）", arg(expr.args.len() - 1))
                } else {
                    core
                }
            }
            Op::Over(window) => self.window(&expr.args[0], window),
            Op::Rank(Ranking::RowNumber) => self.0.pick("place", "序号").into(),
            Op::Rank(_) => self.0.pick("rank", "名次").into(),
            Op::Lag(steps) => {
                let x = if expr.args[1].is_null() {
                    arg(0)
                } else {
                    self.function(Function::FirstGiven, &expr.args)
                };
                match steps {
                    1 => say!(self, "previous {x}", "上一个{x}"),
                    -1 => say!(self, "next {x}", "下一个{x}"),
                    2.. => say!(self, "{x} {steps} rows before", "{steps}行之前的{x}"),
                    _ => say!(self, "{x} {} rows after", "{}行之后的{x}", -steps),
                }
            }
            Op::AmongRows(plan) if let Some([page, key]) = link_of(plan) => {
                say!(self, "{0} is one that {page} names under {key}", "{0}在{page}的{key}中", arg(0))
            }
            Op::AmongRows(plan) => {
                let tables = plan
                    .tables()
                    .map(|(_, table)| say!(self, "in {}, ", "{}中的", table.name))
                    .next()
                    .unwrap_or_default();
                say!(self, "{} is among ({tables}{})", "{}属于（{tables}{}）", arg(0), self.clauses(plan))
            }
            Op::Exists(plan) => {
                say!(self, "there is a row where {}", "存在{}的行", self.conditions(plan).unwrap_or_default())
            }
            Op::Scalar(plan) => format!("({})", self.clauses(plan)),
        }
    }

    fn order(self, order: &[Sort], obvious: Option<&Expr>) -> String {
        let sort = |sort: &Sort| {
            let (english, chinese) = match (sort.by.ty.kind, sort.is_descending) {
                (Kind::Date(_), false) => ("earliest first", "从早到晚"),
                (Kind::Date(_), true) => ("latest first", "从晚到早"),
                (Kind::Text | Kind::Picture, false) => ("from A to Z", "按字序"),
                (Kind::Text | Kind::Picture, true) => ("from Z to A", "按字序倒排"),
                (_, false) => ("smallest first", "从小到大"),
                (_, true) => ("largest first", "从大到小"),
            };
            let way = self.0.pick(english, chinese);
            match english.strip_suffix(" first") {
                _ if obvious == Some(&sort.by) => way.to_owned(),
                Some(most) if self.0 == Language::English => format!("{most} {} first", self.expr(&sort.by)),
                _ => say!(self, "{} {way}", "{}{way}", self.expr(&sort.by)),
            }
        };
        order.iter().map(sort).join(self.0.pick(", then ", "，再"))
    }

    /// What picks the source rows, in this plan and those that it reads.
    pub fn conditions(self, plan: &Plan) -> Option<String> {
        let inner = plan.inputs.iter().filter_map(|input| {
            if let Relation::Plan(plan) = &input.relation { self.conditions(plan) } else { None }
        });
        let own = plan.filter.iter().flat_map(Expr::conjuncts).map(|condition| self.test(condition));
        Some(inner.chain(own).unique().join(self.0.pick(" and ", "且"))).filter(|all| !all.is_empty())
    }

    fn test(self, condition: &Expr) -> String {
        if matches!(condition.op, Op::Column(_)) {
            say!(self, "{} is yes", "{}为是", self.expr(condition))
        } else {
            self.inside(condition, 1)
        }
    }

    /// All that narrows or orders a plan's rows, after what it shows.
    fn steps(self, plan: &Plan, obvious: Option<&Expr>) -> Vec<String> {
        let mut steps = Vec::new();
        for (at, input) in plan.inputs.iter().enumerate() {
            if let Relation::Plan(inner) = &input.relation {
                let by = inner.groups.as_ref().filter(|keys| !keys.is_empty() && plan.groups.is_some());
                steps.extend(by.map(|keys| say!(self, "taken for each {}", "先按{}汇总", self.all(keys))));
                steps.extend(self.steps(inner, None));
            }
            let keys = input.on.iter().flat_map(Expr::conjuncts).map(|on| match (&on.op, &on.args[..]) {
                (Op::Compare(Comparison::Equal), [a, b]) if self.expr(a) == self.expr(b) => self.expr(a),
                _ => self.test(on),
            });
            if let (Relation::Table(table), true) = (&input.relation, at > 0 && input.on.is_some()) {
                steps.push(say!(
                    self,
                    "joined to {} on {}",
                    "与{}按{}连接",
                    table.name,
                    self.list(keys, (" and ", "且"))
                ));
            }
        }
        let tests = |condition: &Expr| {
            condition.conjuncts().into_iter().map(|part| self.test(part)).join(self.0.pick(" and ", "且"))
        };
        steps.extend(plan.filter.as_ref().map(|filter| say!(self, "where {}", "其中{}", tests(filter))));
        steps.extend(
            plan.having
                .iter()
                .chain(&plan.qualify)
                .map(|condition| say!(self, "only where {}", "仅限{}", tests(condition))),
        );
        steps.extend((!plan.order.is_empty()).then(|| self.order(&plan.order, obvious)));
        steps.extend(match (plan.offset, plan.limit) {
            (0, None) => None,
            (0, Some(limit)) => Some(say!(self, "the first {limit}", "前{limit}项")),
            (offset, None) => Some(say!(self, "all but the first {offset}", "除去前{offset}项")),
            (offset, Some(limit)) => {
                Some(say!(self, "places {} to {}", "第{}至{}项", offset + 1, offset + limit))
            }
        });
        steps
    }

    fn clauses(self, plan: &Plan) -> String {
        let outputs = plan.outputs.iter().map(|output| &output.expr).collect_vec();
        let is_key = |expr: &Expr| match &plan.groups {
            Some(groups) => groups.contains(expr),
            None => {
                !expr.ty.kind.is_measure()
                    || outputs.iter().any(|other| other.is_summary()) && !expr.is_summary()
            }
        };
        let (mut keys, shown): (Vec<&Expr>, Vec<&Expr>) = outputs.iter().partition(|expr| is_key(expr));
        keys.extend(plan.groups.iter().flatten().filter(|key| !outputs.contains(key)));
        let head = match (self.all(shown.iter().copied()), self.all(keys.iter().copied())) {
            (shown, keys) if shown.is_empty() || keys.is_empty() => format!("{shown}{keys}"),
            (shown, keys) if plan.groups.is_some() => say!(self, "{shown} by {keys}", "按{keys}统计{shown}"),
            (shown, keys) => say!(self, "{shown} by {keys}", "各{keys}的{shown}"),
        };
        let head =
            if plan.is_distinct { say!(self, "each different {head}", "不重复的{head}") } else { head };
        std::iter::once(head)
            .chain(self.steps(plan, shown.iter().copied().exactly_one().ok()))
            .join(self.0.pick(", ", "，"))
    }

    pub fn plan(self, plan: &Plan) -> String {
        capitalised(&self.clauses(plan))
    }
}

/// The page and the key, where a plan gives the pages that one names.
fn link_of(plan: &Plan) -> Option<[&str; 2]> {
    let given = |name: &str| {
        let is_on = |own: &&Expr| {
            own.op == Op::Compare(Comparison::Equal)
                && own.args[0].source_column().is_some_and(|column| column.name == name)
        };
        plan.filter.as_ref()?.conjuncts().into_iter().find(is_on)?.args[1].value()?.text()
    };
    let (table, at) = plan.outputs[0].expr.origin()?;
    let is_plain = plan.filter.as_ref()?.conjuncts().len() == 2
        && plan.inputs.len() == 1
        && plan.limit.is_none()
        && plan.groups.is_none();
    (is_plain && table.form == crate::Form::Pages && table.columns[at].name == "Linked")
        .then_some([given("Page")?, given("Key")?])
}
