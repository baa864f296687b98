//! Function definitions (C23 6.9.2), with K&R parameters and GNU's nested functions.

use omp_ast::{
    Attributes, Declaration, DeclarationKind, Entity, Procedure, ProcedureId, ProcedureKind, ScopeId, StmtId, StmtKind,
    SymbolId,
};
use omp_ir::{TokenKind, TokenRange};

use super::Parser;
use super::declarator::Naming;
use super::specifier::Typing;

/// A function definition up to its body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    pub symbol: SymbolId,
    /// The scope of the parameters.
    pub scope: ScopeId,
    pub range: TokenRange,
    pub declarator: TokenRange,
}

impl Parser<'_> {
    /// Whether a body follows a function's declarator, or the declarations of `old_style` parameters do.
    pub(super) fn at_function_body(&mut self, old_style: bool) -> bool {
        self.at(TokenKind::LeftBrace) || old_style && self.at_declaration()
    }

    /// Reads any K&R parameter declarations of the function whose specifiers begin at `start`.
    pub(super) fn function_head(
        &mut self,
        symbol: SymbolId,
        scope: ScopeId,
        start: u32,
        declarator: TokenRange,
    ) -> Head {
        if let Some(declared) = self.declared.last_mut().filter(|it| it.symbol == symbol) {
            declared.definition = true;
            self.tree.symbols[symbol].attributes -= Attributes::EXTERN;
        }
        self.scope = scope;
        while !self.muted && self.at_declaration() {
            let specifiers = self.specifiers(Typing::MayBeImplicit);
            loop {
                let declarator = self.declarator(&specifiers, Naming::Parameter);
                self.declare_parameter(&specifiers, &declarator);
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.semicolon();
        }
        if !self.at(TokenKind::LeftBrace) {
            self.missing(TokenKind::LeftBrace);
        }
        self.pop_scope();
        Head { symbol, scope, range: self.since(start), declarator }
    }

    /// Adds a procedure and makes it the current one. Its parts are filled in when they have been read.
    pub fn open_procedure(&mut self, kind: ProcedureKind) -> ProcedureId {
        let range = self.since(self.position);
        let body = self.add_statement(StmtKind::Block { statements: Vec::new(), scope: None }, self.position);
        let (host, scope, parameters) = (self.procedure, self.scope, Vec::new());
        let procedure =
            Procedure { kind, symbol: None, host, scope, parameters, result: None, body, header: range, range };
        *self.procedure.insert(self.tree.procedures.alloc(procedure))
    }

    /// Gives `procedure` its name and the parameters of `scope`.
    pub fn set_signature(&mut self, procedure: ProcedureId, symbol: SymbolId, scope: ScopeId) {
        let symbols = self.tree[scope].symbols.iter().copied();
        let parameters = symbols.filter(|&it| self.tree[it].has(Attributes::PARAMETER)).collect();
        self.tree.scopes[scope].procedure = Some(procedure);
        let procedure = &mut self.tree.procedures[procedure];
        (procedure.symbol, procedure.scope, procedure.parameters) = (Some(symbol), scope, parameters);
    }

    /// `function-body`, for the current procedure.
    pub fn function_body(&mut self, procedure: ProcedureId, head: Head) {
        self.set_signature(procedure, head.symbol, head.scope);
        let targets = std::mem::take(&mut self.targets);
        self.scope = head.scope;
        let body = self.compound_statement();
        self.pop_scope();
        self.targets = targets;
        let range = self.since(head.range.start);
        let procedure = &mut self.tree.procedures[procedure];
        (procedure.body, procedure.header, procedure.range) = (body, head.range, range);
    }

    /// The body of a function inside another, which stands there as a declaration.
    pub(super) fn nested_function(&mut self, head: Head) -> StmtId {
        let host = self.procedure;
        let procedure = self.open_procedure(ProcedureKind::Function);
        self.function_body(procedure, head);
        self.procedure = host;
        self.declaration_of(head)
    }

    /// A statement that declares the function of `head`, and runs to the cursor.
    pub fn declaration_of(&mut self, head: Head) -> StmtId {
        let entities = vec![Entity { symbol: head.symbol, range: head.declarator, initializer: None }];
        let declaration = Declaration { kind: DeclarationKind::Entities, entities, operands: Vec::new() };
        self.add_statement(StmtKind::Declaration(Box::new(declaration)), head.range.start)
    }
}
