//! The specification part of an outlined body: what it needs of the scopes around its construct, as one scope.

use omp_ast::{Attributes, DeclarationKind, Home, ProcedureId, ScopeId, StmtId, StmtKind, SymbolId, SymbolKind};
use omp_ir::{Name, TokenKind, TokenRange};
use omp_lower::code::Variable;
use rustc_hash::FxHashSet;

use super::index::{declaration_kind, kind_at, scope_of, split_list};
use super::needs::{Needs, attributes_of, is_interface_block};
use super::printer::{Naming, Printer};
use super::region::Outline;
use super::types::{Form, fortran_type};

/// Statements, each with the token that orders it and gives its line.
pub type Pieces = Vec<(u32, String)>;

/// A `use` statement.
pub struct Use {
    pub module: Name,
    /// The token that names the module.
    pub token: u32,
    /// The items after `only:`.
    pub only: Option<Vec<TokenRange>>,
}

pub fn read_use(tree: &omp_ast::Tree, range: TokenRange) -> Option<Use> {
    let colons = (range.start..range.end).find(|&it| kind_at(tree, it) == TokenKind::ColonColon);
    let token = colons.unwrap_or(range.start) + 1;
    let has_only = kind_at(tree, token + 3) == TokenKind::Colon;
    let only = has_only.then(|| split_list(tree, TokenRange::new(token + 4, range.end - 1)));
    Some(Use { module: tree.tokens.get(token as usize)?.text, token, only })
}

impl Printer<'_, '_> {
    /// Writes the specification part, and gives the index of the line before which more can be declared.
    pub fn redeclare(&mut self, outline: &Outline, needs: &Needs) -> usize {
        self.repeat_uses(needs);
        self.repeat_implicit(needs);
        let point = self.context.lines.len();
        self.common_declarations(outline).into_iter().for_each(|it| self.plain(it));
        let tree = self.tree;
        let (mut pieces, mut last) = (Pieces::new(), Pieces::new());
        let mut declared = FxHashSet::default();
        for dummy in &outline.dummies {
            let name = &dummy.object.text;
            let symbol = if let Variable::Symbol(symbol) = dummy.variable { Some(symbol) } else { None };
            let own_name = |it: &SymbolId| self.context.names.get(it).map_or(tree[*it].name == **name, |it| it == name);
            declared.extend(symbol.filter(own_name));
            match symbol.filter(|&it| !tree[it].is_variable() || dummy.object.ty.is_procedure()) {
                Some(symbol) => pieces.extend(self.procedure_declarations(symbol, name, true)),
                None => {
                    let declaration = self.dummy_declaration(dummy, name, dummy.object.is_target, Naming::Procedure);
                    pieces.push((symbol.map_or(self.context.token, |it| self.declaring_token(it)), declaration));
                }
            }
        }
        // The declarations below are of originals, even where the body has a copy.
        let bindings = std::mem::take(&mut self.context.bindings);
        let typed: FxHashSet<_> = needs.typed.iter().map(|it| it.1).collect();
        for &symbol in needs.symbols.iter().filter(|&&it| declared.insert(it)) {
            self.redeclare_symbol(symbol, needs, typed.contains(&symbol), &mut pieces, &mut last);
        }
        for &statement in &needs.operators {
            pieces.extend(self.spell_statements(tree[statement].range, Naming::Procedure));
        }
        let sets = needs
            .equivalences
            .iter()
            .map(|&set| (set.start, format!("equivalence {}", self.spell_as(set, Naming::Procedure))));
        let sets: Pieces = sets.collect();
        self.context.bindings = bindings;
        if needs.calls_host && self.output.container.module.is_none() {
            pieces.extend(tree.procedures.iter().next().map(|it| self.interface_of(it.0, None)).unwrap_or_default());
        }
        pieces.sort_by_key(|it| it.0);
        pieces.dedup();
        last.sort_by_key(|it| it.0);
        let (storage, functions): (Pieces, Pieces) = last.into_iter().partition(|it| !it.1.is_empty());
        let functions = functions.into_iter().map(|(token, _)| {
            (token, self.spell_as(TokenRange::new(token, self.statement_end(token)), Naming::Procedure))
        });
        let functions: Pieces = functions.collect();
        for (token, text) in pieces.into_iter().chain(storage).chain(sets).chain(functions) {
            self.write_piece(token, text);
        }
        point
    }

