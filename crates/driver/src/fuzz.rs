//! Whatever a browser or an extension sends, nothing panics or hangs, and no call gets another's reply.

mod samples;

use crate::{
    DocumentId, Event, Input, Kind, Observer, Page, Point, Relay, Scripts, Transport, bidi, cdp,
    connection::Connection,
    damage::{damaged, seeded},
    failure,
};
use futures_util::FutureExt;
use parking_lot::Mutex;
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};
use std::{
    sync::{Arc, mpsc},
    time::Duration,
};
use tabwire_base::{Code, extension::Family};

const SCRIPTS: Scripts = Scripts { isolated: "", hook: "" };
const HANG_LIMIT: Duration = Duration::from_secs(30);

/// A driver without its transport.
#[derive(Clone)]
enum Subject {
    Cdp(Arc<cdp::browser::Browser>),
    Bidi(Arc<bidi::browser::Browser>),
    Extension(Arc<Relay>, Arc<dyn Page>),
}

impl Subject {
    fn new(kind: Kind, transport: Transport) -> Self {
        match kind {
            Kind::Chromium | Kind::Attached => {
                let connection = Connection::new(failure::browser_ended());
                connection.open(transport);
                Self::Cdp(cdp::browser::Browser::new(connection.session(""), SCRIPTS, cdp::browser::Tenure::Own))
            }
            Kind::Firefox | Kind::Grid => {
                let is_firefox = kind == Kind::Firefox;
                let setup = bidi::browser::Setup { kind, is_firefox, has_set_viewport: true, download_folder: None };
                let browser = bidi::browser::Browser::new(setup);
                browser.root.connection.open(transport);
                Self::Bidi(browser)
            }
            Kind::Extension | Kind::FirefoxExtension => {
                let relay =
                    Relay::new(if kind == Kind::Extension { Family::Chromium } else { Family::Firefox }, SCRIPTS);
                relay.connect(transport);
                let page = relay.page(1);
                Self::Extension(Arc::new(relay), page)
            }
        }
    }

    fn receive(&self, mut message: Vec<u8>) {
        match self {
            Self::Cdp(browser) => browser.receive(&mut message),
            Self::Bidi(browser) => browser.receive(&mut message),
            Self::Extension(relay, _) => drop(relay.receive(&mut message)),
        }
    }

    fn page(&self) -> Option<Arc<dyn Page>> {
        Some(match self {
            Self::Cdp(browser) => browser.tab_with_frame("1")?,
            Self::Bidi(browser) => browser.tab_with("1")?,
            Self::Extension(_, page) => page.clone(),
        })
    }

    fn end(&self) {
        match self {
            Self::Cdp(browser) => browser.disconnected(),
            Self::Bidi(browser) => browser.disconnected(),
            Self::Extension(relay, _) => relay.disconnect(),
        }
    }
}

#[derive(Default)]
struct LastDocument(Mutex<DocumentId>);

impl Observer for LastDocument {
    fn on_event(&self, event: Event) {
        if let Event::DocumentReady { document, .. } = event {
            *self.0.lock() = document;
        }
    }

    fn may_load_file(&self, _: &str) -> bool {
        false
    }
}

#[derive(Debug, Clone)]
enum Step {
    Event(Vec<u8>),
    /// The result of every command so far.
    Reply(Vec<u8>),
    Call(u8),
}

async fn call(page: Arc<dyn Page>, document: DocumentId, which: u8) {
    let drag = [Input::Drag(Point::default()), Input::Release(Point::default())];
    match which {
        0 => drop(page.wake(true).await),
        1 => drop(page.call(&document, "view", Value::Null).await),
        2 => drop(page.evaluate(&document, "1", None).await),
        3 => drop(page.navigate("http://a/").await),
        4 => drop(page.traverse(1).await),
        5 => drop(page.input(&document, &drag).await),
        6 => drop(page.chooser_element().await),
        7 => drop(page.reveal_shadow_roots(&document).await),
        8 => drop(page.frame_owner(&document, &"2".into()).await),
        _ => drop(page.cookies("http://a/").await),
    }
}

