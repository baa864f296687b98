//! Constructs that hold blocks (Fortran 2018, 11.1). Open ones are kept on a stack, so their nesting costs no recursion.

use std::sync::Arc;

use omp_ast::types::fortran::{self, Qualifiers, Shape, Value};
use omp_ast::{
    Access, Arm, Attributes, Branches, ExprId, Jump, LoopControl, OpaqueKind, ScopeId, StmtId, StmtKind, SymbolId,
    SymbolKind, Type,
};
use omp_ir::{Diagnostic, Name, TokenKind, TokenRange};

use super::{MAX_NESTING, Parser};
use crate::codes::{LIMIT, SYNTAX};
use crate::head::{self, Head};
use crate::keyword::Key;

/// A construct whose `end` is still to come.
pub(super) struct OpenConstruct {
    form: Partial,
    /// Its first statement.
    head: Head,
    name: Option<Name>,
    /// The statement that closes it.
    closer: Key,
    /// The label of the statement that closes a `do`.
    label: Option<Name>,
    /// The statements before it in the block around it, and that block's scope.
    before: Vec<StmtId>,
    scope: ScopeId,
    /// The first token of the block that is being read.
    block: u32,
}

/// What has been read of a construct.
enum Partial {
    /// `if` or `where`, with the condition of the current block unless that is the `else`.
    Branches(Vec<(ExprId, StmtId)>, Option<ExprId>),
    Select(Select),
    Do(LoopControl),
    While(Option<ExprId>),
    Concurrent(Vec<LoopControl>, Option<ExprId>),
    Associate(Vec<SymbolId>),
    /// `block`, with its scope; or `critical` or `change team`, with none.
    Block(Option<ScopeId>),
}

struct Select {
    selector: ExprId,
    /// The associate name of `select type` or `select rank`.
    associate: Option<Name>,
    arms: Vec<Arm>,
    /// The values and the associate name of the block that is being read.
    current: Option<(Vec<ExprId>, Option<SymbolId>)>,
}

