//! The verdicts on a page that has been set, and its text.

use veduta_core::work::{Check, Checker};
use veduta_typeset::{FaultKind, Page};

pub const GLYPHS: &str = "Every character has a glyph";
pub const LEGIBLE: &str = "All text is large and clear enough to read";

/// The text layer, with runs that touch joined up.
pub fn text_of(page: &Page) -> String {
    let mut text = String::new();
    for (run, previous) in page.runs.iter().zip(std::iter::once(None).chain(page.runs.iter().map(Some))) {
        let gap = previous.map(|before| {
            let is_backward = before.bounds[0] > run.bounds[0]
                && [run, before].iter().any(|own| own.text.contains(veduta_core::bidi::is_right_to_left));
            (
                if is_backward { before.bounds[0] - run.bounds[2] } else { run.bounds[0] - before.bounds[2] },
                run.bounds[1] < before.bounds[3] && before.bounds[1] < run.bounds[3],
            )
        });
        text.push_str(match gap {
            Some((across, true)) if across.abs() < run.size * 0.2 => "",
            Some((across, true)) if across.abs() < run.size => " ",
            _ => "\n",
        });
        text.push_str(&run.text);
    }
    text
}

pub fn of(page: &Page, has_marks: bool) -> Vec<Check> {
    let promises = [
        (FaultKind::Overflow, "All text fits"),
        (FaultKind::Overlap, "No text overlaps"),
        (FaultKind::Illegible, LEGIBLE),
        (FaultKind::MissingGlyph, GLYPHS),
    ];
    let of_marks = [
        (FaultKind::Undrawn, "Every row is drawn once"),
        (FaultKind::OffScale, "Every mark is to scale"),
        (FaultKind::Mislabelled, "Every mark stands with its own label"),
    ];
    let check = |(kind, text): (FaultKind, &str)| {
        let remedy = if kind == FaultKind::MissingGlyph {
            ""
        } else {
            ". Fewer items, shorter text or a larger size makes room"
        };
        let details: Vec<&str> = page
            .faults
            .iter()
            .filter(|fault| fault.kind == kind)
            .map(|fault| fault.detail.as_str())
            .collect();
        Check::by(Checker::Code, text, (!details.is_empty()).then(|| details.join("; ") + remedy))
    };
    promises.into_iter().chain(of_marks.into_iter().filter(|_| has_marks)).map(check).collect()
}
