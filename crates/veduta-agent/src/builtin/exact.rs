//! Changes to a picture that need no painter: its words, its figures, a locked thing, and undoing any edit.

use itertools::Itertools;
use veduta_core::action::{Call, Compose, Finish, Placement, Retouch};
use veduta_core::brief::{Demand, Requirement};
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_core::fact::Missing;
use veduta_core::settings::Scope;
use veduta_core::text::has_han;
use veduta_reader::Demands;
use veduta_reader::edits::{Rewordings, asks_update};
use veduta_reader::scene::{self, FollowUp};
use veduta_sources::tables::{Reach, Tables};
use veduta_table::Table;

use super::{answer_to, locked, overlays, revising, undoing};
use crate::words::{self, Unfound};
use crate::{Failure, Run, in_background};

/// One call of `retouch`, and what has to be made for it first.
pub struct Task {
    pub call: Retouch,
    pub page: Option<Compose>,
    pub sql: Option<String>,
}

#[derive(Default)]
pub struct Exact {
    pub tasks: Vec<Task>,
    /// The pictures to deliver, before any is retouched.
    pub pictures: Vec<ImageId>,
    /// What else the request asks for.
    pub rest: Vec<String>,
}

/// The error is what to tell the user.
pub type Understood = Option<Result<Exact, String>>;

impl From<Retouch> for Task {
    fn from(call: Retouch) -> Self {
        Self { call, page: None, sql: None }
    }
}

fn art(episode: &Episode, image: ImageId) -> &str {
    episode.draft(image).map_or(&episode.evidence.pictures[image.index()].blob, |draft| &draft.art)
}

async fn has_words(run: &Run, image: ImageId, replacement: &veduta_core::action::Replacement) -> bool {
    let Ok((pixels, survey)) = run.survey(art(&run.episode, image), has_han(&replacement.old)).await else {
        return false;
    };
    matches!(
        words::find(run, &pixels, &survey, replacement, &|_| true).await,
        Ok(Ok(_) | Err(Unfound::Several(_)))
    )
}

async fn reworded(run: &Run, meant: &[ImageId]) -> Option<Result<(Vec<Task>, Vec<String>), String>> {
    let episode = &run.episode;
    let all = Rewordings::read(&episode.request).unwrap_or_default();
    let mut tasks = meant.iter().map(|image| Task::from(Retouch::of(*image))).collect_vec();
    let mut due = all.each.iter().collect_vec();
    match overlays::reworded(episode, meant, &mut due) {
        Ok(pages) => tasks.iter_mut().zip(pages).for_each(|(task, page)| task.page = page),
        Err(why) => return Some(Err(why)),
    }
    let is_about_words =
        all.is_sure() || !episode.settings.has_painter || tasks.iter().any(|task| task.page.is_some());
    // Without a reader, a painter can still letter a region that the user marks.
    let is_marked = episode.settings.edit.as_ref().is_some_and(|scope| *scope != Scope::Open);
    if run.harness.ocr.is_none() && episode.settings.has_painter && is_marked && !due.is_empty() {
        return None;
    }
    for own in due {
        let mut holders = Vec::new();
        for (at, image) in meant.iter().enumerate().filter(|_| meant.len() > 1 || !is_about_words) {
            holders.extend(has_words(run, *image, &own.replacement).await.then_some(at));
        }
        if holders.is_empty() && !is_about_words {
            return None;
        }
        // The tool says what the first picture has in their place.
        holders.extend(holders.is_empty().then_some(0));
        holders.into_iter().for_each(|at| tasks[at].call.replace.push(own.replacement.clone()));
    }
    let is_idle = |task: &Task| task.page.is_none() && task.call.replace.is_empty();
    if !all.each.is_empty() && all.rest.is_empty() && tasks.iter().all(is_idle) {
        return Some(Err("It says that already, so nothing was changed.".into()));
    }
    tasks.retain(|task| !is_idle(task));
    (!tasks.is_empty()).then_some(Ok((tasks, all.rest)))
}

