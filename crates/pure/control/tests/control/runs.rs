//! The step machine, against a page that fails at any moment.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use serde_json::json;
use tabmux_control::{
    Fault, Frame, Given, Need, Notes, Page, Primitive, Report, Run, Sight, Task, Turn,
};
use tabmux_protocol::{
    Json,
    call::FailureKind,
    control::{Aim, Candidate, Command, Fit, Found, Input, Point, Pulse, Query, Refusal, Tree},
};

use crate::{control, deeds, seeded};

const STEPS: usize = 3;

/// Buttons named `0`, `1` and so on, each with its number for a ref and for its place.
#[derive(Default)]
struct Buttons {
    /// What a search for any name finds.
    fits: Vec<Fit>,
    /// By the number of the primitive that meets it.
    faults: BTreeMap<usize, Fault>,
    /// The numbers of the primitives at which the page leaves, before it has done them.
    overtaken: BTreeSet<usize>,
    is_navigating: bool,
    primitives: usize,
    pressed: Vec<usize>,
    now: f64,
}

impl Buttons {
    fn run(&mut self) -> Report {
        let click = |number| json!({ "do": "click", "target": format!("button \"{number}\"") });
        let task = Task::Act(deeds((0..STEPS).map(click).collect()).unwrap());
        let (mut run, mut given) = (Run::new(task, &BTreeMap::new()), Given::Nothing);
        loop {
            self.now += 1.0;
            assert!(self.now < 60_000.0, "the run does not end");
            given = match run.resume(self.now, given) {
                Turn::Ends(report) => return report,
                Turn::Needs(Need::Pause(milliseconds)) => {
                    self.now += milliseconds;
                    Given::Nothing
                }
                Turn::Needs(Need::Survey) => {
                    let frames = vec![Frame { document: "top".to_owned().into(), parent: None }];
                    let is_navigating = std::mem::take(&mut self.is_navigating);
                    Given::Sight(Sight::Page(Page { frames, is_navigating, ..Page::default() }))
                }
                Turn::Needs(Need::Notes) => {
                    Given::Notes(Notes { watched_since: 0.0, notes: Vec::new() })
                }
                Turn::Needs(Need::Do(_, primitive)) => Given::Outcome(self.perform(primitive)),
            };
        }
    }

    fn perform(&mut self, primitive: Primitive) -> Result<Json, Fault> {
        self.primitives += 1;
        if self.overtaken.contains(&self.primitives) {
            self.is_navigating = true;
            let is_input = matches!(primitive, Primitive::Input(_));
            return if is_input { Ok(Json::of(&false)) } else { Err(Fault::Cut) };
        }
        match self.faults.remove(&self.primitives) {
            Some(undone @ (Fault::Gone | Fault::Refused(_))) => Err(undone),
            fault => {
                let answer = self.answer(primitive);
                fault.map_or(Ok(answer), Err)
            }
        }
    }

    fn answer(&mut self, primitive: Primitive) -> Json {
        match primitive {
            Primitive::Engage | Primitive::Page(Command::Unguard) => Json::of(&true),
            Primitive::Input(input) => {
                if let Input::Down { point, .. } = input[0] {
                    self.pressed.push(point.x as usize);
                }
                Json::of(&true)
            }
            Primitive::Page(Command::Find(Query::Named { name, .. })) => {
                let node = control(0, "button", &name, name.parse().unwrap());
                let of = |fit: &Fit| Candidate { node: node.clone(), fit: *fit, row: "Row".into() };
                let candidates = self.fits.iter().map(of).collect();
                Json::of(&Found { candidates, count: self.fits.len() as u32, next_ref: 9 })
            }
            Primitive::Page(Command::Aim(reference)) => Json::of(&Aim {
                point: Point { x: reference.into(), y: 0.0 },
                corner: Point::default(),
                width: 1.0,
                height: 1.0,
                obstacle: None,
                is_checked: None,
                is_secret: false,
            }),
            Primitive::Page(Command::Collect { .. }) => {
                Json::of(&Tree { nodes: Vec::new(), is_whole: true, next_ref: 9 })
            }
            Primitive::Page(Command::Pulse(_)) => {
                Json::of(&Pulse { changes: 0, is_loaded: true, is_busy: false, happenings: vec![] })
            }
            _ => Json::of(&()),
        }
    }
}

#[test]
fn the_best_fit_is_taken_only_if_it_is_alone_and_good_enough() {
    use Fit::*;
    for (fits, presses, words) in [
        (vec![IgnoringCase, Exact, Hidden], STEPS, "Done."),
        (vec![Hidden, IgnoringCase], STEPS, "Done."),
        (vec![Exact, Exact], 0, "2 elements fit"),
        (vec![Hidden], 0, "not visible"),
        (vec![Near], 0, "These come nearest"),
        (vec![], 0, "Nothing fits"),
    ] {
        let mut page = Buttons { fits, ..Buttons::default() };
        let text = page.run().text;
        assert!(text.contains(words) && page.pressed.len() == presses, "{text}");
    }
}

#[test]
fn a_missing_target_is_waited_for_five_seconds_and_a_quiet_page_hardly_at_all() {
    let mut empty = Buttons::default();
    assert!(empty.run().text.ends_with("Steps 1 to 3 were not done."));
    assert!((5_000.0..5_500.0).contains(&empty.now));
    let mut quiet = Buttons { fits: vec![Fit::Exact], ..Buttons::default() };
    quiet.run();
    assert!(quiet.now < 200.0);
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn no_step_runs_twice_and_the_answer_says_which_ran(
        faults in prop::collection::btree_map(
            1..45usize,
            prop::sample::select(vec![
                Fault::Gone, Fault::Cut, Fault::Dialog, Fault::Silent, Fault::Refused(Refusal::Stale),
            ]),
            0..6,
        ),
        overtaken in prop::collection::btree_set(1..45usize, 0..3),
    ) {
        let mut page = Buttons { fits: vec![Fit::Exact], faults, overtaken, ..Buttons::default() };
        let Report { text, failure, .. } = page.run();
        let failed = (0..STEPS).find(|index| text.starts_with(&format!("Step {} failed", index + 1)));
        prop_assert_eq!(failed.is_some(), failure.is_some());
        let is_in_doubt = failure == Some(FailureKind::OutcomeUnknown);
        let done = failed.unwrap_or(STEPS);
        let ran = |count| page.pressed.iter().copied().eq(0..count);
        prop_assert!(ran(done) || (is_in_doubt && ran(done + 1)), "{:?}: {text}", page.pressed);
    }
}
