//! What an outlined body needs from its host beyond its captures, found before anything is written.

use omp_ast::types::fortran::{Base, Type, Value};
use omp_ast::{Attributes, DeclarationKind, Home, ProcedureId, ScopeId, StmtId, SymbolId, SymbolKind, Tree};
use omp_ir::{Name, TokenKind, TokenRange};
use omp_lower::code::{Code, Expr, LocalKind, RegionId, Stmt, Ty, Variable};
use rustc_hash::FxHashSet;

use super::index::{Index, declaration_kind, is_procedure_scope, kind_parameter, outwards, split_list};
use super::types::fortran_type;

#[derive(Default)]
pub struct Needs {
    /// The scopes around the region, outermost first.
    pub scopes: Vec<ScopeId>,
    /// The entities of those scopes that it names or that their declarations name, in order of discovery.
    pub symbols: Vec<SymbolId>,
    /// The variables that it uses without naming them, and the dummy procedures that it calls.
    pub indirect: Vec<SymbolId>,
    /// The threadprivate variables that it names.
    pub threadprivate: Vec<SymbolId>,
    /// Each statement entity with the variable that gives it its type.
    pub typed: Vec<(SymbolId, SymbolId)>,
    /// The internal procedures that it reaches.
    pub clones: Vec<ProcedureId>,
    /// The interface blocks for operators, assignment and input/output, which no name leads to.
    pub operators: Vec<StmtId>,
    /// The parenthesised `equivalence` sets that extend its common blocks.
    pub equivalences: Vec<TokenRange>,
    /// The variables of those sets.
    pub overlaid: FxHashSet<SymbolId>,
    /// Every name that it holds.
    pub names: FxHashSet<Name>,
    /// Whether it calls the procedure that it comes from.
    pub calls_host: bool,
}

struct Finder<'a> {
    tree: &'a Tree,
    index: &'a Index,
    needs: Needs,
    /// Symbols to look into, and whether the body itself names each.
    pending: Vec<(SymbolId, bool)>,
    seen: FxHashSet<(SymbolId, bool)>,
    declared: FxHashSet<SymbolId>,
    /// The `equivalence` sets of the scopes around the region that have not been taken.
    sets: Vec<TokenRange>,
}

pub fn needs(tree: &Tree, code: &Code, index: &Index, region: RegionId) -> Needs {
    let mut finder = Finder {
        tree,
        index,
        needs: Needs::default(),
        pending: Vec::new(),
        seen: FxHashSet::default(),
        declared: FxHashSet::default(),
        sets: Vec::new(),
    };
    let mut copied = Vec::new();
    finder.region(code, region, &mut copied);
    let is_inside = |scope: &ScopeId| {
        copied.iter().any(|it| it.contains_range(tree[*scope].range)) && !is_procedure_scope(tree, *scope)
    };
    let place = tree[code.regions[region].construct].place;
    finder.needs.scopes = outwards(tree, place.scope).filter(|it| !is_inside(it)).collect();
    finder.needs.scopes.reverse();
    for scope in finder.needs.scopes.clone() {
        finder.scope(scope);
    }
    while let Some((symbol, is_direct)) = finder.pending.pop() {
        finder.symbol(symbol, is_direct);
    }
    finder.needs.clones.sort_by_key(|it| it.into_raw());
    finder.needs
}

