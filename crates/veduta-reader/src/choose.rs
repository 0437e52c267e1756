//! Choosing among the tables and the ways to read a request, and saying what was not understood.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veduta_core::text::{Kind, Language, capitalised, fold, has_han, search_terms, tokens};
use veduta_table::query::quoted;
use veduta_table::{Column, Form, Table};

use crate::ask::{Ask, Expr, Test, Use};
use crate::demands::Demands;
use crate::digest::{self, Digest};
use crate::grammar::{Grammar, Parse};
use crate::lexer::{Columns, Lattice, Lexeme, Text, UNKNOWN, unlisted_candidates};
use crate::resolve::{Form as Shape, Query, resolve};
use crate::standing;
use crate::term::Term;
use crate::view::{self, Place, Role, View};
use crate::wording::Wording;
use crate::words::{self, Word};
use crate::{Gap, Library, Mentions, Plan, Probe, Unknown, Unread, follow_up, kinds};

/// A longer request is prose.
const MAX_TOKENS: usize = 160;
const MAX_TABLES: usize = 12;
/// How much dearer than the cheapest a reading may be, and still stand in when that has no answer.
const FALLBACK: u32 = 9;
const MAX_TITLE_CHARS: usize = 80;

/// One way to read a request against one view.
struct Candidate {
    view: usize,
    cost: u32,
    lexemes: Vec<Lexeme>,
    parse: Parse,
}

struct Reader<'a> {
    views: Vec<(View<'a>, Columns, u32)>,
    language: Language,
    today: jiff::civil::Date,
    names_marks: bool,
    /// What a page of several blocks says of them all.
    scope: &'a str,
}

/// The tables that share most words with the requests, where there are too many to try each.
fn likely_tables<'a>(library: Library<'a>, words: &str) -> Vec<&'a Table> {
    let tables = library
        .tables
        .iter()
        .map(|table| &**table)
        .filter(|table| !view::is_long(table, library.tables) && !view::is_links(table));
    let (terms, folded): (FxHashSet<String>, _) = (search_terms(words).into_iter().collect(), fold(words));
    let shared = |table: &&Table| {
        let names = table
            .columns
            .iter()
            .take(300)
            .map(|column| &column.name)
            .chain([&table.name])
            .flat_map(|name| search_terms(&veduta_table::names::in_words(name)));
        let values = table
            .columns
            .iter()
            .take(4)
            .flat_map(|column| column.values.iter().take(300))
            .filter(|value| value.len() > 2 && folded.contains(&fold(value)));
        std::cmp::Reverse((
            names.filter(|term| terms.contains(term)).unique().count() + values.count().min(3),
            table.form == Form::Stacked,
        ))
    };
    if tables.clone().count() <= MAX_TABLES {
        tables.collect()
    } else {
        tables.sorted_by_cached_key(shared).take(MAX_TABLES).collect()
    }
}

/// Values that the request names in columns with too many to list.
fn unlisted(view: &View, text: &Text, probe: Probe) -> Vec<(usize, String)> {
    let phrases = unlisted_candidates(text).iter().map(|phrase| quoted(phrase, '\'')).join(", ");
    let long = view
        .with_role(Role::Label)
        .filter(|at| view.fields[*at].column.values.len() >= Column::MAX_LISTED)
        .take(4);
    let found = |at: usize| {
        let [column, table] =
            [&view.fields[at].column.name, &view.fields[at].table.name].map(|name| quoted(name, '"'));
        let answer =
            probe(&format!("SELECT DISTINCT {column} FROM {table} WHERE lower({column}) IN ({phrases})"));
        answer
            .into_iter()
            .flat_map(|answer| answer.rows)
            .filter_map(move |row| Some((at, row[0].text()?.to_owned())))
    };
    long.flat_map(found).collect()
}

