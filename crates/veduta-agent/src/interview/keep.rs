//! Which rows are kept, and in what order.

use itertools::Itertools;
use veduta_core::action::Order;
use veduta_reader::Mentions;

const MAX_KEPT: f64 = 50.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Keep {
    pub order: Option<Order>,
    pub limit: Option<u32>,
}

/// Only a number that the request has can be a limit.
pub fn choices(mentions: &Mentions) -> Vec<(String, Keep)> {
    let counts = mentions.numbers.iter().filter(|own| own.fract() == 0.0 && (1.0..=MAX_KEPT).contains(own));
    let counts = counts.map(|own| *own as u32).chain(mentions.picks_rank.then_some(1));
    let keep = |order, limit| Keep { order: Some(order), limit };
    let cuts = counts.flat_map(|count| {
        [("top", Order::Descending), ("bottom", Order::Ascending)]
            .map(|(end, order)| (format!("{end} {count}"), keep(order, Some(count))))
    });
    let whole = [
        ("all".to_owned(), Keep::default()),
        ("all, largest first".to_owned(), keep(Order::Descending, None)),
        ("all, smallest first".to_owned(), keep(Order::Ascending, None)),
    ];
    whole.into_iter().chain(cuts).unique().collect_vec()
}

/// The choice that an answer names.
pub fn chosen<'a, T>(choices: &'a [(String, T)], answer: &str) -> Option<&'a T> {
    choices.iter().find(|(name, _)| name == answer).map(|(_, choice)| choice)
}
