use serde_json::{Value, json};
use tabmux_inspector::{
    log::{self, CallLog, Filter},
    search::Query,
};
use tabmux_protocol::{
    Json, Origin,
    call::{Caller, Failure, FailureKind},
    log::{Excerpt, LogEntry, OperationKind},
};

fn running(serial: u64, text: &str) -> LogEntry {
    LogEntry {
        serial,
        started: 0.0,
        caller: Caller::Client("Cursor".into()),
        kind: OperationKind::Tool,
        name: "shop_example__buy".into(),
        origin: Origin::from_key("https://shop.example"),
        own_name: "buy".into(),
        arguments: Excerpt::of(&Json::of(&json!({ "text": text }))),
        end: None,
    }
}

fn serials(log: &CallLog, typed: &str, errors_only: bool) -> Vec<u64> {
    let filter = Filter { query: Query::new(typed), errors_only };
    log.matching(&filter).map(|entry| entry.serial).collect()
}

#[test]
fn the_filter_takes_words_in_any_case_and_leaves_out_others() {
    let mut log = CallLog::default();
    log.record(running(1, "Äpfel"));
    log.abandon(5.0, &Failure::new(FailureKind::OutcomeUnknown, "Lost"));
    log.record(running(2, "pears"));
    log.record(running(1, "Äpfel"));
    assert_eq!(serials(&log, "cursor SHOP -", false), [2, 1]);
    assert_eq!(serials(&log, "äpfel lost", false), [1]);
    assert_eq!(serials(&log, "-äpfel", false), [2]);
    assert_eq!(serials(&log, "", true), [1]);
}

#[test]
fn the_oldest_calls_go_past_the_count_or_the_size() {
    for (calls, bytes, kept) in [(10_050, 1, 10_000), (1_030, 70_000, 1_024)] {
        let (mut log, entry) = (CallLog::default(), running(0, &"x".repeat(bytes)));
        (1..=calls).for_each(|serial| log.record(LogEntry { serial, ..entry.clone() }));
        let left = serials(&log, "", false);
        assert_eq!((left.len(), left[0]), (kept, calls));
    }
}

#[test]
fn cut_arguments_are_marked_in_an_export_and_never_replayed() {
    let entries = [running(1, "short"), running(2, &"x".repeat(70_000))];
    assert_eq!(entries.each_ref().map(|entry| log::operation(entry).is_some()), [true, false]);
    let file: Value = serde_json::from_str(&log::export(entries.iter())).unwrap();
    assert_eq!(file["calls"][0]["arguments"], json!({ "text": "short" }));
    assert_eq!(file["calls"][1]["arguments"]["tabmux/bytes"], 70_011);
}
