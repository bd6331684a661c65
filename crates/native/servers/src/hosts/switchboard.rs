//! Connects every browser to every running server. Each browser numbers its calls by itself, so
//! they get new numbers here.

use std::collections::{BTreeMap, HashMap};

use tabmux_protocol::{
    CallId, ServerKey,
    call::{Failure, FailureKind},
    provider::{Library, Order, Outcome, Report},
    server::{FromServers, ServersStatus},
    tool::Definition,
};
use tokio::sync::mpsc::UnboundedSender;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BrowserId(pub u64);

#[derive(Default)]
pub struct Switchboard {
    browsers: HashMap<BrowserId, UnboundedSender<FromServers>>,
    status: ServersStatus,
    lines: HashMap<ServerKey, Line>,
    last_call: CallId,
}

/// A running server.
struct Line {
    orders: UnboundedSender<Order>,
    tools: BTreeMap<String, Definition>,
    library: Library,
    /// Who made each call in flight, and under which number.
    callers: HashMap<CallId, (BrowserId, CallId)>,
    numbers: HashMap<(BrowserId, CallId), CallId>,
}

impl Switchboard {
    /// Tells a browser all that the others know.
    pub fn join(&mut self, browser: BrowserId, news: UnboundedSender<FromServers>) {
        news.send(FromServers::Status(self.status.clone())).ok();
        self.browsers.insert(browser, news);
        for (key, line) in &self.lines {
            let put = line.tools.values().cloned().collect();
            self.tell(browser, key, Report::Tools { put, remove: Vec::new() });
            self.tell(browser, key, Report::Library(line.library.clone()));
        }
    }

    /// Cancels the browser's calls.
    pub fn leave(&mut self, browser: BrowserId) {
        self.browsers.remove(&browser);
        for line in self.lines.values_mut() {
            for (_, call) in line.numbers.extract_if(|(caller, _), _| *caller == browser) {
                line.callers.remove(&call);
                line.orders.send(Order::Cancel(call)).ok();
            }
        }
    }

    pub fn show(&mut self, status: ServersStatus) {
        if status != self.status {
            self.broadcast(&FromServers::Status(status.clone()));
            self.status = status;
        }
    }

    pub fn open(&mut self, key: &ServerKey, orders: UnboundedSender<Order>) {
        let (tools, library, callers, numbers) = Default::default();
        self.lines.insert(key.clone(), Line { orders, tools, library, callers, numbers });
    }

    /// Closes the other lines. The browsers end those calls themselves, on seeing the new status.
    pub fn retain(&mut self, keep: impl Fn(&ServerKey) -> bool) {
        self.lines.retain(|key, _| keep(key));
    }

    pub fn set_tools(&mut self, key: &ServerKey, tools: Vec<Definition>) {
        let Some(line) = self.lines.get_mut(key) else { return };
        let changed = |tool: &&Definition| line.tools.get(&tool.name) != Some(tool);
        let put: Vec<_> = tools.iter().filter(changed).cloned().collect();
        let tools: BTreeMap<_, _> =
            tools.into_iter().map(|tool| (tool.name.clone(), tool)).collect();
        let remove: Vec<_> =
            line.tools.keys().filter(|name| !tools.contains_key(*name)).cloned().collect();
        line.tools = tools;
        if !put.is_empty() || !remove.is_empty() {
            self.broadcast(&FromServers::Report {
                key: key.clone(),
                report: Report::Tools { put, remove },
            });
        }
    }

    pub fn set_library(&mut self, key: &ServerKey, library: Library) {
        if let Some(line) = self.lines.get_mut(key).filter(|line| line.library != library) {
            line.library = library.clone();
            self.broadcast(&FromServers::Report {
                key: key.clone(),
                report: Report::Library(library),
            });
        }
    }

    pub fn order(&mut self, browser: BrowserId, key: &ServerKey, mut order: Order) {
        let line = self.lines.get_mut(key);
        let call = match &mut order {
            Order::Run(run) => &mut run.call,
            Order::Ping(call) => call,
            Order::Cancel(theirs) => {
                if let Some(line) = line
                    && let Some(ours) = line.numbers.remove(&(browser, *theirs))
                {
                    line.callers.remove(&ours);
                    line.orders.send(Order::Cancel(ours)).ok();
                }
                return;
            }
        };
        let ours = self.last_call.advance();
        let theirs = std::mem::replace(call, ours);
        if let Some(line) = line
            && line.orders.send(order).is_ok()
        {
            line.callers.insert(ours, (browser, theirs));
            line.numbers.insert((browser, theirs), ours);
        } else {
            let message = format!(
                "The server \"{key}\" has just stopped, so the call did not run. Try again."
            );
            let outcome = Outcome::Failed(Failure::new(FailureKind::Unavailable, message));
            self.tell(browser, key, Report::Done { call: theirs, outcome });
        }
    }

