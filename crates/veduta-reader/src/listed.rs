//! A page whose blocks the request lists: "A dashboard: sales by region; monthly sales; a QR code for …".

use itertools::Itertools;
use veduta_core::action::Compose;
use veduta_core::text::Language;

use crate::blocks::BlockChange;
use crate::demands::Demands;
use crate::diagrams::{self, at_colon, entries, without_demands};
use crate::edits::Sort;
use crate::given::{self, Given};
use crate::lexer::Text;
use crate::plan::Gap;
use crate::{Library, Part, Plan, Probe, Unread, choose, words};

/// The page with no blocks yet, what it is of, and the request for each block.
fn split(request: &str) -> Option<(Compose, String, Vec<&str>)> {
    let (lead, list) = at_colon(request);
    let (parts, demands) = (entries(list, &["\n", ";", "；"]), Demands::of(lead));
    let tokens = Text::new(lead, &demands.taken).tokens;
    let has = |list: &str| words::members(list, &tokens).next().is_some();
    (parts.len() > 1
        && has("boards")
        && !["flows", "step-lists", "stories", "labellings"].into_iter().any(has))
    .then_some(())?;
    let scope = diagrams::title(&without_demands(lead, &demands), "boards");
    Some((
        Compose {
            title: demands.title.unwrap_or_else(|| scope.clone()),
            subtitle: demands.subtitle,
            theme: Demands::of(request).theme,
            ..Compose::default()
        },
        scope,
        parts,
    ))
}

fn as_block(page: Compose) -> Compose {
    Compose { theme: None, subtitle: None, ..page }
}

/// Where no block needs a table.
pub fn given(request: &str) -> Option<Given> {
    let (page, _, parts) = split(request)?;
    let parts: Vec<Given> = parts.into_iter().map(given::part).collect::<Option<_>>()?;
    let gaps = parts.iter().flat_map(|part| part.gaps.clone()).collect();
    let blocks = parts.into_iter().flat_map(|part| part.pages).map(as_block).collect();
    Some(Given { pages: vec![Compose { blocks, ..page }], gaps })
}

/// The plan for a request and its follow-ups, oldest first. A follow-up changes the block that it names, or else every block that has rows.
pub fn read(requests: &[&str], library: Library, probe: Probe) -> Result<Plan, Unread> {
    let requests = crate::standing(requests);
    let (first, follow_ups) = requests.split_at(1);
    let rests =
        follow_ups.iter().map(|request| without_demands(request, &Demands::of(request))).collect_vec();
    let changes = rests.iter().map(|rest| BlockChange::of(rest)).collect_vec();
    let original = changes.iter().any(BlockChange::is_possible).then(|| of_rows(first, library, probe));
    let Some(mut page) = original.and_then(Result::ok).filter(|page| !page.parts.is_empty()) else {
        return of_rows(&requests, library, probe);
    };
    // A block also goes by the words that asked for it.
    let asked = split(first[0]).map(|(_, _, asked)| asked).filter(|asked| asked.len() == page.parts.len());
    let name = |page: &mut Plan| {
        for (part, asked) in page.parts.iter_mut().zip(asked.iter().flatten()) {
            if let Part::Rows(own) = part {
                own.wording = (*asked).to_owned();
            }
        }
    };
    name(&mut page);
    let (of_blocks, others): (Vec<_>, Vec<_>) =
        changes.iter().zip(follow_ups).partition(|(change, _)| change.is_about(&page, probe));
    if !others.is_empty() {
        let chain = first.iter().chain(others.into_iter().map(|(_, request)| request));
        page = of_rows(&chain.copied().collect_vec(), library, probe)?;
        name(&mut page);
    }
    for (change, _) in of_blocks {
        let refused = |why| Unread { why, is_sure: true, names_data: true };
        change.apply(&mut page, Language::of(requests[0]), probe).map_err(refused)?;
    }
    Ok(page)
}

