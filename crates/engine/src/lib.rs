//! Browsers, agents and tabs; the view of a page; actions and their waiting. All of it is written once, for any driver.

mod act;
mod agent;
mod browsers;
mod commons;
mod downloads;
mod engine;
mod ids;
mod inspect;
mod locator;
mod notes;
mod read;
mod tab;
mod target;
mod turn;
mod user;
mod view;

pub use act::{
    fill::Field,
    navigate::Destination,
    pointer::Click,
    request::{Incoming, Outgoing, Seen, Stores},
    scroll::{Direction, Scroll},
    wait::{Condition, ElementState},
    web_tools::{WebOutcome, WebTool},
};
pub use agent::{
    Agent, Intent,
    consent::Need,
    deputy::Terms,
    files::SavedFiles,
    jobs::JobWishes,
    opening::Opening,
    sign_ins::{Shelf, Whose},
};
pub use browsers::SCRIPTS;
pub use engine::{Engine, Occupant, Presence, Stay};
pub use inspect::FrameFacts;
pub use locator::{Identity, Locator};
pub use notes::{Entry, Mark, Note, Notes, Privacy, TabNote, noting};
pub use read::{
    content::Format,
    screenshot::{ImageFormat, Screenshot},
};
pub use tab::{
    Tab,
    history::{Dropped, Heard, Inspector},
};
pub use target::{is_momentary, is_selector};
pub use turn::Turn;
pub use user::{
    link::{Connected, Greeting},
    petitions::Petition,
};
pub use view::{
    label::defuse_lines,
    pager::{DEFAULT_BUDGET, MAX_BUDGET},
    snapshot::Snapshot,
};
