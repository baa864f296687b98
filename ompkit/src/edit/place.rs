//! Fits new lines to the place of a statement: its braces, its label and the loop that it may end.

use omp_ast::StmtKind;
use omp_ast::edit::{Cause, Edits, Line, LineKind, Refusal, Side};
use omp_ir::{Language, TokenKind, TokenRange};

use super::labels::label_of;
use super::print_stmt::{Shape, between, indented, shield_block};
use crate::syntax::{Construct, Node, Procedure, Statement};

/// All that a transaction does at one statement or procedure.
#[derive(Clone)]
pub(super) struct Slot<'p> {
    pub node: Node<'p>,
    pub before: Vec<Line>,
    pub instead: Option<Vec<Line>>,
    pub after: Vec<Line>,
    /// The shape of the whole.
    pub shape: Shape,
}

/// Lines to write beside tokens, or in their place.
pub(super) struct Landing<'p> {
    pub node: Node<'p>,
    pub side: Option<Side>,
    range: TokenRange,
    lines: Vec<Line>,
}

impl<'p> Landing<'p> {
    pub fn apply(&self, edits: &mut Edits<'p>) -> Result<(), Refusal> {
        match self.side {
            Some(side) => edits.insert_lines(self.node.item, side, self.range, &self.lines),
            None => edits.replace_lines(self.node.item, self.range, &self.lines),
        }
    }
}

impl<'p> Slot<'p> {
    pub fn new(node: Node<'p>) -> Self {
        Self { node, before: Vec::new(), instead: None, after: Vec::new(), shape: Shape::Action }
    }

    pub fn landings(mut self) -> Result<Vec<Landing<'p>>, Refusal> {
        let (node, mut range) = (self.node, self.node.range());
        let landing = |side, range, lines| Landing { node, side, range, lines };
        if node.language() == Language::Fortran {
            let opens_construct = |it: Node| {
                it.cast::<Construct>().is_some_and(|it| it.body().is_some_and(|body| body.range().start == range.start))
            };
            if node.ancestors().take(2).any(opens_construct) {
                shield_block(if self.before.is_empty() {
                    self.instead.as_mut().unwrap_or(&mut self.before)
                } else {
                    &mut self.before
                });
            }
            if let Some(label) = self.keep_terminal(&mut range)? {
                return Ok(vec![landing(Some(Side::Before), label, self.before)]);
            }
        }
        let Self { before, instead, after, shape, .. } = self;
        if range.is_empty() {
            let lines = indented([before, instead.unwrap_or_default(), after].concat(), 1).collect();
            return Ok(vec![landing(
                Some(Side::After),
                TokenRange::new(range.start.saturating_sub(2), range.start),
                lines,
            )]);
        }
        if let Some(instead) = instead {
            return Ok(vec![landing(None, range, as_one_statement(node, [before, instead, after].concat(), shape))]);
        }
        let (open, close) = delimiters(node, shape).map(|[open, close]| (Line::code(open), Line::code(close))).unzip();
        let (before, after) = (open.into_iter().chain(before).collect(), after.into_iter().chain(close).collect());
        Ok(vec![landing(Some(Side::Before), range, before), landing(Some(Side::After), range, after)])
    }

    /// Keeps a labelled `do` around the statement closed. If new lines must go before a label, it gives that.
    fn keep_terminal(&mut self, range: &mut TokenRange) -> Result<Option<TokenRange>, Refusal> {
        let (node, tokens) = (self.node, &self.node.tree.tokens);
        if !range.is_empty() && tokens[range.end as usize - 1].kind == TokenKind::Number && range.indices().len() > 1 {
            range.end -= 1;
        }
        let is_loop = |it: &Statement| it.kind() == crate::syntax::StatementKind::Loop;
        let closed =
            node.ancestors().filter_map(Node::cast::<Statement>).find(is_loop).filter(|it| it.range().end == range.end);
        let head = closed.map_or(&[][..], |it| node.tree.tokens_of(node.tree.head(it.1)));
        let Some(label) =
            head.windows(2).find(|it| it[0].text == "do" && it[1].kind == TokenKind::Number).map(|it| label_of(&it[1]))
        else {
            return Ok(None);
        };
        let is_label = |it: &Statement| node.tree[it.1].kind == StmtKind::Label(label);
        let Some(terminal) = closed.and_then(|it| it.find::<Statement>().find(is_label)) else { return Ok(None) };
        let refusal = node
            .refusal(format!("this statement ends the loop with the label {label}, so no code can follow it there"));
        match (&mut self.instead, node.contains(terminal)) {
            (Some(_), true) => {
                let kind = LineKind::Code { label: label.to_str().parse().ok(), conditional: false };
                self.after.push(Line::new(kind, "continue"));
            }
            _ if !self.after.is_empty() => return Err(refusal),
            (None, true) => {}
            (Some(lines), false) if self.before.is_empty() && (self.shape == Shape::Action || lines.is_empty()) => {}
            (None, false) if terminal.sources().next().is_none() => return Ok(Some(terminal.range().cover(*range))),
            _ => return Err(refusal),
        }
        Ok(None)
    }
}

