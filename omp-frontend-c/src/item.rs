//! Parses one item, and then the operands of its directives for the bridge.

use omp_ast::{
    Attributes, Db, ExprId, ExprKind, Item, ItemKind, ItemParser, Place, Pragma, ProcedureKind, ScopeId, StmtId,
    StmtKind, Subject, SymbolId, SymbolKind, Tree, Type,
};
use omp_ir::{Name, Token, TokenKind, TokenRange};
use rustc_hash::FxHashMap;

use crate::dialect::Basic;
use crate::parser::{END, Parser};
use crate::queries;
use crate::semantics::conversion::{c_type, neutral, unknown};

/// A parsed item.
pub(crate) struct ParsedItem<'db> {
    parser: Parser<'db>,
    outer_pragmas: FxHashMap<Subject, Vec<Pragma>>,
}

pub(crate) fn parse<'db>(db: &'db dyn Db, item: Item<'db>) -> ParsedItem<'db> {
    let mut parser = Parser::new(item.tokens(db).to_vec(), queries::view(db, item), Some(db));
    match item.kind(db) {
        ItemKind::Procedure => function(&mut parser),
        ItemKind::Declarations => declarations(&mut parser),
    }
    ParsedItem { parser, outer_pragmas: FxHashMap::default() }
}

fn function(parser: &mut Parser) {
    parser.reserve();
    let procedure = parser.open_procedure(ProcedureKind::Function);
    if let Err(head) = parser.declaration() {
        parser.function_body(procedure, head);
    }
    // Recovery may have closed the body early. The fault that led to it has been reported.
    if !parser.at(END) && parser.tree.diagnostics.is_empty() && !parser.file.top.incomplete {
        parser.expected("the end of the function");
    }
}

fn declarations(parser: &mut Parser) {
    let procedure = parser.open_procedure(ProcedureKind::FileScope);
    let (statements, function) = directives_and_declaration(parser);
    if let Some((symbol, scope)) = function {
        parser.set_signature(procedure, symbol, scope);
    }
    let body = parser.add_statement(StmtKind::Block { statements, scope: None }, 0);
    let procedure = &mut parser.tree.procedures[procedure];
    (procedure.body, procedure.range) = (body, TokenRange::new(0, parser.end));
}

/// Reads directives and any declaration after them. If that declares a function, they are placed among its parameters,
/// and it is returned with their scope.
fn directives_and_declaration(parser: &mut Parser) -> (Vec<StmtId>, Option<(SymbolId, ScopeId)>) {
    let mut statements = Vec::new();
    while parser.at(TokenKind::PragmaStart) {
        statements.push(parser.pragma());
    }
    if parser.at(END) {
        return (statements, None);
    }
    // The scan has reported the faults of the declaration.
    let reported = parser.tree.diagnostics.len();
    parser.declared.clear();
    let declaration = parser.declaration().unwrap_or_else(|head| parser.declaration_of(head));
    parser.tree.diagnostics.truncate(reported);
    let function = parser.declared.last().map(|it| it.symbol).zip(parser.parameter_scope);
    for &marker in &statements {
        if let (StmtKind::Pragma(pragma), Some((_, scope))) = (&mut parser.tree.statements[marker].kind, function) {
            pragma.place = Place { scope, token: parser.end - 1 };
        }
    }
    statements.push(declaration);
    (statements, function)
}

