//! What each list item of a clause or a declarative directive may be.

use omp_ir::ClauseKind::*;
use omp_ir::{Clause, ClauseKind, DirectiveKind, Keyword, Language, Version};

use super::Checker;
use crate::bridge::privatizes;
use crate::codes::{ARRAY_SECTION, INVALID_DECLARATION, INVALID_LIST_ITEM, THREADPRIVATE_USE, UNDECLARED_OPERATION};
use crate::types::c;
use crate::{
    Attributes, ConstructId, ExprId, ExprKind, Home, ProcedureKind, Subscript, Symbol, SymbolKind, Type, TypeClass,
};

/// Whether the clause's list items are variables or their parts.
fn lists_data(kind: ClauseKind) -> bool {
    privatizes(kind)
        || matches!(kind, Shared | Copyin | Copyprivate | Map | To | From | Depend | Affinity | Aligned | Nontemporal)
        || matches!(kind, IsDevicePtr | HasDeviceAddr | UseDevicePtr | UseDeviceAddr | Detach | Link)
}

impl Checker<'_> {
    pub(super) fn items(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        match construct.kind {
            DirectiveKind::DeclareSimd => return,
            DirectiveKind::Threadprivate | DirectiveKind::Groupprivate | DirectiveKind::DeclareTarget => {
                let listed = [Enter, Link, Local].into_iter().flat_map(|kind| construct.items(kind));
                construct.arguments.iter().copied().chain(listed).for_each(|item| self.static_item(id, item));
            }
            DirectiveKind::DeclareReduction => {
                let own = construct.arguments.iter().filter(|&&it| construct.range.contains_range(tree[it].range));
                own.for_each(|&it| self.stylized(it));
            }
            DirectiveKind::DeclareMapper => self.mapper(id),
            DirectiveKind::Allocate => construct.arguments.iter().for_each(|&item| self.allocated_item(id, item)),
            _ => {}
        }
        for clause in construct.clauses[..construct.written].iter().filter(|clause| lists_data(clause.kind)) {
            self.shadowed_intrinsic(id, clause);
            for &item in clause.list().iter().filter(|&&item| !tree.has_errors(item)) {
                self.item(id, clause, item);
                self.sections(clause, item);
            }
        }
    }

    fn item(&mut self, id: ConstructId, clause: &Clause<ExprId>, item: ExprId) {
        let (tree, kind, range) = (self.tree, clause.kind, self.tree[item].range);
        let is_locator = matches!(kind, Map | To | From | Depend | Affinity);
        if tree.base_variable(item).is_none() && !is_locator {
            return self.report(&INVALID_LIST_ITEM, range, format!("`{kind}` needs a variable"));
        }
        if self.is_foreign_block(id, item, false) {
            return self.report(
                &INVALID_LIST_ITEM,
                range,
                format!("`{}` is not declared in this procedure", tree.text(range)),
            );
        }
        let is_member = tree.designator_path(item).any(|it| matches!(tree[it].kind, ExprKind::Member { .. }));
        if is_member && privatizes(kind) && tree.language == Language::C && tree.symbol_of(item).is_none() {
            return self.report(&INVALID_LIST_ITEM, range, format!("`{kind}` cannot list a member of a structure"));
        }
        if let Some(name) = clause.mapper().filter(|name| is_locator && *name != "default")
            && tree[item].ty.class() == TypeClass::Record
            && tree.mapper(Some(name), &tree[item].ty, tree[id].place).is_none()
            && tree[id].kind != DirectiveKind::DeclareMapper
        {
            let message = format!("no mapper `{name}` is declared for the type of `{}`", tree.text(range));
            return self.report(&UNDECLARED_OPERATION, range, message);
        }
        if is_locator && self.is_bit_field(item) {
            return self.report(&INVALID_LIST_ITEM, range, format!("`{kind}` cannot list a bit-field"));
        }
        for symbol in tree.item_variables(item).iter().map(|&symbol| &tree[symbol]) {
            let is_threadprivate = symbol.has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL);
            let (code, problem) = match kind {
                _ if symbol.kind == SymbolKind::Unknown => continue,
                _ if !symbol.is_variable() && (!is_locator || tree.symbol_of(item).is_some()) => {
                    if is_locator && symbol.kind == SymbolKind::Constant && tree.language == Language::Fortran {
                        continue;
                    }
                    (&INVALID_LIST_ITEM, "is not a variable")
                }
                Copyin if !is_threadprivate => (&THREADPRIVATE_USE, "is not threadprivate"),
                Copyin | Copyprivate | Depend | Affinity | Aligned | Nontemporal => continue,
                _ if is_threadprivate && (!is_locator || tree.symbol_of(item).is_some()) => {
                    (&THREADPRIVATE_USE, "is threadprivate")
                }
                _ => match self.unfit(clause, symbol, item) {
                    Some(problem) => (&INVALID_LIST_ITEM, problem),
                    None => continue,
                },
            };
            self.report(code, range, format!("`{}` {problem}, so `{kind}` cannot list it", symbol.name));
        }
    }

    /// Whether `item` is a common block that only the host of the directive's procedure declares, or a module.
    fn is_foreign_block(&self, id: ConstructId, item: ExprId, counts_modules: bool) -> bool {
        let (tree, procedure) = (self.tree, self.tree[id].procedure);
        let block = tree.symbol_of(item).map(|it| &tree[it]).filter(|it| it.kind == SymbolKind::CommonBlock);
        block.is_some_and(|block| match block.home {
            Home::Item { scope, .. } => tree[scope].procedure != Some(procedure),
            _ => counts_modules && tree[procedure].kind != ProcedureKind::Module,
        })
    }

    /// Fortran's `max` and the like are reduction identifiers only while they name the intrinsic procedures.
    fn shadowed_intrinsic(&mut self, id: ConstructId, clause: &Clause<ExprId>) {
        let tree = self.tree;
        let Some(operator) =
            clause.keyword::<omp_ir::ReductionOperator>().filter(|_| tree.language == Language::Fortran)
        else {
            return;
        };
        let name = Keyword::from(operator).spelling(tree.language);
        let scopes = std::iter::successors(Some(tree[id].place.scope), |&scope| tree[scope].parent)
            .filter(|_| name.starts_with(['m', 'i']));
        let symbol =
            scopes.flat_map(|scope| &tree[scope].symbols).map(|&it| &tree[it]).find(|symbol| symbol.name == name);
        if symbol.is_some_and(|it| matches!(it.kind, SymbolKind::Variable | SymbolKind::Constant))
            && clause.identifier().is_none()
        {
            self.report(
                &UNDECLARED_OPERATION,
                clause.range,
                format!("`{name}` is not the intrinsic procedure here, so it is no reduction"),
            );
        }
    }

    /// An item of a declarative `allocate`.
    fn allocated_item(&mut self, id: ConstructId, item: ExprId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let Some(symbol) = tree.symbol_of(item).map(|it| &tree[it]).filter(|it| !it.ty.is_allocatable()) else {
            return;
        };
        let is_local = tree[construct.procedure].kind != ProcedureKind::FileScope
            && tree[construct.procedure].kind != ProcedureKind::Module;
        let problem = match (symbol.kind, symbol.home) {
            (SymbolKind::CommonBlock | SymbolKind::Unknown, _) => return,
            _ if tree.language == Language::Fortran && symbol.ty.is_pointer() => return,
            _ if !symbol.is_variable() => "is not a variable",
            _ if symbol.has(Attributes::PARAMETER) => "is a parameter of the procedure",
            _ if symbol.common.is_some() => "is only a part of a common block",
            (_, Home::Item { scope, .. }) if scope == construct.place.scope => return,
            _ if is_local => "is declared in another scope",
            _ => return,
        };
        self.report(
            &INVALID_LIST_ITEM,
            tree[item].range,
            format!("`{}` {problem}, so `allocate` cannot list it", symbol.name),
        );
    }

    /// Why the variable's type or attributes rule out the clause.
    fn unfit(&self, clause: &Clause<ExprId>, symbol: &Symbol, item: ExprId) -> Option<&'static str> {
        use TypeClass::*;
        let (tree, kind, ty) = (self.tree, clause.kind, &symbol.ty);
        let is_whole = tree.symbol_of(item).is_some();
        let writes_back = privatizes(kind) && !matches!(kind, Private | Firstprivate);
        let is_input = symbol.has(Attributes::INTENT_IN) && !symbol.has(Attributes::INTENT_OUT);
        let is_among = |classes: &[TypeClass]| ty.class() == Unknown || ty.rank() == 0 && classes.contains(&ty.class());
        let is_const = if is_whole { ty.is_const() } else { tree[item].ty.is_const() };
        Some(match kind {
            _ if symbol.has(Attributes::CRAY_POINTEE) && (privatizes(kind) || kind == Shared) => "is a Cray pointee",
            _ if symbol.selector.is_some() && is_whole && matches!(kind, Private | Firstprivate | Lastprivate) => {
                "is an associate name"
            }
            _ if is_whole && ty.is_incomplete() && (privatizes(kind) || matches!(kind, Map | To | From)) => {
                if tree.language == Language::C { "has an incomplete type" } else { "is an assumed-size array" }
            }
            _ if is_const && (writes_back || kind == Private) => "is `const`",
            _ if is_input
                && (writes_back && (kind != Reduction || !ty.is_pointer()) || kind == Private && ty.is_pointer()) =>
            {
                "has `intent(in)`"
            }
            Linear
                if !matches!(ty.class(), Integer | Pointer | Unknown)
                    || tree.language == Language::C && ty.rank() > 0 =>
            {
                "is no integer or pointer"
            }
            Lastprivate if clause.has(Keyword::Conditional) && !ty.is_scalar() && ty.class() != Unknown => {
                "is no scalar"
            }
            IsDevicePtr | UseDevicePtr if tree.language == Language::C && ty.rank() == 0 && !is_among(&[Pointer]) => {
                "is no pointer"
            }
            Detach if !is_among(&[Integer, Pointer]) => "is no event handle",
            _ => return None,
        })
    }

    fn is_bit_field(&self, item: ExprId) -> bool {
        let ExprKind::Member { base, name, .. } = self.tree[item].kind else { return false };
        let Type::C(ty) = &self.tree[base].ty else { return false };
        let record = match ty.resolved() {
            c::Kind::Pointer(target) => target.resolved(),
            other => other,
        };
        let c::Kind::Tagged(record) = record else { return false };
        record.members.iter().flatten().any(|member| member.name == Some(name) && member.bits.is_some())
    }

    fn sections(&mut self, clause: &Clause<ExprId>, item: ExprId) {
        let tree = self.tree;
        let constant = |part: Option<ExprId>| part.and_then(|part| tree.constant(part));
        // Whether a dimension further right leaves part of its extent out.
        let mut is_partial = false;
        for part in tree.designator_path(item) {
            let ExprKind::Index { base, subscripts } = &tree[part].kind else { break };
            let may_stride = matches!(clause.kind, To | From | Affinity);
            let is_strided = |stride| !may_stride && constant(stride).is_some_and(|stride| stride != 1);
            let extent = self.extent(*base);
            let may_assume_size =
                tree[*base].ty.is_pointer() && tree.version.is_none_or(|version| version >= Version::V6_0);
            let problem = subscripts.iter().find_map(|subscript| match *subscript {
                Subscript::Section { lower, length, stride } => {
                    Some(match (constant(lower), constant(length), extent) {
                        // 6.0 maps `p[:]` as an array of assumed size.
                        _ if length.or(lower).is_none() && clause.kind == Map && part == item && may_assume_size => {
                            return None;
                        }
                        _ if length.is_none() && tree[*base].ty.is_pointer() => "a section of a pointer needs a length",
                        _ if length.is_none() && tree[*base].ty.is_incomplete() => {
                            "a section of an array of unknown size needs a length"
                        }
                        _ if is_strided(stride) => "this clause needs a contiguous section, so it can have no stride",
                        (_, Some(..0), _) => "the length of a section cannot be negative",
                        (_, Some(0), _) if clause.kind == Depend || privatizes(clause.kind) => {
                            "this clause cannot list an empty section"
                        }
                        (Some(..0), _, Some(_)) => "the section starts before the array",
                        (lower, length, Some(extent))
                            if lower.unwrap_or(0).saturating_add(length.unwrap_or(0)) > extent =>
                        {
                            "the section reaches past the end of the array"
                        }
                        (_, Some(2..), _) if is_partial && !may_stride && clause.kind != Depend => {
                            "this clause needs a contiguous section"
                        }
                        _ => return None,
                    })
                }
                Subscript::Triplet { upper: None, .. }
                    if tree[*base].ty.is_incomplete()
                        && subscripts.last() == Some(subscript)
                        && (clause.kind != Map || tree.version.is_some_and(|it| it < Version::V6_0)) =>
                {
                    Some("the last dimension of an assumed-size array needs an upper bound")
                }
                Subscript::Triplet { stride, .. } if is_strided(stride) && clause.kind != Depend => {
                    Some("this clause needs a contiguous section, so it can have no stride")
                }
                _ => None,
            });
            if let Some(problem) = problem {
                return self.report(&ARRAY_SECTION, tree[item].range, problem);
            }
            is_partial |= match (subscripts.first(), extent) {
                (Some(&Subscript::Section { lower, length, .. }), Some(extent)) => {
                    constant(lower).is_some_and(|it| it > 0) || constant(length).is_some_and(|it| it < extent)
                }
                _ => false,
            };
        }
    }

    /// The length of the dimension that a subscript of the C array `base` selects from, if known.
    fn extent(&self, base: ExprId) -> Option<i64> {
        let is_section = |it: ExprId| match &self.tree[it].kind {
            ExprKind::Index { subscripts, .. } => matches!(subscripts[..], [Subscript::Section { .. }]),
            _ => false,
        };
        let mut path: Vec<_> = self.tree.designator_path(base).collect();
        let sections = path.iter().rposition(|&it| is_section(it)).map_or(0, |outermost| outermost + 1);
        // The type of a section is not that of an element, so go down from the array before the first one.
        let Type::C(ty) = &self.tree[path.drain(sections..).next()?].ty else { return None };
        let mut kind = ty.resolved();
        for _ in 0..sections {
            kind = match kind {
                c::Kind::Array(array) => array.0.resolved(),
                c::Kind::Pointer(target) => target.resolved(),
                _ => return None,
            };
        }
        match kind {
            c::Kind::Array(array) => match array.1 {
                // A last member of length one may be allocated longer.
                c::Extent::Fixed(length @ 2..) => length.try_into().ok(),
                _ => None,
            },
            _ => None,
        }
    }

    /// An item of `threadprivate`, `groupprivate` or `declare target`.
    fn static_item(&mut self, id: ConstructId, item: ExprId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let Some(symbol) = tree.symbol_of(item).map(|symbol| &tree[symbol]) else { return };
        let (is_c, is_threadprivate) = (tree.language == Language::C, construct.kind == DirectiveKind::Threadprivate);
        let procedure = tree[construct.procedure].kind;
        let is_elsewhere = match symbol.home {
            Home::Item { scope, .. } => scope != construct.place.scope && procedure != ProcedureKind::FileScope,
            Home::File => is_c && procedure != ProcedureKind::FileScope,
            Home::Module { .. } => procedure != ProcedureKind::Module,
        };
        let problem = match symbol.kind {
            SymbolKind::CommonBlock if is_threadprivate && self.is_foreign_block(id, item, true) => {
                "is declared in another scope"
            }
            SymbolKind::Unknown | SymbolKind::CommonBlock => return,
            SymbolKind::Variable
                if symbol.attributes.contains(Attributes::DECLARE_TARGET | Attributes::TARGET_LINK)
                    && construct.items(Link).any(|it| it == item)
                    && construct.items(Enter).any(|it| tree.same_expression(it, item)) =>
            {
                "is in both `enter` and `link`"
            }
            SymbolKind::Variable
                if !is_c && !is_threadprivate && symbol.has(Attributes::IMPLICIT | Attributes::RESULT) =>
            {
                return;
            }
            SymbolKind::Variable if !symbol.has(Attributes::STATIC) && procedure != ProcedureKind::Program => {
                if is_c {
                    "is an automatic variable"
                } else {
                    "has no `save` attribute"
                }
            }
            SymbolKind::Variable if is_threadprivate && is_elsewhere => "is declared in another scope",
            SymbolKind::Variable if symbol.common.is_some() => "is only a part of a common block",
            SymbolKind::Variable if is_threadprivate && symbol.has(Attributes::EQUIVALENCED) => {
                "is in an `equivalence`"
            }
            SymbolKind::Variable if is_threadprivate && is_c && symbol.ty.is_incomplete() => "has an incomplete type",
            SymbolKind::Variable => return,
            _ if construct.kind == DirectiveKind::DeclareTarget => return,
            _ => "is not a variable",
        };
        let code = if is_threadprivate { &THREADPRIVATE_USE } else { &INVALID_LIST_ITEM };
        self.report(
            code,
            tree[item].range,
            format!("`{}` {problem}, so `{}` cannot list it", symbol.name, construct.kind),
        );
    }

    fn stylized(&mut self, expression: ExprId) {
        let tree = self.tree;
        for (name, access) in tree.expressions_in(expression) {
            if let ExprKind::Name(symbol) = tree[name].kind
                && tree[symbol].is_variable()
                && !tree[symbol].has(Attributes::DIRECTIVE_LOCAL)
                && !tree[symbol].ty.is_const()
                && access != crate::Access::Inquire
            {
                let message =
                    format!("a declared reduction can use only its own variables, not `{}`", tree[symbol].name);
                self.report(&INVALID_DECLARATION, tree[name].range, message);
            }
        }
    }

    fn mapper(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        let Some(&variable) = construct.arguments.first().filter(|_| !construct.faulty) else { return };
        let problem = match tree[variable].ty.class() {
            TypeClass::Record | TypeClass::Unknown => {
                let is_own = |item| tree.symbol_of(variable).is_some_and(|it| tree.mentions(item, it));
                if construct.items(Map).any(is_own) {
                    return;
                }
                "a mapper must map its variable or a part of it"
            }
            _ => "a mapper needs a structure or derived type",
        };
        self.report(&INVALID_DECLARATION, tree[variable].range, problem);
    }
}
