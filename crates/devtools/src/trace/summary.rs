//! What a trace says of the page's main thread.

use super::read::{Event, Profiles, each_event};
use crate::{
    fields::Lenient,
    report::{largest, time},
    samples::{Placer, Samples},
    sources::Spot,
};
use serde::Deserialize;
use serde_json::Value;
use std::{borrow::Cow, collections::HashMap, io, path::Path};
use strum::VariantArray;
use tabwire_base::text::{counted, one_line, quote};

const LONG_TASK_MS: f64 = 50.0;
const SHOWN: usize = 5;
const KEPT_TIMINGS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
enum Work {
    Scripting,
    Rendering,
    Painting,
    Loading,
    #[strum(to_string = "garbage collection")]
    Collecting,
    /// What a task does besides.
    #[strum(to_string = "other")]
    Task,
}

impl Work {
    fn of(name: &str) -> Option<Self> {
        Some(match name {
            "RunTask" => Self::Task,
            "FunctionCall"
            | "EvaluateScript"
            | "v8.compile"
            | "v8.compileModule"
            | "v8.evaluateModule"
            | "EventDispatch"
            | "TimerFire"
            | "FireAnimationFrame"
            | "FireIdleCallback"
            | "RunMicrotasks"
            | "XHRReadyStateChange"
            | "XHRLoad"
            | "RunPostTaskCallback" => Self::Scripting,
            "Layout"
            | "UpdateLayoutTree"
            | "RecalculateStyles"
            | "HitTest"
            | "PrePaint"
            | "Layerize"
            | "IntersectionObserverController::computeIntersections" => Self::Rendering,
            "Paint" | "PaintImage" | "Commit" | "CompositeLayers" | "Decode Image" => Self::Painting,
            "ParseHTML" | "ParseAuthorStyleSheet" => Self::Loading,
            "MinorGC" | "MajorGC" | "BlinkGC.AtomicPhase" => Self::Collecting,
            _ => return None,
        })
    }
}

struct Slice {
    start: f64,
    length: f32,
    work: Work,
    /// The number of the script that it calls.
    script: Option<u32>,
}

type Thread = (i64, i64);

#[derive(Default)]
struct Reader {
    count: usize,
    slices: HashMap<Thread, Vec<Slice>>,
    scripts: HashMap<String, u32>,
    main_threads: Vec<Thread>,
    /// The top frame's latest process, with the time that it came there.
    page: Option<(f64, i64)>,
    /// Navigations, paints and shifts, each with its process and time.
    moments: Vec<(String, i64, f64, Value)>,
    open_measures: HashMap<(String, String), f64>,
    /// A measure has a length.
    timings: Vec<(String, i64, f64, Option<f64>)>,
    profiles: Profiles,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Called<'a> {
    #[serde(borrow)]
    data: Option<Box<Called<'a>>>,
    #[serde(borrow)]
    url: Cow<'a, str>,
}

