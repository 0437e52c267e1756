//! A story's pictures on one page, and where a painting lies in its panel.

use itertools::Itertools;
use serde_json::json;
use veduta_core::action::Layout;
use veduta_core::evidence::ImageId;
use veduta_core::settings::Size;
use veduta_core::work::{Check, Checker, Comic, Head};
use veduta_typeset::marks::Bounds;
use veduta_typeset::{Entry, Job, Output, Page, Placed, Sheet};

use super::{Master, Press, checks};
use crate::Failure;

/// The width of a panel on the page, and the longest side of that.
const PANEL: f64 = 1100.0;
const LONGEST: f64 = 4800.0;

/// Gives a panel its faces, and each bubble its speaker's.
pub(crate) fn mark_heads(panel: &mut Entry, heads: &[Head]) {
    panel.faces = heads.iter().map(|head| head.bounds).collect();
    for (at, speech) in panel.speech.iter_mut().enumerate() {
        let own = heads.iter().find(|head| head.says.contains(&at));
        speech.at = own
            .map(|Head { bounds: [left, top, right, bottom], .. }| {
                [left.midpoint(*right), top.midpoint(*bottom)]
            })
            .or(speech.at);
    }
}

fn tagged<'a>(page: &'a Page, name: &'a str) -> impl Iterator<Item = Bounds> + Clone {
    page.tags.iter().filter(move |tag| tag.name == name).filter_map(|tag| tag.hull())
}

/// Where any faces are known.
pub(super) fn faces_are_clear(page: &Page) -> Option<Check> {
    let covers =
        |(a, b): (Bounds, Bounds)| (0..2).all(|way| a[way + 2].min(b[way + 2]) - a[way].max(b[way]) > 1.0);
    let is_covered = tagged(page, "face").cartesian_product(tagged(page, "bubble")).any(covers);
    let fault =
        is_covered.then(|| "there is no room beside it. Shorter lines or a larger size make room".to_owned());
    tagged(page, "face").next().map(|_| Check::by(Checker::Code, "No bubble covers a face", fault))
}

impl Press<'_> {
    /// Where the painting of `draft` lies in a picture of panels: that draft itself, or a page that shows it.
    pub(crate) async fn place_in_panel(
        self,
        picture: ImageId,
        draft: ImageId,
    ) -> Result<Option<Bounds>, Failure> {
        let Some((carrier, _)) =
            self.page_of(picture).filter(|(carrier, _)| carrier.page.has(Layout::Panels))
        else {
            return Ok(None);
        };
        let panel = carrier.page.items().position(|item| item.image == Some(draft) || picture == draft);
        let own = self.episode.evidence.picture(picture)?;
        let page = self.set_again(picture, Size::new(own.width, own.height), Output::Png).await?;
        Ok(panel.zip(page).and_then(|(panel, (page, _))| tagged(&page, &format!("art:{panel}")).next()))
    }

    /// Each picture is whole, with its own bubbles set anew.
    pub async fn comic(self, pictures: &[ImageId], output: Output) -> Result<Comic, Failure> {
        let (mut items, mut files, mut first) = (Vec::new(), Vec::new(), None);
        for image in pictures {
            let picture = self.episode.evidence.picture(*image)?;
            let panel = self.page_of(*image).filter(|(carrier, _)| carrier.page.has(Layout::Panels));
            let mut item = Entry::default();
            if let Some((carrier, _)) = panel {
                item = self.sheet(&carrier.sheet)?.items.pop().unwrap_or_default();
                mark_heads(&mut item, self.episode.draft(*image).map_or(&[], |draft| &draft.heads));
                first.get_or_insert(&carrier.sheet);
            }
            files.push((
                image.to_string(),
                self.archive.get(panel.and_then(|(_, art)| art).unwrap_or(&picture.blob))?,
            ));
            items.push(Entry {
                image: Some(Placed {
                    path: image.to_string(),
                    width: picture.width,
                    height: picture.height,
                    ..Placed::default()
                }),
                ..item
            });
        }
        let plain = json!(Sheet {
            layout: Layout::Panels.to_string(),
            theme: self.episode.settings.theme.unwrap_or_default().to_string(),
            ..Sheet::default()
        });
        let stored = first.unwrap_or(&plain);
        let tall =
            items[0].image.as_ref().map_or(1.0, |image| f64::from(image.height) / f64::from(image.width));
        let count = items.len();
        let across = if count <= 3 { count } else { ((count as f64 * tall).sqrt().round() as usize).max(2) };
        let sheet = Sheet { items, ..self.sheet(stored)? };
        let heading = if sheet.title.is_empty() { 0.0 } else { 0.16 };
        let sides = [across as f64, count.div_ceil(across) as f64 * tall + heading]
            .map(|panels| (panels + 0.1) * PANEL);
        let [width, height] = sides.map(|side| (side * (LONGEST / sides[0].max(sides[1])).min(1.0)) as u32);
        let mut job =
            self.job(Master { code: None, sheet: stored, shows: &[] }, &sheet, Size::new(width, height))?;
        job.files.extend(files.into_iter().map(|(name, file)| (name, file.into())));
        let page = self.typesetter.set(Job { output, ..job }).await?;
        let checks = checks::of(&page, false);
        Ok(Comic {
            blob: self.archive.put(&page.png, "png")?,
            pdf: self.archive.put(&page.file, "pdf")?,
            checks,
        })
    }
}
