//! Entities of a procedure that the container declares too, under new names.
//!
//! Some are *moved*, so that every use means the container's: derived types, which the host and its regions must have
//! in common, and the saved variables of procedures that are cloned. The rest are copies of what those depend on.

use omp_ast::{Attributes, DeclarationKind, Home, ProcedureKind, SymbolId, SymbolKind};
use omp_ir::{Name, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Role, declaration_kind};
use super::needs::is_interface_block;
use super::output::exported_name;
use super::printer::{Naming, Printer};
use super::redeclare::Pieces;
use super::text::Line;
use super::types::{Form, fortran_type};

#[derive(Default)]
pub struct Hoisted {
    names: FxHashMap<SymbolId, String>,
    moved: FxHashSet<SymbolId>,
    pending: Vec<SymbolId>,
    /// Declarations of generated types, which follow the user's.
    pub generated: Vec<Line>,
    /// The function that finds the calling thread's instance of each threadprivate variable or common block.
    pub accessors: FxHashMap<SymbolId, super::threadprivate::Accessor>,
}

impl Hoisted {
    pub fn is_moved(&self, symbol: SymbolId) -> bool {
        self.moved.contains(&symbol)
    }

    pub fn name(&self, symbol: SymbolId) -> Option<String> {
        self.names.get(&symbol).cloned()
    }
}

impl Printer<'_, '_> {
    /// Whether the item is the specification part of the container itself.
    pub fn is_module(&self) -> bool {
        self.tree.procedures.values().next().is_some_and(|it| it.kind == ProcedureKind::Module)
    }

    /// The name of `symbol` in the container, which declares or imports it if need be.
    pub fn container_name_of(&mut self, id: SymbolId) -> String {
        let symbol = &self.tree[id];
        match symbol.home {
            Home::Module { module, name, scope: Some(_) } if !self.is_module() => self.output.import(module, name),
            Home::Item { .. } if !self.is_module() && !symbol.has(Attributes::INTRINSIC) => self.hoist(id),
            _ => symbol.name.to_string(),
        }
    }

    /// The name of something from a module that the user's code does not name itself, such as a variant.
    pub fn foreign_name(&mut self, id: SymbolId) -> Option<String> {
        let symbol = &self.tree[id];
        let Home::Module { module, name, .. } = symbol.home else { return None };
        if self.bound(omp_lower::code::Variable::Symbol(id)).is_some() || symbol.has(Attributes::THREADPRIVATE) {
            return None;
        }
        let has_alias =
            symbol.has(Attributes::INTERNAL) && matches!(symbol.kind, SymbolKind::Function | SymbolKind::Constant);
        if has_alias && !self.output.container.is_within(module) {
            return Some(self.output.import(module, Name::new(exported_name(module, name))));
        }
        Some(self.output.import(module, name))
    }

    /// Exports under a generated name each private procedure and constant of this module that its directives name.
    pub fn export_private_names(&mut self) {
        let (tree, Some(module)) = (self.tree, self.output.container.module) else { return };
        let directives = tree.constructs.values().filter(|it| {
            matches!(
                it.kind,
                omp_ir::DirectiveKind::DeclareReduction
                    | omp_ir::DirectiveKind::DeclareVariant
                    | omp_ir::DirectiveKind::DeclareInduction
            )
        });
        for id in directives.flat_map(|it| self.index.symbols(it.directive)) {
            let symbol = &tree[id];
            let is_own = match symbol.home {
                Home::Module { module: home, .. } => home == module,
                home => self.is_module() && home != Home::File,
            };
            let alias = exported_name(module, symbol.name);
            if !is_own || !symbol.has(Attributes::INTERNAL) || self.output.container.public.contains(&alias) {
                continue;
            }
            let is_specific = self.index.declarations_of(id).iter().all(|it| !is_interface_block(tree, it.0));
            let text = match symbol.kind {
                SymbolKind::Function if is_specific => {
                    format!("interface {alias}\n  procedure {}\nend interface", symbol.name)
                }
                SymbolKind::Constant => {
                    let declaration =
                        self.static_declaration(&fortran_type(&symbol.ty), ", parameter", &alias, Naming::Container);
                    format!("{declaration} = {}", symbol.name)
                }
                _ => continue,
            };
            self.hoisted.generated.extend(Line::template(2, &text));
            self.output.container.public.push(alias);
        }
    }

    fn hoist(&mut self, id: SymbolId) -> String {
        if let Some(name) = self.hoisted.name(id) {
            return name;
        }
        let name = self.tree[id].name;
        let mut is_new = true;
        let same = self.definition_of(id).filter(|&it| self.is_defined_by_text(it)).map(|it| self.tree.text(it));
        let container = &mut self.output.container;
        let name = match same.map(|text| (container.same_types.get(&name).map(|it| *it == text), text)) {
            Some((Some(true), _)) => {
                is_new = false;
                name.to_string()
            }
            Some((None, text)) => {
                container.same_types.insert(name, text);
                container.private.push(name.to_string());
                name.to_string()
            }
            _ => self.output.container_name(&name.to_str()),
        };
        self.hoisted.names.insert(id, name.clone());
        self.hoisted.pending.extend(is_new.then_some(id));
        name
    }

