//! Whether anything gives a reason for a query's conditions.

use itertools::Itertools;
use veduta_core::episode::Episode;
use veduta_core::text::{contains_phrase, has_han, name_key, tokens};
use veduta_reader::Mentions;
use veduta_table::Value;
use veduta_table::period::Period;
use veduta_table::query::mend::{self, Restriction};

use crate::Run;

/// "Europe" and "European" share so many letters.
const SHARED_START: usize = 4;

/// What the sources have said that could lead to a condition. A result with none lists every value, which is no reason to pick one.
pub fn reasons(episode: &Episode) -> String {
    let evidence = &episode.evidence;
    let picked = evidence
        .results
        .iter()
        .filter(|own| contains_phrase(&own.sql, "where") || contains_phrase(&own.sql, "limit"));
    // The first line is the reading, which only repeats the query.
    let rows = picked.filter_map(|own| Some(own.summary.split_once('\n')?.1.to_owned()));
    rows.chain(evidence.passages.iter().map(|own| own.text())).join("\n")
}

/// Whether the request, or what a source has said since, gives a reason for it.
fn is_asked(episode: &Episode, mentions: &Mentions, restriction: &Restriction) -> bool {
    let request = episode.user_words();
    let is_number = |number: f64| {
        let scaled = |asked: &f64| {
            (-9..=9).any(|power| (asked * 10f64.powi(power) - number).abs() <= number.abs() * 1e-9)
        };
        // A year may have two digits in the table or in the request.
        mentions
            .numbers
            .iter()
            .any(|asked| scaled(asked) || asked.max(number) >= 1900.0 && asked % 100.0 == number % 100.0)
    };
    let is_text = |text: &str| {
        let key = name_key(text);
        let start: String = key.chars().take(SHARED_START).collect();
        let has_start = start.chars().count() == SHARED_START
            && tokens(&request).iter().any(|own| own.folded.starts_with(&start));
        contains_phrase(&request, text.trim_matches('%'))
            || has_start
            || mentions
                .named
                .iter()
                .flat_map(|own| own.values.iter().chain([&own.column]))
                .any(|own| name_key(own) == key)
            || has_han(&request) && !has_han(text)
            || contains_phrase(&reasons(episode), text)
    };
    let is_backed = |literal: &Value| match literal {
        _ if mentions.picks_time && Period::parse(&literal.to_string()).is_some() => true,
        Value::Number(number) => is_number(*number),
        Value::Text(text) => text.parse().map_or_else(|_| is_text(text), is_number),
        Value::Blank => true,
    };
    match restriction {
        Restriction::Condition(text, literals) => {
            let is_tested =
                |column: &String| contains_phrase(&text.replace('_', " "), &column.replace('_', " "));
            literals.iter().any(is_backed) || mentions.tested.iter().any(is_tested)
        }
        Restriction::Limit(count) => mentions.picks_rank || is_number(*count),
    }
}

/// The restrictions that nothing asks for, and the query without them. A revision's may be its parent's.
pub async fn unasked(run: &Run, sql: &str) -> Option<(Vec<String>, String)> {
    let mentions = run.mentions().await.ok().filter(|_| run.episode.revision.is_none())?;
    mend::without(sql, |restriction| is_asked(&run.episode, mentions, restriction))
}
