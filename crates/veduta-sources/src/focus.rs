//! Which sections of a page answer a question.

use itertools::Itertools;
use veduta_core::lexicon::{concepts, is_generic};
use veduta_core::text::name_key;

use crate::{Article, Excerpt, Section};

const PER_FOCUS: usize = 2;
const PER_HEADING: usize = 12;
const OPENING: usize = 4;
const MAX_HEADINGS: usize = 150;

/// What a section is about, worked out once for any number of questions.
pub struct Gist {
    /// The concepts of the nearest heading, and of that heading with each key.
    labels: Vec<Vec<String>>,
    text: Vec<String>,
}

impl Gist {
    pub fn of(section: &Section) -> Self {
        let telling = |text: &str| -> Vec<String> {
            concepts(text).into_iter().filter(|concept| !is_generic(concept)).collect()
        };
        let heading = section.headings.last().map_or("", String::as_str);
        let keys = section.fields.iter().filter_map(|field| field.key.as_deref());
        let labels = keys
            .flat_map(|key| [telling(key), telling(&format!("{heading} {key}"))])
            .chain([telling(heading)]);
        let text: Vec<&str> = section
            .headings
            .iter()
            .chain(section.fields.iter().map(|field| &field.text))
            .map(String::as_str)
            .collect();
        Self { labels: labels.collect(), text: concepts(&text.join("\n")) }
    }

    /// A label that says just what was asked counts most, then one that says more, then the text.
    pub fn score(&self, wanted: &[String]) -> f64 {
        let shared =
            |concepts: &[String]| wanted.iter().filter(|concept| concepts.contains(concept)).count() as f64;
        let label = |label: &Vec<String>| shared(label) * (1.0 + shared(label) / label.len().max(1) as f64);
        let best_label = self.labels.iter().map(label).fold(0.0, f64::max);
        let heading = self.labels.last().map_or(0.0, label);
        2.0 * best_label + 0.5 * heading + shared(&self.text)
    }
}

/// The best `limit` sections for `wanted`, as indices into `gists`, leaving out those far behind the first.
pub fn best(gists: &[Gist], wanted: &[String], limit: usize) -> Vec<usize> {
    let mut scored: Vec<(usize, f64)> =
        gists.iter().map(|gist| gist.score(wanted)).enumerate().filter(|(_, score)| *score > 0.0).collect();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    let top = scored.first().map_or(0.0, |first| first.1);
    scored.into_iter().take(limit).filter(|(_, score)| *score >= top * 0.6).map(|(index, _)| index).collect()
}

/// The sections that each focus asks for, from each article. A focus that is a heading, or a path of them, gets exactly that.
pub fn read(articles: &[Article], focus: &[String]) -> Excerpt {
    let mut reading = Excerpt::default();
    for article in articles {
        let mut chosen = if focus.is_empty() || article.sections.len() == 1 {
            (0..article.sections.len().min(OPENING)).collect()
        } else {
            focus.iter().flat_map(choose(article)).unique().collect_vec()
        };
        reading.more += chosen.split_off(chosen.len().min(PER_HEADING * focus.len().max(1))).len();
        if focus.is_empty() || chosen.is_empty() {
            let rest =
                article.sections.iter().skip(chosen.len()).filter_map(|section| section.headings.last());
            reading.more += rest.clone().skip(MAX_HEADINGS).count();
            reading.other_headings.extend(rest.take(MAX_HEADINGS).cloned());
        }
        reading.passages.extend(chosen.into_iter().map(|index| article.passage(&article.sections[index])));
    }
    reading.other_headings.dedup();
    reading
}

fn choose(article: &Article) -> impl FnMut(&String) -> Vec<usize> {
    let mut gists = None;
    move |focus| {
        let headed = |wanted: &str, heading_of: fn(&[String]) -> String| -> Vec<usize> {
            let wanted = name_key(wanted);
            let is_headed =
                |index: &usize| name_key(&heading_of(&article.sections[*index].headings)) == wanted;
            (0..article.sections.len()).filter(is_headed).collect()
        };
        let mut exact = headed(focus, |headings| headings.join(" "));
        if exact.is_empty() {
            let heading = focus.split(" › ").next().unwrap_or(focus);
            exact = headed(heading, |headings| headings.last().cloned().unwrap_or_default());
        }
        if !exact.is_empty() {
            return exact;
        }
        let gists: &Vec<Gist> = gists.get_or_insert_with(|| article.sections.iter().map(Gist::of).collect());
        best(gists, &concepts(focus), PER_FOCUS)
    }
}
