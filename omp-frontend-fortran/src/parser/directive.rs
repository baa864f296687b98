//! Directives: their markers, the attributes that declarative ones give, and their operands for the bridge.

use std::sync::Arc;

use omp_ast::{
    Attributes, ExprId, Home, ItemParser, Place, Pragma, StmtKind, Subject, SymbolId, SymbolKind, Tree, Type, TypeClass,
};
use omp_ir::{ClauseKind, Diagnostic, DirectiveKind, Language, Name, Options, Token, TokenKind, TokenRange};

use super::names::Lookup;
use super::{Parser, Purpose};
use crate::codes::{STRAY_DIRECTIVE, UNDECLARED};
use crate::head::Head;
use crate::module::{Directive, Link, Module, Request, find_module};

const OPTIONS: Options = Options::new(Language::Fortran);

/// The tokens between a directive's two ends.
fn words(pragma: Pragma) -> TokenRange {
    TokenRange::new(pragma.range.start + 1, pragma.range.end - 1)
}

impl Parser<'_> {
    /// Adds a directive's marker to the innermost open block.
    pub(super) fn pragma(&mut self, head: Head) -> Pragma {
        let pragma = Pragma { range: head.range(), place: Place { scope: self.scope, token: head.first } };
        self.push_statement(StmtKind::Pragma(pragma), head.range());
        pragma
    }

    /// Warns of a directive among components or between interface bodies.
    pub(super) fn ignore_directive(&mut self, head: Head) {
        self.tree.diagnostics.push(Diagnostic::new(&STRAY_DIRECTIVE, head.range(), "a directive here has no effect"));
    }

    /// Checks the syntax of an interface body's directives, which leave no markers for the bridge.
    pub(super) fn check_pending_directives(&mut self) {
        for pragma in self.pending.directives.iter().filter(|_| self.purpose == Purpose::Tree) {
            omp_ir::parse_directive(&self.tree.tokens, words(*pragma), OPTIONS, &mut self.tree.diagnostics);
        }
    }

    /// The kind of a directive that matters beyond its own place.
    fn declarative_kind(&self, pragma: Pragma) -> Option<DirectiveKind> {
        let words = self.tree.tokens.get(pragma.range.start as usize + 1..pragma.range.end as usize)?;
        let first = words.first()?.text.as_bytes();
        // Most directives are executable, and are not worth reading twice.
        let may_declare = [&b"decl"[..], b"thre", b"grou", b"requ", b"assumes"].iter().any(|it| first.starts_with(it));
        let (name, _) = may_declare.then(|| omp_ir::directive_name(words, Language::Fortran))??;
        Some(name.outermost())
    }

    /// Gives effect to a directive, if it is declarative.
    pub(super) fn declarative(&mut self, pragma: Pragma) {
        let subject = match self.declarative_kind(pragma) {
            Some(DirectiveKind::Threadprivate) => return self.give_attribute(pragma, Attributes::THREADPRIVATE),
            Some(DirectiveKind::Groupprivate) => return self.give_attribute(pragma, Attributes::GROUPPRIVATE),
            Some(DirectiveKind::DeclareTarget) => return self.give_attribute(pragma, Attributes::DECLARE_TARGET),
            Some(DirectiveKind::DeclareReduction) => Subject::Reductions,
            Some(DirectiveKind::DeclareInduction) => Subject::Inductions,
            Some(DirectiveKind::DeclareMapper) => Subject::Mappers,
            Some(DirectiveKind::Requires | DirectiveKind::Assumes) => Subject::Requirements,
            _ => return,
        };
        if self.purpose == Purpose::Interface && self.module.is_some() {
            let directive = self.with_names(pragma, Some(subject));
            self.outer_directives.push(directive);
        }
    }

    /// The lists of a `threadprivate`, `groupprivate` or `declare target`, each item with whether it is linked.
    fn list_items(&self, pragma: Pragma) -> Vec<(TokenRange, bool)> {
        let Some(directive) = omp_ir::parse_directive(&self.tree.tokens, words(pragma), OPTIONS, &mut Vec::new())
        else {
            return Vec::new();
        };
        let lists = directive
            .clauses
            .iter()
            .filter(|it| matches!(it.kind, ClauseKind::Enter | ClauseKind::Link | ClauseKind::Local));
        let items = lists.flat_map(|clause| clause.list().iter().map(|item| (*item, clause.kind == ClauseKind::Link)));
        directive.list().iter().map(|item| (*item, false)).chain(items).collect()
    }

    /// Marks what a directive lists. Its faults are the bridge's to report.
    fn give_attribute(&mut self, pragma: Pragma, attribute: Attributes) {
        for (item, is_linked) in self.list_items(pragma) {
            let symbol = match self.tree.tokens[item.indices()] {
                [word] if word.kind == TokenKind::Identifier => match self.lookup(word.text) {
                    Lookup::No
                        if attribute == Attributes::DECLARE_TARGET && self.implicit_base(word.text).is_none() =>
                    {
                        let symbol = self.undeclared_procedure(word.text, false);
                        self.names(self.scope).symbols.insert(word.text, symbol);
                        Some(symbol)
                    }
                    _ => self.resolve(word.text, item.start),
                },
                [slash, word, _] if slash.kind == TokenKind::Slash => self.common_block(word.text),
                _ => None,
            };
            let Some(symbol) = symbol.filter(|&it| !self.tree[it].has(Attributes::RESULT)) else { continue };
            let attribute = if is_linked { Attributes::TARGET_LINK } else { attribute };
            self.tree[symbol].members.clone().into_iter().chain([symbol]).for_each(|it| self.mark(it, attribute));
        }
    }

    /// The directives of the specification part just read that are about its procedure `name`.
    pub(super) fn procedure_directives(&mut self, name: Name, attributes: &mut Attributes) -> Vec<Arc<Directive>> {
        let mut directives = Vec::new();
        for pragma in self.pending.directives.clone() {
            match self.declarative_kind(pragma) {
                Some(DirectiveKind::DeclareVariant | DirectiveKind::DeclareSimd) => {
                    *attributes |= Attributes::HAS_VARIANTS;
                    directives.push(self.with_names(pragma, None));
                }
                Some(DirectiveKind::DeclareTarget) => {
                    let items = self.list_items(pragma);
                    if items.is_empty() || items.iter().any(|it| self.tree.tokens[it.0.start as usize].text == name) {
                        *attributes |= Attributes::DECLARE_TARGET;
                    }
                }
                _ => {}
            }
        }
        directives
    }

    /// A directive with what its names stand for here, so that it can be read anywhere.
    fn with_names(&mut self, pragma: Pragma, subject: Option<Subject>) -> Arc<Directive> {
        let tokens = self.tree.tokens[pragma.range.indices()].to_vec();
        let mut words: Vec<_> = tokens.iter().filter(|it| it.kind == TokenKind::Identifier).map(|it| it.text).collect();
        words.sort();
        words.dedup();
        let names = words
            .into_iter()
            .filter_map(|it| self.find(it).map(|symbol| (it, Arc::new(self.entity(symbol)))))
            .collect();
        Arc::new(Directive { subject, tokens, names })
    }

    pub(super) fn see_directives(&mut self, module: &Module) {
        for directive in &module.directives {
            if self.seen_directives.insert(Arc::as_ptr(directive).addr()) {
                self.outer_directives.push(directive.clone());
            }
        }
    }

    /// Makes the module's reductions, inductions and mappers that are called `remote` known as `local` too.
    pub(super) fn rename_directives(&mut self, module: &Module, local: Token, remote: Token) {
        for directive in &module.directives {
            let name = directive.tokens.iter().position(|it| it.kind == TokenKind::LeftParen).map(|open| open + 1);
            if let Some(name) = name.filter(|&it| directive.tokens.get(it).is_some_and(|it| it.text == remote.text)) {
                let mut renamed = Directive::clone(directive);
                renamed.tokens[name] = local;
                self.outer_directives.push(Arc::new(renamed));
            }
        }
    }

    /// Adds an outer directive's tokens to the tree, with a scope for its names. Any that it lacks are sought at `home`.
    fn append(&mut self, directive: &Arc<Directive>, home: Home) -> Pragma {
        if let Some((_, pragma)) = self.appended.iter().find(|it| Arc::ptr_eq(&it.0, directive)) {
            return *pragma;
        }
        let start = self.tree.tokens.len() as u32;
        self.tree.tokens.extend(&directive.tokens);
        let range = TokenRange::new(start, self.tree.tokens.len() as u32);
        self.procedure = None;
        self.scope = if let Home::Item { scope, .. } = home { scope } else { self.outermost() };
        let scope = self.push_scope(start);
        self.pop_scope(range.end);
        for (name, entity) in &directive.names {
            let symbol = self.import(entity, *name, scope);
            self.names(scope).symbols.insert(*name, symbol);
        }
        if let Home::Module { module, .. } = home {
            let module = find_module(self.db, self.origin, Request::of(module)).map(Link).ok_or(module);
            self.names(scope).uses.get_or_insert_default().add_whole(&module);
        }
        let pragma = Pragma { range, place: Place { scope, token: start } };
        self.appended.push((directive.clone(), pragma));
        pragma
    }

    fn go_to_place(&mut self, place: Place) {
        (self.scope, self.procedure) = (place.scope, self.tree[place.scope].procedure);
        // The bridge adds expressions of its own.
        self.values.resize(self.tree.expressions.len(), None);
    }

    fn read_operand<T>(&mut self, range: TokenRange, place: Place, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.go_to_place(place);
        self.enter(range);
        self.in_directive = true;
        let result = rule(self);
        self.expect_end();
        self.operands.clear();
        result
    }

    fn directive_expression(
        &mut self,
        range: TokenRange,
        place: Place,
        rule: impl FnOnce(&mut Self) -> ExprId,
    ) -> ExprId {
        let expression = self.read_operand(range, place, rule);
        if self.failed { self.add_error(range.start) } else { expression }
    }

    /// `/` name `/`
    fn common_block_name(&mut self) -> ExprId {
        let start = self.at;
        self.at += 1;
        let Some((name, token)) = self.name() else { return self.add_error(start) };
        self.expect(TokenKind::Slash);
        match self.common_block(name) {
            Some(block) => self.name_expression(block, start),
            None => {
                let message = format!("there is no common block `/{name}/` here");
                self.tree.diagnostics.push(Diagnostic::new(&UNDECLARED, TokenRange::at(token), message));
                self.add_error(start)
            }
        }
    }
}

