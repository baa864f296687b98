//! Program units, procedures and interface blocks (Fortran 2018, 14 and 15).
//!
//! All specification parts of an item are read before any execution part, so that a call finds the interface of an
//! internal procedure that stands below it.

use std::sync::Arc;

use omp_ast::types::fortran::Base;
use omp_ast::{
    Attributes, Entity, Home, Procedure, ProcedureId, ProcedureKind, ScopeId, StmtId, StmtKind, Symbol, SymbolId,
    SymbolKind, Type,
};
use omp_ir::{Name, TokenKind, TokenRange};

use super::{Parser, Purpose};
use crate::head::{self, Head};
use crate::keyword::Key;
use crate::module::{Callable, Request, Signature, find_module};
use crate::outline::Extent;

/// What the first statement of a procedure says.
#[derive(Default)]
struct Header {
    /// Its name, with the token.
    name: Option<(Name, u32)>,
    attributes: Attributes,
    dummies: Vec<SymbolId>,
    result: Option<SymbolId>,
    /// A function's type, which may use names that the specification part brings in, and what follows its name.
    ty: Option<(TokenRange, TokenRange)>,
}

/// A procedure whose specification part has been read.
struct Begun {
    id: ProcedureId,
    statements: Vec<StmtId>,
    next: usize,
}

