//! The policy that needs no model. It plays what the reader makes of a request as ordinary tool calls.

mod backdrop;
pub mod by_hand;
mod exact;
pub(crate) mod from_tables;
mod locked;
mod overlays;
mod painting;
mod pictures;
mod refresh;
pub mod repair;
mod revising;
mod stored;
mod undoing;

use async_trait::async_trait;
use tokio::sync::OnceCell;
use veduta_core::action::{Call, Finish, Layout};
use veduta_core::episode::Episode;
use veduta_core::event::{Halt, Move, Observation};
use veduta_core::fact::Missing;
use veduta_reader::edits::is_of_the_painting;
use veduta_reader::given::{self, Given};

use veduta_reader::{Plan, Topic, Unread, wants_data};

pub use self::from_tables::picture_of;
pub(crate) use self::repair::SPECIAL_CARE;
use crate::{Failure, Policy, Record, Run};

/// It remembers what it understood, so each run needs its own.
#[derive(Default)]
pub struct Builtin {
    understood: OnceCell<Understanding>,
}

enum Understanding {
    Rows(Box<Plan>),
    /// Figures or a diagram that the request itself gives.
    Given(Box<Given>),
    /// The delivered pages, changed.
    Pages(stored::Pages),
    /// Those of them that a change by hand, or a follow-up to one, changes.
    ByHand(stored::Pages),
    /// The same pages on the tables as they are now.
    Refresh(refresh::Written),
    /// Changes to a picture that need no painter.
    Exact(exact::Exact),
    Painting,
    /// What to tell the user.
    Neither(String),
}

/// How many calls of `tool` have been answered.
fn calls(episode: &Episode, tool: &str) -> usize {
    episode.turns.iter().filter(|turn| turn.played.call.tool == tool && turn.observation.is_some()).count()
}

/// What this run's own `call` was told, if it has been made.
pub(crate) fn answer_to<'a>(episode: &'a Episode, call: &Call) -> Option<&'a Observation> {
    episode.turns.iter().find(|turn| turn.played.call == *call)?.observation.as_ref()
}

fn give_up(message: String) -> Call {
    Finish { message: Some(message), ..Finish::default() }.into()
}

fn with_own_figures(requests: &[&str]) -> Option<Understanding> {
    let given = given::read(requests[0])?.revised(requests);
    Some(given.map_or_else(Understanding::Neither, |given| Understanding::Given(Box::new(given))))
}

/// The library's plan, or else the web's where that is better. Failing both, why there is none.
async fn plan(run: &Run, may_search_web: bool) -> Result<Result<Plan, Unread>, Halt> {
    let near = run.local_interpretation().await?.plan.clone();
    if !may_search_web || near.as_ref().map_or_else(|unread| unread.is_sure, |plan| plan.is_sure) {
        return Ok(near);
    }
    let far = run.web_interpretation().await?;
    Ok(match (near, far.plan.clone()) {
        (near, Ok(far)) if far.is_sure || near.is_err() => Ok(far),
        (Err(near), Err(unread)) if near.why.is_empty() => {
            Err(Unread { why: far.tables.unread.concat() + &unread.why, ..unread })
        }
        (near, _) => near,
    })
}

fn advice(run: &Run, wants_data: bool) -> &'static str {
    let language = run.episode.language();
    match (wants_data, run.harness.sources.is_empty()) {
        (true, true) => language.pick("This request needs facts and has no source: set --library, or allow the web.", "这个请求需要事实，但没有来源：请用 --library 指定资料库，或允许联网。"),
        (true, false) => language.pick("Name the subjects as the source does, add a source with --library or --web, or set --policy to let a language model look further.", "请使用来源中的名称，或用 --library、--web 添加来源，或用 --policy 让语言模型继续查找。"),
        (false, _) => language.pick("With no model, Veduta makes only fact sheets. To have this painted, set --painter (and --policy, for a language model to plan it).", "没有模型时，Veduta 只能做数据图表。如要绘画，请设置 --painter（再加 --policy 可由语言模型来规划）。"),
    }
}

