//! A file's procedures and constructs, for symbols and folding.

use omp_ast::ProcedureKind;
use omp_ir::TextRange;

use crate::syntax::{Directive, Node, Procedure};
use crate::{FileId, Project, Span, Unit};

/// A procedure or a directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Its name, which is never empty.
    pub name: String,
    /// A directive's clauses.
    pub detail: String,
    /// What it is.
    pub kind: SectionKind,
    /// All of it.
    pub range: TextRange,
    /// Its header or directive, within `range`.
    pub head: TextRange,
    /// The index of the section around it, which comes earlier.
    pub parent: Option<usize>,
}

/// What a [`Section`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// A function, subroutine or main program.
    Procedure,
    /// The specification part of a module or block data.
    Module,
    /// A directive with the code that it applies to.
    Directive,
}

impl Project {
    /// The sections of `file`, in order.
    pub fn sections(&self, unit: Unit, file: FileId) -> Vec<Section> {
        let mut sections = Vec::<Section>::new();
        for root in self.roots_in(unit, self.whole(file)) {
            let mut open: Vec<(Node, usize)> = Vec::new();
            for node in root.find::<Node>() {
                let Some((name, detail, kind, head)) = describe(node) else { continue };
                let span = node.span().cover(head);
                while open.pop_if(|outer| !outer.0.contains(node)).is_some() {}
                if span.file == file && head.file == file {
                    let parent = open.last().map(|outer| outer.1);
                    open.push((node, sections.len()));
                    sections.push(Section { name, detail, kind, range: span.range, head: head.range, parent });
                }
            }
        }
        sections
    }
}

fn describe(node: Node<'_>) -> Option<(String, String, SectionKind, Span)> {
    if let Some(directive) = node.cast::<Directive>() {
        let clauses: Vec<_> = directive.clauses().map(|clause| clause.text()).collect();
        return Some((directive.spelling(), clauses.join(" "), SectionKind::Directive, directive.head_span()));
    }
    let procedure = node.cast::<Procedure>()?;
    let kind = match procedure.kind() {
        ProcedureKind::FileScope => return None,
        ProcedureKind::Module | ProcedureKind::BlockData => SectionKind::Module,
        _ => SectionKind::Procedure,
    };
    let name = Some(procedure.name().to_string()).filter(|name| !name.is_empty());
    Some((name.unwrap_or_else(|| "(unnamed)".into()), String::new(), kind, procedure.header_span()))
}
