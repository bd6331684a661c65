//! Names that a mistyped one may have meant.

const MOST: usize = 3;
const LIKENESS: f64 = 0.6;

/// The nearest first. Each candidate is a name to suggest, and a shorter one that it also goes by.
pub fn names<'a>(
    typed: &str,
    candidates: impl Iterator<Item = (&'a str, &'a str)>,
) -> Vec<&'a str> {
    let plain = |name: &str| -> String {
        name.chars()
            .take(200)
            .filter(|it| it.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect()
    };
    // A site's name is most of a tool's, and would make all its tools look alike.
    let [whole, own] = [typed, typed.rsplit("__").next().unwrap_or(typed)].map(plain);
    let likeness = |(name, short): (&'a str, &str)| {
        let [alike, own_alike] = [(&whole, name), (&own, short)]
            .map(|(typed, known)| strsim::normalized_damerau_levenshtein(typed, &plain(known)));
        let is_part = own.len() > 3 && plain(short).contains(&own);
        (own_alike >= LIKENESS || alike >= 0.9 || is_part).then_some((own_alike + alike, name))
    };
    let mut near: Vec<_> = candidates.filter_map(likeness).collect();
    near.sort_by(|first, second| second.0.total_cmp(&first.0));
    near.into_iter().take(MOST).map(|(_, name)| name).collect()
}

/// To follow a sentence.
pub fn question(names: &[&str]) -> String {
    if names.is_empty() { String::new() } else { format!(" Did you mean {}?", names.join(" or ")) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_typo_a_bare_name_and_another_port_all_find_the_tool() {
        let tools = [("localhost_1__add_todo", "add_todo"), ("localhost_1__search", "search")];
        for typed in ["localhost_1__add_tood", "addTodo", "localhost_2__add_todo", "todo"] {
            assert_eq!(
                super::names(typed, tools.into_iter()),
                ["localhost_1__add_todo"],
                "{typed}"
            );
        }
        assert!(super::names("localhost_1__checkout", tools.into_iter()).is_empty());
    }
}
