//! Decisions about an item that must be made before any of it is written.

use std::rc::Rc;

use omp_ast::{Attributes, DeclarationKind, Home, ProcedureId, StmtKind, SymbolId, SymbolKind};
use omp_ir::{TokenKind, TokenRange};
use omp_lower::code::{CaptureMode, Region, RegionId, Variable};
use rustc_hash::FxHashSet;

use super::index::{Role, declaration_kind, kind_at, scope_of};
use super::needs::needs;
use super::printer::Printer;
use super::redeclare::{is_replaced_module, read_use};
use super::source::Parent;

impl Printer<'_, '_> {
    pub fn plan(&mut self) {
        let (tree, code) = (self.tree, self.code);
        self.needs = code.regions.iter().map(|(id, _)| (id, Rc::new(needs(tree, code, self.index, id)))).collect();
        self.plan_uses();
        self.plan_variants();
        self.export_private_names();
        if self.is_module() {
            return self.export_threadprivate();
        }
        for (&pointer, pointees) in self.index.pointees.iter().filter(|it| tree[*it.0].has(Attributes::THREADPRIVATE)) {
            self.context.token = self.declaring_token(pointees[0]);
            self.refuse(format!("the threadprivate Cray pointer `{}`", tree[pointer].name));
        }
        code.regions.iter().for_each(|(region, _)| self.uncover(region));
        let cloned = self.cloned();
        let is_owned = |symbol: &omp_ast::Symbol| match symbol.home {
            Home::Item { scope, .. } => tree[scope].procedure.is_some_and(|it| cloned.contains(&it)),
            _ => false,
        };
        let saved = tree
            .symbols
            .iter()
            .filter(|(id, it)| self.is_local_variable(*id) && it.has(Attributes::STATIC) && is_owned(it));
        saved.map(|it| it.0).collect::<Vec<_>>().into_iter().for_each(|symbol| self.move_symbol(symbol));
        let has_threadprivate = tree.symbols.values().any(|it| it.is_variable() && it.has(Attributes::THREADPRIVATE));
        let owns_threadprivate =
            tree.symbols.values().any(|it| it.has(Attributes::THREADPRIVATE) && matches!(it.home, Home::Item { .. }));
        if !code.regions.is_empty() || !code.parcels.is_empty() || owns_threadprivate {
            self.move_types();
        }
        for (procedure, _) in tree.procedures.iter() {
            self.plan_declarations(procedure);
            if has_threadprivate {
                self.plan_getters(procedure);
            }
            if has_threadprivate || !code.regions.is_empty() {
                self.spell_out_save(procedure);
            }
        }
        let inside = code.replacements.iter().flat_map(|it| self.index.symbols(it.range));
        self.edits.named_inside = inside.chain(self.needs.values().flat_map(|it| it.symbols.iter().copied())).collect();
        let outermost = code.regions.values().filter(|it| tree[it.construct].parent.is_none());
        for capture in outermost.flat_map(|it| &it.captures).filter(|it| it.mode != CaptureMode::Shape) {
            if let Variable::Symbol(symbol) = capture.variable
                && self.is_local_variable(symbol)
            {
                self.edits.named_outside.insert(symbol);
            }
        }
        self.plan_formats();
        self.plan_parents();
    }

    /// The internal procedures that some region has a copy of.
    pub fn cloned(&self) -> FxHashSet<ProcedureId> {
        self.needs.values().flat_map(|it| it.clones.iter().copied()).collect()
    }

    /// Renames what keeps the launch of a region from naming a variable that the region uses indirectly.
    fn uncover(&mut self, region: RegionId) {
        let (tree, needs) = (self.tree, self.needs[&region].clone());
        let can_rename = |id: SymbolId| {
            let is_listed =
                || tree.symbols.values().any(|it| it.kind == SymbolKind::Namelist && it.members.contains(&id));
            let is_internal =
                scope_of(tree[id].home).and_then(|it| tree[it].procedure).is_some_and(|it| tree[it].host.is_some());
            tree[id].is_variable()
                && matches!(tree[id].home, Home::Item { .. })
                && !tree[id].has(Attributes::RESULT)
                && (is_internal || !tree[id].has(Attributes::PARAMETER))
                && !is_listed()
        };
        let modules: Vec<_> = needs.scopes.iter().map(|&it| self.whole_modules(it)).collect();
        for &hidden in &needs.indirect {
            let Some(depth) = needs.scopes.iter().position(|&it| Some(it) == scope_of(tree[hidden].home)) else {
                continue;
            };
            let name = tree[hidden].name;
            let hiders: Vec<_> =
                needs.scopes[depth + 1..].iter().filter_map(|&it| self.index.look_up([it], name)).collect();
            let may_be_hidden =
                !hiders.is_empty() || modules[depth + 1..].iter().flatten().any(|it| !modules[depth].contains(it));
            let renamed = if may_be_hidden && can_rename(hidden) { vec![hidden] } else { hiders };
            for symbol in renamed {
                if !can_rename(symbol) {
                    self.context.token = tree[self.code.regions[region].construct].directive.start;
                    self.refuse(format!("a region that uses two entities called `{name}`; rename one"));
                } else if !self.edits.renamed.contains_key(&symbol) {
                    let name = self.fresh(&name.to_str());
                    self.edits.renamed.insert(symbol, name);
                }
            }
        }
    }

    /// Drops `intrinsic` from each `use` of `omp_lib`, in interface bodies too.
    fn plan_uses(&mut self) {
        let tree = self.tree;
        for (start, words) in (0..).zip(tree.tokens.windows(3)) {
            if words[0].text != "use" || words[1].kind != TokenKind::Comma || words[2].text != "intrinsic" {
                continue;
            }
            let range = TokenRange::new(start, self.statement_end(start));
            if let Some(statement) = read_use(tree, range).filter(|it| is_replaced_module(it.module)) {
                let text = format!("use {}", tree.text(TokenRange::new(statement.token, range.end)));
                self.edits.statements.insert(start, (range.end, vec![text]));
            }
        }
    }