/// What must go around code of `shape` for it to count as the one statement that `node` is.
fn delimiters(node: Node<'_>, shape: Shape) -> Option<[&'static str; 2]> {
    let kind = |it: Node<'_>| {
        it.cast::<Statement>().map(|it| matches!(node.tree[it.1].kind, StmtKind::Block { .. }).then(|| it.range()))
    };
    let parent = node.parent()?;
    let is_braced = |it: Node| {
        it.cast::<Statement>().is_some_and(|it| matches!(node.tree[it.1].kind, StmtKind::Block { scope: Some(_), .. }))
    };
    match (node.language(), parent.cast::<Statement>().map(|it| &node.tree[it.1].kind)) {
        (_, None) if node.cast::<Procedure>().is_some() => None,
        (Language::C, None) => Some(["{", "}"]),
        (Language::C, _)
            if is_braced(parent)
                || shape <= Shape::Compound
                || parent.parent().is_some_and(|it| it.cast::<Procedure>().is_some()) =>
        {
            None
        }
        (Language::C, _) => Some(["{", "}"]),
        (Language::Fortran, Some(StmtKind::If(_))) if shape > Shape::Action && kind(node) == Some(None) => {
            Some(["then", "end if"])
        }
        _ => None,
    }
}

/// `lines` as what can stand in the place of `node`.
pub(super) fn as_one_statement(node: Node<'_>, lines: Vec<Line>, shape: Shape) -> Vec<Line> {
    let before = node.range().start.checked_sub(1).and_then(|it| node.tree.tokens.get(it as usize));
    let is_labelled = before.is_some_and(|it| matches!(it.kind, TokenKind::Colon | TokenKind::Number));
    match (delimiters(node, if lines.is_empty() { Shape::Other } else { shape }), node.language()) {
        (Some(_), Language::Fortran) if lines.is_empty() => vec![Line::code("continue")],
        (Some([open, close]), _) => between(open, lines, close),
        (None, language) if lines.is_empty() && is_labelled => {
            vec![Line::code(if language == Language::C { ";" } else { "continue" })]
        }
        (None, _) => lines,
    }
}

/// Refuses a node that is no statement of its own, such as the first part of a `for`.
pub(super) fn check_statement(node: Node<'_>) -> Result<(), Refusal> {
    let parent = node.parent().and_then(Node::cast::<Statement>).map(|it| &node.tree[it.1].kind);
    match (node.cast::<Statement>(), parent) {
        (None, _) if node.cast::<Procedure>().is_some() => Ok(()),
        (None, _) => Err(node.refusal("this is not a statement")),
        (Some(it), Some(StmtKind::For { init, .. })) if *init == Some(it.1) => {
            Err(node.refusal("this is part of a loop's header"))
        }
        _ if node.cast::<Construct>().is_some_and(|it| node.tree[it.1].joined) => {
            Err(node.refusal("this is part of a compound directive"))
        }
        _ => Ok(()),
    }
}

/// Refuses `text`, which is that of `node`, if it holds only a part of a preprocessor conditional.
pub(super) fn check_conditionals(node: Node<'_>, text: &[u8]) -> Result<(), Refusal> {
    let lines = text.split(|&it| it == b'\n').filter_map(|line| line.trim_ascii_start().strip_prefix(b"#"));
    let depth = lines.map(<[u8]>::trim_ascii_start).try_fold(0u32, |depth, line| match line {
        [b'i', b'f', ..] => Some(depth + 1),
        [b'e', b'n', b'd', b'i', b'f', ..] => depth.checked_sub(1),
        [b'e', b'l', ..] => (depth > 0).then_some(depth),
        _ => Some(depth),
    });
    let refusal =
        || Refusal { cause: Cause::Macro, ..node.refusal("this code holds only a part of a preprocessor conditional") };
    if depth == Some(0) { Ok(()) } else { Err(refusal()) }
}