/// What it costs that a reading is mainly about a table which this one only leads to.
fn detour(view: &View, lexemes: &[Lexeme], ask: &Ask) -> u32 {
    let by = ask.rank.as_ref().and_then(|rank| rank.by.as_ref());
    let is_of_other =
        |at: usize| matches!(view.fields[at].place, Place::Joined(_)) && view.fields[at].role == Role::Amount;
    let measures_other =
        ask.mentions.iter().map(|mention| &mention.expr).chain(by).flat_map(Expr::fields).any(is_of_other);
    // Where moons have a column for their planet, "planets" are still the rows of the planets' own table.
    let first = lexemes.iter().find(|lexeme| {
        !matches!(lexeme.term, Term::Word(_) | Term::Figure(_) | Term::Place(_) | Term::Value(_))
    });
    let is_plain = |at: usize| {
        ask.mentions.iter().any(|mention| mention.expr == Expr::Field(at) && mention.how == Use::Plain)
    };
    let is_summed = ask.aggregate.is_some()
        || by == Some(&Expr::Count)
        || ask.mentions.iter().any(|mention| mention.expr.is_summary());
    let opens_with_other = first.is_some_and(|first| {
        view.joins
            .iter()
            .any(|join| matches!(first.term, Term::Field(at, _) if at == join.from && is_plain(at)))
    });
    // "The gravity of Phobos" is not that of the planet which lists it.
    let is_listed = |test: &Test| matches!(test, Test::Among { values, .. } if values[0].is_member);
    let lists_other = ask.rows.is_none()
        && ask.tests.iter().any(is_listed)
        && view.fields.iter().any(|field| field.place == Place::Elsewhere);
    8 * u32::from(lists_other)
        + u32::from(measures_other) * if view.has_names() { 7 } else { 2 }
        + 6 * u32::from(opens_with_other && !is_summed && view.has_names())
}

