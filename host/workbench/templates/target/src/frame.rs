//! Frame layout. With no calls, locals and spills can lie just below the stack pointer.

use passel_sdk::codegen::frame::Layout;
use passel_sdk::ir::Function;
use passel_sdk::mir::Address;
use passel_sdk::plugin::{Context, Error, PassOption};

use crate::opcodes::{INSTRUCTION_SET, STACK_POINTER};

/// The standard pipelines set this for every target.
pub const SHRINK_WRAP: PassOption<bool> =
    PassOption::flag("shrink-wrap", true, "Has no effect while there is no prologue");

pub fn run(_: &mut Context, func: &mut Function) -> Result<(), Error> {
    let machine = func.machine_mut();
    if machine.needs_realignment() {
        return Err(Error::new("{{name}} cannot align a local more than the stack"));
    }
    let size = INSTRUCTION_SET.stack_alignment.into();
    let layout = Layout::new(machine)?;
    let bottom = Address::based(STACK_POINTER, -(layout.size.next_multiple_of(size) as i64));
    layout.resolve_slots(machine, |_| bottom);
    Ok(())
}
