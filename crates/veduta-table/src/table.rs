//! What is known of a table, apart from its rows.

use serde::{Deserialize, Serialize};

use crate::{Kind, Type, Value};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    /// Its sheet, or the heading that it stands under. Empty for a file's only table.
    pub label: String,
    /// The lines above its header.
    pub title: String,
    /// Its file or folder, inside the library.
    pub source: String,
    pub form: Form,
    pub rows: usize,
    pub columns: Vec<Column>,
    /// The rows of the file that make its header, from 1.
    pub header: Vec<u32>,
    /// The first of the rows that are no data.
    pub set_aside: Vec<SetAside>,
    /// How many rows were set aside, for each reason.
    pub set_aside_counts: Vec<(Reason, usize)>,
    /// Why it seems that some rows are totals of others, which could not be told apart.
    pub overlap: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<Lines>,
    /// A file that may have been one of its parts, and could not be read.
    pub unread_part: Option<String>,
    /// Other names for its rows' subjects, each with the name that it has here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<(String, String)>,
    /// Whatever else was decided in reading it.
    pub notes: Vec<String>,
    /// Its rows are those of each part in turn.
    pub parts: Vec<Part>,
}

/// Its rows are the lines of larger things, such as orders. Columns go by name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    /// What tells the orders apart.
    pub key: String,
    /// Amounts of a whole order, which stand only in its first line.
    pub once: Vec<String>,
    /// What differs from line to line.
    pub own: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    #[default]
    AsWritten,
    /// Columns for periods, turned into rows.
    Long,
    /// Tables with one header, one under another. The first column names the table that a row came from.
    Stacked,
    /// A row for each page of a folder, or for each link between them.
    Pages,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    /// How many rows have no value.
    pub blanks: usize,
    /// No two rows have the same value. Known for text and dates.
    pub is_key: bool,
    /// A text column's different values, as far as [`Self::MAX_LISTED`].
    pub values: Vec<String>,
    /// How many different numbers it has, where they are at most [`Self::MAX_LEVELS`]. Otherwise none.
    pub levels: usize,
    /// Its first and last dates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<(String, String)>,
    /// Other names for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Labels of rows that sum up others. Those rows are left out unless a query names them.
    pub totals: Vec<String>,
    /// The column that gives each row's unit.
    pub unit_column: Option<usize>,
    /// Why it can be read two ways.
    pub doubt: Option<String>,
}

impl Column {
    pub const MAX_LISTED: usize = 2000;
    pub const MAX_LEVELS: usize = 24;
}

/// Stored rows, as some or all of a table's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The name under which an engine finds the rows.
    pub stored: String,
    pub file: String,
    pub sheet: String,
    /// The SHA-256 of the file.
    pub hash: String,
    /// Its rows are the file's columns.
    pub is_turned: bool,
    /// One for each of the table's columns.
    pub fields: Vec<Field>,
    pub odd: Vec<OddCell>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Field {
    Stored(usize),
    Constant(Value),
}

/// A cell that is not of its column's type. It has no value, and a query that meets it says so.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OddCell {
    pub row: u32,
    /// Among the stored columns.
    pub column: usize,
    pub place: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct SetAside {
    pub place: String,
    pub why: Reason,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    Title,
    Note,
    Total,
    Hidden,
    #[serde(rename = "struck out")]
    StruckOut,
    #[serde(rename = "repeated header")]
    RepeatedHeader,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Title => "title",
            Self::Note => "note",
            Self::Total => "total",
            Self::Hidden => "hidden",
            Self::StruckOut => "struck out",
            Self::RepeatedHeader => "repeated header",
        }
    }
}

/// A file's or folder's name as a title: "shop_ledger-2024.csv" is "Shop ledger 2024".
pub fn title_of_file(path: &str) -> String {
    let name = path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path);
    let stem = name.rsplit_once('.').filter(|(_, ending)| ending.len() <= 8).map_or(name, |(stem, _)| stem);
    crate::text::capitalised(&crate::text::single_spaced(&stem.replace(['_', '-'], " ")))
}

/// Who a line such as "Source: Statistics Canada" names.
pub fn publisher_in(line: &str) -> Option<&str> {
    const LEADS: [&str; 8] =
        ["source", "sources", "data source", "publisher", "来源", "数据来源", "资料来源", "來源"];
    let (lead, rest) = line.split_once([':', '：'])?;
    let name = rest.lines().next()?.trim().trim_end_matches(['.', '。']);
    (LEADS.contains(&lead.trim().to_lowercase().as_str()) && !name.is_empty()).then_some(name)
}

impl Table {
    /// The line above its header, or else its file's name.
    pub fn title_alone(&self) -> String {
        let heading =
            self.title.lines().next().filter(|line| publisher_in(line).is_none() && !line.contains("单位"));
        let mut titles = heading
            .map(str::to_owned)
            .into_iter()
            .chain([&self.source, &self.name].map(|name| title_of_file(name)));
        crate::text::clip(&titles.find(|title| title.contains(char::is_alphanumeric)).unwrap_or_default(), 80)
    }

    /// Its title and publisher, as far as its file gives them.
    pub fn citation(&self) -> String {
        let aside = self.set_aside.iter().filter(|row| matches!(row.why, Reason::Title | Reason::Note));
        let mut lines = self.title.lines().chain(aside.map(|row| row.text.as_str()));
        let title = self.title_alone();
        lines
            .find_map(publisher_in)
            .map_or(title.clone(), |name| format!("{title} ({})", crate::text::clip(name, 80)))
    }

    /// The column that tells rows apart in words, or comes nearest to it.
    pub fn naming_column(&self) -> Option<usize> {
        let skipped = usize::from(self.form == Form::Stacked);
        let worded = || {
            (skipped..self.columns.len()).filter(|&at| {
                let column = &self.columns[at];
                column.ty.kind == Kind::Text && (column.values.len() > 1 || self.rows == 1)
            })
        };
        let is_code = |at: &usize| crate::names::is_code(&self.columns[*at].name);
        worded()
            .find(|&at| crate::names::is_name(&self.columns[at].name))
            .or_else(|| worded().filter(|at| !is_code(at)).take(2).find(|&at| self.columns[at].is_key))
            .or_else(|| worded().find(|at| !is_code(at)))
            .or_else(|| worded().next())
    }
}
