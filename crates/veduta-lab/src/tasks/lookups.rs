//! Tasks whose facts are looked up: subjects that are named or reached by links, and a few labels of each.

use itertools::Itertools;
use veduta_core::action::{Condition, Layout, Order, Query};
use veduta_core::text::capitalised;
use veduta_table::query::selection::Test;

use super::bank::Fact;
use super::outline::Outline;
use super::route::{Measure, Route, Stop, name_of, shared, size_of};
use super::words::Words;
use super::{Library, Shape, inputs};
use crate::task::{Kind, Wanted};

const MAX_SET: usize = 4;
const TRIES: usize = 20;

/// The subjects of a task, and how a query picks them.
struct Ends<'a> {
    stops: Vec<Stop<'a>>,
    /// None where the request names them.
    link: Option<veduta_core::action::Link>,
}

/// Walks until the last hop would be the one wanted, and sets the slots `lead` and `whom`.
fn walk<'a>(
    library: &'a Library,
    route: &mut Route<'a>,
    shape: &Shape,
    words: &mut Words,
) -> Option<Ends<'a>> {
    if shape.hops == 1 {
        let first = route.here().concept;
        let count =
            if shape.count > 1 { shape.count } else { words.random.usize(1 + shape.inputs.min(1)..=MAX_SET) };
        let is_alike = |own: &&super::bank::Concept| {
            own.domain == first.domain && own.split == first.split && own.name != first.name
        };
        let others = words.random.choose_multiple(library.bank.concepts.iter().filter(is_alike), count - 1);
        let stops = [first]
            .into_iter()
            .chain(others)
            .map(|concept| Stop { concept, after: Vec::new() })
            .collect_vec();
        let names = stops.iter().map(|stop| name_of(stop.concept, words.language).to_owned()).collect_vec();
        let whom = words.list(&names);
        words.set("lead", "").set("whom", whom);
        return Some(Ends { stops, link: None });
    }
    let ends_in_link = shape.count > 1 || shape.inputs > 0 && shape.hops < 5 || shape.hops.is_multiple_of(2);
    let mut left = shape.hops - 1 - usize::from(ends_in_link);
    while left > 0 {
        left = left.saturating_sub(route.step(words)?);
    }
    // Steps inside steps are no one's way to ask.
    if route.stops.len() > 2 || route.stops.len() == 2 && (ends_in_link || words.chance(40)) {
        let gap = words.language.pick(" ", "");
        words.set("lead", route.sentences.join(gap) + gap).keep("whom", "route.end");
    } else {
        words.set("lead", "").set("whom", &route.phrase);
    }
    if !ends_in_link {
        return Some(Ends { stops: vec![route.here().clone()], link: None });
    }
    let (link, stops) = route.link(words)?;
    words.keep("whom", if stops.len() > 1 { "phrase.all" } else { "phrase.only" });
    Some(Ends { stops, link: Some(link) })
}

fn by_name(query: Query, stops: &[Stop]) -> Query {
    let values = stops.iter().map(|stop| stop.concept.name.clone()).collect();
    Query {
        conditions: vec![Condition { column: query.columns[0].clone(), test: Test::Is, values }],
        ..query
    }
}

fn kind_of(shape: &Shape, words: &mut Words) -> Kind {
    match (shape.inputs > 0, shape.count > 1, words.chance(50)) {
        (true, _, true) => Kind::Update,
        (true, ..) => Kind::Edit,
        (_, true, true) => Kind::Storyboard,
        (_, true, _) => Kind::Set,
        _ => Kind::Comparison,
    }
}

