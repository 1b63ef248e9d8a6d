//! Requests that agents propose as tools. One becomes a tool only when the user approves.

use super::{
    HttpTools,
    draft::{Capture, Draft, Wish},
    folder::Found,
    mask::{Mask, Veil, names_credential},
    spec::{Group, Route, Spec, full_name, group_for, origin_of, site_of},
};
use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    orders::Question,
    text::{clip, quote, short_url},
    vault::Vault,
};
use tabwire_engine::{Agent, Seen, Stores, Turn};
use tokio::{sync::watch, time::timeout};
use url::Url;

const MOST_OPEN: usize = 16;
const MOST_OPEN_OF_ONE_AGENT: usize = 4;
const REMEMBERED: usize = 64;
const LISTED_REQUESTS: usize = 20;
/// The user has to read all of it.
const MOST_CHARS: usize = 8000;
const LAPSE: Duration = Duration::from_secs(60 * 60);

pub struct Proposal {
    pub name: String,
    pub group: Option<String>,
    pub description: String,
    /// Words of the request's line in the list.
    pub request: String,
    pub params: Vec<Wish>,
    pub select: Option<String>,
}

#[derive(Default)]
pub struct Proposals(Mutex<Vec<Asked>>);

struct Asked {
    agent: String,
    name: String,
    details: Vec<String>,
    /// Unset until the user has answered.
    outcome: watch::Receiver<Option<Result<()>>>,
}

/// All that approving writes.
struct Candidate {
    group: String,
    content: Group,
    page: Url,
    secrets: Vec<(String, String)>,
}

fn mask_of(stores: &Stores) -> Mask {
    let mut veil = Veil::default();
    [&stores.cookies, &stores.local, &stores.session].into_iter().for_each(|entries| veil.hide_cookies(entries));
    stores.page.iter().filter(|(name, _)| names_credential(name)).for_each(|(_, value)| veil.hide(value));
    veil.mask()
}

/// Without its query, in which nothing tells a credential from the rest yet.
fn line_of(seen: &Seen, mask: &Mask) -> String {
    let address = mask.text(seen.sent.url.split(['?', '#']).next().unwrap_or_default());
    format!("{} {} {}", clip(&seen.method, 20), short_url(&address), seen.outcome)
}

fn capture(seen: &Seen) -> Result<Capture> {
    let unkept = || {
        let next = "propose another, or in Firefox's case send it again in a Chromium";
        Error::new(Code::Unsupported, "the request's body is long, or is no text, or was sent in Firefox", next)
    };
    Ok(Capture {
        method: seen.method.clone(),
        url: Url::parse(&seen.sent.url).map_err(Error::internal)?,
        headers: seen.sent.headers.clone(),
        body: seen.sent.body.clone().ok_or_else(unkept)?,
    })
}

fn details_of(found: &Found, page: &Url, secrets: &[(String, String)]) -> Vec<String> {
    let Spec { description, headers, body, params, select, cookies, .. } = &found.plan.spec;
    let with = if *cookies == Some(false) { "without" } else { "with" };
    let mut lines = vec![found.summary(), format!("runs in a tab of {}, {with} its cookies", origin_of(page))];
    lines.extend(headers.iter().map(|(name, value)| format!("header {name}: {value}")));
    lines.extend(body.iter().map(|body| format!("body: {body}")));
    lines.extend(secrets.iter().map(|(name, _)| format!("stores the secret {name}, as the page sent it")));
    lines.extend(select.iter().map(|path| format!("selects {path}")));
    lines.push(format!("tells agents: {description}"));
    lines.extend(params.iter().filter_map(|(name, one)| Some(format!("and of {name}: {}", one.description.as_ref()?))));
    // Marks that hide text, or turn it around, are spelled out.
    let is_unseen = |c: char| {
        c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..)
    };
    let show = |c: char| if is_unseen(c) { c.escape_default().to_string() } else { c.into() };
    lines.iter().map(|line| line.chars().map(show).collect()).collect()
}

impl HttpTools {
    /// The tab's requests that could be proposed, newest first.
    pub async fn candidates(&self, turn: Turn) -> Result<String> {
        let mask = mask_of(&turn.stores(&turn.address().await?).await?);
        let lines: Vec<_> =
            turn.seen_requests().iter().rev().take(LISTED_REQUESTS).map(|seen| line_of(seen, &mask)).collect();
        Ok(if lines.is_empty() { "the tab has made no request for you yet".into() } else { lines.join("\n") })
    }

    /// Asks the user, and waits a while. The question stays open after that.
    pub async fn propose(self: &Arc<Self>, agent: &Agent, turn: Turn, proposal: Proposal) -> Result<String> {
        let (name, candidate) = draft(agent, turn, proposal).await?;
        let mut outcome = self.ask(agent, &name, candidate)?;
        let patience = Duration::from_secs(agent.surroundings().settings.policy.approval_seconds.into());
        let _ = timeout(patience, outcome.wait_for(Option::is_some)).await;
        let told = outcome.borrow().clone();
        told.unwrap_or_else(|| {
            let what = format!("the user has been asked whether {name} may be a tool, and has not answered yet");
            Err(Error::new(Code::Pending, what, "tell them that you are waiting; find_tools has it once they agree"))
        })?;
        Ok(format!("the user has approved {name}; run it with call_tool"))
    }

