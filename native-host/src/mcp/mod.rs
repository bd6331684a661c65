//! The MCP server, for every revision that rmcp speaks, over stdio and over HTTP.

mod bulky;
mod changes;
pub mod http;
mod idle_sessions;
mod intake;
mod lists;
mod overflow;
mod presence;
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
use tabmux_toolset::view::Editions;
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
    /// Cut results past this size; the whole can then be read in parts, as resources
    #[arg(
        long,
        value_name = "BYTES",
        default_value_t = DEFAULT_MAX_RESULT,
        value_parser = clap::value_parser!(u32).range(overflow::SMALLEST_LIMIT..),
    )]
    max_result: u32,
    /// The same, but images and audio do not count: for a client whose cap is in tokens
    #[arg(
        long,
        value_name = "BYTES",
        conflicts_with = "max_result",
        value_parser = clap::value_parser!(u32).range(overflow::SMALLEST_LIMIT..),
    )]
    max_text: Option<u32>,
}

/// What the sessions of one process share.
struct Server {
    gateway: Arc<Gateway>,
    overflow: Overflow,
    /// The lists as clients were last told of them.
    announced: watch::Receiver<Editions>,
    /// For clients that have no session, by their names.
    last_tabs: Mutex<HashMap<String, Arc<LastTabs>>>,
}

impl Server {
    fn start(options: Options) -> Result<Arc<Self>> {
        let gateway = Gateway::new(Browsers::watch()?, options.selection.checked());
        let gateway = Arc::new(gateway.with_folders(Folders(options.folders)));
        let announced = changes::announce(gateway.clone());
        let limit = options.max_text.unwrap_or(options.max_result);
        let media_room = options.max_result.saturating_sub(limit);
        let overflow = Overflow::new(limit as usize, media_room as usize);
        Ok(Arc::new(Self { gateway, overflow, announced, last_tabs: Mutex::default() }))
    }
}
