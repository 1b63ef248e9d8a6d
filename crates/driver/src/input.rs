//! Mouse and keyboard input.

use crate::{Key, Modifiers};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// CSS pixels from the top left of the viewport.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FilePhase {
    Hover,
    Drop,
    Cancel,
}

#[derive(Debug, Clone)]
pub enum Input {
    Move(Point),
    /// A press and release. `nth` is 2 for the second click of a double click.
    Click {
        at: Point,
        button: Button,
        nth: u8,
        modifiers: Modifiers,
    },
    Wheel {
        at: Point,
        by: Point,
    },
    /// Presses the left button. Whether the page uses native drag or mouse events, `Drag` and `Release` follow.
    Grab(Point),
    Drag(Point),
    Release(Point),
    /// Files dragged in from outside the browser.
    Files {
        phase: FilePhase,
        at: Point,
        paths: Vec<PathBuf>,
    },
    KeyDown(Key, Modifiers),
    KeyUp(Key, Modifiers),
    /// Text that arrives at once, as from an input method.
    Text(String),
}