    fn write_piece(&mut self, token: u32, text: String) {
        let outer = std::mem::replace(&mut self.context.token, token);
        self.line(text);
        self.context.token = outer;
    }

    /// The token after which a symbol's declaration may stand, since all that it names has been declared.
    pub fn declaring_token(&self, symbol: SymbolId) -> u32 {
        let home = if let Home::Item { token, .. } = self.tree[symbol].home { token } else { self.context.token };
        self.index.initializer(symbol).map_or(home, |it| self.tree[it].range.start)
    }

    /// The modules that `scope` uses without `only`, and that might export any name.
    pub fn whole_modules(&self, scope: ScopeId) -> Vec<Name> {
        let is_standard = |module: Name| ["omp_lib", "iso_", "ieee_"].iter().any(|it| module.to_str().starts_with(it));
        let statements = self.index.specifications(scope, DeclarationKind::Use);
        let uses = statements.into_iter().filter_map(|it| read_use(self.tree, self.tree[it].range));
        uses.filter(|it| it.only.is_none() && !is_standard(it.module)).map(|it| it.module).collect()
    }

    /// Repeats the `use` statements, without the variables and constants that the body does not need.
    fn repeat_uses(&mut self, needs: &Needs) {
        let tree = self.tree;
        let statements = needs.scopes.iter().flat_map(|&it| self.index.specifications(it, DeclarationKind::Use));
        let uses: Vec<_> =
            statements.filter_map(|it| Some((tree[it].range, read_use(tree, tree[it].range)?))).collect();
        for (range, statement) in &uses {
            let Use { module, token, only } = statement;
            let is_whole = uses.iter().any(|it| it.1.module == *module && it.1.only.is_none());
            let is_needed = |item: &&TokenRange| {
                let Some(name) = tree.tokens_of(**item).first().map(|it| it.text) else { return false };
                let found = self.index.look_up(needs.scopes.iter().rev().copied(), name);
                // An inner scope may have given the name to something else.
                let is_hidden = found.is_some_and(|it| {
                    matches!(tree[it].home, Home::Item { .. }) && !self.context.names.contains_key(&it)
                });
                kind_at(tree, item.start + 1) == TokenKind::LeftParen
                    || !is_hidden
                        && (is_whole
                            || needs.names.contains(&name)
                            || found.is_some_and(|it| tree[it].kind == SymbolKind::Type))
            };
            let start = if is_replaced_module(*module) {
                "use".into()
            } else {
                tree.text(TokenRange::new(range.start, *token))
            };
            let rest = match only {
                Some(items) => {
                    let items: Vec<_> = items.iter().filter(is_needed).map(|&it| tree.text(it)).collect();
                    if items.is_empty() {
                        continue;
                    }
                    format!("{module}, only: {}", items.join(", "))
                }
                None => tree.text(TokenRange::new(*token, range.end)),
            };
            self.write_piece(range.start, format!("{start} {rest}"));
        }
    }

    /// The variables that the repeated `use` statements list, which the compiler wants to see used.
    pub fn imported_variables(&self, needs: &Needs) -> Vec<SymbolId> {
        let tree = self.tree;
        let statements = needs.scopes.iter().flat_map(|&it| self.index.specifications(it, DeclarationKind::Use));
        let items = statements.filter_map(|it| read_use(tree, tree[it].range)?.only).flatten();
        let names = items.filter_map(|it| Some(tree.tokens_of(it).first()?.text)).filter(|it| needs.names.contains(it));
        let symbols = names.filter_map(|name| self.index.look_up(needs.scopes.iter().rev().copied(), name));
        let is_data = |it: &SymbolId| tree[*it].is_variable() && !fortran_type(&tree[*it].ty).is_procedure();
        symbols.filter(|it| matches!(tree[*it].home, Home::Module { .. })).filter(is_data).collect()
    }

