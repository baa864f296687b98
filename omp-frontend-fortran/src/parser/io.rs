//! Statements made of specifiers: input and output, allocation and image control (Fortran 2018, 9.7, 11.6 and 12).

use omp_ast::{Access, OpaqueKind, StmtKind, TypeClass};
use omp_ir::TokenKind;

use super::Parser;
use crate::head;
use crate::keyword::Key;

impl Parser<'_> {
    /// Reads what follows `key`, if that starts such a statement.
    pub(super) fn specifier_statement(&mut self, key: Key) -> Option<StmtKind> {
        use Key::*;
        self.branches.clear();
        let kind = match key {
            Read | Write | Print | Open | Close | Inquire | Backspace | EndFile | Rewind | Flush | Wait => {
                OpaqueKind::Io
            }
            Allocate => OpaqueKind::Allocate,
            Deallocate => OpaqueKind::Deallocate,
            Nullify => OpaqueKind::Nullify,
            SyncAll | SyncImages | SyncMemory | SyncTeam | EventPost | EventWait | Lock | Unlock => OpaqueKind::Other,
            FormTeam | FailImage => OpaqueKind::Other,
            _ => return None,
        };
        if kind == OpaqueKind::Io {
            self.input_output(key);
        } else if kind != OpaqueKind::Other || !self.is_done() {
            self.specifier_list(key);
        }
        Some(self.opaque_statement(kind))
    }

    /// `(` specifiers `)` [items]; or a format or unit alone, then [`,` items].
    fn input_output(&mut self, key: Key) {
        // In `read (f) // g, x` the parentheses start a format.
        let after = head::kind(self.visible(), head::after_group(self.visible(), self.at as usize));
        if key != Key::Print && self.is(TokenKind::LeftParen) && after != TokenKind::SlashSlash {
            self.specifier_list(key);
        } else if !self.eat(TokenKind::Star) {
            self.operand(Access::Read);
        }
        self.eat(TokenKind::Comma);
        if self.is_done() {
            return;
        }
        let (item, access): (fn(&mut Self) -> _, _) = match key {
            Key::Read => (Self::variable, Access::Write),
            _ => (Self::parse_expression, Access::Read),
        };
        self.list(|this| {
            let item = this.list_item(item, false);
            this.operands.push((item, access));
        });
    }

    pub(super) fn specifier_list(&mut self, key: Key) {
        let first = self.at + 1;
        self.parenthesized(|this| {
            let is_first = this.at == first;
            if is_first && key == Key::Allocate {
                this.type_before_colons();
            }
            let keyword = this.eat_specifier().map(|it| it.as_bytes());
            let access = match (key, keyword) {
                _ if this.eat(TokenKind::Star) => return,
                (_, Some(b"err" | b"end" | b"eor")) => {
                    let label = this.label();
                    return this.branches.push(label);
                }
                (Key::Allocate | Key::Nullify, None) => Access::Write,
                (Key::Deallocate, None) => Access::Update,
                (Key::EventPost | Key::EventWait | Key::Lock | Key::Unlock | Key::FormTeam, None) => Access::Address,
                (_, Some(b"stat" | b"errmsg" | b"iostat" | b"iomsg" | b"newunit" | b"size" | b"acquired_lock")) => {
                    Access::Write
                }
                (Key::Read | Key::Write, Some(b"id")) => Access::Write,
                (Key::Inquire, Some(keyword)) if !matches!(keyword, b"unit" | b"file" | b"id") => Access::Write,
                (_, Some(b"mold")) => Access::Inquire,
                _ => Access::Read,
            };
            let is_data = !matches!(access, Access::Read | Access::Inquire | Access::Address);
            let operand = if is_data { this.variable() } else { this.parse_expression() };
            let is_unit = keyword.map_or(is_first, |it| it == b"unit");
            let access = match this.tree[operand].ty.class() {
                TypeClass::Character if is_unit && key == Key::Write => Access::Write,
                _ if key == Key::Read && this.is_namelist(operand) => Access::Write,
                _ => access,
            };
            this.operands.push((operand, access));
        });
    }

    fn is_namelist(&self, operand: omp_ast::ExprId) -> bool {
        self.tree.symbol_of(operand).is_some_and(|it| self.tree[it].kind == omp_ast::SymbolKind::Namelist)
    }
}
