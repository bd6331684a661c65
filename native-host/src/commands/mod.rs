//! The command line.

mod call;
mod check_tools;
mod doctor;
mod lint;
mod login;
mod logs;
mod recipe;
mod replay;
#[cfg(unix)]
mod run;
mod saved_result;
mod script;
mod setup;
mod sites;
#[cfg(unix)]
mod test;
mod tools;
mod waiting;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::{mcp, paths};

/// The name under which the command line's calls are logged.
pub const CLIENT: &str = "tabmux CLI";

/// Serves the WebMCP tools of your browser's tabs to any MCP client
#[derive(Parser)]
#[command(
    name = "tabmux",
    version,
    after_help = "\
Examples:
  tabmux setup                   Install, connect your MCP clients, and test it
  tabmux connect claude-code     Add Tabmux to an MCP client
  tabmux tools                   See what the open tabs offer
  tabmux test --url URL FILE     Test a page's tools, as in CI
  tabmux doctor                  Find out why something does not work"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Setup(setup::Setup),
    Install(tabmux_setup::Install),
    Uninstall(tabmux_setup::Uninstall),
    Connect(tabmux_setup::Connect),
    /// Serve MCP over standard input and output
    #[command(after_help = "\
Examples:
  tabmux mcp
  tabmux mcp --max-tools 40 --max-result 100000
  tabmux mcp --site localhost:5173 --plain-names")]
    Mcp(mcp::Options),
    Serve(mcp::http::Serve),
    Tools(tools::Tools),
    Call(call::Call),
    Sites(sites::Sites),
    Login(login::Login),
    Logout(login::Logout),
    Recipe(recipe::Recipe),
    Script(script::Script),
    Lint(lint::Lint),
    Replay(replay::ReplayFile),
    #[cfg(unix)]
    Run(run::Run),
    #[cfg(unix)]
    Test(test::Test),
    Doctor(doctor::Doctor),
    Logs(logs::Logs),
    Proxy(Box<tabmux_proxy::Args>),
    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  source <(tabmux completions bash)
  tabmux completions fish > ~/.config/fish/completions/tabmux.fish")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub fn serves_many_users(&self) -> bool {
        matches!(self.command, Command::Proxy(_))
    }

    pub async fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Setup(setup) => return setup.run().await,
            Command::Install(install) => install.run(&paths::config_dir()?)?,
            Command::Uninstall(uninstall) => uninstall.run(&paths::config_dir()?)?,
            Command::Connect(connect) => connect.run(&paths::config_dir()?)?,
            Command::Mcp(options) => mcp::stdio::serve(options).await?,
            Command::Serve(serve) => serve.run().await?,
            Command::Lint(lint) => return lint.run().await,
            Command::Replay(replay) => return replay.run().await,
            #[cfg(unix)]
            Command::Run(run) => return run.run().await,
            #[cfg(unix)]
            Command::Test(test) => return test.run().await,
            Command::Doctor(doctor) => return doctor.run().await,
            Command::Logs(logs) => logs.run()?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "tabmux", &mut script);
                io::stdout().write_all(&script)?;
            }
            Command::Proxy(proxy) => tabmux_proxy::run(*proxy, &paths::config_dir()?).await?,
            Command::Tools(tools) => return tools.run().await,
            Command::Call(call) => return call.run().await,
            Command::Sites(sites) => sites.run().await?,
            Command::Login(login) => login.run().await?,
            Command::Logout(logout) => logout.run().await?,
            Command::Recipe(recipe) => recipe.run().await?,
            Command::Script(script) => script.run().await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
