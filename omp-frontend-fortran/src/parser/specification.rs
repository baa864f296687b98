//! The specification part, and its statements other than declarations of types and attributes (Fortran 2018, 8, 14.2).

use std::sync::Arc;

use omp_ast::types::fortran::Base;
use omp_ast::{
    Access, Attributes, Declaration, DeclarationKind, Entity, ExprKind, Home, Pragma, StmtKind, Symbol, SymbolId,
    SymbolKind, Type, TypeClass,
};
use omp_ir::{Name, TokenKind, TokenRange};

use super::Parser;
use super::names::{Lookup, Names};
use crate::head::{self, Head};
use crate::keyword::Key;
use crate::module::{Callable, Link, Request, common_key, find_module};

/// What can be settled only at the end of a specification part.
#[derive(Default)]
pub(super) struct Pending {
    pub directives: Vec<Pragma>,
    /// Generic names, each with the name of one of its procedures.
    pub specifics: Vec<(SymbolId, Name)>,
    /// Pairs of variables that share storage.
    equivalences: Vec<(SymbolId, SymbolId)>,
}

/// Whether a statement belongs to a specification part, leaving statement functions aside.
pub(crate) fn is_specification(key: Key) -> bool {
    use Key::*;
    key.is_type()
        || super::declaration::is_attribute(key)
        || matches!(key, Use | Import | Implicit | Interface | AbstractInterface | Procedure | Generic | Enum)
        || matches!(key, Enumerator | EndEnum | Common | Equivalence | Data | Namelist | Format | Entry)
        || matches!(key, Directive | Include)
}

