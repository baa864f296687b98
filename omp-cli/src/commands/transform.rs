//! `ompkit transform`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use ompkit::edit::{Changes, Transaction};
use ompkit::syntax::{Call, Loop, Node};
use ompkit::transform::{self, Assumptions, Unrolling};
use ompkit::{Diagnostic, Error, Project, Refusal, Severity, Unit};

use crate::command_line::SOURCE_OPTIONS;
use crate::session::{print, write_output};
use crate::{Session, Status};

#[derive(Subcommand)]
pub(crate) enum Transform {
    /// Run a loop nest block by block
    #[command(after_help = SOURCE_OPTIONS)]
    Block {
        /// The iterations in a block, for each loop from the outermost on
        #[arg(long, required = true, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
        sizes: Vec<u32>,
        #[command(flatten)]
        target: Target,
    },
    /// Repeat a loop's body
    #[command(after_help = SOURCE_OPTIONS)]
    Unroll {
        /// The copies of the body in each iteration
        #[arg(long, default_value = "4", value_parser = clap::value_parser!(u32).range(1..))]
        factor: u32,
        /// Write one copy for each iteration, and no loop
        #[arg(long, conflicts_with = "factor")]
        full: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Reorder the loops of a nest
    #[command(after_help = SOURCE_OPTIONS)]
    Interchange {
        /// The present loops, counted from one, in their new order
        #[arg(long, default_value = "2,1", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(1..))]
        order: Vec<u8>,
        #[command(flatten)]
        target: Target,
    },
    /// Put a procedure's body in the place of a call
    #[command(after_help = SOURCE_OPTIONS)]
    Inline {
        /// Only calls of this procedure
        #[arg(long, value_name = "NAME")]
        callee: Option<String>,
        #[command(flatten)]
        target: Target,
    },
    /// Put `parallel for` or `parallel do` on a loop, with the clauses that it needs
    #[command(after_help = SOURCE_OPTIONS, alias = "parallelise")]
    Parallelize {
        #[command(flatten)]
        target: Target,
    },
}

#[derive(Args)]
pub(crate) struct Target {
    /// The source, or `-` with `-x` for standard input
    file: PathBuf,
    /// The lines where the loops or calls start [default: wherever it is legal, outermost first]
    #[arg(long, value_name = "LINE", value_delimiter = ',')]
    line: Vec<u32>,
    /// Another source, which defines modules or procedures
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Take it that different pointers and arrays do not overlap
    #[arg(long)]
    assume_no_aliasing: bool,
    /// Allow floating-point sums and products to be taken in another order
    #[arg(long)]
    reassociate: bool,
    /// Where to write, in place of standard output
    #[arg(short, long, value_name = "OUT", group = "result")]
    output: Option<PathBuf>,
    /// Change the source itself
    #[arg(long, group = "result")]
    in_place: bool,
    /// Print the change as a patch
    #[arg(long, group = "result")]
    diff: bool,
}

impl Transform {
    pub fn run(self, session: &mut Session) -> Result<Status, Error> {
        let target = self.target();
        if target.in_place && target.file == *"-" {
            return Err(Error::Usage("standard input cannot be changed in place".into()));
        }
        let unit = session.open(&target.file)?;
        target.with.iter().try_for_each(|path| session.open(path).map(drop))?;
        let project = &session.project;
        let mut faults = project.diagnostics(unit);
        faults.retain(Diagnostic::is_error);
        let changes = if faults.is_empty() { self.changes(project, unit, &mut faults)? } else { Changes::default() };
        let status = session.report(&faults);
        match status {
            Status::Success if target.in_place => changes.write()?,
            Status::Success if target.diff => changes.files().iter().try_for_each(|it| print(&it.diff()))?,
            Status::Success => {
                let file = project.file(unit);
                write_output(target.output.as_deref(), changes.text(file).or(project.text(file)).unwrap_or_default())?;
            }
            _ => {}
        }
        Ok(status)
    }

