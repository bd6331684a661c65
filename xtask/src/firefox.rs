use anyhow::Result;

use crate::workspace::Workspace;

/// Makes `dist/firefox/` from `dist/chrome/`.
pub fn build(_workspace: &Workspace) -> Result<()> {
    Ok(())
}
