//! Stack traces, as a page's author wants them.

use crate::text::shortened;

const KEPT_CHARS: usize = 4_000;
/// Firefox hides the address of an extension's script from the page.
const OWN_PLACES: [&str; 3] = ["chrome-extension://", "moz-extension://", "<anonymous code>"];

/// The text without the frames of extensions, Tabmux's among them.
pub fn of_page(text: &str) -> String {
    let is_foreign = |line: &&str| {
        let place = line.trim_start().strip_prefix("at ").or_else(|| Some(line.split_once('@')?.1));
        place.is_some_and(|place| OWN_PLACES.iter().any(|own| place.contains(own)))
    };
    shortened(
        &text.lines().filter(|line| !is_foreign(line)).collect::<Vec<_>>().join("\n"),
        KEPT_CHARS,
    )
}

#[cfg(test)]
mod tests {
    use super::of_page;

    #[test]
    fn only_an_extensions_frames_go() {
        let kept = "Error: no chrome-extension:// here\n    at pay (http://localhost/a.js:1:2)";
        assert_eq!(
            of_page(&format!("{kept}\n    at run (chrome-extension://id/page.js:1:2)")),
            kept
        );
        let kept = "pay@http://localhost/a.js:1:2";
        assert_eq!(of_page(&format!("{kept}\nrun@<anonymous code>:1:2\n")), kept);
    }
}
