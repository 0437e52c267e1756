//! `compose`: a result's rows, or facts through the gate, into a layout and onto a page.

mod block;
mod bound;
mod call;
mod channels;
mod data_file;
mod diagrams;
mod emphasis;
mod figures;
mod grid;
mod kit;
mod listing;
mod look;
mod map;
mod number;
mod order;
mod pictures;
pub(crate) mod plot;
mod sheet;
mod wording;

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::{Value, json};
use veduta_core::action::{Compose, Item, Layout};
use veduta_core::brief::SHOWS_IT;
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::evidence::{ImageId, Picture, PictureKind};
use veduta_core::fact::{Basis, Fact, Missing};
use veduta_core::gate::Gate;
use veduta_core::page::Page;
use veduta_core::settings::Size;
use veduta_core::work::{Carrier, Check, Drawn, Verdict};
use veduta_typeset::{Sheet, marks};

pub(crate) use self::bound::{can_draw, default_layout, fact as cell_fact};
use self::data_file::DataFile;
pub(crate) use self::emphasis::name_at;
pub(crate) use self::pictures::subjects;
use crate::brief::{self, Shown};
use crate::check::VISION_EDGE;
use crate::effects::Effects;
use crate::press::{Master, mark_heads, text_of};
use crate::{Failure, Run};

const ALL_BLANK: &str = "every chosen row is blank in the column to draw; choose another column or period";

/// What a block puts on its page.
struct Filled {
    layout: Layout,
    /// Each with its mark, where the layout decides whether that gets its value printed.
    facts: Vec<(Option<usize>, Fact)>,
    missing: Vec<Missing>,
    /// Its reading and its rows, if it draws data.
    data: Option<(String, DataFile)>,
    checks: Vec<Check>,
    /// A result's rows, as far as it draws them.
    shown: Option<Shown>,
    /// For each mark, the stored result's row.
    rows: Vec<Option<usize>>,
}

impl Filled {
    fn new(layout: Layout) -> Self {
        Self {
            layout,
            facts: Vec::new(),
            missing: Vec::new(),
            data: None,
            checks: Vec::new(),
            shown: None,
            rows: Vec::new(),
        }
    }
}

/// The blocks' sheets as one. Their notes go to its foot, each under its block's title.
fn board(page: Sheet, mut blocks: Vec<Sheet>) -> Sheet {
    let of_block = |block: &mut Sheet| {
        let lead = if block.title.is_empty() { String::new() } else { format!("{}: ", block.title) };
        Some(std::mem::take(&mut block.notes).join("; "))
            .filter(|notes| !notes.is_empty())
            .map(|notes| lead + &notes)
    };
    let notes = blocks.iter_mut().filter_map(of_block).unique().collect();
    let periods = blocks.iter_mut().filter_map(|block| block.subtitle.take()).collect_vec();
    let subtitle = page.subtitle.clone().or(periods.into_iter().all_equal_value().ok());
    let sources = blocks.iter_mut().flat_map(|block| std::mem::take(&mut block.sources)).unique().collect();
    Sheet { layout: "board".into(), subtitle, notes, sources, blocks, ..page }
}

/// The sheet that the typesetter is given, and what each block puts on it.
fn fill(run: &Run, page: &Page, shows: &[ImageId]) -> Result<(Value, Vec<Filled>), Failure> {
    let (episode, is_code) = (&run.episode, page.code().is_some());
    let (loose, lacking) = loose_facts(episode, page, if is_code { &page.blocks[0].items } else { &[] })?;
    let has_data = page.results().next().is_some() || page.items().any(|item| !item.facts.is_empty());
    let (whole, look) = (sheet::blank(episode, page), look::of(episode, shows, has_data));
    let (mut sheets, mut filled) = (Vec::new(), Vec::new());
    for (block, number) in page.blocks.iter().zip(1..).filter(|_| !is_code) {
        let is_alone = page.blocks.len() == 1;
        let mut sheet = if is_alone {
            whole.clone()
        } else {
            Sheet { title: block.title.clone(), subtitle: None, ..whole.clone() }
        };
        filled.push(block::fill(run, &mut sheet, block, is_alone).map_err(|failure| match failure {
            Failure::Mistake(why) if !is_alone => Failure::Mistake(format!("block {number}: {why}")),
            other => other,
        })?);
        sheets.push(sheet);
    }
    filled.extend(is_code.then(|| Filled::new(Layout::Poster)));
    filled[0].facts.extend(loose.iter().map(|fact| (None, fact.clone())));
    filled[0].missing.extend(lacking);
    if is_code {
        let (foot, kit) = (sheet::foot(episode, &loose, shows), kit::data(episode, &loose, shows, &look));
        return Ok((json!({ "foot": foot, "kit": kit, "look": look }), filled));
    }
    let mut sheet = if sheets.len() == 1 { sheets.remove(0) } else { board(whole, sheets) };
    sheet.subtitle.take_if(|text| text.is_empty());
    let facts = filled.iter().flat_map(|block| &block.facts).map(|(_, fact)| fact);
    let cited = facts
        .filter(|fact| fact.cited().iter().any(|own| own.basis != Basis::Queried))
        .cloned()
        .collect_vec();
    sheet.sources =
        sheet.sources.into_iter().chain(sheet::sources(episode, &cited, shows)).unique().collect_vec();
    let mut sheet = json!(sheet);
    sheet["look"] = json!(look);
    Ok((sheet, filled))
}

