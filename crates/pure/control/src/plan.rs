//! Steps as an agent wrote them, checked before any of them runs.

use tabmux_protocol::{
    control::{Key, Request, ScrollTo, Upload},
    limits::STEP_VALUE_BYTES,
    step::{Step, Verb},
};

use crate::{keys, recipe::Extraction, target::Target};

pub(crate) const NO_FILES: &str = "files can be sent only by an MCP client or `tabmux call`";

/// A step that has what it needs.
pub struct Deed {
    pub(crate) verb: Verb,
    pub(crate) target: Option<Target>,
    pub(crate) value: Option<String>,
    pub(crate) detail: Detail,
}

pub(crate) enum Detail {
    None,
    Key(Key),
    DropOn(Target),
    Scroll(Option<ScrollTo>),
    Files(Vec<Upload>),
    Read(Extraction),
    /// With the key of its answer.
    Request(Request, Option<String>),
    /// An optional argument of a recipe is absent.
    Skipped,
}

/// `files` are those that the steps name, in order.
pub fn check(steps: Vec<Step>, files: Vec<Upload>) -> Result<Vec<Deed>, String> {
    let mut files = files.into_iter();
    let check = |(index, step): (usize, Step)| {
        let verb = step.verb;
        let deed = match Verb::OF_PAGE_ACT.contains(&verb) {
            true => deed(&step, &mut files),
            false => Err("only a tool that save_tool has kept can have it. Use page_read".into()),
        };
        deed.map_err(|why| format!("step {} ({verb}): {why}", index + 1))
    };
    steps.into_iter().enumerate().map(check).collect()
}

pub(crate) fn deed(step: &Step, files: &mut impl Iterator<Item = Upload>) -> Result<Deed, String> {
    use Verb::*;
    let Step { verb, target, value, to, files: paths, .. } = step.clone();
    // Some model APIs fill in every field.
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let target = given(target).as_deref().map(Target::parse).transpose()?;
    let value = if matches!(verb, Fill | Select | Accept) { value } else { given(value) };
    let (to, paths) = (given(to), paths.unwrap_or_default());
    let (needs, takes): (&[&str], &[&str]) = match verb {
        Click | DoubleClick | RightClick | Hover | Check | Uncheck => (&["target"], &[]),
        Fill | Select => (&["target", "value"], &[]),
        Press => (&["value"], &["target"]),
        Drag => (&["target", "to"], &[]),
        Upload => (&["target", "files"], &[]),
        Goto => (&["value"], &[]),
        Scroll => (&[], &["target", "value"]),
        Wait | WaitGone if target.is_some() == value.is_some() => {
            return Err("it takes either `value`, which is text, or `target`".into());
        }
        Wait | WaitGone => (&[], &["target", "value"]),
        Accept => (&[], &["value"]),
        Back | Reload | Close | Dismiss => (&[], &[]),
        Read => (&["target", "as"], &["each", "fields", "next", "pages"]),
        Request => (&["value"], &["method", "headers", "body", "as"]),
    };
    let fields = [
        ("target", target.is_some()),
        ("value", value.is_some()),
        ("to", to.is_some()),
        ("files", !paths.is_empty()),
        ("each", step.each.is_some()),
        ("fields", step.fields.is_some()),
        ("next", step.next.is_some()),
        ("pages", step.pages.is_some()),
        ("method", step.method.is_some()),
        ("headers", step.headers.is_some()),
        ("body", step.body.is_some()),
        ("as", step.key.is_some()),
    ];
    for (field, is_given) in fields {
        match (is_given, needs.contains(&field)) {
            (false, true) => return Err(format!("it needs `{field}`")),
            (true, false) if !takes.contains(&field) => {
                return Err(format!("it takes no `{field}`"));
            }
            _ => {}
        }
    }
    if value.as_ref().is_some_and(|value| value.len() > STEP_VALUE_BYTES) {
        return Err(format!("its value passes the limit of {} MB", STEP_VALUE_BYTES >> 20));
    }
    let detail = match verb {
        Press => Detail::Key(keys::chord(value.as_deref().unwrap_or_default())?),
        Drag => Detail::DropOn(Target::parse(&to.unwrap_or_default())?),
        Scroll => Detail::Scroll(value.as_deref().map(scroll_to).transpose()?),
        Upload => Detail::Files(
            paths.iter().map(|_| files.next()).collect::<Option<_>>().ok_or(NO_FILES)?,
        ),
        _ => Detail::None,
    };
    Ok(Deed { verb, target, value, detail })
}

fn scroll_to(written: &str) -> Result<ScrollTo, String> {
    Ok(match written.trim().to_ascii_lowercase().as_str() {
        "down" => ScrollTo::Down,
        "up" => ScrollTo::Up,
        "left" => ScrollTo::Left,
        "right" => ScrollTo::Right,
        "top" => ScrollTo::Percent(0.0),
        "bottom" => ScrollTo::Percent(100.0),
        other => {
            let percent = other.strip_suffix('%').and_then(|number| number.parse().ok());
            let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
            ScrollTo::Percent(
                percent.ok_or("expected down, up, left, right, top, bottom or a percentage")?,
            )
        }
    })
}
