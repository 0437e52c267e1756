//! What some kinds of picture need that a request leaves unsaid: a map its places, a menu its prices, and a headline figure its two periods.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::text::Language;
use veduta_table::period::{Grain, Period};
use veduta_table::{Kind, unit};

use crate::ask::{Aggregate, Ask, Expr, Mention, Sign, Span, Step, Test, Use, When};
use crate::periods::{SLACK_DAYS, like_for_like};
use crate::resolve::Query;
use crate::sql::Writer;
use crate::view::{Place, Role, View};
use crate::{Probe, words};

pub fn holds_countries(view: &View, at: usize) -> bool {
    words::kind_of(&view.fields[at].column.values) == Some("country")
}

fn place(view: &View, ask: &mut Ask) {
    let labels = || view.with_role(Role::Label);
    let is_named = |at: &usize| ask.mentions.iter().any(|mention| mention.expr == Expr::Field(*at));
    let is_place =
        |at: &usize| holds_countries(view, *at) || words::mentions("territories", &view.fields[*at].name());
    let named = labels()
        .filter(is_named)
        .find(is_place)
        .filter(|_| !view.subject.is_some_and(|at| holds_countries(view, at)));
    let likeliest = labels().find(|at| holds_countries(view, *at)).or(labels().find(is_place));
    let Some(at) = named.or(likeliest).or(labels().find(is_named)).or(view.subject) else { return };
    ask.mentions.retain(|mention| mention.expr != Expr::Field(at));
    if Some(at) == view.subject && view.has_names() {
        ask.rows = Some(Use::Plain);
        let is_label = |mention: &&mut Mention| matches!(mention.expr, Expr::Field(own) if view.fields[own].role == Role::Label);
        ask.mentions.iter_mut().filter(is_label).for_each(|mention| mention.how = Use::With);
        // A map by a kind needs no measure.
        if !ask.mentions.is_empty() && ask.mentions.iter_mut().all(|mention| is_label(&mention)) {
            ask.look.layout = Some(Layout::Table);
        }
    } else {
        ask.mentions.insert(0, Mention { expr: Expr::Field(at), how: Use::By });
    }
}

/// The first and last dates of the rows that pass.
pub fn dates(view: &View, tests: &[Test], probe: Probe) -> Option<[Period; 2]> {
    let time = view.time.filter(|_| view.long.is_none())?;
    let values =
        [Aggregate::Minimum, Aggregate::Maximum].map(|end| Expr::Field(time).aggregate(end)).to_vec();
    let query = Query { values, filter: tests.to_vec(), is_grouped: true, ..Query::default() };
    let ends = probe(&Writer::new(view, &query, Language::English).statement().ok()?).ok()?.rows.pop()?;
    Some([Period::parse(&ends[0].to_string())?, Period::parse(&ends[1].to_string())?])
}

fn before(when: &When) -> Option<When> {
    when.back(when.step().filter(|step| *step != Step::Quarter)?)
}

/// The latest whole year, or else month, whose forerunner is whole too.
pub fn latest_whole([first, last]: [Period; 2], may_be_year: bool) -> Option<When> {
    let slack = jiff::Span::new().days(SLACK_DAYS);
    let (from, to) = (first.start.date().saturating_sub(slack), last.end().date().saturating_add(slack));
    let year = Some(to.year() - 1).filter(|year| may_be_year && jiff::civil::date(year - 1, 1, 1) >= from);
    let latest = to.first_of_month().yesterday().ok()?;
    let has_months =
        last.grain >= Grain::Month && latest.first_of_month().yesterday().ok()?.first_of_month() >= from;
    year.map(|year| When::Year(year.into()))
        .or_else(|| When::holding(latest, Grain::Month).filter(|_| has_months))
}

/// Has a request give its measure in one period and in the one before.
pub fn with_forerunner(view: &View, ask: &mut Ask, time: usize, latest: When) -> Option<()> {
    let step = if matches!(latest, When::Year(_)) { Step::Year } else { Step::Month };
    let is_of_time = |expr: &Expr| expr.field().is_some_and(|at| view.fields[at].role == Role::Time);
    let whens = vec![before(&latest)?, latest];
    ask.tests.retain(|test| !matches!(test, Test::Dated(..)));
    ask.tests.push(Test::Dated(time, Span::Among(whens)));
    ask.mentions.retain(|mention| !is_of_time(&mention.expr));
    ask.mentions.insert(0, Mention { expr: Expr::Step(step, time), how: Use::By });
    (ask.change, ask.is_latest) = (None, false);
    Some(())
}

