//! Finds the newest events that match a filter.

use js_sys::{Array, JSON, Object, Reflect};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{IdbCursorDirection, IdbCursorWithValue, IdbIndex, IdbKeyRange};

use crate::{
    database::{BY_PATH, BY_TIMESTAMP, BY_TYPE, Thrown, Transaction, answer},
    event::{Event, last_id},
    filter::Filter,
};

/// When more paths than this match a filter, one pass in order of time is cheaper than one each.
const MAX_PATH_SCANS: usize = 32;

/// Newest first.
#[derive(Default)]
pub struct Found {
    pub events: Vec<Event>,
    /// Whether the search passed over a record that is no event.
    pub met_damage: bool,
}

impl Found {
    /// Takes in another store's, each event once.
    pub fn merge(&mut self, other: Self, filter: &Filter) {
        self.met_damage |= other.met_damage;
        for event in other.events {
            if let Err(place) = self.events.binary_search_by(|own| event.id.cmp(&own.id)) {
                self.events.insert(place, event);
            }
        }
        self.events.truncate(filter.limit);
    }
}

pub async fn search(stores: &Transaction, filter: &Filter) -> Thrown<Found> {
    let (index, ranges) = plan(stores, filter).await?;
    let index = stores.events.index(index)?;
    if let [range] = &ranges[..]
        && let Some(events) = read_at_once(&index, range, filter.limit).await?
        && events.iter().all(|event| filter.matches(event))
    {
        return Ok(Found { events, met_damage: false });
    }
    let mut found = Found::default();
    for range in ranges {
        scan(&index, &range, filter, &mut found).await?;
    }
    Ok(found)
}

fn decode<T: DeserializeOwned>(stored: &JsValue) -> Option<T> {
    serde_json::from_str(&JSON::stringify(stored).ok()?.as_string()?).ok()
}

/// The newest of a range in one request, where a cursor takes many. `None` if a record is no event,
/// or if the browser cannot read backwards, which came together with `getAllRecords`.
async fn read_at_once(
    index: &IdbIndex,
    range: &IdbKeyRange,
    limit: usize,
) -> Thrown<Option<Vec<Event>>> {
    if !Reflect::has(index, &"getAllRecords".into())? {
        return Ok(None);
    }
    let options = Object::new();
    let (query, count): (JsValue, JsValue) = (range.into(), (limit as u32).into());
    for (name, value) in [("query", query), ("count", count), ("direction", "prev".into())] {
        Reflect::set(&options, &name.into(), &value)?;
    }
    let records = answer(&index.get_all_with_key(&options)?).await?;
    Ok(decode(&records))
}

/// The narrowest index for the filter, and the ranges of it that can hold a match.
async fn plan(stores: &Transaction, filter: &Filter) -> Thrown<(&'static str, Vec<IdbKeyRange>)> {
    if let Some(part) = &filter.path {
        let paths = Array::from(&answer(&stores.paths.get_all_keys()?).await?);
        let paths = paths.iter().filter_map(|path| path.as_string());
        let ranges = paths.filter(|path| path.contains(part)).map(|path| range_of(&path));
        let ranges = ranges.take(MAX_PATH_SCANS + 1).collect::<Thrown<Vec<_>>>()?;
        if ranges.len() <= MAX_PATH_SCANS {
            return Ok((BY_PATH, ranges));
        }
    }
    let time = |timestamp| JsValue::from(timestamp as f64);
    Ok(match filter.kind {
        Some(kind) => (BY_TYPE, vec![range_of(kind.name())?]),
        None => (BY_TIMESTAMP, vec![IdbKeyRange::bound(&time(filter.start), &time(filter.end))?]),
    })
}

/// Holds this key alone. To start from a closed upper bound, Chromium walks all of the key's records.
fn range_of(key: &str) -> Thrown<IdbKeyRange> {
    let (lower, upper) = (key.into(), format!("{key}\0").into());
    IdbKeyRange::bound_with_lower_open_and_upper_open(&lower, &upper, false, true)
}

/// Walks a range from newest to oldest, for as long as it can improve on what is `found`.
async fn scan(
    index: &IdbIndex,
    range: &IdbKeyRange,
    filter: &Filter,
    Found { events: found, met_damage }: &mut Found,
) -> Thrown<()> {
    let request = index.open_cursor_with_range_and_direction(range, IdbCursorDirection::Prev)?;
    while let Ok(cursor) = answer(&request).await?.dyn_into::<IdbCursorWithValue>() {
        // The site's own scripts can write here too, so a record may be no event.
        let Some(event) = decode::<Event>(&cursor.value()?) else {
            *met_damage = true;
            cursor.continue_()?;
            continue;
        };
        let place = found.partition_point(|newer| newer.id > event.id);
        if event.timestamp < filter.start || place == filter.limit {
            break;
        }
        if event.timestamp > filter.end {
            cursor.continue_primary_key(&cursor.key()?, &last_id(filter.end).into())?;
            continue;
        }
        if filter.matches(&event) {
            found.insert(place, event);
            found.truncate(filter.limit);
            if place + 1 == filter.limit {
                break;
            }
        }
        cursor.continue_()?;
    }
    Ok(())
}
