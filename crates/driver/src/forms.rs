//! The forms in which an agent's script can run.

pub const TO_PLAIN: &str = include_str!("plain.js");
/// The element crosses into the page's world under a name that the script at once takes away again.
pub const HAND_OVER: &str = "function (node = this) { window.tabwire$element = node }";
const TAKE_OVER: &str = "const element = window.tabwire$element; delete window.tabwire$element;";
const MOST_ENDINGS: usize = 40;

#[derive(Clone, Copy)]
pub struct Forms<'a> {
    pub script: &'a str,
    pub has_element: bool,
}

impl Forms<'_> {
    /// Compiles if the script is one expression.
    pub fn expression_probe(self) -> String {
        format!("async () => ({}\n)", self.trimmed())
    }

    pub fn expression(self) -> String {
        self.block(&self.value())
    }

    /// For browsers that take `await` only in a function. A text passes through the function `for_text`.
    pub fn awaiting_expression(self, for_text: &str) -> String {
        let ending =
            format!("async (value) => typeof (value = await value) === 'string' ? ({for_text})(value) : value");
        self.block(&format!("({ending})((async () => {})())", self.value()))
    }

    pub fn statements(self) -> String {
        self.block(self.script)
    }

    pub fn function_body(self) -> String {
        self.block(&format!("(async () => {{{}\n}})()", self.script))
    }

    /// The ways in which the script may part into statements and a last expression, the likeliest first.
    pub fn endings(&self) -> impl Iterator<Item = (&str, &str)> {
        let script = self.trimmed();
        let parts = script.rmatch_indices([';', '\n', '}']).map(|(at, _)| script.split_at(at + 1));
        // Without a semicolon, these signs carry the statement before them on.
        parts
            .filter(|(head, last)| {
                let goes_on = last.trim_start().starts_with(['(', '[', '`', '+', '-', '/']);
                !last.is_empty() && (head.trim_end().ends_with(';') || !goes_on)
            })
            .take(MOST_ENDINGS)
    }

    /// For browsers that run a script only as a function: the bodies that may give its value, the likeliest first.
    pub fn returning_bodies(&self) -> impl Iterator<Item = String> {
        // The dead copy compiles only if the script parts between two statements.
        let ending = |(head, last)| format!("async () => {{{head}\n}};{head}\n;return ({last}\n)");
        let endings = self.endings().map(ending);
        let bodies = [format!("return {}", self.value())].into_iter().chain(endings).chain([self.script.into()]);
        bodies.map(|body| self.block(&format!("{{{body}\n}}")))
    }

    fn trimmed(&self) -> &str {
        self.script.trim().trim_end_matches(';')
    }

    /// An expression that gives a function is called.
    fn value(self) -> String {
        let argument = if self.has_element { "element" } else { "" };
        format!("((value) => typeof value === 'function' ? value({argument}) : value)(({}\n))", self.trimmed())
    }

    fn block(self, body: &str) -> String {
        format!("{{{}\n{body}\n}}", if self.has_element { TAKE_OVER } else { "" })
    }
}
