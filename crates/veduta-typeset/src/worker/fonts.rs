use std::path::PathBuf;
use std::sync::OnceLock;

use typst::foundations::Bytes;
use typst::text::{Font, FontBook, FontInfo};
use typst::utils::LazyHash;

pub const INSTALL_HINT: &str = "install a font that has them: for Chinese, `fonts-noto-cjk` on Debian and Ubuntu or `google-noto-sans-cjk-fonts` on Fedora; for other scripts, `fonts-noto-core`";

/// The fonts compiled in, and later the system's, each read on first use.
pub struct Fonts {
    pub book: LazyHash<FontBook>,
    slots: Vec<Slot>,
    has_system: bool,
}

struct Slot {
    file: Option<(PathBuf, u32)>,
    font: OnceLock<Option<Font>>,
}

impl Fonts {
    pub fn embedded() -> Self {
        let sans = [damascene_fonts_inter::INTER_VARIABLE, damascene_fonts_inter::INTER_VARIABLE_ITALIC];
        let symbols = [dejavu::sans::regular(), dejavu::sans::bold()];
        let files = sans.into_iter().chain(symbols).chain(typst_assets::fonts());
        let fonts: Vec<Font> = files.flat_map(|data| Font::iter(Bytes::new(data))).collect();
        Self {
            book: LazyHash::new(FontBook::from_fonts(&fonts)),
            slots: fonts
                .into_iter()
                .map(|font| Slot { file: None, font: OnceLock::from(Some(font)) })
                .collect(),
            has_system: false,
        }
    }

    /// Whether they were added just now.
    pub fn add_system(&mut self) -> bool {
        if std::mem::replace(&mut self.has_system, true) {
            return false;
        }
        let mut system = fontdb::Database::new();
        system.load_system_fonts();
        let embedded = self.book.clone();
        for face in system.faces() {
            let fontdb::Source::File(path) = &face.source else { continue };
            let info = system.with_face_data(face.id, FontInfo::new).flatten();
            // A system's copy of an embedded family would make Latin text differ between machines.
            if let Some(info) = info.filter(|info| !embedded.contains_family(&info.family.to_lowercase())) {
                self.book.push(info);
                self.slots.push(Slot { file: Some((path.clone(), face.index)), font: OnceLock::new() });
            }
        }
        true
    }

    pub fn get(&self, index: usize) -> Option<Font> {
        let slot = self.slots.get(index)?;
        let load = || {
            let (path, face) = slot.file.as_ref()?;
            Font::new(Bytes::new(std::fs::read(path).ok()?), *face)
        };
        slot.font.get_or_init(load).clone()
    }
}
