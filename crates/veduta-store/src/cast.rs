//! Characters and styles, kept under a name for later runs.

use serde::{Deserialize, Serialize};
use veduta_core::evidence::Picture;

use crate::{Error, Result, Store};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub name: String,
    pub is_style: bool,
    pub description: String,
    pub pictures: Vec<Picture>,
}

impl Store {
    pub fn save(&self, saved: &Saved) -> Result<()> {
        let body = serde_json::to_string(saved).expect("a saved entry has string keys");
        self.database().execute("INSERT INTO saved VALUES (?, ?)", [&saved.name, &body])?;
        Ok(())
    }

    /// The latest entry under each name, by name.
    pub fn cast(&self) -> Result<Vec<Saved>> {
        let database = self.database();
        let mut query =
            database.prepare_cached("SELECT body, max(rowid) FROM saved GROUP BY name ORDER BY name")?;
        let bodies = query.query_map([], |row| row.get::<_, String>(0))?;
        bodies
            .map(|body| {
                serde_json::from_str(&body?).map_err(|cause| Error::Event { run: "cast".into(), cause })
            })
            .collect()
    }

    /// Whether there was such a name.
    pub fn forget(&self, name: &str) -> Result<bool> {
        Ok(self.database().execute("DELETE FROM saved WHERE name = ?", [name])? > 0)
    }
}
