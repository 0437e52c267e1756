//! The tools' arguments. The doc comments here are what a model reads in each tool's schema.

mod json_schema;
mod lenient;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use veduta_table::query::selection::Test;

pub use self::json_schema::schema_of;
use self::lenient::{one_or_many, parse_arguments, text_or_number, texts_or_numbers, without_nulls};
use crate::evidence::{ImageId, ResultId};
use crate::fact::Missing;
use crate::settings::Region;

/// A tool call as the policy wrote it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// Empty when the policy's reply held no call.
    pub tool: String,
    pub arguments: Value,
}

macro_rules! actions {
    ($($name:literal => $action:ident,)*) => {
        #[derive(Debug, Clone, PartialEq)]
        #[expect(clippy::large_enum_variant, reason = "an admitted action is boxed whole")]
        pub enum Action { $($action($action),)* }

        pub const TOOLS: &[&str] = &[$($name),*];

        impl Action {
            pub fn parse(call: &Call) -> Result<Self, String> {
                match call.tool.as_str() {
                    $($name => parse_arguments(call).map(Self::$action),)*
                    "" => Err("Your reply held no tool call. Reply with exactly one; call finish to deliver".into()),
                    other => Err(format!("there is no tool `{other}`; the tools are {}", TOOLS.join(", "))),
                }
            }
        }

        $(impl From<$action> for Call {
            fn from(action: $action) -> Self {
                let arguments = serde_json::to_value(action).expect("arguments have string keys");
                Self { tool: $name.into(), arguments: without_nulls(arguments) }
            }
        })*

        pub fn schema(tool: &str) -> Option<Value> {
            match tool {
                $($name => Some(json_schema::with_blocks(schema_of::<$action>(), tool)),)*
                _ => None,
            }
        }
    };
}

actions! {
    "search_text" => SearchText,
    "read_page" => ReadPage,
    "query" => Query,
    "search_images" => SearchImages,
    "search_by_image" => SearchByImage,
    "inspect" => Inspect,
    "compose" => Compose,
    "plan" => Plan,
    "paint" => Paint,
    "retouch" => Retouch,
    "reflect" => Reflect,
    "finish" => Finish,
    "help" => Help,
}

macro_rules! arguments {
    ($($item:item)*) => {
        $(#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "snake_case")]
        $item)*
    };
}

