//! Slow and absent networks.

use crate::{
    call::Probe,
    fields::within,
    ledger::{Reach, Setting},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabwire_base::Result;
use tabwire_driver::Throttle;

/// In the group that `devtools_emulation` tells of and resets.
const KEY: &str = "emulate network";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    Offline,
    Slow3g,
    Fast3g,
    #[serde(rename = "4g")]
    FourG,
    None,
}

/// What is set replaces the preset's own. The rates are in kilobits a second.
#[derive(Default)]
pub struct Link {
    pub preset: Option<Preset>,
    pub latency: Option<f64>,
    pub down: Option<f64>,
    pub up: Option<f64>,
}

impl Link {
    /// The presets are those of Chrome's DevTools.
    fn throttle(&self) -> Result<Option<Throttle>> {
        let (latency, down, up) = match self.preset {
            Some(Preset::None) => return Ok(None),
            Some(Preset::Slow3g) => (2000.0, Some(400.0), Some(400.0)),
            Some(Preset::Fast3g) => (562.5, Some(1440.0), Some(675.0)),
            Some(Preset::FourG) => (165.0, Some(8100.0), Some(1350.0)),
            Some(Preset::Offline) | None => (0.0, None, None),
        };
        let rate = |name, kilobits: Option<f64>| {
            kilobits.map_or(Ok(-1.0), |kilobits| within(name, kilobits, 1.0..=1e7).map(|rate| rate * 125.0))
        };
        Ok(Some(Throttle {
            is_offline: self.preset == Some(Preset::Offline),
            latency_ms: within("latency", self.latency.unwrap_or(latency), 0.0..=60_000.0)?,
            down: rate("down", self.down.or(down))?,
            up: rate("up", self.up.or(up))?,
        }))
    }

    pub fn check(&self, probe: &Probe) -> Result<()> {
        self.throttle()?.filter(|throttle| !throttle.is_offline).map_or(Ok(()), |_| probe.require(Feature::Conditions))
    }
}

impl Probe {
    pub async fn throttle(&self, link: &Link) -> Result<String> {
        link.check(self)?;
        let Some(throttle @ Throttle { is_offline, latency_ms, down, up }) = link.throttle()? else {
            self.unset(|key| key == KEY);
            return self.flush().await.map(|()| "network: not throttled".into());
        };
        let rate = |bytes: f64| if bytes < 0.0 { "unlimited".into() } else { format!("{} kbit/s", bytes / 125.0) };
        let label = match is_offline {
            true => "network: offline".into(),
            false => format!("network: {latency_ms} ms latency, {} down, {} up", rate(down), rate(up)),
        };
        let mut setting = Setting::new(KEY, Reach::Frames).label(&label).restore(|raw| raw.throttle(None));
        if self.is_cdp() {
            let state = |offline, latency, down, up| json!({ "offline": offline, "latency": latency, "downloadThroughput": down, "uploadThroughput": up });
            setting = setting.switch(
                "Network.overrideNetworkState",
                state(is_offline, latency_ms, down, up),
                state(false, 0.0, -1.0, -1.0),
            );
        }
        self.raw().throttle(Some(throttle));
        self.set(setting).await?;
        self.flush().await.map(|()| label)
    }
}