impl<'db> ParsedItem<'db> {
    /// Runs `rule` on `range`, which it must use up, with the names of `place`.
    fn read<T>(&mut self, range: TokenRange, place: Place, rule: impl FnOnce(&mut Parser<'db>) -> T) -> Option<T> {
        let parser = &mut self.parser;
        parser.restart(range, place);
        parser.in_directive = true;
        let result = rule(parser);
        if !parser.at(END) {
            parser.expected("the end of the operand");
        }
        (!parser.muted).then_some(result)
    }

    fn operand(&mut self, range: TokenRange, place: Place, rule: impl FnOnce(&mut Parser<'db>) -> ExprId) -> ExprId {
        self.read(range, place, rule).unwrap_or_else(|| {
            let error = self.parser.add_expression(ExprKind::Error, unknown(), range.start);
            self.parser.tree.expressions[error].range = range;
            error
        })
    }

    /// The tokens of the outer directives about `subject`, each run with any declaration that it applies to.
    fn outer_tokens(&self, subject: Subject) -> Vec<Vec<Token>> {
        let (file, tree) = (&self.parser.file, &self.parser.tree);
        if let Subject::Function(function) = subject {
            let own = tree.procedures.values().next().is_some_and(|it| it.kind == ProcedureKind::FileScope);
            let runs = file.layers().filter_map(|layer| layer.function_directives.get(&tree[function].name)).flatten();
            let earlier = runs.filter(|(order, _)| *order < file.order || *order == file.order && !own);
            return earlier.map(|(_, tokens)| tokens.clone()).collect();
        }
        let directives = file.layers().flat_map(|layer| &layer.directives);
        let in_effect = directives.filter(|it| it.subject == subject && it.orders.contains(&file.order));
        in_effect.map(|it| it.tokens.clone()).collect()
    }

    fn append(&mut self, tokens: Vec<Token>) -> Vec<Pragma> {
        let parser = &mut self.parser;
        let start = parser.tree.tokens.len() as u32;
        parser.tree.tokens.extend(tokens);
        let range = TokenRange::new(start, parser.tree.tokens.len() as u32);
        parser.restart(range, Place { scope: crate::parser::ROOT, token: start });
        let references = parser.tree.type_references.len();
        let (statements, _) = directives_and_declaration(parser);
        parser.tree.type_references.truncate(references);
        // They are no statements of this item.
        let take = |id: StmtId| match std::mem::replace(&mut parser.tree.statements[id].kind, StmtKind::Empty) {
            StmtKind::Pragma(pragma) => Some(pragma),
            _ => None,
        };
        statements.into_iter().filter_map(take).collect()
    }
}

impl ItemParser for ParsedItem<'_> {
    fn tree(&mut self) -> &mut Tree {
        &mut self.parser.tree
    }

    fn expression(&mut self, range: TokenRange, place: Place) -> ExprId {
        self.operand(range, place, Parser::expression)
    }

    fn stylized_expression(&mut self, range: TokenRange, place: Place) -> ExprId {
        self.operand(range, place, Parser::expression_or_initialization)
    }

    fn type_name(&mut self, range: Option<TokenRange>, place: Place) -> Type {
        match range {
            Some(range) => self.read(range, place, Parser::type_name).map_or(Type::Unknown, neutral),
            None => neutral(self.parser.file.dialect.ty(Basic::Int)),
        }
    }

    fn open_scope(&mut self, place: Place) -> Place {
        let outer = &self.parser.tree[place.scope];
        let scope = omp_ast::Scope {
            parent: Some(place.scope),
            procedure: outer.procedure,
            range: TokenRange::at(place.token),
            symbols: Vec::new(),
        };
        Place { scope: self.parser.tree.scopes.alloc(scope), ..place }
    }

    fn declare(&mut self, place: Place, name: Name, ty: Type) -> SymbolId {
        self.parser.scope = place.scope;
        self.parser.declare(name, place.token, SymbolKind::Variable, c_type(&ty).clone(), Attributes::DIRECTIVE_LOCAL)
    }

    fn outer_pragmas(&mut self, subject: Subject) -> Vec<Pragma> {
        if let Some(pragmas) = self.outer_pragmas.get(&subject) {
            return pragmas.clone();
        }
        let pragmas: Vec<_> = self.outer_tokens(subject).into_iter().flat_map(|tokens| self.append(tokens)).collect();
        self.outer_pragmas.insert(subject, pragmas.clone());
        pragmas
    }

    fn finish(self: Box<Self>) -> Tree {
        let mut tree = self.parser.tree;
        tree.type_references.sort_by_key(|reference| reference.0);
        tree.type_references.dedup();
        tree
    }
}
