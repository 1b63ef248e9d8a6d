//! Breakpoints of every kind.

use super::pause::{position_of, translate};
use crate::{
    call::{Probe, Visit},
    fields::{Lenient, choices, number_of},
    ledger::{Reach, Setting},
    sources::{File, Position, Spot},
};
use serde_json::{Value, json};
use tabwire_base::{
    Code, Error, Result,
    text::{counted, quote},
};

const MOST: usize = 200;

choices!(pub Change { Subtree, Attribute, Removal });

struct Breakpoint {
    number: u64,
    setting: Setting,
    /// The browser's, for one on a line.
    id: Option<String>,
    /// The address and hash of the bundle whose map placed it. It holds in no other build.
    build: Option<(String, String)>,
}

#[derive(Default)]
pub struct Breakpoints {
    all: Vec<Breakpoint>,
    last: u64,
}

impl Breakpoints {
    pub fn number_of(&self, id: &str) -> Option<u64> {
        self.all.iter().find(|breakpoint| breakpoint.id.as_deref() == Some(id)).map(|breakpoint| breakpoint.number)
    }

    pub fn clear(&mut self) {
        self.all.clear();
    }
}

/// Where a line of a served or an original file is in the code that runs.
pub async fn locate(visit: &Visit, url: &str, line: u32, column: Option<u32>) -> Result<(File, Spot)> {
    let file = visit.file(url).await?;
    let given: Position = (line.saturating_sub(1), column.unwrap_or(1).saturating_sub(1));
    let (url, position) = match &file {
        File::Original { script, map, source } => {
            (script.url.clone(), map.generated(*source, given).ok_or_else(|| no_code(line))?)
        }
        served => (served.url().into(), given),
    };
    Ok((file, Spot { url, position: Some(position), ..Spot::default() }))
}

pub fn no_code(line: u32) -> Error {
    Error::new(Code::NotFound, format!("no code runs at line {line}"), "read the file with devtools_sources")
}

impl Visit {
    fn next_key(&self) -> Result<(u64, String)> {
        self.state(|state| {
            let breakpoints = &mut state.debugging.breakpoints;
            if breakpoints.all.len() >= MOST {
                return Err(Error::new(Code::TooLarge, format!("the tab has {MOST} breakpoints"), "remove some"));
            }
            breakpoints.last += 1;
            Ok((breakpoints.last, format!("breakpoint {}", breakpoints.last)))
        })
    }

    /// With `log`, it only logs those expressions.
    pub async fn break_at(
        &self,
        (file, spot): (File, Spot),
        condition: Option<&str>,
        log: Option<&str>,
    ) -> Result<String> {
        let (position, (number, key)) = (spot.position.unwrap_or_default(), self.next_key()?);
        let script = match (condition, log) {
            (condition, Some(log)) => format!("({}\n) && console.log({log}\n), false", condition.unwrap_or("true")),
            (condition, None) => condition.unwrap_or_default().into(),
        };
        let compiling = json!({ "expression": format!("() => ({script}\n)"), "sourceURL": "", "persistScript": false });
        if !script.is_empty() && self.ask("Runtime.compileScript", compiling).await?["exceptionDetails"].is_object() {
            return Err(Error::new(Code::ScriptError, "the condition or log is no expression", "correct it"));
        }
        // What it throws is no error of the page's. Nor may it pass unseen, as when a bundler has inlined a variable.
        let caught = |script: String| match script.is_empty() {
            true => script,
            false => format!(
                "(() => {{ try {{ return ({script}\n) }} catch (error) {{ console.warn('b{number} threw ' + error); return {} }} }})()",
                log.is_none()
            ),
        };
        let mut params =
            json!({ "lineNumber": position.0, "columnNumber": position.1, "condition": caught(script.clone()) });
        let mut build = None;
        if let File::Original { script: bundle, map, .. } = &file {
            params["condition"] = caught(translate(&script, |name| map.minified_name(position, name))).into();
            params["scriptHash"] = bundle.hash.clone().into();
            build = Some((bundle.url.clone(), bundle.hash.clone()));
        } else {
            params["url"] = spot.url.clone().into();
        }
        let setting = Setting::new(key, Reach::Frames).step("Debugger.setBreakpointByUrl", params);
        let placed =
            self.place_breakpoint(&setting).await.map_err(|error| match error.what.contains("already exists") {
                true => Error::bad_argument("there is a breakpoint at that place", "remove it first"),
                false => error,
            })?;
        let actual = placed["locations"].items().first().map(position_of);
        let is_here = self.sources().iter().any(|source| {
            source.url == spot.url && !source.is_inline && *source.session == *self.raw().tab_session().id
        });
        if actual.is_none() && is_here {
            self.unset(|key| key == setting.key);
            return Err(no_code(position.0 + 1));
        }
        let place = self.place(&Spot { position: actual.or(spot.position), ..spot }, u64::MAX).await;
        let terms = [("if", condition), ("logs", log)]
            .map(|(word, script)| script.map(|script| format!(" {word} {}", quote(script, 100))));
        let label = format!("b{number} at {}{}", place.address, terms.into_iter().flatten().collect::<String>());
        self.state(|state| state.ledger.relabel(&setting.key, &label));
        let id = placed["breakpointId"].as_str().map(String::from);
        self.state(|state| {
            state.debugging.breakpoints.all.push(Breakpoint { number, setting: setting.label(&label), id, build })
        });
        let code =
            actual.map_or("(no loaded code is there; it waits for some)".into(), |_| place.code.unwrap_or_default());
        Ok(format!("set {label} {code}").trim_end().into())
    }

