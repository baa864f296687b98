//! The device constructs.

mod allocators;
mod declared;
mod dereference;
mod designator;
mod dispatch;
mod items;
mod variables;

use omp_ast::{Attributes, ConstructId, SymbolId};
use omp_ir::{ClauseKind, DeviceModifier, DirectiveKind, Keyword};

pub(crate) use self::declared::names_device_variables;
use self::variables::Passing;
use super::Generator;
use super::reduction::Combining;
use super::task::Scheduling;
use crate::canonical::Leaf;
use crate::code::{Block, CaptureMode, Expr, RegionId, Scalar, Stmt, Variable};
use crate::device::{Kernel, MapPlan, Redirected, Request};
use crate::{block, signatures};

signatures! {
    fn omp_get_max_teams() -> Int;
    fn ompk_group_begin();
    fn ompk_group_end();
}

impl<'a> Generator<'a> {
    pub(super) fn target(&mut self, leaf: &'a Leaf) -> Block {
        let construct = leaf.construct;
        if self.tree[construct].reductions.is_empty() {
            let (header, work, by_value) = self.offload(leaf, true);
            return self.target_task(construct, header, work, &by_value);
        }
        // The region reduces into a private copy on the host, which is what gets mapped, so it cannot be deferred.
        let mut environment = self.environment(&[construct], Combining::Others);
        let (header, work, _) = self.offload(leaf, false);
        let create = std::mem::take(&mut environment.create);
        block![self.wait_for_dependences(construct), create, environment.around(block![header, work])]
    }

    /// The code of a `target` construct: what runs where it stands, what its task does, and the pointers that it copies.
    fn offload(&mut self, leaf: &'a Leaf, with_environment: bool) -> (Block, Block, Vec<SymbolId>) {
        let (construct, tree) = (leaf.construct, self.tree);
        let mut header = Block::new();
        let request = self.request(&mut header, construct);
        let league_has_limit = tree.inner_leaf(construct).is_some_and(|it| tree[it].has(ClauseKind::ThreadLimit));
        let thread_limit = match league_has_limit {
            true => None,
            false => self.integer_clause(&mut header, construct, ClauseKind::ThreadLimit),
        };
        let mut plan = self.listed_plan(construct);
        let passing = self.kernel_variables(&mut header, construct, &mut plan);
        let mapping = self.device.open(&mut self.code, &mut header, &request, &plan);

        let leaves = if with_environment { &[construct][..] } else { &[] };
        let mut environment = self.environment(leaves, Combining::Others);
        let by_value: Vec<_> = passing.pointers.iter().map(|pointer| pointer.0).collect();
        let allocators = self.allocator_variables(construct).map(|allocator| allocator.0);
        by_value.iter().copied().chain(allocators).for_each(|symbol| environment.private(symbol).copied = true);
        environment.start.splice(..0, self.translate_pointers(&mapping, &passing));
        let work = self.scoped(leaf);
        let work = self.with_group_variables(construct, work);
        let body = self.with_allocators(construct, environment.around(work));

        let region = self.outline(construct, false, body);
        let variables = self.redirect_captures(region, &passing);
        let kernel = Kernel { region, thread_limit: thread_limit.unwrap_or(0.into()), variables };
        let mut launch = block![Stmt::Launch(region, self.device.launch(&mapping, &kernel))];
        let mut named = self.analysis.references_in(tree[construct].range).iter();
        if !request.is_ancestor && named.any(|it| tree[it.symbol].has(Attributes::GROUPPRIVATE)) {
            launch = block![ompk_group_begin.run([]), launch, ompk_group_end.run([])];
        }
        let device = self.device;
        (header, block![device.enter(&mapping), launch, device.exit(&mapping), device.close(&mapping)], by_value)
    }

    /// `target enter data`, `target exit data` or `target update`.
    pub(super) fn data_motion(&mut self, construct: ConstructId) -> Block {
        let mut header = Block::new();
        let request = self.request(&mut header, construct);
        let plan = self.listed_plan(construct);
        let mapping = self.device.open(&mut self.code, &mut header, &request, &plan);
        let effect = match self.tree[construct].kind {
            DirectiveKind::TargetEnterData => self.device.enter(&mapping),
            DirectiveKind::TargetExitData => self.device.exit(&mapping),
            _ => self.device.update(&mapping),
        };
        self.target_task(construct, header, block![effect, self.device.close(&mapping)], &[])
    }

    pub(super) fn target_data(&mut self, leaf: &'a Leaf) -> Block {
        let (construct, it) = (leaf.construct, &self.tree[leaf.construct]);
        if let Some(clause) = it.clause(ClauseKind::Detach).or(it.clause(ClauseKind::InReduction)) {
            return self.refuse(clause.range, format!("`{}` is not lowered on `target data`", clause.kind.name()));
        }
        let mut header = self.wait_for_dependences(construct);
        let request = self.request(&mut header, construct);
        let mut plan = self.listed_plan(construct);
        let passing = self.device_addresses(construct, &mut plan);
        let mapping = self.device.open(&mut self.code, &mut header, &request, &plan);

        let mut body = self.with_device_addresses(leaf, &[construct], &mapping, &passing);
        if it.has(ClauseKind::Depend) || it.has(ClauseKind::Nowait) {
            // Its three tasks run at once and in order, so the data must outlast what the second one creates.
            body = self.runtime.taskgroup(body);
        }
        let device = self.device;
        block![header, device.enter(&mapping), Stmt::Block(body), device.exit(&mapping), device.close(&mapping)]
    }

