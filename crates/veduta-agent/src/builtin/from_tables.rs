//! Plays what the reader made of a request: query, find pictures, compose, paint behind it, finish.

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::{Call, Compose, Finish, Item, Layout, Query, SearchImages};
use veduta_core::event::Halt;
use veduta_core::fact::Missing;
use veduta_core::text::Language;
use veduta_reader::Plan;
use veduta_sources::Source;
use veduta_sources::tables::{Reach, Tables};
use veduta_table::query::Answer;

use super::{calls, fact_sheet, follow_up, give_up};
use crate::tools::compose::MAX_CATEGORIES;
use crate::{Failure, Run, in_background};

fn plan(sources: &[Arc<dyn Source>], request: &str) -> veduta_sources::Result<Option<Plan>> {
    let tables = Tables::of(sources, Reach::Files)?;
    let mut probe = |sql: &str| tables.answer(sql, &[], request, Language::English).ok();
    let plan = veduta_reader::read(request, &tables.list, &mut probe);
    // Single rows can be quoted too, which copes with more words, and with cells that are not plain numbers.
    let is_clean = |plan: &Plan, answer: Answer| {
        let has_room = answer.rows.len() <= MAX_CATEGORIES || plan.layout(answer.rows.len()) == Layout::Chart;
        has_room
            && !answer.rows.is_empty()
            && answer.doubts.is_empty()
            && !answer.columns.iter().any(|column| column.ty.is_mixed)
    };
    Ok(plan.filter(|plan| {
        plan.is_grouped
            || plan.leftover.is_empty() && probe(&plan.sql).is_some_and(|answer| is_clean(plan, answer))
    }))
}

/// None where the request is not the reader's.
pub async fn understand(run: &Run) -> Result<Option<Plan>, Halt> {
    let (sources, request) = (run.harness.sources.clone(), follow_up::about_rows(&run.episode));
    if !run.episode.tools().contains(&"query") || run.episode.settings.edit.is_some() {
        return Ok(None);
    }
    in_background(move || plan(&sources, &request)).await.map_err(|why| Halt::Infrastructure(why.0))
}

async fn has_pictures(run: &Run) -> bool {
    let found =
        futures::future::join_all(run.harness.sources.iter().map(|source| source.all_pictures(1))).await;
    found.into_iter().flatten().any(|pictures| !pictures.is_empty())
}

pub async fn next(run: &Run, plan: &Plan) -> Result<Call, Failure> {
    let episode = &run.episode;
    let Some(&id) = episode
        .turns
        .iter()
        .filter_map(|turn| turn.observation.as_ref())
        .flat_map(|seen| &seen.results)
        .next()
    else {
        return Ok(Query { sql: Some(plan.sql.clone()) }.into());
    };
    let answer = run.rows_of(id)?;
    if answer.rows.is_empty() {
        return Ok(give_up(format!("No row fits: {}.", answer.reading)));
    }
    let Some(carrier) = episode.own_carriers().last() else {
        let layout = plan.layout(answer.rows.len());
        let subjects = answer
            .rows
            .iter()
            .filter_map(|row| row[0].text())
            .filter(|_| layout == Layout::Ranking)
            .collect_vec();
        if calls(episode, "search_images") == 0
            && !subjects.is_empty()
            && subjects.iter().all_unique()
            && has_pictures(run).await
        {
            return Ok(SearchImages {
                queries: subjects.iter().map(|subject| format!("picture of {subject}")).collect(),
            }
            .into());
        }
        let pictured = |subject: &&str| {
            Some(Item {
                subject: (*subject).to_owned(),
                image: Some(fact_sheet::picture_of(episode, subject, "picture")?),
                ..Item::default()
            })
        };
        let items = Some(subjects.iter().filter_map(pictured).collect_vec())
            .filter(|items| items.len() * 4 >= subjects.len() * 3)
            .unwrap_or_default();
        let call = Compose {
            layout: Some(layout),
            title: plan.title.clone(),
            data: Some(id),
            items,
            ..Compose::default()
        };
        return Ok(follow_up::with_earlier_look(episode, call).into());
    };
    let images = match fact_sheet::painted(episode, &carrier.page.title, false, vec![carrier.image]) {
        Ok(images) => images,
        Err(call) => return Ok(*call),
    };
    let language = episode.language();
    let unknown = plan.leftover.iter().map(|words| format!("\"{words}\"")).join(", ");
    let unread = language.pick(
        format!("{unknown} was not understood, so the picture takes no account of it."),
        format!("未能理解{unknown}，图中没有考虑它。"),
    );
    let near = plan.near_values.iter().map(|(value, longer)| {
        language.pick(
            format!("The source also has \"{longer}\", which is not counted as \"{value}\"."),
            format!("来源中还有“{longer}”，未算作“{value}”。"),
        )
    });
    let guess = language.pick(
        "Several rows go into each figure, and their average is shown. Ask for the total or the average.",
        "每个数值对应多行，图中是平均值。请说明要合计还是平均。",
    );
    let remarks = (!plan.leftover.is_empty())
        .then_some(unread)
        .into_iter()
        .chain(plan.is_guess.then(|| guess.to_owned()))
        .chain(near)
        .chain(answer.doubts.iter().cloned());
    let gap = |subject: String, label: &str| Missing { subject, label: label.to_owned() };
    let unsaid = plan.is_guess.then(|| {
        gap(language.pick("total or average", "合计或平均").into(), language.pick("a choice", "选择"))
    });
    let missing = plan
        .leftover
        .iter()
        .map(|words| gap(format!("\"{words}\""), language.pick("the meaning", "含义")))
        .chain(unsaid);
    Ok(Finish {
        images,
        message: Some(remarks.collect_vec().join(" ")).filter(|message| !message.is_empty()),
        missing: missing.collect(),
    }
    .into())
}
