//! What a directive does to its operands.

use omp_ir::{Clause, ClauseKind, DirectiveKind, Part, TraitProperty};
use smallvec::{SmallVec, smallvec};

use super::{Access, ConstructId, ExprId, Operands, SymbolId, SymbolKind, Tree};

impl Tree {
    /// The variables that a list item stands for: its base, or the members of a common block.
    pub fn item_variables(&self, item: ExprId) -> SmallVec<[SymbolId; 2]> {
        match self.base_variable(item) {
            Some(block) if self[block].kind == SymbolKind::CommonBlock => SmallVec::from_slice(&self[block].members),
            Some(symbol) => smallvec![symbol],
            None => SmallVec::new(),
        }
    }

    pub(super) fn directive_operands(&self, construct: ConstructId) -> Operands {
        let construct = &self[construct];
        let access = match construct.kind {
            DirectiveKind::Flush | DirectiveKind::Depobj => Access::Address,
            _ => Access::Inquire,
        };
        let mut operands: Operands = construct.arguments.iter().map(|&argument| (argument, access)).collect();
        for clause in &construct.clauses {
            operands.extend(clause_operands(clause));
        }
        operands.extend(construct.alternatives.iter().filter_map(|it| Some((it.0?, Access::Read))));
        operands
    }
}

/// Every operand of `clause`, each with what the clause does to the original: `firstprivate` reads its items,
/// `lastprivate` writes them, `private` and `shared` only inquire, and `map` and `depend` take their addresses.
pub fn clause_operands(clause: &Clause<ExprId>) -> Operands {
    use ClauseKind::*;
    let access = match clause.kind {
        Private | Shared | Allocate | Aligned | Nontemporal | Inclusive | Exclusive | Enter | Link | Local => {
            Access::Inquire
        }
        Lastprivate | Detach | Init => Access::Write,
        Reduction | Linear | Induction | Copyin | Destroy => Access::Update,
        InReduction | TaskReduction | Copyprivate | Map | To | From | Depend | Affinity | HasDeviceAddr
        | UseDeviceAddr | DepobjUpdate => Access::Address,
        _ => Access::Read,
    };
    let mut operands = Operands::new();
    part_operands(&clause.parts, &mut operands);
    operands.extend(clause.operands.iter().map(|&operand| (operand, access)));
    operands
}

fn part_operands(parts: &[Part<ExprId>], operands: &mut Operands) {
    let read = |expression: &ExprId| (*expression, Access::Read);
    for part in parts {
        match part {
            Part::Value(_, value) => operands.push(read(value)),
            Part::Group(_, parts) => part_operands(parts, operands),
            Part::Iterator(iterator) => {
                operands.push((iterator.declaration.variable, Access::Write));
                operands.extend([&iterator.begin, &iterator.end].into_iter().chain(&iterator.step).map(read));
            }
            Part::Declaration(declaration) => operands.push((declaration.variable, Access::Inquire)),
            Part::Allocator(allocator) => {
                operands.push((allocator.allocator, Access::Inquire));
                operands.extend(allocator.memspace.iter().chain(&allocator.traits).map(read));
            }
            Part::Selector(selector) => {
                operands.extend(selector.score.iter().map(read));
                for property in &selector.properties {
                    match property {
                        TraitProperty::Expression(expression) => operands.push(read(expression)),
                        TraitProperty::Clause(clause) => operands.extend(clause_operands(clause)),
                        TraitProperty::Name(_) => {}
                    }
                }
            }
            Part::Directive(directive) => operands.extend(directive.clauses.iter().flat_map(clause_operands)),
            _ => {}
        }
    }
}
