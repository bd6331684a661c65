use anyhow::{Result, bail};

use crate::workspace::Workspace;

pub fn run(_workspace: &Workspace, _options: &[String]) -> Result<()> {
    bail!("not built yet")
}
