//! From what a user asks for to a started run. Whatever is wrong with it is found here, before any spending.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use veduta_agent::{Run, Start};
use veduta_core::brief::Demand;
use veduta_core::evidence::{Origin, Picture, PictureKind};
use veduta_core::settings::{MAX_PICTURES, MAX_REQUEST_CHARS, MAX_SIZES, Scope, Settings};
use veduta_core::text::{find_phrase, tokens};
use veduta_imaging::Mask;
use veduta_store::{Archive, Saved, Store};

use super::{Launcher, Order, OwnedRun, Provenance, Upload};
use crate::wrong;

/// What stands as the request of a refresh.
const REFRESH: &str = "Refresh";

impl Launcher {
    pub async fn import(&self, upload: Upload) -> Result<Picture> {
        let picture = self.harness.import(upload.bytes, PictureKind::Input, Origin::at(&upload.name)).await?;
        Ok(Picture {
            caption: upload.name.clone(),
            ..picture.map_err(|why| wrong(format!("{} cannot be used: {why}", upload.name)))?
        })
    }

    async fn locked(&self, mut upload: Upload, outline: Option<Upload>) -> Result<Picture> {
        if let Some(outline) = outline {
            let unusable = |name: &str, why| wrong(format!("{name} cannot be used: {why}"));
            let pixels = veduta_imaging::decode(&upload.bytes).map_err(|why| unusable(&upload.name, why))?;
            let mask = Mask::read(&outline.bytes, pixels.dimensions());
            let cut = veduta_imaging::cut_by_mask(pixels, &mask.map_err(|why| unusable(&outline.name, why))?);
            upload.bytes = veduta_imaging::png(&cut).bytes.into();
        }
        Ok(Picture { is_locked: true, ..self.import(upload).await? })
    }

    /// The saved characters and styles that are asked for, or that the request names as they are spelt.
    fn cast_for(&self, order: &Order) -> Result<Vec<Picture>> {
        let cast = self.store.cast()?;
        if let Some(unknown) =
            order.cast.iter().find(|name| !cast.iter().any(|saved| saved.name.eq_ignore_ascii_case(name)))
        {
            return Err(wrong(format!("nothing is saved as `{unknown}`; `veduta cast list` shows what is")));
        }
        let words = tokens(order.words());
        let names: Vec<String> = cast.iter().map(|saved| saved.name.clone()).collect();
        // "Mara-1" does not name Mara too.
        let is_in_another = |saved: &Saved, start: usize| {
            names
                .iter()
                .any(|other| other.len() > saved.name.len() && order.request[start..].starts_with(other))
        };
        let is_named = |saved: &Saved| {
            self.harness.painter.is_some()
                && find_phrase(&words, &saved.name).into_iter().any(|span| {
                    order.request[span.clone()] == saved.name && !is_in_another(saved, span.start)
                })
        };
        let chosen = cast.into_iter().filter(|saved| {
            is_named(saved) || order.cast.iter().any(|name| saved.name.eq_ignore_ascii_case(name))
        });
        let pictures = |saved: Saved| {
            let caption = format!(
                "the {} {}",
                if saved.is_style { "style" } else { "character" },
                [saved.name.clone(), saved.description].join(". ").trim_end_matches(['.', ' '])
            );
            saved.pictures.into_iter().map(move |picture| Picture {
                kind: PictureKind::Input,
                subject: vec![saved.name.clone()],
                caption: caption.clone(),
                ..picture
            })
        };
        Ok(chosen.flat_map(pictures).collect())
    }

    pub(super) fn scope(&self, order: &Order, base: &Picture) -> Result<Scope> {
        let (width, height) = (base.width, base.height);
        match (order.region, &order.mask) {
            (Some([x, y, across, down]), _)
                if across == 0
                    || down == 0
                    || x.saturating_add(across) > width
                    || y.saturating_add(down) > height =>
            {
                Err(wrong(format!(
                    "the region {x},{y},{across},{down} does not lie inside the {width}x{height} picture; it is left, top, width, height"
                )))
            }
            (Some(region), _) => Ok(Scope::Region(region)),
            (None, Some(mask)) => {
                let read = Mask::read(&mask.bytes, (width, height))
                    .map_err(|why| wrong(format!("the mask {} cannot be used: {why}", mask.name)))?;
                Ok(Scope::Mask(self.store.put(&read.png(), "png")?))
            }
            (None, None) => Ok(Scope::Open),
        }
    }

