//! Pictures and words in one space, where likeness is a dot product.

#[cfg(feature = "encoder")]
mod siglip;

use async_trait::async_trait;
#[cfg(feature = "encoder")]
pub use siglip::{DEFAULT_MODEL, Progress, Siglip};

#[async_trait]
pub trait Encoder: Send + Sync {
    /// From a picture file's bytes.
    async fn picture(&self, bytes: Vec<u8>) -> Result<Vec<f32>, String>;

    async fn text(&self, text: &str) -> Result<Vec<f32>, String>;
}
