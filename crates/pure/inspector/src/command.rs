//! A call as a line for a POSIX shell.

pub fn call_line(name: &str, arguments: &str) -> String {
    let end_of_options = if name.starts_with('-') { "-- " } else { "" };
    format!("tabmux call {end_of_options}{} {}", quote(name), quote(arguments))
}

pub fn quote(word: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:".contains(&byte);
    match !word.is_empty() && word.bytes().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
