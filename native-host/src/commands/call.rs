//! `tabmux call`

use std::{io, process::ExitCode};

use anyhow::Result;
use serde_json::{Map, Value};

use super::{CLIENT, exit_code};
use crate::{
    browsers::Browsers,
    gateway::{Asker, Gateway, Scope},
    output,
};

/// Call a tool and print its result
#[derive(clap::Args)]
#[command(after_help = r#"Exits with 0, with 1 if the call failed, and with 2 on wrong usage.

Examples:
  tabmux call list_tabs
  tabmux call shop_example_com__search_products '{"query": "kettle"}'
  tabmux call localhost_5173__import - < arguments.json"#)]
pub struct Call {
    /// The tool's name, as `tabmux tools` shows it
    name: String,
    /// The arguments, as a JSON object; - reads them from standard input
    #[arg(value_name = "JSON", value_parser = arguments)]
    arguments: Option<Map<String, Value>>,
    /// Run it in this tab, as `tabmux call list_tabs` names it
    #[arg(long)]
    tab: Option<String>,
    /// Print the whole MCP result, not only its content
    #[arg(long)]
    json: bool,
}

fn arguments(typed: &str) -> Result<Map<String, Value>, String> {
    let text = match typed {
        "-" => &io::read_to_string(io::stdin()).map_err(|error| error.to_string())?,
        _ => typed,
    };
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("expected a JSON object: {error}"))
}

impl Call {
    pub async fn run(self) -> Result<ExitCode> {
        let gateway = Gateway::new(Browsers::watch()?, Scope::default());
        let asker = Asker { client: CLIENT.to_owned(), tab: self.tab, ..Asker::default() };
        let mut reply =
            gateway.call_tool(&self.name, self.arguments.unwrap_or_default(), asker).await;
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
