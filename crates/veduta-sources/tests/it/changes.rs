//! A library that stays open, as under `serve`, notices each kind of change at once.

use std::fs::{create_dir_all, hard_link, remove_file, rename, write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use veduta_sources::Source;
use veduta_sources::library::Library;
use veduta_sources::tables::{Reach, Tables};

fn large_folder(root: &Path) -> PathBuf {
    let folder = root.join("outer/library");
    create_dir_all(folder.join("photos")).unwrap();
    (0..1000).for_each(|number| write(folder.join(format!("photos/p{number}.png")), "").unwrap());
    write(folder.join("sales.csv"), "Shop,Sales\nMill,1\n").unwrap();
    folder
}

fn assert_noticed(library: &Library, what: &str, change: impl FnOnce() -> std::io::Result<()>) {
    let state = || library.refresh(&|_, _| ()).unwrap();
    let before = state();
    assert_eq!([state(), state()], [before; 2]);
    change().unwrap();
    assert_ne!(state(), before, "{what}");
}

#[test]
fn each_change_is_noticed_by_the_next_refresh() {
    let root = tempfile::tempdir().unwrap();
    let (folder, outside) = (large_folder(root.path()), root.path().join("outside.csv"));
    let library = Library::open(&folder, &root.path().join("index"), &|_, _| ()).unwrap();
    let at = |name: &str| folder.join(name);
    assert_noticed(&library, "an edit", || write(at("sales.csv"), "Shop,Sales\nMill,22\n"));
    assert_noticed(&library, "a removal", || remove_file(at("photos/p1.png")));
    assert_noticed(&library, "a new folder", || {
        create_dir_all(at("new/deep")).and_then(|()| write(at("new/deep/a.md"), "# A"))
    });
    assert_noticed(&library, "an edit there", || write(at("new/deep/a.md"), "# Ash"));
    assert_noticed(&library, "corrections", || write(at("sales.csv.toml"), ""));
    assert_noticed(&library, "another folder in its place", || {
        rename(root.path().join("outer"), root.path().join("old")).map(|()| drop(large_folder(root.path())))
    });
    assert_noticed(&library, "a hard link", || {
        write(&outside, "a,b\n1,2\n").and_then(|()| hard_link(&outside, at("b.csv")))
    });
    assert_noticed(&library, "an edit by its other name", || write(&outside, "a,b\n1,234\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn an_unchanged_library_on_a_local_disk_is_not_walked() {
    let root = tempfile::tempdir_in("/dev/shm").unwrap();
    let indexes = root.path().join("index");
    let library = Library::open(&large_folder(root.path()), &indexes, &|_, _| ()).unwrap();
    let state = library.refresh(&|_, _| ()).unwrap();
    // A walk would take the index's lock, and so make this folder again.
    std::fs::remove_dir_all(&indexes).unwrap();
    assert_eq!((library.refresh(&|_, _| ()).unwrap(), indexes.exists()), (state, false));
}

#[test]
fn runs_share_tables_until_any_process_reads_a_change() {
    let root = tempfile::tempdir().unwrap();
    let file = root.path().join("sales.csv");
    let save = |rows: &str| write(&file, format!("Shop,Sales\n{rows}")).unwrap();
    let open = || Arc::new(Library::open(&file, &root.path().join("index"), &|_, _| ()).unwrap());
    save("Mill,1\n");
    let library = open();
    let table = || Tables::of(&[library.clone() as Arc<dyn Source>], Reach::Files).unwrap().list.remove(0);
    assert!(Arc::ptr_eq(&table(), &table()));
    save("Mill,1\nWeir,5\n");
    library.refresh(&|_, _| ()).unwrap();
    assert_eq!(table().rows, 2);
    save("Mill,1\nWeir,5\nFord,3\n");
    open();
    assert_eq!(table().rows, 3);
}
