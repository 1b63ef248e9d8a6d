//! Requests as a HAR 1.2 file.

use super::exchanges::{Body, Exchange, header};
use crate::{call::Probe, files, report::date};
use serde_json::{Value, json};
use std::{io::Write, path::Path};
use tabwire_base::{Error, Result, text::counted};
use url::Url;

fn pairs(pairs: impl IntoIterator<Item = (String, String)>) -> Vec<Value> {
    pairs.into_iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

impl Probe {
    pub async fn save_har(&self, numbers: Vec<u64>, path: Option<&Path>) -> Result<String> {
        let creator = json!({ "name": "tabwire", "version": env!("CARGO_PKG_VERSION") });
        let (mut file, scratch) = files::scratch(&self.agent)?;
        let mut write = |text: String| file.write_all(text.as_bytes()).map_err(|error| Error::file(&scratch, error));
        write(format!(r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#))?;
        let (mut count, mut bodies) = (0, 0);
        for number in &numbers {
            let Some(exchange) = self.whole_exchange(*number).await.filter(|exchange| self.sees_all_of(exchange))
            else {
                continue;
            };
            let entry = self.entry(&exchange).await;
            bodies += usize::from(entry["response"]["content"]["text"].is_string());
            write(format!("{}\n{entry}", if count > 0 { "," } else { "" }))?;
            count += 1;
        }
        write("\n]}}\n".into())?;
        file.flush().map_err(|error| Error::file(&scratch, error))?;
        let copy = move |file: &mut dyn Write| std::io::copy(&mut std::fs::File::open(&scratch)?, file).map(drop);
        let saved = files::save(&self.agent, path, &files::HAR, copy).await?;
        let closed = numbers.len() - count;
        let closed = if closed > 0 {
            format!("; {} of sites that are not allowed are left out", counted(closed, "request"))
        } else {
            String::new()
        };
        Ok(format!("saved {}, {bodies} with a body, to {}{closed}", counted(count, "request"), saved.display()))
    }

    async fn entry(&self, exchange: &Exchange) -> Value {
        let url = self.address_of(exchange).unwrap_or_default();
        let parsed = Url::parse(&url).ok();
        let query = parsed.iter().flat_map(|url| url.query_pairs().into_owned());
        let [request_headers, response_headers] =
            [&exchange.request_headers, &exchange.response_headers].map(|all| self.shown_headers(all));
        let cookie = |pair: &str| pair.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into()));
        let sent = header(&request_headers, "cookie").unwrap_or_default().split(';').filter_map(cookie);
        let set = response_headers
            .iter()
            .filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie"))
            .flat_map(|(_, value)| value.lines());
        let set = set.filter_map(|line| cookie(line.split(';').next()?));

        let mut content =
            json!({ "size": 0, "mimeType": if exchange.mime.is_empty() { "x-unknown" } else { &exchange.mime } });
        match self.response_body(exchange).await {
            Some(Body::Text(text)) => {
                (content["size"], content["text"]) = (text.len().into(), self.veiled(exchange, &text).into())
            }
            Some(Body::Binary(length)) => content["size"] = length.into(),
            None => {}
        }
        let total = exchange.duration.unwrap_or_default();
        let timings = exchange.phases.map_or(json!({ "send": 0, "wait": total, "receive": 0 }), |phases| {
            json!({
                "blocked": phases.blocked, "dns": phases.dns, "connect": phases.connect, "ssl": phases.ssl,
                "send": phases.send, "wait": phases.wait, "receive": phases.receive(total),
            })
        });
        let spent = timings.as_object().into_iter().flatten().filter(|(name, _)| *name != "ssl");
        let mut entry = json!({
            "startedDateTime": date(exchange.started),
            "time": spent.filter_map(|(_, ms)| ms.as_f64()).filter(|ms| *ms > 0.0).sum::<f64>().abs(),
            "request": {
                "method": exchange.method,
                "url": url,
                "httpVersion": exchange.protocol,
                "cookies": pairs(sent),
                "headers": pairs(request_headers.clone()),
                "queryString": pairs(query),
                "headersSize": -1,
                "bodySize": 0,
            },
            "response": {
                "status": exchange.status.unwrap_or(0),
                "statusText": exchange.status_text,
                "httpVersion": exchange.protocol,
                "cookies": pairs(set),
                "headers": pairs(response_headers.clone()),
                "content": content,
                "redirectURL": header(&response_headers, "location").unwrap_or_default(),
                "headersSize": -1,
                "bodySize": -1,
                "_transferSize": exchange.size,
                "_error": exchange.failure,
            },
            "cache": {},
            "timings": timings,
            "_resourceType": exchange.kind,
        });
        if let Some(Body::Text(text)) = self.request_body(exchange).await {
            let kind = header(&request_headers, "content-type").unwrap_or_default();
            entry["request"]["postData"] = json!({ "mimeType": kind, "text": self.veiled(exchange, &text) });
            entry["request"]["bodySize"] = text.len().into();
        }
        if exchange.kind == "websocket" {
            let messages = exchange.messages.iter().map(|message| {
                let kind = if message.label == "sent" { "send" } else { "receive" };
                json!({ "type": kind, "time": message.time / 1000.0, "opcode": 1, "data": self.veiled(exchange, &message.text) })
            });
            entry["_webSocketMessages"] = messages.collect();
        }
        entry
    }
}
