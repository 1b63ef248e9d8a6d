//! Tools that find and call other tools.

use crate::{Caller, Effect, Tool, dispatch::prepare, schema, tool::Definition};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::time::Duration;
use tabwire_base::{Error, Result, audience::Progress, link::Output, settings::ToolSet, text::clip};
use tabwire_engine::{DEFAULT_BUDGET, MAX_BUDGET};

/// Listed with every set, since they lead to all other tools.
pub const GATEWAYS: [&str; 2] = [FindTools::NAME, CallTool::NAME];
const MOST_STEPS: usize = 50;
const LONGEST_BATCH: Duration = Duration::from_secs(30 * 60);
const MOST_IMAGES: usize = 1;
const FOUND_TOOLS: usize = 6;
const QUERY_WORDS: usize = 32;
const MANUAL_CHARS: usize = 4000;
/// Past this many, a listing has only names.
const EXPLAINED_TOOLS: usize = 30;
/// Of the tools whose names start alike, so that one large app does not crowd out the rest.
const NAMED_OF_GROUP: usize = 30;

pub fn tools() -> [Tool; 3] {
    [Tool::of::<Batch>(), Tool::of::<FindTools>(), Tool::of::<CallTool>()]
}

/// Run up to 50 calls in order; stops at the first error.
#[derive(Deserialize, JsonSchema)]
struct Batch {
    steps: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    tool: String,
    #[serde(default)]
    args: Map<String, Value>,
}

/// The time that a nested call asks for.
fn time_of(caller: &Caller, tool: &str, args: &Map<String, Value>) -> Duration {
    let prepared = caller.tool(tool).and_then(|tool| prepare(caller, &tool, args.clone().into()));
    prepared.map(|prepared| prepared.asked_time).unwrap_or_default()
}

impl Definition for Batch {
    const NAME: &str = "browser_batch";
    const EFFECT: Effect = Effect::Relays;
    const MAY_ECHO: bool = true;

    fn inner_time(&self, caller: &Caller) -> Duration {
        self.steps
            .iter()
            .take(MOST_STEPS)
            .map(|step| time_of(caller, &step.tool, &step.args))
            .sum::<Duration>()
            .min(LONGEST_BATCH)
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        let count = self.steps.len();
        if !(1..=MOST_STEPS).contains(&count) {
            return Err(Error::bad_argument(format!("the batch has {count} steps"), format!("give 1 to {MOST_STEPS}")));
        }
        // A slip in a late step must not leave the early ones half done.
        for (number, step) in (1..).zip(&self.steps) {
            let checked = caller.tool(&step.tool).and_then(|tool| {
                let inner = step.args.get("name").and_then(Value::as_str).filter(|_| *tool.name == *CallTool::NAME);
                if *inner.map_or(Ok(tool.clone()), |name| caller.tool(name))?.name == *Self::NAME {
                    return Err(Error::bad_argument("a batch cannot hold another", "list its steps in this one"));
                }
                tool.require_open_to(&caller.agent)?;
                prepare(caller, &tool, step.args.clone().into())
            });
            checked.map_err(|error| error.noting(format!("in step {number}; no step was run")))?;
        }

        let mut texts = Vec::new();
        let (mut images, mut blocks) = (Vec::new(), Vec::new());
        for (number, step) in (1..).zip(self.steps) {
            let message = Some(format!("step {number} of {count}: {}", step.tool));
            caller.audience.progress(Progress { message, ..Progress::default() });
            match Box::pin(caller.call(&step.tool, step.args.into())).await {
                Ok(output) => {
                    texts.push(output.text);
                    images.extend(output.images);
                    blocks.extend(output.blocks);
                }
                Err(error) => {
                    let done = if texts.is_empty() { String::new() } else { format!("\n{}\n", transcript(&texts)) };
                    let what =
                        format!("step {number} of {count} failed, and no later one was run: {}{done}", error.what);
                    return Err(Error { what, ..error });
                }
            }
        }
        let mut text = transcript(&texts);
        if images.len() > MOST_IMAGES {
            images.drain(..images.len() - MOST_IMAGES);
            text += "\n(only the last image fits in a reply; save the others with path)";
        }
        Ok(Output { text, images, blocks, structured: None })
    }
}