impl ItemParser for Parser<'_> {
    fn tree(&mut self) -> &mut Tree {
        &mut self.tree
    }

    fn expression(&mut self, range: TokenRange, place: Place) -> ExprId {
        self.directive_expression(range, place, |this| {
            if this.is(TokenKind::Slash) { this.common_block_name() } else { this.parse_expression() }
        })
    }

    fn stylized_expression(&mut self, range: TokenRange, place: Place) -> ExprId {
        self.directive_expression(range, place, |this| {
            let is_call = this.is(TokenKind::Identifier)
                && this.peek_at(1) == TokenKind::LeftParen
                && crate::head::after_group(this.visible(), this.at as usize + 1) == this.end as usize;
            match crate::head::assignment_operator(this.visible(), this.at as usize) {
                Some(_) => this.assignment(),
                None if is_call => this.subroutine_call(range.start),
                None => this.parse_expression(),
            }
        })
    }

    fn type_name(&mut self, range: Option<TokenRange>, place: Place) -> Type {
        let Some(range) = range else { return Type::Fortran(self.default_base(TypeClass::Integer).into()) };
        let ty = self.read_operand(range, place, |this| {
            let is_wrapped = this.peek_at(1) == TokenKind::LeftParen && (this.is_word("type") || this.is_word("class"));
            match is_wrapped.then(|| this.eat_keyword()).flatten() {
                Some(key) => this.type_specification(key, false),
                None => this.type_by_name().into(),
            }
        });
        if self.failed { Type::Unknown } else { Type::Fortran(ty) }
    }

    fn open_scope(&mut self, place: Place) -> Place {
        self.go_to_place(place);
        Place { scope: self.push_scope(place.token), ..place }
    }

    fn declare(&mut self, place: Place, name: Name, ty: Type) -> SymbolId {
        self.go_to_place(place);
        let symbol = self.declare_here(name, place.token, SymbolKind::Variable, ty);
        self.mark(symbol, Attributes::DIRECTIVE_LOCAL);
        symbol
    }

    fn outer_pragmas(&mut self, subject: Subject) -> Vec<Pragma> {
        let (directives, home): (Vec<_>, _) = match subject {
            Subject::Function(symbol) if self.tree.procedures.values().any(|it| it.symbol == Some(symbol)) => {
                return Vec::new();
            }
            Subject::Function(symbol) => (
                self.signature(&self.callable(symbol)).map(|it| it.directives.clone()).unwrap_or_default(),
                self.tree[symbol].home,
            ),
            _ => (self.outer_directives.iter().filter(|it| it.subject == Some(subject)).cloned().collect(), Home::File),
        };
        directives.iter().map(|it| self.append(it, home)).collect()
    }

    fn finish(mut self: Box<Self>) -> Tree {
        self.tree.type_references.sort_by_key(|it| it.0);
        self.tree.type_references.dedup();
        self.tree
    }
}
