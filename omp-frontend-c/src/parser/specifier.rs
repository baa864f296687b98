//! Declaration specifiers (C23 6.7.2 to 6.7.6).

use std::sync::Arc;

use omp_ast::types::c::{Alias, Arithmetic, Kind, Qualifiers, Type};
use omp_ast::{Access, SymbolKind, TypeClass};
use omp_ir::{Name, TokenKind, TokenRange};

use super::Parser;
use super::attribute::Effects;
use crate::dialect::Basic;
use crate::keyword::{Availability, Keyword, Storage, TypeWord};
use crate::semantics::conversion::{bounded, c_type, complex_of, qualified, unknown, unqualified};
use crate::semantics::literal::floating_type;

/// What comes before the declarators.
pub(super) struct Specifiers {
    pub ty: Type,
    pub effects: Effects,
    pub range: TokenRange,
    /// The token of `static` or `extern`.
    pub storage_token: Option<u32>,
    /// Whether the type is that of the initializer.
    pub inferred: bool,
    storage: u16,
}

impl Specifiers {
    pub fn has(&self, storage: Storage) -> bool {
        self.storage & 1 << storage as u16 != 0
    }
}

/// The type specifiers read so far.
#[derive(Default)]
struct TypeSpecifiers {
    words: u16,
    longs: u8,
    /// The type, if a specifier gave a whole one.
    whole: Option<Type>,
    qualifiers: Qualifiers,
}

impl TypeSpecifiers {
    fn has(&self, word: TypeWord) -> bool {
        self.words & 1 << word as u16 != 0
    }

    fn is_empty(&self) -> bool {
        self.words == 0 && self.whole.is_none()
    }
}

/// Whether an undeclared name among the specifiers is taken for a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Typing {
    /// There must be a type, so it is.
    Required,
    /// It may be the declarator of an implicit `int`.
    MayBeImplicit,
}

