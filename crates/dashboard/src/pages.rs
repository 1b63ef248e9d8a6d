//! Drawing the pages. Every text passes through `maud`, which escapes it.

pub mod activity;
mod approvals;
mod field;
pub mod fields;
mod frame;
mod graph;
mod http_tools;
mod overview;
mod parts;
pub mod profiles;
mod settings;
mod sites;
mod tabs;
mod tasks;
mod tools;

pub use frame::shell;

use crate::Dashboard;
use maud::Markup;
use std::sync::Arc;
use tabwire_base::{
    scene::{AgentView, Scene},
    settings::Settings,
};
use url::form_urlencoded;

/// Such as `tabs?q=orders` or `live/3`: what follows `#` in the address.
pub struct Place {
    page: String,
    detail: String,
    query: Vec<(String, String)>,
}

impl Place {
    pub fn parse(given: &str) -> Self {
        let (path, query) = given.split_once('?').unwrap_or((given, ""));
        let (page, detail) = path.split_once('/').unwrap_or((path, ""));
        Self {
            page: page.into(),
            detail: detail.into(),
            query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        }
    }

    /// Empty if it is not given.
    pub fn get(&self, name: &str) -> &str {
        self.query.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// Whether each word of the search is in one of the texts.
    fn finds(&self, texts: &[&str]) -> bool {
        let mut words = self.get("q").split_whitespace().map(str::to_lowercase);
        words.all(|word| texts.iter().any(|text| text.to_lowercase().contains(&word)))
    }

    fn query_with(&self, name: &str, value: &str) -> String {
        let others = self.query.iter().filter(|(key, _)| key != name);
        form_urlencoded::Serializer::new(String::new()).extend_pairs(others).append_pair(name, value).finish()
    }

    fn link_with(&self, name: &str, value: &str) -> String {
        format!("#{}?{}", self.page, self.query_with(name, value))
    }
}

/// What one drawing reads.
struct View<'a> {
    dashboard: &'a Dashboard,
    place: &'a Place,
    scene: Scene,
    /// The defaults, while the file is unfit.
    settings: Arc<Settings>,
}

impl View<'_> {
    fn agent(&self, id: Option<&String>) -> Option<&AgentView> {
        self.scene.agents.iter().find(|agent| Some(&agent.id) == id)
    }
}

struct Page {
    /// Its entry in the menu.
    section: &'static str,
    title: &'static str,
    draw: fn(&View) -> Markup,
}

fn page_at(place: &Place) -> Page {
    let (section, title, draw): (_, _, fn(&View) -> Markup) = match &*place.page {
        "graph" => ("graph", "Graph", graph::draw),
        "tabs" => ("tabs", "Tabs", tabs::draw),
        "live" => ("tabs", "Live view", tabs::draw_live),
        "tasks" => ("tasks", "Tasks", tasks::draw),
        "task" => ("tasks", "Task", tasks::draw_one),
        "tools" => ("tools", "Tools", tools::draw),
        "sites" => ("sites", "Sites", sites::draw),
        "http" => ("sites", "HTTP tool", http_tools::draw_tool),
        "file" => ("sites", "HTTP tools", http_tools::draw_file),
        "add" => ("sites", "New HTTP tool", http_tools::draw_new),
        "activity" => ("activity", "Activity", activity::draw),
        "settings" => ("settings", "Settings", settings::draw),
        "profile" => ("settings", "Profile", profiles::draw),
        _ => ("overview", "Overview", overview::draw),
    };
    Page { section, title, draw }
}

/// Each part by its name. A page that nobody sees gets only its title, which counts what waits for the user.
pub fn render(dashboard: &Dashboard, place: &Place, is_visible: bool) -> Vec<(&'static str, String)> {
    let (page, settings) = (page_at(place), dashboard.engine.settings());
    let view =
        View { dashboard, place, scene: dashboard.engine.scene(), settings: settings.clone().unwrap_or_default() };
    let waiting = Some(view.scene.approvals.len()).filter(|count| *count > 0).map(|count| format!("({count}) "));
    let mut parts = vec![("title", format!("{}{} · tabwire", waiting.unwrap_or_default(), page.title))];
    if is_visible {
        parts.extend([
            ("theme", view.settings.dashboard.theme.to_string()),
            ("heading", page.title.into()),
            ("menu", frame::menu(&view, page.section).into_string()),
            ("state", frame::state(&view).into_string()),
            ("notices", frame::notices(&view, settings.err()).into_string()),
            ("approvals", approvals::draw(&view).into_string()),
            ("page", (page.draw)(&view).into_string()),
        ]);
    }
    parts
}
