//! Reductions, inductions and mappers: their declarations, and what an identifier means for a type.

use omp_ir::{
    Clause, ClauseKind, Directive, DirectiveKind, Keyword, KeywordSet, Language, Name, Part, ReductionIdentifier,
    ReductionOperator, TokenRange,
};
use rustc_hash::FxHashMap;

use super::Bridge;
use super::bind::{declare, node};
use crate::codes::{INVALID_DECLARATION, UNDECLARED_OPERATION};
use crate::{
    Attributes, BinaryOp, Construct, DeclaredInduction, DeclaredReduction, ExprId, ExprKind, Home, Induction,
    InductionOperation, ItemDiagnostic, Mapper, Place, Reduction, ReductionOperation, Subject, SymbolId, SymbolKind,
    Type, TypeClass,
};

type Key = (DirectiveKind, ReductionIdentifier);

/// The reductions and inductions met so far.
#[derive(Default)]
pub(super) struct Declarations {
    /// Innermost last.
    local: FxHashMap<Key, Vec<Declaration>>,
    /// Read when a list item first needs them.
    outer: Option<FxHashMap<Key, Vec<Declaration>>>,
}

/// A `declare reduction` or `declare induction`, for one of its types.
#[derive(Clone)]
struct Declaration {
    ty: Type,
    step_type: Type,
    /// The combiner or inductor.
    operation: TokenRange,
    /// The initializer or collector.
    auxiliary: Option<TokenRange>,
    place: Place,
    range: TokenRange,
    /// Whether an earlier type has bound the same tokens. A token names one symbol, so this one binds a copy.
    shares_tokens: bool,
    bound: Option<Bound>,
}

#[derive(Clone, Copy)]
enum Bound {
    Reduction(DeclaredReduction),
    Induction(DeclaredInduction),
}

impl Bridge<'_, '_> {
    /// Records a directive of the item's own, and returns its expressions.
    pub(super) fn declare_operation(&mut self, directive: &Directive, place: Place) -> Vec<ExprId> {
        let Some((key, declarations)) = self.declarations(directive, place) else { return Vec::new() };
        let mut expressions = Vec::new();
        for mut declaration in declarations {
            let earlier = self.declared.local.get(&key).into_iter().flatten();
            let mut twins =
                earlier.filter(|it| it.place.scope == place.scope && it.ty.has_same_elements(&declaration.ty));
            let twin = twins.find(|it| it.step_type == declaration.step_type).map(|twin| twin.range);
            let is_predefined =
                key.0 == DirectiveKind::DeclareReduction && self.builtin(key, &declaration.ty).is_some();
            if twin.is_some() || is_predefined && declaration.ty.class() != TypeClass::Unknown {
                let message = format!("`{}` is already defined for this type", self.spell_identifier(key.1));
                let diagnostic = ItemDiagnostic::new(&INVALID_DECLARATION, declaration.range, message);
                self.report(twin.into_iter().fold(diagnostic, |it, twin| it.with_label(twin, "defined here")));
            }
            let bound = self.on_behalf_of(directive.range, |bridge| bridge.instantiate(key.0, &declaration));
            expressions.extend(match bound {
                Bound::Reduction(it) => [Some(it.combiner), it.initializer].into_iter().flatten(),
                Bound::Induction(it) => [Some(it.inductor), Some(it.collector)].into_iter().flatten(),
            });
            declaration.bound = Some(bound);
            self.declared.local.entry(key).or_default().push(declaration);
        }
        expressions
    }

    fn declarations(&mut self, directive: &Directive, place: Place) -> Option<(Key, Vec<Declaration>)> {
        let argument = directive.argument.as_deref()?;
        let key = (directive.kind(), argument.reduction_identifier()?);
        let operation = *directive.combiner().or(directive.expression(ClauseKind::Inductor))?;
        let auxiliary = directive.expression(ClauseKind::Initializer).or(directive.expression(ClauseKind::Collector));
        let mut declarations = Vec::new();
        for (index, &range) in argument.list().iter().enumerate() {
            let ty = self.parser.type_name(Some(range), place);
            let next = argument.list().get(index + 1).map_or(u32::MAX, |next| next.start);
            let step = argument.values(Keyword::StepType).find(|step| (range.end..next).contains(&step.start));
            let step_type = step.map_or_else(|| ty.clone(), |&step| self.parser.type_name(Some(step), place));
            let (auxiliary, shares_tokens) = (auxiliary.copied(), index > 0);
            declarations.push(Declaration {
                ty,
                step_type,
                operation,
                auxiliary,
                place,
                range,
                shares_tokens,
                bound: None,
            });
        }
        Some((key, declarations))
    }

