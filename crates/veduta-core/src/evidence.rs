//! What a run has found or made, each piece under an id and with its origin.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::quantity::Notation;
use crate::text::name_key;

macro_rules! evidence_id {
    ($name:ident, $prefix:literal, $what:literal) => {
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
        )]
        #[serde(try_from = "String", into = "String")]
        #[schemars(with = "String", inline)]
        pub struct $name(usize);

        impl $name {
            pub fn from_index(index: usize) -> Self {
                Self(index)
            }

            pub fn index(self) -> usize {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}{}", $prefix, self.0 + 1)
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(id: &str) -> Result<Self, String> {
                id.trim()
                    .strip_prefix($prefix)
                    .and_then(|number| number.parse::<usize>().ok()?.checked_sub(1))
                    .map(Self)
                    .ok_or_else(|| format!("`{id}` is not {} id; those look like {}1", $what, $prefix))
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(id: String) -> Result<Self, String> {
                id.parse()
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> String {
                id.to_string()
            }
        }
    };
}

evidence_id!(PassageId, "t", "a passage");
evidence_id!(ImageId, "i", "a picture");
evidence_id!(ResultId, "q", "a result");

/// The source id of the user's own words.
pub const REQUEST: &str = "request";

/// A stored file's name: the SHA-256 of its bytes, a dot and an extension.
pub type Blob = String;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// An address, or a path inside a library.
    pub location: String,
    /// When it was fetched or last changed, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub licence: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
}

impl Origin {
    pub fn at(location: impl Into<String>) -> Self {
        Self { location: location.into(), ..Self::default() }
    }

    pub fn is_web(&self) -> bool {
        self.location.starts_with("http://") || self.location.starts_with("https://")
    }

    /// One line of attribution.
    pub fn credit(&self) -> String {
        let parts = [Some(&self.location), self.author.as_ref(), self.licence.as_ref()];
        parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(", ")
    }
}

/// A paragraph, a list item or a table cell, under its key or column if it has one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub text: String,
}

impl Field {
    pub fn prose(text: impl Into<String>) -> Self {
        Self { key: None, text: text.into() }
    }

    pub fn keyed(key: impl Into<String>, text: impl Into<String>) -> Self {
        Self { key: Some(key.into()), text: text.into() }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.key {
            Some(key) => write!(f, "{key}: {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

/// A name in a passage that its source knows as another subject.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mention {
    pub written: String,
    pub subject: String,
}

/// A section of a page, or a row of a table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Passage {
    /// The page's title or the row's name.
    pub title: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    pub fields: Vec<Field>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Mention>,
    #[serde(default)]
    pub notation: Notation,
    pub origin: Origin,
}

impl Passage {
    pub fn is_about(&self, subject: &str) -> bool {
        let subject = name_key(subject);
        !subject.is_empty()
            && std::iter::once(&self.title).chain(&self.aliases).any(|name| name_key(name) == subject)
    }

    /// Whatever the time at which each was read.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.title, &self.headings, &self.fields, &self.origin.location)
            == (&other.title, &other.headings, &other.fields, &other.origin.location)
    }

    /// "Austria › Geography › Area".
    pub fn path(&self) -> String {
        std::iter::once(&self.title).chain(&self.headings).map(String::as_str).collect::<Vec<_>>().join(" › ")
    }

    pub fn text(&self) -> String {
        self.fields.iter().map(Field::to_string).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PictureKind {
    /// Given by the user.
    Input,
    /// Found in a library or on the web.
    Found,
    /// Typeset by `compose`.
    Carrier,
    /// Painted.
    Draft,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub kind: PictureKind,
    /// An upright sRGB PNG or JPEG.
    pub blob: Blob,
    /// The same picture as SVG, where it came as one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vector: Option<Blob>,
    /// Where on the web the file itself is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    pub width: u32,
    pub height: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub transparent: bool,
    /// The names of the subject that its source ties it to, the main one first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subject: Vec<String>,
    pub caption: String,
    pub origin: Origin,
    /// Pixels to the inch, as its file says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolution: Option<f64>,
    /// It is to be shown from its own pixels, and never painted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_locked: bool,
}

impl Picture {
    pub fn is_called_logo(&self) -> bool {
        ["logo", "标志", "徽"].iter().any(|word| self.caption.to_lowercase().contains(word))
    }

    pub fn new(kind: PictureKind, blob: Blob, (width, height): (u32, u32)) -> Self {
        let (vector, address, transparent, subject, caption, origin, resolution, is_locked) =
            Default::default();
        Self {
            kind,
            blob,
            vector,
            address,
            width,
            height,
            transparent,
            subject,
            caption,
            origin,
            resolution,
            is_locked,
        }
    }
}

/// The vision model's answer on one picture.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub image: ImageId,
    pub question: String,
    pub answer: String,
}

/// What a query gave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QueryResult {
    pub sql: String,
    /// Its reading, columns and first rows, as the policy is shown them.
    pub summary: String,
    /// Each file read, with its SHA-256.
    pub files: Vec<(String, String)>,
    /// What to credit, where that is not its files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub credits: Vec<String>,
    /// All its rows with their lineage: a [`veduta_table::query::Answer`] as JSON.
    pub answer: Blob,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Evidence {
    pub passages: Vec<Passage>,
    pub pictures: Vec<Picture>,
    pub inspections: Vec<Inspection>,
    pub results: Vec<QueryResult>,
}

impl Evidence {
    pub fn passage(&self, id: PassageId) -> Result<&Passage, String> {
        self.passages.get(id.index()).ok_or_else(|| match self.passages.len() {
            0 => format!("there is no passage {id}: none has been found yet. Call search_text first"),
            count => format!("there is no passage {id}: the passages are t1 to t{count}"),
        })
    }

    pub fn picture(&self, id: ImageId) -> Result<&Picture, String> {
        self.pictures.get(id.index()).ok_or_else(|| match self.pictures.len() {
            0 => format!("there is no picture {id}: none has been found or made yet"),
            count => format!("there is no picture {id}: the pictures are i1 to i{count}"),
        })
    }

    pub fn result(&self, id: ResultId) -> Result<&QueryResult, String> {
        self.results.get(id.index()).ok_or_else(|| match self.results.len() {
            0 => format!("there is no result {id}: nothing has been queried yet. Call query first"),
            count => format!("there is no result {id}: the results are q1 to q{count}"),
        })
    }

    pub fn pictures_with_ids(&self) -> impl Iterator<Item = (ImageId, &Picture)> {
        self.pictures.iter().enumerate().map(|(index, picture)| (ImageId::from_index(index), picture))
    }

    pub fn inspections_of(&self, image: ImageId) -> impl Iterator<Item = &Inspection> {
        self.inspections.iter().filter(move |inspection| inspection.image == image)
    }
}
