//! `tabmux call`

use std::{io, path::PathBuf, process::ExitCode};

use anyhow::Result;
use tabmux_protocol::{Json, TabHandle, surrogates};
use tabmux_toolset::view::Selection;

use super::{CLIENT, exit_code};
use crate::{
    browsers::Browsers,
    files::{self, Folders},
    gateway::{CallOptions, Gateway},
    output,
};

/// Call a tool and print its result
#[derive(clap::Args)]
#[command(after_help = r#"Exits with 0, with 1 if the call failed, and with 2 on wrong usage.

Examples:
  tabmux call list_tabs
  tabmux call page_read '{"find": "price"}' --tab 3f9a1c-12
  tabmux call shop_example_com__search_products '{"query": "kettle"}'
  tabmux call localhost_5173__import - < arguments.json"#)]
pub struct Call {
    /// The tool's name, as `tabmux tools` shows it
    name: String,
    /// The arguments, as a JSON object; - reads them from standard input
    #[arg(value_name = "JSON", value_parser = arguments)]
    arguments: Option<Json>,
    /// Run it in this tab, as `tabmux call list_tabs` names it
    #[arg(long)]
    tab: Option<TabHandle>,
    /// Upload from this folder and save downloads in it, in place of the current one. May be repeated
    #[arg(long = "files", value_name = "DIR", value_parser = files::folder)]
    folders: Vec<PathBuf>,
    /// Print the whole MCP result, not only its content
    #[arg(long)]
    json: bool,
}

fn arguments(typed: &str) -> Result<Json, String> {
    let text = match typed {
        "-" => &io::read_to_string(io::stdin()).map_err(|error| error.to_string())?,
        _ => typed,
    };
    let text = surrogates::mend(text.trim_start_matches('\u{feff}').trim().to_owned());
    let json = Json::from_text(text).map_err(|error| format!("expected a JSON object: {error}"))?;
    json.text().starts_with('{').then_some(json).ok_or("expected a JSON object".into())
}

impl Call {
    pub async fn run(self) -> Result<ExitCode> {
        let folders = if self.folders.is_empty() {
            files::folder(".").into_iter().collect()
        } else {
            self.folders
        };
        let gateway =
            Gateway::new(Browsers::watch()?, Selection::default()).with_folders(Folders(folders));
        let options =
            CallOptions { client: CLIENT.to_owned(), tab: self.tab, ..CallOptions::default() };
        let mut reply = gateway
            .call_tool(&self.name, self.arguments.unwrap_or_else(Json::empty_object), options)
            .await;
        // Kept apart, so that a script reads nothing but what the tool returned.
        let notice = reply.notice.take_if(|_| !self.json);
        let result = reply.tool_result();
        if self.json {
            output::json(&result)?;
        } else {
            for block in result["content"].as_array().into_iter().flatten() {
                match block["text"].as_str() {
                    Some(text) => output::line(text)?,
                    None => output::line(&block.to_string())?,
                }
            }
        }
        if let Some(notice) = notice {
            eprintln!("{}", output::printable(&notice));
        }
        Ok(exit_code(result["isError"] != true))
    }
}
