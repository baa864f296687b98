//! An extension of OpenMP's syntax.

use ompkit::extend::ast::TypeClass;
use ompkit::extend::code::{Block, Expr};
use ompkit::extend::{Extension, Named, Site, block};
use ompkit::ir::{Body, Role, Syntax};

/// `ompx_count(list)` adds one to each variable when a thread meets it, as a clause or as a directive.
pub struct Count;

impl Named for Count {
    fn name(&self) -> &str {
        "ompx_count"
    }
}

impl Extension for Count {
    fn syntax(&self) -> Syntax {
        Syntax::of(Body::List(Role::Variable))
    }

    fn lower(&self, site: Site<'_>, construct: Block) -> Result<Block, String> {
        if site.operands.iter().any(|&it| site.tree[it].ty.class() != TypeClass::Integer) {
            return Err("`ompx_count` takes integer variables".into());
        }
        let counts: Block = site.operands.iter().map(|&it| Expr::Source(it).advance(1)).collect();
        Ok(block![counts, construct])
    }
}
