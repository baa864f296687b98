//! The host fallback.

use super::{Device, Kernel, MapPlan, Request};
use crate::code::{Block, Code, Expr};
use crate::{Named, block, signatures};

signatures! {
    fn ompk_host_check(Int, Int, Address);
    fn ompk_host_run(Address, Address, Int);
}

/// Runs `target` regions on the host, with the host's data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host;

impl Named for Host {
    fn name(&self) -> &str {
        omp_runtime::Device::Host.name()
    }
}

impl Device for Host {
    fn has_own_memory(&self) -> bool {
        false
    }

    fn open(&self, _: &mut Code, block: &mut Block, request: &Request, _: &MapPlan) -> Expr {
        block.push(ompk_host_check.run(request.arguments()));
        Expr::Null
    }

    fn launch(&self, _: &Expr, kernel: &Kernel) -> Block {
        block![ompk_host_run.run([Expr::Entry(kernel.region), Expr::Data, kernel.thread_limit.clone()])]
    }
}
