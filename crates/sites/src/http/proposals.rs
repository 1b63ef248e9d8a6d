//! Requests that agents propose as tools.

use super::{
    HttpTools,
    draft::{Capture, Draft, Wish},
    folder::Found,
    mask::{Mask, Veil, names_credential},
    spec::{Group, Route, Spec, full_name, group_for, origin_of, site_of},
};
use crate::Offer;
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    text::{clip, quote, short_url},
    vault::Vault,
};
use tabwire_engine::{Agent, Seen, Stores, Turn};
use url::Url;

const LISTED_REQUESTS: usize = 20;
/// The user has to read all of it.
const MOST_CHARS: usize = 8000;

pub struct Proposal {
    pub name: String,
    pub group: Option<String>,
    pub description: String,
    /// Words of the request's line in the list.
    pub request: String,
    pub params: Vec<Wish>,
    pub select: Option<String>,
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
    lines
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
        let Candidate { group, content, page, secrets } = &candidate;
        let found = content.tools.iter().map(|(tool, spec)| Found::new(group, &content.site, tool, spec.clone()));
        let found = found.collect::<Result<Vec<_>>>().map_err(|error| Error { code: Code::BadArgument, ..error })?;
        let details: Vec<_> = found.iter().flat_map(|found| details_of(found, page, secrets)).collect();
        if details.iter().map(String::len).sum::<usize>() > MOST_CHARS {
            let what = "the request is too long for the user to check";
            return Err(Error::new(Code::TooLarge, what, "make parameters of its long fields"));
        }
        let (exists, tools) = (self.tools().iter().any(|tool| *tool.name == *name), self.clone());
        let obstacle = self.folder.prepare(group, content, false).err();
        let adopt = Box::new(move || tools.adopt(&candidate));
        self.proposals.propose(agent, Offer { name, details, exists, obstacle, adopt }).await
    }

    fn adopt(&self, Candidate { group, content, page, secrets }: &Candidate) -> Result<()> {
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
