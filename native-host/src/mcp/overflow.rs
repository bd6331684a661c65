//! Results too large for the client. The client gets as much as fits and a notice; the whole is
//! kept for a while, and can be read in parts.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, RandomState},
    io,
    sync::Mutex,
};

use serde::Serialize;
use serde_json::{Value, json};
use tabmux_protocol::halves::{self, Difference};

use super::{bulky, read_result};
use crate::lock;

pub const SMALLEST_LIMIT: i64 = 1_000;
pub const SCHEME: &str = "tabmux-result://";
pub const GONE: &str = "There is no part with that \"uri\", or newer results have displaced it.";

/// Room for the JSON-RPC envelope, and the fields around a part's text.
const ENVELOPE_BYTES: usize = 280;
/// What a text block, or a field of a result, takes around its value.
const WRAPPING_BYTES: usize = 24;
/// The oldest results are dropped past either of these.
const KEPT_BYTES: usize = 128 * 1024 * 1024;
const KEPT_RESULTS: usize = 64;

const RAN: &str = "The tool ran and gave the result above, so do not repeat the call. It is marked \
    as an error only because of its size.";

struct Kept {
    id: String,
    mime_type: &'static str,
    parts: Vec<String>,
    bytes: usize,
}

impl Kept {
    fn uri(&self, part: usize) -> String {
        format!("{SCHEME}{}/{part}", self.id)
    }

    fn notice(&self, limit: usize) -> String {
        let parts = match self.parts.len() {
            1 => format!("the resource {}", self.uri(1)),
            count => format!("{count} parts, the resources {} to {}", self.uri(1), self.uri(count)),
        };
        format!(
            "[Result truncated to fit in {limit} bytes. Read the whole, {} bytes, with {} or as {parts}.]",
            self.bytes,
            read_result::NAME
        )
    }
}

pub struct Part {
    pub text: String,
    mime_type: &'static str,
    pub next: Option<String>,
}

impl Part {
    /// The result of `resources/read`.
    pub fn into_resource(self, uri: &str) -> Value {
        let mut contents = json!({ "uri": uri, "mimeType": self.mime_type, "text": self.text });
        if let Some(next) = self.next {
            contents["_meta"] = json!({ "tabmux/next": next });
        }
        json!({ "contents": [contents] })
    }
}

pub struct Overflow {
    limit: usize,
    /// How much more a result may take for its images, audio and blobs.
    media_room: usize,
    kept: Mutex<VecDeque<Kept>>,
}

impl Overflow {
    pub fn new(limit: usize, media_room: usize) -> Self {
        Self { limit, media_room, kept: Mutex::default() }
    }

    pub fn fits(&self, bytes: usize) -> bool {
        bytes <= self.room()
    }