/// The steps' replies. If they are too long together, the longest early ones are cut.
fn transcript(texts: &[String]) -> String {
    let room = MAX_BUDGET - DEFAULT_BUDGET - 1000;
    let size = |share: usize| texts.iter().rev().skip(1).map(|text| text.len().min(share)).sum::<usize>();
    let share = (1..=DEFAULT_BUDGET * 4 / 100)
        .rev()
        .map(|hundreds| hundreds * 100)
        .find(|share| size(*share) <= room)
        .unwrap_or(100);
    let last_share = MAX_BUDGET - 1000 - size(share);
    let step = |(at, text): (usize, &String)| {
        format!("step {}:\n{}", at + 1, clip(text, if at + 1 == texts.len() { last_share } else { share }))
    };
    texts.iter().enumerate().map(step).collect::<Vec<_>>().join("\n")
}

/// Find more tools (sites' own, devtools, PDF, downloads, records, status, logs, jobs) and further options of these.
#[derive(Deserialize, JsonSchema)]
struct FindTools {
    #[serde(default)]
    query: String,
}

impl Definition for FindTools {
    const NAME: &str = "find_tools";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, caller: &Caller) -> Result<Output> {
        let query = self.query.to_lowercase();
        let words: Vec<_> = query
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| word.len() > 2)
            .map(|word| word.trim_end_matches('s'))
            .take(QUERY_WORDS)
            .collect();
        let score = |tool: &Tool| {
            let (name, manual) = (tool.name.to_lowercase(), manual(tool).to_lowercase());
            let of_word = |word: &&str| 3 * usize::from(name.contains(word)) + usize::from(manual.contains(word));
            words.iter().map(of_word).sum::<usize>() + usize::from(name == query.trim())
        };
        caller.agent.refresh_web_tools().await;
        let usable = caller.registry.usable(&caller.agent);
        let tools = || usable.iter().map(|tool| &**tool).filter(|tool| *tool.name != *Self::NAME);
        let mut found: Vec<_> = tools().map(|tool| (score(tool), tool)).filter(|(score, _)| *score > 0).collect();
        found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let manuals: Vec<_> = found.iter().take(FOUND_TOOLS).map(|(_, tool)| manual(tool)).collect();
        if !manuals.is_empty() {
            return Ok(format!("{}\nrun one with call_tool", manuals.join("\n")).into());
        }
        let unlisted: Vec<_> = tools().filter(|tool| !tool.is_in_default_list()).collect();
        let is_few = unlisted.iter().filter(|tool| tool.set != ToolSet::Devtools).count() <= EXPLAINED_TOOLS;
        let explains = |tool: &Tool| is_few && tool.set != ToolSet::Devtools;
        let mut lines = Vec::new();
        for group in unlisted.chunk_by(|one, other| group_of(one) == group_of(other)) {
            let named = group.iter().take(NAMED_OF_GROUP);
            lines.extend(named.map(|tool| if explains(tool) { manual(tool) } else { tool.name.to_string() }));
            let more = group.len().checked_sub(NAMED_OF_GROUP).filter(|more| *more > 0);
            lines.extend(more.map(|more| format!("and {more} more of {}, which a query finds", group_of(group[0]))));
        }
        let opening = if words.is_empty() { "" } else { "nothing matches; " };
        Ok(format!("{opening}the tools beyond the default list, for call_tool:\n{}", lines.join("\n")).into())
    }
}

fn group_of(tool: &Tool) -> &str {
    tool.name.split('_').next().unwrap_or_default()
}

fn manual(tool: &Tool) -> String {
    let notes = schema::parameters(&tool.schema).filter(|parameter| !parameter.description.is_empty());
    let notes = notes.map(|parameter| format!("\n  {}: {}", parameter.name, parameter.description));
    let notes = notes.chain(tool.schema["description"].as_str().map(|remark| format!("\n  {remark}")));
    let manual = format!(
        "{}({})\n  {}{}",
        tool.name,
        schema::signature(&tool.schema),
        tool.description,
        notes.collect::<String>()
    );
    clip(&manual, MANUAL_CHARS).into()
}

/// Call a tool that find_tools gave.
#[derive(Deserialize, JsonSchema)]
struct CallTool {
    name: String,
    #[serde(default)]
    args: Map<String, Value>,
}

impl Definition for CallTool {
    const NAME: &str = "call_tool";
    const EFFECT: Effect = Effect::Relays;
    const MAY_ECHO: bool = true;

    fn inner_time(&self, caller: &Caller) -> Duration {
        time_of(caller, &self.name, &self.args)
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        if self.name == Self::NAME {
            return Err(Error::bad_argument("call_tool cannot call itself", "name the tool that you want"));
        }
        Box::pin(caller.call(&self.name, self.args.into())).await
    }
}
