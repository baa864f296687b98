//! The values of character and string literals.

/// The code units of a string or character literal, without the terminating zero: bytes if it has no prefix or `u8`,
/// UTF-16 for `u`, and code points for `U` and `L`.
///
/// ```
/// assert_eq!(omp_cpp::string_units(br#""a\n\x41""#), [97, 10, 65]);
/// ```
pub fn string_units(literal: &[u8]) -> Vec<u32> {
    let (prefix, mut rest) = split_literal(literal);
    let narrow = matches!(prefix, b"" | b"u8");
    let mut units = Vec::with_capacity(rest.len());
    let push_character = |units: &mut Vec<u32>, character: char| match prefix {
        _ if narrow => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        b"u" => units.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit))),
        _ => units.push(character.into()),
    };
    while let [first, after @ ..] = rest {
        rest = after;
        match (first, after) {
            (b'\\', [b'0'..=b'7', ..]) => units.push(digits(&mut rest, 8, 3)),
            (b'\\', [kind, after @ ..]) => {
                rest = after;
                match kind {
                    b'x' => units.push(digits(&mut rest, 16, usize::MAX)),
                    b'u' | b'U' => {
                        let code = digits(&mut rest, 16, if *kind == b'u' { 4 } else { 8 });
                        push_character(&mut units, char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
                    }
                    _ => {
                        let known = b"abefnrtvE".iter().position(|letter| letter == kind);
                        units.push(known.map_or(*kind, |index| b"\x07\x08\x1b\x0c\n\r\t\x0b\x1b"[index]).into());
                    }
                }
            }
            (0xC0.., _) if !narrow => {
                let length = after.iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count();
                let encoded = [&[*first], &after[..length]].concat();
                String::from_utf8_lossy(&encoded).chars().for_each(|it| push_character(&mut units, it));
                rest = &after[length..];
            }
            _ => units.push(u32::from(*first)),
        }
    }
    units
}

/// The value of a character constant, as GCC computes it, unless it is empty.
///
/// ```
/// assert_eq!(omp_cpp::character_value(br"'\377'", true), Some(-1));
/// ```
pub fn character_value(literal: &[u8], char_is_signed: bool) -> Option<i64> {
    Some(match (split_literal(literal).0, &string_units(literal)[..]) {
        (_, []) => return None,
        (b"", &[unit]) if char_is_signed => (unit as i8).into(),
        (b"", units) => units.iter().fold(0i32, |value, &unit| value << 8 | (unit & 0xFF) as i32).into(),
        (b"L", &[.., unit]) => (unit as i32).into(),
        (_, &[.., unit]) => unit.into(),
    })
}

/// The prefix, and the text between the quotes.
fn split_literal(literal: &[u8]) -> (&[u8], &[u8]) {
    let quote = literal.iter().position(|byte| matches!(byte, b'"' | b'\'')).unwrap_or(literal.len());
    (&literal[..quote], literal.get(quote + 1..literal.len().saturating_sub(1)).unwrap_or_default())
}

fn digits(text: &mut &[u8], radix: u32, most: usize) -> u32 {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, count) =
        digits.fold((0u32, 0), |(value, count), digit| (value.wrapping_mul(radix).wrapping_add(digit), count + 1));
    *text = &text[count..];
    value
}

/// The text of a string literal as `_Pragma` reads it: only `\"` and `\\` are escapes.
pub(crate) fn destringize(literal: &[u8]) -> Vec<u8> {
    let (mut text, mut rest) = (Vec::new(), split_literal(literal).1);
    while let [b'\\', byte @ (b'"' | b'\\'), after @ ..] | [byte, after @ ..] = rest {
        text.push(*byte);
        rest = after;
    }
    text
}

/// Appends `bytes` as they are written inside a string literal.
pub(crate) fn push_escaped(text: &mut Vec<u8>, bytes: &[u8]) {
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend_from_slice(&[b'\\', byte]),
            b'\n' => text.extend_from_slice(b"\\n"),
            _ => text.push(byte),
        }
    }
}
