//! Moving the sliders and spin buttons that pages build themselves.

use super::{
    fill::Filled,
    settle::{Action, Patience},
};
use crate::Turn;
use serde::Deserialize;
use serde_json::json;
use tabwire_base::{Code, Error, Result};
use tabwire_driver::{Chord, Element};

const MOST_ROUNDS: usize = 40;
const MOST_PRESSES_AT_ONCE: f64 = 200.0;
const TOLERANCE: f64 = 1e-6;
/// Keys that raise and lower the value: the large step, then the small one on either axis.
const KEYS: [[&str; 2]; 3] = [["PageUp", "PageDown"], ["ArrowRight", "ArrowLeft"], ["ArrowUp", "ArrowDown"]];
/// Small steps are enough for a distance below this share of the range.
const LARGE_SHARE: f64 = 0.15;

#[derive(Deserialize)]
struct State {
    now: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
    token: String,
}

impl Turn {
    /// Uses the keys that every such control must take, and learns each one's step from its effect.
    pub(super) async fn slide(&mut self, action: &mut Action, slider: &Element, value: &str) -> Result<Filled> {
        let State { now, min, max, token } = self.tab.call_on(slider, "sliderState", json!({})).await?;
        let token = self.tab.spell(&slider.document, &token);
        let (min, max) = (min.unwrap_or(f64::MIN), max.unwrap_or(f64::MAX));
        let wanted = value.trim().parse::<f64>().ok().filter(|wanted| (min..=max).contains(wanted));
        let wanted = wanted.ok_or_else(|| {
            Error::bad_argument(format!("the value does not fit {token}"), "give a number in its range")
        })?;
        let mut now = now.ok_or_else(|| {
            Error::new(Code::NotFillable, format!("{token} does not tell its value"), "use browser_drag")
        })?;
        self.tab.call_on::<()>(slider, "focus", json!({ "selectAll": false })).await?;

        let is_far = (wanted - now).abs() > (max - min) * LARGE_SHARE;
        for [raise, lower] in KEYS.into_iter().skip(usize::from(!is_far)) {
            let mut step: Option<f64> = None;
            let mut is_reversed = false;
            for _ in 0..MOST_ROUNDS {
                let distance = wanted - now;
                let presses = step.map_or(1.0, |step| (distance.abs() / step).round().min(MOST_PRESSES_AT_ONCE));
                if distance.abs() < TOLERANCE || presses < 1.0 {
                    break;
                }
                let press = Chord::parse(if (distance > 0.0) != is_reversed { raise } else { lower })?.inputs();
                for _ in 0..presses as usize {
                    self.send(&slider.document, &press).await?;
                }
                self.settle(action, Patience::STEP).await?;
                let moved = self.tab.call_on::<State>(slider, "sliderState", json!({})).await?.now.unwrap_or(now) - now;
                if moved == 0.0 {
                    break;
                }
                is_reversed ^= moved.signum() != distance.signum();
                (now, step) = (now + moved, Some(moved.abs() / presses));
            }
        }
        self.confirm(slider, value).await
    }
}
