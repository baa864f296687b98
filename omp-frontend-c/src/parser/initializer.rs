//! Initializers (C23 6.7.11).
//!
//! A braced list is one node whose operands are the expressions that are more than literals, at any depth, so a large
//! table costs no memory. Its shape is followed only to find the length of an array that is declared without one.

use omp_ast::types::c::{Extent, Kind, TagKeyword, Type};
use omp_ast::{Access, ExprId, ExprKind};
use omp_ir::{Name, TokenKind};

use super::{END, Parser};
use crate::semantics::conversion::{arithmetic, array_of, is_integer, member_path, qualified};

/// How many elements are read between two polls for cancellation.
const POLL_INTERVAL: u32 = 1 << 14;

/// One initializer in a list.
#[derive(Clone, Copy)]
enum Element<'a> {
    Braced,
    /// A number or character constant.
    Scalar,
    String,
    Expression(&'a Type),
}

/// The subobject that the next element of an array's initializer would initialize.
struct Cursor {
    /// Each aggregate whose braces are elided, with the index of its current member. The array comes first.
    path: Vec<(Type, u64)>,
    /// `None` once the list could not be followed.
    length: Option<u64>,
}

impl Parser<'_> {
    /// `initializer`, for an object of type `ty`. It gives an array of unknown size its length.
    pub(super) fn initializer(&mut self, ty: &mut Type) -> ExprId {
        let element = match ty.resolved() {
            Kind::Array(array) if array.1 == Extent::Missing => Some(array.0.clone()),
            _ => None,
        };
        let start = self.position;
        let mut operands = Vec::new();
        let whole_string = element.as_ref().is_some_and(is_character) && self.next_kind() == TokenKind::String;
        let (expression, extent) = if !self.at(TokenKind::LeftBrace) {
            let expression = self.assignment();
            (Some(expression), self.extent_of(expression))
        } else if whole_string && self.after_literal(start + 1).is_some() {
            self.bump();
            let string = self.assignment();
            self.eat(TokenKind::Comma);
            self.close_list();
            (None, self.extent_of(string))
        } else {
            let mut cursor = element.is_some().then(|| Cursor { path: vec![(ty.clone(), 0)], length: Some(0) });
            self.braced_initializer(&mut operands, cursor.as_mut());
            (None, cursor.and_then(|cursor| cursor.length).map(Extent::Fixed))
        };
        if let Some(element) = element {
            *ty = array_of(qualified(element, ty.all_qualifiers()), extent.unwrap_or(Extent::Variable(None)));
        }
        expression.unwrap_or_else(|| self.add_expression(ExprKind::Opaque(operands.into()), ty.clone(), start))
    }

    fn extent_of(&self, expression: ExprId) -> Option<Extent> {
        match self.type_of_expression(expression).resolved() {
            Kind::Array(array) => Some(array.1),
            _ => None,
        }
    }

    /// The index after the element at `index`, if that is only a literal, perhaps with a sign.
    #[inline]
    fn after_literal(&self, mut index: u32) -> Option<u32> {
        match self.kind_at(index) {
            TokenKind::Number | TokenKind::Character => index += 1,
            TokenKind::Minus | TokenKind::Plus if self.kind_at(index + 1) == TokenKind::Number => index += 2,
            TokenKind::String => index = (index..self.end).find(|&it| self.kind_at(it) != TokenKind::String)?,
            _ => return None,
        }
        matches!(self.kind_at(index), TokenKind::Comma | TokenKind::RightBrace).then_some(index)
    }

    /// `braced-initializer`
    fn braced_initializer(&mut self, operands: &mut Vec<(ExprId, Access)>, mut cursor: Option<&mut Cursor>) {
        self.bump();
        let mut count = 0u32;
        while !matches!(self.token.kind, TokenKind::RightBrace | END) {
            self.designation(operands, cursor.as_deref_mut());
            let element = if let Some(next) = self.after_literal(self.position) {
                let element = if self.at(TokenKind::String) { Element::String } else { Element::Scalar };
                self.seek(next);
                element
            } else if self.at(TokenKind::LeftBrace) {
                self.nested(|this| this.braced_initializer(operands, None));
                Element::Braced
            } else {
                let expression = self.initializer_operand(operands);
                Element::Expression(self.type_of_expression(expression))
            };
            if let Some(cursor) = cursor.as_deref_mut() {
                cursor.length = cursor.place(element);
            }
            count = count.wrapping_add(1);
            if count.is_multiple_of(POLL_INTERVAL) {
                self.poll();
            }
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.close_list();
    }

    fn initializer_operand(&mut self, operands: &mut Vec<(ExprId, Access)>) -> ExprId {
        let expression = self.assignment();
        operands.push((expression, Access::Read));
        expression
    }

    /// `designation`, if there is one, with GNU's ranges and obsolete forms.
    #[inline]
    fn designation(&mut self, operands: &mut Vec<(ExprId, Access)>, cursor: Option<&mut Cursor>) {
        let obsolete = self.at_name() && self.next_kind() == TokenKind::Colon;
        if obsolete {
            self.seek(self.position + 2);
        } else if matches!(self.token.kind, TokenKind::LeftBracket | TokenKind::Dot) {
            self.designators(operands, cursor);
        }
    }

    fn designators(&mut self, operands: &mut Vec<(ExprId, Access)>, mut cursor: Option<&mut Cursor>) {
        let mut first = true;
        loop {
            let designator = if self.eat(TokenKind::Dot) {
                self.expect_name().map(Designator::Member)
            } else if self.eat(TokenKind::LeftBracket) {
                let mut index = self.initializer_operand(operands);
                if self.eat(TokenKind::Ellipsis) {
                    index = self.initializer_operand(operands);
                }
                self.close(TokenKind::RightBracket);
                self.constant(index).and_then(|it| it.try_into().ok()).map(Designator::Index)
            } else {
                break;
            };
            if let Some(cursor) = cursor.as_deref_mut() {
                cursor.length = designator.and_then(|it| cursor.designate(it, first));
            }
            first = false;
        }
        self.eat(TokenKind::Equal);
    }
}

