//! The ways to call each tool, from `prompts/forms.toml`.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use veduta_core::action::{self, Layout};
use veduta_core::text::contains_phrase;

use super::fields::Fields;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    pub topic: String,
    pub tool: String,
    pub usable: Option<String>,
    pub offered: Option<String>,
    #[serde(default)]
    cues: String,
    #[serde(default)]
    pub layouts: Vec<Layout>,
    pub about: String,
    /// What is asked, if that needs saying, and the arguments for it.
    pub examples: Vec<(String, String)>,
    #[serde(default)]
    optional: Vec<String>,
}

pub static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        form: Vec<Form>,
    }
    toml::from_str::<File>(include_str!("../../prompts/forms.toml")).expect("the forms are valid").form
});

impl Form {
    pub fn is_cued_by(&self, request: &str) -> bool {
        let lower = request.to_lowercase();
        // The cheap test first, since every episode of a rollout is asked.
        self.cues
            .split(", ")
            .any(|cue| !cue.is_empty() && lower.contains(cue) && contains_phrase(request, cue))
    }

    pub fn arguments(&self) -> impl Iterator<Item = Value> {
        self.examples.iter().map(|(_, text)| serde_json::from_str(text).expect("each example is JSON"))
    }

    /// Those that every example has are required, unless they are listed as optional.
    pub fn fields(&self) -> Fields {
        let mut fields = Fields::of(&self.arguments().collect_vec());
        self.optional.iter().for_each(|path| fields.allow(path));
        fields
    }
}

pub fn whole_schema(tool: &str) -> &'static Value {
    static SCHEMAS: LazyLock<Vec<Value>> =
        LazyLock::new(|| action::TOOLS.iter().filter_map(|tool| action::schema(tool)).collect());
    &SCHEMAS[action::TOOLS.iter().position(|own| *own == tool).expect("each form is of a tool")]
}
