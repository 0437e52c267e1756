//! What a request requires, whoever plays it, and the verdict on each requirement.

use serde::{Deserialize, Serialize};

use crate::episode::Episode;
use crate::evidence::ImageId;
use crate::layer::{Change, Layer};
use crate::outcome::Delivery;
use crate::settings::{Format, Size};
use crate::text::{contains_phrase, squeezed};
use crate::work::{Carrier, Check, Checker, Verdict};

/// The requirement of a page that draws no data. Over a painting, the painting's checkpoints take its place.
pub const SHOWS_IT: &str = "The picture shows what was asked";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Demand {
    Size(Size),
    /// Any size of these proportions.
    Shape(Size),
    Wording(String),
    /// A colour's name, or `#rrggbb`.
    Colour(String),
    Font(String),
    /// The picture that the user gave.
    Logo,
    /// A way of painting, such as ink wash.
    Style,
    /// A file's ending.
    Format(String),
    /// In US dollars.
    Budget(f64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    /// As the user wrote it.
    pub words: String,
    pub demand: Demand,
}

/// What a colour or a font is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Marks,
    Background,
    Title,
    Text,
}

impl Requirement {
    pub fn part(&self) -> Part {
        let names: [(Part, &[&str]); 3] = [
            (Part::Background, &["background", "背景", "底色"]),
            (Part::Title, &["title", "headline", "heading", "标题"]),
            (Part::Text, &["text", "lettering", "文字"]),
        ];
        let words = self.words.to_lowercase();
        let is_named = |(_, names): &(Part, &[&str])| names.iter().any(|name| words.contains(name));
        names.into_iter().find(is_named).map_or(Part::Marks, |(part, _)| part)
    }
}

/// One verdict on each requirement: the worst that any picture has.
pub fn merged(checks: impl IntoIterator<Item = Check>) -> Vec<Check> {
    let gravity = |check: &Check| {
        [Verdict::Pass, Verdict::Unchecked].iter().position(|own| *own == check.verdict).unwrap_or(2)
    };
    let mut merged = Vec::<Check>::new();
    for check in checks {
        match merged.iter_mut().find(|known| known.text == check.text) {
            Some(known) if gravity(&check) > gravity(known) => *known = check,
            Some(_) => {}
            None => merged.push(check),
        }
    }
    merged
}

impl Episode {
    /// Of the user's pictures, the latest that is called a logo, or else the only or latest one.
    pub fn logo(&self) -> Option<ImageId> {
        let is_named = |image: &&ImageId| self.evidence.pictures[image.index()].is_called_logo();
        let inputs = self.inputs();
        inputs.iter().rfind(is_named).or(inputs.last()).copied().filter(|image| Some(*image) != self.edited())
    }

    /// The verdict of a painting's own checkpoint on the same words.
    fn by_checkpoint(words: &str, sought: &str, deliveries: &[Delivery]) -> Check {
        let mut checks = deliveries.iter().flat_map(|delivery| &delivery.checks);
        match checks.find(|check| contains_phrase(&check.text, sought)) {
            Some(check) => Check { text: words.to_owned(), ..check.clone() },
            None => Check::unchecked(None, words, "no checkpoint of the painting speaks of it"),
        }
    }

    fn verdict_on(&self, requirement: &Requirement, deliveries: &[Delivery], carriers: &[&Carrier]) -> Check {
        let words = &requirement.words;
        let by_code = |fault: Option<String>| Check::by(Checker::Code, words, fault);
        let is_painted = deliveries.iter().any(|delivery| delivery.painted || delivery.slot.is_some());
        let shape = |size: &Size| f64::from(size.width) / f64::from(size.height);
        // Each picture is there once at every size.
        let lacking = |fits: &dyn Fn(&Size) -> bool| {
            let has_it =
                |one: &&Delivery| deliveries.iter().any(|own| own.image == one.image && fits(&own.size));
            deliveries.iter().find(|one| !has_it(one)).map(|one| format!("it is {}", one.size))
        };
        let has_locked_picture = |delivery: &Delivery| {
            let is_logo = |layer: &Layer| matches!(layer.change, Change::Placed(image, _) if Some(image) == self.logo());
            delivery.layers.iter().any(|layer| layer.stands() && is_logo(layer))
        };
        match &requirement.demand {
            Demand::Size(wanted) => by_code(lacking(&|size| size.pair() == wanted.pair())),
            Demand::Shape(wanted) => {
                by_code(lacking(&|size| (shape(size) / shape(wanted) - 1.0).abs() <= 0.01))
            }
            Demand::Budget(most) => by_code(
                (self.settings.caps.cost > *most)
                    .then(|| format!("the cap was raised to ${}", self.settings.caps.cost)),
            ),
            Demand::Format(format) => by_code(format.parse::<Format>().err()),
            Demand::Style if is_painted => Self::by_checkpoint(words, words, deliveries),
            Demand::Style => by_code(Some("that takes a painter; set --painter".to_owned())),
            Demand::Wording(text) => {
                match carriers.iter().any(|carrier| squeezed(&carrier.text).contains(&squeezed(text))) {
                    false if is_painted => Self::by_checkpoint(words, text, deliveries),
                    is_set => by_code((!is_set).then(|| "the page does not say that".to_owned())),
                }
            }
            Demand::Logo if deliveries.iter().all(has_locked_picture) => by_code(None),
            Demand::Colour(_) | Demand::Font(_) | Demand::Logo => {
                let is_of_type = |carrier: &&&Carrier| {
                    !is_painted
                        || !carrier.facts.is_empty()
                        || !matches!(requirement.demand, Demand::Colour(_))
                };
                let measured = carriers
                    .iter()
                    .filter(is_of_type)
                    .flat_map(|carrier| &carrier.brief)
                    .filter(|check| check.text == *words);
                merged(measured.cloned())
                    .pop()
                    .unwrap_or_else(|| Self::by_checkpoint(words, words, deliveries))
            }
        }
    }

    pub(crate) fn brief(&self, deliveries: &[Delivery], carriers: &[&Carrier]) -> Vec<Check> {
        let stated = &self.settings.brief;
        let is_painted = deliveries.iter().any(|delivery| delivery.painted);
        let is_own = |check: &&Check| {
            stated.iter().all(|own| own.words != check.text) && !(is_painted && check.text == SHOWS_IT)
        };
        let of_pages = carriers.iter().flat_map(|carrier| &carrier.brief).filter(is_own).cloned();
        let verdicts = stated
            .iter()
            .filter(|_| !deliveries.is_empty())
            .map(|own| self.verdict_on(own, deliveries, carriers));
        merged(of_pages.chain(verdicts))
    }
}
