//! A check of a house rule.

use ompkit::extend::{Check, Context, Report};
use ompkit::ir::DirectiveKind;
use ompkit::syntax::{Directive, Expression, Node};
use ompkit::{Code, Diagnostic, Severity};

static UNNAMED_CRITICAL: Code = Code {
    name: "unnamed-critical",
    severity: Severity::Warning,
    summary: "All unnamed critical sections of a program share one lock.",
    wrong: "#pragma omp critical",
    right: "#pragma omp critical(queue)",
};

static CODES: [&Code; 1] = [&UNNAMED_CRITICAL];

pub struct UnnamedCritical;

impl Check for UnnamedCritical {
    fn codes(&self) -> &[&'static Code] {
        &CODES
    }

    fn check(&self, context: &Context<'_>, report: &mut Report) {
        for directive in Node::checked(context).into_iter().flat_map(Node::find::<Directive>) {
            let is_named = directive.children().any(|it| it.cast::<Expression>().is_some());
            if directive.name() == DirectiveKind::Critical && !is_named {
                let message = "this critical section has no name";
                report.add_located(Diagnostic::new(&UNNAMED_CRITICAL, directive.directive_span(), message));
            }
        }
    }
}
