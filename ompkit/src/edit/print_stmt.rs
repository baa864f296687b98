//! Spells new statements as lines.

use omp_ast::edit::{Line, LineKind, Refusal};
use omp_ir::{EndRule, LineParser};

use super::precedence::Level;
use super::print_expr::{Printer, translate};
use super::stmt::Form;
use super::{Expr, Header, Hole, Local, Phrase, Stmt};
use crate::syntax::{BinaryOp, LoopTest, UnaryOp};

/// How many statements new code is, as far as the place of a single one cares.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    /// One that can follow Fortran's logical `if`.
    Action,
    /// One that no `else` can join.
    Compound,
    Other,
}

impl Stmt<'_> {
    pub(super) fn shape(&self) -> Shape {
        match &*self.0 {
            Form::Assign(..) | Form::Call(_) | Form::Next | Form::Escape(_) => Shape::Action,
            Form::Block(..) | Form::Alias(..) | Form::Loop(..) => Shape::Compound,
            Form::Directive(_, Some(body)) if matches!(*body.0, Form::Wrapped) => Shape::Compound,
            _ => Shape::Other,
        }
    }
}

/// The line that stands for the statement that is being wrapped.
pub(super) fn wrapped() -> Line {
    Line::new(LineKind::Raw, "\0")
}

/// `body`, indented between two lines.
pub(super) fn between(open: impl Into<Vec<u8>>, body: Vec<Line>, close: impl Into<Vec<u8>>) -> Vec<Line> {
    [Line::code(open)].into_iter().chain(indented(body, 1)).chain([Line::code(close)]).collect()
}

pub(super) fn indented(lines: Vec<Line>, depth: usize) -> impl Iterator<Item = Line> {
    lines.into_iter().map(move |line| Line { depth: line.depth + depth, ..line })
}

/// Whether `line` starts a Fortran `block` construct.
pub(super) fn opens_block(line: &Line) -> bool {
    line.text == b"block" || line.text.ends_with(b": block")
}

/// Keeps a `block` that starts `lines` from being read as all of the construct that they open.
pub(super) fn shield_block(lines: &mut Vec<Line>) {
    if lines.iter().find(|it| it.kind != LineKind::Comment).is_some_and(opens_block) {
        lines.insert(0, Line::code("continue"));
    }
}

