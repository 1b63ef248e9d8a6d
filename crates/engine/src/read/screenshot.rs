//! Screenshots that any model takes, in the coordinates that clicks use.

use super::annotate::draw_boxes;
use crate::{
    Turn,
    view::{
        label::Label,
        line::Line,
        pager::{DEFAULT_BUDGET, Entry},
    },
};
use base64::{Engine, prelude::BASE64_STANDARD};
use image::{RgbImage, codecs::jpeg::JpegEncoder, imageops};
use serde::Deserialize;
use serde_json::json;
use std::{io::Cursor, path::Path};
use tabwire_base::{
    Code, Error, Result,
    link::{Image, Output},
    text::grouped,
};
use tabwire_driver::{Capability, Capture, Rect};

/// What model APIs take of a side, once a conversation holds many images.
const LONGEST_SIDE: f64 = 2000.0;
/// What the strictest client takes of a whole result, less room for its text.
const MOST_BASE64_BYTES: usize = 900_000;
/// Text is unreadable below this scale, so a long page is cut instead.
const LEAST_SCALE: f64 = 0.4;
/// A saved image is not for a model, and may be as large as browsers can draw.
const LONGEST_SAVED_SIDE: f64 = 30_000.0;
const MOST_ZOOM: f64 = 4.0;
const DEFAULT_QUALITY: u8 = 80;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImageFormat {
    Jpeg,
    Png,
}

pub struct Screenshot<'a> {
    pub target: Option<&'a str>,
    pub full_page: bool,
    /// A part of the viewport, which is enlarged.
    pub region: Option<Rect>,
    pub annotate: bool,
    pub path: Option<&'a Path>,
    /// Whether the reply holds the image.
    pub inline: bool,
    pub format: Option<ImageFormat>,
    pub quality: Option<u8>,
}

#[derive(Deserialize)]
struct Geometry {
    viewport: Rect,
    page: Rect,
    /// Device pixels to a CSS pixel.
    density: f64,
}

#[derive(Deserialize)]
struct ControlBox {
    id: u32,
    token: String,
    area: Rect,
}

/// A part of the document, and how many pixels of the image go to each of its CSS pixels.
#[derive(Clone, Copy, PartialEq)]
struct Framing {
    area: Rect,
    scale: f64,
}

impl Framing {
    /// As much of `area` as fits into a square of `side`.
    fn within(self, side: f64) -> Self {
        let Rect { width, height, .. } = self.area;
        let scale = self.scale.min((side / height).max(LEAST_SCALE)).min(side / width);
        Self { area: Rect { height: height.min(side / scale), ..self.area }, scale }
    }

    fn size(self) -> (u32, u32) {
        let pixels = |length: f64| (length * self.scale).round().max(1.0) as u32;
        (pixels(self.area.width), pixels(self.area.height))
    }
}

