//! Letting a page in: by the user's approval of its origin, by a pairing token, or by resuming.

use super::{
    Apps,
    wire::{App, Greeting, PROTOCOL},
};
use parking_lot::Mutex;
use std::{
    collections::VecDeque,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    apps::Origin,
    orders::Question,
    pairing::{Secret, random_word},
    text::one_line,
};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, timeout},
};

const APPROVAL_LIMIT: Duration = Duration::from_secs(130);
const PAIRING_LASTS: Duration = Duration::from_secs(2 * 60);
const RESUMING_LASTS: Duration = Duration::from_secs(5 * 60);
/// How long a page's earlier connection may take to be seen to have closed.
const HANDOVER: Duration = Duration::from_millis(500);
const MOST_PASSES: usize = 256;
const MOST_WAITING: usize = 8;
const MOST_WAITING_OF_ORIGIN: usize = 3;
/// Any site can raise a question, so none may do it often: in that time, all together, and one alone.
const NAGGING: (Duration, usize, usize) = (Duration::from_secs(10 * 60), 20, 5);

/// A page that has been let in.
#[derive(Clone)]
pub struct Guest {
    pub id: u64,
    pub origin: Origin,
    pub app: App,
    /// It came by a pairing token, so it needs no approval.
    pub is_paired: bool,
}

/// Lets one page in, once.
struct Pass {
    secret: Secret,
    origin: Origin,
    ends: Instant,
    /// Unset for a pairing token.
    resumes: Option<Guest>,
}

#[derive(Default)]
pub struct Door {
    passes: Mutex<VecDeque<Pass>>,
    new_pass: Notify,
    /// For each waiting page, its origin's one question, which holds the answer once there is one.
    waiting: Mutex<Vec<(Origin, watch::Receiver<Option<bool>>)>>,
    asked: Mutex<VecDeque<(Instant, Origin)>>,
    last_id: AtomicU64,
}

impl Door {
    pub fn invite(&self, origin: Origin) -> Secret {
        let secret = Secret(random_word());
        self.keep(Pass { secret: secret.clone(), origin, ends: Instant::now() + PAIRING_LASTS, resumes: None });
        secret
    }

    /// From the end of its connection on, so that a copy of the tab cannot take its place.
    pub fn expect_back(&self, guest: Guest, secret: Secret) {
        self.keep(Pass {
            secret,
            origin: guest.origin.clone(),
            ends: Instant::now() + RESUMING_LASTS,
            resumes: Some(guest),
        });
    }

    fn keep(&self, pass: Pass) {
        let mut passes = self.passes.lock();
        passes.push_front(pass);
        passes.truncate(MOST_PASSES);
        self.new_pass.notify_waiters();
    }

    /// False if it had no pass.
    pub fn revoke(&self, origin: &Origin) -> bool {
        let mut passes = self.passes.lock();
        let before = passes.len();
        passes.retain(|pass| pass.origin != *origin);
        passes.len() < before
    }

    async fn redeem(&self, origin: &Origin, secret: &str, app: Option<&App>) -> Result<Pass> {
        let is_meant = |pass: &Pass| {
            let is_for_it =
                pass.origin == *origin && pass.resumes.as_ref().map(|guest| &guest.app.id) == app.map(|app| &app.id);
            pass.secret.is(secret.trim()) && is_for_it && pass.ends > Instant::now()
        };
        let found = async {
            loop {
                let news = self.new_pass.notified();
                if let mut passes = self.passes.lock()
                    && let Some(pass) = passes.iter().position(is_meant).and_then(|at| passes.remove(at))
                {
                    return pass;
                }
                news.await;
            }
        };
        let what = "the credential is wrong, used up, too old or another origin's";
        timeout(HANDOVER, found).await.map_err(|_| Error::new(Code::BadCredential, what, "connect without it"))
    }

    fn note_question(&self, origin: &Origin) -> Result<()> {
        let ((time, most, most_of_origin), mut asked) = (NAGGING, self.asked.lock());
        asked.retain(|(when, _)| when.elapsed() < time);
        if asked.len() >= most || asked.iter().filter(|(_, other)| other == origin).count() >= most_of_origin {
            return Err(busy("the user has been asked too often", origin));
        }
        asked.push_back((Instant::now(), origin.clone()));
        Ok(())
    }
}

