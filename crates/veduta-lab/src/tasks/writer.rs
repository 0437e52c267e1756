//! A model words a task. Its facts stay those of the DAG, which was verified before.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use veduta_core::text::{Language, contains_phrase};
use veduta_models::chat::{Chat, Request};

use crate::task::{Item, Task};

#[derive(Deserialize)]
struct Written {
    request: String,
    process: Vec<Item>,
    input: Vec<Item>,
    picture: Vec<Item>,
}

/// None if what the model wrote cannot be used.
pub async fn rewrite(model: &dyn Chat, mut task: Task) -> Result<Option<Task>> {
    let values = json!({ "request": task.request, "dag": task.dag, "count": task.count, "chinese": task.language == "zh", "is_edit": task.is_edit });
    let pictures = task
        .inputs
        .iter()
        .filter_map(|input| veduta_imaging::decode(&input.0).ok())
        .map(|pixels| veduta_imaging::for_model(&pixels, 768));
    let (reply, _) = model
        .complete(&Request::question(
            crate::render("write", include_str!("../../prompts/write_task.md"), values),
            pictures.collect(),
            4096,
        ))
        .await?;
    let Some(written) = crate::object_in(&reply.text).and_then(|object| Written::deserialize(object).ok())
    else {
        return Ok(None);
    };
    let names = |text: &str| contains_phrase(&written.request, text);
    let gives_away =
        task.dag.iter().any(|hop| names(&hop.answer) && !contains_phrase(&task.request, &hop.answer));
    let is_usable = !gives_away
        && task.dag.iter().all(|hop| names(&hop.subject) || !contains_phrase(&task.request, &hop.subject))
        && Language::of(&written.request).code() == task.language
        && [&written.process, &written.input, &written.picture]
            .into_iter()
            .flatten()
            .all(|item| item.picture < task.count && item.test.is_none() && !item.text.is_empty());
    task.checklists.process.extend(written.process);
    task.checklists.input.extend(written.input);
    task.checklists.picture.extend(written.picture);
    Ok(is_usable.then(|| Task { request: written.request, written_by: model.name(), ..task }))
}
