//! The `browser_*` tools. Each checks its arguments and hands over to the engine.

mod act;
mod files;
mod see;
mod session;
mod tabs;
mod user;

use crate::Tool;
use std::{fmt::Display, ops::RangeInclusive, time::Duration};
use tabwire_base::{Error, Result};

const MOST_SECONDS: f64 = 120.0;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::of::<tabs::Tabs>(),
        Tool::of::<tabs::Navigate>(),
        Tool::of::<see::Snapshot>(),
        Tool::of::<see::Find>(),
        Tool::of::<see::Read>(),
        Tool::of::<act::Click>(),
        Tool::of::<act::Hover>(),
        Tool::of::<act::Drag>(),
        Tool::of::<act::Fill>(),
        Tool::of::<act::Keys>(),
        Tool::of::<act::Scroll>(),
        Tool::of::<act::Wait>(),
        Tool::of::<files::Screenshot>(),
        Tool::of::<act::Dialog>(),
        Tool::of::<files::Upload>(),
        Tool::of::<act::Evaluate>(),
        Tool::of::<user::Ask>(),
        Tool::of::<tabs::Status>(),
        Tool::of::<session::Session>(),
        Tool::of::<user::Domains>(),
        Tool::of::<user::Extensions>(),
        Tool::of::<see::Extract>(),
        Tool::of::<files::Download>(),
        Tool::of::<files::Pdf>(),
        Tool::of::<crate::propose::ProposeTool>(),
    ]
}

fn within<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::bad_argument(format!("{name} is {value}"), format!("give {} to {}", range.start(), range.end())))
}

fn duration(seconds: Option<f64>, default: f64) -> Result<Duration> {
    within("seconds", seconds.unwrap_or(default), 0.0..=MOST_SECONDS).map(Duration::from_secs_f64)
}

/// Declares a tool's name and kind inside its `Definition`.
macro_rules! declare {
    ($name:literal, $effect:ident, unlisted) => {
        declare!($name, $effect);
        const IS_LISTED: bool = false;
    };
    ($name:literal, $effect:ident) => {
        const NAME: &str = $name;
        const EFFECT: $crate::Effect = $crate::Effect::$effect;
    };
}
pub(crate) use declare;
