//! Pictures for the blocks that are one: the user's own in their order, or else the sources'.

use veduta_core::action::{Call, Compose, Layout, SearchImages};
use veduta_core::brief::Demand;
use veduta_core::episode::Episode;
use veduta_core::evidence::{ImageId, Picture};
use veduta_core::fact::Missing;

use super::from_tables::{has_pictures, picture_of};
use super::give_up;
use crate::Run;

/// The page with its pictures, or the next call towards that. A block that `may_go` is left out if it has none.
pub async fn filled(run: &Run, mut page: Compose, may_go: bool) -> Result<Compose, Box<Call>> {
    let episode = &run.episode;
    let logo = episode.logo().filter(|_| episode.settings.brief.iter().any(|own| own.demand == Demand::Logo));
    let mut inputs = episode.inputs().into_iter().filter(|input| Some(*input) != logo);
    let is_pictured = |block: &&mut Compose| {
        matches!(block.layout, Some(Layout::Picture | Layout::Labels)) && block.image.is_none()
    };
    let blocks = if page.blocks.is_empty() { std::slice::from_mut(&mut page) } else { &mut page.blocks };
    for block in blocks.iter_mut().filter(is_pictured) {
        let is_drawing = block.layout == Some(Layout::Labels);
        let subject = if is_drawing { block.title.clone() } else { block.items.remove(0).subject };
        block.image = inputs.next();
        if block.image.is_none() && !subject.is_empty() && has_pictures(run).await {
            let call = SearchImages { queries: vec![subject.clone()] }.into();
            let found =
                super::answer_to(episode, &call).map(|seen| &seen.pictures).ok_or_else(|| Box::new(call))?;
            block.image =
                picture_of(episode, &subject, "picture").or(found.first().copied().filter(|_| !may_go));
        }
        if block.image.is_none() && !may_go {
            return Err(Box::new(give_up(
                episode
                    .language()
                    .pick("There is no picture for this; add one with -i.", "没有可用的图片；请用 -i 添加。")
                    .into(),
            )));
        }
    }
    page.blocks.retain(|block| block.layout != Some(Layout::Picture) || block.image.is_some());
    Ok(page)
}

/// The user's pictures that a page of data has no place for, each with what to tell them.
pub fn unused(episode: &Episode, delivered: &[ImageId]) -> impl Iterator<Item = (Missing, String)> {
    let (used, language) = (
        delivered.iter().flat_map(|image| episode.made_from(*image)).collect::<Vec<_>>(),
        episode.language(),
    );
    let is_logo = |picture: &Picture| {
        let path = picture.vector.as_ref().unwrap_or(&picture.blob);
        used.iter()
            .filter_map(|part| episode.carrier(*part))
            .any(|page| page.sheet["look"]["logo"]["path"] == **path)
    };
    let given = episode.inputs().into_iter().filter(|image| !used.contains(image));
    let given = given.map(|image| &episode.evidence.pictures[image.index()]);
    let remark = |picture: &Picture| {
        let name = &picture.caption;
        let why = language.pick(
            format!("{name} is not on the page. If it is a logo, say \"with our logo\"."),
            format!("{name}没有放到图上。如果它是标志，请说“加上我们的logo”。"),
        );
        (Missing { subject: name.clone(), label: language.pick("a place on the page", "位置").into() }, why)
    };
    given
        .filter(|picture| picture.subject.is_empty() && !is_logo(picture))
        .map(remark)
        .collect::<Vec<_>>()
        .into_iter()
}
