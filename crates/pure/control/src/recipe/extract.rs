//! The `read` step: text, a table or repeated items as JSON, from one page or several.

use serde_json::{Map, Value};
use tabmux_protocol::{
    call::FailureKind,
    control::{Command, Content, Field, Fit, Obstacle, Watch},
    limits::{READ_BYTES, READ_ITEMS, READ_PAGES},
    mask,
    step::{Step, Verb},
};

use super::template::{self, Values};
use crate::{
    Page,
    act::QUIET_AT_THE_END_MS,
    locate::Element,
    tab::{Halt, Outcome, PATIENCE_MS, Tab, fail, not_yet},
    target::Target,
    words::quoted,
};

pub(super) const DEFAULT_PAGES: usize = 10;
/// None of these holds what was typed, or a token.
const ATTRIBUTES: [&str; 5] = ["href", "src", "datetime", "title", "alt"];
const UNCHANGED: &str = "The next page shows nothing new.";

pub struct Extraction {
    pub(super) key: String,
    each: Option<String>,
    fields: Vec<Field>,
    pub(super) next: Option<Target>,
    pages: usize,
}

pub(super) fn bind(step: &Step, values: &Values) -> Result<Extraction, String> {
    let pages = step.pages.unwrap_or(DEFAULT_PAGES);
    if step.pages.is_some() && (step.next.is_none() || !(1..=READ_PAGES).contains(&pages)) {
        return Err(format!("`pages` goes with `next`, and is from 1 to {READ_PAGES}"));
    }
    let field = |(name, written): (String, String)| {
        let is_word = |it: &str| it.bytes().all(|it| it.is_ascii_alphabetic() || it == b'-');
        let (written, attribute) = match written.rsplit_once('@').filter(|(_, it)| is_word(it)) {
            Some((selector, attribute)) => (selector, Some(attribute.to_owned())),
            None => (&*written, None),
        };
        if attribute.as_ref().is_some_and(|it| !ATTRIBUTES.contains(&&**it)) {
            return Err(format!("a field can read only the attributes {}", ATTRIBUTES.join(", ")));
        }
        Ok(Field { name, selector: selector(written)?, attribute })
    };
    let fields = template::pairs("fields", step.fields.as_ref())?.into_iter().map(field);
    Ok(Extraction {
        key: step.key.clone().unwrap_or_default(),
        each: step.each.as_deref().map(selector).transpose()?,
        fields: fields.collect::<Result<_, String>>()?,
        next: step.next.as_deref().map(|it| values.target(it)).transpose()?,
        pages,
    })
}

fn selector(written: &str) -> Result<String, String> {
    let bare = written.trim().trim_start_matches("css=");
    match Target::parse(&format!("css={bare}"))? {
        Target::Css(selector) if !selector.contains("{{") => Ok(selector),
        _ => Err("`each` and `fields` are plain CSS selectors, and take no input".into()),
    }
}

impl Extraction {
    fn shape(&self, content: Content) -> Outcome<Value> {
        let is_blank = |row: &Vec<Option<String>>| row.iter().all(Option::is_none);
        let rows = match &content {
            Content::Table { rows, .. } if !self.fields.is_empty() => &rows[..],
            Content::Record(row) => std::slice::from_ref(row),
            _ => &[],
        };
        if !rows.is_empty() && rows.iter().all(is_blank) {
            return Err(not_yet(FailureKind::NotFound, "None of its fields is there."));
        }
        let record = |row: Vec<Option<String>>| {
            let cell = |(field, text): (&Field, Option<String>)| {
                let is_url = matches!(field.attribute.as_deref(), Some("href" | "src"));
                (field.name.clone(), text.map(|it| if is_url { mask::url(&it) } else { it }).into())
            };
            Value::Object(self.fields.iter().zip(row).map(cell).collect())
        };
        Ok(match content {
            Content::Text(text) => text.into(),
            Content::Items(items) => items.into(),
            Content::Record(row) => record(row),
            Content::Table { rows, .. } if !self.fields.is_empty() => {
                rows.into_iter().map(record).collect()
            }
            Content::Table { head, rows } if head.is_empty() => rows.into(),
            Content::Table { head, rows } => by_heading(&head, rows),
        })
    }
}

/// A cell whose column has no heading of its own goes by its number, unless it is empty.
fn by_heading(head: &[String], rows: Vec<Vec<Option<String>>>) -> Value {
    let object = |row: Vec<Option<String>>| {
        let mut object = Map::new();
        for (index, cell) in row.into_iter().enumerate() {
            match head.get(index).filter(|it| !it.is_empty() && !object.contains_key(*it)) {
                Some(heading) => object.insert(heading.clone(), cell.into()),
                None if cell.as_ref().is_none_or(String::is_empty) => None,
                None => object.insert(format!("column {}", index + 1), cell.into()),
            };
        }
        Value::Object(object)
    };
    rows.into_iter().map(object).collect()
}

