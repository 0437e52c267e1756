//! The last step of a parse: each term that is left takes its place in the [`Ask`](crate::ask::Ask), or is handed back.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::text::{Language, contains_phrase};
use veduta_table::Kind;
use veduta_table::period::Grain;

use super::Grammar;
use super::measures::{aggregate_of, step_of};
use crate::ask::{Aggregate, Expr, Mention, Noun, Rank, Sort, Step, Test, Use};
use crate::term::Term::{self, Amount, Field, Rows, Word as W};
use crate::view::{Place, Role};
use crate::words::{Quality, Word, Word::*};

/// What the words so far make of the next column.
#[derive(Default)]
struct Lead {
    how: Use,
    /// It goes on a list, and so is used and combined as the one before it.
    carried: Option<(Use, Option<Aggregate>)>,
    /// A word for sorting awaits its key.
    sorts: bool,
}

fn conjuncts(test: &Test) -> Vec<Test> {
    match test {
        // The two ends of a range stay one test.
        Test::All(tests)
            if test.exprs().iter().dedup().count() > 1 || !matches!(tests[0], Test::Compare(..)) =>
        {
            tests.iter().flat_map(conjuncts).collect()
        }
        _ => vec![test.clone()],
    }
}

fn layout_of(word: Word) -> Option<Layout> {
    Some(match word {
        Bars | Stacked => Layout::Bars,
        Line => Layout::Chart,
        Scatter => Layout::Scatter,
        Histogram => Layout::Histogram,
        Table => Layout::Table,
        Timeline => Layout::Timeline,
        Profile => Layout::Profile,
        _ => return None,
    })
}

