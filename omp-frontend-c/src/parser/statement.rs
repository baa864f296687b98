//! Statements (C23 6.8). Labels and directives are flat entries of a block, so that runs of them do not nest.

use omp_ast::{Access, Branches, ExprId, Jump, Opaque, OpaqueKind, Place, Pragma, Stmt, StmtId, StmtKind};
use omp_ir::{Name, TokenKind};

use super::{END, Parser};
use crate::keyword::Keyword;

impl Parser<'_> {
    #[inline]
    pub fn add_statement(&mut self, kind: StmtKind, start: u32) -> StmtId {
        self.tree.statements.alloc(Stmt { kind, range: self.since(start) })
    }

    /// `compound-statement`
    pub(super) fn compound_statement(&mut self) -> StmtId {
        let (start, scope) = (self.position, Some(self.push_scope()));
        let pending = (self.type_operands.len(), self.defined.len());
        self.expect(TokenKind::LeftBrace);
        let mut statements = Vec::new();
        while !matches!(self.token.kind, TokenKind::RightBrace | END) {
            let before = self.position;
            self.resynchronize();
            statements.push(self.prefix().unwrap_or_else(|| self.unlabeled_statement()));
            if self.position == before {
                self.bump();
            }
            if statements.len() % 256 == 0 {
                self.poll();
            }
        }
        self.doubtful = false;
        self.expect(TokenKind::RightBrace);
        self.pop_scope();
        self.type_operands.truncate(pending.0);
        self.defined.truncate(pending.1);
        self.add_statement(StmtKind::Block { statements, scope }, start)
    }

    /// `secondary-block`: a statement, in a block with whatever labels and directives come before it.
    fn substatement(&mut self) -> StmtId {
        let start = self.position;
        let mut statements = Vec::new();
        while let Some(prefix) = self.prefix() {
            statements.push(prefix);
        }
        if statements.is_empty() {
            return self.unlabeled_statement();
        }
        if !matches!(self.token.kind, TokenKind::RightBrace | END) && self.keyword != Some(Keyword::Else) {
            statements.push(self.unlabeled_statement());
        }
        self.add_statement(StmtKind::Block { statements, scope: None }, start)
    }

    /// A `label` or a directive, if one is at the cursor.
    #[inline]
    fn prefix(&mut self) -> Option<StmtId> {
        match self.token.kind {
            TokenKind::PragmaStart => Some(self.pragma()),
            TokenKind::Identifier if self.keyword.is_none() && self.next_kind() != TokenKind::Colon => None,
            TokenKind::Identifier | TokenKind::LeftBracket => self.label(),
            _ => None,
        }
    }

    /// The marker for the directive at the cursor.
    pub fn pragma(&mut self) -> StmtId {
        let start = self.position;
        self.seek(self.after_pragma(start));
        let pragma = Pragma { range: self.since(start), place: Place { scope: self.scope, token: start } };
        self.add_statement(StmtKind::Pragma(pragma), start)
    }

    fn label(&mut self) -> Option<StmtId> {
        let start = self.position;
        let first = if self.at(TokenKind::LeftBracket) { self.after_attributes(start) } else { start };
        let (keyword, name) = (self.keyword_at(first), self.token_at(first));
        let named =
            name.kind == TokenKind::Identifier && keyword.is_none() && self.kind_at(first + 1) == TokenKind::Colon;
        if !named && !matches!(keyword, Some(Keyword::Case | Keyword::Default)) {
            return None;
        }
        self.seek(first + 1);
        let mut constants = Vec::new();
        if keyword == Some(Keyword::Case) {
            constants.push(self.assignment());
            if self.eat(TokenKind::Ellipsis) {
                constants.push(self.assignment());
            }
        }
        self.close(TokenKind::Colon);
        Some(self.add_statement(if named { StmtKind::Label(name.text) } else { StmtKind::Case(constants) }, start))
    }

    /// `unlabeled-statement` or `declaration`.
    fn unlabeled_statement(&mut self) -> StmtId {
        self.nested(|this| {
            if this.at(TokenKind::LeftBrace) {
                return this.compound_statement();
            }
            if this.at_declaration() {
                return this.local_declaration();
            }
            let start = this.position;
            this.skip_attributes();
            let kind = match this.keyword {
                Some(Keyword::If) => this.if_statement(),
                Some(Keyword::Switch) => this.switch_statement(start),
                Some(Keyword::While) => this.while_statement(start),
                Some(Keyword::Do) => this.do_statement(start),
                Some(Keyword::For) => this.for_statement(start),
                _ if this.at(TokenKind::LeftBrace) => return this.compound_statement(),
                _ => this.simple_statement(),
            };
            this.add_statement(kind, start)
        })
    }

    fn local_declaration(&mut self) -> StmtId {
        self.declaration().unwrap_or_else(|head| self.nested_function(head))
    }

    /// A statement that holds no other and ends with `;`.
    fn simple_statement(&mut self) -> StmtKind {
        let kind = match self.keyword {
            Some(Keyword::Return) => {
                self.bump();
                StmtKind::Jump(Jump::Return(self.expression_before(TokenKind::Semicolon)))
            }
            Some(Keyword::Break) => {
                self.loop_exit(self.targets.0.map(Jump::Break), "`break` is outside any loop or `switch`")
            }
            Some(Keyword::Continue) => {
                self.loop_exit(self.targets.1.map(Jump::Continue), "`continue` is outside any loop")
            }
            Some(Keyword::Goto) => self.goto(),
            Some(Keyword::Asm) => self.assembly(),
            Some(Keyword::Label) => {
                self.bump();
                self.label_list();
                StmtKind::Empty
            }
            Some(Keyword::Else) => {
                self.expected("a statement");
                self.bump();
                return StmtKind::Error;
            }
            _ => match self.expression_before(TokenKind::Semicolon) {
                Some(_) if self.muted => StmtKind::Error,
                Some(expression) => StmtKind::Expression(expression),
                None => StmtKind::Empty,
            },
        };
        self.semicolon();
        kind
    }

    fn expression_before(&mut self, delimiter: TokenKind) -> Option<ExprId> {
        (!self.at(delimiter)).then(|| self.expression())
    }

    fn loop_exit(&mut self, jump: Option<Jump>, fault: &str) -> StmtKind {
        let start = self.bump();
        // A missing header may have defined the macro that stands for the loop.
        if jump.is_none() && !self.file.top.incomplete {
            self.syntax_error(self.since(start), fault.to_owned());
        }
        jump.map_or(StmtKind::Error, StmtKind::Jump)
    }

    /// `goto identifier` or GNU's `goto * expression`.
    fn goto(&mut self) -> StmtKind {
        self.bump();
        let selector = self.eat(TokenKind::Star).then(|| self.expression());
        let labels = if selector.is_some() { Vec::new() } else { self.expect_name().into_iter().collect() };
        StmtKind::Jump(Jump::Goto { labels, selector })
    }

    fn label_list(&mut self) -> Vec<Name> {
        let mut labels = Vec::new();
        while self.at_name() {
            labels.extend(self.expect_name());
            self.eat(TokenKind::Comma);
        }
        labels
    }

    /// `asm qualifiers ( template : outputs : inputs : clobbers : labels )`
    pub fn assembly(&mut self) -> StmtKind {
        while self.at(TokenKind::Identifier) && self.keyword.is_some() {
            self.bump();
        }
        self.expect(TokenKind::LeftParen);
        let (mut part, mut operands, mut branches) = (0, Vec::new(), Vec::new());
        let mut access = Access::Read;
        loop {
            match self.token.kind {
                TokenKind::Colon => part += 1,
                TokenKind::ColonColon => part += 2,
                TokenKind::Comma => access = Access::Read,
                TokenKind::String if part == 1 && self.token.text.as_bytes().contains(&b'+') => access = Access::Update,
                TokenKind::String if part == 1 && access == Access::Read => access = Access::Write,
                TokenKind::String => {}
                TokenKind::Identifier if part == 4 => branches.push(self.token.text),
                TokenKind::LeftBracket => self.seek(self.after_group(self.position) - 1),
                TokenKind::LeftParen => {
                    operands.push((self.condition(), if part == 1 { access } else { Access::Read }));
                    continue;
                }
                _ => break,
            }
            self.bump();
        }
        self.close(TokenKind::RightParen);
        StmtKind::Opaque(Box::new(Opaque { kind: OpaqueKind::Asm, operands, branches }))
    }

    /// `( expression )`
    fn condition(&mut self) -> ExprId {
        self.expect(TokenKind::LeftParen);
        let condition = self.expression();
        self.close(TokenKind::RightParen);
        condition
    }

    /// `if ( expression ) statement else statement`, with a whole chain of `else if`.
    fn if_statement(&mut self) -> StmtKind {
        let mut arms = Vec::new();
        while self.eat_keyword(Keyword::If) {
            arms.push((self.condition(), self.substatement()));
            if !self.eat_keyword(Keyword::Else) {
                return StmtKind::If(Branches { arms, otherwise: None });
            }
        }
        StmtKind::If(Branches { arms, otherwise: Some(self.substatement()) })
    }

    /// `switch ( expression ) statement`
    fn switch_statement(&mut self, start: u32) -> StmtKind {
        self.bump();
        StmtKind::Switch { selector: self.condition(), body: self.body((Some(start), self.targets.1)) }
    }

    /// `while ( expression ) statement`
    fn while_statement(&mut self, start: u32) -> StmtKind {
        self.bump();
        StmtKind::While { test: Some(self.condition()), tests_first: true, body: self.body((Some(start), Some(start))) }
    }

    /// `do statement while ( expression ) ;`
    fn do_statement(&mut self, start: u32) -> StmtKind {
        self.bump();
        let body = self.body((Some(start), Some(start)));
        let test = self.eat_keyword(Keyword::While).then(|| self.condition());
        match test {
            Some(_) => self.semicolon(),
            None => self.expected("`while`"),
        }
        StmtKind::While { test, tests_first: false, body }
    }

    /// `for ( declaration-or-expression ; expression ; expression ) statement`
    fn for_statement(&mut self, start: u32) -> StmtKind {
        self.bump();
        self.expect(TokenKind::LeftParen);
        let declares = self.at_declaration();
        let init = if declares {
            let scope = self.push_scope();
            self.tree.scopes[scope].range.start = start;
            Some(self.local_declaration())
        } else {
            let first = self.position;
            let expression = self.expression_before(TokenKind::Semicolon);
            self.expect(TokenKind::Semicolon);
            expression.map(|expression| self.add_statement(StmtKind::Expression(expression), first))
        };
        let test = self.expression_before(TokenKind::Semicolon);
        self.expect(TokenKind::Semicolon);
        let increment = self.expression_before(TokenKind::RightParen);
        self.close(TokenKind::RightParen);
        let body = self.body((Some(start), Some(start)));
        if declares {
            self.pop_scope();
        }
        StmtKind::For { init, test, increment, body }
    }

    /// The body of a loop or `switch`, in which `break` and `continue` have these targets.
    fn body(&mut self, targets: (Option<u32>, Option<u32>)) -> StmtId {
        let outer = std::mem::replace(&mut self.targets, targets);
        let body = self.substatement();
        self.targets = outer;
        body
    }
}