/// One block with the page's follow-ups. Those pick its rows, and do not make it a chart of something else.
fn block(chain: &[&str], scope: &str, library: Library, probe: Probe) -> Result<Plan, Unread> {
    let mut asked = vec![chain[0].to_owned()];
    let mut read = |asked: &[String], more: Option<&str>| {
        choose::read(&asked.iter().map(String::as_str).chain(more).collect_vec(), scope, library, probe)
    };
    let mut plan = read(&asked, None)?;
    for follow_up in &chain[1..] {
        let changed = read(&asked, Some(follow_up))?;
        let combined = format!("{follow_up} {}", Language::of(follow_up).pick("altogether", "一共"));
        let is_same = |other: &Plan| other.key_columns() == plan.key_columns();
        if is_same(&changed) || !changed.gaps.is_empty() {
            asked.push((*follow_up).to_owned());
            plan = changed;
        } else if let Some(summed) =
            read(&asked, Some(&combined)).ok().filter(|other| is_same(other) && other.gaps.is_empty())
        {
            asked.push(combined);
            plan = summed;
        } else if changed.filter() != plan.filter() {
            let remark = format!(
                "\"{follow_up}\" would make \"{}\" another chart, so that block is as it was.",
                chain[0]
            );
            plan.gaps.push(Gap::meaning(follow_up, remark, Language::of(chain[0])));
        }
    }
    Ok(plan)
}

fn of_rows(requests: &[&str], library: Library, probe: Probe) -> Result<Plan, Unread> {
    let Some((mut heading, scope, asked)) = split(requests[0]) else {
        return choose::read(requests, "", library, probe);
    };
    let follow_ups = requests[1..].iter().map(|request| (*request, Demands::of(request))).collect_vec();
    let of_rows = follow_ups.iter().map(|(request, demands)| without_demands(request, demands)).collect_vec();
    let (mut parts, mut gaps, mut refusal) = (Vec::new(), Vec::new(), None);
    for part in asked {
        if let Some(given) = given::part(part) {
            gaps.extend(given.gaps);
            parts.extend(given.pages.into_iter().map(|page| Part::Given(Box::new(as_block(page)))));
            continue;
        }
        let chain = std::iter::once(part).chain(of_rows.iter().map(String::as_str)).collect_vec();
        let mut plan = match block(&chain, &scope, library, probe) {
            Ok(plan) => plan,
            Err(unread) => {
                gaps.push(Gap::meaning(
                    part,
                    format!("\"{part}\": {}", unread.why),
                    Language::of(requests[0]),
                ));
                refusal.get_or_insert(unread);
                continue;
            }
        };
        gaps.append(&mut plan.gaps);
        plan.heading = as_block(plan.heading);
        parts.extend(if plan.parts.is_empty() { vec![Part::Rows(Box::new(plan))] } else { plan.parts });
    }
    // It may be one request after all, with a list in it.
    if let Some(whole) = refusal
        .as_ref()
        .and_then(|_| choose::read(requests, "", library, probe).ok())
        .filter(|plan| plan.gaps.is_empty())
    {
        return Ok(whole);
    }
    // A page that is named for its year follows that.
    let years =
        |text: &str| Sort::Year.find(text).into_iter().map(|span| text[span].to_owned()).collect_vec();
    let latest = of_rows.iter().rev().find(|request| !years(request).is_empty());
    if let (Some(request), [old]) = (latest, &years(&scope)[..])
        && heading.title == scope
    {
        let only = years(request).into_iter().exactly_one().ok();
        let is_only = |year: &String| {
            parts.iter().all(
                |part| !matches!(part, Part::Rows(own) if own.filter().contains(old.as_str()) && old != year),
            )
        };
        heading.title =
            heading.title.replace(old, &only.filter(is_only).unwrap_or_default()).trim().to_owned();
    }
    for (_, demands) in &follow_ups {
        demands.apply(&mut heading).map_err(|why| Unread { why, is_sure: true, names_data: true })?;
    }
    let mut plans =
        parts.iter().filter_map(|part| if let Part::Rows(plan) = part { Some(&**plan) } else { None });
    let first = plans.next().ok_or(refusal.unwrap_or_default())?.clone();
    let is_sure = first.is_sure && plans.all(|plan| plan.is_sure);
    Ok(first.with_parts(
        heading,
        parts,
        gaps.into_iter().unique_by(|gap| gap.remark.clone()).collect(),
        is_sure,
    ))
}
