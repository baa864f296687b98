//! The salsa queries.
//!
//! [`scanned`] runs on every edit and holds positions. The queries that an item's parse depends on take their parts
//! from it, hold no positions, and so usually compare equal to their last result.

use std::path::Path;
use std::sync::Arc;

use omp_ast::{Db, Item, Items, Outline, Settings, SourceFile, Unit};
use omp_cpp::{Files, Leading, Output, Source};
use omp_ir::{Language, TokenFlags};
use rustc_hash::FxHashMap;

use crate::dialect::Dialect;
use crate::file_scope::{FileScope, Layer, View};
use crate::rewrite::rewrite;
use crate::scan::{Findings, Piece, scan};
use crate::seen::{Pervasive, Seen};

/// A file, indexed for the preprocessor.
#[salsa::tracked]
fn lexed(db: &dyn Db, file: SourceFile) -> Option<Source> {
    let lexed = omp_cpp::lex(file.shared_text(db)?.clone());
    Some(Source { id: file.id(db), path: file.path(db).into(), lexed })
}

struct DatabaseFiles<'db>(&'db dyn Db);

impl Files for DatabaseFiles<'_> {
    fn open(&self, path: &Path) -> Option<Source> {
        lexed(self.0, self.0.file(path)).clone()
    }

    fn poll(&self) {
        self.0.unwind_if_revision_cancelled();
    }
}

#[salsa::tracked]
fn preprocessor_config(db: &dyn Db, settings: Settings) -> omp_cpp::Config {
    settings.config(db).preprocessor(Language::C)
}

#[salsa::tracked]
fn dialect(db: &dyn Db, settings: Settings) -> Arc<Dialect> {
    Arc::new(Dialect::new(settings.config(db)))
}

/// What units have in common if they can share a prelude.
#[salsa::interned]
struct PreludeKey<'db> {
    #[returns(copy)]
    settings: Settings,
    leading: Leading,
}

/// The headers that lead a file, preprocessed and scanned.
struct Prelude {
    preprocessed: omp_cpp::Prelude,
    layer: Arc<Layer>,
    found: Findings,
}

#[salsa::tracked(no_eq)]
fn prelude<'db>(db: &'db dyn Db, key: PreludeKey<'db>) -> Arc<Prelude> {
    let settings = key.settings(db);
    let mut preprocessed = omp_cpp::prelude(preprocessor_config(db, settings), key.leading(db), &DatabaseFiles(db));
    rewrite(&mut preprocessed.output, settings.config(db));
    let (layer, found) = scan(db, dialect(db, settings), None, &mut preprocessed.output);
    Arc::new(Prelude { preprocessed, layer: Arc::new(layer), found })
}

/// A unit, preprocessed and scanned.
struct Scanned {
    scope: Arc<FileScope>,
    prelude: Arc<Prelude>,
    /// What follows the prelude.
    output: Output,
    found: Findings,
}

impl Scanned {
    /// The prelude's part, then the rest.
    fn parts(&self) -> [(&Output, &Findings); 2] {
        [(&self.prelude.preprocessed.output, &self.prelude.found), (&self.output, &self.found)]
    }
}

#[salsa::tracked(no_eq)]
fn scanned(db: &dyn Db, unit: Unit) -> Arc<Scanned> {
    let (settings, file) = (unit.settings(db), unit.file(db));
    let main = lexed(db, file).clone();
    let main =
        main.unwrap_or_else(|| Source { id: file.id(db), path: file.path(db).into(), lexed: omp_cpp::lex([].into()) });
    let mut prelude = self::prelude(db, PreludeKey::new(db, settings, Leading::of(&main)));
    if !prelude.found.ends_cleanly() {
        prelude = self::prelude(db, PreludeKey::new(db, settings, Leading::default()));
    }
    let config = preprocessor_config(db, settings);
    let mut output = omp_cpp::preprocess(config, &prelude.preprocessed, &main, &DatabaseFiles(db));
    rewrite(&mut output, settings.config(db));
    let dialect = dialect(db, settings).clone();
    let (own, found) = scan(db, &dialect, Some(&prelude.layer), &mut output);
    let scope =
        Arc::new(FileScope { dialect, prelude: prelude.layer.clone(), own, pervasive_orders: Default::default() });
    Arc::new(Scanned { scope, prelude: prelude.clone(), output, found })
}

#[salsa::tracked]
pub(crate) fn items<'db>(db: &'db dyn Db, unit: Unit) -> Items<'db> {
    let scanned = scanned(db, unit);
    let mut items = Items { items: Vec::new(), diagnostics: scanned.output.diagnostics.clone() };
    for (output, found) in scanned.parts() {
        items.items.extend(found.pieces.iter().map(|piece| item(db, unit, piece, output)));
        items.diagnostics.extend(found.diagnostics.iter().cloned());
    }
    items
}

fn item<'db>(db: &'db dyn Db, unit: Unit, piece: &Piece, output: &Output) -> Item<'db> {
    let mut tokens = output.tokens[piece.range.indices()].to_vec();
    // What comes before an item must not show in it.
    if let Some(first) = tokens.first_mut() {
        first.flags -= TokenFlags::SPACE_BEFORE;
    }
    Item::new(db, unit, piece.kind, piece.name, None, tokens, output.origins.slice(piece.range))
}

#[salsa::tracked]
fn file_scope(db: &dyn Db, unit: Unit) -> Arc<FileScope> {
    scanned(db, unit).scope.clone()
}

/// The file scope as `item` sees it. What reads it runs again only if that may give another tree.
pub(crate) fn view<'db>(db: &'db dyn Db, item: Item<'db>) -> View<'db> {
    pervasive(db, item.unit(db)).0.view(seen(db, item).order)
}

#[salsa::tracked]
fn pervasive(db: &dyn Db, unit: Unit) -> Pervasive {
    Pervasive(file_scope(db, unit).clone())
}

#[salsa::tracked]
fn seen<'db>(db: &'db dyn Db, item: Item<'db>) -> Seen {
    let order = item_orders(db, item.unit(db)).get(&item).copied().unwrap_or(u32::MAX);
    Seen::new(file_scope(db, item.unit(db)), order, item.tokens(db))
}

pub(crate) fn record(db: &dyn Db, unit: Unit) -> &omp_cpp::Record {
    &scanned(db, unit).output.record
}

/// Where each item stands among the external declarations.
#[salsa::tracked]
fn item_orders<'db>(db: &'db dyn Db, unit: Unit) -> FxHashMap<Item<'db>, u32> {
    let orders = scanned(db, unit).parts().into_iter().flat_map(|(_, found)| &found.pieces).map(|piece| piece.order);
    items(db, unit).items.iter().copied().zip(orders).collect()
}

#[salsa::tracked(no_eq)]
pub(crate) fn outline(db: &dyn Db, unit: Unit) -> Outline {
    crate::outline::join(scanned(db, unit).parts())
}
