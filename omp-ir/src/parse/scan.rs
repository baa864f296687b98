//! Finds where operands end, without parsing the base language.

use crate::{Language, Role, Token, TokenKind as T};

/// What stands between a pair of parentheses.
#[derive(Clone, Copy)]
pub(super) struct Group {
    /// The index of the closing parenthesis.
    pub(super) close: usize,
    /// How many colons are outside all inner brackets and belong to no `?`.
    pub(super) colons: u32,
}

/// Measures the group that opens at `tokens[0]`, or gives the index of a bracket without a partner.
#[inline(always)]
pub(super) fn group(tokens: &[Token]) -> Result<Group, usize> {
    if let [_, word, close, ..] = tokens
        && word.kind == T::Identifier
        && close.kind == T::RightParen
    {
        return Ok(Group { close: 2, colons: 0 });
    }
    // Two bits for each open bracket. Beyond 32 levels the outer ones are forgotten and match any closer.
    let (mut open, mut depth) = (bracket(T::LeftParen), 1u32);
    let (mut colons, mut questions) = (0, 0u32);
    for (index, token) in (1..).zip(tokens.get(1..).unwrap_or_default()) {
        if token.kind == T::Identifier {
            continue;
        }
        match token.kind {
            T::LeftParen | T::LeftBracket | T::LeftBrace => {
                open = open << 2 | bracket(token.kind);
                depth += 1;
            }
            T::RightParen | T::RightBracket | T::RightBrace => {
                if open & 3 != bracket(token.kind) && open & 3 != 0 {
                    return Err(index);
                }
                if depth <= 1 {
                    return Ok(Group { close: index, colons });
                }
                open >>= 2;
                depth -= 1;
            }
            T::Question if depth == 1 => questions += 1,
            T::Colon if depth == 1 && questions > 0 => questions -= 1,
            T::Colon if depth == 1 => colons += 1,
            _ => {}
        }
    }
    Err(0)
}

#[inline]
fn bracket(kind: T) -> u64 {
    match kind {
        T::LeftParen | T::RightParen => 1,
        T::LeftBracket | T::RightBracket => 2,
        _ => 3,
    }
}

/// Why tokens are no operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    Empty,
    /// An operator lacks an operand.
    Dangling,
    /// Two operands have nothing between them.
    Adjacent,
    /// A token belongs in no expression.
    Stray,
    NotListItem,
    NotWhole,
}

/// The length of the operand at the start of `tokens`, whose brackets are balanced, or a flaw and its index.
#[inline]
pub(super) fn operand(tokens: &[Token], role: Role, whole: bool, language: Language) -> Result<usize, (Flaw, usize)> {
    if let [first, next, ..] = tokens
        && first.kind == T::Identifier
        && (next.kind == T::RightParen || next.kind == T::Comma && role != Role::Raw && !is_statement(role))
    {
        return Ok(1);
    }
    longer_operand(tokens, role, whole, language)
}

/// Whether the operand may hold commas outside all brackets.
#[inline]
fn is_statement(role: Role) -> bool {
    matches!(role, Role::Combiner | Role::Initializer | Role::Inductor | Role::Collector)
}

fn longer_operand(tokens: &[Token], role: Role, whole: bool, language: Language) -> Result<usize, (Flaw, usize)> {
    match role {
        Role::Raw => Ok(extent(tokens, |_| false)),
        Role::Type => type_name(tokens),
        Role::Variable | Role::Locator | Role::Extended | Role::Procedure => list_item(tokens, role, whole, language),
        Role::Parameter if whole => list_item(tokens, role, whole, language),
        Role::Parameter => parameter(tokens, language),
        _ => expression(tokens, is_statement(role), language),
    }
}

/// The index of the first token outside all brackets that `stops`, or of the bracket that closes the enclosing group.
pub(crate) fn extent(tokens: &[Token], stops: impl Fn(T) -> bool) -> usize {
    let mut depth = 0u32;
    let ends = |token: &Token| {
        match token.kind {
            T::LeftParen | T::LeftBracket | T::LeftBrace => depth += 1,
            T::RightParen | T::RightBracket | T::RightBrace if depth > 0 => depth -= 1,
            T::RightParen | T::RightBracket | T::RightBrace => return true,
            kind => return depth == 0 && stops(kind),
        }
        false
    };
    tokens.iter().position(ends).unwrap_or(tokens.len())
}

/// The index after the group that opens at `start`.
#[inline]
fn skip_group(tokens: &[Token], start: usize) -> Result<usize, (Flaw, usize)> {
    let (mut depth, mut previous) = (0u32, T::Other);
    for (index, token) in tokens.iter().enumerate().skip(start) {
        match token.kind {
            T::LeftParen | T::LeftBracket | T::LeftBrace => depth += 1,
            T::RightParen | T::RightBracket | T::Colon | T::Comma if dangles(previous, token.kind) => {
                return Err((Flaw::Dangling, index - 1));
            }
            T::RightParen | T::RightBracket | T::RightBrace if depth <= 1 => return Ok(index + 1),
            T::RightParen | T::RightBracket | T::RightBrace => depth -= 1,
            _ => {}
        }
        previous = token.kind;
    }
    Ok(tokens.len())
}

