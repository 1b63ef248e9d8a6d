//! Actions: each checks its target, sends trusted input, waits for what that caused, and reports the difference.

mod choose;
mod dialog;
pub mod fill;
mod keys;
pub mod navigate;
mod offspring;
mod outcome;
pub mod pointer;
mod save;
mod script;
pub mod scroll;
mod settle;
mod slide;
mod typing;
mod upload;
pub mod wait;
