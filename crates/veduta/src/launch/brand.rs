//! A brand file: colours, fonts and a logo, with the files that it names.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use veduta_core::brand::{self, Brand};
use veduta_core::settings::Size;
use veduta_store::Archive;
use veduta_typeset::{Document, Job, Look};

use super::{Launcher, Upload};
use crate::wrong;

const FONT_ENDINGS: [&str; 5] = [".ttf", ".otf", ".ttc", ".woff", ".woff2"];

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a string, or a list of strings")]
enum Several {
    One(String),
    Many(Vec<String>),
}

fn each(given: &Option<Several>) -> &[String] {
    match given {
        Some(Several::One(only)) => std::slice::from_ref(only),
        Some(Several::Many(all)) => all,
        None => &[],
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stated {
    #[serde(alias = "colours", alias = "color", alias = "colour")]
    colors: Option<Several>,
    background: Option<String>,
    #[serde(alias = "title_colour")]
    title_color: Option<String>,
    #[serde(alias = "text_colour")]
    text_color: Option<String>,
    font: Option<Several>,
    title_font: Option<Several>,
    logo: Option<String>,
}

#[derive(Clone)]
pub struct BrandFile {
    name: String,
    stated: Stated,
    /// Each under the name that the brand file has for it.
    files: Vec<(String, Upload)>,
}

fn is_font_file(name: &str) -> bool {
    FONT_ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

impl BrandFile {
    /// `open` gives a file that it names.
    pub fn parse(file: Upload, open: impl Fn(&str) -> Result<Upload>) -> Result<Self> {
        let text = encoding_rs::UTF_8.decode(&file.bytes).0.into_owned();
        let stated: Stated = toml::from_str(&text)
            .map_err(|cause| wrong(format!("{} cannot be used as a brand: {cause}", file.name)))?;
        let fonts =
            each(&stated.font).iter().chain(each(&stated.title_font)).filter(|name| is_font_file(name));
        let files =
            fonts.chain(&stated.logo).map(|name| Ok((name.clone(), open(name)?))).collect::<Result<_>>()?;
        Ok(Self { name: file.name, stated, files })
    }

    /// The files that it names are found from its own folder.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(Upload::read(path)?, |name| {
            Upload::read(&path.with_file_name(name))
                .map_err(|cause| wrong(format!("{} names {name}: {cause:#}", path.display())))
        })
    }

    fn file(&self, name: &str) -> Option<&Upload> {
        self.files.iter().find(|(own, _)| own == name).map(|(_, file)| file)
    }
}

impl Launcher {
    pub(super) async fn brand(&self, file: &BrandFile) -> Result<Brand> {
        let (stated, mut font_files) = (&file.stated, Vec::new());
        let colour = |written: &String, is_background: bool| {
            brand::colour(written, is_background).ok_or_else(|| {
                wrong(format!("{}: `{written}` is not a colour; write one such as \"#0b5fa5\"", file.name))
            })
        };
        let mut family = |given: &Option<Several>| -> Result<Option<String>> {
            let mut families = Vec::new();
            for name in each(given) {
                let Some(font) = file.file(name) else {
                    families.push(name.clone());
                    continue;
                };
                families.push(
                    veduta_typeset::family_in(&font.bytes)
                        .ok_or_else(|| wrong(format!("{name} is not a TrueType or OpenType font")))?,
                );
                font_files.push(self.store.put(&font.bytes, "ttf")?);
            }
            Ok(families.into_iter().next())
        };
        let (font, title_font) = (family(&stated.font)?, family(&stated.title_font)?);
        let optional = |written: &Option<String>, is_background| {
            written.as_ref().map(|own| colour(own, is_background)).transpose()
        };
        let logo = match stated.logo.as_ref().and_then(|name| file.file(name)) {
            Some(logo) => Some(self.import(logo.clone()).await?),
            None => None,
        };
        Ok(Brand {
            colors: each(&stated.colors).iter().map(|own| colour(own, false)).collect::<Result<_>>()?,
            background: optional(&stated.background, true)?,
            title_color: optional(&stated.title_color, false)?,
            text_color: optional(&stated.text_color, false)?,
            font,
            title_font,
            font_files,
            logo,
        })
    }

    /// A font that is not there is found before anything is spent.
    pub(super) async fn check_fonts(&self, families: &[&String], font_files: &[String]) -> Result<()> {
        for family in families {
            let look =
                Look { font: Some((*family).clone()), font_files: font_files.to_vec(), ..Look::default() };
            let files = font_files
                .iter()
                .map(|blob| Ok((blob.clone(), self.store.get(blob)?.into())))
                .collect::<Result<_>>()?;
            match self
                .harness
                .typesetter
                .set(Job { look, files, ..Job::new(Document::Code(String::new()), Size::new(32, 32)) })
                .await
            {
                Err(veduta_typeset::Error::Document(why)) => return Err(wrong(why)),
                other => drop(other?),
            }
        }
        Ok(())
    }
}
