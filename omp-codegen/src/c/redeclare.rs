//! Repeats a function's local types and constants in the functions that are outlined from it.

use omp_ast::types::c::{Tagged, Type};
use omp_ast::{Home, ScopeId, StmtKind, Symbol, SymbolId, SymbolKind, Tree};
use omp_ir::{Token, TokenKind, TokenRange};
use omp_lower::code::Variable;
use rustc_hash::FxHashMap;

use super::import::Declaration;
use super::literal::{closing, is_any};
use super::printer::Printer;
use super::threadprivate::is_tag_keyword;
use super::types::{Spelled, c_type, is_variably_modified, keyword};
use super::uses::Role;

/// A typedef declaration, or a specifier that defines a structure, union or enumeration.
#[derive(Clone, Copy, Debug)]
pub(super) struct Definition {
    range: TokenRange,
}

const STORAGE_CLASSES: &[&str] =
    &["static", "extern", "register", "auto", "__thread", "_Thread_local", "thread_local", "constexpr"];

/// Whether `symbol` is declared by a declarator, and not among the specifiers.
pub(super) fn has_declarator(symbol: &Symbol) -> bool {
    matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Function | SymbolKind::Type)
}

/// The definitions among the first `length` tokens that lie in no other, in order.
///
/// A typedef of a variably modified type is left out, since repeating it would evaluate its extents again.
pub(super) fn definitions(tree: &Tree, length: u32) -> Vec<Definition> {
    let tokens = tree.tokens_of(TokenRange::new(0, length));
    let mut ranges: Vec<_> = (0..tokens.len())
        .filter(|&at| is_tag_keyword(&tokens[at]))
        .filter_map(|at| {
            let close = closing(tokens, body_of(tokens, at)?);
            Some(TokenRange::new(at as u32, skip_attributes(tokens, close + 1) as u32))
        })
        .collect();
    for statement in tree.statements.values() {
        let StmtKind::Declaration(declaration) = &statement.kind else { continue };
        let typedefs =
            || declaration.entities.iter().map(|it| &tree[it.symbol]).filter(|it| it.kind == SymbolKind::Type);
        if typedefs().next().is_some() && !typedefs().any(|it| is_variably_modified(&c_type(&it.ty))) {
            ranges.push(TokenRange::new(statement.range.start, statement.range.end.saturating_sub(1)));
        }
    }
    super::disjoint(ranges).into_iter().map(|range| Definition { range }).collect()
}

/// The brace that opens the body of the specifier whose keyword is at `keyword`.
fn body_of(tokens: &[Token], keyword: usize) -> Option<usize> {
    let mut at = skip_attributes(tokens, keyword + 1);
    at += usize::from(tokens.get(at)?.kind == TokenKind::Identifier);
    if tokens[keyword].text == "enum" && tokens.get(at)?.kind == TokenKind::Colon {
        at += 1 + tokens[at + 1..].iter().take_while(|it| it.kind == TokenKind::Identifier).count();
    }
    (tokens.get(at)?.kind == TokenKind::LeftBrace).then_some(at)
}

fn skip_attributes(tokens: &[Token], mut at: usize) -> usize {
    loop {
        at = match tokens.get(at..at + 2) {
            Some([first, _]) if is_attribute(first) => closing(tokens, at + 1) + 1,
            Some([first, second]) if [first.kind, second.kind] == [TokenKind::LeftBracket; 2] => {
                closing(tokens, at) + 1
            }
            _ => return at,
        };
    }
}

pub(super) fn is_attribute(token: &Token) -> bool {
    is_any(token, &["__attribute__", "__attribute"])
}

/// The `_Alignas` specifiers and `aligned` attributes among the tokens of `range`, but for those of members.
pub(super) fn alignments(tokens: &[Token], range: TokenRange) -> Vec<TokenRange> {
    let (mut found, mut at) = (Vec::new(), range.start as usize);
    while at + 1 < (range.end as usize).min(tokens.len()) {
        let has_operand = tokens[at + 1].kind == TokenKind::LeftParen;
        let is_word = is_any(&tokens[at], &["_Alignas", "alignas", "aligned", "__aligned__"]);
        let follows_opener =
            at > 0 && matches!(tokens[at - 1].kind, TokenKind::LeftParen | TokenKind::Comma | TokenKind::ColonColon);
        if is_word && (has_operand || follows_opener && tokens[at + 1].kind == TokenKind::RightParen) {
            let end = if has_operand { closing(tokens, at + 1) } else { at };
            found.push(TokenRange::new(at as u32, end as u32 + 1));
        }
        at = if tokens[at].kind == TokenKind::LeftBrace { closing(tokens, at) } else { at } + 1;
    }
    found
}

/// `declarator` with the attributes that follow it.
pub(super) fn with_attributes(tokens: &[Token], declarator: TokenRange) -> TokenRange {
    TokenRange::new(declarator.start, skip_attributes(tokens, declarator.end as usize) as u32)
}

