//! ompkit's Fortran front end: Fortran 77 to 2018 in both source forms, with the common extensions.
//!
//! A unit is preprocessed and scanned into tokens, which are cut into items by the heads of their statements. Each item
//! is parsed alone, against the position-free interfaces of the modules that it sees. Only syntax is checked: type
//! errors are left to the host compiler, and a type that cannot be worked out is [`omp_ast::Type::Unknown`].

mod codes;
mod head;
mod items;
mod keyword;
mod module;
mod outline;
mod parser;
mod scan;
mod source;

pub use codes::CODES;
pub use items::defined_modules;
pub use module::{module_summary, summary_path};
use omp_ast::{Db, Host, Item, ItemParser, Items, Layout, Symbol, Unit};
use omp_ir::Span;

/// The front end for Fortran. Return it from [`Db::host`].
#[derive(Clone, Copy, Debug, Default)]
pub struct FortranHost;

impl Host for FortranHost {
    fn items<'db>(&self, db: &'db dyn Db, unit: Unit) -> &'db Items<'db> {
        &items::linked(db, unit).items
    }

    fn parse<'db>(&self, db: &'db dyn Db, item: Item<'db>) -> Box<dyn ItemParser + 'db> {
        Box::new(parser::parse_item(db, item))
    }

    fn layout<'db>(&self, db: &'db dyn Db, unit: Unit) -> Option<&'db Layout> {
        Some(&items::linked(db, unit).layout)
    }

    fn outer_declaration<'db>(&self, db: &'db dyn Db, item: Item<'db>, symbol: &Symbol) -> Option<Span> {
        items::outer_declaration(db, item, symbol)
    }
}
