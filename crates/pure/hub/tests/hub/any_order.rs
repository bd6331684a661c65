use std::collections::BTreeSet;

use proptest::{prelude::*, sample::Index};
use tabmux_hub::{Asker, Event, ProviderId, TabInfo, VisitId};
use tabmux_protocol::{
    QuestionId, TabId,
    panel::SiteEdit,
    provider::{Navigation, Report},
    question::Decision,
    site::Rule,
};

use crate::rig::*;

const ORIGINS: [&str; 2] = [LOCAL, REMOTE];

#[derive(Default)]
struct Made {
    providers: Vec<ProviderId>,
    calls: Vec<Asker>,
}

fn step(rig: &mut Rig, made: &mut Made, (kind, pick, bits): (u8, Index, u8)) {
    let bit = |index: u8| bits >> index & 1 == 1;
    let (origin, id) = (ORIGINS[usize::from(bit(0))], i32::from(bits >> 6));
    let runs = rig.runs();
    let provider = (!made.providers.is_empty()).then(|| *pick.get(&made.providers));
    let run = (!runs.is_empty()).then(|| pick.index(runs.len()));
    match (kind, provider, run) {
        (0..=2, ..) => made.providers.push(rig.open(tab(id, origin), origin, &["echo"])),
        (3..=6, ..) => {
            made.calls.push(rig.call(*pick.get(&[HOST, HOST, CHAT, PANEL]), origin, "echo"))
        }
        (7, ..) => made.calls.push(rig.open_page(HOST, origin)),
        (8..=9, _, Some(run)) => rig.echo(run),
        (10, _, Some(run)) => {
            rig.send(Event::Report(
                runs[run].0,
                Report::Navigating(Navigation {
                    call: Some(runs[run].1).filter(|_| bit(2)),
                    guessed: bit(3),
                    ended: bit(4),
                    same_document: bit(1),
                }),
            ));
        }
        (11, Some(provider), _) => rig.send(Event::ProviderClosed(provider)),
        (12, Some(provider), _) => rig.send(Event::Report(provider, Report::Frozen(bit(1)))),
        (13, Some(provider), _) => rig.send(Event::Report(provider, Report::Registering(bit(1)))),
        (14, Some(provider), _) => {
            rig.send(Event::Report(
                provider,
                Report::Tools { put: Vec::new(), remove: vec!["echo".into()] },
            ));
        }
        (15, ..) => {
            let (loading, frozen, discarded) = (bit(1), bit(2) && bit(3), bit(4) && bit(5));
            let info = TabInfo { loading, frozen, discarded, ..tab(id, origin) };
            rig.send(match pick.index(4) {
                0 => Event::TabInspected { info, revision: rig.last_inspection() },
                _ => Event::TabUpdated(info),
            });
        }
        (16, ..) => rig.send(if bit(1) {
            Event::TabClosed(TabId(id))
        } else {
            Event::TabFocused(TabId(id))
        }),
        (17, ..) => rig.send(Event::TabReplaced { old: TabId(id), new: TabId((id + 1) % 4) }),
        (18, ..) => {
            rig.edit(origin, SiteEdit::Rule(*pick.get(&[Rule::Allow, Rule::Ask, Rule::Block])))
        }
        (19, ..) => rig.edit(origin, SiteEdit::Pin(bit(1))),
        (20, ..) => {
            let question = QuestionId(u32::from(bits >> 5));
            rig.decide(question, if bit(1) { Decision::Yes } else { Decision::No });
        }
        (21, ..) if !made.calls.is_empty() => rig.send(Event::Cancel(*pick.get(&made.calls))),
        (22, ..) => {
            rig.send(Event::TabOpened(
                rig.last_visit().unwrap_or(VisitId(0)),
                if bit(1) { Ok(tab(id, origin)) } else { Err("no".into()) },
            ));
        }
        _ => rig.pass(f64::from(bits).powi(2)),
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn each_call_ends_exactly_once(steps in prop::collection::vec((0..25u8, any::<Index>(), any::<u8>()), 1..120)) {
        let (mut rig, mut made) = (Rig::new(), Made::default());
        steps.into_iter().for_each(|next| step(&mut rig, &mut made, next));
        rig.pass(121_000.0);
        // Only the chat's confirmation waits for as long as it takes.
        let unconfirmed = made.calls.iter().filter_map(|call| rig.confirmation(*call));
        for question in unconfirmed.collect::<Vec<_>>() {
            rig.decide(question, Decision::No);
        }

        for asker in made.calls {
            let replies = rig.replies(asker);
            prop_assert_eq!(replies.len(), 1);
            let echoed = &replies[0].tool_result()["structuredContent"]["id"];
            prop_assert!(echoed.is_null() || *echoed == asker.id.0, "another caller's result");
        }
        let runs = rig.runs();
        let distinct: BTreeSet<&str> = runs.iter().map(|(.., arguments)| arguments.text()).collect();
        prop_assert_eq!(distinct.len(), runs.len(), "a call was sent twice");
        prop_assert_eq!(rig.hub.next_wake(), None, "a timer outlived its purpose");

        (0..4).for_each(|id| rig.send(Event::TabClosed(TabId(id))));
        prop_assert_eq!(rig.hub.watched_tabs().count(), 0);
    }
}