arguments! {
    pub struct SearchText {
        /// A few keywords each, such as "Kenya population".
        #[serde(deserialize_with = "one_or_many")]
        pub queries: Vec<String>,
    }

    pub struct ReadPage {
        /// One or more pages, each a passage id (its page is read), a title, a library file or a web address.
        #[serde(deserialize_with = "one_or_many")]
        pub source: Vec<String>,
        /// What to look for on each page, such as ["area", "capital"]. Without it, the start and the headings.
        #[serde(default, deserialize_with = "one_or_many")]
        pub focus: Vec<String>,
    }

    #[derive(Default)]
    pub struct Query {
        /// One SELECT, in place of the other fields. With no field at all, the tables are listed.
        pub sql: Option<String>,
        /// By default, the one with the columns that fits the request best.
        pub table: Option<String>,
        /// Column names. A date can be cut to a step, as in "month(Date)": year, quarter, month, week, day, weekday or hour.
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub columns: Vec<String>,
        /// "COUNT(*)", or SUM, AVG, MEDIAN, MIN, MAX or COUNT of a column, by the other columns. With "none", rows stay as they are.
        pub summary: Option<String>,
        /// A row must pass them all.
        #[serde(default, rename = "where", deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub conditions: Vec<Condition>,
        /// In a table of pages: only those that another page names.
        pub linked: Option<Link>,
        /// By the summary, or else by the first measure.
        pub order: Option<Order>,
        /// Only so many rows, from the largest unless `order` says otherwise.
        pub limit: Option<u32>,
    }

    pub struct Link {
        /// A page's name.
        pub from: String,
        /// The column in which it names the others.
        pub by: String,
    }

    pub struct Condition {
        pub column: String,
        pub test: Test,
        /// Several for is and is_not, and otherwise one. A date may be any period, such as "2025-03".
        #[serde(default, deserialize_with = "texts_or_numbers")]
        pub values: Vec<String>,
    }

    pub struct SearchImages {
        /// One subject each, such as "flag of Kenya".
        #[serde(deserialize_with = "one_or_many")]
        pub queries: Vec<String>,
    }

    pub struct SearchByImage {
        /// A picture id.
        pub image: ImageId,
    }

    pub struct Inspect {
        /// Picture ids. The question is asked of each one separately.
        #[serde(deserialize_with = "one_or_many")]
        pub images: Vec<ImageId>,
        pub question: String,
    }

    #[derive(Copy, Eq)]
    pub enum Layout {
        Comparison,
        Ranking,
        Profile,
        #[serde(alias = "reference_sheet", alias = "reference")]
        Sheet,
        Timeline,
        #[serde(alias = "line", alias = "line_chart")]
        Chart,
        #[serde(alias = "bar", alias = "bar_chart")]
        Bars,
        Scatter,
        Histogram,
        Table,
        Panels,
        Poster,
        Labels,
        Number,
        #[serde(alias = "pie_chart")]
        Pie,
        Area,
        Heatmap,
        Map,
        Steps,
        #[serde(alias = "flowchart")]
        Flow,
        Text,
        Picture,
        Qr,
    }

    #[derive(Copy, Eq)]
    pub enum Variant {
        Doughnut,
        ToScale,
        Arrows,
        Worksheet,
        Answers,
        Vertical,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Theme {
        #[default]
        Light,
        Dark,
        Paper,
        Bright,
        Newsprint,
        Blueprint,
        Chalk,
        Meadow,
        Dusk,
        Ink,
    }

    #[derive(Copy, Eq, Hash)]
    pub enum Order {
        Descending,
        Ascending,
        Given,
    }

    #[derive(Default)]
    pub struct Compose {
        /// Leave out when giving `code`.
        pub layout: Option<Layout>,
        #[serde(default)]
        pub title: String,
        pub subtitle: Option<String>,
        /// A result id, whose rows are drawn.
        pub data: Option<ResultId>,
        /// With `data`: the column of labels, or along the x axis.
        pub x: Option<String>,
        /// With `data`: the column of values.
        pub y: Option<String>,
        /// With `data`: the column that gives each series its colour.
        pub color: Option<String>,
        /// With `data`: the column that gives each panel.
        pub facet: Option<String>,
        /// For bars with `color`: stacked, not side by side.
        pub stacked: Option<bool>,
        /// For bars: lying, not upright. By default, whichever suits the labels.
        pub flat: Option<bool>,
        /// The subjects, 1 to 20. With `data`, only to give rows a picture, or a note as `caption`.
        #[serde(default)]
        pub items: Vec<Item>,
        /// Gives each row or item the picture that search_images found for it.
        pub with_pictures: Option<bool>,
        /// The label of the fact that orders the items. A ranking or timeline takes its first fit one by default.
        pub sort_by: Option<String>,
        /// A ranking is descending and a timeline ascending by default; "given" keeps your order.
        pub order: Option<Order>,
        /// The words of a text block, a picture's caption, or what a QR code holds.
        pub text: Option<String>,
        /// The picture id of a picture block, or of the drawing that labels point into.
        pub image: Option<ImageId>,
        /// Rows or series to stand out from the rest.
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub highlight: Vec<String>,
        /// A reference line: "mean", "median", or a number from the request with any name, such as "Target 500".
        #[serde(default, deserialize_with = "text_or_number")]
        pub line: Option<String>,
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub options: Vec<Variant>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[schemars(skip)]
        pub blocks: Vec<Compose>,
        pub theme: Option<Theme>,
        /// "WIDTHxHEIGHT" in pixels, for an inset. The default is the run's size.
        pub size: Option<String>,
        /// Typst markup, in place of a layout.
        pub code: Option<String>,
        /// With `code`: the picture ids that it shows, each as image("i1").
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub images: Vec<ImageId>,
        /// Facts that the title, a caption or `code` states, each with its subject.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub facts: Vec<Claim>,
    }

    #[derive(Default)]
    pub struct Item {
        /// The name as the source writes it.
        #[serde(default)]
        pub subject: String,
        /// Another name to print, such as a translation.
        pub display: Option<String>,
        /// A picture id.
        pub image: Option<ImageId>,
        #[serde(default)]
        pub facts: Vec<Claim>,
        /// Your own wording under the item.
        pub caption: Option<String>,
        /// Speech bubbles, for panels.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub speech: Vec<Speech>,
        /// For labels: the point to mark, as [x, y] fractions of the drawing.
        pub at: Option<[f64; 2]>,
        /// For flow: the subjects that it leads to, each with any label after a colon: "Ship: yes".
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub to: Vec<String>,
    }

    #[derive(Default)]
    pub struct Speech {
        pub text: String,
        /// Who says it, as they can be told from the others in the picture.
        pub speaker: Option<String>,
        /// The speaker's head, as [x, y] fractions of the panel's picture.
        pub at: Option<[f64; 2]>,
    }

    #[derive(Default)]
    pub struct Claim {
        /// Only outside an item; otherwise the item's subject.
        pub subject: Option<String>,
        /// What the value is, such as "Population". Use the same label for every item.
        pub label: String,
        /// Exactly as the source writes it, with its unit. Leave out if no source gives it: it shows as missing.
        #[serde(default, deserialize_with = "text_or_number")]
        pub value: Option<String>,
        /// The id of the passage or picture that gives the value, or "request" for the user's own words.
        pub source: Option<String>,
        /// What to print instead: the same number rounded ("9.2 million"), or a translation.
        #[serde(default, deserialize_with = "text_or_number")]
        pub display: Option<String>,
        /// In place of value and source: + - * / and brackets over `inputs`, such as "(new - old) / old * 100".
        /// Scales (million, 万) are applied and the unit is worked out. It may have two constants: powers of ten, or the number of inputs.
        pub formula: Option<String>,
        /// The formula's cited values, by name.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub inputs: BTreeMap<String, Input>,
    }

    pub struct Input {
        /// By default the fact's own subject.
        pub subject: Option<String>,
        pub label: Option<String>,
        #[serde(deserialize_with = "text_or_number")]
        #[schemars(with = "String")]
        pub value: Option<String>,
        pub source: String,
    }

    pub struct Plan {
        /// One for each picture to paint.
        pub slots: Vec<Slot>,
    }

    #[derive(Default)]
    pub struct Slot {
        /// A short name of your own, such as "panel1".
        pub id: String,
        pub goal: String,
        /// Slots whose accepted pictures this one builds on.
        #[serde(default, deserialize_with = "one_or_many")]
        pub after: Vec<String>,
        /// Short claims that must be true of the picture, one thing each. Put exact wording in double quotes.
        #[serde(deserialize_with = "one_or_many")]
        pub checkpoints: Vec<String>,
        /// "WIDTHxHEIGHT" in pixels, for art that goes inside a carrier. The default is the run's size.
        pub size: Option<String>,
    }

    pub struct Paint {
        /// Painted at the same time, one for each slot.
        pub jobs: Vec<Job>,
    }

    #[derive(Default)]
    pub struct Job {
        pub slot: String,
        pub prompt: String,
        /// Picture ids, most important first, each with its role after a colon: "i1: Mara's face and coat".
        #[serde(default, deserialize_with = "one_or_many")]
        #[schemars(with = "Vec<String>")]
        pub references: Vec<Reference>,
        /// The picture to edit. With an empty prompt, `overlay` is set on this draft's painting anew, at no cost.
        pub base: Option<ImageId>,
        /// The part of `base` that may change: [x, y, width, height] in its pixels.
        pub region: Option<Region>,
        /// A carrier whose exact words and pictures go on top of the painting, or fill `region` of `base`.
        pub overlay: Option<ImageId>,
        /// Products or logos to set on the painting from their own pixels. Paint only the place for them.
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub place: Vec<Placement>,
        /// A painted layer of `base` to paint again, in its own region.
        pub layer: Option<usize>,
    }

    pub struct Placement {
        pub image: ImageId,
        /// The room that it gets: [x, y, width, height] in pixels.
        pub region: Option<Region>,
    }

    pub struct Retouch {
        /// The picture to change. With nothing else, its text and layers are listed.
        pub image: ImageId,
        /// Words in its pixels, to erase and set anew in matching type.
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub replace: Vec<Replacement>,
        /// A result id. Each figure of the picture is matched to a cell by its labels, and brought up to date.
        pub data: Option<ResultId>,
        /// Products or logos to set on it from their own pixels.
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub place: Vec<Placement>,
        /// Makes a plain ground transparent.
        pub cut_out: Option<bool>,
        /// Layers to take back, by number.
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub undo: Vec<usize>,
        /// Undone layers to bring back.
        #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        pub redo: Vec<usize>,
        /// A carrier to set over a draft's painting, in place of its own.
        pub overlay: Option<ImageId>,
    }

    #[derive(Default)]
    pub struct Replacement {
        /// As the picture has them. Leave out where `which` says "price", "date", "time" or "title".
        #[serde(default)]
        pub old: String,
        /// Empty to erase them.
        pub new: String,
        /// Where they stand in several places: "all", "second", "top", or words beside them.
        pub which: Option<String>,
    }

    pub struct Reflect {
        pub decisions: Vec<Decision>,
    }

    #[derive(Copy, Eq)]
    pub enum Choice {
        Accept,
        Repair,
        Redo,
    }

    pub struct Decision {
        /// A draft's picture id.
        pub image: ImageId,
        pub decision: Choice,
        /// What is wrong with it.
        #[serde(default, deserialize_with = "one_or_many")]
        pub defects: Vec<String>,
    }

    #[derive(Default)]
    pub struct Finish {
        /// The carriers or drafts to deliver, in order. Empty if nothing could be made.
        #[serde(deserialize_with = "one_or_many")]
        pub images: Vec<ImageId>,
        /// What the user should know.
        pub message: Option<String>,
        /// What was asked for but not found, beyond the values that a carrier already shows as missing.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub missing: Vec<Missing>,
    }

    pub struct Help {
        pub topic: String,
    }
}

impl Layout {
    /// Whether it draws a mark for each value, and not a list of subjects.
    pub fn is_plot(self) -> bool {
        self.has_axes() || matches!(self, Self::Pie | Self::Heatmap | Self::Map)
    }

    pub fn has_axes(self) -> bool {
        matches!(self, Self::Bars | Self::Chart | Self::Area | Self::Scatter | Self::Histogram)
    }

    /// Whether its marks go by name, and not along a scale.
    pub fn has_categories(self) -> bool {
        matches!(self, Self::Bars | Self::Pie | Self::Heatmap | Self::Map)
    }

    pub fn has_lines(self) -> bool {
        matches!(self, Self::Chart | Self::Area)
    }
}

impl std::fmt::Display for Theme {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Compose {
    /// The fields that only a page has, and no block on it.
    const OF_THE_PAGE: [&str; 6] = ["subtitle", "theme", "size", "code", "images", "facts"];

    /// Itself, or its `blocks` where it has any.
    pub fn parts(&self) -> &[Self] {
        if self.blocks.is_empty() { std::slice::from_ref(self) } else { &self.blocks }
    }

    pub fn pictures(&self) -> impl Iterator<Item = ImageId> {
        let own = |part: &Self| {
            part.items.iter().filter_map(|item| item.image).chain(part.image).collect::<Vec<_>>()
        };
        self.parts().iter().flat_map(own).chain(self.images.iter().copied())
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A picture for the painter to draw on, and what for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub struct Reference {
    pub image: ImageId,
    pub role: Option<String>,
}

impl Query {
    pub fn of(sql: impl Into<String>) -> Self {
        Self { sql: Some(sql.into()), ..Self::default() }
    }
}

impl Retouch {
    /// It changes nothing yet.
    pub fn of(image: ImageId) -> Self {
        let (replace, place, undo, redo) = Default::default();
        Self { image, replace, data: None, place, cut_out: None, undo, redo, overlay: None }
    }
}

impl Job {
    /// It only sets other words on an earlier painting.
    pub fn only_retypesets(&self) -> bool {
        self.prompt.trim().is_empty()
            && self.base.is_some()
            && self.overlay.is_some()
            && self.region.is_none()
    }
}

impl TryFrom<Value> for Reference {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let (image, role) = match (value.as_str(), value["image"].as_str()) {
            (Some(text), _) => text.split_once(':').map_or((text, None), |(image, role)| (image, Some(role))),
            (None, Some(image)) => (image, value["role"].as_str()),
            (None, None) => {
                return Err(
                    "a reference is a picture id with an optional role, such as \"i1: the logo\"".into()
                );
            }
        };
        Ok(Self {
            image: image.parse()?,
            role: role.map(|role| role.trim().to_owned()).filter(|role| !role.is_empty()),
        })
    }
}

impl From<Reference> for String {
    fn from(reference: Reference) -> Self {
        match reference.role {
            Some(role) => format!("{}: {role}", reference.image),
            None => reference.image.to_string(),
        }
    }
}
