//! Pictures for the blocks that are one: the user's own in their order, or else the sources'.

use veduta_core::action::{Call, Compose, Layout, SearchImages};
use veduta_core::brief::Demand;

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