/// What a page's blocks come to, once it is known which values were printed.
#[derive(Default)]
struct Gathered {
    facts: Vec<Fact>,
    missing: Vec<Missing>,
    drawn: Vec<Drawn>,
    checks: Vec<Check>,
    shown: Vec<Shown>,
}

fn gather(
    run: &Run,
    page: &Page,
    filled: Vec<Filled>,
    valued: &HashSet<(usize, usize)>,
) -> Result<Gathered, Failure> {
    let mut all = Gathered::default();
    for (at, (block, Filled { layout, facts, missing, data, checks, shown, rows })) in
        page.blocks.iter().zip(filled).enumerate()
    {
        let printed =
            facts.into_iter().filter(|(mark, _)| mark.is_none_or(|mark| valued.contains(&(at, mark))));
        let facts = printed.map(|(_, fact)| fact).collect_vec();
        let shown = shown.or_else(|| (!facts.is_empty()).then(|| Shown::of_facts(&facts)));
        let drawn = data.as_ref().map(|(reading, _)| (layout, reading.clone()));
        all.shown.extend(shown.map(|shown| Shown { block: at, drawn, ..shown }));
        if let Some((reading, file)) = data {
            let data = run.harness.archive.put(&file.bytes(), "csv")?;
            all.drawn.push(Drawn {
                block: at,
                layout,
                reading,
                result: block.result(),
                columns: file.shown,
                data,
                rows,
            });
        }
        all.facts.extend(facts);
        all.missing.extend(missing);
        all.checks.extend(checks);
    }
    all.checks = veduta_core::brief::merged(all.checks);
    Ok(all)
}

/// In each panel that has its picture and any speech.
async fn find_heads(run: &Run, page: &Page, sheet: &mut Value) -> Result<(), Failure> {
    for (item, entry) in
        page.items().zip(sheet.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten())
    {
        let Some(image) = item.image else { continue };
        if run.sees_heads(&item.speech).await? {
            let picture =
                run.harness.for_model(&run.episode.evidence.picture(image)?.blob, VISION_EDGE / 2).await?;
            let mut panel = serde_json::from_value(entry.take()).unwrap_or_default();
            mark_heads(&mut panel, &run.heads(&image.to_string(), picture, &item.speech).await?);
            *entry = json!(panel);
        }
    }
    Ok(())
}

pub async fn compose(run: &Run, mut call: Compose, effects: &mut Effects<'_>) -> Result<(), Failure> {
    pictures::add(run, &mut call)?;
    let episode = &run.episode;
    let size = call.size.as_deref().map(str::parse::<Size>).transpose()?.unwrap_or(episode.settings.page());
    let shows = call.pictures().unique().collect_vec();
    let document = call::document(call)?;
    let (mut sheet, filled) = fill(run, &document, &shows)?;
    find_heads(run, &document, &mut sheet).await?;
    let master = Master { code: document.code(), sheet: &sheet, shows: &shows };
    let (page, mut checks) = run.press().set(master, size, None, run.output()).await?;
    let text = text_of(&page);
    let Gathered { mut facts, missing, drawn, checks: of_rows, mut shown } =
        gather(run, &document, filled, &marks::valued(&page.tags).collect())?;
    let mut sentences = document.sentences().into_iter().map(str::to_owned).collect_vec();
    let foot = sheet["foot"].as_str().unwrap_or_default();
    if let Some(markup) = document.code() {
        let own = text_of(&kit::own_part(&page));
        sentences = own.lines().filter(|line| !foot.contains(line.trim())).map(str::to_owned).collect();
        checks.extend(kit::check(episode, &facts, &shows, markup, &page, &sentences.join("\n")));
        checks.extend(wording::of_code(&mut facts, &text));
        shown = Vec::from_iter((!facts.is_empty()).then(|| Shown::of_facts(&facts)));
    }
    checks.extend(of_rows);
    checks.extend(wording::sourced(run, &facts).await?);
    let readings = drawn.iter().filter(|drawn| drawn.result.is_some()).map(|drawn| drawn.reading.as_str());
    let answers = drawn.iter().filter_map(|drawn| run.rows_of(drawn.result?).ok());
    let citations = answers.flat_map(|answer| answer.citations).join("\n");
    checks.push(wording::numbers_backed(
        episode,
        &document,
        &facts,
        &text,
        &readings.chain([foot, &citations]).join("\n"),
    ));

    let title = if document.title.is_empty() { "carrier" } else { &document.title };
    let blob = run.harness.archive.put(&page.png, "png")?;
    let picture = Picture::new(PictureKind::Carrier, blob.clone(), (page.width, page.height));
    let (image, is_new) = effects.picture(Picture { caption: title.to_owned(), ..picture });
    let mut carrier = Carrier {
        image,
        pdf: run.harness.archive.put(&page.file, "pdf")?,
        page: document,
        drawn,
        sheet,
        text,
        facts,
        missing,
        shows,
        checks,
        brief: Vec::new(),
    };
    carrier.brief = Box::pin(brief::check(run, &carrier, &page, &blob, &shown, &sentences)).await?;
    describe(&carrier, (page.width, page.height), episode, effects);
    if !episode.assisted() && !episode.is_learnt() {
        effects.observation.previews.push(image);
    }
    if is_new
        || !episode.own_carriers().iter().any(|known| known.image == image && known.page == carrier.page)
    {
        effects.events.push(Event::Composed(Box::new(carrier)));
    }
    Ok(())
}