    /// For a prompt or a resource of this size, with these blocks or contents.
    pub fn fits_with_media<'a>(
        &self,
        bytes: usize,
        items: impl Iterator<Item = &'a Value>,
    ) -> bool {
        let media: usize = items.filter_map(media_data).map(str::len).sum();
        self.fits(bytes.saturating_sub(media.min(self.media_room)))
    }

    pub fn room(&self) -> usize {
        self.limit - ENVELOPE_BYTES
    }

    /// The result with even halves and the notice, or as much of that as fits.
    pub fn fit_tool_result(
        &self,
        mut result: Value,
        notice: Option<&str>,
        has_output_schema: bool,
    ) -> Value {
        let (mut room, mut media) = (self.media_room, Vec::new());
        for (index, block) in result["content"].as_array_mut().into_iter().flatten().enumerate() {
            if media_data(block).is_some()
                && let Some(left) = room.checked_sub(wire_size(block) + 1)
            {
                room = left;
                media.push((index, block.take()));
            }
        }
        if let Some(blocks) = result["content"].as_array_mut() {
            blocks.retain(|block| !block.is_null());
        }
        let mut result = self.fit(result, notice, has_output_schema);
        if let Some(blocks) = result["content"].as_array_mut() {
            for (index, block) in media {
                blocks.insert(index.min(blocks.len()), block);
            }
        }
        result
    }

    /// Measures before it adds anything, since a copy to try it on would double a large result.
    fn fit(&self, mut result: Value, notice: Option<&str>, has_output_schema: bool) -> Value {
        let notice = notice.map(|notice| prefix_within(notice, self.room() / 6));
        let difference = Difference::of(&result);
        let told = notice.map_or(0, |notice| wire_size(&notice) + WRAPPING_BYTES);
        let uneven = result_size(&result) + told;
        let structure = result.get("structuredContent");
        let evening = structure.map_or(0, |structure| told + growth(&difference, structure));
        let may_drop_structure = !difference.only_in_structure && !has_output_schema;
        if self.fits(uneven + evening) {
            difference.even_out(&mut result, notice);
        } else if may_drop_structure && self.fits(uneven - structure.map_or(0, result_size)) {
            result.as_object_mut().and_then(|result| result.remove("structuredContent"));
            halves::even_out(&mut result, notice);
        } else {
            return self.cut(result, notice, &difference, has_output_schema);
        }
        result
    }

    /// Clients reject a success without `structuredContent` from a tool
    /// that has an `outputSchema`, so for such a tool the text gives way first.
    fn cut(
        &self,
        mut result: Value,
        notice: Option<&str>,
        difference: &Difference,
        has_output_schema: bool,
    ) -> Value {
        let keeps_structure = has_output_schema || self.fits(result_size(&result));
        let structured =
            result.as_object_mut().and_then(|result| result.remove("structuredContent"));
        let blocks = result["content"].take();
        let blocks = blocks.as_array().map_or(&[][..], Vec::as_slice);
        let texts: Vec<_> = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
        let kept = if !difference.only_in_structure && texts.len() == blocks.len() {
            self.split(&texts.join("\n"), "text/plain")
        } else {
            let mut whole = json!({ "content": blocks });
            if let Some(structured) = &structured {
                whole["structuredContent"] = structured.clone();
            }
            let whole = whole.to_string();
            let unfolded =
                bulky::unfold(whole.as_bytes()).and_then(|it| String::from_utf8(it).ok());
            self.split(&unfolded.unwrap_or(whole), "application/json")
        };
        result["_meta"] = match result["_meta"]["tabmux/tab"].take() {
            Value::Null => json!({ "tabmux/parts": kept.parts.len() }),
            tab => json!({ "tabmux/parts": kept.parts.len(), "tabmux/tab": tab }),
        };
        let truncation = kept.notice(self.limit);
        let link = json!({ "type": "resource_link", "name": "part 1", "uri": kept.uri(1) });
        self.keep(kept);

        let text = |text: &str| json!({ "type": "text", "text": text });
        let mut ending: Vec<_> = notice.into_iter().chain([&*truncation]).map(text).collect();
        ending.push(link);
        let mut room = self.room().saturating_sub(result_size(&result) + wire_size(&ending));
        let structured = structured.filter(|_| keeps_structure).map(|mut structured| {
            let lacks_text = !difference.only_in_content.is_empty();
            let notices: Vec<_> =
                notice.into_iter().chain(lacks_text.then_some(&*truncation)).collect();
            if !notices.is_empty() {
                structured[halves::NOTICE] = notices.join(" ").into();
            }
            structured
        });
        match structured.filter(|structured| result_size(structured) + WRAPPING_BYTES <= room) {
            Some(structured) => {
                room -= result_size(&structured) + WRAPPING_BYTES;
                result["structuredContent"] = structured;
            }
            None if has_output_schema && result["isError"] != true => {
                result["isError"] = json!(true);
                room = room.saturating_sub(wire_size(&text(RAN)) + 16);
                ending.insert(0, text(RAN));
            }
            None => {}
        }
        result["content"] =
            blocks.iter().filter_map(|block| fit_block(block, &mut room)).chain(ending).collect();
        result
    }

    /// Keeps a whole prompt or resource, as JSON, and gives the notice to send in its place.
    pub fn set_aside(&self, json: &str) -> String {
        let kept = self.split(json, "application/json");
        let notice = kept.notice(self.limit);
        self.keep(kept);
        notice
    }

    pub fn read(&self, uri: &str) -> Option<Part> {
        let (id, number) = uri.strip_prefix(SCHEME)?.split_once('/')?;
        let number: usize = number.parse().ok()?;
        let results = lock(&self.kept);
        let kept = results.iter().find(|kept| kept.id == id)?;
        let text = kept.parts.get(number.checked_sub(1)?)?.clone();
        let next = (number < kept.parts.len()).then(|| kept.uri(number + 1));
        Some(Part { text, mime_type: kept.mime_type, next })
    }

    fn split(&self, whole: &str, mime_type: &'static str) -> Kept {
        let mut parts = Vec::new();
        let mut rest = whole;
        while !rest.is_empty() {
            let part = prefix_within(rest, self.room());
            parts.push(part.to_owned());
            rest = &rest[part.len()..];
        }
        // Unlike a counter, this cannot name another result after a restart.
        let id = format!("{:012x}", RandomState::new().hash_one(()) >> 16);
        Kept { id, mime_type, parts, bytes: whole.len() }
    }

    fn keep(&self, newest: Kept) {
        let mut results = lock(&self.kept);
        results.push_back(newest);
        while results.len() > KEPT_RESULTS
            || results.iter().map(|kept| kept.bytes).sum::<usize>() > KEPT_BYTES
        {
            results.pop_front();
        }
    }
}

