//! `compose`: facts through the gate, into a layout, onto a page.

mod grid;
mod order;
pub(crate) mod page;
mod sheet;

use serde_json::json;
use veduta_core::action::{Compose, Item, Layout};
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::evidence::{Origin, Picture, PictureKind};
use veduta_core::fact::{Basis, Fact, Missing};
use veduta_core::gate::{Gate, unbacked_numbers};
use veduta_core::quantity::{self, Notation, Quantity};
use veduta_core::settings::Size;
use veduta_core::text::contains_phrase;
use veduta_core::unique;
use veduta_core::work::{Carrier, Check, Checker};

use crate::effects::Effects;
use crate::{Failure, Run};

pub async fn compose(run: &Run, spec: Compose, effects: &mut Effects<'_>) -> Result<(), Failure> {
    let episode = &run.episode;
    let size = spec.size.as_deref().map(str::parse::<Size>).transpose()?.unwrap_or(episode.settings.page());
    let shows = unique(spec.items.iter().filter_map(|item| item.image).chain(spec.images.iter().copied()));
    let (sheet, mut facts, missing) = match (spec.layout, &spec.code) {
        (Some(_), Some(_)) => return Err("give `layout` or `code`, not both".to_owned().into()),
        (None, Some(_)) => {
            let (facts, missing) = loose_facts(episode, &spec, &spec.items)?;
            (json!({ "foot": sheet::foot(episode, &facts, &shows) }), facts, missing)
        }
        (layout, None) => {
            let layout = layout.unwrap_or(Layout::Comparison);
            let mut grid = grid::gated(episode, &spec, layout)?;
            let measure = order::arrange(&mut grid, &spec, layout)?;
            let (loose, lacking) = loose_facts(episode, &spec, &[])?;
            let facts = [grid.facts(), loose].concat();
            (
                sheet::build(
                    episode,
                    &spec,
                    layout,
                    &grid,
                    measure,
                    sheet::sources(episode, &facts, &shows),
                )?,
                facts,
                [grid.missing(), lacking].concat(),
            )
        }
    };
    let page = page::set(run, &spec, &sheet, &shows, size.pair(), None).await?;
    let text = page::text_of(&page);
    let mut checks = page::checks(&page);
    if spec.code.is_some() {
        let printed = quantity::find_all(&text, Notation::DecimalPoint);
        let is_rounded = |exact: &Quantity| printed.iter().any(|number| number.quantity.rounds(exact.value));
        facts.retain(|fact| {
            contains_phrase(&text, fact.shown()) || fact.quantity.as_ref().is_some_and(is_rounded)
        });
        checks.extend(labels_shown(&facts, &text));
        checks.extend(small_print_shown(&facts, &text));
    }
    checks.extend(
        (!facts.is_empty())
            .then(|| Check::by(Checker::Code, "Every value stands in the source that it cites", None)),
    );
    let is_read = |fact: &Fact| fact.basis == Basis::ModelRead;
    if !episode.settings.has_vision
        && facts.iter().any(|fact| is_read(fact) || fact.inputs.iter().any(is_read))
    {
        checks.push(Check::unchecked(
            None,
            "Each value read from a picture is in it",
            "no vision model; set --vision",
        ));
    }
    checks.push(numbers_backed(episode, &spec, &facts, &text, sheet["foot"].as_str().unwrap_or_default()));

    let title = if spec.title.is_empty() { "carrier" } else { &spec.title };
    let (image, is_new) = effects.picture(Picture {
        kind: PictureKind::Carrier,
        blob: run.harness.archive.put(&page.png, "png")?,
        vector: None,
        address: None,
        width: page.width,
        height: page.height,
        transparent: false,
        subject: Vec::new(),
        caption: title.to_owned(),
        origin: Origin::default(),
    });
    let carrier = Carrier {
        image,
        pdf: run.harness.archive.put(&page.pdf, "pdf")?,
        spec,
        sheet,
        text,
        facts,
        missing,
        shows,
        checks,
    };
    describe(&carrier, (page.width, page.height), effects);
    if !episode.assisted() {
        effects.observation.previews.push(image);
    }
    if is_new
        || !episode.own_carriers().iter().any(|known| known.image == image && known.spec == carrier.spec)
    {
        effects.events.push(Event::Composed(Box::new(carrier)));
    }
    Ok(())
}