impl Reader {
    fn take_in(&mut self, event: &Event) {
        self.count += usize::from(!event.ph.is_empty());
        if let Some(work) = Work::of(&event.name).filter(|_| event.ph == "X") {
            let called = matches!(&*event.name, "FunctionCall" | "EvaluateScript")
                .then(|| serde_json::from_str::<Called>(event.args_text()).ok()?.data)
                .flatten();
            let script = called.filter(|called| !called.url.is_empty()).map(|called| {
                let next = self.scripts.len() as u32;
                self.scripts
                    .get(&*called.url)
                    .copied()
                    .unwrap_or_else(|| *self.scripts.entry(called.url.into()).or_insert(next))
            });
            return self.slices.entry((event.pid, event.tid)).or_default().push(Slice {
                start: event.ts,
                length: event.dur as f32,
                work,
                script,
            });
        }
        match &*event.name {
            "thread_name" if event.args()["name"] == "CrRendererMain" => self.main_threads.push((event.pid, event.tid)),
            "TracingStartedInBrowser" | "FrameCommittedInBrowser" => {
                let data = event.args()["data"].clone();
                let top = data["frames"]
                    .items()
                    .iter()
                    .chain([&data])
                    .find(|frame| frame["processId"].is_number() && frame["parent"].is_null());
                let top = top.and_then(|frame| Some((event.ts, frame["processId"].as_i64()?)));
                self.page = top.filter(|(time, _)| self.page.is_none_or(|(latest, _)| *time >= latest)).or(self.page);
            }
            "navigationStart" | "firstContentfulPaint" | "largestContentfulPaint::Candidate" | "LayoutShift" => {
                self.moments.push((event.name.to_string(), event.pid, event.ts, event.args()));
            }
            name if event.cat.contains("blink.user_timing")
                && self.timings.len() + self.open_measures.len() < KEPT_TIMINGS =>
            {
                match &*event.ph {
                    "b" => _ = self.open_measures.insert((name.into(), event.id().into()), event.ts),
                    "e" => {
                        let start = self.open_measures.remove(&(name.into(), event.id().into()));
                        self.timings.extend(start.map(|start| (name.into(), event.pid, start, Some(event.ts - start))));
                    }
                    "I" | "i" => self.timings.push((name.into(), event.pid, event.ts, None)),
                    _ => {}
                }
            }
            _ => self.profiles.take_in(event),
        }
    }

    fn main_thread(&self) -> Thread {
        let rank = |(thread, slices): &(&Thread, &Vec<Slice>)| {
            (
                self.page.is_some_and(|(_, process)| process == thread.0),
                self.main_threads.contains(thread),
                slices.len(),
                **thread,
            )
        };
        self.slices.iter().max_by_key(rank).map(|(thread, _)| *thread).unwrap_or_default()
    }
}

/// Times are in milliseconds, from the navigation if there was one.
#[derive(Default)]
pub struct Summary {
    events: usize,
    length: f64,
    work: Vec<(Work, f64)>,
    /// The longest first, each with its start and the function that ran most in it.
    long_tasks: Vec<(f64, f64, Option<Spot>)>,
    scripts: Vec<(String, f64)>,
    functions: Vec<(Spot, f64)>,
    fcp: Option<f64>,
    lcp: Option<(f64, String)>,
    cls: f64,
    timings: Vec<(String, f64, Option<f64>)>,
    pub samples: Option<Samples>,
}

impl Summary {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut reader = Reader::default();
        each_event(path, |event| reader.take_in(event))?;
        if reader.count == 0 {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it has no events"));
        }
        let thread = reader.main_thread();
        let mut slices = reader.slices.remove(&thread).unwrap_or_default();
        slices
            .sort_unstable_by(|one, other| one.start.total_cmp(&other.start).then(other.length.total_cmp(&one.length)));
        reader.moments.retain(|(_, process, ..)| *process == thread.0);
        reader.moments.sort_by(|one, other| one.2.total_cmp(&other.2));
        let is_page =
            |data: &Value| data["isLoadingMainFrame"] == true && data["documentLoaderURL"].text().contains("://");
        let navigation =
            reader.moments.iter().rfind(|(name, .., args)| name == "navigationStart" && is_page(&args["data"]));
        let first = slices.first().map_or(0.0, |slice| slice.start);
        let (zero, end) = (
            navigation.map_or(first, |(_, _, time, _)| *time),
            slices.iter().map(|slice| slice.start + f64::from(slice.length)).fold(first, f64::max),
        );

