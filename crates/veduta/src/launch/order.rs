//! What a user asks for. The command line, both HTTP APIs and MCP all fill in this one type.

use anyhow::Result;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use veduta_core::action::Theme;
use veduta_core::adjustment::Adjustment;
use veduta_core::settings::{Format, Mode, Region, Size};

use super::{BrandFile, Ticket, Upload};
use crate::wrong;

// The doc comments are the schema that clients see. Each front end reads the files itself, by its own rules.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Order {
    /// What to make or change, in English or Chinese.
    pub request: String,
    /// Such as "1536x1024", "A4" or "50x70cm".
    #[serde(deserialize_with = "size")]
    #[schemars(with = "Option<String>")]
    pub size: Option<Size>,
    /// Several, each laid out anew.
    #[serde(deserialize_with = "sizes")]
    #[schemars(with = "Vec<String>")]
    pub sizes: Vec<Size>,
    /// Files to write besides the PNG.
    pub formats: Vec<Format>,
    /// How many pictures.
    pub count: Option<usize>,
    pub theme: Option<Theme>,
    /// Stop before the first painting.
    pub review: bool,
    /// Edit the first picture.
    #[serde(rename = "edit")]
    pub is_edit: bool,
    /// Pictures to work from: data URLs or, over MCP, paths inside the server's folders.
    #[serde(skip)]
    #[schemars(!skip, rename = "images", with = "Vec<String>")]
    pub pictures: Vec<Upload>,
    /// The only part that may change: [x, y, width, height] in pixels.
    pub region: Option<Region>,
    /// In place of a region: a picture of the same size, transparent or white where it may change.
    #[serde(skip)]
    #[schemars(!skip, with = "Option<String>")]
    pub mask: Option<Upload>,
    /// A finished run to change.
    pub revises: Option<String>,
    /// The one picture of that run to change, by its number or slot.
    pub only: Option<String>,
    /// With `revises`, in place of a request: a change that needs no model.
    #[serde(rename = "adjust")]
    pub adjustment: Option<Adjustment>,
    /// With `revises`, in place of a request: the same page, on the files as they now are. Any documents take the place of its own.
    #[serde(rename = "refresh")]
    pub is_refresh: bool,
    /// A run to begin again with this request, and with its own pictures, documents and settings.
    pub retries: Option<String>,
    /// Saved names to use.
    pub cast: Vec<String>,
    /// Add the example library.
    pub example: bool,
    /// Answer only once the run has ended or stopped.
    pub wait: bool,
    /// Pictures to set from their own pixels, each with any mask of the thing in it.
    #[serde(skip)]
    pub locked: Vec<(Upload, Option<Upload>)>,
    #[serde(skip)]
    pub brand: Option<BrandFile>,
    #[serde(skip)]
    pub mode: Mode,
    #[serde(skip)]
    pub seed: Option<u64>,
    #[serde(skip)]
    pub outside: bool,
    #[serde(skip)]
    pub served: bool,
    #[serde(skip)]
    pub ticket: Option<Ticket>,
}

fn size<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Size>, D::Error> {
    Option::<String>::deserialize(input)?.map(|name| name.parse().map_err(D::Error::custom)).transpose()
}

fn sizes<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Size>, D::Error> {
    Vec::<String>::deserialize(input)?.iter().map(|name| name.parse().map_err(D::Error::custom)).collect()
}

impl Order {
    /// Those of its request that are to be read.
    pub(super) fn words(&self) -> &str {
        if self.adjustment.is_some() { "" } else { &self.request }
    }

    /// Refuses fields that do not go together.
    pub fn check(&self) -> Result<()> {
        let (is_revision, is_marked) = (self.revises.is_some(), self.mask.is_some() || self.region.is_some());
        let kinds = [!self.request.is_empty(), self.adjustment.is_some(), self.is_refresh];
        Err(wrong(match () {
            () if !is_revision
                && (self.is_edit && self.pictures.is_empty() || !self.is_edit && is_marked) =>
            {
                "an edit needs a picture, and a mask or region needs `edit` or `revises`"
            }
            () if self.mask.is_some() && self.region.is_some() => "give a mask or a region, and not both",
            () if kinds.into_iter().filter(|is_given| *is_given).count() > 1 => {
                "give one of `request`, `adjust` and `refresh`"
            }
            () if self.adjustment.is_some() && !is_revision => "`adjust` changes a run; name it in `revises`",
            () if self.is_refresh && !is_revision => "`refresh` draws a run again; name it in `revises`",
            () if self.only.is_some() && !is_revision => {
                "`only` picks a picture of a run; name that in `revises`"
            }
            () if self.retries.is_some() && is_revision => "give `retries` or `revises`, and not both",
            () => return Ok(()),
        }))
    }
}