impl Printer<'_, '_> {
    /// Makes a typedef name, tag or enumerator of the host known in the current outlined function.
    pub fn import_type(&mut self, id: SymbolId) {
        let symbol = &self.tree[id];
        let Home::Item { token, scope } = symbol.home else { return };
        if !self.frame.imports.as_mut().is_some_and(|imports| imports.types.insert(id)) {
            return;
        }
        let declaring = self.definition_at(token);
        declaring.into_iter().for_each(|definition| self.repeat(definition, scope));
        match symbol.kind {
            SymbolKind::Tag => {
                let tokens = &self.tree.tokens;
                let keyword =
                    tokens[..=token as usize].iter().rfind(|it| is_tag_keyword(it)).filter(|it| it.text != "enum");
                let is_defining =
                    |at: u32| tokens.get(at as usize + 1).is_some_and(|it| it.kind == TokenKind::LeftBrace);
                if is_defining(token) || tokens[token as usize].text != symbol.name {
                    return;
                }
                if let Some(keyword) = keyword.filter(|_| declaring.is_none()) {
                    self.import_declaration(Variable::Symbol(id), format!("{} {};", keyword.text, symbol.name));
                }
                let own = self.frame.imports.as_ref().map_or(0, |imports| imports.own.start);
                let defining =
                    self.tree.type_references.iter().find(|it| it.1 == id && it.0 < own && is_defining(it.0));
                defining.and_then(|it| self.definition_at(it.0)).into_iter().for_each(|it| self.repeat(it, scope));
            }
            SymbolKind::Type if declaring.is_none() => {
                let ty = c_type(&symbol.ty);
                let ty = match &ty.kind {
                    omp_ast::types::c::Kind::Alias(alias) if alias.local == Some(id) => &alias.target,
                    _ => &ty,
                };
                let declarator = self.imported_type(Variable::Symbol(id), ty).declare(&symbol.name.to_str());
                let text = self.declaration(&format!("typedef {declarator} __attribute__((__unused__))"), None);
                self.import_declaration(Variable::Symbol(id), text);
            }
            _ => {}
        }
    }

    /// A name for a tag of the host that has none, or one that may be hidden.
    pub fn import_hidden_tag(&mut self, id: SymbolId, tagged: &Tagged) -> Option<String> {
        if let Some(name) = self.frame.imports.as_ref()?.tags.get(&id) {
            return Some(name.clone());
        }
        let Home::Item { token, scope } = self.tree[id].home else { return None };
        self.import_type(id);
        let name = match tagged.tag {
            Some(tag) => {
                let name = self.fresh(&tag.to_str());
                let text = format!("typedef {} {tag} {name} __attribute__((__unused__));", keyword(tagged));
                self.frame.imports.as_mut()?.declarations.push(Declaration { token, scope: Some(scope), text });
                name
            }
            None => {
                let open = self.tree.tokens[token as usize..].iter().position(|it| it.kind == TokenKind::LeftBrace)?;
                format!("{} {}", keyword(tagged), self.made_tag(token + open as u32))
            }
        };
        self.frame.imports.as_mut()?.tags.insert(id, name.clone());
        Some(name)
    }

    /// The tag that the repeated body at `open` gets, for want of one.
    fn made_tag(&mut self, open: u32) -> String {
        let names = &mut self.preamble.names;
        self.made_names.entry(format!("{{ {open}")).or_insert_with(|| names.local("tag")).clone()
    }

    fn definition_at(&self, token: u32) -> Option<Definition> {
        let all = &self.uses.definitions;
        all.get(all.partition_point(|it| it.range.end <= token)).copied().filter(|it| it.range.contains(token))
    }

    fn repeat(&mut self, Definition { range }: Definition, scope: ScopeId) {
        if !self.frame.imports.as_mut().is_some_and(|imports| imports.definitions.insert(range.start)) {
            return;
        }
        let tree = self.tree;
        let tokens = &tree.tokens[..];
        let (mut text, mut copied) = (String::new(), range.start);
        let is_typedef = tree.tokens_of(range).iter().any(|it| it.text == "typedef");
        for at in range.indices().filter(|&at| is_tag_keyword(&tokens[at])) {
            let Some(open) = body_of(tokens, at) else { continue };
            self.frame.imports.iter_mut().for_each(|imports| imports.repeats_structure = true);
            // An anonymous member must stay anonymous.
            let is_member = at != range.start as usize
                && tokens
                    .get(skip_attributes(tokens, closing(tokens, open) + 1))
                    .is_some_and(|it| it.kind == TokenKind::Semicolon);
            let tag = skip_attributes(tokens, at + 1);
            if !is_member && tokens[tag].kind != TokenKind::Identifier {
                text += &self.declaration_tokens(TokenRange::new(copied, tag as u32));
                text += &format!(" {} ", self.made_tag(open as u32));
                copied = tag as u32;
            }
        }
        text += &self.declaration_tokens(TokenRange::new(copied, range.end));
        if is_typedef {
            text = text.replacen("typedef", "__attribute__((__unused__)) typedef", 1);
        }
        let text = self.packed_as(range.start, self.declaration(&text, None));
        if let Some(imports) = &mut self.frame.imports {
            imports.declarations.push(Declaration { token: range.start, scope: Some(scope), text });
        }
    }

