//! A ref dies with its page, so what it stands for is asked before each step acts.

use tabmux_protocol::{
    Origin,
    control::{Command, Fit, Query},
    step::Verb,
};

use crate::{
    Page, Report, Trace,
    locate::Element,
    tab::{Outcome, Tab},
    target::Target,
};

impl Tab {
    pub(crate) async fn trace(
        &self,
        page: &Page,
        verb: Verb,
        found: Option<(&Target, &Element)>,
        is_goal: bool,
    ) {
        let trace =
            Trace { acted_on: Some(page.url.clone()), ..self.identify(page, verb, found).await };
        let mut progress = self.progress();
        let index = progress.done;
        progress.traces.insert((index, is_goal), trace);
    }

    pub async fn identify_all(&self, refs: &[(Verb, u32)]) -> Outcome<Report> {
        let page = self.page().await?;
        for (index, &(verb, reference)) in refs.iter().enumerate() {
            let target = Target::Ref(reference);
            if let Ok(element) = self.locate(&page, &target, Fit::Hidden).await {
                let trace = self.identify(&page, verb, Some((&target, &element))).await;
                self.progress().traces.insert((index, false), trace);
            }
        }
        Ok(Report::default())
    }

    async fn identify(&self, page: &Page, verb: Verb, found: Option<(&Target, &Element)>) -> Trace {
        let durable = match found {
            Some((Target::Ref(_), Element { document, reference, .. })) => {
                let command =
                    Command::Identify { element: *reference, is_read: verb == Verb::Read };
                self.tell::<Option<Query>>(document, command).await.ok().flatten()
            }
            _ => None,
        };
        Trace {
            verb,
            written: found.map(|(target, _)| target.clone()),
            durable: durable.map(Target::of_query),
            acted_on: None,
            site: Origin::of_url(&page.url).unwrap_or_default(),
            is_secret: true,
        }
    }
}