    /// A leaf's body, on the host and in the environment of `leaves`, with some variables naming the device's storage.
    fn with_device_addresses(
        &mut self,
        leaf: &'a Leaf,
        leaves: &[ConstructId],
        mapping: &Expr,
        passing: &Passing,
    ) -> Block {
        let mut environment = self.environment(leaves, Combining::Others);
        passing.pointers.iter().for_each(|pointer| environment.private(pointer.0).copied = true);
        environment.start.extend(self.translate_pointers(mapping, passing));
        let body = environment.around(self.scoped(leaf));
        if passing.variables.is_empty() {
            return body;
        }
        let region = self.outline(leaf.construct, false, body);
        let variables = self.redirect_captures(region, passing);
        let redirections: Block = variables.iter().flat_map(|it| self.device.redirect(mapping, it)).collect();
        block![Stmt::Launch(region, block![redirections, Stmt::Enter(region, Expr::Data)])]
    }

    /// The size of a league without `num_teams`; zero leaves it to the runtime. In a `target` region it is one unless
    /// `nteams-var` is set: the host's threads serve best as a single team.
    pub(super) fn usual_teams(&mut self, block: &mut Block, construct: ConstructId) -> Expr {
        if self.tree.ancestors(construct).all(|outer| self.tree[outer].kind != DirectiveKind::Target) {
            return 0.into();
        }
        self.code.value(block, "max_teams", Scalar::Long, omp_get_max_teams.call([])).max(1)
    }

    /// No device has a foreign runtime, so `init` gives `omp_interop_none`, as the specification asks in that case.
    pub(super) fn interop(&mut self, construct: ConstructId) -> Block {
        let (it, mut block) = (&self.tree[construct], self.wait_for_dependences(construct));
        if it.has(ClauseKind::Device) {
            let request = self.request(&mut block, construct);
            let mapping = self.device.open(&mut self.code, &mut block, &request, &MapPlan::default());
            block.extend(self.device.close(&mapping));
        }
        let objects = it.items(ClauseKind::Init).chain(it.items(ClauseKind::Destroy));
        block.extend(objects.map(|object| Expr::Source(object).address().at(Scalar::Long).set(0)));
        block
    }

    /// Runs `header` where the directive stands and `work` as its target task, which takes `by_value` as it is now.
    fn target_task(&mut self, construct: ConstructId, mut header: Block, work: Block, by_value: &[SymbolId]) -> Block {
        let Some(deferrable) = self.truth_clause(&mut header, construct, ClauseKind::Nowait) else {
            return block![self.wait_for_dependences(construct), header, work];
        };
        let priority = self.integer_clause(&mut header, construct, ClauseKind::Priority);
        let region = self.outline(construct, true, work);
        for capture in &mut self.code.regions[region].captures {
            if matches!(capture.variable, Variable::Symbol(symbol) if by_value.contains(&symbol)) {
                capture.mode = CaptureMode::Owned;
            }
        }
        block![header, self.spawn(construct, region, Scheduling { deferrable, is_final: false.into(), priority }, None)]
    }

    fn request(&mut self, block: &mut Block, construct: ConstructId) -> Request {
        let it = &self.tree[construct];
        Request {
            device: self.integer_clause(block, construct, ClauseKind::Device),
            is_ancestor: it.clause(ClauseKind::Device).is_some_and(|clause| clause.has(DeviceModifier::Ancestor)),
            offload: match it.clause(ClauseKind::DeviceType).is_some_and(|clause| clause.has(Keyword::Host)) {
                true => false.into(),
                false => self.truth_clause(block, construct, ClauseKind::If).unwrap_or(true.into()),
            },
            shares_memory: self.shares_memory(),
            token: it.directive.start,
        }
    }

    fn shares_memory(&self) -> bool {
        [ClauseKind::UnifiedSharedMemory, ClauseKind::SelfMaps].iter().any(|&it| self.tree.requirement(it).is_some())
    }

    fn translate_pointers(&self, mapping: &Expr, passing: &Passing) -> Block {
        let translate = |&(symbol, argument): &(SymbolId, Option<usize>)| {
            Some(
                self.exists(symbol)
                    .then(block![self.address_in(symbol).set(self.device.translate(mapping, argument?)?)]),
            )
        };
        passing.pointers.iter().filter_map(translate).flatten().collect()
    }

    /// Makes a region take the mapped variables that it uses from the device.
    fn redirect_captures(&mut self, region: RegionId, passing: &Passing) -> Vec<Redirected> {
        let captures = self.code.regions[region].captures.iter_mut().filter(|it| it.mode != CaptureMode::Shape);
        let redirected = captures.filter_map(|capture| {
            let Variable::Symbol(symbol) = capture.variable else { return None };
            let argument = *passing.variables.get(&symbol)?;
            capture.mode = CaptureMode::Mapped;
            Some(Redirected { symbol, rank: self.tree[symbol].ty.rank(), argument })
        });
        redirected.collect()
    }
}