    fn plan_declarations(&mut self, procedure: ProcedureId) {
        let tree = self.tree;
        let mut named = Vec::new();
        for statement in tree.children(tree[procedure].body) {
            let range = tree[statement].range;
            match declaration_kind(tree, statement) {
                Some(DeclarationKind::StatementFunction) | None => named.push(range),
                Some(_) => {
                    let starts = std::iter::successors(Some(range.start), |&it| {
                        Some(self.statement_end(it)).filter(|&it| it < range.end)
                    });
                    let starts: Vec<_> = starts.collect();
                    self.edits.declarations.extend(starts);
                }
            }
        }
        if !self.code.replacements.is_empty() {
            let roles = named.into_iter().flat_map(|it| self.index.roles(it)).filter(|it| !self.is_replaced(it.0));
            let symbols = roles.filter_map(|it| if let Role::Symbol(symbol) = it.1 { Some(symbol) } else { None });
            let symbols: Vec<_> = symbols.collect();
            self.edits.named_outside.extend(symbols);
        }
    }

    fn is_replaced(&self, token: u32) -> bool {
        let replacements = &self.code.replacements;
        replacements
            .get(replacements.partition_point(|it| it.range.end <= token))
            .is_some_and(|it| it.range.contains(token))
    }

    /// Gives a name to the array of each associate name for `array%component` that a region shares.
    fn plan_parents(&mut self) {
        let tree = self.tree;
        let names = tree.statements.values().flat_map(|it| match &it.kind {
            StmtKind::Associate { names, .. } => &names[..],
            _ => &[],
        });
        for &symbol in names.filter(|it| self.edits.named_inside.contains(it)).collect::<Vec<_>>() {
            let Some(selector) = tree[symbol].selector else { continue };
            let owners = tree.designator_path(selector).filter_map(|it| match tree[it].kind {
                omp_ast::ExprKind::Member { base, .. } => Some(base),
                _ => None,
            });
            let Some(array) = owners.filter(|&it| tree[it].ty.rank() > 0).last() else { continue };
            let rest = TokenRange::new(tree[array].range.end, tree[selector].range.end);
            let base = tree.base_variable(selector);
            let has = |region: &Region, symbol| {
                region.captures.iter().any(|it| Some(it.variable) == Option::map(symbol, Variable::Symbol))
            };
            let is_seen_twice = |it: &&Region| has(it, Some(symbol)) && (it.deferred || has(it, base));
            if self.index.symbols(rest).any(|it| tree[it].is_variable()) {
                // A copy does, unless the array is in use too or the region outlives the copy.
                if let Some(region) = self.code.regions.values().find(is_seen_twice) {
                    self.context.token = tree[region.construct].directive.start;
                    self.refuse(format!("this use of `{}`, a subscripted component of an array", tree[symbol].name));
                }
            } else if !self.code.regions.is_empty() {
                let parent = Parent { name: self.fresh("array"), array, rest };
                self.edits.selectors.insert(rest.end, symbol);
                self.edits.parents.insert(symbol, parent);
            }
        }
    }

    /// Takes out the formats that lie in a replacement or that only replacements use.
    fn plan_formats(&mut self) {
        let tree = self.tree;
        let (mut inside, mut outside) = (FxHashSet::default(), FxHashSet::default());
        for (procedure, it) in tree.procedures.iter().filter(|_| !self.index.formats.is_empty()) {
            for (token, role) in self.index.roles(tree[it.body].range) {
                if let Role::Format(label) | Role::Branch(label) = role {
                    if self.is_replaced(token) { &mut inside } else { &mut outside }.insert((procedure, label));
                }
            }
        }
        for (key, range) in &self.index.formats {
            if self.is_replaced(range.start) || inside.contains(key) && !outside.contains(key) {
                self.edits.formats.insert(*key);
                self.edits.statements.insert(range.start, (range.end, Vec::new()));
                self.edits.statements.insert(range.start + 1, (range.end, Vec::new()));
            }
        }
    }

    /// Turns a bare `save` into a list, since it would make what the prologue declares static.
    fn spell_out_save(&mut self, procedure: ProcedureId) {
        let tree = self.tree;
        let is_bare = |range: &TokenRange| {
            tree.tokens[range.start as usize].text == "save"
                && kind_at(tree, range.start + 1) == TokenKind::StatementEnd
        };
        let StmtKind::Block { statements, .. } = &tree[tree[procedure].body].kind else { return };
        let Some(range) = statements.iter().map(|&it| tree[it].range).filter(|it| !it.is_empty()).find(is_bare) else {
            return;
        };
        let is_saved = |&&id: &&SymbolId| {
            let symbol = &tree[id];
            let is_automatic = !symbol.has(Attributes::STATIC)
                || symbol.has(Attributes::PARAMETER | Attributes::RESULT | Attributes::CRAY_POINTEE);
            symbol.kind == SymbolKind::Variable
                && matches!(symbol.home, Home::Item { .. })
                && symbol.common.is_none()
                && !is_automatic
                && !super::procedure::is_automatic(tree, &super::types::fortran_type(&symbol.ty))
        };
        let names: Vec<_> =
            tree[tree[procedure].scope].symbols.iter().filter(is_saved).map(|&it| self.own_name(it)).collect();
        let statements = (!names.is_empty()).then(|| format!("save {}", names.join(", ")));
        self.edits.statements.insert(range.start, (range.end, statements.into_iter().collect()));
    }
}
