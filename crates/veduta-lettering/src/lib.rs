//! The text in a picture's pixels: where its lines are, and how to set other words in matching type.
//!
//! ```text
//! picture ─▶ lines ─▶ strips ─▶ (a reader of text) ─▶ span ─▶ style ─▶ place ─▶ setting
//! ```
//!
//! It reads no text itself, and no file but fonts.

mod area;
mod blots;
mod fonts;
mod ground;
mod ink;
mod layout;
mod likeness;
mod lines;
mod located;
mod place;
mod plane;
mod setting;
mod shapes;
mod span;
mod strips;
mod style;
mod weight;

pub use area::Area;
pub use fonts::Fonts;
pub use ground::smooth_fill;
pub use ink::colour_of;
pub use lines::{Line, find_lines};
pub use setting::{Change, Error, Setting, settings};
pub use shapes::{Shape, find_shapes};
pub use span::looks_like;
pub use strips::strips;
