//! A runtime that names each operation on standard error, and has another carry it out.

use ompkit::extend::code::{Block, Code, Expr, LocalId};
use ompkit::extend::runtime::*;
use ompkit::extend::{Named, block};

pub struct Tracing<R>(pub R);

fn traced(operation: &str, code: Block) -> Block {
    let line = format!("mine: {operation}\n");
    block![libc::write.run([2.into(), Expr::Text(line.as_str().into()), (line.len() as i64).into()]), code]
}

impl<R> Named for Tracing<R> {
    fn name(&self) -> &str {
        "mine"
    }
}

/// Defines operations that are traced under their own names.
macro_rules! trace {
    ($(fn $name:ident($($parameter:ident: $ty:ty),*);)*) => {$(
        fn $name(&self, $($parameter: $ty),*) -> Block {
            traced(stringify!($name), self.0.$name($($parameter),*))
        }
    )*};
}

impl<R: Runtime> Runtime for Tracing<R> {
    trace! {
        fn fork(code: &mut Code, fork: Fork);
        fn league(code: &mut Code, league: League);
        fn barrier(cancelled: Option<Block>);
        fn single(body: Block);
        fn exclusive(lock: Lock, body: Block);
        fn ordered(body: Block);
        fn post(code: &mut Code, iteration: [Expr; 2]);
        fn wait(code: &mut Code, iteration: [Expr; 2]);
        fn task(code: &mut Code, task: Task);
        fn taskwait(dependences: Option<Dependences>);
        fn taskyield();
        fn taskgroup(body: Block);
        fn cancel(construct: Cancellable, activate: Expr, cancelled: Block);
    }

    fn dispatch(&self, code: &mut Code, dispatch: &Dispatch) -> Chunks {
        let chunks = self.0.dispatch(code, dispatch);
        Chunks { first: traced(&format!("dispatch {}", dispatch.kind), chunks.first), ..chunks }
    }

    fn broadcast(&self, code: &mut Code, word: LocalId) -> Broadcast {
        let steps = self.0.broadcast(code, word);
        Broadcast { send: traced("broadcast", steps.send), ..steps }
    }

    fn supports(&self, feature: Feature) -> bool {
        self.0.supports(feature)
    }

    fn query(&self, query: Query) -> Expr {
        self.0.query(query)
    }

    fn dependence_format(&self) -> Option<&dyn DependenceFormat> {
        self.0.dependence_format()
    }
}
