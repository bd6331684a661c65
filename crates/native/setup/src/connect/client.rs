//! The MCP clients that Tabmux can add itself to.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::json::Dialect;
use crate::places::{Places, System};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(alias = "vs-code", alias = "code")]
    Vscode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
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
            Self::Gemini => "Gemini CLI",
        }
    }

    /// Whether this user has run it, or has its command.
    pub fn is_present(self, places: &Places, variable: impl Fn(&str) -> Option<PathBuf>) -> bool {
        let command = match self {
            Self::ClaudeDesktop => "claude-desktop",
            Self::ClaudeCode => "claude",
            Self::Cursor => "cursor",
            Self::Vscode => "code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        };
        let config = self.config(places, variable);
        let own_folder = config.parent().filter(|folder| *folder != places.home);
        config.exists() || own_folder.is_some_and(Path::is_dir) || which::which(command).is_ok()
    }

    pub fn before_editing(self) -> Option<&'static str> {
        (self == Self::ClaudeDesktop)
            .then_some("Quit Claude Desktop fully first: while it runs, it can undo the change.")
    }

    pub fn format(self) -> Format {
        match self {
            Self::ClaudeDesktop | Self::Cursor | Self::Gemini => {
                Format::Json { section: "mcpServers", typed: false }
            }
            Self::ClaudeCode => Format::Json { section: "mcpServers", typed: true },
            Self::Vscode => Format::Json { section: "servers", typed: true },
            Self::Codex => Format::Toml,
        }
    }

    /// What its JSON reader takes, if that is less than an editor's.
    pub fn dialect(self) -> Option<Dialect> {
        match self {
            Self::ClaudeDesktop | Self::ClaudeCode => Some(Dialect::Strict),
            Self::Gemini => Some(Dialect::WithComments),
            Self::Cursor | Self::Vscode | Self::Codex => None,
        }
    }

    /// The options of `tabmux mcp` that keep it under this client's caps. `docs/clients.md` has the caps.
    pub fn limits(self) -> &'static [[&'static str; 2]] {
        match self {
            Self::ClaudeDesktop => &[["--max-text", "140000"], ["--max-result", "900000"]],
            Self::ClaudeCode | Self::Gemini => &[],
            Self::Cursor => &[["--max-tools", "40"]],
            Self::Vscode => &[["--max-tools", "80"]],
            Self::Codex => &[["--max-tools", "80"], ["--max-text", "10000"]],
        }
    }

    /// The arguments that an earlier release wrote, and so are not the user's choice.
    pub fn outdated_args(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeDesktop => &["mcp", "--max-result", "900000"],
            Self::ClaudeCode => &["mcp", "--max-text", "75000"],
            Self::Codex => &["mcp", "--max-tools", "80"],
            Self::Cursor | Self::Vscode | Self::Gemini => &[],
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
            Self::Gemini => {
                variable("GEMINI_CLI_HOME").as_ref().unwrap_or(home).join(".gemini/settings.json")
            }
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
