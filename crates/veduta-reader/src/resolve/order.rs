//! Which rows a ranking keeps, and the order that rows are shown in.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_table::{Kind, Value};

use super::{Form, Query, Resolved, Resolver};
use crate::Gap;
use crate::ask::{Aggregate, Expr, Named, Rank, Sort, Step, Test, Use};
use crate::view::Role;
use crate::words;

/// "The longest rivers", of more than a page of them, are this many.
const SOME: u32 = 10;
const PAGE: usize = 20;

impl Resolver<'_, '_> {
    /// The value that a word for a measure stands for, now that rows are combined.
    fn as_shown(&self, by: Option<&Expr>) -> Option<Expr> {
        let first = self.query.values.iter().find(|value| self.is_amount(value));
        let Some(by) = by else { return first.cloned() };
        let shown =
            self.query.outputs().into_iter().find_or_first(|shown| shown == by).filter(|shown| shown == by);
        let like = || {
            self.query.outputs().into_iter().find(|shown| {
                shown.bare() == by.bare()
                    || shown.field() == by.field()
                        && matches!(by.bare(), Expr::Field(_) | Expr::Count | Expr::Step(..))
            })
        };
        shown
            .or_else(like)
            .or_else(|| Some(if self.query.is_grouped { self.summarised(by) } else { by.bare() }))
    }

    fn count(&mut self) -> Resolved<usize> {
        let counted = match self.query.keys.first().and_then(|key| key.expr.field()) {
            Some(key) if self.query.form == Form::Groups => Expr::Different(key),
            _ => Expr::Count,
        };
        Ok(self.summary(vec![counted])?.first().and_then(Value::number).unwrap_or_default() as usize)
    }

    fn rank(&mut self, rank: &Rank) -> Resolved {
        let by = self.as_shown(rank.by.as_ref()).ok_or_else(|| self.lacks_measure())?;
        if self.query.keys.is_empty() && self.query.form == Form::Groups {
            return Err(self.say("Say what is to be ranked, by naming its column.", "请说明要给哪一列排名。"));
        }
        let is_timed = by.field().is_some_and(|at| self.view.fields[at].column.ty.kind == Kind::Duration);
        if is_timed && rank.quality.is_none_or(words::Quality::is_praise) {
            let remark = self.say(
                "The top time may be the shortest or the longest, and the longest is shown. Say which.",
                "时间的“前几名”可以是最短或最长，图中是最长。请说明是哪一种。",
            );
            self.query.gaps.push(Gap::choice(
                self.say("shortest or longest", "最短或最长"),
                remark,
                self.language,
            ));
        }
        let keys = &self.query.keys;
        if self.query.form == Form::Groups && keys.len() > 1 {
            let outer = keys
                .iter()
                .filter(|key| matches!(key.how, Use::Each | Use::By | Use::Facet))
                .map(|key| key.expr.clone())
                .collect_vec();
            self.query.within = if outer.len() < keys.len() { outer } else { outer[1..].to_vec() };
        }
        let count = match (rank.count, rank.share) {
            (Some(count), _) => Some(count),
            (None, Some(share)) => Some((self.count()? as f64 * share / 100.0).ceil() as u32),
            _ if !rank.is_plural || !self.query.within.is_empty() => Some(1),
            _ => (self.count()? > PAGE).then_some(SOME),
        };
        (self.query.limit, self.query.skipped) =
            if rank.is_inverted { (None, count.unwrap_or(1)) } else { (count, rank.skipped) };
        let is_descending = rank.is_low == self.is_negative(&by)?;
        (self.query.order, self.query.is_ordered) = (Some((by, is_descending)), self.query.within.is_empty());
        Ok(())
    }

    /// Where discounts are written as negative amounts, the biggest is the lowest.
    fn is_negative(&mut self, by: &Expr) -> Resolved<bool> {
        let Expr::Field(at) = by.bare() else { return Ok(false) };
        if self.is_yearly(by)
            || !self.is_amount(&by.bare())
            || !words::mentions("deductions", &self.view.fields[at].name())
        {
            return Ok(false);
        }
        let ends = self
            .summary([Aggregate::Minimum, Aggregate::Maximum].map(|end| by.bare().aggregate(end)).to_vec())?;
        Ok(matches!(ends[..], [Value::Number(least), Value::Number(most)] if least < 0.0 && most <= 0.0))
    }

    fn sort_key(&self, sort: &Sort) -> Option<Expr> {
        let view = self.view;
        let dated = || {
            self.query.outputs().into_iter().find(|shown| self.is_time(shown)).or(view.time.map(Expr::Field))
        };
        let natural = || {
            words::list("orders")
                .find_map(|word| self.columns.field_for(view, word, Role::Amount))
                .map(Expr::Field)
        };
        match sort {
            Sort { by: Some(by), .. } => self.as_shown(Some(by)),
            Sort { is_alphabetical: true, .. } => self.query.keys.first().map(|key| key.expr.clone()),
            Sort { is_chronological: true, .. } => dated(),
            Sort { is_natural: true, is_ascending: None, .. } if self.query.form == Form::Rows => natural(),
            _ => self
                .as_shown(None)
                .or_else(|| {
                    self.default_measure().filter(|_| !self.query.is_grouped && self.query.values.is_empty())
                })
                .or_else(dated),
        }
    }

