//! A seeded fictional world, and searching in it.

use std::collections::HashMap;

use async_trait::async_trait;
use veduta_core::evidence::{Field, Origin, Passage};
use veduta_core::text::tokens;
use veduta_sources::{Candidate, Error, Excerpt, Result, Source};

use super::Simulator;
use super::scene::{Aspect, COLOURS, SHAPES, Scene};
use crate::random;

pub const DOMAINS: [&str; 8] =
    ["creatures", "plants", "landmarks", "vehicles", "instruments", "foods", "minerals", "emblems"];
pub const RELATIONS: [(&str, &str); 3] = [("mentor", "导师"), ("rival", "对手"), ("neighbour", "邻居")];
pub const FIGURE: (&str, &str) = ("rating", "评分");
const THIS_YEAR: u16 = 2040;
/// Links stay inside a circle, so that circles can be held out whole.
const CIRCLES: usize = 80;
const CIRCLE: usize = 24;
const PICTURES_FOUND: usize = 3;

pub struct Concept {
    pub name: String,
    pub domain: usize,
    pub look: u8,
    pub figure: u8,
    pub stale_figure: u8,
    /// One for each relation.
    pub links: [usize; 3],
    pub is_held_out: bool,
}

pub struct World {
    pub seed: u64,
    pub concepts: Vec<Concept>,
    by_name: HashMap<String, usize>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut random = random(&[&"world", &seed]);
        let (mut concepts, mut by_name) = (Vec::new(), HashMap::new());
        while concepts.len() < CIRCLES * CIRCLE {
            let letter = |at: usize| {
                random.choice(
                    if at.is_multiple_of(2) { "bdfgklmnprstvz" } else { "aeiou" }.chars().collect::<Vec<_>>(),
                )
            };
            let name: String = (0..7).filter_map(letter).collect();
            let own = concepts.len();
            if *by_name.entry(name.clone()).or_insert(own) != own {
                continue;
            }
            let (domain, figure) = (own % DOMAINS.len(), random.u8(Aspect::Figure.values()));
            concepts.push(Concept {
                name: veduta_core::text::capitalised(&name),
                domain,
                look: (random.usize(..COLOURS.len()) * SHAPES.len() + domain) as u8,
                figure,
                stale_figure: Aspect::Figure.other_than(Some(figure), &mut random),
                links: [(); 3].map(|()| own / CIRCLE * CIRCLE + (own + random.usize(1..CIRCLE)) % CIRCLE),
                is_held_out: (own / CIRCLE).is_multiple_of(5),
            });
        }
        Self { seed, concepts, by_name }
    }

    /// The first concept that some text names.
    pub fn named_in(&self, text: &str) -> Option<&Concept> {
        tokens(text)
            .iter()
            .find_map(|token| self.by_name.get(&token.folded))
            .map(|&index| &self.concepts[index])
    }
}

pub fn location(name: &str) -> String {
    format!("simulator/{}", name.to_lowercase())
}

impl Simulator {
    /// What a search finds depends on the world alone, so every attempt at a task meets the same traps.
    fn passages(&self, concept: &Concept, query: &str) -> Vec<Passage> {
        let mut random = random(&[&"facts", &self.world.seed, &concept.name]);
        let mut figures = vec![format!("{} ({THIS_YEAR})", concept.figure)];
        if random.f64() < self.noise.stale {
            figures.insert(
                random.usize(..2),
                format!("{} ({})", concept.stale_figure, THIS_YEAR - random.u16(1..9)),
            );
        }
        let links = RELATIONS
            .iter()
            .zip(concept.links)
            .map(|(relation, target)| (relation, self.world.concepts[target].name.clone()));
        let facts: Vec<_> = links.chain(figures.into_iter().map(|figure| (&FIGURE, figure))).collect();
        let query = query.to_lowercase();
        let is_asked = |(english, chinese): &(&str, &str)| query.contains(english) || query.contains(chinese);
        let any_asked = facts.iter().any(|(words, _)| is_asked(words));
        let passage = |(words, text): (&(&str, &str), String)| Passage {
            title: concept.name.clone(),
            fields: vec![Field::keyed(words.0, text)],
            origin: Origin::at(location(&concept.name)),
            ..Passage::default()
        };
        facts.into_iter().filter(|(words, _)| !any_asked || is_asked(words)).map(passage).collect()
    }
}

#[async_trait]
impl Source for Simulator {
    fn name(&self) -> &str {
        "the simulator"
    }

    async fn search_text(&self, query: &str) -> Result<Vec<Passage>> {
        Ok(self.world.named_in(query).map(|concept| self.passages(concept, query)).unwrap_or_default())
    }

    async fn read_page(&self, page: &str, focus: &[String]) -> Result<Option<Excerpt>> {
        Ok(self.world.named_in(page).map(|concept| Excerpt {
            passages: self.passages(concept, &focus.join(" ")),
            ..Excerpt::default()
        }))
    }

    async fn search_images(&self, query: &str) -> Result<Vec<Candidate>> {
        let Some(concept) = self.world.named_in(query) else { return Ok(Vec::new()) };
        let candidate = |number: usize| {
            let address = format!("{}/{number}", location(&concept.name));
            Candidate {
                origin: Origin::at(&address),
                address,
                caption: concept.name.clone(),
                subject: vec![concept.name.clone()],
            }
        };
        Ok((0..PICTURES_FOUND).map(candidate).collect())
    }

    async fn fetch_picture(&self, candidate: &Candidate) -> Result<Vec<u8>> {
        let concept = self
            .world
            .named_in(&candidate.address)
            .ok_or_else(|| Error("there is no such picture".into()))?;
        let genuine = random(&[&"genuine", &self.world.seed, &concept.name]).usize(..PICTURES_FOUND);
        let mut random = random(&[&"picture", &self.world.seed, &candidate.address]);
        let is_decoy = !candidate.address.ends_with(&genuine.to_string()) && random.f64() < self.noise.decoy;
        let look =
            if is_decoy { Aspect::Look.other_than(Some(concept.look), &mut random) } else { concept.look };
        Ok(self.picture(Scene::default().with(Aspect::Look, look)))
    }
}