    /// A proposal that has been made is not made again.
    fn ask(
        self: &Arc<Self>,
        agent: &Agent,
        name: &str,
        candidate: Candidate,
    ) -> Result<watch::Receiver<Option<Result<()>>>> {
        let Candidate { group, content, page, secrets } = &candidate;
        let found = content.tools.iter().map(|(tool, spec)| Found::new(group, &content.site, tool, spec.clone()));
        let found = found.collect::<Result<Vec<_>>>().map_err(|error| Error { code: Code::BadArgument, ..error })?;
        let details: Vec<_> = found.iter().flat_map(|found| details_of(found, page, secrets)).collect();
        if details.iter().map(String::len).sum::<usize>() > MOST_CHARS {
            let what = "the request is too long for the user to check";
            return Err(Error::new(Code::TooLarge, what, "make parameters of its long fields"));
        }
        let mut all = self.proposals.0.lock();
        let exists = self.tools().iter().any(|tool| *tool.name == *name);
        let stands = |asked: &Asked| match &*asked.outcome.borrow() {
            Some(Ok(())) => exists,
            Some(Err(error)) => error.code == Code::Denied,
            None => true,
        };
        if let Some(asked) = all.iter().find(|asked| asked.name == name && asked.details == details && stands(asked)) {
            return Ok(asked.outcome.clone());
        }
        self.folder.prepare(group, content, false)?;
        let open = || all.iter().filter(|asked| asked.outcome.borrow().is_none());
        if open().any(|asked| asked.name == name) {
            return Err(Error::new(
                Code::Busy,
                format!("another {name} waits for the user"),
                "wait, or choose another name",
            ));
        }
        if open().count() >= MOST_OPEN
            || open().filter(|asked| asked.agent == agent.name()).count() >= MOST_OPEN_OF_ONE_AGENT
        {
            return Err(Error::new(
                Code::TooLarge,
                "too many proposals wait for the user",
                "wait until they have answered",
            ));
        }
        if all.len() >= REMEMBERED {
            all.extract_if(.., |asked| asked.outcome.borrow().is_some()).next();
        }
        let question = Question::HttpTool { name: name.into(), details: details.clone() };
        let (petition, occupant) = (self.engine.petition(&agent.name(), question), self.engine.occupy());
        let ((sender, outcome), tools) = (watch::channel(None), self.clone());
        all.push(Asked { agent: agent.name(), name: name.into(), details, outcome: outcome.clone() });
        tokio::spawn(async move {
            sender.send_replace(Some(match timeout(LAPSE, petition.is_approved()).await {
                Ok(true) => tools.adopt(&candidate),
                Ok(false) => Err(Error::new(Code::Denied, "the user does not want that tool", "do without it")),
                Err(_) => Err(Error::new(Code::Cancelled, "the question lapsed", "repeat the call")),
            }));
            drop(occupant);
        });
        Ok(outcome)
    }

    fn adopt(&self, Candidate { group, content, page, secrets }: &Candidate) -> Result<()> {
        // Two answers at once must not each write the file without the other's tool.
        let _only_writer = self.proposals.0.lock();
        let (document, vault) = (self.folder.prepare(group, content, false)?.1, Vault::of(self.engine.home()));
        secrets.iter().try_for_each(|(name, value)| vault.set(page, name, value))?;
        self.folder.write(group, &document)?;
        self.tools();
        Ok(())
    }
}

/// The address, headers and body are the page's. An agent only names things, and picks what becomes a parameter.
async fn draft(agent: &Agent, turn: Turn, proposal: Proposal) -> Result<(String, Candidate)> {
    let page = turn.address().await?;
    let (mask, seen) = (mask_of(&turn.stores(&page).await?), turn.seen_requests());
    let is_meant = |seen: &&Seen| {
        let line = agent.mask(&line_of(seen, &mask)).to_lowercase();
        proposal.request.to_lowercase().split_whitespace().all(|word| line.contains(word))
    };
    let capture = capture(seen.iter().rfind(is_meant).ok_or_else(|| {
        let what = format!("the tab has made no request like {}", quote(&proposal.request, 100));
        Error::new(Code::NotFound, what, "call this without name to list them")
    })?)?;
    if site_of(&capture.url) != site_of(&page) {
        let what = format!("the request went to {}, and the tab is on {}", site_of(&capture.url), site_of(&page));
        return Err(Error::new(Code::Forbidden, what, "only the user can write a tool that crosses sites"));
    }
    let group = proposal.group.unwrap_or_else(|| group_for(&page));
    let name = full_name(&group, &proposal.name)?;
    let mut beside = page.clone();
    beside.set_path(capture.url.path());
    let stores = turn.stores(&beside).await?;
    let Draft { mut spec, secrets } =
        capture.draft(&name, &page, Route::Tab, &stores, &proposal.params, &|value| agent.holds_secret(value))?;
    (spec.description, spec.select) = (proposal.description, proposal.select);
    let tools = [(proposal.name, spec.written())].into_iter().collect();
    let content = Group { site: origin_of(&page), enabled: None, tools };
    Ok((name, Candidate { group, content, page, secrets }))
}
