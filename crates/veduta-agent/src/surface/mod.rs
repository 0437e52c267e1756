//! What a policy is shown of the tools: the forms that its run is likely to need, and the names of the rest.
//!
//! It depends only on how the run began, so the history only grows.

mod fields;
mod forms;
mod queries;
mod reply;
pub mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use itertools::Itertools;
use minijinja::Environment;
use serde_json::{Value, json};
use veduta_core::action::{Call, Layout, TOOLS};
use veduta_core::episode::Episode;
use veduta_core::page::Block;
use veduta_core::text::Language;
use veduta_models::chat::Tool;

use self::fields::{Fields, each_part, outline_lists};
pub use self::forms::FORMS;
use self::forms::{Form, whole_schema};
pub use self::queries::{candidates, figures_in, steps_of};
pub use self::reply::schema_of_reply;
use crate::prompts;

const REMEMBERED: usize = 256;
/// Taken to hold where nothing is known of a run, as in a list of tools for any run.
const OF_ANY_RUN: [&str; 7] = ["open", "tables", "pages", "pictures", "inputs", "set", "chinese"];
/// Those that the instructions test.
const TESTED: [&str; 11] = [
    "given",
    "tables",
    "pages",
    "pictures",
    "wants_pictures",
    "on_table",
    "on_scene",
    "set",
    "painter",
    "assisted",
    "compose",
];

pub struct Surface {
    pub instructions: String,
    pub tools: Arc<[Tool]>,
    pub offered: Vec<&'static Form>,
    on_demand: Vec<&'static Form>,
    traits: Value,
}

/// As a model is to write it where it has no other way to call.
pub fn written(call: &Call) -> String {
    as_reply(call).to_string()
}

pub fn as_reply(call: &Call) -> Value {
    fn tidy(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|name, own| {
                    name == "images" || own.as_array().is_none_or(|list| !list.is_empty())
                });
                fields
                    .get_mut("layout")
                    .into_iter()
                    .filter(|own| **own == "chart")
                    .for_each(|own| *own = "line".into());
                fields.values_mut().for_each(tidy);
            }
            Value::Array(entries) => entries.iter_mut().for_each(tidy),
            _ => {}
        }
    }
    let mut call = json!({ "name": call.tool, "arguments": call.arguments });
    tidy(&mut call);
    call
}

/// To a model any chart is a `chart`, so that layout goes by its other name.
pub fn layout_name(layout: Layout) -> String {
    if layout == Layout::Chart { "line".into() } else { layout.to_string() }
}

fn traits_of(episode: &Episode) -> BTreeSet<String> {
    let (settings, inputs) = (&episode.settings, episode.inputs());
    let earlier = || episode.revision.iter().flat_map(|revision| &revision.pictures);
    let parts = earlier().flat_map(|image| episode.parts(*image));
    let pages = parts.filter_map(|part| Some(&episode.carrier(part)?.page)).collect_vec();
    let blocks = || pages.iter().flat_map(|page| &page.blocks);
    let own = [
        (
            "emphasis",
            blocks().any(|own| !own.highlight.is_empty() || own.line.is_some() || !own.options.is_empty()),
        ),
        ("assisted", episode.assisted()),
        ("painter", settings.has_painter),
        ("vision", settings.has_vision),
        ("edit", settings.edit.is_some()),
        ("chinese", episode.language() == Language::Chinese),
        ("inputs", !inputs.is_empty()),
        ("locked", inputs.iter().any(|image| episode.evidence.pictures[image.index()].is_locked)),
        ("revision", episode.revision.is_some()),
        ("drafts", earlier().any(|image| episode.draft(*image).is_some())),
        ("board", pages.iter().any(|page| page.blocks.len() > 1)),
        ("code", pages.iter().any(|page| page.code().is_some())),
    ];
    let form_of = |block: &Block| {
        FORMS.iter().find(|form| {
            block.layout.is_some_and(|layout| form.layouts.contains(&layout))
                && block.result().is_some() == form.arguments().any(|own| own.get("data").is_some())
        })
    };
    let own = own.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned());
    let held =
        episode.holdings.as_ref().map_or(OF_ANY_RUN.map(str::to_owned).into(), |own| own.traits.clone());
    let revised = blocks().filter_map(form_of).map(Form::cued);
    let tools = episode.tools().into_iter().map(|tool| format!("has_{tool}"));
    own.chain(held).chain(revised).chain(tools).collect()
}

