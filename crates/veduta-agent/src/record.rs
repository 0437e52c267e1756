//! What a policy is given.

use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_imaging::Encoded;
use veduta_models::chat::{Chat, Reply, Request};

use crate::{Failure, Run};

/// A run's events so far, and the pictures that they name. A policy reaches sources only by calling a tool.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub episode: &'a Episode,
    /// For the harness's own reader, which is behind `builtin` and the help that a small model gets.
    pub(crate) run: &'a Run,
}

impl Record<'_> {
    pub async fn preview(self, image: ImageId) -> Result<Encoded, Failure> {
        self.run.preview(image).await
    }

    /// Asks the policy's own model, on the run's ledger. Within a turn, one `purpose` is answered only once.
    pub async fn ask(self, model: &dyn Chat, purpose: &str, request: &Request) -> Result<Reply, Failure> {
        self.run.ask_policy(model, purpose, request).await
    }
}