impl<'a> Reader<'a> {
    fn new(library: Library<'a>, requests: &[&str]) -> Self {
        let mut tables = likely_tables(library, &requests.join("\n"));
        // A sheet for each year is only ever read with its year.
        let by_period = library
            .tables
            .iter()
            .filter(|stack| stack.form == Form::Stacked && stack.columns[0].ty.kind.is_date())
            .collect_vec();
        tables.retain(|table| {
            table.form != Form::AsWritten
                || !by_period
                    .iter()
                    .any(|stack| stack.parts.iter().any(|part| part.stored == table.parts[0].stored))
        });
        let is_stacked = |table: &Table| {
            table.form == Form::AsWritten
                && tables.iter().any(|stack| {
                    stack.form == Form::Stacked
                        && stack.parts.iter().any(|part| part.stored == table.parts[0].stored)
                })
        };
        let view = |table: &&'a Table| {
            let others = tables
                .iter()
                .copied()
                .filter(|other| !std::ptr::eq(*other, *table) && !is_stacked(other))
                .collect_vec();
            let view = View::new(table, library.tables, &others, library.names);
            let columns = Columns::new(&view);
            // One sheet of several stands for them all only where the request names it.
            (view, columns, 3 * u32::from(is_stacked(table)))
        };
        Self {
            views: tables.iter().map(view).collect(),
            language: Language::of(requests[0]),
            today: library.today,
            scope: "",
            names_marks: false,
        }
    }

    fn candidates_in(&self, at: usize, text: &Text, found: &[(usize, String)]) -> Vec<Candidate> {
        let (view, columns, own_cost) = &self.views[at];
        let (mut candidates, mut cheapest) = (Vec::<Candidate>::new(), u32::MAX);
        for (cost, lexemes) in Lattice::new(text, view, columns, found, self.today).readings() {
            if cost > cheapest.saturating_add(FALLBACK) {
                break;
            }
            let parse = Grammar::parse(view, columns, Language::of(text.request), &lexemes);
            let unknown = lexemes.iter().filter(|lexeme| lexeme.term == Term::Unknown).count();
            let cost = cost
                + parse.strain
                + detour(view, &lexemes, &parse.ask)
                + UNKNOWN * (parse.leftover.len() - unknown) as u32;
            cheapest = cheapest.min(cost);
            candidates.push(Candidate { view: at, cost: cost + own_cost, lexemes, parse });
        }
        candidates
    }

    /// The readings of a request against some views, cheapest first.
    fn candidates(&self, views: Range<usize>, text: &Text, probe: Probe) -> Vec<Candidate> {
        let mut all = views
            .flat_map(|at| self.candidates_in(at, text, &[]))
            .sorted_by_key(|candidate| candidate.cost)
            .collect_vec();
        if let Some(at) = all.first().filter(|best| !best.parse.leftover.is_empty()).map(|best| best.view) {
            let found = unlisted(&self.views[at].0, text, probe);
            if !found.is_empty() {
                all.extend(self.candidates_in(at, text, &found));
                all.sort_by_key(|candidate| candidate.cost);
            }
        }
        let bound = all.first().map_or(0, |best| best.cost + FALLBACK);
        all.retain(|candidate| candidate.cost <= bound);
        all
    }

    fn likeliest(&self, request: &str) -> Option<Candidate> {
        let text = Text::new(request, &Demands::of(request).taken);
        let views = 0..if text.tokens.len() <= MAX_TOKENS { self.views.len() } else { 0 };
        self.candidates(views, &text, &mut |_| Err(String::new())).into_iter().next()
    }

    /// Whether some words name a column, and nothing else.
    fn is_column(&self, words: &str) -> bool {
        let text = Text::new(words, &[]);
        let is_it = |own: &Candidate| {
            own.parse.leftover.is_empty()
                && own.parse.ask.tests.is_empty()
                && own.parse.ask.rank.is_none()
                && !own.parse.ask.mentions.is_empty()
        };
        (0..self.views.len())
            .flat_map(|at| self.candidates_in(at, &text, &[]))
            .min_by_key(|own| own.cost)
            .is_some_and(|own| is_it(&own))
    }

    fn wording(&self, at: usize) -> Wording<'_> {
        Wording { view: &self.views[at].0, language: self.language }
    }

    fn unknown(&self, request: &str, candidate: &Candidate) -> Vec<Unknown> {
        // One Chinese character between two that are unknown is likelier part of the same word.
        let is_between = |gap: &str| gap.trim().is_empty() || gap.chars().count() == 1 && has_han(gap);
        let joined = candidate.parse.leftover.iter().cloned().coalesce(|a, b| {
            if b.start <= a.end || is_between(&request[a.end..b.start]) {
                Ok(a.start..b.end.max(a.end))
            } else {
                Err((a, b))
            }
        });
        let unknown = |words: &str| Unknown {
            words: words.to_owned(),
            meanings: self.wording(candidate.view).nearest(words),
        };
        joined.map(|span| &request[span]).unique().map(unknown).collect()
    }

    /// "Closed deals by quarter" names no date, and may not mean the first.
    fn rival_date(&self, candidate: &Candidate, query: &Query) -> Option<Gap> {
        let view = &self.views[candidate.view].0;
        let is_date =
            |lexeme: &Lexeme| matches!(lexeme.term, Term::Field(at, _) if view.fields[at].role == Role::Time);
        let is_used = |time: &usize| query.exprs().iter().flat_map(Expr::fields).contains(time);
        let main = view.time.filter(is_used).filter(|_| !candidate.lexemes.iter().any(is_date))?;
        let cells = candidate.lexemes.iter().filter_map(|lexeme| {
            if let Term::Value(named) = &lexeme.term { named.cells.first() } else { None }
        });
        let said = cells.flat_map(|cell| search_terms(cell)).collect_vec();
        let is_hinted =
            |at: &usize| search_terms(&view.fields[*at].name()).iter().any(|word| said.contains(word));
        let rival = view.with_role(Role::Time).find(is_hinted).filter(|rival| *rival != main)?;
        let [main, rival] = [main, rival].map(|at| view.fields[at].name());
        let remark = self.language.pick(
            format!("The dates are those of \"{main}\". If \"{rival}\" is meant, name it."),
            format!("图中按“{main}”计时。如指“{rival}”，请说明。"),
        );
        Some(Gap::choice(format!("{main} / {rival}"), remark, self.language))
    }

    /// What to say of the words that a reading leaves over.
    fn gaps(&self, request: &str, candidate: &Candidate) -> Vec<Gap> {
        let language = self.language;
        let unknown = self.unknown(request, candidate).into_iter().map(|Unknown { words, meanings }| {
            let nearest =
                meanings.iter().map(|name| format!("\"{}\"", veduta_core::text::clip(name, 80))).join(", ");
            let remark = language.pick(
                format!("\"{words}\" was not understood; the nearest columns or values are {nearest}."),
                format!("未能理解“{words}”，最接近的列或值是{nearest}。"),
            );
            Gap::meaning(&words, remark, language)
        });
        unknown
            .chain(
                candidate.parse.undrawable.iter().map(|span| Gap::layout(&request[span.clone()], language)),
            )
            .collect()
    }

    fn examples(&self, at: usize) -> Option<String> {
        let examples = self
            .wording(at)
            .examples()
            .iter()
            .map(|example| self.language.pick(format!("\"{example}\""), format!("“{example}”")))
            .join(self.language.pick(", ", "、"));
        (!examples.is_empty()).then(|| {
            self.language
                .pick(format!("Requests that would work: {examples}."), format!("可以这样问：{examples}。"))
        })
    }

    /// The request's own words as a title, if they read as one.
    fn topic(request: &str, candidate: &Candidate) -> Option<String> {
        let is_of_data = |lexeme: &&Lexeme| !matches!(lexeme.term, Term::Word(word) if !word.is_of_data());
        let lexemes = &candidate.lexemes;
        let span = lexemes.iter().find(is_of_data)?.span.start..lexemes.iter().rfind(is_of_data)?.span.end;
        let is_asked = request.trim_end().ends_with(['?', '？'])
            || words::member_at("questions", &tokens(request)).is_some();
        let is_question = is_asked
            && request.chars().count() <= MAX_TITLE_CHARS
            && request.matches(['?', '？', '.', '。']).count() <= 1
            && Demands::of(request).taken.is_empty();
        let span = if is_question { 0..request.len() } else { span };
        let inside = lexemes.iter().filter(|lexeme| span.contains(&lexeme.span.start)).collect_vec();
        let is_of_page = |lexeme: &&Lexeme| {
            let is_named = matches!(
                lexeme.term,
                Term::Word(
                    Word::Bars
                        | Word::Line
                        | Word::Scatter
                        | Word::Histogram
                        | Word::Table
                        | Word::Stacked
                        | Word::Undrawable
                        | Word::Pie
                        | Word::Doughnut
                        | Word::Area
                        | Word::Heatmap
                        | Word::Map
                        | Word::Headline
                        | Word::Steps
                        | Word::Flow
                        | Word::Digest
                        | Word::Color
                        | Word::ColorAfter
                        | Word::Facet
                        | Word::X
                        | Word::Y
                        | Word::XAfter
                        | Word::YAfter
                        | Word::Picture
                        | Word::Flag
                        | Word::Logo
                        | Word::Sort
                        | Word::Rank
                        | Word::Compare
                        | Word::Bins
                        | Word::BinWidth
                )
            );
            lexeme.is_loose && !matches!(lexeme.term, Term::Word(Word::Filler))
                || is_named && !is_question
                || lexeme.term == Term::Word(Word::Stop) && lexeme.span.end < span.end
        };
        let text = request[span.clone()].trim();
        let is_whole = inside
            .iter()
            .map(|lexeme| request[lexeme.span.clone()].split_whitespace().count())
            .sum::<usize>()
            >= text.split_whitespace().count();
        let is_plain = !inside.iter().any(is_of_page)
            && !text.contains(['\n', '(', '（', '"'])
            && text.chars().count() <= MAX_TITLE_CHARS
            && is_whole;
        (is_plain && candidate.parse.leftover.is_empty() && inside.len() > 1).then(|| capitalised(text))
    }

    /// Whether a reading names anything of the table at all.
    fn is_about_it(&self, Candidate { view, parse: Parse { ask, .. }, .. }: &Candidate) -> bool {
        !ask.mentions.is_empty()
            || ask.look.is_menu && !kinds::prices(&self.views[*view].0).is_empty()
            || !ask.tests.is_empty()
            || ask.rows.is_some()
            || ask.look.is_digest
            || ask.rank.as_ref().is_some_and(|rank| rank.by.is_some())
    }

    /// The first reading with its follow-ups applied, and what those leave over.
    fn amended(&self, first: &Candidate, follow_ups: &[(&str, Demands)], probe: Probe) -> (Ask, Vec<Gap>) {
        let (mut ask, mut gaps) = (first.parse.ask.clone(), Vec::new());
        let scope = Text::new(self.scope, &[]);
        if let Some(said) = (!scope.tokens.is_empty() && scope.tokens.len() <= MAX_TOKENS)
            .then(|| self.candidates(first.view..first.view + 1, &scope, probe))
            .into_iter()
            .flatten()
            .next()
        {
            gaps.extend(self.gaps(self.scope, &said));
            // A block's own conditions come first.
            let own = ask.tests.iter().flat_map(Test::fields).collect_vec();
            ask.tests.extend(
                said.parse
                    .ask
                    .tests
                    .into_iter()
                    .filter(|test| test.fields().iter().all(|at| !own.contains(at))),
            );
        }
        for (request, demands) in follow_ups {
            let text = Text::new(request, &demands.taken);
            let candidates = if text.tokens.len() > MAX_TOKENS {
                Vec::new()
            } else {
                self.candidates(first.view..first.view + 1, &text, probe)
            };
            // Of equal readings, the one that keeps to the columns already in use.
            let used = ask
                .mentions
                .iter()
                .flat_map(|mention| mention.expr.fields())
                .chain(ask.tests.iter().flat_map(Test::fields))
                .collect_vec();
            let strays = |own: &Ask| {
                own.mentions
                    .iter()
                    .flat_map(|mention| mention.expr.fields())
                    .chain(own.tests.iter().flat_map(Test::fields))
                    .filter(|at| !used.contains(at))
                    .count()
            };
            if let Some(change) =
                candidates.into_iter().min_by_key(|candidate| (candidate.cost, strays(&candidate.parse.ask)))
            {
                gaps.extend(self.gaps(request, &change));
                follow_up::amend(&self.views[first.view].0, &mut ask, change.parse.ask);
            }
        }
        (ask, gaps)
    }

    fn planned(
        &self,
        candidate: &Candidate,
        follow_ups: &[(&str, Demands)],
        probe: Probe,
    ) -> Result<(Plan, Query, bool), String> {
        let (view, columns, _) = &self.views[candidate.view];
        let (mut ask, gaps) = self.amended(candidate, follow_ups, probe);
        if digest::is_open(view, &ask) {
            let mut plan =
                Digest { view, columns, language: self.language, probe, parts: Vec::new() }.plan(&ask)?;
            plan.gaps = gaps;
            return Ok((plan, Query::default(), false));
        }
        let is_trend = ask.is_over_time || ask.change.is_some() || ask.is_running;
        let (look, is_comparison) = (ask.look.clone(), ask.is_comparison);
        let is_as_first = Ask {
            look: candidate.parse.ask.look.clone(),
            sort: candidate.parse.ask.sort.clone(),
            ..ask.clone()
        } == candidate.parse.ask;
        ask.look.names_marks = self.names_marks;
        // "% spent" names a column of percentages, which have no shares.
        let mut amounts = ask
            .mentions
            .iter()
            .filter_map(|own| own.expr.field())
            .map(|at| &view.fields[at])
            .filter(|own| own.role == Role::Amount)
            .peekable();
        ask.is_share &= amounts.peek().is_none() || amounts.any(|own| own.column.ty.unit != "%");
        let remark = kinds::fill_in(view, &mut ask, self.language, probe);
        let look = if ask.look.is_menu { ask.look.clone() } else { look };
        let mut query = resolve(view, columns, ask, self.language, probe)?;
        query.gaps.extend(gaps);
        let mut plan = Plan::new(view, query.clone(), look, is_trend, self.language)?;
        plan.heading.subtitle = remark.or(plan.heading.subtitle);
        // Where round things are compared by nothing but their width, that is best seen.
        let is_width = |value: &Expr| matches!(value, Expr::Field(at) if words::mentions("widths", &view.fields[*at].name()));
        plan.suits_discs = is_comparison
            && query.form == Shape::Rows
            && matches!(&query.values[..], [only] if is_width(only));
        Ok((plan, query, is_as_first))
    }

    /// Says what an equally likely reading is, if it gives other rows.
    fn rival(
        &self,
        plan: &Plan,
        rivals: &[Candidate],
        follow_ups: &[(&str, Demands)],
        probe: Probe,
    ) -> Option<Gap> {
        let others = rivals
            .iter()
            .take(6)
            .filter_map(|rival| Some((rival.view, self.planned(rival, follow_ups, probe).ok()?.0.sql)))
            .filter(|(_, sql)| *sql != plan.sql)
            .collect_vec();
        let own = others.first().and_then(|_| probe(&plan.sql).ok())?;
        let (at, other) = others
            .iter()
            .filter_map(|(at, sql)| Some((*at, probe(sql).ok()?)))
            .find(|(_, other)| other.rows != own.rows && !other.rows.is_empty())?;
        let (reading, table) = (other.reading, &self.views[at].0.table.name);
        let remark = self.language.pick(format!("The request can also be read, in {table}, as: {reading}. Use the columns' whole names, or the table's, to choose."), format!("这个请求在{table}中也可以理解为：{reading}。请用完整的列名或表名加以区分。"));
        Some(Gap::choice(self.language.pick("two readings", "两种理解").into(), remark, self.language))
    }
}

