//! A follow-up, as a change to what was asked before.

use itertools::Itertools;
use veduta_table::Kind;
use veduta_table::period::Grain;

use crate::ask::{Ask, Expr, Look, Mention, Named, Rank, Span, Test, Use};
use crate::view::{Role, View};

fn is_amount(view: &View, mention: &Mention) -> bool {
    !matches!(mention.expr, Expr::Step(..))
        && !matches!(mention.expr, Expr::Field(at) if view.fields[at].role != Role::Amount)
}

/// "Replace A with B" names the old, and then the new.
fn swap(ask: &Ask, change: &mut Ask) {
    let is_asked = |named: &Named| {
        ask.tests
            .iter()
            .filter_map(|test| test.values_of(named.field))
            .flatten()
            .any(|own| own.cells == named.cells)
    };
    if let [Test::Among { values, .. }] = &change.tests[..]
        && let [old, new] = &values[..]
        && (is_asked(old) || ask.rank.is_some())
    {
        (change.tests, change.adds) =
            (vec![Test::among(vec![new.clone()]), Test::among(vec![old.clone()]).negated()], true);
    }
    if let [old, _] = &change.mentions[..]
        && ask.mentions.iter().any(|own| own.expr.bare() == old.expr.bare())
    {
        change.hidden.extend(old.expr.field());
        change.mentions.remove(0);
    }
}

/// "Use the close date instead" keeps the steps and periods that were asked of another date.
fn change_date(view: &View, ask: &mut Ask, change: &mut Ask) {
    let is_daily = |at: usize| matches!(view.fields[at].column.ty.kind, Kind::Date(Grain::Day | Grain::Time));
    let [Mention { expr: Expr::Field(new), .. }] = change.mentions[..] else { return };
    let stepped = ask
        .mentions
        .iter_mut()
        .filter_map(|own| if let Expr::Step(_, at) = &mut own.expr { Some(at) } else { None });
    let tested =
        ask.tests.iter_mut().filter_map(|test| if let Test::Dated(at, _) = test { Some(at) } else { None });
    let is_other = |old: usize| old != new && is_daily(old) && is_daily(new);
    for old in stepped.chain(tested).filter(|old| is_other(**old)) {
        *old = new;
        change.mentions.clear();
    }
}

/// Whether a field's values are the rows of the page, and something other than their names picked them.
fn is_picked(view: &View, ask: &Ask, field: usize, adds: bool) -> bool {
    let names_rows =
        Some(field) == view.subject || ask.mentions.iter().any(|mention| mention.expr == Expr::Field(field));
    let is_tested = ask.tests.iter().any(|test| {
        matches!(test, Test::Linked { .. })
            || Some(field) == view.subject
                && view.long.is_none()
                && test.values_of(field).is_none()
                && !test.fields().contains(&field)
    });
    names_rows && (ask.rank.is_some() || adds && is_tested)
}

fn amend_tests(view: &View, ask: &mut Ask, test: Test, adds: bool) {
    let fields = test.fields();
    let earlier = ask
        .tests
        .iter()
        .position(|own| !matches!(own, Test::Not(_)) && own.fields() == fields && !fields.is_empty());
    let is_same = |a: &Named, b: &Named| a.cells == b.cells;
    let field = test.fields().first().copied().unwrap_or_default();
    let [may_gain, may_lose] = [true, !ask.also.is_empty()].map(|adds| is_picked(view, ask, field, adds));
    let was_denied = earlier.is_none()
        && ask.tests.iter().any(|own| matches!(own, Test::Not(_)) && own.fields() == fields);
    match (test, earlier.and_then(|at| ask.tests.get_mut(at))) {
        (Test::Among { values, .. }, Some(Test::Among { values: known, .. }))
            if adds && ask.rank.is_none() =>
        {
            known.extend(values)
        }
        (Test::Among { values, .. }, _) if adds && may_gain => {
            ask.less.retain(|less| !values.iter().any(|value| is_same(value, less)));
            ask.also.extend(values);
        }
        // What was taken out before comes back.
        (Test::Among { values, .. }, _) if adds && was_denied => {
            ask.tests.retain_mut(|own| {
                let Test::Not(denied) = own else { return true };
                let Test::Among { values: gone, .. } = &mut **denied else { return true };
                gone.retain(|gone| !values.iter().any(|value| is_same(value, gone)));
                !gone.is_empty()
            });
        }
        (Test::Dated(_, Span::Among(whens)), Some(Test::Dated(_, Span::Among(known)))) if adds => {
            *known = known.iter().cloned().chain(whens).sorted_by_key(crate::ask::When::position).collect()
        }
        (Test::Not(denied), known) => match (*denied, known) {
            (Test::Among { values, .. }, Some(Test::Among { values: known, .. }))
                if known.iter().any(|own| !values.iter().any(|value| is_same(value, own))) =>
            {
                known.retain(|own| !values.iter().any(|value| is_same(value, own)))
            }
            (Test::Among { values, .. }, _) if may_lose => ask.less.extend(values),
            (denied, _) => ask.tests.push(denied.negated()),
        },
        (Test::Compare(left, sign, right), Some(Test::Compare(_, known, _)))
            if (sign as u8 > 2) != (*known as u8 > 2) =>
        {
            ask.tests.push(Test::Compare(left, sign, right))
        }
        (test, Some(known)) => *known = test,
        (test, None) => ask.tests.push(test),
    }
}

