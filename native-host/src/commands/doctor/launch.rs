//! Starts Tabmux's two processes the way an MCP client and a browser do.

use std::{env, path::Path, process::Stdio};

use anyhow::{Context, Result, bail};
use rmcp::{
    RoleClient, ServiceExt,
    model::{CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation},
    service::RunningService,
};
use tabmux_protocol::{
    VERSION,
    batch::Joiner,
    host::{FromHost, HostHello},
    text::shortened,
};
use tabmux_toolset::builtin::LIST_TABS;
use tokio::process::{Child, Command};

use crate::host::native;

fn start(program: &Path, argument: &str) -> std::io::Result<Child> {
    let mut command = Command::new(program);
    command.arg(argument).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.kill_on_drop(true).spawn()
}

/// The server ends when its `Child` is dropped.
async fn connect(binary: &Path) -> Result<(RunningService<RoleClient, ClientConfig>, Child)> {
    let mut server = start(binary, "mcp")?;
    let pipes = server.stdout.take().zip(server.stdin.take()).context("it has no pipes")?;
    let doctor = Implementation::new("tabmux doctor", VERSION);
    Ok((ClientConfig::new(ClientCapabilities::default(), doctor).serve(pipes).await?, server))
}

/// Lists the tools of `tabmux mcp`, and gives their number.
pub async fn mcp_server() -> Result<usize> {
    let (client, _server) = connect(&env::current_exe()?).await?;
    Ok(client.list_all_tools().await?.len())
}

/// Gives the answer as JSON. For it, the server asks each browser whether it is there.
pub async fn list_tabs(binary: &Path) -> Result<String> {
    let (client, _server) = connect(binary).await?;
    let result = client.call_tool(CallToolRequestParams::new(LIST_TABS)).await?;
    Ok(result.structured_content.context("it gave no list of tabs")?.to_string())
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
