//! Queries near a faulty one, to offer to its author.

use itertools::Itertools;
use sqlparser::ast::{self, BinaryOperator, GroupByExpr, SelectItem, SetExpr};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::bind::parse;
use super::{Context, MAX_SQL_CHARS, check, quoted};
use crate::{Table, Value, names};

/// No name has more words than this.
const MAX_NAME_WORDS: usize = 8;
const AGGREGATES: [&str; 7] = ["count", "sum", "avg", "mean", "min", "max", "median"];

/// As it needs least escaping inside JSON.
pub fn name(name: &str) -> String {
    let is_bare = matches!(&tokens_of(name)[..], [Token::Word(word)] if word.value == name && !is_reserved(word.keyword));
    if is_bare { name.to_owned() } else { quoted(name, '`') }
}

fn is_reserved(keyword: Keyword) -> bool {
    use sqlparser::keywords::{RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_IDENTIFIER, RESERVED_FOR_TABLE_ALIAS};
    let lists = [RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_IDENTIFIER, RESERVED_FOR_TABLE_ALIAS];
    lists.concat().contains(&keyword) || matches!(keyword, Keyword::CASE | Keyword::NOT | Keyword::NULL)
}

fn tokens_of(sql: &str) -> Vec<Token> {
    let mut tokens = Tokenizer::new(&GenericDialect, sql).tokenize().unwrap_or_default();
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    tokens
}

fn written(token: &Token) -> String {
    match token {
        Token::SingleQuotedString(text) => quoted(text, '\''),
        Token::Word(word) => {
            word.quote_style.map_or_else(|| word.value.clone(), |_| quoted(&word.value, '`'))
        }
        other => other.to_string(),
    }
}

/// The one of `known` that is spelt nearly so, or is the only one to hold it.
fn near<'a>(wanted: &str, known: &[&'a str]) -> Option<&'a str> {
    let (wanted_key, best) = (names::key(wanted), *names::likeliest(wanted, known.iter().copied()).first()?);
    let holds = |name: &&&str| {
        let key = names::key(name);
        key.len().min(wanted_key.len()) > 2 && (key.contains(&wanted_key) || wanted_key.contains(&key))
    };
    let is_slip = strsim::normalized_damerau_levenshtein(&wanted_key, &names::key(best)) >= 0.7;
    known.iter().filter(holds).exactly_one().ok().copied().or(is_slip.then_some(best))
}

/// With names of several words quoted, where it is refused without. That changes no meaning, so it may be run.
pub fn with_names_quoted(sql: &str, context: Context) -> Option<String> {
    let is_refused = sql.len() <= MAX_SQL_CHARS && check(sql, context).is_err();
    let quoted = is_refused
        .then(|| respelt(sql, context, false))
        .filter(|own| tokens_of(own).len() < tokens_of(sql).len())?;
    parse(&quoted).ok().map(|query| query.to_string())
}

