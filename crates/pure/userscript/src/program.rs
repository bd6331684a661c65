//! The JavaScript that is injected for a script.
//!
//! It comes in two texts, so that a syntax error in the second cannot stop the first from reporting
//! it. The [launcher](Program::launcher) leaves a function under the script's file name, and the
//! [body](Program::body) hands itself to that function.

use serde_json::json;
use tabmux_protocol::{Json, VERSION};

use crate::{RunAt, Script};

/// Every script has these, granted or not.
const ALWAYS: [&str; 3] = ["GM", "GM_info", "unsafeWindow"];

pub struct Program<'a> {
    pub script: &'a Script,
    /// [Clean](crate::clean), as are the libraries.
    pub source: &'a str,
    /// The text of each `@require`.
    pub libraries: &'a [String],
    /// The same for every text of the script.
    pub id: &'a str,
    /// Names this text of the script. It is made of letters and digits, at random.
    pub revision: &'a str,
}

/// Where a line of the body came from.
#[derive(Debug, PartialEq)]
pub struct Place {
    /// The index of the `@require`; `None` for the script itself.
    pub library: Option<usize>,
    pub line: usize,
}

impl Program<'_> {
    /// Runs `runtime`, with its `launch` variable, if the script belongs in the document.
    /// `secret` is left out of a script that runs in the page's world.
    pub fn launcher(&self, runtime: &str, secret: &str) -> String {
        let Script { name, namespace, version, description, grants, scope, .. } = self.script;
        let summary = self.script.summary();
        let run_at = match self.script.run_at {
            RunAt::Start => "document-start",
            RunAt::End => "document-end",
            RunAt::Idle => "document-idle",
        };
        let launch = json!({
            "id": self.id,
            "revision": self.revision,
            "file": self.file(),
            "readsValues": grants.reads_values(),
            "info": {
                "scriptHandler": "Tabmux",
                "version": VERSION,
                "script": {
                    "name": name, "namespace": namespace, "version": version,
                    "description": description, "matches": summary.matches,
                    "excludes": summary.excludes, "grant": summary.grants, "runAt": run_at,
                },
            },
        });
        // Past its limit of worlds in a document, Chrome quietly runs scripts in a shared one,
        // where another script could be lying in wait for the secret. Only a script's own world
        // permits `eval`, and no imitation of `eval` can read a local variable.
        let secret = match grants.own_world {
            true => format!(
                "(() => {{ const proof = {{}}; \
                 try {{ if (eval('proof') === proof) return {}; }} catch {{}} }})()",
                Json::of(secret).text()
            ),
            false => "undefined".into(),
        };
        let guard = scope.guard();
        format!(
            "'use strict'; if {guard} ((launch, secret) => {{\n{runtime}\n}})({launch}, {secret});"
        )
    }

    pub fn body(&self) -> String {
        let file = self.file();
        let granted = self.script.grants.names().filter(|name| !ALWAYS.contains(name));
        let names = ALWAYS.into_iter().chain(granted).collect::<Vec<_>>().join(", ");
        // A script that closed this block, to run where it has no launcher, would strand the last `break`.
        // That is a syntax error, and the script cannot know the label.
        let (label, slot) =
            (format!("run_{}", self.revision), format!("window[Symbol.for('{file}')]"));
        // The last `;` disarms a library's "use strict", a syntax error after such parameters.
        let mut body =
            format!("{label}: {{ if (!{slot}) break {label}; {slot}(function ({{ {names} }}) {{;");
        // A syntax error has the file's name only if that stands before it, and in all other cases
        // the last name counts, which must not be one that a library brings.
        let name = format!("//# sourceURL={file}");
        for (index, library) in self.libraries.iter().enumerate() {
            body.extend([if index == 0 { &name } else { "" }, "\n", library, "\n;"]);
        }
        format!(
            "{body}return (async function () {{{name}\n{}\n}}).call(this); }}); break {label}; }}\n{name}",
            self.code()
        )
    }

    pub fn locate(&self, body_line: usize) -> Option<Place> {
        let mut line = body_line;
        for (index, library) in self.libraries.iter().enumerate() {
            let length = library.split('\n').count();
            if line <= length + 1 {
                return (line > 1).then(|| Place { library: Some(index), line: line - 1 });
            }
            line -= length + 1;
        }
        let line = line.checked_sub(usize::from(self.code().len() == self.source.len()))?;
        // An unclosed bracket is found in the wrapper, after the script's end.
        (line > 0).then(|| Place { library: None, line: line.min(self.source.lines().count()) })
    }

    /// What stack traces and the developer tools call the body.
    fn file(&self) -> String {
        let words = self.script.name.split(|character: char| !character.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).take(8).collect();
        format!("userscript:{}/{}.user.js", self.revision, words.join("-"))
    }

    /// The wrapper takes the place of a first line that is a comment, so line numbers stay true.
    fn code(&self) -> &str {
        match self.source.split_once('\n') {
            Some((first, rest)) if first.starts_with("//") || first.starts_with("#!") => rest,
            _ => self.source,
        }
    }
}
