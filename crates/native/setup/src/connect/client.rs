//! The MCP clients that Tabmux can add itself to.

use std::path::PathBuf;

use clap::ValueEnum;

use crate::places::{Places, System};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(alias = "vs-code", alias = "code")]
    Vscode,
    Codex,
}

#[derive(Clone, Copy)]
pub enum Format {
    /// A `typed` entry has `"type": "stdio"`.
    Json {
        section: &'static str,
        typed: bool,
    },
    Toml,
}

impl Client {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
        }
    }

    pub fn format(self) -> Format {
        match self {
            Self::ClaudeDesktop | Self::Cursor => {
                Format::Json { section: "mcpServers", typed: false }
            }
            Self::ClaudeCode => Format::Json { section: "mcpServers", typed: true },
            Self::Vscode => Format::Json { section: "servers", typed: true },
            Self::Codex => Format::Toml,
        }
    }

    /// The option of `tabmux mcp` that keeps it under this client's cap. `docs/clients.md` has the caps.
    pub fn limit(self) -> (&'static str, u32) {
        match self {
            Self::ClaudeDesktop => ("--max-result", 900_000),
            Self::ClaudeCode => ("--max-text", 75_000),
            Self::Cursor => ("--max-tools", 40),
            Self::Vscode | Self::Codex => ("--max-tools", 80),
        }
    }

    pub fn config(self, places: &Places, variable: impl Fn(&str) -> Option<PathBuf>) -> PathBuf {
        let home = &places.home;
        match self {
            Self::ClaudeDesktop => {
                let settings = packaged_claude(places).unwrap_or_else(|| places.settings.clone());
                settings.join("Claude/claude_desktop_config.json")
            }
            Self::ClaudeCode => {
                variable("CLAUDE_CONFIG_DIR").as_ref().unwrap_or(home).join(".claude.json")
            }
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Vscode => places.settings.join("Code/User/mcp.json"),
            Self::Codex => {
                variable("CODEX_HOME").unwrap_or_else(|| home.join(".codex")).join("config.toml")
            }
        }
    }
}

/// Claude Desktop from an MSIX package has its own copy of `%APPDATA%`, which hides the real one.
fn packaged_claude(places: &Places) -> Option<PathBuf> {
    if places.system != System::Windows {
        return None;
    }
    let packages = places.local.join("Packages").read_dir().ok()?.flatten();
    packages
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join("LocalCache/Roaming"))
        .find(|settings| settings.join("Claude").is_dir())
}
