//! Knowing that a large library has not changed, without a look at each file.
//!
//! Only Linux queues a change's notice before the writer goes on. Elsewhere a run that starts just after a save could
//! miss it, so each file is looked at.

use std::fs::Metadata;
use std::path::PathBuf;

use kernel::Notices;
use walkdir::DirEntry;

/// Fewer files are looked at about as fast as a watch is set.
const LEAST_FILES: usize = 1000;

/// What a walk of the library met.
#[derive(Default)]
pub struct Extent {
    folders: Vec<PathBuf>,
    files: usize,
    /// Something in it can change with no notice to its folder.
    has_blind_spot: bool,
}

impl Extent {
    pub fn note_entry(&mut self, entry: &walkdir::Result<DirEntry>) {
        self.has_blind_spot |= entry.as_ref().ok().is_none_or(DirEntry::path_is_symlink);
        self.folders
            .extend(entry.iter().filter(|own| own.file_type().is_dir()).map(|own| own.path().to_owned()));
    }

    pub fn note_file(&mut self, metadata: &Metadata) {
        self.files += 1;
        self.has_blind_spot |= kernel::has_other_names(metadata);
    }
}

#[derive(Default)]
pub struct Watch {
    last_walk: Extent,
    /// With the state that the files had once these were asked for.
    notices: Option<(Notices, [u8; 32])>,
}

impl Watch {
    pub fn unchanged_state(&self) -> Option<[u8; 32]> {
        self.notices.as_ref().filter(|(notices, _)| notices.are_none()).map(|(_, state)| *state)
    }

    /// Watches the folders of the last walk while `walk` makes another, so that no change falls between the two.
    pub fn during<E>(
        &mut self,
        walk: impl FnOnce(&mut Extent) -> Result<[u8; 32], E>,
    ) -> Result<[u8; 32], E> {
        let Self { last_walk, .. } = std::mem::take(self);
        let is_worthwhile = last_walk.files >= LEAST_FILES && !last_walk.has_blind_spot;
        let notices = is_worthwhile.then(|| Notices::of(&last_walk.folders)).flatten();
        let state = walk(&mut self.last_walk)?;
        let covers_all = self.last_walk.folders == last_walk.folders && !self.last_walk.has_blind_spot;
        self.notices = notices.filter(|_| covers_all).map(|notices| (notices, state));
        Ok(state)
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    use std::fs::Metadata;
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::MetadataExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    /// ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs. A network's or a host's disk gives no notice of others' writes.
    const LOCAL_DISKS: [u32; 7] =
        [0xEF53, 0x5846_5342, 0x9123_683E, 0xF2F5_2010, 0x2FC1_2FC1, 0x0102_1994, 0x794C_7630];

    pub struct Notices {
        queue: OwnedFd,
        root: (PathBuf, Option<(u64, u64)>),
    }

    fn identity(folder: &Path) -> Option<(u64, u64)> {
        folder.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
    }

    pub fn has_other_names(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }

    impl Notices {
        /// None where a folder cannot be watched, as past the user's limit on watches.
        pub fn of(folders: &[PathBuf]) -> Option<Self> {
            let root = folders.first().map(|root| (root.clone(), identity(root)))?;
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            let changes =
                WatchFlags::ALL_EVENTS - WatchFlags::ACCESS - WatchFlags::OPEN - WatchFlags::CLOSE_NOWRITE;
            for folder in folders {
                LOCAL_DISKS.contains(&(rustix::fs::statfs(folder).ok()?.f_type as u32)).then_some(())?;
                inotify::add_watch(&queue, folder, changes).ok()?;
            }
            Some(Self { queue, root })
        }

        pub fn are_none(&self) -> bool {
            // Replacing a folder above the library gives no notice.
            rustix::io::ioctl_fionread(&self.queue) == Ok(0) && identity(&self.root.0) == self.root.1
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    pub enum Notices {}

    pub fn has_other_names(_: &std::fs::Metadata) -> bool {
        false
    }

    impl Notices {
        pub fn of(_: &[std::path::PathBuf]) -> Option<Self> {
            None
        }

        pub fn are_none(&self) -> bool {
            match *self {}
        }
    }
}
