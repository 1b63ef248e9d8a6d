//! What scripts read, and what the user downloads.

use crate::{
    Refusal, State, as_json,
    pages::{Place, activity},
};
use axum::{
    extract::{self, RawQuery},
    http::header,
    response::{IntoResponse, Response},
};
use serde_json::json;
use std::time::{Duration, UNIX_EPOCH};
use tabwire_base::scene::CallRecord;
use tabwire_sites::http::folder::Folder;

fn place_of(RawQuery(query): RawQuery) -> Place {
    Place::parse(&format!("?{}", query.unwrap_or_default()))
}

pub async fn state(extract::State(dashboard): State) -> Response {
    let (status, mut state) = (dashboard.doors.status(), json!(dashboard.engine.scene()));
    let at = |path| format!("http://127.0.0.1:{}{path}", status.port);
    state["version"] = status.version.as_str().into();
    state["endpoints"] =
        json!({ "mcp": at("/mcp"), "sse": at("/sse"), "health": at("/health"), "library": at("/tabwire.js") });
    state["tokens"] = json!(status.tokens);
    state["apps"] = json!(dashboard.registry.sites.apps.status());
    state["calls"] = dashboard.engine.calls(|calls| json!(calls));
    as_json(&state)
}

pub async fn activity_json(extract::State(dashboard): State, query: RawQuery) -> Response {
    as_json(&json!(activity::matching(&dashboard.engine, &place_of(query))))
}

pub async fn activity_csv(extract::State(dashboard): State, query: RawQuery) -> impl IntoResponse {
    let row = |call: &CallRecord| {
        let cells = [
            humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(call.at)).to_string(),
            call.agent.clone(),
            call.tool.to_string(),
            call.tab.map(|tab| format!("t{tab}")).unwrap_or_default(),
            call.milliseconds.to_string(),
            call.tokens.to_string(),
            call.error.map_or_else(|| "ok".into(), |code| code.to_string()),
            call.summary.clone(),
        ];
        cells.map(|text| cell(&text)).join(",") + "\r\n"
    };
    let rows: String = activity::matching(&dashboard.engine, &place_of(query)).iter().map(row).collect();
    // Without the byte order mark, Excel does not read UTF-8.
    let csv = format!("\u{feff}time,agent,tool,tab,milliseconds,tokens,result,summary\r\n{rows}");
    ([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], csv)
}

/// Nothing in it can start a formula, also where a spreadsheet splits at semicolons and so misreads the quotes.
fn cell(text: &str) -> String {
    let (mut out, mut may_start) = (String::new(), true);
    for character in text.chars() {
        if may_start && "=+-@＝＋－＠".contains(character) {
            out.push('\'');
        }
        may_start = ";,\t".contains(character) || (may_start && (character.is_whitespace() || character == '"'));
        out.push(character);
    }
    format!("\"{}\"", out.replace('"', "\"\""))
}

pub async fn tools(extract::State(dashboard): State, query: RawQuery) -> Result<Response, Refusal> {
    let names = Vec::from_iter(Some(place_of(query).get("name").to_owned()).filter(|name| !name.is_empty()));
    let export = json!(Folder::of(dashboard.engine.home()).export(&names)?);
    Ok(([(header::CONTENT_TYPE, "application/json")], format!("{export:#}\n")).into_response())
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_cell_starts_a_formula() {
        for (text, cell) in [
            ("=1+1", r#""'=1+1""#),
            (" @SUM(A1)", r#"" '@SUM(A1)""#),
            (r#"a;"=cmd"#, r#""a;""'=cmd""#),
            ("claude-code", r#""claude-code""#),
        ] {
            assert_eq!(super::cell(text), cell);
        }
    }
}