fn busy(what: &str, origin: &Origin) -> Error {
    Error::new(Code::Busy, what, format!("try later; the user can also run `tabwire apps allow {origin}`"))
}

impl Apps {
    pub(super) fn allows(&self, origin: &Origin) -> bool {
        self.origins.approved().contains(origin)
            || self.engine.settings().is_ok_and(|settings| settings.apps.origins.contains(origin))
    }

    /// `announce` is called if the page has to wait for the user.
    pub(super) async fn admit(&self, origin: Origin, greeting: Greeting, announce: impl FnOnce()) -> Result<Guest> {
        let Greeting::Hello { protocols, app, resume, pairing } = greeting;
        if !protocols.contains(&PROTOCOL) {
            let what = format!("this tabwire speaks only protocol {PROTOCOL}");
            return Err(Error::new(Code::Unsupported, what, "use its own /tabwire.js, or update it"));
        }
        if !(1..=64).contains(&app.id.len()) || !app.id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        {
            return Err(Error::bad_argument("the appId is unfit", "give up to 64 letters, digits, -, _ and ."));
        }
        let app = App { name: one_line(&app.name, 60), version: one_line(&app.version, 30), ..app };
        let (earlier, is_paired) = match (resume, pairing) {
            (Some(secret), _) => (self.door.redeem(&origin, &secret, Some(&app)).await?.resumes, false),
            (None, Some(secret)) => self.door.redeem(&origin, &secret, None).await.map(|_| (None, true))?,
            (None, None) => (None, false),
        };
        let is_paired = is_paired || earlier.as_ref().is_some_and(|guest| guest.is_paired);
        if !is_paired && !self.allows(&origin) {
            let late = |_| Error::new(Code::Timeout, "the user has not answered", "connect again when they are there");
            timeout(APPROVAL_LIMIT, self.await_approval(&origin, &app, announce)).await.map_err(late)??;
        }
        let id = earlier.map_or_else(|| self.door.last_id.fetch_add(1, Relaxed) + 1, |guest| guest.id);
        Ok(Guest { id, origin, app, is_paired })
    }

    async fn await_approval(&self, origin: &Origin, app: &App, announce: impl FnOnce()) -> Result<()> {
        let denied = || Error::new(Code::Denied, format!("the user has not approved {origin}"), "go on without agents");
        if !self
            .engine
            .settings()
            .is_ok_and(|settings| settings.apps.ask && settings.policy.domains().permits(&origin.url()))
        {
            return Err(denied());
        }
        let mut answered = {
            let mut waiting = self.door.waiting.lock();
            let fellows: Vec<_> =
                waiting.iter().filter(|(other, _)| other == origin).map(|(_, answer)| answer.clone()).collect();
            if waiting.len() >= MOST_WAITING || fellows.len() >= MOST_WAITING_OF_ORIGIN {
                return Err(busy("too many pages wait for the user", origin));
            }
            let answer = fellows.first().cloned().map_or_else(|| self.raise(origin, app), Ok)?;
            waiting.push((origin.clone(), answer.clone()));
            answer
        };
        let _leaves = scopeguard::guard((), |()| {
            _ = self.door.waiting.lock().extract_if(.., |(other, _)| other == origin).next()
        });
        let mut changes = self.engine.offers();
        announce();
        while !self.allows(origin) {
            let verdict = *answered.borrow_and_update();
            match verdict {
                Some(true) => return self.origins.approve(origin),
                Some(false) => return Err(denied()),
                None => tokio::select! {
                    _ = answered.changed() => {}
                    _ = changes.changed() => {}
                },
            }
        }
        Ok(())
    }

    /// The question stays for as long as any page listens for its answer.
    fn raise(&self, origin: &Origin, app: &App) -> Result<watch::Receiver<Option<bool>>> {
        self.door.note_question(origin)?;
        let details = vec![
            format!("It calls itself {} {} ({}).", app.name, app.version, app.id),
            "If you allow it, every agent can call what this origin's pages publish, until you revoke that.".into(),
        ];
        let question = Question::App { origin: origin.to_string(), app: app.id.clone(), details };
        let (petition, (shared, answer)) = (self.engine.petition("A web page", question), watch::channel(None));
        tokio::spawn(async move {
            tokio::select! {
                is_approved = petition.is_approved() => drop(shared.send_replace(Some(is_approved))),
                () = shared.closed() => {}
            }
        });
        Ok(answer)
    }
}