impl Form {
    /// The trait of a run that has a reason of its own for this form.
    pub fn cued(&self) -> String {
        format!("cued_{}", self.topic)
    }
}

static TEMPLATES: LazyLock<Environment> = LazyLock::new(Environment::new);

impl Surface {
    pub fn of(episode: &Episode) -> Arc<Self> {
        Self::with(traits_of(episode))
    }

    /// For a model whose replies are held to a schema. That can widen at any turn, so less need be offered at first.
    pub fn held(episode: &Episode) -> Arc<Self> {
        Self::with(traits_of(episode).into_iter().chain(["held".to_owned()]).collect())
    }

    /// Kept for each kind of run, since every turn of every episode sends it.
    fn with(traits: BTreeSet<String>) -> Arc<Self> {
        static KNOWN: Mutex<BTreeMap<BTreeSet<String>, Arc<Surface>>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= REMEMBERED {
            known.clear();
        }
        known.entry(traits).or_insert_with_key(|traits| Arc::new(Self::new(traits))).clone()
    }

    fn new(names: &BTreeSet<String>) -> Self {
        let mut traits: Value = TESTED.iter().map(|name| (*name, false)).collect();
        names.iter().for_each(|name| traits[name] = true.into());
        traits["compose"] = names.contains("has_compose").into();
        traits["tables"] = (names.contains("tables") && names.contains("has_query")).into();
        traits["pages"] = (names.contains("pages") && names.contains("has_search_text")).into();
        let holds = |test: &Option<String>| {
            test.as_ref().is_none_or(|test| {
                let value = TEMPLATES
                    .compile_expression(test)
                    .and_then(|own| own.eval(minijinja::value::Serde(&traits)));
                value.expect("each test is valid").is_true()
            })
        };
        let usable =
            FORMS.iter().filter(|form| names.contains(&format!("has_{}", form.tool)) && holds(&form.usable));
        let (mut offered, mut on_demand): (Vec<_>, Vec<_>) = usable
            .partition(|form| names.contains("open") || names.contains(&form.cued()) || holds(&form.offered));
        // A server parses calls only to the tools that it was given.
        for tool in TOOLS.iter().filter(|_| !names.contains("held")) {
            let first = on_demand.iter().position(|form| form.tool == *tool);
            if let Some(at) = first.filter(|_| offered.iter().all(|form| form.tool != *tool)) {
                offered.insert(offered.len().saturating_sub(1), on_demand.remove(at));
            }
        }
        let instructions = prompts::render("instructions", traits.clone());
        let surface = Self { instructions, tools: Arc::default(), offered, on_demand, traits };
        Self { tools: TOOLS.iter().filter_map(|tool| surface.tool(tool)).collect(), ..surface }
    }

    fn about(&self, form: &Form) -> String {
        TEMPLATES
            .render_str(&form.about, minijinja::value::Serde(&self.traits))
            .expect("each form is a valid template")
    }

    /// `is_whole` has the examples name their tool.
    fn described(&self, form: &Form, is_whole: bool) -> String {
        let example = |((asked, _), arguments): (&(String, String), Value)| {
            let call = Call { tool: form.tool.clone(), arguments };
            let call = if is_whole { written(&call) } else { call.arguments.to_string() };
            if asked.is_empty() { call } else { format!("For {asked}: {call}") }
        };
        std::iter::once(self.about(form))
            .chain(form.examples.iter().zip(form.arguments()).map(example))
            .join("\n")
    }

    fn topics(&self) -> Vec<&str> {
        self.on_demand.iter().map(|form| form.topic.as_str()).collect()
    }

    fn about_help(&self) -> Option<String> {
        (!self.on_demand.is_empty())
            .then(|| format!("Tells of further calls. Topics: {}.", self.topics().join(", ")))
    }

