//! Turns a callee's effects into accesses of its caller.

use std::sync::Arc;

use omp_ir::Language;

use super::summary::summarize;
use super::{Definition, Effect, Effects, Site, Target, reached_by};
use crate::dependence::footprint::{Call, Location, MAX_PATH, Path, Role, Step, Storage, Use, join_pointer};
use crate::dependence::polynomial::Atom;
use crate::types::fortran::Value;
use crate::{Access, Argument, Attributes, Db, ExprKind, Item, SymbolKind, Tree, Type, TypeClass, tree};

/// What one call does, in its caller's terms.
#[derive(Default)]
pub(crate) struct Expansion {
    pub uses: Vec<Use>,
    pub is_partial: bool,
    pub may_synchronize: bool,
    pub may_wait: bool,
    pub has_handshake: bool,
    pub collective: Option<Arc<[Site]>>,
}

/// Expands `call`, of `item`, following at most `depth` calls.
pub(crate) fn expand<'db>(db: &'db dyn Db, item: Item<'db>, call: &Call, depth: u8) -> Expansion {
    let tree = tree(db, item);
    let ExprKind::Call { arguments, .. } = &tree[call.expression].kind else { return Expansion::default() };
    let caller = Caller { tree, call, arguments };
    let callee = call
        .callee
        .filter(|&it| depth > 0 && !tree[it].has(Attributes::HAS_VARIANTS))
        .and_then(|_| reached_by(db, item, call.expression));
    let Some(callee @ Definition { item: defining, procedure }) = callee else { return caller.by_interface() };
    let effects = summarize(db, defining, procedure, depth - 1);
    let uses = effects.accesses.iter().filter_map(|effect| caller.translate(db, callee, effects, effect)).collect();
    let Effects { is_partial, may_synchronize, may_wait, has_handshake, .. } = *effects;
    Expansion { uses, is_partial, may_synchronize, may_wait, has_handshake, collective: effects.collective.clone() }
}

struct Caller<'a> {
    tree: &'a Tree,
    call: &'a Call,
    arguments: &'a [Argument],
}