    fn instantiate(&mut self, kind: DirectiveKind, declaration: &Declaration) -> Bound {
        let scope = self.parser.open_scope(declaration.place);
        let index_type = self.parser.type_name(None, scope);
        let mut variable = |name: &str, ty: &Type| declare(self.parser, scope, Name::new(name), ty.clone());
        if kind == DirectiveKind::DeclareReduction {
            let [omp_in, omp_out, omp_priv, omp_orig] =
                ["omp_in", "omp_out", "omp_priv", "omp_orig"].map(|name| variable(name, &declaration.ty));
            let combiner = self.stylized(declaration.operation, declaration, scope);
            let initializer = declaration.auxiliary.map(|range| self.stylized(range, declaration, scope));
            return Bound::Reduction(DeclaredReduction { combiner, initializer, omp_in, omp_out, omp_priv, omp_orig });
        }
        let (omp_var, omp_step) = (variable("omp_var", &declaration.ty), variable("omp_step", &declaration.step_type));
        let omp_idx = variable("omp_idx", &index_type);
        let inductor = self.stylized(declaration.operation, declaration, scope);
        let collector = match declaration.auxiliary {
            Some(range) => {
                let range = self.unshared(range, declaration);
                self.parser.expression(range, scope)
            }
            None => node(self.tree(), ExprKind::Error, Type::Unknown, declaration.range),
        };
        Bound::Induction(DeclaredInduction { inductor, collector, omp_var, omp_step, omp_idx })
    }

    fn stylized(&mut self, range: TokenRange, declaration: &Declaration, scope: Place) -> ExprId {
        let range = self.unshared(range, declaration);
        self.parser.stylized_expression(range, scope)
    }

    fn unshared(&mut self, range: TokenRange, declaration: &Declaration) -> TokenRange {
        if !declaration.shares_tokens {
            return range;
        }
        let tokens = &mut self.tree().tokens;
        let start = tokens.len() as u32;
        tokens.extend_from_within(range.indices());
        TokenRange::new(start, tokens.len() as u32)
    }

    /// Resolves the list items of the construct's reduction and induction clauses.
    pub(super) fn resolve_operations(&mut self, construct: &mut Construct) {
        for (index, clause) in construct.clauses.iter().enumerate() {
            let kind = match clause.kind {
                ClauseKind::Reduction | ClauseKind::InReduction | ClauseKind::TaskReduction => {
                    DirectiveKind::DeclareReduction
                }
                ClauseKind::Induction => DirectiveKind::DeclareInduction,
                _ => continue,
            };
            let Some(identifier) = clause.reduction_identifier() else { continue };
            let identifier = self.renamed_intrinsic(clause, construct.place).unwrap_or(identifier);
            let step = clause.value(Keyword::Step).copied();
            for (item, symbol) in self.expand_items(clause) {
                let ty = self.tree()[item].ty.element();
                let step_type = step.map(|step| self.tree()[step].ty.clone());
                let declared = self.look_up((kind, identifier), &ty, step_type.as_ref(), construct.place, clause.range);
                if declared.is_some() {
                    // A `-` that the program declares is not the deprecated one that `+` stands for.
                    let is_about_identifier = |it: &&mut crate::ItemDiagnostic| {
                        clause.range.contains_range(it.location)
                            && it.fix.iter().flat_map(|it| &it.edits).any(|it| it.text == "+")
                    };
                    for report in self.tree().diagnostics.iter_mut().filter(is_about_identifier) {
                        (report.fix, report.help) = (None, Some("give the declared reduction a name".into()));
                    }
                }
                let clause = index;
                let mut reduce = |operation| construct.reductions.push(Reduction { clause, item, symbol, operation });
                let mut induce =
                    |step, operation| construct.inductions.push(Induction { clause, item, symbol, step, operation });
                match (declared, self.builtin((kind, identifier), &ty), step) {
                    (Some(Bound::Reduction(it)), ..) => reduce(ReductionOperation::Declared(it)),
                    (Some(Bound::Induction(it)), _, Some(step)) => induce(step, InductionOperation::Declared(it)),
                    (_, Some(operator), Some(step)) => induce(step, InductionOperation::Builtin(operator)),
                    (_, Some(operator), None) => reduce(ReductionOperation::Builtin(operator)),
                    _ => {
                        construct.faulty = true;
                        self.report_undeclared((kind, identifier), item, symbol);
                    }
                }
            }
        }
    }

