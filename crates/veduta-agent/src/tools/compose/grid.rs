//! Items by labels, with every value through the gate.

use veduta_core::action::{Item, Layout};
use veduta_core::episode::Episode;
use veduta_core::fact::{Fact, Missing};
use veduta_core::gate::{Gate, check_name};
use veduta_core::page::Block;
use veduta_core::text::name_key;

pub const MAX_ITEMS: usize = 20;
pub const MAX_LABELS: usize = 12;
const MAX_POINTS: usize = 24;
pub const MAX_TEXT_CHARS: usize = 600;

pub struct Grid<'a> {
    pub labels: Vec<String>,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub item: &'a Item,
    /// One for each label.
    pub cells: Vec<Option<Fact>>,
}

impl Grid<'_> {
    pub fn facts(&self) -> Vec<Fact> {
        self.rows.iter().flat_map(|row| row.cells.iter().flatten().cloned()).collect()
    }

    pub fn missing(&self) -> Vec<Missing> {
        let gaps = self.rows.iter().flat_map(|row| {
            let empty = row.cells.iter().zip(&self.labels).filter(|(cell, _)| cell.is_none());
            empty.map(|(_, label)| Missing { subject: row.item.subject.clone(), label: label.clone() })
        });
        gaps.collect()
    }

    pub fn column(&self, position: usize) -> impl Iterator<Item = &Fact> {
        self.rows.iter().filter_map(move |row| row.cells[position].as_ref())
    }
}

/// Each reason starts with what it is about. Only the first is given whole, since a small model mends one at a time.
pub fn refuse(reasons: Vec<String>) -> Result<(), String> {
    let Some((first, others)) = reasons.split_first() else { return Ok(()) };
    let others: Vec<&str> = others.iter().map(|why| why.split(": ").next().unwrap_or(why)).collect();
    let more =
        if others.is_empty() { String::new() } else { format!("\nAlso refused: {}.", others.join("; ")) };
    Err(format!("nothing was composed. {first}{more}"))
}

pub fn gated<'a>(
    episode: &Episode,
    title: &str,
    block: &'a Block,
    layout: Layout,
) -> Result<Grid<'a>, String> {
    let least = usize::from(layout != Layout::Poster || title.trim().is_empty());
    if !(least..=MAX_ITEMS).contains(&block.items.len()) {
        return Err(format!(
            "a layout takes 1 to {MAX_ITEMS} `items`, not {}; split a longer list over several carriers",
            block.items.len()
        ));
    }
    let mut labels: Vec<String> = Vec::new();
    for claim in block.items.iter().flat_map(|item| &item.facts) {
        if !labels.iter().any(|label| name_key(label) == name_key(&claim.label)) {
            labels.push(claim.label.trim().to_owned());
        }
    }
    let most = if layout.has_lines() || layout == Layout::Heatmap { MAX_POINTS } else { MAX_LABELS };
    if labels.len() > most {
        return Err(format!(
            "there are {} different labels and room for {most}; give every item the same labels",
            labels.len()
        ));
    }
    let gate = Gate::new(episode, block.items.iter().map(|item| item.subject.as_str()));
    let mut refusals = Vec::new();
    let mut row = |item: &'a Item| {
        let subject = item.subject.trim();
        let mut refusal = |about: &str, why: String| refusals.push(format!("{subject}{about}: {why}"));
        let own_checks = [
            item.display.as_deref().map_or(Ok(()), |shown| check_name(subject, shown)),
            item.image.map_or(Ok(()), |image| gate.check_picture(subject, image)),
            needs(layout, item),
        ];
        own_checks.into_iter().filter_map(Result::err).for_each(|why| refusal("", why));
        let mut cells = vec![None; labels.len()];
        for claim in &item.facts {
            let position =
                labels.iter().position(|label| name_key(label) == name_key(&claim.label)).unwrap_or_default();
            match gate.check(subject, claim) {
                Ok(_) if cells[position].is_some() => {
                    refusal("", format!("two facts are labelled \"{}\"; tell them apart", claim.label))
                }
                Ok(fact) => cells[position] = fact,
                Err(why) => refusal(&format!(", {}", claim.label), why),
            }
        }
        Row { item, cells }
    };
    let rows = block.items.iter().map(&mut row).collect();
    refuse(refusals).map(|()| Grid { labels, rows })
}

fn needs(layout: Layout, item: &Item) -> Result<(), String> {
    let mut points =
        item.at.iter().chain(item.speech.iter().filter_map(|speech| speech.at.as_ref())).flatten();
    if points.any(|fraction| !(0.0..=1.0).contains(fraction)) {
        Err("`at` is [x, y] as fractions from 0 to 1, not pixels".into())
    } else if layout != Layout::Flow && !item.to.is_empty() {
        Err("only the layout flow has arrows".into())
    } else if layout != Layout::Panels && !item.speech.is_empty() {
        Err("only the layout panels has speech bubbles".into())
    } else if layout == Layout::Panels && !item.facts.is_empty() {
        Err("the layout panels shows no `facts`; use another layout".into())
    } else if item.subject.trim().is_empty()
        && !(item.facts.is_empty() && matches!(layout, Layout::Panels | Layout::Poster))
    {
        Err("an item needs a `subject`".into())
    } else {
        Ok(())
    }
}
