//! Positions in scripts, told in original sources where there is a source map.

use super::map::{Map, Position};
use crate::{
    call::Probe,
    fields::Lenient,
    files::heavy,
    network::{Body, Exchange, header},
    page,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::{collections::HashMap, sync::Arc, time::Duration};
use tabwire_base::{
    site::origin_only,
    text::{clip, one_line, quote},
};
use tokio::time::timeout;
use url::Url;

pub const STACK_FRAMES: usize = 8;
const KEPT_FRAMES: usize = 16;
const KEPT_MAPS: usize = 2000;
const KEPT_BYTES: usize = 64 << 20;
const URL_CHARS: usize = 2000;
const MAP_BYTES: u64 = 64 << 20;
const LOAD_LIMIT: Duration = Duration::from_secs(5);
/// A call that only names positions starts no further load after this long.
const PATIENCE: Duration = Duration::from_secs(5);
const SCRIPT_ENDINGS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "tsx", "vue", "svelte"];

/// A position in generated code, counted from 0.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Spot {
    pub url: String,
    /// Unset if only the address is known.
    pub position: Option<Position>,
    pub function: String,
    /// Set if it only started, earlier, the work that the frame before it does.
    pub is_async: bool,
}

impl Spot {
    pub fn of(frame: &Value) -> Self {
        let line = frame["lineNumber"].as_u64().map(|line| line as u32);
        Self {
            url: clip(frame["url"].text(), URL_CHARS).into(),
            position: line.map(|line| (line, frame["columnNumber"].number() as u32)),
            function: one_line(frame["functionName"].text(), 80),
            is_async: false,
        }
    }

    /// Frames without an address are tabwire's own or the agent's, and are left out.
    pub fn stack(trace: &Value) -> Vec<Self> {
        let parts = std::iter::successors(Some(trace), |trace| trace.get("parent")).enumerate();
        let frames = parts.flat_map(|(part, trace)| {
            let own = trace["callFrames"].items().iter().filter(|frame| !frame["url"].text().is_empty());
            own.enumerate().map(move |(at, frame)| Self { is_async: part > 0 && at == 0, ..Self::of(frame) })
        });
        frames.take(KEPT_FRAMES).collect()
    }

    /// From an error's `stack`, as V8 writes that.
    pub fn stack_in_text(text: &str) -> Vec<Self> {
        let read = |line: &str| {
            let line = line.strip_prefix("    at ")?;
            let (line, is_async) = line.strip_prefix("async ").map_or((line, false), |rest| (rest, true));
            let (function, place) = line.strip_suffix(')').and_then(|line| line.split_once(" (")).unwrap_or(("", line));
            let mut parts = place.rsplitn(3, ':');
            let mut number = || parts.next()?.parse::<u32>().ok()?.checked_sub(1);
            let (column, line) = (number()?, number()?);
            let url = parts.next().filter(|url| url.contains("://") && !url.contains(' '))?;
            let url = clip(url, URL_CHARS).into();
            Some(Self { url, position: Some((line, column)), function: one_line(function, 80), is_async })
        };
        text.lines().filter_map(read).take(KEPT_FRAMES).collect()
    }

    pub fn position(&self) -> (&str, Option<Position>) {
        (&self.url, self.position)
    }
}

/// By the address of their script. That a script has none is kept too.
#[derive(Default)]
pub struct Maps(HashMap<String, Loaded>);

struct Loaded {
    map: Option<Arc<Map>>,
    /// It holds for this top document, and for any script with this hash.
    load: u64,
    hash: Option<String>,
}

/// A position as a person would look for it.
pub struct Place {
    pub function: String,
    /// Such as `/src/cart.js:12:5`.
    pub address: String,
    /// That line, if the map has it.
    pub code: Option<String>,
}

impl Place {
    pub fn unmapped(spot: &Spot, addresses: &crate::call::Addresses) -> Self {
        let position = spot
            .position
            .map(|(line, column)| format!(":{}:{}", u64::from(line) + 1, u64::from(column) + 1))
            .unwrap_or_default();
        Self { function: spot.function.clone(), address: addresses.short(&spot.url) + &position, code: None }
    }

    pub fn line(&self) -> String {
        format!("{} {}", self.function, self.address).trim().into()
    }
}