enum Designator {
    Index(u64),
    Member(Name),
}

impl Cursor {
    /// Follows one designator, and returns the length so far.
    fn designate(&mut self, designator: Designator, first: bool) -> Option<u64> {
        self.length?;
        if first {
            self.path.truncate(1);
        } else {
            let (aggregate, index) = self.path.last()?;
            self.path.push((subobject(aggregate, *index)?.clone(), 0));
        }
        match designator {
            Designator::Index(index) => self.path.last_mut()?.1 = index,
            Designator::Member(name) => {
                let (mut aggregate, _) = self.path.pop()?;
                let Kind::Tagged(record) = aggregate.resolved().clone() else { return None };
                for (index, member) in member_path(&record, name)? {
                    self.path.push((std::mem::replace(&mut aggregate, member.ty.clone()), index as u64));
                }
            }
        }
        self.length
    }

    /// Gives `element` the next subobject that it fits, and returns the length so far.
    fn place(&mut self, element: Element) -> Option<u64> {
        let length = self.length?;
        loop {
            let (aggregate, index) = self.path.last_mut()?;
            while is_padding(aggregate, *index) {
                *index += 1;
            }
            let ty = subobject(aggregate, *index)?;
            if element.initializes(ty)? {
                break;
            }
            let ty = ty.clone();
            self.path.push((ty, 0));
        }
        let length = length.max(self.path.first()?.1.checked_add(1)?);
        loop {
            let (aggregate, index) = self.path.last_mut()?;
            *index += 1;
            while is_padding(aggregate, *index) {
                *index += 1;
            }
            let is_union = matches!(aggregate.resolved(), Kind::Tagged(it) if it.keyword == TagKeyword::Union);
            if !is_union && subobject(aggregate, *index).is_some() {
                return Some(length);
            }
            self.path.pop();
        }
    }
}

impl Element<'_> {
    /// Whether it initializes a whole object of type `ty`, rather than its first part, if that can be told.
    fn initializes(self, ty: &Type) -> Option<bool> {
        Some(match (self, ty.resolved()) {
            (Self::Braced, _) | (_, Kind::Arithmetic(_) | Kind::Pointer(_)) => true,
            (_, Kind::Tagged(tagged)) if tagged.keyword == TagKeyword::Enum => true,
            (_, Kind::Unknown) | (_, Kind::Array(_)) if is_unmeasured(ty) => return None,
            (Self::Expression(given), _) if matches!(given.resolved(), Kind::Unknown | Kind::Array(_)) => return None,
            (Self::Expression(given), _) => given.is_compatible(ty),
            (Self::String, Kind::Array(array)) => is_character(&array.0),
            (Self::Scalar | Self::String, _) => false,
        })
    }
}

fn is_unmeasured(ty: &Type) -> bool {
    !matches!(ty.resolved(), Kind::Array(array) if matches!(array.1, Extent::Fixed(_)))
}

fn is_character(ty: &Type) -> bool {
    arithmetic(ty).is_some_and(is_integer)
}

fn subobject(aggregate: &Type, index: u64) -> Option<&Type> {
    match aggregate.resolved() {
        Kind::Array(array) => (!matches!(array.1, Extent::Fixed(length) if index >= length)).then_some(&array.0),
        Kind::Vector(vector) => (index < vector.1 / u64::from(arithmetic(&vector.0)?.size.max(1))).then_some(&vector.0),
        Kind::Tagged(record) => Some(&record.members.as_ref()?.get(usize::try_from(index).ok()?)?.ty),
        _ => None,
    }
}

/// Whether the member at `index` is an unnamed bit-field, which takes no initializer.
fn is_padding(aggregate: &Type, index: u64) -> bool {
    let Kind::Tagged(record) = aggregate.resolved() else { return false };
    let member = record.members.as_ref().and_then(|members| members.get(index as usize));
    member.is_some_and(|member| member.name.is_none() && member.bits.is_some())
}