/// The facts that no layout places: the call's own, and those of `items`.
fn loose_facts(
    episode: &Episode,
    spec: &Compose,
    items: &[Item],
) -> Result<(Vec<Fact>, Vec<Missing>), String> {
    let loose = spec.facts.iter().map(|claim| (claim.subject.as_deref().unwrap_or_default(), claim));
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

/// A layout prints the source's own label where it differs. Free code has to do so itself.
fn labels_shown(facts: &[Fact], text: &str) -> Option<Check> {
    let differing: Vec<&Fact> = facts.iter().filter(|fact| fact.notes.contains(&fact.source_label)).collect();
    let is_shown = |fact: &&&Fact| {
        fact.source_label.split(" › ").all(|part| part == "total" || contains_phrase(text, part))
    };
    let hidden = differing.iter().find(|fact| !is_shown(fact));
    let fault = hidden.map(|fact| {
        format!(
            "the source calls {} \"{}\", not \"{}\"; print that, or use it as the label",
            fact.value, fact.source_label, fact.label
        )
    });
    (!differing.is_empty())
        .then(|| Check::by(Checker::Code, "Each value is labelled as its source labels it", fault))
}

/// The hedges and quotations without which a value would say more than its source does.
fn small_print_shown(facts: &[Fact], text: &str) -> Option<Check> {
    let needed = |fact: &'_ Fact| {
        let is_needed =
            |note: &&String| note.ends_with(" …") || note.starts_with('“') || fact.basis == Basis::ModelRead;
        let words = |note: &String| (fact.value.clone(), note.trim_matches(['“', '”', '…', ' ']).to_owned());
        fact.notes.iter().filter(is_needed).map(words).collect::<Vec<_>>()
    };
    let notes: Vec<_> = facts.iter().flat_map(needed).collect();
    let hidden = notes.iter().find(|(_, words)| !contains_phrase(text, words));
    let fault = hidden.map(|(value, words)| format!("print \"{words}\" with {value}"));
    (!notes.is_empty()).then(|| Check::by(Checker::Code, "Each value keeps its source's qualifiers", fault))
}

fn numbers_backed(episode: &Episode, spec: &Compose, facts: &[Fact], page_text: &str, foot: &str) -> Check {
    // A layout's own numbers, such as a chart's scale, are ours; only the policy's wording needs backing.
    let wording = if spec.code.is_some() { page_text.to_owned() } else { page::wording(spec).join("\n") };
    let request = episode.user_words();
    let mut backing = vec![request.as_str(), foot];
    backing.extend(facts.iter().flat_map(|fact| {
        [fact.subject.as_str(), fact.context.as_str()]
            .into_iter()
            .take(1 + usize::from(fact.quantity.is_none()))
    }));
    backing.extend(episode.evidence.passages.iter().map(|passage| passage.title.as_str()));
    backing.extend(
        episode
            .evidence
            .passages
            .iter()
            .flat_map(|passage| passage.fields.iter().filter_map(|field| field.key.as_deref())),
    );
    let subjects = unique(facts.iter().map(|fact| &fact.subject)).len();
    let unbacked = unbacked_numbers(&wording, facts, &backing, spec.items.len().max(subjects));
    let fault = (!unbacked.is_empty())
        .then(|| format!("nothing backs {}; cite each as a fact, or take it out", unbacked.join(", ")));
    Check::by(Checker::Code, "Every number comes from a fact or the request", fault)
}

fn describe(carrier: &Carrier, (width, height): (u32, u32), effects: &mut Effects) {
    effects.say(format!(
        "{} is the carrier: {width}x{height}, {} facts.",
        carrier.image,
        carrier.facts.len()
    ));
    let relabelled = carrier
        .facts
        .iter()
        .filter(|fact| fact.notes.contains(&fact.source_label) && carrier.spec.code.is_none());
    for (label, theirs) in
        unique(relabelled.map(|fact| (&fact.label, &fact.source_label))).into_iter().take(6)
    {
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
    let failed: Vec<&Check> = carrier.checks.iter().filter(|check| check.failed()).collect();
    failed.iter().for_each(|check| effects.say(check.to_string()));
    effects.say(if failed.is_empty() {
        "Its checks pass."
    } else {
        "Mend these and compose again; delivered as it is, the run is partial."
    });
}
