//! `devtools_elements`.

mod rules;

use crate::{
    Call, Devtool,
    call::{Probe, Visit},
    debugger::position_of,
    fields::{Lenient, choices, needed},
    ledger::{Reach, Setting},
    page::ELEMENTS,
    report::fit,
    sources::Spot,
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{
    Error, Result,
    text::{clip, counted, grouped, one_line, quote},
};
use tabwire_driver::{Element, Session};
use tabwire_engine::{DEFAULT_BUDGET, defuse_lines};

const GROUP: &str = "tabwire elements";
const STATES: [&str; 6] = ["hover", "active", "focus", "focus-visible", "focus-within", "visited"];

choices!(Action {
    Describe,
    Html,
    Rules,
    Computed,
    Box,
    Listeners,
    SetHtml,
    SetAttribute,
    SetClasses,
    SetStyle,
    Force,
    Highlight,
    Overlay
});

#[derive(Deserialize, JsonSchema)]
pub struct Elements {
    action: Option<Action>,
    target: Option<String>,
    /// An attribute or a CSS property
    name: Option<String>,
    /// The new value or HTML. Leave it out to remove
    value: Option<String>,
    /// Properties for computed; classes (-name removes); states to force, such as hover; overlays: layout_shift, paint, fps, grid. None clears
    #[serde(default)]
    names: Vec<String>,
    /// For set_style: the selector of the matched rule to edit, instead of the inline style
    rule: Option<String>,
    /// Where in long HTML to go on
    offset: Option<usize>,
    tab: Option<String>,
}

impl Devtool for Elements {
    async fn run(self, call: Call) -> Result<String> {
        let action = self.action.unwrap_or_default();
        let is_styling =
            matches!(action, Action::Rules | Action::Listeners | Action::Force | Action::Highlight | Action::Overlay);
        let feature = if is_styling || self.rule.is_some() { Feature::Styles } else { Feature::Page };
        let mut visit = call.visit_at(&self.tab, &self.target, feature).await?;
        if matches!(action, Action::Highlight | Action::Overlay) {
            return if action == Action::Highlight {
                self.highlight(&mut visit).await
            } else {
                self.overlay(&mut visit).await
            };
        }
        let is_edit = matches!(action, Action::SetHtml | Action::SetAttribute | Action::SetClasses | Action::SetStyle);
        let target =
            if is_edit { needed("target", &self.target)? } else { self.target.as_deref().unwrap_or("css=body") };
        let element = visit.element(target).await?;
        if is_edit {
            visit.obtain_scripts().await?;
        }
        let mut given = json!({ "id": element.id, "name": self.name, "value": self.value, "names": self.names, "masks": visit.veil.is_on() });
        let script = match action {
            Action::Html => return self.html(&visit, given).await,
            Action::Rules => return Ok(fit(visit.rule_lines(&element).await?, "ask for computed instead")),
            Action::Listeners => return visit.listeners(&element).await,
            Action::Force => return self.force(&visit, &element).await,
            Action::SetStyle if let Some(rule) = &self.rule => {
                return visit
                    .edit_rule(&element, rule, needed("name", &self.name)?, self.value.as_deref().unwrap_or_default())
                    .await;
            }
            Action::SetHtml => needed("value", &self.value).map(|_| "setHtml")?,
            Action::SetAttribute => needed("name", &self.name).map(|_| "attribute")?,
            Action::SetStyle => needed("name", &self.name).map(|_| "style")?,
            Action::SetClasses => needed("names", &self.names.first()).map(|_| "classes")?,
            Action::Computed => {
                given["names"] = json!(self.names.iter().chain(&self.name).collect::<Vec<_>>());
                "computed"
            }
            Action::Box => "box",
            _ => "describe",
        };
        let lines = visit.lines(&element.document, ELEMENTS, script, given).await?;
        Ok(fit(lines.iter().map(|line| visit.veil.text(line)), "name the properties"))
    }
}

fn unknown(name: &str, known: &[&str]) -> Error {
    Error::bad_argument(format!("{} is not known", quote(name, 40)), format!("give some of {}", known.join(", ")))
}

impl Elements {
    async fn html(&self, visit: &Visit, given: Value) -> Result<String> {
        let html = visit.veil.text(&visit.run::<String>(&visit.document, ELEMENTS, "html", given).await?);
        let (offset, total) = (self.offset.unwrap_or(0), html.chars().count());
        let end = offset.saturating_add(DEFAULT_BUDGET);
        let rest = if end < total {
            format!("\nleft out: {} characters; go on with offset={end}", grouped(total - end))
        } else {
            String::new()
        };
        Ok(defuse_lines(&html.chars().skip(offset).take(DEFAULT_BUDGET).collect::<String>()) + &rest)
    }

    async fn force(&self, visit: &Visit, element: &Element) -> Result<String> {
        let states: Vec<_> = self.names.iter().map(|name| name.trim_start_matches(':')).collect();
        if let Some(state) = states.iter().find(|state| !STATES.contains(state)) {
            return Err(unknown(state, &STATES));
        }
        let ((session, node), name) = (visit.node(element).await?, visit.turn.token_of(element).await?);
        let key = format!("force {} {node}", session.id);
        if states.is_empty() {
            visit.unset(|known| known == key);
            return visit.flush().await.map(|()| format!("no state is forced on {name}"));
        }
        let label = format!("{} forced on {name}", states.join(", "));
        let [on, off] = [states, Vec::new()].map(|states| json!({ "nodeId": node, "forcedPseudoClasses": states }));
        visit
            .set(Setting::new(key, Reach::Only(session)).label(&label).switch("CSS.forcePseudoState", on, off))
            .await
            .map(|_| label)
    }

    async fn highlight(&self, visit: &mut Visit) -> Result<String> {
        visit.unset(|key| key == "highlight");
        let Some(target) = &self.target else { return visit.flush().await.map(|()| "nothing is highlighted".into()) };
        let element = visit.element(target).await?;
        let (session, node) = visit.node(&element).await?;
        let tint = |r: u8, g: u8, b: u8| json!({ "r": r, "g": g, "b": b, "a": 0.5 });
        let config = json!({ "showInfo": true, "contentColor": tint(110, 170, 220), "paddingColor": tint(150, 200, 130), "marginColor": tint(245, 180, 110) });
        let label = format!("highlighting {}", visit.turn.token_of(&element).await?);
        let setting = Setting::new("highlight", Reach::Only(session))
            .label(&label)
            .step("Overlay.highlightNode", json!({ "nodeId": node, "highlightConfig": config }))
            .undo("Overlay.hideHighlight", json!({}));
        visit.allow_overlays().await?;
        visit.set(setting).await.map(|_| label)
    }

    async fn overlay(&self, visit: &mut Visit) -> Result<String> {
        let mut settings = Vec::new();
        for name in &self.names {
            let switch = |method, field: &str| {
                Setting::new(format!("overlay {name}"), Reach::Tab).switch(
                    method,
                    json!({ field: true }),
                    json!({ field: false }),
                )
            };
            let setting = match name.as_str() {
                "layout_shift" => switch("Overlay.setShowLayoutShiftRegions", "result"),
                "paint" => switch("Overlay.setShowPaintRects", "result"),
                "fps" => switch("Overlay.setShowFPSCounter", "show"),
                "grid" => {
                    let element = visit.element(needed("target", &self.target)?).await?;
                    let ((session, node), line) =
                        (visit.node(&element).await?, json!({ "r": 150, "g": 30, "b": 200, "a": 0.9 }));
                    let look = json!({ "showPositiveLineNumbers": true, "showTrackSizes": true, "gridBorderColor": line, "rowLineColor": line, "columnLineColor": line });
                    let [on, off] = [json!([{ "nodeId": node, "gridHighlightConfig": look }]), json!([])]
                        .map(|grids| json!({ "gridNodeHighlightConfigs": grids }));
                    Setting::new("overlay grid", Reach::Only(session)).switch("Overlay.setShowGridOverlays", on, off)
                }
                other => return Err(unknown(other, &["layout_shift", "paint", "fps", "grid"])),
            };
            settings.push(setting.label(format!("the overlay {name}")));
        }
        visit.unset(|key| key.starts_with("overlay "));
        visit.allow_overlays().await?;
        for setting in settings {
            visit.set(setting).await?;
        }
        visit.flush().await?;
        Ok(if self.names.is_empty() {
            "no overlay is shown".into()
        } else {
            format!("showing {}", self.names.join(", "))
        })
    }
}

impl Probe {
    async fn allow_overlays(&self) -> Result<()> {
        self.hear_styles().await?;
        self.ensure(Setting::domain("Overlay.enable", "Overlay.disable")).await
    }

    /// The element in the isolated world. It is held until the guard goes.
    pub async fn object(&self, element: &Element) -> Result<(Session, Value, impl Drop + use<>)> {
        let session = self.raw().realm(&element.document)?.session;
        let guard = scopeguard::guard(session.clone(), |session| {
            session.tell("Runtime.releaseObjectGroup", json!({ "objectGroup": GROUP }))
        });
        let asked = json!({ "expression": format!("tabwire.element({})", element.id), "uniqueContextId": element.document, "objectGroup": GROUP });
        let object = self.ask_in(&session, "Runtime.evaluate", asked).await?["result"]["objectId"].clone();
        Ok((session, object, guard))
    }

    /// The browser's number for the element.
    pub async fn node(&self, element: &Element) -> Result<(Session, Value)> {
        self.hear_styles().await?;
        let (session, object, _held) = self.object(element).await?;
        // Asking for the document again would void the numbers that are in use.
        let setting = Setting::new(format!("document {}", session.id), Reach::Only(session.clone()));
        self.ensure(setting.step("DOM.getDocument", json!({ "depth": 0 }))).await?;
        let node = self.ask_in(&session, "DOM.requestNode", json!({ "objectId": object })).await?["nodeId"].clone();
        Ok((session, node))
    }
}

impl Visit {
    /// Its own, and those around it that its events reach.
    async fn listeners(&self, element: &Element) -> Result<String> {
        const AROUND: &str = "function () { const all = []; for (let node = this; node; node = node.parentNode ?? node.host ?? node.defaultView) all.push(node); return all }";
        self.hear_scripts().await?;
        let ((session, object, _held), main) = (self.object(element).await?, self.realm()?.main);
        let ask = |method, params| self.ask_in(&session, method, params);
        let node = ask("DOM.describeNode", json!({ "objectId": object })).await?["node"]["backendNodeId"].clone();
        let own =
            ask("DOM.resolveNode", json!({ "backendNodeId": node, "executionContextId": main, "objectGroup": GROUP }))
                .await?;
        let around = ask(
            "Runtime.callFunctionOn",
            json!({ "objectId": own["object"]["objectId"], "functionDeclaration": AROUND }),
        )
        .await?;
        let (mut groups, mut counts) = (Vec::<(String, Vec<String>, String)>::new(), [0, 0]);
        for (level, holder) in self.properties(&session, &around["result"]).await?.iter().enumerate() {
            let reply =
                ask("DOMDebugger.getEventListeners", json!({ "objectId": holder["value"]["objectId"] })).await?;
            let on = if level == 0 {
                String::new()
            } else {
                format!("on {}: ", one_line(holder["value"]["description"].text(), 60))
            };
            for listener in reply["listeners"].items() {
                let Some(script) = self.state(|state| state.registry.by_id(&session.id, &listener["scriptId"], false))
                else {
                    continue;
                };
                let spot = Spot { url: script.url.clone(), position: Some(position_of(listener)), ..Spot::default() };
                let place = self.place(&spot, u64::MAX).await;
                let code = place.code.unwrap_or_else(|| quote(listener["handler"]["description"].text(), 80));
                let marks = [("useCapture", " capture"), ("passive", " passive"), ("once", " once")];
                let marks: String =
                    marks.iter().filter(|(field, _)| listener[field] == true).map(|(_, mark)| *mark).collect();
                let (kind, handler) =
                    (one_line(listener["type"].text(), 40), format!("{marks} {} {code}", place.address));
                // A library may hear every kind of event with one function.
                match groups.iter_mut().find(|(holder, _, known)| *holder == on && *known == handler) {
                    Some((_, kinds, _)) => kinds.push(kind),
                    None => groups.push((on.clone(), vec![kind], handler)),
                }
                counts[usize::from(level > 0)] += 1;
            }
        }
        let lines =
            groups.into_iter().map(|(on, kinds, handler)| format!("{on}{}{handler}", clip(&kinds.join(", "), 300)));
        let lead = format!(
            "{} has {}, and {} around it",
            self.turn.token_of(element).await?,
            counted(counts[0], "listener"),
            counts[1]
        );
        Ok(fit([lead].into_iter().chain(lines), "they are further out"))
    }
}
