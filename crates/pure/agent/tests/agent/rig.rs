use serde_json::{Value, json};
use tabmux_agent::{
    Action, Agent, Refusal, Surroundings,
    conversation::{Entry, Message, NoticeKind, Outcome},
    settings::{Endpoint, Limits, Profile, Provider},
    toolbox::Toolbox,
    wire::Request,
};
use tabmux_protocol::{
    Delta, Json, Origin, Scope,
    call::Reply,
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
        let tab = |id, site: &str| TabSummary {
            tab: format!("tab-{id}").into(),
            origin: origin(site),
            container: None,
            control: false,
            tools: Vec::new(),
            url: format!("https://{site}/page?token=1"),
            title: format!("Title of {site}"),
            state: TabState::Live,
        };
        let mut rig = Self {
            agent: Agent::default(),
            endpoint: Endpoint::new(provider, &profile(), KEY, "").unwrap(),
            limits: Limits::default(),
            tools: vec![tool("shop", "read", json!({ "readOnlyHint": true }))],
            tabs: vec![tab(1, "shop"), tab(2, "mail")],
        };
        rig.send("Hello");
        rig
    }

    pub fn send(&mut self, text: &str) {
        self.agent.send(Message { text: text.into(), ..Message::default() }, None);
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

    pub fn set_profile(&mut self, profile: &Profile) {
        self.endpoint = Endpoint::new(self.endpoint.provider, profile, KEY, "").unwrap();
    }

    /// As a panel that is opened anew finds it.
    pub fn reopen(&mut self) {
        let stored = serde_json::to_string(self.agent.conversation()).unwrap();
        self.agent = Agent::restore(serde_json::from_str(&stored).unwrap());
    }

    /// The request that must come next.
    pub fn fetch(&mut self) -> Request {
        let Some(Action::Fetch(request)) = self.step() else { panic!("expected a request") };
        request
    }

    /// The body of the request that must come next.
    pub fn request(&mut self) -> Value {
        serde_json::from_str(&self.fetch().body.unwrap()).unwrap()
    }

    /// The scope of the call that must come next.
    pub fn call(&mut self) -> Scope {
        let Some(Action::Call { scope, .. }) = self.step() else { panic!("expected a call") };
        scope
    }

    pub fn stream(&mut self, stream: &str) {
        self.agent.receive(stream.as_bytes());
        self.agent.end_stream(&self.endpoint, false);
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
        self.agent.end_call(&reply(json!({ "content": content })), self.limits);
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

    /// The notices that halted nothing.
    pub fn remarks(&self) -> Vec<&str> {
        let entries = self.agent.conversation().entries.iter();
        let remarks = entries.filter_map(|entry| match entry {
            Entry::Notice(notice) if notice.kind == NoticeKind::Info => Some(&*notice.text),
            _ => None,
        });
        remarks.collect()
    }

    pub fn outcomes(&self) -> Vec<&Outcome> {
        self.agent.conversation().calls().filter_map(|call| call.outcome()).collect()
    }
}

pub fn profile() -> Profile {
    Profile { base_url: "https://models.test/v1".into(), model: "m".into(), ..Profile::default() }
}

pub fn origin(site: &str) -> Origin {
    Origin::from_key(format!("https://{site}"))
}

/// The names of the tools in a request of Chat Completions.
pub fn offered(request: &Value) -> Vec<&str> {
    let tools = request["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
}

/// The texts of the results in a request of Chat Completions.
pub fn results(request: &Value) -> Vec<&str> {
    let messages = request["messages"].as_array().unwrap().iter();
    messages.filter(|it| it["role"] == "tool").map(|it| it["content"].as_str().unwrap()).collect()
}

pub fn tool(site: &str, own_name: &str, annotations: Value) -> Listed {
    let (name, origin) = (format!("{site}__{own_name}"), origin(site));
    let mcp = json!({
        "name": name,
        "description": format!("Does {own_name}"),
        "inputSchema": { "type": "object" },
        "annotations": annotations,
        "_meta": { "tabmux/name": own_name, "tabmux/origin": origin },
    });
    Listed { name, origin, own_name: own_name.into(), mcp: Json::of(&mcp), recipe: None }
}

pub fn reply(result: Value) -> Reply {
    Reply::of(Default::default(), Ok(Json::of(&result)))
}

pub fn text(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

pub fn image(data: &str) -> Value {
    json!([{ "type": "image", "mimeType": "image/png", "data": data }])
}

pub fn finish(reason: &str) -> Value {
    json!({ "choices": [{ "finish_reason": reason }] })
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
    if provider == Provider::OpenAi {
        let event = |kind: &str, field: &str, value: Value| json!({ "type": format!("response.{kind}"), field: value });
        let reasoning = json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed" });
        list.push(event("output_item.done", "item", reasoning));
        list.extend(text.chars().map(|letter| event("output_text.delta", "delta", json!(letter))));
        let message = json!({ "type": "message", "id": "msg_1", "role": "assistant", "content": [{ "type": "output_text", "text": text }] });
        list.extend((!text.is_empty()).then(|| event("output_item.done", "item", message)));
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let call = |arguments: &str| json!({ "type": "function_call", "id": format!("fc_{index}"), "call_id": format!("c{index}"), "name": name, "arguments": arguments });
            list.push(event("output_item.added", "item", call("")));
            list.extend(
                arguments
                    .chars()
                    .map(|letter| event("function_call_arguments.delta", "delta", json!(letter))),
            );
            list.push(event("output_item.done", "item", call(arguments)));
        }
        list.push(event(
            "completed",
            "response",
            json!({ "usage": { "input_tokens": 10, "output_tokens": 5 } }),
        ));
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
