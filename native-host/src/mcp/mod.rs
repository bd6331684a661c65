//! The MCP server, for every revision that rmcp speaks, over stdio and over HTTP.

mod bulky;
mod changes;
pub mod http;
mod idle_sessions;
mod intake;
mod lists;
mod overflow;
mod presence;
mod read_result;
mod results;
mod session;
pub mod stdio;
mod token;
mod updates;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use tabmux_toolset::{builtin, view::Editions};
use tokio::sync::watch;

use self::overflow::Overflow;
use crate::{
    browsers::Browsers,
    files::{self, Folders},
    gateway::{Gateway, LastTabs, SelectionFlags},
};

/// Leaves a margin under the 10 MiB that the official TypeScript client buffers.
const DEFAULT_MAX_RESULT: u32 = 9_000_000;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Let page_act upload from this folder, and save downloads in the first one named. May be repeated
    #[arg(long = "files", value_name = "DIR", value_parser = files::folder)]
    folders: Vec<PathBuf>,
    /// Cut results past this size; the whole can then be read in parts [default: 9000000]
    #[arg(
        long,
        value_name = "BYTES",
        value_parser = clap::value_parser!(u32).range(overflow::SMALLEST_LIMIT..),
    )]
    max_result: Option<u32>,
    /// The same, but images, audio and blobs do not count: for a client whose cap is in tokens
    #[arg(
        long,
        value_name = "BYTES",
        value_parser = clap::value_parser!(u32).range(overflow::SMALLEST_LIMIT..),
    )]
    max_text: Option<u32>,
}

/// What the sessions of one process share.
struct Server {
    gateway: Arc<Gateway>,
    overflow: Overflow,
    /// Only a client with a size of its own is likely to meet a cut result.
    lists_read_result: bool,
    /// The lists as clients were last told of them.
    announced: watch::Receiver<Editions>,
    /// For clients that have no session, by their names.
    last_tabs: Mutex<HashMap<String, Arc<LastTabs>>>,
}

impl Server {
    fn start(options: Options) -> Result<Arc<Self>> {
        let mut selection = options.selection.checked();
        let lists_read_result = options.max_text.or(options.max_result).is_some()
            && selection.max_tools.is_none_or(|most| most > builtin::NAMES.len());
        selection.max_tools = selection.max_tools.map(|most| most - usize::from(lists_read_result));
        let gateway = Gateway::new(Browsers::watch()?, selection);
        let gateway = Arc::new(gateway.with_folders(Folders(options.folders)));
        let announced = changes::announce(gateway.clone());
        let max_result = options.max_result.unwrap_or(DEFAULT_MAX_RESULT);
        let limit =
            options.max_text.unwrap_or(max_result).min(options.max_result.unwrap_or(u32::MAX));
        let media_room = max_result.saturating_sub(limit);
        let overflow = Overflow::new(limit as usize, media_room as usize);
        Ok(Arc::new(Self {
            gateway,
            overflow,
            lists_read_result,
            announced,
            last_tabs: Mutex::default(),
        }))
    }
}
