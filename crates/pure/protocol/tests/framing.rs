use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use tabmux_protocol::{
    Json, RequestId,
    batch::{
        BatchTooLarge, Joiner, MAX_BATCH_BYTES, PIECE_FROM_HOST, Refusal, decode, decode_or_refuse,
        encode, pieces,
    },
    host::FromHost,
    lanes::{Lanes, Thread},
};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn messages_survive_any_piece_size(messages in prop::collection::vec("[+.\\[\"\\\\aé😀]{0,30}", 0..20), size in 4..60usize) {
        let mut joiner = Joiner::default();
        let mut received: Vec<String> = Vec::new();
        for batch in encode(&messages) {
            for piece in pieces(&batch, size) {
                prop_assert!(piece.len() <= size + 1);
                received.extend(joiner.push(piece).unwrap().iter().flat_map(|batch| decode(batch)));
            }
        }
        prop_assert_eq!(received, messages);
    }

    #[test]
    fn noise_does_not_spoil_the_next_batch(noise in prop::collection::vec("[+.]?[\\[\\]{}\":,a-z]{0,20}", 0..10)) {
        let mut joiner = Joiner::default();
        for batch in noise.into_iter().filter_map(|piece| joiner.push(piece).unwrap()).collect::<Vec<_>>() {
            prop_assert!(decode::<FromHost>(&batch).is_empty());
        }
        let batch = joiner.push(r#"[{"cancel":1}]"#.into()).unwrap().unwrap();
        prop_assert_eq!(decode::<FromHost>(&batch), [FromHost::Cancel(RequestId(1))]);
    }
}

#[test]
fn a_message_from_a_newer_release_is_skipped_alone() {
    let messages: Vec<FromHost> = decode(r#"[{"cancel":1},{"teleport":{}},{"cancel":2}]"#);
    assert_eq!(messages, [FromHost::Cancel(RequestId(1)), FromHost::Cancel(RequestId(2))]);
}

#[test]
fn a_key_that_the_parser_reserves_loses_no_message() {
    assert_eq!(decode::<Json>(r#"[1,{"$serde_json::private::RawValue":"[]"},3]"#).len(), 3);
}

#[test]
fn a_payload_crosses_unchanged() {
    let batch = r#"[{"z": 1.0, "a":12345678901234567890123}]"#;
    assert_eq!(encode(decode::<Json>(batch)), [batch]);
}

#[test]
fn a_quoted_piece_fits_what_the_browser_takes() {
    let batch = encode(["\"".repeat(2_000_000)]).remove(0);
    let quoted = pieces(&batch, PIECE_FROM_HOST).map(|piece| Json::of(&piece).text().len());
    assert!(quoted.max().unwrap() <= 1024 * 1024);
}

#[test]
fn endless_pieces_are_refused() {
    let mut joiner = Joiner::default();
    let half = format!("+{}", "x".repeat(MAX_BATCH_BYTES / 2 + 1));
    assert_eq!(joiner.push(half.clone()), Ok(None));
    assert_eq!(joiner.push(half), Err(BatchTooLarge));
}

#[test]
fn an_unreadable_call_or_request_is_answered() {
    let batch = r#"[{"call":{"id":4}},{"cancel":1},{"request":{"id":5,"request":"teleport"}}]"#;
    let mut refusals = Vec::new();
    let messages: Vec<FromHost> = decode_or_refuse(batch, |refusal| refusals.push(refusal));
    assert_eq!(messages, [FromHost::Cancel(RequestId(1))]);
    let [Refusal::Reply(reply), Refusal::Answer { id, answer: Err(_) }] = &refusals[..] else {
        panic!("{refusals:?}");
    };
    assert_eq!((reply.id.0, reply.outcome.is_err(), id.0), (4, true, 5));
}

#[test]
fn a_small_message_overtakes_a_large_one_of_another_thread() {
    let mut lanes = Lanes::new(100);
    let thread_of = |(id, _): &(u32, String)| Some(Thread::Request(RequestId(*id)));
    assert_eq!(lanes.admit([(1, "x".repeat(1_000))], thread_of), [""; 0]);
    assert!(lanes.next_piece().is_some());
    assert_eq!(lanes.admit([(1, "a".into()), (2, "b".into())], thread_of), [r#"[[2,"b"]]"#]);
}

#[test]
fn lanes_deliver_everything_whole_and_in_the_order_of_its_thread() {
    let steps = prop::collection::vec((0..4u32, "\\PC{0,5}|\\PC{20,90}", 0..3usize), 0..40);
    let config =
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let verdict = TestRunner::new(config).run(&steps, |steps| {
        let (mut lanes, mut wire) = (Lanes::new(40), Vec::new());
        let thread_of = |(_, thread, _): &(usize, u32, &String)| {
            (*thread > 0).then_some(Thread::Request(RequestId(*thread)))
        };
        for (index, (thread, text, ticks)) in steps.iter().enumerate() {
            wire.extend(lanes.admit([(index, *thread, text)], thread_of));
            wire.extend((0..*ticks).filter_map(|_| lanes.next_piece()));
        }
        wire.extend(std::iter::from_fn(|| lanes.next_piece()));
        assert!(wire.iter().all(|piece| piece.len() <= 41));

        let mut joiner = Joiner::default();
        let batches = wire.into_iter().filter_map(|piece| joiner.push(piece).unwrap());
        let heard: Vec<(usize, u32, String)> = batches.flat_map(|it| decode(&it)).collect();
        assert_eq!(heard.len(), steps.len());
        for (place, (index, thread, text)) in heard.iter().enumerate() {
            assert_eq!(*text, steps[*index].1);
            let mut overtakers = heard[..place].iter().filter(|(other, ..)| other > index);
            assert!(overtakers.all(|(_, other, _)| *thread != 0 && other != thread));
        }
        Ok(())
    });
    verdict.unwrap();
}
