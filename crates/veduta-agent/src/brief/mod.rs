//! Holding a page to its request, whoever wrote the page.

mod blocks;
mod look;
mod rows;
mod titles;

use itertools::Itertools;

use veduta_atlas::Atlas;
use veduta_core::brief::{Demand, SHOWS_IT};
use veduta_core::fact::{Basis, Fact};
use veduta_core::lexicon::{concepts, meanings};
use veduta_core::settings::{Format, Settings};
use veduta_core::text::{Language, clip, contains_phrase, quoted, squeezed};
use veduta_core::work::{Carrier, Check, Checker, Verdict};
use veduta_imaging::Encoded;
use veduta_reader::edits::Step;
use veduta_reader::{Plan, scene};
use veduta_typeset::Page;

pub use self::blocks::KIND;
pub use self::rows::Shown;
use crate::builtin::by_hand;
use crate::check::VISION_EDGE;
use crate::interpretation::sentences;
use crate::{Failure, Run};

pub const ROWS: &str = "The rows are the ones asked for";

const CLAIMS: &str = "The title and captions say no more than the data do";

/// Whether a check is that of a page's own wording.
pub fn is_of_claims(check: &Check) -> bool {
    check.text == CLAIMS
}

/// Whether a verdict rests on the reader's parse of the request, which a known answer overrules.
pub fn is_readers(check: &Check) -> bool {
    [ROWS, KIND, blocks::PICTURES, blocks::EMPHASIS].contains(&check.text.as_str())
}

/// The settings, with what the requests state in their own words.
pub fn stated(mut settings: Settings, requests: &[&str], by_hand: &[usize]) -> Settings {
    settings.brief = veduta_reader::requirements(&sentences(requests, by_hand));
    // Words that were asked for may since have been retyped or deleted by hand.
    if let Some(last) = Step::replay(requests).into_iter().rfind(|step| by_hand.contains(step)) {
        let since = veduta_reader::requirements(&[&[""], &requests[last + 1..]].concat());
        settings.brief.retain(|own| !matches!(own.demand, Demand::Wording(_)) || since.contains(own));
    }
    // A size that is given as an option overrules the request, and an edit keeps its picture's.
    let (sizes, is_edit) =
        (settings.size.into_iter().chain(settings.more_sizes.clone()).collect_vec(), settings.edit.is_some());
    settings.brief.retain(|own| !matches!(own.demand, Demand::Size(stated) | Demand::Shape(stated) if is_edit || !sizes.is_empty() && !sizes.contains(&stated)));
    for requirement in &settings.brief {
        match &requirement.demand {
            Demand::Budget(most) => settings.caps.cost = settings.caps.cost.min(*most),
            Demand::Format(format) => settings.formats.extend(format.parse::<Format>()),
            _ => {}
        }
    }
    settings
}

/// Whether a label swaps a word of the source's for a near one, as "Price" does for "Cost".
fn is_only_near(label: &str, source: &str) -> bool {
    let shared = |reduce: fn(&str) -> Vec<String>| {
        reduce(label).iter().filter(|own| reduce(source).contains(own)).count()
    };
    shared(concepts) > shared(meanings)
}

/// A page that has just been set.
struct Checking<'a> {
    run: &'a Run,
    carrier: &'a Carrier,
    shown: &'a [Shown],
    /// What its author wrote beside the data.
    sentences: &'a [String],
    blob: &'a str,
}

