//! Shows a machine function to `regalloc2`, and applies its answer.

use passel_sdk::ir;
use passel_sdk::mir::cfg::{Cfg, Dominators, Loops};
use passel_sdk::mir::generic::{MarkerOp, Move, MoveOp, Reload, ReloadOp, Spill, SpillOp};
use passel_sdk::mir::{Address, Bank, Block, Function, Inst, Reg, RegSet, Role, SlotKind};
use passel_sdk::plugin::{Context, Error};
use passel_sdk::table::Handle;
use regalloc2 as ra;

use crate::setjmp;

const CLASSES: [ra::RegClass; 3] = [ra::RegClass::Int, ra::RegClass::Float, ra::RegClass::Vector];
/// Spill slots are counted in units of this many bytes.
const SLOT_UNIT: u8 = 8;

pub fn run(_: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let func = func.machine_mut();
    if func.frame.calls_returns_twice {
        setjmp::give_values_own_slots(func);
    }
    func.split_critical_edges();
    let cfg = Cfg::new(func);
    func.order = Loops::new(&cfg, &Dominators::new(&cfg)).contiguous_order(&cfg).into();
    let problem = Problem::new(func, &cfg);
    let allocatable = func.allocatable();
    let classes =
        |set: RegSet| Bank::ALL.map(|bank| to_set(RegSet::from_mask(bank, set.mask(bank))));
    let environment = ra::MachineEnv {
        preferred_regs_by_class: classes(allocatable - func.set.callee_saved),
        non_preferred_regs_by_class: classes(allocatable & func.set.callee_saved),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    match ra::run(&problem, &environment, &ra::RegallocOptions::default()) {
        Ok(output) => {
            apply(func, &problem, &output);
            Ok(())
        }
        Err(ra::RegAllocError::TooManyLiveRegs) => {
            Err(Error::new("an `asm` needs more registers than there are"))
        }
        Err(error) => panic!("register allocation failed: {error}"),
    }
}

fn to_preg(reg: Reg) -> ra::PReg {
    ra::PReg::new(reg.number(), CLASSES[reg.bank().index()])
}

fn from_preg(reg: ra::PReg) -> Reg {
    Reg::physical(Bank::ALL[reg.class() as usize], reg.hw_enc())
}

fn to_set(set: RegSet) -> ra::PRegSet {
    set.iter().fold(ra::PRegSet::empty(), |all, reg| all.with(to_preg(reg)))
}

#[derive(Default)]
struct BlockFacts {
    insts: std::ops::Range<usize>,
    successors: Vec<ra::Block>,
    predecessors: Vec<ra::Block>,
    params: Vec<ra::VReg>,
    args: Vec<ra::VReg>,
    is_cold: bool,
}

struct InstFacts {
    operands: std::ops::Range<usize>,
    clobbers: RegSet,
    /// For a terminator, whether it has successors.
    leads_on: Option<bool>,
}

#[derive(Default)]
struct Problem {
    blocks: Vec<BlockFacts>,
    insts: Vec<InstFacts>,
    operands: Vec<ra::Operand>,
    vreg_count: usize,
    /// For each bank, the size of its largest value, at which all are copied and spilled.
    widths: [u8; 3],
}

impl Problem {
    fn new(func: &Function, cfg: &Cfg) -> Self {
        const COLD: f32 = 0.01;
        let mut problem = Self {
            vreg_count: func.virtual_reg_count(),
            widths: [SLOT_UNIT; 3],
            ..Self::default()
        };
        let mut positions = vec![ra::Block::invalid(); func.block_limit()];
        func.order
            .iter()
            .enumerate()
            .for_each(|(position, block)| positions[block.index()] = ra::Block::new(position));
        let number = |block: Block| positions[block.index()];
        for &block in &func.order {
            let (data, first) = (&func[block], problem.insts.len());
            data.insts.iter().for_each(|inst| problem.add_inst(func, inst));
            problem.insts.last_mut().expect("a block has a terminator").leads_on =
                Some(!data.successors.is_empty());
            let is_jump = data.terminator().opcode == MarkerOp::Jump.opcode();
            let args = if is_jump { data.successors[0].args.as_slice() } else { &[] };
            let facts = BlockFacts {
                insts: first..problem.insts.len(),
                successors: data.successor_blocks().map(number).collect(),
                predecessors: cfg.predecessors(block).iter().copied().map(number).collect(),
                params: data.params.iter().map(|&reg| problem.vreg(func, reg)).collect(),
                args: args.iter().map(|&reg| problem.vreg(func, reg)).collect(),
                is_cold: data.frequency < COLD,
            };
            problem.blocks.push(facts);
        }
        problem
    }

    fn vreg(&mut self, func: &Function, reg: Reg) -> ra::VReg {
        let class = func.class(reg);
        let width = &mut self.widths[class.bank.index()];
        *width = class.bytes.max(*width);
        ra::VReg::new(reg.virtual_index(), CLASSES[class.bank.index()])
    }

    fn add_inst(&mut self, func: &Function, inst: &Inst) {
        let (operands, first) = (func.operands(inst), self.operands.len());
        let virtual_regs = |before: usize| {
            operands[..before]
                .iter()
                .flat_map(|operand| operand.regs())
                .filter(|reg| reg.is_virtual())
                .count()
        };
        let mut clobbers =
            operands.iter().fold(RegSet::EMPTY, |all, operand| all | operand.clobbered());
        // Inline assembly may overwrite what it clobbers before it reads its inputs.
        let is_input_late =
            !clobbers.is_empty() && func.view::<passel_sdk::mir::generic::Assembly>(inst).is_some();
        for (position, operand) in operands.iter().enumerate() {
            for reg in operand.regs().filter(|reg| reg.is_virtual()) {
                let tied_input = operand
                    .is_def()
                    .then(|| operands.iter().position(|other| other.tied_to() == Some(position)))
                    .flatten();
                let constraint = match (operand.fixed(), tied_input) {
                    (Some(fixed), _) => ra::OperandConstraint::FixedReg(to_preg(fixed)),
                    (None, Some(input)) => ra::OperandConstraint::Reuse(virtual_regs(input)),
                    (None, None) => ra::OperandConstraint::Reg,
                };
                let (kind, at) = match operand.role {
                    Role::EARLY_DEF if tied_input.is_none() => {
                        (ra::OperandKind::Def, ra::OperandPos::Early)
                    }
                    Role::DEF | Role::EARLY_DEF => (ra::OperandKind::Def, ra::OperandPos::Late),
                    Role::USE if is_input_late && operand.fixed().is_none() => {
                        (ra::OperandKind::Use, ra::OperandPos::Late)
                    }
                    _ => (ra::OperandKind::Use, ra::OperandPos::Early),
                };
                operand
                    .fixed()
                    .filter(|_| operand.is_def())
                    .into_iter()
                    .for_each(|fixed| clobbers.remove(fixed));
                let vreg = self.vreg(func, reg);
                self.operands.push(ra::Operand::new(vreg, constraint, kind, at));
            }
        }
        self.insts.push(InstFacts {
            operands: first..self.operands.len(),
            clobbers,
            leads_on: None,
        });
    }
}

impl ra::Function for Problem {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block::new(0)
    }

    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        let insts = &self.blocks[block.index()].insts;
        ra::InstRange::new(ra::Inst::new(insts.start), ra::Inst::new(insts.end))
    }

    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: ra::Block) -> &[ra::VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: ra::Inst) -> bool {
        self.insts[inst.index()].leads_on == Some(false)
    }

    fn is_branch(&self, inst: ra::Inst) -> bool {
        self.insts[inst.index()].leads_on == Some(true)
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[ra::VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: ra::Inst) -> &[ra::Operand] {
        &self.operands[self.insts[inst.index()].operands.clone()]
    }

    fn inst_clobbers(&self, inst: ra::Inst) -> ra::PRegSet {
        to_set(self.insts[inst.index()].clobbers)
    }

    fn num_vregs(&self) -> usize {
        self.vreg_count
    }

    fn spillslot_size(&self, class: ra::RegClass) -> usize {
        (self.widths[class as usize] / SLOT_UNIT).into()
    }

    fn is_block_cold(&self, block: ra::Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}

fn apply(func: &mut Function, problem: &Problem, output: &ra::Output) {
    let mut slots = vec![None; output.num_spillslots];
    for (position, block) in func.order.clone().into_iter().enumerate() {
        let (old, first) =
            (std::mem::take(&mut func[block].insts), problem.blocks[position].insts.start);
        let mut insts = Vec::with_capacity(old.len() + 2);
        let mut location = old[0].location;
        for step in output.block_insts_and_edits(problem, ra::Block::new(position)) {
            match step {
                ra::InstOrEdit::Inst(number) => {
                    let inst = old[number.index() - first];
                    let regs =
                        func.operands_mut(&inst).iter_mut().flat_map(|operand| operand.regs_mut());
                    for (reg, allocation) in
                        regs.filter(|reg| reg.is_virtual()).zip(output.inst_allocs(number))
                    {
                        *reg = from_preg(
                            allocation.as_reg().expect("every operand asks for a register"),
                        );
                    }
                    location = inst.location;
                    insts.push(inst);
                }
                ra::InstOrEdit::Edit(&ra::Edit::Move { from, to }) => {
                    let (source, result) =
                        (from.as_reg().map(from_preg), to.as_reg().map(from_preg));
                    let width = problem.widths[source
                        .or(result)
                        .expect("no move is from memory to memory")
                        .bank()
                        .index()];
                    let address = from.as_stack().or(to.as_stack()).map(|slot| {
                        let add = || {
                            func.frame.add_slot(SlotKind::SPILL, width.into(), width.min(16).into())
                        };
                        Address::slot(*slots[slot.index()].get_or_insert_with(add))
                    });
                    insts.push(match (source, result, address) {
                        (Some(source), Some(result), _) => {
                            func.build(Move { op: MoveOp::Copy, width, result, source }, location)
                        }
                        (Some(source), _, Some(address)) => func
                            .build(Spill { op: SpillOp::Spill, width, address, source }, location),
                        (_, Some(result), Some(address)) => func.build(
                            Reload { op: ReloadOp::Reload, width, result, address },
                            location,
                        ),
                        _ => unreachable!("a move has two ends"),
                    });
                }
            }
        }
        let data = &mut func[block];
        data.insts = insts.into();
        data.params.clear();
        data.successors.iter_mut().for_each(|edge| edge.args.clear());
    }
    func.clear_virtual_regs();
}