    fn tool(&self, name: &'static str) -> Option<Tool> {
        if name == "help" {
            return Some(Tool::new(name, self.about_help()?, whole_schema(name).clone()));
        }
        let forms = self.offered.iter().filter(|form| form.tool == name).collect_vec();
        let (mut schema, is_open) = (whole_schema(name).clone(), self.traits["open"] == true);
        if !is_open {
            // A call that `help` tells of must get past a server's grammar.
            let more = self.on_demand.iter().filter(|form| form.tool == name).collect_vec();
            let fields = forms.iter().map(|form| form.fields()).reduce(Fields::or)?;
            schema = more.iter().fold(fields, |own, form| own.relaxed(&form.fields())).cut(schema);
            // The examples say what the fields are, and the descriptions which layouts there are.
            schema["properties"]
                .get_mut("layout")
                .into_iter()
                .for_each(|own| *own = json!({ "type": "string" }));
            each_part(&mut schema, &|part| {
                part.shift_remove("description");
                if !more.is_empty() && part.contains_key("properties") {
                    part.insert("additionalProperties".into(), true.into());
                }
            });
        }
        outline_lists(&mut schema);
        let description = forms.iter().map(|form| self.described(form, false)).join("\n");
        (!forms.is_empty()).then(|| Tool::new(name, description, schema))
    }

    /// The instructions with every offered form, for a model that is sent no tools.
    pub fn instructions_with_calls(&self) -> String {
        let forms = TOOLS.iter().filter_map(|tool| {
            let own = self.offered.iter().filter(|form| form.tool == *tool);
            let text = own.map(|form| self.described(form, true)).join("\n");
            (!text.is_empty()).then(|| format!("{tool}: {text}"))
        });
        let help = self.about_help().map(|about| {
            let call = Call { tool: "help".into(), arguments: json!({ "topic": self.topics()[0] }) };
            format!("help: {about}\n{}", written(&call))
        });
        let lead = format!("{} Reply with only the call, as JSON.", self.instructions);
        std::iter::once(lead).chain(forms).chain(help).join("\n\n")
    }

    /// A topic, or all the forms of a tool or layout.
    fn forms_on(&self, topic: &str) -> Vec<&'static Form> {
        let all = || self.offered.iter().chain(&self.on_demand).copied();
        let is_about =
            |form: &&Form| form.tool == topic || form.layouts.iter().any(|own| layout_name(*own) == topic);
        all()
            .find(|form| form.topic == topic)
            .map_or_else(|| all().filter(is_about).collect(), |own| vec![own])
    }

    pub fn help(&self, topic: &str) -> Result<String, String> {
        let told = |form: &Form| {
            let mut schema = form.fields().cut(whole_schema(&form.tool).clone());
            outline_lists(&mut schema);
            let shown = form.arguments().next().unwrap_or_default();
            let field = |(name, own): (&String, &Value)| {
                let choices = own.get("enum").or(own["items"].get("enum")).map(Value::to_string);
                let said =
                    own["description"].as_str().map(str::to_owned).into_iter().chain(choices).join(" ");
                (shown.get(name).is_none_or(Value::is_array) && !said.is_empty())
                    .then(|| format!("\n`{name}`: {said}"))
            };
            let fields = schema["properties"].as_object().into_iter().flatten().filter_map(field).join("");
            format!("{}{fields}", self.described(form, true))
        };
        match &self.forms_on(topic.trim())[..] {
            [] => Err(format!("this run has no such topic; there are {}", self.topics().join(", "))),
            forms => Ok(forms.iter().map(|form| told(form)).join("\n\n")),
        }
    }

    /// The example that is most like a call.
    pub fn example_like(&self, call: &Call) -> Option<Call> {
        let tools = self.offered.iter().map(|form| form.tool.as_str());
        let tool = *veduta_table::names::likeliest(&call.tool, tools).first()?;
        let forms = self.offered.iter().chain(&self.on_demand).filter(|form| form.tool == tool);
        let unshared = |example: &Value| {
            let given = call.arguments.as_object().into_iter().flatten();
            given
                .map(|(name, value)| {
                    usize::from(example.get(name).is_none()) + usize::from(example[name] != *value)
                })
                .sum::<usize>()
        };
        Some(Call {
            tool: tool.to_owned(),
            arguments: forms.flat_map(|form| form.arguments()).min_by_key(unshared)?,
        })
    }
}