    async fn break_on(
        &self,
        what: String,
        reach: Reach,
        [set, remove]: [&'static str; 2],
        params: Value,
    ) -> Result<String> {
        let (number, key) = self.next_key()?;
        let label = format!("b{number} on {what}");
        let setting = Setting::new(key, reach).label(&label).step(set, params.clone()).undo(remove, params);
        self.set(setting.clone()).await?;
        self.state(|state| state.debugging.breakpoints.all.push(Breakpoint { number, setting, id: None, build: None }));
        Ok(format!("set {label}"))
    }

    pub async fn break_on_event(&self, name: &str) -> Result<String> {
        let methods = ["DOMDebugger.setEventListenerBreakpoint", "DOMDebugger.removeEventListenerBreakpoint"];
        self.break_on(format!("the event {}", quote(name, 40)), Reach::Frames, methods, json!({ "eventName": name }))
            .await
    }

    pub async fn break_on_request(&self, part: &str) -> Result<String> {
        let methods = ["DOMDebugger.setXHRBreakpoint", "DOMDebugger.removeXHRBreakpoint"];
        self.break_on(
            format!("requests with {}", quote(part, 100)),
            Reach::Frames,
            methods,
            json!({ "url": part.trim_matches('*') }),
        )
        .await
    }

    pub async fn break_on_change(&mut self, target: &str, change: Change) -> Result<String> {
        let element = self.element(target).await?;
        self.obtain_scripts().await?;
        let (session, node) = self.node(&element).await?;
        let kind = ["subtree-modified", "attribute-modified", "node-removed"][change as usize];
        let methods = ["DOMDebugger.setDOMBreakpoint", "DOMDebugger.removeDOMBreakpoint"];
        let what = format!("{kind} of {}", self.turn.token_of(&element).await?);
        self.break_on(what, Reach::Only(session), methods, json!({ "nodeId": node, "type": kind })).await
    }
}

impl Probe {
    async fn place_breakpoint(&self, setting: &Setting) -> Result<Value> {
        let placed = self.set(setting.clone()).await?.remove(0);
        if placed["breakpointId"].is_string() {
            let undo = json!({ "breakpointId": placed["breakpointId"] });
            self.state(|state| state.ledger.add_undo(&setting.key, "Debugger.removeBreakpoint", undo));
        }
        Ok(placed)
    }

    pub fn breakpoint_lines(&self) -> Vec<String> {
        self.state(|state| {
            let line = |breakpoint: &Breakpoint| {
                let is_stale = breakpoint
                    .build
                    .as_ref()
                    .is_some_and(|(url, hash)| state.registry.source_at(url).is_none_or(|script| script.hash != *hash));
                let remark = match state.ledger.has(&breakpoint.setting.key) {
                    false => " (off)",
                    true if is_stale => " (its bundle has changed or is not loaded; set it again)",
                    true => "",
                };
                format!("{}{remark}", breakpoint.setting.label.as_deref().unwrap_or_default())
            };
            state.debugging.breakpoints.all.iter().map(line).collect()
        })
    }

    /// That with the id, or all.
    fn chosen(&self, id: Option<&str>) -> Result<Vec<Setting>> {
        let number = id.map(|id| number_of(id, 'b')).transpose()?;
        let chosen: Vec<_> = self.state(|state| {
            let all = state.debugging.breakpoints.all.iter();
            all.filter(|one| number.is_none_or(|number| one.number == number)).map(|one| one.setting.clone()).collect()
        });
        match number.filter(|_| chosen.is_empty()) {
            Some(number) => Err(Error::new(Code::NotFound, format!("there is no breakpoint b{number}"), "list them")),
            None => Ok(chosen),
        }
    }

    pub async fn enable_breakpoints(&self, id: Option<&str>) -> Result<String> {
        let chosen = self.chosen(id)?;
        for setting in &chosen {
            if !self.is_set(&setting.key) {
                self.place_breakpoint(setting).await?;
            }
        }
        Ok(format!("enabled {}", counted(chosen.len(), "breakpoint")))
    }

    pub async fn disable_breakpoints(&self, id: Option<&str>, removes: bool) -> Result<String> {
        let chosen = self.chosen(id)?;
        let is_chosen = |key: &str| chosen.iter().any(|setting| setting.key == key);
        self.unset(is_chosen);
        self.state(|state| state.debugging.breakpoints.all.retain(|one| !(removes && is_chosen(&one.setting.key))));
        self.flush().await?;
        Ok(format!("{} {}", if removes { "removed" } else { "disabled" }, counted(chosen.len(), "breakpoint")))
    }
}