/// Words that one reading takes for a measure, and another for nothing, as it may "cost".
fn passed_over(by_one: &Candidate, by_other: &Candidate) -> Option<Range<usize>> {
    let measures = || by_one.lexemes.iter().filter(|lexeme| matches!(lexeme.term, Term::Amount(_)));
    let idle =
        by_other.lexemes.iter().filter(|own| matches!(own.term, Term::Word(Word::Verb | Word::Filler)));
    idle.map(|own| own.span.clone()).find(|span| measures().any(|measure| measure.span.contains(&span.start)))
}

/// The plan for a request and its follow-ups, oldest first.
pub fn read(requests: &[&str], scope: &str, library: Library, probe: Probe) -> Result<Plan, Unread> {
    let requests = standing(requests);
    let mut demands = requests.iter().map(|request| (*request, Demands::of(request))).collect_vec();
    let names_marks = demands.iter().any(|(_, own)| own.has_emphasis());
    let (request, reader) = (requests[0], Reader { scope, names_marks, ..Reader::new(library, &requests) });
    demands.iter_mut().for_each(|(_, demands)| demands.release(|name| reader.is_column(name)));
    let text = Text::new(request, &demands[0].1.taken);
    if text.tokens.iter().all(|token| token.kind == Kind::Mark) || text.tokens.len() > MAX_TOKENS {
        return Err(Unread::default());
    }
    let candidates = reader.candidates(0..reader.views.len(), &text, probe);
    let cheapest = candidates.first().ok_or_else(Unread::default)?;
    let unread = |why: Option<String>, is_sure: bool| {
        let remarks = reader.gaps(request, cheapest).into_iter().take(4).map(|gap| gap.remark);
        Unread {
            why: remarks
                .chain(why)
                .chain(reader.examples(cheapest.view).filter(|_| !is_sure))
                .join(reader.language.pick(" ", "")),
            is_sure,
            names_data: reader.is_about_it(cheapest),
        }
    };
    let (mut refusal, mut tried) = (None, Vec::new());
    for (at, candidate) in
        candidates.iter().enumerate().filter(|(_, candidate)| reader.is_about_it(candidate))
    {
        if tried.contains(&(candidate.view, &candidate.parse.ask)) || tried.len() > 8 {
            continue;
        }
        tried.push((candidate.view, &candidate.parse.ask));
        let (mut plan, query, is_as_first) = match reader.planned(candidate, &demands[1..], probe) {
            Ok(planned) => planned,
            Err(why) => {
                refusal.get_or_insert(why);
                continue;
            }
        };
        let ties = candidates[at + 1..].iter().take_while(|other| other.cost == candidate.cost).count();
        let rival = reader.rival(&plan, &candidates[at + 1..at + 1 + ties], &demands[1..], probe);
        let date = reader.rival_date(candidate, &query);
        plan.gaps.splice(0..0, reader.gaps(request, candidate).into_iter().chain(rival).chain(date));
        let mut elsewhere =
            candidates.iter().filter(|other| other.view != candidate.view && other.parse.leftover.is_empty());
        if let Some((words, view)) =
            elsewhere.find_map(|other| Some((&request[passed_over(other, candidate)?], other.view)))
        {
            let table = &reader.views[view].0.table.name;
            let remark = reader.language.pick(
                format!(
                    "\"{words}\" may be a measure of {table}, and is not in the picture. Ask for it apart."
                ),
                format!("“{words}”可能是{table}中的数值，图中没有用到。请单独提问。"),
            );
            plan.gaps.push(Gap::meaning(words, remark, reader.language));
        }
        let has_unknown = !candidate.parse.leftover.is_empty();
        plan.remarks.extend(reader.examples(candidate.view).filter(|_| has_unknown));
        let understood = candidate
            .lexemes
            .iter()
            .filter(|lexeme| !matches!(lexeme.term, Term::Unknown | Term::Word(_)))
            .count();
        let names_measure = candidate.parse.ask.mentions.iter().any(|mention| {
            mention.expr.is_summary()
                || mention
                    .expr
                    .field()
                    .is_some_and(|at| reader.views[candidate.view].0.fields[at].role == Role::Amount)
        });
        let unknown = reader.gaps(request, candidate).len();
        plan.is_sure =
            candidate.parse.leftover.is_empty() || understood > unknown + usize::from(!names_measure);
        // An average that nobody asked for is named in the title.
        let is_averaged = query.assumes_aggregate
            && query.values.iter().any(|value| {
                value.any(&|part| matches!(part, Expr::Aggregate(crate::ask::Aggregate::Mean, _)))
            });
        let mut topic = Reader::topic(request, candidate).filter(|_| is_as_first && !is_averaged);
        if let Some(title) =
            topic.as_mut().filter(|_| plan.layout == Some(veduta_core::action::Layout::Number))
        {
            // "With its change" is an instruction.
            title.truncate(
                [", with ", " with its "].iter().find_map(|lead| title.find(lead)).unwrap_or(title.len()),
            );
        }
        if plan.parts.is_empty() {
            let is_bare = query.filter.is_empty()
                && (query.is_whole_table || candidate.parse.ask.look.is_menu && query.form == Shape::Rows);
            let own = is_bare.then(|| reader.views[candidate.view].0.table.title_alone());
            plan.heading.title =
                own.or(topic).unwrap_or_else(|| reader.wording(candidate.view).title(&query));
        }
        for (nth, (_, own)) in demands.iter().enumerate() {
            match own.apply(&mut plan.heading) {
                Err(why) if nth + 1 == demands.len() => {
                    return Err(Unread { why, is_sure: true, names_data: true });
                }
                // The title that it reworded has since been written anew, so the user's words take its place.
                Err(_) => own.rewording.iter().for_each(|(_, new)| plan.heading.title.clone_from(new)),
                Ok(()) => {}
            }
        }
        return Ok(plan);
    }
    let is_sure = refusal.is_some() && cheapest.parse.leftover.is_empty();
    Err(unread(refusal, is_sure))
}

/// The words of a request that its likeliest reading leaves over.
pub fn unknown_words(request: &str, library: Library) -> Vec<Unknown> {
    let reader = Reader::new(library, &[request]);
    reader.likeliest(request).map(|own| reader.unknown(request, &own)).unwrap_or_default()
}

pub fn mentions(request: &str, library: Library) -> Mentions {
    let reader = Reader::new(library, &[request]);
    reader.likeliest(request).map_or_else(
        || Mentions::without_table(request),
        |own| Mentions::of(request, &reader.views[own.view].0, &own.lexemes, &own.parse.ask),
    )
}

/// Requests that a library's tables would answer, each understood in full.
pub fn suggestions(library: Library, language: Language, probe: Probe) -> Vec<String> {
    let reader = Reader { language, ..Reader::new(library, &[""]) };
    let each =
        (0..reader.views.len()).flat_map(|at| reader.wording(at).suggestions().into_iter().enumerate());
    let is_read =
        |request: &String| crate::read(&[request], library, probe).is_ok_and(|plan| plan.gaps.is_empty());
    each.sorted_by_key(|(rank, _)| *rank)
        .map(|(_, request)| capitalised(&request))
        .unique()
        .take(12)
        .filter(is_read)
        .take(6)
        .collect()
}
