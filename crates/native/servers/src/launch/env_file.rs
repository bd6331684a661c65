//! Reads an `envFile` as editors do. A shell's rules would change secrets that hold `$` or `\`.

use std::collections::BTreeMap;

/// Fails with the number of the bad line, since its text may be a secret.
pub fn parse(text: &str) -> Result<BTreeMap<String, String>, usize> {
    let mut variables = BTreeMap::new();
    let mut lines = (1_usize..).zip(text.trim_start_matches('\u{feff}').lines());
    while let Some((number, line)) = lines.next() {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, value) = line.split_once('=').ok_or(number)?;
        let (name, value) = (name.trim_start_matches("export ").trim(), value.trim_start());
        let value = match value.chars().next().filter(|first| ['"', '\''].contains(first)) {
            Some(quote) => {
                let mut open = value[1..].to_owned();
                while !open.contains(quote) {
                    open = open + "\n" + lines.next().ok_or(number)?.1;
                }
                open[..open.rfind(quote).ok_or(number)?].to_owned()
            }
            None => value.split(" #").next().unwrap_or_default().trim_end().to_owned(),
        };
        variables.insert(name.to_owned(), value);
    }
    Ok(variables)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn values_are_taken_as_written() {
        let text = "\u{feff}# mine\r\nA=pa$word\r\n\r\nexport B = \"C:\\Users\\me\" # home\r\n\
                    C=Ada Lovelace # a name\r\nD='one\r\ntwo'\r\nE=\r\n";
        let values: Vec<_> = parse(text).unwrap().into_values().collect();
        assert_eq!(values, ["pa$word", r"C:\Users\me", "Ada Lovelace", "one\ntwo", ""]);
    }

    #[test]
    fn a_mistake_gives_its_line() {
        assert_eq!(parse("A=1\nsecret"), Err(2));
        assert_eq!(parse("A=\"open\nB=2"), Err(1));
    }
}