impl Parser<'_> {
    /// `declaration-specifiers`, perhaps none.
    pub(super) fn specifiers(&mut self, typing: Typing) -> Specifiers {
        let range = self.since(self.position);
        let effects = Effects::default();
        let mut result = Specifiers { ty: unknown(), effects, range, storage_token: None, inferred: false, storage: 0 };
        let mut types = TypeSpecifiers::default();
        while self.specifier(&mut result, &mut types, typing) {}
        let auto_infers = self.dialect.keywords.contains(Availability::C23) && result.has(Storage::Auto);
        result.inferred = types.is_empty() && (auto_infers || result.has(Storage::AutoType));
        let constant = if result.has(Storage::Constexpr) { Qualifiers::CONST } else { Qualifiers::empty() };
        let qualifiers = types.qualifiers | constant;
        result.ty = self.retyped(qualified(self.specified_type(types), qualifiers), &mut result.effects);
        result.range = self.since(range.start);
        result
    }

    /// Reads one specifier, if there is one.
    fn specifier(&mut self, result: &mut Specifiers, types: &mut TypeSpecifiers, typing: Typing) -> bool {
        let Some(keyword) = self.keyword else {
            if self.at_standard_attribute() {
                self.attributes(&mut result.effects);
                return true;
            }
            return self.at(TokenKind::Identifier) && self.typedef_name(types, typing);
        };
        if keyword.is_type_specifier() && matches!(types.whole, Some(Type { kind: Kind::Tagged(_), .. })) {
            // The definition of a structure has lost its semicolon, and the next declaration is sound.
            self.missing(TokenKind::Semicolon);
            (types.whole, self.muted) = (None, false);
        }
        match keyword {
            Keyword::Storage(storage) => {
                result.storage |= 1 << storage as u16;
                if matches!(storage, Storage::Static | Storage::Extern) {
                    result.storage_token = Some(self.position);
                }
            }
            Keyword::Qualifier(bits) => types.qualifiers |= Qualifiers::from_bits_retain(bits),
            Keyword::Word(word) => {
                types.words |= 1 << word as u16;
                types.longs = types.longs.saturating_add((word == TypeWord::Long).into());
            }
            Keyword::Floating(size) if types.whole.is_none() && types.words & !(1 << TypeWord::Complex as u16) == 0 => {
                types.whole = Some(Kind::Arithmetic(floating_type(self.token.text, size)).into());
            }
            Keyword::Atomic if self.next_kind() != TokenKind::LeftParen => types.qualifiers |= Qualifiers::ATOMIC,
            Keyword::Extension => {}
            _ => return self.long_specifier(keyword, &mut result.effects, types),
        }
        self.bump();
        true
    }

    /// Reads one specifier of several tokens, if there is one.
    fn long_specifier(&mut self, keyword: Keyword, effects: &mut Effects, types: &mut TypeSpecifiers) -> bool {
        match keyword {
            Keyword::Tag(keyword) => types.whole = Some(self.nested(|this| this.tag_specifier(keyword))),
            Keyword::Atomic => types.whole = Some(qualified(self.type_of(), Qualifiers::ATOMIC)),
            Keyword::Typeof => types.whole = Some(self.type_of()),
            Keyword::TypeofUnqual => types.whole = Some(unqualified(&self.type_of())),
            Keyword::BitInt => types.whole = Some(self.bit_precise_integer()),
            Keyword::Attribute => self.attributes(effects),
            Keyword::Alignas => {
                self.bump();
                effects.placement.require(self.nested(Self::attribute_number).unwrap_or(0));
            }
            _ => return false,
        }
        true
    }

    fn typedef_name(&mut self, types: &mut TypeSpecifiers, typing: Typing) -> bool {
        if !types.is_empty() {
            return false;
        }
        let symbol = self.lookup_current();
        match symbol.map(|symbol| (symbol, self.tree[symbol].kind)) {
            Some((symbol, SymbolKind::Type)) => {
                let mut ty = c_type(&self.tree[symbol].ty).clone();
                self.complete(&mut ty);
                types.whole = Some(ty);
                self.tree.type_references.push((self.position, symbol));
            }
            None | Some((_, SymbolKind::Unknown)) if typing == Typing::Required || self.precedes_declarator() => {
                if symbol.is_none() {
                    self.undeclared("unknown type name");
                }
                self.doubtful = true;
                // Before a real type it is rather a macro for an attribute.
                let next = self.position + 1;
                let precedes_type = self.keyword_at(next).is_some_and(Keyword::is_type_specifier)
                    || self.name_at(next).is_some()
                        && (self.name_at(next + 1).is_some() || self.kind_at(next + 1) == TokenKind::Star);
                if !precedes_type {
                    types.whole = Some(Kind::Alias(Arc::new(Alias::new(self.token.text, None, unknown()))).into());
                }
            }
            _ => return false,
        }
        self.bump();
        true
    }

    /// Whether the token after the cursor cannot follow the name in a declarator.
    fn precedes_declarator(&self) -> bool {
        match self.next_kind() {
            TokenKind::Identifier => {
                let after = self.after_attributes(self.position + 1);
                let continues = matches!(self.kind_at(after), TokenKind::Identifier | TokenKind::Star);
                continues && self.keyword_at(after) != Some(Keyword::Asm)
            }
            TokenKind::Star => true,
            TokenKind::LeftParen => self.kind_at(self.position + 2) == TokenKind::Star,
            _ => false,
        }
    }

    /// `typeof ( expression )`, `typeof ( type-name )` or `_Atomic ( type-name )`.
    fn type_of(&mut self) -> Type {
        self.bump();
        self.expect(TokenKind::LeftParen);
        let ty = if self.starts_type_name(self.position) {
            self.type_name()
        } else {
            let operand = self.expression();
            self.type_operands.push((operand, Access::Inquire));
            self.type_of_expression(operand).clone()
        };
        self.close(TokenKind::RightParen);
        bounded(ty)
    }

    /// `_BitInt ( constant-expression )`.
    fn bit_precise_integer(&mut self) -> Type {
        self.bump();
        let Some(width) = self.nested(Self::attribute_number) else { return unknown() };
        let bytes = if width <= 64 { width.div_ceil(8).next_power_of_two() } else { width.div_ceil(64) * 8 };
        let spelling = Name::new(format!("_BitInt({width})"));
        let integer =
            |size| Kind::Arithmetic(Arithmetic { spelling, class: TypeClass::Integer, size, unsigned: false });
        bytes.try_into().map_or(Kind::Unknown, integer).into()
    }

    fn specified_type(&self, mut types: TypeSpecifiers) -> Type {
        let real = match types.whole.take() {
            Some(Type { kind: Kind::Arithmetic(real), .. }) if types.has(TypeWord::Unsigned) => {
                Arithmetic { spelling: Name::new(format!("unsigned {}", real.spelling)), unsigned: true, ..real }
            }
            Some(Type { kind: Kind::Arithmetic(real), .. }) if types.has(TypeWord::Complex) => real,
            Some(whole) => return whole,
            None if types.has(TypeWord::Void) => return Kind::Void.into(),
            None => self.dialect.arithmetic(basic_type(&types)),
        };
        Kind::Arithmetic(if types.has(TypeWord::Complex) { complex_of(real) } else { real }).into()
    }
}

fn basic_type(types: &TypeSpecifiers) -> Basic {
    let by_sign = |signed, unsigned| if types.has(TypeWord::Unsigned) { unsigned } else { signed };
    match types.longs {
        0 if types.has(TypeWord::Double) || types.words == 1 << TypeWord::Complex as u16 => Basic::Double,
        _ if types.has(TypeWord::Double) => Basic::LongDouble,
        _ if types.has(TypeWord::Float) => Basic::Float,
        _ if types.has(TypeWord::Bool) => Basic::Bool,
        _ if types.has(TypeWord::Char) && types.has(TypeWord::Signed) => Basic::SignedChar,
        _ if types.has(TypeWord::Char) => by_sign(Basic::Char, Basic::UnsignedChar),
        _ if types.has(TypeWord::Short) => by_sign(Basic::Short, Basic::UnsignedShort),
        _ if types.has(TypeWord::Int128) => by_sign(Basic::Int128, Basic::UnsignedInt128),
        0 => by_sign(Basic::Int, Basic::UnsignedInt),
        1 => by_sign(Basic::Long, Basic::UnsignedLong),
        _ => by_sign(Basic::LongLong, Basic::UnsignedLongLong),
    }
}
