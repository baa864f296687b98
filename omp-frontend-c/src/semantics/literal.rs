//! The types and values of constants and string literals (C23 6.4.4, 6.4.5).

use omp_ast::TypeClass;
use omp_ast::types::c::{Arithmetic, Extent, Kind, Type};
use omp_ir::{Name, Token, TokenFlags};

use super::conversion::{array_of, complex_of, unknown};
use crate::dialect::{Basic, Dialect};

impl Dialect {
    /// The type of a number, and its value if it is an integer.
    #[inline]
    pub fn number(&self, token: Token) -> (Type, Option<i64>) {
        match *token.text.as_bytes() {
            _ if token.flags.contains(TokenFlags::POSITIONAL) => (self.ty(Basic::Int), None),
            [digit @ b'0'..=b'9'] => (self.ty(Basic::Int), Some((digit - b'0').into())),
            ref text => self.long_number(text).map_or((unknown(), None), |it| (Kind::Arithmetic(it.0).into(), it.1)),
        }
    }

    fn long_number(&self, text: &[u8]) -> Option<(Arithmetic, Option<i64>)> {
        let (radix, digits) = match text {
            [b'0', b'x' | b'X', rest @ ..] => (16, rest),
            [b'0', b'b' | b'B', rest @ ..] => (2, rest),
            [b'0', b'o' | b'O', rest @ ..] => (8, rest),
            [b'0', ..] => (8, text),
            _ => (10, text),
        };
        let (digits, suffix) = split_digits(digits, radix.max(10));
        let exponent = if radix == 16 { b'p' } else { b'e' };
        if suffix.first().is_some_and(|&it| it == b'.' || it.to_ascii_lowercase() == exponent) {
            let mut suffix = suffix.strip_prefix(b".").map_or(suffix, |it| split_digits(it, radix.max(10)).1);
            if suffix.first().is_some_and(|it| it.to_ascii_lowercase() == exponent) {
                suffix = split_digits(suffix.get(2..).unwrap_or_default(), 10).1;
            }
            return Some((self.floating(suffix)?, None));
        }
        let value = digits.iter().filter(|&&it| it != b'\'').try_fold(0u64, |value, &digit| {
            value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
        })?;
        self.integer_constant(value, radix == 10, suffix)
    }

    fn integer_constant(&self, value: u64, decimal: bool, suffix: &[u8]) -> Option<(Arithmetic, Option<i64>)> {
        use Basic::*;
        let (mut longs, mut unsigned, mut imaginary) = (0, false, false);
        for letter in suffix {
            match letter.to_ascii_lowercase() {
                b'l' => longs += 1,
                b'u' => unsigned = true,
                b'i' | b'j' => imaginary = true,
                _ => return None,
            }
        }
        let types = [Int, UnsignedInt, Long, UnsignedLong, LongLong, UnsignedLongLong];
        let fits = |ty: &Arithmetic| {
            let allowed = if ty.unsigned { unsigned || !decimal } else { !unsigned };
            allowed && u128::from(value) >> (u32::from(ty.size) * 8 - u32::from(!ty.unsigned)).min(64) == 0
        };
        let ty = types.get(2 * longs..)?.iter().map(|&it| self.arithmetic(it)).find(fits)?;
        Some(if imaginary { (complex_of(ty), None) } else { (ty, Some(value as i64)) })
    }

    fn floating(&self, suffix: &[u8]) -> Option<Arithmetic> {
        if suffix.is_empty() {
            return Some(self.arithmetic(Basic::Double));
        }
        let letters = suffix.iter().map(u8::to_ascii_lowercase).filter(|it| !matches!(it, b'i' | b'j'));
        let letters: smallvec::SmallVec<[u8; 8]> = letters.collect();
        let real = match &*letters {
            b"" | b"d" => self.arithmetic(Basic::Double),
            b"f" => self.arithmetic(Basic::Float),
            b"l" => self.arithmetic(Basic::LongDouble),
            other => {
                let &(_, spelling, size) = FLOATING_SUFFIXES.iter().find(|it| it.0.as_bytes() == other)?;
                floating_type(Name::new(spelling), size)
            }
        };
        Some(if letters.len() < suffix.len() { complex_of(real) } else { real })
    }

    /// The type and value of a character constant.
    pub fn character(&self, literal: Name) -> (Type, Option<i64>) {
        let text = literal.as_bytes();
        let value = omp_cpp::character_value(text, !self.arithmetic(Basic::Char).unsigned);
        let basic =
            if text.starts_with(b"u8") { Basic::UnsignedChar } else { self.wide_unit(text).unwrap_or(Basic::Int) };
        (self.ty(basic), value)
    }

    /// The type of adjacent string literals.
    pub fn string(&self, pieces: &[Token]) -> Type {
        let wide = pieces.iter().find_map(|piece| self.wide_unit(piece.text.as_bytes()));
        let length = |piece: &Token| {
            let text = piece.text.as_bytes();
            let plain = text.starts_with(b"\"") && text.iter().all(|&byte| byte.is_ascii() && byte != b'\\');
            match () {
                _ if piece.flags.contains(TokenFlags::POSITIONAL) => None,
                _ if plain => Some(text.len().saturating_sub(2) as u64),
                // A narrow piece of a wide string is read as wide.
                _ if wide.is_some() && self.wide_unit(text).is_none() && !text.is_ascii() => None,
                _ => Some(omp_cpp::string_units(text).len() as u64),
            }
        };
        let length = pieces.iter().map(length).sum::<Option<u64>>();
        array_of(
            self.ty(wide.unwrap_or(Basic::Char)),
            length.map_or(Extent::Variable(None), |it| Extent::Fixed(it + 1)),
        )
    }

    fn wide_unit(&self, literal: &[u8]) -> Option<Basic> {
        match literal {
            [b'u', b'8', ..] => None,
            [b'u', ..] => Some(Basic::UnsignedShort),
            [b'U', ..] => Some(Basic::UnsignedInt),
            [b'L', ..] => Some(self.wide_character),
            _ => None,
        }
    }
}

const FLOATING_SUFFIXES: &[(&str, &str, u8)] = &[
    ("f16", "_Float16", 2),
    ("bf16", "__bf16", 2),
    ("f32", "_Float32", 4),
    ("f64", "_Float64", 8),
    ("f128", "_Float128", 16),
    ("f32x", "_Float32x", 8),
    ("f64x", "_Float64x", 16),
    ("q", "__float128", 16),
    ("w", "__float80", 16),
    ("df", "_Decimal32", 4),
    ("dd", "_Decimal64", 8),
    ("dl", "_Decimal128", 16),
];

pub(crate) fn floating_type(spelling: Name, size: u8) -> Arithmetic {
    Arithmetic { spelling, class: TypeClass::Real, size, unsigned: false }
}

/// The integer part of a decimal constant of type `double`.
pub(crate) fn truncated(literal: Name) -> Option<i128> {
    let value: f64 = literal.to_str().parse().ok()?;
    (value < 2f64.powi(31)).then_some(value as i128)
}

fn split_digits(text: &[u8], radix: u32) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| byte == b'\'' || char::from(byte).is_digit(radix)).count())
}