/// Whether `operator` surely lacks an operand before `closer`. Some operators can end a type name, a template's
/// arguments, an array constructor or a lambda's captures.
#[inline]
fn dangles(operator: T, closer: T) -> bool {
    use T::*;
    matches!(
        operator,
        Plus | Minus
            | Percent
            | PipePipe
            | Pipe
            | Caret
            | EqualEqual
            | BangEqual
            | Less
            | LessEqual
            | GreaterEqual
            | Dot
            | Arrow
    ) || operator == Star && closer == RightBracket
}

#[inline]
fn kind_at(tokens: &[Token], index: usize) -> T {
    tokens.get(index).map_or(T::RightParen, |token| token.kind)
}

#[inline]
fn ends_operand(kind: T) -> bool {
    matches!(kind, T::Comma | T::Colon | T::Semicolon | T::RightParen | T::RightBracket | T::RightBrace)
}

/// The index after the C++ template arguments that open at `start`, if that is what they can be.
pub(super) fn skip_template(tokens: &[Token], start: usize) -> Option<usize> {
    // The bound keeps a long chain of comparisons linear.
    const LONGEST: usize = 128;
    let (mut index, mut depth) = (start, 0i32);
    while index < start + LONGEST {
        match kind_at(tokens, index) {
            T::Less => depth += 1,
            T::Greater => depth -= 1,
            T::GreaterGreater => depth -= 2,
            T::LeftParen | T::LeftBracket => index = skip_group(tokens, index).ok()? - 1,
            T::Comma => {}
            kind if ends_operand(kind) || matches!(kind, T::AmpAmp | T::PipePipe | T::Question) => return None,
            _ => {}
        }
        index += 1;
        if depth <= 0 {
            let next = kind_at(tokens, index);
            let continues = matches!(next, T::LeftParen | T::LeftBracket | T::LeftBrace | T::ColonColon | T::Dot);
            return (depth == 0 && (continues || ends_operand(next))).then_some(index);
        }
    }
    None
}

/// What the tokens so far allow next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    Operator,
    Operand,
    /// A parenthesis that may have been a cast, or a word that may be an operator.
    Either,
}

fn expression(tokens: &[Token], has_commas: bool, language: Language) -> Result<usize, (Flaw, usize)> {
    let is_c = language == Language::C;
    let (mut index, mut after, mut questions) = (0, After::Operator, 0u32);
    while let Some(token) = tokens.get(index) {
        let mut next = index + 1;
        after = match token.kind {
            T::Colon if questions > 0 => {
                questions -= 1;
                After::Operator
            }
            T::Comma if (has_commas || questions > 0) && after != After::Operator => After::Operator,
            kind if ends_operand(kind) => break,
            T::LeftParen if after == After::Operator && kind_at(tokens, next) == T::RightParen => {
                return Err((Flaw::Empty, next));
            }
            T::LeftParen | T::LeftBracket | T::LeftBrace => {
                next = skip_group(tokens, index)?;
                if is_c && after != After::Operand { After::Either } else { After::Operand }
            }
            T::Identifier | T::Number | T::String | T::Character if after == After::Operand => {
                if !may_touch(&tokens[index - 1], token) {
                    return Err((Flaw::Adjacent, index));
                }
                After::Either
            }
            T::Identifier | T::Number | T::String | T::Character => After::Operand,
            T::DotOperator if is_logical_constant(token) => After::Operand,
            T::PlusPlus | T::MinusMinus => after,
            T::DotOperator if after == After::Operator && is_binary(token) => return Err((Flaw::Dangling, index)),
            T::Plus | T::Minus | T::DotOperator | T::ColonColon => After::Operator,
            T::Star | T::Amp | T::Bang | T::Tilde if is_c => After::Operator,
            T::Other | T::Hash | T::HashHash => return Err((Flaw::Stray, index)),
            _ if after == After::Operator => {
                return Err((Flaw::Dangling, index));
            }
            T::Less if is_c && let Some(end) = skip_template(tokens, index) => {
                next = end;
                After::Operand
            }
            T::Ellipsis => After::Either,
            kind => {
                questions += u32::from(kind == T::Question);
                After::Operator
            }
        };
        index = next;
    }
    match index {
        0 => Err((Flaw::Empty, 0)),
        _ if after == After::Operator || questions > 0 => Err((Flaw::Dangling, index - 1)),
        _ => Ok(index),
    }
}

/// Whether a word between dots is one of Fortran's own operators with two operands.
#[cold]
pub(super) fn is_binary(token: &Token) -> bool {
    [".and.", ".or.", ".eqv.", ".neqv.", ".eq.", ".ne.", ".lt.", ".le.", ".gt.", ".ge."]
        .iter()
        .any(|it| token.text == *it)
}

