//! Typst, run in a worker process with limits on time and memory, and checks on what it laid out.

pub mod graph;
pub mod marks;
pub mod plot;
mod pool;
pub mod pptx;
mod protocol;
mod script;
mod sheet;
mod templates;
pub mod worker;

pub use pool::{Typesetter, WORKER_COMMAND};
pub use protocol::{Document, Fault, FaultKind, Job, Output, Page, Paragraph, Span, TextRun};
pub use sheet::{Cell, Column, Entry, Groups, Look, Placed, Qr, Sheet, Speech, Words};
pub use worker::{embedded_fonts, family_in};

#[async_trait::async_trait]
pub trait Typeset: Send + Sync {
    async fn set(&self, job: Job) -> Result<Page, Error>;
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The document's own fault, which its author can mend.
    #[error("{0}")]
    Document(String),
    #[error("the typesetter could not start: {0}")]
    Worker(std::io::Error),
    #[error(
        "something outside keeps ending the typesetter ({0}); free some memory, or stop what ends it, and resume"
    )]
    Killed(std::process::ExitStatus),
}
