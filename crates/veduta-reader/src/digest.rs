//! A page of whatever a source has: "an infographic about Kenya", or "a one-page summary of this ledger".

use std::ops::RangeInclusive;

use itertools::Itertools;
use veduta_core::action::{Compose, Item, Layout, Variant};
use veduta_core::text::Language;
use veduta_table::Value;
use veduta_table::period::Grain;

use crate::ask::{Aggregate, Ask, Bins, Expr, Look, Mention, Noun, Rank, Step, Test, Use};
use crate::kinds::{self, holds_countries};
use crate::lexer::Columns;
use crate::resolve::{Form, Query, resolve};
use crate::sql::Writer;
use crate::view::{Place, Role, View};
use crate::wording::Wording;
use crate::{Part, Plan, Probe, words};

const FIGURES: usize = 3;
const SLICES: usize = 6;
const RANKED: u32 = 6;
/// All of so few are shown beside the subject.
const PEERS: usize = 10;
/// A page of records with no trend, and fewer charts than this, shows how its measures are spread.
const CHARTS: usize = 3;
/// So many rows have a spread, and can each be drawn.
const PLOTTED: RangeInclusive<usize> = 8..=5000;

pub struct Digest<'a, 'p> {
    pub view: &'a View<'a>,
    pub columns: &'a Columns,
    pub language: Language,
    pub probe: Probe<'p>,
    pub parts: Vec<Part>,
}

/// Whether a request leaves the blocks open: it asks for no grouping, and names at most one subject.
pub fn is_open(view: &View, ask: &Ask) -> bool {
    let named = view
        .subject
        .and_then(|at| ask.tests.iter().find_map(|test| test.values_of(at)))
        .map_or(0, <[_]>::len);
    let is_measure =
        |mention: &Mention| matches!(mention.expr, Expr::Field(at) if view.fields[at].role == Role::Amount);
    let is_asked = ask.look.is_digest || !view.has_names() && ask.mentions.is_empty() && named == 0;
    let is_narrow = ask.rank.is_some()
        || ask.sort.is_some()
        || ask.change.is_some()
        || ask.is_share
        || ask.is_comparison
        || ask.is_over_time;
    let is_loose = |mention: &Mention| mention.how == Use::Plain && matches!(mention.expr, Expr::Field(_));
    let may_name_measures = match view.has_names() {
        true => {
            ask.mentions.is_empty()
                || named == 0 && ask.mentions.len() == 1 && ask.mentions.iter().all(is_measure)
        }
        false => ask.mentions.iter().all(|mention| is_measure(mention) || is_loose(mention)),
    };
    let is_plain = ask.look.layout == Some(Layout::Profile)
        || ask.look.is_digest && ask.look.layout == Some(Layout::Table);
    is_asked && is_plain && named <= 1 && may_name_measures && !is_narrow
}

fn by(expr: Expr) -> Mention {
    Mention { expr, how: Use::By }
}

fn plain(expr: &Expr) -> Mention {
    Mention { expr: expr.clone(), how: Use::Plain }
}