impl Turn {
    pub async fn screenshot(&mut self, options: Screenshot<'_>) -> Result<Output> {
        self.agent.clear_path(options.path)?;
        let ending = options.path.and_then(Path::extension).map(|ending| ending.to_string_lossy().to_lowercase());
        let by_ending =
            ending.map(|ending| if ending.starts_with("jp") { ImageFormat::Jpeg } else { ImageFormat::Png });
        let quality = (options.format.or(by_ending) != Some(ImageFormat::Png))
            .then_some(options.quality.unwrap_or(DEFAULT_QUALITY));

        // The plain viewport needs nothing from the page, so it is taken while the page is looked at.
        let is_plain = options.target.is_none() && options.region.is_none() && !options.full_page && !options.annotate;
        let (agent, tab) = (self.agent.clone(), self.tab.clone());
        let is_plain = is_plain && agent.closed_documents(&tab).is_empty() && agent.closed_page(&tab).is_none();
        let early = async {
            let capture = Capture { clip: None, beyond_viewport: false, jpeg_quality: quality };
            if is_plain {
                agent.picture(&tab, || tab.while_drawn(tab.page.capture(capture))).await.map(Some)
            } else {
                Ok(None)
            }
        };
        let (mut early, (geometry, whole)) = tokio::try_join!(biased; early, self.frame(&options))?;
        let (boxes, legend) =
            if options.annotate { self.control_boxes(&geometry, options.full_page).await? } else { Default::default() };
        let framing = whole.within(LONGEST_SIDE);
        let mut lines = vec![caption(&geometry, whole, framing)];
        let mut shot = None;
        if options.path.is_some() || !options.inline {
            let saved_framing = whole.within(LONGEST_SAVED_SIDE);
            let base64 = self.capture(&geometry, saved_framing, quality, &boxes, early.take()).await?;
            let name = if quality.is_some() { "screenshot.jpg" } else { "screenshot.png" };
            let saved =
                self.agent.save_file(options.path, name, &BASE64_STANDARD.decode(&base64).map_err(Error::internal)?)?;
            lines.push(format!("saved {}", saved.display()));
            shot = Some(base64).filter(|_| saved_framing == framing);
        }
        let mut images = Vec::new();
        if options.inline {
            let base64 = match shot {
                Some(base64) => base64,
                None => self.capture(&geometry, framing, quality, &boxes, early).await?,
            };
            images.push(
                tokio::task::spawn_blocking(move || small_enough(base64, quality)).await.map_err(Error::internal)??,
            );
        }
        Ok(Output {
            text: self.reply(lines, legend.into_iter().collect(), DEFAULT_BUDGET),
            images,
            ..Output::default()
        })
    }

    async fn frame(&mut self, options: &Screenshot<'_>) -> Result<(Geometry, Framing)> {
        self.catch_up().await?;
        let mut part = options.region;
        if let Some(target) = options.target {
            let element = self.resolve_noted(target, false).await?.element;
            let area = self.tab.call_on(&element, "shownArea", json!({})).await?;
            part = Some(self.to_viewport(&element.document, area).await?);
        }
        let geometry: Geometry = self.call_top("geometry", json!({})).await?;
        let Geometry { viewport, page, .. } = geometry;
        let area = match part {
            Some(part) if part.width < 1.0 || part.height < 1.0 => {
                return Err(Error::new(Code::Hidden, "that has no size on the page", "choose something visible"));
            }
            Some(part) => Rect { x: (viewport.x + part.x).max(0.0), y: (viewport.y + part.y).max(0.0), ..part },
            None if options.full_page => page,
            None => viewport,
        };
        let zoom = (viewport.width / area.width).min(viewport.height / area.height).clamp(1.0, MOST_ZOOM);
        Ok((geometry, Framing { area, scale: if options.region.is_some() { zoom } else { 1.0 } }))
    }

    /// Each control's ref and place in the document, and the lines that say what it is.
    async fn control_boxes(&self, geometry: &Geometry, everywhere: bool) -> Result<(Vec<(u64, Rect)>, Vec<Entry>)> {
        let (mut boxes, mut legend) = (Vec::new(), Vec::new());
        for (document, found) in
            self.ask_each_document::<Vec<ControlBox>>("controlBoxes", &json!({ "everywhere": everywhere })).await?
        {
            let origin = self.to_viewport(&document, Rect { x: 0.0, y: 0.0, width: 1.0, height: 1.0 }).await?;
            for ControlBox { id, token, area } in found {
                let (x, y) = (
                    geometry.viewport.x + origin.x + area.x * origin.width,
                    geometry.viewport.y + origin.y + area.y * origin.width,
                );
                let area = Rect { x, y, width: area.width * origin.width, height: area.height * origin.width };
                boxes.push((self.tab.refs.lock().number(&document, id), area));
                legend.push(Entry { prefix: Label::Box.line(""), line: Line::phrase(&document, &token) });
            }
        }
        Ok((boxes, legend))
    }