fn join(whole: &mut Value, last: &Value, page: Value) {
    match (whole, page) {
        (Value::Array(all), Value::Array(items)) => {
            // "Load more" keeps what the page had.
            let kept = last.as_array().filter(|last| items.starts_with(last)).map_or(0, Vec::len);
            all.extend(items.into_iter().skip(kept));
        }
        (Value::String(all), Value::String(text)) => {
            let more = last.as_str().and_then(|last| text.strip_prefix(last));
            *all += &more.map_or_else(|| format!("\n{text}"), str::to_owned);
        }
        (Value::Array(all), one) => all.push(one),
        (whole, one) => *whole = vec![whole.take(), one].into(),
    }
}

impl Tab {
    /// `notices` is told if there was more to read.
    pub(super) async fn extract(
        &self,
        target: &Target,
        extraction: &Extraction,
        notices: &mut Vec<String>,
    ) -> Outcome<Value> {
        let first = self.extract_page(target, extraction, None).await?;
        let (mut whole, mut last, key) = (first.clone(), first.clone(), quoted(&extraction.key));
        if whole.is_object() && extraction.next.is_some() {
            whole = vec![whole].into();
        }
        for count in 1.. {
            within_limits(&whole)?;
            let Some(next) = &extraction.next else { break };
            let has_next = self.turn_page(next, count < extraction.pages).await?;
            if has_next && count == extraction.pages {
                notices.push(format!(
                    "{key} has the first {count} pages, which is its limit. More follow."
                ));
            }
            if !has_next || count == extraction.pages {
                break;
            }
            let page = match self.extract_page(target, extraction, Some(&last)).await {
                Err(Halt::Fail(failure)) if failure.message == UNCHANGED => {
                    notices.push(format!("{key} ends with page {count}. {UNCHANGED}"));
                    break;
                }
                page => page?,
            };
            if page == first {
                break;
            }
            join(&mut whole, &last, page.clone());
            last = page;
        }
        Ok(whole)
    }

    async fn extract_page(
        &self,
        target: &Target,
        extraction: &Extraction,
        last: Option<&Value>,
    ) -> Outcome<Value> {
        let attempt = async |page: &Page| {
            let Element { document, reference, .. } =
                self.locate(page, target, Fit::IgnoringCase).await?;
            let (each, fields) = (extraction.each.clone(), extraction.fields.clone());
            let command = Command::Extract { element: reference, each, fields };
            let value = extraction.shape(self.tell(&document, command).await?)?;
            // A list may be empty while its next page loads.
            match last
                .is_some_and(|last| *last == value || value.as_array().is_some_and(Vec::is_empty))
            {
                true => Err(not_yet(FailureKind::NotFound, UNCHANGED)),
                false => Ok(value),
            }
        };
        self.patiently(PATIENCE_MS, attempt).await
    }

    /// Whether there is a next page.
    async fn turn_page(&self, next: &Target, goes_there: bool) -> Outcome<bool> {
        let attempt = async |page: &Page| {
            let (mut found, _) = self.candidates(page, &next.query()).await?;
            found.retain(|it| it.candidate.fit <= Fit::IgnoringCase);
            let Some(link) = found.first() else { return Ok(false) };
            // The same link often stands above and below.
            let url = &link.candidate.node.url;
            if found[1..].iter().any(|it| url.is_none() || it.candidate.node.url != *url) {
                return Err(fail(
                    FailureKind::InvalidArguments,
                    "Several elements fit its `next`.",
                ));
            }
            let is_enabled = self.spot(page, link).await?.aim.obstacle != Some(Obstacle::Disabled);
            if is_enabled && goes_there {
                self.engage(page).await?;
                self.pulse(page, Watch { is_new_step: true, ..Watch::default() }).await?;
                self.step_began.set(self.now());
                self.point(page, link, Verb::Click).await?;
                self.progress().is_acting = false;
                self.settle(QUIET_AT_THE_END_MS).await;
            }
            Ok(is_enabled)
        };
        self.patiently(PATIENCE_MS, attempt).await
    }
}

fn within_limits(value: &Value) -> Outcome<()> {
    if value.as_array().is_some_and(|it| it.len() > READ_ITEMS)
        || value.to_string().len() > READ_BYTES
    {
        let message =
            format!("It passes the limit of {READ_ITEMS} items or {} MB.", READ_BYTES >> 20);
        return Err(fail(FailureKind::Limit, message));
    }
    Ok(())
}
