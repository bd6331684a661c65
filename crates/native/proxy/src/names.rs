//! The names under which clients see a user's tools. MCP allows a dot in one, but model APIs do not.

use std::collections::{HashMap, HashSet};

use crate::ids::digest;

const MARK_LENGTH: usize = 8;
const MAX_LENGTH: usize = 64;

pub fn plain(own: &str) -> String {
    own.replace('.', "_")
}

/// For a name whose plain form is another tool's too.
fn marked(own: &str) -> String {
    let stem: String = plain(own).chars().take(MAX_LENGTH - MARK_LENGTH - 1).collect();
    format!("{stem}_{:0MARK_LENGTH$x}", digest(&[own.as_bytes()]) as u32)
}

/// Whether `name` means this tool whatever other tools there are.
pub fn means_only(name: &str, own: &str) -> bool {
    let has_mark = || name.rsplit_once('_').is_some_and(|(_, mark)| mark.len() == MARK_LENGTH);
    name == own || own.contains('.') && has_mark() && name == marked(own)
}

/// The listed name for each of a page's names.
pub fn listed<'a>(all: impl Iterator<Item = &'a str>) -> HashMap<&'a str, String> {
    let mut claims = HashMap::<String, HashSet<&str>>::new();
    for own in all {
        claims.entry(plain(own)).or_default().insert(own);
    }
    let name = |own: &'a str, plain: &String, rivals: usize| {
        (own, if rivals == 1 || own == plain { plain.clone() } else { marked(own) })
    };
    let claims = claims.iter();
    claims.flat_map(|(plain, all)| all.iter().map(move |own| name(own, plain, all.len()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_only_in_dots_stay_apart_and_within_the_limit() {
        let long = ["._", "_."].map(|end| "x".repeat(62) + end);
        let all = ["a_b_c", "a.b_c", "a_b.c", &long[0], &long[1]];
        let names = listed(all.into_iter().chain(["d.e", "d.e"]));
        assert_eq!((&*names["a_b_c"], &*names["d.e"]), ("a_b_c", "d_e"));
        for own in all {
            let meant: Vec<_> = all.into_iter().filter(|it| means_only(&names[own], it)).collect();
            assert_eq!(meant, [own]);
            assert!(names[own].len() <= MAX_LENGTH && !names[own].contains('.'));
        }
    }
}
