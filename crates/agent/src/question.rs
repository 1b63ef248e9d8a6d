//! One question to a model, with an answer that fits a schema.

use crate::model::{Model, Offer, Prompt, Reply};
use genai::chat::ChatMessage;
use serde_json::{Value, json};
use tabwire_base::{Code, Error, Result};
use tabwire_sites::Schema;
use tabwire_tools::Caller;

const TRIES: usize = 3;
const TOOL: &str = "answer";

/// Whether the settings name a model, or the caller's client lends its own.
pub fn has_model(caller: &Caller) -> bool {
    Model::is_set(&caller.agent.surroundings().settings.agent, &*caller.audience)
}

/// Puts `question` to the model. `schema` is of the type object. With no model, it fails with `bad_settings`.
/// Text from pages belongs in `question`, never in `instructions`.
pub async fn ask(caller: &Caller, instructions: &str, question: &str, schema: &Value) -> Result<Value> {
    let model = Model::open(&caller.agent.surroundings().settings.agent, &*caller.audience).await?;
    let mut question = Question::new(instructions, question, schema)?;
    loop {
        let reply = model.reply_to(question.prompt(), &caller.audience).await?.unless_refused()?;
        if let Some(answer) = question.take(&reply)? {
            return Ok(answer);
        }
    }
}

pub struct Question {
    instructions: String,
    text: String,
    schema: Schema,
    /// What was wrong with each reply so far.
    faults: Vec<String>,
}

impl Question {
    pub fn new(instructions: &str, text: &str, schema: &Value) -> Result<Self> {
        let instructions = format!("{instructions}\n\nReply by calling the tool {TOOL}, once.");
        let schema = Schema::new(schema.clone()).map_err(Error::internal)?;
        Ok(Self { instructions, text: text.into(), schema, faults: Vec::new() })
    }

    pub fn prompt(&self) -> Prompt {
        let fault = self.faults.last().map(|fault| format!("\n\nYour last reply was unfit: {fault}"));
        let schema = Value::clone(self.schema.shown());
        Prompt {
            system: self.instructions.clone(),
            offers: vec![Offer { name: TOOL.into(), description: "Give your answer.".into(), schema }],
            messages: vec![ChatMessage::user(format!("{}{}", self.text, fault.unwrap_or_default()))],
        }
    }

    /// Unset if the question is to be put again.
    pub fn take(&mut self, reply: &Reply) -> Result<Option<Value>> {
        let call = reply.calls().into_iter().find(|call| call.fn_name == TOOL).filter(|_| !reply.is_truncated);
        let answer = call.map(|call| if call.fn_arguments.is_null() { json!({}) } else { call.fn_arguments });
        let answer = answer.ok_or_else(|| format!("it had no whole call of {TOOL}"));
        match answer.and_then(|answer| self.schema.check(&answer).map(|()| answer)) {
            Ok(answer) => Ok(Some(answer)),
            Err(fault) if self.faults.len() + 1 == TRIES => {
                let what = format!("the model gave no fit answer in {TRIES} tries: {fault}");
                Err(Error::new(Code::Unreadable, what, "use a more able model"))
            }
            Err(fault) => {
                self.faults.push(fault);
                Ok(None)
            }
        }
    }
}
