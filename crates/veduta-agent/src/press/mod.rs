//! Setting a stored page: at any size, by itself or with a painting, and as any file.

mod art;
mod checks;
mod comic;
mod files;
mod spots;

use serde::Deserialize;
use serde_json::{Value, json};
use veduta_core::action::Layout;
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_core::settings::Size;
use veduta_core::work::{Carrier, Check};
use veduta_store::Archive;
use veduta_typeset::{Document, FaultKind, Job, Look, Output, Page, Placed, Sheet, Typeset, marks};

pub(crate) use self::art::{Art, room_for_art};
pub(crate) use self::checks::{GLYPHS, LEGIBLE, text_of};
pub(crate) use self::comic::mark_heads;
pub use self::spots::Spot;
use crate::{Failure, Run, in_background};

#[derive(Clone, Copy)]
pub struct Press<'a> {
    pub archive: &'a dyn Archive,
    pub typesetter: &'a dyn Typeset,
    pub episode: &'a Episode,
}

/// What a page is set from.
#[derive(Clone, Copy)]
pub(crate) struct Master<'a> {
    pub code: Option<&'a str>,
    /// With its `look`, and for code its `foot` and `kit`.
    pub sheet: &'a Value,
    pub shows: &'a [ImageId],
}

impl<'a> From<&'a Carrier> for Master<'a> {
    fn from(carrier: &'a Carrier) -> Self {
        Self { code: carrier.page.code(), sheet: &carrier.sheet, shows: &carrier.shows }
    }
}

impl Run {
    pub(crate) fn press(&self) -> Press<'_> {
        Press {
            archive: &*self.harness.archive,
            typesetter: &*self.harness.typesetter,
            episode: &self.episode,
        }
    }

    pub(crate) fn output(&self) -> Output {
        if self.harness.makes_pdf { Output::Pdf } else { Output::Png }
    }
}

impl Press<'_> {
    /// A stored sheet as today's layouts read it. Format 1 kept a chart's lines as items.
    pub(crate) fn sheet(self, stored: &Value) -> Result<Sheet, String> {
        let mut sheet = Sheet::deserialize(stored)
            .map_err(|cause| format!("the page cannot be set again ({cause}); compose it anew"))?;
        if sheet.layout == "chart" && sheet.plot.is_none() {
            let mut layout = Layout::Chart;
            crate::tools::compose::plot::from_items(&mut sheet, &mut layout, None, self.episode.language())?;
            sheet.layout = layout.to_string();
        }
        Ok(sheet)
    }

    fn job(self, master: Master, sheet: &Sheet, size: Size) -> Result<Job, Failure> {
        let look = Look::deserialize(&master.sheet["look"]).unwrap_or_default();
        let mut files = Vec::new();
        for &image in master.shows {
            let picture = self.episode.evidence.picture(image)?;
            files.push((
                image.to_string(),
                self.archive.get(picture.vector.as_ref().unwrap_or(&picture.blob))?.into(),
            ));
        }
        for blob in look.font_files.iter().chain(look.logo.iter().map(|logo| &logo.path)) {
            files.push((blob.clone(), self.archive.get(blob)?.into()));
        }
        let foot = master.sheet["foot"].as_str();
        files.extend(foot.map(|foot| ("foot.txt".to_owned(), veduta_core::bidi::isolated(foot).into())));
        files.extend(master.sheet.get("kit").map(|kit| ("kit.json".to_owned(), kit.to_string().into())));
        let document =
            master.code.map_or_else(|| Document::Sheet(json!(sheet)), |code| Document::Code(code.to_owned()));
        Ok(Job { lang: self.episode.language().code().into(), look, files, ..Job::new(document, size) })
    }

    async fn with_art(
        self,
        master: Master<'_>,
        mut sheet: Sheet,
        size: Size,
        art: &Art,
    ) -> Result<Job, Failure> {
        let (own, place) = (art.clone(), sheet.panel);
        let Art { file, is_cutout: cutout, .. } = in_background(move || own.behind(place, size)).await;
        let (width, height) = (file.width, file.height);
        let placed = Some(Placed { path: "background".into(), width, height, cutout, disc: None });
        match &mut sheet.items[..] {
            // A panel that has no picture yet takes the painting as its own.
            [only] if sheet.layout == "panels" && only.image.is_none() => {
                only.image = placed;
                mark_heads(only, &art.heads);
            }
            _ => sheet.background = placed,
        }
        let mut job = self.job(master, &sheet, size)?;
        job.files.push(("background".into(), file.bytes));
        Ok(job)
    }

    /// The page, and the verdicts on it where it has pixels.
    pub(crate) async fn set(
        self,
        master: Master<'_>,
        size: Size,
        art: Option<Art>,
        output: Output,
    ) -> Result<(Page, Vec<Check>), Failure> {
        let sheet = self.sheet(master.sheet)?;
        let has_pixels = matches!(output, Output::Png | Output::Pdf);
        let mut page = match art {
            None => self.typesetter.set(Job { output, ..self.job(master, &sheet, size)? }).await?,
            Some(art) => {
                let mut panels = art.panels(&sheet, size).into_iter().peekable();
                loop {
                    let job = self
                        .with_art(
                            master,
                            Sheet { panel: panels.next().flatten(), ..sheet.clone() },
                            size,
                            &art,
                        )
                        .await?;
                    let tried =
                        if has_pixels || panels.peek().is_none() { output.clone() } else { Output::Png };
                    let page = self.typesetter.set(Job { output: tried.clone(), ..job.clone() }).await?;
                    // The painting gives up room before the words do.
                    if panels.peek().is_none()
                        || page.faults.iter().all(|fault| fault.kind == FaultKind::MissingGlyph)
                    {
                        break if tried == output {
                            page
                        } else {
                            self.typesetter.set(Job { output, ..job }).await?
                        };
                    }
                }
            }
        };
        let has_marks = master.code.is_none() && has_pixels && marks::apply_to(&sheet);
        if has_marks {
            page.faults.extend(marks::check(&sheet, &page.tags));
        }
        let mut checks = checks::of(&page, has_marks);
        checks.extend(comic::faces_are_clear(&page));
        Ok((page, checks))
    }
}
