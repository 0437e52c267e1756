//! Where facts and reference pictures come from: the user's library and the web.

mod article;
mod focus;
pub mod library;
pub mod read;
pub mod tables;
pub mod web;

use std::ops::Range;

pub use article::{Article, Section, Shown};
use async_trait::async_trait;
use veduta_core::evidence::{Origin, Passage};

/// How many passages of one search a policy is shown. A source gives more only to say that there are more.
pub const PASSAGES_SHOWN: usize = 10;

/// A search that failed. One that found nothing is an empty answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

/// A picture that a source offers, not yet fetched or decoded.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Candidate {
    /// What [`Source::fetch_picture`] needs.
    pub address: String,
    pub caption: String,
    /// The names of the subject that the source ties it to, the main one first.
    pub subject: Vec<String>,
    pub origin: Origin,
}

/// Part of a page, and the headings of the rest.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Excerpt {
    pub passages: Vec<Passage>,
    pub other_headings: Vec<String>,
    /// How many more rows or sections were cut.
    pub more: usize,
}

/// What a source has beside tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Contents {
    pub has_pages: bool,
    pub has_pictures: bool,
}

#[async_trait]
pub trait Source: Send + Sync {
    fn name(&self) -> &str;

    /// Whether what it holds is the user's own, and so must not be sent to an address that a page suggests.
    fn is_private(&self) -> bool {
        false
    }

    fn contents(&self) -> Result<Contents> {
        Ok(Contents { has_pages: true, has_pictures: true })
    }

    async fn search_text(&self, _query: &str) -> Result<Vec<Passage>> {
        Ok(Vec::new())
    }

    /// None if this source has no such page.
    async fn read_page(&self, _page: &str, _focus: &[String]) -> Result<Option<Excerpt>> {
        Ok(None)
    }

    fn tables(&self, _reach: tables::Reach) -> Result<tables::Tables> {
        Ok(tables::Tables::default())
    }

    /// For a source too large to list: the subjects that a request names, or the members of a class that it names.
    async fn tables_about(&self, _about: tables::About<'_>) -> Result<tables::Tables> {
        Ok(tables::Tables::default())
    }

    /// Its GeoJSON files: each one's name, and its text or why that cannot be had.
    fn shapes(&self) -> Vec<(String, Result<String>)> {
        Vec::new()
    }

    async fn search_images(&self, _query: &str) -> Result<Vec<Candidate>> {
        Ok(Vec::new())
    }

    /// Pictures like the one at a public address. Pixels are never uploaded.
    async fn search_by_address(&self, _address: &str) -> Result<Vec<Candidate>> {
        Ok(Vec::new())
    }

    /// Every picture, where the source is small and near enough to compare them all.
    async fn all_pictures(&self, _limit: usize) -> Result<Vec<Candidate>> {
        Ok(Vec::new())
    }

    async fn fetch_picture(&self, candidate: &Candidate) -> Result<Vec<u8>>;

    /// Whether an earlier download from the same address may stand in for [`Self::fetch_picture`].
    fn may_reuse(&self, _candidate: &Candidate) -> bool {
        false
    }

    fn catalog(&self) -> Option<&dyn Catalog> {
        None
    }
}

/// A subject's name, found in some text.
#[derive(Debug, Clone, PartialEq)]
pub struct Named {
    pub span: Range<usize>,
    pub title: String,
}

/// Subjects of one kind: a table's rows, a guide's entries or a folder's pages.
#[derive(Debug, Clone, PartialEq)]
pub struct Collection {
    pub id: String,
    /// What its source calls it.
    pub label: String,
    pub size: usize,
}

/// A source's subjects by name, which is what a policy with no model needs.
#[async_trait]
pub trait Catalog: Send + Sync {
    /// Whether almost any word is a title here, as in an encyclopaedia.
    fn is_open_ended(&self) -> bool {
        false
    }

    async fn names_in(&self, text: &str) -> Result<Vec<Named>>;

    /// Every article under one of these titles. A remote source fills in only what `interest` speaks of.
    async fn articles(&self, titles: &[String], interest: &str) -> Result<Vec<Article>>;

    async fn collections(&self) -> Result<Vec<Collection>> {
        Ok(Vec::new())
    }

    async fn members(&self, _collection: &str, _limit: usize) -> Result<Vec<Article>> {
        Ok(Vec::new())
    }
}