    /// Repeats the outermost procedure's implicit rules, which its internal procedures rely on.
    fn repeat_implicit(&mut self, needs: &Needs) {
        let tree = self.tree;
        let rules = |it: &ScopeId| self.index.specifications(*it, DeclarationKind::Implicit);
        let outermost = tree.procedures.values().next().map(|it| it.scope);
        let inner = needs.scopes.iter().rev().map(rules).find(|it| !it.is_empty()).filter(|_| needs.clones.is_empty());
        let is_none = |rules: &Vec<StmtId>| {
            rules.iter().any(|&it| tree.tokens_of(tree[it].range).iter().any(|it| it.text == "none"))
        };
        let outer = outermost.as_ref().map(rules).unwrap_or_default();
        for statement in inner.filter(|it| outer.is_empty() || is_none(it) || is_none(&outer)).unwrap_or(outer) {
            let text = self.spell_as(tree[statement].range, Naming::Container);
            self.write_piece(tree[statement].range.start, text);
        }
    }

    /// Adds the declarations of an entity that is no dummy. Statement functions go to `last` without their text.
    fn redeclare_symbol(
        &mut self,
        id: SymbolId,
        needs: &Needs,
        is_typed: bool,
        pieces: &mut Pieces,
        last: &mut Pieces,
    ) {
        let (tree, token) = (self.tree, self.declaring_token(id));
        let (symbol, ty) = (&tree[id], fortran_type(&tree[id].ty));
        let own_name = |this: &Self, it: SymbolId| {
            this.context.names.get(&it).cloned().unwrap_or_else(|| tree[it].name.to_string())
        };
        let name = own_name(self, id);
        let names = |this: &Self, members: &[SymbolId]| {
            members.iter().map(|&it| own_name(this, it)).collect::<Vec<_>>().join(", ")
        };
        let is_shared_storage =
            (symbol.common.is_some() || needs.overlaid.contains(&id)) && !symbol.has(Attributes::THREADPRIVATE);
        match symbol.kind {
            SymbolKind::Variable if symbol.has(Attributes::CRAY_POINTEE) => {
                let pointer =
                    symbol.selector.and_then(|it| tree.symbol_of(it)).map(|it| own_name(self, it)).unwrap_or_default();
                last.extend(self.pointee_declarations(id, &pointer, &name).map(|it| (u32::MAX, it)));
            }
            SymbolKind::Variable if is_shared_storage => {
                let target = if symbol.has(Attributes::TARGET) { ", target" } else { "" };
                let volatile = if ty.has(omp_ast::types::fortran::Qualifiers::VOLATILE) { ", volatile" } else { "" };
                match ty.is_procedure() {
                    true => pieces.extend(self.procedure_declarations(id, &name, true)),
                    false => last.push((
                        0,
                        self.static_declaration(&ty, &format!("{target}{volatile}"), &name, Naming::Procedure),
                    )),
                }
                if let Some(block) = symbol.common.filter(|&it| tree[it].members.first() == Some(&id)) {
                    last.push((
                        token.max(1),
                        format!("common /{}/ {}", tree[block].name, names(self, &tree[block].members)),
                    ));
                    last.extend(self.binding_of(block));
                }
            }
            SymbolKind::Variable if is_typed => {
                pieces.push((token, self.static_declaration(&ty.scalar(), "", &name, Naming::Procedure)))
            }
            SymbolKind::Constant => pieces.push((token, self.constant(id, &name, Naming::Procedure))),
            SymbolKind::Function if symbol.has(Attributes::INTRINSIC) => {
                pieces.extend(
                    (!self.index.declarations_of(id).is_empty()).then(|| (token, format!("intrinsic :: {name}"))),
                );
            }
            SymbolKind::Function => pieces.extend(self.procedure_declarations(id, &name, true)),
            SymbolKind::StatementFunction => {
                pieces.push((token, self.static_declaration(&ty, "", &name, Naming::Procedure)));
                let statements = self.index.declarations_of(id).iter().map(|it| it.0);
                let definition =
                    statements.filter(|&it| declaration_kind(tree, it) == Some(DeclarationKind::StatementFunction));
                last.extend(definition.map(|it| (tree[it].range.start, String::new())));
            }
            SymbolKind::Namelist => {
                last.push((token.max(1), format!("namelist /{name}/ {}", names(self, &symbol.members))))
            }
            SymbolKind::Type if !self.hoisted.is_moved(id) => drop(self.container_name_of(id)),
            _ => {}
        }
    }