impl Parser<'_> {
    pub(super) fn item(&mut self, extents: &[Extent]) {
        let Some(outer) = extents.first() else { return };
        let host = self.begin(outer, None);
        if self.purpose == Purpose::Interface {
            return;
        }
        let (id, scope) = (host.id, self.tree[host.id].scope);
        let inner = extents.iter().filter(|it| it.parent == Some(0));
        let mut procedures = vec![(outer, host)];
        for extent in inner {
            self.scope = scope;
            procedures.push((extent, self.begin(extent, Some(id))));
        }
        self.check_contained(outer, &procedures[1..]);
        for (extent, begun) in procedures {
            self.complete(extent, begun);
        }
    }

    fn begin(&mut self, extent: &Extent, host: Option<ProcedureId>) -> Begun {
        (self.next, self.limit) = (extent.first, extent.body_end());
        let range = extent.tokens(&self.heads);
        let start = if extent.has_header { self.heads[extent.first].end + 1 } else { range.start };
        let body = self.add_statement(StmtKind::Empty, TokenRange::new(start, start));
        let header = TokenRange::new(range.start, start);
        let (kind, scope, parameters) = (extent.kind, self.scope, Vec::new());
        let procedure = Procedure { kind, symbol: None, host, scope, parameters, result: None, body, header, range };
        let id = self.tree.procedures.alloc(procedure);
        self.procedure = Some(id);
        let rules = self.scoping_unit().1.cloned();
        let own = self.push_scope(range.start);
        self.tree.scopes[own].range = range;
        self.names(own).implicit = rules;
        self.names(own).saves =
            matches!(kind, ProcedureKind::Program | ProcedureKind::Module | ProcedureKind::BlockData);
        let head = extent.has_header.then(|| self.take_statement()).flatten();
        let mut header = head.map(|head| self.header(head)).unwrap_or_default();
        if kind == ProcedureKind::Module {
            self.module = Some(extent.name);
        }
        if kind != ProcedureKind::FileScope {
            self.specification_part();
        }
        let symbol = match kind {
            ProcedureKind::Function | ProcedureKind::Subroutine => self.define(&mut header, scope),
            // The name of a program unit is bound to nothing, since a local name may repeat it by extension.
            _ => header.name.map(|(name, token)| {
                let symbol = Symbol::new(name, SymbolKind::Function, Type::Unknown, Home::Item { scope, token });
                self.tree.symbols.alloc(symbol)
            }),
        };
        self.end_specification();
        let procedure = &mut self.tree.procedures[id];
        procedure.kind = if header.result.is_some() { ProcedureKind::Function } else { kind };
        (procedure.scope, procedure.symbol, procedure.result) = (own, symbol, header.result);
        procedure.parameters = header.dummies;
        Begun { id, statements: std::mem::take(&mut self.statements), next: self.next }
    }

    fn complete(&mut self, extent: &Extent, begun: Begun) {
        let Procedure { scope, body, header, range, .. } = self.tree[begun.id];
        (self.next, self.limit, self.statements) = (begun.next, extent.body_end(), begun.statements);
        (self.scope, self.procedure) = (scope, Some(begun.id));
        self.execution_part(extent.kind);
        let last = self.heads[..extent.after].get(extent.body_end()).copied();
        last.and_then(|head| self.push_label(head));
        let statements = std::mem::take(&mut self.statements);
        let body = &mut self.tree.statements[body];
        (body.kind, body.range.end) =
            (StmtKind::Block { statements, scope: None }, last.map_or(range.end, |it| it.first));
        if extent.closed {
            self.end_statement(extent);
        } else if extent.kind != ProcedureKind::FileScope && (extent.kind != ProcedureKind::Module || last.is_none()) {
            let first = if header.is_empty() { self.heads[extent.first].range() } else { header };
            self.error(first, "this program unit has no `end`");
        }
    }

    fn end_statement(&mut self, extent: &Extent) {
        let head = self.heads[extent.after - 1];
        let fits = match (head.key, self.heads[extent.first].key) {
            (Key::End, _) | (Key::EndProcedure | Key::EndModule, Key::Module) => true,
            (Key::EndFunction, Key::Function) | (Key::EndSubroutine, Key::Subroutine) => true,
            (Key::EndSubmodule, Key::Submodule) | (Key::EndBlockData, Key::BlockData) => true,
            (key, _) => key == Key::EndProgram && extent.kind == ProcedureKind::Program,
        };
        self.enter(TokenRange::new(head.rest, head.end));
        if !fits {
            self.error(head.range(), "this `end` does not match the program unit that is open");
        } else if head.key != Key::End && !self.is_done() && extent.has_header && self.token_at(0).text != extent.name {
            self.expected(&format!("`{}`", extent.name));
        } else if head.key == Key::End {
            self.expect_end();
        }
    }

    /// Reports what stands among the internal procedures and belongs to none.
    fn check_contained(&mut self, host: &Extent, procedures: &[(&Extent, Begun)]) {
        let Some(mut next) = host.contains.map(|it| it + 1) else { return };
        let end = host.after - usize::from(host.closed);
        for (first, after) in procedures.iter().map(|(it, _)| (it.first, it.after)).chain([(end, end)]) {
            if let Some(head) = self.heads.get(next..first).and_then(|it| it.iter().find(|it| it.key != Key::Include)) {
                self.error(head.range(), "only procedures may follow `contains`");
            }
            next = after;
        }
    }

    fn header(&mut self, head: Head) -> Header {
        let mut header = Header::default();
        match head.key {
            Key::Function | Key::Subroutine => return self.procedure_header(head),
            Key::Module if self.is_word("procedure") && self.peek_at(1) == TokenKind::Identifier => {
                self.at += 1;
                header = self.separate_procedure();
            }
            Key::Submodule => {
                let request = Request::of_submodule(self.visible(), self.at as usize);
                // A submodule sees its parent's names, but has the default implicit rules.
                self.enter_module(find_module(self.db, self.origin, request).ok_or(Some(request.name)));
                self.skip_group();
                header.name = self.name();
            }
            Key::BlockData if self.is_done() => {}
            _ => header.name = self.name(),
        }
        self.expect_end();
        header
    }

    /// [prefix] `function` name `(` [dummies] `)` [suffix]; [prefix] `subroutine` name [`(` [dummies] `)` [bind]]
    fn procedure_header(&mut self, head: Head) -> Header {
        let mut header = Header::default();
        let mut ty = None;
        self.at = head.first;
        while self.at < head.rest {
            let start = self.at;
            match self.eat_keyword() {
                Some(Key::Pure) => header.attributes |= Attributes::PURE,
                Some(Key::Elemental) => header.attributes |= Attributes::ELEMENTAL | Attributes::PURE,
                Some(Key::Recursive) => header.attributes |= Attributes::RECURSIVE,
                Some(key) if key.is_type() => {
                    self.at = head::after_selector(self.visible(), self.at as usize) as u32;
                    ty = Some(TokenRange::new(start, self.at));
                }
                Some(_) => {}
                None => break,
            }
        }
        if self.tree.tokens[head.first as usize..head.rest as usize].iter().any(|it| it.text == "impure") {
            header.attributes -= Attributes::PURE;
        }
        self.at = head.rest;
        header.name = self.name();
        header.ty = ty.map(|ty| (ty, TokenRange::new(self.at, self.end)));
        if self.is(TokenKind::Star) {
            self.at = head::after_selector(self.visible(), self.at as usize).min(self.end as usize) as u32;
        }
        self.dummies_and_suffix(&mut header, head.key == Key::Function);
        self.expect_end();
        header
    }

    fn dummies_and_suffix(&mut self, header: &mut Header, is_function: bool) {
        if self.is(TokenKind::LeftParen) {
            self.parenthesized(|this| {
                if let Some((name, token)) = (!this.eat(TokenKind::Star)).then(|| this.name()).flatten() {
                    let dummy = this.local(name, token);
                    this.mark(dummy, Attributes::PARAMETER);
                    header.dummies.push(dummy);
                }
            });
        }
        let mut result = header.name.filter(|_| is_function);
        loop {
            if self.eat_word("bind") {
                header.attributes |= Attributes::BIND_C;
                self.skip_group();
            } else if self.eat_word("result") {
                self.parenthesized(|this| result = this.name());
            } else {
                break;
            }
        }
        header.result = result.map(|(name, token)| self.local(name, token));
        header.result.inspect(|&result| self.mark(result, Attributes::RESULT));
    }

    /// `module procedure` name: the dummies are those of the interface in an ancestor.
    fn separate_procedure(&mut self) -> Header {
        let mut header = Header { name: self.name(), ..Header::default() };
        let Some((name, token)) = header.name else { return header };
        let hosts = std::iter::successors(self.host.as_deref(), |module| module.host.as_ref().map(|it| &*it.0));
        let interface = hosts.filter_map(|module| module.entities.get(&name)).find_map(|it| match &it.callable {
            Callable::Known(signature) => Some(signature.clone()),
            _ => None,
        });
        let Some(signature) = interface else {
            self.names(self.scope).uses.get_or_insert_default().add_whole(&Err(name));
            return header;
        };
        let mut declare = |entity: &crate::module::Entity| {
            let symbol = self.declare_here(entity.name, token, entity.kind, entity.ty.clone());
            self.mark(symbol, entity.attributes - Attributes::IMPLICIT);
            self.callables.insert(symbol, entity.callable.clone());
            symbol
        };
        header.dummies = signature.dummies.iter().map(&mut declare).collect();
        header.result = signature.result.as_ref().map(declare);
        header.attributes = signature.attributes;
        header
    }

    /// Declares in `scope` the procedure whose specification part has just been read, and notes its interface.
    fn define(&mut self, header: &mut Header, scope: ScopeId) -> Option<SymbolId> {
        let (name, token) = header.name?;
        if let (Some((range, after_name)), Some(result)) = (header.ty, header.result) {
            let operands = self.operands.len();
            self.enter(range);
            let mut ty = self.eat_keyword().map_or(Base::Unknown.into(), |key| self.type_specification(key, false));
            self.enter(after_name);
            self.length_suffix(&mut ty.base);
            self.set_type(result, ty);
            self.operands.truncate(operands);
        }
        let result = header.result.map(|it| self.entity(it));
        let ty = result.as_ref().map_or(Type::Fortran(Base::None.into()), |it| it.ty.clone());
        let own = std::mem::replace(&mut self.scope, scope);
        let listed = self.host.as_ref().filter(|_| scope == self.outermost()).and_then(|it| it.entities.get(&name));
        let mut attributes = header.attributes | listed.map(|it| it.attributes).unwrap_or_default();
        let symbol = match self.declared_here(name) {
            Some(_) => self.local(name, token),
            None => self.declare_here(name, token, SymbolKind::Function, Type::Unknown),
        };
        self.scope = own;
        let directives = self.procedure_directives(name, &mut attributes);
        let dummies = header.dummies.iter().map(|&it| self.entity(it)).collect();
        let signature = Callable::Known(Arc::new(Signature { dummies, result, attributes, directives }));
        match self.callables.get_mut(&symbol) {
            Some(Callable::Generic(specifics)) => specifics.push(signature),
            _ if self.tree[symbol].kind == SymbolKind::Type => {}
            _ => {
                self.callables.insert(symbol, signature);
                self.make_procedure(symbol);
                if self.tree[symbol].kind == SymbolKind::Function {
                    self.tree.symbols[symbol].ty = ty;
                }
                let own = &mut self.tree.symbols[symbol].attributes;
                *own = (*own | attributes) - Attributes::IMPLICIT;
            }
        }
        Some(symbol)
    }

    /// `entry` name [`(` [dummies] `)` [suffix]]
    pub(super) fn entry(&mut self, entities: &mut Vec<Entity>) {
        let is_function = self.tree[self.scope].symbols.iter().any(|&it| self.tree[it].has(Attributes::RESULT));
        let mut header = Header { name: self.name(), ..Header::default() };
        self.dummies_and_suffix(&mut header, is_function);
        for symbol in header.dummies.into_iter().chain(header.result) {
            self.tree.symbols[symbol].attributes -= Attributes::STATIC;
            if let Home::Item { token, .. } = self.tree[symbol].home {
                entities.push(Entity { symbol, range: TokenRange::at(token), initializer: None });
            }
        }
    }

    /// [`abstract`] `interface` [generic-spec] ... `end interface`
    pub(super) fn interface_block(&mut self, first: Head, entities: &mut Vec<Entity>) {
        let is_named = self.is(TokenKind::Identifier) && self.peek_at(1) == TokenKind::StatementEnd;
        let generic = is_named.then(|| self.name()).flatten().map(|(name, token)| self.generic(name, token));
        entities.extend(generic.map(|symbol| Entity { symbol, range: TokenRange::at(first.rest), initializer: None }));
        loop {
            let upcoming = self.upcoming().map(|it| it.key);
            let belongs = |key: &Key| {
                use Key::*;
                matches!(key, Function | Subroutine | Module | Procedure | EndInterface | Directive | Include | Invalid)
            };
            let Some(head) = upcoming.filter(belongs).and_then(|_| self.take_statement()) else {
                return self.error(first.range(), "this interface block has no `end interface`");
            };
            match head.key {
                Key::EndInterface => return self.skip_statement(),
                Key::Function | Key::Subroutine => {
                    let Some(symbol) = self.nested(|this| this.interface_body(head)).flatten() else { continue };
                    entities.push(Entity { symbol, range: TokenRange::at(head.rest), initializer: None });
                    if let Some(generic) = generic.filter(|&it| it != symbol) {
                        self.add_specific(generic, self.callable(symbol));
                    }
                }
                Key::Module | Key::Procedure => {
                    self.eat_word("procedure");
                    self.eat(TokenKind::ColonColon);
                    self.specifics(generic);
                    self.expect_end();
                }
                Key::Invalid => self.expected("an interface body"),
                Key::Directive => self.ignore_directive(head),
                _ => {}
            }
        }
    }

    /// The current scope's symbol for a generic name, which a type or a used generic may share.
    pub(super) fn generic(&mut self, name: Name, token: u32) -> SymbolId {
        let earlier = self.find(name).filter(|_| !self.own_procedures.contains_key(&name));
        let symbol = match earlier.filter(|&it| self.tree[it].kind == SymbolKind::Type) {
            Some(ty) => ty,
            None => {
                let symbol = self.local(name, token);
                self.make_procedure(symbol);
                self.tree.symbols[symbol].ty = Type::Unknown;
                self.tree.symbols[symbol].attributes -= Attributes::IMPLICIT;
                symbol
            }
        };
        let specifics = match earlier.map(|it| self.callable(it)) {
            Some(Callable::Generic(specifics)) => specifics,
            Some(known @ Callable::Known(_)) if earlier == Some(symbol) => vec![known],
            _ => Vec::new(),
        };
        self.callables.insert(symbol, Callable::Generic(specifics));
        symbol
    }

    /// Reads the names of a generic's procedures, which may be declared further down.
    pub(super) fn specifics(&mut self, generic: Option<SymbolId>) {
        self.list(|this| {
            let name = this.name();
            this.pending.specifics.extend(generic.zip(name.map(|it| it.0)));
        });
    }

    pub(super) fn add_specific(&mut self, generic: SymbolId, specific: Callable) {
        if let Some(Callable::Generic(specifics)) = self.callables.get_mut(&generic) {
            specifics.push(specific);
        }
    }

    /// The body is read as if it imported all of its host, which in valid code changes only the implicit rules.
    fn interface_body(&mut self, head: Head) -> Option<SymbolId> {
        let (outer, rules) = (self.scope, self.default_rules());
        let saved = (std::mem::take(&mut self.statements), std::mem::take(&mut self.pending));
        let mut operands = std::mem::take(&mut self.operands);
        let scope = self.push_scope(head.first);
        self.names(scope).implicit = Some(rules);
        let mut header = self.procedure_header(head);
        self.specification_part();
        let symbol = self.define(&mut header, outer);
        symbol.inspect(|&symbol| self.mark(symbol, Attributes::EXTERN));
        self.check_pending_directives();
        match self.upcoming().filter(|it| it.key.ends_unit()) {
            Some(_) => drop(self.take_statement()),
            None => self.error(head.range(), "this interface body has no `end`"),
        }
        self.pop_scope(self.heads[self.next - 1].end + 1);
        for &statement in &self.statements {
            if let StmtKind::Declaration(declaration) = &self.tree[statement].kind {
                operands.extend(&declaration.operands);
            }
        }
        (self.statements, self.pending, self.operands) = (saved.0, saved.1, operands);
        symbol
    }
}
