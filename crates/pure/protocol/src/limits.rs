//! The limits that the manual states. Past each, Tabmux refuses at once and names the limit.

pub const TOOLS_PER_FRAME: usize = 1_000;
pub const DEFINITION_BYTES: usize = 256 * 1024;
/// Of one site's tool definitions together, and again of its prompts and resources.
pub const SITE_BYTES: usize = 16 * 1024 * 1024;
/// A payload with more values than this passes as text, unchecked.
pub const PARSED_VALUES: usize = 100_000;
pub const JSON_DEPTH: usize = 128;
pub const PAYLOAD_BYTES: usize = 32 * 1024 * 1024;
pub const NAME_LENGTH: usize = 46;
pub const USERSCRIPT_BYTES: usize = 5 * 1024 * 1024;
pub const LOGGED_CALLS: usize = 10_000;
pub const LOG_BYTES: usize = 64 * 1024 * 1024;
/// How much of a call's arguments, and of its result, the log keeps.
pub const LOGGED_PAYLOAD_BYTES: usize = 64 * 1024;
pub const CONSOLE_LINES: usize = 100;
/// Of one call's progress and log messages.
pub const UPDATES: usize = 10_000;
pub const UPDATE_BYTES: usize = 2 * 1024 * 1024;
pub const OPEN_QUESTIONS: usize = 100;
/// Of a tab's URL, and of its title, as agents are told them.
pub const URL_CHARS: usize = 500;
pub const TITLE_CHARS: usize = 200;
/// Of one call of `page_act`, and of one recipe.
pub const STEPS: usize = 100;
pub const STEP_VALUE_BYTES: usize = 1024 * 1024;
pub const UPLOAD_BYTES: usize = 20 * 1024 * 1024;
pub const RECIPE_FILE_BYTES: usize = 16 * 1024 * 1024;
/// Of one `read` step.
pub const READ_PAGES: usize = 50;
pub const READ_ITEMS: usize = 10_000;
/// Of what one `read` or `request` step returns.
pub const READ_BYTES: usize = 4 * 1024 * 1024;

/// Of the hash that ends a stable name which cannot be `<site>__<tool>`.
pub const HASH_LENGTH: usize = 12;
/// Of such a name's site, this much survives however long the tool's name is.
pub const SHORTEST_SITE: usize = 8;
