//! `\p{L}` and its kin, for an engine that has no Unicode tables: those would be a sixth of the worker.
//!
//! A pattern that is otherwise ASCII can tell other characters apart only by their general category,
//! or as spaces. So the text has one stand-in for all characters of a category.

use unicode_general_category::get_general_category;

const NAMES: [&str; 30] = [
    "Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Me", "Nd", "Nl", "No", "Pc", "Pd", "Ps", "Pe", "Pi",
    "Pf", "Po", "Sm", "Sc", "Sk", "So", "Zs", "Zl", "Zp", "Cc", "Cf", "Cs", "Co", "Cn",
];
const BYTE_ORDER_MARK: char = '\u{feff}';

fn category(letter: char) -> &'static str {
    get_general_category(letter).abbreviation()
}

fn stand_ins() -> impl Iterator<Item = (char, &'static str)> {
    ('\u{e000}'..).zip(NAMES)
}

fn stands_for_itself(letter: char) -> bool {
    letter.is_ascii() || letter.is_whitespace() || letter == BYTE_ORDER_MARK
}

pub fn with_stand_ins(text: &str) -> String {
    let replace = |letter| {
        let own = (!stands_for_itself(letter)).then(|| category(letter))?;
        Some(stand_ins().find(|(_, name)| *name == own)?.0)
    };
    text.chars().map(|letter| replace(letter).unwrap_or(letter)).collect()
}

/// The inside of a class for `L` or `Lu`, or for all else. `None` for another property, such as a script.
pub fn members(name: &str, is_negated: bool) -> Option<String> {
    NAMES.iter().find(|it| !name.is_empty() && it.starts_with(name))?;
    let kept = ('\0'..='\u{3000}').chain([BYTE_ORDER_MARK]).filter(|it| stands_for_itself(*it));
    let all = kept.map(|letter| (letter, category(letter))).chain(stand_ins());
    let members = all.filter(|(_, own)| own.starts_with(name) != is_negated);
    Some(members.map(|(letter, _)| format!(r"\u{:04x}", u32::from(letter))).collect())
}
