//! Fresh names, and whether a name keeps its meaning where it lands.

use omp_ast::edit::Refusal;
use omp_ast::{Attributes, Home, Item, MacroFlag, Place, ScopeId, SymbolKind};
use omp_ir::{Language, Name, Token, TokenKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::{Node, Symbol};
use crate::{Project, Unit};

/// Fortran allows 63 characters, and a number may follow.
const MAX_HINT: usize = 56;

/// The names that a transaction must not use again.
pub(super) struct Names<'p> {
    project: &'p Project,
    macros: FxHashMap<Unit, FxHashSet<Name>>,
    items: FxHashMap<Item<'p>, Taken<'p>>,
}

#[derive(Default)]
struct Taken<'p> {
    /// The items whose words are among `spelled`.
    sources: FxHashSet<Item<'p>>,
    spelled: FxHashSet<Name>,
    made: FxHashSet<Name>,
    /// The last number that each hint was given.
    counts: FxHashMap<String, u32>,
}

impl<'p> Names<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self { project, macros: FxHashMap::default(), items: FxHashMap::default() }
    }

    /// Keeps fresh names at `at` apart from the words of the procedure that holds `source`.
    pub fn reserve(&mut self, at: Node<'p>, source: Node<'p>) {
        let taken = self.items.entry(at.item).or_default();
        for node in [at, source] {
            if taken.sources.insert(node.item) {
                let word = |token: &Token| match token.kind {
                    TokenKind::Number => token.text.to_str().parse::<u32>().ok().map(|it| Name::new(it.to_string())),
                    _ => Some(token.text),
                };
                taken.spelled.extend(node.tree.tokens.iter().filter_map(word));
            }
        }
    }

    /// A name like `hint` that is no macro, and that the procedure around `at` does not spell.
    pub fn fresh(&mut self, at: Node<'p>, hint: &str) -> Name {
        let words = hint.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_');
        let mut stem: String = words.skip_while(|it| !it.is_ascii_alphabetic()).take(MAX_HINT).collect();
        if at.language() == Language::Fortran {
            stem.make_ascii_lowercase();
        }
        let is_reserved = stem.is_empty() || C_KEYWORDS.split(' ').any(|it| it == stem);
        let stem = if is_reserved { format!("new_{stem}") } else { stem };
        self.first_free(at, &stem, |count| if count == 1 { stem.clone() } else { format!("{stem}_{count}") })
    }

    /// A Fortran label that the procedure around `at` does not have.
    pub fn label(&mut self, at: Node<'p>) -> Name {
        self.first_free(at, "", |count| (100 + count).to_string())
    }

    fn first_free(&mut self, at: Node<'p>, hint: &str, spell: impl Fn(u32) -> String) -> Name {
        self.reserve(at, at);
        let macros = self.macros.entry(at.unit()).or_insert_with(|| macros(self.project, at.unit()));
        let taken = self.items.entry(at.item).or_default();
        let count = taken.counts.entry(hint.to_owned()).or_default();
        loop {
            *count += 1;
            let name = Name::new(spell(*count));
            if !macros.contains(&name) && !taken.spelled.contains(&name) && taken.made.insert(name) {
                return name;
            }
        }
    }

    /// Refuses unless each of `symbols` is what its name means at `at`, or is declared in it.
    pub fn check_visible(&self, at: Node<'p>, symbols: impl IntoIterator<Item = Symbol<'p>>) -> Result<(), Refusal> {
        let mut resolver = None;
        for symbol in symbols.into_iter().filter(|it| !it.is_declared_in(at) && !it.has(Attributes::DIRECTIVE_LOCAL)) {
            let is_made = self.items.get(&at.item).is_some_and(|taken| taken.made.contains(&symbol.name()));
            let is_visible = match local(at, symbol.name()) {
                _ if is_made => false,
                Some(found) => found.is(symbol),
                None if symbol.root.item == at.item => {
                    !matches!(symbol.data().home, Home::Item { .. }) || is_everywhere(symbol)
                }
                None if at.language() == Language::C => self.is_at_file_scope(at, symbol),
                None => is_accessible(
                    resolver.get_or_insert_with(|| at.db.host(at.language()).parse(at.db, at.item)),
                    at,
                    symbol,
                ),
            };
            if !is_visible {
                return Err(at.refusal(format!("`{symbol}` is hidden or not declared here")));
            }
        }
        Ok(())
    }

    fn is_at_file_scope(&self, at: Node<'p>, symbol: Symbol<'p>) -> bool {
        let Some(outline) = at.db.host(Language::C).outline(at.db, at.unit().0) else { return false };
        let index = self.project.items(at.unit()).items.iter().position(|&item| item == at.item);
        let end = index.and_then(|index| outline.items.get(index)).map_or(0, |range| range.end);
        let mut declarations =
            outline.declarations_of(symbol.name(), symbol.kind()).filter(|it| it.token < end).peekable();
        let is_static = |token: u32| outline.tokens[token as usize].text == "static";
        match declarations.peek() {
            _ if symbol.has(Attributes::INTRINSIC) => true,
            None => false,
            _ if symbol.is_local() => false,
            _ if symbol.root.unit() == at.unit() => true,
            Some(first) if symbol.has_linkage() => !first.storage_class.is_some_and(is_static),
            _ => declarations.any(|it| Some(outline.name_span(it)) == symbol.declaration()),
        }
    }
}