impl Checking<'_> {
    /// The picture for a model to judge. In bare mode, nothing is spent on checks.
    async fn for_judge(&self) -> Result<Option<[Encoded; 1]>, Failure> {
        let harness = &self.run.harness;
        match harness.vision.is_some() && self.run.episode.assisted() && !self.run.episode.is_refresh() {
            true => Ok(Some([harness.for_model(self.blob, VISION_EDGE).await?])),
            false => Ok(None),
        }
    }

    /// A model's verdict on a claim, which counts once the model has denied a `planted` one that is false.
    async fn judged(
        &self,
        text: &str,
        claim: &str,
        planted: &str,
        lacking: String,
    ) -> Result<Check, Failure> {
        let Some(picture) = self.for_judge().await? else {
            return Ok(Check::unchecked(None, text, format!("{lacking}; --vision sets a model to judge it")));
        };
        if !self.run.judge("brief", planted, &picture, &[]).await?.failed() {
            return Ok(Check::unchecked(
                None,
                text,
                format!("{lacking}, and the vision model did not catch a planted fault"),
            ));
        }
        Ok(Check { text: text.to_owned(), ..self.run.judge("brief", claim, &picture, &[]).await? })
    }

    async fn judged_rows(&self, lacking: String) -> Result<Check, Failure> {
        let request = clip(&self.run.episode.user_words(), 2000);
        let claim =
            |reading: &str| format!("It answers the request «{request}», and its data are: {reading}.");
        let reading = self.reading();
        self.judged(
            ROWS,
            &claim(&reading),
            &claim(&format!("{reading}; but a third of the rows were thrown away at random")),
            lacking,
        )
        .await
    }

    fn reading(&self) -> String {
        let facts = || {
            self.carrier
                .facts
                .iter()
                .take(40)
                .map(|fact| format!("{} of {}", fact.label, fact.subject))
                .join(", ")
        };
        Some(self.carrier.drawn.iter().map(|drawn| &drawn.reading).join(". "))
            .filter(|all| !all.is_empty())
            .unwrap_or_else(facts)
    }

    /// What stands over a block, unless the reader or the user chose those words. It may speak of a line that is drawn too.
    fn authors_title(&self, shown: &Shown, readers: &[&str]) -> Option<&str> {
        let (page, request) = (&self.carrier.page, self.run.episode.user_words());
        let block = page.blocks.get(shown.block).filter(|block| block.line.is_none())?;
        let title = if page.blocks.len() == 1 { &page.title } else { &block.title };
        let is_dictated =
            quoted(&request).into_iter().any(|span| request[span].eq_ignore_ascii_case(title.trim()));
        Some(title.trim()).filter(|title| !is_dictated && !readers.contains(title))
    }

    /// Each sentence that the page's author wrote is quoted, made of the data's own words, or judged.
    async fn claims(&self, titles: Vec<&str>) -> Result<Check, Failure> {
        let (episode, carrier) = (&self.run.episode, self.carrier);
        let passages = episode.evidence.passages.iter().map(|passage| passage.text()).collect_vec();
        let request = episode.user_words();
        let quotable = [request.as_str()].into_iter().chain(titles).collect_vec();
        let of_facts = carrier
            .facts
            .iter()
            .flat_map(|fact| [&fact.subject, &fact.source_label, &fact.value, &fact.location]);
        let files = episode.evidence.results.iter().flat_map(|result| &result.files).map(|(file, _)| file);
        let titles = episode
            .evidence
            .passages
            .iter()
            .flat_map(|passage| passage.headings.iter().chain([&passage.title]));
        let translated = carrier
            .facts
            .iter()
            .filter(|_| episode.language() == Language::Chinese)
            .filter_map(|fact| Atlas::world().in_chinese(&fact.subject));
        let backing = of_facts
            .chain(files)
            .chain(titles)
            .map(String::as_str)
            .chain(translated.map(|name| -> &str { name }));
        // A label that stands in for the source's own is a claim too.
        let is_changed = |fact: &&Fact| match fact.basis {
            // A model's own name for a column is its wording, unless it is as short as "n".
            Basis::Queried if episode.holdings.is_some() && fact.label.len() > 3 => {
                fact.label != fact.source_label
            }
            Basis::Queried => is_only_near(&fact.label, &fact.source_label),
            _ => fact.notes.contains(&fact.source_label) && fact.inputs.is_empty(),
        };
        let (changed, kept): (Vec<&Fact>, Vec<&Fact>) = carrier.facts.iter().partition(is_changed);
        let reading =
            carrier.drawn.iter().filter(|drawn| drawn.result.is_some()).map(|drawn| drawn.reading.as_str());
        let backing = reading
            .chain(kept.iter().filter(|fact| fact.basis != Basis::Queried).map(|fact| fact.label.as_str()))
            .chain(backing)
            .unique()
            .collect_vec();
        let subjects = carrier.facts.iter().map(|fact| fact.subject.as_str()).unique().collect_vec();
        let doubted = |sentence: &&String| {
            let is_cited = sentence.contains(' ')
                && passages
                    .iter()
                    .any(|passage| contains_phrase(passage, sentence.trim_end_matches(['.', '。'])));
            // "Remove sales by year" takes out a block, and not the word from the titles of the rest.
            let is_readers = carrier.page.blocks.len() > 1 && quotable[1..].contains(&sentence.as_str());
            !is_cited
                && !is_readers
                && !veduta_reader::unbacked_words(sentence, &quotable, &backing, &subjects).is_empty()
        };
        let labels = changed.iter().map(|fact| &fact.label).unique();
        let labels = labels.map(|label| veduta_table::names::in_words(label)).collect_vec();
        let sentences = self
            .sentences
            .iter()
            .chain(&labels)
            .filter(doubted)
            .map(|sentence| format!("«{}»", clip(sentence, 200)))
            .take(12)
            .join(", ");
        if sentences.is_empty() {
            return Ok(Check::by(Checker::Code, CLAIMS, None));
        }
        let claim = |words: &str| format!("Its data bear out these words, or they claim nothing: {words}.");
        let lacking = format!(
            "{sentences} is neither quoted from the request or a source, nor made of the data's own words"
        );
        self.judged(
            CLAIMS,
            &claim(&sentences),
            &claim("«Every value here is exactly minus seventeen»"),
            lacking,
        )
        .await
    }

    /// The requests no longer say what the page is to be. Where it is what code makes of the last one, the verdicts
    /// on what stayed still hold.
    async fn after_changes_by_hand(&self) -> Result<Vec<Check>, Failure> {
        let (episode, page) = (&self.run.episode, &self.carrier.page);
        if !episode.needs_no_policy() && !by_hand::is_expected(self.run, page).await? {
            let earlier = episode.carriers.iter().flat_map(|own| own.page.sentences()).collect();
            let rows =
                self.judged_rows("the page was changed by hand, so the reader cannot tell".into()).await?;
            return Ok(vec![rows, self.claims(earlier).await?]);
        }
        let before = by_hand::page_before(episode);
        let is_chosen_anew =
            page.blocks.len() == 1 && episode.adjustment().is_some_and(|own| own.selection.is_some());
        let holds = |check: &&Check| match check.text.as_str() {
            ROWS => !is_chosen_anew,
            CLAIMS => before.iter().flat_map(|own| own.page.sentences()).any(|own| {
                page.sentences().contains(&own) && check.detail.contains(&format!("«{}»", clip(own, 200)))
            }),
            text => text == SHOWS_IT && check.verdict != Verdict::Pass,
        };
        Ok(before.iter().flat_map(|own| &own.brief).filter(holds).cloned().collect())
    }

    /// A page with no data can be checked by code only where words are all that was asked for.
    async fn shows_it(&self) -> Result<Check, Failure> {
        let (episode, carrier) = (&self.run.episode, self.carrier);
        let requests = episode.requests();
        let wording =
            requests.iter().rev().map(|request| scene::wording(request)).find(|wording| !wording.is_empty());
        if let Some(wording) = wording.filter(|_| scene::content_words(requests[0]) <= 2) {
            let (text, wanted) =
                (squeezed(&carrier.text), &wording[if requests.len() > 1 { wording.len() - 1 } else { 0 }..]);
            let absent = wanted.iter().find(|line| !text.contains(&squeezed(line)));
            return Ok(Check::by(
                Checker::Code,
                SHOWS_IT,
                absent.map(|line| format!("it does not say \"{line}\"")),
            ));
        }
        let lacking = "it has no data to hold against the request".to_owned();
        if episode.settings.has_painter {
            return Ok(Check::unchecked(None, SHOWS_IT, lacking));
        }
        let claim = |request: &str| format!("It is a whole answer to the request «{}».", clip(request, 2000));
        self.judged(
            SHOWS_IT,
            &claim(&episode.user_words()),
            &claim("A photograph of nine purple giraffes"),
            lacking,
        )
        .await
    }
}