        let mut summary = Self {
            events: reader.count,
            length: (end - first) / 1000.0,
            samples: reader.profiles.take(thread),
            ..Self::default()
        };
        summary.weigh(&slices, &reader.scripts, zero);
        summary.read_moments(&reader.moments, navigation.map(|(.., args)| &args["frame"]), zero);
        let own = reader.timings.into_iter().filter(|(_, process, ..)| *process == thread.0);
        summary.timings = own
            .map(|(name, _, start, length)| (name, (start - zero) / 1000.0, length.map(|length| length / 1000.0)))
            .collect();
        summary.timings.sort_by(|one, other| other.2.unwrap_or(-1.0).total_cmp(&one.2.unwrap_or(-1.0)));
        Ok(summary)
    }

    /// Each moment counts once, for the innermost work.
    fn weigh(&mut self, slices: &[Slice], scripts: &HashMap<String, u32>, zero: f64) {
        let (mut work, mut by_script) = ([0.0; Work::VARIANTS.len()], vec![0.0; scripts.len()]);
        let (mut open, mut tasks) = (Vec::<(f64, Work, Option<u32>)>::new(), Vec::new());
        for slice in slices {
            while open.pop_if(|(end, ..)| *end <= slice.start).is_some() {}
            let end = open.last().map_or(f64::MAX, |(end, ..)| *end).min(slice.start + f64::from(slice.length));
            let (ms, outer_script) = ((end - slice.start) / 1000.0, open.last().and_then(|(.., script)| *script));
            work[slice.work as usize] += ms;
            open.last().into_iter().for_each(|(_, outer, _)| work[*outer as usize] -= ms);
            slice
                .script
                .filter(|_| outer_script.is_none())
                .into_iter()
                .for_each(|script| by_script[script as usize] += ms);
            // Starting the profiler takes a task of its own, which is not the page's.
            let is_setup =
                self.samples.as_ref().is_some_and(|samples| (slice.start..end).contains(&samples.start_time));
            let is_long = open.is_empty() && ms >= LONG_TASK_MS && end > zero && !is_setup;
            tasks.extend(is_long.then(|| (slice.start, end, HashMap::<usize, f64>::new())));
            open.push((end, slice.work, outer_script.or(slice.script)));
        }
        self.work = Work::VARIANTS.iter().copied().zip(work).collect();
        self.scripts = largest(scripts.iter().map(|(url, number)| (url.clone(), by_script[*number as usize])), SHOWN);
        let tree = self.samples.as_ref().map(Samples::tree);
        if let Some((samples, tree)) = self.samples.as_ref().zip(tree.as_ref()) {
            let (mut own, mut by_url) = (vec![0.0; tree.spots.len()], HashMap::<_, f64>::new());
            for (node, start, length) in samples.timed() {
                let Some(owner) = tree.owner(node) else { continue };
                own[owner] += length / 1000.0;
                let at = tasks.partition_point(|(_, end, _)| *end <= start);
                tasks
                    .get_mut(at)
                    .filter(|(begin, ..)| *begin <= start)
                    .into_iter()
                    .for_each(|(.., spent)| *spent.entry(owner).or_default() += length);
            }
            let named =
                || tree.spots.iter().zip(own.iter().copied()).filter(|(spot, ms)| !spot.url.is_empty() && *ms >= 1.0);
            named().for_each(|(spot, ms)| *by_url.entry(spot.url.clone()).or_default() += ms);
            (self.scripts, self.functions) =
                (largest(by_url, SHOWN), largest(named().map(|(spot, ms)| (spot.clone(), ms)), SHOWN));
        }
        let culprit = |spent: HashMap<usize, f64>| Some(tree.as_ref()?.spots[largest(spent, 1).first()?.0].clone());
        self.long_tasks = tasks
            .into_iter()
            .map(|(start, end, spent)| ((end - start) / 1000.0, (start - zero) / 1000.0, culprit(spent)))
            .collect();
        self.long_tasks.sort_by(|one, other| other.0.total_cmp(&one.0));
    }

    /// Paints count only from a navigation of `frame`.
    fn read_moments(&mut self, moments: &[(String, i64, f64, Value)], frame: Option<&Value>, zero: f64) {
        let mut window = (f64::MIN, f64::MIN, 0.0);
        for (name, _, time, args) in moments.iter().filter(|(_, _, time, _)| *time >= zero) {
            let (ms, data, is_page) = ((time - zero) / 1000.0, &args["data"], frame == Some(&args["frame"]));
            match name.as_str() {
                "firstContentfulPaint" if is_page => self.fcp = self.fcp.or(Some(ms)),
                "largestContentfulPaint::Candidate" if is_page => {
                    self.lcp = Some((ms, one_line(data["nodeName"].as_str().unwrap_or(data["type"].text()), 80)))
                }
                "LayoutShift" if data["had_recent_input"] != true => {
                    let (first, last, sum) = window;
                    let score = data["weighted_score_delta"].number();
                    window = if ms - last < 1000.0 && ms - first < 5000.0 {
                        (first, ms, sum + score)
                    } else {
                        (ms, ms, score)
                    };
                    self.cls = self.cls.max(window.2);
                }
                _ => {}
            }
        }
    }

    fn blocking(&self) -> f64 {
        self.long_tasks.iter().map(|(length, ..)| length - LONG_TASK_MS).sum::<f64>().abs()
    }

    fn busy(&self) -> f64 {
        self.work.iter().map(|(_, ms)| ms).sum()
    }

    pub async fn lines(&self, placer: &Placer) -> Vec<String> {
        let tasks = format!("{} blocked it for {}", counted(self.long_tasks.len(), "long task"), time(self.blocking()));
        let mut lines = vec![format!(
            "the main thread was busy for {} of {}; {tasks} ({})",
            time(self.busy()),
            time(self.length),
            counted(self.events, "event")
        )];
        for (length, start, culprit) in self.long_tasks.iter().take(SHOWN) {
            let culprit = match culprit {
                Some(spot) => format!(", mostly {}", placer.place(spot).await.line()),
                None => String::new(),
            };
            lines.push(format!("long task of {} at {}{culprit}", time(*length), time(*start)));
        }
        let paints = [
            self.lcp.as_ref().map(|(ms, node)| format!("LCP {} ({node})", time(*ms))),
            self.fcp.map(|ms| format!("FCP {}", time(ms))),
        ];
        lines.push(paints.into_iter().flatten().chain([format!("CLS {:.3}", self.cls)]).collect::<Vec<_>>().join(", "));
        let work = largest(
            self.work.iter().map(|(work, ms)| (work.to_string(), *ms)).filter(|(_, ms)| *ms >= 0.05),
            usize::MAX,
        );
        lines.push(work.iter().map(|(work, ms)| format!("{work} {}", time(*ms))).collect::<Vec<_>>().join(", "));
        lines.extend(self.scripts.iter().map(|(url, ms)| format!("script {} {}", placer.short(url), time(*ms))));
        for (spot, ms) in &self.functions {
            lines.push(format!("function {} {}", placer.place(spot).await.line(), time(*ms)));
        }
        lines.extend(self.timings.iter().take(2 * SHOWN).map(|(name, start, length)| match length {
            Some(length) => format!("measure {} {} at {}", quote(name, 60), time(*length), time(*start)),
            None => format!("mark {} at {}", quote(name, 60), time(*start)),
        }));
        lines.extend(
            (self.timings.len() > 2 * SHOWN)
                .then(|| format!("and {} more marks and measures; search finds them", self.timings.len() - 2 * SHOWN)),
        );
        lines.retain(|line| !line.is_empty());
        lines
    }

    /// What changed since `before`.
    pub fn changes(&self, before: &Self) -> Vec<String> {
        let times = |summary: &Self| {
            let lcp = summary.lcp.as_ref().map(|(ms, _)| *ms);
            let whole = [
                ("busy", Some(summary.busy())),
                ("blocked", Some(summary.blocking())),
                ("LCP", lcp),
                ("FCP", summary.fcp),
                ("length", Some(summary.length)),
            ];
            let work = summary.work.iter().map(|(work, ms)| (work.to_string(), Some(*ms)));
            whole.map(|(name, ms)| (name.to_owned(), ms)).into_iter().chain(work).collect::<Vec<_>>()
        };
        let pairs =
            times(before).into_iter().zip(times(self)).filter_map(|((name, old), (_, new))| Some((name, old?, new?)));
        let lines =
            pairs.map(|(name, old, new)| format!("{name} {} to {} ({:+.0} ms)", time(old), time(new), new - old));
        let rest = [
            format!("long tasks {} to {}", before.long_tasks.len(), self.long_tasks.len()),
            format!("CLS {:.3} to {:.3}", before.cls, self.cls),
        ];
        lines.chain(rest).collect()
    }
}
