//! The built-in functions of GCC and Clang: the syntax of those that take types, and what the common ones return.

use omp_ast::types::c::{Kind, Type};
use omp_ast::{Access, Argument, Attributes, ExprId, ExprKind};
use omp_ir::{Name, TokenKind};

use super::Parser;
use crate::dialect::Basic;
use crate::file_scope::Namespace;
use crate::keyword::Builtin;
use crate::semantics::conversion::{
    arithmetic, c_type, complex_of, decayed, pointee, pointer_to, unknown, unqualified,
};

impl Parser<'_> {
    /// A built-in with a syntax of its own, from its name to its closing parenthesis.
    pub(super) fn builtin(&mut self, builtin: Builtin) -> ExprId {
        let (name, start) = (self.token.text, self.bump());
        self.expect(TokenKind::LeftParen);
        match builtin {
            Builtin::VaArg => self.reinterpretation(Access::Update, false, start),
            Builtin::ConvertVector => self.reinterpretation(Access::Read, false, start),
            Builtin::BitCast => self.reinterpretation(Access::Read, true, start),
            Builtin::Offsetof => self.offset_of(start),
            Builtin::TypesCompatible => self.types_compatible(start),
            Builtin::ChooseExpr => self.choose_expression(start),
            Builtin::Question => self.question(name, start),
        }
    }

    /// `expression , type-name )`, or with `type_first` the other way round.
    fn reinterpretation(&mut self, access: Access, type_first: bool, start: u32) -> ExprId {
        let before = (!type_first).then(|| self.argument_before_comma());
        let (ty, mut operands) = self.type_with_operands();
        let operand = before.unwrap_or_else(|| {
            self.expect(TokenKind::Comma);
            self.assignment()
        });
        operands.insert(if type_first { operands.len() } else { 0 }, (operand, access));
        self.close(TokenKind::RightParen);
        self.add_expression(ExprKind::Opaque(operands.into()), ty, start)
    }

    fn argument_before_comma(&mut self) -> ExprId {
        let argument = self.assignment();
        self.expect(TokenKind::Comma);
        argument
    }

    /// `type-name , member-designator )`
    fn offset_of(&mut self, start: u32) -> ExprId {
        let (mut ty, mut operands) = self.type_with_operands();
        let (mut offset, mut at_member, mut constant) = (Some(0u64), self.expect(TokenKind::Comma), true);
        loop {
            let step;
            if at_member {
                let name = self.expect_name().unwrap_or_default();
                (ty, step) = self.member_of(&ty, name).unwrap_or((unknown(), None));
            } else if self.eat(TokenKind::LeftBracket) {
                let index = self.expression();
                self.close(TokenKind::RightBracket);
                operands.push((index, Access::Read));
                constant &= self.constant(index).is_some();
                ty = self.referenced(&ty).unwrap_or_else(unknown);
                step = self.constant(index).and_then(|it| self.dialect.size_of(&ty)?.checked_mul(it.try_into().ok()?));
            } else {
                break;
            }
            offset = offset.zip(step).and_then(|(offset, step)| offset.checked_add(step));
            at_member = self.eat(TokenKind::Dot);
        }
        self.close(TokenKind::RightParen);
        if !constant {
            return self.add_expression(ExprKind::Opaque(operands.into()), self.dialect.ty(Basic::UnsignedLong), start);
        }
        self.inquiry(offset, operands.iter().map(|it| it.0).collect(), Basic::UnsignedLong, start)
    }

    /// `type-name , type-name )`
    fn types_compatible(&mut self, start: u32) -> ExprId {
        let (first, operands) = self.type_with_operands();
        self.expect(TokenKind::Comma);
        let (second, more) = self.type_with_operands();
        self.close(TokenKind::RightParen);
        let known = first.is_compatible(&first) && second.is_compatible(&second);
        let value = known.then(|| first.is_compatible(&second).into());
        self.inquiry(value, operands.iter().chain(&more).map(|it| it.0).collect(), Basic::Int, start)
    }

    /// `constant-expression , expression , expression )`
    fn choose_expression(&mut self, start: u32) -> ExprId {
        let test = self.argument_before_comma();
        let choices = [self.argument_before_comma(), self.assignment()];
        self.close(TokenKind::RightParen);
        let chosen = self.constant(test).map(|test| choices[usize::from(test == 0)]);
        self.selection(vec![(test, Access::Inquire)], &choices, chosen, start)
    }

    /// A type name or an expression that is not evaluated, and anything else up to `)`.
    fn question(&mut self, name: Name, start: u32) -> ExprId {
        let (operands, constant): (Box<[ExprId]>, _) = if self.starts_type_name(self.position) {
            (self.type_with_operands().1.iter().map(|it| it.0).collect(), false)
        } else {
            let operand = self.assignment();
            (Box::new([operand]), self.constant(operand).is_some())
        };
        match self.at(TokenKind::Comma) {
            true => self.skip_to(TokenKind::RightParen),
            false => self.close(TokenKind::RightParen),
        }
        self.inquiry((constant && name == "__builtin_constant_p").then_some(1), operands, Basic::Int, start)
    }

    /// The type and attributes of `name`, if it is a built-in function. Most mirror a library function.
    pub(super) fn builtin_function(&self, name: Name) -> Option<(Type, Attributes)> {
        let text = name.as_bytes();
        let prefixes: [&[u8]; 4] = [b"__builtin_", b"__atomic_", b"__sync_", b"__c11_atomic_"];
        let plain = prefixes.iter().find_map(|prefix| text.strip_prefix(*prefix))?;
        let mirrored = text.starts_with(prefixes[0]).then(|| self.file.get(Name::new(plain), Namespace::Ordinary));
        let mirrored = mirrored.flatten().map(|it| it.1).filter(|it| it.has(Attributes::SYSTEM) && !it.is_variable());
        let effects = match plain {
            b"trap" | b"unreachable" | b"abort" => Attributes::NO_RETURN,
            b"expect" | b"expect_with_probability" | b"assume_aligned" | b"prefetch" => Attributes::PURE,
            _ => mirrored.map_or(Attributes::empty(), |it| it.attributes & (Attributes::PURE | Attributes::NO_RETURN)),
        };
        let ty = mirrored.map_or_else(unknown, |it| c_type(&it.ty).clone());
        Some((ty, Attributes::INTRINSIC | Attributes::SYSTEM | effects))
    }

    /// What a call returns of a built-in function that has no prototype.
    pub(super) fn builtin_result(&self, function: ExprId, arguments: &[Argument]) -> Option<Type> {
        let symbol = &self.tree[self.tree.symbol_of(function)?];
        let name = symbol.has(Attributes::INTRINSIC).then(|| symbol.name.to_str())?;
        let first = arguments.first().map(|it| self.type_of_expression(it.value));
        let Some(name) = name.strip_prefix("__builtin_") else {
            let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
            return match () {
                _ if has(&["compare_exchange", "bool_compare", "atomic_test", "lock_free"]) => {
                    Some(self.dialect.ty(Basic::Bool))
                }
                _ if has(&[
                    "fetch",
                    "load_n",
                    "exchange_n",
                    "c11_atomic_load",
                    "c11_atomic_exchange",
                    "swap",
                    "lock_test",
                ]) =>
                {
                    Some(unqualified(pointee(first?)?))
                }
                _ => Some(Kind::Void.into()),
            };
        };
        let starts = |words: &[&str]| words.iter().any(|word| name.starts_with(word));
        let basic = match name {
            "complex" => return Some(Kind::Arithmetic(complex_of(arithmetic(first?)?)).into()),
            "shuffle" | "assoc_barrier" => return first.map(decayed),
            "alloca" | "alloca_with_align" | "assume_aligned" | "return_address" | "frame_address" => {
                return Some(pointer_to(Kind::Void.into()));
            }
            "va_start" | "c23_va_start" | "va_end" | "va_copy" | "trap" | "unreachable" | "prefetch" => {
                return Some(Kind::Void.into());
            }
            "expect" | "expect_with_probability" => Basic::Long,
            "inf" | "huge_val" | "nan" | "nans" => Basic::Double,
            "inff" | "huge_valf" | "nanf" | "nansf" => Basic::Float,
            "infl" | "huge_vall" | "nanl" | "nansl" => Basic::LongDouble,
            "object_size" | "dynamic_object_size" | "strlen" | "bswap64" => Basic::UnsignedLong,
            "bswap32" => Basic::UnsignedInt,
            "bswap16" => Basic::UnsignedShort,
            _ if name.ends_with("_overflow") => Basic::Bool,
            _ if starts(&["clz", "ctz", "ffs", "popcount", "parity", "is", "signbit", "fpclassify"]) => Basic::Int,
            _ => return None,
        };
        Some(self.dialect.ty(basic))
    }
}
