//! The calls that drive omp-runtime's emulated devices.

use super::{Action, Argument, Declared, Device, Kernel, MapPlan, Mention, Piece, Pointer, Redirected, Request};
use crate::code::{Block, Code, Expr, Scalar, Stmt};
use crate::{Named, block, signatures};

signatures! {
    fn ompk_open(Int, Int, Address) -> Address;
    fn ompk_map(Address, Address, Long, Int, Address, Address);
    fn ompk_attach(Address, Address, Long, Address, Int);
    fn ompk_dereference(Address, Address, Long, Address, Address, Address);
    fn ompk_instances(Address) -> Long;
    fn ompk_instance(Address, Address);
    fn ompk_instances_end(Address, Long, Address);
    fn ompk_argument(Address, Address, Int, Address, Address);
    fn ompk_enter(Address);
    fn ompk_exit(Address);
    fn ompk_update(Address);
    fn ompk_close(Address);
    fn ompk_translate(Address, Int) -> Address;
    fn ompk_redirect(Address, Int, Address, Int);
    fn ompk_run(Address, Address, Address, Int);
    fn ompk_declared(Address, Long, Int, Address, Address) -> Address;
    fn ompk_linked(Address, Address, Address) -> Address;
    fn ompk_forbid(Address, Address);
    fn ompk_share_memory();
}

/// Runs `target` regions on the host's threads, with memory of their own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Emulated;

impl Named for Emulated {
    fn name(&self) -> &str {
        omp_runtime::Device::Emulated.name()
    }
}

impl Device for Emulated {
    fn has_own_memory(&self) -> bool {
        true
    }

    fn open(&self, code: &mut Code, block: &mut Block, request: &Request, plan: &MapPlan) -> Expr {
        let list = code.value(block, "maps", Scalar::Address, ompk_open.call(request.arguments()));
        block.extend(plan.expand(|action| block![perform(list.clone(), action.clone())]));
        block.extend(plan.arguments.iter().flat_map(|argument| pass(&list, argument)));
        list
    }

    fn enter(&self, list: &Expr) -> Block {
        block![ompk_enter.run([list.clone()])]
    }

    fn exit(&self, list: &Expr) -> Block {
        block![ompk_exit.run([list.clone()])]
    }

    fn update(&self, list: &Expr) -> Block {
        block![ompk_update.run([list.clone()])]
    }

    fn close(&self, list: &Expr) -> Block {
        block![ompk_close.run([list.clone()])]
    }

    fn translate(&self, list: &Expr, argument: usize) -> Option<Expr> {
        Some(ompk_translate.call([list.clone(), number(argument)]))
    }

    fn redirect(&self, list: &Expr, &Redirected { symbol, rank, argument }: &Redirected) -> Block {
        block![ompk_redirect.run([list.clone(), number(argument), Expr::Reference(symbol), number(rank)])]
    }

    fn launch(&self, list: &Expr, kernel: &Kernel) -> Block {
        let redirections: Block = kernel.variables.iter().flat_map(|variable| self.redirect(list, variable)).collect();
        let run = ompk_run.run([list.clone(), Expr::Entry(kernel.region), Expr::Data, kernel.thread_limit.clone()]);
        block![redirections, run]
    }

    fn declared(&self, variable: &Declared) -> Option<Expr> {
        let (address, [name, site]) = (variable.address.clone(), label(&variable.mention));
        Some(match variable.size.clone() {
            Some(size) => ompk_declared.call([address, size, i64::from(variable.holds_pointers).into(), name, site]),
            None => ompk_linked.call([address, name, site]),
        })
    }

    fn forbid(&self, variable: &Mention) -> Block {
        block![ompk_forbid.run(label(variable))]
    }

    fn share_memory(&self) -> Block {
        block![ompk_share_memory.run([])]
    }
}

fn perform(list: Expr, action: Action) -> Stmt {
    match action {
        Action::Map(Piece { address, size, base, kind, name }) => {
            ompk_map.run([list, address, size, i64::from(kind.bits()).into(), Expr::Text(name), base])
        }
        Action::Attach(Pointer { holder, size, value, rank }) => {
            ompk_attach.run([list, holder, size, value, number(rank)])
        }
        Action::Dereference(Pointer { holder, size, value, .. }, mention) => {
            let [name, site] = label(&mention);
            ompk_dereference.run([list, holder, size, value, name, site])
        }
        Action::Instances(first) => Stmt::Let(first, Some(ompk_instances.call([list]))),
        Action::Instance(identity) => ompk_instance.run([list, identity]),
        Action::EndInstances(first, name) => ompk_instances_end.run([list, first.into(), Expr::Text(name)]),
    }
}

fn pass(list: &Expr, argument: &Argument) -> Block {
    let [name, site] = argument.dereference.as_ref().map_or([Expr::Null, Expr::Null], label);
    let given =
        ompk_argument.run([list.clone(), argument.address.clone(), i64::from(argument.is_pointer).into(), name, site]);
    let absent = ompk_argument.run([list.clone(), Expr::Null, 0.into(), Expr::Null, Expr::Null]);
    argument.condition.clone().then_else(block![given], block![absent])
}

fn label(mention: &Mention) -> [Expr; 2] {
    [Expr::Text(mention.text.clone()), Expr::Location(mention.token)]
}

fn number(value: usize) -> Expr {
    Expr::Integer(value as i64)
}
