//! A directive as a labelled tree, and such trees as text, JSON and DOT.

use std::fmt::Write;

use crate::parse::trait_spelling;
use crate::wording::form_prefix;
use crate::{Clause, ClauseKind, Declaration, Directive, Language, Part, TraitProperty, TraitSelector};

/// A node of a tree that is made to be looked at. The `serde` feature gives the typed form.
///
/// ```
/// let mut parser = omp_ir::LineParser::new();
/// let line = parser.parse("#pragma omp parallel private(x)");
/// let node = line.directive.unwrap().dump(line.language, |operand| line.text(*operand));
/// assert_eq!(node.to_text(), "directive parallel\n  clause private\n    operand x\n");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DumpNode {
    /// What it is, such as `clause`.
    pub kind: &'static str,
    /// Its name or text, which may be empty.
    pub text: String,
    /// What it holds.
    pub children: Vec<DumpNode>,
}

impl DumpNode {
    /// A node with no children.
    pub fn new(kind: &'static str, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), children: Vec::new() }
    }

    /// Adds children.
    pub fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// One node a line, indented by depth.
    pub fn to_text(&self) -> String {
        let line = |(depth, node): (usize, &Self)| format!("{}{}\n", "  ".repeat(depth), node.label());
        self.preorder().map(line).collect()
    }

    /// Nested objects with the members `kind`, `text` and `children`.
    pub fn to_json(&self) -> String {
        let (mut out, mut open) = (String::new(), 0);
        for (depth, node) in self.preorder() {
            if open > depth {
                out += &"]}".repeat(open - depth);
                out.push(',');
            }
            let text = quoted(&node.text, |control| format!("\\u{:04x}", u32::from(control)));
            _ = write!(out, r#"{{"kind":"{}","text":{text},"children":["#, node.kind);
            open = depth + 1;
        }
        out + &"]}".repeat(open) + "\n"
    }

    /// A Graphviz graph.
    pub fn to_dot(&self) -> String {
        let (mut out, mut ancestors) = (String::from("digraph {\n  node [shape=box];\n"), Vec::new());
        for (id, (depth, node)) in self.preorder().enumerate() {
            // Graphviz reads entities in labels.
            _ = writeln!(out, "  n{id} [label={}];", quoted(&node.label().replace('&', "&amp;"), |_| " ".into()));
            ancestors.truncate(depth);
            if let Some(parent) = ancestors.last() {
                _ = writeln!(out, "  n{parent} -> n{id};");
            }
            ancestors.push(id);
        }
        out + "}\n"
    }

    fn label(&self) -> String {
        if self.text.is_empty() { self.kind.to_owned() } else { format!("{} {}", self.kind, self.text) }
    }

    /// Each node with its depth, parents first.
    fn preorder(&self) -> impl Iterator<Item = (usize, &Self)> {
        let mut pending = vec![(0, self)];
        std::iter::from_fn(move || {
            let (depth, node) = pending.pop()?;
            pending.extend(node.children.iter().rev().map(|child| (depth + 1, child)));
            Some((depth, node))
        })
    }
}

fn quoted(text: &str, control: impl Fn(char) -> String) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\0'..' ' => out += &control(character),
            _ => out.push(character),
        }
    }
    out + "\""
}

impl<E> Directive<E> {
    /// Its structure, with each operand as the text that `operand` gives.
    pub fn dump(&self, language: Language, operand: impl Fn(&E) -> String) -> DumpNode {
        Dumper { language, text: &operand }.directive(self)
    }
}

struct Dumper<'a, E> {
    language: Language,
    text: &'a dyn Fn(&E) -> String,
}

impl<E> Dumper<'_, E> {
    fn directive(&self, directive: &Directive<E>) -> DumpNode {
        let name = format!("{}{}", form_prefix(directive.form), directive.name.spelling(self.language));
        let clauses = directive.argument.as_deref().into_iter().chain(&directive.clauses);
        DumpNode::new("directive", name).with(clauses.map(|clause| self.clause(clause)))
    }

    fn clause(&self, clause: &Clause<E>) -> DumpNode {
        let kind = if clause.kind == ClauseKind::Argument { "argument" } else { "clause" };
        let parts = clause.parts.iter().map(|part| self.part(part));
        DumpNode::new(kind, clause.kind.name())
            .with(parts)
            .with(clause.list().iter().map(|it| self.operand("operand", it)))
    }

    fn operand(&self, kind: &'static str, operand: &E) -> DumpNode {
        DumpNode::new(kind, (self.text)(operand))
    }

    fn present<'e>(&self, operands: impl IntoIterator<Item = (&'static str, Option<&'e E>)>) -> Vec<DumpNode>
    where
        E: 'e,
    {
        operands.into_iter().filter_map(|(kind, operand)| Some(self.operand(kind, operand?))).collect()
    }

    fn part(&self, part: &Part<E>) -> DumpNode {
        match part {
            Part::Keyword(keyword) => DumpNode::new("keyword", keyword.spelling(self.language)),
            Part::Value(keyword, value) => self.operand(keyword.spelling(self.language), value),
            Part::Identifier(identifier) => DumpNode::new("identifier", identifier.name.to_str()),
            Part::Extension(name, _) => DumpNode::new("extension", name.to_str()),
            Part::DirectiveName(name) => DumpNode::new("applies_to", name.spelling(self.language)),
            Part::Construct(name) => DumpNode::new("construct", name.spelling(self.language)),
            Part::Group(keyword, parts) => {
                DumpNode::new(keyword.spelling(self.language), "").with(parts.iter().map(|it| self.part(it)))
            }
            Part::Iterator(it) => {
                let range = [("begin", Some(&it.begin)), ("end", Some(&it.end)), ("step", it.step.as_ref())];
                self.declaration("iterator", &it.declaration).with(self.present(range))
            }
            Part::Declaration(declaration) => self.declaration("variable", declaration),
            Part::Allocator(it) => {
                let modifiers = [("memspace", it.memspace.as_ref()), ("traits", it.traits.as_ref())];
                self.operand("allocator", &it.allocator).with(self.present(modifiers))
            }
            Part::Selector(selector) => self.selector(selector),
            Part::Directive(directive) => self.directive(directive),
        }
    }

    fn declaration(&self, kind: &'static str, declaration: &Declaration<E>) -> DumpNode {
        self.operand(kind, &declaration.variable).with(self.present([("type", declaration.ty.as_ref())]))
    }

    fn selector(&self, selector: &TraitSelector<E>) -> DumpNode {
        let properties = selector.properties.iter().map(|property| match property {
            TraitProperty::Name(name) => DumpNode::new("property", name.to_str()),
            TraitProperty::Expression(expression) => self.operand("operand", expression),
            TraitProperty::Clause(clause) => self.clause(clause),
        });
        let name = format!("{}.{}", selector.set, trait_spelling(selector.name, self.language));
        DumpNode::new("trait", name).with(self.present([("score", selector.score.as_ref())])).with(properties)
    }
}
