//! Keys by their names, as on a US keyboard.

use tabmux_protocol::control::Key;

/// With its key code, and what else it is called.
const NAMED: [(&str, u32, &str); 15] = [
    ("Backspace", 8, ""),
    ("Tab", 9, ""),
    ("Enter", 13, "Return"),
    ("Escape", 27, "Esc"),
    ("Space", 32, " "),
    ("PageUp", 33, ""),
    ("PageDown", 34, ""),
    ("End", 35, ""),
    ("Home", 36, ""),
    ("ArrowLeft", 37, "Left"),
    ("ArrowUp", 38, "Up"),
    ("ArrowRight", 39, "Right"),
    ("ArrowDown", 40, "Down"),
    ("Insert", 45, ""),
    ("Delete", 46, "Del"),
];
/// With what the key types with Shift.
const MARKS: [(&str, u32, &str); 11] = [
    ("Semicolon", 186, ";:"),
    ("Equal", 187, "=+"),
    ("Comma", 188, ",<"),
    ("Minus", 189, "-_"),
    ("Period", 190, ".>"),
    ("Slash", 191, "/?"),
    ("Backquote", 192, "`~"),
    ("BracketLeft", 219, "[{"),
    ("Backslash", 220, "\\|"),
    ("BracketRight", 221, "]}"),
    ("Quote", 222, "'\""),
];
const KEY_CODE_BEFORE_F1: u32 = 111;

pub fn chord(written: &str) -> Result<Key, String> {
    let last = written.char_indices().last().map_or(0, |(index, _)| index);
    let (modifiers, name) = written.split_at(written[..last].rfind('+').map_or(0, |plus| plus + 1));
    let mut key = plain(name)
        .ok_or("expected one key, such as Enter, a or Control+Shift+K. To type, use fill")?;
    for modifier in modifiers.split_terminator('+') {
        *match modifier.trim().to_ascii_lowercase().as_str() {
            "control" | "ctrl" => &mut key.control,
            "shift" => &mut key.shift,
            "alt" | "option" => &mut key.alt,
            "meta" | "cmd" | "command" => &mut key.meta,
            _ => return Err("the modifiers are Control, Shift, Alt and Meta".into()),
        } = true;
    }
    let is_shortcut = key.control || key.meta || key.alt;
    if key.code.starts_with("Key") && (key.shift || is_shortcut) {
        key.key = if key.shift { key.key.to_uppercase() } else { key.key.to_lowercase() };
        key.text.clone_from(&key.key);
    }
    if (key.code == "KeyV" && (key.control || key.meta)) || (key.code == "Insert" && key.shift) {
        return Err("that would paste the user's clipboard. To enter text, use fill".into());
    }
    if is_shortcut {
        key.text.clear();
    }
    Ok(key)
}

fn plain(name: &str) -> Option<Key> {
    let key = |key: &str, code: &str, key_code, text: &str| Key {
        key: key.into(),
        code: code.into(),
        key_code,
        text: text.into(),
        ..Key::default()
    };
    let is_it = |known: &str| !known.is_empty() && known.eq_ignore_ascii_case(name);
    if let Some(&(code, key_code, _)) =
        NAMED.iter().find(|(code, _, other)| is_it(code) || is_it(other))
    {
        return Some(match code {
            "Space" => key(" ", code, key_code, " "),
            "Enter" => key(code, code, key_code, "\r"),
            _ => key(code, code, key_code, ""),
        });
    }
    if let Some(number @ 1..=12) =
        name.strip_prefix(['F', 'f']).and_then(|it| it.parse::<u32>().ok())
    {
        let code = format!("F{number}");
        return Some(key(&code, &code, KEY_CODE_BEFORE_F1 + number, ""));
    }
    let character = name.parse::<char>().ok().filter(|it| !it.is_control())?;
    let upper = character.to_ascii_uppercase();
    let (code, key_code) = match MARKS.iter().find(|(.., marks)| marks.contains(character)) {
        Some(&(code, key_code, _)) => (code.into(), key_code),
        None if upper.is_ascii_uppercase() => (format!("Key{upper}"), upper.into()),
        None if upper.is_ascii_digit() => (format!("Digit{upper}"), upper.into()),
        None => (String::new(), 0),
    };
    Some(key(name, &code, key_code, name))
}