    /// The declarations of a Cray pointee.
    pub fn pointee_declarations(&mut self, pointee: SymbolId, pointer: &str, name: &str) -> [String; 2] {
        let declaration = self.static_declaration(&fortran_type(&self.tree[pointee].ty), "", name, Naming::Procedure);
        [declaration, format!("pointer ({pointer}, {name})")]
    }

    /// The `bind` statement of a common block, if it has one.
    pub fn binding_of(&mut self, block: SymbolId) -> Option<(u32, String)> {
        let (tree, name) = (self.tree, self.tree[block].name);
        let Home::Item { scope, .. } = tree[block].home else { return None };
        let statements = self.index.specifications(scope, DeclarationKind::Attribute);
        let range = statements.into_iter().map(|it| tree[it].range).find(|&it| {
            let tokens = tree.tokens_of(it);
            tokens[0].text == "bind"
                && tokens.windows(2).any(|pair| pair[0].kind == TokenKind::Slash && pair[1].text == name)
        })?;
        let close = (range.start..range.end).find(|&it| kind_at(tree, it) == TokenKind::RightParen)?;
        let binding = self.spell_as(TokenRange::new(range.start, close + 1), Naming::Procedure);
        Some((u32::MAX, format!("{binding} :: /{name}/")))
    }

    /// The declaration of a named constant.
    pub fn constant(&mut self, id: SymbolId, name: &str, naming: Naming) -> String {
        let (symbol, ty) = (&self.tree[id], fortran_type(&self.tree[id].ty));
        let value = match (symbol.value, super::types::Numeric::of(&ty), self.index.initializer(id)) {
            (Some(value), Some(numeric), _) if matches!(numeric.kind, omp_ast::types::fortran::Value::Constant(_)) => {
                self.value(&omp_lower::code::Expr::Integer(value), numeric)
            }
            (_, _, Some(initializer)) => self.spell_as(self.tree[initializer].range, naming),
            _ => self.refuse(format!("a region that needs the constant `{}`, whose value is not known", symbol.name)),
        };
        format!("{} = {value}", self.static_declaration(&ty, ", parameter", name, naming))
    }

    /// The user's declarations of a procedure or procedure pointer, for one called `name`.
    pub fn procedure_declarations(&mut self, id: SymbolId, name: &str, is_dummy: bool) -> Pieces {
        let tree = self.tree;
        let dropped = [
            "intent",
            "save",
            "value",
            "public",
            "private",
            "protected",
            "volatile",
            if is_dummy { "" } else { "optional" },
        ];
        let mut pieces = Pieces::new();
        for &(statement, entity) in self.index.declarations_of(id) {
            if is_interface_block(tree, statement) {
                match tree[id].name == name || is_dummy {
                    true => pieces.extend(self.interface_block(statement, id, name)),
                    false => pieces.push((entity.range.start, format!("procedure({}) :: {name}", tree[id].name))),
                }
                continue;
            }
            if !matches!(
                declaration_kind(tree, statement),
                Some(DeclarationKind::Entities | DeclarationKind::Attribute | DeclarationKind::Interface)
            ) {
                continue;
            }
            let mut attributes = attributes_of(tree, statement);
            attributes.end -= u32::from(kind_at(tree, attributes.end.wrapping_sub(1)) == TokenKind::ColonColon);
            let is_kept = |it: &TokenRange| {
                tree.tokens_of(*it).first().is_some_and(|word| !dropped.iter().any(|it| word.text == *it))
            };
            let parts = split_list(tree, attributes);
            if parts.first().is_some_and(is_kept) {
                let mut parts: Vec<_> =
                    parts.into_iter().filter(is_kept).map(|it| self.spell_as(it, Naming::Procedure)).collect();
                // gfortran gives a dummy no interface from an internal procedure of a module procedure.
                let model = self.index.symbols(attributes).find_map(|it| self.index.internal_procedures.get(&it));
                if let Some(&model) = model.filter(|_| is_dummy) {
                    let interface = self.fresh("interface");
                    pieces.extend(
                        self.interface_of(model, Some(&interface)).into_iter().map(|it| (entity.range.start, it.1)),
                    );
                    parts[0] = format!("procedure({interface})");
                }
                let rest = self.spell_as(TokenRange::new(entity.range.start + 1, entity.range.end), Naming::Procedure);
                pieces.push((entity.range.start, format!("{} :: {name}{rest}", parts.join(", "))));
            }
        }
        let (symbol, ty, token) = (&tree[id], fortran_type(&tree[id].ty), self.declaring_token(id));
        if pieces.is_empty() && ty.is_procedure() && symbol.is_variable() {
            pieces.push((token, format!("procedure({}), pointer :: {name}", self.name_of_original(id))));
        }
        if self.lacks_external(id) {
            pieces.push((token, format!("external :: {name}")));
        }
        pieces
    }

