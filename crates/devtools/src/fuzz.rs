//! Any file gives a report or an error.

use crate::{
    damage::{damaged, seeded},
    heap::Heap,
    samples::{Placer, Ranking},
    sources::Map,
    trace::{Summary, each_event},
};
use futures_util::FutureExt;
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

const SCRIPT: &str = "function a(é){return é.b}\nlet c=d=>a(d)";

fn file(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn profile() -> Value {
    let node = |id: u32, url: &str| {
        let frame = json!({ "functionName": "f", "url": url, "lineNumber": id, "columnNumber": 1 });
        json!({ "id": id, "parent": id - 1, "children": [id + 1], "callFrame": frame })
    };
    let nodes = [node(1, ""), node(2, "http://a/a.js"), node(3, "http://a/b.js")];
    json!({ "nodes": nodes, "startTime": 0, "endTime": 9e4, "samples": [2, 3, 1], "timeDeltas": [3e4, 3e4, 3e4] })
}

fn trace() -> Value {
    let event = |name: &str, phase: &str, start: u32, data: Value| {
        let args = json!({ "frame": "1", "data": data });
        json!({ "name": name, "cat": "blink.user_timing", "ph": phase, "ts": start, "dur": 9e4, "pid": 1, "args": args })
    };
    json!({ "traceEvents": [
        event("TracingStartedInBrowser", "I", 0, json!({ "frames": [{ "processId": 1 }] })),
        event("navigationStart", "R", 1, json!({ "isLoadingMainFrame": true, "documentLoaderURL": "http://a/" })),
        event("RunTask", "X", 2, json!({})),
        event("FunctionCall", "X", 3, json!({ "url": "http://a/a.js" })),
        event("largestContentfulPaint::Candidate", "R", 4, json!({ "nodeName": "P" })),
        event("LayoutShift", "I", 5, json!({ "weighted_score_delta": 0.1 })),
        event("measure", "b", 6, json!({})),
        event("measure", "e", 7, json!({})),
        event("Profile", "P", 0, json!({})),
        event("ProfileChunk", "P", 8, json!({ "cpuProfile": profile(), "timeDeltas": [3e4, 3e4, 3e4] })),
    ] })
}

fn snapshot() -> Value {
    let meta = json!({
        "node_fields": ["type", "name", "id", "self_size", "edge_count", "detachedness"],
        "node_types": [["synthetic", "object", "native", "closure"]],
        "edge_fields": ["type", "name_or_index", "to_node"],
        "edge_types": [["property", "element", "context", "weak"]],
    });
    json!({
        "snapshot": { "meta": meta, "node_count": 4, "edge_count": 5 },
        "nodes": [0, 0, 1, 0, 1, 0, 1, 1, 3, 10, 2, 1, 2, 2, 5, 20, 1, 2, 3, 3, 7, 30, 1, 0],
        "edges": [1, 0, 6, 0, 3, 12, 2, 3, 18, 3, 0, 6, 0, 1, 12],
        "strings": ["", "Window", "<p>", "é\"\\"],
    })
}

fn maps() -> impl Strategy<Value = Value> {
    let segment = "[ACDGS]|[ACDGS]A[ACD][ACDG][AC]?|AA(\\+/////H|D)A";
    (prop::collection::vec((segment, "[,,;]"), 0..8), 0..3).prop_map(|(segments, line)| {
        let mappings: String = segments.into_iter().flat_map(<[String; 2]>::from).collect();
        let map = json!({ "version": 3, "sources": ["a.ts"], "sourcesContent": ["a\nb"], "names": ["one", "two"], "mappings": mappings });
        if line > 0 { map } else { json!({ "version": 3, "sections": [{ "offset": { "line": 0, "column": 0 }, "map": map }] }) }
    })
}

fn trace_lines(bytes: &[u8]) -> Option<Vec<String>> {
    let summary = Summary::of(file(bytes).path()).ok()?;
    let lines = summary.lines(&Placer::default()).now_or_never()?;
    Some([lines, summary.changes(&summary)].concat())
}

fn heap_lines(bytes: &[u8]) -> Option<Vec<String>> {
    let heap = Heap::read(file(bytes).path()).ok()?;
    let lines = [heap.summary(10, |_| true), heap.retainers("").unwrap_or_default()].concat();
    let census = heap.census();
    Some([lines, census.changes(&census, 10)].concat())
}

fn profile_lines(bytes: &[u8]) -> Option<Vec<String>> {
    Ranking::of(&serde_json::from_slice(bytes).ok()?, 10).lines(&Placer::default()).now_or_never()
}

fn are_lines(lines: Option<Vec<String>>) -> bool {
    lines.is_none_or(|lines| !lines.is_empty() && !lines.concat().contains('\n'))
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn any_trace_is_summed_up_or_refused(bytes in damaged(Just(trace()))) {
        prop_assert!(are_lines(trace_lines(&bytes)));
    }

    #[test]
    fn a_trace_has_the_same_events_wherever_its_chunks_end(before_end in 0..1500_usize) {
        let text = trace().to_string().replace("measure", "m😀").replacen('[', &format!("[{}", " ".repeat((1 << 20) - before_end)), 1);
        let mut count = 0;
        prop_assert!(each_event(file(text.as_bytes()).path(), |_| count += 1).is_ok());
        prop_assert_eq!(count, 10);
    }

    #[test]
    fn any_profile_is_ranked_or_refused(bytes in damaged(Just(profile()))) {
        prop_assert!(are_lines(profile_lines(&bytes)));
    }

    #[test]
    fn any_heap_snapshot_is_summed_up_or_refused(bytes in damaged(Just(snapshot()))) {
        prop_assert!(are_lines(heap_lines(&bytes)));
    }

    #[test]
    fn any_source_map_names_real_places(bytes in damaged(maps()), line in prop_oneof![0..3_u32, Just(u32::MAX)], column in 0..30_u32) {
        let Some(map) = Map::parse(&bytes, "http://a/a.js.map", SCRIPT) else { return Ok(()) };
        let position = (line, column);
        for original in map.spans().filter_map(|(_, original)| original).chain(map.original(position)) {
            prop_assert!(original.source < map.sources.len() && original.line.max(original.column) < u32::MAX);
            map.line_of(original);
        }
        prop_assert!(map.generated(0, position).is_none_or(|found| map.spans().any(|(start, _)| start == found)));
        map.function_name(position, "a");
        map.variable_name((0, 0)..position, "é");
        map.minified_name(position, "one");
    }
}

#[test]
fn the_samples_themselves_are_read() {
    let [trace, snapshot, profile] = [trace(), snapshot(), profile()].map(|sample| sample.to_string().into_bytes());
    assert!(trace_lines(&trace).unwrap()[1].starts_with("long task of 90 ms"));
    assert!(heap_lines(&snapshot).unwrap()[1].starts_with("1 detached DOM node"));
    assert!(profile_lines(&profile).unwrap()[0].starts_with("the page's scripts ran for 60 ms"));
}

#[test]
fn a_way_to_an_object_may_pass_no_window() {
    let lines = heap_lines(snapshot().to_string().replace("Window", "Cart").as_bytes()).unwrap();
    assert!(lines[2].contains("held by Cart."), "{lines:?}");
}

#[test]
fn a_trace_may_have_its_arguments_stripped() {
    assert!(trace_lines(br#"[{"name":"TracingStartedInBrowser","ph":"I","args":"__stripped__"}]"#).is_some());
}

#[test]
fn a_map_may_start_with_a_byte_order_mark_and_lead_before_its_file() {
    let json = "\u{feff}{\"version\":3,\"sources\":[\"a.ts\"],\"mappings\":\"AAAA,CADA\"}";
    let map = Map::parse(json.as_bytes(), "http://a/", SCRIPT).unwrap();
    assert!(map.original((0, 0)).is_some() && map.original((0, 1)).is_none());
    assert_eq!(map.generated(0, (u32::MAX - 1, 0)), None);
}
