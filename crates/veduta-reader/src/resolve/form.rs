//! Which columns are keys and which are values, and so whether rows are listed, grouped, plotted or binned.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_table::Kind;
use veduta_table::period::Grain;

use super::{Form, Query, Resolved, Resolver};
use crate::ask::{Aggregate, Bins, Cycle, Expr, Mention, Noun, Span, Step, Test, Use, When};
use crate::view::{Place, Role};
use crate::{Gap, words};

/// More rows than this are no list.
const LISTABLE: usize = 60;
const PROFILE_FACTS: usize = 12;

fn groups(how: Use) -> bool {
    matches!(how, Use::By | Use::Each | Use::Versus | Use::X | Use::Color | Use::Facet)
}

impl Resolver<'_, '_> {
    /// A step of time, as the column itself where that is no finer.
    pub(super) fn stepped(&self, step: Step, at: usize) -> Resolved<Expr> {
        let grain = step.grain();
        let name = self.view.fields[at].name();
        match self.view.fields[at].column.ty.kind {
            Kind::Date(own)
                if own > grain
                    || own == grain
                        && !matches!(step, Step::Year | Step::Quarter | Step::Month | Step::Day) =>
            {
                Ok(Expr::Step(step, at))
            }
            Kind::Date(own)
                if own == grain
                    || own == Grain::Named && step != Step::Year
                    || own == Grain::Span && step == Step::Year =>
            {
                Ok(Expr::Field(at))
            }
            Kind::Duration if step == Step::Hour => Ok(Expr::Step(step, at)),
            Kind::Number if step == Step::Year => Ok(Expr::Field(at)),
            _ => Err(self.language.pick(
                format!("\"{name}\" does not give the {}.", format!("{step:?}").to_lowercase()),
                format!("“{name}”没有这么细的时间。"),
            )),
        }
    }

    /// Each column once, in the use that says most.
    fn mentions(&self) -> Resolved<Vec<Mention>> {
        let mut merged = Vec::<Mention>::new();
        for Mention { expr, how } in &self.ask.mentions {
            let expr = if let Expr::Step(step, at) = expr { self.stepped(*step, *at)? } else { expr.clone() };
            let is_same = |known: &&mut Mention| match (&known.expr, &expr) {
                (Expr::Field(a), Expr::Step(_, b)) | (Expr::Step(_, b), Expr::Field(a)) => a == b,
                (bare @ Expr::Field(_), other) | (other, bare @ Expr::Field(_)) => *bare == other.bare(),
                (a, b) => a == b,
            };
            match merged.iter_mut().find(is_same) {
                Some(known) => {
                    known.how = if *how as u8 >= Use::X as u8 && *how != Use::Order
                        || !groups(known.how) && groups(*how)
                    {
                        *how
                    } else {
                        known.how
                    };
                    known.expr = if matches!(known.expr, Expr::Field(_)) { expr } else { known.expr.clone() };
                }
                None if expr.field().is_some_and(|at| self.ask.hidden.contains(&at)) => {}
                None => merged.push(Mention { expr, how: *how }),
            }
        }
        Ok(merged)
    }

