//! Threadprivate variables, which are `__thread` on every declaration.

use omp_ast::{Attributes, Home, StmtKind, SymbolId, Tree};
use omp_ir::{DirectiveKind, Name, Token, TokenFlags, TokenKind, TokenRange};
use rustc_hash::FxHashSet;

use super::literal::{closing, is_any, spell};
use super::names::Names;

/// The names with linkage that the `threadprivate` directives of `tree` list.
pub(super) fn linked_names(tree: &Tree) -> impl Iterator<Item = Name> {
    let directives = tree.constructs.values().filter(|construct| construct.kind == DirectiveKind::Threadprivate);
    let symbols = directives.flat_map(|it| &it.arguments).filter_map(|&it| tree.symbol_of(it)).map(|it| &tree[it]);
    symbols.filter(|symbol| symbol.home == Home::File || symbol.has(Attributes::EXTERN)).map(|symbol| symbol.name)
}

/// The rewrites for the declarations inside a function. Those of `hoisted` only give their variables a type.
pub(super) fn local_rewrites(
    tree: &Tree,
    linked: &FxHashSet<Name>,
    hoisted: impl Fn(SymbolId) -> bool,
    names: &mut Names,
) -> Vec<(u32, String)> {
    let is_threadprivate = |id: SymbolId| {
        let symbol = &tree[id];
        let is_listed =
            symbol.has(Attributes::THREADPRIVATE) || symbol.has(Attributes::EXTERN) && linked.contains(&symbol.name);
        symbol.is_variable() && is_listed && !hoisted(id)
    };
    let mut rewrites = Vec::new();
    for statement in tree.statements.values() {
        let StmtKind::Declaration(declaration) = &statement.kind else { continue };
        if declaration.entities.iter().any(|entity| is_threadprivate(entity.symbol)) {
            let objects = declaration.entities.iter().filter(|it| super::redeclare::has_declarator(&tree[it.symbol]));
            let declarators: Vec<_> = objects.map(|entity| (entity.range, is_threadprivate(entity.symbol))).collect();
            rewrites.extend(declaration_rewrites(&tree.tokens, statement.range.start, &declarators, names));
        }
    }
    rewrites
}

/// The rewrites that make the marked declarators of the declaration at `start` thread-local.
///
/// The declaration is split wherever a marked declarator meets one that is not.
pub(super) fn declaration_rewrites(
    tokens: &[Token],
    start: u32,
    declarators: &[(TokenRange, bool)],
    names: &mut Names,
) -> Vec<(u32, String)> {
    let Some(&(first, is_first_marked)) = declarators.first() else { return Vec::new() };
    let specifiers = tokens.get(start as usize..first.start as usize).unwrap_or_default();
    if specifiers.is_empty() || specifiers.iter().any(|it| is_any(it, &["__thread", "_Thread_local", "thread_local"])) {
        return Vec::new();
    }
    let mut rewrites = Vec::new();
    let mut repeated = specifiers.to_vec();
    let splits: Vec<_> = declarators.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| pair[1]).collect();
    // A structure is defined once, so the later declarations name it by its tag.
    if let Some(open) = specifiers.iter().position(|it| it.kind == TokenKind::LeftBrace).filter(|_| !splits.is_empty())
    {
        let is_untagged =
            specifiers[..open].last().is_some_and(|it| it.kind == TokenKind::RightParen || is_tag_keyword(it));
        let tag = is_untagged.then(|| names.global("omp_tag"));
        rewrites.extend(tag.iter().map(|tag| (start + open as u32, format!(" {tag} {{"))));
        repeated
            .splice(open..=closing(specifiers, open), tag.map(|tag| Token::new(TokenKind::Identifier, Name::new(tag))));
    }
    if is_first_marked {
        let (index, text) = with_thread(specifiers);
        rewrites.push((start + index as u32, text));
    }
    for (declarator, is_marked) in splits {
        let before = &tokens[..declarator.start as usize];
        let Some(comma) = before.iter().rposition(|it| it.kind == TokenKind::Comma) else { continue };
        let is_spaced = tokens.get(comma + 1).is_some_and(|it| it.flags.contains(TokenFlags::SPACE_BEFORE));
        let (mut specifiers, blank) = (repeated.clone(), if is_spaced { "" } else { " " });
        if is_marked {
            let (index, text) = with_thread(&specifiers);
            specifiers[index].text = Name::new(text);
        }
        rewrites.push((comma as u32, format!("; {}{blank}", spell(&specifiers))));
    }
    rewrites
}

pub(super) fn is_tag_keyword(token: &Token) -> bool {
    is_any(token, &["struct", "union", "enum"])
}

/// One of `specifiers` with `__thread` added. It must directly follow any storage class.
fn with_thread(specifiers: &[Token]) -> (usize, String) {
    if let Some(index) = specifiers.iter().position(|it| is_any(it, &["static", "extern"])) {
        return (index, format!("{} __thread", specifiers[index].text));
    }
    let mut index = usize::from(specifiers.len() > 1 && specifiers[0].text == "__extension__");
    while specifiers[index].kind == TokenKind::LeftBracket && closing(specifiers, index) + 1 < specifiers.len() {
        index = closing(specifiers, index) + 1;
    }
    (index, format!("__thread {}", specifiers[index].text))
}
