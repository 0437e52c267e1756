//! Plays the reader's plan: query, find pictures, compose, paint behind it, finish.

use itertools::Itertools;
use veduta_core::action::{Call, Compose, Finish, Item, Layout, Query, SearchImages};
use veduta_core::episode::Episode;
use veduta_core::evidence::{ImageId, PictureKind, ResultId};
use veduta_core::fact::Missing;
use veduta_core::lexicon::concepts;
use veduta_core::text::name_key;
use veduta_core::work::Carrier;
use veduta_reader::{Part, Plan};
use veduta_table::query::Answer;
use veduta_table::{Kind, Table, Value};

use super::{backdrop, calls, give_up, pictures};
use crate::{Failure, Run};

const MAX_SEARCHES: usize = 40;

/// The first that the search gave: by caption, or by content where there is an encoder.
pub fn picture_of(episode: &Episode, subject: &str, kind: &str) -> Option<ImageId> {
    let searches = episode
        .turns
        .iter()
        .filter(|turn| turn.played.call.tool == "search_images")
        .filter_map(|turn| turn.observation.as_ref());
    searches.flat_map(|seen| seen.pictures.iter().copied()).find(|image| {
        let picture = &episode.evidence.pictures[image.index()];
        let is_kind = kind == "picture"
            || concepts(&format!("{} {}", picture.caption, picture.origin.location.replace(['_', '-'], " ")))
                .iter()
                .any(|concept| concept == kind);
        picture.kind == PictureKind::Found
            && is_kind
            && picture.subject.iter().any(|name| name_key(name) == name_key(subject))
    })
}

pub fn remarks(plan: &Plan) -> impl Iterator<Item = &str> {
    plan.gaps.iter().map(|gap| &gap.remark).chain(&plan.remarks).map(String::as_str)
}

/// The rows that may have a picture beside them.
fn subjects<'a>(plan: &Plan, answer: &'a Answer, layout: Option<Layout>) -> Vec<&'a str> {
    let has_room =
        matches!(layout, Some(Layout::Ranking | Layout::Comparison | Layout::Profile | Layout::Timeline));
    let subjects = answer.rows.iter().filter_map(|row| row[0].text()).collect_vec();
    Some(subjects)
        .filter(|all| {
            has_room && plan.lists_subjects() && plan.pictures != Some(None) && all.iter().all_unique()
        })
        .unwrap_or_default()
}

/// A library's pictures are used unasked, and so are those that most of the web's items have.
pub async fn has_pictures(run: &Run) -> bool {
    let found =
        futures::future::join_all(run.harness.sources.iter().map(|source| source.all_pictures(1))).await;
    let is_pictured = |table: &Table| {
        table.columns.iter().any(|column| column.ty.kind == Kind::Picture && column.blanks * 4 <= table.rows)
    };
    let far = run
        .interpretations
        .1
        .get()
        .into_iter()
        .flat_map(|far| &far.tables.list)
        .any(|table| is_pictured(table));
    far || found.into_iter().flatten().any(|pictures| !pictures.is_empty())
}

/// The page, with the pictures that were asked for, or with any where most subjects have one.
fn page(episode: &Episode, plan: &Plan, id: ResultId, answer: &Answer) -> Compose {
    let mut page = Compose { data: Some(id), ..plan.page(answer) };
    // An earlier highlight goes with its row.
    let is_shown = |name: &str| {
        answer.rows.iter().flatten().any(|cell| name_key(&cell.to_string()).contains(&name_key(name)))
    };
    let was_shown = |name: &String| {
        episode
            .carriers
            .iter()
            .flat_map(|old| &old.facts)
            .any(|fact| name_key(&fact.subject) == name_key(name))
    };
    page.highlight
        .retain(|name| is_shown(name) || !was_shown(name) || episode.request.contains(name.as_str()));
    let (subjects, kind) = (subjects(plan, answer, page.layout), plan.pictures.flatten());
    let is_drawn = |subject: &str| {
        page.layout != Some(Layout::Ranking)
            || answer.rows.iter().any(|row| {
                row[0].text() == Some(subject) && row.get(1).is_some_and(|value| !value.is_blank())
            })
    };
    let found = subjects
        .iter()
        .filter(|subject| is_drawn(subject))
        .filter_map(|subject| Some((*subject, picture_of(episode, subject, kind.unwrap_or("picture"))?)))
        .collect_vec();
    for (subject, image) in found.iter().filter(|_| kind.is_some() || found.len() * 4 >= subjects.len() * 3) {
        match page.items.iter_mut().find(|item| item.subject == *subject) {
            Some(item) => item.image = Some(*image),
            None => page.items.push(Item {
                subject: (*subject).to_owned(),
                image: Some(*image),
                ..Item::default()
            }),
        }
    }
    page
}