    /// The intrinsic procedure that a Fortran reduction names under another name, through `use`.
    fn renamed_intrinsic(&mut self, clause: &Clause<ExprId>, place: Place) -> Option<ReductionIdentifier> {
        if self.options.language != Language::Fortran {
            return None;
        }
        let symbol = match clause.identifier() {
            Some(identifier) => {
                let key = (DirectiveKind::DeclareReduction, ReductionIdentifier::Name(identifier.name));
                let outer = self.declared.outer.take().unwrap_or_else(|| self.read_outer_declarations());
                let is_declared =
                    self.declared.outer.insert(outer).contains_key(&key) || self.declared.local.contains_key(&key);
                let name = (!is_declared).then(|| self.quietly(|it| it.parser.expression(identifier.range, place)))?;
                self.tree().symbol_of(name)?
            }
            // Looking `min` up would declare it implicitly, so only a meaning that the item already has counts.
            None => {
                let written = Keyword::from(clause.keyword::<ReductionOperator>()?).spelling(Language::Fortran);
                let is_renamed = |it: &crate::Symbol| matches!(it.home, Home::Module { name, .. } if name != it.name);
                let mut symbols = self.tree().symbols.iter().filter(|_| written.starts_with(char::is_alphabetic));
                symbols.find(|(_, it)| is_renamed(it) && it.name == written)?.0
            }
        };
        let symbol = &self.tree()[symbol];
        let Home::Module { name, .. } = symbol.home else { return None };
        let mut operators = ReductionOperator::KEYWORDS.iter().filter(|_| symbol.has(Attributes::INTRINSIC));
        let operator = operators.find(|keyword| name == keyword.spelling(Language::Fortran))?;
        ReductionOperator::from_keyword(*operator).map(ReductionIdentifier::Operator)
    }

    /// The list items with their variables. Each member of a common block gets a node of its own.
    fn expand_items(&mut self, clause: &Clause<ExprId>) -> Vec<(ExprId, SymbolId)> {
        let tree = self.tree();
        let mut items = Vec::new();
        for &item in clause.list() {
            let is_block = tree.base_variable(item).is_some_and(|base| tree[base].kind == SymbolKind::CommonBlock);
            for symbol in tree.item_variables(item) {
                let (ty, range) = (tree[symbol].ty.clone(), tree[item].range);
                items.push((if is_block { node(tree, ExprKind::Name(symbol), ty, range) } else { item }, symbol));
            }
        }
        items
    }

    fn look_up(&mut self, key: Key, ty: &Type, step: Option<&Type>, place: Place, site: TokenRange) -> Option<Bound> {
        let tree = self.parser.tree();
        let local = self.declared.local.get(&key).map_or(&[][..], Vec::as_slice);
        if let Some(index) = best(local, ty, step, |it| tree.sees(place, it.place)) {
            return local[index].bound;
        }
        if self.builtin(key, ty).is_some() {
            return None;
        }
        let mut outer = self.declared.outer.take().unwrap_or_else(|| self.read_outer_declarations());
        let declarations = outer.get_mut(&key).map_or(&mut [][..], Vec::as_mut_slice);
        let bound = best(declarations, ty, step, |_| true).map(|index| {
            let declaration = &mut declarations[index];
            let instantiate = || self.on_behalf_of(site, |bridge| bridge.instantiate(key.0, declaration));
            let bound = declaration.bound.unwrap_or_else(instantiate);
            *declaration.bound.insert(bound)
        });
        self.declared.outer = Some(outer);
        bound
    }

    fn read_outer_declarations(&mut self) -> FxHashMap<Key, Vec<Declaration>> {
        let mut directives = self.outer_directives(Subject::Reductions, DirectiveKind::DeclareReduction);
        directives.extend(self.outer_directives(Subject::Inductions, DirectiveKind::DeclareInduction));
        let mut outer = FxHashMap::<_, Vec<_>>::default();
        for (pragma, directive) in directives {
            if let Some((key, declarations)) = self.quietly(|bridge| bridge.declarations(&directive, pragma.place)) {
                outer.entry(key).or_default().extend(declarations);
            }
        }
        outer
    }

