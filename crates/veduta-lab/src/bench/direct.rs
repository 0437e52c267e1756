use async_trait::async_trait;
use veduta_agent::{Failure, Policy, Record};
use veduta_core::action::{Finish, Job, Paint, Plan, Reference, Slot};
use veduta_core::event::Move;

/// The painter alone: the request as its prompt, with the user's pictures.
pub struct Direct;

#[async_trait]
impl Policy for Direct {
    async fn decide(&self, Record { episode, .. }: Record<'_>) -> Result<Move, Failure> {
        let slots = (1..=episode.settings.count.unwrap_or(1)).map(|number| number.to_string());
        let references: Vec<Reference> =
            episode.inputs().into_iter().map(|image| Reference { image, role: None }).collect();
        let job = |slot| Job {
            slot,
            prompt: episode.request.clone(),
            references: references.clone(),
            base: episode.edited(),
            ..Job::default()
        };
        Ok(match episode.turns.len() {
            0 => Plan {
                slots: slots
                    .map(|id| Slot { id, checkpoints: vec![episode.request.clone()], ..Slot::default() })
                    .collect(),
            }
            .into(),
            1 => Paint { jobs: slots.map(job).collect() }.into(),
            _ => Finish {
                images: episode.drafts.iter().map(|draft| draft.image).collect(),
                message: Some("Painted as asked.".into()),
                missing: Vec::new(),
            }
            .into(),
        })
    }
}
