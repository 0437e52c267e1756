//! Text read off a picture, and how it is compared with what should be there.

use itertools::Itertools;
use veduta_core::text::is_han;
use veduta_core::work::{Carrier, Check, Checker};

pub const REDRAWN: [&str; 4] = [
    "Every word and value of the carrier is there, as often as on the carrier",
    "The subjects keep their order",
    "Each value stands with its own subject",
    "There is no text beyond the carrier's",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    pub text: String,
    /// Left, top, right, bottom.
    pub bounds: [f64; 4],
    pub sure: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Transcription {
    pub by: Checker,
    /// Each is one attempt at the whole picture, in reading order.
    pub passes: Vec<Vec<Word>>,
}

/// Letters and digits, with the marks that change a number. Painters may set a word in capitals.
fn essence(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let digit = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(char::is_ascii_digit);
    let kept = chars.iter().enumerate().filter_map(|(at, &c)| match c {
        '.' | ',' => (digit(at.checked_sub(1)) && digit(Some(at + 1))).then_some(c),
        '-' | '−' | '–' => digit(Some(at + 1)).then_some('-'),
        _ => (c.is_alphanumeric() || "%$€£¥".contains(c)).then_some(c),
    });
    kept.flat_map(char::to_lowercase).collect()
}

/// The box of each place where `wanted` stands as whole words.
fn places(words: &[Word], wanted: &str) -> Vec<[f64; 4]> {
    let wanted = essence(wanted);
    let words: Vec<(String, [f64; 4])> = words
        .iter()
        .map(|word| (essence(&word.text), word.bounds))
        .filter(|(text, _)| !text.is_empty())
        .collect();
    let joined: String = words.iter().map(|(text, _)| text.as_str()).collect();
    let starts: Vec<usize> =
        words.iter().scan(0, |at, (text, _)| Some(std::mem::replace(at, *at + text.len()))).collect();
    let is_edge = |at: usize| {
        at == joined.len()
            || starts.contains(&at)
            || joined[at..].starts_with(is_han)
            || joined[..at].ends_with(is_han)
    };
    let whole = joined
        .match_indices(&wanted)
        .filter(|(at, _)| !wanted.is_empty() && is_edge(*at) && is_edge(at + wanted.len()));
    let bounds = |(at, _): (usize, &str)| {
        let inside = words
            .iter()
            .zip(&starts)
            .filter(|((text, _), start)| **start < at + wanted.len() && at < **start + text.len());
        inside
            .map(|((_, bounds), _)| *bounds)
            .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
    };
    whole.filter_map(bounds).collect()
}

fn same_line(a: &[f64; 4], b: &[f64; 4]) -> bool {
    a[1].max(b[1]) < a[3].min(b[3])
}

impl Transcription {
    /// A model's transcript has lines and no positions, so each character counts as one unit.
    pub fn of_transcript(text: &str) -> Self {
        let lines = text.lines().filter(|line| line.trim() != "NONE").zip((0..).map(f64::from));
        let words = lines.flat_map(|(line, row)| {
            line.split_whitespace().zip((0..).map(f64::from)).map(move |(word, column)| Word {
                text: word.to_owned(),
                bounds: [column, row, column + 0.9, row + 0.9],
                sure: true,
            })
        });
        Self { by: Checker::Vision, passes: vec![words.collect()] }
    }

    /// The places of `wanted` in the first pass that found it.
    fn find(&self, wanted: &str) -> Vec<[f64; 4]> {
        self.passes
            .iter()
            .map(|words| places(words, wanted))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    /// What is wrong, if `wanted` is not there letter for letter.
    pub fn lacks(&self, wanted: &str) -> Option<String> {
        if !self.find(wanted).is_empty() || essence(wanted).is_empty() {
            return None;
        }
        let length = wanted.split_whitespace().count().max(1);
        let stretches = self
            .passes
            .iter()
            .flat_map(|words| words.windows(length))
            .map(|words| words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "));
        let likeness = |read: &String| strsim::normalized_levenshtein(&essence(read), &essence(wanted));
        Some(
            match stretches
                .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
                .filter(|read| likeness(read) > 0.5)
            {
                Some(read) => format!("\"{wanted}\" reads \"{read}\""),
                None => format!("\"{wanted}\" was not found"),
            },
        )
    }

    /// Words that were read with confidence and are not in `allowed`.
    pub fn strays(&self, allowed: &str) -> Option<String> {
        let allowed = essence(allowed);
        let stray = |word: &&Word| {
            word.sure && essence(&word.text).chars().count() >= 4 && !allowed.contains(&essence(&word.text))
        };
        let strays = self
            .passes
            .iter()
            .flatten()
            .filter(stray)
            .map(|word| format!("\"{}\"", word.text))
            .take(5)
            .unique()
            .collect_vec();
        (!strays.is_empty()).then(|| format!("it has {}", strays.join(", ")))
    }

    /// Tesseract gives Chinese a character or two at a time, and doubts one here and there even in clean print.
    pub fn in_phrases(self) -> Self {
        let is_han = |word: &Word| word.text.chars().all(is_han);
        let adjoins = |a: &Word, b: &Word| is_han(a) && is_han(b) && same_line(&a.bounds, &b.bounds);
        let joined = |words: &[Word]| Word {
            text: words.iter().map(|word| word.text.as_str()).collect(),
            sure: is_han(&words[0]) && words.iter().filter(|word| word.sure).count() * 4 >= words.len() * 3,
            bounds: words[0].bounds,
        };
        let passes = self.passes.iter().map(|words| words.chunk_by(adjoins).map(joined).collect());
        Self { passes: passes.collect(), ..self }
    }

    /// The verdicts of [`REDRAWN`] on a painter's copy of a carrier.
    pub fn against(&self, carrier: &Carrier, request: &str) -> Vec<Check> {
        let name = |subject: &str| {
            carrier
                .page
                .items()
                .find(|item| item.subject == subject)
                .and_then(|item| item.display.clone())
                .unwrap_or_else(|| subject.to_owned())
        };
        let items = carrier.sheet["items"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|_| carrier.sheet["layout"] != "panels");
        let subjects: Vec<&str> =
            items.filter_map(|item| item["subject"].as_str()).filter(|subject| !subject.is_empty()).collect();
        let wording = carrier
            .page
            .wording()
            .into_iter()
            .chain(carrier.facts.iter().map(|fact| fact.shown()))
            .unique()
            .collect_vec();
        let original = Self::of_transcript(&carrier.text);
        let repeated = |wanted: &&str| {
            (self.find(wanted).len() > original.find(wanted).len().max(1))
                .then(|| format!("\"{wanted}\" is repeated"))
        };
        let absent: Vec<String> = wording
            .iter()
            .filter_map(|wanted| self.lacks(wanted).or_else(|| repeated(wanted)))
            .take(4)
            .collect();

        // A subject's name may also stand in the title or the foot, so any of its places may be the one.
        let follows = |later: &[f64; 4], earlier: &[f64; 4]| {
            if same_line(later, earlier) { later[0] > earlier[0] } else { later[1] > earlier[1] }
        };
        let outside = |subject: &str| -> Vec<[f64; 4]> {
            let around = self.find(&carrier.page.title);
            self.find(subject)
                .into_iter()
                .filter(|place| {
                    !around.iter().any(|title| {
                        same_line(title, place) && essence(&carrier.page.title) != essence(subject)
                    })
                })
                .collect()
        };
        let placed: Vec<(&str, [f64; 4])> =
            subjects.iter().filter_map(|subject| Some((*subject, *outside(subject).first()?))).collect();
        let disorder = placed
            .windows(2)
            .find(|pair| !follows(&pair[1].1, &pair[0].1))
            .map(|pair| format!("{} comes before {}", pair[1].0, pair[0].0));

        // A value belongs to the subject on its left in the same line, or else to the nearest above it.
        let owner = |value: &[f64; 4]| {
            let left = placed
                .iter()
                .filter(|(_, at)| same_line(at, value) && at[0] < value[0])
                .max_by(|a, b| a.1[0].total_cmp(&b.1[0]));
            let above = placed.iter().filter(|(_, at)| at[1] <= value[1] && at[0] <= value[2]);
            left.or_else(|| above.max_by(|a, b| (a.1[0] + a.1[1]).total_cmp(&(b.1[0] + b.1[1]))))
                .map(|(subject, _)| *subject)
        };
        let misplaced = carrier.facts.iter().filter(|_| placed.len() > 1).find_map(|fact| {
            let owners: Vec<&str> = self.find(fact.shown()).iter().filter_map(owner).collect();
            let wrong = owners.first().filter(|_| !owners.contains(&name(&fact.subject).as_str()))?;
            Some(format!("{} stands with {wrong}, not {}", fact.shown(), fact.subject))
        });
        let faults = [
            (!absent.is_empty()).then(|| absent.join("; ")),
            disorder,
            misplaced,
            self.strays(&format!("{} {request}", carrier.text)),
        ];
        REDRAWN.into_iter().zip(faults).map(|(text, fault)| Check::by(self.by, text, fault)).collect()
    }
}