/// The facts that no layout places: the call's own, and those of `items`.
fn loose_facts(episode: &Episode, page: &Page, items: &[Item]) -> Result<(Vec<Fact>, Vec<Missing>), String> {
    let loose = page.facts.iter().map(|claim| (claim.subject.as_deref().unwrap_or_default(), claim));
    let claims: Vec<_> = loose
        .chain(items.iter().flat_map(|item| item.facts.iter().map(|claim| (item.subject.as_str(), claim))))
        .collect();
    let gate = Gate::new(episode, claims.iter().map(|(subject, _)| *subject));
    let (mut facts, mut missing, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    for (subject, claim) in claims {
        match gate.check(subject, claim) {
            _ if subject.trim().is_empty() => {
                refusals.push(format!("{}: outside an item, a fact needs its `subject`", claim.label))
            }
            Ok(Some(fact)) => facts.push(fact),
            Ok(None) => missing.push(Missing { subject: subject.to_owned(), label: claim.label.clone() }),
            Err(why) => refusals.push(format!("{subject}, {}: {why}", claim.label)),
        }
    }
    grid::refuse(refusals).map(|()| (facts, missing))
}

fn describe(carrier: &Carrier, (width, height): (u32, u32), episode: &Episode, effects: &mut Effects) {
    let (image, is_assisted) = (carrier.image, episode.assisted());
    if episode.is_learnt() {
        effects.say(format!("{image} is the carrier."));
    } else {
        effects.say(format!("{image} is the carrier: {width}x{height}, {} facts.", carrier.facts.len()));
        for drawn in carrier.drawn.iter().filter(|drawn| drawn.result.is_some()) {
            effects.say(format!("It draws, as {}: {}.", drawn.layout, drawn.reading));
        }
    }
    let relabelled = carrier
        .facts
        .iter()
        .filter(|fact| fact.notes.contains(&fact.source_label) && carrier.page.code().is_none());
    for (label, theirs) in relabelled.map(|fact| (&fact.label, &fact.source_label)).unique().take(6) {
        effects.say(format!("The source calls \"{label}\" \"{theirs}\", so the picture shows that too. Check that it is the value you meant."));
    }
    for fact in carrier.facts.iter().filter(|fact| !fact.inputs.is_empty()) {
        effects.say(format!("Computed {}, {}: {}", fact.subject, fact.label, fact.value));
    }
    if !carrier.missing.is_empty() {
        let missing: Vec<String> =
            carrier.missing.iter().map(|gap| format!("{} of {}", gap.label, gap.subject)).collect();
        effects.say(format!("Shown as missing: {}.", missing.join("; ")));
    }
    // A policy in training that was told the reader's verdict would learn to copy the reader.
    let told = || carrier.checks.iter().chain(carrier.brief.iter().filter(|_| is_assisted));
    let is_mendable = |check: &&Check| {
        check.verdict == Verdict::Unchecked
            && is_assisted
            && !check.detail.contains("--vision")
            && check.text != SHOWS_IT
    };
    let failed: Vec<&Check> = told().filter(|check| check.failed()).collect();
    failed.iter().copied().chain(told().filter(is_mendable)).for_each(|check| effects.say(check.to_string()));
    effects.say(if failed.is_empty() {
        "Its checks pass."
    } else {
        "Mend these and compose again; delivered as it is, the run is partial."
    });
}
