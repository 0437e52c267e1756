//! What one tool call adds. It is recorded whole with its observation, or not at all.

use veduta_core::event::{Event, Halt, Observation};
use veduta_core::evidence::{Evidence, ImageId, Passage, PassageId, Picture, PictureKind};
use veduta_table::query::Answer;

pub struct Effects<'a> {
    known: &'a Evidence,
    pub events: Vec<Event>,
    pub observation: Observation,
    /// The rows of the result that it gives.
    pub answer: Option<Answer>,
    /// The run stops once these are recorded.
    pub halt: Option<Halt>,
}

impl<'a> Effects<'a> {
    pub fn new(known: &'a Evidence) -> Self {
        Self { known, events: Vec::new(), observation: Observation::ok(""), answer: None, halt: None }
    }

    pub fn say(&mut self, line: impl AsRef<str>) {
        if !self.observation.text.is_empty() {
            self.observation.text.push('\n');
        }
        self.observation.text.push_str(line.as_ref());
    }

    /// The passage's id, and whether the policy has not seen it before.
    pub fn passage(&mut self, passage: Passage) -> (PassageId, bool) {
        let fresh: Vec<&Passage> = self
            .events
            .iter()
            .filter_map(|event| if let Event::PassageFound(fresh) = event { Some(fresh) } else { None })
            .collect();
        let position =
            self.known.passages.iter().chain(fresh.iter().copied()).position(|known| known.is_same(&passage));
        let id = PassageId::from_index(position.unwrap_or(self.known.passages.len() + fresh.len()));
        if position.is_none() {
            self.events.push(Event::PassageFound(passage));
        }
        if !self.observation.passages.contains(&id) {
            self.observation.passages.push(id);
        }
        (id, position.is_none())
    }

    pub fn known_picture(&self, image: ImageId) -> &Picture {
        self.pictures().nth(image.index()).expect("ids are given out only for pictures that exist")
    }

    fn pictures(&self) -> impl Iterator<Item = &Picture> {
        let fresh = self
            .events
            .iter()
            .filter_map(|event| if let Event::PictureAdded(fresh) = event { Some(fresh) } else { None });
        self.known.pictures.iter().chain(fresh)
    }

    /// A found picture or a carrier that the run already has keeps its id.
    pub fn picture(&mut self, picture: Picture) -> (ImageId, bool) {
        let same = |known: &Picture| {
            known.blob == picture.blob
                && known.kind == picture.kind
                && known.subject == picture.subject
                && picture.kind != PictureKind::Draft
        };
        let position = self.pictures().position(same);
        let id = ImageId::from_index(position.unwrap_or_else(|| self.pictures().count()));
        if position.is_none() {
            self.events.push(Event::PictureAdded(picture));
        }
        if !self.observation.pictures.contains(&id) {
            self.observation.pictures.push(id);
        }
        (id, position.is_none())
    }
}
