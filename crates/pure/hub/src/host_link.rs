//! What the worker makes of its link to the native host.

use std::cmp::Ordering;

use tabmux_protocol::{
    VERSION,
    host::{HostHello, PROTOCOL},
    panel::HostStatus,
};

/// A host that keeps dying is started again at once this many times in a row.
const QUICK_RESTARTS: u32 = 3;
const HEALTHY_AFTER_MS: f64 = 1_000.0;

#[derive(Default)]
pub struct Restarts {
    early_deaths: u32,
}

impl Restarts {
    /// Whether to replace a host that has ended at once, or only after a pause.
    pub fn is_immediate(&mut self, lived_ms: f64) -> bool {
        self.early_deaths = if lived_ms < HEALTHY_AFTER_MS { self.early_deaths + 1 } else { 0 };
        self.early_deaths <= QUICK_RESTARTS
    }
}

pub fn after_greeting(hello: &HostHello) -> HostStatus {
    let version = hello.version.clone();
    let (fix, command) = match hello.protocol.cmp(&PROTOCOL) {
        Ordering::Equal => return HostStatus::Connected { version, clients: Vec::new() },
        Ordering::Less => (
            "Update the tabmux program, register it again, and restart the browser.",
            Some("tabmux install".into()),
        ),
        Ordering::Greater => ("Update the extension.", None),
    };
    let reason = format!("The native host is version {version} and the extension {VERSION}.");
    HostStatus::Down { reason, fix: fix.into(), command }
}

/// Turns the browser's reason for closing the port into what the user should do.
pub fn after_closing(reason: Option<&str>) -> HostStatus {
    let reason = reason.unwrap_or("It exited.");
    let is_missing = ["not found", "forbidden", "No such native application"]
        .iter()
        .any(|text| reason.contains(text));
    let (reason, fix, command) = match is_missing {
        true => (
            "The native host is not installed for this browser.".into(),
            "MCP clients and local servers need it. Install it; the browser need not restart.",
            "tabmux install",
        ),
        false => {
            (format!("The native host stopped. {reason}"), "Find the broken link.", "tabmux doctor")
        }
    };
    HostStatus::Down { reason, fix: fix.into(), command: Some(command.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_that_keeps_dying_gets_a_pause_until_one_lives() {
        let mut restarts = Restarts::default();
        let decisions =
            [1.0, 1.0, 1.0, 1.0, 5_000.0, 1.0].map(|lived| restarts.is_immediate(lived));
        assert_eq!(decisions, [true, true, true, false, true, true]);
    }

    #[test]
    fn each_trouble_names_its_command() {
        let greeting = |protocol| {
            after_greeting(&HostHello { protocol, version: "9".into(), trust_cli: false })
        };
        for (status, expected) in [
            (
                after_closing(Some("Specified native messaging host not found.")),
                Some("tabmux install"),
            ),
            (after_closing(None), Some("tabmux doctor")),
            (greeting(PROTOCOL - 1), Some("tabmux install")),
            (greeting(PROTOCOL + 1), None),
        ] {
            assert!(
                matches!(status, HostStatus::Down { command, .. } if command.as_deref() == expected)
            );
        }
    }
}
