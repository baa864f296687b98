//! The questions that an editor asks, in bytes and spans and free of any protocol.
//!
//! An editor asks about a whole file after each edit, so those answers are kept for each item and hold no positions.
//!
//! ```
//! use ompkit::ide::Cursor;
//!
//! let mut project = ompkit::Project::in_memory();
//! let text = "void f(int n) {\n#pragma omp task\n  n++;\n}\n";
//! let unit = project.add_text("f.c", text)?;
//! let cursor = Cursor { unit, file: project.file(unit), offset: text.find("n++").unwrap() as u32 };
//! assert!(project.hover(cursor).unwrap().text.contains("firstprivate"));
//! assert_eq!(project.references(cursor).len(), 2);
//! # Ok::<(), ompkit::Error>(())
//! ```

mod completion;
mod diagnostics;
mod highlight;
mod hints;
mod hover;
mod navigation;
mod outline;
mod scope;
mod typed;
mod words;

pub use completion::{Completion, CompletionKind, Completions};
pub use highlight::{Highlight, HighlightKind};
pub use hints::Hint;
pub use hover::Hover;
use omp_ast::{Db, Item};
use omp_ir::TextRange;
pub use outline::{Section, SectionKind};

use crate::syntax::Node;
use crate::{FileId, Project, Span, Unit};

/// A place in a file, as one unit reads that file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// The unit.
    pub unit: Unit,
    /// Its main file, or one that it includes.
    pub file: FileId,
    /// A byte of that file.
    pub offset: u32,
}

impl Cursor {
    fn span(self) -> Span {
        Span::new(self.file, self.offset, self.offset)
    }
}

impl Project {
    /// All of a file.
    pub fn whole(&self, file: FileId) -> Span {
        Span::new(file, 0, self.text(file).map_or(0, <[u8]>::len) as u32)
    }

    /// The bytes of `span`.
    fn slice(&self, span: Span) -> &[u8] {
        self.text(span.file).and_then(|text| text.get(std::ops::Range::<usize>::from(span.range))).unwrap_or_default()
    }

    /// The items that have text in or around `span`. Finding them parses nothing.
    fn items_in(&self, unit: Unit, span: Span) -> impl Iterator<Item = Item<'_>> {
        self.items(unit).items.iter().copied().filter(move |item| {
            let mut ranges = item.origins(&self.db).spans.iter().filter(|it| it.file == span.file).map(|it| it.range);
            let whole = ranges.next().map(|first| first.cover(ranges.next_back().unwrap_or(first)));
            whole.is_some_and(|whole| touches(whole, span.range))
        })
    }
}

fn root_with_directives<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<Node<'db>> {
    omp_ast::has_directive(db, item).then(|| Node::root(db, item))?
}

fn touches(a: TextRange, b: TextRange) -> bool {
    a.intersect(b).is_some()
}

fn meets(a: Span, b: Span) -> bool {
    a.file == b.file && touches(a.range, b.range)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
