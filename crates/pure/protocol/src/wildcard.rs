//! Patterns in which one marker stands for any text.

pub fn matches(pattern: &str, marker: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once(marker) else { return pattern == text };
    let (middle, suffix) = rest.rsplit_once(marker).unwrap_or(("", rest));
    let inner = text.strip_prefix(prefix).and_then(|text| text.strip_suffix(suffix));
    let find_each = |inner| {
        middle.split(marker).try_fold(inner, |rest: &str, part| Some(rest.split_once(part)?.1))
    };
    inner.and_then(find_each).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_matches_any_text() {
        for pattern in ["add_to_cart", "*", "add*", "*cart", "a*to*t", "*_*_*", "add_to_cart*"] {
            assert!(matches(pattern, "*", "add_to_cart"), "{pattern}");
        }
        for pattern in ["", "add", "*to", "*cart*add*", "add_to*to_cart", "*_*_*_*"] {
            assert!(!matches(pattern, "*", "add_to_cart"), "{pattern}");
        }
    }
}
