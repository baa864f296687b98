//! Subroutines whose loops write threadprivate arrays.
//!
//! The statements of such a *kernel* move to a copy of it that takes the instances as dummies, as a region does, so
//! that the compiler knows that they overlap no other array. The original looks them up and calls the copy.

use omp_ast::{
    Attributes, DeclarationKind, Home, ProcedureId, ProcedureKind, StmtKind, Symbol, SymbolId, SymbolKind, Tree,
    TypeClass,
};
use omp_ir::{TokenKind, TokenRange};

use super::index::declaration_kind;
use super::printer::{Context, Printer};
use super::threadprivate::Instance;

/// The copy of a kernel.
pub struct Kernel {
    name: String,
    instances: Vec<Instance>,
}

/// Whether the item is one subroutine that means the same when its specification part is written twice.
fn can_be_split(tree: &Tree, id: ProcedureId) -> bool {
    use DeclarationKind::*;
    let procedure = &tree[id];
    let is_fixed = |word: &omp_ir::Token| {
        word.kind == TokenKind::Star || ["pure", "elemental", "module"].iter().any(|it| word.text == *it)
    };
    let is_single = |symbol: &Symbol| {
        let has_life =
            symbol.has(Attributes::STATIC) && symbol.common.is_none() && !symbol.has(Attributes::THREADPRIVATE);
        let is_finalized = symbol.ty.class() == TypeClass::Record && !symbol.has(Attributes::INTENT_IN);
        match symbol.kind {
            _ if !matches!(symbol.home, Home::Item { .. }) => false,
            SymbolKind::Variable => {
                has_life || is_finalized || symbol.has(Attributes::CRAY_POINTEE | Attributes::VALUE)
            }
            kind => kind == SymbolKind::Function && symbol.has(Attributes::PARAMETER),
        }
    };
    let kinds = tree.statements_in(procedure.body).filter_map(|it| declaration_kind(tree, it));
    procedure.kind == ProcedureKind::Subroutine
        && tree.procedures.len() == 1
        && !tree.tokens_of(procedure.header).iter().any(is_fixed)
        && !tree.symbols.values().any(is_single)
        && kinds.into_iter().all(|it| !matches!(it, Type | Data | Format | Entry | Namelist | StatementFunction))
        && procedure.symbol.is_none_or(|it| !tree.mentions(procedure.body, it))
}

fn writes_threadprivate_in_loop(tree: &Tree, id: ProcedureId) -> bool {
    let is_array = |it: SymbolId| tree[it].has(Attributes::THREADPRIVATE) && tree[it].ty.rank() > 0;
    let mut walk = tree.descendants(tree[id].body);
    while let Some(node) = walk.next() {
        if let omp_ast::Node::Stmt(statement) = node
            && matches!(tree[statement].kind, StmtKind::Do { .. })
        {
            let mut uses = tree.expressions_in(statement);
            if uses.any(|(it, access)| access == omp_ast::Access::Write && tree.symbol_of(it).is_some_and(is_array)) {
                return true;
            }
            walk.skip_children();
        }
    }
    false
}

impl Printer<'_, '_> {
    /// Writes the copy of the procedure into the container, if it is a kernel.
    pub fn split_kernel(&mut self, id: ProcedureId) -> Option<Kernel> {
        let (tree, procedure) = (self.tree, &self.tree[id]);
        if !self.code.regions.is_empty() || !writes_threadprivate_in_loop(tree, id) || !can_be_split(tree, id) {
            return None;
        }
        let named: Vec<_> = tree
            .children(procedure.body)
            .into_iter()
            .filter(|&it| declaration_kind(tree, it).is_none())
            .flat_map(|it| self.index.symbols(tree[it].range))
            .collect();
        let variables: Vec<_> = named
            .iter()
            .copied()
            .filter(|&it| tree[it].is_variable() && tree[it].has(Attributes::THREADPRIVATE))
            .collect();
        let instances = Some(self.choose_instances(&variables)).filter(|it| !it.is_empty())?;
        self.edits.named_inside.extend(named.into_iter().filter(|&it| tree[it].kind == SymbolKind::Function));
        let kernel = Kernel { name: self.output.region_name(&tree[procedure.symbol?].name.to_str()), instances };
        let token = procedure.range.start;
        let context = Context {
            indent: 4,
            token,
            sees_names: true,
            is_outlined: true,
            procedure: Some(id),
            ..Context::default()
        };
        let requests = self.output.support.requests;
        let (mut lines, ()) = self.in_context(context, |this| {
            let arguments = this.kernel_arguments(id, kernel.instances.iter().map(|it| it.name.clone()));
            this.rewritten(token, None, format!("recursive subroutine {}({arguments})", kernel.name));
            for instance in &kernel.instances {
                let declaration = this.take_instance(instance);
                this.context.prologue.declarations.push(declaration);
            }
            this.statements(id, None);
            this.rewritten(tree[procedure.body].range.end, None, "end subroutine".into());
        });
        lines.splice(1..1, self.support_use(requests, 4));
        self.output.container.procedures.extend(lines);
        Some(kernel)
    }

    fn kernel_arguments(&self, id: ProcedureId, instances: impl Iterator<Item = String>) -> String {
        self.tree[id].parameters.iter().map(|&it| self.own_name(it)).chain(instances).collect::<Vec<_>>().join(", ")
    }

    /// Writes the call that stands for the statements in `range`.
    pub fn call_kernel(&mut self, id: ProcedureId, kernel: &Kernel, range: TokenRange) {
        let instances: Vec<_> = kernel.instances.iter().map(|it| self.instance(it.owner)).collect();
        self.frame(|this| {
            this.edits.named_outside.clear();
            this.keep_unused(range);
            let arguments = this.kernel_arguments(id, instances.into_iter());
            this.line(format!("call {}({arguments})", kernel.name));
        });
    }
}