    /// The operator that a predefined identifier stands for, if it is defined for `ty`.
    fn builtin(&self, (kind, identifier): Key, ty: &Type) -> Option<BinaryOp> {
        use {ReductionOperator as Op, TypeClass::*};
        let ReductionIdentifier::Operator(operator) = identifier else { return None };
        let is_c = self.options.language == Language::C;
        let (operation, classes): (_, &[_]) = match operator {
            Op::Add if kind == DirectiveKind::DeclareInduction => (BinaryOp::Add, &[Integer, Real, Complex, Pointer]),
            Op::Multiply => (BinaryOp::Multiply, &[Integer, Real, Complex]),
            _ if kind == DirectiveKind::DeclareInduction => return None,
            Op::Add | Op::Subtract => (BinaryOp::Add, &[Integer, Real, Complex]),
            Op::BitAnd => (BinaryOp::BitAnd, &[Integer]),
            Op::BitOr => (BinaryOp::BitOr, &[Integer]),
            Op::BitXor => (BinaryOp::BitXor, &[Integer]),
            Op::And => (BinaryOp::And, if is_c { &[Integer, Real, Complex] } else { &[Logical] }),
            Op::Or => (BinaryOp::Or, if is_c { &[Integer, Real, Complex] } else { &[Logical] }),
            Op::Eqv => (BinaryOp::Equivalent, &[Logical]),
            Op::Neqv => (BinaryOp::NotEquivalent, &[Logical]),
            Op::Max => (BinaryOp::Max, &[Integer, Real]),
            Op::Min => (BinaryOp::Min, &[Integer, Real]),
        };
        let class = if is_c && ty.class() == Logical { Integer } else { ty.class() };
        (class == Unknown || classes.contains(&class)).then_some(operation)
    }

    fn spell_identifier(&self, identifier: ReductionIdentifier) -> String {
        match identifier {
            ReductionIdentifier::Operator(operator) => {
                Keyword::from(operator).spelling(self.options.language).to_owned()
            }
            ReductionIdentifier::Name(name) => name.to_string(),
        }
    }

    fn report_undeclared(&mut self, (kind, identifier): Key, item: ExprId, symbol: SymbolId) {
        let identifier = self.spell_identifier(identifier);
        let tree = self.tree();
        if tree[item].ty.class() == TypeClass::Unknown || !tree[symbol].is_variable() {
            return;
        }
        let noun = if kind == DirectiveKind::DeclareReduction { "reduction" } else { "induction" };
        let message = format!("no {noun} `{identifier}` is declared for the type of `{}`", tree[symbol].name);
        let help = match tree[item].ty.class() {
            TypeClass::Pointer => {
                format!("to reduce what it points to, list a section: `{}[0:length]`", tree[symbol].name)
            }
            _ => format!("define it with `{kind}`"),
        };
        tree.diagnostics.push(ItemDiagnostic::new(&UNDECLARED_OPERATION, tree[item].range, message).with_help(help));
    }

    pub(super) fn declare_mapper(&mut self, directive: &Directive, place: Place, is_own: bool) -> Directive<ExprId> {
        let mut bound = self.bind(directive, place);
        let Some(argument) = bound.argument.as_mut() else { return bound };
        let Some(variable) = argument.declaration().map(|declaration| declaration.variable) else { return bound };
        argument.parts.retain(|part| !matches!(part, Part::Declaration(_)));
        argument.operands.push(variable);
        let tree = self.tree();
        if let Some(variable) = tree.symbol_of(variable) {
            let name = directive.identifier().filter(|name| *name != "default");
            tree.mappers.push(Mapper {
                name,
                variable,
                clauses: bound.clauses.clone(),
                place: is_own.then_some(place),
            });
        }
        bound
    }

    /// Puts the outer mappers before the item's own, if anything may be mapped.
    pub(super) fn bind_outer_mappers(&mut self) {
        let tree = self.tree();
        if !tree.constructs.values().any(|it| it.kind.accepts(ClauseKind::Map) || it.kind.accepts(ClauseKind::To)) {
            return;
        }
        let own = std::mem::take(&mut tree.mappers);
        for (pragma, directive) in self.outer_directives(Subject::Mappers, DirectiveKind::DeclareMapper) {
            self.quietly(|bridge| bridge.declare_mapper(&directive, pragma.place, false));
        }
        self.tree().mappers.extend(own);
    }
}

/// The innermost visible declaration for `ty`. Among inductions, one for the very type of the step is preferred.
fn best(
    declarations: &[Declaration],
    ty: &Type,
    step: Option<&Type>,
    is_visible: impl Fn(&Declaration) -> bool,
) -> Option<usize> {
    let fits = |it: &Declaration| it.ty.has_same_elements(ty) && is_visible(it);
    let exact =
        step.and_then(|step| declarations.iter().rposition(|it| fits(it) && it.step_type.has_same_elements(step)));
    exact.or_else(|| declarations.iter().rposition(fits))
}
