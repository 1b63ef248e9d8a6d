//! `tabwire demo`: real calls against a bundled page, in a daemon of its own.

use crate::{call, control, say};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader, Write},
    net::{Ipv4Addr, TcpListener},
    time::Instant,
};
use tabwire_base::{
    Code, Error, Result,
    home::Home,
    link::Client,
    settings::{Choices, Settings},
};

const PAGE: &str = include_str!("demo.html");

/// Each step, and a text that its reply must hold.
fn steps(url: &str) -> [(&'static str, Value, &'static str); 6] {
    let refund = json!([{ "target": "Reason", "value": "Damaged" }, { "target": "Note", "value": "Box was crushed" }, { "target": "Tell the customer", "value": "true" }]);
    [
        ("browser_navigate", json!({ "url": url }), "# Orders"),
        ("browser_fill", json!({ "fields": [{ "target": "Find an order", "value": "lamp" }] }), "1 of 4 orders"),
        ("browser_click", json!({ "target": "Refund" }), "Refund order 1002"),
        ("browser_fill", json!({ "fields": refund }), "Box was crushed"),
        ("browser_click", json!({ "target": "Confirm" }), "Refunded 49.00 EUR"),
        ("browser_read", json!({ "format": "tables" }), "| Refunded |"),
    ]
}

pub fn run(user_home: &Home, choices: Choices) -> Result<()> {
    let Settings { browser, headless, .. } = Settings::load(user_home)?.with(choices);
    let folder = tempfile::tempdir().map_err(Error::internal)?;
    let home = Home::under(folder.path());
    let client = Client::here("demo".into(), "demo".into(), Choices { browser, headless, tools: None });
    let played = play(&home, &client, &serve_page().map_err(Error::internal)?);
    control::stop(&home).and(played)
}

fn play(home: &Home, client: &Client, url: &str) -> Result<()> {
    for (tool, args, expected) in steps(url) {
        say(format!("> {tool} {args}"));
        let began = Instant::now();
        let reply = call::send(home, client.clone(), tool, args)?.text;
        say(format!("{reply}\n({} ms)\n", began.elapsed().as_millis()));
        if !reply.contains(expected) {
            return Err(Error::new(Code::Internal, format!("the reply lacks {expected:?}"), "report this as a bug"));
        }
    }
    Ok(())
}

/// Answers every request on a loopback port with the page, and gives its URL.
fn serve_page() -> std::io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let url = format!("http://{}/orders", listener.local_addr()?);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                let head = "HTTP/1.1 200 OK\r\ncontent-type: text/html; charset=utf-8\r\nconnection: close";
                write!(&stream, "{head}\r\ncontent-length: {}\r\n\r\n{PAGE}", PAGE.len())
            });
        }
    });
    Ok(url)
}