impl Parser<'_> {
    /// Reads a statement that opens, continues or closes a construct, if it is one.
    pub(super) fn construct_statement(&mut self, head: Head) -> bool {
        use Key::*;
        let (scope, after_group) = (self.scope, || head::after_group(self.visible(), head.rest as usize));
        let (form, closer, label) = match head.key {
            If if self.visible().last().is_some_and(|it| it.text == "then")
                && after_group() + 1 >= head.end as usize =>
            {
                (Partial::Branches(Vec::new(), Some(self.condition_then())), EndIf, None)
            }
            Where if after_group() == head.end as usize => {
                (Partial::Branches(Vec::new(), Some(self.condition())), EndWhere, None)
            }
            Forall if after_group() == head.end as usize => {
                let (controls, mask) = self.concurrent_header(head.first);
                (Partial::Concurrent(controls, mask), EndForall, None)
            }
            Do => {
                let label = self.is(TokenKind::Number).then(|| self.label());
                (self.loop_header(head), EndDo, label)
            }
            SelectCase | SelectType | SelectRank => (self.select_header(head.key), EndSelect, None),
            Associate => (self.associations(head), EndAssociate, None),
            Block => (Partial::Block(Some(self.push_scope(head.first))), EndBlock, None),
            Critical => (self.image_control(head), EndCritical, None),
            ChangeTeam => (self.image_control(head), EndTeam, None),
            _ => return self.inner_statement(head),
        };
        self.expect_end();
        if self.open.len() >= MAX_NESTING {
            let message = format!("constructs nest deeper than the limit of {MAX_NESTING}");
            self.tree.diagnostics.push(Diagnostic::new(&LIMIT, head.range(), message));
            self.abandon(head);
            return true;
        }
        let name = head.named.then(|| self.tree.tokens[head.first as usize].text);
        let before = std::mem::take(&mut self.statements);
        self.open.push(OpenConstruct { form, head, name, closer, label, before, scope, block: head.end + 1 });
        if head.key == Block {
            self.specification_part();
            self.end_specification();
            self.skip_statement();
        }
        true
    }

    /// Gives up the rest of the procedure, with all that is open.
    fn abandon(&mut self, head: Head) {
        let outermost = self.open.drain(..).next();
        let start = outermost.as_ref().map_or(head.first, |it| it.head.first);
        if let Some(open) = outermost {
            (self.statements, self.scope) = (open.before, open.scope);
        }
        self.next = self.limit;
        self.push_statement(StmtKind::Error, TokenRange::new(start, self.heads[self.limit - 1].end + 1));
    }

    fn inner_statement(&mut self, head: Head) -> bool {
        use Key::*;
        let is_guard = self.is_word("is") && self.peek_at(1) == TokenKind::LeftParen;
        let closer = match head.key {
            ElseIf | Else => EndIf,
            ElseWhere => EndWhere,
            Case | CaseDefault | ClassDefault | Rank | RankDefault => EndSelect,
            Type | Class if is_guard => EndSelect,
            EndBlockData => EndBlock,
            EndIf | EndWhere | EndForall | EndDo | EndSelect | EndAssociate | EndBlock | EndCritical | EndTeam => {
                head.key
            }
            _ => return false,
        };
        let Some(depth) = self.open.iter().rposition(|it| it.closer == closer) else {
            let message = format!("`{}` has no construct to belong to", head.key.words().join(" "));
            self.error(head.range(), message);
            self.skip_statement();
            return true;
        };
        self.close_unfinished(depth + 1, head.start);
        if closer == head.key || head.key == EndBlockData {
            if closer == EndTeam {
                self.skip_group();
            }
            self.construct_name(head);
            self.close(head.first, head.end + 1);
        } else {
            self.next_block(head);
            self.construct_name(head);
        }
        true
    }

    /// Reads any name at the end of a statement of the innermost construct.
    fn construct_name(&mut self, head: Head) {
        let name = self.open.last().and_then(|it| it.name);
        match name {
            Some(name)
                if self.is(TokenKind::Identifier) && self.token_at(0).text != name && head.key != Key::EndBlockData =>
            {
                self.expected(&format!("`{name}`"));
            }
            Some(_) => _ = self.eat(TokenKind::Identifier),
            None => {}
        }
    }

    fn condition_then(&mut self) -> ExprId {
        let condition = self.condition();
        if !self.eat_word("then") {
            self.expected("`then`");
        }
        condition
    }

    fn loop_header(&mut self, head: Head) -> Partial {
        self.eat(TokenKind::Comma);
        let has_parentheses = self.peek_at(1) == TokenKind::LeftParen;
        if self.is_done() {
            Partial::While(None)
        } else if has_parentheses && self.eat_word("while") {
            Partial::While(Some(self.condition()))
        } else if has_parentheses && self.eat_word("concurrent") {
            let (controls, mask) = self.concurrent_header(head.first);
            self.locality();
            Partial::Concurrent(controls, mask)
        } else {
            Partial::Do(self.loop_control(TokenKind::Comma))
        }
    }

    /// `(` [type `::`] index `=` first `:` last [`:` step], ... [`,` mask] `)`. It opens the scope of the indices.
    pub(super) fn concurrent_header(&mut self, start: u32) -> (Vec<LoopControl>, Option<ExprId>) {
        let (mut controls, mut mask, mut ty) = (Vec::new(), None, None);
        self.push_scope(start);
        self.parenthesized(|this| {
            ty = this.type_before_colons().map(|base| Type::Fortran(base.into())).or(ty.take());
            if this.is(TokenKind::Identifier) && this.peek_at(1) == TokenKind::Equal {
                this.statement_entity(this.token_at(0).text, this.at, ty.clone());
                controls.push(this.loop_control(TokenKind::Colon));
            } else {
                mask = Some(this.parse_expression());
            }
        });
        self.operands.clear();
        (controls, mask)
    }

    /// `local(...)`, `local_init(...)`, `shared(...)`, `reduce(...)` and `default(none)`. The first makes new variables.
    fn locality(&mut self) {
        while self.is(TokenKind::Identifier) {
            if !self.eat_word("local") {
                self.at += 1;
                self.skip_group();
                continue;
            }
            self.parenthesized(|this| {
                let Some((name, token)) = this.name() else { return };
                let ty = this.find(name).map(|it| this.tree[it].ty.clone());
                this.statement_entity(name, token, ty);
            });
        }
    }

    /// The statement that opens `critical` or `change team` is the first of its block.
    fn image_control(&mut self, head: Head) -> Partial {
        if head.key == Key::Critical && self.is(TokenKind::LeftParen) {
            self.specifier_list(head.key);
            let kind = self.opaque_statement(OpaqueKind::Other);
            self.push_statement(kind, TokenRange::new(head.first, head.first));
        }
        self.skip_group();
        Partial::Block(None)
    }

    /// `(` name `=>` selector, ... `)`
    fn associations(&mut self, head: Head) -> Partial {
        let mut pairs = Vec::new();
        self.parenthesized(|this| {
            let name = this.name();
            this.expect(TokenKind::FatArrow);
            pairs.extend(name.zip(Some(this.parse_expression())));
        });
        self.push_scope(head.first);
        Partial::Associate(
            pairs.into_iter().map(|((name, token), selector)| self.associate(name, token, selector)).collect(),
        )
    }

    fn associate(&mut self, name: Name, token: u32, selector: ExprId) -> SymbolId {
        let mut ty = self.tree[selector].ty.clone();
        let is_target = self.tree.designator_path(selector).any(|it| self.tree[it].ty.is_pointer())
            || self.tree.base_variable(selector).is_some_and(|it| self.tree[it].has(Attributes::TARGET));
        if let Type::Fortran(ty) = &mut ty {
            ty.qualifiers -= Qualifiers::POINTER | Qualifiers::ALLOCATABLE;
            let fix = |value| if value == Value::Deferred { Value::Unknown } else { value };
            if ty.bounds().iter().any(|it| it.1 == Value::Deferred) {
                ty.shape = Some(Arc::new(Shape::Bounds(ty.bounds().iter().map(|it| (fix(it.0), fix(it.1))).collect())));
            }
        }
        let symbol = self.declare_here(name, token, SymbolKind::Variable, ty);
        self.tree.symbols[symbol].selector = Some(selector);
        self.tree.symbols[symbol].attributes.set(Attributes::TARGET, is_target);
        symbol
    }

    /// `(` [name `=>`] selector `)`
    fn select_header(&mut self, key: Key) -> Partial {
        self.expect(TokenKind::LeftParen);
        let name = self.token_at(0).text;
        let is_named = matches!(self.peek_at(1), TokenKind::FatArrow | TokenKind::RightParen) && key != Key::SelectCase;
        if is_named && self.peek_at(1) == TokenKind::FatArrow {
            self.at += 2;
        }
        let selector = self.parse_expression();
        self.expect(TokenKind::RightParen);
        Partial::Select(Select { selector, associate: is_named.then_some(name), arms: Vec::new(), current: None })
    }

    /// Ends the block that is being read before the token `end`.
    fn end_block(&mut self, open: &mut OpenConstruct, end: u32) -> StmtId {
        let statements = std::mem::take(&mut self.statements);
        if let (Partial::Select(Select { current: None, .. }), Some(&first)) = (&open.form, statements.first())
            && !matches!(self.tree[first].kind, StmtKind::Label(_) | StmtKind::Error)
        {
            self.error(self.tree[first].range, "nothing may stand before the first block of `select`");
        }
        let body = self.add_statement(
            StmtKind::Block { statements, scope: None },
            TokenRange::new(open.block, end.max(open.block)),
        );
        match &mut open.form {
            Partial::Branches(arms, condition) => arms.extend(condition.map(|it| (it, body))),
            Partial::Select(select) => {
                select.arms.extend(select.current.take().map(|(values, name)| Arm { values, name, body }));
                self.leave_scopes(open.scope, end);
            }
            _ => {}
        }
        body
    }

    fn leave_scopes(&mut self, outer: ScopeId, end: u32) {
        while self.scope != outer && self.scope != self.outermost() {
            self.pop_scope(end);
        }
    }

    /// Reads `else`, `case` or the like, for the innermost construct.
    fn next_block(&mut self, head: Head) {
        if matches!(self.open.last(), Some(OpenConstruct { form: Partial::Branches(_, None), .. })) {
            self.error(head.range(), "no block may follow the last `else`");
            return self.skip_statement();
        }
        let Some(mut open) = self.open.pop() else { return };
        self.end_block(&mut open, head.first);
        open.block = head.end + 1;
        match &mut open.form {
            Partial::Branches(_, condition) if head.key == Key::ElseIf => *condition = Some(self.condition_then()),
            Partial::Branches(_, condition) => {
                *condition = (head.key == Key::ElseWhere && self.is(TokenKind::LeftParen)).then(|| self.condition());
            }
            Partial::Select(select) => select.current = Some(self.guard(head, select)),
            _ => {}
        }
        self.open.push(open);
    }

    /// What follows `case`, `type`, `class` or `rank`: the values, and the associate name that the block has.
    fn guard(&mut self, head: Head, select: &Select) -> (Vec<ExprId>, Option<SymbolId>) {
        let mut values = Vec::new();
        let base = self.eat_word("is").then(|| self.type_specification(head.key, false));
        if matches!(head.key, Key::Case | Key::Rank) {
            self.parenthesized(|this| {
                if !this.eat(TokenKind::Star) {
                    values.extend(this.subscript().parts());
                }
            });
        }
        values.extend(self.operands.drain(..).filter(|it| it.1 == Access::Read).map(|it| it.0));
        let Some(name) = select.associate else { return (values, None) };
        self.push_scope(head.first);
        let symbol = self.associate(name, head.first, select.selector);
        if let Some(fortran::Type { base, qualifiers, .. }) = base.filter(|_| self.tree[symbol].ty != Type::Unknown) {
            self.retype(symbol, |ty| (ty.base, ty.qualifiers) = (base, qualifiers));
        } else if head.key == Key::Rank {
            let rank = values.first().map_or(Some(1), |&it| usize::try_from(self.value(it)?).ok());
            let base = rank.and(super::typing::base_of(&self.tree[symbol].ty).cloned());
            self.tree.symbols[symbol].ty = self.array_of(base, rank.unwrap_or_default());
        }
        (values, Some(symbol))
    }

    /// Closes the innermost construct, whose last block ends before the token `block_end`.
    fn close(&mut self, block_end: u32, end: u32) {
        let Some(mut open) = self.open.pop() else { return };
        let body = self.end_block(&mut open, block_end);
        self.leave_scopes(open.scope, end);
        self.statements = open.before;
        let range = TokenRange::new(open.head.first, end);
        let kind = match open.form {
            Partial::Branches(arms, condition) => {
                let branches = Branches { arms, otherwise: condition.is_none().then_some(body) };
                if open.closer == Key::EndIf { StmtKind::If(branches) } else { StmtKind::Where(branches) }
            }
            Partial::Select(Select { selector, arms, .. }) => StmtKind::Select { selector, arms },
            Partial::Do(control) => StmtKind::Do { control, body, name: open.name },
            Partial::While(test) => StmtKind::While { test, tests_first: true, body },
            Partial::Concurrent(controls, mask) => {
                StmtKind::Concurrent { forall: open.closer == Key::EndForall, controls, mask, body }
            }
            Partial::Associate(names) => StmtKind::Associate { names, body },
            Partial::Block(own) => {
                let block = &mut self.tree.statements[body];
                if let StmtKind::Block { scope, .. } = &mut block.kind {
                    (*scope, block.range) = (own, range);
                }
                return self.statements.push(body);
            }
        };
        self.push_statement(kind, range);
    }

    /// Reports and closes all but the `depth` outermost constructs.
    pub(super) fn close_unfinished(&mut self, depth: usize, end: u32) {
        while let Some(open) = self.open.get(depth..).and_then(<[OpenConstruct]>::last) {
            let closer =
                open.label.map_or_else(|| format!("`{}`", open.closer.words().join(" ")), |it| format!("label {it}"));
            let message = format!("this construct is not closed: {closer} is missing");
            self.tree.diagnostics.push(Diagnostic::new(&SYNTAX, open.head.range(), message));
            self.close(end, end);
        }
    }

    /// Closes the loops that end with the statement just read, which has `label`.
    pub(super) fn close_labelled_loops(&mut self, label: Name, head: Head) {
        while self.open.last().is_some_and(|it| it.label == Some(label) && it.head.first != head.first) {
            self.close(head.end + 1, head.end + 1);
        }
    }

    /// `cycle` [name] or `exit` [name].
    pub(super) fn leave(&mut self, head: Head) -> StmtKind {
        let name = self.is(TokenKind::Identifier).then(|| self.token_at(0).text);
        let is_target = |it: &&OpenConstruct| if name.is_some() { it.name == name } else { it.closer == Key::EndDo };
        let Some(target) = self.open.iter().rfind(is_target).map(|it| it.head.first) else {
            let target = name.map_or("a loop".into(), |name| format!("a construct named `{name}`"));
            self.fail(&SYNTAX, format!("this statement is not inside {target}"));
            return StmtKind::Error;
        };
        self.eat(TokenKind::Identifier);
        StmtKind::Jump(if head.key == Key::Cycle { Jump::Continue(target) } else { Jump::Break(target) })
    }
}
