//! Binds a directive's operands through the host's own parser, in the directive's scope.

use omp_ir::{
    Body, Clause, ClauseKind, Directive, DirectiveKind, Language, Name, OperandMap, Role, Site, TokenKind, TokenRange,
};

use super::{Bridge, Marker};
use crate::{Attributes, Expr, ExprId, ExprKind, ItemParser, Place, SymbolId, Tree, Type};

impl Bridge<'_, '_> {
    /// Binds the directive of `marker`, and records what it declares.
    pub(super) fn bind_marker(&mut self, marker: &Marker) -> Directive<ExprId> {
        let place = marker.pragma.place;
        match marker.directive.kind() {
            DirectiveKind::DeclareReduction | DirectiveKind::DeclareInduction => {
                let operands = self.declare_operation(&marker.directive, place);
                Directive::new(marker.directive.name).with_clause(Clause::new(ClauseKind::Argument).with_list(operands))
            }
            DirectiveKind::DeclareMapper => self.declare_mapper(&marker.directive, place, true),
            DirectiveKind::DeclareVariant => self.declare_variant(marker),
            _ => self.bind(&marker.directive, place),
        }
    }

    pub(super) fn bind(&mut self, directive: &Directive, place: Place) -> Directive<ExprId> {
        let mut bound = directive.map_with(&mut Binder { parser: self.parser, place, iterators: None, ty: None });
        let tree = self.tree();
        bound.clauses.retain(|clause| !is_false_flag(tree, clause));
        if let Some(argument) = bound.argument.as_mut().filter(|_| directive.kind() == DirectiveKind::Critical) {
            let name = argument.identifier();
            argument.operands.extend(name.map(|it| node(tree, ExprKind::Word(it.name), Type::Unknown, it.range)));
        }
        bound
    }

    /// Runs `bind` and forgets the faults that it finds.
    pub(super) fn quietly<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.tree().diagnostics.len();
        let bound = bind(self);
        self.tree().diagnostics.truncate(before);
        bound
    }

    /// Runs `bind`, and moves the faults that it finds in tokens without a place in the source to `site`.
    pub(super) fn on_behalf_of<T>(&mut self, site: TokenRange, bind: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.tree().diagnostics.len();
        let bound = bind(self);
        let own = self.own_tokens;
        let found = self.tree().diagnostics.split_off(before);
        let moved = found.into_iter().map(|it| it.map(|range| if range.start < own { range } else { site }));
        self.tree().diagnostics.extend(moved);
        bound
    }
}

pub(super) fn node(tree: &mut Tree, kind: ExprKind, ty: Type, range: TokenRange) -> ExprId {
    tree.expressions.alloc(Expr { kind, ty, range })
}

pub(super) fn declare(parser: &mut dyn ItemParser, scope: Place, name: Name, ty: Type) -> SymbolId {
    let symbol = parser.declare(scope, name, ty);
    parser.tree().symbols[symbol].attributes |= Attributes::DIRECTIVE_LOCAL;
    symbol
}

fn is_false_flag(tree: &Tree, clause: &Clause<ExprId>) -> bool {
    use ClauseKind::*;
    let syntax = clause.kind.spec().syntax;
    let is_flag = syntax.optional
        && syntax.body == Body::One(Role::Expression)
        && !matches!(clause.kind, Ordered | Partial | Safesync | Transparent);
    is_flag && clause.expression().is_some_and(|&condition| tree.constant(condition) == Some(0))
}

struct Binder<'a, 'db> {
    parser: &'a mut (dyn ItemParser + 'db),
    place: Place,
    /// The scope of the current clause's iterators.
    iterators: Option<Place>,
    /// The last type that was bound.
    ty: Option<Type>,
}

impl OperandMap<TokenRange> for Binder<'_, '_> {
    type Output = ExprId;

    fn operand(&mut self, &range: &TokenRange, site: Site<'_, TokenRange>) -> ExprId {
        let place = self.iterators.unwrap_or(self.place);
        let language = self.parser.tree().language;
        // These may name the parameters of a function that is yet to be declared.
        let is_about_function =
            matches!(site.directive.kind(), DirectiveKind::DeclareSimd | DirectiveKind::DeclareVariant);
        match site.role {
            Role::Type => {
                let ty = self.parser.type_name(Some(range), place);
                self.ty = Some(ty.clone());
                node(self.parser.tree(), ExprKind::TypeName, ty, range)
            }
            Role::IteratorVariable => {
                let scope = self.iterators.unwrap_or_else(|| self.parser.open_scope(place));
                self.iterators = Some(scope);
                self.variable(range, scope, site.declared_type.is_some())
            }
            Role::MapperVariable => {
                self.place = self.parser.open_scope(place);
                self.variable(range, self.place, site.declared_type.is_some())
            }
            Role::Parameter | Role::Raw | Role::Combiner | Role::Initializer | Role::Inductor | Role::Collector => {
                self.word(range)
            }
            Role::Count if self.name(range) == "omp_fill" => self.word(range),
            Role::Variable if is_about_function && language == Language::C => self.word(range),
            Role::Expression if is_about_function => self.lenient(range, place),
            // An external procedure needs no declaration.
            Role::Extended | Role::Procedure if language == Language::Fortran => self.lenient(range, place),
            _ => self.parser.expression(range, place),
        }
    }

    fn leave_clause(&mut self, _: &Clause) {
        self.iterators = None;
    }
}

impl Binder<'_, '_> {
    fn name(&mut self, range: TokenRange) -> Name {
        let tree = self.parser.tree();
        match tree.tokens_of(range) {
            [token] if token.kind == TokenKind::Identifier => token.text,
            _ => Name::new(tree.bytes(range)),
        }
    }

    fn word(&mut self, range: TokenRange) -> ExprId {
        let word = ExprKind::Word(self.name(range));
        node(self.parser.tree(), word, Type::Unknown, range)
    }

    fn lenient(&mut self, range: TokenRange, place: Place) -> ExprId {
        let before = self.parser.tree().diagnostics.len();
        let expression = self.parser.expression(range, place);
        self.parser.tree().diagnostics.truncate(before);
        expression
    }

    fn variable(&mut self, range: TokenRange, scope: Place, is_typed: bool) -> ExprId {
        let ty = self.ty.take().filter(|_| is_typed).unwrap_or_else(|| self.parser.type_name(None, scope));
        let name = self.name(range);
        let symbol = declare(self.parser, scope, name, ty.clone());
        node(self.parser.tree(), ExprKind::Name(symbol), ty, range)
    }
}