fn headline(view: &View, ask: &mut Ask, language: Language, probe: Probe) -> Option<String> {
    let (change, time) =
        (ask.change?, view.time.filter(|at| matches!(view.fields[*at].column.ty.kind, Kind::Date(_)))?);
    let spans = ask
        .tests
        .iter()
        .filter_map(|test| if let Test::Dated(_, span) = test { Some(span) } else { None })
        .collect::<Vec<_>>();
    let latest = match spans[..] {
        [] => latest_whole(dates(view, &ask.tests, probe)?, change.on_previous != Some(Step::Month))?,
        [Span::Among(whens)] if whens.len() == 1 => whens[0].clone(),
        [Span::Range(from, to)] if before(to).is_some_and(|own| own.position() == from.position()) => {
            to.clone()
        }
        _ => return None,
    };
    with_forerunner(view, ask, time, latest.clone())?;
    let last = Period::parse(&view.fields[time].column.extent.as_ref()?.1)?;
    let (test, remark) = like_for_like(time, &before(&latest)?, &latest, last, language)?;
    *ask.tests.last_mut()? = test;
    Some(remark)
}

/// The columns that a customer pays.
pub fn prices(view: &View) -> Vec<usize> {
    let own = || view.with_role(Role::Amount).filter(|at| view.fields[*at].place == Place::Own);
    let is_price = |at: &usize| {
        let field = &view.fields[*at];
        unit::is_currency(&field.column.ty.unit)
            || words::mentions("prices", &field.name())
            || field.name().ends_with('价')
    };
    let priced = own().filter(is_price).filter(|_| view.has_names());
    priced.min_set_by_key(|at| words::mentions("trade-figures", &view.fields[*at].name()))
}

/// A table of things with their prices and any description, in sections where a column sorts them.
fn menu(view: &View, ask: &mut Ask) {
    let (prices, is_summed) =
        (prices(view), ask.aggregate.is_some() || ask.mentions.iter().any(|own| own.expr.is_summary()));
    ask.look.is_menu = !prices.is_empty()
        && !is_summed
        && ask.rank.is_none()
        && matches!(ask.look.layout, None | Some(Layout::Table));
    if !ask.look.is_menu {
        return;
    }
    let named = |list: &str| {
        let is_it = |at: &usize| Some(*at) != view.subject && words::mentions(list, &view.fields[*at].name());
        view.with_role(Role::Label).filter(|at| view.fields[*at].place == Place::Own).find(is_it)
    };
    let is_mentioned = |ask: &Ask, at: usize| ask.mentions.iter().any(|own| own.expr == Expr::Field(at));
    let has_price = prices.iter().any(|at| is_mentioned(ask, *at));
    // A table has no room for pictures.
    let is_table = ask.look.pictures.flatten().is_none();
    let has_sections = ask.mentions.iter().any(|own| own.how == Use::By);
    let sections = named("sorts").filter(|_| is_table && !has_sections).map(|at| (at, Use::By));
    let shown = named("descriptions").into_iter().chain(prices.into_iter().filter(|_| !has_price));
    for (at, how) in shown.map(|at| (at, Use::With)).chain(sections) {
        if !is_mentioned(ask, at) {
            ask.mentions.push(Mention { expr: Expr::Field(at), how });
        }
    }
    ask.mentions.sort_by_key(|own| own.expr.field());
    (ask.rows, ask.lists_names, ask.look.layout) =
        (Some(Use::Plain), true, is_table.then_some(Layout::Table));
}

/// Gives what the page must say of it.
pub fn fill_in(view: &View, ask: &mut Ask, language: Language, probe: Probe) -> Option<String> {
    if ask.look.is_menu {
        menu(view, ask);
    }
    match ask.look.kind {
        Some(Layout::Map) => place(view, ask),
        Some(Layout::Number) => return headline(view, ask, language, probe),
        Some(Layout::Steps | Layout::Flow) => ask.rows = ask.rows.or(Some(Use::Plain)),
        _ => {}
    }
    None
}

/// A test that leaves out a last month that is not over, since that would look like a fall.
pub fn whole_months(time: usize, [first, last]: [Period; 2]) -> Option<Test> {
    let latest = latest_whole([first, last], false)?;
    matches!(&latest, When::Period(own, _) if own.end() < last.end())
        .then(|| Test::Dated(time, Span::Bound(Sign::AtMost, latest)))
}
