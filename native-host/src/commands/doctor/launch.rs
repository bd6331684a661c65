//! Starts Tabmux's two processes the way an MCP client and a browser do.

use std::{env, path::Path, process::Stdio};

use anyhow::{Context, Result, bail};
use rmcp::{
    ServiceExt,
    model::{ClientCapabilities, ClientConfig, Implementation},
};
use tabmux_protocol::text::shortened;
use tabmux_protocol::{
    VERSION,
    batch::Joiner,
    host::{FromHost, HostHello},
};
use tokio::process::{Child, Command};

use crate::host::native;

fn start(program: &Path, argument: &str) -> std::io::Result<Child> {
    let mut command = Command::new(program);
    command.arg(argument).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.kill_on_drop(true).spawn()
}

/// Lists the tools of `tabmux mcp`, and gives their number.
pub async fn mcp_server() -> Result<usize> {
    let mut server = start(&env::current_exe()?, "mcp")?;
    let pipes = server.stdout.take().zip(server.stdin.take()).context("it has no pipes")?;
    let doctor = Implementation::new("tabmux doctor", VERSION);
    let client = ClientConfig::new(ClientCapabilities::default(), doctor).serve(pipes).await?;
    Ok(client.list_all_tools().await?.len())
}

/// Gives the host's greeting. The host gets none in return, so it starts no local server.
pub async fn native_host(binary: &Path) -> Result<HostHello> {
    let extension = format!("chrome-extension://{}/", tabmux_setup::CHROME_EXTENSION_ID);
    let mut host = start(binary, &extension).context("it cannot be run")?;
    let mut stdout = host.stdout.take().context("it has no pipes")?;
    let said = native::read(&mut stdout, &mut Joiner::default()).await;
    let ended = host.wait_with_output().await?;
    match said.as_deref() {
        Ok([FromHost::Hello(hello), ..]) => Ok(hello.clone()),
        Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            let stderr = String::from_utf8_lossy(&ended.stderr);
            let last_words = stderr.trim().lines().last().unwrap_or("no message");
            bail!("it exits at launch ({}): {}", ended.status, shortened(last_words, 300))
        }
        _ => bail!("it prints something other than Tabmux's greeting"),
    }
}