async fn play(kind: Kind, steps: Vec<Step>) {
    let (sender, commands) = mpsc::channel();
    let subject = Subject::new(kind, Box::new(move |command| sender.send(command).is_ok()));
    let (last, mut calls) = (Arc::new(LastDocument::default()), Vec::new());
    let opening = samples::of(kind).opening.iter().map(|event| Step::Event(event.replace('$', "1").into_bytes()));
    for step in opening.chain([Step::Call(0)]).chain(steps) {
        subject.page().inspect(|page| page.observe(last.clone()));
        match step {
            Step::Event(message) => subject.receive(message),
            Step::Reply(result) => {
                for command in commands.try_iter().collect::<Vec<_>>() {
                    let id = &serde_json::from_slice::<Value>(&command).unwrap()["id"];
                    subject.receive([format!(r#"{{"id":{id},"result":"#).as_bytes(), &result, b"}"].concat());
                }
            }
            Step::Call(which) => {
                let document = last.0.lock().clone();
                calls.extend(subject.page().map(|page| tokio::spawn(call(page, document, which))));
            }
        }
        tokio::task::yield_now().await;
    }
    subject.end();
    for call in calls {
        call.await.unwrap();
    }
}

/// On a thread of its own, so that a deadlock fails too.
fn survives(kind: Kind, steps: Vec<Step>) -> bool {
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(play(kind, steps));
        sender.send(())
    });
    ended.recv_timeout(HANG_LIMIT).is_ok()
}

fn steps(kind: Kind) -> impl Strategy<Value = (Kind, Vec<Step>)> {
    let samples::Samples { opening, events, results } = samples::of(kind);
    // Each `$` stands for one of a few names, so that messages are about each other.
    let filled = |samples: Vec<&'static str>| {
        (prop::sample::select(samples), "[1123]{12}").prop_map(|(sample, names)| {
            let text = names.chars().fold(sample.to_owned(), |text, name| text.replacen('$', &name.to_string(), 1));
            serde_json::from_str(&text).unwrap()
        })
    };
    let step = prop_oneof![
        3 => damaged(filled([opening, events].concat())).prop_map(Step::Event),
        2 => damaged(filled(results.into())).prop_map(Step::Reply),
        1 => (0..10_u8).prop_map(Step::Call),
    ];
    (Just(kind), prop::collection::vec(step, 0..60))
}

fn open_connection() -> Arc<Connection> {
    let connection = Connection::new(failure::browser_ended());
    connection.open(Box::new(|_| true));
    connection
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn every_call_ends_whatever_the_browser_says((kind, steps) in prop_oneof![
        steps(Kind::Chromium), steps(Kind::Firefox), steps(Kind::Grid), steps(Kind::Extension), steps(Kind::FirefoxExtension),
    ]) {
        prop_assert!(survives(kind, steps));
    }

    #[test]
    fn a_reply_settles_only_its_own_call(
        messages in prop::collection::vec(damaged((0..8_u32, any::<Index>()).prop_map(|(id, form)| form.get(&[
            json!({ "id": id, "result": { "for": id }, "sessionId": "1" }),
            json!({ "id": id, "error": { "code": -1, "message": "no", "own": null } }),
            json!({ "type": "error", "id": id, "error": "unknown error", "message": "no" }),
            json!({ "method": "Page.loadEventFired", "params": { "id": id, "result": {} } }),
        ]).clone())), 0..12),
    ) {
        let connection = open_connection();
        let ask = |id: u64| (id, Box::pin(connection.session(&(id % 2).to_string()).ask::<Value>("Some.thing", json!({}))));
        let mut waiting: Vec<_> = (1..7).map(ask).collect();
        for mut message in messages {
            connection.receive(&mut message);
            // What is no JSON at all may or may not name a call.
            let sent = serde_json::from_slice::<Value>(&message).ok();
            let mut settled = Vec::new();
            waiting.retain_mut(|(id, reply)| reply.now_or_never().map(|reply| settled.push((*id, reply))).is_none());
            prop_assert!(settled.len() <= 1);
            if let Some(sent) = sent {
                prop_assert!(waiting.iter().all(|(id, _)| sent["id"].as_u64() != Some(*id)));
                for (id, reply) in settled {
                    prop_assert_eq!(sent["id"].as_u64(), Some(id));
                    prop_assert!(reply.is_err() || reply.is_ok_and(|result| result == sent["result"] && sent["error"].is_null()));
                }
            }
        }
    }
}

#[test]
fn a_reply_that_cannot_be_read_fails_its_call() {
    for rest in [&br#""error":{"code":1}"#[..], br#""result":{},"message":7"#, b"\"result\":\"\xff\""] {
        let connection = open_connection();
        let reply = connection.session("").run("Some.thing", json!({}));
        connection.receive(&mut [br#"{"id":1,"#, rest, b"}"].concat());
        assert_eq!(reply.now_or_never().unwrap().unwrap_err().code, Code::BrowserError);
    }
}

#[test]
fn an_event_needs_no_parameters() {
    let mut message = br#"{"method":"Debugger.resumed"}"#.to_vec();
    assert_eq!(open_connection().receive(&mut message).unwrap().params(), Some(json!({})));
}

#[test]
fn odd_messages_harm_nothing() {
    let event = |method: &str, params: Value| {
        Step::Event(json!({ "method": method, "params": params, "sessionId": "1" }).to_string().into_bytes())
    };
    assert!(survives(Kind::Chromium, vec![event("Input.dragIntercepted", json!(1))]));
    let own_opener = event("browsingContext.contextCreated", json!({ "context": "2", "originalOpener": "2" }));
    let frame = event("browsingContext.contextCreated", json!({ "context": "3", "parent": "1" }));
    let held = event(
        "script.message",
        json!({ "channel": "dialogs", "source": { "context": "3" }, "data": { "value": true } }),
    );
    assert!(survives(Kind::Firefox, vec![own_opener, frame, held, Step::Call(1)]));
    let reply = |result: Value| Step::Reply(result.to_string().into_bytes());
    let unkeyed = json!({ "type": "object", "value": [["items", { "type": "array", "value": [{ "type": "null" }] }]] });
    let compiled = reply(json!({ "exceptionDetails": { "text": "0" } }));
    assert!(survives(Kind::Firefox, vec![Step::Call(2), compiled, reply(json!({ "result": unkeyed }))]));
}
