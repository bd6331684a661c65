use serde_json::{Value, json};
use tabmux_agent::{
    Action, Agent, Refusal, Surroundings,
    conversation::{Entry, Message, Outcome},
    settings::{Endpoint, Limits, Profile, Provider},
    toolbox::Toolbox,
};
use tabmux_protocol::{
    Delta, Json, Origin,
    catalog::{CatalogChange, Listed, Overview, TabState, TabSummary},
};
use tabmux_toolset::Catalog;

pub const KEY: &str = "sk-test-0123";

/// An agent that has been sent a message, in a browser with two tabs and a tool `shop__read`.
pub struct Rig {
    pub agent: Agent,
    pub endpoint: Endpoint,
    pub limits: Limits,
    pub tools: Vec<Listed>,
    /// The first is in front.
    pub tabs: Vec<TabSummary>,
}

impl Rig {
    pub fn new(provider: Provider) -> Self {
        let profile = Profile { base_url: "https://models.test/v1".into(), model: "m".into() };
        let tab = |id, site: &str| TabSummary {
            tab: format!("tab-{id}").into(),
            origin: Origin::from_key(format!("https://{site}")),
            container: None,
            control: false,
            tools: Vec::new(),
            url: format!("https://{site}/page?token=1"),
            title: format!("Title of {site}"),
            state: TabState::Live,
        };
        let mut rig = Self {
            agent: Agent::default(),
            endpoint: Endpoint::new(provider, &profile, KEY).unwrap(),
            limits: Limits::default(),
            tools: vec![tool("shop", "read", json!({ "readOnlyHint": true }))],
            tabs: vec![tab(1, "shop"), tab(2, "mail")],
        };
        rig.send("Hello");
        rig
    }

    pub fn send(&mut self, text: &str) {
        self.agent.send(Message { text: text.into(), ..Message::default() });
    }

    /// Each tab has the tools of its site.
    pub fn catalog(&self) -> Catalog {
        let mut overview = Overview { tabs: self.tabs.clone(), ..Overview::default() };
        for tab in &mut overview.tabs {
            let own = self.tools.iter().filter(|tool| tool.origin == tab.origin);
            tab.tools = own.map(|tool| tool.name.clone()).collect();
        }
        let (mut catalog, tools) =
            (Catalog::default(), Delta { put: self.tools.clone(), remove: Vec::new() });
        catalog.apply(CatalogChange {
            tools,
            overview: Some(overview),
            ..CatalogChange::default()
        });
        catalog
    }

    pub fn step(&mut self) -> Option<Action> {
        let (catalog, choice) = (self.catalog(), &self.agent.conversation().choice);
        let toolbox = Toolbox::new(&catalog, Some(&self.tabs[0].tab), choice);
        self.agent.next(&Surroundings { endpoint: &self.endpoint, limits: self.limits, toolbox })
    }

    /// The body of the request that must come next.
    pub fn request(&mut self) -> Value {
        let Some(Action::Fetch(request)) = self.step() else { panic!("expected a request") };
        serde_json::from_str(&request.body.unwrap()).unwrap()
    }

    pub fn stream(&mut self, stream: &str) {
        self.agent.receive(stream.as_bytes());
        self.agent.end_stream(&self.endpoint);
    }

    /// Answers the next request with calls of these names and arguments.
    pub fn model_calls(&mut self, calls: &[(&str, &str)]) -> Value {
        let request = self.request();
        self.stream(&answer(self.endpoint.provider, "", calls));
        request
    }

    pub fn model_says(&mut self, text: &str) -> Value {
        let request = self.request();
        self.stream(&answer(self.endpoint.provider, text, &[]));
        request
    }

    /// Ends the call that must come next, and gives its name and arguments.
    pub fn tool_returns(&mut self, content: Value) -> String {
        let Some(Action::Call { name, arguments, .. }) = self.step() else {
            panic!("expected a call")
        };
        self.agent.end_call(&json!({ "content": content }), None, self.limits);
        format!("{name} {}", arguments.text())
    }

    pub fn refuse(&mut self, status: u16, retry_after: Option<u32>, body: &str) -> Value {
        let request = self.request();
        let our_origin = "chrome-extension://ours".into();
        let refusal = Refusal { status, retry_after, body: body.into(), our_origin };
        self.agent.refuse(&refusal, &self.endpoint);
        request
    }

    pub fn notice(&self) -> &str {
        match self.agent.conversation().entries.last() {
            Some(Entry::Notice(notice)) => &notice.text,
            other => panic!("expected a notice, not {other:?}"),
        }
    }

    pub fn outcomes(&self) -> Vec<&Outcome> {
        self.agent.conversation().calls().filter_map(|call| call.outcome()).collect()
    }
}

pub fn tool(site: &str, own_name: &str, annotations: Value) -> Listed {
    let (name, origin) =
        (format!("{site}__{own_name}"), Origin::from_key(format!("https://{site}")));
    let mcp = json!({
        "name": name,
        "description": format!("Does {own_name}"),
        "inputSchema": { "type": "object" },
        "annotations": annotations,
        "_meta": { "tabmux/name": own_name, "tabmux/origin": origin },
    });
    Listed { name, origin, own_name: own_name.into(), mcp: Json::of(&mcp), recipe: None }
}

pub fn text(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

pub fn events(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

pub fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "delta": delta }] })
}

/// A whole stream, a character at a time, that counts 10 tokens in and 5 out.
pub fn answer(provider: Provider, text: &str, calls: &[(&str, &str)]) -> String {
    let mut list = Vec::new();
    if provider == Provider::Anthropic {
        let start = |block| json!({ "type": "content_block_start", "content_block": block });
        let more = |field: &str, letter: char| json!({ "type": "content_block_delta", "delta": { field: letter } });
        let usage = json!({ "input_tokens": 3, "cache_read_input_tokens": 7, "output_tokens": 1 });
        list.push(json!({ "type": "message_start", "message": { "usage": usage } }));
        list.push(start(json!({ "type": "text", "text": "" })));
        list.extend(text.chars().map(|letter| more("text", letter)));
        for (index, (name, arguments)) in calls.iter().enumerate() {
            list.push(start(
                json!({ "type": "tool_use", "id": format!("c{index}"), "name": name }),
            ));
            list.extend(arguments.chars().map(|letter| more("partial_json", letter)));
        }
        let (stop, usage) = (json!({ "stop_reason": "end_turn" }), json!({ "output_tokens": 5 }));
        list.push(json!({ "type": "message_delta", "delta": stop, "usage": usage }));
        list.push(json!({ "type": "message_stop" }));
        return events(&list);
    }
    let part = |part| delta(json!({ "tool_calls": [part] }));
    list.extend(text.chars().map(|letter| delta(json!({ "content": letter }))));
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let id = format!("c{index}");
        list.push(part(json!({ "index": index, "id": id, "function": { "name": name } })));
        let more = |letter| part(json!({ "index": index, "function": { "arguments": letter } }));
        list.extend(arguments.chars().map(more));
    }
    list.push(json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] }));
    list.push(json!({ "choices": [], "usage": { "prompt_tokens": 10, "completion_tokens": 5 } }));
    events(&list) + "data: [DONE]\n\n"
}
