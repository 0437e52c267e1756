//! Values, units and dates; typed tables; and the query plan with its checks and its reading. Nothing here does I/O.

pub mod corrections;
pub mod date;
pub mod derive;
pub mod field;
pub mod figure;
pub mod grid;
pub mod import;
pub mod lexicon;
pub mod names;
pub mod period;
pub mod quantity;
pub mod query;
pub mod spelling;
mod table;
pub mod text;
pub mod unit;
mod value;

pub use table::{
    Column, Field, Form, Lines, OddCell, Part, Reason, SetAside, Table, publisher_in, title_of_file,
};
pub use value::{Kind, Type, Value};
