//! Structure, union and enumeration specifiers (C23 6.7.3.2 to 6.7.3.4).

use std::sync::Arc;

use omp_ast::types::c::{Arithmetic, Kind, Member, TagKeyword, Tagged, Type};
use omp_ast::{Access, Attributes, Entity, SymbolId, SymbolKind};
use omp_ir::{Name, TokenKind, TokenRange};

use super::attribute::Effects;
use super::declarator::Naming;
use super::specifier::{Specifiers, Typing};
use super::{Declared, END, Parser};
use crate::dialect::Basic;
use crate::file_scope::Namespace;
use crate::keyword::Keyword;
use crate::semantics::conversion::{arithmetic, bounded, c_type, neutral, unknown};
use crate::semantics::layout::Placement;

impl Parser<'_> {
    /// `struct-or-union-specifier` or `enum-specifier`.
    pub(super) fn tag_specifier(&mut self, keyword: TagKeyword) -> Type {
        let start = self.bump();
        let mut effects = Effects::default();
        self.attributes(&mut effects);
        let tag = self.at_name().then(|| self.bump());
        let has_base =
            keyword == TagKeyword::Enum && self.at(TokenKind::Colon) && self.starts_type_name(self.position + 1);
        let base = (has_base && self.eat(TokenKind::Colon)).then(|| arithmetic(&self.specifiers(Typing::Required).ty));
        let defines = self.at(TokenKind::LeftBrace);
        if tag.is_none() && !defines {
            self.expected("a tag or `{`");
            return unknown();
        }
        let (symbol, declared) = self.tag_symbol(keyword, tag, start, defines || self.at(TokenKind::Semicolon));
        let Some(declared) = declared.filter(|it| defines || has_base && it.members.is_none()) else {
            return c_type(&self.tree[symbol].ty).clone();
        };
        let definition = match keyword {
            TagKeyword::Enum => self.enumeration(&declared, base, effects),
            _ => self.record(&declared, effects),
        };
        let ty = Type::from(Kind::Tagged(Arc::new(definition)));
        self.tree.symbols[symbol].ty = neutral(ty.clone());
        if let Some(token) = tag {
            self.note_declared(symbol, token, self.since(start));
        }
        self.defined.push(Entity { symbol, range: self.since(start), initializer: None });
        ty
    }

    /// The symbol of the tag at the token `tag`. It is new if none is visible, or if the specifier `declares` one and
    /// the current scope has none.
    fn tag_symbol(
        &mut self,
        keyword: TagKeyword,
        tag: Option<u32>,
        start: u32,
        declares: bool,
    ) -> (SymbolId, Option<Arc<Tagged>>) {
        let name = tag.map(|token| self.tree.tokens[token as usize].text);
        let earlier = name.and_then(|name| match declares {
            true => self.lookup_in(self.scope, name, Namespace::Tag),
            false => self.lookup(name, Namespace::Tag),
        });
        let symbol = earlier.unwrap_or_else(|| {
            let token = tag.unwrap_or(start);
            let symbol = self.declare(name.unwrap_or_default(), token, SymbolKind::Tag, unknown(), Attributes::empty());
            let local = Some(symbol).filter(|_| !self.at_file_scope());
            let serial = if name.is_none() && local.is_none() { self.next_serial() } else { 0 };
            let ty = Kind::Tagged(Arc::new(Tagged::incomplete(keyword, name, local, serial)));
            self.tree.symbols[symbol].ty = neutral(ty.into());
            if tag.is_some() && !self.at(TokenKind::LeftBrace) {
                self.note_declared(symbol, token, self.since(start));
                self.defined.push(Entity { symbol, range: self.since(start), initializer: None });
            }
            symbol
        });
        self.tree.type_references.extend(tag.map(|token| (token, symbol)));
        match &c_type(&self.tree[symbol].ty).kind {
            Kind::Tagged(tagged) => (symbol, Some(tagged.clone())),
            _ => (symbol, None),
        }
    }

    /// A number for an untagged type at file scope, the same whenever its declaration is read.
    fn next_serial(&mut self) -> u64 {
        self.untagged_types += 1;
        u64::from(self.file.order) << 32 | u64::from(self.untagged_types)
    }

    fn note_declared(&mut self, symbol: SymbolId, token: u32, declarator: TokenRange) {
        if self.at_file_scope() {
            let definition = !self.tree[symbol].ty.is_incomplete();
            let specifiers = TokenRange::new(declarator.start, declarator.start);
            self.declared.push(Declared { symbol, token, specifiers, declarator, storage_token: None, definition });
        }
    }

    /// `{ member-declaration-list }`
    fn record(&mut self, declared: &Tagged, mut effects: Effects) -> Tagged {
        self.bump();
        let (mut members, mut widths_known) = (Vec::new(), true);
        while !matches!(self.token.kind, TokenKind::RightBrace | END) {
            let start = self.position;
            widths_known &= self.member_declaration(&mut members);
            if self.position == start {
                break;
            }
        }
        self.expect(TokenKind::RightBrace);
        self.attributes(&mut effects);
        let layout = self.dialect.lay_out(declared.keyword, &mut members, effects.placement);
        let (size, align) = layout.filter(|_| widths_known && !self.file.top.packed).unzip();
        declared.defined(members.into_iter().map(|(member, _)| member).collect(), size, align.unwrap_or(1), None)
    }

    /// `member-declaration`. It returns whether the widths of its bit-fields are known.
    fn member_declaration(&mut self, members: &mut Vec<(Member, Placement)>) -> bool {
        match self.token.kind {
            TokenKind::Semicolon => return self.eat(TokenKind::Semicolon),
            TokenKind::PragmaStart => {
                let end = self.after_pragma(self.position);
                if end != self.position + 3 || self.token_at(self.position + 1).text != "nothing" {
                    self.expected("a member");
                }
                self.seek(end);
                return true;
            }
            _ if self.keyword_at(self.after_attributes(self.position)) == Some(Keyword::StaticAssert) => {
                self.static_assertion();
                return true;
            }
            _ => {}
        }
        let specifiers = self.specifiers(Typing::MayBeImplicit);
        if specifiers.range.is_empty() {
            self.expected("a member or `}`");
            self.semicolon();
            return false;
        }
        let mut widths_known = true;
        if !self.at(TokenKind::Semicolon) {
            widths_known &= self.member_declarator(&specifiers, members);
            while self.eat(TokenKind::Comma) {
                widths_known &= self.member_declarator(&specifiers, members);
            }
        } else if let Kind::Tagged(tagged) = specifiers.ty.resolved()
            && tagged.keyword != TagKeyword::Enum
        {
            // Whether a tag or a typedef name makes an anonymous member depends on `-fms-extensions`.
            widths_known = matches!(specifiers.ty.kind, Kind::Tagged(_)) && tagged.tag.is_none();
            let member = Member { name: None, ty: bounded(specifiers.ty), bits: None, offset: 0 };
            members.push((member, specifiers.effects.placement));
        }
        // GCC lets the last member go without its semicolon.
        if !self.at(TokenKind::RightBrace) {
            self.semicolon();
        }
        widths_known
    }

    /// `declarator` or `declarator? : constant-expression`. It returns whether any width is known.
    fn member_declarator(&mut self, specifiers: &Specifiers, members: &mut Vec<(Member, Placement)>) -> bool {
        let naming = if self.at(TokenKind::Colon) { Naming::Abstract } else { Naming::Named };
        let mut declarator = self.declarator(specifiers, naming);
        let width = self.eat(TokenKind::Colon).then(|| self.constant_operand().and_then(|it| u32::try_from(it).ok()));
        self.attributes(&mut declarator.effects);
        let (name, bits) = (declarator.name.map(|(name, _)| name), width.map(|width| width.unwrap_or(1)));
        members.push((Member { name, ty: bounded(declarator.ty), bits, offset: 0 }, declarator.effects.placement));
        width != Some(None)
    }

    /// A `constant-expression` inside a type, and its value.
    pub(super) fn constant_operand(&mut self) -> Option<i128> {
        let expression = self.assignment();
        self.type_operands.push((expression, Access::Read));
        self.constant(expression)
    }

    /// `{ enumerator-list }`, if it follows. `base` is the fixed underlying type.
    fn enumeration(&mut self, declared: &Tagged, base: Option<Option<Arithmetic>>, mut effects: Effects) -> Tagged {
        let (mut next, mut bounds) = (Some(0), Some((0, 0)));
        if self.eat(TokenKind::LeftBrace) {
            while self.at(TokenKind::Identifier) {
                let value = self.enumerator(next, base.flatten());
                bounds = bounds.zip(value).map(|((low, high), value)| (value.min(low), value.max(high)));
                next = value.map(|value| value + 1);
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.close_list();
            self.attributes(&mut effects);
        }
        let smallest = if effects.placement.packed || self.dialect.short_enums { 1 } else { 4 };
        let known =
            base.unwrap_or_else(|| self.integer_holding(bounds?, smallest)).filter(|_| effects.retype.is_none());
        let underlying = known.unwrap_or(self.dialect.arithmetic(Basic::Int));
        let size = known.filter(|_| effects.placement.align.is_none()).map(|it| it.size.into());
        declared.defined(Vec::new(), size, underlying.size.into(), Some(underlying))
    }

    fn integer_holding(&self, (low, high): (i128, i128), smallest: u8) -> Option<Arithmetic> {
        let holds = |&size: &u8| {
            let limit = 1i128 << (size * 8 - u8::from(low < 0));
            size >= smallest && -limit <= low && high < limit
        };
        self.dialect.integer([1, 2, 4, 8].into_iter().find(holds)?, low >= 0)
    }

    /// `enumerator`. It returns the value, which is `next` unless one is given.
    fn enumerator(&mut self, next: Option<i128>, base: Option<Arithmetic>) -> Option<i128> {
        let token = self.position;
        let name: Name = self.expect_name()?;
        self.skip_attributes();
        let value = if self.eat(TokenKind::Equal) { self.constant_operand() } else { next };
        let wide =
            value.filter(|&it| i32::try_from(it).is_err()).and_then(|it| self.integer_holding((it, it.max(0)), 4));
        let ty = Kind::Arithmetic(base.or(wide).unwrap_or(self.dialect.arithmetic(Basic::Int)));
        let symbol = self.declare(name, token, SymbolKind::Constant, ty.into(), Attributes::empty());
        self.tree.symbols[symbol].value = value.map(|value| value as i64);
        self.note_declared(symbol, token, self.since(token));
        self.defined.push(Entity { symbol, range: TokenRange::at(token), initializer: None });
        value
    }
}
