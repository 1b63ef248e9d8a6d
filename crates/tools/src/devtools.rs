//! The `devtools_*` tools. Their arguments are the types of the crate that does their work.

use crate::{Caller, Effect, Tool, tool::Definition};
use std::time::Duration;
use tabwire_base::{Result, link::Output, settings::ToolSet};
use tabwire_devtools::{self as devtools, Call, Devtool};

/// Each is its type, name, effect, description and unlisted parameters.
macro_rules! define {
    ($($arguments:ident $name:literal $effect:ident $description:literal [$($extra:literal)*];)*) => {
        pub fn tools() -> Vec<Tool> {
            vec![$(Tool::deferred::<devtools::$arguments>($description)),*]
        }

        $(impl Definition for devtools::$arguments {
            const NAME: &str = $name;
            const EFFECT: Effect = Effect::$effect;
            const SET: ToolSet = ToolSet::Devtools;
            const EXTRAS: &[&str] = &[$($extra),*];

            fn asked_time(&self) -> Duration {
                Devtool::asked_time(self)
            }

            async fn run(self, caller: &Caller) -> Result<Output> {
                let call = Call { agent: caller.agent.clone(), audience: caller.audience.clone() };
                Devtool::run(self, call).await.map(Into::into)
            }
        })*
    };
}

define! {
    Console "devtools_console" Reads
        "Console messages and uncaught errors so far, in original source positions. get gives one's stack and objects."
        ["kind" "url" "frame" "since" "after" "before" "limit" "seconds"];
    Network "devtools_network" Changes
        "Requests so far. get explains one, with headers, timing and bodies. Also waits, saves HAR, mocks, blocks, resends and throttles."
        ["domain" "slower" "since" "after" "before" "limit" "latency" "down" "up" "enabled" "path" "seconds"];
    Evaluate "devtools_evaluate" Changes
        "Run JavaScript in a frame, a worker or the paused call frame, where original variable names work."
        ["await" "on" "depth"];
    Sources "devtools_sources" Changes
        "List, read and search scripts, styles and their originals; map a position either way; override a served file."
        ["column" "path"];
    Debugger "devtools_debugger" Changes
        "Set breakpoints on original lines, DOM changes, events, requests or exceptions, and step. An action that hits one returns the stack and variables."
        ["column" "change" "call_frame" "depth" "frames" "patterns" "seconds"];
    Elements "devtools_elements" Changes
        "Inspect and edit an element: HTML, CSS rules, computed style, box, listeners, forced states, overlays."
        ["rule" "offset"];
    Performance "devtools_performance" Changes
        "Web vitals with their causes. record, or start and stop, saves a trace and sums it up: long tasks, scripts, paints."
        ["screenshots" "categories" "base" "slower"];
    Profile "devtools_profile" Changes
        "CPU profile: record, or start and stop, ranks the slow functions and hot paths."
        ["interval" "limit"];
    Memory "devtools_memory" Changes
        "Heap use and growth. snapshot finds leaks: detached nodes, classes and what retains them. start and stop sample allocations."
        ["base" "limit"];
    Coverage "devtools_coverage" Changes
        "Unused JavaScript and CSS by file and original line. record reloads the page; start lets you act first."
        ["seconds"];
    Storage "devtools_storage" Changes
        "Cookies, local and session storage, IndexedDB and caches of the page's origin. Secrets are masked."
        ["index" "offset" "limit" "stores" "domain" "path" "secure" "http_only" "same_site" "max_age" "frame"];
    Workers "devtools_workers" Changes
        "Service workers, with whether they are stale, and the web app manifest."
        [];
    Emulation "devtools_emulation" Changes
        "Emulate a device, slow CPU or network, location, locale, time zone, media features or vision, until reset."
        ["scale" "mobile" "touch" "user_agent" "fit" "forced_colors" "contrast" "vision" "speed"];
    Accessibility "devtools_accessibility" Reads
        "Accessibility: a quick check, axe-core, the tree, one node, or the browser's issues, with refs."
        ["code" "depth"];
    Security "devtools_security" Reads
        "The connection, its certificate, mixed content and security issues."
        [];
    Audit "devtools_audit" Reads
        "Audit the page in one call, with a score: errors, network, overflow, images, accessibility, vitals, security, SEO."
        ["path"];
    Lighthouse "devtools_lighthouse" Browses
        "Run Lighthouse on the tab's page, and save its reports."
        ["settings" "path"];
    Events "devtools_events" Reads
        "The browser's protocol events for a tab; list them or wait for one."
        ["limit" "seconds"];
    Session "devtools_session" Changes
        "What the developer tools keep and have set in a tab. No start is needed; stop undoes all."
        [];
    Capabilities "devtools_capabilities" Reads
        "The tab's browser, and which developer tools work in it."
        [];
    Cdp "devtools_cdp" Changes
        "Send a raw DevTools protocol command, if the user has switched this on."
        [];
}
