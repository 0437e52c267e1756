//! Holding each block of a page to the part of the request that asks for it.

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::{Compose, Item, Layout, Variant};
use veduta_core::page::Block;
use veduta_core::text::{contains_phrase, name_key};
use veduta_core::work::{Carrier, Check, Checker, Verdict};
use veduta_reader::given::Given;
use veduta_reader::{Part, Plan};

use super::{Checking, ROWS, Shown};
use crate::Failure;
use crate::interpretation::Interpretation;

pub const KIND: &str = "The chart is of the kind asked for";
pub const PICTURES: &str = "The pictures that were asked for are shown";
pub const EMPHASIS: &str = "What was to stand out does";

fn other_kind(plan: &Plan, drawn: Layout) -> Option<String> {
    let wanted = plan.layout?;
    let is_like = matches!(
        (wanted, drawn),
        (Layout::Bars, Layout::Ranking | Layout::Histogram)
            | (Layout::Table, Layout::Comparison | Layout::Profile)
    ) || (wanted, drawn) == (Layout::Histogram, Layout::Bars) && !plan.is_spread();
    (wanted != drawn && !is_like).then(|| format!("it is {drawn}, and {wanted} was asked for"))
}

fn has_emphasis(wanted: &Compose) -> bool {
    !wanted.highlight.is_empty()
        || wanted.line.is_some()
        || !wanted.options.is_empty()
        || wanted.items.iter().any(|item| item.caption.is_some())
}

/// The first highlight, line, note or option that none of some blocks has.
fn lacks_emphasis(wanted: &Compose, blocks: &[Block]) -> Option<String> {
    let is_alike = |a: &str, b: &str| contains_phrase(a, b) || contains_phrase(b, a);
    let figure = |line: &str| {
        line.to_lowercase().replace("average", "mean").replace(',', "").rsplit(' ').next().map(name_key)
    };
    let is_lit =
        |name: &&String| blocks.iter().flat_map(|block| &block.highlight).any(|own| is_alike(own, name));
    let is_drawn =
        |line: &&String| blocks.iter().flat_map(|block| &block.line).any(|own| figure(own) == figure(line));
    let is_noted = |note: &&String| {
        blocks.iter().flat_map(|block| &block.items).flat_map(|item| &item.caption).any(|own| own == *note)
    };
    let is_chosen = |option: &&Variant| blocks.iter().any(|block| block.is(**option));
    let mut notes = wanted.items.iter().flat_map(|item| &item.caption);
    (wanted.highlight.iter().find(|name| !is_lit(name)).map(|name| format!("{name} is not in `highlight`")))
        .or(wanted.line.iter().find(|line| !is_drawn(line)).map(|line| format!("it has no `line` at {line}")))
        .or(notes.find(|note| !is_noted(note)).map(|note| format!("it lacks the note \"{note}\"")))
        .or(wanted
            .options
            .iter()
            .find(|option| !is_chosen(option))
            .map(|option| format!("it lacks the option {option}")))
}

/// Whether code can tell if a page is the diagram that a request gives. It cannot tell whether an author's own points are right.
pub fn is_comparable(given: &Given, carrier: &Carrier) -> bool {
    let stated = given.pages.iter().flat_map(Compose::parts).flat_map(|part| &part.items).collect_vec();
    let is_stated =
        |item: &Item| item.at.is_none() && !stated.is_empty() || stated.iter().any(|own| own.at == item.at);
    let is_like = |block: &Block| {
        block.layout.is_some_and(|layout| {
            given.has(layout) && (layout != Layout::Labels || block.items.iter().all(is_stated))
        })
    };
    carrier.drawn.is_empty() && carrier.page.blocks.iter().any(is_like)
}

/// The first thing that a page lacks of what the request itself gives: a figure, or a diagram's words and arrows.
pub fn lacks_given(given: &Compose, carrier: &Carrier) -> Option<String> {
    let is_there = |subject: &str, value: &str| {
        carrier.facts.iter().any(|fact| {
            (contains_phrase(&fact.subject, subject) || contains_phrase(&fact.label, subject))
                && contains_phrase(&fact.value, value)
        })
    };
    let mut figures = given
        .items
        .iter()
        .flat_map(|item| item.facts.iter().filter_map(|claim| Some((&item.subject, claim.value.as_ref()?))));
    if figures.clone().next().is_some() {
        let lacking = figures
            .find(|(subject, value)| !is_there(subject, value))
            .map(|(subject, value)| format!("it lacks {subject} {value}"));
        return lacking.or_else(|| lacks_emphasis(given, &carrier.page.blocks));
    }
    let (layout, given) = (given.layout?, Block::from(given.clone()));
    let outline = |block: &Block| {
        let arrows = |to: &[String]| to.iter().map(|target| name_key(target)).sorted().collect_vec();
        let items = block.items.iter().map(|item| (name_key(&item.subject), arrows(&item.to)));
        (
            block.text.clone(),
            if layout == Layout::Steps { items.collect_vec() } else { items.sorted().collect() },
        )
    };
    let is_same = |block: &Block| {
        block.layout == Some(layout)
            && given.options.iter().all(|option| block.is(*option))
            && (layout == Layout::Picture || outline(block) == outline(&given))
    };
    (!carrier.page.blocks.iter().any(is_same))
        .then(|| format!("it has no block of {layout} with just the request's own words"))
}

