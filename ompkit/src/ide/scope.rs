//! The variables that can be named at a place.

use omp_ast::{Attributes, Db, Home, Item, ItemKind, Symbol, SymbolKind, tree};
use omp_ir::{Language, Name, Token, TokenKind};

use super::Cursor;
use crate::{Project, Unit};

/// A name and its type, if that is known.
type Variable = (Name, String);

fn variable(symbol: &Symbol) -> Variable {
    (symbol.name, symbol.ty.declaration(&symbol.name.to_str()).unwrap_or_default())
}

impl Project {
    /// Innermost first, so a name that is listed twice is hidden the second time.
    pub(super) fn variables_in_scope(&self, cursor: Cursor) -> Vec<Variable> {
        let item = self.items_in(cursor.unit, cursor.span()).next();
        let mut variables = item.map(|item| self.locals(item, cursor)).unwrap_or_default();
        if let Some(outline) = self.front_end(cursor.unit).outline(&self.db, cursor.unit.0) {
            let is_earlier = |token: u32| {
                let span = outline.origins.spans[token as usize];
                span.file != cursor.file || span.range.end() <= cursor.offset.into()
            };
            let globals = outline.declarations.iter().filter(|it| it.kind == SymbolKind::Variable && !it.system);
            variables.extend(globals.filter(|it| is_earlier(it.token)).map(|it| (it.name, String::new())));
        } else if let Some(item) = item {
            self.add_module_variables(item, &mut variables);
        }
        variables
    }

    fn locals(&self, item: Item<'_>, cursor: Cursor) -> Vec<Variable> {
        let (tree, spans) = (tree(&self.db, item), &item.origins(&self.db).spans);
        let before = spans.iter().rposition(|it| it.file == cursor.file && it.range.start() < cursor.offset.into());
        let here = before.unwrap_or_default() as u32;
        let mut scopes: Vec<_> = tree.scopes.values().filter(|scope| scope.range.contains(here)).collect();
        scopes.sort_by_key(|scope| scope.range.indices().len());
        let is_visible = |symbol: &&Symbol| match symbol.home {
            _ if !symbol.is_variable() || symbol.has(Attributes::DIRECTIVE_LOCAL | Attributes::SYSTEM) => false,
            Home::Item { token, .. } if tree.language == Language::C => token < here,
            // Fortran declares the very word that is being typed.
            _ if symbol.has(Attributes::IMPLICIT) => {
                (0..).zip(&tree.tokens).any(|(index, token)| index != here && token.text == symbol.name)
            }
            _ => true,
        };
        let declared = scopes.into_iter().flat_map(|scope| scope.symbols.iter().map(|&it| &tree[it]));
        let imported = tree.symbols.values().filter(|it| !matches!(it.home, Home::Item { .. }));
        declared.chain(imported).filter(is_visible).map(variable).collect()
    }

    /// Adds those of the module around `item`, and of the modules that either uses.
    fn add_module_variables(&self, item: Item<'_>, variables: &mut Vec<Variable>) {
        let unit = Unit(item.unit(&self.db));
        let host = item.module(&self.db).and_then(|name| self.specification(unit, name));
        let mut pending: Vec<_> = [item].into_iter().chain(host).collect();
        variables.extend(host.into_iter().flat_map(|host| self.module_variables(host)).map(variable));
        let mut next = 0;
        while let Some(&user) = pending.get(next) {
            next += 1;
            for (name, only) in use_statements(user.tokens(&self.db)) {
                let Some(module) = self.specification(unit, name) else { continue };
                let public = self.module_variables(module).filter(|it| !it.has(Attributes::INTERNAL));
                let is_listed = |it: &&Symbol| only.is_none_or(|list| is_plainly_listed(list, it.name));
                variables.extend(public.filter(is_listed).map(variable));
                if only.is_none() && !pending.contains(&module) {
                    pending.push(module);
                }
            }
        }
    }

    fn specification(&self, from: Unit, module: Name) -> Option<Item<'_>> {
        let units = [from].into_iter().chain(self.db.nearest_module_source(module, from.0.file(&self.db)).map(Unit));
        let mut items = units.flat_map(|unit| &self.items(unit).items).copied();
        items.find(|it| it.kind(&self.db) == ItemKind::Declarations && it.module(&self.db) == Some(module))
    }

    fn module_variables<'p>(&'p self, specification: Item<'p>) -> impl Iterator<Item = &'p Symbol> {
        let tree = tree(&self.db, specification);
        let scope = tree.procedures.values().next().map(|module| &tree[module.scope]);
        scope.into_iter().flat_map(|scope| &scope.symbols).map(|&it| &tree[it]).filter(|it| it.is_variable())
    }
}

/// The module of each `use` statement, with its `only` list.
fn use_statements(tokens: &[Token]) -> impl Iterator<Item = (Name, Option<&[Token]>)> {
    let statements = tokens.split(|token| matches!(token.kind, TokenKind::StatementEnd | TokenKind::PragmaEnd));
    statements.filter_map(|statement| {
        let (_, rest) = statement.split_first().filter(|it| it.0.text == "use")?;
        let start = rest.iter().position(|token| token.kind == TokenKind::ColonColon).map_or(0, |it| it + 1);
        let (name, list) = rest[start..].split_first()?;
        Some((name.text, list.iter().position(|token| token.kind == TokenKind::Colon).map(|colon| &list[colon + 1..])))
    })
}

fn is_plainly_listed(list: &[Token], name: Name) -> bool {
    list.split(|token| token.kind == TokenKind::Comma).any(|entry| matches!(entry, [only] if only.text == name))
}