/// With each name quoted where it must be. With `guesses`, names and values are also spelt as the tables have them.
fn respelt(sql: &str, context: Context, guesses: bool) -> String {
    let tokens = tokens_of(sql);
    let word = |at: usize| if let Some(Token::Word(word)) = tokens.get(at) { Some(word) } else { None };
    let follows = |at: usize, keywords: &[Keyword]| {
        word(at.wrapping_sub(1)).is_some_and(|before| keywords.contains(&before.keyword))
    };
    let is_source = |at: usize| follows(at, &[Keyword::FROM, Keyword::JOIN]);
    let own_names = (0..tokens.len())
        .filter(|at| {
            let is_named_query = word(at + 1).is_some_and(|next| next.keyword == Keyword::AS)
                && tokens.get(at + 2) == Some(&Token::LParen);
            follows(*at, &[Keyword::AS])
                || is_named_query
                || tokens.get(at + 1) == Some(&Token::Period) && !is_source(*at)
        })
        .filter_map(|at| Some(word(at)?.value.as_str()))
        .chain(context.earlier.iter().map(|(id, _)| id.as_str()))
        .collect_vec();
    let table_names = context.tables.iter().map(|table| table.name.as_str()).collect_vec();
    let table_for =
        |wanted: &str| near(wanted, &table_names).or(table_names.iter().copied().exactly_one().ok());
    let sources = (0..tokens.len())
        .filter(|at| is_source(*at))
        .filter_map(|at| table_for(&word(at)?.value))
        .collect_vec();
    let read: Vec<&Table> =
        context.tables.iter().map(|own| &**own).filter(|own| sources.contains(&own.name.as_str())).collect();
    let columns = || read.iter().flat_map(|table| &table.columns);
    let column_names = columns().map(|column| column.name.as_str()).unique().collect_vec();
    let exact = |wanted: &str, known: &[&str]| {
        known.iter().find(|own| names::key(own) == names::key(wanted)).map(|own| name(own))
    };

    let (mut parts, mut at, mut last_column) = (Vec::new(), 0, String::new());
    while let Some(token) = tokens.get(at) {
        let known = if is_source(at) { &table_names } else { &column_names };
        let longest = (2..=2 * MAX_NAME_WORDS).rev().find_map(|length| {
            let run = tokens.get(at..at + length).filter(|run| {
                matches!(&run[0], Token::Word(first) if first.quote_style.is_none())
                    && !matches!(run[length - 1], Token::Minus | Token::Period)
            })?;
            Some((length, exact(&run.iter().join(""), known)?))
        });
        let values = || {
            let own = columns().filter(|column| name(&column.name) == last_column);
            own.flat_map(|column| &column.values).map(String::as_str).collect_vec()
        };
        let (length, mended) = match token {
            _ if longest.is_some() => longest.map(|(length, name)| (length, Some(name))).unwrap_or_default(),
            _ if !guesses => (1, None),
            Token::Word(own) if tokens.get(at + 1) == Some(&Token::LParen) && own.quote_style.is_none() => {
                (1, None)
            }
            Token::Word(own)
                if own_names.contains(&own.value.as_str()) && exact(&own.value, known).is_none() =>
            {
                (1, None)
            }
            Token::Word(own) if is_source(at) => (1, table_for(&own.value).map(name)),
            Token::Word(own) if own.quote_style.is_none() && own.keyword != Keyword::NoKeyword => {
                // Many words that people name columns with are keywords too.
                let is_listed = matches!(tokens.get(at + 1), Some(Token::Comma | Token::RParen))
                    && !matches!(own.keyword, Keyword::NULL | Keyword::DESC | Keyword::ASC | Keyword::END);
                (
                    1,
                    is_listed
                        .then(|| exact(&own.value, known).or(near(&own.value, known).map(name)))
                        .flatten(),
                )
            }
            Token::Word(own) => {
                let as_value = || values().contains(&own.value.as_str()).then(|| quoted(&own.value, '\''));
                (1, exact(&own.value, known).or_else(as_value).or(near(&own.value, known).map(name)))
            }
            Token::SingleQuotedString(text) if !text.contains('%') && !values().contains(&text.as_str()) => {
                let as_value = near(text, &values()).map(|value| quoted(value, '\''));
                (1, as_value.or_else(|| exact(text, known).filter(|_| !follows(at, &[Keyword::AS]))))
            }
            _ => (1, None),
        };
        let part = mended.unwrap_or_else(|| written(token));
        if let Some(column) = exact(part.trim_matches('`'), &column_names) {
            last_column = column;
        }
        parts.push(part);
        at += length;
    }
    parts.join(" ")
}

fn select_of(query: &mut ast::Query) -> Option<&mut ast::Select> {
    if let SetExpr::Select(select) = &mut *query.body { Some(select) } else { None }
}

fn aggregates(expr: &ast::Expr) -> bool {
    tokens_of(&expr.to_string()).iter().tuple_windows().any(|pair| {
        matches!(pair, (Token::Word(word), Token::LParen) if AGGREGATES.contains(&word.value.to_lowercase().as_str()))
    })
}