async fn understand(run: &Run) -> Result<Understanding, Failure> {
    let (episode, can_paint) = (&run.episode, run.harness.painter.is_some());
    if episode.is_refresh() {
        return Ok(match refresh::moved_on(run).await? {
            Some(plan) => Understanding::Rows(Box::new(plan)),
            None => Understanding::Refresh(refresh::Written::of(run).await?),
        });
    }
    if episode.adjustment().is_none()
        && is_of_the_painting(&episode.requests())
        && can_paint
        && !revising::delivered(episode).is_empty()
    {
        let undone = undoing::understand(episode, &revising::meant(episode));
        return Ok(undone.map_or(Understanding::Painting, |own| {
            own.map_or_else(Understanding::Neither, Understanding::Exact)
        }));
    }
    if let Some(understood) = by_hand::understand(run).await? {
        return Ok(understood);
    }
    if let Some(pages) = stored::understand(run) {
        return Ok(pages.map_or_else(Understanding::Neither, Understanding::Pages));
    }
    let had_data = episode.revision.as_ref().map(|_| {
        let is_diagram = given::read(episode.requests()[0])
            .is_some_and(|given| given.is_diagram() && episode.drafts.is_empty());
        is_diagram
            || episode.carriers.iter().any(|carrier| !carrier.facts.is_empty() || !carrier.drawn.is_empty())
    });
    if had_data != Some(true) {
        match exact::understand(run).await {
            Ok(Some(exact)) => return Ok(exact.map_or_else(Understanding::Neither, Understanding::Exact)),
            Ok(None) => {}
            Err(Failure::Mistake(why)) => return Ok(Understanding::Neither(why)),
            Err(other) => return Err(other),
        }
    }
    if episode.settings.edit.is_some() || had_data == Some(false) {
        let advice = "This edit needs an image model: set --painter, and --policy if it also needs facts looked up. To change words with none, say: change \"old\" to \"new\".";
        return Ok(if can_paint { Understanding::Painting } else { Understanding::Neither(advice.into()) });
    }
    let requests = episode.requests();
    let wants_data = had_data.is_some() || wants_data(requests[0]);
    let given = with_own_figures(&requests);
    // With no drawing at hand, a worksheet may be a spreadsheet's, and a labelled diagram is for a painter.
    let lacks_drawing = matches!(&given, Some(Understanding::Given(own)) if own.has(Layout::Labels) && episode.inputs().is_empty());
    let is_diagram = matches!(&given, Some(Understanding::Given(own)) if own.is_diagram());
    let is_table =
        lacks_drawing && run.local_interpretation().await?.plan.as_ref().is_ok_and(|plan| plan.is_sure);
    if let Some(given) = given
        .filter(|_| !is_table && (wants_data && !lacks_drawing || !can_paint || is_diagram && !lacks_drawing))
    {
        return Ok(given);
    }
    let is_lettering = !wants_data && painting::is_only_wording(episode);
    let may_search_web =
        wants_data || !can_paint && !is_lettering && Topic::of(requests[0]).may_name_something;
    let plan = if episode.tools().contains(&"query") {
        plan(run, may_search_web).await?
    } else {
        Err(Unread::default())
    };
    Ok(match plan {
        Ok(plan) if wants_data || plan.is_sure && (!is_lettering || painting::is_only_titled(episode)) => {
            Understanding::Rows(Box::new(plan))
        }
        Err(Unread { why, is_sure: true, .. }) => Understanding::Neither(why),
        _ if can_paint && !wants_data || is_lettering => Understanding::Painting,
        doubt => {
            let names_data = doubt.as_ref().map_or_else(|unread| unread.names_data, |plan| plan.asked > 1);
            let why = doubt.map_or_else(
                |unread| unread.why,
                |plan| from_tables::remarks(&plan).collect::<Vec<_>>().join(" "),
            );
            Understanding::Neither(
                format!("{why} {}", advice(run, wants_data || names_data)).trim().to_owned(),
            )
        }
    })
}

async fn with_given(run: &Run, given: &Given) -> Call {
    let episode = &run.episode;
    if let Some(page) = given.pages.get(calls(episode, "compose")) {
        return pictures::filled(run, page.clone(), false).await.map_or_else(|call| *call, Call::from);
    }
    let carriers = episode.own_carriers().iter().map(|carrier| carrier.image).collect();
    let (missing, remarks): (_, Vec<_>) =
        given.gaps.iter().map(|gap| (gap.missing.clone(), gap.remark.as_str())).unzip();
    let message = Some(remarks.join(" ")).filter(|message| !message.is_empty());
    // Labels point into their own drawing.
    let pictures = if given.has(Layout::Labels) {
        Ok(carriers)
    } else {
        backdrop::painted(episode, &given.pages[0].title, true, carriers)
    };
    pictures.map_or_else(|call| *call, |images| Finish { images, message, missing }.into())
}

#[async_trait]
impl Policy for Builtin {
    async fn decide(&self, Record { run, .. }: Record<'_>) -> Result<Move, Failure> {
        let (understanding, episode) =
            (self.understood.get_or_try_init(|| Box::pin(understand(run))).await?, &run.episode);
        // Its calls follow from the episode, so a refused one would only be made again.
        let seen = episode.turns.last().and_then(|turn| turn.observation.as_ref());
        let was_query = episode.turns.last().is_some_and(|turn| turn.played.call.tool == "query");
        let does_without = was_query && matches!(understanding, Understanding::Rows(plan) if plan.is_open);
        Ok(Move::from(
            match (understanding, seen.and_then(Observation::why_refused).filter(|_| !does_without)) {
                (Understanding::ByHand(pages), _) => by_hand::next(run, pages).unwrap_or_else(|call| *call),
                // A picture that is not as it was asked for would pass for a new version.
                (Understanding::Refresh(_) | Understanding::Exact(_), Some(why)) => give_up(why.to_owned()),
                (_, Some(why)) => Finish {
                    images: episode.best_so_far(),
                    message: Some(why.to_owned()),
                    // An earlier picture may stand in, and lacks what was asked.
                    missing: vec![Missing {
                        subject: episode.request.clone(),
                        label: episode.language().pick("a picture", "图片").into(),
                    }],
                }
                .into(),
                (Understanding::Rows(plan), _) => from_tables::next(run, plan).await?,
                (Understanding::Given(given), _) => with_given(run, given).await,
                (Understanding::Pages(pages), _) => stored::next(run, pages).unwrap_or_else(|call| *call),
                (Understanding::Refresh(tables), _) => {
                    refresh::next(run, tables).unwrap_or_else(|call| *call)
                }
                (Understanding::Exact(exact), _) => exact::next(episode, exact).unwrap_or_else(|call| *call),
                (Understanding::Painting, _) => painting::next(run).await?,
                (Understanding::Neither(message), _) => give_up(message.clone()),
            },
        ))
    }
}
