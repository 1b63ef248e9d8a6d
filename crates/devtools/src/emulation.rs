//! `devtools_emulation`.

mod screen;

use crate::{
    Call, Devtool,
    call::Visit,
    fields::{Lenient, choices, within},
    ledger::{Reach, Setting},
    network::{Link, Preset},
    page::ELEMENTS,
    report::{fit, listing},
    support::Feature,
};
use schemars::JsonSchema;
use screen::Device;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{
    Error, Result,
    text::{one_line, quote},
};
use url::Url;

/// The keys of all its settings start with this.
const GROUP: &str = "emulate ";
const ACCURACY_METRES: u32 = 10;

choices!(Action { Status, Set, Reset, Animations });
choices!(Scheme { Light, Dark });
choices!(Contrast { More, Less, NoPreference });
choices!(Media { Screen, Print });
choices!(Sight { None, BlurredVision, ReducedContrast, Achromatopsia, Deuteranopia, Protanopia, Tritanopia });

#[derive(Deserialize, JsonSchema)]
pub struct Emulation {
    action: Option<Action>,
    device: Option<Device>,
    width: Option<u32>,
    height: Option<u32>,
    /// Device pixels for each CSS pixel
    scale: Option<f64>,
    mobile: Option<bool>,
    touch: Option<bool>,
    user_agent: Option<String>,
    /// Shrink the picture to fit the window
    fit: Option<bool>,
    /// This many times slower
    cpu: Option<f64>,
    network: Option<Preset>,
    /// latitude,longitude
    location: Option<String>,
    locale: Option<String>,
    timezone: Option<String>,
    color_scheme: Option<Scheme>,
    reduced_motion: Option<bool>,
    forced_colors: Option<bool>,
    contrast: Option<Contrast>,
    media: Option<Media>,
    vision: Option<Sight>,
    /// Of animations: 0 stops them, 1 is normal
    speed: Option<f64>,
    tab: Option<String>,
}

/// One command does several things, so what earlier calls chose for it is kept.
#[derive(Clone, Default)]
pub struct Choices {
    screen: screen::Screen,
    user_agent: Option<String>,
    locale: Option<String>,
    media: Media,
    features: std::collections::BTreeMap<&'static str, String>,
}

fn setting(name: &str, reach: Reach, value: impl std::fmt::Display) -> Setting {
    Setting::new(format!("{GROUP}{name}"), reach).label(format!("{name}: {value}"))
}