impl Caller<'_> {
    fn access(&self, location: Location, access: Access) -> Use {
        let Call { context, order, .. } = *self.call;
        let (range, locks) = (self.tree[self.call.expression].range, self.call.locks.clone());
        let (role, class) = (Role::Plain, TypeClass::Unknown);
        Use { location, access, role, class, size: None, is_exact: true, locks, context, range, order, trail: None }
    }

    /// What `intent`, or the C library's conventions, tell of a procedure without source.
    fn by_interface(&self) -> Expansion {
        let tree = self.tree;
        let callee = self.call.callee.map(|callee| &tree[callee]);
        let is_library = callee.is_some_and(|it| it.has(Attributes::SYSTEM | Attributes::INTRINSIC));
        let fills = matches!(
            callee.map(|it| it.name.as_bytes()),
            Some(b"memset" | b"memcpy" | b"memmove" | b"strcpy" | b"strncpy" | b"strcat" | b"sprintf" | b"snprintf")
        );
        let written =
            self.arguments.iter().zip(&self.call.arguments).enumerate().filter_map(|(index, (argument, actual))| {
                let (node, is_output) =
                    (&tree[argument.value], matches!(argument.access, Access::Write | Access::Update));
                // A callee may be given a whole array or structure, and write only its own part.
                let is_whole = node.ty.is_scalar()
                    || argument.access == Access::Write && matches!(node.kind, ExprKind::Index { .. });
                let access = if is_library || fills {
                    (fills && index == 0).then_some(Access::Write)
                } else {
                    (is_output && is_whole).then_some(argument.access)
                };
                Some(Use { range: node.range, ..self.access(actual.location.clone()?, access?) })
            });
        let is_partial = !is_library
            && !fills
            && !callee.is_some_and(|it| it.has(Attributes::PURE) || it.kind == SymbolKind::StatementFunction);
        Expansion {
            uses: written.collect(),
            is_partial,
            may_synchronize: is_partial,
            may_wait: is_partial,
            ..Expansion::default()
        }
    }

    /// The index of the argument for the parameter at `position`.
    fn argument(&self, effects: &Effects, position: usize) -> Option<usize> {
        let by_keyword = self
            .arguments
            .iter()
            .position(|it| it.keyword.is_some() && it.keyword.as_ref() == effects.parameters.get(position));
        by_keyword.or(self.arguments.get(position).filter(|it| it.keyword.is_none()).map(|_| position))
    }

    fn translate(&self, db: &dyn Db, callee: Definition<'_>, effects: &Effects, effect: &Effect) -> Option<Use> {
        let value = |atom| match atom {
            Atom::Parameter(position) => self.call.arguments[self.argument(effects, position)?].value.clone(),
            _ => None,
        };
        let path = effect.path.iter().map(|step| match step {
            Step::Element(subscript) => subscript.substitute(value).map_or(Step::Unknown, Step::Element),
            _ => step.clone(),
        });
        let path: Path = path.collect();
        let location = match effect.target {
            Target::Global(global) => Location { storage: Storage::Static(global), symbol: None, path },
            Target::Host(symbol) => Location { storage: Storage::Automatic(symbol, None), symbol: Some(symbol), path },
            Target::Argument(position) => {
                let index = self.argument(effects, position)?;
                let actual = self.call.arguments[index].location.as_ref()?;
                let defining = tree(db, callee.item);
                let dummy = &defining[*defining[callee.procedure].parameters.get(position)?].ty;
                let path = match self.tree.language {
                    Language::C => join_pointer(&actual.path, &path),
                    Language::Fortran => {
                        self.join_dummy(&actual.path, self.arguments[index], dummy, (&effect.path, &path))
                    }
                };
                Location {
                    path: path.unwrap_or_else(|| actual.path.iter().cloned().chain([Step::Unknown]).collect()),
                    ..actual.clone()
                }
            }
        };
        let mut access = Use {
            is_exact: effect.is_exact,
            trail: Some(effect.trail.clone()),
            ..self.access(location, effect.access)
        };
        access.locks.extend(effect.locks.iter().map(|&lock| (lock, access.range.start)));
        (access.location.path.len() <= MAX_PATH).then_some(access)
    }

    /// The path to a part of a dummy argument, which is given as the callee knows it and with the arguments put in.
    fn join_dummy(
        &self,
        actual: &[Step],
        argument: Argument,
        dummy: &Type,
        (formal, part): (&[Step], &[Step]),
    ) -> Option<Path> {
        let node = &self.tree[argument.value];
        let actual = actual.strip_suffix(&[Step::Through]).filter(|_| dummy.is_pointer()).unwrap_or(actual);
        let mut path: Path = actual.iter().cloned().collect();
        if dummy.is_pointer() || dummy.is_allocatable() || dummy.rank() == 0 && (node.ty.rank() == 0 || part.is_empty())
        {
            path.extend(part.iter().cloned());
            return Some(path);
        }
        let (dimensions, rest) = part.split_at(dummy.rank().min(part.len()));
        if node.ty.rank() != dummy.rank() || matches!(node.kind, ExprKind::Index { .. }) {
            // The callee counts from a section or an element. If it always touches the same part, that stands for it.
            let is_fixed =
                |step: &Step| matches!(step, Step::Element(it) if it.as_constant().is_some()) || *step == Step::All;
            return (formal[..dimensions.len()].iter().all(is_fixed) && rest.is_empty()).then_some(path);
        }
        for (dimension, step) in dimensions.iter().enumerate() {
            path.push(match (step, lower_bound(&node.ty, dimension).zip(lower_bound(dummy, dimension))) {
                (Step::Element(subscript), Some((outer, inner))) => {
                    Step::Element(subscript.plus(&outer.checked_sub(inner)?.into())?)
                }
                _ => step.clone(),
            });
        }
        path.extend(rest.iter().cloned());
        Some(path)
    }
}

fn lower_bound(ty: &Type, dimension: usize) -> Option<i64> {
    let Type::Fortran(ty) = ty else { return None };
    match ty.bounds().get(dimension)?.0 {
        Value::Constant(bound) => Some(bound),
        _ => None,
    }
}
