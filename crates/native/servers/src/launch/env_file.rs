//! Reads an `envFile`. Nothing in it is expanded, since secrets and paths hold `$` and `\`.

use std::collections::BTreeMap;

use dotenv::{EnvLoader, EnvSequence, Error};

/// Fails with the number of the bad line, since its text may be a secret.
pub fn parse(text: &str) -> Result<BTreeMap<String, String>, usize> {
    // The library would make a tab of the `\t` in "C:\tools". Only `\"` stays an escape.
    let text = text.replace('\\', r"\\").replace(r#"\\""#, r#"\""#);
    match EnvLoader::with_reader(text.as_bytes()).sequence(EnvSequence::InputOnly).load() {
        Ok(variables) => Ok(variables.into_iter().collect()),
        Err(Error::Parse(error, _)) => Err(error.line()),
        Err(_) => Err(1),
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn values_are_taken_as_written() {
        let text = "\u{feff}# mine\r\nA=pa$word\r\n\r\nexport B = \"C:\\tools\\new\" # home\r\n\
                    C=Ada Lovelace # a name\r\nD='one\r\ntwo'\r\nE=\r\nF=\\\\nas\\a#1\r\nG=it's\r\n";
        let values: Vec<_> = parse(text).unwrap().into_values().collect();
        assert_eq!(
            values,
            ["pa$word", r"C:\tools\new", "Ada Lovelace", "one\ntwo", "", r"\\nas\a#1", "it's"]
        );
    }

    #[test]
    fn a_comment_is_never_part_of_a_value() {
        for (line, value) in [
            ("A= # ask the team", ""),
            ("A=1\t# tabbed", "1"),
            (r#"A="1" # the "first""#, "1"),
            ("A='1' # it's one", "1"),
            (r#"A="a \" # b" # c"#, "a \" # b"),
        ] {
            assert_eq!(parse(line).unwrap()["A"], value, "{line}");
        }
    }

    #[test]
    fn a_mistake_gives_its_line() {
        assert_eq!(parse("A=1\nsecret"), Err(2));
        assert_eq!(parse("A=\"open\nB=2"), Err(1));
    }
}
