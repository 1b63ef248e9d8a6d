//! Going on after a pause in the debugger.

use super::outcome::Silence;
use crate::Turn;
use tabwire_base::Result;

impl Turn {
    /// Awaits `resuming`, then replies with `line` and what came of the work that was paused.
    pub async fn go_on(&mut self, line: String, resuming: impl Future<Output = Result<()>>) -> Result<String> {
        let mut action = self.begin_unseen();
        action.followed.extend(self.tab.activity.borrow().main_document());
        resuming.await?;
        self.conclude(action, vec![line], Silence::Expected).await
    }
}
