//! Finds where program units and procedures start and end, from the heads of statements alone.

use omp_ast::ProcedureKind;
use omp_ir::{Name, Token, TokenKind, TokenRange};

use crate::head::{Head, after_group, defines_type, kind};
use crate::keyword::Key;

/// A program unit or procedure, as indices of statements. Interface bodies are not among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    /// [`ProcedureKind::FileScope`] stands for statements that belong to nothing.
    pub kind: ProcedureKind,
    pub name: Name,
    /// The extent that contains it.
    pub parent: Option<usize>,
    pub first: usize,
    /// Whether `first` is the statement that opens it, which a main program may lack.
    pub has_header: bool,
    pub contains: Option<usize>,
    /// One past its last statement.
    pub after: usize,
    /// Whether its last statement is its `end`.
    pub closed: bool,
}

impl Extent {
    /// One past the last statement before `contains` or `end`.
    pub(crate) fn body_end(&self) -> usize {
        self.contains.unwrap_or(self.after - usize::from(self.closed))
    }

    /// The tokens of its item. A module's run only through its `contains`.
    pub(crate) fn tokens(&self, heads: &[Head]) -> TokenRange {
        let last = self.contains.filter(|_| self.kind == ProcedureKind::Module).unwrap_or(self.after - 1);
        TokenRange::new(heads[self.first].start, heads[last].end + 1)
    }
}

/// The extents of a file or an item, in the order of their first statements.
///
/// `in_module` says that the statements follow a module's `contains`.
pub(crate) fn extents(tokens: &[Token], heads: &[Head], in_module: bool) -> Vec<Extent> {
    let mut finder = Finder { extents: Vec::new(), open: Vec::new(), nested: Vec::new(), in_module };
    for (index, head) in heads.iter().enumerate() {
        finder.statement(&tokens[..head.end as usize], *head, index);
    }
    while finder.close(heads.len(), false) {}
    finder.extents
}

/// The ancestor and the parent that a `submodule` statement names. `rest` is the token after its keyword.
pub(crate) fn submodule_parents(tokens: &[Token], rest: usize) -> (Name, Name) {
    let ancestor = name_at(tokens, rest + 1);
    (ancestor, if kind(tokens, rest + 2) == TokenKind::Colon { name_at(tokens, rest + 3) } else { ancestor })
}

fn name_at(tokens: &[Token], at: usize) -> Name {
    tokens.get(at).filter(|it| it.kind == TokenKind::Identifier).map_or(Name::EMPTY, |it| it.text)
}

/// What a specification part may have open, inside which `contains` and `end` mean something else.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nested {
    Interface,
    Body,
    Type,
}

struct Finder {
    extents: Vec<Extent>,
    open: Vec<usize>,
    nested: Vec<Nested>,
    in_module: bool,
}

impl Finder {
    fn statement(&mut self, tokens: &[Token], head: Head, index: usize) {
        let rest = head.rest as usize;
        let name = |at| name_at(tokens, at);
        let nested = self.nested.last().copied();
        match head.key {
            Key::Function | Key::Subroutine if nested == Some(Nested::Interface) => self.nested.push(Nested::Body),
            Key::Function => self.procedure(ProcedureKind::Function, name(rest), index),
            Key::Subroutine => self.procedure(ProcedureKind::Subroutine, name(rest), index),
            Key::Module if nested == Some(Nested::Interface) && name(rest) == "procedure" => {}
            Key::Module if name(rest) == "procedure" && name(rest + 1) != Name::EMPTY => {
                self.procedure(ProcedureKind::Subroutine, name(rest + 1), index);
            }
            Key::Module => self.unit(ProcedureKind::Module, name(rest), index),
            Key::Submodule => self.unit(ProcedureKind::Module, name(after_group(tokens, rest)), index),
            Key::Program => self.unit(ProcedureKind::Program, name(rest), index),
            Key::BlockData => self.unit(ProcedureKind::BlockData, name(rest), index),
            // A `block` construct may be called `data`.
            Key::EndBlockData if self.top().is_some_and(|it| it.kind != ProcedureKind::BlockData) => {}
            key if key.ends_unit() => self.end(key, index),
            _ => self.inner(tokens, head, index),
        }
    }

