//! Explanations as a table and as JSON.

use std::fmt::Write;

use serde::Serialize;

use super::Explanation;
use crate::Project;
use crate::report::{Location, to_text};

const VERSION: u32 = 1;

impl Project {
    /// A heading and a table for each directive.
    pub fn explanation_table(&self, explanations: &[Explanation]) -> String {
        let table = |explanation: &Explanation| {
            let mut text = format!("{}: {}\n", self.place(explanation.span), explanation.directive);
            write_variables(&mut text, explanation);
            if !explanation.implicit_maps.is_empty() {
                _ = writeln!(text, "  implicit maps: {}", explanation.implicit_maps.join(" "));
            }
            text + match explanation.implicit_barrier {
                Some(true) => "  implicit barrier at the end\n",
                Some(false) => "  no barrier at the end: `nowait`\n",
                None => "",
            }
        };
        explanations.iter().map(table).collect::<Vec<_>>().join("\n")
    }

    /// One JSON object that lists the directives.
    pub fn explanation_json(&self, explanations: &[Explanation]) -> String {
        #[derive(Serialize)]
        struct Document<'a> {
            version: u32,
            constructs: Vec<Located<'a>>,
        }
        #[derive(Serialize)]
        struct Located<'a> {
            #[serde(flatten)]
            location: Location,
            #[serde(flatten)]
            explanation: &'a Explanation,
        }
        let constructs =
            explanations.iter().map(|it| Located { location: Location::of(self, it.span), explanation: it });
        to_text(&Document { version: VERSION, constructs: constructs.collect() })
    }
}

fn write_variables(text: &mut String, Explanation { variables, .. }: &Explanation) {
    let names = variables.iter().map(|variable| variable.name.chars().count()).max().unwrap_or_default();
    let attributes = variables.iter().map(|variable| variable.attribute.chars().count()).max().unwrap_or_default();
    for entries in variables.chunk_by(|a, b| a.name == b.name) {
        let names_leaf = entries.iter().any(|entry| entry.leaf != entries[0].leaf);
        for entry in entries {
            let leaf = if names_leaf { format!("on `{}`: ", entry.leaf) } else { String::new() };
            _ = writeln!(text, "  {:names$}  {:attributes$}  {leaf}{}", entry.name, entry.attribute, entry.rule);
        }
    }
}
