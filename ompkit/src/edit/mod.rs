//! Changing a program: building code, copying it, and editing files in one [`Transaction`].
//!
//! New code is an [`Expr`] or a [`Stmt`], which belongs to no language until it lands. It then gets that language's
//! spelling and the parentheses, braces and continuation lines that its place needs. Every other byte stays.
//!
//! ```
//! use ompkit::edit::Expr;
//! use ompkit::syntax::Loop;
//!
//! let mut project = ompkit::Project::in_memory();
//! let unit = project.add_text("a.c", "void f(int *a, int n) {\n  for (int i = 0; i < n; i++) a[i] = 2 * i;\n}\n")?;
//! let counted = project.find::<Loop>(unit).next().unwrap();
//! let (last_use, variable) = counted.names().last().unwrap();
//! let mut edit = project.edit();
//! edit.replace_expression(last_use, Expr::from(variable) + 1)?;
//! edit.add_directive(counted, "parallel for")?;
//! let changes = edit.finish()?;
//! let text = String::from_utf8_lossy(&changes.files()[0].text);
//! assert!(text.contains("#pragma omp parallel for\n  for (int i = 0; i < n; i++) a[i] = 2 * (i + 1);"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Joins pieces of text as bytes.
macro_rules! cat {
    ($($piece:expr),* $(,)?) => { [$(AsRef::<[u8]>::as_ref(&$piece)),*].concat() };
}

mod changes;
mod copy;
mod expr;
mod implicit;
mod labels;
mod names;
mod place;
mod precedence;
mod print_expr;
mod print_stmt;
mod stmt;
mod transaction;
mod transcribe;
mod trial;

pub use changes::{Changes, FileChange, LspEdit, LspPosition, LspRange};
pub use copy::Substitution;
pub use expr::{Expr, Local, Template};
pub use stmt::{Exit, Header, Hole, Phrase, Stmt};
pub use transaction::Transaction;
