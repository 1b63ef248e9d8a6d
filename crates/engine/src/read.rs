//! Reading a page in other forms than the view.

mod annotate;
pub mod content;
mod extract;
mod find;
mod pdf;
pub mod screenshot;
mod tables;
