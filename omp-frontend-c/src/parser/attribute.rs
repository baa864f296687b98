//! Attributes, in the GNU and the standard syntax. Only those that change a type or a symbol are read.

use std::sync::Arc;

use omp_ast::types::c::{Kind, Type};
use omp_ast::{Access, Attributes, TypeClass};
use omp_ir::{Name, TokenKind};

use super::Parser;
use crate::dialect::Basic;
use crate::keyword::Keyword;
use crate::semantics::conversion::{arithmetic, qualified, unknown};
use crate::semantics::layout::Placement;

/// The alignment that `aligned` gives when it has no argument.
const LARGEST_ALIGNMENT: u32 = 16;

/// What the attributes of a declaration add up to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Effects {
    pub placement: Placement,
    pub attributes: Attributes,
    /// A change to the type, until [`Parser::retyped`] applies it.
    pub retype: Option<Retype>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Retype {
    VectorBytes(u32),
    VectorLanes(u32),
    Mode(Name),
    Unknown,
}

impl Parser<'_> {
    #[inline]
    pub(super) fn at_attribute(&self) -> bool {
        self.keyword == Some(Keyword::Attribute) || self.at_standard_attribute()
    }

    #[inline]
    pub(super) fn at_standard_attribute(&self) -> bool {
        self.at(TokenKind::LeftBracket) && self.next_kind() == TokenKind::LeftBracket
    }

    /// The index after any attributes and `__extension__` at `index`.
    pub fn after_attributes(&self, mut index: u32) -> u32 {
        loop {
            index = match (self.keyword_at(index), self.kind_at(index)) {
                (Some(Keyword::Extension), _) => index + 1,
                (Some(Keyword::Attribute), _) => self.after_group(index + 1),
                (_, TokenKind::LeftBracket) if self.kind_at(index + 1) == TokenKind::LeftBracket => {
                    self.after_group(index)
                }
                _ => return index,
            }
        }
    }

    /// `__attribute__ (( attribute-list ))` or `[[ attribute-list ]]`, any number of them.
    #[inline]
    pub(super) fn attributes(&mut self, effects: &mut Effects) {
        while self.at_attribute() {
            self.attribute_specifier(effects);
        }
    }

    pub(super) fn skip_attributes(&mut self) {
        self.attributes(&mut Effects::default());
    }

    fn attribute_specifier(&mut self, effects: &mut Effects) {
        let gnu = self.eat_keyword(Keyword::Attribute);
        let closer = if gnu { TokenKind::RightParen } else { TokenKind::RightBracket };
        if gnu && !self.at(TokenKind::LeftParen) {
            return self.missing(TokenKind::LeftParen);
        }
        self.bump();
        // `__declspec` has single parentheses.
        let doubled = self.eat(if gnu { TokenKind::LeftParen } else { TokenKind::LeftBracket });
        while self.at(TokenKind::Identifier) || self.at(TokenKind::Comma) {
            if !self.eat(TokenKind::Comma) {
                self.attribute(effects);
            }
        }
        self.close(closer);
        if doubled {
            self.close(closer);
        }
    }

    fn attribute(&mut self, effects: &mut Effects) {
        let mut name = self.token.text;
        self.bump();
        while self.eat(TokenKind::ColonColon) || self.at(TokenKind::Colon) && self.eat(TokenKind::Colon) {
            if self.at(TokenKind::Identifier) {
                name = self.token.text;
                self.bump();
            }
        }
        let arguments = self.at(TokenKind::LeftParen).then_some(self.position);
        match (plain(name), arguments) {
            (b"packed", _) => effects.placement.packed = true,
            (b"ms_struct", _) => effects.placement.require(0),
            (b"pure" | b"const" | b"unsequenced" | b"reproducible", _) => effects.attributes |= Attributes::PURE,
            (b"noreturn" | b"_Noreturn", _) => effects.attributes |= Attributes::NO_RETURN,
            (b"aligned", None) => effects.placement.require(LARGEST_ALIGNMENT),
            (b"aligned", Some(_)) => effects.placement.require(self.attribute_number().unwrap_or(0)),
            (b"vector_size", Some(_)) => {
                effects.retype = Some(self.attribute_number().map_or(Retype::Unknown, Retype::VectorBytes));
            }
            (b"ext_vector_type" | b"neon_vector_type", Some(_)) => {
                effects.retype = Some(self.attribute_number().map_or(Retype::Unknown, Retype::VectorLanes));
            }
            (b"matrix_type", Some(_)) => effects.retype = Some(Retype::Unknown),
            (b"mode", Some(open)) => effects.retype = Some(Retype::Mode(self.token_at(open + 1).text)),
            _ => {}
        }
        if let Some(open) = arguments.filter(|&open| open == self.position) {
            self.seek(self.after_group(open));
        }
    }

    /// `( constant-expression )`, or for `_Alignas` also `( type-name )`.
    pub(super) fn attribute_number(&mut self) -> Option<u32> {
        self.expect(TokenKind::LeftParen);
        let number = if self.starts_type_name(self.position) {
            let ty = self.type_name();
            self.dialect.align_of(&ty).and_then(|it| it.try_into().ok())
        } else {
            let expression = self.assignment();
            self.type_operands.push((expression, Access::Inquire));
            self.constant(expression).and_then(|it| it.max(1).try_into().ok())
        };
        self.close(TokenKind::RightParen);
        number
    }

    /// `ty` as a `vector_size` or `mode` attribute leaves it.
    #[inline]
    pub(super) fn retyped(&self, ty: Type, effects: &mut Effects) -> Type {
        match effects.retype.take() {
            None => ty,
            Some(retype) => qualified(self.apply(retype, &ty).map_or_else(unknown, Type::from), ty.all_qualifiers()),
        }
    }

    fn apply(&self, retype: Retype, ty: &Type) -> Option<Kind> {
        let scalar = arithmetic(ty)?;
        let vector = |bytes: u64| Kind::Vector(Arc::new((ty.kind.clone().into(), bytes)));
        let integer = |size| self.dialect.integer(size, scalar.unsigned).filter(|_| scalar.class == TypeClass::Integer);
        let mode = match retype {
            Retype::VectorBytes(bytes) => return Some(vector(bytes.into())),
            Retype::VectorLanes(lanes) => {
                return Some(vector(u64::from(lanes).next_power_of_two() * u64::from(scalar.size)));
            }
            Retype::Mode(mode) => mode,
            Retype::Unknown => return None,
        };
        Some(Kind::Arithmetic(match plain(mode) {
            b"QI" | b"byte" => integer(1)?,
            b"HI" => integer(2)?,
            b"SI" => integer(4)?,
            b"DI" => integer(8)?,
            b"TI" => integer(16)?,
            b"word" | b"pointer" | b"unwind_word" => integer(self.dialect.pointer_size)?,
            b"SF" => self.dialect.arithmetic(Basic::Float),
            b"DF" => self.dialect.arithmetic(Basic::Double),
            _ => return None,
        }))
    }
}

/// `name` without the double underscores that may surround it.
fn plain(name: Name) -> &'static [u8] {
    let text = name.as_bytes();
    text.strip_prefix(b"__").and_then(|it| it.strip_suffix(b"__")).unwrap_or(text)
}