    fn target(&self) -> &Target {
        let (Self::Block { target, .. }
        | Self::Unroll { target, .. }
        | Self::Interchange { target, .. }
        | Self::Inline { target, .. }
        | Self::Parallelize { target }) = self;
        target
    }

    /// A refusal is an error where the user named the line, and otherwise a note.
    fn changes(&self, project: &Project, unit: Unit, faults: &mut Vec<Diagnostic>) -> Result<Changes, Error> {
        let (lines, file) = (&self.target().line, project.file(unit));
        let line = |node: &Node| project.position(file, node.span().range.start().into()).line;
        let mut nodes: Vec<_> =
            project.find::<Node>(unit).filter(|&it| self.applies_to(it) && it.span().file == file).collect();
        if !lines.is_empty() {
            let first_on = |&wanted: &u32| {
                let what = if matches!(self, Self::Inline { .. }) { "call of a procedure" } else { "counted loop" };
                nodes
                    .iter()
                    .copied()
                    .find(|it| line(it) == wanted)
                    .ok_or_else(|| Error::Usage(format!("no {what} starts on line {wanted}")))
            };
            nodes = lines.iter().map(first_on).collect::<Result<_, _>>()?;
        }
        let (mut edit, mut changed) = (project.edit(), None::<Node>);
        for node in nodes {
            let is_unknown = node.cast::<Call>().is_some_and(|it| it.target().is_none());
            if lines.is_empty() && (is_unknown || changed.is_some_and(|it| it.contains(node))) {
                continue;
            }
            match self.apply(&mut edit, node) {
                Ok(()) => changed = node.enclosing::<ompkit::syntax::Statement>().map(Node::from),
                Err(refusal) => {
                    let severity = if lines.is_empty() { Severity::Note } else { Severity::Error };
                    let fault = Diagnostic { severity, ..transform::diagnostic(&refusal) };
                    let own = node.refusal("").span;
                    faults.push(if own == refusal.span {
                        fault
                    } else {
                        fault.with_label(own, "this is left as it is")
                    });
                }
            }
        }
        Ok(edit.finish().map_err(|refusal| faults.push(transform::diagnostic(&refusal))).unwrap_or_default())
    }

    fn applies_to(&self, node: Node<'_>) -> bool {
        match self {
            Self::Inline { callee, target } => node.cast::<Call>().is_some_and(|call| match callee {
                Some(name) if call.language() == ompkit::Language::Fortran => {
                    call.callee().text().eq_ignore_ascii_case(name)
                }
                Some(name) => call.callee().text() == *name,
                None => {
                    target.line.is_empty()
                        || !call.callee().symbol().is_some_and(|it| {
                            it.has(ompkit::syntax::Attributes::INTRINSIC | ompkit::syntax::Attributes::SYSTEM)
                        })
                }
            }),
            _ => node.cast::<Loop>().is_some(),
        }
    }

    fn apply<'p>(&self, edit: &mut Transaction<'p>, node: Node<'p>) -> Result<(), Refusal> {
        let assume =
            Assumptions { no_aliasing: self.target().assume_no_aliasing, reassociation: self.target().reassociate };
        match (self, node.cast(), node.cast()) {
            (Self::Block { sizes, .. }, Some(it), _) => transform::block(edit, it, sizes, assume),
            (Self::Unroll { full: true, .. }, Some(it), _) => transform::unroll(edit, it, Unrolling::Full),
            (Self::Unroll { factor, .. }, Some(it), _) => transform::unroll(edit, it, Unrolling::By(*factor)),
            (Self::Interchange { order, .. }, Some(it), _) => transform::interchange(
                edit,
                it,
                &order.iter().map(|&it| usize::from(it) - 1).collect::<Vec<_>>(),
                assume,
            ),
            (Self::Parallelize { .. }, Some(it), _) => transform::parallelize(edit, it, assume),
            (_, _, Some(call)) => transform::inline(edit, call),
            _ => Err(node.refusal("this is neither a loop nor a call")),
        }
    }
}
