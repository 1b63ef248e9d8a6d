//! Actions: each checks its target, sends trusted input, waits for what that caused, and reports the difference.

mod choose;
mod dialog;
pub mod fill;
mod keys;
pub mod navigate;
mod offspring;
mod outcome;
pub mod pointer;
pub mod request;
mod resume;
mod save;
mod script;
pub mod scroll;
mod secret;
pub(crate) mod settle;
mod slide;
mod typing;
mod upload;
pub mod wait;
pub mod web_tools;

/// Runs `stop` if the call is cancelled or runs out of time, as the browser would go on with what `work` began.
async fn unless_given_up<T>(work: impl Future<Output = T>, stop: impl FnOnce()) -> T {
    let armed = scopeguard::guard(stop, |stop| stop());
    let outcome = work.await;
    drop(scopeguard::ScopeGuard::into_inner(armed));
    outcome
}