#[cold]
pub(super) fn is_logical_constant(token: &Token) -> bool {
    let text = token.text.as_bytes();
    text.starts_with(b".true.") || text.starts_with(b".false.")
}

/// Whether two words or literals in a row can be part of one expression.
#[cold]
fn may_touch(first: &Token, second: &Token) -> bool {
    const OPERATORS: &[&str] = &[
        "sizeof",
        "alignof",
        "_Alignof",
        "__alignof__",
        "__extension__",
        "__real__",
        "__imag__",
        "new",
        "typename",
        "template",
        "operator",
        "not",
        "and",
        "or",
        "xor",
        "compl",
        "bitand",
        "bitor",
        "not_eq",
    ];
    let is_operator = |token: &Token| OPERATORS.iter().any(|word| token.text == *word);
    // Strings are joined, or take a prefix or a macro beside them.
    let has_string = first.kind == T::String || second.kind == T::String;
    has_string || is_operator(first) || is_operator(second) || first.kind == T::DotOperator
}

fn list_item(tokens: &[Token], role: Role, whole: bool, language: Language) -> Result<usize, (Flaw, usize)> {
    let is_c = language == Language::C;
    let mut index = 0;
    match kind_at(tokens, 0) {
        kind if ends_operand(kind) => return Err((Flaw::Empty, 0)),
        T::Slash if !is_c && role != Role::Procedure => {
            let is_common = kind_at(tokens, 1) == T::Identifier && kind_at(tokens, 2) == T::Slash;
            return if is_common { Ok(3) } else { Err((Flaw::NotListItem, 0)) };
        }
        // Any lvalue can start so, shaping and casts included.
        T::Star | T::LeftParen | T::PlusPlus | T::MinusMinus if is_c && !whole && role != Role::Extended => {
            let length = expression(tokens, false, language)?;
            let is_section = tokens[length - 1].kind == T::RightBracket;
            return if is_section || role == Role::Locator { Ok(length) } else { Err((Flaw::NotListItem, 0)) };
        }
        T::ColonColon if is_c => index = 1,
        _ => {}
    }
    loop {
        if kind_at(tokens, index) != T::Identifier {
            return Err(if index == 0 { (Flaw::NotListItem, 0) } else { (Flaw::Dangling, index - 1) });
        }
        index += 1;
        loop {
            match kind_at(tokens, index) {
                kind if ends_operand(kind) => return Ok(index),
                T::ColonColon if is_c => break,
                T::Less if is_c && let Some(end) = skip_template(tokens, index) => index = end,
                T::Arrow if is_c && tokens[index - 1].text == "this" => break,
                T::LeftParen | T::LeftBracket | T::Dot | T::Arrow if whole => return Err((Flaw::NotWhole, index)),
                T::Percent if whole && !is_c => return Err((Flaw::NotWhole, index)),
                T::LeftParen if is_c && role != Role::Locator => return Err((Flaw::NotListItem, index)),
                T::LeftBracket if kind_at(tokens, index + 1) == T::RightBracket => {
                    return Err((Flaw::Empty, index + 1));
                }
                T::LeftParen | T::LeftBracket => index = skip_group(tokens, index)?,
                T::Identifier if is_c && tokens[index - 1].text == "template" => index += 1,
                T::Dot | T::Arrow if is_c => break,
                T::Percent if !is_c => break,
                T::Identifier | T::Number => return Err((Flaw::Adjacent, index)),
                _ => return Err((Flaw::NotListItem, index)),
            }
        }
        index += 1;
    }
}

/// A name, a position, or `[lower] : [upper]`.
fn parameter(tokens: &[Token], language: Language) -> Result<usize, (Flaw, usize)> {
    let bound = |start: usize| match expression(tokens.get(start..).unwrap_or_default(), false, language) {
        Err((Flaw::Empty, 0)) => Ok(start),
        result => result.map(|length| start + length).map_err(|(flaw, index)| (flaw, start + index)),
    };
    match bound(0)? {
        lower if kind_at(tokens, lower) == T::Colon => bound(lower + 1),
        0 => Err((Flaw::Empty, 0)),
        length => Ok(length),
    }
}

fn type_name(tokens: &[Token]) -> Result<usize, (Flaw, usize)> {
    let mut index = 0;
    loop {
        index = match kind_at(tokens, index) {
            kind if ends_operand(kind) && index == 0 => return Err((Flaw::Empty, 0)),
            kind if ends_operand(kind) => return Ok(index),
            T::Identifier | T::ColonColon => index + 1,
            _ if index == 0 => return Err((Flaw::Stray, 0)),
            T::LeftParen | T::LeftBracket | T::LeftBrace => index + 2 + extent(&tokens[index + 1..], |_| false),
            T::Less => skip_template(tokens, index).unwrap_or(index + 1),
            _ => index + 1,
        };
    }
}
