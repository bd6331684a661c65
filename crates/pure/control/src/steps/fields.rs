//! Steps of the keyboard.

use tabmux_protocol::{
    DocumentId,
    call::FailureKind,
    control::{Command, Entry, Focus, Held, Input, Key},
    text::shortened,
};

use super::Remark;
use crate::{
    Page, Primitive, keys,
    locate::Element,
    plan::Deed,
    tab::{GLANCE_MS, Outcome, Tab, fail},
    words::quoted,
};

/// How long an editor may take to show what was typed.
const ECHO_MS: f64 = 1_000.0;
const SLIDER_PRESSES: u32 = 1_000;

fn key(chord: &str) -> Input {
    Input::Key(keys::chord(chord).expect("the key is known"))
}

impl Tab {
    /// The document that keys would go to, and what has the focus there. DOM events need no focus
    /// in the frames around the `target`.
    pub(super) async fn focused(
        &self,
        page: &Page,
        target: Option<&Element>,
    ) -> Outcome<(DocumentId, Focus)> {
        let target = target.filter(|_| !self.is_trusted.get());
        let mut document = target.map_or(page.top(), |it| &it.document).clone();
        loop {
            match self.tell(&document, Command::Focus(None)).await? {
                Focus::InFrame(Some(inner)) if page.parent_of(&inner) == Some(&document) => {
                    document = inner
                }
                Focus::InFrame(_) => {
                    let message = "The focus is in a frame that is not under control. Give the step a target.";
                    return Err(fail(FailureKind::NotAllowed, message));
                }
                here => return Ok((document, here)),
            }
        }
    }

    pub(super) async fn press(
        &self,
        page: &Page,
        deed: &Deed,
        element: Option<&Element>,
        key: &Key,
    ) -> Outcome<Remark> {
        if let Some(element) = element {
            self.reach(page, element).await?;
            self.tell::<Focus>(&element.document, Command::Focus(Some(element.reference))).await?;
        }
        let (document, focus) = self.focused(page, element).await?;
        let is_secret = matches!(focus, Focus::Here { is_secret: true, .. });
        self.word(deed, element, None, is_secret);
        self.type_in(page, &document, vec![Input::Key(key.clone())]).await.map(|_| None)
    }

    pub(super) async fn fill(
        &self,
        page: &Page,
        deed: &Deed,
        element: &Element,
    ) -> Outcome<Remark> {
        let is_secret = self.reach(page, element).await?.aim.is_secret;
        self.word(deed, Some(element), None, is_secret);
        let (field, value) = (element.reference, deed.value.clone().unwrap_or_default());
        let enter = Primitive::Page(Command::Enter { field, value: value.clone() });
        let Some(entry) = self.commit(&element.document, enter).await? else { return Ok(None) };
        if entry != Entry::Set {
            // A page may pass the focus on, even to a frame.
            if self.focused(page, Some(element)).await?.0 != element.document {
                return Err(fail(FailureKind::Threw, "It does not keep the focus."));
            }
            if entry == Entry::Slider {
                self.slide(page, element, &value).await?;
            } else if !self.write(page, &element.document, &entry, &value).await? {
                return Ok(None);
            }
        }
        let limit = self.now() + ECHO_MS;
        loop {
            match self
                .tell(&element.document, Command::Verify { field, value: value.clone() })
                .await
            {
                Ok(Held { is_right: false, .. }) if self.now() < limit => {
                    self.pause(GLANCE_MS).await
                }
                Ok(Held { is_right: false, value }) => {
                    let value = value.filter(|_| !self.is_discreet);
                    let held =
                        value.map_or("something else".into(), |it| quoted(&shortened(&it, 300)));
                    return Err(fail(
                        FailureKind::Threw,
                        format!("The text was entered, but the field now holds {held}."),
                    ));
                }
                // A page may act on a field as soon as it is full.
                Ok(_) | Err(_) => return Ok(None),
            }
        }
    }

    /// Whether the page can go on, with no dialog.
    async fn write(
        &self,
        page: &Page,
        to: &DocumentId,
        entry: &Entry,
        value: &str,
    ) -> Outcome<bool> {
        // An editor may have drawn only a part of its text, so it is asked to select all itself.
        if *entry == Entry::Editor && !self.type_in(page, to, vec![key("Control+a")]).await? {
            return Ok(false);
        }
        // It would indent what is typed, and close its brackets. After a paste event, a page may
        // go on to read the user's clipboard.
        if *entry == Entry::Editor && !value.is_empty() {
            match self.commit(to, Primitive::Page(Command::Compose(value.into()))).await? {
                Some(false) => {}
                taken => return Ok(taken.is_some()),
            }
        }
        self.type_in(page, to, typing(entry, value)).await
    }

    /// Stops at the value, or once it is passed.
    async fn slide(&self, page: &Page, slider: &Element, value: &str) -> Outcome<()> {
        let mut direction = None;
        for _ in 0..SLIDER_PRESSES {
            let verify = Command::Verify { field: slider.reference, value: value.into() };
            let held: Held = self.tell(&slider.document, verify).await?;
            let number = |text: &str| text.trim().parse::<f64>().ok();
            let rises = number(value) > held.value.as_deref().and_then(number);
            if held.is_right || *direction.get_or_insert(rises) != rises {
                break;
            }
            self.type_in(
                page,
                &slider.document,
                vec![key(if rises { "ArrowRight" } else { "ArrowLeft" })],
            )
            .await?;
        }
        Ok(())
    }
}

pub(super) fn typing(entry: &Entry, value: &str) -> Vec<Input> {
    match value.char_indices().last() {
        None => vec![key("Backspace")],
        // Many suggestion lists listen for keys alone.
        Some((end, last)) if *entry == Entry::Field && last.is_ascii_alphanumeric() => {
            let start = (end > 0).then(|| Input::Text(value[..end].into()));
            start.into_iter().chain([key(&value[end..])]).collect()
        }
        Some(_) => vec![Input::Text(value.into())],
    }
}
