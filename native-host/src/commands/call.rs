//! `tabmux call`

use std::{io, path::PathBuf, process::ExitCode};

use anyhow::Result;
use serde_json::Value;
use tabmux_protocol::{
    Json, TabHandle,
    call::{FailureKind, Update},
    surrogates,
};
use tabmux_toolset::{View, builtin, view::Selection};
use tokio::sync::mpsc;

use super::{
    CLIENT, exit_code,
    saved_result::{self, Destination},
};
use crate::{
    browsers::Browsers,
    files::{self, Folders},
    gateway::{CallOptions, Gateway},
    near, output,
};

/// Call a tool and print its result
#[derive(clap::Args)]
#[command(after_help = r#"Exits with 0, with 1 if the call failed, and with 2 on wrong usage.

Examples:
  tabmux call list_tabs
  tabmux call page_read '{"find": "price"}' --tab 3f9a1c-12
  tabmux call page_screenshot --tab 3f9a1c-12 --output page.png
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
    /// Save the result in this file: its first image or other binary block, or else its text
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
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
        let destination = self.output.as_deref().map(Destination::check).transpose()?;
        let (sender, mut updates) = mpsc::unbounded_channel();
        let (client, tab) = (CLIENT.to_owned(), self.tab);
        let options =
            CallOptions { client, tab, updates: Some(sender), traced: true, ..Default::default() };
        let arguments = self.arguments.unwrap_or_else(Json::empty_object);
        let show_updates = async {
            while let Some(update) = updates.recv().await {
                show_if_grave(update);
            }
        };
        let (mut reply, ()) =
            tokio::join!(gateway.call_tool(&self.name, arguments, options), show_updates);
        // Kept apart, so that a script reads nothing but what the tool returned.
        let mut remarks: Vec<_> = reply.notice.take_if(|_| !self.json).into_iter().collect();
        remarks.extend(reply.trace.take_if(|_| !self.json).iter().flat_map(|trace| trace.lines()));
        if reply.outcome.as_ref().is_err_and(|failure| failure.kind == FailureKind::NotFound) {
            remarks.extend(suggestion(&gateway.view(), &self.name));
        }
        let result = reply.tool_result();
        let succeeded = result["isError"] != true;
        present(result, self.json, destination.filter(|_| succeeded))?;
        remarks.iter().for_each(|remark| output::warn(remark));
        Ok(exit_code(succeeded))
    }
}

/// Such as that the page is blocked, or that its form waits for the user.
fn show_if_grave(update: Update) {
    if let Update::Log { level, data } = update
        && !["debug", "info"].contains(&&*level)
    {
        output::warn(&data.parse().unwrap_or_else(|_| data.text().to_owned()));
    }
}

fn suggestion(view: &View, typed: &str) -> Option<String> {
    let offered = view.tools.iter().map(|(name, tool)| (&**name, &*tool.own_name));
    let names = near::names(typed, offered.chain(builtin::NAMES.map(|name| (name, name))));
    (!names.is_empty() && !names.contains(&typed))
        .then(|| near::question(&names).trim_start().into())
}

fn present(mut result: Value, is_whole: bool, mut destination: Option<Destination>) -> Result<()> {
    let lines = if is_whole {
        vec![format!("{result:#}")]
    } else {
        let mut blocks: Vec<Value> = serde_json::from_value(result["content"].take())?;
        if let Some(bytes) =
            destination.as_ref().and_then(|_| saved_result::take_binary(&mut blocks))
        {
            destination.take().map_or(Ok(()), |file| file.save(&bytes))?;
        }
        let line =
            |block: &Value| block["text"].as_str().map_or_else(|| block.to_string(), str::to_owned);
        blocks.iter().map(line).collect()
    };
    match destination {
        Some(file) => file.save((lines.join("\n") + "\n").as_bytes()),
        None => Ok(lines.iter().try_for_each(|line| output::line(line))?),
    }
}
