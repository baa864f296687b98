//! Vector variants of `declare simd` functions, which GCC makes and calls for its `simd` attribute too.

use std::collections::BTreeMap;

use omp_ast::{Db, Item, ItemKind};
use omp_ir::{ClauseKind, DirectiveKind, TokenKind};

use super::literal::is_any;

/// The lines, for the end of the unit, that give its external functions the variants that `gcc -fopenmp` would.
///
/// The attribute can say only whether a variant takes a mask, so a directive with another clause gives none.
pub(super) fn declarations(db: &dyn Db, items: &[Item<'_>]) -> Vec<String> {
    let mut functions: BTreeMap<String, [bool; 2]> = BTreeMap::new();
    for &item in items.iter().filter(|it| it.kind(db) == ItemKind::Declarations && it.name(db) != omp_ir::Name::EMPTY) {
        let mut head = item.tokens(db).iter().take_while(|it| it.kind != TokenKind::LeftBrace);
        if head.any(|it| is_any(it, &["static", "inline", "__inline", "__inline__"])) {
            continue;
        }
        for it in omp_ast::tree(db, item).constructs.values().filter(|it| it.kind == DirectiveKind::DeclareSimd) {
            if it.clauses.iter().all(|clause| matches!(clause.kind, ClauseKind::Inbranch | ClauseKind::Notinbranch)) {
                let [masked, unmasked] = functions.entry(item.name(db).to_string()).or_default();
                *masked |= !it.has(ClauseKind::Notinbranch);
                *unmasked |= !it.has(ClauseKind::Inbranch);
            }
        }
    }
    if functions.is_empty() {
        return Vec::new();
    }
    let declare = |(name, variants): (String, [bool; 2])| {
        let argument = match variants {
            [true, false] => "(\"inbranch\")",
            [false, true] => "(\"notinbranch\")",
            _ => "",
        };
        [format!("#undef {name}"), format!("extern __typeof__({name}) {name} __attribute__((__simd__{argument}));")]
    };
    let opening = ["", "#ifndef __clang__", "#pragma GCC diagnostic ignored \"-Wredundant-decls\""].map(str::to_owned);
    opening.into_iter().chain(functions.into_iter().flat_map(declare)).chain(["#endif".to_owned()]).collect()
}