impl Grammar<'_> {
    fn mention(&mut self, mut expr: Expr, lead: &mut Lead, before: &[Term]) {
        let (view, ask) = (self.view, &mut self.parse.ask);
        let is_listed = matches!(before, [.., W(And | Comma)]) && lead.how == Use::Plain;
        let is_measure = expr.is_summary()
            || matches!(expr, Expr::Field(at) if view.fields[at].role == Role::Amount && !view.fields[at].is_discrete());
        let carries = |(how, _): &(Use, _)| {
            is_listed && !(is_measure && matches!(how, Use::Color | Use::Facet | Use::Each))
        };
        let (mut how, aggregate) = lead.carried.filter(carries).unwrap_or((lead.how, None));
        let is_amount = !matches!(expr, Expr::Step(..))
            && !matches!(expr, Expr::Field(at) if view.fields[at].role != Role::Amount);
        if let (Some(aggregate), Expr::Field(at)) = (aggregate, &expr)
            && is_amount
            && !view.fields[*at].is_discrete()
        {
            expr = expr.aggregate(aggregate);
        }
        let follows_sort =
            matches!(before, [.., W(InOrder)]) || is_amount && matches!(before, [.., W(Sort | Word::Rank)]);
        if lead.sorts && (how == Use::By || follows_sort) {
            let sort = ask.sort.get_or_insert_default();
            if sort.by.is_none() {
                (sort.by, how) =
                    (Some(expr.clone()), if follows_sort && is_amount { how } else { Use::Order });
                self.parse.strain += 2 * u32::from(
                    expr.field().is_some_and(|at| view.fields[at].role == Role::Label) && !is_amount,
                );
            }
            lead.sorts = false;
        }
        // Of a word's two columns, the one of few values is likelier to be the group.
        let is_continuous =
            matches!(expr.bare(), Expr::Field(at) if is_amount && !view.fields[at].is_discrete());
        self.parse.strain += match how {
            Use::By | Use::Color | Use::Facet => u32::from(is_continuous),
            Use::Each => 8 * u32::from(is_continuous),
            _ => 0,
        };
        let carried = if let Expr::Aggregate(aggregate, _) = expr { Some(aggregate) } else { None };
        *lead = Lead {
            how: Use::Plain,
            carried: Some((if how == Use::Order { Use::With } else { how }, carried)),
            sorts: lead.sorts,
        };
        ask.mentions.push(Mention { expr, how });
    }

    /// Takes a word that needs no neighbour. False if it is not such a word.
    fn word(&mut self, word: Word, lead: &mut Lead, before: &[Term], after: &[Term]) -> bool {
        let (ask, is_chinese) = (&mut self.parse.ask, self.language == Language::Chinese);
        let has_channel = matches!(lead.how, Use::X | Use::Y | Use::Color | Use::Facet);
        let last = ask.mentions.last_mut().filter(|_| {
            matches!(before, [.., Amount(_) | Field(..)] | [.., Amount(_) | Field(..), Rows(_)])
                || before.last().and_then(step_of).is_some()
        });
        match word {
            By | Each | Per | Versus | With | Have | HaveAny | From | To if has_channel => {}
            // "From A to E" is a range of values, which have no order.
            To if let [Term::Test(last @ Test::Among { .. }), ..] = after
                && (matches!(before, [.., W(From)])
                    || matches!(before, [.., W(From), Term::Test(first)] if first.fields() == last.fields())) =>
            {
                return false;
            }
            Menu => ask.look.is_menu = true,
            By => lead.how = if lead.how == Use::Each { Use::Each } else { Use::By },
            // "The total area of each" is no sum of them all.
            Each if !is_chinese && matches!(after, [] | [W(Stop), ..]) => ask.rows = Some(Use::Each),
            Each | Per => lead.how = Use::Each,
            Versus => (lead.how, ask.is_comparison) = (Use::Versus, true),
            To if matches!(before, [.., Amount(_) | W(Count)])
                && matches!(after, [Amount(_) | Field(..), ..]) =>
            {
                lead.how = Use::Versus
            }
            With if lead.how == Use::Plain => lead.how = Use::With,
            Split => (lead.how, ask.adds) = (if has_channel { lead.how } else { Use::By }, true),
            Color | Facet | X | Y => {
                lead.how = [(Color, Use::Color), (Facet, Use::Facet), (X, Use::X)]
                    .iter()
                    .find(|(own, _)| *own == word)
                    .map_or(Use::Y, |(_, how)| *how)
            }
            ColorAfter | FacetAfter | XAfter | YAfter => {
                let how = [(ColorAfter, Use::Color), (FacetAfter, Use::Facet), (XAfter, Use::X)]
                    .iter()
                    .find(|(own, _)| *own == word)
                    .map_or(Use::Y, |(_, how)| *how);
                if let Some(last) = last.filter(|last| how != Use::Y || last.how == Use::Plain) {
                    last.how = how;
                }
            }
            Sort | Word::Rank | InOrder => {
                let sort = ask.sort.get_or_insert_default();
                sort.is_natural =
                    word == InOrder && !before.contains(&W(Word::Rank)) || sort.is_natural && word == Sort;
                // Chinese, and "in date order", name the key first.
                let key = last.filter(|last| {
                    sort.by.is_none()
                        && word != Word::Rank
                        && after.first() != Some(&W(By))
                        && (is_chinese && last.how == Use::By
                            || last.how == Use::Plain && word == Sort && matches!(before, [.., Rows(_), _]))
                });
                if let Some(key) = key {
                    (sort.by, key.how) = (Some(key.expr.clone()), Use::Order);
                }
                lead.sorts = !is_chinese;
            }
            Ascending | Descending => ask.sort.get_or_insert_default().is_ascending = Some(word == Ascending),
            Reversed => ask.sort.get_or_insert_default().is_reversed = true,
            Alphabetical => ask.sort.get_or_insert_default().is_alphabetical = true,
            Chronological => ask.sort.get_or_insert_default().is_chronological = true,
            Flat | Upright => ask.look.is_flat = Some(word == Flat),
            Picture | Flag | Logo => {
                let kind = [(Flag, "flag"), (Logo, "logo")]
                    .iter()
                    .find(|(own, _)| *own == word)
                    .map_or("picture", |(_, kind)| kind);
                ask.look.pictures = Some(Some(kind).filter(|_| !matches!(before, [.., W(Not | No)])));
            }
            Not | No => return matches!(after, [W(Picture | Flag | Logo), ..]),
            Change | Growth | Rose | Fell | Previous | PreviousMonth | PreviousQuarter => {
                let steps =
                    [(Previous, Step::Year), (PreviousMonth, Step::Month), (PreviousQuarter, Step::Quarter)];
                let previous = steps.into_iter().find(|(own, _)| *own == word).map(|(_, step)| step);
                // One page holds one kind of change.
                if previous.zip(ask.change.and_then(|own| own.on_previous)).is_some_and(|(a, b)| a != b) {
                    return false;
                }
                let is_timeless =
                    self.view.time.is_none() || self.view.has_names() && self.view.long.is_none();
                let is_order = before.is_empty()
                    && matches!(after, [Term::Test(_) | Field(..) | Amount(_), ..])
                    && word == Fell;
                self.parse.strain += if word != Change && is_timeless || is_order { 8 } else { 0 };
                let has_measure = ask.mentions.iter().any(|mention| matches!(mention.expr, Expr::Field(at) if self.view.fields[at].role == Role::Amount));
                let change = ask.change.get_or_insert_default();
                change.is_extra |= has_measure && matches!(before, [.., W(With | And)]) && previous.is_none();
                change.is_amount |= word != Change;
                change.is_difference |= word == Growth;
                change.on_previous = change.on_previous.or(previous);
                change.is_down = change.is_down.or([(Rose, false), (Fell, true)]
                    .iter()
                    .find(|(own, _)| *own == word)
                    .map(|(_, is_down)| *is_down));
            }
            Share | MakesUp => {
                ask.is_share = true;
                ask.part = ask.part.or(ask
                    .tests
                    .iter()
                    .rposition(|test| !matches!(test, Test::Dated(..)))
                    .or(ask.tests.len().checked_sub(1))
                    .filter(|_| {
                        word == MakesUp
                            || matches!(
                                before,
                                [.., Term::Test(_)] | [.., Term::Test(_), Rows(_) | Amount(_)]
                            )
                    }));
            }
            Verb => {
                let is_measure = |term: &Term| {
                    matches!(term, Amount(_) | W(Count) | Term::Test(Test::Compare(..)))
                        && (*term != W(Count) || !is_chinese)
                };
                let is_measured = before
                    .last()
                    .is_some_and(|last| aggregate_of(last).is_some() || matches!(last, W(Share | Most(_))))
                    && !matches!(after, [Amount(_), ..]);
                // With nothing else to say what is measured, a column that the verb stands for is likelier.
                let is_unsaid = |term: &Term| matches!(term, Term::Test(Test::Compare(Expr::Main, ..)));
                self.parse.strain +=
                    12 * u32::from(before.iter().chain(after).filter(|term| is_measure(term)).all(is_unsaid));
                let is_listed = matches!(before, [.., Amount(_), W(And | Comma)]);
                return before.iter().chain(after).any(is_measure) && !is_measured && !is_listed;
            }
            Pie | Doughnut | Area | Heatmap | Map | Headline | Steps | Flow => {
                let (kind, plain) = match word {
                    Area => (Layout::Area, Some(Layout::Chart)),
                    Heatmap => (Layout::Heatmap, Some(Layout::Bars)),
                    Map => (Layout::Map, Some(Layout::Bars)),
                    Headline => (Layout::Number, None),
                    Steps => (Layout::Steps, Some(Layout::Table)),
                    Flow => (Layout::Flow, Some(Layout::Table)),
                    _ => (Layout::Pie, Some(Layout::Bars)),
                };
                (ask.look.kind, ask.look.layout, ask.look.is_doughnut) =
                    (Some(kind), plain, word == Doughnut);
            }
            Digest => {
                (ask.look.is_digest, ask.look.layout) = (true, ask.look.layout.or(Some(Layout::Profile)))
            }
            Running => ask.is_running = true,
            Altogether => ask.is_altogether = true,
            HowMuch => ask.is_how_much = true,
            Relation => ask.is_relation = true,
            Compare => ask.is_comparison = true,
            Distribution => ask.is_distribution = true,
            List => ask.is_list = true,
            OverTime if self.view.time.is_some() => ask.is_over_time = true,
            AllTime => ask.is_all_time = true,
            Latest if self.view.time.is_some() && !matches!(after, [Rows(_) | Term::Limit(_), ..]) => {
                ask.is_latest = true
            }
            Add => ask.adds = true,
            Instead | Swap => ask.replaces = true,
            Stop => {
                *lead = Lead {
                    how: if has_channel && matches!(after, [Amount(_) | Field(..), ..]) {
                        lead.how
                    } else {
                        Use::Plain
                    },
                    ..Lead::default()
                }
            }
            And | Comma | With | Have | HaveAny | From | To | Between | Column | Where | Equal
            | Different => {}
            _ => {
                let Some(layout) = layout_of(word) else { return false };
                // "A histogram" of a category is bars, and of two kinds that are named, the more particular holds.
                ask.look.is_stacked |= word == Stacked;
                ask.look.layout = Some(layout)
                    .filter(|_| ask.look.kind.is_none())
                    .filter(|_| {
                        !matches!(layout, Layout::Profile | Layout::Bars)
                            || matches!(ask.look.layout, None | Some(Layout::Profile | Layout::Table))
                    })
                    .or(ask.look.layout);
                if matches!(word, Stacked | Line)
                    && matches!(after, [W(By | Each | Per), Field(..), ..] | [W(Bars), W(By), Field(..), ..])
                    && !ask.mentions.is_empty()
                {
                    lead.how = Use::Color;
                }
            }
        }
        true
    }

    /// What an adjective ranks or sorts by, given the measure that stands beside it, and whether its low end is meant.
    fn key_for(&self, quality: Option<Quality>, beside: Option<&Expr>, is_low: bool) -> (Option<Expr>, bool) {
        let (view, mentions) = (self.view, &self.parse.ask.mentions);
        let is_amount = |mention: &&Mention| {
            mention.expr.is_summary()
                || !matches!(mention.expr, Expr::Step(..))
                    && mention.expr.field().is_some_and(|at| view.fields[at].role == Role::Amount)
        };
        let keyed = mentions
            .iter()
            .filter(is_amount)
            .find(|mention| matches!(mention.how, Use::By | Use::Order))
            .map(|mention| &mention.expr);
        let plain = mentions
            .iter()
            .filter(is_amount)
            .find(|mention| mention.how != Use::With)
            .map(|mention| &mention.expr);
        let is_general = quality.is_none_or(|own| own.targets().next() == Some("*"));
        // "Fastest" goes by the days that are shown, though the table has hours too.
        let shown = quality.zip(plain.and_then(Expr::field)).and_then(|(quality, at)| {
            let name = view.fields[at].name();
            let target = quality.targets().find(|own| contains_phrase(&name, own.trim_start_matches('-')))?;
            Some((at, target.starts_with('-')))
        });
        let own = shown.filter(|_| beside.is_none()).or_else(|| self.measured_by(quality?));
        // "The oldest" goes by a date that the request names, if it names one.
        let dated = mentions.iter().filter_map(|mention| mention.expr.field()).find(|at| {
            view.fields[*at].role == Role::Time
                && own.is_some_and(|(own, _)| view.fields[own].role == Role::Time)
        });
        let key = match (beside.or(keyed).or(plain.filter(|_| is_general)), own) {
            (Some(named), _) => Some(named.clone()),
            (None, Some((at, _))) => Some(Expr::Field(dated.unwrap_or(at))),
            (None, None) => mentions.iter().find(is_amount).map(|mention| mention.expr.clone()),
        };
        let field = key.as_ref().and_then(Expr::field).map(|at| (at, &view.fields[at]));
        let is_inverted = field.is_some_and(|(at, field)| match quality {
            Some(quality) if !quality.is_praise() => {
                own == Some((at, true))
                    || field.role == Role::Time && quality.targets().any(|target| target == "-@")
            }
            _ => field.is_place(),
        });
        (key, is_low != is_inverted)
    }

    /// Gathers a superlative with its count and its noun. Gives the terms that it took.
    fn rank(&mut self, terms: &[Term]) -> Vec<usize> {
        let is_part = |term: &Term| {
            matches!(term, W(Most(_) | Top | Bottom | First | Last) | Term::Place(_) | Term::Limit(_))
        };
        let mut parts = terms.iter().positions(is_part).collect_vec();
        let is_noun = |term: &Term| matches!(term, Rows(_) | Field(..) | W(When)) || step_of(term).is_some();
        let counted = terms.iter().enumerate().find_map(|(at, term)| match (term, terms.get(at + 1)) {
            (Term::Figure(figure), next)
                if next.is_none_or(|next| is_noun(next) || matches!(next, Term::Test(_))) =>
            {
                Some((at, figure.count()?))
            }
            _ => None,
        });
        let Some(&first) = parts.first() else {
            self.parse.ask.expected = counted.filter(|(at, _)| at + 1 < terms.len()).map(|(_, count)| count);
            return counted
                .filter(|_| self.parse.ask.expected.is_some())
                .map(|(at, _)| at)
                .into_iter()
                .collect();
        };
        let (mut rank, mut places) = (Rank::default(), Vec::new());
        let mut ends = Vec::new();
        for at in &parts {
            match &terms[*at] {
                W(Most(quality)) => {
                    rank.quality = Some(*quality);
                    ends.push(quality.is_low);
                }
                W(Bottom | Last) => rank.is_low = true,
                W(First) => places.push(1),
                Term::Place(place) => places.push(*place),
                Term::Limit(limit) if limit.unit == "%" => rank.share = Some(limit.value),
                Term::Limit(limit) => rank.count = Some(limit.value as u32),
                _ => {}
            }
        }
        places.sort_unstable();
        // Both ends at once, or places with a gap between them, are more than one ranking.
        if !ends.iter().all_equal() || places.iter().tuple_windows().any(|(a, b)| b - a > 1) {
            return Vec::new();
        }
        rank.is_low |= ends.contains(&true);
        if let Some((low, high)) = places.first().zip(places.last()) {
            (rank.skipped, rank.count) = (low - 1, Some(high - low + 1));
        }
        if let Some((at, count)) = counted.filter(|_| rank.count.is_none()) {
            rank.count = Some(count);
            parts.push(at);
        }
        let word = terms.iter().position(|term| matches!(term, W(Most(_)))).unwrap_or(first);
        let is_passed = |term: &&Term| {
            is_part(term)
                || matches!(term, W(Word::Rank | Sort | Have) | Term::Test(Test::Dated(..)))
                || aggregate_of(term).is_some()
        };
        let (left, right) = (
            terms[..word].iter().rev().find(|term| !is_passed(term)),
            terms[word..].iter().find(|term| !is_passed(term)),
        );
        let sides = if self.language == Language::Chinese { [left, right] } else { [right, left] };
        let is_dated = rank.quality.is_some_and(|own| own.targets().any(|target| target.ends_with('@')));
        let beside = sides.into_iter().flatten().find_map(|term| match term {
            Amount(amount)
                if !is_dated
                    || amount.field().is_some_and(|at| {
                        rank.quality.and_then(|own| self.measured_by(own)).is_some_and(|(own, _)| own == at)
                    }) =>
            {
                Some(amount.clone())
            }
            Field(at, _) if is_dated && self.view.fields[*at].role == Role::Time => Some(Expr::Field(*at)),
            _ => None,
        });
        let is_free = |at: &usize| {
            is_noun(&terms[*at])
                && !super::measures::groups_next(&terms[..*at])
                && !matches!(terms[*at], Field(own, _) if Some(Expr::Field(own)) == beside)
        };
        let next = (word..terms.len())
            .find(|at| !is_passed(&&terms[*at]) && !matches!(terms[*at], Term::Test(_)))
            .filter(is_free);
        // "Which region has the most orders" counts them.
        let is_many = rank.quality.is_some_and(|own| own.targets().eq(["*"]))
            && beside.is_none()
            && !terms.iter().any(|term| aggregate_of(term).is_some());
        // Nothing here counts the members of a list.
        if is_many && matches!(sides[0], Some(Field(at, _)) if self.view.is_link(*at)) {
            return Vec::new();
        }
        let earlier = (0..word)
            .rev()
            .filter(is_free)
            .find_or_first(|at| !matches!(terms[*at], Rows(_)) || self.view.has_names() && !is_many);
        let counts = is_many
            && sides[0].is_some_and(|term| matches!(term, Rows(_)))
            && terms.iter().any(|term| is_noun(term) && !matches!(term, Rows(_)));
        let other = (0..terms.len()).find(|at| is_free(at) && !(counts && matches!(terms[*at], Rows(_))));
        let noun = if counts { other } else { next.or(earlier).or(other) }.map(|at| &terms[at]);
        rank.noun = noun.map(|noun| if matches!(noun, Rows(_)) { Noun::Rows } else { Noun::Label });
        rank.is_plural = matches!(noun, Some(Rows(true) | Field(_, true)));
        let counted = counts.then_some(Expr::Count);
        (rank.by, rank.is_low) =
            self.key_for(rank.quality, counted.as_ref().or(beside.as_ref()), rank.is_low);
        if rank.quality.is_some_and(|own| own.targets().next() != Some("*")) {
            let Some(by) = rank.by.take() else { return Vec::new() };
            // The fastest mechanic is not the one with the fewest hours in all.
            let is_typical = rank.noun == Some(Noun::Label)
                && beside.is_none()
                && self.parse.ask.aggregate.is_none()
                && matches!(by, Expr::Field(at) if self.view.fields[at].role == Role::Amount)
                && !rank.quality.is_some_and(Quality::is_of_totals);
            rank.by = Some(if is_typical { by.aggregate(Aggregate::Mean) } else { by });
        }
        let last = parts.iter().copied().max().unwrap_or(first);
        let denial = terms[..first]
            .iter()
            .rposition(|term| *term == W(Not))
            .filter(|at| terms[at + 1..first].iter().all(|term| matches!(term, Amount(_))));
        let closing = terms[last..]
            .iter()
            .position(|term| *term == W(NotAfter))
            .map(|at| last + at)
            .filter(|at| at - last <= 2);
        rank.is_inverted = denial.or(closing).is_some();
        self.parse.ask.rank = Some(rank);
        parts.into_iter().chain(denial).chain(closing).collect()
    }

    pub(super) fn gather(&mut self, terms: &[Term], spans: &[Range<usize>]) {
        let (view, mut lead, mut untaken) = (self.view, Lead::default(), Vec::new());
        let date = terms.iter().find_map(|term| {
            if let Field(at, _) = term {
                Some(*at).filter(|at| view.fields[*at].role == Role::Time)
            } else {
                None
            }
        });
        for (at, term) in terms.iter().enumerate() {
            let (before, after) = (&terms[..at], &terms[at + 1..]);
            match term {
                Amount(amount) => {
                    // Two loose matches side by side are likelier one name that the table lacks.
                    self.parse.strain += u32::from(matches!(before, [.., Amount(_)]));
                    self.mention(amount.clone(), &mut lead, before);
                }
                Field(field, _) if view.fields[*field].place != Place::Elsewhere => {
                    self.mention(Expr::Field(view.spelt_out(*field)), &mut lead, before)
                }
                Rows(_) if lead.sorts && lead.how == Use::By => {
                    self.parse.ask.sort.get_or_insert_default().is_alphabetical = true
                }
                Rows(_) => {
                    let ask = &mut self.parse.ask;
                    let is_passing = matches!(after, [Field(..) | Amount(_), ..])
                        && self.language == Language::English
                        && lead.how != Use::Each;
                    ask.lists_names |= lead.how == Use::Plain
                        && matches!(after, [W(And | Comma), Field(..) | Amount(_), ..]);
                    let how = if is_passing { Use::Plain } else { std::mem::take(&mut lead.how) };
                    ask.rows = Some(how).filter(|how| *how != Use::Plain).or(ask.rows).or(Some(how));
                }
                Term::Test(test) => {
                    // "What share of jobs were refunded" asks what part of them pass.
                    if matches!(before, [.., W(Share), Rows(_)] | [.., W(Share), Rows(_), W(Have)])
                        && !matches!(test, Test::Dated(..))
                    {
                        self.parse.ask.part = Some(self.parse.ask.tests.len());
                    }
                    self.parse.ask.tests.extend(conjuncts(test));
                    // "Separate bars for men and women".
                    self.parse.ask.is_comparison |=
                        matches!(lead.how, Use::By | Use::Each | Use::Color | Use::Facet)
                            && matches!(test, Test::Among { values, .. } if values.len() > 1);
                    if !matches!(after, [Amount(_) | Field(..), ..]) {
                        lead.how = Use::Plain;
                    }
                }
                Term::Sort(own) => {
                    let ask = &mut self.parse.ask;
                    let key = ask.mentions.last_mut().filter(|last| {
                        self.language == Language::Chinese
                            && last.how == Use::By
                            && matches!(before, [.., Amount(_) | Field(..)])
                    });
                    let earlier = ask.sort.take().unwrap_or_default();
                    let by = earlier.by.or(key.map(|key| {
                        key.how = Use::Order;
                        key.expr.clone()
                    }));
                    (ask.sort, lead.sorts) = (Some(Sort { by, ..own.clone() }), matches!(after, [W(By), ..]));
                }
                Term::Bins(bins) if *bins != crate::ask::Bins::Any || self.parse.ask.bins.is_none() => {
                    self.parse.ask.bins = Some(*bins)
                }
                Term::Bins(_) => {}
                Term::Hidden(field) => self.parse.ask.hidden.push(*field),
                Term::Unit(unit) => self.parse.ask.unit = Some(unit.clone()),
                W(When) => match date.or(view.time) {
                    Some(_) if date.is_some() => {}
                    Some(time) => {
                        self.parse.strain += 6;
                        self.mention(Expr::Field(time), &mut lead, before);
                    }
                    None => untaken.push(at),
                },
                W(Where) => {
                    self.parse.strain += 6 * u32::from(
                        date.is_some() && at == 0 || date.is_some() && self.language == Language::Chinese,
                    )
                }
                // "…, and how many?" asks for the figure that picked the rows.
                W(Count)
                    if after.iter().all(|term| matches!(term, W(Stop | Have)))
                        && matches!(before, [.., W(And | Comma | Stop | Each)])
                        && before
                            .iter()
                            .any(|term| matches!(term, W(Most(_)) | Term::Test(Test::Compare(..)))) =>
                {
                    self.parse.ask.is_how_much = true
                }
                W(Count)
                    if after.iter().all(|term| *term == W(Stop))
                        && (matches!(before, [.., W(Rose | Fell | Change | Growth)])
                            || self.language == Language::Chinese
                                && !matches!(before, [.., W(Have) | Term::Test(_) | Rows(_)])
                                && before.iter().any(|term| matches!(term, Amount(_)))
                                && !before.contains(&W(And))) =>
                {
                    self.parse.ask.is_how_much = true
                }
                // "Their 2019 and 2024 numbers".
                W(Count)
                    if matches!(before, [.., Term::Test(Test::Dated(field, _))] if view.fields[*field].place == Place::Periods)
                        && before.iter().any(|term| matches!(term, Rows(_)))
                        && before.contains(&W(With)) => {}
                // Chinese ends a question about an amount with "how much".
                W(Count)
                    if self.language == Language::Chinese
                        && matches!(before, [.., Amount(_), W(Altogether | Sum)]) =>
                {
                    self.parse.ask.is_how_much = true
                }
                W(Count) if matches!(after, [Field(field, _), ..] if view.is_link(*field)) => {
                    untaken.push(at)
                }
                W(Count) => {
                    let is_counted = |term: &Term| matches!(term, Amount(Expr::Field(at)) if view.fields[*at].convention() == Some(Aggregate::Sum));
                    let is_related =
                        terms.iter().any(|term| matches!(term, W(Versus | Histogram | Distribution)));
                    let has_own = terms
                        .iter()
                        .positions(is_counted)
                        .any(|own| !super::measures::groups_next(&terms[..own]))
                        && !is_related
                        && !terms.contains(&W(And));
                    self.parse.ask.is_how_much |= has_own;
                    // A bare "number" is as often filler.
                    self.parse.strain += 2 * u32::from(
                        self.language == Language::Chinese && matches!(before, [.., Amount(_)]),
                    );
                    if !has_own {
                        self.mention(Expr::Count, &mut lead, before);
                    }
                }
                // "Have they got lighter over time?"
                W(More(quality)) if terms.contains(&W(OverTime)) && self.measured_by(*quality).is_some() => {
                    let measured = self.measured_by(*quality).map(|(field, _)| Expr::Field(field));
                    measured.into_iter().for_each(|expr| self.mention(expr, &mut lead, before));
                }
                W(word) => match (aggregate_of(term), step_of(term), date.or(view.time)) {
                    (Some(aggregate), ..) if self.parse.ask.aggregate.is_none_or(|own| own == aggregate) => {
                        self.parse.ask.aggregate = Some(aggregate)
                    }
                    (_, Some(Step::Hour), Some(time))
                        if view.fields[time].column.ty.kind != Kind::Date(Grain::Time)
                            && let Some(clock) = view.fields.iter().position(|field| field.is_clock()) =>
                    {
                        self.mention(Expr::Step(Step::Hour, clock), &mut lead, before)
                    }
                    (_, Some(step), Some(time)) => {
                        // The days of "over 30 days" are its unit.
                        self.parse.strain +=
                            6 * u32::from(matches!(before, [.., Term::Test(Test::Compare(..))]));
                        self.mention(Expr::Step(step, time), &mut lead, before);
                    }
                    _ if self.word(*word, &mut lead, before, after) => {}
                    _ => untaken.push(at),
                },
                _ => untaken.push(at),
            }
        }
        // "Every trail in total" is one figure.
        if self.parse.ask.is_altogether
            && self.parse.ask.is_how_much
            && self.parse.ask.rows == Some(Use::Each)
        {
            self.parse.ask.rows = Some(Use::Plain);
        }
        let ranked = self.rank(terms);
        if let Some(sort) = self.parse.ask.sort.clone().filter(|sort| sort.quality.is_some()) {
            let (by, is_ascending) =
                self.key_for(sort.quality, sort.by.as_ref(), sort.is_ascending == Some(true));
            self.parse.ask.sort = Some(Sort { by, is_ascending: Some(is_ascending), ..sort });
        }
        self.parse
            .leftover
            .extend(untaken.into_iter().filter(|at| !ranked.contains(at)).map(|at| spans[at].clone()));
    }
}
