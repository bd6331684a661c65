//! Trusted input, through the debugger.

use serde_json::{Value, json};
use tabmux_browser::{Result, debugger, runtime};
use tabmux_control::Fault;
use tabmux_protocol::{
    DocumentId, TabId,
    control::{Input, Key, Point},
};

use super::{confirm, following::with_tab, gone};

/// Steps write "select all" with Control.
pub fn for_this_system(input: Input) -> Input {
    match input {
        Input::Key(key) if key.code == "KeyA" && key.control && runtime::is_on_a_mac() => {
            Input::Key(Key { control: false, meta: true, ..key })
        }
        input => input,
    }
}

pub async fn give(
    tab: TabId,
    document: &DocumentId,
    inputs: &[Input],
) -> std::result::Result<(), Fault> {
    if with_tab(tab, |it| it.is_attached) != Some(true) {
        return Err(Fault::Gone);
    }
    for (index, input) in inputs.iter().enumerate() {
        if index > 0 {
            confirm(tab, document).await.map_err(|_| Fault::Cut)?;
        }
        let is_last = index + 1 == inputs.len();
        give_one(tab, for_this_system(input.clone()), is_last)
            .await
            .map_err(gone)
            .map_err(|_| Fault::Cut)?;
    }
    Ok(())
}

async fn give_one(tab: TabId, input: Input, is_last: bool) -> Result<()> {
    let send = async |method: &str, parameters: Value| {
        debugger::send(tab, method, parameters).await.map(drop)
    };
    let mouse = async |kind: &str, Point { x, y }, button: &str, buttons: u32, count: u32| {
        let event = json!({ "type": kind, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": count });
        send("Input.dispatchMouseEvent", event).await
    };
    let drag = async |kind: &str, Point { x, y }, data: &Value| {
        send("Input.dispatchDragEvent", json!({ "type": kind, "x": x, "y": y, "data": data })).await
    };
    let name = |is_right| if is_right { "right" } else { "left" };
    let (is_held, dragged) =
        with_tab(tab, |it| (it.is_button_held, it.dragged.clone())).unwrap_or_default();
    match (input, dragged) {
        (Input::Move(point), Some(data)) => {
            drag("dragEnter", point, &data).await?;
            drag("dragOver", point, &data).await
        }
        (Input::Move(point), None) if is_held => mouse("mouseMoved", point, "left", 1, 0).await,
        (Input::Move(point), None) => mouse("mouseMoved", point, "none", 0, 0).await,
        (Input::Down { point, is_right, count }, _) => {
            with_tab(tab, |it| (it.is_button_held, it.dragged) = (is_last, None));
            if is_last {
                // Or the system would take an HTML drag over, and wait for the real mouse.
                send("Input.setInterceptDrags", json!({ "enabled": true })).await?;
            }
            mouse("mousePressed", point, name(is_right), 1 + u32::from(is_right), count).await
        }
        (Input::Up { point, is_right, count }, dragged) => {
            with_tab(tab, |it| (it.is_button_held, it.dragged) = (false, None));
            match dragged {
                Some(data) => drag("drop", point, &data).await?,
                None => mouse("mouseReleased", point, name(is_right), 0, count).await?,
            }
            if is_held {
                send("Input.setInterceptDrags", json!({ "enabled": false })).await
            } else {
                Ok(())
            }
        }
        (Input::Text(text), _) => send("Input.insertText", json!({ "text": text })).await,
        (Input::Key(key), _) => {
            let down = if key.text.is_empty() { "rawKeyDown" } else { "keyDown" };
            send("Input.dispatchKeyEvent", key_event(down, &key)).await?;
            send("Input.dispatchKeyEvent", key_event("keyUp", &Key { text: String::new(), ..key }))
                .await
        }
    }
}

fn key_event(kind: &str, key: &Key) -> Value {
    let modifiers = [key.alt, key.control, key.meta, key.shift].into_iter().zip([1, 2, 4, 8]);
    // On a Mac it is the menu that selects all, and no key event reaches that.
    let selects_all = kind != "keyUp" && key.code == "KeyA" && key.meta;
    json!({
        "type": kind,
        "key": key.key,
        "code": key.code,
        "text": key.text,
        "windowsVirtualKeyCode": key.key_code,
        "modifiers": modifiers.filter_map(|(is_down, bit)| is_down.then_some(bit)).sum::<u32>(),
        "commands": if selects_all { &["selectAll"][..] } else { &[] },
    })
}
