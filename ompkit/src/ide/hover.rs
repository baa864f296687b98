//! What a directive, a clause or a variable means.

use omp_ir::{Category, TokenRange};

use super::words::{Word, describe_clause, describe_directive, pragmas, words};
use super::{Cursor, meets};
use crate::explain::Explainer;
use crate::syntax::{Directive, Node, Symbol};
use crate::{Language, Project, Span};

/// A description of the word at a cursor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    /// The word.
    pub span: Span,
    /// Markdown.
    pub text: String,
}

impl Project {
    /// Describes the directive, clause or variable at `cursor`.
    pub fn hover(&self, cursor: Cursor) -> Option<Hover> {
        let (root, token) = self.token_at(cursor.unit, cursor.file, cursor.offset)?;
        let span = Some(root.origins().span(TokenRange::at(token))).filter(|&span| meets(span, cursor.span()))?;
        let text = describe_word(root, token).or_else(|| {
            let symbol = self.symbol_at(cursor.unit, cursor.file, cursor.offset)?;
            describe_variable(root.innermost(token), symbol)
        })?;
        Some(Hover { span, text })
    }
}

fn describe_word(root: Node<'_>, token: u32) -> Option<String> {
    let tokens = root.item.tokens(root.db);
    let pragma = pragmas(tokens).find(|it| it.contains(token + 1) || it.contains(token))?;
    // The sentinel stands for the name after it.
    let token = token.max(pragma.start);
    Some(match words(tokens, pragma, root.language()).into_iter().find(|it| it.0 == token)?.1 {
        Word::Directive(name) => describe_directive(name, root.language()),
        Word::Clause(kind) | Word::Modifier(kind) => describe_clause(kind),
    })
}

/// Its declaration, and its attribute in the innermost directive and in each outer one that says more.
fn describe_variable(node: Node<'_>, symbol: Symbol<'_>) -> Option<String> {
    if !symbol.data().is_variable() {
        return None;
    }
    let name = symbol.name().to_string();
    let language = if node.language() == Language::C { "c" } else { "fortran" };
    let mut text = format!("```{language}\n{}\n```", symbol.ty().declaration(&name).unwrap_or(name));
    let directives = [node].into_iter().chain(node.ancestors()).filter_map(Node::cast::<Directive>);
    let directives = directives.filter(|it| it.name().outermost().spec().category != Category::Declarative);
    for (depth, directive) in directives.enumerate() {
        let is_decided =
            directive.variables().iter().any(|it| it.symbol == symbol && it.sharing != omp_ast::Sharing::Inherited);
        if depth == 0 || is_decided {
            for entry in Explainer::of(directive).entries(symbol.id) {
                text += &format!("\n\n**{}** in `{}`: {}", entry.attribute, directive.spelling(), entry.rule);
            }
        }
    }
    Some(text)
}

impl<'p> Explainer<'p> {
    pub(super) fn of(directive: Directive<'p>) -> Self {
        Self { tree: directive.0.tree, analysis: directive.analysis(), id: directive.1 }
    }
}