    fn definition_of(&self, id: SymbolId) -> Option<TokenRange> {
        let mut statements = self.index.declarations_of(id).iter().map(|it| it.0);
        let definition = statements.find(|&it| declaration_kind(self.tree, it) == Some(DeclarationKind::Type))?;
        (self.tree[id].kind == SymbolKind::Type).then_some(self.tree[definition].range)
    }

    /// Whether it defines a `sequence` or `bind(c)` type, which is the same type as any of its name and text.
    fn is_defined_by_text(&self, definition: TokenRange) -> bool {
        let end = self.statement_end(definition.start);
        let header = self.tree.tokens_of(TokenRange::new(definition.start, end));
        header.windows(2).any(|it| it[0].text == "bind" && it[1].kind == omp_ir::TokenKind::LeftParen)
            || self.tree.tokens_of(TokenRange::at(end)).iter().any(|it| it.text == "sequence")
    }

    /// Moves the item's derived types to the container.
    pub fn move_types(&mut self) {
        for (id, _) in self.tree.symbols.iter() {
            if let Some(definition) = self.definition_of(id).filter(|&it| !self.is_defined_by_text(it)) {
                self.move_symbol(id);
                self.edits.statements.insert(definition.start, (definition.end, Vec::new()));
            }
        }
    }

    pub fn move_symbol(&mut self, id: SymbolId) {
        self.hoist(id);
        self.hoisted.moved.insert(id);
    }

    /// Writes into the container all that the item has hoisted.
    pub fn finish_hoisting(&mut self) {
        let (mut pieces, mut data, mut seen) = (Pieces::new(), Pieces::new(), FxHashSet::default());
        while let Some(id) = self.hoisted.pending.pop() {
            self.context.token = self.declaring_token(id);
            pieces.extend(self.hoisted_declaration(id));
            for range in self.storage_statements(id).into_iter().filter(|it| seen.insert(it.start)) {
                data.extend(self.spell_statements(range, Naming::Container));
            }
        }
        pieces.sort_by_key(|it| it.0);
        pieces.dedup();
        data.sort_by_key(|it| (it.1.starts_with("data"), it.0));
        for (token, text) in pieces.into_iter().chain(data) {
            let origin = self.origin(token);
            self.output.container.declarations.push(Line::Statement { origin, indent: 2, label: None, text });
        }
        self.output.container.declarations.append(&mut self.hoisted.generated);
    }

    fn hoisted_declaration(&mut self, id: SymbolId) -> Pieces {
        let (tree, token) = (self.tree, self.context.token);
        let (symbol, ty, name) = (&tree[id], fortran_type(&tree[id].ty), self.hoist(id));
        let mut statements = self.index.declarations_of(id).iter().map(|it| it.0);
        let whole = self
            .definition_of(id)
            .or_else(|| statements.find(|&it| is_interface_block(tree, it)).map(|it| tree[it].range));
        let text = match (symbol.kind, whole) {
            (SymbolKind::Type | SymbolKind::Function, Some(range)) => {
                return self.spell_statements(range, Naming::Container);
            }
            (SymbolKind::Constant, _) => self.constant(id, &name, Naming::Container),
            (SymbolKind::Variable, _) if ty.is_procedure() => {
                self.component(&ty, Some(id), &name).replace(", nopass", ", save") + " => null()"
            }
            (SymbolKind::Variable, _) if ty.is_constant() || ty.is_deferred() || symbol.has(Attributes::STATIC) => {
                let is_target =
                    symbol.has(Attributes::TARGET) || symbol.has(Attributes::THREADPRIVATE) && !ty.is_deferred();
                let declaration = self.static_declaration(
                    &ty,
                    if is_target { ", save, target" } else { ", save" },
                    &name,
                    Naming::Container,
                );
                let operator = if symbol.ty.is_pointer() { "=>" } else { "=" };
                match self.index.initializer(id) {
                    Some(value) => {
                        format!("{declaration} {operator} {}", self.spell_as(tree[value].range, Naming::Container))
                    }
                    None => declaration,
                }
            }
            // Only its type can be asked about.
            (SymbolKind::Variable, _) => self.static_declaration(&ty.base.into(), ", save", &name, Naming::Container),
            _ => self.refuse(format!("a type or saved variable whose declaration needs `{}`", symbol.name)),
        };
        vec![(token, text)]
    }

    /// The `data` and `equivalence` statements that name a variable.
    fn storage_statements(&self, id: SymbolId) -> Vec<TokenRange> {
        let (tree, symbol) = (self.tree, &self.tree[id]);
        let Home::Item { scope, .. } = symbol.home else { return Vec::new() };
        if !symbol.is_variable() || !symbol.has(Attributes::INITIALIZED | Attributes::EQUIVALENCED) {
            return Vec::new();
        }
        let statements =
            [DeclarationKind::Data, DeclarationKind::Equivalence].map(|it| self.index.specifications(scope, it));
        let ranges = statements.into_iter().flatten().map(|it| tree[it].range);
        ranges.filter(|&range| self.index.roles(range).any(|it| it.1 == Role::Symbol(id))).collect()
    }
}