fn amend_mentions(view: &View, ask: &mut Ask, change: &Ask) {
    let is_swapped = |mention: &Mention| mention.expr.field().is_some_and(|at| change.hidden.contains(&at));
    let vacated = ask.mentions.iter().find(|mention| is_swapped(mention)).cloned();
    ask.mentions.retain(|mention| !is_swapped(mention));
    ask.hidden.retain(|at| !change.mentions.iter().any(|mention| mention.expr.field() == Some(*at)));
    ask.hidden.extend(&change.hidden);
    let is_key = |mention: &Mention| {
        change
            .sort
            .iter()
            .map(|sort| &sort.by)
            .chain(change.rank.iter().map(|rank| &rank.by))
            .flatten()
            .any(|by| *by == mention.expr)
    };
    let adds = |mention: &Mention| {
        change.adds && !change.replaces
            || vacated.is_some()
            || matches!(mention.how, Use::With | Use::Color | Use::Facet)
            || is_key(mention)
    };
    for new in change.mentions.iter().filter(|new| !adds(new)) {
        let is_time =
            |mention: &Mention| mention.expr.field().is_some_and(|at| view.fields[at].role == Role::Time);
        let has_time = ask.mentions.iter().any(is_time);
        let is_replaced = |old: &Mention| {
            is_amount(view, old) == is_amount(view, new)
                && (is_amount(view, new)
                    || is_time(old) == is_time(new)
                    || !has_time
                    || ask.mentions.iter().filter(|own| !is_amount(view, own)).count() == 1)
        };
        let (gone, kept): (Vec<_>, Vec<_>) = ask.mentions.iter().cloned().partition(is_replaced);
        ask.mentions = kept;
        // The ranking goes with its measure.
        let keys =
            ask.rank.iter_mut().map(|rank| &mut rank.by).chain(ask.sort.iter_mut().map(|sort| &mut sort.by));
        keys.filter(|by| gone.iter().any(|old| by.as_ref() == Some(&old.expr))).for_each(|by| *by = None);
        if let Some(Expr::Aggregate(aggregate, _)) = gone.first().map(|old| &old.expr) {
            ask.aggregate = Some(*aggregate);
        }
    }
    for mut new in change.mentions.iter().cloned() {
        let like = vacated
            .as_ref()
            .or(ask.mentions.iter().rfind(|old| is_amount(view, old) == is_amount(view, &new)));
        if let (Some(Expr::Aggregate(aggregate, _)), Expr::Field(_)) = (like.map(|old| &old.expr), &new.expr)
            && is_amount(view, &new)
        {
            new.expr = new.expr.aggregate(*aggregate);
        }
        let is_list = ask.rows.is_some()
            && !ask.mentions.iter().any(|old| !is_amount(view, old) && old.how != Use::With)
            || view.subject.is_some_and(|at| ask.tests.iter().any(|test| test.values_of(at).is_some()));
        new.how = match (new.how, is_amount(view, &new)) {
            (Use::Plain | Use::By, true) => Use::With,
            (Use::Plain, false) => {
                if is_list {
                    Use::With
                } else {
                    Use::By
                }
            }
            (how, _) => how,
        };
        ask.mentions.push(new);
    }
}

