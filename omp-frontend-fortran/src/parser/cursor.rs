//! Reading tokens and statements, reporting faults, and adding nodes.

use omp_ast::{Access, Expr, ExprId, ExprKind, Stmt, StmtId, StmtKind, Type};
use omp_ir::{Code, Diagnostic, Name, Token, TokenKind, TokenRange};

use super::{MAX_NESTING, Parser};
use crate::codes::{LIMIT, SYNTAX};
use crate::head::{self, Head};
use crate::keyword::Key;

impl Parser<'_> {
    /// The next statement, without taking it.
    pub(super) fn upcoming(&self) -> Option<Head> {
        self.heads[..self.limit].get(self.next).copied()
    }

    /// Takes the next statement, and stands after its keywords.
    pub(super) fn take_statement(&mut self) -> Option<Head> {
        let head = self.upcoming()?;
        self.next += 1;
        if self.next.is_multiple_of(1024) {
            self.db.unwind_if_revision_cancelled();
        }
        self.enter(TokenRange::new(head.rest, head.end));
        Some(head)
    }

    /// Starts to read `range`.
    pub(super) fn enter(&mut self, range: TokenRange) {
        (self.at, self.end, self.failed) = (range.start, range.end, false);
    }

    /// The tokens up to the end of the statement.
    pub(super) fn visible(&self) -> &[Token] {
        self.tree.tokens.get(..self.end as usize).unwrap_or_default()
    }

    #[inline]
    pub(super) fn token_at(&self, ahead: u32) -> Token {
        let token = self.tree.tokens.get((self.at + ahead) as usize).filter(|_| self.at + ahead < self.end);
        token.copied().unwrap_or(Token::fixed(TokenKind::StatementEnd))
    }

    #[inline]
    pub(super) fn peek(&self) -> TokenKind {
        self.token_at(0).kind
    }

    #[inline]
    pub(super) fn peek_at(&self, ahead: u32) -> TokenKind {
        self.token_at(ahead).kind
    }

    #[inline]
    pub(super) fn is(&self, kind: TokenKind) -> bool {
        self.peek() == kind
    }

    pub(super) fn is_done(&self) -> bool {
        self.at >= self.end
    }

    pub(super) fn is_word(&self, word: &str) -> bool {
        self.is(TokenKind::Identifier) && self.token_at(0).text == word
    }

    #[inline]
    pub(super) fn eat(&mut self, kind: TokenKind) -> bool {
        // Adding the flag as a number is shorter, but rustc 1.95 drops that addition when it optimises a caller.
        if !self.is(kind) {
            return false;
        }
        self.at += 1;
        true
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.is_word(word) && self.eat(TokenKind::Identifier)
    }

    /// Takes the `name =` of a specifier or argument.
    pub(super) fn eat_specifier(&mut self) -> Option<Name> {
        let found = self.is(TokenKind::Identifier) && self.peek_at(1) == TokenKind::Equal;
        let name = found.then(|| self.token_at(0).text)?;
        self.at += 2;
        Some(name)
    }

    /// Takes a keyword of one or more words.
    pub(super) fn eat_keyword(&mut self) -> Option<Key> {
        let (key, rest) = head::keyword(self.visible(), self.at as usize)?;
        self.at = rest as u32;
        Some(key)
    }

    #[inline]
    pub(super) fn expect(&mut self, kind: TokenKind) {
        if !self.eat(kind) {
            self.expected(&format!("`{}`", kind.spelling()));
        }
    }

    /// Takes a name, and gives it with its token.
    pub(super) fn name(&mut self) -> Option<(Name, u32)> {
        let (name, token) = (self.token_at(0).text, self.at);
        if !self.eat(TokenKind::Identifier) {
            self.expected("a name");
            return None;
        }
        Some((name, token))
    }

    /// Takes a label, without its leading zeros.
    pub(super) fn label(&mut self) -> Name {
        let text = self.token_at(0).text;
        if !self.eat(TokenKind::Number) {
            self.expected("a label");
        }
        label_name(text)
    }

    /// Passes the brackets at the cursor, if there are any, with all that they hold.
    pub(super) fn skip_group(&mut self) {
        if matches!(self.peek(), TokenKind::LeftParen | TokenKind::LeftBracket) {
            self.at = head::after_group(self.visible(), self.at as usize) as u32;
        }
    }

    pub(super) fn skip_statement(&mut self) {
        self.at = self.end;
    }

    /// The first token of `kind` ahead that no brackets enclose.
    pub(super) fn find_ahead(&self, kind: TokenKind) -> Option<u32> {
        head::find_outside_groups(self.visible(), self.at as usize, kind).map(|at| at as u32)
    }

    /// Reads items that commas separate.
    pub(super) fn list(&mut self, mut item: impl FnMut(&mut Self)) {
        item(self);
        while self.eat(TokenKind::Comma) {
            item(self);
        }
    }

    /// Reads a list, perhaps empty, in parentheses.
    pub(super) fn parenthesized(&mut self, item: impl FnMut(&mut Self)) {
        self.expect(TokenKind::LeftParen);
        if !self.is(TokenKind::RightParen) {
            self.list(item);
        }
        self.expect(TokenKind::RightParen);
    }

    pub(super) fn expect_end(&mut self) {
        if !self.is_done() {
            self.expected(if self.in_directive { "the end of the operand" } else { "the end of the statement" });
        }
    }

    #[cold]
    pub(super) fn expected(&mut self, what: &str) {
        let Token { text, kind, .. } = self.token_at(0);
        let message = match kind {
            TokenKind::StatementEnd => format!("expected {what}"),
            TokenKind::Other if text.as_bytes().ends_with(b"'") || text.as_bytes().ends_with(b"\"") => {
                "this character literal is not closed".into()
            }
            _ => format!("expected {what}, found `{text}`"),
        };
        self.fail(&SYNTAX, message);
    }

    /// Reports the statement's first fault, at the cursor, and gives up the rest of it.
    #[cold]
    pub(super) fn fail(&mut self, code: &'static Code, message: String) {
        if !std::mem::replace(&mut self.failed, true) {
            let range = if self.is_done() { TokenRange::new(self.end, self.end) } else { TokenRange::at(self.at) };
            self.tree.diagnostics.push(Diagnostic::new(code, range, message));
        }
        self.skip_statement();
    }

    pub(super) fn error(&mut self, range: TokenRange, message: impl Into<String>) {
        self.tree.diagnostics.push(Diagnostic::new(&SYNTAX, range, message));
    }

    /// Runs one level of a rule that can hold itself, unless that would pass the limit.
    #[inline]
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.nesting >= MAX_NESTING {
            self.fail(&LIMIT, format!("nesting is deeper than the limit of {MAX_NESTING}"));
            return None;
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        Some(result)
    }

    /// Adds an expression that runs from `start` to the cursor.
    #[inline]
    pub(super) fn add(&mut self, kind: ExprKind, ty: Type, start: u32, value: Option<i64>) -> ExprId {
        self.values.push(value);
        self.tree.expressions.alloc(Expr { kind, ty, range: TokenRange::new(start, self.at.max(start)) })
    }

    pub(super) fn add_error(&mut self, start: u32) -> ExprId {
        self.add(ExprKind::Error, Type::Unknown, start, None)
    }

    #[inline]
    pub(super) fn value(&self, expression: ExprId) -> Option<i64> {
        self.values.get(expression.into_raw().into_u32() as usize).copied().flatten()
    }

    pub(super) fn add_statement(&mut self, kind: StmtKind, range: TokenRange) -> StmtId {
        self.tree.statements.alloc(Stmt { kind, range })
    }

    /// Adds a statement to the innermost open block.
    pub(super) fn push_statement(&mut self, kind: StmtKind, range: TokenRange) {
        let statement = self.add_statement(kind, range);
        self.statements.push(statement);
    }

    /// Adds the statement's label to the innermost open block, and gives it.
    pub(super) fn push_label(&mut self, head: Head) -> Option<Name> {
        let label = (head.start < head.first).then(|| label_name(self.tree.tokens[head.start as usize].text))?;
        self.push_statement(StmtKind::Label(label), TokenRange::at(head.start));
        Some(label)
    }

    /// Reads an expression as an operand of the declaration or opaque statement.
    pub(super) fn operand(&mut self, access: Access) -> ExprId {
        let operand = if access == Access::Read { self.parse_expression() } else { self.variable_or_expression() };
        self.operands.push((operand, access));
        operand
    }
}

fn label_name(text: Name) -> Name {
    let bytes = text.as_bytes();
    match bytes.iter().take_while(|&&it| it == b'0').count() {
        0 => text,
        zeros => Name::new(&bytes[zeros..]),
    }
}
