//! The names that stand with a figure.

use itertools::Itertools;
use veduta_lettering::Area;
use veduta_table::names;

use super::cells::Label;
use super::figures::Figure;
use crate::words::Survey;

/// The text around the figures.
pub struct Around<'a> {
    pub survey: &'a Survey,
    pub figures: &'a [Figure],
    pub labels: &'a [Label],
}

impl Around<'_> {
    /// The lines that are words, and not only a figure.
    fn worded(&self) -> impl Iterator<Item = (usize, Area)> {
        let is_worded = |at: usize| {
            let in_figures: usize = self
                .figures
                .iter()
                .filter(|own| own.at == at)
                .map(|own| own.text.chars().filter(|c| c.is_alphanumeric()).count())
                .sum();
            let text = &self.survey.texts[at];
            self.labels.iter().any(|label| label.at == at)
                || text.is_likely()
                    && text.words.chars().filter(|c| c.is_alphanumeric()).count() > in_figures + 1
        };
        self.survey
            .texts
            .iter()
            .enumerate()
            .filter(move |(at, _)| is_worded(*at))
            .map(|(at, text)| (at, text.line.bounds))
    }

    fn named(&self, at: usize) -> Vec<&Label> {
        self.labels.iter().filter(|label| label.at == at).collect()
    }

    /// In a sentence, those between it and the figure before, or else those up to the next.
    fn in_its_line(&self, figure: &Figure) -> Vec<&Label> {
        let (all, others) =
            (self.named(figure.at), self.figures.iter().filter(|other| other.at == figure.at).collect_vec());
        let from = others
            .iter()
            .map(|other| other.span.end)
            .filter(|end| *end <= figure.span.start)
            .max()
            .unwrap_or(0);
        let to = others
            .iter()
            .map(|other| other.span.start)
            .filter(|start| *start >= figure.span.end)
            .min()
            .unwrap_or(usize::MAX);
        let labels_lead = all.iter().any(|label| label.span.end <= others[0].span.start);
        let within = if others.len() == 1 {
            0..usize::MAX
        } else if labels_lead {
            from..figure.span.start
        } else {
            figure.span.end..to
        };
        all.into_iter().filter(|label| within.contains(&label.span.start)).collect()
    }

    /// The lines of words on its left, the nearest first.
    fn left_of(&self, figure: &Figure) -> Vec<usize> {
        let before = self.worded().filter(|(at, area)| {
            // Bars side by side can read as tall letters.
            *at != figure.at
                && area.shares_row(figure.area)
                && area.left < figure.area.left
                && area.height() < 4 * figure.area.height()
        });
        before.sorted_by_key(|(_, area)| -area.left).map(|(at, _)| at).collect()
    }

    /// The nearest line of words straight above or below it, with the gap.
    fn beyond(&self, figure: &Figure, is_above: bool) -> Option<(usize, i32)> {
        let own = self.survey.texts[figure.at].line.bounds;
        let is_there = |(at, area): &(usize, Area)| {
            *at != figure.at
                && !area.shares_row(own)
                && (area.top < own.top) == is_above
                && area.within(figure.area).width() > -own.height() / 2
        };
        self.worded()
            .filter(is_there)
            .map(|(at, area)| (at, -area.within(own).height()))
            .min_by_key(|(_, gap)| *gap)
    }
}

/// What stands with a figure.
pub struct Clues<'a> {
    pub labels: Vec<&'a Label>,
    /// It is in a table, under a heading that the data lack.
    pub has_other_heading: bool,
    /// The line that names its row, whether the data know it or not.
    pub row: Option<usize>,
    /// The line that heads its column in a table.
    pub heading: Option<usize>,
}

pub fn clues<'a>(around: &'a Around, figure: &Figure, is_row_name: &dyn Fn(&Label) -> bool) -> Clues<'a> {
    let mut labels = around.in_its_line(figure);
    let (left, above, below) =
        (around.left_of(figure), around.beyond(figure, true), around.beyond(figure, false));
    let has_own_words = around.worded().any(|(at, _)| at == figure.at);
    if !labels.is_empty() || has_own_words && figure.span.start > 0 {
        return Clues { labels, has_other_heading: false, row: Some(figure.at), heading: None };
    }
    // A large figure under small words is on a card, whatever stands on the next one.
    let is_caption = |(at, gap): &(usize, i32)| {
        *gap < figure.area.height()
            && around.survey.texts[*at].line.bounds.height() * 13 < figure.area.height() * 10
    };
    if let Some((at, _)) = above.filter(is_caption) {
        return Clues { labels: around.named(at), has_other_heading: false, row: Some(at), heading: None };
    }
    if let Some(&nearest) = left.first().filter(|at| around.figures.iter().all(|other| other.at != **at)) {
        // A table may have several columns of names, and a second table may stand beside it.
        let is_run = |at: &&usize| {
            !around.figures.iter().any(|other| {
                other.area.shares_row(figure.area)
                    && (around.survey.texts[**at].line.bounds.left
                        ..around.survey.texts[nearest].line.bounds.left)
                        .contains(&other.area.left)
            })
        };
        labels.extend(left.iter().take_while(is_run).flat_map(|at| around.named(*at)));
        // A table's heading has other headings beside it, and a chart's title has none.
        let is_heading = |at: usize| {
            let (own, names) =
                (around.survey.texts[at].line.bounds, around.survey.texts[nearest].line.bounds);
            let is_beside = |(other, area): (usize, Area)| {
                other != at && area.shares_row(own) && (area.height() - own.height()).abs() * 2 < own.height()
            };
            let is_another_card = around.figures.iter().any(|other| {
                other.area.within(own).width() > 0
                    && other.area.top > own.top
                    && other.area.bottom < figure.area.top
                    && other.area.height() * 2 > 3 * figure.area.height()
            });
            own.left > names.right && !is_another_card && around.worded().any(is_beside)
        };
        let heading = above.map(|(at, _)| at).filter(|at| is_heading(*at));
        let named = heading.map(|at| around.named(at));
        labels.extend(named.iter().flatten());
        let is_dated = |at: usize| {
            veduta_core::date::is_period(&around.survey.texts[at].words)
                || names::is_value(&around.survey.texts[at].words)
        };
        return Clues {
            labels,
            has_other_heading: named.is_some_and(|named| named.is_empty()) && !heading.is_some_and(is_dated),
            row: Some(nearest),
            heading,
        };
    }
    // A card has its name just over or under the figure. A column of a chart has it at the foot, however far.
    let near = 3 * figure.area.height();
    let is_foot = |(at, _): &(usize, i32)| around.named(*at).into_iter().any(is_row_name);
    let nearest = [above, below]
        .into_iter()
        .flatten()
        .filter(|(_, gap)| *gap < near)
        .min_by_key(|(at, gap)| (around.named(*at).is_empty(), *gap));
    let (named, foot) = (nearest.filter(|(at, _)| !around.named(*at).is_empty()), below.filter(is_foot));
    let row = match (named, foot) {
        // What stands over a column's figure is the chart's title.
        (Some(near), Some(foot)) if !is_foot(&near) => Some(foot),
        (None, Some(foot)) if nearest.is_none_or(|(_, gap)| gap > figure.area.height()) => Some(foot),
        _ => nearest,
    };
    let row = row.map(|(at, _)| at);
    Clues {
        labels: row.map(|at| around.named(at)).unwrap_or_default(),
        has_other_heading: false,
        row,
        heading: None,
    }
}
