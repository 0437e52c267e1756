//! The simulator's vision, and its descriptions of drafts.

use async_trait::async_trait;
use veduta_agent::Narrator;
use veduta_core::ledger::Spend;
use veduta_models::chat::{Chat, Message, Reply, Request};

use super::{Aspect, Scene, Simulator, read};

impl Simulator {
    /// A picture as vision takes it to be. The same picture on the same `occasion` is misread the same way.
    fn perceive(&self, picture: &[u8], occasion: &str) -> Scene {
        let scene = read(picture).unwrap_or_default();
        let mut random = crate::random(&[&"see", &self.with_luck(self.seed), &scene.words(), &occasion]);
        Scene::from_fn(|aspect| {
            scene[aspect].map(|value| {
                if random.f64() < self.noise.vision {
                    aspect.other_than(Some(value), &mut random)
                } else {
                    value
                }
            })
        })
    }

    fn answer(&self, question: &str, pictures: &[&[u8]]) -> String {
        let Some((last, earlier)) = pictures.split_last() else { return "There is no picture.".into() };
        // A lone figure on a blank ground is as plain as a picture gets.
        let seen = read(last)
            .filter(|scene| scene[Aspect::Look].is_none())
            .unwrap_or_else(|| self.perceive(last, question));
        let claim = question.lines().rfind(|line| line.contains('?')).unwrap_or(question);
        let mut claimed = Scene::named_in(claim);
        claimed[Aspect::Look] =
            claimed[Aspect::Look].or(self.world.named_in(claim).map(|concept| concept.look));
        if claim.contains("stripe") && claimed[Aspect::Stripe].is_none() {
            claimed[Aspect::Stripe] = earlier.iter().rev().find_map(|picture| read(picture)?[Aspect::Stripe]);
        }
        match claimed.stated().map(|(aspect, value)| seen[aspect] == Some(value)).reduce(|a, b| a && b) {
            _ if question.contains("WHOLE") => "WHOLE".into(),
            Some(true) => format!("yes, {}", seen.words()),
            Some(false) => format!("no, {}", seen.words()),
            None => seen.words(),
        }
    }
}

impl Narrator for Simulator {
    fn describe(&self, picture: &[u8], occasion: &str) -> String {
        self.perceive(picture, occasion).words()
    }
}

#[async_trait]
impl Chat for Simulator {
    fn name(&self) -> String {
        "the simulator's vision".into()
    }

    async fn attempt(&self, request: &Request, _: Option<u64>) -> veduta_models::Result<(Reply, Spend)> {
        let text = match request.messages.last() {
            Some(Message::User { text, images }) => {
                self.answer(text, &images.iter().map(|image| &image.bytes[..]).collect::<Vec<_>>())
            }
            _ => String::new(),
        };
        Ok((Reply { text, ..Reply::default() }, Spend { cost: Some(0.0), ..Spend::default() }))
    }
}