impl<'p> Printer<'_, 'p> {
    pub fn stmt(&mut self, stmt: &Stmt<'p>) -> Result<Vec<Line>, Refusal> {
        let is_c = self.is_c();
        let action = |text: Vec<u8>| vec![Line::code(cat!(text, if is_c { ";" } else { "" }))];
        Ok(match &*stmt.0 {
            Form::Sequence(list) => list.iter().map(|it| self.stmt(it)).collect::<Result<Vec<_>, _>>()?.concat(),
            Form::Assign(target, value) => action(cat!(self.expr(target)?.at(Level::Sum), " = ", self.operand(value)?)),
            Form::Call(call) => action(cat!(if is_c { "" } else { "call " }, self.operand(call)?)),
            Form::Declare(local) => action(self.declaration(local)?),
            Form::Block(locals, body) => {
                let declarations: Vec<_> =
                    locals.iter().map(|it| self.declaration(it).map(action)).collect::<Result<_, _>>()?;
                let lines = [declarations.concat(), self.enclosed(body)?].concat();
                match (is_c, locals.is_empty()) {
                    (true, _) => between("{", lines, "}"),
                    (false, true) => lines,
                    (false, false) => between("block", lines, "end block"),
                }
            }
            Form::Alias(bindings, body) => self.bound(bindings, body)?,
            Form::If(test, then, otherwise) => {
                let [open, middle, close] = if is_c { [") {", "} else {", "}"] } else { [") then", "else", "end if"] };
                let mut lines = between(cat!("if (", self.operand(test)?, open), self.enclosed(then)?, close);
                if let Some(otherwise) = otherwise {
                    lines.pop();
                    lines.extend(between(middle, self.enclosed(otherwise)?, close));
                }
                lines
            }
            Form::Loop(header, body) if is_c => between(self.c_header(header)?, self.enclosed(body)?, "}"),
            Form::Loop(..) => self.fortran_nest(stmt)?,
            Form::Next => action(if is_c { "continue" } else { "cycle" }.into()),
            Form::Escapable(exit, body) if is_c => [self.stmt(body)?, action(format!("{}:", exit.0).into())].concat(),
            Form::Escapable(exit, body) => {
                between(format!("{}: block", exit.0), self.stmt(body)?, format!("end block {}", exit.0))
            }
            Form::Escape(exit) => action(format!("{} {}", if is_c { "goto" } else { "exit" }, exit.0).into()),
            Form::Directive(directive, body) => self.directive(directive, body.as_ref())?,
            Form::Template(template, holes) => self.template(template.text(self.language), holes)?,
            Form::Copy { node, substitution, renames } => self.copy_statement(*node, substitution, *renames, false)?,
            Form::Wrapped => vec![wrapped()],
        })
    }

    /// `body` as all that is between two braces, so that it needs none of its own.
    fn enclosed(&mut self, body: &Stmt<'p>) -> Result<Vec<Line>, Refusal> {
        match &*body.0 {
            Form::Copy { node, substitution, renames } => self.copy_statement(*node, substitution, *renames, true),
            _ => self.stmt(body),
        }
    }

    fn declaration(&self, local: &Local) -> Result<Vec<u8>, Refusal> {
        match local.ty.declaration(&local.name.to_str()) {
            Some(text) => Ok(text.into()),
            None => self.invalid(format!("the type `{}` of `{}` cannot be written", local.ty, local.name)),
        }
    }

    fn bound(&mut self, bindings: &[(Local, Expr<'p>)], body: &Stmt<'p>) -> Result<Vec<Line>, Refusal> {
        let mut texts = Vec::new();
        for (local, value) in bindings {
            texts.push(match self.is_c() {
                true => cat!(self.declaration(local)?, " = ", self.operand(value)?, ";"),
                false => cat!(local.name.as_bytes(), " => ", self.operand(value)?),
            });
        }
        let body = self.enclosed(body)?;
        Ok(match self.is_c() {
            true => between("{", texts.into_iter().map(Line::code).chain(body).collect(), "}"),
            false if texts.is_empty() => body,
            false => between(cat!("associate (", texts.join(&b", "[..]), ")"), body, "end associate"),
        })
    }

    fn c_header(&mut self, header: &Header<'p>) -> Result<Vec<u8>, Refusal> {
        let Header { variable, declares, first, test, bound, step } = header;
        let name = self.operand(variable)?;
        let declared = match declares {
            Some(ty) => self.declaration(&Local { name: omp_ir::Name::new(&name), ty: ty.clone() })?,
            None => name.clone(),
        };
        let lessened = match &*step.0 {
            super::expr::Form::Unary(UnaryOp::Negate, amount) => Some(amount.clone()),
            _ => step.value().filter(|&it| it < 0).map(|_| -step.clone()),
        };
        let relation = match test {
            LoopTest::Less => BinaryOp::Less,
            LoopTest::Greater => BinaryOp::Greater,
            LoopTest::GreaterEqual => BinaryOp::GreaterEqual,
            LoopTest::Through if lessened.is_some() => BinaryOp::GreaterEqual,
            LoopTest::LessEqual | LoopTest::Through => BinaryOp::LessEqual,
        };
        let advance = match (step.value(), lessened) {
            (Some(1), _) => cat!("++"),
            (Some(-1), _) => cat!("--"),
            (_, Some(amount)) => cat!(" -= ", self.operand(&amount)?),
            (_, None) => cat!(" += ", self.operand(step)?),
        };
        let test = self.operand(&variable.clone().binary(relation, bound))?;
        Ok(cat!("for (", declared, " = ", self.operand(first)?, "; ", test, "; ", name, advance, ") {"))
    }

    /// Perfectly nested loops, which stay so: one `block` around them declares their variables.
    fn fortran_nest(&mut self, mut stmt: &Stmt<'p>) -> Result<Vec<Line>, Refusal> {
        let (mut heads, mut declarations) = (Vec::new(), Vec::new());
        while let Form::Loop(Header { variable, declares, first, test, bound, step }, body) = &*stmt.0 {
            let name = self.operand(variable)?;
            if let Some(ty) = declares {
                declarations
                    .push(Line::code(self.declaration(&Local { name: omp_ir::Name::new(&name), ty: ty.clone() })?));
            }
            let last = match test {
                LoopTest::Less => bound - 1,
                LoopTest::Greater => bound + 1,
                _ => bound.clone(),
            };
            let step = if step.value() == Some(1) { Vec::new() } else { cat!(", ", self.operand(step)?) };
            heads.push(cat!("do ", name, " = ", self.operand(first)?, ", ", self.operand(&last)?, step));
            stmt = body;
        }
        let nest = heads.into_iter().rfold(self.stmt(stmt)?, |body, head| between(head, body, "end do"));
        Ok(if declarations.is_empty() { nest } else { between("block", [declarations, nest].concat(), "end block") })
    }

    fn directive(&mut self, directive: &Phrase<'p>, body: Option<&Stmt<'p>>) -> Result<Vec<Line>, Refusal> {
        let (text, language) = (self.phrase(directive)?, self.language);
        let mut parser = LineParser::new();
        let line = parser.parse(format!("{} {text}", if self.is_c() { "#pragma omp" } else { "!$omp" }));
        let Some(parsed) = line.directive else { return self.invalid(format!("`{text}` is not a directive")) };
        let name = parsed.identifier().map(|it| format!(" ({it})")).unwrap_or_default();
        let is_capture = !self.is_c() && parsed.has(omp_ir::ClauseKind::Capture);
        let end = (parsed.end_rule(language) == EndRule::Required || is_capture)
            .then(|| Line::new(LineKind::Directive, format!("end {}{name}", parsed.name.spelling(language))));
        let mut lines = body.map(|it| self.stmt(it)).transpose()?.unwrap_or_default();
        let mut opening = vec![Line::new(LineKind::Directive, text)];
        match body.map(|it| (&*it.0, it.shape())) {
            Some((Form::Wrapped, _)) | None => {}
            Some((_, Shape::Other)) if self.is_c() => lines = between("{", lines, "}"),
            // The declarations of a loop's variables go around its directive.
            Some((Form::Loop(..), _)) if end.is_none() && lines.first().is_some_and(|it| it.text == b"block") => {
                let first = lines.iter().position(|it| it.text.starts_with(b"do ")).unwrap_or_default();
                lines.splice(first..first, indented(std::mem::take(&mut opening), 1));
            }
            Some(_) if self.is_c() => {}
            Some(_) => shield_block(&mut lines),
        }
        Ok(opening.into_iter().chain(lines).chain(end).collect())
    }

    fn template(&mut self, text: &str, holes: &[Hole<'p>]) -> Result<Vec<Line>, Refusal> {
        let expression = |hole: &Hole<'p>| match hole {
            Hole::Expr(expr) => expr.clone(),
            Hole::Stmt(_) => Expr::template("$0", []),
        };
        let expressions: Vec<_> = holes.iter().map(expression).collect();
        let sources = || text.lines().filter(|line| !line.trim().is_empty());
        let blanks = |line: &str| line.len() - line.trim_start().len();
        let (least, count, mut lines) = (sources().map(blanks).min().unwrap_or(0), sources().count(), Vec::new());
        for (number, source) in (1..).zip(sources()) {
            let (depth, line) = ((blanks(source) - least).div_ceil(2), source.trim());
            let hole = line.strip_prefix('$').and_then(|it| holes.get(it.parse::<usize>().ok()?));
            let printed = match (hole, line.strip_prefix("#pragma omp ").or(line.strip_prefix("!$omp "))) {
                (Some(Hole::Stmt(stmt)), _) => self.stmt(stmt)?,
                (_, Some(directive)) => {
                    vec![Line::new(LineKind::Directive, self.fill(&translate(directive, self.language), &expressions)?)]
                }
                _ if line.starts_with('#') => vec![Line::new(LineKind::Raw, line)],
                _ if line.starts_with('!') && !self.is_c() => vec![Line::new(LineKind::Comment, &line[1..])],
                _ => {
                    let is_open = self.is_c() && number == count && !line.ends_with([';', '}', '/']);
                    vec![Line::code(cat!(self.fill(line, &expressions)?, if is_open { ";" } else { "" }))]
                }
            };
            lines.extend(indented(printed, depth));
        }
        Ok(lines)
    }
}
