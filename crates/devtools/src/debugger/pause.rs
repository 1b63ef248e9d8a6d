//! A page that is paused: its stack, its variables, and scripts in their scope.

use crate::{
    call::Probe,
    evaluate::RUN_LIMIT_MS,
    fields::Lenient,
    remote::{brief, thrown},
    report::fit,
    sources::{Map, Position, STACK_FRAMES, Spot},
};
use serde_json::{Value, json};
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    mask::MASK,
    text::{clip, counted, one_line, quote},
};
use tabwire_driver::Session;

const GROUP: &str = "backtrace";
/// How many variables are told without being asked for.
const BRIEF_VARIABLES: usize = 12;

pub struct Pause {
    pub session: Session,
    pub params: Value,
}

pub struct Frame {
    pub spot: Spot,
    pub told: Value,
}

pub struct Variable {
    pub scope: usize,
    /// As the original source has it.
    pub name: String,
    pub minified: String,
    value: Value,
}

pub fn position_of(location: &Value) -> Position {
    (location["lineNumber"].number() as u32, location["columnNumber"].number() as u32)
}

/// The names in a script that could be variables.
fn words(script: &str) -> impl Iterator<Item = &str> {
    let chains = script.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c));
    chains
        .filter_map(|chain| chain.trim_start_matches("...").split('.').next())
        .filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}

/// An expression in original names, as one that runs in the generated code.
pub fn translate(script: &str, minified_name: impl Fn(&str) -> Option<String>) -> String {
    let mut names: Vec<_> = words(script)
        .filter_map(|word| Some((word, minified_name(word).filter(|minified| minified != word)?)))
        .collect();
    names.sort();
    names.dedup();
    if names.is_empty() {
        return script.into();
    }
    let (original, minified): (Vec<_>, Vec<_>) = names.into_iter().unzip();
    format!("(({}) => ({}\n))({})", original.join(", "), script.trim().trim_end_matches(';'), minified.join(", "))
}

impl Probe {
    pub fn pause(&self) -> Result<Arc<Pause>> {
        let running = || {
            Error::new(
                Code::NotFound,
                "the page is not paused",
                "set a breakpoint and act on the page, or use the action pause",
            )
        };
        self.state(|state| state.debugging.pause.clone()).ok_or_else(running)
    }

    /// Without tabwire's own.
    fn call_frames(&self, pause: &Pause) -> Vec<Frame> {
        let frame = |told: &Value| {
            let script =
                self.state(|state| state.registry.by_id(&pause.session.id, &told["location"]["scriptId"], false))?;
            let spot =
                Spot { url: script.url.clone(), position: Some(position_of(&told["location"])), ..Spot::of(told) };
            Some(Frame { spot, told: told.clone() })
        };
        pause.params["callFrames"].items().iter().filter_map(frame).collect()
    }

    pub fn call_frame(&self, pause: &Pause, at: usize) -> Result<Frame> {
        let mut frames = self.call_frames(pause);
        let beyond = Error::bad_argument(
            format!("the stack has {}", counted(frames.len(), "frame")),
            "give a lower call_frame; the top is 0",
        );
        if at < frames.len() { Ok(frames.swap_remove(at)) } else { Err(beyond) }
    }

