use anyhow::Result;

use crate::workspace::{Profile, Workspace};

pub fn build(_workspace: &Workspace, _profile: Profile) -> Result<()> {
    Ok(())
}