    /// `folder` is given the run's id, and claims the folder for its files.
    pub async fn begin(
        &self,
        mut order: Order,
        folder: impl FnOnce(&str) -> Result<Option<PathBuf>>,
    ) -> Result<OwnedRun> {
        order.check()?;
        order.sizes.splice(..0, order.size.take());
        order.is_edit &= order.revises.is_none();
        if order.is_refresh {
            order.request = REFRESH.into();
        }
        let _pause = self.store.pause_sweeps()?;
        order.request = self.described(&order)?.unwrap_or(order.request);
        let (earlier, mut inputs) = match order.retries.clone() {
            Some(run) => self.beginning_of(&run, &mut order)?,
            None => Default::default(),
        };
        if order.request.trim().is_empty() || order.request.chars().count() > MAX_REQUEST_CHARS {
            return Err(wrong(format!(
                "a request has 1 to {MAX_REQUEST_CHARS} characters; put longer material in a file and give it with --library"
            )));
        }
        if order.pictures.len() + order.locked.len() > MAX_PICTURES
            || order.count.is_some_and(|count| !(1..=MAX_PICTURES).contains(&count))
        {
            return Err(wrong(format!(
                "a run takes at most {MAX_PICTURES} pictures, and makes 1 to {MAX_PICTURES}"
            )));
        }
        for upload in std::mem::take(&mut order.pictures) {
            inputs.push(self.import(upload).await?);
        }
        let edit =
            inputs.first().filter(|_| order.is_edit).map(|base| self.scope(&order, base)).transpose()?;
        for (upload, outline) in std::mem::take(&mut order.locked) {
            inputs.push(self.locked(upload, outline).await?);
        }
        let cast = self.cast_for(&order)?.into_iter().filter(|own| !inputs.contains(own)).collect::<Vec<_>>();
        inputs.extend(cast);
        let demands = veduta_reader::Demands::of(order.words());
        let stated = demands.sizes.into_iter().filter(|_| !order.is_edit && order.sizes.is_empty());
        let sizes = [order.sizes.clone(), stated.collect::<Result<_, _>>().map_err(wrong)?]
            .concat()
            .into_iter()
            .unique()
            .collect_vec();
        let sizes = if sizes.is_empty() {
            earlier.size.into_iter().chain(earlier.more_sizes).collect()
        } else {
            sizes
        };
        if sizes.len() > MAX_SIZES {
            return Err(wrong(format!("a run makes at most {MAX_SIZES} sizes")));
        }
        let brand = match &order.brand {
            Some(file) => Some(Box::new(self.brand(file).await?)),
            None => earlier.brand,
        };
        let mut start = Start {
            settings: Settings {
                mode: order.mode,
                size: sizes.first().copied(),
                more_sizes: sizes.into_iter().skip(1).collect(),
                formats: order.formats.clone(),
                brand,
                count: order.count.or(earlier.count),
                caps: self.setup.caps(),
                theme: order.theme.or(earlier.theme),
                edit: edit.or(earlier.edit),
                review: order.review,
                seed: order.seed.unwrap_or_else(|| fastrand::u32(..).into()),
                ..Settings::default()
            },
            request: order.request.clone(),
            inputs,
            ..Start::default()
        };
        if let Some(parent) = &order.revises {
            self.inherit(parent, &order, &mut start)?;
        }
        let brand = start.settings.brand.as_deref().cloned().unwrap_or_default();
        // Words in a painting may be lettered in any font.
        let named = demands.requirements.iter().filter(|_| self.harness.painter.is_none());
        let named =
            named.filter_map(|own| if let Demand::Font(family) = &own.demand { Some(family) } else { None });
        let families = brand.font.iter().chain(&brand.title_font).chain(named).collect::<Vec<_>>();
        self.check_fonts(&families, &brand.font_files).await?;
        let earlier = start.revises.as_ref().map(|(_, revision)| revision.earlier_requests.join("\n"));
        let harness = self.harness_for(&format!("{}\n{}", earlier.unwrap_or_default(), order.request))?;
        let id = Store::new_run_id();
        start.setup = serde_json::to_value(Provenance {
            setup: self.setup.clone(),
            folder: folder(&id)?,
            outside: order.outside,
            served: order.served,
            ticket: order.ticket,
        })?;
        let lock = self.store.lock(&id)?.into();
        Ok(OwnedRun { run: Run::start(id, harness, start)?, lock })
    }
}
