//! All that a document can see: the layouts, the job's files and fonts. No disk, packages or clock.

use std::collections::HashMap;
use std::sync::OnceLock;

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use typst::diag::{FileError, FileResult, SourceDiagnostic};
use typst::foundations::{Bytes, Datetime, Duration};
use typst::syntax::{FileId, RootedPath, Source, VirtualPath, VirtualRoot};
use typst::text::{Font, FontBook};
use typst::utils::LazyHash;
use typst::visualize::{Image, ImageKind};
use typst::{Library, LibraryExt, World, WorldExt};
use typst_layout::PagedDocument;

use super::fonts::Fonts;

static LAYOUTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/layouts");

/// One for each block that a page may have.
const FOLDERS: usize = 12;

pub struct Sandbox {
    library: LazyHash<Library>,
    pub fonts: Fonts,
    /// Each layout at the root, and again in each block's folder, parsed on first use.
    layouts: HashMap<FileId, (&'static str, OnceLock<Source>)>,
    code: Option<Source>,
    files: HashMap<String, Bytes>,
}

fn id(name: &str) -> FileId {
    RootedPath::new(VirtualRoot::Project, VirtualPath::new(name).expect("the name is a plain path")).intern()
}

/// Whether a picture was written into the code with text of its own, out of the checks' sight.
pub fn hides_text(picture: &Image) -> bool {
    match picture.kind() {
        ImageKind::Svg(svg) => svg.tree().has_text_nodes(),
        ImageKind::Pdf(_) => true,
        ImageKind::Raster(_) => false,
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folders = (0..FOLDERS).map(|at| format!("{at}/")).chain([String::new()]);
        let files = LAYOUTS.files().filter_map(|file| file.path().to_str().zip(file.contents_utf8()));
        let layouts = folders
            .cartesian_product(files.collect_vec())
            .map(|(folder, (name, text))| (id(&(folder + name)), (text, OnceLock::new())));
        Self {
            library: LazyHash::new(Library::default()),
            fonts: Fonts::embedded(),
            layouts: layouts.collect(),
            code: None,
            files: HashMap::new(),
        }
    }

    /// Starts on another job.
    pub fn load(&mut self, files: Vec<(String, bytes::Bytes)>, font_files: &[String]) {
        (self.code, self.files) =
            (None, files.into_iter().map(|(name, bytes)| (name, Bytes::new(bytes))).collect());
        self.fonts.set_own(font_files.iter().filter_map(|name| self.files.remove(name)).collect());
    }

    pub fn unload(&mut self) {
        self.files.clear();
    }

    pub fn put(&mut self, name: &str, bytes: Vec<u8>) {
        self.files.insert(name.to_owned(), Bytes::new(bytes));
    }

    pub fn put_code(&mut self, code: String) {
        self.code = Some(Source::new(id("code.typ"), code));
    }

    pub fn has(&self, file: &str) -> bool {
        self.files.contains_key(file)
    }

    pub fn text_of(&self, file: &str) -> &str {
        self.files.get(file).and_then(|bytes| bytes.as_str().ok()).unwrap_or_default()
    }

    /// The line of free code that a message is about, and the code there.
    fn place_of(&self, message: &SourceDiagnostic) -> Option<(usize, &str)> {
        let code = self.code.as_ref().filter(|code| message.span.id() == Some(code.id()))?;
        let range = self.range(message.span)?;
        Some((code.lines().byte_to_line(range.start)?, &code.text()[range]))
    }

    /// A font that free code names, where it names none beside it that is there.
    fn lacking_font(&self, warnings: &[SourceDiagnostic]) -> Option<String> {
        let lacking = |warning: &SourceDiagnostic| {
            let family = warning.message.strip_prefix("unknown font family: ")?;
            let (_, code) = self.place_of(warning).filter(|(line, _)| *line > 0)?;
            (!code.split('"').any(|name| self.fonts.has(name))).then(|| family.to_owned())
        };
        warnings.iter().find_map(lacking)
    }

    pub fn compile(&mut self) -> Result<PagedDocument, String> {
        let compiled = typst::compile::<PagedDocument>(self);
        let document = compiled.output.map_err(|errors| self.explain(&errors))?;
        let lacking = self.lacking_font(&compiled.warnings);
        // Finding the system's fonts is slow, so it waits until one is needed.
        let lacks_glyphs = || document.pages().iter().any(|page| super::frames::lacks_glyphs(&page.frame));
        if (lacking.is_some() || lacks_glyphs()) && self.fonts.add_system() {
            return self.compile();
        }
        lacking.map_or(Ok(document), |family| Err(self.fonts.refusal(&family)))
    }

    pub fn explain(&self, errors: &[SourceDiagnostic]) -> String {
        let describe = |error: &SourceDiagnostic| {
            let line = self.place_of(error).map(|(line, _)| line);
            let hints = error.hints.iter().map(|hint| format!(" ({})", hint.v));
            let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
            format!(
                "{place}{}{}",
                error.message.chars().take(300).collect::<String>(),
                hints.collect::<String>()
            )
        };
        format!("Typst error: {}", errors.iter().take(3).map(describe).collect::<Vec<_>>().join("; "))
    }

    fn refusal(&self) -> FileError {
        let names = self
            .files
            .keys()
            .filter(|name| !matches!(name.as_str(), "foot.txt" | "kit.json"))
            .sorted()
            .collect_vec();
        let readable = if names.is_empty() { "none".into() } else { names.iter().join(", ") };
        FileError::Other(Some(
            format!("there are no files or packages here but the pictures listed in `images`: {readable}")
                .into(),
        ))
    }
}

impl World for Sandbox {
    fn library(&self) -> &LazyHash<Library> {
        &self.library
    }

    fn book(&self) -> &LazyHash<FontBook> {
        &self.fonts.book
    }

    fn main(&self) -> FileId {
        self.code.as_ref().map_or_else(|| id("main.typ"), Source::id)
    }

    fn source(&self, id: FileId) -> FileResult<Source> {
        let layout = self.layouts.get(&id).filter(|_| self.code.is_none() || id == self::id("free.typ"));
        let layout = layout.map(|(text, parsed)| parsed.get_or_init(|| Source::new(id, (*text).into())));
        let source = layout.or(self.code.as_ref().filter(|code| code.id() == id));
        source.cloned().ok_or_else(|| self.refusal())
    }

    fn file(&self, id: FileId) -> FileResult<Bytes> {
        let path = Some(id.vpath().get_without_slash()).filter(|_| *id.root() == VirtualRoot::Project);
        // A block's folder has the job's pictures too.
        let found =
            path.and_then(|path| self.files.get(path).or_else(|| self.files.get(path.split_once('/')?.1)));
        let layout =
            || self.layouts.get(&id).filter(|_| self.code.is_none()).map(|(text, _)| Bytes::new(*text));
        found.cloned().or_else(layout).ok_or_else(|| self.refusal())
    }

    fn font(&self, index: usize) -> Option<Font> {
        self.fonts.get(index)
    }

    fn today(&self, _offset: Option<Duration>) -> Option<Datetime> {
        None
    }
}