/// The table that has most of the picture's names: of those that the request names, if it names any.
async fn updated(run: &Run, image: ImageId) -> Result<Result<Task, String>, Failure> {
    let (sources, request) = (run.harness.sources.clone(), run.episode.request.to_lowercase());
    let tables =
        in_background(move || Tables::of(&sources, Reach::FilesAndPages)).await.map_err(|why| why.0)?.list;
    let names = |table: &Table| {
        table
            .columns
            .iter()
            .flat_map(|column| column.values.iter().take(200).chain([&column.name]))
            .cloned()
            .collect_vec()
    };
    let is_named = |table: &&std::sync::Arc<Table>| {
        [&table.name, &table.source].iter().any(|name| veduta_core::text::contains_phrase(&request, name))
    };
    let mut scored = Vec::new();
    for table in
        tables.iter().filter(|table| table.parts.len() <= 1 && table.form != veduta_table::Form::Long)
    {
        let names = names(table);
        let (_, survey) =
            run.survey(art(&run.episode, image), names.iter().any(|name| has_han(name))).await?;
        scored.push((
            table,
            (is_named(&table), words::report::names_in(&survey, names.iter().map(String::as_str))),
        ));
    }
    Ok(match &scored.into_iter().max_set_by_key(|(_, score)| *score)[..] {
        [] => {
            Err("Bringing figures up to date needs a table of the new ones; give its file with --library."
                .into())
        }
        [(table, _)] => Ok(Task {
            sql: Some(words::report::query_of(run, image, table).await?),
            ..Retouch::of(image).into()
        }),
        several => Err(format!(
            "Which table has the new figures: {}? Name it in the request.",
            several.iter().take(6).map(|(table, _)| &table.source).join(" or ")
        )),
    })
}

/// The set in the order that a follow-up asks for, or with only some of its pictures.
fn arranged(pictures: &[ImageId], follow_up: &FollowUp) -> Option<Result<Vec<ImageId>, String>> {
    let at = |number: &usize| if *number == scene::LAST { pictures.len() - 1 } else { number - 1 };
    let (mut set, numbers) = match follow_up {
        FollowUp::Swap(a, b) => (pictures.to_vec(), vec![at(a), at(b)]),
        FollowUp::Pick { numbers, .. } => (Vec::new(), numbers.iter().map(at).collect()),
        _ => return None,
    };
    if numbers.iter().any(|at| *at >= pictures.len()) {
        return Some(Err(format!("There is no such picture; the run has {}.", pictures.len())));
    }
    match follow_up {
        FollowUp::Pick { stay, .. } => {
            set.extend((0..pictures.len()).filter(|at| numbers.contains(at) == *stay).map(|at| pictures[at]))
        }
        _ => set.swap(numbers[0], numbers[1]),
    }
    Some(Some(set).filter(|set| !set.is_empty()).ok_or_else(|| "That would leave no picture.".to_owned()))
}