impl Probe {
    /// For a position from the top document with that number.
    pub async fn place(&self, spot: &Spot, load: u64) -> Place {
        let addresses = self.addresses();
        let mapped = async {
            let position = spot.position.filter(|_| load >= self.tab.loads() || self.is_unchanged(&spot.url))?;
            let map = if self.began.elapsed() < PATIENCE {
                self.map_of(&spot.url).await?
            } else {
                self.known_map(&spot.url)??
            };
            let original = map.original(position)?;
            let minified = spot.function.rsplit('.').next().unwrap_or_default();
            Some(Place {
                function: map
                    .function_name(position, minified)
                    .map_or_else(|| spot.function.clone(), |name| one_line(name, 80)),
                address: format!(
                    "{}:{}:{}",
                    addresses.short(&map.sources[original.source]),
                    original.line + 1,
                    original.column + 1
                ),
                code: map.line_of(original).map(|code| quote(code, 160)),
            })
        };
        mapped.await.unwrap_or_else(|| Place::unmapped(&Spot { url: self.known_url(spot), ..spot.clone() }, &addresses))
    }

    /// A page knows its scripts' addresses, but the browser may name one that a redirect led to.
    pub fn known_url(&self, spot: &Spot) -> String {
        if spot.position.is_some() || self.sees_url(&spot.url) {
            self.agent.mask(&spot.url)
        } else {
            origin_only(&spot.url)
        }
    }

    pub async fn frame_line(&self, spot: &Spot, load: u64) -> String {
        self.place(spot, load).await.line()
    }

    /// The first frames, the top one with its code.
    pub async fn stack_lines(&self, stack: &[Spot], load: u64) -> Vec<String> {
        let mut lines = Vec::new();
        for spot in stack {
            let place = self.place(spot, load).await;
            let code =
                place.code.as_ref().filter(|_| lines.is_empty()).map(|code| format!(" {code}")).unwrap_or_default();
            lines.push(format!("  {} {}{code}", if spot.is_async { "after" } else { "at" }, place.line()));
        }
        lines
    }

    /// Whether the script is the same in each load that is remembered, so that today's map fits an earlier stack.
    fn is_unchanged(&self, url: &str) -> bool {
        let version = |exchange: &Exchange| {
            let marks =
                ["etag", "last-modified"].map(|name| header(&exchange.response_headers, name).map(String::from));
            (marks, exchange.size.filter(|_| exchange.source.is_none()).map(|size| size as u64))
        };
        self.state(|state| {
            let fetched = state.exchanges.all().filter(|exchange| {
                exchange.url == url && exchange.source != Some("cache") && exchange.status != Some(304)
            });
            let mut versions: Vec<_> = fetched.map(version).collect();
            versions.dedup();
            versions.len() <= 1
        })
    }

    /// For a style sheet that has been edited, whose positions have moved.
    pub fn drop_map(&self, url: &str) {
        let loaded = Loaded { map: None, load: self.tab.loads(), hash: None };
        self.state(|state| state.maps.0.insert(url.into(), loaded));
    }

    pub fn known_map(&self, url: &str) -> Option<Option<Arc<Map>>> {
        let load = self.tab.loads();
        self.state(|state| {
            let (known, script) = (state.maps.0.get(url)?, state.registry.source_at(url));
            let hashes = known.hash.as_ref().zip(script).filter(|_| known.map.is_some());
            hashes.map_or(known.load == load, |(hash, script)| *hash == script.hash).then(|| known.map.clone())
        })
    }

    pub async fn map_of(&self, url: &str) -> Option<Arc<Map>> {
        if url.is_empty() || !self.sees_url(url) {
            return None;
        }
        if let Some(known) = self.known_map(url) {
            return known;
        }
        let load = self.tab.loads();
        let map = timeout(LOAD_LIMIT * 2, self.load_map(url)).await.ok().flatten().map(Arc::new);
        self.state(|state| {
            let maps = &mut state.maps.0;
            if maps.len() >= KEPT_MAPS
                || maps.values().flat_map(|known| &known.map).map(|map| map.bytes).sum::<usize>() > KEPT_BYTES
            {
                maps.clear();
            }
            let hash =
                state.registry.source_at(url).filter(|source| !source.is_style).map(|script| script.hash.clone());
            // A pause may be all that kept it from loading.
            if map.is_some() || state.debugging.pause.is_none() {
                maps.insert(url.into(), Loaded { map: map.clone(), load, hash });
            }
        });
        map
    }

    /// Where the page must load its maps itself, it cannot once it is paused.
    pub async fn load_maps_ahead(&self) {
        let scripts = self.sources().into_iter().filter(|source| !source.is_style && !source.map_url.is_empty());
        for script in scripts {
            if !self.loads_directly() && self.began.elapsed() < PATIENCE {
                self.map_of(&script.url).await;
            }
        }
    }

    /// The browser's own way is not bound by the page's rules, but needs a spare tab.
    fn loads_directly(&self) -> bool {
        self.is_cdp() && !self.tab.needs_leave()
    }

