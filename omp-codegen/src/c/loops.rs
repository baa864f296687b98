//! Counted loops, in the shapes that host compilers vectorise.

use omp_lower::code::{Expr, Loop, Variable};

use super::binding::Place;
use super::expr::Precedence;
use super::printer::Printer;
use super::types::{Spelled, ask, assignable};

impl<'a> Printer<'a, '_> {
    pub fn counted_loop(&mut self, counted: &'a Loop, is_last: bool) {
        let invariant = if self.job.optimize { self.invariant_shared_scalars(counted) } else { Vec::new() };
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
        let (name, ty) = (variable.target(), ask(&variable.ty));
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
                variable.read.set(true);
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
}
