//! What device constructs ask of the tree.

use super::{ExprId, ExprKind, Procedure, StmtId, StmtKind, Tree, UnaryOp};

/// A context selector's `kind(host)` and `kind(nohost)` traits, with its other condition. All must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceTest {
    /// Whether the code must run on a device, or on the host.
    pub current: Option<bool>,
    /// Whether the target device must be a device, or the host.
    pub target: Option<bool>,
    /// The target device, unless it is the default one.
    pub number: Option<ExprId>,
    /// The selector's `condition`.
    pub condition: Option<ExprId>,
}

impl Tree {
    /// What the condition of a `metadirective` or a variant tests, if it is not the user's own expression.
    pub fn device_test(&self, condition: ExprId) -> Option<&DeviceTest> {
        let index = self.device_tests.binary_search_by_key(&condition, |test| test.0).ok()?;
        self.device_tests.get(index).map(|test| &test.1)
    }

    /// The last pointer on the way to a list item, or in Fortran the last pointer or allocatable component. An item
    /// without one lies in its variable.
    pub fn base_pointer(&self, item: ExprId) -> Option<ExprId> {
        self.designator_path(item).find_map(|node| match self[node].kind {
            ExprKind::Member { .. } if self[node].ty.has_descriptor() => Some(node),
            ExprKind::Index { base, .. }
            | ExprKind::Member { base, .. }
            | ExprKind::Cast(base, _)
            | ExprKind::Unary(UnaryOp::Dereference, base) => self.is_c_pointer(base).then_some(base),
            _ => None,
        })
    }

    /// Whether a list item is a member, or part of one, that lies inside its structure.
    pub fn names_member(&self, item: ExprId) -> bool {
        let pointer = self.base_pointer(item);
        let mut inside = self.designator_path(item).take_while(|&node| Some(node) != pointer);
        inside.any(|node| matches!(self[node].kind, ExprKind::Member { .. }))
    }

    /// The statements of a procedure's body that follow Fortran's specification part; in C, all of them.
    pub fn executable_part(&self, procedure: &Procedure) -> &[StmtId] {
        let StmtKind::Block { statements, .. } = &self[procedure.body].kind else { return &[] };
        if self.language == omp_ir::Language::C {
            return statements;
        }
        let specifies = |statement: StmtId| match self[statement].kind {
            StmtKind::Construct(it) => {
                self[it].kind.spec().category != omp_ir::Category::Executable && self[it].body.is_none()
            }
            ref kind => matches!(kind, StmtKind::Declaration(_) | StmtKind::Label(_)),
        };
        let first = statements.iter().position(|&statement| !specifies(statement)).unwrap_or(statements.len());
        let labels = statements[..first].iter().rev().take_while(|&&it| matches!(self[it].kind, StmtKind::Label(_)));
        &statements[first - labels.count()..]
    }
}
