//! The developer tools. They alone reach past the driver's traits, through its raw channel.
//!
//! Each tool is the type of its arguments. What they learn and set in a tab is an `Inspection`, which the first call
//! makes and which ends with the lease.

mod accessibility;
mod audit;
mod call;
mod console;
mod coverage;
#[cfg(test)]
#[path = "../../driver/src/damage.rs"]
mod damage;
mod debugger;
mod elements;
mod emulation;
mod evaluate;
mod events;
mod fields;
mod files;
#[cfg(test)]
mod fuzz;
mod heap;
mod inspection;
mod issues;
mod ledger;
mod lighthouse;
mod memory;
mod network;
pub mod packages;
mod page;
mod performance;
mod profile;
mod remote;
mod report;
mod samples;
mod security;
mod session;
mod sources;
mod storage;
mod support;
mod trace;
mod veil;
mod workers;

pub use accessibility::Accessibility;
pub use audit::Audit;
pub use call::{Call, Devtool, attend};
pub use console::Console;
pub use coverage::Coverage;
pub use debugger::Debugger;
pub use elements::Elements;
pub use emulation::Emulation;
pub use evaluate::Evaluate;
pub use events::Events;
pub use lighthouse::Lighthouse;
pub use memory::Memory;
pub use network::Network;
pub use performance::Performance;
pub use profile::Profile;
pub use security::Security;
pub use session::{Capabilities, Cdp, Session};
pub use sources::Sources;
pub use storage::Storage;
pub use workers::Workers;
