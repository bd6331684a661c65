//! The panel's copy of the call log.

use std::{collections::BTreeMap, rc::Rc};

use serde::Serialize;
use serde_json::{Value, json};
use tabmux_protocol::{
    Json, Timestamp,
    call::{Failure, Operation},
    limits::{LOG_BYTES, LOGGED_CALLS},
    log::{Excerpt, LogEntry, OperationKind},
};

use crate::{
    search::{Haystack, Query},
    words::head,
};

/// How much of a call's arguments, and of its outcome, the filter looks at.
const SEARCHED_BYTES: usize = 500;
const EXPORT_VERSION: u32 = 1;

struct Logged {
    entry: Rc<LogEntry>,
    haystack: Haystack,
}

#[derive(Default)]
pub struct CallLog {
    calls: BTreeMap<u64, Logged>,
    bytes: usize,
}

pub struct Filter {
    pub query: Query,
    pub errors_only: bool,
}

impl CallLog {
    pub fn record(&mut self, entry: LogEntry) {
        // The news that a call has started must not undo the news that it has ended.
        if entry.end.is_none() && self.calls.contains_key(&entry.serial) {
            return;
        }
        self.bytes += entry.byte_size();
        let logged = Logged { haystack: haystack(&entry), entry: Rc::new(entry) };
        let replaced = self.calls.insert(logged.entry.serial, logged);
        self.bytes -= replaced.map_or(0, |old| old.entry.byte_size());
        while self.calls.len() > LOGGED_CALLS || self.bytes > LOG_BYTES {
            self.bytes -= self.calls.pop_first().map_or(0, |(_, old)| old.entry.byte_size());
        }
    }

    /// Ends the calls that are running, of which no more news will come.
    pub fn abandon(&mut self, now: Timestamp, failure: &Failure) {
        let running = self.newest_first().filter(|entry| entry.end.is_none());
        for mut entry in running.map(|entry| (**entry).clone()).collect::<Vec<_>>() {
            entry.abandon(now, failure);
            self.record(entry);
        }
    }

    pub fn get(&self, serial: u64) -> Option<Rc<LogEntry>> {
        self.calls.get(&serial).map(|logged| logged.entry.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Rc<LogEntry>> {
        self.calls.values().rev().map(|logged| &logged.entry)
    }

    /// Newest first.
    pub fn matching(&self, filter: &Filter) -> impl DoubleEndedIterator<Item = &Rc<LogEntry>> {
        let passes = |logged: &&Logged| {
            (!filter.errors_only || has_failed(&logged.entry))
                && filter.query.matches(&logged.haystack)
        };
        self.calls.values().rev().filter(passes).map(|logged| &logged.entry)
    }
}

pub fn has_failed(entry: &LogEntry) -> bool {
    entry.end.as_ref().is_some_and(|end| end.is_error)
}

/// What repeats the call; `None` if the log has only the start of its arguments.
pub fn operation(entry: &LogEntry) -> Option<Operation> {
    let name = entry.name.clone();
    let whole = Some(&entry.arguments).filter(|arguments| !arguments.is_cut());
    let arguments = whole.and_then(|whole| Json::from_text(whole.text.clone()).ok());
    Some(match entry.kind {
        OperationKind::Tool => Operation::CallTool { name, arguments: arguments? },
        OperationKind::Prompt => Operation::GetPrompt { name, arguments: arguments? },
        OperationKind::Resource => Operation::ReadResource { uri: name },
    })
}

/// The file that Export writes.
pub fn export<'a>(entries: impl Iterator<Item = &'a LogEntry>) -> String {
    #[derive(Serialize)]
    struct File {
        version: u32,
        calls: Vec<Value>,
    }
    let file = File { version: EXPORT_VERSION, calls: entries.map(exported).collect() };
    serde_json::to_string_pretty(&file).expect("the log is plain data")
}

fn exported(entry: &LogEntry) -> Value {
    let payload = |excerpt: &Excerpt| match serde_json::from_str(&excerpt.text) {
        Ok(value) if !excerpt.is_cut() => value,
        _ if excerpt.text.is_empty() => Value::Null,
        _ => json!({ "tabmux/start": excerpt.text, "tabmux/bytes": excerpt.whole_bytes }),
    };
    let mut call = json!({
        "started": entry.started as u64,
        "caller": entry.caller.label(),
        "kind": entry.kind,
        "name": entry.name,
        "origin": entry.origin,
        "ownName": entry.own_name,
        "arguments": payload(&entry.arguments),
    });
    if let Some(end) = &entry.end {
        call["durationMs"] = json!(end.duration_ms);
        match &end.outcome {
            Ok(result) => call["result"] = payload(result),
            Err(failure) => call["error"] = json!(failure),
        }
        call["notice"] = json!(end.notice);
        call["stack"] = json!(end.stack);
        call["console"] = json!(end.console);
        call["requests"] = json!(end.requests);
    }
    call
}

fn outcome_text(entry: &LogEntry) -> &str {
    match entry.end.as_ref().map(|end| &end.outcome) {
        Some(Ok(result)) => &result.text,
        Some(Err(failure)) => &failure.message,
        None => "",
    }
}

fn haystack(entry: &LogEntry) -> Haystack {
    let names = [&entry.name, &entry.own_name, &*entry.origin, entry.caller.label()];
    let parts = names.into_iter().chain([&entry.arguments.text, outcome_text(entry)]);
    Haystack::of(&parts.map(|part| head(part, SEARCHED_BYTES)).collect::<Vec<_>>())
}