impl Checking<'_> {
    /// The block that has a plan's rows, or else how the first differs from them.
    async fn block_with(
        &self,
        reading: &Arc<Interpretation>,
        plan: &Plan,
    ) -> Result<Result<&Shown, String>, Failure> {
        let (results, nothing) = (&self.run.episode.evidence.results, [Shown::default()]);
        let own = self.carrier.page.results().find(|id| results[id.index()].sql == plan.sql);
        let mut difference = None;
        for (sql, nth) in std::iter::once(&plan.sql).chain(&plan.equals).zip(0..) {
            let answer = match own.filter(|_| nth == 0) {
                Some(id) => self.run.rows_of(id)?,
                None => match self.run.ask_of(reading, sql).await {
                    Ok(answer) => answer,
                    Err(why) if nth == 0 => {
                        return Err(format!("the reader's own query is refused: {why}").into());
                    }
                    Err(_) => continue,
                },
            };
            let differs = |shown: &Shown| shown.differs(plan, &answer, &reading.tables.list);
            let is_own =
                |shown: &&Shown| own.is_some() && self.carrier.page.blocks[shown.block].result() == own;
            if let Some(same) =
                self.shown.iter().sorted_by_key(|shown| !is_own(shown)).find(|shown| differs(shown).is_none())
            {
                return Ok(Ok(same));
            }
            let how =
                differs(self.shown.first().unwrap_or(&nothing[0])).unwrap_or_else(|| "it has no rows".into());
            difference.get_or_insert(format!(
                "{how}. The request reads as: {}. The page draws: {}",
                answer.reading,
                self.reading()
            ));
        }
        Ok(Err(difference.unwrap_or_default()))
    }

    /// Compares the page's rows, kinds of chart and emphasis with the reader's own.
    pub(super) async fn blocks(&self, reading: &Arc<Interpretation>) -> Result<Vec<Check>, Failure> {
        let Some(whole) = reading.whole() else {
            return Ok(vec![
                self.judged_rows("the reader could not account for all of the request".into()).await?,
            ]);
        };
        let (mut checks, mut asked, mut difference) = (Vec::new(), Vec::new(), None);
        // Where the blocks are left open, the reader's are only some of those that would do.
        for plan in whole.plans().into_iter().chain(whole.is_open.then_some(whole)) {
            if whole.is_open && self.shown.iter().all(|shown| asked.contains(&shown.block)) {
                break;
            }
            let found = match self.block_with(reading, plan).await {
                Err(Failure::Mistake(why)) => return Ok(vec![self.judged_rows(why).await?]),
                found => found?,
            };
            asked.extend(found.iter().map(|shown| shown.block));
            if !whole.is_open {
                let drawn = found
                    .as_ref()
                    .ok()
                    .copied()
                    .or(self.shown.first())
                    .and_then(|shown| shown.drawn.as_ref());
                checks.extend(
                    drawn
                        .filter(|_| plan.layout.is_some())
                        .map(|(layout, _)| Check::by(Checker::Code, KIND, other_kind(plan, *layout))),
                );
                difference = difference.or(found.err());
            }
        }
        for wanted in whole
            .plans()
            .into_iter()
            .filter(|_| !whole.is_open)
            .chain([whole])
            .map(Plan::heading)
            .filter(|own| has_emphasis(own))
        {
            checks.push(Check::by(
                Checker::Code,
                EMPHASIS,
                lacks_emphasis(wanted, &self.carrier.page.blocks),
            ));
        }
        // `builtin` names those that it did not find.
        if whole.pictures.flatten().is_some()
            && whole.lists_subjects()
            && self.run.episode.has_trait("pictures")
        {
            let lacks = self.carrier.shows.is_empty().then(|| "it has none".to_owned());
            checks.push(Check::by(Checker::Code, PICTURES, lacks));
        }
        let given = whole
            .parts
            .iter()
            .filter_map(|part| if let Part::Given(given) = part { Some(given) } else { None });
        difference = difference
            .or(given.clone().filter(|_| !whole.is_open).find_map(|given| lacks_given(given, self.carrier)));
        let is_given = |shown: &&Shown| {
            given.clone().any(|given| {
                given.items == self.carrier.page.blocks[shown.block].items && !given.items.is_empty()
            })
        };
        let unasked =
            self.shown.iter().filter(|shown| !is_given(shown)).find(|shown| !asked.contains(&shown.block));
        let rows = match (
            difference.or((self.shown.is_empty() && whole.is_open).then(|| "it has no rows".into())),
            unasked,
        ) {
            (None, None) => Check::by(Checker::Code, ROWS, None),
            (None, Some(shown)) => {
                self.judged_rows(format!("the reader has no block like block {}", shown.block + 1)).await?
            }
            (fault, _) if self.shown.is_empty() => Check::by(Checker::Code, ROWS, fault),
            (fault, _) => Some(self.judged_rows(String::new()).await?)
                .filter(|judged| judged.verdict == Verdict::Pass)
                .unwrap_or(Check::by(Checker::Code, ROWS, fault)),
        };
        Ok(veduta_core::brief::merged(std::iter::once(rows).chain(checks)))
    }
}