    fn name_of_original(&mut self, id: SymbolId) -> String {
        match self.tree[id].home {
            Home::Module { module, name, scope: Some(_) } => self.output.import(module, name),
            _ => self.tree[id].name.to_string(),
        }
    }

    /// An interface block in which `symbol` is called `name`.
    fn interface_block(&mut self, statement: StmtId, symbol: SymbolId, name: &str) -> Pieces {
        let old = self.context.names.insert(symbol, name.into());
        let pieces = self.spell_statements(self.tree[statement].range, Naming::Procedure);
        match old {
            Some(old) => self.context.names.insert(symbol, old),
            None => self.context.names.remove(&symbol),
        };
        pieces
    }

    /// Whether only its calls show that `symbol` is a procedure.
    pub fn lacks_external(&self, symbol: SymbolId) -> bool {
        let tree = self.tree;
        let says_so = |&(statement, _): &(StmtId, _)| {
            matches!(declaration_kind(tree, statement), Some(DeclarationKind::Interface | DeclarationKind::Entry))
                || tree
                    .tokens_of(attributes_of(tree, statement))
                    .iter()
                    .any(|it| it.text == "external" || it.text == "intrinsic")
        };
        let declarations = self.index.declarations_of(symbol);
        tree[symbol].kind == SymbolKind::Function
            && !self.index.internal_procedures.contains_key(&symbol)
            && (tree[symbol].has(Attributes::PARAMETER) || !declarations.is_empty())
            && !declarations.iter().any(says_so)
    }

    /// An interface for a procedure of the item that is defined after the region; an abstract one if it has a `name`.
    fn interface_of(&mut self, id: ProcedureId, name: Option<&str>) -> Pieces {
        let (tree, host) = (self.tree, &self.tree[id]);
        let StmtKind::Block { statements, .. } = &tree[host.body].kind else { return Pieces::new() };
        let outer = (self.context.names.clone(), std::mem::take(&mut self.context.bindings));
        self.context.names.retain(|&it, _| scope_of(tree[it].home) != Some(host.scope));
        let mut header = self.spell_declaration(host.header).concat();
        if let (Some(name), Some(own)) = (name, host.symbol.map(|it| tree[it].name)) {
            let keyword = if host.result.is_some() { "function" } else { "subroutine" };
            header = header.replacen(&format!("{keyword} {own}"), &format!("{keyword} {name}"), 1);
            header.extend(host.result.filter(|&it| tree[it].name == own).map(|_| format!(" result({own})")));
        }
        let mut texts = vec![if name.is_some() { "abstract interface" } else { "interface" }.to_owned(), header];
        let mut has_import = false;
        for &statement in statements {
            use DeclarationKind::*;
            let Some(kind) = declaration_kind(tree, statement) else { continue };
            if kind != Use && !std::mem::replace(&mut has_import, true) {
                texts.push("import".into());
            }
            let range = tree[statement].range;
            match self.edits.statements.get(&range.start) {
                _ if matches!(kind, Data | Format | StatementFunction | Entry | Namelist | Import) => {}
                Some(edit) => texts.extend(edit.1.clone()),
                None => texts.extend(self.spell_declaration(range)),
            }
        }
        (self.context.names, self.context.bindings) = outer;
        texts.extend(["end".into(), "end interface".into()]);
        texts.into_iter().map(|text| (host.header.start, text)).collect()
    }
}

/// Whether ompkit supplies the module in place of the compiler's, which `use, intrinsic` would find.
pub fn is_replaced_module(module: Name) -> bool {
    module == "omp_lib" || module == "omp_lib_kinds"
}