    fn sort(&mut self, sort: &Sort) -> Resolved {
        let Some(by) = self.sort_key(sort) else {
            return if sort.is_natural { Ok(()) } else { Err(self.lacks_measure()) };
        };
        let is_place = by.field().is_some_and(|at| self.view.fields[at].is_place());
        let is_kept =
            self.query.order.as_ref().filter(|(own, _)| *own == by).map(|(_, is_descending)| !is_descending);
        let is_ascending =
            sort.is_ascending.or(is_kept).unwrap_or(!self.is_amount(&by) || is_place || sort.is_natural);
        if sort.is_natural
            && sort.by.is_none()
            && sort.is_ascending.is_none()
            && let Some(at) = by.field().filter(|_| self.query.form == Form::Rows)
        {
            let name = self.view.fields[at].name();
            self.query.remarks.push(
                self.language.pick(format!("They are in order of \"{name}\"."), format!("按“{name}”排列。")),
            );
        } else if !self.query.outputs().contains(&by) && self.query.form == Form::Rows {
            self.query.extras.push(by.clone());
        }
        let order = Some((by, is_ascending == sort.is_reversed));
        self.query.is_ordered = true;
        if self.query.limit.is_none() && self.query.skipped == 0 {
            self.query.order = order;
        } else if order != self.query.order {
            self.query.shown_order = order;
        }
        Ok(())
    }

    pub(super) fn order(&mut self) -> Resolved {
        if let Some(rank) = self.ask.rank.clone() {
            self.rank(&rank)?;
        }
        let is_timeline = self.ask.look.layout == Some(Layout::Timeline);
        let by_date = is_timeline.then(|| Sort { is_chronological: true, ..Sort::default() });
        if let Some(sort) =
            self.ask.sort.clone().or(by_date).filter(|_| {
                !self.query.keys.is_empty() && matches!(self.query.form, Form::Rows | Form::Groups)
            })
        {
            self.sort(&sort)?;
        }
        let (query, view) = (&self.query, self.view);
        let is_named = query
            .keys
            .first()
            .and_then(|key| key.expr.field())
            .is_some_and(|at| query.form == Form::Rows && query.listed(at).is_some());
        if let ([key], [value], None, false) = (&query.keys[..], &query.values[..], &query.order, is_named)
            && self.is_amount(value)
            && !self.ask.look.is_menu
            && matches!(key.expr, Expr::Field(at) if view.fields[at].column.ty.kind == Kind::Text)
            && !value.field().is_some_and(|at| view.fields[at].column.ty.is_mixed)
        {
            self.query.order =
                Some((value.clone(), !value.field().is_some_and(|at| view.fields[at].is_place())));
        }
        if let Some(days) =
            self.query.keys.first().filter(|key| matches!(key.expr, Expr::Step(Step::Weekday, _)))
        {
            self.query.order.get_or_insert((days.expr.clone(), false));
        }
        if let Some(expected) = self.ask.expected {
            let count = self.count()?;
            if count != expected as usize {
                let remark = self.language.pick(format!("There are {count}, and not {expected}. To pick some, say which: \"top {expected} by …\"."), format!("共有{count}个，而不是{expected}个。如要挑选，请说“……最高的{expected}个”。"));
                self.query.gaps.push(Gap::choice(expected.to_string(), remark, self.language));
            }
        }
        Ok(())
    }

    /// Adds to the rows that a ranking or a condition picked, and takes from them, without picking anew.
    pub(super) fn amend_picks(&mut self) -> Resolved {
        let Some(field) = self.ask.also.iter().chain(&self.ask.less).map(|named| named.field).next() else {
            return Ok(());
        };
        let rows = self.run(&self.query.clone())?.rows;
        let place = self.query.outputs().iter().position(|shown| *shown == Expr::Field(field));
        let picked = rows.iter().filter_map(|row| row[place?].text()).map(|name| Named::whole(field, name));
        let mut values =
            picked.chain(self.ask.also.clone()).unique_by(|named| named.cells.clone()).collect_vec();
        values.retain(|named| !self.ask.less.iter().any(|less| less.cells == named.cells));
        if values.is_empty() {
            return Err(self.say("That would leave no row.", "那样就没有任何一行了。"));
        }
        // In a list, the tests were only a way to its rows. Of groups, they also pick what goes into each.
        let is_list = self.query.form == Form::Rows;
        let kept = self.query.filter.iter().filter(|test| if is_list { matches!(test, Test::Dated(at, _) if self.view.fields[*at].place == crate::view::Place::Periods) } else { !test.fields().contains(&field) });
        let filter = kept.cloned().chain([Test::Among { values, is_either: true }]).collect();
        let order = self.query.shown_order.clone().or(self.query.order.clone());
        self.query = Query {
            filter,
            order,
            having: Vec::new(),
            limit: None,
            skipped: 0,
            within: Vec::new(),
            shown_order: None,
            ..self.query.clone()
        };
        Ok(())
    }
}
