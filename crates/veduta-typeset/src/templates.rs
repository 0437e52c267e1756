//! The XML that SVG and PPTX files are made of, from `templates/`. Every value is escaped.

use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};
use minijinja::Environment;
use serde_json::Value;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_loader(|name| Ok(FILES.get_file(name).and_then(File::contents_utf8).map(str::to_owned)));
    templates
});

pub fn render(name: &str, values: Value) -> String {
    let text =
        TEMPLATES.get_template(name).and_then(|template| template.render(minijinja::value::Serde(values)));
    // XML has no way to write these.
    text.expect("each template is given its values")
        .replace(|c: char| c.is_control() && c != '\n' || c == '\u{fffe}' || c == '\u{ffff}', "")
}
