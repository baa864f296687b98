//! A file's procedures and constructs, for symbols and folding.

use omp_ast::{Db, Item, ProcedureKind};
use omp_ir::{TextRange, TokenRange};

use crate::syntax::{Directive, Node, Procedure};
use crate::{FileId, Project, Unit};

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
        let mut sections = Vec::new();
        for item in self.items_in(unit, self.whole(file)) {
            // For each of the item's sections, its index in the result, or that of the one around it.
            let (origins, mut indices) = (item.origins(&self.db), Vec::new());
            for (section, [all, head]) in of_item(&self.db, item) {
                let (head, parent) = (origins.span(*head), section.parent.and_then(|parent| indices[parent]));
                let is_here = head.file == file;
                indices.push(if is_here { Some(sections.len()) } else { parent });
                let range = head.cover(origins.span(*all)).range;
                sections.extend(is_here.then(|| Section { range, head: head.range, parent, ..section.clone() }));
            }
        }
        sections
    }
}

/// The sections of `item` without their places, each with all its tokens and those of its head.
#[salsa::tracked(returns(deref))]
fn of_item<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<(Section, [TokenRange; 2])> {
    let (mut sections, mut open) = (Vec::new(), Vec::<(Node, usize)>::new());
    for node in Node::root(db, item).into_iter().flat_map(Node::find::<Node>) {
        let Some((name, detail, kind, head)) = describe(node) else { continue };
        while open.pop_if(|outer| !outer.0.contains(node)).is_some() {}
        let (parent, range) = (open.last().map(|outer| outer.1), TextRange::default());
        open.push((node, sections.len()));
        sections.push((Section { name, detail, kind, range, head: range, parent }, [node.range(), head]));
    }
    sections
}

fn describe(node: Node<'_>) -> Option<(String, String, SectionKind, TokenRange)> {
    if let Some(directive) = node.cast::<Directive>() {
        let clauses: Vec<_> = directive.clauses().map(|clause| clause.text()).collect();
        return Some((directive.spelling(), clauses.join(" "), SectionKind::Directive, directive.head()));
    }
    let procedure = node.cast::<Procedure>()?;
    let kind = match procedure.kind() {
        ProcedureKind::FileScope => return None,
        ProcedureKind::Module | ProcedureKind::BlockData => SectionKind::Module,
        _ => SectionKind::Procedure,
    };
    let name = Some(procedure.name().to_string()).filter(|name| !name.is_empty());
    Some((name.unwrap_or_else(|| "(unnamed)".into()), String::new(), kind, node.tree[procedure.1].header))
}