    async fn load_map(&self, url: &str) -> Option<Map> {
        let (text, map_url) = self.script_with_map(url).await?;
        let (json, base) = match map_url.strip_prefix("data:").and_then(|data| data.split_once(',')) {
            Some((kind, data)) if kind.ends_with("base64") => (BASE64_STANDARD.decode(data).ok()?, url.into()),
            Some((_, data)) => (percent_encoding::percent_decode_str(data).collect(), url.into()),
            None => {
                let full = Url::parse(url).ok()?.join(&map_url).ok()?;
                (self.load(&full).await?.into_bytes(), String::from(full))
            }
        };
        heavy(move || Ok(Map::parse(&json, &base, &text))).await.ok()?
    }

    /// The text of a script that names a map, and that name.
    async fn script_with_map(&self, url: &str) -> Option<(String, String)> {
        let address = Url::parse(url).ok()?;
        // A bundler's development server may make scripts up in the page, under addresses of its own.
        if self.is_cdp() && !matches!(address.scheme(), "http" | "https" | "file") {
            self.hear_scripts().await.ok()?;
        }
        if let Some(script) = self.state(|state| state.registry.source_at(url)) {
            let script = Some(script).filter(|script| !script.map_url.is_empty() && !script.is_inline)?;
            return Some((self.text_of_source(&script).await.ok()?, script.map_url.clone()));
        }
        let exchange = self.state(|state| state.exchanges.all().rfind(|exchange| exchange.url == url).cloned());
        // Asking for anything but a script again could do something.
        let is_named_so = address.path().rsplit_once('.').is_some_and(|(_, ending)| SCRIPT_ENDINGS.contains(&ending));
        exchange.as_ref().map_or(is_named_so, |exchange| exchange.kind == "script").then_some(())?;
        let body = match &exchange {
            Some(exchange) => self.response_body(exchange).await,
            None => None,
        };
        let text = match body {
            Some(Body::Text(text)) if !text.is_empty() => text.to_string(),
            _ => self.load(&address).await?,
        };
        let in_header = exchange.as_ref().and_then(|exchange| {
            ["sourcemap", "x-sourcemap"].iter().find_map(|name| header(&exchange.response_headers, name))
        });
        let in_text = || {
            let at = ["//# sourceMappingURL=", "//@ sourceMappingURL="]
                .iter()
                .filter_map(|mark| text.rfind(mark).map(|at| at + mark.len()))
                .max()?;
            text[at..].split_whitespace().next().filter(|name| !name.contains(['"', '\'', '`']))
        };
        let map_url = in_header.or_else(in_text)?.to_owned();
        Some((text, map_url))
    }

    /// The text at `url`, as the page would get it. That asks nobody for leave.
    pub async fn load(&self, url: &Url) -> Option<String> {
        let is_local = url.scheme() == "file" && self.tab.url().starts_with("file:");
        let is_fit = (url.scheme().starts_with("http") || is_local) && self.sees_url(url.as_str());
        self.agent.require_loadable(&self.tab, url).ok().filter(|()| is_fit)?;
        if is_local {
            let (path, _) = self
                .agent
                .surroundings()
                .folders
                .readable(&url.to_file_path().ok()?)
                .ok()
                .filter(|(_, size)| *size <= MAP_BYTES)?;
            return tokio::fs::read_to_string(path).await.ok();
        }
        self.state(|state| state.messages.expect_own(url.as_str()));
        let loading = async {
            if self.loads_directly() {
                let file = self.agent.scratch_file().ok()?;
                // A page must not have requests sent with another site's cookies.
                let is_own = Url::parse(&self.tab.url()).is_ok_and(|page| page.origin() == url.origin());
                self.raw().load(url.as_str(), &file, is_own).await.ok()?;
                file.metadata().ok().filter(|facts| facts.len() <= MAP_BYTES)?;
                return tokio::fs::read_to_string(&file).await.ok();
            }
            // A request that CORS bars would put an error into the page's console.
            let origin = url.origin().ascii_serialization() + "/";
            let is_shared = |exchange: &Exchange| {
                exchange.url.starts_with(&origin)
                    && header(&exchange.response_headers, "access-control-allow-origin").is_some()
            };
            let is_shared = self.state(|state| state.exchanges.all().any(is_shared));
            let given = json!({ "url": url.as_str(), "limit": MAP_BYTES, "isShared": is_shared });
            for frame in self.frames() {
                match self.run(&frame.document, page::NETWORK, "load", given.clone()).await.ok()? {
                    Value::Null => {}
                    loaded => return loaded.as_str().map(String::from),
                }
            }
            None
        };
        timeout(LOAD_LIMIT, self.tab.unlogged(url.as_str(), loading)).await.ok()?
    }
}