    /// `declaration` among all the host's `#pragma pack` lines, so that it is laid out as it was at `token`.
    fn packed_as(&self, token: u32, declaration: String) -> String {
        let [before, after] = self.pragmas_around(TokenRange::at(token), "pack");
        [before, vec![declaration], after].concat().join("\n")
    }

    /// Tokens of a declaration that is repeated at the top of an outlined function.
    fn declaration_tokens(&mut self, range: TokenRange) -> String {
        for index in range.indices() {
            if matches!(self.uses.roles[index], Role::Name(it, access) if self.tree[it].is_variable() && access != omp_ast::Access::Inquire && self.tree[it].value.is_none())
            {
                self.refuse(
                    Some(index as u32),
                    "a type whose size depends on a variable cannot be defined again for a region",
                );
            }
        }
        self.among_imports(|this| this.user_tokens(range, &FxHashMap::default()))
    }

    /// Runs `print` for text that is not evaluated, and that no private copy is in scope of.
    fn among_imports(&mut self, print: impl FnOnce(&mut Self) -> String) -> String {
        let bindings = std::mem::take(&mut self.frame.bindings);
        let outer = std::mem::replace(&mut self.inquiring, true);
        let text = print(self);
        (self.frame.bindings, self.inquiring) = (bindings, outer);
        text
    }

    /// The specifiers of the declaration of `symbol`, and its own declarator.
    fn declaration_of(&self, symbol: SymbolId) -> Option<(TokenRange, TokenRange)> {
        let statement = &self.tree[*self.uses.declarations.get(&symbol)?];
        let StmtKind::Declaration(declaration) = &statement.kind else { return None };
        let first = declaration.entities.iter().find(|it| has_declarator(&self.tree[it.symbol]))?;
        let Home::Item { token, .. } = self.tree[symbol].home else { return None };
        let entities = &declaration.entities;
        let own = entities.get(entities.partition_point(|it| it.range.end <= token)).filter(|it| it.symbol == symbol);
        let own = own.or_else(|| entities.iter().find(|it| it.symbol == symbol))?;
        Some((TokenRange::new(statement.range.start, first.range.start), own.range))
    }

    pub fn initializer_of(&self, symbol: SymbolId) -> Option<omp_ast::ExprId> {
        let StmtKind::Declaration(declaration) = &self.tree[*self.uses.declarations.get(&symbol)?].kind else {
            return None;
        };
        declaration.entities.iter().find(|it| it.symbol == symbol)?.initializer
    }

    /// A typedef made from the declaration of `variable`, whose type has a part that cannot be spelled.
    pub fn declared_type(&mut self, variable: Variable, ty: &Type) -> Option<Spelled> {
        let Variable::Symbol(symbol) = variable else { return None };
        let (specifiers, declarator) = self.declaration_of(symbol).filter(|_| !is_variably_modified(ty))?;
        let Home::Item { token, .. } = self.tree[symbol].home else { return None };
        let name = self.fresh(&format!("{}_type", self.tree[symbol].name));
        let text = if self.tree.tokens_of(specifiers).iter().any(|it| is_any(it, &["__auto_type", "auto"])) {
            let value = self.initializer_of(symbol).map(|it| self.among_imports(|this| this.user_expression(it)));
            format!("__typeof__(((void)0, {})) {name}", value?)
        } else {
            let storage =
                self.tree.tokens_of(specifiers).iter().take_while(|it| is_any(it, STORAGE_CLASSES)).count() as u32;
            let before =
                [(specifiers.start + storage, specifiers.end), (declarator.start, token), (token + 1, declarator.end)];
            let [specifiers, before, after] =
                before.map(|(start, end)| self.declaration_tokens(TokenRange::new(start, end)));
            format!("{specifiers} {before}{name}{after}")
        };
        self.import_declaration(variable, format!("typedef {text};"));
        Some(Spelled::named(name))
    }

    /// The specifiers, each followed by a blank, that give a copy of `symbol` the alignment of its declaration.
    pub fn alignment(&mut self, symbol: SymbolId) -> String {
        let pieces: Vec<_> = match self.declaration_of(symbol) {
            Some((specifiers, declarator)) => {
                let tokens = &self.tree.tokens;
                let ranges =
                    [specifiers, with_attributes(tokens, declarator)].into_iter().flat_map(|it| alignments(tokens, it));
                ranges.map(|range| self.declaration_tokens(range)).collect()
            }
            None if self.tree[symbol].home == Home::File => self.prototypes.alignments(self.tree[symbol].name),
            None => Vec::new(),
        };
        let specifier = |piece: String| match piece.starts_with("_Alignas") || piece.starts_with("alignas") {
            true => piece + " ",
            false => format!("__attribute__(({piece})) "),
        };
        pieces.into_iter().map(specifier).collect()
    }
}
