//! A tree of labelled lines, and its three printed forms.

use std::fmt::Write;

/// How an [`Outline`] is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Indented lines.
    Text,
    /// An array of objects with `kind`, `text`, perhaps `location`, and `children`.
    Json,
    /// A Graphviz graph.
    Dot,
}

/// A tree, flattened so that each entry follows its parent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// The entries. Each lies at most one deeper than the one before it.
    pub entries: Vec<Entry>,
}

/// One node of an [`Outline`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// How many entries lie above it.
    pub depth: usize,
    /// What it is, such as `clause`.
    pub kind: &'static str,
    /// Its content.
    pub text: String,
    /// `file:line`.
    pub location: Option<String>,
}

impl Outline {
    /// The outline as text that ends with a line break.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => {
                self.entries.iter().map(|it| format!("{}{}\n", "  ".repeat(it.depth), it.label("  @ "))).collect()
            }
            Format::Json => self.json(),
            Format::Dot => self.dot(),
        }
    }

    fn json(&self) -> String {
        let mut out = String::from("[");
        let mut open = 0;
        for entry in &self.entries {
            if entry.depth < open {
                out += &"]}".repeat(open - entry.depth);
                out.push(',');
            }
            let quoted = |text: &str| serde_json::Value::from(text).to_string();
            let location =
                entry.location.as_deref().map(|it| format!(" \"location\": {},", quoted(it))).unwrap_or_default();
            let (indent, kind, text) = ("  ".repeat(entry.depth + 1), quoted(entry.kind), quoted(&entry.text));
            _ = write!(out, "\n{indent}{{\"kind\": {kind}, \"text\": {text},{location} \"children\": [");
            open = entry.depth + 1;
        }
        out + &"]}".repeat(open) + "\n]\n"
    }

    fn dot(&self) -> String {
        let mut out = String::from("digraph ompkit {\n  node [shape=box];\n");
        let mut path = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let label =
                entry.label("\n").replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n");
            _ = writeln!(out, "  n{index} [label=\"{label}\"];");
            path.truncate(entry.depth);
            if let Some(parent) = path.last() {
                _ = writeln!(out, "  n{parent} -> n{index};");
            }
            path.push(index);
        }
        out + "}\n"
    }
}

impl Entry {
    fn label(&self, before_location: &str) -> String {
        let location =
            self.location.as_ref().map(|location| format!("{before_location}{location}")).unwrap_or_default();
        format!("{} {}", self.kind, self.text).trim_end().to_owned() + &location
    }
}