const C_KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double else \
    enum extern false float for goto if inline int long nullptr register restrict return short signed sizeof static struct \
    switch true typedef typeof union unsigned void volatile while";

/// Whether a Fortran symbol of the item stands outside all its scopes, as a common block does.
fn is_everywhere(symbol: Symbol<'_>) -> bool {
    symbol.kind() == SymbolKind::CommonBlock
}

/// The innermost scope that holds the start of `at` and more than `at`.
fn scope_of(at: Node<'_>) -> Option<ScopeId> {
    let holders = at.tree.scopes.iter().filter(|(_, it)| it.range.contains(at.range().start) && it.range != at.range());
    let smallest = holders.min_by_key(|(id, it)| (it.range.indices().len(), std::cmp::Reverse(*id)));
    let own = at.enclosing::<crate::syntax::Procedure>().map(|it| at.tree[it.1].scope);
    smallest.map(|it| it.0).filter(|&it| at.tree[it].parent.is_some()).or(own)
}

/// What the item itself declares `name` as at `at`.
fn local<'p>(at: Node<'p>, name: Name) -> Option<Symbol<'p>> {
    let tree = at.tree;
    let is_in_effect = |it: &omp_ast::Symbol| match it.home {
        Home::Item { token, .. } => at.language() == Language::Fortran || token < at.range().end,
        _ => true,
    };
    let scopes = std::iter::successors(scope_of(at), |&scope| tree[scope].parent);
    let mut symbols = scopes.flat_map(|scope| tree[scope].symbols.iter().rev().copied());
    let is_ordinary = |it: &omp_ast::Symbol| !matches!(it.kind, SymbolKind::Tag | SymbolKind::CommonBlock);
    let found = symbols.find(|&it| tree[it].name == name && is_ordinary(&tree[it]) && is_in_effect(&tree[it]));
    found.map(|it| at.symbol_for(it))
}

/// Whether Fortran's own rules take the name of `symbol`, from another procedure, to the same entity at `at`.
fn is_accessible<'p>(parser: &mut Box<dyn omp_ast::ItemParser + 'p>, at: Node<'p>, symbol: Symbol<'p>) -> bool {
    let Some(scope) = scope_of(at) else { return false };
    let tokens = &mut parser.tree().tokens;
    let range = TokenRange::at(tokens.len() as u32);
    tokens.extend([Token::new(TokenKind::Identifier, symbol.name()), Token::fixed(TokenKind::PragmaEnd)]);
    let expression = parser.expression(range, Place { scope, token: at.range().start });
    let tree = parser.tree();
    match (tree.symbol_of(expression).map(|it| tree[it].home), symbol.member_of()) {
        (Some(Home::Module { module, name, .. }), member) => member == Some((module, name)),
        (_, Some(_)) => false,
        // An external function that is declared by its type needs that declaration.
        _ => symbol.kind() == SymbolKind::Function && symbol.data().home == Home::File,
    }
}

/// The names that any `#define` of the unit has, in inactive text too.
fn macros(project: &Project, unit: Unit) -> FxHashSet<Name> {
    let files = project.included_files(unit).into_iter().map(|it| project.file_at(it.0)).chain([project.file(unit)]);
    let config = project.config(unit);
    let texts = files.filter_map(|file| project.text(file)).chain([&config.predefined[..]]);
    let defined =
        texts.flat_map(|text| memchr::memmem::find_iter(text, b"define").map(|at| text[at + 6..].trim_ascii_start()));
    let flags = config.macros.iter().map(|(MacroFlag::Define(text) | MacroFlag::Undefine(text))| text.as_bytes());
    let word =
        |text: &[u8]| Name::new(text.split(|it| !it.is_ascii_alphanumeric() && *it != b'_').next().unwrap_or_default());
    defined.chain(flags).map(word).collect()
}
