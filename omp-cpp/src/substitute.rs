//! Replaces parameters in a macro's body, and applies `#`, `##` and `__VA_OPT__`.

use omp_ir::{Name, Token, TokenFlags, TokenKind};
use smallvec::SmallVec;

use crate::codes::PREPROCESSOR_SYNTAX;
use crate::expand::{Arguments, MADE};
use crate::lexer::next_lexeme;
use crate::literal::push_escaped;
use crate::macros::{Operand, OperandKind, Part};
use crate::preprocessor::{Item, Preprocessor};

impl Preprocessor<'_> {
    pub fn substitute(&mut self, parts: &[Part], arguments: &mut Arguments, output: &mut Vec<Item>) {
        for part in parts {
            match part {
                Part::Tokens(items) => append(output, items),
                Part::Operand(operand) => self.substitute_operand(operand, false, arguments, output),
                Part::Pasted(chain) => self.substitute_pasted(chain, arguments, output),
            }
        }
    }

    #[inline(always)]
    fn substitute_operand(
        &mut self,
        operand: &Operand,
        pasted: bool,
        arguments: &mut Arguments,
        output: &mut Vec<Item>,
    ) {
        let start = output.len();
        match operand.kind {
            OperandKind::Parameter(index) => {
                let as_written = pasted || operand.stringify;
                let range =
                    if as_written { arguments.list[index].written } else { self.expanded_argument(arguments, index) };
                if self.spend(range.indices().len()) {
                    append(output, &arguments.items[range.indices()]);
                }
            }
            OperandKind::Optional(ref parts) => {
                if !self.expanded_argument(arguments, arguments.list.len() - 1).is_empty() {
                    self.substitute(parts, arguments, output);
                }
            }
        }
        if operand.stringify {
            let string = self.stringify(&output[start..]);
            output.truncate(start);
            output.push(string);
        }
        if let Some(first) = output.get_mut(start) {
            first.token.flags.set(TokenFlags::SPACE_BEFORE, operand.spaced);
        }
    }

    fn substitute_pasted(&mut self, chain: &[Part], arguments: &mut Arguments, output: &mut Vec<Item>) {
        let first = output.len();
        for (index, part) in chain.iter().enumerate() {
            let start = output.len();
            match part {
                Part::Operand(operand) => self.substitute_operand(operand, true, arguments, output),
                part => self.substitute(std::slice::from_ref(part), arguments, output),
            }
            if is_gnu_comma(&chain[..=index], arguments) {
                output.truncate(output.len() - usize::from(arguments.omitted));
                let written =
                    arguments.list.last().and_then(|last| arguments.items.get(last.written.indices())?.first());
                if let Some((first, written)) = output.get_mut(start).zip(written) {
                    first.token.flags = written.token.flags;
                }
            } else if first < start && start < output.len() {
                self.paste(output, start);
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
        let mut text = SmallVec::<[u8; 64]>::from_slice(first.text.as_bytes());
        text.extend_from_slice(second.text.as_bytes());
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

/// Most runs are one token, for which a call to copy memory costs more than the copy.
#[inline(always)]
fn append(output: &mut Vec<Item>, items: &[Item]) {
    match items {
        [only] => output.push(*only),
        _ => output.extend_from_slice(items),
    }
}

/// `, ## __VA_ARGS__` pastes nothing, and loses its comma when there are no variable arguments.
fn is_gnu_comma(chain: &[Part], arguments: &Arguments) -> bool {
    let [.., Part::Tokens(before), Part::Operand(operand)] = chain else { return false };
    let is_last = matches!(operand.kind, OperandKind::Parameter(index) if index + 1 == arguments.list.len());
    is_last && !operand.stringify && before.last().is_some_and(|item| item.token.kind == TokenKind::Comma)
}