/// A block's plan with its rows.
struct Found<'a> {
    plan: &'a Plan,
    id: ResultId,
    answer: Answer,
    /// How many there were, before any were cut to fit the page.
    all: usize,
}

/// What a block lacks, and what to tell the user of it.
fn shortfalls(episode: &Episode, Found { plan, answer, all, .. }: &Found) -> (Vec<Missing>, Vec<String>) {
    let (language, mut missing, mut remarks) = (episode.language(), Vec::new(), answer.doubts.clone());
    let drawn = plan.page(answer).layout;
    if let Some(kind @ (Layout::Pie | Layout::Area | Layout::Heatmap | Layout::Number)) =
        plan.layout.filter(|kind| drawn != Some(*kind))
    {
        let (needs, chinese) = match kind {
            Layout::Pie => {
                ("one measure of zero or more, in up to 24 groups", "一个不小于零的数值，且不超过24组")
            }
            Layout::Area => ("values of zero or more along one axis", "沿一条轴排列且不小于零的数值"),
            Layout::Heatmap => ("one measure by two columns", "按两列分组的一个数值"),
            _ => ("up to eight figures", "不超过八个数值"),
        };
        remarks.push(language.pick(
            format!("The layout {kind} needs {needs}, so these rows are drawn another way."),
            format!("{kind}版式需要{chinese}，因此改用别的方式画出。"),
        ));
    }
    if let (all, shown) = (*all, answer.rows.len())
        && all > shown
    {
        remarks.push(language.pick(
            format!("A page has room for {shown} of these {all} rows. Ask for the top few, or for fewer."),
            format!("一页只能放下{all}行中的{shown}行。请改问前几名，或缩小范围。"),
        ));
        missing.push(Missing {
            subject: language.pick(format!("{} more rows", all - shown), format!("其余{}行", all - shown)),
            label: language.pick("room", "空间").into(),
        });
    }
    if plan.keys == 1 && matches!(drawn, Some(Layout::Comparison | Layout::Profile)) {
        let blanks =
            answer.rows.iter().cartesian_product(1..plan.asked).filter(|(row, at)| row[*at].is_blank());
        missing.extend(blanks.map(|(row, at)| Missing {
            subject: row[0].to_string(),
            label: answer.columns[at].name.clone(),
        }));
    }
    if let (Some(kind), Some(carrier)) = (plan.pictures.flatten(), episode.own_carriers().last()) {
        let is_pictured = |subject: &&str| {
            carrier.page.items().any(|item| item.subject == *subject && item.image.is_some())
        };
        let subjects =
            answer.rows.iter().filter_map(|row| row[0].text()).filter(|_| plan.lists_subjects()).unique();
        missing.extend(
            subjects
                .filter(|subject| !is_pictured(subject))
                .take(20)
                .map(|subject| Missing { subject: subject.to_owned(), label: kind.to_owned() }),
        );
    }
    (missing, remarks)
}

fn finish(episode: &Episode, plan: &Plan, found: &[Found], images: Vec<ImageId>) -> Call {
    let language = episode.language();
    let (missing, told): (Vec<_>, Vec<_>) =
        found.iter().filter(|_| !plan.is_open).map(|block| shortfalls(episode, block)).unzip();
    let empty =
        plan.plans().into_iter().filter(|own| !plan.is_open && found.iter().all(|block| block.plan != *own));
    let empty = empty.map(|own| Missing {
        subject: own.heading().title.clone(),
        label: language.pick("rows", "数据").into(),
    });
    let (unused, why): (Vec<_>, Vec<_>) = pictures::unused(episode, &images).unzip();
    let missing = plan
        .gaps
        .iter()
        .map(|gap| gap.missing.clone())
        .chain(missing.concat())
        .chain(empty)
        .chain(unused)
        .collect();
    let message = remarks(plan).map(str::to_owned).chain(told.concat()).chain(why).unique().join(" ");
    Finish { images, message: Some(message).filter(|message| !message.is_empty()), missing }.into()
}