fn attempt(library: &Library, shape: &Shape, kind: Kind, form: u64, words: &mut Words) -> Option<Outline> {
    let tables = library.tables.list.iter().filter(|table| !veduta_reader::is_links(table)).count();
    let mut route = Route::new(&library.bank, shape.split, tables > 1, form, words)?;
    let Ends { mut stops, link } = walk(library, &mut route, shape, words)?;
    let is_set = shape.count > 1;
    (!is_set || (2..=MAX_SET).contains(&stops.len())).then_some(())?;
    // A set of linked subjects is in the order of its first figure, so that each picture has a known place.
    let is_ranked = is_set && link.is_some();
    let wanted = if kind == Kind::Update { shape.inputs } else { words.random.usize(1..=2) };
    let concepts = stops.iter().map(|stop| stop.concept).collect_vec();
    let columns =
        (0..wanted).map(|at| shared(&concepts, kind == Kind::Update || is_ranked && at == 0, words));
    let mut columns: Vec<Vec<&Fact>> = columns.collect::<Option<_>>()?;
    let labels = columns.iter().map(|facts| facts[0].label.as_str()).collect_vec();
    (labels.iter().all_unique()
        && (!is_ranked || columns[0].iter().map(|fact| size_of(fact).to_bits()).all_unique()))
    .then_some(())?;
    let (mut said, plain) =
        (Vec::new(), labels.iter().map(|label| words.label(label)).collect::<Option<Vec<_>>>()?);
    for (facts, label) in columns.iter().zip(&plain) {
        let is_count = Measure::of(facts[0]) == Measure::Count && !label.starts_with("number");
        said.push(if is_count { words.set("m", label).say("facts.count") } else { label.clone() });
    }
    let (listed, heading) = (words.list(&said), capitalised(&words.list(&plain)));
    words.set("labels", &listed).set("m", &said[0]).keep("what", "facts.what");
    words.keep("order", if is_ranked { "order.ranked" } else { "order.given" });
    let all = route.query(&labels).map(|own| match &link {
        Some(link) => {
            Query { linked: Some(link.clone()), order: is_ranked.then_some(Order::Descending), ..own }
        }
        None => by_name(own, &stops),
    });
    if is_ranked {
        let order = (0..stops.len())
            .sorted_by(|a, b| size_of(columns[0][*b]).total_cmp(&size_of(columns[0][*a])))
            .collect_vec();
        stops = order.iter().map(|at| stops[*at].clone()).collect();
        columns.iter_mut().for_each(|facts| *facts = order.iter().map(|at| facts[*at]).collect());
    }
    let mut hops = Vec::new();
    for (at, stop) in stops.iter().enumerate() {
        hops.push(
            columns.iter().map(|facts| route.read(stop, &facts[at].label, &facts[at].value)).collect_vec(),
        );
    }
    let page = |stops: &[Stop], facts: Vec<usize>, query: Option<Query>| Wanted {
        title: match stops {
            [only] => name_of(only.concept, words.language).to_owned(),
            _ => heading.clone(),
        },
        layouts: vec![if stops.len() == 1 { Layout::Profile } else { Layout::Comparison }],
        queries: query.into_iter().map(Into::into).collect(),
        facts,
        ..Wanted::default()
    };
    let (mut pages, mut leading) = (Vec::new(), route.queries.clone());
    if is_set {
        let own =
            |stop: &[Stop], facts| page(stop, facts, route.query(&labels).map(|own| by_name(own, stop)));
        pages.extend(stops.chunks(1).zip(hops).map(|(stop, facts)| own(stop, facts)));
        leading.extend(all.filter(|_| is_ranked).map(Into::into));
    } else {
        pages.push(page(&stops, hops.concat(), all));
    }
    pages[0].queries.splice(0..0, leading);
    let met = || route.stops.iter().chain(&stops).map(|stop| stop.concept);
    let translated = met().map(|own| (own.name.clone(), name_of(own, words.language).to_owned()));
    Some(Outline {
        kind,
        pages,
        domain: stops[0].concept.domain.clone(),
        aliases: translated.filter(|(name, said)| name != said).collect(),
        pictured: met().map(|concept| concept.name.clone()).unique().collect(),
        dag: route.dag,
        ..Outline::default()
    })
}

pub async fn outline(library: &Library, shape: &Shape, form: u64, words: &mut Words) -> Option<Outline> {
    let kind = kind_of(shape, words);
    let mut outline = (0..TRIES).find_map(|_| attempt(library, shape, kind, form, words))?;
    let mut has_pictures = shape.inputs == 0 && words.chance(60);
    for at in outline.pages.iter().flat_map(|page| &page.facts).collect_vec() {
        has_pictures =
            has_pictures && inputs::candidate_of(library, &outline.dag[*at].subject).await.is_some();
    }
    let character = (kind == Kind::Storyboard).then(|| words.say("cast.any"));
    words.set("character", character.clone().unwrap_or_default());
    outline
        .pages
        .iter_mut()
        .for_each(|page| (page.has_pictures, page.character) = (has_pictures, character.clone()));
    if has_pictures {
        words.keep("with", "with_pictures")
    } else {
        words.set("with", "")
    };
    let count = words.number(outline.pages.len());
    words.set("n", count).set("filter", "").set("sorted", "");
    outline.rule = match kind {
        Kind::Set => "set",
        Kind::Storyboard => "storyboard",
        _ if outline.pages[0].layouts == [Layout::Profile] => "profile",
        _ => "comparison",
    };
    Some(outline)
}
