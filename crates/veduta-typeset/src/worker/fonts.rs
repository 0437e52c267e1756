use std::path::PathBuf;
use std::sync::OnceLock;

use itertools::Itertools;
use typst::foundations::Bytes;
use typst::text::{Font, FontBook, FontInfo};
use typst::utils::LazyHash;
use veduta_table::names;

pub const INSTALL_HINT: &str = "install a font that has them: for Chinese, `fonts-noto-cjk` on Debian and Ubuntu or `google-noto-sans-cjk-fonts` on Fedora; for other scripts, `fonts-noto-core`";

/// Names for a kind of type, each with the families that are one.
const KINDS: [(&[&str], &[&str]); 7] = [
    (&["serif"], &["Libertinus Serif"]),
    (&["sans", "sans-serif", "sans serif"], &["Inter"]),
    (&["mono", "monospace", "monospaced"], &["JetBrains Mono"]),
    (&["宋体"], &["SimSun", "Songti SC", "Noto Serif CJK SC", "Source Han Serif SC"]),
    (&["黑体"], &["SimHei", "Heiti SC", "Noto Sans CJK SC", "Source Han Sans SC"]),
    (&["楷体"], &["KaiTi", "Kaiti SC", "AR PL UKai CN", "AR PL KaitiM GB"]),
    (&["仿宋"], &["FangSong", "STFangsong"]),
];

/// The family of a font file, if it is one.
pub fn family_in(file: &[u8]) -> Option<String> {
    FontInfo::new(file, 0).map(|info| info.family)
}

/// The files of the fonts that are compiled in.
pub fn embedded_fonts() -> impl Iterator<Item = &'static [u8]> {
    use damascene_fonts_roboto::{ROBOTO_BOLD, ROBOTO_MEDIUM, ROBOTO_REGULAR};
    let sans = [damascene_fonts_inter::INTER_VARIABLE, damascene_fonts_inter::INTER_VARIABLE_ITALIC];
    let symbols =
        [dejavu::sans::regular(), dejavu::sans::bold(), dejavu::serif::regular(), dejavu::serif::bold()];
    let others =
        [ROBOTO_REGULAR, ROBOTO_MEDIUM, ROBOTO_BOLD, damascene_fonts_jetbrains_mono::JETBRAINS_MONO_VARIABLE];
    sans.into_iter().chain(symbols).chain(typst_assets::fonts()).chain(others)
}

/// The job's own fonts, those compiled in, and later the system's, each read on first use.
pub struct Fonts {
    pub book: LazyHash<FontBook>,
    own: Vec<Font>,
    slots: Vec<Slot>,
    has_system: bool,
}

struct Slot {
    info: FontInfo,
    file: Option<(PathBuf, u32)>,
    font: OnceLock<Option<Font>>,
}

impl Fonts {
    pub fn embedded() -> Self {
        let slot =
            |font: Font| Slot { info: font.info().clone(), file: None, font: OnceLock::from(Some(font)) };
        let slots = embedded_fonts().flat_map(|data| Font::iter(Bytes::new(data))).map(slot).collect();
        let mut fonts = Self { book: LazyHash::default(), own: Vec::new(), slots, has_system: false };
        fonts.catalogue();
        fonts
    }

    fn catalogue(&mut self) {
        let infos = self.own.iter().map(Font::info).chain(self.slots.iter().map(|slot| &slot.info));
        self.book = LazyHash::new(FontBook::from_infos(infos.cloned()));
    }

    pub fn set_own(&mut self, files: Vec<Bytes>) {
        if !files.is_empty() || !self.own.is_empty() {
            self.own = files.into_iter().flat_map(Font::iter).collect();
            self.catalogue();
        }
    }

    /// Whether they were added just now.
    pub fn add_system(&mut self) -> bool {
        if std::mem::replace(&mut self.has_system, true) {
            return false;
        }
        let mut system = fontdb::Database::new();
        system.load_system_fonts();
        let embedded = self.slots.iter().map(|slot| slot.info.family.clone()).collect_vec();
        for face in system.faces() {
            let fontdb::Source::File(path) = &face.source else { continue };
            let info = system.with_face_data(face.id, FontInfo::new).flatten();
            // A system's copy of an embedded family would make Latin text differ between machines.
            if let Some(info) = info.filter(|info| !embedded.contains(&info.family)) {
                self.slots.push(Slot { info, file: Some((path.clone(), face.index)), font: OnceLock::new() });
            }
        }
        self.catalogue();
        true
    }

    pub fn has(&self, family: &str) -> bool {
        self.book.contains_family(&family.to_lowercase())
    }

    /// The family that a name stands for. The error lists those with the nearest names.
    pub fn installed(&mut self, name: &str) -> Result<String, String> {
        let kind = KINDS.iter().find(|(names, _)| names.contains(&name.to_lowercase().as_str()));
        let mut wanted =
            std::iter::once(name).chain(kind.into_iter().flat_map(|(_, families)| families.iter().copied()));
        let find =
            |wanted: &str| self.book.families().find(|(family, _)| names::key(family) == names::key(wanted));
        match wanted.find_map(find).map(|(family, _)| family.to_owned()) {
            Some(family) => Ok(family),
            None if self.add_system() => self.installed(name),
            None => Err(self.refusal(name)),
        }
    }

    pub fn refusal(&self, name: &str) -> String {
        let nearest = names::nearest(name, self.book.families().map(|(family, _)| family), '"');
        format!(
            "the font \"{name}\" is not installed; the nearest are {nearest}. Install it, give its file in a brand file, or use one that is built in, such as Inter"
        )
    }

    pub fn get(&self, index: usize) -> Option<Font> {
        let Some(index) = index.checked_sub(self.own.len()) else { return self.own.get(index).cloned() };
        let slot = self.slots.get(index)?;
        let load = || {
            let (path, face) = slot.file.as_ref()?;
            Font::new(Bytes::new(std::fs::read(path).ok()?), *face)
        };
        slot.font.get_or_init(load).clone()
    }
}
