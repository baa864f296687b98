//! Replaces parameters in a macro's body, and applies `#`, `##` and `__VA_OPT__`.

use omp_ir::{Name, Token, TokenFlags, TokenKind};

use crate::codes::PREPROCESSOR_SYNTAX;
use crate::expand::{Arguments, MADE};
use crate::lexer::next_lexeme;
use crate::literal::push_escaped;
use crate::macros::{Operand, Part};
use crate::preprocessor::{Item, Preprocessor};

impl Preprocessor<'_> {
    pub fn substitute(&mut self, parts: &[Part], arguments: &mut Arguments, output: &mut Vec<Item>) {
        // Where the present chain of pasted operands starts.
        let mut chain = output.len();
        for (index, part) in parts.iter().enumerate() {
            let before = &parts[..index];
            let (start, pasted) = (output.len(), matches!(before, [.., Part::Paste]));
            match part {
                Part::Paste => continue,
                Part::Token(token) => output.push(Item { token: *token, span: MADE }),
                Part::Operand { operand, stringify, flags } => {
                    let written = *stringify || pasted || matches!(parts.get(index + 1), Some(Part::Paste));
                    self.substitute_operand(operand, written, arguments, output);
                    if *stringify {
                        let string = self.stringify(&output[start..]);
                        output.splice(start.., [string]);
                    }
                    if let Some(first) = output.get_mut(start).filter(|_| !pasted) {
                        first.token.flags.set(TokenFlags::SPACE_BEFORE, flags.contains(TokenFlags::SPACE_BEFORE));
                    }
                    if !self.spend(output.len() - start) {
                        return;
                    }
                }
            }
            if !pasted {
                chain = start;
            } else if follows_gnu_comma(before, part, arguments) {
                if arguments.omitted {
                    output.pop();
                }
            } else if chain < start && start < output.len() {
                self.paste(output, start);
            }
        }
    }

    fn substitute_operand(
        &mut self,
        operand: &Operand,
        written: bool,
        arguments: &mut Arguments,
        output: &mut Vec<Item>,
    ) {
        match operand {
            &Operand::Parameter(index) => {
                let range =
                    if written { arguments.written[index].clone() } else { self.expanded_argument(arguments, index) };
                output.extend_from_slice(&arguments.items[range]);
            }
            Operand::Optional(parts) => {
                if !self.expanded_argument(arguments, arguments.written.len() - 1).is_empty() {
                    self.substitute(parts, arguments, output);
                }
            }
        }
    }

    fn stringify(&mut self, items: &[Item]) -> Item {
        let mut text = vec![b'"'];
        for (index, &item) in items.iter().enumerate() {
            let token = self.consume(item);
            if index > 0 && token.flags.contains(TokenFlags::SPACE_BEFORE) {
                text.push(b' ');
            }
            match token.kind {
                TokenKind::String | TokenKind::Character => push_escaped(&mut text, token.text.as_bytes()),
                _ => text.extend_from_slice(token.text.as_bytes()),
            }
        }
        text.push(b'"');
        let text = if self.spend(text.len()) { Name::new(text) } else { Name::new("\"\"") };
        Item { token: Token::new(TokenKind::String, text), span: MADE }
    }

    /// Joins the token at `right` to the one before it.
    fn paste(&mut self, output: &mut Vec<Item>, right: usize) {
        let [first, second] = [output[right - 1], output[right]].map(|item| self.consume(item));
        let text = [first.text.as_bytes(), second.text.as_bytes()].concat();
        if !self.spend(text.len()) {
            return;
        }
        let Some(joined) = next_lexeme(&text, 0).filter(|lexeme| lexeme.start == 0 && lexeme.end == text.len()) else {
            let message = format!("pasting `{}` and `{}` gives no valid token", first.text, second.text);
            return self.report(&PREPROCESSOR_SYNTAX, MADE, message);
        };
        let token = Token { flags: first.flags & TokenFlags::SPACE_BEFORE, ..joined.token };
        output[right - 1] = Item { token, span: MADE };
        output.remove(right);
    }

    /// The token whose text `#` or `##` is about to use.
    fn consume(&mut self, item: Item) -> Token {
        self.expander.quotes_arguments |= item.span.file != MADE.file;
        self.concrete(item).token
    }
}

/// `, ## __VA_ARGS__` pastes nothing, and loses its comma when there are no variable arguments.
fn follows_gnu_comma(before: &[Part], part: &Part, arguments: &Arguments) -> bool {
    let is_last = |index: usize| index + 1 == arguments.written.len();
    matches!(before, [.., Part::Token(Token { kind: TokenKind::Comma, .. }), Part::Paste])
        && matches!(part, &Part::Operand { operand: Operand::Parameter(index), stringify: false, .. } if is_last(index))
}