    /// Passes news of a call to the browser that made it.
    pub fn report(&mut self, key: &ServerKey, mut report: Report) {
        let ends = matches!(report, Report::Done { .. });
        let (Report::Update { call, .. } | Report::Done { call, .. }) = &mut report else { return };
        let Some(line) = self.lines.get_mut(key) else { return };
        let Some(&(browser, theirs)) = line.callers.get(call) else { return };
        if ends {
            line.callers.remove(call);
            line.numbers.remove(&(browser, theirs));
        }
        *call = theirs;
        self.tell(browser, key, report);
    }

    fn tell(&self, browser: BrowserId, key: &ServerKey, report: Report) {
        self.send(browser, FromServers::Report { key: key.clone(), report });
    }

    pub fn send(&self, browser: BrowserId, message: FromServers) {
        if let Some(news) = self.browsers.get(&browser) {
            news.send(message).ok();
        }
    }

    fn broadcast(&self, message: &FromServers) {
        for news in self.browsers.values() {
            news.send(message.clone()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use tabmux_protocol::Json;
    use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

    use super::*;

    fn join(board: &mut Switchboard, browser: u64) -> UnboundedReceiver<FromServers> {
        let (sender, news) = unbounded_channel();
        board.join(BrowserId(browser), sender);
        news
    }

    fn reports(news: &mut UnboundedReceiver<FromServers>) -> Vec<Report> {
        let report = |message| match message {
            FromServers::Report { report, .. } => Some(report),
            _ => None,
        };
        std::iter::from_fn(|| news.try_recv().ok()).filter_map(report).collect()
    }

    fn done(call: u32, text: &str) -> Report {
        Report::Done { call: CallId(call), outcome: Outcome::Returned(Json::of(text)) }
    }

    #[test]
    fn keeps_apart_the_calls_of_browsers_that_use_the_same_number() {
        let mut board = Switchboard::default();
        let mut news = [0, 1, 2].map(|browser| join(&mut board, browser));
        let (sender, mut orders) = unbounded_channel();
        board.open(&"s".into(), sender);
        for browser in 0..3 {
            board.order(BrowserId(browser), &"s".into(), Order::Ping(CallId(7)));
        }
        board.order(BrowserId(1), &"s".into(), Order::Cancel(CallId(7)));
        board.leave(BrowserId(2));
        let sent: Vec<_> = std::iter::from_fn(|| orders.try_recv().ok()).collect();
        assert_eq!(
            sent,
            [
                Order::Ping(CallId(1)),
                Order::Ping(CallId(2)),
                Order::Ping(CallId(3)),
                Order::Cancel(CallId(2)),
                Order::Cancel(CallId(3))
            ]
        );

        for (call, text) in [(3, "c"), (2, "b"), (1, "a"), (1, "again")] {
            board.report(&"s".into(), done(call, text));
        }
        assert_eq!(news.each_mut().map(reports), [vec![done(7, "a")], vec![], vec![]]);
    }

    #[test]
    fn sends_changes_to_those_present_and_everything_to_a_newcomer() {
        let tool = |name: &str| Definition { name: name.to_owned(), ..Default::default() };
        let mut board = Switchboard::default();
        board.open(&"s".into(), unbounded_channel().0);
        board.set_tools(&"s".into(), vec![tool("a"), tool("b")]);
        let mut news = join(&mut board, 0);
        assert_eq!(
            reports(&mut news)[0],
            Report::Tools { put: vec![tool("a"), tool("b")], remove: vec![] }
        );

        board.set_tools(&"s".into(), vec![tool("b"), tool("c")]);
        assert_eq!(
            reports(&mut news),
            [Report::Tools { put: vec![tool("c")], remove: vec!["a".to_owned()] }]
        );
    }

    #[test]
    fn refuses_a_call_to_a_server_that_is_not_running() {
        let mut board = Switchboard::default();
        let mut news = join(&mut board, 0);
        board.order(BrowserId(0), &"s".into(), Order::Ping(CallId(7)));
        let [Report::Done { call: CallId(7), outcome: Outcome::Failed(failure) }] =
            &reports(&mut news)[..]
        else {
            panic!("not refused");
        };
        assert_eq!(failure.kind, FailureKind::Unavailable);
    }
}
