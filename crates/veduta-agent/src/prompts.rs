//! What models are told. The wording is in `prompts/`.

use std::sync::{Arc, LazyLock};

use include_dir::{Dir, File, include_dir};
use itertools::Itertools;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};
use veduta_core::episode::Episode;
use veduta_core::evidence::{ImageId, Picture};
use veduta_core::settings::Scope;
use veduta_models::chat::Tool;

use crate::surface::Surface;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_loader(|name| {
        Ok(FILES.get_file(format!("{name}.md")).and_then(File::contents_utf8).map(str::to_owned))
    });
    templates
});

pub(crate) fn render(name: &str, values: Value) -> String {
    let text =
        TEMPLATES.get_template(name).and_then(|template| template.render(minijinja::value::Serde(values)));
    text.expect("each prompt is given its variables").trim().to_owned()
}

/// A policy that has learnt the tools is told only of the tables.
pub fn instructions(episode: &Episode) -> String {
    match &episode.holdings {
        Some(holdings) if episode.is_learnt() => holdings.tables.join("\n"),
        _ => Surface::of(episode).instructions.clone(),
    }
}

pub(crate) fn describe(id: ImageId, picture: &Picture) -> String {
    let subject = picture.subject.first().map(|subject| format!(", of {subject}")).unwrap_or_default();
    let origin = Some(picture.origin.credit())
        .filter(|credit| !credit.is_empty() && *credit != picture.caption)
        .map(|credit| format!(", from {credit}"));
    format!(
        "{id}: \"{}\"{subject}, {}x{}{}{}",
        picture.caption,
        picture.width,
        picture.height,
        origin.unwrap_or_default(),
        if picture.is_locked { ", locked: give it as `place`" } else { "" }
    )
}

/// The first message: the request, and what the run starts with. It is the same at every turn.
pub fn opening(episode: &Episode) -> String {
    let line = |id: ImageId| describe(id, &episode.evidence.pictures[id.index()]);
    let settings = &episode.settings;
    let scope = settings.edit.as_ref().map(|scope| match scope {
        Scope::Open => "Change only what is asked; give `region` for a local change.".to_owned(),
        Scope::Region(region) => format!("Only the region {region:?} may change."),
        Scope::Mask(_) => "Only what the user's mask allows may change.".to_owned(),
    });
    let revision = episode.revision.as_ref().map(|revision| {
        let made = |id: ImageId| match (episode.draft(id), episode.carrier(id)) {
            (Some(draft), _) => {
                let layers = draft.stack.as_ref().map(|stack| format!(". {}", stack.listed())).unwrap_or_default();
                let how = if draft.is_retouch { "retouched" } else { "painted" };
                format!("{}, {how} by {}{layers}", line(id), json!(draft.job))
            }
            (None, Some(carrier)) => format!(
                "{}, composed by {}",
                line(id),
                veduta_core::action::Call::from(carrier.page.call()).arguments
            ),
            (None, None) => line(id),
        };
        let parts = revision.pictures.iter().flat_map(|id| episode.parts(*id)).unique().collect_vec();
        let results = parts.clone().into_iter().filter_map(|id| episode.carrier(id)).flat_map(|carrier| carrier.page.results());
        json!({
            "requests": revision.earlier_requests,
            "delivered": revision.pictures,
            "pictures": parts.into_iter().map(made).collect::<Vec<_>>(),
            "results": results.map(|id| format!("{id}: {}", episode.evidence.results[id.index()].sql)).collect::<Vec<_>>(),
            "plan": json!(revision.plan).to_string(),
            "only": revision.only,
        })
    });
    let is_told = !episode.is_learnt();
    render(
        "opening",
        json!({
            "request": episode.request,
            "holdings": episode.holdings.clone().filter(|_| is_told).unwrap_or_default(),
            "brief": settings.brief.iter().filter(|_| is_told).map(|own| &own.words).collect::<Vec<_>>(),
            "inputs": episode.inputs().into_iter().map(line).collect::<Vec<_>>(),
            "size": (!episode.has_trait("on_table") && settings.edit.is_none() && episode.revision.iter().flat_map(|own| &own.pictures).all(|image| episode.draft(*image).is_none()) || settings.size.is_some()).then(|| settings.page().to_string()).filter(|_| is_told),
            "count": settings.count.filter(|count| is_told || *count > 1),
            "scope": scope, "edited": episode.edited(),
            "revision": revision,
        }),
    )
}

pub fn tools(episode: &Episode) -> Arc<[Tool]> {
    if episode.is_learnt() { Arc::default() } else { Surface::of(episode).tools.clone() }
}