pub async fn understand(run: &Run) -> Result<Understood, Failure> {
    let (episode, request) = (&run.episode, &run.episode.request);
    let pictures = episode
        .revision
        .as_ref()
        .map_or_else(|| episode.inputs().into_iter().take(1).collect(), |revision| revision.pictures.clone());
    let meant = if episode.revision.is_some() { revising::meant(episode) } else { pictures.clone() };
    if meant.is_empty() || !episode.tools().contains(&"retouch") {
        return Ok(None);
    }
    let exact = |tasks, rest| Exact { tasks, pictures: pictures.clone(), rest };
    if let Some(undone) = undoing::understand(episode, &meant) {
        return Ok(Some(undone));
    }
    let follow_up = episode.revision.as_ref().map_or(FollowUp::Edit, |_| FollowUp::read(request));
    if let Some(arranged) = arranged(&pictures, &follow_up) {
        return Ok(Some(arranged.map(|pictures| Exact { pictures, ..Exact::default() })));
    }
    if matches!(follow_up, FollowUp::Insert { .. } | FollowUp::More(_)) {
        return Ok(None);
    }
    if let Some(moved) = meant.iter().map(|image| locked::moved(episode, *image)).collect::<Option<Vec<_>>>()
    {
        return Ok(Some(Ok(exact(moved.into_iter().map(Task::from).collect(), Vec::new()))));
    }
    let is_edit = episode.settings.edit.is_some() || episode.revision.is_some();
    let pairs = Rewordings::read(request).filter(|all| is_edit || all.is_sure() && all.rest.is_empty());
    let has_data = run
        .harness
        .sources
        .iter()
        .any(|source| source.catalog().is_some_and(|catalog| !catalog.is_open_ended()));
    // "Change Q2 to Q3" may come with an update, and "update it with q3.csv" changes no words.
    let is_update = asks_update(request)
        && (has_data || !episode.settings.has_painter || veduta_reader::edits::names_figures(request));
    if is_update
        && (is_edit || has_data)
        && let [image] = meant[..]
    {
        let sure = pairs
            .clone()
            .unwrap_or_default()
            .each
            .into_iter()
            .filter(|own| own.is_sure)
            .map(|own| own.replacement)
            .collect_vec();
        if sure.is_empty() || pairs.as_ref().is_some_and(|all| all.rest.iter().any(|rest| asks_update(rest)))
        {
            let task = updated(run, image)
                .await?
                .map(|task| Task { call: Retouch { replace: sure, ..task.call }, ..task });
            return Ok(Some(task.map(|task| exact(vec![task], Vec::new()))));
        }
    }
    if (pairs.is_some() || episode.revision.is_some())
        && let Some(read) = reworded(run, &meant).await
    {
        return Ok(Some(read.map(|(tasks, rest)| exact(tasks, rest))));
    }
    let place =
        locked::pictures(run).await?.into_iter().map(|image| Placement { image, region: None }).collect_vec();
    if is_edit && !place.is_empty() && (scene::only_places(request) || !episode.settings.has_painter) {
        let task = |image: &ImageId| Retouch { place: place.clone(), ..Retouch::of(*image) }.into();
        return Ok(Some(Ok(exact(meant.iter().map(task).collect(), Vec::new()))));
    }
    let only_cuts = veduta_reader::checkpoint::asks_transparency(request)
        || scene::removes(request) && scene::names_background(request);
    if let [image] = meant[..]
        && is_edit
        && only_cuts
        && scene::content_words(request) <= 3
        && crate::layers::cut_out(run, image).await?.is_some()
    {
        return Ok(Some(Ok(exact(
            vec![Retouch { cut_out: Some(true), ..Retouch::of(image) }.into()],
            Vec::new(),
        ))));
    }
    if episode.revision.is_none() {
        return Ok(None);
    }
    if scene::is_about_type(request)
        && meant.iter().any(|image| episode.draft(*image).is_some_and(|draft| draft.page().is_some()))
    {
        return Ok(Some(Err("Its words are typeset, so no painting can do that. Quote new words, or set --policy for another layout.".into())));
    }
    // Another format or size of the same pictures is no edit.
    let demands = Demands::of(request);
    let is_form =
        |own: &Requirement| matches!(own.demand, Demand::Format(_) | Demand::Size(_) | Demand::Shape(_));
    let is_resized = |image: &&ImageId| {
        episode.settings.size.is_some_and(|size| {
            episode.evidence.picture(**image).is_ok_and(|own| (own.width, own.height) != size.pair())
        })
    };
    let tasks = meant.iter().filter(is_resized).map(|image| Retouch::of(*image).into()).collect_vec();
    let is_asked = !tasks.is_empty() || !demands.requirements.is_empty();
    Ok((is_asked && demands.requirements.iter().all(is_form) && scene::only_reformats(request))
        .then(|| Ok(exact(tasks, Vec::new()))))
}

/// What a call of `retouch` made, or the call if it is still to be made.
pub fn retouched(episode: &Episode, call: Retouch) -> Result<ImageId, Box<Call>> {
    let call = Call::from(call);
    answer_to(episode, &call).and_then(|seen| seen.pictures.first().copied()).ok_or_else(|| Box::new(call))
}

pub fn next(episode: &Episode, exact: &Exact) -> Result<Call, Box<Call>> {
    let mut made = Vec::new();
    for Task { call, page, sql } in &exact.tasks {
        let overlay = page.clone().map(|page| super::painting::composed(episode, page)).transpose()?;
        made.push((
            call.image,
            retouched(
                episode,
                Retouch {
                    overlay,
                    data: sql.as_ref().map(|sql| super::stored::result_of(episode, sql)).transpose()?,
                    ..call.clone()
                },
            )?,
        ));
    }
    let (language, rest) = (episode.language(), exact.rest.join("; "));
    let message = (!rest.is_empty()).then(|| {
        language.pick(
            format!("Only words were changed. \"{rest}\" was not done; ask for it as a follow-up."),
            format!("只改了文字。“{rest}”请另外提出。"),
        )
    });
    let missing = exact
        .rest
        .iter()
        .map(|rest| Missing { subject: rest.clone(), label: language.pick("an edit", "修改").into() })
        .collect();
    Ok(Finish { images: revising::with_new(episode, &exact.pictures, &made)?, message, missing }.into())
}
