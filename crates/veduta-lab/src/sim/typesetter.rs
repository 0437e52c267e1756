use async_trait::async_trait;
use veduta_typeset::{Document, Job, Page, Typeset};

use super::{Aspect, Scene, Simulator, read};

/// A carrier here is its first picture's subject and its first figure, on white.
#[async_trait]
impl Typeset for Simulator {
    async fn set(&self, job: Job) -> Result<Page, veduta_typeset::Error> {
        let text = match &job.document {
            Document::Sheet(sheet) => format!("{} {}", sheet["items"][0]["cells"][0]["text"], sheet["title"]),
            Document::Code(markup) => markup.clone(),
        };
        let look = job.files.first().and_then(|(_, bytes)| read(bytes)?[Aspect::Look]);
        let scene = Scene::default()
            .with(Aspect::Look, look)
            .with(Aspect::Figure, Scene::named_in(&text)[Aspect::Figure]);
        let (width, height) = self.size();
        Ok(Page { png: self.picture(scene), width, height, ..Page::default() })
    }
}