/// The base64 of a content block, or of one of a resource's contents.
fn media_data(item: &Value) -> Option<&str> {
    match item["type"].as_str() {
        Some("image" | "audio") => item["data"].as_str(),
        Some("resource") => item["resource"]["blob"].as_str(),
        _ => item["blob"].as_str(),
    }
}

/// The block, if it fits; else the start of it, if it is text. Half an image is of no use.
fn fit_block(block: &Value, room: &mut usize) -> Option<Value> {
    const BLOCK_BYTES: usize = r#"{"type":"text","text":""},"#.len();
    if let Some(left) = room.checked_sub(wire_size(block) + 1) {
        *room = left;
        return Some(block.clone());
    }
    let text = block["text"].as_str()?;
    let start = prefix_within(text, std::mem::take(room).checked_sub(BLOCK_BYTES)?);
    Some(json!({ "type": "text", "text": start }))
}

/// The longest start of `text` that takes at most `room` bytes inside a JSON string.
fn prefix_within(text: &str, room: usize) -> &str {
    let mut size = 0;
    let overflows = |byte: u8| {
        size += match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
            ..b' ' => 6,
            _ => 1,
        };
        size > room
    };
    let end = text.bytes().position(overflows).unwrap_or(text.len());
    &text[..text.floor_char_boundary(end)]
}

/// At most how many bytes it takes to give each half what only the other says.
fn growth(difference: &Difference, structure: &Value) -> usize {
    let texts = difference.only_in_content.iter().map(wire_size);
    let data = difference.only_in_structure.then(|| wire_size(&structure.to_string()));
    texts.chain(data).map(|size| size + WRAPPING_BYTES).sum()
}

/// Of a result, or of its `structuredContent`.
fn result_size(value: &Value) -> usize {
    wire_size(value) - bulky::saving(value)
}

fn wire_size(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).expect("the value is plain data");
    counter.0
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_limit_on_text_lets_an_image_through() {
        let image = json!({ "type": "image", "mimeType": "image/png", "data": "A".repeat(4_000) });
        let text = |length| json!({ "type": "text", "text": "x".repeat(length) });
        let overflow = Overflow::new(1_000, 5_000);
        let short = json!({ "content": [text(10), image, text(20)] });
        assert_eq!(overflow.fit_tool_result(short.clone(), None, false), short);
        let cut = overflow.fit_tool_result(json!({ "content": [text(2_000), image] }), None, false);
        assert_eq!((&cut["content"][1], &cut["_meta"]["tabmux/parts"]), (&image, &json!(3)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_message_fits_and_the_parts_make_the_whole(
            text in "[a\"\n\u{1}é😀]{2000,5000}",
            limit in SMALLEST_LIMIT as usize..2_000,
        ) {
            let overflow = Overflow::new(limit, 0);
            let on_the_wire = |result: &Value| wire_size(&json!({ "jsonrpc": "2.0", "id": 1_000_000, "result": result }));
            let cut = overflow.fit_tool_result(json!({ "content": [{ "type": "text", "text": text }] }), None, false);
            prop_assert!(on_the_wire(&cut) <= limit);
            prop_assert!(text.starts_with(cut["content"][0]["text"].as_str().unwrap()));

            let mut whole = String::new();
            let mut next = cut["content"][2]["uri"].clone();
            while let Some(part) = next.as_str().and_then(|uri| Some(overflow.read(uri)?.into_resource(uri))) {
                prop_assert!(on_the_wire(&part) <= limit);
                whole.push_str(part["contents"][0]["text"].as_str().unwrap());
                next = part["contents"][0]["_meta"]["tabmux/next"].clone();
            }
            prop_assert_eq!(whole, text);
        }

        #[test]
        fn a_notice_stays_in_each_half_and_a_success_is_never_a_bare_error(
            sizes in (0..1_500usize, 0..1_500usize),
            has_schema: bool,
            limit in SMALLEST_LIMIT as usize..3_000,
        ) {
            let content = json!([{ "type": "text", "text": "x".repeat(sizes.0) }]);
            let result = json!({ "content": content, "structuredContent": { "y": "y".repeat(sizes.1) } });
            let fitted = Overflow::new(limit, 0).fit_tool_result(result, Some("It moved."), has_schema);
            prop_assert!(wire_size(&fitted) + ENVELOPE_BYTES <= limit);
            let says_all = |half: String| {
                let has_both = [("x", sizes.0), ("y", sizes.1)].iter().all(|(it, size)| half.contains(&it.repeat(*size)));
                half.contains("It moved.") && (has_both || half.contains("truncated"))
            };
            prop_assert!(says_all(fitted["content"].to_string()));
            prop_assert!(fitted.get("structuredContent").is_none_or(|half| says_all(half.to_string())));
            prop_assert_eq!(fitted["isError"] == true, fitted.to_string().contains("do not repeat"));
        }
    }
}
