//! The Servers view: the native host, its MCP clients, and the local servers.

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::words;
use tabmux_protocol::{
    Origin, ServerKey,
    panel::{HostStatus, PanelRequest},
    server::{ServerState, ServerStatus, Standing},
};

use crate::{
    state::app,
    widgets::{Tone, badge, command, folded, keyed, long_text, notice, text_button},
    worker,
};

const EXAMPLE: &str = r#"{
  "mcpServers": {
    "notes": {
      "command": "node",
      "args": ["/path/to/server.js"]
    }
  }
}"#;

/// Servers that have failed, and a mistake in their file.
pub fn count() -> (usize, Tone) {
    let count = app().servers.with(|status| {
        let failed = status.servers.iter().filter(|server| server.state == ServerState::Failed);
        failed.count() + usize::from(status.config_error.is_some())
    });
    (count, Tone::Error)
}

pub fn view() -> View {
    // The worker keeps trying, and each attempt that fails alike must not redraw the advice.
    let host = create_selector(|| app().host.get_clone());
    let is_connected =
        create_selector(move || matches!(host.get_clone(), HostStatus::Connected { .. }));
    let servers = move || match is_connected.get() {
        true => untrack(local_servers),
        false => needs_host("Servers from servers.json appear here once the host is connected."),
    };
    let groups = (
        group(
            "Native host",
            div().attr("role", "status").children(move || host_state(host.get_clone())),
        ),
        group("MCP clients", move || clients(host.get_clone())),
        group("Local servers", servers),
    );
    div().class("scroll").attr("tabindex", "0").children(groups).into()
}

fn group(name: &'static str, content: impl Into<View>) -> View {
    let heading = div().class("heading").children(h2().children(name));
    (div().class("group").children(heading), content.into()).into()
}

fn needs_host(text: &'static str) -> View {
    p().class("entry muted").children(text).into()
}

fn state_line(tone: Tone, name: impl Into<View>, rest: impl Into<View>) -> View {
    let name = span().class("title clip").children(name);
    div().class("line").children((span().class(tone.class("dot")), name, rest.into())).into()
}

fn host_state(host: HostStatus) -> View {
    let content = match host {
        HostStatus::Connecting => state_line(Tone::Info, "Connecting…", ()),
        HostStatus::Connected { version, .. } => {
            state_line(Tone::Good, "Connected", small().children(format!("tabmux {version}")))
        }
        HostStatus::Down { reason, fix, command: line } => {
            let retry = text_button("Try again", || worker::send(PanelRequest::RetryHost));
            View::from((
                state_line(Tone::Warning, "Not connected", (span().class("grow"), retry)),
                p().children(format!("{reason} {fix}")),
                line.map(command),
                small().children("The panel, the chat and userscripts work without it."),
            ))
        }
    };
    div().class("entry stack").children(content).into()
}

fn clients(host: HostStatus) -> View {
    let HostStatus::Connected { clients, .. } = host else {
        return needs_host(
            "Agents such as Claude, Cursor and Codex reach your tabs through the host.",
        );
    };
    if clients.is_empty() {
        let text = p()
            .class("muted")
            .children("None is connected. To add Tabmux to one, run for example:");
        return div()
            .class("entry stack")
            .children((text, command("tabmux connect claude-code")))
            .into();
    }
    let clients: Vec<View> =
        clients.into_iter().map(|name| state_line(Tone::Good, name, ())).collect();
    div().class("entry stack tight").children(clients).into()
}

fn local_servers() -> View {
    let keys = || {
        app()
            .servers
            .with(|status| status.servers.iter().map(|server| server.key.clone()).collect())
    };
    let file = create_selector(|| {
        app().servers.with(|status| {
            (status.config_path.clone(), status.config_error.clone(), status.servers.is_empty())
        })
    });
    let file = move || {
        let (path, error, is_empty) = file.get_clone();
        let advice = match is_empty {
            true => {
                "None yet. List yours in this file, as for any MCP client. Edits apply at once."
            }
            false => "They are listed in this file. Edits apply at once.",
        };
        View::from((
            error.map(|error| notice(Tone::Error, error)),
            p().class("muted").children(advice),
            (!path.is_empty()).then(|| command(path)),
            is_empty.then(|| command(EXAMPLE)),
        ))
    };
    (keyed(keys, server), div().class("entry stack").children(file)).into()
}

fn server(key: ServerKey) -> View {
    let key = *create_signal(key);
    let status = create_selector(move || {
        let key = key.get_clone();
        app().servers.with(|status| status.servers.iter().find(|server| server.key == key).cloned())
    });
    let is_off = move || status.get_clone().is_some_and(|status| status.state == ServerState::Off);
    let restart = text_button("Restart", move || {
        worker::send(PanelRequest::RestartServer { key: key.get_clone() })
    });
    let switch = text_button(
        move || if is_off() { "Switch on" } else { "Switch off" },
        move || worker::send(PanelRequest::SwitchServer { key: key.get_clone(), on: is_off() }),
    );
    let standing = create_selector(move || status.get_clone().and_then(|status| status.sign_in));
    let sign_in = move || {
        standing.get().map(|standing| {
            let on = standing == Standing::Needed;
            View::from(text_button(if on { "Sign in" } else { "Sign out" }, move || {
                worker::send(PanelRequest::SignInToServer { key: key.get_clone(), on })
            }))
        })
    };
    let lines = create_selector(move || {
        status.get_clone().map(|status| status.log.join("\n")).unwrap_or_default()
    });
    let log = folded("Log", move || match lines.get_clone() {
        lines if lines.is_empty() => {
            p().class("muted").children("It has written nothing to stderr.").into()
        }
        lines => long_text(lines),
    });
    div()
        .class("entry stack tight")
        .attr("role", "group")
        .attr("aria-label", key.get_clone().to_string())
        .children((
            move || status.get_clone().map(summary),
            div().class("line").children((sign_in, restart.bool_attr("disabled", is_off), switch)),
            log,
        ))
        .into()
}

fn summary(status: ServerStatus) -> View {
    let (tone, state) = match status.state {
        ServerState::Starting => (Tone::Info, "starting"),
        ServerState::Running => (Tone::Good, "running"),
        ServerState::Failed if status.sign_in == Some(Standing::Needed) => {
            (Tone::Warning, "needs sign-in")
        }
        ServerState::Failed => (Tone::Error, "failed"),
        ServerState::Off => (Tone::Plain, "off"),
    };
    let tools = (status.state == ServerState::Running).then(|| {
        let count = app().tools_of(&Origin::of_server(&status.key)).len();
        View::from(small().children(words::count(count, "tool")))
    });
    let marks = (
        badge(tone, state),
        status.shared.then(|| badge(Tone::Plain, "shared")),
        span().class("grow"),
        tools,
    );
    (
        state_line(tone, status.key.to_string(), marks),
        p().class("mono muted").children(status.target),
        status.detail.map(|detail| notice(tone, detail)),
        status.sign_in_error.map(|error| notice(Tone::Error, error)),
    )
        .into()
}