impl Digest<'_, '_> {
    fn wording(&self) -> Wording<'_> {
        Wording { view: self.view, language: self.language }
    }

    /// Adds a block, and gives its heading to fill in. A query that cannot be written, or that leaves a doubt, adds none.
    fn add(&mut self, query: Query, layout: Layout, title: Option<String>) -> Option<&mut Compose> {
        let title =
            title.unwrap_or_else(|| self.wording().title(&Query { filter: Vec::new(), ..query.clone() }));
        let is_cut = query.limit.is_some();
        let look = Look { kind: Some(layout), pictures: Some(None), ..Look::default() };
        let mut plan = Plan::new(self.view, query, look, false, self.language)
            .ok()
            .filter(|plan| plan.gaps.is_empty())?;
        // A top six that is mostly a tie tells nothing, and may not fit.
        if is_cut && (self.probe)(&plan.sql).ok()?.rows.len() > 2 * RANKED as usize {
            return None;
        }
        plan.heading.title = title;
        self.parts.push(Part::Rows(Box::new(plan)));
        if let Some(Part::Rows(plan)) = self.parts.last_mut() { Some(&mut plan.heading) } else { None }
    }

    fn ask(&mut self, ask: Ask, layout: Layout, title: Option<String>) -> Option<&mut Compose> {
        let query = resolve(self.view, self.columns, ask, self.language, self.probe).ok()?;
        self.add(query, layout, title)
    }

    fn row(&mut self, query: &Query) -> Option<Vec<Value>> {
        (self.probe)(&Writer::new(self.view, query, self.language).statement().ok()?).ok()?.rows.pop()
    }

    fn own(&self, role: Role) -> impl Iterator<Item = usize> {
        let is_own = |at: &usize| {
            matches!(self.view.fields[*at].place, Place::Own | Place::Yearly(_))
                && !self.view.fields[*at].is_identifier()
        };
        self.view.with_role(role).filter(is_own)
    }

    /// A number that sorts undated records into a few groups, and is known as no measure.
    fn is_level(&self, at: usize) -> bool {
        let field = &self.view.fields[at];
        !self.view.has_names()
            && self.view.time.is_none()
            && field.is_discrete()
            && field.likely_convention().is_none()
    }

    /// Measures that say how large a thing is come first, and of those, money.
    fn measures(&self, asked: &Ask) -> Vec<Expr> {
        let weight = |at: &usize| {
            let (field, name) = (&self.view.fields[*at], self.view.fields[*at].name());
            let is_main = words::list("main-measures").position(|word| {
                name.eq_ignore_ascii_case(word) || name.to_lowercase().starts_with(&format!("{word} ("))
            });
            (
                is_main.unwrap_or(usize::MAX),
                field.likely_convention() != Some(Aggregate::Sum),
                !words::mentions("money", &name),
                field.column.blanks * 4 > self.view.table.rows,
            )
        };
        let plain = self
            .own(Role::Amount)
            .filter(|at| !self.view.fields[*at].column.ty.is_mixed && !self.view.fields[*at].is_place())
            .filter(|at| !self.view.fields[*at].is_numbering() && !self.is_level(*at));
        asked
            .mentions
            .iter()
            .map(|mention| mention.expr.clone())
            .filter(|expr| expr.field().is_none_or(|at| self.view.fields[at].role == Role::Amount))
            .chain(plain.sorted_by_cached_key(weight).take(12).map(Expr::Field))
            .unique()
            .collect_vec()
    }

    fn combined(&self, measure: &Expr) -> Expr {
        let convention = measure.field().and_then(|at| self.view.fields[at].likely_convention());
        measure.clone().aggregate(convention.unwrap_or(Aggregate::Mean))
    }

    /// Columns that sort the rows into groups.
    fn groups(&self, asked: &Ask) -> Vec<usize> {
        let is_free = |at: &usize| {
            self.view.fields[*at].column.blanks * 4 <= self.view.table.rows
                && !asked.tests.iter().any(|test| test.fields().contains(at))
        };
        let is_group = |at: &usize| {
            let column = self.view.fields[*at].column;
            let is_short = column.values.iter().take(20).all(|value| value.chars().count() <= 40);
            is_short
                && !words::mentions("contacts", &column.name)
                && column.values.len() > 1
                && !column.is_key
                && column.values.len() * 2 <= self.view.table.rows
        };
        let levels =
            self.own(Role::Amount).filter(|at| self.is_level(*at) && self.view.fields[*at].column.levels > 1);
        // Bare numbers, or yes and no, say less than names do, and leave room for a measure's spread.
        let most = if self.measures(asked).is_empty() { usize::MAX } else { CHARTS - 1 };
        let coded = levels.chain(self.own(Role::Flag)).filter(is_free).take(most);
        self.own(Role::Label).filter(is_group).filter(is_free).chain(coded).collect()
    }

    fn by_groups(&mut self, asked: &Ask, measure: &Expr, most: usize) {
        let is_additive = matches!(measure, Expr::Count | Expr::Aggregate(Aggregate::Sum, _));
        let (mut has_pie, mut has_map) = (false, false);
        let view = self.view;
        let name = |at: usize| &view.fields[at].column.name;
        let parts_whole = |at: usize| {
            view.table.lines.as_ref().is_some_and(|lines| {
                *name(at) == lines.key
                    || lines.own.contains(name(at))
                        && measure.field().is_some_and(|own| lines.once.contains(name(own)))
            })
        };
        let groups =
            self.groups(asked).into_iter().filter(|at| measure.field() != Some(*at) && !parts_whole(*at));
        for at in groups.take(most) {
            let count = self.view.fields[at].column.values.len();
            let mut ask = Ask {
                mentions: vec![plain(measure), by(Expr::Field(at))],
                tests: asked.tests.clone(),
                ..Ask::default()
            };
            if self.view.fields[at].role != Role::Label {
                self.ask(ask, Layout::Bars, None);
            } else if holds_countries(self.view, at)
                && count > SLICES
                && !std::mem::replace(&mut has_map, true)
            {
                self.ask(ask, Layout::Map, None);
            } else if is_additive && count <= SLICES && !std::mem::replace(&mut has_pie, true) {
                self.ask(ask, Layout::Pie, None)
                    .into_iter()
                    .for_each(|block| block.options.push(Variant::Doughnut));
            } else {
                ask.mentions[1].how = if count > RANKED as usize + 2 { Use::Plain } else { Use::By };
                ask.rank = (ask.mentions[1].how == Use::Plain).then(|| Rank {
                    by: Some(measure.clone()),
                    noun: Some(Noun::Label),
                    count: Some(RANKED),
                    ..Rank::default()
                });
                let (name, heading) = (self.view.fields[at].name(), self.wording().heading(measure));
                let title = self.language.pick(
                    format!("{heading} by {name}, top {RANKED}"),
                    format!("{heading}最高的{RANKED}个{name}"),
                );
                let title = ask.rank.as_ref().map(|_| title);
                self.ask(ask, Layout::Ranking, title);
            }
        }
    }

    /// How the first measure is spread, how the second goes with it, and how the others are spread, as far as `room` goes.
    fn spreads(&mut self, asked: &Ask, room: usize) {
        let (measures, rows) = (self.measures(asked), self.view.table.rows);
        let drawn = |layout: Layout, mentions: Vec<Mention>| {
            let look = Look { layout: Some(layout), ..Look::default() };
            let bins = (rows > *PLOTTED.end()).then_some(Bins::Count(12));
            (Ask { mentions, tests: asked.tests.clone(), look, bins, ..Ask::default() }, layout)
        };
        let varied = measures
            .iter()
            .filter(|measure| measure.field().is_some_and(|at| self.view.fields[at].column.levels != 1))
            .collect_vec();
        let mut asks =
            varied.iter().map(|measure| drawn(Layout::Histogram, vec![plain(measure)])).collect_vec();
        if let [first, second, ..] = varied[..]
            && PLOTTED.contains(&rows)
        {
            asks.insert(1, drawn(Layout::Scatter, vec![plain(first), plain(second)]));
        }
        for (ask, layout) in asks.into_iter().take(room).filter(|_| rows >= *PLOTTED.start()) {
            self.ask(ask, layout, None);
        }
    }

    /// Rows that are events: how much in all, how that has moved, and who or what has most of it.
    fn of_records(&mut self, asked: &Ask) {
        let measures = self.measures(asked).iter().map(|measure| self.combined(measure)).collect_vec();
        let main = measures.first().cloned().unwrap_or(Expr::Count);
        let on = |mentions: Vec<Mention>| Ask { mentions, tests: asked.tests.clone(), ..Ask::default() };
        let dates = kinds::dates(self.view, &asked.tests, self.probe);
        // A mean says nothing of how many rows there are.
        let count = matches!(main, Expr::Count | Expr::Aggregate(Aggregate::Mean, _)).then_some(Expr::Count);
        let mut totals =
            measures.iter().cloned().chain(count).take(FIGURES).map(|expr| plain(&expr)).collect_vec();
        self.ask(Ask { is_altogether: true, ..on(vec![totals.remove(0)]) }, Layout::Number, None);
        let mut lately = on(vec![plain(&main)]);
        let latest = dates.and_then(|dates| kinds::latest_whole(dates, true)).zip(self.view.time);
        if latest
            .and_then(|(latest, time)| kinds::with_forerunner(self.view, &mut lately, time, latest))
            .is_some()
        {
            self.ask(lately, Layout::Number, Some(self.wording().heading(&main)));
        }
        if !totals.is_empty() {
            self.ask(Ask { is_altogether: true, ..on(totals) }, Layout::Number, Some(String::new()));
        }
        let figures = self.parts.len();
        let has_trend = dates.zip(self.view.time).filter(|([first, last], _)| first != last).and_then(
            |([first, last], time)| {
                let days = last.start.duration_since(first.start).as_hours() / 24;
                let step = match (days, last.grain) {
                    (..=62, Grain::Day | Grain::Time) => Step::Day,
                    (..=1500, grain) if grain >= Grain::Month => Step::Month,
                    (..=3000, grain) if grain >= Grain::Quarter => Step::Quarter,
                    _ => Step::Year,
                };
                let layout = if matches!(main, Expr::Aggregate(Aggregate::Mean, _)) {
                    Layout::Chart
                } else {
                    Layout::Area
                };
                let mut trend = on(vec![by(Expr::Step(step, time)), plain(&main)]);
                trend.tests.extend(kinds::whole_months(time, [first, last]).filter(|_| step == Step::Month));
                self.ask(trend, layout, None).map(drop)
            },
        );
        self.by_groups(asked, &main, if has_trend.is_some() { 3 } else { 4 });
        if has_trend.is_none() {
            self.spreads(asked, CHARTS.saturating_sub(self.parts.len() - figures));
        }
    }

    fn ranked(measure: &Expr, tests: &[Test], count: u32) -> Ask {
        let rank =
            Rank { by: Some(measure.clone()), noun: Some(Noun::Rows), count: Some(count), ..Rank::default() };
        Ask {
            mentions: vec![by(measure.clone())],
            rows: Some(Use::Plain),
            tests: tests.to_vec(),
            rank: Some(rank),
            ..Ask::default()
        }
    }

    /// Rows that have names: how many there are, where they are, and which are largest.
    fn of_subjects(&mut self, asked: &Ask) {
        let measures = self.measures(asked);
        let count = Some(Expr::Count).filter(|_| self.view.table.rows > PEERS || measures.is_empty());
        let room = FIGURES - usize::from(count.is_some());
        let totals =
            count.into_iter().chain(measures.iter().take(room).map(|measure| self.combined(measure)));
        let ask = Ask {
            mentions: totals.map(|expr| plain(&expr)).collect(),
            tests: asked.tests.clone(),
            is_altogether: true,
            ..Ask::default()
        };
        self.ask(ask, Layout::Number, Some(String::new()));
        if let Some(main) =
            measures.first().filter(|_| self.view.subject.is_some_and(|at| holds_countries(self.view, at)))
        {
            let ask = Ask {
                mentions: vec![plain(main)],
                rows: Some(Use::Plain),
                tests: asked.tests.clone(),
                ..Ask::default()
            };
            let look = Look { layout: Some(Layout::Bars), ..Look::default() };
            self.ask(Ask { look, ..ask }, Layout::Map, Some(self.wording().heading(main)));
        }
        for measure in measures.iter().take(2) {
            let count = Some(RANKED).filter(|_| self.view.table.rows > PEERS);
            let title = (self.view.table.rows <= PEERS).then(|| self.wording().heading(measure));
            let ask = Self::ranked(measure, &asked.tests, RANKED);
            let query = resolve(self.view, self.columns, ask, self.language, self.probe);
            query.ok().and_then(|query| self.add(Query { limit: count, ..query }, Layout::Ranking, title));
        }
        self.by_groups(asked, &Expr::Count, if measures.is_empty() { CHARTS } else { 1 });
    }

    /// The subject among those that rank nearest to it.
    fn among_peers(&mut self, name: &str, measure: &Expr) -> Option<()> {
        let all = resolve(
            self.view,
            self.columns,
            Self::ranked(measure, &[], self.view.table.rows as u32),
            self.language,
            self.probe,
        )
        .ok()?;
        let rows = (self.probe)(&Writer::new(self.view, &all, self.language).statement().ok()?).ok()?.rows;
        let place = rows
            .iter()
            .position(|row| row[0].text() == Some(name) && !row[1].is_blank())
            .filter(|_| rows.len() > 2)?;
        let count = if rows.len() <= PEERS { rows.len() } else { 5 };
        let (skipped, heading) =
            (place.saturating_sub(count / 2).min(rows.len() - count), self.wording().heading(measure));
        let near =
            self.language.pick(format!("{heading}: nearest in rank"), format!("{heading}：排名相近者"));
        let query = Query {
            limit: Some(count as u32).filter(|_| count < rows.len()),
            skipped: skipped as u32,
            ..all
        };
        self.add(query, Layout::Ranking, Some(if count == rows.len() { heading } else { near }))?
            .highlight
            .push(name.to_owned());
        Some(())
    }

    /// One subject: its main figures, its picture and place, its words, and how it ranks.
    fn of_subject(&mut self, asked: &Ask, profile: &Query, subject: usize, name: &str) {
        let (view, only) =
            (self.view, |values: Vec<Expr>| Query { values, extras: Vec::new(), ..profile.clone() });
        let given =
            |measure: &Expr| profile.extras.iter().find(|extra| extra.field() == measure.field()).cloned();
        let figures = self
            .measures(asked)
            .iter()
            .filter_map(given)
            .take(FIGURES + usize::from(!holds_countries(view, subject)))
            .collect_vec();
        if !figures.is_empty() {
            self.add(only(figures.clone()), Layout::Number, Some(String::new()));
        }
        if holds_countries(view, subject) {
            self.add(only(Vec::new()), Layout::Map, Some(String::new()));
        }
        let item = Item { subject: name.to_owned(), ..Item::default() };
        self.parts.push(Part::Given(Box::new(Compose {
            layout: Some(Layout::Picture),
            items: vec![item],
            ..Compose::default()
        })));
        let labels = self
            .own(Role::Label)
            .chain(self.own(Role::Time))
            .filter(|at| *at != subject)
            .take(400)
            .map(Expr::Field)
            .collect_vec();
        let cells =
            if labels.is_empty() { None } else { self.row(&only(labels.clone())) }.unwrap_or_default();
        let said = labels
            .into_iter()
            .zip(cells.iter().skip(1))
            .filter(|(_, cell)| !cell.is_blank())
            .map(|(label, cell)| (label, cell.to_string()))
            .collect_vec();
        let is_of = |list: &str, label: &Expr| {
            label.field().is_some_and(|at| {
                words::list(list).any(|word| view.fields[at].name().eq_ignore_ascii_case(word))
            })
        };
        let about = said
            .iter()
            .find(|(label, text)| is_of("descriptions", label) && (40..400).contains(&text.chars().count()));
        let short = said
            .iter()
            .filter(|(_, text)| text.chars().count() <= 60 && !text.ends_with(['-', ':']))
            .map(|(label, _)| label);
        let is_steady = |measure: &Expr| {
            measure.field().is_some_and(|at| !matches!(view.fields[at].place, Place::Yearly(_)))
        };
        let lesser =
            self.measures(asked).iter().filter_map(given).skip(figures.len()).filter(is_steady).collect_vec();
        let facts = short
            .filter(|label| said.len() <= 12 || is_of("main-facts", label))
            .cloned()
            .chain(lesser.into_iter().filter(|_| said.len() <= 12))
            .take(5)
            .collect_vec();
        if let Some((label, _)) = about {
            self.add(only(vec![label.clone()]), Layout::Text, Some(self.wording().heading(label)));
        }
        if !facts.is_empty() {
            self.add(only(facts), Layout::Profile, Some(name.to_owned()));
        }
        let yearly = self.measures(asked).into_iter().find(|measure| {
            measure.field().is_some_and(|at| matches!(view.fields[at].place, Place::Yearly(_)))
        });
        let trend = yearly.and_then(|measure| {
            let ask = Ask {
                mentions: vec![plain(&measure)],
                tests: asked.tests.clone(),
                is_over_time: true,
                ..Ask::default()
            };
            let query = resolve(view, self.columns, ask, self.language, self.probe).ok()?;
            let rows = (self.probe)(&Writer::new(view, &query, self.language).statement().ok()?).ok()?.rows;
            let known = rows.iter().filter(|row| row.last().is_some_and(|value| !value.is_blank())).count();
            let title = Some(self.wording().heading(&measure));
            (known > 2)
                .then(|| {
                    self.add(query, if known > 6 { Layout::Chart } else { Layout::Bars }, title).map(drop)
                })
                .flatten()
        });
        let ranked = figures.iter().filter_map(|figure| figure.field().map(Expr::Field));
        for measure in ranked.take(if trend.is_some() || about.is_some() { 1 } else { 2 }) {
            self.among_peers(name, &measure);
        }
    }

    pub fn plan(mut self, asked: &Ask) -> Result<Plan, String> {
        let view = self.view;
        let named = view
            .subject
            .filter(|_| view.has_names())
            .and_then(|at| Some((at, &asked.tests.iter().find_map(|test| test.values_of(at))?[0].cells[0])));
        let profile = named
            .map(|_| resolve(view, self.columns, asked.clone(), self.language, self.probe))
            .transpose()?;
        match named.zip(profile.as_ref().filter(|query| query.form == Form::Rows)) {
            Some(((subject, name), profile)) => self.of_subject(asked, profile, subject, name),
            None if view.has_names() => self.of_subjects(asked),
            None => self.of_records(asked),
        }
        let first = self
            .parts
            .iter()
            .find_map(|part| if let Part::Rows(plan) = part { Some((**plan).clone()) } else { None });
        let whole = profile
            .map(|query| Plan::new(view, query, Look::default(), false, self.language))
            .transpose()?
            .or(first);
        let whole = whole.ok_or_else(|| {
            self.language.pick("The table has nothing to sum up.", "这张表没有可以汇总的内容。")
        })?;
        let title = named.map_or_else(
            || self.wording().scoped(view.table.title_alone(), &asked.tests),
            |(_, name)| name.clone(),
        );
        let mut plan =
            whole.with_parts(Compose { title, ..Compose::default() }, self.parts, Vec::new(), true);
        plan.is_open = true;
        Ok(plan)
    }
}