/// The verdicts that can be given on a page alone. `blob` is its stored picture.
pub async fn check(
    run: &Run,
    carrier: &Carrier,
    page: &Page,
    blob: &str,
    shown: &[Shown],
    sentences: &[String],
) -> Result<Vec<Check>, Failure> {
    let (checking, episode) = (Checking { run, carrier, shown, sentences, blob }, &run.episode);
    let mut checks = look::check(run, carrier, page, blob).await?;
    if by_hand::has_shaped(episode) {
        checks.extend(checking.after_changes_by_hand().await?);
        return Ok(checks);
    }
    let has_data = !carrier.facts.is_empty() || !carrier.drawn.is_empty();
    let given = veduta_reader::given::read(episode.requests()[0])
        .filter(|given| if given.is_diagram() { blocks::is_comparable(given, carrier) } else { has_data });
    if let Some(given) = given {
        checks.push(
            match given.clone().revised(&episode.requests()).ok().filter(|given| given.gaps.is_empty()) {
                Some(given) => Check::by(
                    Checker::Code,
                    ROWS,
                    given
                        .pages
                        .iter()
                        .map(|page| page.parts().iter().find_map(|part| blocks::lacks_given(part, carrier)))
                        .min()
                        .flatten(),
                ),
                None => {
                    checking.judged_rows("the reader could not account for all of the request".into()).await?
                }
            },
        );
        checks.push(
            checking.claims(given.pages.iter().flat_map(|page| page.subtitle.as_deref()).collect()).await?,
        );
        return Ok(checks);
    }
    if !has_data && !veduta_reader::wants_data(&episode.user_words()) {
        checks.push(checking.shows_it().await?);
        return Ok(checks);
    }
    // The web is not searched for the check's sake alone.
    let reading = match run.interpretations.1.get().filter(|far| far.plan.is_ok()) {
        Some(far) => far,
        None => run.local_interpretation().await?,
    };
    if !has_data && reading.whole().is_none() {
        checks.push(checking.shows_it().await?);
        return Ok(checks);
    }
    checks.extend(checking.blocks(reading).await?);
    let (titles, tables) = (reading.plan.iter().flat_map(Plan::titles).collect_vec(), &reading.tables.list);
    let belied = |shown: &Shown| {
        shown.misnamed(tables).or_else(|| shown.refutes(checking.authors_title(shown, &titles)?, tables))
    };
    checks.push(match shown.iter().find_map(belied) {
        Some(fault) => Check::by(Checker::Code, CLAIMS, Some(fault)),
        None => checking.claims(titles).await?,
    });
    Ok(checks)
}
