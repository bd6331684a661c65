//! Outcomes in the JUnit XML that CI services read.

use std::{fs::File, io, path::Path};

use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::{Outcome, Status};
use crate::output;

pub fn write(path: &Path, outcomes: &[Outcome]) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(File::create(path)?, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    group(&mut xml, ("testsuites", "tabmux"), outcomes, |xml| {
        outcomes.chunk_by(|first, second| first.file == second.file).try_for_each(|of_file| {
            group(xml, ("testsuite", &of_file[0].file), of_file, |xml| {
                of_file.iter().try_for_each(|outcome| case(xml, outcome))
            })
        })
    })
}

fn group(
    xml: &mut Writer<File>,
    (element, name): (&str, &str),
    outcomes: &[Outcome],
    content: impl FnOnce(&mut Writer<File>) -> io::Result<()>,
) -> io::Result<()> {
    let count = |status| outcomes.iter().filter(|it| it.status == status).count().to_string();
    let attributes = [
        ("name", legal(name)),
        ("tests", outcomes.len().to_string()),
        ("failures", count(Status::Failed)),
        ("errors", "0".into()),
        ("skipped", count(Status::Skipped)),
        ("time", format!("{:.3}", outcomes.iter().fold(0.0, |sum, it| sum + it.seconds))),
    ];
    let attributes = attributes.iter().map(|(name, value)| (*name, &**value));
    xml.create_element(element).with_attributes(attributes).write_inner_content(content).map(drop)
}

fn case(xml: &mut Writer<File>, outcome: &Outcome) -> io::Result<()> {
    let (name, file, time) =
        (legal(&outcome.name), legal(&outcome.file), format!("{:.3}", outcome.seconds));
    let case = xml.create_element("testcase");
    let case = case.with_attributes([("name", &*name), ("classname", &file), ("time", &time)]);
    let element = match outcome.status {
        Status::Passed => return case.write_empty().map(drop),
        Status::Failed => "failure",
        Status::Skipped => "skipped",
    };
    let details = outcome.details();
    let summary: Vec<_> = details.iter().take(2).map(|line| line.trim()).collect();
    let explain = |xml: &mut Writer<File>| {
        let element =
            xml.create_element(element).with_attribute(("message", &*legal(&summary.join(" "))));
        element.write_text_content(BytesText::new(&legal(&details.join("\n")))).map(drop)
    };
    case.write_inner_content(explain).map(drop)
}

/// XML cannot hold these characters, even escaped.
fn legal(text: &str) -> String {
    output::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