/// With what it selects and what it groups by brought into line.
fn regrouped(sql: &str) -> Option<String> {
    let mut query = parse(sql).ok()?;
    let select = select_of(&mut query)?;
    let GroupByExpr::Expressions(groups, _) = &mut select.group_by else { return None };
    let output = |item: &SelectItem| match item {
        SelectItem::UnnamedExpr(expr) => Some((expr.clone(), String::new())),
        SelectItem::ExprWithAlias { expr, alias } => Some((expr.clone(), alias.value.clone())),
        _ => None,
    };
    let outputs: Vec<_> = select.projection.iter().map(output).collect::<Option<_>>()?;
    let key = |text: &dyn std::fmt::Display| names::key(&text.to_string().replace(['`', '"'], ""));
    let is_selected = |group: &ast::Expr| {
        matches!(group, ast::Expr::Value(_))
            || outputs.iter().any(|(expr, alias)| [key(expr), key(alias)].contains(&key(group)))
    };
    let unselected = groups.iter().filter(|group| !is_selected(group)).cloned().collect_vec();
    let keys = outputs.iter().map(|(expr, _)| expr).filter(|expr| !aggregates(expr)).cloned().collect_vec();
    let at = outputs.iter().position(|(expr, _)| aggregates(expr));
    *groups = if at.is_some() { [keys, unselected.clone()].concat() } else { Vec::new() };
    let at = at.unwrap_or(outputs.len());
    select.projection.splice(at..at, unselected.into_iter().map(SelectItem::UnnamedExpr));
    Some(query.to_string())
}

/// Queries that mend a refused one's names, values or groups, and pass every check that needs no rows.
pub fn mended(sql: &str, context: Context) -> Vec<String> {
    if sql.len() > MAX_SQL_CHARS {
        return Vec::new();
    }
    let Ok(respelt) = parse(&respelt(sql, context, true)).map(|query| query.to_string()) else {
        return Vec::new();
    };
    let candidates = [Some(respelt.clone()), regrouped(&respelt)];
    candidates.into_iter().flatten().unique().filter(|own| check(own, context).is_ok()).collect()
}

/// With the groups selected, where some are not: its rows could not be told apart.
pub fn with_groups_shown(sql: &str) -> Option<String> {
    let outputs = |sql: &str| Some(select_of(&mut parse(sql).ok()?)?.projection.len());
    regrouped(sql).filter(|own| outputs(own) > outputs(sql))
}

/// What picks some rows and not others.
#[derive(Debug, Clone, PartialEq)]
pub enum Restriction {
    /// One of the conditions that `AND` joins in `WHERE` or `HAVING`, as it is written and by its literals.
    Condition(String, Vec<Value>),
    Limit(f64),
}

fn literals(sql: &str) -> Vec<Value> {
    let literal = |token: Token| match token {
        Token::SingleQuotedString(text) => Some(Value::Text(text)),
        Token::Number(digits, _) => digits.parse().ok().map(Value::Number),
        _ => None,
    };
    tokens_of(sql).into_iter().filter_map(literal).collect()
}

fn conjuncts(condition: ast::Expr) -> Vec<ast::Expr> {
    match condition {
        ast::Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
            [conjuncts(*left), conjuncts(*right)].concat()
        }
        other => vec![other],
    }
}

/// The outermost query's restrictions that `keeps` turns down, as they are written, and the query without them.
pub fn without(sql: &str, keeps: impl Fn(&Restriction) -> bool) -> Option<(Vec<String>, String)> {
    let (mut query, mut dropped) = (parse(sql).ok()?, Vec::new());
    let select = select_of(&mut query)?;
    for clause in [&mut select.selection, &mut select.having] {
        let (kept, others): (Vec<_>, Vec<_>) =
            clause.take().into_iter().flat_map(conjuncts).partition(|own| {
                let literals = literals(&own.to_string());
                literals.is_empty() || keeps(&Restriction::Condition(own.to_string(), literals))
            });
        dropped.extend(others.iter().map(ToString::to_string));
        *clause = kept.into_iter().reduce(|left, right| ast::Expr::BinaryOp {
            left: left.into(),
            op: BinaryOperator::And,
            right: right.into(),
        });
    }
    let is_dropped = |limit: &mut ast::LimitClause| matches!(literals(&limit.to_string())[..], [Value::Number(count)] if !keeps(&Restriction::Limit(count)));
    dropped.extend(query.limit_clause.take_if(is_dropped).map(|limit| limit.to_string().trim().to_owned()));
    (!dropped.is_empty()).then(|| (dropped, query.to_string()))
}
