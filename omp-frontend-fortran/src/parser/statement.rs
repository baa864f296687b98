//! The execution part and its action statements (Fortran 2018, 10.2 and 11.2 to 11.6).

use omp_ast::{Access, Branches, ExprId, ExprKind, Jump, Opaque, OpaqueKind, ProcedureKind, StmtId, StmtKind, Type};
use omp_ir::{TokenKind, TokenRange};

use super::{Parser, is_specification};
use crate::head::{self, Head};
use crate::keyword::Key;

impl Parser<'_> {
    pub(super) fn execution_part(&mut self, kind: ProcedureKind) {
        let is_executable =
            matches!(kind, ProcedureKind::Program | ProcedureKind::Function | ProcedureKind::Subroutine);
        while let Some(head) = self.take_statement() {
            let label = self.push_label(head);
            match head.key {
                Key::Directive => {
                    let pragma = self.pragma(head);
                    self.declarative(pragma);
                }
                Key::Include => self.specification_statement(head),
                _ if !is_executable && (kind == ProcedureKind::FileScope || !is_specification(head.key)) => {
                    self.error(head.range(), "this statement is not allowed outside a procedure");
                    self.push_statement(StmtKind::Error, head.range());
                }
                _ if self.construct_statement(head) => self.expect_end(),
                key if is_specification(key) => self.specification_statement(head),
                _ => {
                    let action = self.action(head);
                    self.statements.push(action);
                }
            }
            if let Some(label) = label {
                self.close_labelled_loops(label, head);
            }
        }
        self.close_unfinished(0, self.heads[..self.limit].last().map_or(0, |it| it.end + 1));
    }

    /// Reads the rest of a statement as the one that `if`, `where` or `forall` controls.
    pub(super) fn controlled_statement(&mut self) -> StmtId {
        let head = head::head(self.visible(), self.at.min(self.end) as usize);
        self.at = head.rest;
        self.nested(|this| this.action(head)).unwrap_or_else(|| self.add_statement(StmtKind::Error, head.range()))
    }

    fn action(&mut self, head: Head) -> StmtId {
        let kind = match head.key {
            Key::Assignment if self.assignment_operator(head).is_some() => StmtKind::Expression(self.assignment()),
            Key::Call => self.call_statement(head),
            Key::If => self.if_statement(),
            Key::Where => {
                let mask = self.condition();
                StmtKind::Where(Branches { arms: vec![(mask, self.controlled_statement())], otherwise: None })
            }
            Key::Forall => {
                let (controls, mask) = self.concurrent_header(head.first);
                let body = self.controlled_statement();
                self.pop_scope(head.end + 1);
                StmtKind::Concurrent { forall: true, controls, mask, body }
            }
            Key::Continue => StmtKind::Empty,
            Key::Cycle | Key::Exit => self.leave(head),
            Key::GoTo => StmtKind::Jump(self.go_to()),
            Key::Return => StmtKind::Jump(Jump::Return(self.optional_expression())),
            Key::Stop | Key::ErrorStop => self.stop(),
            Key::Assign => {
                self.label();
                self.eat_word("to");
                self.operand(Access::Write);
                self.opaque_statement(OpaqueKind::Other)
            }
            Key::Pause => {
                let code = self.optional_expression();
                self.operands.extend(code.map(|it| (it, Access::Read)));
                self.opaque_statement(OpaqueKind::Io)
            }
            key => self.specifier_statement(key).unwrap_or_else(|| {
                if !std::mem::replace(&mut self.failed, true) {
                    self.error(TokenRange::new(head.first, head.end), "this is not a Fortran statement");
                }
                self.skip_statement();
                StmtKind::Error
            }),
        };
        self.expect_end();
        self.operands.clear();
        self.add_statement(if self.failed { StmtKind::Error } else { kind }, head.range())
    }

    fn optional_expression(&mut self) -> Option<ExprId> {
        (!self.is_done() && !self.is(TokenKind::Comma)).then(|| self.parse_expression())
    }

    pub(super) fn opaque_statement(&mut self, kind: OpaqueKind) -> StmtKind {
        let (operands, branches) = (std::mem::take(&mut self.operands), std::mem::take(&mut self.branches));
        StmtKind::Opaque(Box::new(Opaque { kind, operands, branches }))
    }

    /// variable `=` expression; pointer `=>` target
    pub(super) fn assignment(&mut self) -> ExprId {
        let start = self.at;
        let target = self.variable();
        let kind = if self.eat(TokenKind::FatArrow) {
            ExprKind::Associate { pointer: target, target: self.parse_expression() }
        } else {
            self.expect(TokenKind::Equal);
            ExprKind::Assign { operator: None, target, value: self.parse_expression() }
        };
        let ty: Type = self.tree[target].ty.clone();
        self.add(kind, ty, start, None)
    }

    fn call_statement(&mut self, head: Head) -> StmtKind {
        self.branches.clear();
        let call = self.subroutine_call(head.first);
        if self.branches.is_empty() {
            return StmtKind::Expression(call);
        }
        self.operands.push((call, Access::Read));
        self.opaque_statement(OpaqueKind::Other)
    }

    /// `if` `(` test `)` action; `if` `(` value `)` label `,` label `,` label
    fn if_statement(&mut self) -> StmtKind {
        let test = self.condition();
        if !self.is(TokenKind::Number) {
            return StmtKind::If(Branches { arms: vec![(test, self.controlled_statement())], otherwise: None });
        }
        let mut labels = Vec::new();
        self.list(|this| labels.push(this.label()));
        StmtKind::Jump(Jump::Goto { labels, selector: Some(test) })
    }

    /// label; `(` labels `)` [`,`] index; variable [[`,`] `(` labels `)`]
    fn go_to(&mut self) -> Jump {
        let (mut labels, mut selector) = (Vec::new(), None);
        if self.is(TokenKind::Number) {
            return Jump::Goto { labels: vec![self.label()], selector };
        }
        if let Some((name, token)) = (!self.is(TokenKind::LeftParen)).then(|| self.name()).flatten() {
            selector = self.resolve(name, token).map(|it| self.name_expression(it, token));
            self.eat(TokenKind::Comma);
        }
        if self.is(TokenKind::LeftParen) {
            self.parenthesized(|this| labels.push(this.label()));
            self.eat(TokenKind::Comma);
        }
        Jump::Goto { labels, selector: selector.or_else(|| Some(self.parse_expression())) }
    }

    /// [code] [`,` `quiet` `=` flag]
    fn stop(&mut self) -> StmtKind {
        let start = self.at;
        let mut code = self.optional_expression();
        if self.eat(TokenKind::Comma) {
            self.eat_specifier();
            let parts: Vec<_> = code.into_iter().chain([self.parse_expression()]).collect();
            code = Some(self.opaque(&parts, Type::Unknown, start));
        }
        StmtKind::Jump(Jump::Stop(code))
    }
}