pub fn amend(view: &View, ask: &mut Ask, mut change: Ask) {
    if change.replaces {
        swap(ask, &mut change);
        change_date(view, ask, &mut change);
    }
    // "All shops" lifts the condition on them.
    if let ([Mention { expr: Expr::Field(at), how: Use::Plain }], false) =
        (&change.mentions[..], change.adds || change.replaces)
        && change.tests.is_empty()
        && ask.tests.iter().any(|test| test.fields() == [*at] && view.fields[*at].role != Role::Amount)
    {
        ask.tests.retain(|test| test.fields() != [*at]);
        change.mentions.clear();
    }
    if change.is_all_time
        && change.tests.is_empty()
        && ask.tests.extract_if(.., |test| matches!(test, Test::Dated(..))).count() > 0
    {
        change.is_all_time = false;
    }
    // "By climb instead" ranks anew.
    if let (Some(rank), [new], None, None) = (&mut ask.rank, &change.mentions[..], &change.rank, &change.sort)
        && is_amount(view, new)
        && (change.replaces || new.how == Use::By && !change.adds)
    {
        rank.by = Some(new.expr.clone());
    }
    ask.keeps_facts |= ask.mentions.is_empty()
        && ask.rank.is_none()
        && change.adds
        && !change.replaces
        && !change.mentions.is_empty();
    amend_mentions(view, ask, &change);
    for test in change.tests {
        amend_tests(view, ask, test, change.adds);
    }
    if let Some(aggregate) = change.aggregate {
        ask.mentions.iter_mut().for_each(|mention| mention.expr = mention.expr.bare());
        ask.rank.iter_mut().for_each(|rank| rank.by = rank.by.as_ref().map(Expr::bare));
        ask.aggregate = Some(aggregate);
    }
    match (change.rank, &mut ask.rank, change.expected) {
        (Some(new), known, _) => {
            let old = known.take().unwrap_or_default();
            let has_labels = ask
                .mentions
                .iter()
                .any(|mention| !is_amount(view, mention) && !matches!(mention.how, Use::With | Use::Order));
            let noun =
                old.noun.or(Some(if has_labels { crate::ask::Noun::Label } else { crate::ask::Noun::Rows }));
            // A bare "top" keeps the end that was asked for.
            let is_low = if new.quality.is_none() && !new.is_low {
                old.is_low && old.quality.is_some()
            } else {
                new.is_low
            };
            let by = new.by.clone().or(old.by).or(ask
                .sort
                .as_ref()
                .and_then(|sort| sort.by.clone())
                .filter(|by| by.field().is_none_or(|at| view.fields[at].role == Role::Amount)));
            *known = Some(Rank { by, noun, is_low, count: new.count.or(old.count), ..new });
            ask.mentions
                .iter_mut()
                .filter(|mention| has_labels && mention.how == Use::Each)
                .take(usize::from(old.noun.is_none()))
                .for_each(|mention| mention.how = Use::Plain);
            (ask.also, ask.less) = (Vec::new(), Vec::new());
        }
        (None, Some(known), Some(count)) => known.count = Some(count),
        (None, _, expected) => ask.expected = expected,
    }
    if let Some(mut sort) = change.sort {
        let earlier = ask.sort.take().unwrap_or_default();
        // "Smallest first" speaks of what is shown.
        if change.mentions.is_empty()
            && sort.quality.is_some_and(|own| own.targets().any(|target| target == "*"))
        {
            sort.by = None;
        }
        if sort.is_reversed && sort.by.is_none() {
            sort = crate::ask::Sort { is_reversed: !earlier.is_reversed, ..earlier };
        } else if sort.by.is_none() && !sort.is_alphabetical && !sort.is_chronological {
            sort.by =
                earlier.by.filter(|by| by.field().is_none_or(|at| view.fields[at].role == Role::Amount));
        }
        ask.sort = Some(sort);
    }
    // Bars of what ran in time still do.
    ask.is_over_time |= ask.look.layout == Some(veduta_core::action::Layout::Chart)
        && change.look.layout.is_some()
        && view.time.is_some();
    if change.look.layout.is_some() || change.look.kind.is_some() {
        ask.look = Look {
            is_flat: ask.look.is_flat,
            pictures: ask.look.pictures,
            is_menu: ask.look.is_menu,
            ..change.look.clone()
        };
    }
    (ask.look.is_flat, ask.look.pictures) =
        (change.look.is_flat.or(ask.look.is_flat), change.look.pictures.or(ask.look.pictures));
    (ask.change, ask.bins, ask.unit) =
        (change.change.or(ask.change), change.bins.or(ask.bins), change.unit.or(ask.unit.take()));
    ask.is_share |= change.is_share;
    ask.is_running |= change.is_running;
    ask.is_over_time |= change.is_over_time;
    ask.is_distribution |= change.is_distribution;
    ask.is_all_time |= change.is_all_time;
    ask.is_latest |= change.is_latest;
    ask.is_altogether |= change.is_altogether;
    ask.rows = change.rows.filter(|how| *how != Use::Plain).or(ask.rows);
}
