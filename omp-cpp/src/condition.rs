//! Evaluates the expressions of `#if` and `#elif`.

use omp_ir::{Name, Token, TokenKind};

use crate::character_value;
use crate::index::Directive;
use crate::preprocessor::Preprocessor;

/// An `intmax_t` or `uintmax_t`.
#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

type Outcome = Result<Value, String>;

impl Preprocessor<'_> {
    /// Whether the line's condition holds. A malformed one does not.
    pub fn evaluate(&mut self, line: &Directive) -> bool {
        let outcome = self.in_directive(line, |preprocessor| {
            let mut parser = Parser { preprocessor, next: None };
            parser.advance();
            let value = parser.binary(0, true)?;
            parser.next.map_or(Ok(value), |token| Err(format!("expected an operator before `{}`", token.text)))
        });
        outcome.map_err(|message| self.malformed(line, message)).is_ok_and(|value| value.bits != 0)
    }
}

struct Parser<'p, 'a> {
    preprocessor: &'p mut Preprocessor<'a>,
    next: Option<Token>,
}

impl Parser<'_, '_> {
    fn advance(&mut self) {
        self.next = self.preprocessor.next_concrete().map(|item| item.token);
    }

    fn expect(&mut self, kind: TokenKind) -> Result<(), String> {
        self.next.filter(|token| token.kind == kind).ok_or_else(|| format!("expected `{}`", kind.spelling()))?;
        self.advance();
        Ok(())
    }

    /// Parses operators that bind at least as tightly as `least`. Only a `live` operand can divide by zero.
    fn binary(&mut self, least: u8, live: bool) -> Outcome {
        let outcome = if self.preprocessor.descend() { self.operators(least, live) } else { Ok(false.into()) };
        self.preprocessor.expander.depth -= 1;
        outcome
    }

