use serde::{Deserialize, Serialize};
use veduta_core::evidence::{Field, Origin, Passage};
use veduta_core::quantity::Notation;

/// One subject as one source gives it: a page, an entry of a guide, or a row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Article {
    pub title: String,
    pub aliases: Vec<String>,
    /// What the table or guide that holds it is called. Empty for a page of its own.
    pub group: String,
    /// For a row, the header of the column that names it.
    pub name_column: String,
    pub sections: Vec<Section>,
    pub pictures: Vec<Shown>,
    pub notation: Notation,
    pub origin: Origin,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub headings: Vec<String>,
    pub fields: Vec<Field>,
}

/// A picture that a page or row shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub target: String,
    pub caption: String,
}

impl Article {
    pub fn passage(&self, section: &Section) -> Passage {
        Passage {
            title: self.title.clone(),
            aliases: self.aliases.clone(),
            headings: section.headings.clone(),
            fields: section.fields.clone(),
            mentions: Vec::new(),
            notation: self.notation,
            origin: self.origin.clone(),
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = (&Section, &Field)> {
        self.sections.iter().flat_map(|section| section.fields.iter().map(move |field| (section, field)))
    }
}
