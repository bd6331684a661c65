//! The limits that the manual states. Past each, Tabmux refuses at once and names the limit.

pub const TOOLS_PER_FRAME: usize = 1_000;
pub const DEFINITION_BYTES: usize = 256 * 1024;
pub const JSON_DEPTH: usize = 128;
pub const PAYLOAD_BYTES: usize = 32 * 1024 * 1024;
pub const NAME_LENGTH: usize = 46;
pub const USERSCRIPT_BYTES: usize = 5 * 1024 * 1024;
pub const LOGGED_CALLS: usize = 10_000;
pub const LOG_BYTES: usize = 64 * 1024 * 1024;
/// How much of a call's arguments, and of its result, the log keeps.
pub const LOGGED_PAYLOAD_BYTES: usize = 64 * 1024;