impl Finder<'_> {
    fn region(&mut self, code: &Code, region: RegionId, copied: &mut Vec<TokenRange>) {
        let tree = self.tree;
        for capture in &code.regions[region].captures {
            match capture.variable {
                Variable::Symbol(symbol) => self.add(symbol, true),
                Variable::Local(local) => self.local(&code.locals[local].kind),
            }
        }
        let mut inner = Vec::new();
        for statement in &code.regions[region].body {
            statement.walk(&mut |statement| match statement {
                Stmt::Source(source, _) if !copied.last().is_some_and(|it| it.contains_range(tree[*source].range)) => {
                    copied.push(tree[*source].range);
                    self.range(tree[*source].range, true);
                }
                Stmt::Privatize(copies, _) => copies.iter().for_each(|it| {
                    self.add(it.symbol, true);
                    it.part.into_iter().for_each(|part| self.range(tree[part].range, true));
                }),
                Stmt::Let(local, _) => self.local(&code.locals[*local].kind),
                Stmt::Export(parcel, ..) | Stmt::Import(parcel, _) => {
                    code.parcels[*parcel].symbols.iter().for_each(|&it| self.add(it, true));
                }
                Stmt::Launch(region, _) => inner.push(*region),
                _ => {}
            });
            statement.walk_expressions(&mut |expression| match expression {
                Expr::Source(source) => self.range(tree[*source].range, true),
                Expr::Symbol(symbol) => self.add(*symbol, true),
                _ => {}
            });
        }
        inner.into_iter().for_each(|region| self.region(code, region, copied));
    }

    fn local(&mut self, kind: &LocalKind) {
        if let LocalKind::Value(Ty::Host(ty)) | LocalKind::Alias(ty) = kind {
            self.type_of(&fortran_type(ty), false);
        }
    }

    fn scope(&mut self, scope: ScopeId) {
        let tree = self.tree;
        for statement in self.index.specifications(scope, DeclarationKind::Implicit) {
            self.range(tree[statement].range, false);
        }
        for statement in self.index.specifications(scope, DeclarationKind::Interface) {
            let tokens = tree.tokens_of(tree[statement].range);
            if matches!(tokens, [first, _, third, ..] if first.text == "interface" && third.kind == TokenKind::LeftParen)
            {
                self.needs.operators.push(statement);
                self.range(tree[statement].range, false);
            }
        }
        for statement in self.index.specifications(scope, DeclarationKind::Equivalence) {
            let range = tree[statement].range;
            self.sets.extend(split_list(tree, TokenRange::new(range.start + 1, range.end - 1)));
        }
        // A variable that shares storage with a common block is part of it.
        let is_common = |needs: &Needs, it: SymbolId| tree[it].common.is_some() || needs.overlaid.contains(&it);
        let mut rest = self.sets.clone();
        while let Some(at) = rest.iter().position(|&set| self.index.symbols(set).any(|it| is_common(&self.needs, it))) {
            self.needs.overlaid.extend(self.index.symbols(rest.swap_remove(at)).filter(|&it| tree[it].is_variable()));
        }
    }

    fn add(&mut self, symbol: SymbolId, is_direct: bool) {
        if self.seen.insert((symbol, is_direct)) {
            self.pending.push((symbol, is_direct));
        }
    }

    fn range(&mut self, range: TokenRange, is_direct: bool) {
        let tree = self.tree;
        for (at, token) in (range.start..).zip(tree.tokens_of(range)) {
            let name = (token.kind == TokenKind::Identifier).then_some(token.text);
            self.needs.names.extend(name.or_else(|| Some(kind_parameter(tree, at)?.0)));
        }
        self.index.symbols(range).for_each(|symbol| self.add(symbol, is_direct));
        let first = tree.variant_calls.partition_point(|it| tree[it.call].range.end <= range.start);
        for call in tree.variant_calls[first..].iter().take_while(|it| tree[it.call].range.end <= range.end) {
            for choice in &call.choices {
                self.add(choice.function, is_direct);
                let conditions = choice.conditions.iter().flat_map(|&it| self.index.symbols(tree[it].range));
                conditions.for_each(|symbol| self.add(symbol, false));
            }
        }
    }

    /// What a declaration of `ty` names. Bounds and lengths are passed, unless the entity `is_static`.
    fn type_of(&mut self, ty: &Type, is_static: bool) {
        let mut values = match &ty.base {
            Base::Numeric { kind, .. } => vec![*kind],
            Base::Character(parameters) => vec![parameters.0],
            _ => Vec::new(),
        };
        if is_static {
            values.extend(ty.bounds().iter().flat_map(|it| [it.0, it.1]).chain(super::types::Form::length(ty)));
        }
        for value in values {
            if let Value::Expression(expression) = value {
                self.range(self.tree[expression].range, false);
            }
        }
        if let Base::Derived(derived) = &ty.base {
            derived.local.into_iter().for_each(|it| self.add(it, false));
        }
    }

    fn symbol(&mut self, id: SymbolId, is_direct: bool) {
        let (tree, index) = (self.tree, self.index);
        let symbol = &tree[id];
        self.needs.names.insert(symbol.name);
        let host = tree.procedures.values().next();
        if symbol.kind == SymbolKind::Function && host.is_some_and(|it| it.symbol == Some(id)) {
            self.needs.calls_host = true;
            return;
        }
        if index.statement_entities.contains(&id) {
            if let Some(outer) = index.typing_variable(tree, id) {
                self.needs.typed.push((id, outer));
                self.add(outer, true);
            }
            return;
        }
        if let Some(&procedure) = index.internal_procedures.get(&id) {
            if self.declared.insert(id) {
                self.needs.clones.push(procedure);
                self.clone_of(procedure);
            }
            return;
        }
        if is_direct && symbol.is_variable() && symbol.has(Attributes::THREADPRIVATE) {
            self.needs.threadprivate.push(id);
        }
        let Home::Item { scope, .. } = symbol.home else { return };
        if !self.needs.scopes.contains(&scope) || symbol.has(Attributes::DIRECTIVE_LOCAL) {
            return;
        }
        let is_new = self.declared.insert(id);
        let is_shared_storage = symbol.common.is_some() || self.needs.overlaid.contains(&id);
        let is_passed = match symbol.kind {
            SymbolKind::Variable => {
                !is_direct && !is_shared_storage && !symbol.has(Attributes::THREADPRIVATE | Attributes::CRAY_POINTEE)
            }
            _ => symbol.has(Attributes::PARAMETER) && is_new,
        };
        self.needs.indirect.extend(is_passed.then_some(id));
        if is_new {
            self.needs.symbols.push(id);
            self.declaration_of(id, is_shared_storage);
        }
    }

    /// A clone sees the names of the outermost procedure; the rest it declares itself.
    fn clone_of(&mut self, procedure: ProcedureId) {
        let tree = self.tree;
        let range = tree[procedure].range;
        let (pending, seen) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.seen));
        self.range(range, false);
        let found = std::mem::replace(&mut self.pending, pending);
        self.seen = seen;
        let is_own = |it: SymbolId| {
            !self.index.statement_entities.contains(&it)
                && matches!(tree[it].home, Home::Item { scope, .. } if tree[scope].procedure == Some(procedure))
        };
        let found: Vec<_> = found.into_iter().filter(|it| !is_own(it.0)).collect();
        found.into_iter().for_each(|(symbol, _)| self.add(symbol, false));
    }

    fn declaration_of(&mut self, id: SymbolId, is_shared_storage: bool) {
        let (tree, index) = (self.tree, self.index);
        let (symbol, ty) = (&tree[id], fortran_type(&tree[id].ty));
        let pointer =
            symbol.selector.filter(|_| symbol.has(Attributes::CRAY_POINTEE)).and_then(|it| tree.symbol_of(it));
        pointer.into_iter().for_each(|it| self.add(it, false));
        index.pointees.get(&id).into_iter().flatten().for_each(|&it| self.add(it, true));
        self.type_of(&ty, is_shared_storage || pointer.is_some() || symbol.kind != SymbolKind::Variable);
        match symbol.kind {
            SymbolKind::Variable if is_shared_storage && !symbol.has(Attributes::THREADPRIVATE) => {
                symbol.common.iter().flat_map(|&it| &tree[it].members).for_each(|&it| self.add(it, true));
                let (taken, rest): (Vec<_>, _) =
                    self.sets.iter().partition(|&&set| index.symbols(set).any(|it| it == id));
                self.sets = rest;
                taken.iter().for_each(|&set| self.range(set, true));
                self.needs.equivalences.extend(taken);
            }
            SymbolKind::Namelist => symbol.members.iter().for_each(|&it| self.add(it, false)),
            SymbolKind::Constant if symbol.value.is_none() => {
                index.initializer(id).into_iter().for_each(|it| self.range(tree[it].range, false));
            }
            _ => {}
        }
        if matches!(symbol.kind, SymbolKind::Function | SymbolKind::StatementFunction)
            || matches!(ty.base, Base::Procedure(_))
        {
            for &(statement, entity) in index.declarations_of(id) {
                let is_whole = is_interface_block(tree, statement)
                    || declaration_kind(tree, statement) == Some(DeclarationKind::StatementFunction);
                let range = if is_whole { tree[statement].range } else { attributes_of(tree, statement) };
                self.range(range, false);
                self.range(TokenRange::new(entity.range.start + 1, entity.range.end), false);
            }
        }
    }
}

pub fn is_interface_block(tree: &Tree, statement: StmtId) -> bool {
    declaration_kind(tree, statement) == Some(DeclarationKind::Interface)
        && tree.tokens_of(tree[statement].range).first().is_some_and(|it| it.text != "procedure")
}

/// The tokens of a declaration before its first entity.
pub fn attributes_of(tree: &Tree, statement: StmtId) -> TokenRange {
    let range = tree[statement].range;
    let omp_ast::StmtKind::Declaration(declaration) = &tree[statement].kind else { return range };
    TokenRange::new(range.start, declaration.entities.first().map_or(range.start, |it| it.range.start))
}
