//! The fact gate: a value is typeset only if the evidence that it cites gives it for that subject.
//!
//! It proves that a source says so, not that the source is right.

mod display;
mod formula;
mod label;
mod subject;
mod value;

pub use display::{check_name, unbacked_numbers};
pub use label::{source_label, telling_parts};

use crate::action::Claim;
use crate::episode::Episode;
use crate::evidence::{Field, ImageId, Origin, Passage, PassageId, PictureKind, REQUEST};
use crate::fact::{Basis, Fact};
use crate::text::{clip, contains_phrase, name_key};
use crate::{quantity, unit};

pub struct Gate<'a> {
    episode: &'a Episode,
    /// Every subject that the picture shows or the run has met.
    subjects: Vec<&'a str>,
}

impl<'a> Gate<'a> {
    pub fn new(episode: &'a Episode, shown: impl IntoIterator<Item = &'a str>) -> Self {
        let met = episode.evidence.passages.iter().map(|passage| passage.title.as_str());
        let mut subjects: Vec<&str> = shown.into_iter().chain(met).filter(|name| !name.is_empty()).collect();
        subjects.sort_unstable();
        subjects.dedup();
        Self { episode, subjects }
    }

    /// The fact that a claim states, none if it states no value, or why it is refused.
    pub fn check(&self, subject: &str, claim: &Claim) -> Result<Option<Fact>, String> {
        if claim.label.trim().is_empty() {
            return Err("a fact needs a label".into());
        }
        let mut fact =
            match (&claim.formula, claim.value.as_deref().map(str::trim).filter(|value| !value.is_empty())) {
                (Some(_), Some(_)) => {
                    return Err("give `value` or `formula`, not both; the harness computes a formula".into());
                }
                (Some(formula), None) => formula::compute(self, subject, claim, formula)?,
                (None, Some(value)) => {
                    let source = claim
                        .source
                        .as_deref()
                        .ok_or("a value needs `source`: the id of the passage that gives it")?;
                    self.cite(subject, &claim.label, value, source)?
                }
                (None, None) if claim.display.is_some() => {
                    return Err("`display` needs a `value` to restate".into());
                }
                (None, None) => return Ok(None),
            };
        if let Some(shown) = claim.display.as_deref().filter(|shown| *shown != fact.value) {
            display::apply(&mut fact, shown)?;
        }
        Ok(Some(fact))
    }

    fn cite(&self, subject: &str, label: &str, value: &str, source: &str) -> Result<Fact, String> {
        let source = source.trim();
        let fact = if source == REQUEST {
            let fields = self.episode.user_words().lines().map(Field::prose).collect();
            self.quote(
                subject,
                label,
                value,
                source,
                &Passage { fields, origin: Origin::at(REQUEST), ..Passage::default() },
            )
        } else if let Ok(id) = source.parse::<PassageId>() {
            self.quote(subject, label, value, source, self.episode.evidence.passage(id)?)
        } else if let Ok(id) = source.parse::<ImageId>() {
            self.read_off(subject, label, value, id)
        } else {
            Err(format!("source `{source}` is not a passage id (t1), a picture id (i1) or \"request\""))
        };
        fact.map(|fact| Fact {
            subject: subject.to_owned(),
            label: label.trim().to_owned(),
            source: source.to_owned(),
            ..fact
        })
    }

