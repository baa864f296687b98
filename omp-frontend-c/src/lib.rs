//! ompkit's C front end: C89 to C23 with the GNU and Clang extensions.
//!
//! A unit is preprocessed and *scanned*: its file-scope declarations go into a position-free table and its function
//! bodies are stepped over. Each function is then parsed, scoped and typed alone, against that table.
//!
//! Type errors are left to the host compiler. Only faults of syntax are reported, and undeclared names when no header
//! is missing.

mod codes;
mod dialect;
mod file_scope;
mod item;
mod keyword;
mod outline;
mod parser;
mod queries;
mod rewrite;
mod scan;
mod seen;
mod semantics;

pub use codes::CODES;
use omp_ast::{Db, Host, Item, ItemParser, Items, Outline, Symbol, Unit};
use omp_ir::Span;

/// The front end for C.
#[derive(Clone, Copy, Debug, Default)]
pub struct CHost;

impl Host for CHost {
    fn items<'db>(&self, db: &'db dyn Db, unit: Unit) -> &'db Items<'db> {
        queries::items(db, unit)
    }

    fn parse<'db>(&self, db: &'db dyn Db, item: Item<'db>) -> Box<dyn ItemParser + 'db> {
        Box::new(item::parse(db, item))
    }

    fn outline<'db>(&self, db: &'db dyn Db, unit: Unit) -> Option<&'db Outline> {
        Some(queries::outline(db, unit))
    }

    fn record<'db>(&self, db: &'db dyn Db, unit: Unit) -> Option<&'db omp_cpp::Record> {
        Some(queries::record(db, unit))
    }

    fn outer_declaration<'db>(&self, db: &'db dyn Db, item: Item<'db>, symbol: &Symbol) -> Option<Span> {
        let outline = queries::outline(db, item.unit(db));
        outline
            .declarations_of(symbol.name, symbol.kind)
            .min_by_key(|it| !it.definition)
            .map(|it| outline.name_span(it))
    }
}
