//! A tree of labelled lines, and its three printed forms.

use omp_ir::DumpNode;

/// How an [`Outline`] is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Indented lines.
    Text,
    /// Nested objects with `kind`, `text` and `children`.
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
            Format::Text => self.entries.iter().map(Entry::line).collect(),
            Format::Json => self.root().to_json(),
            Format::Dot => self.root().to_dot(),
        }
    }

    /// Adds `node`, which stands at `location`, and all below it.
    pub fn add(&mut self, node: DumpNode, mut location: Option<String>) {
        let mut pending = vec![(0, node)];
        while let Some((depth, DumpNode { kind, text, children })) = pending.pop() {
            self.entries.push(Entry { depth, kind, text, location: location.take() });
            pending.extend(children.into_iter().rev().map(|child| (depth + 1, child)));
        }
    }

    fn root(&self) -> DumpNode {
        let (mut root, mut open) = (DumpNode::new("unit", ""), Vec::<DumpNode>::new());
        for entry in self.entries.iter().map(Some).chain([None]) {
            while open.len() > entry.map_or(0, |entry| entry.depth)
                && let Some(node) = open.pop()
            {
                open.last_mut().unwrap_or(&mut root).children.push(node);
            }
            open.extend(entry.map(|Entry { kind, text, location, .. }| {
                DumpNode::new(kind, text).with(location.iter().map(|it| DumpNode::new("at", it)))
            }));
        }
        root
    }
}

impl Entry {
    fn line(&self) -> String {
        let location = self.location.as_ref().map(|location| format!("  @ {location}")).unwrap_or_default();
        format!("{}{} {}", "  ".repeat(self.depth), self.kind, self.text).trim_end().to_owned() + &location + "\n"
    }
}