    /// The image in base64, of exactly the framing's size.
    async fn capture(
        &self,
        geometry: &Geometry,
        framing: Framing,
        quality: Option<u8>,
        boxes: &[(u64, Rect)],
        taken: Option<String>,
    ) -> Result<String> {
        let (Framing { area, scale }, viewport) = (framing, geometry.viewport);
        // The plain viewport is the quickest to take, and the only one that is right at every zoom.
        let is_viewport = area == viewport;
        let is_inside = area.x >= viewport.x
            && area.y >= viewport.y
            && area.x + area.width <= viewport.x + viewport.width
            && area.y + area.height <= viewport.y + viewport.height;
        let is_scaled = !is_viewport && self.tab.page.kind().can(Capability::ScaleCaptures);
        let is_final = boxes.is_empty() && (is_scaled || scale == geometry.density);
        let capture = Capture {
            clip: (!is_viewport).then_some((area, scale / geometry.density)),
            beyond_viewport: !is_inside,
            jpeg_quality: quality.filter(|_| is_final),
        };
        let base64 = match taken.filter(|_| is_viewport) {
            Some(base64) => base64,
            None => self.agent.picture(&self.tab, || self.tab.while_drawn(self.tab.page.capture(capture))).await?,
        };
        if is_final {
            return Ok(base64);
        }
        let place = |(number, found): &(u64, Rect)| {
            (
                *number,
                Rect {
                    x: (found.x - area.x) * scale,
                    y: (found.y - area.y) * scale,
                    width: found.width * scale,
                    height: found.height * scale,
                },
            )
        };
        let boxes: Vec<_> = boxes.iter().map(place).collect();
        let finish = move || {
            let (mut image, (width, height)) = (decode(&base64)?, framing.size());
            if image.dimensions() != (width, height) {
                image = imageops::resize(&image, width, height, imageops::FilterType::Triangle);
            }
            draw_boxes(&mut image, &boxes);
            encode(&image, quality)
        };
        tokio::task::spawn_blocking(finish).await.map_err(Error::internal)?
    }
}

/// Says how a point of the image becomes an `x,y` target.
fn caption(geometry: &Geometry, whole: Framing, framing: Framing) -> String {
    let (Framing { area, scale }, (width, height)) = (framing, framing.size());
    if area == geometry.viewport && scale == 1.0 {
        return format!("{width}x{height} of the viewport, in the CSS pixels that x,y targets use");
    }
    let (x, y) = (area.x - geometry.viewport.x, area.y - geometry.viewport.y);
    let mut caption =
        format!("{width}x{height} at {scale:.2} pixels to a CSS pixel; its top left is {x:.0},{y:.0} of the viewport");
    if area.height < whole.area.height - 1.0 {
        let (shown, all) = (grouped(area.height as usize), grouped(whole.area.height as usize));
        caption +=
            &format!("; it shows the first {shown} of {all} px, so scroll for the rest, or save it all with path");
    }
    caption
}

fn decode(base64: &str) -> Result<RgbImage> {
    Ok(image::load_from_memory(&BASE64_STANDARD.decode(base64).map_err(Error::internal)?)
        .map_err(Error::internal)?
        .into_rgb8())
}

fn encode(image: &RgbImage, quality: Option<u8>) -> Result<String> {
    let mut bytes = Cursor::new(Vec::new());
    match quality {
        Some(quality) => image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, quality)),
        None => image.write_to(&mut bytes, image::ImageFormat::Png),
    }
    .map_err(Error::internal)?;
    Ok(BASE64_STANDARD.encode(bytes.into_inner()))
}

/// Gives up quality, never size, so that the stated coordinates hold.
fn small_enough(mut base64: String, mut quality: Option<u8>) -> Result<Image> {
    if base64.len() > MOST_BASE64_BYTES {
        let image = decode(&base64)?;
        for lower in [70, 45, 25, 12, 5, 1] {
            (base64, quality) = (encode(&image, Some(lower))?, Some(lower));
            if base64.len() <= MOST_BASE64_BYTES {
                break;
            }
        }
    }
    Ok(Image { mime_type: if quality.is_some() { "image/jpeg" } else { "image/png" }.into(), base64 })
}