    fn operators(&mut self, least: u8, live: bool) -> Outcome {
        let mut left = self.unary(live)?;
        while let Some((kind, level)) = self.next.and_then(|token| Some((token.kind, precedence(token.kind)?))) {
            if level < least {
                break;
            }
            self.advance();
            let truth = left.bits != 0;
            left = match kind {
                TokenKind::Question => {
                    let then = self.binary(0, live && truth)?;
                    self.expect(TokenKind::Colon)?;
                    let otherwise = self.binary(level, live && !truth)?;
                    Value { unsigned: then.unsigned || otherwise.unsigned, ..if truth { then } else { otherwise } }
                }
                TokenKind::AmpAmp => (self.binary(level + 1, live && truth)?.bits != 0 && truth).into(),
                TokenKind::PipePipe => (self.binary(level + 1, live && !truth)?.bits != 0 || truth).into(),
                _ => match apply(kind, left, self.binary(level + 1, live)?) {
                    None if live => return Err("division by zero".into()),
                    value => value.unwrap_or(left),
                },
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Outcome {
        const UNARY: u8 = 12;
        let token = self.next.ok_or("expected a value at the end of the line")?;
        if token.kind == TokenKind::Identifier && token.text == "defined" {
            return self.defined();
        }
        self.advance();
        match token.kind {
            TokenKind::Plus => self.binary(UNARY, live),
            TokenKind::Minus => self.binary(UNARY, live).map(|it| Value { bits: it.bits.wrapping_neg(), ..it }),
            TokenKind::Tilde => self.binary(UNARY, live).map(|it| Value { bits: !it.bits, ..it }),
            TokenKind::Bang => self.binary(UNARY, live).map(|it| (it.bits == 0).into()),
            TokenKind::LeftParen => self.binary(0, live).and_then(|it| self.expect(TokenKind::RightParen).map(|()| it)),
            TokenKind::Number => {
                integer(token.text.as_bytes()).ok_or_else(|| format!("`{}` is not an integer", token.text))
            }
            TokenKind::Character => {
                let bits = character_value(token.text.as_bytes(), !self.is_defined(Name::new("__CHAR_UNSIGNED__")));
                Ok(Value { bits: bits.ok_or("empty character constant")?, unsigned: false })
            }
            TokenKind::Identifier => Ok((token.text == "true" && self.is_c23()).into()),
            _ => Err(format!("expected a value before `{}`", token.text)),
        }
    }

    fn defined(&mut self) -> Outcome {
        let mut next = || self.preprocessor.next_unexpanded().map(|item| item.token);
        let mut name = next();
        if name.is_some_and(|token| token.kind == TokenKind::LeftParen) {
            name = next();
            next().filter(|token| token.kind == TokenKind::RightParen).ok_or("expected `)` after `defined(`")?;
        }
        let name = name.filter(|token| token.kind == TokenKind::Identifier).ok_or("expected a name after `defined`")?;
        self.advance();
        Ok(self.is_defined(name.text).into())
    }

    fn is_defined(&self, name: Name) -> bool {
        self.preprocessor.state.macros.get(name).is_some()
    }

    fn is_c23(&self) -> bool {
        let definitions = &self.preprocessor.config.definitions;
        ["__STDC_VERSION__ 2023", "__STDC_VERSION__ 2024", "__STDC_VERSION__ 2025"]
            .iter()
            .any(|version| memchr::memmem::find(definitions, version.as_bytes()).is_some())
    }
}

fn precedence(kind: TokenKind) -> Option<u8> {
    use TokenKind::*;
    Some(match kind {
        Comma => 0,
        Question => 1,
        PipePipe => 2,
        AmpAmp => 3,
        Pipe => 4,
        Caret => 5,
        Amp => 6,
        EqualEqual | BangEqual => 7,
        Less | LessEqual | Greater | GreaterEqual => 8,
        LessLess | GreaterGreater => 9,
        Plus | Minus => 10,
        Star | Slash | Percent => 11,
        _ => return None,
    })
}

/// Fails only for a division by zero.
fn apply(operator: TokenKind, left: Value, right: Value) -> Option<Value> {
    use TokenKind::*;
    let widen = |value: Value, unsigned| if unsigned { i128::from(value.bits as u64) } else { value.bits.into() };
    if let LessLess | GreaterGreater = operator {
        let (value, count) = (widen(left, left.unsigned), widen(right, right.unsigned));
        let distance = count.unsigned_abs().min(64) as u32;
        let bits = if (operator == LessLess) == (count >= 0) { value << distance } else { value >> distance };
        return Some(Value { bits: bits as i64, ..left });
    }
    let unsigned = left.unsigned || right.unsigned;
    let (a, b) = (widen(left, unsigned), widen(right, unsigned));
    let bits = match operator {
        EqualEqual => return Some((a == b).into()),
        BangEqual => return Some((a != b).into()),
        Less => return Some((a < b).into()),
        LessEqual => return Some((a <= b).into()),
        Greater => return Some((a > b).into()),
        GreaterEqual => return Some((a >= b).into()),
        Pipe => a | b,
        Caret => a ^ b,
        Amp => a & b,
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        Percent => a.checked_rem(b)?,
        _ => return Some(right),
    };
    Some(Value { bits: bits as i64, unsigned })
}

fn integer(text: &[u8]) -> Option<Value> {
    let (radix, text) = match text {
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', b'b' | b'B', rest @ ..] => (2, rest),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let length = text.iter().take_while(|&&byte| byte == b'\'' || char::from(byte).is_digit(radix)).count();
    let (digits, suffix) = text.split_at(length);
    let digits = digits.iter().filter_map(|&byte| char::from(byte).to_digit(radix));
    let bits = digits.fold(0u64, |value, digit| value.wrapping_mul(radix.into()).wrapping_add(digit.into())) as i64;
    let unsigned = bits < 0 || suffix.iter().any(|byte| byte.eq_ignore_ascii_case(&b'u'));
    (length > 0 && suffix.iter().all(|byte| b"uUlLzZwWbB".contains(byte))).then_some(Value { bits, unsigned })
}
