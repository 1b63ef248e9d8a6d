//! Tools that take or make files.

use super::{declare, duration, within};
use crate::{Caller, tool::Definition};
use schemars::JsonSchema;
use serde::Deserialize;
use std::{path::PathBuf, time::Duration};
use tabwire_base::{Error, Result, link::Output};
use tabwire_driver::{Paper, Rect};
use tabwire_engine::{self as engine, ImageFormat};

const MOST_FILES: usize = 100;
const DOWNLOAD_SECONDS: f64 = 40.0;

/// Picture of the viewport, a target or the full page. annotate boxes the controls with their refs.
#[derive(Deserialize, JsonSchema)]
pub struct Screenshot {
    target: Option<String>,
    #[serde(default)]
    full_page: bool,
    #[serde(default)]
    annotate: bool,
    path: Option<PathBuf>,
    /// Zoom into "x,y,width,height" of the viewport
    region: Option<String>,
    /// jpeg by default, or as path ends
    format: Option<PictureFormat>,
    /// For jpeg, 1 to 100
    quality: Option<u8>,
    /// false only saves it
    inline: Option<bool>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PictureFormat {
    #[serde(alias = "jpg")]
    Jpeg,
    Png,
}

fn rectangle(text: &str) -> Result<Rect> {
    let numbers = text
        .trim_matches(['[', ']'])
        .split(',')
        .map(|number| number.trim().parse::<f64>().ok().filter(|number| number.abs() < 1e6));
    match numbers.collect::<Option<Vec<_>>>().as_deref() {
        Some(&[x, y, width, height]) => Ok(Rect { x, y, width, height }),
        _ => Err(Error::bad_argument("the region is not four numbers", "give x,y,width,height")),
    }
}

impl Definition for Screenshot {
    declare!("browser_screenshot", Reads);
    const EXTRAS: &[&str] = &["region", "format", "quality", "inline"];

    async fn run(self, caller: &Caller) -> Result<Output> {
        let target = self.target.as_deref();
        let options = engine::Screenshot {
            target,
            full_page: self.full_page,
            region: self.region.as_deref().map(rectangle).transpose()?,
            annotate: self.annotate,
            path: self.path.as_deref(),
            inline: self.inline.unwrap_or(true),
            format: self.format.map(|format| match format {
                PictureFormat::Jpeg => ImageFormat::Jpeg,
                PictureFormat::Png => ImageFormat::Png,
            }),
            quality: self.quality.map(|quality| within("quality", quality, 1..=100)).transpose()?,
        };
        caller.turn(self.tab.as_deref(), target.as_slice()).await?.screenshot(options).await
    }
}

/// Give files to a file input, a button that opens a chooser, or a drop zone.
#[derive(Deserialize, JsonSchema)]
pub struct Upload {
    target: String,
    paths: Vec<PathBuf>,
    tab: Option<String>,
}

impl Definition for Upload {
    declare!("browser_upload", Changes);

    async fn run(self, caller: &Caller) -> Result<Output> {
        within("the number of paths", self.paths.len(), 1..=MOST_FILES)?;
        Ok(caller.turn(self.tab.as_deref(), &[&self.target]).await?.upload(&self.target, &self.paths).await?.into())
    }
}

/// List downloads, wait for one, or save a page's image, video, audio or linked file through the browser.
#[derive(Deserialize, JsonSchema)]
pub struct Download {
    /// save if there is a target or url, else list
    action: Option<DownloadAction>,
    /// The media or link to save
    target: Option<String>,
    /// What to save; for wait, a part of the download's URL or name
    url: Option<String>,
    /// File or folder to save to; the artifacts folder by default
    path: Option<PathBuf>,
    /// How long to wait; 40 by default
    seconds: Option<f64>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum DownloadAction {
    List,
    Wait,
    Save,
}

impl Definition for Download {
    declare!("browser_download", Changes, unlisted);

    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        let (target, url) = (self.target.as_deref(), self.url.as_deref().unwrap_or_default());
        let names_something = target.is_some() || !url.is_empty();
        let text =
            match self.action.unwrap_or(if names_something { DownloadAction::Save } else { DownloadAction::List }) {
                DownloadAction::List => caller.agent.list_downloads(),
                DownloadAction::Wait => {
                    caller.agent.await_download(url, duration(self.seconds, DOWNLOAD_SECONDS)?).await?
                }
                DownloadAction::Save if !names_something => {
                    return Err(Error::bad_argument("there is nothing to save", "give target or url"));
                }
                DownloadAction::Save => {
                    caller
                        .turn(self.tab.as_deref(), target.as_slice())
                        .await?
                        .save_media(target, url, self.path.as_deref())
                        .await?
                }
            };
        Ok(text.into())
    }
}

/// Print the page to a PDF file.
#[derive(Deserialize, JsonSchema)]
pub struct Pdf {
    /// File or folder to save to; the artifacts folder by default
    path: Option<PathBuf>,
    /// a4 by default
    format: Option<PaperFormat>,
    #[serde(default)]
    landscape: bool,
    /// Print background colours and images; true by default
    backgrounds: Option<bool>,
    /// 0.1 to 2
    scale: Option<f64>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PaperFormat {
    A4,
    Letter,
    Legal,
}

impl Definition for Pdf {
    declare!("browser_pdf", Reads, unlisted);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let inches = match self.format {
            None | Some(PaperFormat::A4) => (8.27, 11.69),
            Some(PaperFormat::Letter) => (8.5, 11.0),
            Some(PaperFormat::Legal) => (8.5, 14.0),
        };
        let scale = within("scale", self.scale.unwrap_or(1.0), 0.1..=2.0)?;
        let paper = Paper { inches, landscape: self.landscape, backgrounds: self.backgrounds.unwrap_or(true), scale };
        Ok(caller.turn(self.tab.as_deref(), &[]).await?.save_pdf(paper, self.path.as_deref()).await?.into())
    }
}
