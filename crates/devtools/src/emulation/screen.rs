//! Devices, and the size of the viewport.

use super::{Choices, Emulation, setting};
use crate::{
    call::Visit,
    fields::{Lenient, choices, within},
    ledger::{Reach, Setting},
    page::ELEMENTS,
    support::Feature,
};
use serde_json::{Value, json};
use tabwire_base::Result;

choices!(pub Device { Desktop, #[serde(rename = "iphone_14")] Iphone14, IphoneSe, #[serde(rename = "pixel_7")] Pixel7, Ipad });

#[derive(Clone, Copy, Default)]
pub struct Screen {
    size: Option<(u32, u32)>,
    /// Unset: the display's own.
    scale: Option<f64>,
    is_mobile: bool,
    fits: bool,
    /// Set while it is shown smaller than it is.
    pub shrink: Option<f64>,
    /// The viewport before any emulation.
    window: Option<(u32, u32)>,
}

impl Device {
    fn metrics(self) -> ((u32, u32), f64) {
        match self {
            Self::Desktop => ((1920, 1080), 1.0),
            Self::Iphone14 => ((390, 844), 3.0),
            Self::IphoneSe => ((375, 667), 2.0),
            Self::Pixel7 => ((412, 915), 2.625),
            Self::Ipad => ((820, 1180), 2.0),
        }
    }

    /// Empty for the browser's own.
    pub fn user_agent(self) -> &'static str {
        match self {
            Self::Desktop => "",
            Self::Iphone14 | Self::IphoneSe => {
                "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
            }
            Self::Pixel7 => {
                "Mozilla/5.0 (Linux; Android 14; Pixel 7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"
            }
            Self::Ipad => {
                "Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
            }
        }
    }
}

impl Emulation {
    pub(super) async fn screen(&self, visit: &Visit, Choices { screen, .. }: &mut Choices) -> Result<Vec<Setting>> {
        if [self.touch, self.mobile, self.fit].contains(&Some(true)) {
            visit.require(Feature::Conditions)?;
        }
        let is_handheld = self.device.map(|device| device != Device::Desktop).filter(|_| visit.is_cdp());
        let mut settings = Vec::from_iter(self.touch.or(is_handheld).filter(|_| visit.is_cdp()).map(|is_on| {
            let [on, off] = [is_on, false].map(|is_on| json!({ "enabled": is_on, "maxTouchPoints": 5 }));
            setting("touch", Reach::Frames, if is_on { "on" } else { "off" }).switch(
                "Emulation.setTouchEmulationEnabled",
                on,
                off,
            )
        }));
        if self.device.is_none()
            && self.width.or(self.height).is_none()
            && self.scale.is_none()
            && self.mobile.or(self.fit).is_none()
        {
            return Ok(settings);
        }
        if screen.window.is_none() {
            let seen: Value = visit.run(&visit.document, ELEMENTS, "surroundings", Value::Null).await?;
            screen.window = Some((seen["width"].number() as u32, seen["height"].number() as u32));
        }
        let (window, metrics) = (screen.window.unwrap_or_default(), self.device.map(Device::metrics));
        let (width, height) = metrics.map(|(size, _)| size).or(screen.size).unwrap_or(window);
        let (width, height) = (
            within("width", self.width.unwrap_or(width), 50..=8000)?,
            within("height", self.height.unwrap_or(height), 50..=8000)?,
        );
        screen.size = Some((width, height));
        screen.scale = self
            .scale
            .map(|scale| within("scale", scale, 0.5..=5.0))
            .transpose()?
            .or(metrics.map(|(_, scale)| scale))
            .or(screen.scale);
        screen.is_mobile = self.mobile.or(is_handheld).unwrap_or(screen.is_mobile);
        screen.fits = self.fit.unwrap_or(screen.fits);

        let shrink = (f64::from(window.0) / f64::from(width)).min(f64::from(window.1) / f64::from(height)).min(1.0);
        screen.shrink = screen.fits.then_some(shrink);
        let remarks = [
            screen.scale.map(|scale| format!(" at {scale}x")),
            screen.is_mobile.then(|| ", mobile".into()),
            screen.fits.then(|| format!(", shown at {:.0}%", shrink * 100.0)),
            (self.device.is_some() && !visit.is_cdp()).then(|| ", without touch or mobile layout".into()),
        ];
        let label = format!("{width}x{height}{}", remarks.into_iter().flatten().collect::<String>());
        let viewport = setting("viewport", Reach::Tab, label).restore(|raw| raw.restore_viewport());
        settings.push(if visit.is_cdp() {
            let metrics = json!({
                "width": width,
                "height": height,
                "screenWidth": width,
                "screenHeight": height,
                "deviceScaleFactor": screen.scale.unwrap_or(0.0),
                "mobile": screen.is_mobile,
                "scale": screen.shrink.unwrap_or(1.0),
            });
            viewport.step("Emulation.setDeviceMetricsOverride", metrics)
        } else {
            let size = json!({ "context": visit.tab.main_frame(), "viewport": { "width": width, "height": height }, "devicePixelRatio": screen.scale });
            viewport.step("browsingContext.setViewport", size)
        });
        Ok(settings)
    }
}
