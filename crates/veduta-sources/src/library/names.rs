//! Finding the library's subjects in a request or a passage.

use itertools::Itertools;
use rusqlite::Connection;
use veduta_core::evidence::{Mention, Passage};
use veduta_core::lexicon::is_function_word;
use veduta_core::text::{Kind, key_of, name_key, tokens};

use crate::{Named, Result};

const MAX_NAME_TOKENS: usize = 24;

/// The title that a name means, and the name as the library writes it. An alias that several subjects share means none.
pub fn resolve(index: &Connection, key: &str) -> Result<Option<(String, String)>> {
    let mut query = index.prepare_cached("SELECT rank, title, written FROM names JOIN records ON records.id = record WHERE key = ? ORDER BY rank LIMIT 8")?;
    let rows: Vec<(u8, String, String)> = query
        .query_map([key], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
        .collect::<rusqlite::Result<_>>()?;
    let Some((best, title, written)) = rows.first() else { return Ok(None) };
    let shared = rows.iter().any(|(rank, other, _)| rank == best && name_key(other) != name_key(title));
    Ok((!shared && !key.is_empty()).then(|| (title.clone(), written.clone())))
}

/// The longest name at each place in `text`.
pub fn find(index: &Connection, text: &str) -> Result<Vec<Named>> {
    let tokens = tokens(text);
    let mut longer =
        index.prepare_cached("SELECT 1 FROM names WHERE key > ?1 || ' ' AND key < ?1 || '!' LIMIT 1")?;
    let mut found = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        let mut longest = None;
        let opens = tokens[start].kind != Kind::Mark && tokens[start].folded != "the";
        for end in (start + 1..=tokens.len().min(start + MAX_NAME_TOKENS)).take_while(|_| opens) {
            let (words, last) = (&tokens[start..end], &tokens[end - 1]);
            let key = key_of(words);
            let span = words[0].span.start..last.span.end;
            if last.folded != "the"
                && (last.kind != Kind::Mark || key.ends_with(&last.folded))
                && let Some((title, written)) = resolve(index, &key)?
            {
                // "US" and "IN" are names; "us" and "in" are not. Nor does a list run two names together.
                let needs_case = words.len() == 1
                    && (is_function_word(last) && last.kind == Kind::Word
                        || matches!(key.as_str(), "us" | "me" | "car" | "can" | "may"));
                let breaks = |name: &str| name.contains([',', ';', '、', '，']);
                if (!needs_case || text[span.clone()] == written)
                    && (breaks(&written) || !breaks(&text[span.clone()]))
                {
                    longest = Some((end, Named { span, title }));
                }
            }
            if !longer.exists([&key])? {
                break;
            }
        }
        start = longest.as_ref().map_or(start + 1, |(end, _)| *end);
        found.extend(longest.map(|(_, named)| named));
    }
    Ok(found)
}

/// Notes the other subjects that a passage names, for the gate, and drops any alias that is really another's name.
pub fn annotate(index: &Connection, mut passage: Passage) -> Result<Passage> {
    let own = name_key(&passage.title);
    let mut aliases = Vec::new();
    for alias in std::mem::take(&mut passage.aliases) {
        if resolve(index, &name_key(&alias))?.is_some_and(|(title, _)| name_key(&title) == own) {
            aliases.push(alias);
        }
    }
    passage.aliases = aliases;
    let mut found = mentions(index, &passage.text())?;
    for mention in mentions(index, &passage.headings.join("\n"))? {
        if !is_usual_heading(index, &own, &mention.written)? {
            found.push(mention);
        }
    }
    passage.mentions =
        found.into_iter().filter(|mention| name_key(&mention.subject) != own).unique().collect_vec();
    Ok(passage)
}

/// A heading that like pages share is a topic, whatever else has its name.
fn is_usual_heading(index: &Connection, page: &str, heading: &str) -> Result<bool> {
    let sql = "SELECT 1 FROM records WHERE collection = (SELECT collection FROM names JOIN records ON records.id = record \
        WHERE key = ? AND rank = 0) AND NOT is_row AND instr(body, ?) LIMIT 1 OFFSET 1";
    Ok(index.prepare_cached(sql)?.exists([page, &serde_json::json!(heading).to_string()])?)
}

/// The subjects that a text names, leaving out common words that are spelt like one.
pub fn mentions(index: &Connection, text: &str) -> Result<Vec<Mention>> {
    let mention = |named: Named| {
        let written = &text[named.span];
        let is_common_word =
            written.starts_with(char::is_lowercase) && !named.title.starts_with(char::is_lowercase);
        (!is_common_word && written.contains(char::is_alphabetic))
            .then(|| Mention { written: written.to_owned(), subject: named.title })
    };
    Ok(find(index, text)?.into_iter().filter_map(mention).collect())
}
