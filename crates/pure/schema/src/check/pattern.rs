//! How large a pattern is once its repetitions are written out. Matching may keep a state for each
//! of those places, at every byte of the text.

pub fn places(pattern: &str) -> usize {
    let mut enclosing = Vec::new();
    let (mut total, mut last) = (0_usize, 0_usize);
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        let added = match letter {
            '(' => {
                enclosing.push(std::mem::take(&mut total));
                0
            }
            ')' => std::mem::replace(&mut total, enclosing.pop().unwrap_or(0)),
            '{' => {
                let bounds: String = letters.by_ref().take_while(|next| *next != '}').collect();
                let times = bounds.split(',').filter_map(|bound| bound.trim().parse().ok()).max();
                total = total.saturating_sub(last);
                last.saturating_mul(times.unwrap_or(1_usize).max(1))
            }
            '[' => {
                while let Some(inner) = letters.next().filter(|inner| *inner != ']') {
                    if inner == '\\' {
                        letters.next();
                    }
                }
                1
            }
            '\\' => letters.next().map_or(0, |_| 1),
            '*' | '+' | '?' | '|' => continue,
            _ => 1,
        };
        (total, last) = (total.saturating_add(added), added);
    }
    enclosing.into_iter().fold(total, usize::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::places;

    #[test]
    fn repetitions_multiply() {
        for (pattern, expected) in [
            ("a[a-z]{900}!", 902),
            ("(a|b)*a(a|b){900}c", 1_804),
            (r"((ab){2,10}c){10}", 210),
            (r"\{[(\]{]\p{L}+", 3),
        ] {
            assert_eq!(places(pattern), expected, "{pattern}");
        }
    }
}
