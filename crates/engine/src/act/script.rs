//! Running an agent's script.

use super::{outcome::Silence, unless_given_up};
use crate::{
    Turn,
    notes::note_sending,
    view::{line::Line, pager::MAX_BUDGET},
};
use tabwire_base::{Code, Error, Result, text::defuse_json};

/// A longer result is paged.
const INLINE_CHARS: usize = 6000;
/// Holds the value's place while the changes around it are masked. No page text has this character.
const VALUE: &str = "\0";

impl Turn {
    pub async fn evaluate(&mut self, script: &str, target: Option<&str>) -> Result<String> {
        let action = self.begin().await?;
        let (document, element) = match target {
            None => (self.document().await?, None),
            Some(target) => {
                let element = self.resolve_noted(target, false).await?.element;
                self.token_of(&element).await?;
                match self.memory.mirrors.content_of(&element) {
                    Some(content) => (content.clone(), None),
                    None => (element.document, Some(element.id)),
                }
            }
        };
        self.obtain_scripts(&document).await?;
        if self.tab.activity.borrow().frame_with(&document).is_none() {
            return Err(Error::new(
                Code::PageChanged,
                "the page changed before the script could run",
                "take a browser_snapshot",
            ));
        }
        note_sending();
        let running = self.tab.watched(&document, self.tab.page.evaluate(&document, script, element));
        let evaluated = unless_given_up(running, || self.tab.end_busy_script(&document)).await;
        let json = match evaluated.map_err(|error| self.tab.unless_cut_off(error)) {
            Ok(value) => value.map_or_else(
                || "undefined".into(),
                |value| defuse_json(&shorten_data_urls(&value.to_string())).into_owned(),
            ),
            Err(error) if self.tab.is_effect(&error) => {
                let why = match error.code {
                    Code::DialogOpen => "waits for a dialog",
                    Code::Paused => "is paused",
                    _ => "was sent, and its page has gone",
                };
                return self
                    .conclude(action, vec![format!("the script {why}, so there is no value")], Silence::Expected)
                    .await;
            }
            Err(error) => return Err(error),
        };
        if json.len() > INLINE_CHARS {
            return Ok(self.reply(Vec::new(), Line::content(&document, &json).into_iter().collect(), MAX_BUDGET));
        }
        // What a script leaves running is its own affair; only a navigation is waited for.
        let lines = vec![VALUE.into()];
        let reply = if self.tab.activity.borrow().main().is_navigating() {
            self.conclude(action, lines, Silence::Expected).await?
        } else {
            let looked = self.look().await;
            self.report(action, lines, Silence::Expected, looked)
                .await
                .map_err(|error| Error { what: error.what.replace(VALUE, "the script"), ..error })?
        };
        Ok(self.agent.mask(&reply).replacen(VALUE, &json, 1))
    }
}

fn shorten_data_urls(json: &str) -> std::borrow::Cow<'_, str> {
    static LONG_DATA_URL: std::sync::LazyLock<regex_lite::Regex> =
        std::sync::LazyLock::new(|| regex_lite::Regex::new(r#"^data:([\w.+/-]{0,60})[;,]"#).expect("a valid pattern"));
    const LONGEST_KEPT: usize = 2000;
    let mut out = String::new();
    let mut copied = 0;
    for (at, _) in json.match_indices("data:") {
        if at >= copied
            && let Some(found) = LONG_DATA_URL.captures(&json[at..])
            && let Some(length) = json[at..].find(['"', '\\', ' ', ')']).filter(|length| *length > LONGEST_KEPT)
        {
            out += &format!("{}data:{},…", &json[copied..at], &found[1]);
            copied = at + length;
        }
    }
    if copied == 0 { json.into() } else { (out + &json[copied..]).into() }
}
