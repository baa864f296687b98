//! Counted loops, in the shapes that host compilers vectorise.

use omp_ast::{Access, Attributes, ExprKind, Home, Node, OpaqueKind, StmtKind, SymbolId, TypeClass};
use omp_lower::code::{Expr, Loop, Stmt, Variable};
use rustc_hash::FxHashSet;

use super::binding::{Nature, Place};
use super::expr::Precedence;
use super::printer::Printer;
use super::types::{Spelled, ask, assignable};

impl<'a> Printer<'a, '_> {
    pub fn counted_loop(&mut self, counted: &'a Loop, is_last: bool) {
        let invariant = self.invariant_shared_scalars(counted);
        if invariant.is_empty() {
            return self.for_statement(counted);
        }
        self.scope(is_last, |this| {
            let pointers: Vec<_> = invariant.iter().map(|&symbol| this.variable(Variable::Symbol(symbol))).collect();
            let mut copies = Vec::new();
            for (&symbol, shared) in invariant.iter().zip(pointers) {
                let name = this.tree[symbol].name.to_string();
                let ty = this.type_of(&assignable(&shared.ty), &shared.text);
                let value = this.temporary(&name, &ty, &shared.value());
                let ty = this.type_of(&assignable(&shared.ty), &value);
                this.declare(&ty.declare(&name), Some(&value));
                copies.push((symbol, Place { read: this.watch(&name), ..Place::new(name, shared.ty) }));
            }
            this.with_bindings(copies, |this| this.for_statement(counted));
        });
    }

    fn for_statement(&mut self, counted: &'a Loop) {
        let variable = self.place(&counted.variable);
        let (name, ty) = (variable.value(), ask(&variable.ty));
        let spelled = self.type_of(&assignable(&variable.ty), &name);
        let first = self.assigned(&variable.ty, &counted.first);
        let is_wide = ty.element_size().is_some_and(|size| size >= 4);
        let head = match counted.step {
            // A test of the variable itself proves to the host compiler that it does not wrap.
            Expr::Integer(step @ (1 | -1)) if is_wide => {
                let (test, sign) = if step == 1 { ('<', '+') } else { ('>', '-') };
                let mut end = self.operand(&counted.count, Precedence::Product);
                if step < 0 || counted.first != Expr::Integer(0) {
                    end = format!("{} {sign} {end}", self.operand(&counted.first, Precedence::Sum));
                }
                let end = self.temporary("end", &spelled, &format!("({})({end})", spelled.declare("")));
                format!("for ({name} = {first}; {name} {test} {end}; {name}{sign}{sign})")
            }
            _ => {
                let count = self.value(&counted.count);
                let left = self.temporary("left", &Spelled::named("long"), &count);
                let step = self.operand(&counted.step, Precedence::Unary);
                let is_exact = ty.is_pointer() || !is_wide || matches!(counted.step, Expr::Integer(_));
                let cast = if is_exact { String::new() } else { format!("({})", spelled.declare("")) };
                format!("for ({name} = {first}; {left} > 0; {left}--, {name} += {cast}{step})")
            }
        };
        if let Some(count) = counted.hint.unroll {
            self.plain(&format!("_Pragma(\"GCC unroll {}\")", count.min(65534)));
        }
        let hint = if counted.hint.independent { self.preamble.independent() + " " } else { String::new() };
        let line = self.frame.line;
        self.body(&(hint + &head), &counted.body);
        self.frame.line = line;
    }

    /// The shared scalars that may be loaded once before the loop, since any store might alias their pointers.
    ///
    /// The loop only reads them, nothing has their address, and it does nothing that could synchronise with another
    /// thread's write.
    fn invariant_shared_scalars(&mut self, counted: &'a Loop) -> Vec<SymbolId> {
        let (mut roots, mut changed, mut synchronises) =
            (Vec::<Node>::new(), FxHashSet::default(), self.frame.imports.is_none());
        for statement in &counted.body {
            statement.walk(&mut |statement| match statement {
                Stmt::Source(source, _) => roots.push((*source).into()),
                Stmt::Atomic(_) | Stmt::Fence(_) | Stmt::Launch(..) | Stmt::Enter(..) | Stmt::Import(..) => {
                    synchronises = true
                }
                Stmt::Privatize(copies, _) => changed.extend(copies.iter().map(|copy| copy.symbol)),
                Stmt::Bind(bindings, _) => changed.extend(bindings.iter().map(|binding| binding.0)),
                _ => {}
            });
            statement.walk_expressions(&mut |expression| match expression {
                Expr::Call(..) => synchronises = true,
                Expr::Symbol(symbol) => _ = changed.insert(*symbol),
                Expr::Source(source) => roots.push(Node::Expr(*source, Access::Update)),
                _ => {}
            });
        }
        let mut read = Vec::new();
        for node in roots.into_iter().flat_map(|root| self.tree.descendants(root)) {
            if synchronises || self.may_synchronise(node) {
                return Vec::new();
            }
            if let Node::Expr(expression, access) = node
                && let ExprKind::Name(symbol) = self.tree[expression].kind
            {
                match access {
                    Access::Read => read.push(symbol),
                    Access::Inquire => {}
                    _ => _ = changed.insert(symbol),
                }
            }
        }
        read.retain(|&id| {
            let symbol = &self.tree[id];
            let is_confined =
                symbol.home != Home::File && !symbol.has(Attributes::EXTERN) && !self.uses.exposed.contains(&id);
            is_confined && symbol.ty.is_scalar() && changed.insert(id) && self.is_rebound(Variable::Symbol(id)) && {
                let place = self.shape(Variable::Symbol(id));
                place.nature == Nature::Shared && place.pointer.is_some_and(|it| symbol.name == it.as_str())
            }
        });
        read
    }

    fn may_synchronise(&self, node: Node) -> bool {
        let tree = self.tree;
        let expression = match node {
            Node::Stmt(it) => return matches!(&tree[it].kind, StmtKind::Opaque(it) if it.kind == OpaqueKind::Asm),
            Node::Expr(expression, _) => &tree[expression],
        };
        let ExprKind::Call { callee, arguments } = &expression.kind else { return expression.ty.is_volatile() };
        let is_real = |ty: &omp_ast::Type| ty.rank() == 0 && matches!(ty.class(), TypeClass::Real | TypeClass::Complex);
        let is_maths = is_real(&expression.ty) && arguments.iter().all(|it| is_real(&tree[it.value].ty));
        !tree
            .symbol_of(*callee)
            .is_some_and(|it| tree[it].has(Attributes::PURE) || is_maths && tree[it].has(Attributes::SYSTEM))
    }
}