    fn top(&self) -> Option<&Extent> {
        self.open.last().map(|&index| &self.extents[index])
    }

    fn inner(&mut self, tokens: &[Token], head: Head, index: usize) {
        let stray = matches!(head.key, Key::Directive | Key::Invalid | Key::Include);
        match self.top() {
            Some(top) if top.kind == ProcedureKind::Module && top.contains.is_some() => {
                return self.push(ProcedureKind::FileScope, Name::EMPTY, index, false);
            }
            Some(top) if top.kind == ProcedureKind::FileScope => {
                if stray || top.parent.is_some() || self.in_module {
                    return;
                }
                // They turn out to start a main program that has no `program` statement.
                if let Some(top) = self.extents.last_mut() {
                    top.kind = ProcedureKind::Program;
                }
            }
            Some(_) => {}
            None if stray || self.in_module => return self.push(ProcedureKind::FileScope, Name::EMPTY, index, false),
            None => self.push(ProcedureKind::Program, Name::EMPTY, index, false),
        }
        match (head.key, self.nested.last()) {
            (Key::Interface | Key::AbstractInterface, _) => self.nested.push(Nested::Interface),
            (Key::Type, _) if defines_type(tokens, head.rest as usize) => self.nested.push(Nested::Type),
            (Key::EndType, Some(Nested::Type)) => drop(self.nested.pop()),
            (Key::EndInterface, _) => while self.nested.pop().is_some_and(|it| it != Nested::Interface) {},
            (Key::Contains, Some(Nested::Type)) => {}
            (Key::Contains, _) => {
                self.nested.clear();
                if let Some(&top) = self.open.last() {
                    self.extents[top].contains.get_or_insert(index);
                }
            }
            _ => {}
        }
    }

    fn unit(&mut self, kind: ProcedureKind, name: Name, index: usize) {
        while self.close(index, false) {}
        self.push(kind, name, index, true);
    }

    /// Opens a procedure, after closing whatever lacks its `end` and cannot hold one.
    fn procedure(&mut self, kind: ProcedureKind, name: Name, index: usize) {
        while self.top().is_some_and(|top| top.contains.is_none() || self.is_internal(top)) {
            self.close(index, false);
        }
        self.push(kind, name, index, true);
    }

    fn is_internal(&self, extent: &Extent) -> bool {
        extent.parent.is_some_and(|parent| self.extents[parent].kind != ProcedureKind::Module)
    }

    fn end(&mut self, key: Key, index: usize) {
        while self.nested.pop_if(|it| *it == Nested::Type).is_some() {}
        if self.nested.pop_if(|it| *it == Nested::Body).is_some() {
            return;
        }
        let only_units = matches!(key, Key::EndModule | Key::EndSubmodule | Key::EndProgram);
        while self.open.len() > 1 && (only_units || self.top().is_some_and(|it| it.kind == ProcedureKind::FileScope)) {
            self.close(index, false);
        }
        match self.top() {
            None => self.push(ProcedureKind::Program, Name::EMPTY, index, false),
            Some(top) if top.kind == ProcedureKind::FileScope => {
                let last = self.extents.len() - 1;
                self.extents[last].kind = ProcedureKind::Program;
            }
            Some(_) => {}
        }
        self.close(index + 1, true);
    }

    fn push(&mut self, kind: ProcedureKind, name: Name, first: usize, has_header: bool) {
        let parent = self.open.last().copied();
        self.open.push(self.extents.len());
        let (contains, after, closed) = (None, first + 1, false);
        self.extents.push(Extent { kind, name, parent, first, has_header, contains, after, closed });
    }

    fn close(&mut self, after: usize, closed: bool) -> bool {
        self.nested.clear();
        let Some(top) = self.open.pop() else { return false };
        (self.extents[top].after, self.extents[top].closed) = (after, closed);
        true
    }
}