    /// From the inside out, without the global ones.
    pub async fn variables(
        &self,
        pause: &Pause,
        frame: &Frame,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Variable>> {
        let (map, mut variables): (Option<Arc<Map>>, _) = (self.map_of(&frame.spot.url).await, Vec::new());
        for (at, scope) in frame.told["scopeChain"].items().iter().enumerate() {
            if scope["type"] == "global" || !is_wanted(scope["type"].text()) {
                continue;
            }
            let end = if scope["endLocation"].is_object() { position_of(&scope["endLocation"]) } else { (u32::MAX, 0) };
            for property in self.properties(&pause.session, &scope["object"]).await? {
                let minified = property["name"].text().to_owned();
                let name = map
                    .as_ref()
                    .and_then(|map| map.variable_name(position_of(&scope["startLocation"])..end, &minified));
                variables.push(Variable {
                    scope: at,
                    name: name.unwrap_or(&minified).into(),
                    value: property["value"].clone(),
                    minified,
                });
            }
        }
        Ok(variables)
    }

    /// The script may use the original names of variables.
    pub async fn evaluate_paused(&self, at: usize, script: &str, group: &str) -> Result<(Session, Value)> {
        let pause = self.pause()?;
        let frame = self.call_frame(&pause, at)?;
        let has_map = self.map_of(&frame.spot.url).await.is_some();
        let variables = self.variables(&pause, &frame, |_| has_map).await?;
        let expression = translate(script, |word| {
            variables.iter().find(|variable| variable.name == word).map(|variable| variable.minified.clone())
        });
        let params = json!({
            "callFrameId": frame.told["callFrameId"],
            "expression": expression,
            "objectGroup": group,
            "generatePreview": true,
            "silent": true,
            "timeout": RUN_LIMIT_MS,
        });
        Ok((pause.session.clone(), self.ask_in(&pause.session, "Debugger.evaluateOnCallFrame", params).await?))
    }

    pub async fn watch_line(&self, script: &str) -> String {
        let reply = self.evaluate_paused(0, script, GROUP).await.and_then(|(_, reply)| thrown(&reply).map(|()| reply));
        let value = reply.map_or_else(
            |error| format!("({})", error.what),
            |reply| self.veil.text(&brief(&reply["result"], self.veil.is_on())),
        );
        format!("watch {} = {value}", one_line(script, 100))
    }

    async fn variable_text(&self, pause: &Pause, variable: &Variable, depth: Option<u32>) -> Result<String> {
        let value = match depth {
            _ if self.veil.hides(&variable.name, variable.value["value"].text()) => MASK.into(),
            _ if variable.value.is_null() => "(not set yet)".into(),
            Some(depth) => self.expand(&pause.session, &variable.value, depth).await?,
            None => clip(&brief(&variable.value, self.veil.is_on()), 200).into(),
        };
        Ok(format!("{} = {}", one_line(&variable.name, 60), self.veil.text(&value)))
    }

    pub async fn scope_lines(&self, at: usize, depth: Option<u32>) -> Result<Vec<String>> {
        let pause = self.pause()?;
        let frame = self.call_frame(&pause, at)?;
        let (mut lines, mut scope) = (vec![format!("#{at} {}", self.frame_line(&frame.spot, u64::MAX).await)], None);
        lines.push(format!("this = {}", self.veil.text(&brief(&frame.told["this"], self.veil.is_on()))));
        for variable in self.variables(&pause, &frame, |_| true).await? {
            if scope.replace(variable.scope) != Some(variable.scope) {
                lines.push(format!("{} scope:", frame.told["scopeChain"][variable.scope]["type"].text()));
            }
            lines.push(format!("  {}", self.variable_text(&pause, &variable, depth).await?));
        }
        Ok(lines)
    }

    fn reason(&self, Pause { params, .. }: &Pause) -> String {
        let data = &params["data"];
        let hit = self.state(|state| {
            params["hitBreakpoints"].items().iter().find_map(|id| state.debugging.breakpoints.number_of(id.text()))
        });
        match (params["reason"].text(), hit) {
            (_, Some(number)) => format!(" by b{number}"),
            ("exception" | "promiseRejection", _) => {
                format!(" by the exception {}", quote(&self.veil.text(&brief(data, self.veil.is_on())), 300))
            }
            ("DOM", _) => format!(" by the DOM change {}", data["type"].text()),
            ("EventListener", _) => {
                format!(" by the event {}", one_line(data["eventName"].text().trim_start_matches("listener:"), 40))
            }
            ("XHR", _) => format!(" by the request {}", self.addresses().short(data["url"].text())),
            _ => String::new(),
        }
    }

    pub async fn describe_pause(&self) -> Result<String> {
        self.describe_stack(STACK_FRAMES).await
    }

    pub async fn describe_stack(&self, most: usize) -> Result<String> {
        let pause = self.pause()?;
        let frames = self.call_frames(&pause);
        let Some(top) = frames.first() else {
            return Ok("paused: in a script without an address; go on with devtools_debugger".into());
        };
        let place = self.place(&top.spot, u64::MAX).await;
        let code = match place.code.clone() {
            Some(code) => code,
            None => self.code_at(&pause, top).await.unwrap_or_default(),
        };
        let mut lines = vec![format!("paused:{} in {} {code}", self.reason(&pause), place.line()).trim_end().into()];
        let near = self.variables(&pause, top, |kind| matches!(kind, "local" | "block" | "catch")).await?;
        for variable in near.iter().take(BRIEF_VARIABLES) {
            lines.push(format!("  {}", self.variable_text(&pause, variable, None).await?));
        }
        lines.extend(
            (near.len() > BRIEF_VARIABLES)
                .then(|| format!("  and {} more, which the action scopes shows", near.len() - BRIEF_VARIABLES)),
        );
        lines.extend(
            top.told
                .get("returnValue")
                .map(|value| format!("  it returns {}", self.veil.text(&brief(value, self.veil.is_on())))),
        );
        for script in self.state(|state| state.debugging.watches.clone()) {
            lines.push(format!("  {}", self.watch_line(&script).await));
        }
        let mut earlier = Spot::stack(&pause.params["asyncStackTrace"]);
        earlier.iter_mut().take(1).for_each(|first| first.is_async = true);
        let callers = frames.iter().map(|frame| &frame.spot).chain(&earlier).enumerate().take(most).skip(1);
        for (at, spot) in callers {
            let mark = if at < frames.len() {
                format!("#{at}")
            } else if spot.is_async {
                "after".into()
            } else {
                "at".into()
            };
            lines.push(format!("{mark} {}", self.frame_line(spot, u64::MAX).await));
        }
        lines.push("go on with devtools_debugger".into());
        Ok(fit(lines, "ask for less"))
    }

    async fn code_at(&self, pause: &Pause, frame: &Frame) -> Option<String> {
        let script =
            self.state(|state| state.registry.by_id(&pause.session.id, &frame.told["location"]["scriptId"], false));
        let (script, (line, column)) = (script.filter(|script| self.sees_url(&script.url))?, frame.spot.position?);
        let text = self.text_of_source(&script).await.ok()?;
        let column = column.saturating_sub(if line == script.start.0 { script.start.1 } else { 0 }) as usize;
        let line = text.lines().nth(line.checked_sub(script.start.0)? as usize)?;
        let shown: String = line.chars().skip(if line.len() > 160 { column } else { 0 }).take(200).collect();
        Some(quote(shown.trim(), 160))
    }
}