impl Parser<'_> {
    pub(super) fn specification_part(&mut self) {
        while let Some(head) = self.upcoming() {
            // A line that is still being typed must not turn the declarations below it into misplaced ones.
            let is_faulty =
                head.key == Key::Invalid || (head.key == Key::Assignment && self.assignment_operator(head).is_none());
            if !is_specification(head.key) && !is_faulty && !self.is_statement_function(head) {
                break;
            }
            self.take_statement();
            self.push_label(head);
            match head.key {
                Key::Directive => {
                    let pragma = self.pragma(head);
                    self.pending.directives.push(pragma);
                }
                _ if is_faulty => self.unknown_statement(head),
                _ => self.specification_statement(head),
            }
        }
    }

    pub(super) fn assignment_operator(&self, head: Head) -> Option<usize> {
        head::assignment_operator(&self.tree.tokens[..head.end as usize], head.rest as usize)
    }

    pub(super) fn unknown_statement(&mut self, head: Head) {
        self.error(TokenRange::new(head.first, head.end), "this is not a Fortran statement");
        self.push_statement(StmtKind::Error, head.range());
    }

    /// Settles what had to wait for the last declaration of a procedure, a module or of a `block` construct.
    pub(super) fn end_specification(&mut self) {
        let Pending { directives, specifics, equivalences } = std::mem::take(&mut self.pending);
        for (generic, name) in specifics {
            let own = self.own_procedures.get(&name).map(|it| it.callable.clone());
            match own.or_else(|| self.find(name).map(|it| self.callable(it))) {
                Some(Callable::Generic(_) | Callable::Unknown) | None => {}
                Some(specific) => self.add_specific(generic, specific),
            }
        }
        let Names { saves, lacks_include, .. } = *self.names(self.scope);
        for index in 0..self.tree[self.scope].symbols.len() {
            let id = self.tree[self.scope].symbols[index];
            if lacks_include && self.tree[id].has(Attributes::IMPLICIT) {
                self.set_type(id, Base::Unknown.into());
            }
            let symbol = &self.tree[id];
            let is_transient = symbol.has(Attributes::PARAMETER | Attributes::RESULT | Attributes::CRAY_POINTEE);
            let is_private = self.module.is_some() && !self.access.is_public(symbol.name);
            let is_static = symbol.is_variable()
                && !is_transient
                && (saves || symbol.has(Attributes::STATIC))
                && !self.is_automatic(id);
            let is_block = symbol.kind == SymbolKind::CommonBlock;
            let attributes = &mut self.tree.symbols[id].attributes;
            attributes.set(Attributes::INTERNAL, is_private && !is_block);
            attributes.set(Attributes::STATIC, is_block || is_static);
        }
        self.share_storage(&equivalences);
        directives.into_iter().for_each(|pragma| self.declarative(pragma));
    }

    /// A variable that shares storage with a static one is static too.
    fn share_storage(&mut self, pairs: &[(SymbolId, SymbolId)]) {
        let mut partners = rustc_hash::FxHashMap::<SymbolId, Vec<SymbolId>>::default();
        for (one, other) in pairs.iter().flat_map(|&(one, other)| [(one, other), (other, one)]) {
            partners.entry(one).or_default().push(other);
        }
        let mut statics: Vec<_> =
            partners.keys().copied().filter(|&it| self.tree[it].has(Attributes::STATIC)).collect();
        while let Some(symbol) = statics.pop() {
            self.mark(symbol, Attributes::STATIC);
            statics.extend(partners.remove(&symbol).unwrap_or_default());
        }
    }

    /// Reads a statement that has been taken and is not executed.
    pub(super) fn specification_statement(&mut self, head: Head) {
        let mut entities = Vec::new();
        let kind = self.declaration_kind(head, &mut entities);
        self.expect_end();
        let declaration = Declaration { kind, entities, operands: std::mem::take(&mut self.operands) };
        let range = TokenRange::new(head.first, self.heads[self.next - 1].end + 1);
        self.push_statement(StmtKind::Declaration(Box::new(declaration)), range);
    }

    fn declaration_kind(&mut self, head: Head, entities: &mut Vec<Entity>) -> DeclarationKind {
        use DeclarationKind as Kind;
        let (kind, ()) = match head.key {
            Key::Use => (Kind::Use, self.use_statement()),
            Key::Include => (Kind::Use, self.missing_include()),
            Key::Import => (Kind::Import, self.skip_statement()),
            Key::Format => (Kind::Format, self.skip_statement()),
            Key::Implicit => (Kind::Implicit, self.implicit()),
            Key::Parameter => (Kind::Parameter, self.parameter(entities)),
            Key::Interface | Key::AbstractInterface => (Kind::Interface, self.interface_block(head, entities)),
            Key::Procedure => (Kind::Interface, self.procedure_declaration(entities)),
            Key::Generic => (Kind::Interface, self.generic_statement()),
            Key::Enum => (Kind::Type, self.enumeration(head, entities)),
            Key::Type if head::defines_type(self.visible(), self.at as usize) => {
                (Kind::Type, self.type_definition(head, entities))
            }
            Key::Common => (Kind::Common, self.groups(SymbolKind::CommonBlock, entities)),
            Key::Namelist => (Kind::Namelist, self.groups(SymbolKind::Namelist, entities)),
            Key::Equivalence => (Kind::Equivalence, self.list(|this| this.equivalence_set(entities))),
            Key::Data => (Kind::Data, self.data(entities)),
            Key::Entry => (Kind::Entry, self.entry(entities)),
            Key::Assignment => (Kind::StatementFunction, self.statement_function(entities)),
            Key::Enumerator | Key::EndEnum => {
                (Kind::Type, self.fail(&crate::codes::SYNTAX, "no `enum` is open".into()))
            }
            key if key.is_type() => (Kind::Entities, self.type_declaration(key, entities)),
            key => (Kind::Attribute, self.attribute_statement(key, entities)),
        };
        kind
    }

    /// `use` [[`,` nature] `::`] name [`,` renames | `,` `only` `:` [list]]
    fn use_statement(&mut self) {
        let Some((request, at)) = Request::of_use(self.visible(), self.at as usize) else {
            return self.expected("the name of a module");
        };
        self.at = at as u32 + 1;
        let module = find_module(self.db, self.origin, request).map(Link).ok_or(request.name);
        module.iter().for_each(|link| self.see_directives(&link.0));
        let has_list = self.eat(TokenKind::Comma);
        let only =
            has_list && self.peek_at(1) == TokenKind::Colon && self.eat_word("only") && self.eat(TokenKind::Colon);
        let mut uses = self.names(self.scope).uses.take().unwrap_or_default();
        if !only {
            uses.add_whole(&module);
        }
        if has_list && !self.is_done() {
            self.list(|this| {
                let word = |this: &Self| this.token_at(if this.peek_at(1) == TokenKind::LeftParen { 2 } else { 0 });
                let (local_word, local) = (word(this), this.generic_specification());
                let mut remote = local;
                if this.eat(TokenKind::FatArrow) {
                    module.iter().for_each(|link| this.rename_directives(&link.0, local_word, word(this)));
                    remote = this.generic_specification();
                }
                if let (Some((local, _)), Some((remote, _))) = (local, remote) {
                    uses.add_name(&module, local, remote);
                }
            });
        }
        self.names(self.scope).uses = Some(uses);
    }

    /// A name; or `operator(...)` and the like, which give `None`.
    pub(super) fn generic_specification(&mut self) -> Option<(Name, u32)> {
        let name = self.name().filter(|_| !self.is(TokenKind::LeftParen));
        self.skip_group();
        name
    }

    /// An `include` line is left only if its file is missing, and that may declare anything.
    fn missing_include(&mut self) {
        let file = self.token_at(0).text;
        if !self.eat(TokenKind::String) {
            self.expected("the name of a file in quotes");
        }
        let names = self.names(self.scope);
        names.uses.get_or_insert_default().add_whole(&Err(file));
        names.lacks_include = true;
    }

    /// `generic` [`,` access] `::` generic-spec `=>` names
    fn generic_statement(&mut self) {
        let access = self.eat(TokenKind::Comma).then(|| self.eat_keyword() == Some(Key::Public));
        self.expect(TokenKind::ColonColon);
        let name = self.generic_specification();
        self.access.listed.extend(name.map(|it| it.0).zip(access));
        let generic = name.map(|(name, token)| self.generic(name, token));
        self.expect(TokenKind::FatArrow);
        self.specifics(generic);
    }

    /// `implicit none` [`(` specs `)`]; `implicit` type `(` letters `)` ...
    fn implicit(&mut self) {
        let mut rules = self.scoping_unit().1.cloned().unwrap_or_default();
        if self.eat_word("none") {
            let rest = &self.visible()[self.at as usize..];
            if rest.iter().any(|it| it.text == "type") || rest.iter().all(|it| it.text != "external") {
                rules = Arc::default();
            }
            self.skip_group();
        } else {
            self.list(|this| this.implicit_rule(Arc::make_mut(&mut rules)));
        }
        self.names(self.scope).implicit = Some(rules);
        // Dummies and the result were typed by the rules that held until now.
        for id in self.tree[self.scope].symbols.clone() {
            let Symbol { name, ref ty, attributes, .. } = self.tree[id];
            if attributes.contains(Attributes::IMPLICIT) || *ty == Type::Unknown {
                let base = self.implicit_base(name);
                self.tree.symbols[id].attributes.set(Attributes::IMPLICIT, base.is_some());
                self.retype(id, |ty| ty.base = base.unwrap_or(Base::Unknown));
            }
        }
    }

    fn implicit_rule(&mut self, rules: &mut [Option<Base>; 26]) {
        let Some(key) = self.eat_keyword().filter(|it| it.is_type()) else { return self.expected("a type") };
        let after = head::after_group(self.visible(), self.at as usize);
        let is_bare = self.is(TokenKind::LeftParen) && head::kind(self.visible(), after) != TokenKind::LeftParen;
        let base = self.type_specification(key, is_bare).base;
        self.parenthesized(|this| {
            let letter = |this: &mut Self| this.name().map(|it| usize::from(it.0.as_bytes()[0].wrapping_sub(b'a')));
            let first = letter(this);
            let last = if this.eat(TokenKind::Minus) { letter(this) } else { first };
            if let Some(letters) = first.zip(last).and_then(|(first, last)| rules.get_mut(first..=last)) {
                letters.fill(Some(base.clone()));
            }
        });
    }

    /// `parameter` `(` name `=` constant, ... `)`; by extension without the parentheses.
    fn parameter(&mut self, entities: &mut Vec<Entity>) {
        let has_parentheses = self.eat(TokenKind::LeftParen);
        self.list(|this| {
            let Some((name, token)) = this.name() else { return };
            let symbol = this.local(name, token);
            this.expect(TokenKind::Equal);
            let value = this.parse_expression();
            this.make_constant(symbol, this.value(value));
            entities.push(Entity { symbol, range: TokenRange::at(token), initializer: Some(value) });
        });
        if has_parentheses {
            self.expect(TokenKind::RightParen);
        }
    }

    pub(super) fn make_constant(&mut self, symbol: SymbolId, value: Option<i64>) {
        let symbol = &mut self.tree.symbols[symbol];
        let is_exact = symbol.ty.rank() == 0 && matches!(symbol.ty.class(), TypeClass::Integer | TypeClass::Logical);
        (symbol.kind, symbol.value) = (SymbolKind::Constant, value.filter(|_| is_exact));
    }

    /// `common` or `namelist`: [`/` [name] `/`] members [[`,`] `/` [name] `/` members]...
    fn groups(&mut self, kind: SymbolKind, entities: &mut Vec<Entity>) {
        while !self.is_done() {
            let (mut name, mut token) = (Name::EMPTY, self.at);
            if !self.eat(TokenKind::SlashSlash) && self.eat(TokenKind::Slash) && !self.eat(TokenKind::Slash) {
                (name, token) = self.name().unwrap_or((name, token));
                self.expect(TokenKind::Slash);
            }
            let group = self.group(kind, name, token);
            loop {
                let Some((name, token)) = self.name() else { return };
                let symbol = match kind {
                    SymbolKind::CommonBlock => self.common_member(group, name, token),
                    _ => self.resolve(name, token).unwrap_or(group),
                };
                self.tree.symbols[group].members.push(symbol);
                entities.push(Entity { symbol, range: TokenRange::new(token, self.at), initializer: None });
                if !self.eat(TokenKind::Comma) || matches!(self.peek(), TokenKind::Slash | TokenKind::SlashSlash) {
                    break;
                }
            }
            if !matches!(self.peek(), TokenKind::Slash | TokenKind::SlashSlash) {
                return;
            }
        }
    }

    /// The current scope's common block or namelist group of that name.
    pub(super) fn group(&mut self, kind: SymbolKind, name: Name, token: u32) -> SymbolId {
        let (key, scope) = (if kind == SymbolKind::CommonBlock { common_key(name) } else { name }, self.scope);
        let known = self.declared_here(key).filter(|&it| self.tree[it].kind == kind);
        known.unwrap_or_else(|| {
            self.bind(scope, key, Symbol::new(name, kind, Type::Unknown, Home::Item { scope, token }))
        })
    }

    fn common_member(&mut self, block: SymbolId, name: Name, token: u32) -> SymbolId {
        let symbol = self.local(name, token);
        if let Some(shape) = self.array_specification() {
            self.retype(symbol, |ty| ty.shape = Some(shape));
        }
        self.tree.symbols[symbol].common = Some(block);
        self.mark(symbol, Attributes::STATIC);
        symbol
    }

    fn equivalence_set(&mut self, entities: &mut Vec<Entity>) {
        let mut previous = None;
        self.parenthesized(|this| {
            let Some((name, token)) = this.name() else { return };
            let symbol = this.local(name, token);
            this.mark(symbol, Attributes::EQUIVALENCED);
            this.pending.equivalences.extend(previous.replace(symbol).map(|it| (it, symbol)));
            this.at = token;
            this.operand(Access::Address);
            entities.push(Entity { symbol, range: TokenRange::new(token, this.at), initializer: None });
        });
    }

    /// `data` objects `/` values `/` [[`,`] objects `/` values `/`]...
    fn data(&mut self, entities: &mut Vec<Entity>) {
        while !self.is_done() {
            self.list(|this| {
                let object = this.list_item(Parser::variable, true);
                this.operands.push((object, Access::Inquire));
                let mut objects = vec![object];
                while let Some(object) = objects.pop() {
                    if let ExprKind::ImpliedDo(implied) = &this.tree[object].kind {
                        objects.extend(implied.1.iter().rev());
                    } else if let Some(symbol) = this.tree.base_variable(object) {
                        this.mark(symbol, Attributes::STATIC | Attributes::INITIALIZED);
                        entities.push(Entity { symbol, range: this.tree[object].range, initializer: None });
                    }
                }
            });
            self.data_values();
            self.eat(TokenKind::Comma);
        }
    }

    /// `/` values `/`. Only the names in them matter, so numbers get no nodes.
    pub(super) fn data_values(&mut self) {
        self.expect(TokenKind::Slash);
        while !self.is_done() && !self.is(TokenKind::Slash) {
            if self.is(TokenKind::Identifier) || self.is(TokenKind::LeftParen) || self.is(TokenKind::String) {
                let value = self.primary();
                self.operands.push((value, Access::Read));
            } else {
                self.note_kind_name();
                self.at += 1;
            }
        }
        self.expect(TokenKind::Slash);
    }

    /// Whether `name(a, b) = ...` defines a function, as it does unless `name` may be an array.
    fn is_statement_function(&mut self, head: Head) -> bool {
        let tokens = &self.tree.tokens[head.rest as usize..head.end as usize];
        let is_dummy = |it: &&omp_ir::Token| matches!(it.kind, TokenKind::Identifier | TokenKind::Comma);
        let close = 2 + tokens.iter().skip(2).take_while(is_dummy).count();
        let shape = [1, close, close + 1].map(|at| head::kind(tokens, at));
        if head.key != Key::Assignment || shape != [TokenKind::LeftParen, TokenKind::RightParen, TokenKind::Equal] {
            return false;
        }
        let name = tokens[0].text;
        match self.lookup(name) {
            Lookup::Symbol(symbol) => {
                let symbol = &self.tree[symbol];
                let is_plain = !symbol.has(Attributes::PARAMETER | Attributes::RESULT) && symbol.common.is_none();
                symbol.is_variable() && symbol.ty.rank() == 0 && is_plain && !self.may_be_shaped_elsewhere(symbol)
            }
            Lookup::Perhaps(..) => false,
            Lookup::No => true,
        }
    }

    fn statement_function(&mut self, entities: &mut Vec<Entity>) {
        let Some((name, token)) = self.name() else { return };
        let symbol = self.local(name, token);
        self.tree.symbols[symbol].kind = SymbolKind::StatementFunction;
        self.push_scope(self.at);
        self.parenthesized(|this| {
            let dummy = this.name().map(|(name, token)| this.statement_entity(name, token, None));
            dummy.inspect(|&dummy| this.mark(dummy, Attributes::PARAMETER));
        });
        let range = TokenRange::new(token, self.at);
        self.expect(TokenKind::Equal);
        entities.push(Entity { symbol, range, initializer: Some(self.parse_expression()) });
        self.pop_scope(self.at);
    }

    /// Declares an index or dummy of a statement or construct. Unless given one, it has the type of its namesake.
    pub(super) fn statement_entity(&mut self, name: Name, token: u32, ty: Option<Type>) -> SymbolId {
        let ty = ty.unwrap_or_else(|| match self.lookup(name) {
            Lookup::Symbol(outer) => self.tree[outer].ty.element(),
            Lookup::Perhaps(..) => Type::Unknown,
            Lookup::No => self.implicit_base(name).map_or(Type::Unknown, |base| Type::Fortran(base.into())),
        });
        self.declare_here(name, token, SymbolKind::Variable, ty)
    }
}
