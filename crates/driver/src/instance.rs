//! A running browser, and what keeps it running.

use crate::{Driver, bidi::grid::Rental, process::Process};
use std::{path::PathBuf, sync::Arc, time::Duration};
use tokio::{sync::Mutex, time::timeout};

/// How long a browser may take to save its profile.
const LEAVE_LIMIT: Duration = Duration::from_secs(8);

pub struct Instance {
    /// Such as `chromium 156`.
    pub name: String,
    pub is_headless: bool,
    pub process_id: Option<u32>,
    /// Set if other programs may drive it too.
    pub endpoint: Option<String>,
    /// Set for a launched Chromium.
    pub recipe: Option<Recipe>,
    pub driver: Arc<dyn Driver>,
    hold: Mutex<Option<Hold>>,
}

/// What makes another browser like it, with the same way to the network.
#[derive(Clone)]
pub struct Recipe {
    pub program: PathBuf,
    pub switches: Vec<String>,
}

pub(crate) enum Hold {
    Process { process: Box<Process>, is_persistent: bool },
    Rental(Rental),
    Link,
}

impl Instance {
    pub(crate) fn new(brand: &str, version: &str, is_headless: bool, driver: Arc<dyn Driver>, hold: Hold) -> Self {
        // A remote browser may call itself anything.
        let word =
            |text: &str| text.chars().take_while(|c| c.is_alphanumeric() || " -_".contains(*c)).take(40).collect();
        let words: [String; 2] = [brand, version].map(word);
        let process_id = if let Hold::Process { process, .. } = &hold { process.child.id() } else { None };
        let name = words.join(" ").trim().into();
        Self { name, is_headless, process_id, endpoint: None, recipe: None, driver, hold: Mutex::new(Some(hold)) }
    }

    pub fn is_closed(&self) -> bool {
        self.hold.try_lock().is_ok_and(|hold| hold.is_none())
    }

    /// Returns once a launched browser is gone, a rented one is given back, or tabwire has left any other.
    pub async fn close(&self) {
        let mut held = self.hold.lock().await;
        match held.take() {
            Some(Hold::Process { mut process, is_persistent }) => {
                if is_persistent {
                    self.driver.leave().await;
                    let _ = timeout(LEAVE_LIMIT, process.child.wait()).await;
                }
                process.end().await;
            }
            Some(Hold::Rental(rental)) => {
                self.driver.leave().await;
                rental.give_back().await;
            }
            Some(Hold::Link) => self.driver.leave().await,
            None => {}
        }
    }
}