    fn quote(
        &self,
        subject: &str,
        label: &str,
        value: &str,
        source: &str,
        passage: &Passage,
    ) -> Result<Fact, String> {
        let mut refusal = None;
        let mut candidates = Vec::new();
        for field in &passage.fields {
            for place in value::places(field, passage.notation, label, value) {
                let judged = place.and_then(|span| {
                    subject::owns(passage, field, &span, subject, label, &self.subjects).map(|()| span)
                });
                match judged {
                    Ok(span) => candidates.push((field, span)),
                    Err(why) => refusal = refusal.or(Some(why)),
                }
            }
        }
        let fits = |(field, span): &(&Field, std::ops::Range<usize>)| {
            label::mismatch(passage, field, span, subject, label).is_none()
        };
        let Some((field, span)) = candidates.iter().find(|candidate| fits(candidate)).or(candidates.first())
        else {
            return Err(match refusal {
                Some(why) => format!("in {source}, {why}"),
                None => format!(
                    "\"{value}\" does not stand in {source}{}",
                    self.where_else(subject, label, value, passage)
                ),
            });
        };
        let written = &field.text[span.clone()];
        let column =
            field.key.as_deref().or(passage.headings.last().map(String::as_str)).and_then(unit::in_header);
        let mut notes: Vec<String> =
            label::mismatch(passage, field, span, subject, label).into_iter().collect();
        let quantity = quantity::parse(written, passage.notation, column.as_ref().map(|column| &column.2))
            .or_else(|| veduta_table::spelling::parse(written));
        if let Some((_, unit, _)) = column.filter(|_| notes.is_empty() && quantity.is_some())
            && !contains_phrase(label, unit)
            && !contains_phrase(written, unit)
        {
            notes.push(unit.to_owned());
        }
        notes.extend(
            value::qualifiers(&field.text, span).into_iter().filter(|note| !contains_phrase(label, note)),
        );
        Ok(Fact {
            value: written.to_owned(),
            quote: written.to_owned(),
            context: subject::context(field, span),
            location: passage.origin.location.clone(),
            source_label: source_label(&passage.headings, field),
            notes,
            quantity,
            ..Fact::default()
        })
    }

    /// Points a wrong citation at the right passage, or shows what the cited one does say.
    fn where_else(&self, subject: &str, label: &str, value: &str, cited: &Passage) -> String {
        let gives = |passage: &Passage| {
            passage.is_about(subject)
                && passage.fields.iter().any(|field| {
                    value::places(field, passage.notation, label, value).iter().any(Result::is_ok)
                })
        };
        match self.episode.evidence.passages.iter().position(gives) {
            Some(index) => format!("; it does in {}", PassageId::from_index(index)),
            None => format!(
                ", which says: {}. Copy a value exactly, and put any rounding or translation in `display`",
                clip(&cited.text().replace('\n', " | "), 240)
            ),
        }
    }

    fn read_off(&self, subject: &str, label: &str, value: &str, image: ImageId) -> Result<Fact, String> {
        let evidence = &self.episode.evidence;
        let picture = evidence.picture(image)?;
        if matches!(picture.kind, PictureKind::Carrier | PictureKind::Draft) {
            return Err(format!(
                "{image} was made in this run, so it is no source; cite the evidence behind it"
            ));
        }
        // With no vision model the policy is the reader, and only its word can be recorded.
        let answers: Vec<Field> = match self.episode.settings.has_vision {
            true => evidence
                .inspections_of(image)
                .flat_map(|seen| seen.answer.lines())
                .map(Field::prose)
                .collect(),
            false => vec![Field::prose(value)],
        };
        if answers.is_empty() {
            return Err(format!(
                "nothing has been read off {image} yet; call inspect on it and ask for this value"
            ));
        }
        let reading = Passage {
            title: subject.to_owned(),
            fields: answers,
            origin: picture.origin.clone(),
            ..Passage::default()
        };
        let fact = self.quote(subject, label, value, &format!("what inspect read off {image}"), &reading)?;
        let note = self.episode.language().pick("read from a picture by a model", "由模型从图片读出");
        Ok(Fact { basis: Basis::ModelRead, notes: vec![note.to_owned()], ..fact })
    }

    /// Refuses a found picture that its source ties to another subject, unless someone has looked at it.
    pub fn check_picture(&self, subject: &str, image: ImageId) -> Result<(), String> {
        let evidence = &self.episode.evidence;
        let picture = evidence.picture(image)?;
        let Some(owner) = picture.subject.first() else { return Ok(()) };
        let same = picture.subject.iter().any(|name| name_key(name) == name_key(subject));
        let another = self.subjects.iter().any(|known| name_key(known) == name_key(owner));
        if same
            || !another
            || subject.is_empty()
            || contains_phrase(&picture.caption, subject)
            || evidence.inspections_of(image).next().is_some()
        {
            return Ok(());
        }
        Err(format!(
            "{image} (\"{}\") belongs to {owner}, not {subject}; use search_images to find the right one",
            picture.caption
        ))
    }
}
