//! What kinds of task a suite has, and in what balance.

use crate::task::Split;

pub const MAX_HOPS: usize = 6;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suite {
    /// Every kind and depth, a fifth of them held out.
    #[default]
    Mixed,
    /// One picture, one or two hops, in English: for tiny policies.
    Easy,
    /// One chart of a table's rows, in English where the table is.
    Charts,
    /// Families of three that differ only in having one, two or three pictures.
    Nested,
    /// Held out. Half edits, half Chinese, 94% of five hops or more, 69% of edits with several inputs.
    Webench,
    /// Held out. A third each of single pictures, sets and edits.
    Vcr,
}

/// What kind of task is wanted.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub hops: usize,
    pub count: usize,
    /// More than none makes it an edit.
    pub inputs: usize,
    pub chinese: bool,
    pub domain: usize,
    pub split: Split,
    /// It is worked out over a table's rows, and not looked up.
    pub is_chart: bool,
}

impl Shape {
    /// The nearest that a poorer source may have. A small one has no long chains, or no pictures to edit.
    pub fn simpler(self) -> Self {
        match self {
            Self { hops: 2.., is_chart: false, .. } => Self { hops: self.hops - 1, ..self },
            Self { inputs: 2.., .. } => Self { inputs: 1, ..self },
            Self { count: 3.., .. } => Self { count: 2, ..self },
            Self { inputs: 1, .. } | Self { count: 2, .. } => Self { inputs: 0, count: 1, ..self },
            Self { is_chart, chinese, .. } => {
                Self { is_chart: !is_chart, chinese: chinese != is_chart, ..self }
            }
        }
    }
}

impl Suite {
    /// The papers' agents search and read. They have no `query`, and so no charts.
    pub fn is_of_a_paper(self) -> bool {
        matches!(self, Self::Webench | Self::Vcr)
    }

    pub fn family(self, index: usize) -> Option<usize> {
        (self == Self::Nested).then_some(index / 3)
    }

    pub fn shape(self, index: usize) -> Shape {
        // Spreads a share evenly over the positions.
        let in_share = |at: usize, percent: usize| (at + 1) * percent / 100 > at * percent / 100;
        let split_at = |at: usize| if at % 5 == 4 { Split::HeldOut } else { Split::Train };
        let split = split_at(index);
        let plain =
            Shape { hops: 1, count: 1, inputs: 0, chinese: false, domain: index / 2, split, is_chart: false };
        let by_kind = |hops, split| Shape {
            hops,
            count: if index % 3 == 1 { 2 + index / 36 % 3 } else { 1 },
            inputs: if index % 3 == 2 { 1 + index / 36 % 3 } else { 0 },
            chinese: index / 3 % 2 == 1,
            domain: index / 3 + index / 24,
            split,
            is_chart: false,
        };
        match self {
            Self::Mixed => {
                Shape { is_chart: in_share(index + 1, 29), ..by_kind(1 + index / 6 % MAX_HOPS, split) }
            }
            Self::Easy => Shape { hops: 1 + index % 2, ..plain },
            Self::Charts => Shape { is_chart: true, ..plain },
            Self::Nested => {
                Shape { count: 1 + index % 3, domain: index / 3, split: split_at(index / 3), ..plain }
            }
            Self::Vcr => by_kind(1 + index / 6 % 2, Split::HeldOut),
            Self::Webench => Shape {
                hops: if in_share(index, 6) { 4 } else { 5 + index / 32 % 2 },
                inputs: if index.is_multiple_of(2) {
                    0
                } else if in_share(index / 2, 69) {
                    2 + index / 4 % 2
                } else {
                    1
                },
                chinese: index / 2 % 2 == 1,
                domain: index / 4 + index % 4 * 2,
                split: Split::HeldOut,
                ..plain
            },
        }
    }
}