/// A command of WebDriver BiDi, which `null` undoes.
fn in_firefox(visit: &Visit, name: &str, (method, field): (&'static str, &str), value: Value) -> Setting {
    let label = value.as_str().map_or_else(|| value.to_string(), |text| quote(text, 200));
    let [on, off] = [value, Value::Null].map(|value| json!({ field: value, "contexts": [visit.tab.main_frame()] }));
    setting(name, Reach::Browser, label).switch(method, on, off)
}

impl Devtool for Emulation {
    async fn run(self, call: Call) -> Result<String> {
        let visit = call.visit(&self.tab, Feature::Emulation).await?;
        if self.action == Some(Action::Reset) {
            visit.unset(|key| key.starts_with(GROUP));
            visit.state(|state| state.emulation = Choices::default());
        }
        let (mut choices, link) =
            (visit.state(|state| state.emulation.clone()), Link { preset: self.network, ..Link::default() });
        if self.locale.is_some() || self.timezone.is_some() {
            let given = json!({ "locale": self.locale, "timeZone": self.timezone });
            visit.run::<Value>(&visit.document, ELEMENTS, "requireKnown", given).await?;
        }
        let mut settings = self.screen(&visit, &mut choices).await?;
        settings.extend(self.identity(&visit, &mut choices)?);
        settings.extend(self.whereabouts(&visit)?);
        settings.extend(self.conditions(&visit, &mut choices)?);
        if self.action == Some(Action::Set) && settings.is_empty() && self.network.is_none() {
            return Err(Error::bad_argument("nothing is given to set", "give device, locale or another option"));
        }
        if self.network.is_some() {
            link.check(&visit)?;
            visit.throttle(&link).await?;
        }
        for setting in settings {
            let in_force = || visit.state(|state| state.ledger.labels(GROUP)).join("; ");
            let refused = setting.label.clone().unwrap_or_default();
            visit.set(setting).await.map_err(|error| {
                error.noting(format!(
                    "for {refused}; in force: {}",
                    Some(in_force()).filter(|all| !all.is_empty()).as_deref().unwrap_or("nothing")
                ))
            })?;
        }
        visit.raw().scale_input(choices.screen.shrink);
        visit.state(|state| state.emulation = choices);
        visit.flush().await?;
        if self.action == Some(Action::Animations) {
            let speed = visit
                .state(|state| state.ledger.labels(&format!("{GROUP}animation")))
                .into_iter()
                .map(|label| format!("\n{label}"));
            return Ok(listing(
                "animation",
                visit.lines(&visit.document, ELEMENTS, "animations", Value::Null).await?,
                "",
            ) + &speed.collect::<String>());
        }
        let seen: Value = visit.run(&visit.document, ELEMENTS, "surroundings", Value::Null).await?;
        let [locale, zone] = ["locale", "timeZone"].map(|name| one_line(seen[name].text(), 60));
        let lead =
            format!("the page sees {}x{} at {}x, {locale}, {zone}", seen["width"], seen["height"], seen["scale"]);
        let labels = visit.state(|state| state.ledger.labels(GROUP));
        let none = labels.is_empty().then(|| "nothing is emulated".into());
        Ok(fit([lead].into_iter().chain(labels).chain(none), ""))
    }
}

impl Emulation {
    fn identity(&self, visit: &Visit, choices: &mut Choices) -> Result<Vec<Setting>> {
        let agent = self.user_agent.clone().or(self.device.map(|device| device.user_agent().into()));
        if let Some(text) = agent.iter().chain(&self.locale).find(|text| text.contains(char::is_control)) {
            return Err(Error::bad_argument(format!("{} has a control character", quote(text, 100)), "give one line"));
        }
        let mut settings = Vec::new();
        if !visit.is_cdp() {
            let agent = agent.map(|agent| if agent.is_empty() { Value::Null } else { agent.into() });
            settings.extend(
                agent.map(|agent| {
                    in_firefox(visit, "user agent", ("emulation.setUserAgentOverride", "userAgent"), agent)
                }),
            );
            settings.extend(
                self.locale.as_deref().map(|locale| {
                    in_firefox(visit, "locale", ("emulation.setLocaleOverride", "locale"), locale.into())
                }),
            );
            return Ok(settings);
        }
        if let Some(locale) = &self.locale {
            settings.push(setting("locale", Reach::Frames, quote(locale, 40)).switch(
                "Emulation.setLocaleOverride",
                json!({ "locale": locale }),
                json!({}),
            ));
        }
        if agent.is_some() || self.locale.is_some() {
            (choices.user_agent, choices.locale) =
                (agent.or(choices.user_agent.take()), self.locale.clone().or(choices.locale.take()));
            let agent = choices.user_agent.as_deref().unwrap_or_default();
            let mut identity = json!({ "userAgent": agent });
            choices.locale.iter().for_each(|locale| identity["acceptLanguage"] = locale.clone().into());
            let mut setting = setting("user agent", Reach::Frames, quote(agent, 200)).switch(
                "Emulation.setUserAgentOverride",
                identity,
                json!({ "userAgent": "" }),
            );
            setting.label.take_if(|_| agent.is_empty());
            settings.push(setting);
        }
        Ok(settings)
    }

    fn whereabouts(&self, visit: &Visit) -> Result<Vec<Setting>> {
        let mut settings = Vec::from_iter(self.timezone.as_deref().map(|zone| match visit.is_cdp() {
            true => setting("time zone", Reach::Frames, quote(zone, 60)).switch(
                "Emulation.setTimezoneOverride",
                json!({ "timezoneId": zone }),
                json!({ "timezoneId": "" }),
            ),
            false => in_firefox(visit, "time zone", ("emulation.setTimezoneOverride", "timezone"), zone.into()),
        }));
        let Some(given) = &self.location else { return Ok(settings) };
        let point =
            given.split_once(',').and_then(|(north, east)| north.trim().parse().ok().zip(east.trim().parse().ok()));
        let (north, east): (f64, f64) = point.ok_or_else(|| {
            Error::bad_argument(format!("{} is no location", quote(given, 60)), "give one such as 52.52,13.4")
        })?;
        let point = json!({ "latitude": within("latitude", north, -90.0..=90.0)?, "longitude": within("longitude", east, -180.0..=180.0)?, "accuracy": ACCURACY_METRES });
        let remark = if visit.tab.needs_leave() { ", if the user lets the site ask for it" } else { "" };
        settings.push(match visit.is_cdp() {
            true => setting("location", Reach::Frames, format!("{north},{east}{remark}"))
                .step("Emulation.setGeolocationOverride", point)
                .undo("Emulation.clearGeolocationOverride", json!({})),
            false => in_firefox(visit, "location", ("emulation.setGeolocationOverride", "coordinates"), point)
                .label(format!("location: {north},{east}")),
        });
        // The user's own permissions are theirs to give.
        let origin = Url::parse(&visit.tab.url())
            .ok()
            .map(|url| url.origin())
            .filter(|origin| origin.is_tuple() && !visit.tab.needs_leave());
        settings.extend(origin.map(|origin| {
            let (origin, what) = (origin.ascii_serialization(), json!({ "name": "geolocation" }));
            let (method, [subject, verdict]) = if visit.is_cdp() {
                ("Browser.setPermission", ["permission", "setting"])
            } else {
                ("permissions.setPermission", ["descriptor", "state"])
            };
            let [on, off] = ["granted", "prompt"]
                .map(|state| visit.in_context(json!({ subject: what, verdict: state, "origin": origin })));
            Setting::new(format!("{GROUP}permission {origin}"), Reach::Browser).switch(method, on, off)
        }));
        Ok(settings)
    }

    fn conditions(&self, visit: &Visit, choices: &mut Choices) -> Result<Vec<Setting>> {
        let mut settings = Vec::new();
        if let Some(rate) = self.cpu {
            let [on, off] = [within("cpu", rate, 1.0..=20.0)?, 1.0].map(|rate| json!({ "rate": rate }));
            settings.push(setting("cpu", Reach::Frames, format!("{rate} times slower")).switch(
                "Emulation.setCPUThrottlingRate",
                on,
                off,
            ));
        }
        let features = [
            ("prefers-color-scheme", self.color_scheme.map(|scheme| scheme.to_string())),
            (
                "prefers-reduced-motion",
                self.reduced_motion.map(|is_on| if is_on { "reduce" } else { "no-preference" }.into()),
            ),
            ("forced-colors", self.forced_colors.map(|is_on| if is_on { "active" } else { "none" }.into())),
            ("prefers-contrast", self.contrast.map(|contrast| contrast.to_string().replace('_', "-"))),
        ];
        if self.media.is_some() || features.iter().any(|(_, value)| value.is_some()) {
            choices.features.extend(features.into_iter().filter_map(|(name, value)| Some((name, value?))));
            choices.media = self.media.unwrap_or(choices.media);
            let words: String = choices.features.iter().map(|(name, value)| format!(", {name} {value}")).collect();
            let features: Vec<_> =
                choices.features.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
            let on = json!({ "media": if choices.media == Media::Print { "print" } else { "" }, "features": features });
            settings.push(setting("media", Reach::Frames, format!("{}{words}", choices.media)).switch(
                "Emulation.setEmulatedMedia",
                on,
                json!({}),
            ));
        }
        if let Some(vision) = self.vision {
            let [on, off] = [vision, Sight::None]
                .map(|vision| json!({ "type": vision.to_string().replace("_v", "V").replace("_c", "C") }));
            settings.push(setting("vision", Reach::Tab, vision).switch(
                "Emulation.setEmulatedVisionDeficiency",
                on,
                off,
            ));
        }
        if !settings.is_empty() {
            visit.require(Feature::Conditions)?;
        }
        if let Some(speed) = self.speed {
            visit.require(Feature::AnimationSpeed)?;
            let [on, off] = [within("speed", speed, 0.0..=100.0)?, 1.0].map(|rate| json!({ "playbackRate": rate }));
            let speed = setting("animation speed", Reach::Frames, speed).step("Animation.enable", json!({}));
            settings.push(speed.switch("Animation.setPlaybackRate", on, off).undo("Animation.disable", json!({})));
        }
        Ok(settings)
    }
}
