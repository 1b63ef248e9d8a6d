//! One call of a page's handler, with all that the handler says and asks meanwhile.

use super::{
    Apps,
    entry::Entry,
    page::Page,
    wire::{MESSAGE_BYTES, Report},
};
use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::{Value, json};
use std::sync::{Arc, atomic::Ordering::Relaxed};
use tabwire_base::{
    Code, Error, Result,
    audience::{Audience, Inquiry, Log, Progress, Service},
    text::{clip, one_line},
};
use tabwire_engine::Agent;
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

const MOST_OF_PAGE: usize = 8;
const MOST_INQUIRIES: usize = 16;

pub struct Pending {
    outcome: oneshot::Sender<Result<Value>>,
    inquiries: mpsc::Sender<Inquiry>,
    inquired: usize,
    agent: Arc<Agent>,
    audience: Arc<dyn Audience>,
}

impl Apps {
    /// `request` has `args`, and whatever else the handler's kind takes.
    pub(super) async fn call(
        &self,
        page: &Page,
        entry: &Entry,
        agent: &Arc<Agent>,
        audience: &Arc<dyn Audience>,
        mut request: Value,
    ) -> Result<Value> {
        let busy =
            || Error::new(Code::Busy, format!("{} has too many calls under way", page.origin), "wait for some to end");
        let _place = self.calls.try_acquire().map_err(|_| busy())?;
        if request.to_string().len() > MESSAGE_BYTES {
            return Err(Error::new(Code::TooLarge, "the arguments are over 1 MiB", "send less"));
        }
        let call = page.last_call.fetch_add(1, Relaxed) + 1;
        let ((outcome, mut answer), (inquiries, mut inquired)) = (oneshot::channel(), mpsc::channel(MOST_INQUIRIES));
        {
            let mut calls = page.calls.lock();
            (calls.len() < MOST_OF_PAGE).then_some(()).ok_or_else(busy)?;
            calls.insert(
                call,
                Pending { outcome, inquiries, inquired: 0, agent: agent.clone(), audience: audience.clone() },
            );
        }
        let _cancels = scopeguard::guard((), |()| {
            if page.calls.lock().remove(&call).is_some() {
                page.send(&json!({ "type": "cancel", "call": call }));
            }
        });
        (request["type"], request["call"], request["id"]) = ("call".into(), call.into(), entry.id.into());
        request["timeoutMs"] = json!(entry.time_limit.as_millis());
        request["session"] = agent.alias_for(&page.mark).into();
        request["client"] =
            json!({ "sampling": audience.has(Service::Sampling), "elicitation": audience.has(Service::Elicitation) });
        page.send(&request);

        let uncertain = |code, what: String| {
            Error::new(
                code,
                format!("{what}, so it may or may not have taken effect"),
                "check that before you repeat it",
            )
        };
        let gone = || uncertain(Code::Disconnected, format!("the page of {} closed during the call", page.origin));
        let mut asking = FuturesUnordered::new();
        let answered = async {
            loop {
                tokio::select! {
                    biased;
                    answer = &mut answer => return answer.map_err(|_| gone())?,
                    () = page.ended.cancelled() => return Err(gone()),
                    Some(inquiry) = inquired.recv() => asking.push(async move { (inquiry.key.clone(), audience.ask(inquiry).await) }),
                    Some((key, answer)) = asking.next() => page.answer(call, &key, answer),
                }
            }
        };
        let late = |_| uncertain(Code::Timeout, format!("{} gave no answer in {:?}", page.origin, entry.time_limit));
        timeout(entry.time_limit, answered).await.map_err(late)?
    }
}

impl Page {
    /// True if it ended a call. A report on one that is over is dropped.
    pub(super) fn take_report(&self, report: Report) -> bool {
        let mut calls = self.calls.lock();
        let mut end = |call, outcome| calls.remove(&call).map(|pending| pending.outcome.send(outcome)).is_some();
        match report {
            Report::Result { call, value } => return end(call, Ok(value)),
            Report::Error { call, message } => return end(call, Err(self.speaker().failure(&message))),
            Report::Progress { call, progress, total, message }
                if let Some(Pending { agent, audience, .. }) = calls.get(&call) =>
            {
                let message = message.map(|message| one_line(&agent.mask(&message), 300));
                audience.progress(Progress { done: Some(progress), total, message });
            }
            Report::Log { call, level, text } if let Some(Pending { agent, audience, .. }) = calls.get(&call) => {
                audience.log(Log { level, source: self.origin.to_string(), text: one_line(&agent.mask(&text), 2000) });
            }
            Report::Ask { call, key, service, params } if let Some(pending) = calls.get_mut(&call) => {
                pending.inquired += 1;
                if pending.inquired > MOST_INQUIRIES || key.len() > 64 {
                    let what = format!("a call may ask {MOST_INQUIRIES} times, with keys of 64 bytes");
                    self.answer(call, &key, Err(Error::new(Code::TooLarge, what, "ask less")));
                } else {
                    let _ = pending.inquiries.try_send(Inquiry { key, service, params: self.vet(service, &params) });
                }
            }
            _ => {}
        }
        false
    }

    /// The user sees who asks. A page gets none of the conversation, no tools, and no way to open an address.
    fn vet(&self, service: Service, params: &Value) -> Value {
        let said = |key: &str| clip(params[key].as_str().unwrap_or_default(), 20_000).into_owned();
        if service == Service::Elicitation {
            return json!({ "message": format!("{} asks: {}", self.origin, said("message")), "requestedSchema": params["requestedSchema"] });
        }
        let mut vetted = json!({ "systemPrompt": format!("The web page {} asks this. {}", self.origin, said("systemPrompt")).trim() });
        for key in ["messages", "maxTokens", "temperature", "stopSequences", "modelPreferences"] {
            params.get(key).inspect(|value| vetted[key] = (*value).clone());
        }
        vetted
    }

    fn answer(&self, call: u64, key: &str, answer: Result<Value>) {
        self.send(&match answer {
            Ok(value) => json!({ "type": "answer", "call": call, "key": key, "value": value }),
            Err(error) => {
                json!({ "type": "answer", "call": call, "key": key, "code": error.code, "message": error.to_string() })
            }
        });
    }
}