    fn is_discrete(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Field(at) if self.view.fields[*at].is_discrete())
    }

    pub(super) fn adds_up(&self, expr: &Expr) -> bool {
        expr.field().is_some_and(|at| self.view.fields[at].convention() == Some(Aggregate::Sum))
    }

    fn names_subjects(&self) -> bool {
        self.view.subject.is_some_and(|subject| !self.named(subject).is_empty())
    }

    /// Whether a number that is named sorts the rows into groups, as cylinders do cars.
    fn is_key(&self, own: &Mention, others: &[&Mention], has_labels: bool) -> bool {
        let (ask, Expr::Field(at)) = (&self.ask, &own.expr) else { return false };
        let orders = ask
            .rank
            .iter()
            .map(|rank| &rank.by)
            .chain(ask.sort.iter().map(|sort| &sort.by))
            .flatten()
            .any(|by| *by == own.expr);
        let lists = ask.rank.is_some()
            || self.names_subjects()
            || ask.look.layout == Some(Layout::Table) && !groups(own.how)
            || ask.rows.is_some()
                && (ask.is_comparison || ask.sort.is_some())
                && self.view.table.rows <= LISTABLE;
        let (is_discrete, is_level) =
            (self.is_discrete(&own.expr), self.is_discrete(&own.expr) && !self.adds_up(&own.expr));
        // A discount or a quantity is a measure, however few values it has.
        let is_unmeasured = self.view.fields[*at].convention().is_none() || ask.look.layout.is_some();
        let is_linked = own.how != Use::Y
            && (groups(own.how) || others.iter().any(|other| groups(other.how)) || ask.is_relation);
        match () {
            () if orders || own.how == Use::With => false,
            () if ask.look.layout == Some(Layout::Scatter) => {
                others.len() > 1 && is_discrete && groups(own.how)
            }
            () if matches!(own.how, Use::Each | Use::Color | Use::Facet) && is_discrete => true,
            () if others.iter().any(|other| other.expr.is_summary()) => {
                is_level || is_linked && !(lists && own.how == Use::Plain) && (groups(own.how) || !has_labels)
            }
            () if lists => false,
            () if !others.is_empty() => {
                is_discrete
                    && !others.iter().any(|other| self.is_discrete(&other.expr) && groups(other.how))
                    && (matches!(own.how, Use::By | Use::Each)
                        || is_unmeasured
                            && (groups(own.how) && own.how != Use::Versus || is_linked || has_labels))
            }
            () => {
                is_discrete
                    && ask.aggregate.is_none()
                    && (ask.is_distribution && (is_level || !has_labels)
                        || self.view.fields[*at].convention().is_none()
                            && (ask.rows.is_none() || groups(own.how) || has_labels)
                            && self.view.table.rows > LISTABLE
                            && self.query.filter.is_empty())
            }
        }
    }

    /// Whether time is a key, though the request names no date.
    fn runs_in_time(&self, labels: &[Mention], amounts: &[Mention]) -> bool {
        let (ask, Some(time)) = (&self.ask, self.view.time) else { return false };
        let is_spread =
            ask.is_distribution || matches!(ask.look.layout, Some(Layout::Scatter | Layout::Histogram));
        if is_spread && !ask.is_over_time {
            return false;
        }
        let spans = self
            .query
            .filter
            .iter()
            .filter_map(|test| {
                if let Test::Dated(own, span) = test { Some(span).filter(|_| *own == time) } else { None }
            })
            .collect_vec();
        let is_pinned = spans.iter().any(|span| matches!(span, Span::Among(whens) if whens.len() == 1));
        let has_ends = spans.iter().any(|span| {
            matches!(span, Span::Range(..)) || matches!(span, Span::Among(whens) if whens.len() > 1)
        });
        let varies = ask.change.is_some_and(|change| !change.is_amount)
            && !has_ends
            && !ask.is_share
            && amounts.len() < 2;
        let field = &self.view.fields[time];
        let is_periodic = field.place == Place::Periods
            || field.column.is_key && self.view.with_role(Role::Label).next().is_none()
            || !self.view.has_names()
                && matches!(field.column.ty.kind, Kind::Date(grain) if grain < Grain::Day)
                && amounts.iter().all(|amount| !self.adds_up(&amount.expr));
        let is_plain = ask.aggregate.is_none()
            && !ask.is_altogether
            && !ask.is_share
            && ask.change.is_none()
            && ask.rank.is_none()
            && !amounts.iter().any(|amount| amount.expr.is_summary());
        let is_series = match field.place {
            Place::Periods => spans.iter().any(|span| !matches!(span, Span::Among(_))),
            // Periods that are set against each other are each one total.
            _ if spans.iter().any(|span| matches!(span, Span::Among(whens) if whens.len() > 1))
                && ask.is_comparison
                && amounts
                    .iter()
                    .filter_map(|amount| amount.expr.field())
                    .all(|at| self.view.fields[at].likely_convention() == Some(Aggregate::Sum)) =>
            {
                false
            }
            _ => {
                labels.is_empty()
                    && (field.column.is_key || !is_pinned && !ask.is_latest && !ask.is_comparison)
            }
        };
        ask.is_over_time
            || varies
            || ask.look.layout == Some(Layout::Chart)
                && amounts.len() + labels.len()
                    < 2 + usize::from(labels.iter().all(|label| !self.is_amount(&label.expr)))
                        + amounts.len().saturating_sub(1)
            || is_periodic && is_plain && is_series
    }

    /// A round width that gives as many bins as were asked for, or as near as can be.
    fn bin_width(&mut self, at: usize, count: u32) -> Resolved<f64> {
        let ends = self.summary(
            [Aggregate::Minimum, Aggregate::Maximum].map(|end| Expr::Field(at).aggregate(end)).to_vec(),
        )?;
        let (low, high) =
            ends.iter().filter_map(veduta_table::Value::number).collect_tuple().unwrap_or_default();
        let magnitude = 10f64.powf(((high - low).max(1e-9) / f64::from(count)).log10().floor() - 1.0);
        let widths = (5..=200)
            .map(|tenths: u32| (tenths, veduta_table::Value::without_noise(f64::from(tenths) * magnitude)));
        let misfit =
            |(tenths, width): &(u32, f64)| {
                let bins = ((high / width).floor() - (low / width).floor()) as u32 + 1;
                (
                    bins.abs_diff(count).saturating_sub(
                        if self.ask.bins.is_some_and(|bins| bins != Bins::Any) { 0 } else { 4 },
                    ),
                    [100, 50, 10, 5].iter().filter(|round| tenths % **round != 0).count(),
                )
            };
        Ok(widths.min_by_key(misfit).map_or(1.0, |(_, width)| width))
    }

    fn binned(&mut self, at: usize) -> Resolved<Expr> {
        Ok(Expr::Bin(
            at,
            match self.ask.bins {
                Some(Bins::Width(width)) => width,
                Some(Bins::Count(count)) => self.bin_width(at, count)?,
                _ => self.bin_width(at, 10)?,
            },
        ))
    }

    fn lists_rows(&self, labels: &[Mention], amounts: &[Mention]) -> bool {
        let (ask, view) = (&self.ask, self.view);
        let tested = || self.query.filter.iter().flat_map(Test::exprs);
        let is_summed = ask.aggregate.is_some()
            || ask.inner_step.is_some()
            || ask.is_altogether && !amounts.is_empty()
            || ask.is_running
            || ask.is_all_time;
        let has_summary = is_summed
            || amounts.iter().any(|amount| amount.expr.is_summary())
            || tested().any(|expr| expr.is_summary());
        let is_series = labels
            .iter()
            .any(|label| matches!(label.expr, Expr::Field(at) if view.fields[at].place == Place::Periods));
        let is_part = ask.is_share
            && ask.change.is_none()
            && !ask.rows.is_some_and(groups)
            && !self.query.filter.is_empty();
        // In "compare them by area and capital", "by" only lists what to show.
        let is_shown = self.names_subjects()
            || ask.lists_names && view.has_names() && view.table.rows <= LISTABLE
            || ask.is_comparison
                && ask.rows.is_some()
                && view.table.rows <= 5 * LISTABLE
                && view.has_names()
                && !labels.iter().any(|label| label.how == Use::Versus)
                && ask.mentions.first().is_some_and(|first| first.how == Use::By);
        let is_grouped = !is_shown && labels.iter().any(|label| groups(label.how));
        let is_narrowed = !self.query.filter.is_empty()
            || ask.sort.is_some()
            || ask.is_list
            || matches!(ask.look.layout, Some(Layout::Table | Layout::Timeline));
        // "Regions with over 100 visitors".
        let is_of_groups = matches!(labels, [Mention { expr: Expr::Field(at), how: Use::Plain }] if !view.fields[*at].column.is_key)
            && tested().filter_map(|expr| expr.field()).any(|at| {
                view.fields[at].role == Role::Amount
                    && view.fields[at].likely_convention() == Some(Aggregate::Sum)
            });
        match (&ask.rank, ask.rows) {
            _ if has_summary
                || is_series
                || is_part
                || view.subject.is_none()
                    && ask.rows.is_none()
                    && ask.look.layout != Some(Layout::Timeline) =>
            {
                false
            }
            (Some(rank), _) => {
                rank.by != Some(Expr::Count)
                    && rank.noun.map_or(!is_grouped && view.subject.is_some(), |noun| noun == Noun::Rows)
            }
            _ if is_grouped && ask.look.layout != Some(Layout::Timeline) => false,
            _ if is_shown && ask.lists_names
                || self.names_subjects()
                || ask.look.layout == Some(Layout::Timeline) =>
            {
                true
            }
            // "Sales for phone orders" is their sum.
            (None, Some(_)) if !view.has_names() => {
                is_narrowed
                    && (ask.is_list
                        || ask.sort.is_some()
                        || ask.look.layout == Some(Layout::Table)
                        || amounts.iter().all(|amount| amount.how == Use::With)
                            && labels.iter().all(|label| label.how == Use::With)
                        || ask.rows.is_some_and(groups))
            }
            (None, Some(_)) => view.table.rows <= LISTABLE || is_narrowed || labels.is_empty(),
            (None, None) => {
                view.has_names()
                    && (labels.iter().all(|label| matches!(label.how, Use::With | Use::Order))
                        && (!ask.is_how_much || self.query.filter.is_empty())
                        || amounts.is_empty() && is_narrowed && !is_of_groups)
            }
        }
    }

    /// The keys that values which are named imply: "North and South" are two bars.
    fn named_keys(&self, labels: &[Mention], has_summary: bool) -> Resolved<Vec<Expr>> {
        let (ask, view, mut keys) = (&self.ask, self.view, Vec::new());
        let has_time = labels.iter().any(|label| self.is_time(&label.expr));
        let has_room = ask.is_comparison || labels.iter().all(|label| self.is_time(&label.expr));
        for test in self.query.filter.iter().filter(|_| !ask.is_altogether) {
            match test {
                Test::Among { values, .. }
                    if Some(values[0].field) == view.subject && has_time && !has_summary =>
                {
                    keys.push(Expr::Field(values[0].field))
                }
                Test::Among { values, is_either: false }
                    if values.len() > 1
                        && has_room
                        && (Some(values[0].field) != view.subject
                            || !has_summary
                            || ask.is_comparison
                            || has_time)
                        && !values[0].is_member =>
                {
                    keys.push(Expr::Field(values[0].field));
                }
                Test::Dated(at, Span::Among(whens))
                    if whens.len() > 1 && !has_time && ask.change.is_none() =>
                {
                    keys.push(
                        self.stepped(
                            match &whens[0] {
                                When::Year(_) => Step::Year,
                                When::Part(Cycle::Weekday, ..) => Step::Weekday,
                                When::Part(Cycle::Quarter, ..) => Step::Quarter,
                                When::Part(Cycle::Month, ..) => Step::Month,
                                When::Period(period, _) => [
                                    (Grain::Span, Step::Year),
                                    (Grain::Quarter, Step::Quarter),
                                    (Grain::Month, Step::Month),
                                ]
                                .iter()
                                .find(|(grain, _)| *grain == period.grain)
                                .map_or(Step::Day, |(_, step)| *step),
                            },
                            *at,
                        )?,
                    )
                }
                _ => {}
            }
        }
        Ok(keys)
    }

    fn group(&mut self, mut labels: Vec<Mention>, amounts: Vec<Mention>) -> Resolved {
        let (ask, view) = (&self.ask, self.view);
        let has_summary = ask.aggregate.is_some() || amounts.iter().any(|amount| amount.expr.is_summary());
        let is_bounded = self.query.filter.iter().flat_map(Test::exprs).any(|expr| expr.is_summary());
        let only_time = labels.iter().all(|label| self.is_time(&label.expr));
        let counts = amounts.iter().any(|amount| amount.expr == Expr::Count)
            || ask.rank.as_ref().is_some_and(|rank| rank.by == Some(Expr::Count));
        let is_series = labels
            .iter()
            .any(|label| matches!(label.expr, Expr::Field(at) if view.fields[at].place == Place::Periods))
            && only_time
            && !has_summary
            && !ask.is_altogether
            && !amounts.iter().any(|amount| self.adds_up(&amount.expr) && ask.rows.is_none());
        let wants_subject = match ask.rows {
            _ if ask.rank.as_ref().is_some_and(|rank| rank.noun == Some(Noun::Rows)) => !counts,
            Some(how) if groups(how) => {
                (only_time || view.table.rows <= LISTABLE)
                    && (view.has_names() || !has_summary)
                    && (!counts || only_time)
            }
            Some(_) => {
                labels.is_empty()
                    && (is_bounded || amounts.iter().any(|amount| amount.how == Use::By))
                    && view.has_names()
                    || is_series
            }
            None => {
                is_series
                    || labels.is_empty()
                        && ask.is_share
                        && ask.change.is_none()
                        && self.query.filter.is_empty()
                        && view.has_names()
            }
        };
        let subject = view.subject.filter(|_| wants_subject).map(Expr::Field);
        let implied = self.named_keys(&labels, has_summary)?.into_iter().chain(subject);
        for expr in implied {
            if !labels.iter().any(|label| label.expr == expr) {
                labels.push(Mention { expr, how: Use::Plain });
            }
        }
        // Time runs along the bottom, unless the request puts something else there.
        labels.sort_by_key(|label| match label.how {
            Use::X => 0,
            Use::Color => 3,
            Use::Facet | Use::With => 4,
            _ => {
                2 - u8::from(
                    self.is_time(&label.expr) && label.how != Use::Plain
                        || self.is_time(&label.expr) && ask.is_over_time,
                )
            }
        });
        self.query.values = amounts.into_iter().map(|amount| amount.expr).collect();
        self.query.keys = labels;
        Ok(())
    }

    fn is_scatter(&self, labels: &[Mention], amounts: &[Mention]) -> bool {
        let (ask, view) = (&self.ask, self.view);
        let [first, second, ..] = amounts else {
            return ask.look.layout == Some(Layout::Scatter)
                && amounts.len() == 1
                && labels.iter().any(|label| self.is_time(&label.expr));
        };
        let is_plain = !first.expr.is_summary()
            && !second.expr.is_summary()
            && ask.aggregate.is_none()
            && amounts.len() == 2;
        let is_related = ask.is_relation
            || ask.change.is_some()
            || ask.is_comparison && first.how == Use::Plain && view.table.rows > LISTABLE
            || !groups(first.how) && first.how != Use::With && groups(second.how)
            || [first.how, second.how].contains(&Use::X);
        let is_few = view.table.rows <= LISTABLE
            && (ask.rows.is_some_and(groups) || view.subject.is_none() && !labels.is_empty())
            && first.expr.field().map(|at| &view.fields[at].column.ty)
                == second.expr.field().map(|at| &view.fields[at].column.ty);
        let is_cloud = labels.is_empty()
            && view.table.rows > LISTABLE
            && self.query.filter.is_empty()
            && !ask.is_altogether
            && !ask.is_how_much;
        let is_listed = ask.rank.is_some()
            || ask.sort.is_some()
            || self.names_subjects()
            || labels
                .iter()
                .any(|label| self.is_time(&label.expr) && !matches!(label.how, Use::Color | Use::Facet));
        ask.look.layout == Some(Layout::Scatter)
            || ask.look.layout.is_none() && is_plain && (is_related && !is_few || is_cloud) && !is_listed
    }

    /// The place of a number that each row has its own of, and that the others were measured at: the minutes of an experiment.
    fn axis(&mut self, amounts: &[Mention]) -> Resolved<Option<usize>> {
        let ask = &self.ask;
        let Ok(place) = amounts.iter().positions(|own| groups(own.how)).exactly_one() else {
            return Ok(None);
        };
        let is_free = ask.rank.is_none() && ask.sort.is_none() && ask.bins.is_none() && !ask.is_distribution;
        let is_series = match ask.look.layout {
            Some(Layout::Scatter | Layout::Histogram) => false,
            Some(_) => amounts.len() > 1,
            None => amounts.len() > 2 || amounts.iter().any(|own| matches!(own.expr, Expr::Aggregate(..))),
        };
        let is_axis =
            is_free && is_series && !self.view.has_names() && matches!(amounts[place].expr, Expr::Field(_));
        Ok((is_axis && !self.repeats(vec![amounts[place].expr.clone()])?).then_some(place))
    }

    pub(super) fn choose_form(&mut self) -> Resolved {
        let (view, mentions) = (self.view, self.mentions()?);
        let (mut amounts, mut labels): (Vec<_>, Vec<_>) =
            mentions.iter().cloned().partition(|mention| self.is_amount(&mention.expr));
        if labels.is_empty()
            && let Some(place) = self.axis(&amounts)?
        {
            self.query.has_axis = true;
            return self.group(vec![amounts.remove(place)], amounts);
        }
        for own in amounts.clone().iter().rev() {
            if self.is_key(
                own,
                &amounts.iter().filter(|other| *other != own).collect_vec(),
                !labels.is_empty(),
            ) {
                amounts.retain(|other| other != own);
                labels.push(own.clone());
            }
        }
        labels.sort_by_key(|label| mentions.iter().position(|mention| mention == label));
        if let Some(time) = view.time.filter(|_| {
            !labels.iter().any(|label| self.is_time(&label.expr)) && self.runs_in_time(&labels, &amounts)
        }) {
            labels.insert(0, Mention { expr: Expr::Field(time), how: Use::By });
        }
        // "Month on month", of nothing in particular, is each month's change.
        let is_whole = labels.is_empty() && self.ask.rank.is_none() && !self.view.has_names();
        let holds_several = |step: Step| {
            self.query.filter.iter().all(|test| match test {
                Test::Dated(_, Span::Among(whens)) => {
                    matches!(&whens[..], [only] if only.step().is_some_and(|own| own > step))
                }
                _ => !matches!(test, Test::Dated(_, Span::Range(..))),
            })
        };
        let step = self.ask.change.and_then(|change| change.on_previous);
        if let Some((step, time)) = step.filter(|step| is_whole && holds_several(*step)).zip(view.time) {
            // A level has no yearly total, so each month's is set against the same month's.
            let is_monthly = view.fields[time].column.ty.kind == Kind::Date(Grain::Month);
            let is_level = matches!(&amounts[..], [only] if self.is_level(&only.expr));
            let step = if step == Step::Year && is_monthly && is_level { Step::Month } else { step };
            labels.push(Mention { expr: self.stepped(step, time)?, how: Use::By });
        }
        let (ask, is_bare) = (
            &self.ask,
            matches!(amounts[..], [Mention { expr: Expr::Field(_), .. }]) && self.ask.aggregate.is_none(),
        );
        let is_spread = match ask.look.layout {
            Some(layout) => {
                layout == Layout::Histogram
                    || layout == Layout::Bars
                        && (ask.is_distribution || ask.bins.is_some())
                        && labels.is_empty()
            }
            None if ask.is_distribution || ask.bins.is_some() => {
                labels.is_empty()
                    || is_bare
                        && !self.adds_up(&amounts[0].expr)
                        && !labels.iter().any(|label| self.is_time(&label.expr))
            }
            None => {
                labels.is_empty()
                    && view.has_names()
                    && view.table.rows > 2 * LISTABLE
                    && self.query.filter.is_empty()
                    && ask.rank.is_none()
                    && ask.sort.is_none()
                    && !ask.is_how_much
                    && !ask.is_altogether
            }
        };
        let continuous = labels.iter().position(|label| {
            self.is_amount(&label.expr) && (!self.is_discrete(&label.expr) || ask.bins.is_some())
        });
        if let (Some(at), [Mention { expr: Expr::Count, .. }]) = (continuous, &amounts[..]) {
            amounts = vec![labels.remove(at)];
            self.query.form = Form::Bins;
        } else if is_bare && is_spread {
            self.query.form = Form::Bins;
        } else if self.is_scatter(&labels, &amounts) {
            self.query.form = Form::Points;
        } else if self.lists_rows(&labels, &amounts) {
            self.query.form = Form::Rows;
        } else if let Some((at, field)) = continuous.and_then(|at| Some((at, labels[at].expr.field()?))) {
            labels[at].expr = self.binned(field)?;
        }
        match (self.query.form, amounts.first().and_then(|first| first.expr.field())) {
            (Form::Bins, Some(at)) => {
                let is_given = self.ask.bins.is_some_and(|bins| bins != Bins::Any);
                let expr = if is_given { self.binned(at)? } else { Expr::Field(at) };
                self.query.keys = std::iter::once(Mention { expr, how: Use::X }).chain(labels).collect();
                self.query.values.extend(is_given.then_some(Expr::Count));
            }
            (Form::Points, _) => {
                // "A against B" has A up the side.
                let across = amounts
                    .iter()
                    .position(|amount| amount.how == Use::X)
                    .or(amounts.iter().position(|amount| amount.how == Use::Y).map(|y| usize::from(y == 0)));
                let across = across
                    .unwrap_or(usize::from(amounts.get(1).is_some_and(|second| groups(second.how))))
                    .min(amounts.len() - 1);
                amounts.swap(0, across);
                let name = view.subject.filter(|_| {
                    view.has_names()
                        && (view.table.rows <= LISTABLE || self.ask.look.names_marks)
                        && !amounts[0].expr.is_summary()
                });
                (self.query.keys, self.query.extras) = (labels, name.map(Expr::Field).into_iter().collect());
                self.query.values = amounts.into_iter().map(|amount| amount.expr).collect();
            }
            (Form::Rows, _) => {
                let name = view.subject.or(view.table.naming_column()).or(view.time).unwrap_or(0);
                let is_within = |label: &&Mention| {
                    self.ask.rank.is_some() && groups(label.how) && !self.is_amount(&label.expr)
                };
                self.query.within = labels.iter().filter(is_within).map(|label| label.expr.clone()).collect();
                let sections = labels.iter().filter(|label| label.how == Use::By && self.ask.lists_names);
                self.query.section = sections.map(|label| label.expr.clone()).exactly_one().ok();
                self.query.keys = vec![Mention { expr: Expr::Field(name), how: Use::Plain }];
                self.query.values = mentions
                    .into_iter()
                    .map(|mention| mention.expr)
                    .filter(|expr| !self.query.within.contains(expr) && *expr != Expr::Field(name))
                    .collect();
            }
            _ => self.group(labels, amounts)?,
        }
        Ok(())
    }

    /// Whether it asks for a table and names no column, or names nothing but a small table that has no amounts to compare.
    fn wants_whole_table(&self) -> bool {
        let (ask, view) = (&self.ask, self.view);
        let is_bare = ask.tests.is_empty()
            && ask.rank.is_none()
            && ask.sort.is_none()
            && !ask.is_list
            && !ask.is_comparison;
        let is_small = view.table.columns.len() <= PROFILE_FACTS && view.table.rows <= LISTABLE;
        ask.look.kind.is_none()
            && view.long.is_none()
            && view.table.form != veduta_table::Form::Pages
            && (ask.look.layout == Some(Layout::Table) || ask.look.layout.is_none() && is_bare && is_small)
    }

    fn show_whole_table(&mut self, mut facts: Vec<usize>) {
        let view = self.view;
        facts.retain(|at| {
            view.fields[*at].place == Place::Own && view.fields[*at].column.blanks < view.table.rows
        });
        // Its columns keep their order.
        facts.extend(self.query.keys[0].expr.field());
        facts.sort_unstable();
        let first = facts.iter().position(|at| view.fields[*at].column.blanks == 0).unwrap_or(0);
        self.query.keys[0].expr = Expr::Field(facts.remove(first));
        let left_out = facts.split_off(facts.len().min(PROFILE_FACTS));
        self.query.extras.extend(facts.into_iter().map(Expr::Field));
        self.query.is_whole_table = true;
        if !left_out.is_empty() {
            let names =
                left_out.iter().take(8).map(|at| format!("\"{}\"", view.fields[*at].name())).join(", ");
            let remark = self.language.pick(
                format!("A page has no room for every column, such as {names}. Name those that you want."),
                format!("一页放不下所有列，如{names}。请说明要哪些列。"),
            );
            self.query.gaps.push(Gap::choice(self.say("columns", "列"), remark, self.language));
        }
    }

    /// Gives a list that names no column something to show: what picked its rows, or else the main facts.
    pub(super) fn fill_in_facts(&mut self) -> Resolved {
        let view = self.view;
        if self.query.form != Form::Rows || self.ask.look.kind == Some(Layout::Map) {
            return Ok(());
        }
        let name = self.query.keys[0].expr.clone();
        let is_plot = self.ask.look.layout.is_some_and(Layout::is_plot) && !self.query.values.is_empty();
        let is_telling = |test: &&Test| {
            self.query.values.is_empty()
                || !matches!(test, Test::Has(at) if view.fields[*at].role == Role::Flag)
                    && !matches!(test, Test::Among { values, .. } if values.len() == 1 && values[0].cells.len() == 1)
        };
        let is_picked =
            self.query.limit.is_some() || self.query.order.is_some() && self.query.values.len() == 1;
        let tested = self
            .query
            .filter
            .iter()
            .flat_map(Test::leaves)
            .filter(is_telling)
            .filter(|test| !is_picked || matches!(test, Test::Compare(..)))
            .flat_map(Test::exprs);
        let is_shown = |expr: &Expr| {
            *expr != name
                && !expr.field().is_some_and(|at| {
                    self.ask.hidden.contains(&at) || view.fields[at].place == Place::Periods
                })
        };
        self.query.extras = std::mem::take(&mut self.query.extras)
            .into_iter()
            .chain(self.query.within.clone())
            .chain(tested)
            .filter(|_| !is_plot)
            .filter(is_shown)
            .collect();
        let named = self.named(name.field().unwrap_or_default()).len();
        let is_profile = self.ask.look.layout == Some(Layout::Profile) || named == 1;
        if !self.query.values.is_empty() && !self.ask.keeps_facts
            || !self.query.extras.is_empty() && !is_profile
        {
            return Ok(());
        }
        let is_fact = |at: &usize| {
            let field = &view.fields[*at];
            let is_short = field
                .column
                .values
                .iter()
                .take(10)
                .all(|value| value.chars().count() < 130 && !value.starts_with("http"));
            !matches!(field.place, Place::Periods | Place::Elsewhere)
                && !field.is_identifier()
                && is_short
                && is_shown(&Expr::Field(*at))
        };
        // Of many facts, those that have an everyday name come first.
        let is_everyday = |at: &usize| {
            veduta_core::lexicon::in_chinese(&view.fields[*at].name()).is_some()
                && !words::mentions("generic", &view.fields[*at].name())
        };
        let facts = (0..view.fields.len()).filter(is_fact).collect_vec();
        if self.wants_whole_table() && self.query.values.is_empty() {
            self.show_whole_table(facts);
            return Ok(());
        }
        let facts = facts
            .iter()
            .copied()
            .sorted_by_key(|at| facts.len() > 2 * PROFILE_FACTS && !is_everyday(at))
            .take(3 * PROFILE_FACTS)
            .map(|at| self.in_latest(at))
            .collect_vec();
        let filter = self
            .query
            .filter
            .iter()
            .filter(|test| !test.fields().iter().any(|at| view.fields[*at].place == Place::Periods))
            .cloned()
            .collect();
        let rows = if facts.is_empty() {
            Vec::new()
        } else {
            self.run(&Query {
                values: facts.clone(),
                filter,
                limit: Some(LISTABLE as u32),
                ..Query::default()
            })?
            .rows
        };
        let room = match rows.len() {
            1 => PROFILE_FACTS,
            2..=4 => 8,
            _ => 3,
        };
        let given = facts
            .into_iter()
            .enumerate()
            .filter(|(at, _)| rows.iter().all(|row| !row[*at].is_blank()))
            .map(|(_, fact)| fact);
        self.query
            .extras
            .extend(given.take(room.min(PROFILE_FACTS - self.query.extras.len().min(PROFILE_FACTS))));
        Ok(())
    }
}