/// The result of a query of this run, none if it was refused, or else the call that is still to be made.
fn asked(run: &Run, sql: &str) -> Result<Option<ResultId>, Box<Call>> {
    let call = Call::from(Query::of(sql));
    super::answer_to(&run.episode, &call)
        .map(|seen| seen.results.first().copied())
        .ok_or_else(|| Box::new(call))
}

/// Several blocks as one page. What the page is to stress goes to the blocks that have it.
fn board(episode: &Episode, plan: &Plan, found: &[Found]) -> Compose {
    let Compose { title, subtitle, theme, highlight, mut line, .. } = plan.heading().clone();
    let block = |part: &Part| match part {
        Part::Given(given) => Some((**given).clone()),
        Part::Rows(own) => {
            let Found { plan, id, answer, .. } = found.iter().find(|block| block.plan == &**own)?;
            let mut block = page(episode, plan, *id, answer);
            let has = |name: &&String| {
                answer
                    .rows
                    .iter()
                    .flatten()
                    .filter_map(Value::text)
                    .any(|cell| name_key(cell) == name_key(name))
            };
            block.highlight.extend(highlight.iter().filter(has).cloned());
            block.line = block.line.take().or(line.take_if(|_| block.layout.is_some_and(Layout::has_axes)));
            Some(block)
        }
    };
    Compose {
        title,
        subtitle,
        theme,
        blocks: plan.parts.iter().filter_map(block).collect(),
        ..Compose::default()
    }
}

pub async fn next(run: &Run, whole: &Plan) -> Result<Call, Failure> {
    step(run, whole, run.episode.own_carriers().last()).await
}

/// The same, whatever other pages have been composed.
pub async fn towards_page(run: &Run, whole: &Plan) -> Result<Call, Failure> {
    step(run, whole, None).await
}

async fn step(run: &Run, whole: &Plan, composed: Option<&Carrier>) -> Result<Call, Failure> {
    let (episode, mut found, mut none) = (&run.episode, Vec::<Found>::new(), String::new());
    for plan in whole.plans() {
        let mut all = None;
        for sql in [&plan.sql, &plan.shortened] {
            let id = match asked(run, sql) {
                Ok(Some(id)) => id,
                Ok(None) => break,
                Err(call) => return Ok(*call),
            };
            let answer = run.rows_of(id)?;
            // An average of no rows is one row of nothing.
            let is_of_nothing = answer.lineage.iter().all(|lineage| lineage.count == 0);
            if is_of_nothing && answer.rows.iter().flatten().all(Value::is_blank) {
                none = episode.language().pick(
                    format!("No row fits: {}.", answer.reading),
                    format!("没有符合的行：{}。", answer.reading),
                );
                break;
            }
            if all.is_some() || plan.has_room(&answer) {
                found.push(Found { plan, id, all: all.unwrap_or(answer.rows.len()), answer });
                break;
            }
            all = Some(answer.rows.len());
        }
    }
    let Some(first) = found.first() else {
        return Ok(give_up([none.as_str()].into_iter().chain(remarks(whole)).join(" ")));
    };
    let Some(carrier) = composed else {
        let mut wanted = Vec::new();
        for Found { plan, answer, .. } in &found {
            let (subjects, kind) =
                (subjects(plan, answer, plan.page(answer).layout), plan.pictures.flatten());
            if calls(episode, "search_images") == 0
                && !subjects.is_empty()
                && (kind.is_some() || has_pictures(run).await)
            {
                wanted.extend(
                    subjects.iter().map(|subject| format!("{} of {subject}", kind.unwrap_or("picture"))),
                );
            }
        }
        if !wanted.is_empty() {
            return Ok(
                SearchImages { queries: wanted.into_iter().unique().take(MAX_SEARCHES).collect() }.into()
            );
        }
        let page = if whole.parts.is_empty() {
            page(episode, whole, first.id, &first.answer)
        } else {
            board(episode, whole, &found)
        };
        return Ok(pictures::filled(run, page, whole.is_open).await.map_or_else(|call| *call, Call::from));
    };
    let painted = backdrop::painted(episode, &carrier.page.title, false, vec![carrier.image]);
    Ok(painted.map_or_else(|call| *call, |images| finish(episode, whole, &found, images)))
}
